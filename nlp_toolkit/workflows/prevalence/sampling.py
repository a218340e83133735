"""Whether a study's labels can speak for a file: they must be a random sample of those very reports."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binom

from nlp_toolkit.arrays import Bools, Floats, Ints
from nlp_toolkit.errors import InputError
from nlp_toolkit.io.tables import read_table
from nlp_toolkit.labelling.project import began_on_other_reports
from nlp_toolkit.models.task import at_most
from nlp_toolkit.text.corpus import build_corpus
from nlp_toolkit.text.language import Rules
from nlp_toolkit.validation.seen import hexadecimal

FRAME = "private/frame"
SAMPLE_ALONE = 0.9  # of a study's reports are labelled, if it had no others; a few may be empty or unsure
STRAY_SHARE = 0.01  # of reports; so few cannot move an estimate by more than a point
BEYOND_CHANCE = 4.5  # standard errors; high, because many labels are checked and their values are skewed
WORTH_NOTING = 0.2  # standard deviations; with thousands of labels a smaller difference could be real and harmless
COMPARED_REPORTS = 3000  # on each side; enough to show wording that one report in twenty has
MISSING_WORDING = 0.25  # of the uses that a word should have in the sample
FALSE_ALARMS = 0.001  # the chance, over all words together, of refusing a sample that is random
FEWEST_EXPECTED = 5  # positives in the sample, for their number to be near normal


def frame_table(reports: pd.DataFrame) -> pd.DataFrame:
    """A fingerprint of every report that `train` was given, labelled or not."""
    return pd.DataFrame({"fingerprint": hexadecimal(reports["text"])})


def reviewed_elsewhere(reports: pd.DataFrame) -> bool:
    """Whether any labels came straight from a review project that sampled other reports than these."""
    files = map(Path, reports.attrs.get("source", {}).get("labels", ()))
    return any(file.name == "labels.csv" and began_on_other_reports(file.parent, reports) for file in files)


def refuse_other_designs(resolved: dict[str, Any], labels: list[str], declared_random: bool) -> None:
    """By what the study recorded of how its labels and its test set were chosen."""
    if resolved["design"] == "test_where":
        raise InputError("A test set chosen by `test_where` is not a random sample. Train again without it.")
    if declared_random:
        return
    for label in labels:
        if label not in resolved["random_labels"]:
            raise InputError(
                f"The labels of {label!r} are not from review's random stream. If their reports were found by a "
                "keyword or picked in any other way, no estimate can be trusted. If they were random, add "
                "`random_sample=True`."
            )
    if resolved.get("reviewed_elsewhere"):
        raise InputError(
            "The labels were sampled by review from another file than the study's, or with other id or patient "
            "columns. Train and estimate on review's own file or, if these are its reports, add `random_sample=True`."
        )


def refuse_wider_file(folder: Path, reports: pd.DataFrame, labelled: int, declared_random: bool) -> bool:
    """A study of the sample alone cannot know where it was drawn from. Returns whether the user's word was taken."""
    file = folder / f"{FRAME}.csv"
    if not file.is_file():  # version 0.1 kept none
        return declared_random
    frame = read_table(file)["fingerprint"]
    unknown = int((~pd.Series(hexadecimal(reports["text"])).isin(frame)).sum())
    outside = max(unknown, len(reports) - len(frame))
    sample_alone = labelled >= SAMPLE_ALONE * len(frame)
    if outside <= STRAY_SHARE * len(reports):
        return False
    if sample_alone and declared_random:
        return True
    remedy = (
        "add `random_sample=True`" if sample_alone else "train again on this whole file, with `read_reports.labels`"
    )
    raise InputError(
        f"{outside:,} of these {len(reports):,} reports were not in the file that the study was trained on, so its "
        "labels cannot speak for them. Give the whole file that the labels were drawn from, and no more. If that is "
        f"this one, {remedy}."
    )


def refuse_unsampled_wording(texts: pd.Series, sampled: Ints, patients: Ints, rules: Rules) -> None:
    """A random sample has every word that is common in its file. Another site's own words give that site away."""
    others = at_most(np.setdiff1d(np.arange(len(texts)), sampled), COMPARED_REPORTS, 0)
    sampled = at_most(sampled, COMPARED_REPORTS, 0)
    if not len(others) or not len(sampled):
        return
    rows = np.r_[sampled, others]
    corpus = build_corpus(texts.iloc[rows].tolist(), rules)
    uses = pd.DataFrame({"report": corpus.report_of(np.arange(len(corpus.stem))), "word": corpus.stem})
    uses = uses.drop_duplicates()
    uses["patient"] = patients[rows][uses["report"]]
    uses["sampled"] = uses["report"] < len(sampled)
    words = uses.groupby("word").agg(reports=("report", "size"), sampled=("sampled", "sum"))

    # Patients may have been drawn whole, so each word's uses count as fewer where they gather in few patients.
    by_patient = uses.groupby(["word", "patient"]).size()
    design_effect = (by_patient**2).groupby("word").sum() / words["reports"]
    design_effect = np.maximum(design_effect, np.bincount(patients[sampled])[patients[sampled]].mean() ** 0.5)
    share = len(sampled) / len(rows)
    chance = binom.cdf(np.ceil(words["sampled"] / design_effect), words["reports"] // design_effect, share)
    scarce = words["sampled"] < MISSING_WORDING * share * words["reports"]
    if (scarce & (chance < FALSE_ALARMS / len(words))).any():
        raise InputError(
            "The labelled reports are not a random sample of this file: wording that is common in the file is all but "
            "missing from them, as when they come from one site or period. Give the file that they were drawn from, "
            "or sample this one."
        )


def refuse_unlike_sample(label: str, table: pd.DataFrame) -> None:
    """`table` has each report's `patient`, `probability` and `length`, and `y` where it is of the sample."""
    sampled = table["y"].notna().to_numpy()
    probability = table["probability"].to_numpy()
    measures = {"length": np.log1p(table["length"].to_numpy())}
    if sampled.sum() * min(probability.mean(), 1 - probability.mean()) >= FEWEST_EXPECTED:
        measures["share of likely positives"] = probability
    for name, values in measures.items():
        if _differs(values, sampled, table["patient"].to_numpy()):
            raise InputError(
                f"The reports labelled for {label!r} are not a random sample of this file: their {name} differs from "
                "the rest far beyond chance. Give the file that they were drawn from, or sample this one."
            )


def _differs(values: Floats, sampled: Bools, patients: Ints) -> bool:
    """Than it would if whole patients had been drawn at random."""
    deviation = values - values.mean()
    share = sampled.mean()
    spread = max((np.bincount(patients, deviation) ** 2).sum(), (deviation**2).sum())
    standard_error = np.sqrt(share * (1 - share) * spread)
    excess = abs(deviation[sampled].sum())
    difference_in_means = excess / (sampled.sum() * (1 - share)) if share < 1 else 0
    return excess > BEYOND_CHANCE * standard_error and difference_in_means > max(
        WORTH_NOTING * values.std(), STRAY_SHARE
    )
