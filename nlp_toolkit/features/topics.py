"""What reports are about: latent semantic dimensions, learned without labels."""

from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b

import numpy as np
from scipy.sparse import csr_array

from nlp_toolkit.arrays import Floats, Ints, Keys
from nlp_toolkit.features.ngrams import Ngrams, Ranking, unit_rows
from nlp_toolkit.features.terms import terms_of
from nlp_toolkit.text.corpus import Corpus

WORDS = Ngrams(1)
STEMS = 5000  # the most frequent; rarer ones say little about a topic
BROAD = 25  # leading dimensions, which are used twice so that a few labels lean on them
FINE = 100  # all the dimensions
IDF_POWER = 1.25  # rare words, which name findings, weigh a little more than in plain TF-IDF
SMALLEST_LENGTH = 1e-6  # keeps a report with no known word from dividing by zero

# The randomised SVD (Halko et al. 2011). Topics need not be exact, so it stops early.
OVERSAMPLES = 20
POWER_ITERATIONS = 2
ROUNDING_LEVEL = 1e-3  # of the largest singular value; only rounding supports a direction below this


@dataclass(frozen=True, eq=False)
class Topics:
    keys: Keys
    idf: Floats
    directions: Floats  # stem by dimension

    @cached_property
    def digest(self) -> bytes:
        """Equal for the labels of one study, which then share the work of placing reports."""
        return blake2b(b"".join(part.tobytes() for part in (self.keys, self.idf, self.directions))).digest()

    def words(self, corpus: Corpus, rows: Ints) -> csr_array:
        """Sublinear TF-IDF."""
        terms = terms_of(corpus, WORDS)
        counts = terms.select(rows, terms.columns(self.keys))
        counts.data = (1 + np.log(counts.data)) * self.idf[counts.indices]
        return unit_rows(counts)

    def place(self, words: csr_array) -> tuple[Floats, Floats]:
        """Each report among the broad dimensions and then among all, at unit length; and the lengths divided by."""
        fine = words @ self.directions
        broad = fine[:, :BROAD]
        broad_length = _divisor(broad)
        fine_length = _divisor(fine)
        return np.hstack([broad / broad_length, fine / fine_length]), np.hstack([broad_length, fine_length])


def _divisor(coordinates: Floats) -> Floats:
    """What leaves each row with a squared length of a half, so that the broad and fine parts add up to one."""
    return np.linalg.norm(coordinates, axis=1, keepdims=True) * 2**0.5 + SMALLEST_LENGTH


def learn_topics(corpus: Corpus, rows: Ints, patients: Ints) -> Topics:
    ranking = Ranking(corpus, WORDS, rows, patients)
    columns, plain_idf = ranking.top(STEMS, longest=1)
    keys = ranking.terms.keys[columns]
    idf = (plain_idf**IDF_POWER).astype(np.float32)
    directions = np.zeros((len(keys), FINE), np.float32)
    if len(keys):
        words = Topics(keys, idf, directions).words(corpus, rows)
        found = _leading_directions(words)
        directions[:, : found.shape[1]] = found
    return Topics(keys, idf, directions)


def _leading_directions(words: csr_array) -> Floats:
    """Stem by dimension. A small corpus has fewer than FINE dimensions."""
    from sklearn.utils.extmath import randomized_svd  # imported late, because only training needs it

    _, singular_values, directions = randomized_svd(
        words,
        n_components=FINE,
        n_oversamples=OVERSAMPLES,
        n_iter=POWER_ITERATIONS,
        power_iteration_normalizer="none",  # so few iterations need none in double precision
        transpose=False,
        random_state=0,
    )
    return directions[singular_values > ROUNDING_LEVEL * singular_values[0]].T
