"""Whether a report is like those that a model learned from. Its probability cannot tell: that rests on known words.

Two things are measured: how much of the report's ordinary language is new, and how much of the training reports'
usual language it has. Another hospital's reports add new words, and keep the usual ones. Names, abbreviations and a
scanner's noise are in no dictionary, and so count for neither.
"""

from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from nlp_toolkit.features.ngrams import Ngrams
from nlp_toolkit.features.vocabulary import allowed_terms, term_names
from nlp_toolkit.kernels import kernel
from nlp_toolkit.models.task import Task, at_most
from nlp_toolkit.text.corpus import Corpus

Array = np.ndarray
TOO_FAR = 3.25  # both measures together, each in units of its spread among the training reports
LEAST_SPREADS = (0.08, 0.25)  # so that very uniform training reports do not make every other one strange
NEW_WORDS_ALLOWED = 6  # as many as another hospital's header and signature bring
MOST_STRANGE = 0.015  # of the training reports themselves; where they vary widely, TOO_FAR gives way to this
STUB_SHARE = 0.05  # of the usual language that a typical report has
REFERENCE_REPORTS = 2000  # are enough to give a median and a spread


class _Counts(NamedTuple):
    """One value for each report."""

    tokens: Array
    ordinary: Array  # tokens that are in the dictionary
    new: Array  # of those, the ones that training did not have
    usual: Array  # over its distinct words, the sum of their squared shares of the training reports

    @property
    def strangeness(self) -> Array:
        """A row for each measure, on a scale that evens out its spread. The added constants steady short reports."""
        novelty = np.arcsin(np.sqrt(np.maximum(self.new - NEW_WORDS_ALLOWED, 0) / (self.ordinary + 5)))
        lack = -np.log(self.usual + 0.05)
        return np.stack([novelty, lack])


@dataclass(frozen=True, eq=False)
class Familiarity:
    stems: list[str]
    shares: Array  # of the labelled reports, for each stem
    medians: list[float]  # of the two measures among them
    spreads: list[float]
    typical_usual: float
    too_far: float
    share_unlike: float  # how many ordinary reports it is expected to flag

    @classmethod
    def fit(cls, task: Task) -> Self:
        corpus = task.corpus
        allowed = allowed_terms(corpus, Ngrams(1), task.rows, task.patients)
        stems = term_names(corpus, Ngrams(1), allowed.columns)
        # Each training report is judged as if it were new: by the words that two other patients have.
        shares_without_it = np.where(allowed.patients > 2, (allowed.reports - 1) / max(len(task.rows) - 1, 1), 0)
        counts = _count(corpus, at_most(task.rows, REFERENCE_REPORTS, 0), pd.Index(stems), shares_without_it)
        medians, one_sd_above = np.quantile(counts.strangeness, [0.5, 0.84], axis=1)
        spreads = np.maximum(one_sd_above - medians, LEAST_SPREADS)
        shares = (allowed.reports / len(task.rows)).astype(np.float32)
        distance = ((counts.strangeness - np.c_[medians]) / np.c_[spreads]).sum(axis=0)
        too_far = max(TOO_FAR, float(np.quantile(distance, 1 - MOST_STRANGE, method="lower")))
        typical_usual = float(np.median(counts.usual))
        unlike = (distance > too_far) | (counts.usual < STUB_SHARE * typical_usual)
        return cls(stems, shares, medians.tolist(), spreads.tolist(), typical_usual, too_far, float(unlike.mean()))

    def unlike(self, corpus: Corpus, rows: Array, named: Array) -> Array:
        """A report that is `named`, in that it speaks of the finding, may be as short as it likes."""
        key = (self._digest, rows.tobytes())  # equal for labels that were trained on the same reports
        counts = corpus.remember(key, lambda: _count(corpus, rows, self._index, self.shares))
        novelty, lack = (counts.strangeness - np.c_[self.medians]) / np.c_[self.spreads]
        stub = counts.usual < STUB_SHARE * self.typical_usual
        in_known_words = 2 * (counts.ordinary - counts.new) >= counts.tokens
        brevity_excused = named & in_known_words
        lack = np.where(brevity_excused, np.minimum(lack, 0), lack)
        return (novelty + lack > self.too_far) | (stub & ~brevity_excused)

    @cached_property
    def _index(self) -> pd.Index:
        return pd.Index(self.stems)

    @cached_property
    def _digest(self) -> bytes:
        return blake2b(" ".join(self.stems).encode() + self.shares.tobytes()).digest()


def _count(corpus: Corpus, rows: Array, stems: pd.Index, shares: Array) -> _Counts:
    share_of_stem = np.r_[shares, 0.0][stems.get_indexer(corpus.stems)]
    found = _count_words(corpus.bounds, corpus.stem, corpus.ordinary, rows.astype(np.int64), share_of_stem)
    return _Counts(np.diff(corpus.bounds)[rows], *found)


@kernel()
def _count_words(bounds: Array, stem: Array, is_ordinary: Array, rows: Array, share: Array) -> tuple[Array, ...]:
    ordinary = np.zeros(len(rows))
    new = np.zeros(len(rows))
    usual = np.zeros(len(rows))
    last_seen_in = np.full(len(share), -1)
    for place, row in enumerate(rows):
        for token in range(bounds[row], bounds[row + 1]):
            if is_ordinary[token]:
                word = stem[token]
                ordinary[place] += 1
                new[place] += share[word] == 0
                if last_seen_in[word] != place:
                    usual[place] += share[word] ** 2
                    last_seen_in[word] = place
    return ordinary, new, usual
