"""Which answers a person should check, and why. docs/methods.md explains each rule."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np

from nlp_toolkit.arrays import Bools, Floats, Ints
from nlp_toolkit.features.mentions import Name
from nlp_toolkit.models.calibration import confidence
from nlp_toolkit.models.wording import Said, what_is_said
from nlp_toolkit.text.corpus import Corpus

MOST_FLAGGED = 0.048  # of reports, to stay under 5%, unless the accuracy that was asked for needs more
MARGIN = 1.0  # standard errors by which the share flagged in training stays under that
LEAST_FOR_MISSES = 0.015  # of reports: the likeliest misses are read however much else is flagged
LEAST_AIMED_AT = 0.025  # of reports, however few there are to judge by
LEAST_GAIN = 0.02  # a report that promises less than this is not worth reading, even with time to spare
OFTEN_WRONG = 0.2  # a wording whose answers are wrong this often is flagged, however common it is
SMALLEST_SHARE = 1e-9  # stands in for that of a class with no training reports, so that nothing is divided by zero


class Reason(IntEnum):
    """Why an answer is flagged, gravest first."""

    NONE = 0
    EMPTY = 1
    UNLIKE_TRAINING = 2
    HEDGED = 3
    CONFLICTING = 4
    UNSURE = 5

    @property
    def in_words(self) -> str:
        return "" if self is Reason.NONE else self.name.lower().replace("_", " ")


REASON_NAMES = np.array([reason.in_words for reason in Reason])


class Answers(NamedTuple):
    rows: Ints  # positions in the corpus
    probability: Floats  # report by class
    answer: Ints
    reason: Ints  # a `Reason` for each

    @property
    def review(self) -> Bools:
        return self.reason != Reason.NONE

    @classmethod
    def join(cls, parts: list["Answers"]) -> "Answers":
        """In the order of their rows."""
        rows = np.concatenate([part.rows for part in parts])
        probability = np.concatenate([part.probability for part in parts])
        answer = np.concatenate([part.answer for part in parts])
        reason = np.concatenate([part.reason for part in parts])
        return cls(rows, probability, answer, reason).where(np.argsort(rows))

    def where(self, chosen: Bools | Ints) -> "Answers":
        return Answers(self.rows[chosen], self.probability[chosen], self.answer[chosen], self.reason[chosen])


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
        truth: Ints,
        reserved: float,
    ) -> Self:
        """From `answers` on reports that the model did not learn from, flagged so far for low confidence.

        `truth` is -1 for those with no label, which only show how much would be flagged. The share `reserved` is
        for reports unlike those in training.
        """
        allowed = _share_to_aim_at(len(truth)) - reserved
        allowed_for_a_wording = allowed - LEAST_FOR_MISSES / 2
        has_label = truth >= 0
        is_wrong = has_label & (answers.answer != truth)
        flagged = answers.review
        wordings = []
        for kind, has_wording in cls(names, [], None).doubtful_wordings(corpus, answers).items():
            newly_flagged = (has_wording & ~flagged).mean()
            judged = (has_wording & has_label).sum()
            wrong = (has_wording & is_wrong).sum()
            often_wrong = wrong >= OFTEN_WRONG * (judged + 1)  # the 1 keeps none of none from counting
            if newly_flagged <= allowed_for_a_wording or often_wrong:
                wordings.append(kind)
                flagged = flagged | has_wording

        gains = gain(answers.probability, answers.answer, shares)
        return cls(names, wordings, _gain_cutoff(gains, flagged, allowed))

    def apply(self, shares: list[float], corpus: Corpus, answers: Answers) -> Answers:
        """Add this rule's flags. A doubtful wording is the reason for any flag that comes with it."""
        wordings = self.doubtful_wordings(corpus, answers)
        flagged = answers.review
        for kind in self.wordings:
            flagged |= wordings[kind]
        if self.gain_cutoff is not None:
            flagged |= gain(answers.probability, answers.answer, shares) > self.gain_cutoff
        reasons = {
            Reason.NONE: ~flagged,
            Reason.EMPTY: answers.reason == Reason.EMPTY,
            Reason.UNLIKE_TRAINING: answers.reason == Reason.UNLIKE_TRAINING,
            Reason.HEDGED: wordings["hedged"],
            Reason.CONFLICTING: wordings["contradicted"] | wordings["both ways"],
        }
        first_that_holds = np.select(list(reasons.values()), list(reasons), default=Reason.UNSURE)
        return answers._replace(reason=first_that_holds.astype(np.int8))

    def doubtful_wordings(self, corpus: Corpus, answers: Answers) -> dict[str, Bools]:
        """For each kind of wording, the reports that have it.

        A report contradicts its answer if it only denies that class, or asserts another.
        """
        said = self._said(corpus, answers.rows)
        classes = np.arange(len(self.names))
        is_answer = classes[:, None] == answers.answer
        asserts_no_class = ~said.present.any(axis=0)
        only_denied = said.absent & ~said.present & ~said.uncertain
        contradicted = np.where(is_answer, only_denied, said.present)
        return {
            "hedged": said.uncertain.any(axis=0) & asserts_no_class,
            "both ways": np.logical_or.reduce(said.both_ways),
            "contradicted": np.logical_or.reduce(contradicted),
        }

    def is_named(self, corpus: Corpus, rows: Ints) -> Bools:
        """Whether each report names any class, whatever it says of it."""
        said = self._said(corpus, rows)
        return np.logical_or.reduce(said.present | said.absent | said.uncertain)

    def _said(self, corpus: Corpus, rows: Ints) -> Said:
        """Class by report."""
        by_class = [what_is_said(corpus, names) for names in self.names]
        return Said(
            present=np.stack([said.present[rows] for said in by_class]),
            absent=np.stack([said.absent[rows] for said in by_class]),
            uncertain=np.stack([said.uncertain[rows] for said in by_class]),
            both_ways=np.stack([said.both_ways[rows] for said in by_class]),
        )


def gain(probability: Floats, answer: Ints, shares: list[float]) -> Floats:
    """What reading a report may add to another class's sensitivity: its probability over the class's share.

    A 1% chance of a finding that 2% have is worth as much as a 25% chance of one that half have.
    """
    relative = probability / np.maximum(shares, SMALLEST_SHARE)
    relative[np.arange(len(answer)), answer] = 0
    return relative.max(axis=1)


def low_confidence(probability: Floats, answer: Ints, cutoff: float) -> Ints:
    """A `Reason` for each answer, by its probability alone."""
    is_unsure = confidence(probability, answer) < cutoff
    return np.where(is_unsure, Reason.UNSURE, Reason.NONE).astype(np.int8)


def _gain_cutoff(gains: Floats, flagged: Bools, allowed: float) -> float:
    """Low enough to use what is left of the `allowed` share, and in any case to take in the likeliest misses."""
    spare_share = max(allowed - flagged.mean(), 0)
    gains_still_to_get = np.where(flagged, 0, gains)
    to_use_spare_share = np.quantile(gains_still_to_get, 1 - spare_share, method="higher")
    to_read_likeliest_misses = np.quantile(gains, 1 - LEAST_FOR_MISSES, method="higher")
    cutoff = float(min(to_use_spare_share, to_read_likeliest_misses))
    return max(cutoff, LEAST_GAIN)


def _share_to_aim_at(reports: int) -> float:
    standard_error = np.sqrt(MOST_FLAGGED * (1 - MOST_FLAGGED) / reports)
    return max(MOST_FLAGGED - MARGIN * standard_error, LEAST_AIMED_AT)
