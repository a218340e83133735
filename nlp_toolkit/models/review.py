"""Which answers a person should check, and why. docs/methods.md explains each rule."""

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np

from nlp_toolkit.features.mentions import Name
from nlp_toolkit.models.calibration import confidence
from nlp_toolkit.models.wording import Said, what_is_said
from nlp_toolkit.text.corpus import Corpus

Array = np.ndarray
MOST_FLAGGED = 0.048  # of reports, to stay under 5%, unless the accuracy that was asked for needs more
MARGIN = 1.3  # standard errors by which the share flagged in training stays under that
LEAST_FOR_MISSES = 0.015  # of reports: the likeliest misses are read however much else is flagged
LEAST_AIMED_AT = 0.025  # of reports, however few there are to judge by
LEAST_GAIN = 0.02  # a report that promises less than this is not worth reading, even with time to spare
OFTEN_WRONG = 0.2  # a wording whose answers are wrong this often is flagged, however common it is


class Reason(IntEnum):
    NONE = 0
    EMPTY = 1
    UNLIKE_TRAINING = 2
    HEDGED = 3
    CONFLICTING = 4
    UNSURE = 5


REASON_NAMES = np.array(["", *(reason.name.lower().replace("_", " ") for reason in list(Reason)[1:])])


class Answers(NamedTuple):
    rows: Array
    probability: Array  # report by class
    answer: Array
    reason: Array  # a `Reason` for each

    @property
    def review(self) -> Array:
        return self.reason != Reason.NONE

    @classmethod
    def join(cls, parts: list["Answers"]) -> "Answers":
        order = np.argsort(np.concatenate([part.rows for part in parts]))
        return cls(*(np.concatenate(values)[order] for values in zip(*parts, strict=True)))

    def where(self, mask: Array) -> "Answers":
        return Answers(*(values[mask] for values in self))


@dataclass(frozen=True)
class ReviewRule:
    """What is flagged besides answers of low confidence."""

    names: list[list[Name]]  # for each class
    wordings: list[str]  # those of `doubtful_wordings` that are flagged
    gain_cutoff: float | None  # see `gain`

    @classmethod
    def fit(
        cls,
        names: list[list[Name]],
        shares: list[float],
        corpus: Corpus,
        answers: Answers,
        truth: Array,
        reserved: float,
    ) -> Self:
        """From `answers` on reports that the model did not learn from, flagged so far for low confidence.

        `truth` is -1 for those with no label, which only show how much would be flagged. The share `reserved` is
        for reports unlike those in training.
        """
        rule = cls(names, [], None)
        allowed = _share_to_aim_at(len(truth)) - reserved
        flagged = answers.review
        for kind, has_it in rule.doubtful_wordings(corpus, answers).items():
            judged = has_it & (truth >= 0)
            wrong = (answers.answer != truth)[judged].sum()
            affordable = (has_it & ~flagged).mean() <= allowed - LEAST_FOR_MISSES / 2
            if affordable or wrong >= OFTEN_WRONG * (judged.sum() + 1):
                rule.wordings.append(kind)
                flagged = flagged | has_it

        gains = gain(answers.probability, answers.answer, shares)
        spare = max(allowed - flagged.mean(), 0)
        by_spare_time = np.quantile(np.where(flagged, 0, gains), 1 - spare, method="higher")
        regardless = np.quantile(gains, 1 - LEAST_FOR_MISSES, method="higher")
        return replace(rule, gain_cutoff=max(float(min(by_spare_time, regardless)), LEAST_GAIN))

    def apply(self, shares: list[float], corpus: Corpus, answers: Answers) -> Answers:
        """Add this rule's flags. A doubtful wording is the reason for any flag that comes with it."""
        wordings = self.doubtful_wordings(corpus, answers)
        flagged = np.any([answers.review, *(wordings[kind] for kind in self.wordings)], axis=0)
        if self.gain_cutoff is not None:
            flagged |= gain(answers.probability, answers.answer, shares) > self.gain_cutoff
        reasons = {
            Reason.NONE: ~flagged,
            Reason.EMPTY: answers.reason == Reason.EMPTY,
            Reason.UNLIKE_TRAINING: answers.reason == Reason.UNLIKE_TRAINING,
            Reason.HEDGED: wordings["hedged"],
            Reason.CONFLICTING: wordings["contradicted"] | wordings["both ways"],
        }
        return answers._replace(reason=np.select(list(reasons.values()), list(reasons), Reason.UNSURE).astype(np.int8))

    def doubtful_wordings(self, corpus: Corpus, answers: Answers) -> dict[str, Array]:
        said = self._said(corpus, answers.rows)
        is_answer = np.arange(len(self.names))[:, None] == answers.answer
        only_denied = said.absent & ~said.present & ~said.uncertain
        hedged = said.uncertain & ~said.present.any(axis=0)
        contradicted = np.where(is_answer, only_denied, said.present)
        by_class = {"hedged": hedged, "both ways": said.both_ways, "contradicted": contradicted}
        return {kind: np.logical_or.reduce(has_it) for kind, has_it in by_class.items()}

    def is_named(self, corpus: Corpus, rows: Array) -> Array:
        said = self._said(corpus, rows)
        return (said.present | said.absent | said.uncertain).any(axis=0)

    def _said(self, corpus: Corpus, rows: Array) -> Said:
        """With a row for each class."""
        by_class = [what_is_said(corpus, names) for names in self.names]
        return Said(*np.stack(by_class, axis=1)[:, :, rows])


def gain(probability: Array, answer: Array, shares: list[float]) -> Array:
    """What reading a report may add to another class's sensitivity: its probability over the class's share.

    A 1% chance of a finding that 2% have is worth as much as a 25% chance of one that half have.
    """
    relative = probability / np.maximum(shares, 1e-9)
    relative[np.arange(len(answer)), answer] = 0
    return relative.max(axis=1)


def low_confidence(probability: Array, answer: Array, cutoff: float) -> Array:
    return np.where(confidence(probability, answer) < cutoff, Reason.UNSURE, Reason.NONE).astype(np.int8)


def _share_to_aim_at(reports: int) -> float:
    return max(MOST_FLAGGED - MARGIN * np.sqrt(MOST_FLAGGED * (1 - MOST_FLAGGED) / reports), LEAST_AIMED_AT)
