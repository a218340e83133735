"""Which reports train, tune and test: a hold-out, cross-validation, or a site or year set aside."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from nlp_toolkit.data.columns import as_categories
from nlp_toolkit.data.labels import Label
from nlp_toolkit.errors import InputError
from nlp_toolkit.io.tables import require_column
from nlp_toolkit.models.task import INNER_FOLDS, Task
from nlp_toolkit.validation.cohort import Cohort
from nlp_toolkit.validation.splits import patients_per_class, split_patients

Array = np.ndarray
FOLDS = 5
HOLDOUT_PATIENTS = 400
# A quarter of these are tested on, and 35 positives give a sensitivity to about ten points either way.
HOLDOUT_REPORTS_PER_CLASS = 140
HOLDOUT_PATIENTS_PER_CLASS = 80
FEWEST_FOR_HOLDOUT = 4  # patients in a class, for each part to get one
PARTS = ("train", "validation", "test")


@dataclass(frozen=True, eq=False)
class Design:
    name: str  # "holdout", "cv" or "test_where"
    part: Array  # per report: one of PARTS, a fold from "1", or "" where it has no part
    unseen: Array  # reports that the saved model must not read, even unlabelled
    description: str

    @property
    def parts(self) -> list[str]:
        return sorted(set(self.part) - {""}, key=lambda part: PARTS.index(part) if part in PARTS else int(part))

    @property
    def split(self) -> str:
        return "cv" if self.name == "cv" else "test"

    def tasks(self, cohort: Cohort, label: Label, seed: int) -> list[tuple[Task, Array]]:
        """Each fit and the rows that it is tested on. The last fit is the one to keep."""
        validation = self.part == "validation"
        tested = [self.part == fold for fold in self.parts] if self.name == "cv" else []
        trainable = ~np.isin(self.part, ["", "validation", "test"])
        return [
            (cohort.task(label, trainable & ~test, validation, test | self.unseen, seed), np.flatnonzero(test))
            for test in [*tested, self.part == "test"]
        ]

    def roles(self, cohort: Cohort) -> Array:
        """`part`, and "train" for the other reports whose guided or model-made labels are trained on."""
        barred = np.isin(cohort.groups, cohort.groups[self.unseen | (self.part == "validation")])
        folds = dict(zip(cohort.groups[self.part != ""], self.part[self.part != ""], strict=True))
        own = np.array([folds.get(group, "train") for group in cohort.groups], dtype=object)
        return np.where((self.part == "") & cohort.train_only & ~barred, own, self.part)


def choose_design(cohort: Cohort, holdout: bool, folds: int | None, test_where: str | None, seed: int) -> Design:
    if holdout + (folds is not None) + (test_where is not None) > 1:
        raise InputError("Give only one of `holdout`, `folds` and `test_where`.")
    if test_where is not None:
        return _set_aside(cohort, test_where, seed)
    if holdout or folds is None and _is_large(cohort, cohort.labelled):
        for label in cohort.labels:
            cohort.require_patients(
                label,
                cohort.labelled,
                FEWEST_FOR_HOLDOUT,
                "a 2:1:1 split",
                "Label more, merge classes, or try `folds=2`.",
            )
        part = _deal(cohort, cohort.labelled, dict(zip(PARTS, (2, 1, 1), strict=True)), seed)
        description = (
            "Patients were split at random 2:1:1 into training, validation and test sets, stratified over the labels. "
            "Tuning, early stopping, calibration, thresholds and the choice of model used the validation set, "
            "and the test set was scored once."
        )
        return _checked(cohort, Design("holdout", part, part == "test", description))
    reason = "" if folds else "A hold-out would have left too few patients, or too few of a class, to test on. "
    return cross_validation(cohort, folds or FOLDS, seed, reason)


def cross_validation(cohort: Cohort, folds: int, seed: int, reason: str = "", least: int | None = None) -> Design:
    """Each class needs `least` patients; by default, one for each fold up to FOLDS."""
    for label in cohort.labels:
        remedy = "Label more, merge classes, or ask for fewer `folds`."
        cohort.require_patients(label, cohort.labelled, least or min(folds, FOLDS), f"{folds} folds", remedy)
    part = _deal(cohort, cohort.labelled, {str(fold + 1): 1 for fold in range(folds)}, seed)
    description = (
        f"{reason}Performance was estimated by nested cross-validation: {folds} outer folds of patients, stratified "
        "over the labels, whose held-out predictions were pooled. Tuning, calibration and thresholds used "
        f"{INNER_FOLDS} inner folds of each training part (for models with early stopping, one of them, which "
        "the Keras networks then also trained on for a last few epochs)."
    )
    return Design("cv", part, np.zeros(len(part), bool), description)


def fewest_patients(holdout: bool, folds: int | None) -> int:
    """What a class needs for this design."""
    return FEWEST_FOR_HOLDOUT if holdout else min(folds or FOLDS, FOLDS)


def chosen_by(reports: pd.DataFrame, test_where: str) -> tuple[str, Array]:
    """The column that `test_where` names, and the reports that it picks."""
    name, equals, wanted = test_where.partition("=")
    if not equals or not wanted.strip():
        raise InputError("`test_where` must be COLUMN=VALUE, such as site=North or year=2024,2025.")
    column = require_column(reports, name, "test_where")
    values = as_categories(reports[column]).str.casefold()
    return column, values.isin([value.strip().casefold() for value in (wanted, *wanted.split(","))]).to_numpy()


def _is_large(cohort: Cohort, among: Array) -> bool:
    """Whether there are labels enough, in every class, to set some aside."""
    for label in cohort.labels:
        known = among & (label.codes >= 0)
        reports = np.bincount(label.codes[known], minlength=len(label.classes))
        patients = patients_per_class(cohort.groups[known], label.codes[known], len(label.classes))
        scarce = reports.min() < HOLDOUT_REPORTS_PER_CLASS or patients.min() < HOLDOUT_PATIENTS_PER_CLASS
        if scarce or _patients(cohort, known) < HOLDOUT_PATIENTS:
            return False
    return True


def _set_aside(cohort: Cohort, test_where: str, seed: int) -> Design:
    column, chosen = chosen_by(cohort.reports, test_where)
    test = chosen & cohort.labelled
    rest = cohort.labelled & ~np.isin(cohort.groups, cohort.groups[chosen])
    if not test.any() or not rest.any():
        problem = "leaves no patient to train on" if test.any() else "matches no labelled report"
        raise InputError(f"`test_where` {problem}. Check the value against the column {column!r}.")
    large = _is_large(cohort, rest)
    for label in cohort.labels:
        cohort.require_patients(label, rest, 3, "training outside `test_where`", "Label more, or merge classes.")
    part = _deal(cohort, rest, {"train": 2, "validation": 1} if large else {"train": 1}, seed)
    part[test] = "test"
    tuning = "a random third of the other patients" if large else f"{INNER_FOLDS} folds of the other patients"
    description = (
        f"The test set was chosen by {column}, and its patients' other reports were left out of training. Tuning, "
        f"calibration, thresholds and the choice of model used {tuning}, and the test set was scored once."
    )
    return _checked(cohort, Design("test_where", part, chosen, description))


def _deal(cohort: Cohort, among: Array, shares: dict[str, int], seed: int) -> Array:
    part = np.full(len(among), "", dtype=object)
    dealt = split_patients(
        cohort.groups[among], [label.codes[among] for label in cohort.labels], list(shares.values()), seed
    )
    part[among] = np.array(list(shares), dtype=object)[dealt]
    return part


def _checked(cohort: Cohort, design: Design) -> Design:
    for label in cohort.labels:
        for part in design.parts:
            if (
                design.name == "holdout"
                or part != "test"
                or len(np.unique(label.codes[(design.part == part) & (label.codes >= 0)])) < 2
            ):
                cohort.require_patients(label, design.part == part, 1, f"the {part} set", "Label more, or use `folds`.")
    return design


def _patients(cohort: Cohort, among: Array) -> int:
    return len(np.unique(cohort.groups[among]))
