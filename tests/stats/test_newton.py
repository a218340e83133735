import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit

from nlp_toolkit.stats.calibration import calibration_lines
from nlp_toolkit.stats.newton import newton


@pytest.mark.parametrize("size", [1, 2, 5])
def test_weights_and_an_offset_equal_statsmodels(size):
    random = np.random.default_rng(size)
    terms = np.vstack([np.ones(200), random.normal(size=(size - 1, 200))])
    offset = random.normal(size=200)
    y = (random.random(200) < expit(terms.sum(axis=0) + offset)).astype(float)
    weights = random.integers(1, 4, 200).astype(float)
    coefficients = np.zeros(size)
    covariance, _, converged = newton(terms, y, weights, offset, coefficients, False, 20)
    theirs = sm.GLM(y, terms.T, sm.families.Binomial(), offset=offset, freq_weights=weights).fit()
    assert converged
    assert coefficients == pytest.approx(theirs.params, abs=1e-7)
    assert covariance == pytest.approx(theirs.cov_params(), rel=1e-3)


def test_a_steep_line_is_reached_where_the_classes_barely_overlap():
    log_odds = np.array([-20, -1, -0.002, -0.001, 0.001, 0.002, 1, 20])
    y = np.array([0.0, 0, 0, 1, 0, 1, 1, 1])
    intercept, slope, _ = calibration_lines(y, log_odds, np.arange(8), np.ones((1, 8), np.uint8), False)[0]
    assert slope > 100
    assert (y - expit(intercept + slope * log_odds)) @ log_odds == pytest.approx(0, abs=1e-9)


def test_steps_that_overshoot_settle():
    log_odds = np.array([-25.0, -25, -25, 25, 25, 25])
    y = np.array([0.0, 0, 0, 0, 0, 1])
    level = calibration_lines(y, log_odds, np.arange(6), np.ones((1, 6), np.uint8), True)[0, 2]
    assert level == pytest.approx(-25 + np.log(1 / 2))
