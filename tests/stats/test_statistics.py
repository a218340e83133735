import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.special import expit, logit
from sklearn import metrics
from statsmodels.stats.contingency_tables import mcnemar as their_mcnemar

import nlp_toolkit as nt
from nlp_toolkit.stats.baseline import baseline_table
from nlp_toolkit.stats.comparison import delong, mcnemar
from nlp_toolkit.stats.correlation import spearman
from nlp_toolkit.stats.forecast import forecast
from nlp_toolkit.stats.metrics import resampled_auc, resampled_metrics
from nlp_toolkit.stats.resampling import bootstrap


def scored(seed, n=200):
    random = np.random.default_rng(seed)
    y = random.random(n) < 0.3
    return y, *(expit(1.5 * y + random.normal(-1, 1, n)).round(2).clip(0.01, 0.99) for _ in range(2))


@pytest.mark.parametrize("resample", [0, 1, 2])
def test_metrics_equal_scikit_learns_and_statsmodels(resample):
    y, p, _ = scored(0)
    sample = bootstrap(np.arange(200) // 2, 0, 2)
    ours = {name: values[resample] for name, values in resampled_metrics(y, p, p > 0.4, sample).items()}
    y, p = (values.repeat(sample.draws[resample][sample.patient]) for values in (y, p))
    line = sm.Logit(y, sm.add_constant(logit(p))).fit(disp=0).params
    assert ours == pytest.approx(
        {
            "auc": metrics.roc_auc_score(y, p),
            "average_precision": metrics.average_precision_score(y, p),
            "prevalence": y.mean(),
            "accuracy": metrics.accuracy_score(y, p > 0.4),
            "sensitivity": metrics.recall_score(y, p > 0.4),
            "specificity": metrics.recall_score(~y, p <= 0.4),
            "ppv": metrics.precision_score(y, p > 0.4),
            "npv": metrics.precision_score(~y, p <= 0.4),
            "f1": metrics.f1_score(y, p > 0.4),
            "brier": metrics.brier_score_loss(y, p),
            "calibration_intercept": line[0],
            "calibration_slope": line[1],
            "calibration_in_the_large": sm.GLM(y, np.ones(len(y)), sm.families.Binomial(), logit(p)).fit().params[0],
        },
        abs=1e-6,
    )


def test_copies_of_a_patient_do_not_narrow_an_interval():
    y, p, _ = scored(1)
    copies = resampled_auc(y.repeat(5), p.repeat(5), bootstrap(np.arange(200).repeat(5), 0))
    assert np.allclose(copies, resampled_auc(y, p, bootstrap(np.arange(200), 0)))


def test_delong_equals_proc():
    """From pROC 1.18: roc.test(roc(y, a), roc(y, b), method = "delong")."""
    n = np.arange(1, 41)
    y = n % 3 == 0
    found = delong(y, n * 7 % 11 + 4.0 * y, n * 5 % 13 + 2.0 * y)
    assert (found.low, found.high, found.p) == pytest.approx((-0.0371634977, 0.4246278852, 0.1000728233), abs=1e-8)


def test_mcnemar_equals_statsmodels():
    y, first, second = scored(2)
    right = [(p > 0.4) == y for p in (first, second)]
    assert mcnemar(*right, np.arange(200)) == pytest.approx(their_mcnemar(pd.crosstab(*right).to_numpy()).pvalue)


def test_baseline_tests_equal_scipys():
    random, part = np.random.default_rng(3), pd.Series(pd.Categorical(list("abc") * 40))
    table = pd.DataFrame(
        {"age": random.normal(size=120), "stay": random.exponential(size=120), "sex": random.choice(["F", "M"], 120)}
    )
    ages, stays = ([own for _, own in table[name].groupby(part)] for name in ("age", "stay"))
    expected = [stats.f_oneway(*ages), stats.kruskal(*stays), stats.chi2_contingency(pd.crosstab(table["sex"], part))]
    assert baseline_table(table, part)["p"].dropna().tolist() == pytest.approx([test.pvalue for test in expected])


def test_spearman_equals_scipys_exact_test():
    x, y = np.random.default_rng(0).random((2, 6))
    theirs = stats.permutation_test(
        [x], lambda x: abs(stats.spearmanr(x, y).statistic), permutation_type="pairings", alternative="greater"
    )
    ours = spearman(x, y)
    assert (abs(ours.rho), ours.p) == pytest.approx((theirs.statistic, theirs.pvalue))


def test_forecast_recovers_a_power_law():
    sizes = np.array([25, 50, 100, 200])
    aucs = [0.98 - 2 * size**-0.8 + np.array([-0.002, 0, 0.002]) for size in sizes]
    estimate, low, high = forecast(sizes, aucs, np.array([800]), np.array([200, 400]))[:, 0]
    assert low < 0.98 - 2 * 800**-0.8 < high
    assert estimate == pytest.approx(0.98 - 2 * 800**-0.8, abs=0.005)


@pytest.mark.parametrize("reports_each", [1, 4])
def test_prevalence_is_unbiased_and_its_interval_covers(reports_each):
    random, groups, found = np.random.default_rng(0), np.arange(3000) // reports_each, []
    for _ in range(1500):
        y = np.where(random.random(3000) < 0.3, random.random(3000), random.random(3000)[groups]) < 0.1
        called = random.random(3000) < np.where(y, 0.9, 0.05)
        found.append(nt.estimate_prevalence(called.astype(float), np.where(np.arange(3000) < 400, y, np.nan), groups))
    estimate, low, high = np.array(found).T
    assert estimate.mean() == pytest.approx(0.1, abs=0.002)
    assert 0.93 <= ((low <= 0.1) & (high >= 0.1)).mean() <= 0.97


def test_prevalence_equals_ppi_python():
    """From ppi-python 0.2: ppi_mean_pointestimate and ppi_mean_ci(alpha=0.05) on the same arrays."""
    n = np.arange(6000)
    y = n * 37 % 101 < 30
    found = nt.estimate_prevalence(0.6 * y + n * 17 % 41 / 100, np.where(n < 1000, y, np.nan))
    assert found == pytest.approx((0.29702, 0.28097, 0.31306), abs=5e-4)
