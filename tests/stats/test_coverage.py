"""95% intervals from small samples hold the population's figure at least 92% of the time."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.special import expit, logit, ndtri

from nlp_toolkit.stats import agreement
from nlp_toolkit.stats.cohen import WEIGHTS, cohen_kappa
from nlp_toolkit.stats.comparison import accuracy_difference, auc_difference
from nlp_toolkit.stats.metrics import auc_interval, metric_intervals, resampled_metrics
from nlp_toolkit.stats.resampling import bootstrap

REPORTS = 150
POPULATION = 90_000
SAMPLES = 250
RESAMPLES = 50  # they give only a variance
THRESHOLD = 0.3


def population(positives, auc, shape, reports_each):
    """Truths and probabilities, in which a patient's reports are neighbours and are alike."""
    random = np.random.default_rng(0)
    patient = np.arange(POPULATION) // reports_each

    def normal():
        return 0.8 * random.normal(size=POPULATION)[patient] + 0.6 * random.normal(size=POPULATION)

    truth = normal() < ndtri(positives / REPORTS)
    if shape == "binormal":
        gap = np.sqrt(2) * ndtri(auc)
        return truth, expit(gap * (normal() + gap * (truth - 0.5)) + logit(positives / REPORTS))
    missed = normal() < ndtri(2 * (1 - auc))  # these positives score like negatives
    return truth, expit(1.2 * normal() - 4.5 + 7 * (truth & ~missed))


def samples():
    return np.arange(SAMPLES * REPORTS).reshape(SAMPLES, REPORTS)


def population_metrics(truth, probability):
    once = bootstrap(np.zeros(len(truth)), 0, 0)
    resampled = resampled_metrics(truth, probability, probability > THRESHOLD, once)
    return {metric: values[0] for metric, values in resampled.items()}


def coverage(intervals, true_value):
    """Among the samples in which the figure is defined."""
    estimate, low, high = np.array(intervals)[:, :3].T
    defined = ~np.isnan(estimate)
    assert ((low <= estimate) & (estimate <= high))[defined].all()
    return ((low <= true_value) & (true_value <= high))[defined].mean()


@pytest.mark.parametrize(
    ("positives", "auc", "shape", "reports_each"),
    [(5, 0.9, "binormal", 1), (30, 0.7, "binormal", 3), (8, 0.95, "missed", 1), (30, 0.99, "missed", 3)],
)
def test_every_metric(positives, auc, shape, reports_each):
    truth, probability = population(positives, auc, shape, reports_each)
    sample = bootstrap(np.arange(REPORTS) // reports_each, 0, RESAMPLES)
    found = []
    for rows in samples():
        scored = (truth[rows], probability[rows], probability[rows] > THRESHOLD)
        found.append(metric_intervals(*scored, sample.patient, resampled_metrics(*scored, sample)))
    for metric, true_value in population_metrics(truth, probability).items():
        assert coverage([one[metric] for one in found], true_value) >= 0.92, metric


def test_the_mean_auc_of_both_classes():
    truth, probability = population(8, 0.95, "missed", 1)
    both = np.c_[1 - probability, probability]
    sample = bootstrap(np.arange(REPORTS), 0, RESAMPLES)
    found = [auc_interval(truth[rows], both[rows], [0, 1], sample) for rows in samples()]
    assert coverage(found, population_metrics(truth, probability)["auc"]) >= 0.92


@pytest.mark.parametrize("reports_each", [1, 3])
def test_differences_where_one_model_misses_a_few_positives(reports_each):
    truth, first = population(20, 0.999, "missed", reports_each)
    _, second = population(20, 0.96, "missed", reports_each)
    better, worse = (population_metrics(truth, probability) for probability in (first, second))
    sample = bootstrap(np.arange(REPORTS) // reports_each, 0, RESAMPLES)
    aucs = []
    accuracies = []
    for rows in samples():
        columns = [np.c_[1 - model[rows], model[rows]] for model in (first, second)]
        right = [(model[rows] > THRESHOLD) == truth[rows] for model in (first, second)]
        aucs.append(auc_difference(truth[rows], *columns, [1], sample)[1])
        accuracies.append(accuracy_difference(*right, sample)[1])
    assert coverage(aucs, better["auc"] - worse["auc"]) >= 0.92
    assert coverage(accuracies, better["accuracy"] - worse["accuracy"]) >= 0.92


@pytest.mark.parametrize(("shares", "kappa"), [([0.85, 0.15], 0.3), ([0.4, 0.3, 0.2, 0.1], 0.9)])
def test_kappas_of_25_reports(shares, kappa, monkeypatch):
    """Each rater sees the true class or guesses, so that every kind of kappa is the chance that both see it."""
    monkeypatch.setattr(agreement, "RESAMPLES", 200)
    random = np.random.default_rng(0)
    classes = len(shares)
    sees = random.random((SAMPLES, 25, 2)) < np.sqrt(kappa)
    said = np.where(
        sees, random.choice(classes, (SAMPLES, 25, 1), p=shares), random.choice(classes, sees.shape, p=shares)
    )
    found = [agreement.coefficients(counts, 0) for counts in np.eye(classes, dtype=int)[said].sum(axis=2)]
    for statistic in ("fleiss_kappa", "krippendorff_alpha"):
        assert coverage([one[statistic] for one in found], kappa) >= 0.92
    tables = csr_array(np.eye(classes**2)[said @ [classes, 1]].sum(axis=1))
    for weights in WEIGHTS:
        assert coverage(cohen_kappa(tables, np.arange(classes), weights), kappa) >= 0.92
