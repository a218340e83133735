"""One finding's row of the feasibility table."""

from typing import Any

import numpy as np
import pandas as pd

from nlp_toolkit.arrays import Floats, Ints
from nlp_toolkit.data.ratings import Ratings
from nlp_toolkit.data.sources import GUIDED
from nlp_toolkit.errors import InputError
from nlp_toolkit.stats.metrics import auc_interval, mean_ranking_scores
from nlp_toolkit.stats.resampling import bootstrap
from nlp_toolkit.validation.cohort import Cohort
from nlp_toolkit.validation.design import Design
from nlp_toolkit.validation.scored import Scored
from nlp_toolkit.validation.splits import patients_per_class
from nlp_toolkit.validation.trials import Trial

MOST_COPIES = 12  # of a report, which shares them out evenly among two, three, four or six tied classes


def places(ratings: Ratings, reports: pd.DataFrame) -> Ints:
    """Each report's place among the rated ids, or -1."""
    ids = pd.Series(np.arange(len(ratings.ids)), pd.Index(ratings.ids).str.casefold())
    if not ids.index.is_unique:
        raise InputError("Some ids in the ratings differ only in letter case. Spell each one way.")
    return ids.reindex(reports["report_id"].str.casefold(), fill_value=-1).to_numpy()


def fewest_patients(ratings: Ratings, place: Ints, reports: pd.DataFrame, groups: Ints) -> int:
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
    tested = trial.tested
    rows, probability, answer, truth = _with_ties(ratings, trial, cohort)
    auc = auc_interval(truth, probability, list(tested.names), bootstrap(cohort.groups[rows], seed))
    folds = _fold_scores(tested, design)
    return {
        "auc": auc.estimate,
        "auc_low": auc.low,
        "auc_high": auc.high,
        "auc_without_ties": tested.figure("auc")[0],
        "accuracy": (answer == truth).mean(),
        "fold_auc": folds["auc"].mean(),
        "fold_auc_sd": folds["auc"].std(),
        "fold_accuracy": folds["accuracy"].mean(),
        "fold_accuracy_sd": folds["accuracy"].std(),
    }


def _with_ties(ratings: Ratings, trial: Trial, cohort: Cohort) -> tuple[Ints, Floats, Ints, Ints]:
    """The rows, probabilities, answers and truths of the tested and the tied reports, in copies that weigh them."""
    tested = trial.tested
    place = places(ratings, cohort.reports)
    fairly_tied = ratings.tied & (ratings.source != GUIDED)
    ties = trial.unlabelled.where(fairly_tied[place[trial.unlabelled.rows]])
    tie, leading_class = ratings.leading[place[ties.rows]].nonzero()
    model_classes = pd.Index([name.casefold() for name in tested.label.classes])
    model_code = model_classes.get_indexer([name.casefold() for name in ratings.label.classes])

    classes_tied = np.bincount(tie)
    whole_report = min(np.lcm.reduce(np.r_[1, classes_tied]), MOST_COPIES)
    copies = np.r_[np.full(len(tested.codes), whole_report), np.maximum(whole_report // classes_tied[tie], 1)]

    def joined(of_tested: Any, of_ties: Any) -> Any:
        return np.concatenate([of_tested, of_ties]).repeat(copies, axis=0)

    return (
        joined(tested.answers.rows, ties.rows[tie]),
        joined(tested.answers.probability, ties.probability[tie]),
        joined(tested.answers.answer, ties.answer[tie]),
        joined(tested.codes, model_code[leading_class]),
    )


def _fold_scores(tested: Scored, design: Design) -> pd.DataFrame:
    part = design.part[tested.answers.rows]
    rows = []
    for name in design.parts:
        in_fold = part == name
        if in_fold.any():
            auc, _ = mean_ranking_scores(tested.codes[in_fold], tested.answers.probability[in_fold])
            rows.append({"auc": auc, "accuracy": tested.right[in_fold].mean()})
    return pd.DataFrame(rows)
