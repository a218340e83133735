"""The tables that a paper gives for a logistic regression."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

from nlp_toolkit.stats.comparison import benjamini_hochberg
from nlp_toolkit.stats.resampling import Z
from nlp_toolkit.tabular.logistic import LogisticRisk, Regression
from nlp_toolkit.tabular.newton import Fit, invert
from nlp_toolkit.tabular.task import Cases

Array = np.ndarray
SEPARATED, REDUNDANT = (
    "separates the outcome perfectly, alone or with other terms",
    "repeats other terms, or does not vary",
)
MOST_INTERACTING = 10


def univariable(cases: Cases, complete: Cases, terms: Array) -> pd.DataFrame:
    """Odds ratios from the cases that have each variable; `screen_p` is the test that selection used."""
    parts, screen = [], Regression(complete).screen()
    for group in np.unique(cases.group):
        used = np.flatnonzero(cases.group == group)
        own = replace(cases, x=cases.x[:, used], group=cases.group[used])
        own = own.where((own.weights > 0) & ~np.isnan(own.x).any(axis=1))
        if len(own.y):
            regression, every = Regression(own), np.arange(len(used))
            table = _odds_ratios(regression, regression.likeliest(every), every, own, terms[used])
            if own.y.min() == own.y.max():
                table = table[["term"]].assign(note="known for one outcome only")
            parts.append(table.assign(n=len(own.y), screen_p=screen[group]))
    return pd.concat(parts, ignore_index=True)


def coefficients(cases: Cases, model: LogisticRisk, shrunk: LogisticRisk, terms: Array) -> pd.DataFrame:
    regression = Regression(cases)
    table = _odds_ratios(regression, regression.finite(model.used), model.used, cases, terms[model.used])
    table.insert(5, "shrunk_coefficient", shrunk.coefficients)
    centred = regression.terms[model.used + 1]
    inverse = centred @ centred.T
    spread = np.diag(inverse).copy()
    invert(inverse)
    table = table.assign(
        coefficient=model.coefficients, vif=np.where(np.diag(inverse) > 0, np.diag(inverse) * spread, np.nan)
    )
    intercept = {
        "term": "(Intercept)",
        "shrunk_coefficient": shrunk.intercept,
        "coefficient": model.intercept,
        "note": "",
    }
    return pd.DataFrame([intercept, *table.to_dict("records")], columns=table.columns)


def interactions(cases: Cases, used: Array, names: list[str]) -> pd.DataFrame:
    """Each pair among the model's strongest variables, added to the model on its own."""
    regression, rows = Regression(cases), []
    groups, p = regression.p_values(regression.finite(used), used) if len(used) else (used, used)
    for pair in combinations(np.sort(groups[np.argsort(p, kind="stable")[:MOST_INTERACTING]]), 2):
        first, second = (regression.terms[1:][cases.group == group] for group in pair)
        products = (first[:, None] * second).reshape(-1, len(cases.y)).T
        if products.shape[1] <= 20:
            group = np.r_[cases.group[used], np.full(products.shape[1], len(names))]
            wider, every = (
                Regression(replace(cases, x=np.c_[cases.x[:, used], products], group=group)),
                np.arange(len(group)),
            )
            rows.append((names[pair[0]], names[pair[1]], wider.p_values(wider.finite(every), every)[1][-1]))
    table = pd.DataFrame(rows, columns=["first", "second", "p"])
    return table.assign(p_adjusted=benjamini_hochberg(table["p"].to_numpy(float)))


def _odds_ratios(regression: Regression, fit: Fit, used: Array, cases: Cases, terms: Array) -> pd.DataFrame:
    """Wald intervals, which are cluster-robust where patients have several rows."""
    covariance, (patients, patient) = fit.covariance, np.unique(cases.patients, return_inverse=True)
    if 1 < len(patients) < len(patient):
        x = regression.terms[np.r_[0, used + 1]]
        scores = np.array([np.bincount(patient, term * (cases.y - expit(fit.coefficients @ x))) for term in x])
        covariance = covariance @ scores @ scores.T @ covariance * len(patients) / (len(patients) - 1)
    note = np.select([fit.separated, np.diag(fit.covariance) <= 0], [SEPARATED, REDUNDANT], "")[1:]
    beta, error = np.where(note == "", fit.coefficients[1:], np.nan), np.sqrt(np.diag(covariance)[1:].clip(1e-300))
    with np.errstate(over="ignore"):
        ratios = {"odds_ratio": np.exp(beta), "low": np.exp(beta - Z * error), "high": np.exp(beta + Z * error)}
    return pd.DataFrame({"term": terms} | ratios | {"p": 2 * ndtr(-abs(beta) / error), "note": note})
