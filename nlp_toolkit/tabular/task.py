"""What every risk model is given, and what it must give back."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Protocol, Self

import numpy as np

Array = np.ndarray


@dataclass(frozen=True, eq=False)
class Cases:
    """Row i counts `weights[i]` times in training; most often that is how often a resample drew it."""

    x: Array  # NaN where missing
    y: Array
    weights: Array
    patients: Array
    group: Array  # per term; see `encoding.groups_of`
    select: bool
    imbalance: str
    trees: int
    seed: int

    def where(self, mask: Array) -> "Cases":
        return replace(self, x=self.x[mask], y=self.y[mask], weights=self.weights[mask], patients=self.patients[mask])

    def imputed(self, terms: Array) -> tuple["Cases", Array]:
        """The training rows alone, with each gap filled by their median; and the medians of `terms`, others 0."""
        cases, medians = self.where(self.weights > 0), np.zeros(self.x.shape[1])
        if not len(terms):
            return cases, medians
        ordered = np.sort(cases.x[:, terms].repeat(cases.weights.astype(int), axis=0).T)  # gaps sort last
        known, line = (~np.isnan(ordered)).sum(axis=1), np.arange(len(terms))
        medians[terms] = np.nan_to_num((ordered[line, (known - 1) // 2] + ordered[line, known // 2]) / 2)
        return replace(cases, x=filled(cases.x, medians)), medians

    def for_tuning(self) -> tuple["Cases", "Cases"]:
        """Cases to fit on, rebalanced, and a random quarter of the patients of each outcome to judge by."""
        patients, first, which = np.unique(self.patients, return_index=True, return_inverse=True)
        order = np.lexsort((np.random.default_rng(self.seed).random(len(patients)), self.y[first]))
        held = (np.argsort(order) % 4 == 1)[which]
        if np.ptp(self.y[~held]) == 0:  # too few cases to spare any
            return self.rebalanced(), self
        return self.where(~held).rebalanced(), self.where(held)

    def rebalanced(self) -> "Cases":
        """With class weights or SMOTE's synthetic rows, if either was asked for."""
        events, others = self.weights @ self.y, self.weights @ (1 - self.y)
        rarer = int(min(self.y.sum(), (1 - self.y).sum()))
        if self.imbalance == "weights" and rarer:
            return replace(self, weights=self.weights * (events + others) / 2 / np.where(self.y, events, others))
        if self.imbalance != "smote" or rarer < 2:
            return self
        from imblearn.over_sampling import SMOTE

        scale = np.where(self.x.std(axis=0) > 0, self.x.std(axis=0), 1)
        x, y = SMOTE(k_neighbors=min(5, rarer - 1), random_state=self.seed).fit_resample(self.x / scale, self.y)
        added = len(y) - len(self.y)
        weights, patients = (
            np.r_[self.weights, np.full(added, self.weights.mean())],
            np.r_[self.patients, np.full(added, -1)],
        )
        return replace(self, x=np.vstack([self.x, x[len(self.y) :] * scale]), y=y, weights=weights, patients=patients)


class RiskModel(Protocol):
    """A dataclass of arrays and JSON values. It sees no gaps: imputation is done for it."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    @property
    def used(self) -> Array:
        """The terms that it reads."""

    @classmethod
    def fit(cls, cases: Cases) -> Self: ...

    def log_odds(self, x: Array) -> Array: ...

    def shap(self, x: Array) -> Array:
        """A row per case and a column per used term."""


def filled(x: Array, medians: Array) -> Array:
    gaps = np.isnan(x)
    return np.where(gaps, medians, x) if gaps.any() else x
