"""`prevalence`: how common each finding is, corrected for the model's errors."""

import tomllib
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from nlp_toolkit.arrays import Floats, Ints
from nlp_toolkit.data.reports import as_reports, evident_patients, in_blocks, patient_groups
from nlp_toolkit.errors import InputError
from nlp_toolkit.io.saved import STUDY_FILE
from nlp_toolkit.io.tables import read_table
from nlp_toolkit.models.fitted import Fitted, Reader
from nlp_toolkit.models.storage import load_models
from nlp_toolkit.parallel import run_jobs
from nlp_toolkit.privacy.masks import Masks
from nlp_toolkit.privacy.subgroups import levels, shareable_column
from nlp_toolkit.report.result import Result
from nlp_toolkit.stats.prevalence import estimate_prevalence
from nlp_toolkit.text.language import Rules
from nlp_toolkit.validation import seen
from nlp_toolkit.workflows.prevalence import page as prevalence_page
from nlp_toolkit.workflows.prevalence import sampling
from nlp_toolkit.workflows.prevalence.page import FEWEST_LABELS
from nlp_toolkit.workflows.prevalence.settings import PrevalenceSettings
from nlp_toolkit.workflows.study import study

MOST_IDS_AGREE = 0.9  # of the labelled reports found by id, for their texts to show that the ids are the same
MOST_TEXTS_FOUND = 0.95
PARTLY_LABELLED = 0.1  # of patients with several reports; more show that reports were drawn, and not patients
COLUMNS = [
    "label", "unit", "group", "n", "labelled", "raw", "estimate", "low", "high", "labels_alone", "labels_alone_low",
    "labels_alone_high", "note",
]  # fmt: skip


@study(PrevalenceSettings)
def prevalence(settings: PrevalenceSettings) -> Result:
    """Estimate each label's share of the reports, from a study's model and its labels.

    Those labels must come from review's random stream, or be declared a `random_sample` of these reports.

    Returns
    -------
    Result
        The page, and the table `prevalence`.

    Examples
    --------
    >>> import nlp_toolkit as nt
    >>> nt.prevalence("study", nt.read_reports("all-reports.csv"), by=["sex"]).prevalence  # doctest: +SKIP
    """
    folder = Path(settings.folder)
    models = load_models(folder)
    reports = as_reports(settings.reports)
    chosen = models.choose(None, list(settings.labels))
    resolved = _resolved(folder)
    sampling.refuse_other_designs(resolved, [fitted.label for fitted in chosen], settings.random_sample)
    known = read_table(folder / f"{seen.LABELS}.csv")
    predictions = read_table(folder / "predictions.csv")
    on_trust = sampling.refuse_wider_file(folder, reports, known["report_id"].nunique(), settings.random_sample)
    groups = evident_patients(reports) if settings.no_patient else patient_groups(reports, False)
    masks = Masks.of_study(folder, settings.not_personal)
    subgroups = [
        levels(shareable_column(reports, name, "by", masks), groups, masks).fillna("(blank)") for name in settings.by
    ]
    known["row"] = _rows(known, reports)
    if on_trust:
        sampled = known["row"][known["row"] >= 0].unique()
        sampling.refuse_unsampled_wording(reports["text"], sampled, groups, models.rules)

    tested = load_models(folder / "folds").fitted if resolved["design"] == "cv" else chosen
    empty, *scores = _scores(reports, models.rules, chosen, tested, settings.jobs)
    lengths = reports["text"].str.len().to_numpy()
    rows: list[dict[str, Any]] = []
    cautions: list[str] = []
    for fitted, of_label in zip(chosen, scores, strict=True):
        sample = known[known["label"] == fitted.label]
        cautions += _cautions(fitted.label, sample, resolved["unsettled"].get(fitted.label, 0))
        for name, table in _tables(fitted, of_label, sample, predictions, groups):
            table = table[~empty]
            _check_sample(fitted.label, table, lengths)
            rows.append({"label": name, "unit": "report", "group": "all"} | _figures(table))
            if not settings.no_patient:
                rows.append({"label": name, "unit": "patient", "group": "all"} | _per_patient(table))
            for column in subgroups:
                for level, part in table.groupby(column[~empty]):
                    rows.append({"label": name, "unit": "report", "group": f"{column.name}={level}"} | _figures(part))

    table = pd.DataFrame(rows).reindex(columns=COLUMNS)
    counts = reports.attrs.get("counts", {}) | {"Reports": len(reports), "Empty reports, left out": int(empty.sum())}
    summary, sections = prevalence_page.describe(table, counts, cautions, resolved["design"], settings.random_sample)
    return Result("Prevalence", summary + masks.note(table), sections, {"prevalence": table} | masks.tables())


def _scores(
    reports: pd.DataFrame, rules: Rules, chosen: list[Fitted], tested: list[Fitted], jobs: int | None
) -> list[Any]:
    """Which reports are empty. Then for each label, its answer and the mean probabilities of the `tested` fits."""
    fits = [[fit for fit in tested if fit.label == fitted.label] for fitted in chosen]
    read = Reader(rules, [*chosen, *chain(*fits)])

    def score(block: pd.DataFrame) -> list[Any]:
        corpus = read(block["text"].tolist())
        columns: list[Any] = [corpus.empty]
        for fitted, of_label in zip(chosen, fits, strict=True):
            probability = np.mean([fit.answer(corpus).probability for fit in of_label], axis=0)
            columns.append(np.c_[fitted.answer(corpus).answer, probability])
        return columns

    blocks = run_jobs(score, in_blocks(reports), "Labelling reports", jobs)
    return [np.concatenate(parts) for parts in zip(*blocks, strict=True)]


def _cautions(label: str, sample: pd.DataFrame, unsure: int) -> Iterator[str]:
    if unsure:
        yield (
            f"{label}: {unsure:,} of the {unsure + len(sample):,} sampled reports were unsure, disputed or of a class "
            "too scarce to learn. They are taken to be like the rest; if they are not, the estimate is biased."
        )
    absent = (sample["row"] < 0).sum()
    if absent:
        yield f"{label}: {absent:,} labelled reports were not used, because this file lacks their id and text."


def _check_sample(label: str, table: pd.DataFrame, lengths: Ints) -> None:
    count = table["y"].count()
    if count < FEWEST_LABELS:
        raise InputError(
            f"Only {count} of the reports that tested {label!r} are in this file, by id and text, and an estimate "
            f"needs {FEWEST_LABELS}. Give the whole file that they were drawn from, or label more."
        )
    unseen = _unseen(table)
    sampling.refuse_unlike_sample(label, unseen.assign(length=lengths[unseen.index]))


def _unseen(table: pd.DataFrame) -> pd.DataFrame:
    """A report that trained or tuned the model has a flattering probability, and so stays out."""
    return table[table["y"].notna() | table["label"].isna()]


def _resolved(folder: Path) -> dict[str, Any]:
    try:
        resolved = tomllib.loads((folder / STUDY_FILE).read_text(encoding="utf-8-sig"))["resolved"]
        return resolved | {name: resolved[name] for name in ("design", "random_labels", "unsettled")}
    except (FileNotFoundError, ValueError, KeyError):
        raise InputError(
            f"An estimate needs the study's labels. Name the whole folder that train wrote, not {folder}."
        ) from None


def _rows(known: pd.DataFrame, reports: pd.DataFrame) -> Ints:
    """Where each labelled report is in the file, or -1: by id if its text agrees, and otherwise by text alone."""
    by_id = pd.Index(reports["report_id"]).get_indexer(known["report_id"])
    agrees = (by_id >= 0) & (known["fingerprint"].to_numpy() == seen.hexadecimal(reports["text"].iloc[by_id]))
    if agrees.sum() > MOST_IDS_AGREE * (by_id >= 0).sum():
        return np.where(agrees, by_id, -1)
    theirs = pd.Series(seen.hexadecimal(reports["text"]))
    mine = known["fingerprint"]
    # Unless nearly all are found, those that are would be the templated normal reports that any file has.
    if mine.drop_duplicates().isin(theirs).mean() < MOST_TEXTS_FOUND:
        return np.full(len(known), -1)
    # Ids were renumbered. Copies of a text are alike to the model, so they are paired off in order.
    places = pd.MultiIndex.from_arrays([theirs, theirs.groupby(theirs).cumcount()])
    return places.get_indexer(pd.MultiIndex.from_arrays([mine, mine.groupby([mine, known["label"]]).cumcount()]))


def _tables(
    fitted: Fitted, scores: Floats, sample: pd.DataFrame, predictions: pd.DataFrame, groups: Ints
) -> Iterator[tuple[str, pd.DataFrame]]:
    """For each class, a row per report. `y` is a label with an out-of-sample probability; `label` is any fair one."""
    sample = sample[sample["row"] >= 0].set_index("report_id")
    for code, name in fitted.reported.items():
        table = pd.DataFrame({"patient": groups, "answer": scores[:, 0] == code, "probability": scores[:, 1 + code]})
        table["label"] = pd.Series((sample["code"].astype(int) == code).to_numpy(float), sample["row"].to_numpy())
        tests = predictions[(predictions["label"] == name) & (predictions["model"] == fitted.model)]
        tests = tests[(tests["split"] != "validation") & tests["report_id"].isin(sample.index)]
        rows = sample["row"][tests["report_id"]].to_numpy()
        table.loc[rows, "probability"] = tests["probability"].to_numpy(float)
        table["y"] = table["label"].iloc[rows]
        yield name if fitted.yes_no else f"{fitted.label}={fitted.classes[code]}", table


def _figures(table: pd.DataFrame) -> dict[str, Any]:
    figures: dict[str, Any] = {"n": len(table), "labelled": table["y"].count(), "raw": table["answer"].mean()}
    if table["patient"][table["y"].notna()].nunique() < FEWEST_LABELS:
        return figures | {"note": f"fewer than {FEWEST_LABELS} labelled patients"}
    fair = _unseen(table)
    labelled = table.dropna(subset="label")
    figures |= estimate_prevalence(fair["probability"], fair["y"], fair["patient"])._asdict()
    alone = estimate_prevalence(labelled["probability"], labelled["label"], labelled["patient"])
    return figures | dict(zip(("labels_alone", "labels_alone_low", "labels_alone_high"), alone, strict=True))


def _per_patient(table: pd.DataFrame) -> dict[str, Any]:
    """A patient is positive if any report is, which is known only where all their reports were labelled."""
    groups = table.groupby("patient")
    patients = groups.max()
    counts = groups.count()
    size = groups.size()
    several = (size > 1) & (counts["label"] > 0)
    partial = several & (counts["label"] < size)
    if partial.sum() > max(1, PARTLY_LABELLED * several.sum()):
        note = "the sample is of reports, not of whole patients; review's random stream draws whole patients"
        return {"n": len(patients), "labelled": 0, "raw": patients["answer"].mean(), "note": note}
    patients.loc[partial, ["y", "label"]] = np.nan
    return _figures(patients.reset_index())
