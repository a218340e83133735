"""`evaluate`: a frozen model on another site or year."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from nlp_toolkit.arrays import Ints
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
from nlp_toolkit.report.methods import software
from nlp_toolkit.report.page import Section, counts_table, in_cell, shown
from nlp_toolkit.report.performance import INTERVALS, finding, label_chart, result_sections
from nlp_toolkit.report.result import Result
from nlp_toolkit.report.review import review_section, review_table
from nlp_toolkit.report.titles import titles_of
from nlp_toolkit.text.corpus import build_corpus
from nlp_toolkit.validation.scored import Scored, all_metrics
from nlp_toolkit.validation.seen import trained_on, training_sketches
from nlp_toolkit.workflows.evaluate.frozen import Frozen, Wanted, risk_models, text_models
from nlp_toolkit.workflows.evaluate.settings import EvaluateSettings
from nlp_toolkit.workflows.study import study

MOST_UNKNOWN = 0.05  # reports of classes that the model lacks, for each one of a class that it has
MOST_LISTED = 60  # labels
_SUBGROUP_METRICS = titles_of("auc", "average_precision", "sensitivity", "specificity", "brier", "calibration_slope")


class _External(NamedTuple):
    """The labelled reports that the model has not seen."""

    rows: Ints
    groups: Ints  # of those rows
    counts: dict[str, int]
    near_copies: int
    checked: bool  # whether the training reports could be looked up


@study(EvaluateSettings)
def evaluate(settings: EvaluateSettings) -> Result:
    """Score saved models on labelled reports, with nothing refitted. Patients whom they trained on are refused.

    Returns
    -------
    Result
        The page, and the tables `metrics`, `predictions`, `review` and, with `by`, `subgroups`.

    Examples
    --------
    >>> import nlp_toolkit as nt
    >>> nt.evaluate("study", nt.read_reports("other-site.csv"), by=["sex"]).metrics  # doctest: +SKIP
    """
    folder = Path(settings.folder)
    frozen_models = risk_models if is_risk_model(folder) else text_models
    frozen = frozen_models(folder, settings.reports, settings.model, list(settings.labels))
    truth = [_truth(frozen.table, wanted) for wanted in frozen.wanted]
    external = _external(frozen, truth, settings)
    reports = frozen.table.iloc[external.rows]
    masks = Masks.of_study(folder, settings.not_personal)
    empty, answers = frozen.answer(reports)
    subgroups = [levels(shareable_column(reports, name, "by", masks), external.groups, masks) for name in settings.by]

    scored = []
    one_class = []
    for label, wanted, of_label in zip(truth, frozen.wanted, answers, strict=True):
        label = replace(label, codes=np.where(empty, -1, label.codes[external.rows]))
        labelled = label.codes >= 0
        if len(np.unique(label.codes[labelled])) < 2:
            one_class.append(label.name)
        else:
            scored.append(Scored(label, wanted.model, "test", of_label.where(labelled), external.groups, settings.seed))
    noun = frozen.noun
    if not scored:
        raise InputError(
            f"{one_class[0]!r} has fewer than two classes among the {noun}s that are neither training {noun}s nor "
            "copies of them. Label more."
        )
    tables = {
        "metrics": all_metrics(scored, settings.workers),
        "predictions": pd.concat((part.predictions(reports) for part in scored), ignore_index=True),
        "review": review_table(scored),
    }
    count = int((~empty).sum())
    counts = external.counts | {"Labelled reports left out as empty": int(empty.sum()), "Reports scored": count}

    summary = [
        f"The saved models were applied unchanged to {counted(count, 'labelled ' + noun)}. "
        + _provenance(external.checked, ids_compared="patient_id" in reports and not settings.new_ids),
        *(finding(part).replace(" report", f" {noun}") for part in scored),
        *_cautions(frozen, truth, one_class, external.near_copies),
    ]
    chosen = {part.label.name: part for part in scored}
    sections = [Section("Data", [counts_table(counts)]), *result_sections(scored, chosen)]
    sections.append(review_section(scored, tables["review"]))
    if subgroups:
        tables["subgroups"], extract = _subgroups(scored, subgroups, settings.jobs)
        sections.append(Section("Subgroups", ["Groups of fewer than five patients are pooled.", extract]))
        summary += masks.note(extract)
        tables |= masks.tables()
    methods = (
        "The models, their calibration, thresholds and review cut-offs were frozen before these reports were read. "
        f"{INTERVALS} {software(settings.seed)}"
    )
    sections.append(Section("Each label", [label_chart(scored, part) for part in scored]))
    sections.append(Section("Methods", [methods]))
    return Result("Evaluation of saved classifiers", summary, sections, tables)


def _external(frozen: Frozen, truth: list[Label], settings: EvaluateSettings) -> _External:
    folder = Path(settings.folder)
    reports = frozen.table
    labelled = np.any([label.codes >= 0 for label in truth], axis=0)
    if not labelled.any():
        raise InputError(
            "No label here can test a model: each is blank, guided or a model's own answer, as in predict's output. "
            "Give people's labels of randomly drawn reports."
        )
    no_patient = settings.no_patient or "patient_id" not in reports
    groups = evident_patients(reports) if no_patient and frozen.noun == "case" else patient_groups(reports, no_patient)
    seen = trained_on(folder, reports, settings.new_ids)
    overlap = labelled & np.isin(groups, [] if seen is None else groups[seen])
    if overlap.any() and not settings.exclude_seen:
        raise InputError(
            f"These reports are not external: the model was trained on the patient or text of {overlap.sum():,} of "
            f"them, in {rows_of(reports, overlap)}. Add `exclude_seen=True` to leave those out or, if two sites merely "
            "number their patients alike, `new_ids=True`."
        )
    rows = np.flatnonzero(labelled & ~overlap)
    is_copy = np.zeros(len(rows), bool)
    if frozen.rules and len(rows):
        corpus = build_corpus(reports["text"].iloc[rows].tolist(), frozen.rules)
        is_copy = copies_of(training_sketches(folder), corpus)
        groups[rows] = with_copies_together(corpus, groups[rows])
    rows = rows[~is_copy]
    counts = reports.attrs.get("counts", {}) | {
        "Reports": len(reports),
        "Reports with no label, or only a guided or model-made one": int((~labelled).sum()),
        "Left out because the model was trained on their patient or text": int(overlap.sum()),
        "Left out as near copies of training reports": int(is_copy.sum()),
    }
    return _External(rows, groups[rows], counts, int(is_copy.sum()), seen is not None)


def _provenance(checked: bool, ids_compared: bool) -> str:
    if not checked:
        return (
            "Overlap with the training patients could not be checked, for want of the study's folder or of patient ids."
        )
    if ids_compared:
        return "None matches a labelled training report by patient or text."
    return "None matches a labelled training report by text; ids were not compared."


def _cautions(frozen: Frozen, truth: list[Label], one_class: list[str], near_copies: int) -> Iterator[str]:
    if frozen.skipped:
        yield f"Not scored, because the file has no such column: {listing(frozen.skipped, MOST_LISTED)}."
    if one_class:
        yield f"Not scored, because the unseen {frozen.noun}s have only one class: {listing(one_class, MOST_LISTED)}."
    for label in truth:
        unknown = _unknown_classes(frozen.table, label)
        if unknown:
            left_out = counted(unknown, frozen.noun)
            yield f"{label.name}: {left_out} left out for a class that the model does not know, and so gets wrong."
    if near_copies:
        yield f"Left out as near copies of training reports: {near_copies:,}."
    if "patient_id" not in frozen.table:
        yield "There was no patient column. If patients have several reports, the intervals are too narrow."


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
    for scores in scored:
        for column in columns:
            values = column.fillna("(blank)").to_numpy()[scores.answers.rows]
            for level in np.unique(values):
                parts.append((f"{column.name}={level}", replace(scores, answers=scores.answers.where(values == level))))
    tables = run_jobs(lambda part: part[1].metrics.assign(subgroup=part[0]), parts, "Scoring subgroups", jobs)
    full = pd.concat(tables, ignore_index=True)
    rows = [
        {"Label": scores.label.name, "Subgroup": name, "Reports": len(scores.codes)}
        | {title: in_cell(*scores.figure(metric)) for metric, title in _SUBGROUP_METRICS.items()}
        for name, scores in parts
    ]
    return full, shown(rows)
