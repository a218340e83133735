"""Spearman's correlation over a few findings, where large-sample p-values do not hold."""

import math
import warnings
from itertools import permutations
from typing import NamedTuple

import numpy as np
import pandas as pd

from nlp_toolkit.stats.resampling import Z

Array = np.ndarray
PERMUTATIONS, EXACT_UP_TO = 50_000, 8


class Correlation(NamedTuple):
    rho: float
    low: float
    high: float
    p: float


def spearman(x: Array, y: Array, adjust: Array | None = None, seed: int = 0) -> Correlation:
    """With Bonett and Wright's interval (2000), and a permutation p-value that is exact up to eight points.

    Adjusted for a third variable, the residuals of `y` are permuted (Freedman and Lane 1983).
    """
    import pingouin

    table = pd.DataFrame({"x": x, "y": y} | ({} if adjust is None else {"adjust": adjust}))
    n, ranks = len(table), table.rank().to_numpy()
    known = np.c_[np.ones(n), ranks[:, 2:]]
    unexplained = np.eye(n) - known @ np.linalg.pinv(known)
    first, second = (unexplained @ ranks[:, :2]).T
    if min(first @ first, second @ second) < 1e-9 or (table.nunique() < 2).any():
        return Correlation(np.nan, np.nan, np.nan, np.nan)
    with warnings.catch_warnings(action="ignore"):
        if adjust is None:
            rho = float(pingouin.corr(x, y, method="spearman")["r"].iloc[0])
        else:
            rho = float(pingouin.partial_corr(table, "x", "y", "adjust", method="spearman")["r"].iloc[0])
    if abs(first @ second) > (1 - 1e-12) * np.sqrt((first @ first) * (second @ second)):
        rho, low, high = float(np.sign(first @ second)), np.nan, np.nan
    else:
        margin = Z * math.sqrt((1 + rho**2 / 2) / (n - 2 - known.shape[1]))
        low, high = np.tanh(np.arctanh(rho) + np.array([-margin, margin]))

    if n <= EXACT_UP_TO:
        orders = np.array(list(permutations(range(n))))
    else:
        orders = np.random.default_rng(seed).permuted(np.tile(np.arange(n, dtype=np.int16), (PERMUTATIONS, 1)), axis=1)
        orders[0] = np.arange(n)
    shuffled = second[orders] @ unexplained
    strength = abs(shuffled @ first) / np.maximum(np.linalg.norm(shuffled, axis=1), 1e-9)
    return Correlation(rho, float(low), float(high), float((strength >= strength[0] - 1e-9).mean()))
