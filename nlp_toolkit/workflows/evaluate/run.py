"""`evaluate`: a frozen model on another site or year."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from nlp_toolkit.data.labels import Label, match_label, value_keys
from nlp_toolkit.data.reports import evident_patients, patient_groups
from nlp_toolkit.data.sources import fair_only
from nlp_toolkit.errors import InputError
from nlp_toolkit.features.copies import copies_of, with_copies_together
from nlp_toolkit.io.saved import is_risk_model
from nlp_toolkit.io.tables import require_column, rows_of
from nlp_toolkit.parallel import run_jobs
from nlp_toolkit.phrasing import counted, listing
from nlp_toolkit.privacy.masks import Masks
from nlp_toolkit.privacy.subgroups import levels, shareable_column
from nlp_toolkit.report.page import Section, counts_table, in_cell, shown
from nlp_toolkit.report.performance import INTERVALS, finding, label_chart, result_sections
from nlp_toolkit.report.result import Result
from nlp_toolkit.report.review import review_section, review_table
from nlp_toolkit.text.corpus import build_corpus
from nlp_toolkit.validation.scored import Scored, all_metrics
from nlp_toolkit.validation.seen import trained_on, training_sketches
from nlp_toolkit.workflows.evaluate.frozen import Wanted, risk_models, text_models
from nlp_toolkit.workflows.study import Jobs, Names, Seed, study
from nlp_toolkit.workflows.train.page import software

Array = np.ndarray
MOST_UNKNOWN = 0.05  # reports of classes that the model lacks, for each one of a class that it has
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
    reports: pd.DataFrame | Sequence[pd.DataFrame],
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
    frozen = (risk_models if is_risk_model(folder) else text_models)(folder, reports, model, list(labels))
    reports, noun = frozen.table, frozen.noun
    truth = [_truth(reports, wanted) for wanted in frozen.wanted]
    labelled = np.any([label.codes >= 0 for label in truth], axis=0)
    if not labelled.any():
        raise InputError(
            "No label here can test a model: each is blank, guided or a model's own answer, as in predict's output. "
            "Give people's labels of randomly drawn reports."
        )
    alone = no_patient or "patient_id" not in reports
    groups = evident_patients(reports) if alone and noun == "case" else patient_groups(reports, alone)
    seen = trained_on(folder, reports, new_ids)
    overlap = labelled & np.isin(groups, [] if seen is None else groups[seen])
    if overlap.any() and not exclude_seen:
        raise InputError(
            f"These reports are not external: the model was trained on the patient or text of {overlap.sum():,} of "
            f"them, in {rows_of(reports, overlap)}. Add `exclude_seen=True` to leave those out or, if two sites merely "
            "number their patients alike, `new_ids=True`."
        )
    rows = np.flatnonzero(labelled & ~overlap)
    near_copies = np.zeros(len(rows), bool)
    if frozen.rules and len(rows):
        corpus = build_corpus(reports["text"].iloc[rows].tolist(), frozen.rules)
        near_copies = copies_of(training_sketches(folder), corpus)
        groups[rows] = with_copies_together(corpus, groups[rows])
        rows = rows[~near_copies]
    masks = Masks.of_study(folder)
    unknown_classes = [_unknown_classes(reports, label) for label in truth]
    counts = reports.attrs.get("counts", {}) | {
        "Reports": len(reports),
        "Reports with no label, or only a guided or model-made one": int((~labelled).sum()),
    }
    assumed, reports, groups = "patient_id" not in reports, reports.iloc[rows], groups[rows]
    empty, answers = frozen.answer(reports)
    subgroups = [levels(shareable_column(reports, name, "by", masks), groups, masks) for name in by]
    scored = []
    one_class = []
    for label, wanted, own in zip(truth, frozen.wanted, answers, strict=True):
        label = replace(label, codes=np.where(empty, -1, label.codes[rows]))
        if len(np.unique(label.codes[label.codes >= 0])) < 2:
            one_class.append(label.name)
        else:
            scored.append(Scored(label, wanted.model, "test", own.where(label.codes >= 0), groups, seed))
    if not scored:
        raise InputError(
            f"{one_class[0]!r} has fewer than two classes among the {noun}s that are neither training {noun}s nor "
            "copies of them. Label more."
        )
    chosen = {one.label.name: one for one in scored}
    tables = {
        "metrics": all_metrics(scored, scheduler or jobs),
        "predictions": pd.concat((one.predictions(reports) for one in scored), ignore_index=True),
    }
    counts |= {
        "Left out because the model was trained on their patient or text": int(overlap.sum()),
        "Left out as near copies of training reports": int(near_copies.sum()),
        "Labelled reports left out as empty": int(empty.sum()),
        "Reports scored": int((~empty).sum()),
    }
    provenance = (
        "Overlap with the training patients could not be checked, for want of the study's folder or of patient ids."
        if seen is None
        else "None matches a labelled training report by "
        + ("text; ids were not compared." if new_ids or assumed else "patient or text.")
    )
    summary = [
        f"The saved models were applied unchanged to {counted(counts['Reports scored'], 'labelled ' + noun)}. "
        f"{provenance}"
    ]
    summary += [finding(one).replace(" report", f" {noun}") for one in scored]
    if frozen.skipped:
        summary.append(f"Not scored, because the file has no such column: {listing(frozen.skipped, 60)}.")
    if one_class:
        summary.append(f"Not scored, because the unseen {noun}s have only one class: {listing(one_class, 60)}.")
    summary += [
        f"{label.name}: {counted(count, noun)} left out for a class that the model does not know, and so gets wrong."
        for label, count in zip(truth, unknown_classes, strict=True)
        if count
    ]
    if near_copies.any():
        summary.append(f"Left out as near copies of training reports: {near_copies.sum():,}.")
    if assumed:
        summary.append("There was no patient column. If patients have several reports, the intervals are too narrow.")
    sections = [Section("Data", [counts_table(counts)]), *result_sections(scored, chosen)]
    tables["review"] = review_table(scored)
    sections.append(review_section(scored, tables["review"]))
    if subgroups:
        tables["subgroups"], extract = _subgroups(scored, subgroups, jobs)
        sections.append(Section("Subgroups", ["Groups of fewer than five patients are pooled.", extract]))
        summary += masks.note(extract)
        tables |= masks.tables()
    methods = (
        "The models, their calibration, thresholds and review cut-offs were frozen before these reports were read. "
        f"{INTERVALS} {software(seed)}"
    )
    sections += [Section("Each label", [label_chart(scored, one) for one in scored]), Section("Methods", [methods])]
    return Result("Evaluation of saved classifiers", summary, sections, tables)


def _truth(reports: pd.DataFrame, wanted: Wanted) -> Label:
    column = fair_only(reports, require_column(reports, wanted.label, "labels"))
    label = match_label(column, wanted.label, tuple(wanted.classes), strict=False)
    if label.yes_no or _unknown_classes(reports, label) > MOST_UNKNOWN * (label.codes >= 0).sum():
        match_label(column, wanted.label, label.classes)  # it refuses what must be a slip, or another coding
    return replace(label, has_positive=wanted.has_positive)


def _unknown_classes(reports: pd.DataFrame, label: Label) -> int:
    given = value_keys(fair_only(reports, require_column(reports, label.name, "labels"))).notna()
    return int((given & (label.codes < 0)).sum())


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
    rows = [
        {"Label": one.label.name, "Subgroup": name, "Reports": len(one.codes)}
        | {title: in_cell(*one.figure(metric)) for metric, title in _SUBGROUP_METRICS.items()}
        for name, one in parts
    ]
    return full, shown(rows)
