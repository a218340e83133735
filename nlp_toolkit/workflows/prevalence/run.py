"""`prevalence`: how common each finding is, corrected for the model's errors."""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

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
from nlp_toolkit.validation import seen
from nlp_toolkit.workflows.prevalence import page as prevalence_page
from nlp_toolkit.workflows.prevalence import sampling
from nlp_toolkit.workflows.prevalence.page import FEWEST_LABELS
from nlp_toolkit.workflows.study import Jobs, Names, study

Array = np.ndarray


@study
def prevalence(
    folder: Path,
    reports: pd.DataFrame,
    *,
    random_sample: bool = False,
    labels: Names = (),
    by: Names = (),
    no_patient: bool = False,
    jobs: Jobs = None,
) -> Result:
    """Estimate each label's share among `reports`, from the model and the labels of the study in `folder`.

    Those labels must come from review's random stream, or be declared a `random_sample` of these reports.
    """
    models, reports = load_models(folder), as_reports(reports)
    chosen, resolved = models.choose(None, list(labels)), _resolved(folder)
    if resolved["design"] == "test_where":
        raise InputError("A test set chosen by `test_where` is not a random sample. Train again without it.")
    if not random_sample and (unsure := [one.label for one in chosen if one.label not in resolved["random_labels"]]):
        raise InputError(
            f"The labels of {unsure[0]!r} are not from review's random stream. If their reports were found by "
            "a keyword "
            "or picked in any other way, no estimate can be trusted. If they were random, add `random_sample=True`."
        )
    if resolved.get("reviewed_elsewhere") and not random_sample:
        raise InputError(
            "The labels were sampled by review from another file than the study's, or with other id or patient "
            "columns. Train and estimate on review's own file or, if these are its reports, add `random_sample=True`."
        )
    known, predictions = (read_table(folder / f"{name}.csv") for name in (seen.LABELS, "predictions"))
    on_trust = sampling.refuse_wider_file(folder, reports, known["report_id"].nunique(), random_sample)
    groups = evident_patients(reports) if no_patient else patient_groups(reports, False)
    masks = Masks.of_study(folder)
    subgroups = [levels(shareable_column(reports, name, "by", masks), groups, masks).fillna("(blank)") for name in by]
    folds = load_models(folder / "folds").fitted if resolved["design"] == "cv" else chosen
    fits = [[one for one in folds if one.label == fitted.label] for fitted in chosen]
    read = Reader(models.rules, [*chosen, *(one for own in fits for one in own)])

    def score(block: pd.DataFrame) -> tuple[Array, ...]:
        corpus = read(block["text"].tolist())
        averaged = (np.mean([one.answer(corpus).probability for one in own], axis=0) for own in fits)
        return corpus.empty, *(np.c_[one.answer(corpus).answer, own] for one, own in zip(chosen, averaged, strict=True))

    empty, *scores = map(
        np.concatenate, zip(*run_jobs(score, in_blocks(reports), "Labelling reports", jobs), strict=True)
    )
    known["row"] = _rows(known, reports)
    if on_trust:
        sampled = known["row"][known["row"] >= 0].unique()
        sampling.refuse_unsampled_wording(reports["text"], sampled, groups, models.rules)
    lengths = reports["text"].str.len().to_numpy()
    rows, cautions = list[dict[str, Any]](), list[str]()
    for fitted, own in zip(chosen, scores, strict=True):
        sample = known[known["label"] == fitted.label]
        if unsure := resolved["unsettled"].get(fitted.label):
            cautions.append(
                f"{fitted.label}: {unsure:,} of the {unsure + len(sample):,} sampled reports were unsure, "
                "disputed or of a class too scarce to learn. They are taken to be like the rest; if they are not, the "
                "estimate is biased."
            )
        if absent := (sample["row"] < 0).sum():
            cautions.append(
                f"{fitted.label}: {absent:,} labelled reports were not used, because this file lacks their id and text."
            )
        for name, table in _tables(fitted, own, sample, predictions, groups):
            table = table[~empty]
            if (count := table["y"].count()) < FEWEST_LABELS:
                raise InputError(
                    f"Only {count} of the reports that tested {fitted.label!r} are in this file, by id and "
                    "text, and an "
                    f"estimate needs {FEWEST_LABELS}. Give the whole file that they were drawn from, or label more."
                )
            unseen = table[table["y"].notna() | table["label"].isna()]
            sampling.refuse_unlike_sample(fitted.label, unseen.assign(length=lengths[unseen.index]))
            rows.append({"label": name, "unit": "report", "group": "all"} | _figures(table))
            rows += [] if no_patient else [{"label": name, "unit": "patient", "group": "all"} | _per_patient(table)]
            for column in subgroups:
                for level, part in table.groupby(column[~empty]):
                    rows.append({"label": name, "unit": "report", "group": f"{column.name}={level}"} | _figures(part))
    columns = ["label", "unit", "group", "n", "labelled", "raw", "estimate", "low", "high"]
    table = pd.DataFrame(rows).reindex(
        columns=[*columns, "labels_alone", "labels_alone_low", "labels_alone_high", "note"]
    )
    counts = reports.attrs.get("counts", {}) | {"Reports": len(reports), "Empty reports, left out": int(empty.sum())}
    summary, sections = prevalence_page.describe(table, counts, cautions, resolved["design"], random_sample)
    return Result("Prevalence", summary + masks.note(table), sections, {"prevalence": table} | masks.tables())


def _resolved(folder: Path) -> dict[str, Any]:
    try:
        resolved = tomllib.loads((folder / STUDY_FILE).read_text(encoding="utf-8-sig"))["resolved"]
        return resolved | {name: resolved[name] for name in ("design", "random_labels", "unsettled")}
    except (FileNotFoundError, ValueError, KeyError):
        raise InputError(
            f"An estimate needs the study's labels. Name the whole folder that train wrote, not {folder}."
        ) from None


def _rows(known: pd.DataFrame, reports: pd.DataFrame) -> Array:
    """Where each labelled report is in the file, or -1: by id if its text agrees, and otherwise by text alone."""
    by_id = pd.Index(reports["report_id"]).get_indexer(known["report_id"])
    agrees = (by_id >= 0) & (known["fingerprint"].to_numpy() == seen.hexadecimal(reports["text"].iloc[by_id]))
    if agrees.sum() > 0.9 * (by_id >= 0).sum():
        return np.where(agrees, by_id, -1)
    theirs, mine = pd.Series(seen.hexadecimal(reports["text"])), known["fingerprint"]
    # Unless nearly all are found, those that are would be the templated normal reports that any file has.
    if mine.drop_duplicates().isin(theirs).mean() < 0.95:
        return np.full(len(known), -1)
    # Ids were renumbered. Copies of a text are alike to the model, so they are paired off in order.
    places = pd.MultiIndex.from_arrays([theirs, theirs.groupby(theirs).cumcount()])
    return places.get_indexer(pd.MultiIndex.from_arrays([mine, mine.groupby([mine, known["label"]]).cumcount()]))


def _tables(
    fitted: Fitted, scores: Array, sample: pd.DataFrame, predictions: pd.DataFrame, groups: Array
) -> Iterator[tuple[str, pd.DataFrame]]:
    """For each class, a row per report. `y` is a label with an out-of-sample probability; `label` is any fair one."""
    sample = sample[sample["row"] >= 0].set_index("report_id")
    for code, name in fitted.reported.items():
        table = pd.DataFrame({"patient": groups, "answer": scores[:, 0] == code, "probability": scores[:, 1 + code]})
        table["label"] = pd.Series((sample["code"].astype(int) == code).to_numpy(float), sample["row"].to_numpy())
        own = predictions[(predictions["label"] == name) & (predictions["model"] == fitted.model)]
        own = own[(own["split"] != "validation") & own["report_id"].isin(sample.index)]
        rows = sample["row"][own["report_id"]].to_numpy()
        table.loc[rows, "probability"], table["y"] = own["probability"].to_numpy(float), table["label"].iloc[rows]
        yield name if fitted.yes_no else f"{fitted.label}={fitted.classes[code]}", table


def _figures(table: pd.DataFrame) -> dict[str, Any]:
    figures: dict[str, Any] = {"n": len(table), "labelled": table["y"].count(), "raw": table["answer"].mean()}
    if table["patient"][table["y"].notna()].nunique() < FEWEST_LABELS:
        return figures | {"note": f"fewer than {FEWEST_LABELS} labelled patients"}
    # A report that trained or tuned the model has a flattering probability, and so stays out.
    fair, labelled = table[table["y"].notna() | table["label"].isna()], table.dropna(subset="label")
    figures |= estimate_prevalence(fair["probability"], fair["y"], fair["patient"])._asdict()
    alone = estimate_prevalence(labelled["probability"], labelled["label"], labelled["patient"])
    return figures | dict(zip(("labels_alone", "labels_alone_low", "labels_alone_high"), alone, strict=True))


def _per_patient(table: pd.DataFrame) -> dict[str, Any]:
    """A patient is positive if any report is, which is known only where all their reports were labelled."""
    groups = table.groupby("patient")
    patients, counts, size = groups.max(), groups.count(), groups.size()
    several = (size > 1) & (counts["label"] > 0)
    if (partial := several & (counts["label"] < size)).sum() > max(1, 0.1 * several.sum()):
        note = "the sample is of reports, not of whole patients; review's random stream draws whole patients"
        return {"n": len(patients), "labelled": 0, "raw": patients["answer"].mean(), "note": note}
    patients.loc[partial, ["y", "label"]] = np.nan
    return _figures(patients.reset_index())
