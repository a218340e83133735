from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.optimize import minimize
from scipy.special import expit, softmax
from sklearn.metrics import f1_score

import nlp_toolkit as nt
from nlp_toolkit.models.calibration import LEAST_CONFIDENCE, Calibration, confidence
from nlp_toolkit.models.registry import MODELS, Model
from nlp_toolkit.models.task import HeldOut


def overconfident(count, seed=0):
    """Scores whose true log odds are 0.4 × score − 1."""
    random = np.random.default_rng(seed)
    scores = random.normal(0, 6, (count, 1))
    return scores, (random.random(count) < expit(0.4 * scores[:, 0] - 1)).astype(int)


def test_it_is_logistic_regression_once_there_are_enough_reports():
    scores, y = overconfident(5000)
    theirs = sm.Logit(y, sm.add_constant(scores)).fit(disp=0).predict()
    ours = Calibration.fit(scores, y, 0.95, True).probabilities(scores)
    assert np.allclose(ours[:, 1], theirs, atol=0.003)


def test_several_classes_get_their_slope_and_offsets_back():
    random = np.random.default_rng(0)
    scores = random.normal(0, 1, (6000, 3))
    truth = softmax(2.5 * scores + [0, 1, -1], axis=1)
    y = (random.random((6000, 1)) > truth.cumsum(axis=1)).sum(axis=1)
    fitted = Calibration.fit(scores, y, 0.95, True)
    assert abs(fitted.probabilities(scores) - truth).max() < 0.04
    assert np.array_equal(fitted.answers(truth), truth.argmax(axis=1))


def test_a_few_separated_reports_give_no_certainty():
    scores = np.array([[-1.0], [-2], [1], [2]])
    probability = Calibration.fit(scores, np.array([0, 0, 1, 1]), 0.95, True).probabilities(scores)[:, 1]
    assert probability.tolist() == pytest.approx(expit(scores[:, 0]), abs=0.08)


@pytest.mark.parametrize("count", [12, 40])
def test_with_few_reports_it_is_the_posterior_mode(count):
    """Written again for two classes, whose offsets are then equal and opposite, and solved without a gradient."""
    scores, y = overconfident(count)

    def minus_log_posterior(values):
        log_slope, offset = values
        log_odds = np.exp(log_slope) * scores[:, 0] + 2 * offset
        loss = np.logaddexp(0, np.where(y == 1, -log_odds, log_odds)).sum()
        return loss + (log_slope / 0.5) ** 2 / 2 + (offset / 1.5) ** 2

    log_slope, offset = minimize(minus_log_posterior, [0.1, 0.1], method="Powell", tol=1e-10).x
    fitted = Calibration.fit(scores, y, 0.95, True)
    assert [fitted.slope, *fitted.offsets] == pytest.approx([np.exp(log_slope), -offset, offset], abs=1e-4)


def test_the_threshold_gives_about_the_best_f1_and_is_a_half_with_no_positive_class():
    scores, y = overconfident(20_000)
    fitted = Calibration.fit(scores, y, 0.95, True)
    probability = fitted.probabilities(scores)
    best = max(f1_score(y, probability[:, 1] >= cut) for cut in np.linspace(0.2, 0.6, 21))
    assert f1_score(y, fitted.answers(probability)) == pytest.approx(best, abs=0.003)
    assert fitted.threshold == pytest.approx(best / 2, abs=0.01)
    assert Calibration.fit(scores, y, 0.95, False).threshold == 0.5


@pytest.mark.parametrize("accuracy", [0.9, 0.95, 0.98])
def test_the_cutoff_leaves_the_accuracy_asked_for_and_flags_no_more(accuracy):
    fitted = Calibration.fit(*overconfident(20_000), accuracy, True)
    scores, y = overconfident(20_000, seed=1)
    probability = fitted.probabilities(scores)
    answers = fitted.answers(probability)
    assert (answers == y)[confidence(probability, answers) >= fitted.cutoff].mean() == pytest.approx(accuracy, abs=0.01)


@pytest.mark.parametrize("side", [1, -1])
def test_confident_errors_of_either_kind_count_against_the_cutoff(side):
    """The most extreme scores are wrong, which the probabilities do not expect."""
    scores, y = overconfident(2000)
    extreme = np.argsort(side * scores[:, 0])[:30]
    y[extreme] = 1 - y[extreme]
    fitted = Calibration.fit(scores, y, 0.97, True)
    probability = fitted.probabilities(scores)
    answers = fitted.answers(probability)
    unflagged = confidence(probability, answers) >= fitted.cutoff
    assert (answers != y)[unflagged].sum() <= 0.03 * unflagged.sum()


def test_where_every_answer_is_sure_the_cutoff_is_the_lowest():
    y = np.arange(200) % 2
    scores = np.where(y == 1, 1, -1) * np.linspace(5, 8, 200)
    assert Calibration.fit(scores[:, None], y, 0.95, True).cutoff == LEAST_CONFIDENCE


def test_the_cutoff_at_its_extremes():
    scores, y = overconfident(2000)
    assert Calibration.fit(scores, y, 0.6, True).cutoff == LEAST_CONFIDENCE
    assert Calibration.fit(scores, np.arange(2000) % 2, 0.95, True).cutoff == 1


@dataclass(frozen=True)
class Brash:
    """Gives ten times the log odds that the word "mass" deserves."""

    settings: dict

    @classmethod
    def fit(cls, task):
        return cls({}), HeldOut(task.rows, cls({}).scores(task.corpus, task.rows))

    def scores(self, corpus, rows):
        return np.array([[14.0 if "mass" in corpus.texts[row] else -14.0] for row in rows])

    def knows(self, corpus, rows):
        return ~corpus.empty[rows]


def test_a_fitted_models_probabilities_go_through_it(monkeypatch):
    monkeypatch.setitem(MODELS, "brash", Model(Brash, ""))
    texts = ["A mass is seen."] * 200 + ["The lungs are clear."] * 200
    y = pd.Series([1] * 160 + [0] * 40 + [1] * 40 + [0] * 160)
    probability = nt.ReportClassifier("brash").fit(texts, y).predict_proba(texts[199:201])[:, 1]
    assert probability.tolist() == pytest.approx([0.8, 0.2], abs=0.03)
