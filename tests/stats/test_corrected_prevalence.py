import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, logit

from nlp_toolkit.errors import InputError
from nlp_toolkit.stats.prevalence import estimate_prevalence


def test_it_equals_ppi_python():
    """From ppi-python 0.2: ppi_mean_pointestimate and ppi_mean_ci(alpha=0.05) on the same arrays."""
    n = np.arange(6000)
    y = n * 37 % 101 < 30
    found = estimate_prevalence(0.6 * y + n * 17 % 41 / 100, np.where(n < 1000, y, np.nan))
    assert found == pytest.approx((0.29702, 0.28097, 0.31306), abs=5e-4)


def logit_limits(estimate, variance, freedom):
    error = np.sqrt(variance) / (estimate * (1 - estimate))
    return expit(stats.t.interval(0.95, freedom, logit(estimate), error))


def test_a_small_sample_follows_the_formula():
    random = np.random.default_rng(0)
    truth = random.random(60) < 0.4
    probability = 0.3 * truth + 0.7 * random.random(60)
    y = truth[:20]
    labelled, unlabelled = np.split(probability, [20])
    weight = np.cov(y, labelled, ddof=0)[0, 1] / (labelled.var() + unlabelled.var() * 20 / 40)
    estimate = y.mean() + weight * (unlabelled.mean() - labelled.mean())
    variance = (y - weight * labelled).var() / 20 + (weight * unlabelled).var() / 40
    limits = logit_limits(estimate, variance * 20 / 18 + 0.5 * (weight / 20) ** 2, 18)
    assert estimate_prevalence(probability, np.r_[y, [np.nan] * 40]) == pytest.approx((estimate, *limits))


@pytest.mark.parametrize("probability", [[0.5] * 30, [0.1] * 6 + [0.9] * 24], ids=["constant", "backwards"])
def test_a_useless_model_leaves_the_labels_alone(probability):
    y = np.arange(20) < 6
    expected = (0.3, *logit_limits(0.3, y.var(ddof=1) / 20, 19))
    assert estimate_prevalence(probability, np.r_[y, [np.nan] * 10]) == pytest.approx(expected)


def test_no_positive_label_gives_wilsons_interval_of_the_patients():
    found = estimate_prevalence(np.linspace(0, 1, 30), [0] * 20 + [""] * 10, np.arange(30) // 2)
    assert found == pytest.approx((0, *stats.binomtest(0, 10).proportion_ci(method="wilson")))


@pytest.mark.parametrize(
    ("probability", "y", "groups", "message"),
    [
        (["high", "low"], [0, 1], None, "column of numbers"),
        ([0.1, 0.2], [0, 1, 1], None, "same length"),
        ([0.1, 0.2], [0, 1], ["a"], "same length"),
        ([0.1, 0.2], [0, 1], ["a", None], "needs its group"),
        ([0.1, 1.2], [0, 1], None, "from 0 to 1"),
        ([-0.1, 0.2], [0, 1], None, "from 0 to 1"),
        ([0.1, 0.2], [0, 2], None, "0, 1 or missing"),
        ([0.1, 0.2], [0, 1], ["a", "a"], "two patients"),
    ],
)
def test_bad_input_is_refused(probability, y, groups, message):
    with pytest.raises(InputError, match=message):
        estimate_prevalence(probability, y, groups)


@pytest.mark.parametrize("reports_each", [1, 4])
def test_it_is_unbiased_and_its_interval_covers(reports_each):
    random = np.random.default_rng(0)
    groups = np.arange(3000) // reports_each
    found = []
    for _ in range(1500):
        y = np.where(random.random(3000) < 0.3, random.random(3000), random.random(3000)[groups]) < 0.1
        called = random.random(3000) < np.where(y, 0.9, 0.05)
        found.append(estimate_prevalence(called.astype(float), np.where(np.arange(3000) < 400, y, np.nan), groups))
    estimate, low, high = np.array(found).T
    assert estimate.mean() == pytest.approx(0.1, abs=0.002)
    assert 0.93 <= ((low <= 0.1) & (high >= 0.1)).mean() <= 0.97


def test_two_labelled_patients_are_enough():
    assert estimate_prevalence([0.5, 0.5], [0, 1]) == pytest.approx((0.5, *logit_limits(0.5, 0.25, 1)))
