"""What reports are about: latent semantic dimensions, learned without labels."""

from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b

import numpy as np
from scipy.linalg import lu, qr
from scipy.sparse import csr_array

from nlp_toolkit.features.ngrams import Ngrams, Ranking, unit_rows
from nlp_toolkit.features.terms import terms_of
from nlp_toolkit.text.corpus import Corpus

Array = np.ndarray
STEMS, BROAD, FINE = 5000, 25, 100
WORDS = Ngrams(1)


@dataclass(frozen=True, eq=False)
class Topics:
    keys: Array
    idf: Array
    directions: Array  # stem by dimension

    @cached_property
    def digest(self) -> bytes:
        """Equal for the labels of one study, which then share the work of placing reports."""
        return blake2b(b"".join(part.tobytes() for part in (self.keys, self.idf, self.directions))).digest()

    def words(self, corpus: Corpus, rows: Array) -> csr_array:
        """Sublinear TF-IDF."""
        terms = terms_of(corpus, WORDS)
        counts = terms.select(rows, terms.columns(self.keys))
        counts.data = (1 + np.log(counts.data)) * self.idf[counts.indices]
        return unit_rows(counts)

    def place(self, words: csr_array) -> tuple[Array, Array]:
        """Each report among the broad dimensions and then among all, at unit length; and the lengths divided by."""
        fine = words @ self.directions
        lengths = np.stack([np.linalg.norm(fine[:, :size], axis=1) for size in (BROAD, FINE)], axis=1) * 2**0.5 + 1e-6
        return np.hstack([fine[:, :BROAD] / lengths[:, :1], fine / lengths[:, 1:]]), lengths


def learn_topics(corpus: Corpus, rows: Array, patients: Array) -> Topics:
    ranking = Ranking(corpus, WORDS, rows, patients)
    columns, idf = ranking.top(STEMS, 1)
    keys, idf = ranking.terms.keys[columns], (idf**1.25).astype(np.float32)
    directions = np.zeros((len(keys), FINE), np.float32)
    if len(keys):
        found = _leading_directions(Topics(keys, idf, directions).words(corpus, rows))
        directions[:, : found.shape[1]] = found
    return Topics(keys, idf, directions)


def _leading_directions(matrix: csr_array) -> Array:
    """A randomised SVD (Halko et al. 2011), without directions that only rounding supports."""
    basis = np.random.default_rng(0).standard_normal((matrix.shape[1], FINE + 20), np.float32)
    for _ in range(2):
        basis = matrix.T @ lu(matrix @ basis, permute_l=True)[0]
    vectors, values, _ = np.linalg.svd(matrix.T @ qr(matrix @ basis, mode="economic")[0], full_matrices=False)
    return vectors[:, values > 1e-3 * values[0]][:, :FINE]
