"""`lasso` and `logistic` (ridge): logistic regression on n-gram TF-IDF, tuned on held-out log loss."""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from nlp_toolkit.features.ngrams import Ngrams, Ranking, tfidf, weighted
from nlp_toolkit.features.terms import Scheme, known_terms, terms_of
from nlp_toolkit.features.vocabulary import term_names
from nlp_toolkit.models.solver import fit_grid, score_grid
from nlp_toolkit.models.task import Evidence, HeldOut, Task, log_loss
from nlp_toolkit.text.corpus import Corpus

Array = np.ndarray


class Grid(NamedTuple):
    costs: tuple[int, ...]
    sizes: tuple[int, ...]
    longest: int


DEFAULT_GRID = Grid((1, 2, 4, 8, 16, 32), (100, 250, 500, 1000, 1500, 2000), 3)
FULL_GRID = Grid((1, 2, 3, 5, 10), (100, 250, 500, 1000, 1500, 2000, 2500), 4)


@dataclass(frozen=True, eq=False)
class TfidfModel:
    settings: dict[str, Any]
    terms: list[str]
    keys: Array
    idf: Array
    counted: int  # the longest n-gram that tuning counted; reusing it saves counting again

    def features(self, corpus: Corpus, rows: Array) -> Any:
        return tfidf(corpus, Ngrams(self.counted), rows, self.keys, self.idf)

    @property
    def vocabularies(self) -> list[tuple[bool, Scheme, Array]]:
        return [(False, Ngrams(self.counted), self.keys)]

    def knows(self, corpus: Corpus, rows: Array) -> Array:
        return np.diff(self.features(corpus, rows).indptr) > 0


@dataclass(frozen=True, eq=False)
class Lasso(TfidfModel):
    weights: Array  # term by head
    intercepts: Array
    l1: ClassVar[bool] = True

    @classmethod
    def fit(cls, task: Task) -> tuple[Self, HeldOut]:
        grid = FULL_GRID if task.grid and cls.l1 else DEFAULT_GRID
        scheme, checks = Ngrams(grid.longest), task.checks()
        held = np.concatenate([rows for _, rows in checks])
        lowest, chosen = np.inf, (0, 0, 0, np.zeros(0))
        rankings = [Ranking(task.corpus, scheme, rows, task.patients) for rows, _ in checks]
        for longest in range(1, grid.longest + 1):
            parts = [
                cls._try(task, grid, ranking, longest, *check) for ranking, check in zip(rankings, checks, strict=True)
            ]
            scores = np.concatenate(parts, axis=2)
            loss = log_loss(scores, task.targets(held)).sum(axis=(2, 3))
            size, cost = np.unravel_index(loss.argmin(), loss.shape)
            if loss.min() < lowest:
                lowest, chosen = loss.min(), (longest, grid.sizes[size], grid.costs[cost], scores[size, cost])
        longest, most, strength, held_scores = chosen

        ranking = rankings[0] if checks[0][0] is task.rows else Ranking(task.corpus, scheme, task.rows, task.patients)
        columns, idf = ranking.top(most, longest)
        matrix = weighted(ranking.terms.select(task.rows, columns), idf).tocsc()
        path = np.array([cost for cost in grid.costs if cost <= strength])
        fits = [fit_grid(matrix, y, np.array([len(columns)]), path, cls.l1) for y in task.targets(task.rows).T]
        weights, intercepts = (np.stack([part[0, -1] for part in parts], axis=-1) for parts in zip(*fits, strict=True))
        settings = {"C": strength, "vocabulary": most, "longest n-gram": longest}
        vocabulary = (term_names(task.corpus, scheme, columns), ranking.terms.keys[columns], idf, grid.longest)
        return cls(settings, *vocabulary, weights, intercepts), HeldOut(held, held_scores)

    @classmethod
    def _try(cls, task: Task, grid: Grid, ranking: Ranking, longest: int, rows: Array, held: Array) -> Array:
        """Held-out log odds by size, cost, report and head."""
        columns, idf = ranking.top(grid.sizes[-1], longest)
        sizes, same_as = np.unique(np.minimum(grid.sizes, len(columns)), return_inverse=True)
        train, test = (weighted(ranking.terms.select(part, columns), idf).tocsc() for part in (rows, held))
        fits = (fit_grid(train, y, sizes, np.array(grid.costs), cls.l1) for y in task.targets(rows).T)
        return np.stack([score_grid(test, sizes, *fit) for fit in fits], axis=-1)[same_as]

    def scores(self, corpus: Corpus, rows: Array) -> Array:
        return self.features(corpus, rows) @ self.weights + self.intercepts

    def influence(self) -> Array:
        return self.weights

    def evidence(self, corpus: Corpus) -> Evidence:
        scheme = Ngrams(self.counted)
        found, terms = known_terms(corpus, scheme, self.keys), terms_of(corpus, scheme)
        counts = weighted(terms.select(np.arange(len(corpus)), terms.columns(self.keys)), self.idf)
        value = self.idf[found.term] / np.sqrt(counts.power(2).sum(axis=1))[corpus.report_of(found.first)]
        return Evidence(found.first, found.last, self.weights[found.term] * value[:, None], corpus)


class Logistic(Lasso):
    l1 = False
