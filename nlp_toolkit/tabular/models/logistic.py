"""`logistic`: maximum likelihood, or Firth's method under separation, with optional backward elimination."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import chdtrc

from nlp_toolkit.tabular.models.newton import Fit, fit_logistic, invert
from nlp_toolkit.tabular.task import Cases

Array = np.ndarray
ENTER, STAY = 0.10, 0.05
MOST_TERMS = 500


@dataclass(frozen=True, eq=False)
class LogisticRisk:
    used: Array
    coefficients: Array
    intercept: float

    @classmethod
    def fit(cls, cases: Cases) -> Self:
        regression = Regression(cases)
        used = regression.select() if cases.select else np.arange(len(cases.group))
        fit = regression.finite(used)
        coefficients, intercept = fit.coefficients[1:], fit.coefficients[0]
        if fit.separated.any():  # Firth's penalty pulls risks towards a half, which a new intercept undoes
            intercept = refitted_intercept(regression.terms[used + 1].T @ coefficients, cases)
        return cls(used, coefficients, float(intercept - regression.centre[used] @ coefficients))

    def log_odds(self, x: Array) -> Array:
        return x[:, self.used] @ self.coefficients + self.intercept

    def shrunk(self, factor: float, cases: Cases) -> "LogisticRisk":
        coefficients = factor * self.coefficients
        return LogisticRisk(self.used, coefficients, refitted_intercept(cases.x[:, self.used] @ coefficients, cases))

    def shap(self, x: Array) -> Array:
        return (x[:, self.used] - x[:, self.used].mean(axis=0)) * self.coefficients


class Regression:
    """Fits of one outcome on any choice of terms. Terms are centred, and coefficient 0 is the intercept."""

    def __init__(self, cases: Cases) -> None:
        self.y, self.weights, self.group = cases.y, cases.weights.astype(float), cases.group
        self.centre = self.weights @ cases.x / self.weights.sum()
        self.terms = np.ones((len(self.group) + 1, len(self.y)))
        self.terms[1:] = (cases.x - self.centre).T
        self.terms[1:][(cases.x == cases.x[0]).all(axis=0)] = 0
        events = self.weights @ self.y
        self._null = np.log((events + 0.5) / (self.weights.sum() - events + 0.5))

    def likeliest(self, used: Array, start: Array | None = None, firth: bool = False) -> Fit:
        if start is None:
            start = np.zeros(len(used) + 1)
            start[0] = self._null
        terms = self.terms if len(used) == len(self.group) else self.terms[np.concatenate([[0], used + 1])]
        return fit_logistic(terms, self.y, self.weights, start, firth)

    def finite(self, used: Array, start: Array | None = None) -> Fit:
        fit = self.likeliest(used, start)
        return self.likeliest(used, start, True)._replace(separated=fit.separated) if fit.separated.any() else fit

    def p_values(self, fit: Fit, used: Array) -> tuple[Array, Array]:
        """Each group among `used`, and the Wald test of its terms together."""
        groups, which = np.unique(self.group[used], return_inverse=True)
        beta, covariance = fit.coefficients[1:], fit.covariance[1:, 1:]
        free = np.diag(covariance) > 0
        statistic = np.bincount(which, beta**2 / np.where(free, np.diag(covariance), np.inf))
        degrees = np.bincount(which, free)
        for number in np.flatnonzero(degrees > 1):
            own = np.flatnonzero(which == number)
            block = covariance[np.ix_(own, own)]
            invert(block)
            statistic[number] = beta[own] @ block @ beta[own]
        return groups, chdtrc(np.maximum(degrees, 1), statistic)

    def screen(self) -> Array:
        """Each group's p-value on its own."""
        alone = np.split(np.arange(len(self.group)), np.flatnonzero(np.diff(self.group)) + 1)
        return np.array([self.p_values(self.finite(used), used)[1][0] for used in alone])

    def select(self) -> Array:
        used, start = np.flatnonzero(self.screen()[self.group] < ENTER), None
        while len(used):
            fit = self.finite(used, start)
            groups, p = self.p_values(fit, used)
            if p.max() < STAY:
                break
            kept = self.group[used] != groups[p.argmax()]
            used, start = used[kept], fit.coefficients[np.r_[True, kept]]
        return used


def refitted_intercept(offset: Array, cases: Cases) -> float:
    """The one at which the mean risk equals the event rate."""
    from scipy.optimize import brentq
    from scipy.special import expit

    events = np.clip(cases.weights @ cases.y, 0.5, cases.weights.sum() - 0.5)
    return float(brentq(lambda a: cases.weights @ expit(offset + a) - events, -offset.max() - 40, 40 - offset.min()))
