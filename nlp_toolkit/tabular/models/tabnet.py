"""`tabnet`: a network that attends to a few variables at each of its steps (Arik and Pfister 2021), in Keras."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Self

import numpy as np

from nlp_toolkit.arrays import Floats, Ints
from nlp_toolkit.models.networks.compiled import Compiled, import_keras, one_at_a_time
from nlp_toolkit.models.task import log_loss, stop_early
from nlp_toolkit.tabular.task import Cases

# The smallest network that the paper tries.
WIDTH = 8  # of a step's decision, and of what it passes on to choose the next mask
STEPS = 3
RELAXATION = 1.3  # above 1, so that a variable may be used again at a later step
SPARSITY = 1e-3  # the weight of the masks' entropy in the loss
LEARNING_RATE = 0.02
MOMENTUM = 0.7  # of batch normalisation; low, since an epoch has few steps
BATCH = 128
EPOCHS = 100  # at most
PATIENCE = 10  # epochs without a gain
SCORING_BATCH = 4096  # rows; this bounds memory
MOST_DEVIATIONS = 5  # standard deviations; an outlier counts as no more than this
LEAST_SCALE = 1e-9  # for a term that does not vary
SHAP_PREDICTIONS = 200  # about so many for each case, in each direction


@dataclass(frozen=True, eq=False)
class TabNet:
    used: Ints
    centre: Floats
    scale: Floats
    parameters: Floats

    @classmethod
    def fit(cls, cases: Cases) -> Self:
        model = cls(
            used=np.arange(len(cases.group)),
            centre=cases.x.mean(axis=0),
            scale=np.maximum(cases.x.std(axis=0), LEAST_SCALE),
            parameters=np.zeros(0),
        )
        train, test = cases.for_tuning()
        x = model._standard(train.x)
        y = train.y.astype(np.int32)
        weights = (train.weights / train.weights.mean()).astype(np.float32)
        random = np.random.default_rng(cases.seed)

        def epoch() -> float:
            for rows in np.array_split(random.permutation(len(y)), math.ceil(len(y) / BATCH)):
                network.model.train_on_batch(x[rows], y[rows], weights[rows])
            losses = log_loss(_log_odds(network, model._standard(test.x)), test.y == 1)
            return test.weights @ losses / test.weights.sum()

        with one_at_a_time:
            network = _network(x.shape[1])
            network.reset(random, np.bincount(y, weights, 2) + 0.5)
            parameters, _ = stop_early(epoch, network.parameters, EPOCHS, PATIENCE)
        return replace(model, parameters=parameters)

    def log_odds(self, x: Floats) -> Floats:
        with one_at_a_time:
            network = _network(x.shape[1])
            network.set_parameters(self.parameters)
            return _log_odds(network, self._standard(x))

    def shap(self, x: Floats) -> Floats:
        """Estimated from a few random orders of the terms, against the mean case."""
        random = np.random.default_rng(0)
        terms = x.shape[1]
        orders = max(1, SHAP_PREDICTIONS // terms)
        values = np.zeros(x.shape)
        for row, case in enumerate(x):
            forwards = random.permuted(np.tile(np.arange(terms), (orders, 1)), axis=1)
            backwards = terms - 1 - forwards
            for turn in (forwards, backwards):  # each term's turn to change from the mean to the case's value
                has_changed = turn[:, None] < np.arange(terms + 1)[:, None]
                path = np.where(has_changed, case, self.centre)
                log_odds = self.log_odds(path.reshape(-1, terms)).reshape(orders, -1)
                effects = np.take_along_axis(np.diff(log_odds), turn, axis=1)
                values[row] += effects.mean(axis=0) / 2
        return values

    def _standard(self, x: Floats) -> Floats:
        return ((x - self.centre) / self.scale).clip(-MOST_DEVIATIONS, MOST_DEVIATIONS).astype(np.float32)


def _log_odds(network: Compiled, x: Floats) -> Floats:
    parts = [network.model.predict_on_batch(part) for part in np.array_split(x, len(x) // SCORING_BATCH + 1)]
    return np.diff(np.concatenate(parts))[:, 0].astype(float)


@lru_cache(4)
def _network(terms: int) -> Compiled:
    keras = import_keras()
    layers = keras.layers
    ops = keras.ops

    class Sparsemax(layers.Layer):  # type: ignore[name-defined]
        """A mask with exact zeros, whose entropy is added to the loss."""

        def call(self, scores: Any) -> Any:
            ordered = ops.top_k(scores, terms)[0]
            cuts = (ops.cumsum(ordered, 1) - 1) / np.arange(1, terms + 1, dtype="f")
            mask = ops.relu(scores - ops.max(cuts, 1, keepdims=True))
            negative_entropy = ops.mean(ops.sum(mask * ops.log(mask + 1e-10), 1))
            self.add_loss(-SPARSITY / STEPS * negative_entropy)
            return mask

    shared = [layers.Dense(4 * WIDTH, use_bias=False) for _ in range(2)]

    def transform(values: Any) -> Any:
        """Two gated layers that all steps share, and one of its own. The root of a half keeps the variance."""
        for number, dense in enumerate([*shared, layers.Dense(4 * WIDTH, use_bias=False)]):
            gated = ops.glu(layers.BatchNormalization(momentum=MOMENTUM)(dense(values)))
            values = (values + gated) * 0.5**0.5 if number else gated
        return values

    inputs = keras.Input((terms,))
    state = transform(inputs)
    prior = 1.0
    decision = 0.0
    for _ in range(STEPS):
        scores = layers.BatchNormalization(momentum=MOMENTUM)(layers.Dense(terms, use_bias=False)(state[:, WIDTH:]))
        mask = Sparsemax()(scores * prior / terms)  # masks start wide: a small table cannot afford to guess
        state = transform(inputs * mask)
        prior = prior * (RELAXATION - mask)
        decision = decision + ops.relu(state[:, :WIDTH])
    return Compiled(keras.Model(inputs, layers.Dense(2)(decision)), LEARNING_RATE)
