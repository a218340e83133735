"""The logistic model's tables, against statsmodels."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.special import expit
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.outliers_influence import variance_inflation_factor

from nlp_toolkit.tabular import inference
from nlp_toolkit.tabular.models.logistic import LogisticRisk
from nlp_toolkit.tabular.task import Cases

NAMES = ["age", "dose", "site"]
TERMS = np.array(["age", "dose", "site=b", "site=c"])
GROUP = np.array([0, 1, 2, 2])
ROWS = 300


def as_cases(x, y, group, patients=None):
    patients = np.arange(len(y)) if patients is None else patients
    return Cases(x, y.astype(float), np.ones(len(y), np.uint8), patients, group, False, "none", 10, 0)


@pytest.fixture
def table():
    random = np.random.default_rng(0)
    age = random.normal(size=ROWS)
    dose = age + random.normal(size=ROWS)
    x = np.c_[age + 5, dose, np.eye(3)[random.integers(3, size=ROWS), 1:]]
    return as_cases(x, random.random(ROWS) < expit(0.4 * age + 0.3 * age * dose + x[:, 2] - 1), GROUP)


def fitted(x, y, patients=None):
    """The coefficients and their covariance. Of small-sample factors, ours has only the one for the patients."""
    model = sm.Logit(y, sm.add_constant(x))
    if patients is None:
        fit = model.fit(disp=0)
        return fit.params, fit.cov_params()
    fit = model.fit(disp=0, cov_type="cluster", cov_kwds={"groups": patients, "use_correction": False})
    return fit.params, fit.cov_params() * len(set(patients)) / (len(set(patients)) - 1)


def odds_ratios(fit):
    beta, covariance = fit
    error = np.sqrt(np.diag(covariance))
    low, high = stats.norm.interval(0.95, beta, error)
    return np.c_[np.exp(beta), np.exp(low), np.exp(high), 2 * stats.norm.sf(abs(beta) / error)][1:]


def last_terms_p(fit, count):
    beta, covariance = fit
    return stats.chi2.sf(beta[-count:] @ np.linalg.solve(covariance[-count:, -count:], beta[-count:]), count)


@pytest.mark.parametrize("patients", [None, np.arange(ROWS) // 10], ids=["independent", "clustered"])
def test_coefficients(table, patients):
    table = as_cases(table.x, table.y, GROUP, patients)
    model = LogisticRisk.fit(table)
    shrunk = model.shrunk(0.8, table)
    found = inference.coefficients(table, model, shrunk, TERMS)
    theirs = fitted(table.x, table.y, patients)
    assert found["term"].tolist() == ["(Intercept)", *TERMS]
    assert np.allclose(found[["odds_ratio", "low", "high", "p"]][1:], odds_ratios(theirs), rtol=1e-3)
    assert np.allclose(found["coefficient"], theirs[0])
    assert np.allclose(found["shrunk_coefficient"], np.r_[shrunk.intercept, 0.8 * theirs[0][1:]])
    assert np.allclose(
        found["vif"][1:], [variance_inflation_factor(sm.add_constant(table.x), term) for term in range(1, 5)]
    )


def test_each_variable_alone_uses_the_cases_that_have_it(table):
    x = table.x.copy()
    x[:40, 0] = np.nan
    found = inference.univariable(replace(table, x=x), table, TERMS)
    expected = [fitted(x[40:, 0], table.y[40:]), fitted(x[:, 1], table.y), fitted(x[:, 2:], table.y)]
    assert np.allclose(found[["odds_ratio", "low", "high", "p"]], np.vstack([*map(odds_ratios, expected)]), rtol=1e-3)
    assert found["n"].tolist() == [260, 300, 300, 300]
    assert found["screen_p"][2] == pytest.approx(last_terms_p(expected[2], 2), rel=1e-3)


def test_terms_without_an_odds_ratio_say_why(table):
    one_outcome = np.where(table.y == 1, table.x[:, 0], np.nan)
    x = np.c_[one_outcome, np.full(ROWS, np.nan), np.ones(ROWS), table.y * (np.arange(ROWS) < 30), table.x[:, 0]]
    gaps = as_cases(x, table.y, np.arange(5))
    found = inference.univariable(gaps, gaps.imputed(np.arange(5))[0], np.array(list("abcde"))).set_index("term")
    notes = {"a": "known for one outcome only", "c": inference.REDUNDANT, "d": inference.SEPARATED, "e": ""}
    assert found["note"].to_dict() == notes
    assert found["odds_ratio"].dropna().index.tolist() == ["e"]


@pytest.mark.parametrize("copies", [1, 3])
def test_interactions_are_wald_tests_adjusted_together(table, copies):
    """Copies of a patient must not make an interaction."""
    patients = np.arange(ROWS).repeat(copies)
    table = as_cases(table.x[patients], table.y[patients], GROUP, patients)
    expected = []
    for first, second in combinations(range(3), 2):
        products = table.x[:, [first]] * table.x[:, second == GROUP]
        fit = fitted(np.c_[table.x, products], table.y, patients if copies > 1 else None)
        expected.append(last_terms_p(fit, products.shape[1]))
    found = inference.interactions(table, np.arange(4), NAMES)
    assert list(zip(found["first"], found["second"], strict=True)) == list(combinations(NAMES, 2))
    assert found["p"].tolist() == pytest.approx(expected, rel=1e-3)
    assert found["p_adjusted"].tolist() == pytest.approx(multipletests(expected, method="fdr_bh")[1], rel=1e-3)


def test_only_the_ten_strongest_variables_are_paired():
    random = np.random.default_rng(0)
    x = random.normal(size=(ROWS, 11))
    y = random.random(ROWS) < expit(0.7 * x[:, 1:].sum(axis=1))
    table = as_cases(x, y, np.arange(11))
    found = inference.interactions(table, np.arange(11), list("abcdefghijk"))
    assert len(found) == 45 and "a" not in set(found["first"])
    assert inference.interactions(table, np.arange(0), list("abcdefghijk")).empty


def test_a_pair_with_over_twenty_products_is_passed_over():
    random = np.random.default_rng(0)
    first, second = np.eye(6)[random.integers(6, size=(2, ROWS)), 1:]
    x = np.c_[first, second, random.normal(size=ROWS)]
    table = as_cases(x, random.random(ROWS) < 0.5, np.repeat([0, 1, 2], [5, 5, 1]))
    found = inference.interactions(table, np.arange(11), list("abc"))
    assert (found["first"] + found["second"]).tolist() == ["ac", "bc"]
