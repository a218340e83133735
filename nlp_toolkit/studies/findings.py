"""One finding's row of the feasibility table."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from nlp_toolkit.data.ratings import Ratings
from nlp_toolkit.data.sources import GUIDED
from nlp_toolkit.data.splits import patients_per_class
from nlp_toolkit.errors import InputError
from nlp_toolkit.stats.metrics import mean_ranking_scores, resampled_auc
from nlp_toolkit.stats.resampling import bootstrap, interval
from nlp_toolkit.studies.cohort import Cohort
from nlp_toolkit.studies.design import Design
from nlp_toolkit.studies.trials import Trial

Array = np.ndarray


def places(ratings: Ratings, reports: pd.DataFrame) -> Array:
    """Each report's place among the rated ids, or -1."""
    ids = pd.Series(np.arange(len(ratings.ids)), pd.Index(ratings.ids).str.casefold())
    if not ids.index.is_unique:
        raise InputError("Some ids in the ratings differ only in letter case. Spell each one way.")
    return ids.reindex(reports["report_id"].str.casefold(), fill_value=-1).to_numpy()


def fewest_patients(ratings: Ratings, place: Array, reports: pd.DataFrame, groups: Array) -> int:
    """Patients in the rarest class of the consensus."""
    codes = np.where(ratings.rated & ~ratings.tied & (ratings.source != GUIDED), ratings.counts.argmax(axis=1), -1)
    codes = np.where((place < 0) | (reports["text"].str.strip() == ""), -1, codes[place])
    patients = patients_per_class(groups, codes, len(ratings.label.classes))
    return int(patients[patients > 0].min()) if (patients > 0).sum() > 1 else 0


def description(ratings: Ratings, agreement: pd.DataFrame) -> dict[str, Any]:
    """A tied report counts equally towards each leading class."""
    leading = ratings.leading[ratings.rated]
    shares = (leading / leading.sum(axis=1, keepdims=True)).mean(axis=0)
    kappa = agreement[agreement["label"] == ratings.label.name].iloc[0]
    untied = leading[leading.sum(axis=1) == 1]
    return {
        "label": ratings.label.name,
        "minority_share": shares.min() if len(shares) > 1 else 0.0,
        "kappa": kappa["estimate"],
        "kappa_low": kappa["low"],
        "kappa_high": kappa["high"],
        "reports": len(leading),
        "rated_twice": kappa["n_rated_twice"],
        "minority_reports": untied.sum(axis=0).min() if len(shares) > 1 else 0,
        "ties": int(ratings.tied.sum()),
    }


def finding_scores(ratings: Ratings, trial: Trial, cohort: Cohort, design: Design, seed: int) -> dict[str, float]:
    """With ties, a report is scored once as each of its leading classes, and weighs as much as any other in all."""
    tested, place = trial.tested, places(ratings, cohort.reports)
    ties = trial.unlabelled.where((ratings.tied & (ratings.source != GUIDED))[place[trial.unlabelled.rows]])
    index, votes = ratings.leading[place[ties.rows]].nonzero()
    names = [name.casefold() for name in tested.label.classes]
    codes = pd.Index(names).get_indexer([name.casefold() for name in ratings.label.classes])[votes]
    copies = np.lcm.reduce(np.r_[1, np.bincount(index)])
    repeats = np.r_[
        np.full(len(tested.codes), min(copies, 12)), np.maximum(min(copies, 12) // np.bincount(index)[index], 1)
    ]
    rows, probability, answer, truth = (
        np.concatenate(pair).repeat(repeats, axis=0)
        for pair in (
            *((mine, theirs[index]) for mine, theirs in zip(tested.answers[:3], ties, strict=False)),
            (tested.codes, codes),
        )
    )
    sample = bootstrap(cohort.groups[rows], seed)
    auc = interval(
        np.mean([resampled_auc(truth == code, probability[:, code], sample) for code in tested.names], axis=0)
    )
    folds = [
        replace(tested, answers=tested.answers.where(design.part[tested.answers.rows] == fold)) for fold in design.parts
    ]
    per_fold = pd.DataFrame(
        (mean_ranking_scores(one.codes, one.answers.probability)[0], one.right.mean())
        for one in folds
        if len(one.codes)
    )
    return dict(zip(("auc", "auc_low", "auc_high"), auc, strict=True)) | {
        "auc_without_ties": tested.figure("auc")[0],
        "accuracy": (answer == truth).mean(),
        "fold_auc": per_fold[0].mean(),
        "fold_auc_sd": per_fold[0].std(),
        "fold_accuracy": per_fold[1].mean(),
        "fold_accuracy_sd": per_fold[1].std(),
    }
