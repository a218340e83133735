"""`evaluate`: a frozen model on another site or year."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from nlp_toolkit.data.labels import match_label
from nlp_toolkit.data.reports import as_reports, patient_groups
from nlp_toolkit.data.sources import fair_only
from nlp_toolkit.data.tables import find_column, require_column, rows_of
from nlp_toolkit.errors import InputError, listing
from nlp_toolkit.models.fitted import Fitted
from nlp_toolkit.models.storage import load_models
from nlp_toolkit.parallel import run_jobs
from nlp_toolkit.report.page import Section, counted, counts_table, in_cell
from nlp_toolkit.report.performance import INTERVALS, finding, label_chart, result_sections
from nlp_toolkit.report.result import Result
from nlp_toolkit.report.scored import Scored, all_metrics
from nlp_toolkit.studies.seen import trained_on
from nlp_toolkit.studies.settings import Jobs, Names, Seed, study
from nlp_toolkit.studies.subgroups import levels, shareable_column
from nlp_toolkit.studies.train_page import software
from nlp_toolkit.text.corpus import build_corpus

Array = np.ndarray
_SUBGROUP_METRICS = {
    "auc": "AUC",
    "average_precision": "Average precision",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "brier": "Brier score",
    "calibration_slope": "Calibration slope",
}


@study
def evaluate(
    folder: Path,
    reports: pd.DataFrame,
    *,
    labels: Names = (),
    model: str | None = None,
    by: Names = (),
    no_patient: bool = False,
    exclude_seen: bool = False,
    new_ids: bool = False,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: str | None = None,
) -> Result:
    """Score the models saved in `folder` on labelled reports, with nothing refitted. `by` names subgroup columns.

    Patients whom the models were trained on are refused, or with `exclude_seen` left out. `new_ids` declares that
    equal patient ids in the two data sets are different people.
    """
    models, reports = load_models(folder), as_reports(reports)
    offered = models.choose(model, list(labels))
    fitted = [one for one in offered if labels or find_column(reports, one.label)] or offered
    truth = [
        match_label(fair_only(reports, require_column(reports, one.label, "--labels")), one.label, tuple(one.classes))
        for one in fitted
    ]
    labelled = np.any([label.codes >= 0 for label in truth], axis=0)
    groups = patient_groups(reports, no_patient or "patient_id" not in reports)
    seen = trained_on(folder, reports, new_ids)
    overlap = labelled & np.isin(groups, [] if seen is None else groups[seen])
    if overlap.any() and not exclude_seen:
        raise InputError(
            f"These reports are not external: the model was trained on the patient or text of {overlap.sum():,} of "
            f"them, in {rows_of(reports, overlap)}. Add --exclude-seen to leave those out or, if two sites merely "
            "number their patients alike, --new-ids."
        )
    rows = np.flatnonzero(labelled & ~overlap)
    counts = reports.attrs.get("counts", {}) | {
        "Reports": len(reports),
        "Reports with no label, or only a guided or model-made one": int((~labelled).sum()),
    }
    assumed, reports, groups = "patient_id" not in reports, reports.iloc[rows], groups[rows]
    corpus = build_corpus(reports["text"].tolist(), models.rules)
    subgroups = [levels(shareable_column(reports, name, "--by"), groups) for name in by]

    def score(one: Fitted, codes: Array) -> Scored:
        label = replace(truth[fitted.index(one)], codes=np.where(corpus.empty, -1, codes[rows]))
        if len(np.unique(label.codes[label.codes >= 0])) < 2:
            raise InputError(
                f"{label.name!r} has fewer than two classes among the unseen reports with text. Label more."
            )
        return Scored(label, one.model, "test", one.answer(corpus, np.flatnonzero(label.codes >= 0)), groups, seed)

    scored = [score(one, label.codes) for one, label in zip(fitted, truth, strict=True)]
    chosen = {one.label.name: one for one in scored}
    tables = {
        "metrics": all_metrics(scored, scheduler or jobs),
        "predictions": pd.concat((one.predictions(reports) for one in scored), ignore_index=True),
    }
    counts |= {
        "Left out because the model was trained on their patient or text": int(overlap.sum()),
        "Labelled reports left out as empty": int(corpus.empty.sum()),
        "Reports scored": int((~corpus.empty).sum()),
    }
    provenance = (
        "The model came without its study's folder, so overlap with its training patients could not be checked."
        if seen is None
        else "None matches a labelled training report by "
        + ("text; ids were not compared." if new_ids or assumed else "patient or text.")
    )
    summary = [
        f"The saved models were applied unchanged to {counted(counts['Reports scored'], 'labelled report')}. "
        f"{provenance}"
    ]
    summary += map(finding, scored)
    if skipped := [one.label for one in offered if one not in fitted]:
        summary.append(f"Not scored, because the file has no such column: {listing(skipped, 60)}.")
    if assumed:
        summary.append("There was no patient column. If patients have several reports, the intervals are too narrow.")
    sections = [Section("Data", [counts_table(counts)]), *result_sections(scored, chosen)]
    if subgroups:
        tables["subgroups"], shown = _subgroups(scored, subgroups, jobs)
        sections.append(Section("Subgroups", ["Groups of fewer than five patients are pooled.", shown]))
    methods = (
        "The models, their calibration, thresholds and review cut-offs were frozen before these reports were read. "
        f"{INTERVALS} {software(seed)}"
    )
    sections += [Section("Each label", [label_chart(scored, one) for one in scored]), Section("Methods", [methods])]
    return Result("Evaluation of saved classifiers", summary, sections, tables)


def _subgroups(scored: list[Scored], columns: list[pd.Series], jobs: int | None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The full table, and its extract for the page."""
    parts = []
    for one in scored:
        for column in columns:
            values = column.fillna("(blank)").to_numpy()[one.answers.rows]
            for level in np.unique(values):
                parts.append((f"{column.name}={level}", replace(one, answers=one.answers.where(values == level))))
    tables = run_jobs(lambda part: part[1].metrics.assign(subgroup=part[0]), parts, "Scoring subgroups", jobs)
    full = pd.concat(tables, ignore_index=True)
    shown = [
        {"Label": one.label.name, "Subgroup": name, "Reports": len(one.codes)}
        | {title: in_cell(*one.figure(metric)) for metric, title in _SUBGROUP_METRICS.items()}
        for name, one in parts
    ]
    return full, pd.DataFrame(shown, dtype=object)
