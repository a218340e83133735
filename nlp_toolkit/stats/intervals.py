"""95% intervals that hold with few cases, for figures that lie between 0 and 1.

Resampling cannot draw a kind of patient that the sample happens to lack, such as the one positive in ten that a model
misses. So each limit is found after adding one unseen patient on its own side. For a share of independent reports
that is exactly Clopper and Pearson's interval. The addition counts for less and less as the sample grows.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from nlp_toolkit.arrays import Bools, Floats, Ints, Numbers
from nlp_toolkit.stats.resampling import TAIL, resampled_variance


class Interval(NamedTuple):
    estimate: float
    low: float
    high: float


class Unseen(NamedTuple):
    """Where the unseen patient lies, on a scale from the estimate (0) to the end of the range (1)."""

    mean: float
    variance: float


UNDEFINED = Interval(np.nan, np.nan, np.nan)
AT_THE_END = Unseen(mean=1, variance=0)  # an answer is wholly right or wholly wrong
ANYWHERE = Unseen(mean=1 / 2, variance=1 / 12)  # uniform, as is the rank of a positive that scores like a negative


def effective_patients(patient: Ints) -> float:
    """From each report's patient: their number if all have equally many reports, and fewer if some dominate."""
    reports = np.bincount(patient).astype(float)
    return float(reports.sum() ** 2 / (reports @ reports)) if len(patient) else 0.0


def rarer_patients(truth: Bools, patient: Ints) -> float:
    """The effective number of patients with the rarer outcome, on whom an AUC mostly rests."""
    return min(effective_patients(patient[truth]), effective_patients(patient[~truth]))


def variance_of_mean(values: Numbers, patient: Ints) -> float:
    """The sampling variance of the mean over reports, with patients as clusters."""
    patient_residuals = np.bincount(patient, values - values.mean())
    return float(patient_residuals @ patient_residuals / len(values) ** 2)


def mean_interval(values: Numbers, patient: Ints) -> Interval:
    """For the mean of reports' values from 0 to 1, such as a share, with patients as clusters."""
    if not len(values):
        return UNDEFINED
    return bounded_interval(float(values.mean()), variance_of_mean(values, patient), effective_patients(patient))


def resampled_interval(values: Numbers, patients: float, below: Unseen = AT_THE_END) -> Interval:
    """From a figure's value in each resample, of which the first is the data as they are."""
    return bounded_interval(float(values[0]), resampled_variance(values), patients, below)


def bounded_interval(estimate: float, variance: float, patients: float, below: Unseen = AT_THE_END) -> Interval:
    """For a figure from 0 to 1 with this sampling variance, which rests on so many patients."""
    if np.isnan(estimate) or np.isnan(variance):
        return Interval(estimate, np.nan, np.nan)
    estimate = min(max(estimate, 0.0), 1.0)  # sums of fractions can stray by a rounding error
    low = _lower_limit(estimate, variance, patients, below)
    high = 1 - _lower_limit(1 - estimate, variance, patients, AT_THE_END)
    return Interval(estimate, min(low, estimate), max(high, estimate))


def mean_of_intervals(intervals: list[Interval], resampled: list[Floats]) -> Interval:
    """For the mean over the classes whose figure is defined, from each one's interval and resampled values.

    The distances to the classes' limits are combined as standard errors would be: the method of variance estimates
    recovery (MOVER).
    """
    estimates, lows, highs = np.array(intervals).T
    defined = ~np.isnan(estimates)
    classes = defined.sum()
    if not classes:
        return UNDEFINED
    correlation = pd.DataFrame(np.transpose(resampled)[1:, defined]).corr().to_numpy()
    # A perfect class never varies. An unseen error in it would be an error in one of the other classes too.
    correlation = np.where(np.isnan(correlation), 1 / max(classes - 1, 1), correlation)
    np.fill_diagonal(correlation, 1)

    def margin(limits: Floats) -> float:
        distances = abs(limits - estimates)[defined]
        return float(np.sqrt(np.maximum(distances @ correlation @ distances, 0)) / classes)

    estimate = float(estimates[defined].mean())
    return Interval(estimate, estimate - margin(lows), estimate + margin(highs))


def _lower_limit(estimate: float, variance: float, patients: float, unseen: Unseen) -> float:
    """A quantile of the beta distribution with the figure's mean and variance, once the unseen patient is added."""
    if estimate == 0:
        return 0.0
    added = 1 / (patients + 1)  # the unseen patient's share of the sample
    shortfall = unseen.mean * estimate
    mean = estimate - added * shortfall

    among_seen = (1 - added) * variance * patients
    within_unseen = added * unseen.variance * estimate**2
    between = added * (1 - added) * shortfall**2
    mean_variance = (among_seen + within_unseen + between) / (patients + 2)

    size = max(mean * (1 - mean) / mean_variance - 1, 1)  # never less than the unseen patient alone
    return float(betaincinv(mean * size, (1 - mean) * size, TAIL))
