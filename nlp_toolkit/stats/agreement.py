"""Agreement among any number of raters. `counts[i, k]` of them put report i in class k.

Only reports with two ratings or more count, towards chance agreement too: those read once may have another mix of
classes, and a kappa that compared the two would describe neither.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from nlp_toolkit.arrays import Floats, Numbers
from nlp_toolkit.stats.intervals import UNDEFINED, Interval
from nlp_toolkit.stats.resampling import RESAMPLES, TAIL

BANDS = {0.2: "slight", 0.4: "fair", 0.6: "moderate", 0.8: "substantial", np.inf: "almost perfect"}
COEFFICIENTS = ("fleiss_kappa", "krippendorff_alpha", "gwet_ac1", "raw_agreement")


class Sums(NamedTuple):
    """All that the coefficients need of a set of reports. Each field has a row for each set."""

    reports: Floats
    disagreement: Floats  # the share of a report's pairs of ratings that differ
    distance: Floats  # between a report's pairs of ratings, as Krippendorff counts it
    shares: Floats  # of a report's ratings, with a column for each class
    ratings: Floats  # with a column for each class


def coefficients(
    counts: Numbers, seed: int, level: str = "nominal", values: Numbers | None = None
) -> dict[str, Interval]:
    """Each of COEFFICIENTS, with its interval.

    Fleiss' kappa is Gwet's generalisation to unequal numbers of raters, and equals Fleiss' where they are equal.
    `level` is alpha's, and `values` are the classes' numbers for the interval and ratio levels.

    The intervals are from a Bayesian bootstrap, which gives each report a random weight. As for a share, each limit
    allows for one unseen report: one that splits the raters, or one on whose rare class they all agree.
    """
    counts = _rated_twice(counts)
    if not len(counts):
        return dict.fromkeys(COEFFICIENTS, UNDEFINED)
    if counts.shape[1] == 1:  # the raters could have said something else
        counts = np.c_[counts, np.zeros_like(counts)]
    totals = counts.sum(axis=0)
    distances = _class_distances(totals, level, values)
    patterns, times = np.unique(counts, axis=0, return_counts=True)
    terms = _terms(patterns, distances)
    estimates = _coefficients((times @ terms)[None], distances, totals)[0]

    random = np.random.default_rng(seed)
    resampled = np.array([random.standard_gamma(times) @ terms for _ in range(RESAMPLES)])
    unseen_weight = random.standard_exponential((RESAMPLES, 1))
    split, unanimous = _terms(_unseen_reports(counts, distances), distances)
    lows = np.quantile(_coefficients(resampled + unseen_weight * split, distances, totals), TAIL, axis=0)
    highs = np.quantile(_coefficients(resampled + unseen_weight * unanimous, distances, totals), 1 - TAIL, axis=0)
    lows = np.minimum(np.maximum(lows, -1), estimates)
    highs = np.maximum(highs, estimates)
    return {name: Interval(*figures) for name, *figures in zip(COEFFICIENTS, estimates, lows, highs, strict=True)}


def against_rest(counts: Numbers, code: int) -> Floats:
    """The counts of one class and of all the others together, whose kappa is that class's."""
    return np.c_[counts[:, code], counts.sum(axis=1) - counts[:, code]]


def kappa_test(counts: Numbers, kappa: float) -> tuple[float, float]:
    """z and p against chance agreement (Fleiss, Nee and Landis 1979)."""
    if np.isnan(kappa):
        return np.nan, np.nan
    counts = _rated_twice(counts)
    raters = counts.sum(axis=1)
    share = (counts / raters[:, None]).mean(axis=0)
    spread = share * (1 - share)
    variance_of_two_classes = (2 / (raters * (raters - 1))).mean() / len(raters)
    variance = variance_of_two_classes * (1 - spread @ (1 - 2 * share) / spread.sum() ** 2)
    z = kappa / np.sqrt(variance)
    return float(z), float(2 * ndtr(-abs(z)))


def band(kappa: float) -> str:
    """Landis and Koch's name for a kappa."""
    if np.isnan(kappa):
        return ""
    kappa = round(kappa, 12)  # a kappa on a boundary belongs to the same band whatever its rounding error
    return "less than chance" if kappa < 0 else next(name for top, name in BANDS.items() if kappa <= top)


def _rated_twice(counts: Numbers) -> Floats:
    return counts[counts.sum(axis=1) > 1]


def _class_distances(totals: Numbers, level: str, values: Numbers | None) -> Floats:
    """Krippendorff's squared distance between each two classes."""
    if level == "nominal" or len(totals) == 2:
        return 1 - np.eye(len(totals))
    if level == "ordinal" or values is None:
        values = totals.cumsum() - totals / 2  # the middle rank of each class
    gaps = values[:, None] - values
    if level == "ratio":
        sums = values[:, None] + values
        gaps = gaps / np.where(sums == 0, 1, sums)
    return gaps**2


def _terms(counts: Numbers, distances: Floats) -> Floats:
    """What each report (row) adds to the fields of `Sums` (columns)."""
    raters = counts.sum(axis=1)
    agreeing_pairs = (counts * (counts - 1)).sum(axis=1)
    disagreement = 1 - agreeing_pairs / (raters * (raters - 1))
    distance = ((counts @ distances) * counts).sum(axis=1) / (raters - 1)
    return np.c_[np.ones(len(counts)), disagreement, distance, counts / raters[:, None], counts]


def _coefficients(summed_terms: Floats, distances: Floats, totals: Numbers) -> Floats:
    """COEFFICIENTS (columns) for each row of weighted sums of `_terms`. `totals` are the real ratings of each class."""
    sums = Sums(*summed_terms[:, :3].T, *np.hsplit(summed_terms[:, 3:], 2))
    disagreement = sums.disagreement / sums.reports
    share = sums.shares / sums.reports[:, None]
    chance_disagreement = (share * (1 - share)).sum(axis=1)

    classes_used = max(int(np.count_nonzero(totals)), 2)
    gwet_chance_agreement = chance_disagreement / (classes_used - 1)

    ratings = sums.ratings.sum(axis=1)
    rating_share = sums.ratings / ratings[:, None]
    without_replacement = totals.sum() / (totals.sum() - 1)
    chance_distance = ((rating_share @ distances) * rating_share).sum(axis=1) * without_replacement

    with np.errstate(invalid="ignore"):  # where every rating is of one class, kappa and alpha are 0 / 0
        kappa = 1 - disagreement / chance_disagreement
        alpha = 1 - sums.distance / ratings / chance_distance
    ac1 = 1 - disagreement / (1 - gwet_chance_agreement)
    return np.c_[kappa, alpha, ac1, 1 - disagreement]


def _unseen_reports(counts: Numbers, distances: Floats) -> Floats:
    """A report split between the commonest class and the furthest from it, and one that all put in the rarest."""
    raters = int(np.median(counts.sum(axis=1)))
    totals = counts.sum(axis=0)
    by_frequency = np.argsort(-totals, kind="stable")
    commonest = by_frequency[0]
    furthest = by_frequency[distances[commonest, by_frequency].argmax()]
    rarest = by_frequency[np.count_nonzero(totals) - 1]

    split, unanimous = np.zeros((2, len(totals)))
    split[commonest] = raters - raters // 2
    split[furthest] = raters // 2
    unanimous[rarest] = raters
    return np.array([split, unanimous])
