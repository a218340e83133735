"""Extend a learning curve: 1 - AUC = floor + scale * size ** -rate."""

import numpy as np

from nlp_toolkit.arrays import Floats, Numbers
from nlp_toolkit.stats.resampling import TAIL

DRAWS = 20_000  # curves from the prior; most fit badly, so many are needed
RATE = 0.8  # the prior's median
RATE_SPREAD = 0.5  # its standard deviation on the log scale
MISFIT = 0.12  # how far a real curve strays from any power law, in log error
LONE_NOISE = 0.3  # the relative error assumed for a size that was not repeated
LEAST_ERROR = 1e-4  # a perfect AUC has no logarithm of its error


def forecast(sizes: Numbers, aucs: list[Floats], ahead: Numbers, patients: Numbers) -> Floats:
    """The estimate, low and high (rows) at each size `ahead`, from the AUCs of the repeats at each of `sizes`.

    A few points cannot pin down a floor, so curves are drawn from a wide prior and weighted by how well they fit.
    `patients` counts the test set by class, for the uncertainty that its size adds.
    """
    random = np.random.default_rng(0)
    error = np.array([max(1 - repeats.mean(), LEAST_ERROR) for repeats in aucs])
    noise = np.array([_relative_noise(repeats, at_size) for repeats, at_size in zip(aucs, error, strict=True)])
    precision = 1 / (noise**2 + MISFIT**2 * sizes[-1] / sizes)  # the largest sizes matter most
    floor = random.uniform(0, error.min(), (DRAWS, 1))
    rate = RATE * random.lognormal(0, RATE_SPREAD, (DRAWS, 1))
    last_error = error[-1] * random.lognormal(0, 2 * precision[-1] ** -0.5, (DRAWS, 1))

    def curves(at: Numbers) -> Floats:
        return floor + np.maximum(last_error - floor, 0) * (at / sizes[-1]) ** -rate

    log_likelihood = -(np.log(curves(sizes) / error) ** 2 @ precision) / 2
    weights = np.exp(log_likelihood - log_likelihood.max())

    def auc_at(errors: Floats, share: float) -> Floats:
        return 1 - np.quantile(errors, share, axis=0, weights=weights, method="inverted_cdf")

    doublings = np.log2(np.maximum(ahead / sizes[-1], 1))
    spread = np.hypot(_test_error(1 - error[-1], patients), MISFIT * doublings)
    expected = curves(ahead)
    possible = expected * np.exp(random.normal(size=(DRAWS, 1)) * spread)
    return np.array([auc_at(expected, 0.5), auc_at(possible, 1 - TAIL), auc_at(possible, TAIL)]).clip(0, 1)


def _relative_noise(repeats: Floats, error: float) -> float:
    """The standard error of the repeats' mean, as a share of 1 - AUC."""
    if len(repeats) == 1:
        return LONE_NOISE
    return repeats.std(ddof=1) / np.sqrt(len(repeats)) / error


def _test_error(auc: float, patients: Numbers) -> float:
    """The standard error of log(1 - AUC), by Hanley and McNeil (1982), with the rarer class as the positives."""
    positives = patients if len(patients) > 2 else patients.min(keepdims=True)
    negatives = patients.sum() - positives
    two_positives_above = auc / (2 - auc)
    two_negatives_below = 2 * auc**2 / (1 + auc)
    variances = (
        auc * (1 - auc)
        + (positives - 1) * (two_positives_above - auc**2)
        + (negatives - 1) * (two_negatives_below - auc**2)
    ) / (positives * negatives)
    error_of_mean = np.sqrt(variances.sum()) / len(variances)
    return min(1.0, float(error_of_mean / (1 - auc)))
