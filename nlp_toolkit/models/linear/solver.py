"""The one penalised logistic regression: proximal Newton steps, each solved by coordinate descent.

It minimises scikit-learn's objective, C * sum(log loss) + |w| or + w'w / 2, with a free intercept. Each fit of a grid
starts from its neighbour.

The kernels take a sparse matrix by columns: column j is `x[ends[j]:ends[j + 1]]`, in the rows that `row` gives.
"""

import numpy as np
from scipy.sparse import csc_array

from nlp_toolkit.arrays import Bools, Floats, Ints, Numbers
from nlp_toolkit.kernels import kernel

TOLERANCE = 1e-2  # of the largest violation of optimality, in units of the penalty's slope
# Phrases that nearly always go together make long, flat valleys, where weights creep and predictions stay the same.
LEAST_GAIN = 1e-6  # of the objective for each row, for a step to be worth another
NEARLY_ACTIVE = 0.9  # a column whose slope is this share of the penalty's may soon get a weight, so it stays in play
# A step's descent stops when its changes are this share of the violation that it began with, or of the tolerance.
SHARE_OF_VIOLATION = 0.05
SHARE_OF_TOLERANCE = 0.3
MOST_SWEEPS = 12  # in one step; a fresh step gains more than further sweeps
# Bounds that only guarantee an end.
MOST_STEPS = 100
MOST_HALVINGS = 30
# Guards against rounding, overflow and division by zero.
LEAST_CURVATURE = 1e-9
LEAST_SPREAD = 1e-12
LEAST_LENGTH = 1e-300
ROUNDING = 1e-12
LARGEST_PRODUCT = 1e200


class Path:
    """Fits of one target for several vocabulary `sizes`, moved together from one C to a larger one.

    A size keeps that many leading columns, and rescales each row to unit length over them.
    """

    def __init__(self, matrix: csc_array, y: Numbers, sizes: Ints, l1: bool) -> None:
        self._matrix = _parts(matrix)
        self._y = y.astype(np.float64)
        self._sizes = sizes.astype(np.int64)
        self._l1 = l1
        odds = (y.sum() + 0.5) / (len(y) - y.sum() + 0.5)
        self.weights = np.zeros((len(sizes), matrix.shape[1]))
        self.intercepts = np.full(len(sizes), np.log(odds))

    def advance(self, cost: float, wanted: Bools) -> None:
        """Refit the sizes that are `wanted` at this C."""
        if 0 < self._y.sum() < len(self._y):
            _advance(*self._matrix, self._y, self._sizes, wanted, self.weights, self.intercepts, 1 / cost, self._l1)

    def scores(self, matrix: csc_array) -> Floats:
        """Log odds (size, row) of other rows."""
        return _score(*_parts(matrix), matrix.shape[0], self._sizes, self.weights, self.intercepts)


def _parts(matrix: csc_array) -> tuple[Ints, Ints, Floats]:
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32), matrix.data.astype(np.float64, copy=False)


@kernel()
def _unit_rows(ends: Ints, row: Ints, value: Floats, n: int, size: int) -> Floats:
    """The values of the first `size` columns, with each of the `n` rows scaled to unit length."""
    scale = np.full(n, LEAST_LENGTH)
    scaled = np.empty(ends[size])
    for at in range(ends[size]):
        scale[row[at]] += value[at] ** 2
    for i in range(n):
        scale[i] = 1 / np.sqrt(scale[i])
    for at in range(ends[size]):
        scaled[at] = value[at] * scale[row[at]]
    return scaled


@kernel(fastmath=True)
def _log_odds(ends: Ints, row: Ints, x: Floats, w: Floats, size: int, intercept: float, out: Floats) -> None:
    for i in range(len(out)):
        out[i] = intercept
    for j in range(size):
        if w[j]:
            for at in range(ends[j], ends[j + 1]):
                out[row[at]] += w[j] * x[at]


@kernel()
def _score(ends: Ints, row: Ints, value: Floats, n: int, sizes: Ints, weights: Floats, intercepts: Floats) -> Floats:
    scores = np.empty((len(sizes), n))
    for s in range(len(sizes)):
        x = _unit_rows(ends, row, value, n, sizes[s])
        _log_odds(ends, row, x, weights[s], sizes[s], intercepts[s], scores[s])
    return scores


@kernel()
def _advance(
    ends: Ints,
    row: Ints,
    value: Floats,
    y: Floats,
    sizes: Ints,
    wanted: Bools,
    weights: Floats,
    intercepts: Floats,
    strength: float,
    l1: bool,
) -> None:
    for s in range(len(sizes)):
        if wanted[s]:
            if (
                s > 0 and wanted[s - 1] and 2 * sizes[s - 1] > sizes[s]
            ):  # a close size is a better start than the last C
                for j in range(sizes[s]):
                    weights[s, j] = weights[s - 1, j]
                intercepts[s] = intercepts[s - 1]
            x = _unit_rows(ends, row, value, len(y), sizes[s])
            intercepts[s] = _solve(ends, row, x, y, weights[s], sizes[s], intercepts[s], strength, l1)


@kernel(fastmath=True)
def _evaluate(log_odds: Floats, y: Floats, residual: Floats, curvature: Floats) -> float:
    """The log loss; also fills in its first and second derivatives."""
    loss = 0.0
    product = 1.0
    for i in range(len(y)):
        odds = np.exp(-abs(log_odds[i]))  # of the less likely outcome, which cannot overflow
        fitted = (1.0 if log_odds[i] > 0 else odds) / (1 + odds)
        residual[i] = y[i] - fitted
        curvature[i] = max(fitted * (1 - fitted), LEAST_CURVATURE)
        loss += max(log_odds[i], 0.0) - y[i] * log_odds[i]
        product *= 1 + odds  # one logarithm serves many rows
        if product > LARGEST_PRODUCT:
            loss += np.log(product)
            product = 1.0
    return loss + np.log(product)


@kernel(fastmath=True)
def _penalised(loss: float, w: Floats, active: Ints, lasso: float, ridge: float) -> float:
    for j in active:
        loss += lasso * abs(w[j]) + ridge * w[j] ** 2 / 2
    return loss


@kernel(fastmath=True)
def _find_active(
    ends: Ints,
    row: Ints,
    x: Floats,
    residual: Floats,
    w: Floats,
    columns: Ints,
    lasso: float,
    ridge: float,
) -> tuple[Ints, float]:
    """Those of `columns` that are in play, and their largest violation of optimality."""
    active = np.empty(len(columns), np.int64)
    count = 0
    worst = 0.0
    for j in columns:
        slope = 0.0
        for at in range(np.uint64(ends[j]), np.uint64(ends[j + 1])):  # unsigned, so that indexing tests no sign
            slope += x[at] * residual[row[at]]
        if w[j]:
            violation = abs(slope - lasso * np.sign(w[j]) - ridge * w[j])
        elif abs(slope) > NEARLY_ACTIVE * lasso:
            violation = abs(slope) - lasso
        else:
            continue
        worst = max(worst, violation)
        active[count] = j
        count += 1
    return active[:count], worst


@kernel(fastmath=True)
def _descend(
    ends: Ints,
    row: Ints,
    x: Floats,
    residual: Floats,
    curvature: Floats,
    w: Floats,
    active: Ints,
    lasso: float,
    ridge: float,
    small_change: float,
) -> float:
    """One Newton step, by coordinate descent. Updates `w` and `residual`, and returns the intercept's step.

    Columns are centred implicitly, which takes the intercept out of the descent.
    """
    total_residual = residual.sum()
    total_curvature = curvature.sum()
    mean = np.empty(len(active))
    spread = np.empty(len(active))
    for k, j in enumerate(active):
        weighted_sum = 0.0
        weighted_squares = 0.0
        for at in range(np.uint64(ends[j]), np.uint64(ends[j + 1])):
            part = x[at] * curvature[row[at]]
            weighted_sum += part
            weighted_squares += part * x[at]
        mean[k] = weighted_sum / total_curvature
        spread[k] = max(weighted_squares - weighted_sum * weighted_sum / total_curvature, LEAST_SPREAD)

    for _ in range(MOST_SWEEPS):
        largest = 0.0
        for k, j in enumerate(active):
            slope = -mean[k] * total_residual
            for at in range(np.uint64(ends[j]), np.uint64(ends[j + 1])):
                slope += x[at] * residual[row[at]]
            pull = slope + spread[k] * w[j]
            soft_thresholded = np.sign(pull) * max(abs(pull) - lasso, 0.0)
            step = soft_thresholded / (spread[k] + ridge) - w[j]
            if step:
                for at in range(np.uint64(ends[j]), np.uint64(ends[j + 1])):
                    residual[row[at]] -= step * x[at] * curvature[row[at]]
                w[j] += step
                total_residual -= step * mean[k] * total_curvature
                largest = max(largest, abs(step) * (spread[k] + ridge))
        if largest < small_change:
            break
    return total_residual / total_curvature


@kernel(fastmath=True)
def _solve(
    ends: Ints, row: Ints, x: Floats, y: Floats, w: Floats, size: int, intercept: float, strength: float, l1: bool
) -> float:
    """Updates the weights `w` in place, and returns the intercept."""
    lasso = strength if l1 else 0.0
    ridge = 0.0 if l1 else strength
    log_odds = np.empty(len(y))
    residual = np.empty(len(y))
    curvature = np.empty(len(y))
    _log_odds(ends, row, x, w, size, intercept, log_odds)
    loss = _evaluate(log_odds, y, residual, curvature)

    # Between checks of every column, only those in play are looked at.
    every_column = np.arange(size)
    active = every_column
    check_all = True
    for _ in range(MOST_STEPS):
        active, worst = _find_active(ends, row, x, residual, w, every_column if check_all else active, lasso, ridge)
        worst = max(worst, abs(residual.sum()))
        if worst <= TOLERANCE * strength:
            if check_all:
                break
            check_all = True
            continue
        saw_all = check_all

        old_objective = _penalised(loss, w, active, lasso, ridge)
        old_intercept = intercept
        old_weights = w.copy()
        small_change = max(SHARE_OF_VIOLATION * worst, SHARE_OF_TOLERANCE * TOLERANCE * strength)
        intercept += _descend(ends, row, x, residual, curvature, w, active, lasso, ridge, small_change)

        for _ in range(MOST_HALVINGS):  # halve the step until the objective falls
            _log_odds(ends, row, x, w, size, intercept, log_odds)
            loss = _evaluate(log_odds, y, residual, curvature)
            if _penalised(loss, w, active, lasso, ridge) <= old_objective * (1 + ROUNDING):
                break
            intercept = (intercept + old_intercept) / 2
            for j in active:
                w[j] = (w[j] + old_weights[j]) / 2

        gain = old_objective - _penalised(loss, w, active, lasso, ridge)
        check_all = gain < LEAST_GAIN * len(y) * old_objective
        if check_all and saw_all:
            break
    return intercept
