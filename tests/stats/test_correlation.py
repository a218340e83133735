from itertools import permutations

import numpy as np
import pytest
from scipy import stats

from nlp_toolkit.stats.correlation import spearman


def bonett_wright(rho, freedom):
    return np.tanh(stats.norm.interval(0.95, np.arctanh(rho), np.sqrt((1 + rho**2 / 2) / freedom)))


def test_six_findings_have_scipys_exact_test():
    x, y = np.random.default_rng(0).random((2, 6))
    rho = stats.spearmanr(x, y).statistic
    theirs = stats.permutation_test(
        [x], lambda x: abs(stats.spearmanr(x, y).statistic), permutation_type="pairings", alternative="greater"
    )
    assert spearman(x, y) == pytest.approx((rho, *bonett_wright(rho, 6 - 3), theirs.pvalue))


def test_many_findings_are_near_the_t_test():
    x, noise = np.random.default_rng(1).random((2, 40))
    theirs = stats.spearmanr(x, x + 3 * noise)
    found = spearman(x, x + 3 * noise)
    assert (found.rho, found.p) == pytest.approx((theirs.statistic, theirs.pvalue), abs=0.004)


def test_an_adjusted_correlation_permutes_residuals():
    x, y, third = np.random.default_rng(2).random((3, 5))

    def residuals(values):
        rank = stats.rankdata(third)
        return values - np.polyval(np.polyfit(rank, values, 1), rank)

    first = residuals(stats.rankdata(x))
    second = residuals(stats.rankdata(y))
    shuffled = np.array([np.corrcoef(first, residuals(np.array(order)))[0, 1] for order in permutations(second)])
    rho = shuffled[0]
    p = (abs(shuffled) > abs(rho) - 1e-9).mean()
    assert spearman(x, y, third) == pytest.approx((rho, *bonett_wright(rho, 5 - 4), p))


@pytest.mark.parametrize(("findings", "p"), [(8, 2 / 40_320), (20, 1 / 50_000)])
def test_a_perfect_correlation_has_the_smallest_p_and_no_interval(findings, p):
    x = np.arange(findings, dtype=float)
    assert spearman(x, -x) == pytest.approx((-1, np.nan, np.nan, p), nan_ok=True)


def test_nothing_left_to_correlate_is_undefined():
    x, y = np.random.default_rng(3).random((2, 6))
    assert np.isnan([spearman(x, np.ones(6)), spearman(x, y, 2 * x), spearman(x, y, np.ones(6))]).all()
