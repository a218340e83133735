"""The Keras networks: `textminer`, `cnn`, `lstm` and `gru`. Keras is imported only when one is used."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from threading import RLock
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import log_softmax

from nlp_toolkit.errors import require
from nlp_toolkit.features.ngrams import Ngrams, Ranking
from nlp_toolkit.features.sequences import batches, sequences
from nlp_toolkit.features.vocabulary import term_names
from nlp_toolkit.models.task import HeldOut, Task, stop_early
from nlp_toolkit.text.corpus import Corpus

Array = np.ndarray
BATCH, EPOCHS, PATIENCE = 32, 50, 8
_one_at_a_time = RLock()  # fits share compiled graphs


@dataclass(frozen=True, eq=False)
class Network:
    """A subclass gives the layers between token numbers and the output."""

    settings: dict[str, Any]
    terms: list[str]
    keys: Array
    classes: int
    parameters: Array
    vocabulary: ClassVar[int] = 2000
    learning_rate: ClassVar[float] = 0.005
    tail: ClassVar[int] = 1  # padding that every report gets, so that more of it changes nothing

    @staticmethod
    def layers(layers: Any, tokens: int) -> list[Any]:
        raise NotImplementedError

    @classmethod
    def read(cls, corpus: Corpus, rows: Array, keys: Array) -> list[Array]:
        return sequences(corpus, rows, keys)

    @classmethod
    def fit(cls, task: Task) -> tuple[Self, HeldOut]:
        rows, held = task.checks()[0]
        ranking = Ranking(task.corpus, Ngrams(1), rows, task.patients)
        columns = ranking.top(cls.vocabulary, 1)[0]
        keys, codes, classes = ranking.terms.keys[columns], task.label.codes, len(task.label.classes)
        train, test = (cls.read(task.corpus, part, keys) for part in (rows, held))
        random = np.random.default_rng(task.seed)
        with _one_at_a_time:
            graph = _graph(cls, classes)
            graph.reset(random, np.bincount(codes[rows], minlength=classes) + 0.5)

            def epoch() -> float:
                dealt = list(batches(train, BATCH, cls.tail, noise=random.lognormal(0, 0.3, len(rows))))
                for positions, padded in (dealt[i] for i in random.permutation(len(dealt))):
                    graph.model.train_on_batch(padded, codes[rows[positions]].astype(np.int32))
                return -log_softmax(graph.logits(test), axis=1)[np.arange(len(held)), codes[held]].mean()

            parameters, epochs = stop_early(epoch, graph.parameters, EPOCHS, PATIENCE)
        settings = {"vocabulary": cls.vocabulary, "epochs": epochs}
        model = cls(settings, term_names(task.corpus, Ngrams(1), columns), keys, classes, parameters)
        return model, HeldOut(held, model.scores(task.corpus, held))

    def scores(self, corpus: Corpus, rows: Array) -> Array:
        with _one_at_a_time:
            graph = _graph(type(self), self.classes)
            graph.set_parameters(self.parameters)
            logits = graph.logits(self.read(corpus, rows, self.keys))
        return logits if self.classes > 2 else np.diff(logits)

    def knows(self, corpus: Corpus, rows: Array) -> Array:
        return np.array([len(tokens) > 0 for tokens in sequences(corpus, rows, self.keys)], bool)


class TextMiner(Network):
    """ClinicalTextMiner. The maximum over a report depends only on its set of tokens, so only that is read.

    Spatial dropout scales whole channels and so commutes with that maximum, and pooling by three before it is idle.
    """

    vocabulary, learning_rate = 1000, 0.01

    @staticmethod
    def layers(layers: Any, tokens: int) -> list[Any]:
        return [layers.Embedding(tokens, 128), layers.GlobalMaxPooling1D(), layers.Dropout(0.5), layers.Dropout(0.5)]

    @classmethod
    def read(cls, corpus: Corpus, rows: Array, keys: Array) -> list[Array]:
        return [np.unique(tokens) for tokens in sequences(corpus, rows, keys)]


class Cnn(Network):
    tail = 36  # the last filters see 32 tokens, in steps of 4

    @staticmethod
    def layers(layers: Any, tokens: int) -> list[Any]:
        first, second, third = (layers.Conv1D(count, 5, padding="causal", activation="relu") for count in (8, 16, 32))
        pool = layers.MaxPooling1D
        return [layers.Embedding(tokens, 64), first, pool(), second, pool(), third, layers.GlobalMaxPooling1D()]


class Lstm(Network):
    @staticmethod
    def layers(layers: Any, tokens: int) -> list[Any]:
        return [layers.Embedding(tokens, 64, mask_zero=True), layers.LSTM(32, use_cudnn=False)]


class Gru(Network):
    @staticmethod
    def layers(layers: Any, tokens: int) -> list[Any]:
        return [layers.Embedding(tokens, 64, mask_zero=True), layers.GRU(32, use_cudnn=False)]


class _Graph:
    """A compiled network that is reset for each fit, because compiling takes longer than a small fit does."""

    def __init__(self, kind: type[Network], classes: int) -> None:
        require("keras", "deep", "A network")
        os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")  # its sums vary with the order of work
        for pool in ("INTRAOP", "INTEROP"):  # batches this small gain nothing from threads; fits share the cores
            os.environ.setdefault(f"TF_NUM_{pool}_THREADS", "1")
        import keras

        self.keras, self.tail, self.classes = keras, kind.tail, classes
        body = kind.layers(keras.layers, kind.vocabulary + 1)
        self.model = keras.Sequential([keras.Input((None,), dtype="int32"), *body, keras.layers.Dense(classes)])
        loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
        self.model.compile(keras.optimizers.Adam(kind.learning_rate), loss, jit_compile=False)
        self.model.optimizer.build(self.model.trainable_variables)
        self._fresh = [(value, value.numpy()) for value in (*self.model.variables, *self.model.optimizer.variables)]

    def reset(self, random: np.random.Generator, class_counts: Array) -> None:
        """Keras's default initial values, drawn from `random`; the output starts at the classes' shares."""
        start = self.keras.initializers
        drawn = {"embeddings": start.RandomUniform, "kernel": start.GlorotUniform, "recurrent_kernel": start.Orthogonal}
        for variable, value in self._fresh:
            if variable.name in drawn:
                value = drawn[variable.name](seed=int(random.integers(2**30)))(value.shape)
            elif variable.name == "seed_generator_state":
                value = np.array([random.integers(2**30), 0], value.dtype)
            variable.assign(value)
        self.model.layers[-1].bias.assign(np.log(class_counts / class_counts.sum()).astype(np.float32))

    def parameters(self) -> Array:
        return np.concatenate([weights.ravel() for weights in self.model.get_weights()])

    def set_parameters(self, parameters: Array) -> None:
        shapes = [weights.shape for weights in self.model.weights]
        parts = np.split(parameters, np.cumsum([np.prod(shape) for shape in shapes])[:-1])
        self.model.set_weights([part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)])

    def logits(self, tokens: list[Array]) -> Array:
        logits = np.zeros((len(tokens), self.classes))
        for positions, padded in batches(tokens, 8 * BATCH, self.tail):
            logits[positions] = self.model.predict_on_batch(padded)
        return logits


_graph: Callable[..., _Graph] = lru_cache(16)(_Graph)
