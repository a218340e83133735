"""`mlp`: one small hidden layer on n-gram TF-IDF, stopped early."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Self

import numpy as np

from nlp_toolkit.features.ngrams import Ngrams, Ranking, tfidf
from nlp_toolkit.features.vocabulary import term_names
from nlp_toolkit.models.linear.regressions import DEFAULT_GRID, TfidfModel
from nlp_toolkit.models.task import HeldOut, Task, log_loss, stop_early
from nlp_toolkit.text.corpus import Corpus

Array = np.ndarray
VOCABULARY, LONGEST, UNITS = 2000, 2, 32


@dataclass(frozen=True, eq=False)
class Perceptron(TfidfModel):
    hidden_weights: Array
    hidden_intercepts: Array
    weights: Array
    intercepts: Array

    @classmethod
    def fit(cls, task: Task) -> tuple[Self, HeldOut]:
        from sklearn.neural_network import MLPClassifier

        (rows, held), scheme = task.checks()[0], Ngrams(DEFAULT_GRID.longest)
        ranking = Ranking(task.corpus, scheme, rows, task.patients)
        columns, idf = ranking.top(VOCABULARY, LONGEST)
        keys, names = ranking.terms.keys[columns], term_names(task.corpus, scheme, columns)
        if not len(keys):  # scikit-learn needs a column
            keys, idf, names = np.zeros(1, np.uint64), np.ones(1), [""]
        train, test = (tfidf(task.corpus, scheme, part, keys, idf) for part in (rows, held))
        random = np.random.RandomState(task.seed)
        network = MLPClassifier((UNITS,), learning_rate_init=0.005, batch_size=min(32, len(rows)), random_state=random)
        targets = task.targets(rows).astype(int)
        y, classes = (targets, np.arange(targets.shape[1])) if targets.shape[1] > 1 else (targets[:, 0], [0, 1])

        def layers() -> list[Array]:
            return deepcopy(
                [array for layer in zip(network.coefs_, network.intercepts_, strict=True) for array in layer]
            )

        def epoch() -> float:
            network.partial_fit(train, y, classes=classes)
            return log_loss(_forward(test, *layers()), task.targets(held)).mean()

        best, epochs = stop_early(epoch, layers, most=100, patience=5)
        model = cls(
            {"vocabulary": VOCABULARY, "units": UNITS, "epochs": epochs}, names, keys, idf, scheme.longest, *best
        )
        return model, HeldOut(held, model.scores(task.corpus, held))

    def scores(self, corpus: Corpus, rows: Array) -> Array:
        layers = (self.hidden_weights, self.hidden_intercepts, self.weights, self.intercepts)
        return _forward(self.features(corpus, rows), *layers)


def _forward(features: Array, hidden: Array, hidden_intercepts: Array, weights: Array, intercepts: Array) -> Array:
    return np.maximum(features @ hidden + hidden_intercepts, 0) @ weights + intercepts
