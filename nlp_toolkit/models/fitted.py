"""One label's trained model, with everything that turns its scores into answers."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from nlp_toolkit.models.calibration import Calibration, confidence
from nlp_toolkit.models.registry import MODELS
from nlp_toolkit.models.task import Scorer, Task
from nlp_toolkit.text.corpus import Corpus

Array = np.ndarray
DEFAULT_ACCURACY = 0.95


class Answers(NamedTuple):
    rows: Array
    probability: Array  # report by class
    answer: Array
    review: Array

    @classmethod
    def join(cls, parts: list["Answers"]) -> "Answers":
        order = np.argsort(np.concatenate([part.rows for part in parts]))
        return cls(*(np.concatenate(values)[order] for values in zip(*parts, strict=True)))

    def where(self, mask: Array) -> "Answers":
        return Answers(*(values[mask] for values in self))


@dataclass(frozen=True, eq=False)
class Fitted:
    label: str
    model: str
    classes: list[str]
    values: list[Any]  # each class as the caller wrote it
    shares: list[float]  # of the training reports
    scorer: Scorer
    calibration: Calibration

    def answer(self, corpus: Corpus, rows: Array | None = None) -> Answers:
        """A report with no word that the model knows is flagged, whatever its score."""
        rows = np.arange(len(corpus)) if rows is None else rows
        answers = _decide(self.calibration, rows, self.scorer.scores(corpus, rows))
        return answers._replace(review=answers.review | ~self.scorer.knows(corpus, rows))


def fit_model(model: str, task: Task, accuracy: float = DEFAULT_ACCURACY) -> tuple[Fitted, Answers]:
    """The model, and its answers on the reports that were held out to tune it."""
    scorer, held = MODELS[model].scorer.fit(task)
    label = task.label
    calibration = Calibration.fit(held.scores, label.codes[held.rows], accuracy)
    shares = np.bincount(label.codes[task.rows], minlength=len(label.classes)) / len(task.rows)
    values = [0, 1] if label.yes_no else list(label.classes)
    fitted = Fitted(label.name, model, list(label.classes), values, shares.tolist(), scorer, calibration)
    return fitted, _decide(calibration, *held)


def _decide(calibration: Calibration, rows: Array, scores: Array) -> Answers:
    probability = calibration.probabilities(scores)
    answers = calibration.answers(probability)
    return Answers(rows, probability, answers, confidence(probability, answers) < calibration.cutoff)
