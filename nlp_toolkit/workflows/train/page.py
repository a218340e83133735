"""The words and tables of `train`'s page."""

import numpy as np
import pandas as pd

from nlp_toolkit.arrays import Bools
from nlp_toolkit.phrasing import counted, series
from nlp_toolkit.report.audit import audit_section
from nlp_toolkit.report.methods import software, text_methods
from nlp_toolkit.report.page import Section, counts_table, number, p_value, percent
from nlp_toolkit.report.performance import INTERVALS, comparison_section, finding, label_chart, result_sections
from nlp_toolkit.report.phrases import phrase_table
from nlp_toolkit.report.review import review_section
from nlp_toolkit.report.tripod import TEXT_STUDY, tripod_section
from nlp_toolkit.validation.cohort import Cohort
from nlp_toolkit.validation.design import Design
from nlp_toolkit.validation.scored import Scored
from nlp_toolkit.validation.trials import Trial


def describe(
    cohort: Cohort,
    design: Design,
    trials: list[Trial],
    best: list[Trial],
    tables: dict[str, pd.DataFrame],
    seed: int,
    grid: bool,
    accuracy: float,
) -> tuple[list[str], list[Section]]:
    """The summary and the sections. `best` has the chosen trial of each label."""
    tested = [trial.tested for trial in trials]
    chosen = {trial.fitted.label: trial.tested for trial in best}
    sections = [_data_section(cohort, design)]
    if "baseline" in tables:
        sections.append(_baseline_section(tables["baseline"]))
    if "model_label_audit" in tables:
        sections.append(audit_section(tables["model_label_audit"]))
    sections += result_sections(tested, chosen)
    sections.append(review_section(chosen.values(), tables["review"]))
    if "comparisons" in tables:
        sections.append(comparison_section(tables["comparisons"]))
    sections += _label_sections(cohort, trials, chosen)

    models = list(dict.fromkeys(trial.fitted.model for trial in trials))
    methods = [text_methods(cohort, models, grid), design.description, _decisions(accuracy), INTERVALS]
    if len(models) > 1:
        tests = series(list(tables["comparisons"]["test"].unique()))
        methods.append(f"Models were compared by {tests} tests, with Benjamini–Hochberg correction.")
    methods.append(software(seed))
    sections.append(Section("Methods", [" ".join(methods), _settings_table(trials)]))
    sections.append(tripod_section(sections, TEXT_STUDY))
    return _summary(cohort, design, chosen, several_models=len(trials) > len(best)), sections


def _summary(cohort: Cohort, design: Design, chosen: dict[str, Scored], several_models: bool) -> list[str]:
    if design.name == "cv":
        folds = len(design.parts)
        where = f"from {folds}-fold nested cross-validation; the saved models were then refitted on all labels"
    else:
        test_size = counted(int((design.part == "test").sum()), "report")
        where = f"from a held-out test set of {test_size} that played no part in training or tuning"
    summary = [
        f"{_size(cohort, design.part != '')} had labels. The figures below are {where}.",
        *map(finding, chosen.values()),
        *cohort.notes,
    ]
    if cohort.train_only.any():
        summary.append(
            f"{counted(int(cohort.train_only.sum()), 'report')} had guided or model-made labels. Those only trained, "
            "and never for a patient who was being tested or validated on."
        )
    if several_models:
        summary.append(
            "For each label the model named, and ticked below, is the one that did best in validation. predict uses it."
        )
    if cohort.corpus.rules.language != "en":
        summary.append(
            "The rules that find names and places are English. Read the phrases below before you share this page or "
            "the model."
        )
    return summary


def _data_section(cohort: Cohort, design: Design) -> Section:
    left_out = int((cohort.labelled & (design.part == "")).sum())
    counts = cohort.counts | {"Left out because their patient or a copy is in the test set": left_out}
    return Section("Data", [counts_table(counts), _parts_table(cohort, design)])


def _label_sections(cohort: Cohort, trials: list[Trial], chosen: dict[str, Scored]) -> list[Section]:
    words = (
        "Phrases are listed from the strongest down, without stop words. If they make no clinical sense, "
        "distrust the model."
    )
    sections = [Section("Each label", [words])]
    tested = [trial.tested for trial in trials]
    for name, scored in chosen.items():
        fitted = [trial.fitted for trial in trials if trial.fitted.label == name]
        phrases = phrase_table(fitted, cohort.corpus, cohort.groups)
        sections.append(Section(name, [label_chart(tested, scored), phrases], level=3))
    return sections


def _decisions(accuracy: float) -> str:
    return (
        "Scores were calibrated by logistic regression on held-out scores. The threshold for a finding maximised "
        f"expected F1. Reports were flagged for review until the rest were {percent(accuracy)} accurate on held-out "
        "reports; so were the likeliest misses of each class, hedged or conflicting mentions, and reports unlike those "
        "in training."
    )


def _size(cohort: Cohort, among: Bools) -> str:
    reports = counted(int(among.sum()), "report")
    if cohort.no_patient:
        return reports
    patients = counted(len(np.unique(cohort.groups[among])), "patient")
    return f"{reports} of {patients}"


def _parts_table(cohort: Cohort, design: Design) -> pd.DataFrame:
    if design.name == "cv":
        masks = {"All folds": design.part != ""}
    else:
        masks = {part.title(): design.part == part for part in design.parts}
    rows = [{"Reports": "All labelled"} | {title: _size(cohort, mask) for title, mask in masks.items()}]
    for label in cohort.labels:
        for code in label.reported:
            row = {"Reports": label.name if label.yes_no else f"{label.name}={label.classes[code]}"}
            for title, mask in masks.items():
                in_class = int((label.codes[mask] == code).sum())
                labelled = int((label.codes[mask] >= 0).sum())
                row[title] = f"{in_class:,} of {labelled:,} ({percent(in_class / labelled)})"
            rows.append(row)
    return pd.DataFrame(rows)


def _baseline_section(table: pd.DataFrame) -> Section:
    titles = {name: name.replace("_", " ").capitalize() for name in table.columns if name != "p"}
    table = table.assign(p=table["p"].astype(float).map(p_value)).rename(columns=titles)
    words = (
        "Each patient counts once, by their first report. The standardised difference is the largest between two parts."
    )
    return Section("Baseline characteristics", [words, table])


def _settings_table(trials: list[Trial]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Label": trial.fitted.label,
            "Model": trial.fitted.model,
            "Tuned to": ", ".join(f"{name} {value}" for name, value in trial.fitted.scorer.settings.items()),
            "Validation AUC": number(trial.merit[0], 3),
            "Threshold": number(trial.fitted.calibration.threshold) if len(trial.fitted.reported) == 1 else "",
            "Review below": number(trial.fitted.calibration.cutoff),
        }
        for trial in trials
    )
