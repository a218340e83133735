"""Extend a learning curve: 1 - AUC = floor + scale * size ** -rate."""

import numpy as np

Array = np.ndarray
DRAWS = 20_000
RATE, RATE_SPREAD = 0.8, 0.5  # the prior's median, and its standard deviation on the log scale
MISFIT = 0.12  # how far a real curve strays from any power law, in log error


def forecast(sizes: Array, aucs: list[Array], ahead: Array, patients: Array) -> Array:
    """The estimate, low and high (rows) at each size `ahead`, from the AUCs of the repeats at each of `sizes`.

    A few points cannot pin down a floor, so curves are drawn from a wide prior and weighted by how well they fit.
    `patients` counts the test set by class, for the uncertainty that its size adds.
    """
    random = np.random.default_rng(0)
    error = np.array([max(1 - own.mean(), 1e-4) for own in aucs])
    noise = np.array(
        [own.std(ddof=1) / len(own) ** 0.5 if len(own) > 1 else 0.3 * e for own, e in zip(aucs, error, strict=True)]
    )
    precision = 1 / ((noise / error) ** 2 + MISFIT**2 * sizes[-1] / sizes)  # the largest sizes matter most
    floor = random.uniform(0, error.min(), (DRAWS, 1))
    rate = RATE * random.lognormal(0, RATE_SPREAD, (DRAWS, 1))
    last = error[-1] * random.lognormal(0, 2 * precision[-1] ** -0.5, (DRAWS, 1))

    def curves(at: Array) -> Array:
        return floor + np.maximum(last - floor, 0) * (at / sizes[-1]) ** -rate

    fit = -((np.log(curves(sizes) + 1e-9) - np.log(error)) ** 2 @ precision) / 2
    weights = np.exp(fit - fit.max())
    spread = np.hypot(_test_error(1 - error[-1], patients), MISFIT * np.log2(np.maximum(ahead / sizes[-1], 1)))
    outcomes = (curves(ahead), curves(ahead) * np.exp(random.normal(size=(DRAWS, 1)) * spread))
    middle, limits = (
        np.quantile(values, shares, axis=0, weights=weights, method="inverted_cdf")
        for values, shares in zip(outcomes, ([0.5], [0.975, 0.025]), strict=True)
    )
    return (1 - np.vstack([middle, limits])).clip(0, 1)


def _test_error(auc: float, patients: Array) -> float:
    """The standard error of log(1 - AUC), by Hanley and McNeil (1982), with the rarer class as the positives."""
    some = patients if len(patients) > 2 else patients.min(keepdims=True)
    rest = patients.sum() - some
    variance = (
        auc * (1 - auc) + (some - 1) * (auc / (2 - auc) - auc**2) + (rest - 1) * (2 * auc**2 / (1 + auc) - auc**2)
    )
    return min(1.0, float(np.sqrt((variance / (some * rest)).sum()) / len(some) / (1 - auc)))
