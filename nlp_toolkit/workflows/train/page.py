"""The words and tables of `train`'s page."""

import numpy as np
import pandas as pd

from nlp_toolkit import __version__
from nlp_toolkit.models.linear.regressions import DEFAULT_GRID, FULL_GRID
from nlp_toolkit.models.registry import MODELS
from nlp_toolkit.phrasing import counted, series
from nlp_toolkit.report.audit import audit_section
from nlp_toolkit.report.page import Section, counts_table, number, p_value, percent
from nlp_toolkit.report.performance import INTERVALS, comparison_section, finding, label_chart, result_sections
from nlp_toolkit.report.phrases import phrase_table
from nlp_toolkit.report.review import review_section
from nlp_toolkit.report.tripod import TEXT_STUDY, tripod_section
from nlp_toolkit.validation.cohort import Cohort
from nlp_toolkit.validation.design import Design
from nlp_toolkit.validation.trials import Trial


def describe(
    cohort: Cohort, design: Design, trials: list[Trial], best: list[Trial], tables: dict[str, pd.DataFrame],
    seed: int, grid: bool, accuracy: float,
) -> tuple[list[str], list[Section]]:  # fmt: skip
    tested, chosen = [t.tested for t in trials], {t.fitted.label: t.tested for t in best}
    where = (
        f"from {len(design.parts)}-fold nested cross-validation; the saved models were then refitted on all labels"
        if design.name == "cv"
        else (
            f"from a held-out test set of {counted(int((design.part == 'test').sum()), 'report')} that played no "
            "part in training or tuning"
        )
    )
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
    if len(trials) > len(best):
        summary.append(
            "For each label the model named, and ticked below, is the one that did best in validation. predict uses it."
        )
    if cohort.corpus.rules.language != "en":
        summary.append(
            "The rules that find names and places are English. Read the phrases below before you share this page or "
            "the model."
        )

    left_out = {
        "Left out because their patient or a copy is in the test set": int(
            (cohort.labelled & (design.part == "")).sum()
        )
    }
    sections = [Section("Data", [counts_table(cohort.counts | left_out), _parts_table(cohort, design)])]
    if "baseline" in tables:
        sections.append(_baseline_section(tables["baseline"]))
    if "model_label_audit" in tables:
        sections.append(audit_section(tables["model_label_audit"]))
    sections += result_sections(tested, chosen)
    sections.append(review_section(chosen.values(), tables["review"]))
    if "comparisons" in tables:
        sections.append(comparison_section(tables["comparisons"]))
    sections.append(
        Section(
            "Each label",
            [
                "Phrases are listed from the strongest down, without stop words. If they make no clinical sense, "
                "distrust the model."
            ],
        )
    )
    for name, scored in chosen.items():
        phrases = phrase_table([t.fitted for t in trials if t.fitted.label == name], cohort.corpus, cohort.groups)
        sections.append(Section(name, [label_chart(tested, scored), phrases], 3))
    models = list(dict.fromkeys(t.fitted.model for t in trials))
    decisions = (
        "Scores were calibrated by logistic regression on held-out scores. The threshold for a finding maximised "
        f"expected F1. Reports were flagged for review until the rest were {percent(accuracy)} accurate on held-out "
        "reports; so were the likeliest misses of each class, hedged or conflicting mentions, and reports unlike those "
        "in training."
    )
    comparing = (
        " Models were compared by "
        + series(list(tables["comparisons"]["test"].unique()))
        + " tests, with Benjamini–Hochberg correction."
        if len(models) > 1
        else ""
    )
    methods = (
        f"{text_methods(cohort, models, grid)} {design.description} {decisions} {INTERVALS}{comparing} {software(seed)}"
    )
    sections.append(Section("Methods", [methods, _settings_table(trials)]))
    return summary, [*sections, tripod_section(sections, TEXT_STUDY)]


def text_methods(cohort: Cohort, models: list[str], grid: bool) -> str:
    rules = cohort.corpus.rules
    words = [
        f"Reports ({rules.language}) were lower-cased and cleaned of dates, times, signatures and stop words, "
        f"keeping negations and numbers, and stemmed ({'Porter' if rules.stemmer == 'porter' else 'Snowball'})."
    ]
    if rules.sections:
        words.append(f"Of reports with headings, only these sections were read: {series(rules.sections)}.")
    words.append(
        "Vocabularies came from training data alone, and excluded identifiers, terms found in only one patient, and "
        "rare words that no dictionary has. Copies and near copies of a report were kept together."
    )
    if cohort.no_patient:
        words.append("Each report was declared to be from a different patient, unless its patient id repeated.")
    words.append("We fitted " + "; ".join(f"{MODELS[name].description} ({name})" for name in models) + ".")
    for name in (name for name in models if name in ("lasso", "logistic")):
        costs, sizes, longest = FULL_GRID if grid and name == "lasso" else DEFAULT_GRID
        words.append(
            f"For {name}, C ({', '.join(map(str, costs))}), the vocabulary size ({', '.join(map(str, sizes))}) and the "
            f"longest n-gram (1 to {longest}) were tuned on log loss"
            + ("." if grid and name == "lasso" else ", with C raised only while that loss fell.")
        )
    return " ".join(words)


def software(seed: int) -> str:
    return f"The analysis used nlp-toolkit {__version__} with seed {seed}."


def _size(cohort: Cohort, among: np.ndarray) -> str:
    reports = counted(int(among.sum()), "report")
    return reports if cohort.no_patient else f"{reports} of {counted(len(np.unique(cohort.groups[among])), 'patient')}"


def _parts_table(cohort: Cohort, design: Design) -> pd.DataFrame:
    masks = (
        {"All folds": design.part != ""}
        if design.name == "cv"
        else {part.title(): design.part == part for part in design.parts}
    )
    rows = [{"Reports": "All labelled"} | {title: _size(cohort, mask) for title, mask in masks.items()}]
    for label in cohort.labels:
        for code in label.reported:
            name = label.classes[code]
            counts = {
                title: (int((label.codes[mask] == code).sum()), int((label.codes[mask] >= 0).sum()))
                for title, mask in masks.items()
            }
            cells = {
                title: f"{some:,} of {whole:,} ({percent(some / whole)})" for title, (some, whole) in counts.items()
            }
            rows.append({"Reports": label.name if label.yes_no else f"{label.name}={name}"} | cells)
    return pd.DataFrame(rows)


def _baseline_section(table: pd.DataFrame) -> Section:
    table = table.assign(p=table["p"].astype(float).map(p_value)).rename(
        columns=lambda name: name if name == "p" else name.replace("_", " ").capitalize()
    )
    words = (
        "Each patient counts once, by their first report. The standardised difference is the largest between two parts."
    )
    return Section("Baseline characteristics", [words, table])


def _settings_table(trials: list[Trial]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Label": t.fitted.label,
            "Model": t.fitted.model,
            "Tuned to": ", ".join(f"{name} {value}" for name, value in t.fitted.scorer.settings.items()),
            "Validation AUC": number(t.merit[0], 3),
            "Threshold": number(t.fitted.calibration.threshold) if len(t.fitted.reported) == 1 else "",
            "Review below": number(t.fitted.calibration.cutoff),
        }
        for t in trials
    )
