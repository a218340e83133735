"""Which reports train, tune and test: a hold-out, cross-validation, or a site or year set aside."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from nlp_toolkit.arrays import Bools, Ints, Strings
from nlp_toolkit.data.columns import as_categories
from nlp_toolkit.data.labels import Label
from nlp_toolkit.errors import InputError
from nlp_toolkit.io.tables import require_column
from nlp_toolkit.models.task import INNER_FOLDS, Task
from nlp_toolkit.validation.cohort import Cohort, count_patients
from nlp_toolkit.validation.splits import patients_per_class, split_patients

FOLDS = 5  # the convention: each fit trains on four fifths of the patients
HOLDOUT_PATIENTS = 400  # which leaves 100 to test on
# A quarter of these are tested on, and 35 positives give a sensitivity to about ten points either way.
HOLDOUT_REPORTS_PER_CLASS = 140
HOLDOUT_PATIENTS_PER_CLASS = 80  # so that those reports are not a few patients' follow-ups
FEWEST_FOR_HOLDOUT = 4  # patients in a class, for each part to get one
FEWEST_OUTSIDE_TEST = 3  # patients in a class, for two to train while one tunes
HOLDOUT_SHARES = {"train": 2, "validation": 1, "test": 1}
PARTS = tuple(HOLDOUT_SHARES)


@dataclass(frozen=True, eq=False)
class Design:
    name: str  # "holdout", "cv" or "test_where"
    part: Strings  # per report: one of PARTS, a fold from "1", or "" where it has no part
    unseen: Bools  # reports that the saved model must not read, even unlabelled
    description: str

    @property
    def parts(self) -> list[str]:
        """Those in use, in order."""
        in_use = set(self.part) - {""}
        if self.name == "cv":
            return sorted(in_use, key=int)
        return [part for part in PARTS if part in in_use]

    @property
    def split(self) -> str:
        return "cv" if self.name == "cv" else "test"

    def tasks(self, cohort: Cohort, label: Label, seed: int) -> list[tuple[Task, Ints]]:
        """Each fit and the rows that it is tested on. The last fit is the one to keep."""
        validation = self.part == "validation"
        trainable = ~np.isin(self.part, ["", "validation", "test"])
        if self.name == "cv":
            nothing = np.zeros(len(self.part), bool)  # the fit to keep trains on every fold
            test_sets = [self.part == fold for fold in self.parts] + [nothing]
        else:
            test_sets = [self.part == "test"]
        tasks: list[tuple[Task, Ints]] = []
        for test in test_sets:
            task = cohort.task(label, trainable & ~test, validation, test | self.unseen, seed)
            tasks.append((task, np.flatnonzero(test)))
        return tasks

    def roles(self, cohort: Cohort) -> Strings:
        """`part`, and for other reports whose guided or model-made labels train, their patient's part or "train"."""
        has_part = self.part != ""
        part_of_group = dict(zip(cohort.groups[has_part], self.part[has_part], strict=True))
        patients_part = np.array([part_of_group.get(group, "train") for group in cohort.groups], dtype=object)
        barred = cohort.of_same_patients(self.unseen | (self.part == "validation"))
        only_trains = ~has_part & cohort.train_only & ~barred
        return np.where(only_trains, patients_part, self.part)


def choose_design(cohort: Cohort, holdout: bool, folds: int | None, test_where: str | None, seed: int) -> Design:
    """The design that was asked for. Otherwise a hold-out if the cohort is large, and cross-validation if not."""
    asked_for = [holdout, folds is not None, test_where is not None]
    if asked_for.count(True) > 1:
        raise InputError("Give only one of `holdout`, `folds` and `test_where`.")
    if test_where is not None:
        return _set_aside(cohort, test_where, seed)
    if holdout or (folds is None and _is_large(cohort, cohort.labelled)):
        return _holdout(cohort, seed)
    reason = "" if folds else "A hold-out would have left too few patients, or too few of a class, to test on. "
    return cross_validation(cohort, folds or FOLDS, seed, reason)


def cross_validation(cohort: Cohort, folds: int, seed: int, reason: str = "", least: int | None = None) -> Design:
    """Each class needs `least` patients; by default, one for each fold up to FOLDS."""
    least = least or min(folds, FOLDS)
    remedy = "Label more, merge classes, or ask for fewer `folds`."
    for label in cohort.labels:
        cohort.require_patients(label, cohort.labelled, least, f"{folds} folds", remedy)
    equal_shares = {str(fold): 1 for fold in range(1, folds + 1)}
    part = _deal(cohort, cohort.labelled, equal_shares, seed)
    description = (
        f"{reason}Performance was estimated by nested cross-validation: {folds} outer folds of patients, stratified "
        "over the labels, whose held-out predictions were pooled. Tuning, calibration and thresholds used "
        f"{INNER_FOLDS} inner folds of each training part (for models with early stopping, one of them, which "
        "the Keras networks then also trained on for a last few epochs)."
    )
    return Design("cv", part, unseen=np.zeros(len(part), bool), description=description)


def fewest_patients(holdout: bool, folds: int | None) -> int:
    """What a class needs for this design."""
    return FEWEST_FOR_HOLDOUT if holdout else min(folds or FOLDS, FOLDS)


def chosen_by(reports: pd.DataFrame, test_where: str) -> tuple[str, Bools]:
    """The column that `test_where` names, and the reports that it picks."""
    name, equals, wanted = test_where.partition("=")
    if not equals or not wanted.strip():
        raise InputError("`test_where` must be COLUMN=VALUE, such as site=North or year=2024,2025.")
    column = require_column(reports, name, "test_where")
    values = as_categories(reports[column]).str.casefold()
    spellings = [wanted, *wanted.split(",")]  # a value may itself hold a comma
    chosen = values.isin([spelling.strip().casefold() for spelling in spellings])
    return column, chosen.to_numpy()


def _is_large(cohort: Cohort, among: Bools) -> bool:
    """Whether there are labels enough, in every class, to set some aside."""
    for label in cohort.labels:
        has_label = among & (label.codes >= 0)
        codes = label.codes[has_label]
        reports = np.bincount(codes, minlength=len(label.classes))
        patients = patients_per_class(cohort.groups[has_label], codes, len(label.classes))
        if reports.min() < HOLDOUT_REPORTS_PER_CLASS or patients.min() < HOLDOUT_PATIENTS_PER_CLASS:
            return False
        if count_patients(cohort.groups, has_label) < HOLDOUT_PATIENTS:
            return False
    return True


def _holdout(cohort: Cohort, seed: int) -> Design:
    remedy = "Label more, merge classes, or try `folds=2`."
    for label in cohort.labels:
        cohort.require_patients(label, cohort.labelled, FEWEST_FOR_HOLDOUT, "a 2:1:1 split", remedy)
    part = _deal(cohort, cohort.labelled, HOLDOUT_SHARES, seed)
    description = (
        "Patients were split at random 2:1:1 into training, validation and test sets, stratified over the labels. "
        "Tuning, early stopping, calibration, thresholds and the choice of model used the validation set, "
        "and the test set was scored once."
    )
    design = Design("holdout", part, unseen=part == "test", description=description)
    _require_classes_in_each_part(cohort, design)
    return design


def _set_aside(cohort: Cohort, test_where: str, seed: int) -> Design:
    column, chosen = chosen_by(cohort.reports, test_where)
    test = chosen & cohort.labelled
    rest = cohort.labelled & ~cohort.of_same_patients(chosen)
    if not test.any() or not rest.any():
        problem = "leaves no patient to train on" if test.any() else "matches no labelled report"
        raise InputError(f"`test_where` {problem}. Check the value against the column {column!r}.")
    remedy = "Label more, or merge classes."
    for label in cohort.labels:
        cohort.require_patients(label, rest, FEWEST_OUTSIDE_TEST, "training outside `test_where`", remedy)

    if _is_large(cohort, rest):
        shares = {"train": 2, "validation": 1}
        tuning = "a random third of the other patients"
    else:
        shares = {"train": 1}
        tuning = f"{INNER_FOLDS} folds of the other patients"
    part = _deal(cohort, rest, shares, seed)
    part[test] = "test"
    description = (
        f"The test set was chosen by {column}, and its patients' other reports were left out of training. Tuning, "
        f"calibration, thresholds and the choice of model used {tuning}, and the test set was scored once."
    )
    design = Design("test_where", part, unseen=chosen, description=description)
    _require_classes_in_each_part(cohort, design)
    return design


def _deal(cohort: Cohort, among: Bools, shares: dict[str, int], seed: int) -> Strings:
    """Each report's part, which is "" unless it is `among` those to be split."""
    codes = [label.codes[among] for label in cohort.labels]
    part_numbers = split_patients(cohort.groups[among], codes, list(shares.values()), seed)
    part_names = np.array(list(shares), dtype=object)
    part = np.full(len(among), "", dtype=object)
    part[among] = part_names[part_numbers]
    return part


def _require_classes_in_each_part(cohort: Cohort, design: Design) -> None:
    """Each part needs every class, except that a site or year that was set aside can be scored on any two."""
    for label in cohort.labels:
        for part in design.parts:
            in_part = design.part == part
            classes_found = len(np.unique(label.codes[in_part & (label.codes >= 0)]))
            is_set_aside = design.name == "test_where" and part == "test"
            if is_set_aside and classes_found >= 2:
                continue
            cohort.require_patients(label, in_part, 1, f"the {part} set", "Label more, or use `folds`.")
