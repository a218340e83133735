"""Spearman's correlation over a few findings, where large-sample p-values do not hold."""

import math
import warnings
from itertools import permutations
from typing import NamedTuple

import numpy as np
import pandas as pd

from nlp_toolkit.arrays import Ints, Numbers
from nlp_toolkit.stats.resampling import Z

PERMUTATIONS = 50_000  # which give a p-value near 0.05 a standard error of 0.001
EXACT_UP_TO = 8  # points, which have 40,320 orders
ROUNDING = 1e-9  # correlations this close are tied


class Correlation(NamedTuple):
    rho: float
    low: float
    high: float
    p: float


def spearman(x: Numbers, y: Numbers, adjust: Numbers | None = None, seed: int = 0) -> Correlation:
    """With Bonett and Wright's interval (2000), and a permutation p-value that is exact up to eight points.

    Adjusted for a third variable, the residuals of `y` are permuted (Freedman and Lane 1983).
    """
    table = pd.DataFrame({"x": x, "y": y} | ({} if adjust is None else {"adjust": adjust}))
    points = len(table)
    ranks = table.rank().to_numpy()
    covariates = np.c_[np.ones(points), ranks[:, 2:]]
    to_residuals = np.eye(points) - covariates @ np.linalg.pinv(covariates)
    x_residuals, y_residuals = (to_residuals @ ranks[:, :2]).T
    x_length = np.linalg.norm(x_residuals)
    y_length = np.linalg.norm(y_residuals)
    if min(x_length, y_length) < ROUNDING or (table.nunique() < 2).any():
        return Correlation(np.nan, np.nan, np.nan, np.nan)

    shuffled = y_residuals[_orders(points, seed)] @ to_residuals
    strength = abs(shuffled @ x_residuals) / np.maximum(np.linalg.norm(shuffled, axis=1), ROUNDING)
    p = float((strength >= strength[0] - ROUNDING).mean())

    cosine = x_residuals @ y_residuals / (x_length * y_length)
    if abs(cosine) > 1 - ROUNDING:  # a perfect correlation is infinite on Fisher's scale
        return Correlation(float(np.sign(cosine)), np.nan, np.nan, p)
    rho = _rho(table)
    margin = Z * math.sqrt((1 + rho**2 / 2) / (points - 2 - covariates.shape[1]))
    return Correlation(rho, math.tanh(math.atanh(rho) - margin), math.tanh(math.atanh(rho) + margin), p)


def _rho(table: pd.DataFrame) -> float:
    import pingouin

    with warnings.catch_warnings(action="ignore"):
        if "adjust" in table:
            result = pingouin.partial_corr(table, "x", "y", "adjust", method="spearman")
        else:
            result = pingouin.corr(table["x"], table["y"], method="spearman")
    return float(result["r"].iloc[0])


def _orders(points: int, seed: int) -> Ints:
    """Every order of a few points, or random orders of more. The first is the order as given."""
    if points <= EXACT_UP_TO:
        return np.array(list(permutations(range(points))))
    as_given = np.arange(points, dtype=np.int16)
    orders = np.random.default_rng(seed).permuted(np.tile(as_given, (PERMUTATIONS, 1)), axis=1)
    orders[0] = as_given
    return orders
