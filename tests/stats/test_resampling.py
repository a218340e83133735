import numpy as np
import pytest
from scipy import stats

from nlp_toolkit.stats.resampling import bias_corrected_limits, bootstrap, interval, wilson


def test_a_bootstrap_draws_as_many_patients_as_there_are():
    sample = bootstrap(np.array(list("cabbc") + [f"p{number}" for number in range(47)]), 0)
    assert sample.patient[:5].tolist() == [2, 0, 1, 1, 2] and sample.repeats
    assert sample.draws.shape == (1001, 50) and (sample.draws[0] == 1).all()
    assert (sample.draws.sum(axis=1) == 50).all()
    assert (sample.draws[1:] == 0).mean(axis=0) == pytest.approx([0.98**50] * 50, abs=0.06)
    assert (sample.draws[1:] == 0).any(axis=1).all()
    assert not bootstrap(np.arange(5), 0, 2).repeats


def test_the_seed_decides_the_draws():
    first, again, other = (bootstrap(np.arange(30), seed, 5).draws for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_the_percentile_interval_leaves_out_two_and_a_half_percent_on_each_side():
    assert interval(np.r_[400, np.arange(1001), np.nan, np.inf]) == pytest.approx((400, 25, 975))


def test_few_resamples_give_a_t_interval():
    values = np.arange(10.0)
    assert interval(np.r_[4, values]) == pytest.approx((4, *stats.t.interval(0.95, 9, 4, values.std(ddof=1))))


def test_there_is_no_interval_where_most_resamples_fail():
    assert interval(np.r_[1, 0, 2, [np.nan] * 3]) == pytest.approx((1, np.nan, np.nan), nan_ok=True)
    assert np.isfinite(interval(np.r_[1, 0, 1, 2, [np.nan] * 2])).all()
    assert np.isnan(interval(np.r_[np.nan, 0, 1, 2])).all()


def test_bias_moves_the_normal_interval_the_other_way():
    assert bias_corrected_limits(np.array([3, 2, 4, 6, np.nan])) == pytest.approx(stats.norm.interval(0.95, 2, 2))
    assert np.isnan(bias_corrected_limits(np.array([3, 2, np.nan]))).all()


@pytest.mark.parametrize("hits", [0, 3, 17, 20])
def test_wilson_equals_scipy(hits):
    assert wilson(hits / 20, 20) == pytest.approx(tuple(stats.binomtest(hits, 20).proportion_ci(method="wilson")))
