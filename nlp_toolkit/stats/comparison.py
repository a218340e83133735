"""Paired tests between two models on the same reports."""

from typing import NamedTuple

import numpy as np
from scipy.special import bdtr, ndtr

from nlp_toolkit.stats.resampling import Z, interval

Array = np.ndarray


class Difference(NamedTuple):
    estimate: float
    low: float
    high: float
    p: float


def delong(truth: Array, first: Array, second: Array) -> Difference:
    """The difference in AUC, for independent reports (DeLong, DeLong and Clarke-Pearson 1988)."""
    parts = [one - other for one, other in zip(_placements(truth, first), _placements(truth, second), strict=True)]
    if min(map(len, parts)) < 2:
        return Difference(np.nan, np.nan, np.nan, np.nan)
    difference, error = parts[0].mean(), np.sqrt(sum(part.var(ddof=1) / len(part) for part in parts))
    return Difference(difference, difference - Z * error, difference + Z * error, _normal_p(difference, error))


def resampled_difference(differences: Array) -> Difference:
    """From a difference in each bootstrap resample. The p-value uses the bootstrap's standard error, as pROC does."""
    defined = differences[1:][np.isfinite(differences[1:])]
    return Difference(
        *interval(differences), _normal_p(differences[0], defined.std(ddof=1)) if len(defined) > 1 else np.nan
    )


def mcnemar(first_right: Array, second_right: Array, patient: Array) -> float:
    """The exact test; where patients have several reports, Durkalski's for clustered pairs (2003)."""
    gain, reports = first_right.astype(int) - second_right, np.bincount(patient)
    if reports.max() > 1:
        per_patient = np.bincount(patient, gain) / reports
        return _normal_p(per_patient.sum(), np.sqrt((per_patient**2).sum()))
    wins, losses = (gain > 0).sum(), (gain < 0).sum()
    return min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5)))


def benjamini_hochberg(p: Array) -> Array:
    from scipy.stats import false_discovery_control

    adjusted = np.full(len(p), np.nan)
    adjusted[~np.isnan(p)] = false_discovery_control(p[~np.isnan(p)])
    return adjusted


def _placements(truth: Array, score: Array) -> tuple[Array, Array]:
    """For each positive the share of negatives below it, and for each negative the share of positives above."""

    def share_below(values: Array, others: Array) -> Array:
        others = np.sort(others)
        return (others.searchsorted(values, "left") + others.searchsorted(values, "right")) / max(2 * len(others), 1)

    return share_below(score[truth], score[~truth]), 1 - share_below(score[~truth], score[truth])


def _normal_p(estimate: float, error: float) -> float:
    if error < 1e-12:
        return 1.0 if abs(estimate) < 1e-12 else np.nan
    return float(2 * ndtr(-abs(estimate) / error))
