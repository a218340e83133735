"""Agreement between raters. Gaps and unequal numbers of raters drop no report."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import ndtr

from nlp_toolkit.stats.resampling import Z

Array = np.ndarray
BANDS = {0.2: "slight", 0.4: "fair", 0.6: "moderate", 0.8: "substantial", np.inf: "near perfect"}
WEIGHTS = ("unweighted", "linear", "quadratic")


class Coefficients(NamedTuple):
    """One value for each resample; `by_category` has a column for each category."""

    fleiss_kappa: Array
    krippendorff_alpha: Array
    gwet_ac1: Array
    raw_agreement: Array
    by_category: Array


def coefficients(counts: Array, draws: Array, level: str = "nominal", values: Array | None = None) -> Coefficients:
    """`counts[i, k]` raters put report i in category k, and it counts `draws[b, i]` times in resample b.

    Fleiss' kappa is Gwet's generalisation to unequal numbers of raters, and equals Fleiss' where they are equal.
    `level` is alpha's, and `values` are the categories' numbers for the interval and ratio levels.
    """
    patterns, which = np.unique(counts, axis=0, return_inverse=True)
    times = np.array([np.bincount(which, row, len(patterns)) for row in draws])
    raters = patterns.sum(axis=1, keepdims=True)
    paired, others = raters[:, 0] > 1, np.maximum(raters - 1, 1)
    with np.errstate(invalid="ignore", divide="ignore"):
        share = times @ (patterns / raters) / times.sum(axis=1, keepdims=True)
        split = times @ (patterns * (raters - patterns) / (raters * others)) / (times @ paired)[:, None]
        observed, spread = 1 - split.sum(axis=1), share * (1 - share)
        chance = spread.sum(axis=1) / max(counts.shape[1] - 1, 1)
        return Coefficients(
            1 - split.sum(axis=1) / spread.sum(axis=1),
            np.array([_alpha(patterns[paired], row[paired], level, values) for row in times]),
            (observed - chance) / (1 - chance),
            observed,
            1 - split / spread,
        )


def kappa_tests(counts: Array, kappa: float, by_category: Array) -> tuple[Array, Array]:
    """z and p against chance agreement (Fleiss, Nee and Landis 1979): overall, then for each category."""
    raters = counts.sum(axis=1)
    share, raters = (counts / raters[:, None]).mean(axis=0), raters[raters > 1]
    spread = share * (1 - share)
    with np.errstate(invalid="ignore", divide="ignore"):
        variance = (2 / (raters * (raters - 1))).sum() / np.float64(len(raters)) ** 2
        overall = variance * (1 - spread @ (1 - 2 * share) / spread.sum() ** 2)
        z = np.r_[kappa / np.sqrt(overall), by_category / np.sqrt(variance)]
    return z, 2 * ndtr(-abs(z))


def band(kappa: float) -> str:
    if np.isnan(kappa):
        return ""
    return "less than chance" if kappa < 0 else next(name for top, name in BANDS.items() if round(kappa, 12) <= top)


def cohen_kappa(tables: Array, weights: str = "unweighted") -> pd.DataFrame:
    """For a stack of square tables, with the interval of Fleiss, Cohen and Everitt (1969)."""
    steps = np.arange(tables.shape[1])
    distance = abs(steps[:, None] - steps) / max(len(steps) - 1, 1)
    credit = 1 - {"unweighted": distance > 0, "linear": distance, "quadratic": distance**2}[weights].astype(float)
    n = tables.sum(axis=(1, 2))
    with np.errstate(invalid="ignore", divide="ignore"):
        cells = tables / n[:, None, None]
        by_row, by_column = cells.sum(axis=1) @ credit, cells.sum(axis=2) @ credit
        observed, chance = (cells * credit).sum(axis=(1, 2)), (cells.sum(axis=2) * by_row).sum(axis=1)
        kappa = np.where(chance < 1 - 1e-12, (observed - chance) / (1 - chance), np.nan)
        influence = credit - (by_row[:, :, None] + by_column[:, None, :]) * (1 - kappa[:, None, None])
        variance = (cells * influence**2).sum(axis=(1, 2)) - (kappa - chance * (1 - kappa)) ** 2
        margin = np.where(variance > 1e-12, Z * np.sqrt(variance / n) / (1 - chance), np.nan)
    limits = {"low": np.maximum(kappa - margin, -1), "high": np.minimum(kappa + margin, 1)}
    return pd.DataFrame({"kappa": kappa, **limits, "raw_agreement": observed, "n": n.round().astype(int)})


def pair_tables(report: Array, rater: Array, code: Array, categories: int) -> tuple[Array, Array]:
    """Each pair of raters who share a report, and their table."""
    raters = rater.max() + 1
    said = csr_array((np.ones(len(code)), (report, rater * categories + code)), (report.max() + 1, raters * categories))
    both = (said.T @ said).tocoo()
    (first, row), (second, column) = (np.divmod(index.astype(np.int64), categories) for index in both.coords)
    kept = first < second
    pairs, pair = np.unique((first * raters + second)[kept], return_inverse=True)
    tables = np.zeros((len(pairs), categories, categories))
    tables[pair, row[kept], column[kept]] = both.data[kept]
    return np.stack(np.divmod(pairs, raters), axis=1), tables


def tables_against_rest(counts: Array, report: Array, rater: Array, code: Array) -> Array:
    """For each rater, a table against another rater of the same report, drawn at random."""
    others = counts[report] - np.eye(counts.shape[1])[code]
    tables = np.zeros((rater.max() + 1, counts.shape[1], counts.shape[1]))
    np.add.at(tables, (rater, code), others / np.maximum(others.sum(axis=1, keepdims=True), 1))
    return tables


def _alpha(patterns: Array, times: Array, level: str, values: Array | None) -> float:
    totals = times @ patterns
    if level == "nominal":
        distance = 1 - np.eye(len(totals))
    else:
        at = totals.cumsum() - totals / 2 if level == "ordinal" or values is None else values
        distance = np.nan_to_num(((at[:, None] - at) / (at[:, None] + at if level == "ratio" else 1)) ** 2)
    observed = times @ (((patterns @ distance) * patterns).sum(axis=1) / (patterns.sum(axis=1) - 1))
    return 1 - (totals.sum() - 1) * observed / (totals @ distance @ totals)
