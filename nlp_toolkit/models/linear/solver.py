"""The one penalised logistic regression: proximal Newton steps, each solved by coordinate descent.

It minimises scikit-learn's objective, C * sum(log loss) + |w| or + w'w / 2, with a free intercept. Each fit of a grid
starts from its neighbour.
"""

import numpy as np
from scipy.sparse import csc_array

from nlp_toolkit.kernels import kernel

Array = np.ndarray
TOLERANCE = 1e-2  # of the largest violation of optimality, in units of the penalty's slope


class Path:
    """Fits of one target for several vocabulary `sizes`, moved together from one C to a larger one.

    A size keeps that many leading columns, and rescales each row to unit length over them.
    """

    def __init__(self, matrix: csc_array, y: Array, sizes: Array, l1: bool) -> None:
        self._matrix, self._y, self._sizes, self._l1 = _parts(matrix), y.astype(np.float64), sizes.astype(np.int64), l1
        self.weights = np.zeros((len(sizes), matrix.shape[1]))
        self.intercepts = np.full(len(sizes), np.log((y.sum() + 0.5) / (len(y) - y.sum() + 0.5)))

    def advance(self, cost: float, wanted: Array) -> None:
        """Refit the sizes that are `wanted` at this C."""
        if 0 < self._y.sum() < len(self._y):
            _advance(*self._matrix, self._y, self._sizes, wanted, self.weights, self.intercepts, 1 / cost, self._l1)

    def scores(self, matrix: csc_array) -> Array:
        """Log odds (size, row) of other rows."""
        return _score(*_parts(matrix), matrix.shape[0], self._sizes, self.weights, self.intercepts)


def _parts(matrix: csc_array) -> tuple[Array, Array, Array]:
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32), matrix.data.astype(np.float64, copy=False)


@kernel()
def _unit_rows(ends: Array, row: Array, value: Array, n: int, size: int) -> Array:
    scale, scaled = np.full(n, 1e-300), np.empty(ends[size])
    for at in range(ends[size]):
        scale[row[at]] += value[at] ** 2
    for i in range(n):
        scale[i] = 1 / np.sqrt(scale[i])
    for at in range(ends[size]):
        scaled[at] = value[at] * scale[row[at]]
    return scaled


@kernel(fastmath=True)
def _log_odds(ends: Array, row: Array, x: Array, w: Array, size: int, intercept: float, out: Array) -> None:
    for i in range(len(out)):
        out[i] = intercept
    for j in range(size):
        if w[j]:
            for at in range(ends[j], ends[j + 1]):
                out[row[at]] += w[j] * x[at]


@kernel()
def _score(ends: Array, row: Array, value: Array, n: int, sizes: Array, weights: Array, intercepts: Array) -> Array:
    scores = np.empty((len(sizes), n))
    for s in range(len(sizes)):
        _log_odds(ends, row, _unit_rows(ends, row, value, n, sizes[s]), weights[s], sizes[s], intercepts[s], scores[s])
    return scores


@kernel()
def _advance(
    ends: Array, row: Array, value: Array, y: Array, sizes: Array, wanted: Array, weights: Array, intercepts: Array,
    strength: float, l1: bool,
) -> None:  # fmt: skip
    for s in range(len(sizes)):
        if wanted[s]:
            if s and wanted[s - 1] and 2 * sizes[s - 1] > sizes[s]:  # a close size is a better start than the last C
                for j in range(sizes[s]):
                    weights[s, j] = weights[s - 1, j]
                intercepts[s] = intercepts[s - 1]
            x = _unit_rows(ends, row, value, len(y), sizes[s])
            intercepts[s] = _solve(ends, row, x, y, weights[s], sizes[s], intercepts[s], strength, l1)


@kernel(fastmath=True)
def _evaluate(eta: Array, y: Array, residual: Array, curvature: Array) -> float:
    """The log loss; also fills in its first and second derivatives."""
    loss, product = 0.0, 1.0
    for i in range(len(y)):
        odds = np.exp(-abs(eta[i]))
        p = (1.0 if eta[i] > 0 else odds) / (1 + odds)
        residual[i], curvature[i] = y[i] - p, max(p * (1 - p), 1e-9)
        loss += max(eta[i], 0.0) - y[i] * eta[i]
        product *= 1 + odds  # one logarithm serves many rows
        if product > 1e200:
            loss, product = loss + np.log(product), 1.0
    return loss + np.log(product)


@kernel(fastmath=True)
def _solve(
    ends: Array, row: Array, x: Array, y: Array, w: Array, size: int, b: float, strength: float, l1: bool
) -> float:
    """Updates `w` in place, and returns the intercept."""
    n, lasso, ridge = len(y), strength * l1, strength * (1 - l1)
    eta, residual, curvature = np.empty(n), np.empty(n), np.empty(n)
    active, mean, spread, before = np.empty(size, np.int64), np.empty(size), np.empty(size), np.empty(size)
    _log_odds(ends, row, x, w, size, b, eta)
    loss = _evaluate(eta, y, residual, curvature)
    count, everywhere = 0, True
    for _ in range(100):
        # Between checks of every column, only those in play are looked at.
        total, worst, found = residual.sum(), 0.0, 0
        for k in range(size if everywhere else count):
            j, slope = k if everywhere else active[k], 0.0
            for at in range(np.uint64(ends[j]), np.uint64(ends[j + 1])):
                slope += x[at] * residual[row[at]]
            if w[j] or abs(slope) > 0.9 * lasso:
                worst = max(worst, abs(slope - lasso * np.sign(w[j]) - ridge * w[j]) if w[j] else abs(slope) - lasso)
                active[found], found = j, found + 1
        count, worst = found, max(worst, abs(total))
        if worst <= TOLERANCE * strength:
            if everywhere:
                break
            everywhere = True
            continue
        everywhere = False

        # Columns are centred implicitly, which takes the intercept out of the descent.
        mass, start, objective = curvature.sum(), b, loss
        for k in range(count):
            j, first, second = active[k], 0.0, 0.0
            for at in range(np.uint64(ends[j]), np.uint64(ends[j + 1])):
                part = x[at] * curvature[row[at]]
                first, second = first + part, second + part * x[at]
            mean[k], spread[k], before[k] = first / mass, max(second - first * first / mass, 1e-12), w[j]
            objective += lasso * abs(w[j]) + ridge * w[j] ** 2 / 2
        for _ in range(200):
            largest = 0.0
            for k in range(count):
                j, slope = active[k], -mean[k] * total
                for at in range(np.uint64(ends[j]), np.uint64(ends[j + 1])):
                    slope += x[at] * residual[row[at]]
                pull = slope + spread[k] * w[j]
                step = np.sign(pull) * max(abs(pull) - lasso, 0.0) / (spread[k] + ridge) - w[j]
                if step:
                    for at in range(np.uint64(ends[j]), np.uint64(ends[j + 1])):
                        residual[row[at]] -= step * x[at] * curvature[row[at]]
                    w[j], total = w[j] + step, total - step * mean[k] * mass
                    largest = max(largest, abs(step) * (spread[k] + ridge))
            if largest < max(0.05 * worst, 0.3 * TOLERANCE * strength):
                break
        b += total / mass

        for _ in range(30):  # halve the step until the objective falls
            _log_odds(ends, row, x, w, size, b, eta)
            reached = loss = _evaluate(eta, y, residual, curvature)
            for k in range(count):
                reached += lasso * abs(w[active[k]]) + ridge * w[active[k]] ** 2 / 2
            if reached <= objective * (1 + 1e-12):
                break
            b = (b + start) / 2
            for k in range(count):
                w[active[k]] = (w[active[k]] + before[k]) / 2
    return b
