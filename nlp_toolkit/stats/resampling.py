"""The one resampler. A bootstrap draws whole patients, and is a matrix of how often each was drawn."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from nlp_toolkit.arrays import Floats, Ints, Numbers

RESAMPLES = 1000  # enough for 25 in each tail
FEW_RESAMPLES = 100  # under this, the percentiles lie far too close together
TAIL = 0.025  # on each side of every interval
Z = ndtri(1 - TAIL)


class Bootstrap(NamedTuple):
    """Row i of the data counts `draws[b, patient[i]]` times in resample b. Resample 0 is the data as they are."""

    patient: Ints
    draws: Ints

    @property
    def repeats(self) -> bool:
        """Whether any patient has several rows."""
        return self.draws.shape[1] < len(self.patient)


def bootstrap(groups: Numbers, seed: int, resamples: int = RESAMPLES) -> Bootstrap:
    patient = np.unique(groups, return_inverse=True)[1]
    count = patient.max() + 1
    random = np.random.default_rng(seed)
    draws = np.ones((resamples + 1, count), np.uint8)
    for row in draws[1:]:
        row[:] = np.bincount(random.integers(count, size=count), minlength=count)
    return Bootstrap(patient, draws)


def interval(values: Floats) -> tuple[float, float, float]:
    """The estimate and its 95% percentile interval, from a statistic's value in each resample.

    Resamples in which it is undefined are left out; if most are, there is no interval.
    """
    defined = values[1:][np.isfinite(values[1:])]
    if np.isnan(values[0]) or 2 * len(defined) < len(values):
        return float(values[0]), np.nan, np.nan
    low, high = np.quantile(defined, [TAIL, 1 - TAIL])
    if 1 < len(defined) < FEW_RESAMPLES:
        margin = stdtrit(len(defined) - 1, 1 - TAIL) * defined.std(ddof=1)
        low = min(low, values[0] - margin)
        high = max(high, values[0] + margin)
    return float(values[0]), float(low), float(high)


def resampled_variance(values: Floats) -> float:
    """Of a statistic, over the resamples in which it is defined. The first value is of the data as they are."""
    defined = values[1:][np.isfinite(values[1:])]
    return float(defined.var(ddof=1)) if len(defined) > 1 else np.nan


def bias_corrected_limits(values: Floats) -> tuple[float, float]:
    """The normal bootstrap interval, from a statistic's value in the data and then in each resample."""
    margin = Z * np.sqrt(resampled_variance(values))
    if np.isnan(margin):
        return np.nan, np.nan
    bias = np.nanmean(values[1:]) - values[0]
    return float(values[0] - bias - margin), float(values[0] - bias + margin)


def wilson(share: float, n: int) -> tuple[float, float]:
    centre = share + Z**2 / (2 * n)
    margin = Z * np.sqrt(share * (1 - share) / n + Z**2 / (4 * n**2))
    low, high = np.clip(np.array([centre - margin, centre + margin]) / (1 + Z**2 / n), 0, 1)
    return min(float(low), share), max(float(high), share)
