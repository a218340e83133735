"""One label's trained model, with everything that turns its scores into answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from nlp_toolkit.data.labels import YES_NO, reported_classes
from nlp_toolkit.features.phrases import MARKS, with_pieces
from nlp_toolkit.features.terms import Lookup, Scheme
from nlp_toolkit.models.calibration import Calibration, confidence
from nlp_toolkit.models.registry import MODELS
from nlp_toolkit.models.task import Scorer, Task
from nlp_toolkit.text.corpus import Corpus, build_corpus
from nlp_toolkit.text.language import Rules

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
    has_positive: bool = True

    @property
    def yes_no(self) -> bool:
        return tuple(self.classes) == YES_NO

    @property
    def reported(self) -> dict[int, str]:
        return reported_classes(self.label, self.classes, self.has_positive)

    @property
    def words(self) -> set[str]:
        """Every stem that it took from the reports."""
        terms = [*getattr(self.scorer, "terms", ()), *getattr(self.scorer, "words", ())]
        return {word for term in terms for word in term.split()} - set(MARKS)

    def answer(self, corpus: Corpus, rows: Array | None = None) -> Answers:
        """A report with no word that the model knows is flagged, whatever its score."""
        rows = np.arange(len(corpus)) if rows is None else rows
        answers = _decide(self.calibration, rows, self.scorer.scores(corpus, rows))
        return answers._replace(review=answers.review | ~self.scorer.knows(corpus, rows))


def fit_model(model: str, task: Task, accuracy: float = DEFAULT_ACCURACY) -> tuple[Fitted, Answers]:
    """The model, and its answers on the reports that were held out to tune it."""
    scorer, held = MODELS[model].scorer.fit(task)
    label = task.label
    calibration = Calibration.fit(held.scores, label.codes[held.rows], accuracy, label.has_positive)
    shares = np.bincount(label.codes[task.rows], minlength=len(label.classes)) / len(task.rows)
    values = [0, 1] if label.yes_no else list(label.classes)
    fitted = Fitted(
        label.name, model, list(label.classes), values, shares.tolist(), scorer, calibration, label.has_positive
    )
    return fitted, _decide(calibration, *held)


def _decide(calibration: Calibration, rows: Array, scores: Array) -> Answers:
    probability = calibration.probabilities(scores)
    answers = calibration.answers(probability)
    return Answers(rows, probability, answers, confidence(probability, answers) < calibration.cutoff)


class Reader:
    """Tokenises new reports for some fitted models, counting only the terms that they know."""

    def __init__(self, rules: Rules, fitted: Sequence[Fitted]) -> None:
        wanted: dict[tuple[bool, Scheme], list[Array]] = {}
        for one in fitted:
            for pieces, scheme, keys in getattr(one.scorer, "vocabularies", ()):
                wanted.setdefault((pieces, scheme), []).append(keys)
        self.rules, self._lookups = rules, {way: Lookup(np.concatenate(keys)) for way, keys in wanted.items()}

    def __call__(self, texts: Sequence[str]) -> Corpus:
        corpus = build_corpus(texts, self.rules)
        for (pieces, scheme), lookup in self._lookups.items():
            lookup.restrict(with_pieces(corpus) if pieces else corpus, scheme)
        return corpus
