"""N-gram TF-IDF, weighted as scikit-learn does it: raw counts, smoothed IDF, rows of unit length."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from nlp_toolkit.features.terms import MIX, Occurrences, stem_keys, terms_of
from nlp_toolkit.features.vocabulary import allowed_terms
from nlp_toolkit.kernels import kernel
from nlp_toolkit.text.corpus import Corpus

Array = np.ndarray


@dataclass(frozen=True)
class Ngrams:
    """Runs of up to `longest` stems within a sentence."""

    longest: int

    def find(self, corpus: Corpus, bounds: Array) -> Occurrences:
        return Occurrences(
            *_find(stem_keys(corpus), corpus.stem, corpus.sentence, corpus.identifier, bounds, self.longest)
        )

    def words(self, corpus: Corpus, first: Array, last: Array) -> Array:
        tokens = first[:, None] + np.arange(self.longest)
        return np.where(tokens <= last[:, None], corpus.stem[np.minimum(tokens, last[:, None])], -1)


class Ranking:
    """The allowed n-grams of some training reports, most frequent first. Any vocabulary is a prefix."""

    def __init__(self, corpus: Corpus, scheme: Ngrams, rows: Array, patients: Array) -> None:
        self.terms = terms_of(corpus, scheme)
        allowed = allowed_terms(corpus, scheme, rows, patients)
        order = np.argsort(-allowed.occurrences, kind="stable")
        self._columns = allowed.columns[order]
        self._idf = np.log((1 + len(rows)) / (1 + allowed.reports[order])) + 1
        self._extra_words = self.terms.last[self._columns] - self.terms.first[self._columns]

    def top(self, size: int, longest: int) -> tuple[Array, Array]:
        """The columns and their IDF."""
        chosen = np.flatnonzero(self._extra_words < longest)[:size]
        return self._columns[chosen], self._idf[chosen]


def weighted(counts: csr_array, idf: Array) -> csr_array:
    return csr_array((counts.data * idf[counts.indices], counts.indices, counts.indptr), counts.shape)


def unit_rows(matrix: csr_array) -> csr_array:
    squares = csr_array((matrix.data**2, matrix.indices, matrix.indptr), matrix.shape)
    lengths = np.sqrt(squares @ np.ones(matrix.shape[1]))
    return csr_array(
        (matrix.data / lengths.repeat(np.diff(matrix.indptr)), matrix.indices, matrix.indptr), matrix.shape
    )


def tfidf(corpus: Corpus, scheme: Ngrams, rows: Array, keys: Array, idf: Array) -> csr_array:
    terms = terms_of(corpus, scheme)
    return unit_rows(weighted(terms.select(rows, terms.columns(keys)), idf))


@kernel()
def _find(
    keys: Array, stem: Array, sentence: Array, identifier: Array, bounds: Array, longest: int
) -> tuple[Array, ...]:
    most = (bounds[-1] - bounds[0]) * longest
    key, first, last = np.empty(most, np.uint64), np.empty(most, np.int32), np.empty(most, np.int32)
    touched, ends, count = np.empty(most, np.bool_), np.zeros(len(bounds), np.int64), 0
    for report in range(len(bounds) - 1):
        for i in range(bounds[report], bounds[report + 1]):
            so_far, inside = np.uint64(0), False
            for j in range(i, min(i + longest, bounds[report + 1])):
                if sentence[j] != sentence[i]:
                    break
                so_far, inside = so_far * MIX + keys[stem[j]], inside or identifier[j]
                key[count], first[count], last[count], touched[count] = so_far, i, j, inside
                count += 1
        ends[report + 1] = count
    return key[:count], first[:count], last[:count], touched[:count], ends
