"""The Keras networks: `textminer`, `cnn`, `lstm` and `gru`. Keras is imported only when one is used."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import log_softmax

from nlp_toolkit.features.ngrams import Ngrams, Ranking
from nlp_toolkit.features.sequences import MOST_TOKENS_IN_BATCH, batches, sequences
from nlp_toolkit.features.vocabulary import term_names
from nlp_toolkit.models.networks.compiled import Compiled, import_keras, one_at_a_time
from nlp_toolkit.models.task import HeldOut, Task, finishing_epochs, stop_early
from nlp_toolkit.text.corpus import Corpus

Array = np.ndarray
BATCH, EPOCHS, PATIENCE = 32, 50, 8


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
    xla: ClassVar[bool] = False  # far quicker for a recurrence, but compiles anew for each shape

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
        tokens = dict(zip(every := np.union1d(task.rows, held), cls.read(task.corpus, every, keys), strict=True))
        random, test = np.random.default_rng(task.seed), [tokens[row] for row in held]
        with one_at_a_time:
            graph = _graph(cls, classes)
            graph.reset(random, np.bincount(codes[rows], minlength=classes) + 0.5)

            def train(rows: Array) -> None:
                noise = random.lognormal(0, 0.3, len(rows))
                dealt = list(batches([tokens[row] for row in rows], BATCH, cls.tail, noise))
                for positions, padded in (dealt[i] for i in random.permutation(len(dealt))):
                    graph.train(padded, codes[rows[positions]])

            def epoch() -> float:
                train(rows)
                return -log_softmax(graph.logits(test), axis=1)[np.arange(len(held)), codes[held]].mean()

            parameters, epochs = stop_early(epoch, graph.parameters, EPOCHS, PATIENCE)
            graph.set_parameters(parameters)
            held_out = HeldOut(held, _scores(graph.logits(test)))
            for _ in range(finishing_epochs(task, epochs)):
                train(task.rows)
            settings = {"vocabulary": cls.vocabulary, "epochs": epochs}
            return cls(
                settings, term_names(task.corpus, Ngrams(1), columns), keys, classes, graph.parameters()
            ), held_out

    def scores(self, corpus: Corpus, rows: Array) -> Array:
        with one_at_a_time:
            graph = _graph(type(self), self.classes)
            graph.set_parameters(self.parameters)
            return _scores(graph.logits(self.read(corpus, rows, self.keys)))

    def knows(self, corpus: Corpus, rows: Array) -> Array:
        return np.array([len(tokens) > 0 for tokens in sequences(corpus, rows, self.keys)], bool)


class TextMiner(Network):
    """ClinicalTextMiner. The maximum over a report depends only on its set of tokens, so only that is read.

    Pooling by three before the maximum is idle. Spatial dropout scales whole channels and so commutes with it, and
    then joins the last dropout: two of 0.5 are one of 0.75.
    """

    vocabulary, learning_rate = 1000, 0.01

    @staticmethod
    def layers(layers: Any, tokens: int) -> list[Any]:
        ops, width = import_keras().ops, 128

        class PooledEmbedding(layers.Embedding):
            """Embedding and global max pooling in one. With each token's number in the low bits of its values, the
            maximum also says who won, and the gradient need touch only the winners."""

            def call(self, numbers: Any) -> Any:
                ranks = (
                    ops.cast(ops.stop_gradient(self.embeddings) * 2**14, "int32") * 1024 + ops.arange(tokens)[:, None]
                )
                winners = ops.max(ops.take(ranks, numbers, axis=0), axis=1) % 1024
                return ops.take(ops.reshape(self.embeddings, [-1]), winners * width + ops.arange(width))

            def compute_output_shape(self, shape: tuple) -> tuple:
                return shape[0], width

            def compute_output_spec(self, numbers: Any) -> Any:
                return import_keras().KerasTensor((numbers.shape[0], width))

        return [PooledEmbedding(tokens, width), layers.Dropout(0.75)]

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
    xla = True

    @staticmethod
    def layers(layers: Any, tokens: int) -> list[Any]:
        return [layers.Embedding(tokens, 64, mask_zero=True), layers.LSTM(32, use_cudnn=False)]


class Gru(Network):
    xla = True

    @staticmethod
    def layers(layers: Any, tokens: int) -> list[Any]:
        return [layers.Embedding(tokens, 64, mask_zero=True), layers.GRU(32, use_cudnn=False)]


class _Graph(Compiled):
    def __init__(self, kind: type[Network], classes: int) -> None:
        keras, self.tail, self.xla, self.classes = import_keras(), kind.tail, kind.xla, classes
        body = kind.layers(keras.layers, kind.vocabulary + 1)
        model = keras.Sequential([keras.Input((None,), dtype="int32"), *body, keras.layers.Dense(classes)])
        super().__init__(model, kind.learning_rate, kind.xla)

    def train(self, tokens: Array, codes: Array) -> None:
        rounded = self._rounded(tokens)
        weights = (np.arange(len(rounded)) < len(tokens)).astype(np.float32) * len(rounded) / len(tokens)
        self.model.train_on_batch(
            rounded, np.resize(codes, len(rounded)).astype(np.int32), weights if self.xla else None
        )

    def logits(self, tokens: list[Array]) -> Array:
        logits = np.zeros((len(tokens), self.classes))
        for positions, padded in batches(tokens, BATCH if self.xla else 8 * BATCH, self.tail):
            logits[positions] = self.model.predict_on_batch(self._rounded(padded))[: len(padded)]
        return logits

    def _rounded(self, tokens: Array) -> Array:
        """For XLA, padded to one of a few shapes."""
        if not self.xla:
            return tokens
        length = max(64, 2 ** (tokens.shape[1] - 1).bit_length())
        rows = BATCH if BATCH * length <= MOST_TOKENS_IN_BATCH else len(tokens)
        return np.pad(tokens, ((0, rows - len(tokens)), (0, length - tokens.shape[1])))


def _scores(logits: Array) -> Array:
    return logits if logits.shape[1] > 2 else np.diff(logits)


_graph: Callable[..., _Graph] = lru_cache(16)(_Graph)
