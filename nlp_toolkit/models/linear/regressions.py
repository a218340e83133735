"""`lasso` and `logistic` (ridge): logistic regression on n-gram TF-IDF, tuned on held-out log loss."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from nlp_toolkit.features.ngrams import Ngrams, Ranking, tfidf, weighted
from nlp_toolkit.features.terms import Scheme, known_terms, terms_of
from nlp_toolkit.features.vocabulary import term_names
from nlp_toolkit.models.linear.solver import Path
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
        rankings = [Ranking(task.corpus, scheme, rows, task.patients) for rows, _ in checks]
        tried = (
            one for longest in range(1, grid.longest + 1) for one in cls._tune(task, grid, checks, rankings, longest)
        )
        _, longest, most, strength, held_scores = min(tried, key=lambda one: one[0])

        ranking = rankings[0] if checks[0][0] is task.rows else Ranking(task.corpus, scheme, task.rows, task.patients)
        columns, idf = ranking.top(most, longest)
        matrix = weighted(ranking.terms.select(task.rows, columns), idf).tocsc()
        paths = [Path(matrix, y, np.array([len(columns)]), cls.l1) for y in task.targets(task.rows).T]
        for path, cost in product(paths, grid.costs[: grid.costs.index(strength) + 1]):
            path.advance(cost, np.ones(1, bool))
        weights, intercepts = (
            np.vstack([path.weights for path in paths]).T,
            np.hstack([path.intercepts for path in paths]),
        )
        settings = {"C": strength, "vocabulary": most, "longest n-gram": longest}
        vocabulary = (term_names(task.corpus, scheme, columns), ranking.terms.keys[columns], idf, grid.longest)
        return cls(settings, *vocabulary, weights, intercepts), HeldOut(held, held_scores)

    @classmethod
    def _tune(
        cls, task: Task, grid: Grid, checks: list[tuple[Array, Array]], rankings: list[Ranking], longest: int
    ) -> Iterator[tuple[float, int, int, int, Array]]:
        """The held-out loss, the setting and its scores, for the best size at each C.

        Large values of C are by far the slowest to fit, so except in the full grid a size stops once its loss rises.
        """
        folds = []
        for (rows, held), ranking in zip(checks, rankings, strict=True):
            columns, idf = ranking.top(grid.sizes[-1], longest)
            train, test = (weighted(ranking.terms.select(part, columns), idf).tocsc() for part in (rows, held))
            sizes = np.minimum(grid.sizes, len(columns))
            folds.append(([Path(train, y, sizes, cls.l1) for y in task.targets(rows).T], test))
        targets = task.targets(np.concatenate([held for _, held in checks]))
        wanted, last = np.ones(len(grid.sizes), bool), np.inf
        for cost in grid.costs:
            for path in (path for paths, _ in folds for path in paths):
                path.advance(cost, wanted)
            scores = np.hstack([np.stack([path.scores(test) for path in paths], axis=-1) for paths, test in folds])
            loss = log_loss(scores, targets).sum(axis=(1, 2))
            best = np.where(wanted, loss, np.inf).argmin()
            yield loss[best], longest, grid.sizes[best], cost, scores[best]
            wanted, last = wanted & ((loss <= last) | (grid is FULL_GRID)), loss
            if not wanted.any():
                return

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
