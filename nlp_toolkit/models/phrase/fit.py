"""How `phrase` learns its weights."""

from typing import NamedTuple

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from nlp_toolkit.features.mentions import is_like, mentioned
from nlp_toolkit.features.phrases import Phrases, with_pieces
from nlp_toolkit.features.terms import terms_of
from nlp_toolkit.features.topics import Topics, learn_topics
from nlp_toolkit.features.vocabulary import allowed_terms
from nlp_toolkit.models.task import MOST_UNLABELLED, Task, at_most
from nlp_toolkit.models.wording import class_names
from nlp_toolkit.text.corpus import Corpus

Array = np.ndarray
KEPT = 2000  # phrases for each head
# Prior variances, beside 1 for all phrases together.
TOPICS, WORDS, NAME, NOISE = 2.0, 1.0, 1.0, 0.8
# A phrase's share of its block starts lower if it is a pair, marked or rare, and higher if it has a word of the name.
PAIR, MARKED, RARE_BELOW, NAMED = 0.3, 0.15, 20, 20
NAME_START = np.array([0.1, 0.3])  # what a partial and a whole mention add before any label is seen
LOG_ODDS = 9  # turns a fitted share into rough log odds, for calibration to finish


class Weights(NamedTuple):
    columns: Array  # of the corpus's phrases
    phrases: Array
    words: Array
    topics: Array
    names: Array
    intercepts: Array


class _Background(NamedTuple):
    """What is learned without labels, and so is shared by all labels and inner folds."""

    topics: Topics
    columns: Array
    words: Array
    prior: Array


class Learner:
    def __init__(self, task: Task) -> None:
        self.task, self.corpus = task, with_pieces(task.corpus)
        self.read = np.union1d(task.rows, task.unlabelled)
        self.topics, self._columns, words, self._prior = self.corpus.remember(
            ("background", self.read.tobytes()), lambda: _background(self.corpus, self.read, task.patients)
        )
        self._terms = terms_of(self.corpus, Phrases())
        self.names, hints = class_names(task.label, task.keywords, self.corpus.rules)
        self._mentions = np.hstack([mentioned(self.corpus, names) for names in self.names])
        self._named = []  # for each head, how many words of its names each phrase has
        for head in task.heads:
            own = self.names if len(task.heads) == 1 else [self.names[head]]
            stems = {word for names in (*own, hints) for name in names for word in name}
            like = np.any([np.zeros(len(self.corpus.stems)), *(is_like(self.corpus, word) for word in stems)], axis=0)
            self._named.append(np.r_[like, False].astype(np.int8)[words.T].sum(axis=0, dtype=np.int8))

    def fit(self, rows: Array) -> Weights:
        targets, words = self.task.targets(rows).astype(np.float32), self.topics.words(self.corpus, rows)
        topics = self.topics.place(words)[0]
        difficulty = np.maximum(targets, _left_out(topics, targets).clip(0, 1)) + 0.02
        fits = []
        for number, (head, y) in enumerate(zip(self.task.heads, targets.T, strict=True)):
            columns, variance = self._relevant(rows, y, difficulty[:, number], self._named[number])
            phrases = self._terms.select(rows, columns)
            phrases.data[:] = 1
            share = phrases.mean(axis=0)
            variance /= variance @ (share * (1 - share)) or 1
            side = np.eye(len(self.names))[head] - np.eye(len(self.names))[0] * (len(self.names) == 2)
            start, names = np.outer(side, NAME_START).ravel(), self._mentions[rows].astype(np.float32)
            blocks = [(phrases, variance), (words, WORDS), (topics, TOPICS), (names, NAME * (start != 0))]
            weights, intercept = _ridge(blocks, y - names @ start)
            fits.append((columns, *weights[:3], weights[3] + start, intercept - 0.5))
        chosen, phrases, *rest = zip(*fits, strict=True)
        columns = np.unique(np.concatenate(chosen))
        table = np.zeros((len(columns), len(fits)))
        for head, (own, values) in enumerate(zip(chosen, phrases, strict=True)):
            table[columns.searchsorted(own), head] = values
        parts = (table, *(np.stack(part, axis=-1) for part in rest))
        return Weights(columns, *((LOG_ODDS * part).astype(np.float32) for part in parts))

    def _relevant(self, rows: Array, y: Array, difficulty: Array, named: Array) -> tuple[Array, Array]:
        """Phrases by their squared correlation with the label, among the reports that topics alone do not settle."""
        weight = difficulty / difficulty.sum()
        having, both = self._terms.totals(rows, np.stack([weight, weight * y], axis=1))[self._columns].T
        share = weight @ y
        squared = (both - having * share) ** 2 / ((having * (1 - having) + 0.02) * (share * (1 - share) + 1e-9))
        variance = (squared + 0.05 * (named > 0)) * self._prior * (1 + NAMED * named) * (having > 0)
        best = np.flatnonzero(variance > np.partition(np.r_[np.zeros(KEPT + 1), variance], -KEPT - 1)[-KEPT - 1])
        return self._columns[best], variance[best]


def _background(corpus: Corpus, rows: Array, patients: Array) -> _Background:
    terms, allowed = terms_of(corpus, Phrases()), allowed_terms(corpus, Phrases(), rows, patients)
    places = (corpus, terms.first[allowed.columns], terms.last[allowed.columns])
    words = Phrases().words(*places)
    prior = np.where(words[:, 1] < 0, 1, PAIR) * np.where(Phrases().marks(*places), MARKED, 1)
    prior *= allowed.reports / (allowed.reports + RARE_BELOW)
    topics = learn_topics(corpus, at_most(rows, MOST_UNLABELLED, 0), patients)
    return _Background(topics, allowed.columns, words, prior.astype(np.float32))


def _left_out(features: Array, targets: Array) -> Array:
    """Leave-one-out predictions of a ridge regression."""
    centred = (features - features.mean(axis=0)).astype(float)
    solved = centred @ np.linalg.inv(centred.T @ centred + 0.3 * np.eye(centred.shape[1]))
    leverage = np.minimum((solved * centred).sum(axis=1) + 1 / len(targets), 0.999)
    return targets - (targets - targets.mean(axis=0) - solved @ (centred.T @ targets)) / (1 - leverage[:, None])


def _ridge(blocks: list[tuple], y: Array) -> tuple[list[Array], float]:
    """Each block is a matrix and its columns' prior variances. Conjugate gradients keep the cost linear in reports."""
    blocks = [(matrix, matrix.T, np.float32(variance)) for matrix, variance in blocks]

    def weights(dual: Array) -> list[Array]:
        return [variance * (flipped @ dual) for _, flipped, variance in blocks]

    def fitted(dual: Array) -> Array:
        return np.sum([block[0] @ own for block, own in zip(blocks, weights(dual), strict=True)], axis=0)

    def apply(dual: Array) -> Array:
        product = fitted(dual - dual.mean())
        return product - product.mean() + np.float32(NOISE) * dual

    target = (y - y.mean()).astype(np.float32)
    dual = cg(LinearOperator((len(y), len(y)), apply, dtype=np.float32), target, rtol=1e-3, maxiter=100)[0]
    dual -= dual.mean()
    return weights(dual), float((y - fitted(dual)).mean())
