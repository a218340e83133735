"""`mlp`: one small hidden layer on n-gram TF-IDF, stopped early."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Self

import numpy as np

from nlp_toolkit.arrays import Floats, Ints
from nlp_toolkit.features.ngrams import Ngrams, Ranking, tfidf
from nlp_toolkit.features.vocabulary import term_names
from nlp_toolkit.models.linear.regressions import DEFAULT_GRID, TfidfModel
from nlp_toolkit.models.task import HeldOut, Task, log_loss, stop_early
from nlp_toolkit.text.corpus import Corpus

# A small network, because it learns from a few hundred reports.
VOCABULARY = 2000
LONGEST = 2  # words in an n-gram
UNITS = 32
BATCH = 32
LEARNING_RATE = 0.005  # above scikit-learn's, since an epoch has few steps
EPOCHS = 100  # at most
PATIENCE = 5  # epochs without a gain


@dataclass(frozen=True, eq=False)
class Perceptron(TfidfModel):
    hidden_weights: Floats
    hidden_intercepts: Floats
    weights: Floats
    intercepts: Floats

    @classmethod
    def fit(cls, task: Task) -> tuple[Self, HeldOut]:
        from sklearn.neural_network import MLPClassifier

        rows, held = task.checks()[0]
        scheme = Ngrams(DEFAULT_GRID.longest)  # which the regressions have counted already
        ranking = Ranking(task.corpus, scheme, rows, task.patients)
        columns, idf = ranking.top(VOCABULARY, LONGEST)
        keys = ranking.terms.keys[columns]
        names = term_names(task.corpus, scheme, columns)
        if not len(keys):  # scikit-learn needs a column
            keys = np.zeros(1, np.uint64)
            idf = np.ones(1)
            names = [""]
        train = tfidf(task.corpus, scheme, rows, keys, idf)
        test = tfidf(task.corpus, scheme, held, keys, idf)

        y = task.targets(rows).astype(int)
        classes = np.arange(len(task.label.classes))
        if len(task.heads) == 1:
            y = y[:, 0]
        network = MLPClassifier(
            (UNITS,),
            learning_rate_init=LEARNING_RATE,
            batch_size=min(BATCH, len(rows)),
            random_state=np.random.RandomState(task.seed),
        )

        def layers() -> list[Floats]:
            return deepcopy([network.coefs_[0], network.intercepts_[0], network.coefs_[1], network.intercepts_[1]])

        def epoch() -> float:
            network.partial_fit(train, y, classes=classes)
            return log_loss(_forward(test, *layers()), task.targets(held)).mean()

        best, epochs = stop_early(epoch, layers, EPOCHS, PATIENCE)
        settings = {"vocabulary": VOCABULARY, "units": UNITS, "epochs": epochs}
        model = cls(settings, names, keys, idf, scheme.longest, *best)
        return model, HeldOut(held, model.scores(task.corpus, held))

    def scores(self, corpus: Corpus, rows: Ints) -> Floats:
        layers = (self.hidden_weights, self.hidden_intercepts, self.weights, self.intercepts)
        return _forward(self.features(corpus, rows), *layers)


def _forward(
    features: Floats, hidden: Floats, hidden_intercepts: Floats, weights: Floats, intercepts: Floats
) -> Floats:
    activations = np.maximum(features @ hidden + hidden_intercepts, 0)
    return activations @ weights + intercepts
