"""`tabnet`: a network that attends to a few variables at each of its steps (Arik and Pfister 2021), in Keras."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Self

import numpy as np

from nlp_toolkit.models.networks.compiled import Compiled, import_keras, one_at_a_time
from nlp_toolkit.models.task import log_loss, stop_early
from nlp_toolkit.tabular.task import Cases

Array = np.ndarray
WIDTH, STEPS, RELAXATION, SPARSITY = 8, 3, 1.3, 1e-3
BATCH, EPOCHS, PATIENCE = 128, 100, 10


@dataclass(frozen=True, eq=False)
class TabNet:
    used: Array
    centre: Array
    scale: Array
    parameters: Array

    @classmethod
    def fit(cls, cases: Cases) -> Self:
        (train, test), random = cases.for_tuning(), np.random.default_rng(cases.seed)
        model = cls(
            np.arange(len(cases.group)), cases.x.mean(axis=0), np.maximum(cases.x.std(axis=0), 1e-9), np.zeros(0)
        )
        x, y, weights = (
            model._standard(train.x),
            train.y.astype(np.int32),
            (train.weights / train.weights.mean()).astype(np.float32),
        )
        with one_at_a_time:
            network = _network(x.shape[1])
            network.reset(random, np.bincount(y, weights, 2) + 0.5)

            def epoch() -> float:
                for rows in np.array_split(random.permutation(len(y)), -(-len(y) // BATCH)):
                    network.model.train_on_batch(x[rows], y[rows], weights[rows])
                return (
                    test.weights
                    @ log_loss(_log_odds(network, model._standard(test.x)), test.y == 1)
                    / test.weights.sum()
                )

            return replace(model, parameters=stop_early(epoch, network.parameters, EPOCHS, PATIENCE)[0])

    def log_odds(self, x: Array) -> Array:
        with one_at_a_time:
            network = _network(x.shape[1])
            network.set_parameters(self.parameters)
            return _log_odds(network, self._standard(x))

    def shap(self, x: Array) -> Array:
        """Estimated from a few random orders of the terms, against the mean case."""
        random, values, size = np.random.default_rng(0), np.zeros(x.shape), x.shape[1]
        for row, case in zip(values, x, strict=True):
            rank = random.permuted(np.tile(np.arange(size), (max(1, 200 // size), 1)), axis=1)
            for order in (rank, size - 1 - rank):
                path = np.where(order[:, None] < np.arange(size + 1)[:, None], case, self.centre)
                steps = np.diff(self.log_odds(path.reshape(-1, size)).reshape(len(order), -1))
                row += np.take_along_axis(steps, order, axis=1).mean(axis=0) / 2
        return values

    def _standard(self, x: Array) -> Array:
        return ((x - self.centre) / self.scale).clip(-5, 5).astype(np.float32)


def _log_odds(network: Compiled, x: Array) -> Array:
    parts = [network.model.predict_on_batch(part) for part in np.array_split(x, len(x) // 4096 + 1)]
    return np.diff(np.concatenate(parts))[:, 0].astype(float)


@lru_cache(4)
def _network(terms: int) -> Compiled:
    keras = import_keras()
    layers, ops = keras.layers, keras.ops

    class Sparsemax(layers.Layer):  # type: ignore[name-defined]
        """A mask with exact zeros, whose entropy is added to the loss."""

        def call(self, scores: Any) -> Any:
            ordered = ops.top_k(scores, terms)[0]
            mask = ops.relu(
                scores - ops.max((ops.cumsum(ordered, 1) - 1) / np.arange(1, terms + 1, dtype="f"), 1, keepdims=True)
            )
            self.add_loss(-SPARSITY / STEPS * ops.mean(ops.sum(mask * ops.log(mask + 1e-10), 1)))
            return mask

    shared = [layers.Dense(4 * WIDTH, use_bias=False) for _ in range(2)]

    def transform(values: Any) -> Any:
        for number, dense in enumerate([*shared, layers.Dense(4 * WIDTH, use_bias=False)]):
            gated = ops.glu(layers.BatchNormalization(momentum=0.7)(dense(values)))
            values = (values + gated) * 0.5**0.5 if number else gated
        return values

    inputs = keras.Input((terms,))
    state, prior, decision = transform(inputs), 1.0, 0.0
    for _ in range(STEPS):
        scores = layers.BatchNormalization(momentum=0.7)(layers.Dense(terms, use_bias=False)(state[:, WIDTH:]))
        mask = Sparsemax()(scores * prior / terms)  # masks start wide: a small table cannot afford to guess
        state, prior = transform(inputs * mask), prior * (RELAXATION - mask)
        decision = decision + ops.relu(state[:, :WIDTH])
    return Compiled(keras.Model(inputs, layers.Dense(2)(decision)), 0.02)
