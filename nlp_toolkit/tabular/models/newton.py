"""Weighted logistic regression by Newton's method, small and quick enough to repeat thousands of times."""

from typing import NamedTuple

import numpy as np

from nlp_toolkit.kernels import kernel

Array = np.ndarray
PATIENCE = 16  # steps; a coefficient that is still moving after these is running off to infinity


class Fit(NamedTuple):
    """A term that repeats others has coefficient and variance 0."""

    coefficients: Array
    covariance: Array
    separated: Array


def fit_logistic(terms: Array, y: Array, weights: Array, start: Array, firth: bool = False) -> Fit:
    """`terms` has a row for each term, the first all ones. `firth` adds Firth's penalty, which is always finite."""
    return Fit(*_newton(terms, y, weights, start.copy(), firth))


@kernel(fastmath=True)
def invert(matrix: Array) -> None:
    """In place, by sweeping. A row that depends on earlier ones becomes zeros."""
    size, original = len(matrix), np.diag(matrix).copy()
    for k in range(size):
        if matrix[k, k] <= 1e-10 * original[k]:
            matrix[k, :], matrix[:, k] = 0, 0
            continue
        pivot, matrix[k, k] = 1 / matrix[k, k], 1
        row = matrix[k]
        for j in range(size):
            row[j] *= pivot
        for i in range(size):
            if i != k:
                other, factor = matrix[i], matrix[i, k]
                other[k] = 0
                for j in range(size):
                    other[j] -= factor * row[j]


@kernel(fastmath=True)
def _newton(x: Array, y: Array, weights: Array, beta: Array, firth: bool) -> tuple[Array, Array, Array]:
    size, n = x.shape
    p, curvature, residual, scaled = np.empty(n), np.empty(n), np.empty(n), np.empty((size, n))
    span, separated, inverse = np.zeros(size), np.zeros(size, np.bool_), np.zeros((size, size))
    for j in range(size):
        for i in range(n):
            span[j] = max(span[j], abs(x[j, i] - x[j, 0]))
    eta = beta @ x
    for count in range(100):
        for i in range(n):
            p[i] = 1 / (1 + np.exp(-min(max(eta[i], -40.0), 40.0)))
            curvature[i], residual[i] = weights[i] * p[i] * (1 - p[i]), weights[i] * (y[i] - p[i])
        for j in range(size):
            for i in range(n):
                scaled[j, i] = x[j, i] * curvature[i]
        inverse = scaled @ x.T
        invert(inverse)
        if firth:
            solved = inverse @ scaled
            for j in range(size):
                for i in range(n):
                    residual[i] += solved[j, i] * x[j, i] * (0.5 - p[i])
        step = inverse @ (x @ residual)
        if count == 0:
            for j in range(size):
                step[j] -= beta[j] * (inverse[j, j] == 0)
        change, largest = step @ x, 0.0
        for i in range(n):
            largest = max(largest, abs(change[i]))
        # Long steps overshoot, and so do Firth's where one case decides a term.
        length = min(1.0, (3 + count) / max(largest, 1e-9)) * (0.7 if firth and count > 1 else 1.0)
        for j in range(size):
            beta[j] += length * step[j]
        for i in range(n):
            eta[i] += length * change[i]
        if largest < (1e-3 if firth else 1e-4):
            break
        if count >= PATIENCE and not firth:
            for j in range(size):
                separated[j] = abs(step[j]) * span[j] > 0.05
            break
    for j in range(1, size):
        separated[j] |= not firth and abs(beta[j]) * span[j] > 15 and inverse[j, j] * span[j] ** 2 > 1e4
    return beta, inverse, separated
