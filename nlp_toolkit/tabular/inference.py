"""The tables that a paper gives for a logistic regression."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

from nlp_toolkit.arrays import Floats, Ints, Strings
from nlp_toolkit.stats.comparison import benjamini_hochberg
from nlp_toolkit.stats.newton import Fit, invert
from nlp_toolkit.stats.resampling import Z
from nlp_toolkit.tabular.models.logistic import LogisticRisk, Regression
from nlp_toolkit.tabular.task import Cases

SEPARATED = "separates the outcome perfectly, alone or with other terms"
REDUNDANT = "repeats other terms, or does not vary"
MOST_INTERACTING = 10  # variables, which make 45 pairs
MOST_PRODUCTS = 20  # terms in one interaction; a test of more has little power


def univariable(cases: Cases, complete: Cases, terms: Strings) -> pd.DataFrame:
    """Odds ratios from the cases that have each variable; `screen_p` is the test that selection used."""
    screen = Regression(complete).screen()
    parts = []
    for group in np.unique(cases.group):
        used = np.flatnonzero(cases.group == group)
        alone = replace(cases, x=cases.x[:, used], group=cases.group[used])
        known = alone.where((alone.weights > 0) & ~np.isnan(alone.x).any(axis=1))
        if not len(known.y):
            continue
        if known.y.min() == known.y.max():
            table = pd.DataFrame({"term": terms[used], "note": "known for one outcome only"})
        else:
            regression = Regression(known)
            every = np.arange(len(used))
            table = _odds_ratios(regression, regression.likeliest(every), every, known, terms[used])
        parts.append(table.assign(n=len(known.y), screen_p=screen[group]))
    return pd.concat(parts, ignore_index=True)


def coefficients(cases: Cases, model: LogisticRisk, shrunk: LogisticRisk, terms: Strings) -> pd.DataFrame:
    regression = Regression(cases)
    table = _odds_ratios(regression, regression.finite(model.used), model.used, cases, terms[model.used])
    table.insert(table.columns.get_loc("note"), "shrunk_coefficient", shrunk.coefficients)
    table["coefficient"] = model.coefficients
    table["vif"] = _variance_inflation(regression.terms[model.used + 1])
    intercept = {
        "term": "(Intercept)",
        "shrunk_coefficient": shrunk.intercept,
        "coefficient": model.intercept,
        "note": "",
    }
    return pd.DataFrame([intercept, *table.to_dict("records")], columns=table.columns)


def interactions(cases: Cases, used: Ints, names: list[str]) -> pd.DataFrame:
    """Each pair among the model's strongest variables, added to the model on its own."""
    regression = Regression(cases)
    rows = []
    for first, second in combinations(_strongest(regression, used), 2):
        first_terms = regression.terms[1:][cases.group == first]
        second_terms = regression.terms[1:][cases.group == second]
        products = (first_terms[:, None] * second_terms).reshape(-1, len(cases.y))
        if len(products) > MOST_PRODUCTS:
            continue
        group = np.r_[cases.group[used], np.full(len(products), len(names))]  # the products are one last variable
        wider = replace(cases, x=np.c_[cases.x[:, used], products.T], group=group)
        rows.append((names[first], names[second], _test_last_variable(wider)))
    table = pd.DataFrame(rows, columns=["first", "second", "p"])
    return table.assign(p_adjusted=benjamini_hochberg(table["p"].to_numpy(float)))


def _test_last_variable(cases: Cases) -> float:
    """Wald's p-value, or the cluster-robust one if that is larger: with few events it can be far too small."""
    regression = Regression(cases)
    every = np.arange(len(cases.group))
    fit = regression.finite(every)
    robust = fit._replace(covariance=_covariance(regression, fit, every, cases))
    return max(regression.p_values(version, every)[1][-1] for version in (fit, robust))


def _strongest(regression: Regression, used: Ints) -> Ints:
    """The variables with the smallest p-values, in the table's order."""
    if not len(used):
        return used
    groups, p = regression.p_values(regression.finite(used), used)
    return np.sort(groups[np.argsort(p, kind="stable")[:MOST_INTERACTING]])


def _variance_inflation(centred_terms: Floats) -> Floats:
    """NaN for a term that repeats others."""
    matrix = centred_terms @ centred_terms.T
    sums_of_squares = np.diag(matrix).copy()
    invert(matrix)
    return np.where(np.diag(matrix) > 0, np.diag(matrix) * sums_of_squares, np.nan)


def _odds_ratios(regression: Regression, fit: Fit, used: Ints, cases: Cases, terms: Strings) -> pd.DataFrame:
    """With Wald intervals and tests. Coefficient 0 is the intercept, which has no row."""
    redundant = np.diag(fit.covariance) <= 0
    note = np.select([fit.separated, redundant], [SEPARATED, REDUNDANT], "")[1:]
    beta = np.where(note == "", fit.coefficients[1:], np.nan)
    variance = np.diag(_covariance(regression, fit, used, cases))[1:]
    error = np.sqrt(variance.clip(np.finfo(float).tiny))
    with np.errstate(over="ignore"):
        return pd.DataFrame(
            {
                "term": terms,
                "odds_ratio": np.exp(beta),
                "low": np.exp(beta - Z * error),
                "high": np.exp(beta + Z * error),
                "p": 2 * ndtr(-abs(beta) / error),
                "note": note,
            }
        )


def _covariance(regression: Regression, fit: Fit, used: Ints, cases: Cases) -> Floats:
    """Of the coefficients. It is cluster-robust where patients have several rows."""
    ids, patient = np.unique(cases.patients, return_inverse=True)
    patients = len(ids)
    if not 1 < patients < len(patient):
        return fit.covariance
    x = regression.terms[np.r_[0, used + 1]]
    residual = cases.y - expit(fit.coefficients @ x)
    scores = np.array([np.bincount(patient, term * residual) for term in x])
    return fit.covariance @ scores @ scores.T @ fit.covariance * patients / (patients - 1)
