"""Cohen's kappa for many pairs of raters at once.

A pair's table is one row of a sparse matrix, in which the first rater's class i and the second's class j are column
`i * classes + j`. Hundreds of raters make a hundred thousand tables, and most of their cells are empty.
"""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, triu

from nlp_toolkit.arrays import Bools, Floats, Ints, Numbers
from nlp_toolkit.stats.resampling import Z

WEIGHTS = ("unweighted", "linear", "quadratic")
# The large-sample interval needs this many disagreements, and as many agreements outside the commonest class.
ENOUGH_REPORTS = 30


def cohen_kappa(tables: csr_array, values: Numbers, weights: str = "unweighted") -> pd.DataFrame:
    """A row for each table. `values` place the classes on a scale, for the weights.

    The interval is that of Fleiss, Cohen and Everitt (1969). With few reports it is too narrow, so there each limit
    also allows for one unseen report: a wide disagreement, or an agreement on the rarest class.
    """
    gap = abs(values[:, None] - values) / (np.ptp(values) or 1)
    distances = {"unweighted": 1 - np.eye(len(values)), "linear": gap, "quadratic": gap**2}[weights]
    kappa, error, agreement = _kappa(tables, distances)
    low = kappa - Z * error
    high = kappa + Z * error

    few, disagreeing, agreeing = _unseen_reports(tables, distances)
    lowered, error, _ = _kappa(tables + disagreeing, distances)
    low = np.where(few, np.minimum(low, lowered - Z * error), low)
    raised, error, _ = _kappa(tables + agreeing, distances)
    high = np.where(few, np.maximum(high, raised + Z * error), high)

    figures = {"kappa": kappa, "low": low.clip(-1, 1), "high": high.clip(-1, 1), "raw_agreement": agreement}
    return pd.DataFrame(figures).assign(n=tables.sum(axis=1).round().astype(int))


def pair_tables(report: Ints, rater: Ints, code: Ints, classes: int) -> tuple[Ints, csr_array]:
    """Each pair of raters who share a report, and their table. Nobody may rate a report twice."""
    raters = rater.max() + 1
    said = csr_array((np.ones(len(code)), (report, rater * classes + code)), (report.max() + 1, raters * classes))
    together = triu(said.T @ said, k=1, format="coo")
    first, first_class = np.divmod(together.row, classes)
    second, second_class = np.divmod(together.col, classes)
    pair, pairs = pd.factorize(first.astype(np.int64) * raters + second, sort=True)
    tables = csr_array((together.data, (pair, first_class * classes + second_class)), (len(pairs), classes**2))
    return np.column_stack(np.divmod(pairs, raters)), tables


def tables_against_rest(counts: Numbers, report: Ints, rater: Ints, code: Ints) -> csr_array:
    """For each rater, a table against another rater of the same report, drawn at random."""
    classes = counts.shape[1]
    others = counts[report]
    others[np.arange(len(code)), code] -= 1
    rating, other_class = others.nonzero()
    share = others[rating, other_class] / others.sum(axis=1)[rating]
    cell = code[rating] * classes + other_class
    return csr_array((share, (rater[rating], cell)), (rater.max() + 1, classes**2))


def _kappa(tables: csr_array, distances: Floats) -> tuple[Floats, Floats, Floats]:
    """Each table's kappa, its standard error, and the weighted share of agreement."""
    count = tables.shape[0]
    classes = len(distances)
    cells = tables.tocoo()
    table = cells.row
    first, second = np.divmod(cells.col, classes)
    reports = tables.sum(axis=1)
    share = cells.data / reports[table]

    def mean(of_cells: Numbers) -> Numbers:
        return np.bincount(table, share * of_cells, count)

    def distance_to_chance(classes_given: Ints, other: Ints) -> Floats:
        """From one rater's class in each cell to a random rating of the other rater's."""
        others_shares = csr_array((share, (table, other)), (count, classes))
        return (others_shares @ distances)[table, classes_given]

    distance = distances[first, second]
    from_first = distance_to_chance(first, second)
    from_second = distance_to_chance(second, first)
    observed = mean(distance)
    by_chance = mean(from_first)
    with np.errstate(invalid="ignore", divide="ignore"):  # where both used one and the same class, it is 0 / 0
        kappa = 1 - observed / by_chance
        influence = distance + observed[table] - (1 - kappa[table]) * (from_first + from_second)
        error = np.sqrt(mean(influence**2) / reports) / by_chance
    return kappa, error, 1 - observed


def _unseen_reports(tables: csr_array, distances: Floats) -> tuple[Bools, csr_array, csr_array]:
    """Which tables have few reports; and for each, a table of one disagreement and a table of one agreement."""
    classes = len(distances)
    every = np.arange(tables.shape[0])
    cells = tables.tocoo()
    first, second = np.divmod(cells.col, classes)
    ratings = np.zeros((len(every), classes))
    np.add.at(ratings, (cells.row, first), cells.data)
    np.add.at(ratings, (cells.row, second), cells.data)
    commonest = ratings.argmax(axis=1)
    rarest = np.where(ratings > 0, ratings, np.inf).argmin(axis=1)
    is_furthest = distances == distances.max(axis=1, keepdims=True)
    furthest = np.where(is_furthest[commonest], ratings, -1).argmax(axis=1)  # of several, the most used

    agree = first == second
    disagreements = np.bincount(cells.row, cells.data * ~agree, len(every))
    rarer_agreements = np.bincount(cells.row, cells.data * (agree & (first != commonest[cells.row])), len(every))
    few = np.minimum(disagreements, rarer_agreements) < ENOUGH_REPORTS

    def one_report(first_class: Ints, second_class: Ints) -> csr_array:
        return csr_array((np.ones(len(every)), (every, first_class * classes + second_class)), tables.shape)

    either_way = (one_report(commonest, furthest) + one_report(furthest, commonest)) / 2
    return few, either_way, one_report(rarest, rarest)
