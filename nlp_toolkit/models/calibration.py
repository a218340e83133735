"""From scores to probabilities, answers and review flags. All of it is learned from held-out scores."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import softmax

from nlp_toolkit.arrays import Bools, Floats, Ints

# Prior standard deviations, of the log slope and of each offset.
SLOPE_SPREAD = 0.5
OFFSET_SPREAD = 1.5
MOST_LOG_SLOPE = 6  # keeps the optimiser's trial steps from overflowing
TINY = 1e-300  # keeps a logarithm finite
LEAST_CONFIDENCE = 2 / 3  # an answer less likely than this is always reviewed


@dataclass(frozen=True)
class Calibration:
    """softmax(slope * scores + offsets). The slope is positive, so calibration never reorders two classes' reports."""

    slope: float
    offsets: list[float]
    threshold: float  # of two classes, the probability from which the answer is the second
    cutoff: float  # an answer less probable than this is flagged for review

    @classmethod
    def fit(cls, scores: Floats, codes: Ints, accuracy: float, has_positive: bool) -> Self:
        slope, offsets = _fit_softmax(_per_class(scores), codes)
        draft = cls(slope, offsets.tolist(), threshold=0.5, cutoff=1)
        probability = draft.probabilities(scores)
        if probability.shape[1] == 2 and has_positive:
            draft = replace(draft, threshold=best_threshold(probability[:, 1]))
        answers = draft.answers(probability)
        cutoff = _review_cutoff(confidence(probability, answers), answers != codes, accuracy)
        return replace(draft, cutoff=cutoff)

    def probabilities(self, scores: Floats) -> Floats:
        return softmax(self.slope * _per_class(scores) + self.offsets, axis=1)

    def answers(self, probability: Floats) -> Ints:
        if len(self.offsets) == 2:
            return (probability[:, 1] >= self.threshold).astype(int)
        return probability.argmax(axis=1)


def confidence(probability: Floats, answers: Ints) -> Floats:
    """The probability of each answer given."""
    return probability[np.arange(len(answers)), answers]


def _per_class(scores: Floats) -> Floats:
    return np.hstack([np.zeros_like(scores), scores]) if scores.shape[1] == 1 else scores


def _fit_softmax(scores: Floats, codes: Ints) -> tuple[float, Floats]:
    """Weak priors towards changing nothing keep this finite with few or perfectly separated reports."""
    from scipy.optimize import minimize

    truth = np.eye(scores.shape[1])[codes]
    precision = np.r_[SLOPE_SPREAD, np.full(scores.shape[1], OFFSET_SPREAD)] ** -2

    def objective(values: Floats) -> tuple[float, Floats]:
        """Of the log slope and then the offsets: the negative log posterior, and its gradient."""
        scaled = np.exp(values[0]) * scores
        probability = softmax(scaled + values[1:], axis=1)
        log_likelihood = np.log((probability * truth).sum(axis=1) + TINY).sum()
        penalty = precision @ values**2 / 2
        error = probability - truth
        gradient = np.r_[(error * scaled).sum(), error.sum(axis=0)] + precision * values
        return penalty - log_likelihood, gradient

    bounds = [(-MOST_LOG_SLOPE, MOST_LOG_SLOPE)] + [(None, None)] * scores.shape[1]
    best = minimize(objective, np.zeros(len(precision)), jac=True, method="L-BFGS-B", bounds=bounds).x
    return float(np.exp(best[0])), best[1:]


def best_threshold(probability: Floats) -> float:
    """With calibrated probabilities, F1 peaks at half its best value (Lipton et al. 2014). That is far steadier
    than searching a few positives for the best cut."""
    true_positives = np.sort(probability)[::-1].cumsum()  # expected, with a cut after each report
    positives = true_positives[-1]
    called_positive = np.arange(1, len(probability) + 1)
    f1 = 2 * true_positives / (called_positive + positives)
    return float(f1.max() / 2)


def _review_cutoff(sure: Floats, wrong: Bools, accuracy: float) -> float:
    """The lowest confidence above which both the observed and the expected accuracy reach the target."""
    order = np.argsort(-sure, kind="stable")
    sure = sure[order]
    observed_errors = wrong[order].cumsum()
    expected_errors = (1 - sure).cumsum()
    allowed_errors = (1 - accuracy) * np.arange(1, len(sure) + 1)
    last_of_tie = np.r_[np.diff(sure) < 0, True]
    enough = (np.maximum(observed_errors, expected_errors) <= allowed_errors) & last_of_tie
    if enough[-1]:
        return LEAST_CONFIDENCE
    if not enough.any():
        return 1.0
    return max(LEAST_CONFIDENCE, float(sure[enough][-1]))
