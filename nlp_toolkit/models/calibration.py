"""From scores to probabilities, answers and review flags. All of it is learned from held-out scores."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax

Array = np.ndarray
SLOPE_SPREAD, OFFSET_SPREAD = 0.5, 1.5  # prior standard deviations of the log slope and of each offset
LEAST_CONFIDENCE = 2 / 3  # an answer less likely than this is always reviewed


@dataclass(frozen=True)
class Calibration:
    """softmax(slope * scores + offsets). The slope is positive, so calibration never reorders two classes' reports."""

    slope: float
    offsets: list[float]
    threshold: float  # of two classes, the probability from which the answer is the second
    cutoff: float  # an answer less probable than this is flagged for review

    @classmethod
    def fit(cls, scores: Array, codes: Array, accuracy: float, has_positive: bool) -> Self:
        slope, offsets = _fit_softmax(_per_class(scores), codes)
        draft = cls(slope, offsets.tolist(), 0.5, 1)
        probability = draft.probabilities(scores)
        if probability.shape[1] == 2 and has_positive:
            draft = cls(slope, draft.offsets, best_threshold(probability[:, 1]), 1)
        answers = draft.answers(probability)
        cutoff = _review_cutoff(confidence(probability, answers), answers != codes, accuracy)
        return cls(slope, draft.offsets, draft.threshold, cutoff)

    def probabilities(self, scores: Array) -> Array:
        return softmax(self.slope * _per_class(scores) + self.offsets, axis=1)

    def answers(self, probability: Array) -> Array:
        return (
            (probability[:, 1] >= self.threshold).astype(int) if len(self.offsets) == 2 else probability.argmax(axis=1)
        )


def confidence(probability: Array, answers: Array) -> Array:
    """The probability of each answer given."""
    return probability[np.arange(len(answers)), answers]


def _per_class(scores: Array) -> Array:
    return np.hstack([np.zeros_like(scores), scores]) if scores.shape[1] == 1 else scores


def _fit_softmax(scores: Array, codes: Array) -> tuple[float, Array]:
    """Weak priors towards changing nothing keep this finite with few or perfectly separated reports."""
    from scipy.optimize import minimize

    truth = np.eye(scores.shape[1])[codes]
    precision = np.r_[SLOPE_SPREAD, np.full(scores.shape[1], OFFSET_SPREAD)] ** -2

    def objective(values: Array) -> tuple[float, Array]:
        scaled = np.exp(values[0]) * scores
        probability = softmax(scaled + values[1:], axis=1)
        error = probability - truth
        loss = -np.log((probability * truth).sum(axis=1) + 1e-300).sum() + precision @ values**2 / 2
        return loss, np.r_[(error * scaled).sum(), error.sum(axis=0)] + precision * values

    bounds = [(-6, 6)] + [(None, None)] * scores.shape[1]
    best = minimize(objective, np.zeros(len(precision)), jac=True, method="L-BFGS-B", bounds=bounds).x
    return float(np.exp(best[0])), best[1:]


def best_threshold(probability: Array) -> float:
    """With calibrated probabilities, F1 peaks at half its best value (Lipton et al. 2014). That is far steadier
    than searching a few positives for the best cut."""
    found = np.sort(probability)[::-1].cumsum()
    return float((found / (np.arange(1, len(found) + 1) + found[-1])).max())


def _review_cutoff(sure: Array, wrong: Array, accuracy: float) -> float:
    """The lowest confidence above which both the observed and the expected accuracy reach the target."""
    order = np.argsort(-sure, kind="stable")
    sure, errors = sure[order], np.maximum(wrong[order].cumsum(), (1 - sure[order]).cumsum())
    enough = (errors <= (1 - accuracy) * np.arange(1, len(sure) + 1)) & np.r_[np.diff(sure) < 0, True]
    if enough[-1]:
        return LEAST_CONFIDENCE
    return max(LEAST_CONFIDENCE, float(sure[enough][-1])) if enough.any() else 1.0
