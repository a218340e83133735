"""The Keras networks: `textminer`, `cnn`, `lstm` and `gru`. Keras is imported only when one is used."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import log_softmax

from nlp_toolkit.arrays import Bools, Floats, Ints, Keys
from nlp_toolkit.features.ngrams import Ngrams, Ranking
from nlp_toolkit.features.sequences import MOST_TOKENS_IN_BATCH, batches, sequences
from nlp_toolkit.features.vocabulary import term_names
from nlp_toolkit.models.networks.compiled import Compiled, import_keras, one_at_a_time
from nlp_toolkit.models.task import HeldOut, Task, finishing_epochs, stop_early
from nlp_toolkit.text.corpus import Corpus

BATCH = 32  # reports, as published
EPOCHS = 50  # at most, as published
PATIENCE = 8  # epochs without a gain; a few held-out reports give a noisy loss
SCORING_BATCH = 8 * BATCH  # scoring keeps no gradients, so it has room for more
LENGTH_NOISE = 0.3  # on the log scale; batches hold reports of like length, and this varies them between epochs
SHORTEST_SHAPE = 64  # tokens; a shorter shape would save less time than compiling it takes
# TextMiner packs an embedding's value and its token's number into one 32-bit integer.
VALUE_STEPS = 2**14  # to a unit of value
TOKEN_SLOTS = 1024  # more than its vocabulary


@dataclass(frozen=True, eq=False)
class Network:
    """A subclass gives the layers between token numbers and the output."""

    settings: dict[str, Any]
    terms: list[str]
    keys: Keys
    classes: int
    parameters: Floats
    vocabulary: ClassVar[int] = 2000
    learning_rate: ClassVar[float] = 0.005
    tail: ClassVar[int] = 1  # padding that every report gets, so that more of it changes nothing
    xla: ClassVar[bool] = False  # far quicker for a recurrence, but compiles anew for each shape

    @staticmethod
    def layers(layers: Any, tokens: int) -> list[Any]:
        raise NotImplementedError

    @classmethod
    def read(cls, corpus: Corpus, rows: Ints, keys: Keys) -> list[Ints]:
        return sequences(corpus, rows, keys)

    @classmethod
    def fit(cls, task: Task) -> tuple[Self, HeldOut]:
        rows, held = task.checks()[0]
        ranking = Ranking(task.corpus, Ngrams(1), rows, task.patients)
        columns = ranking.top(cls.vocabulary, 1)[0]
        keys = ranking.terms.keys[columns]
        codes = task.label.codes
        classes = len(task.label.classes)
        labelled = np.union1d(task.rows, held)
        tokens_of = dict(zip(labelled, cls.read(task.corpus, labelled, keys), strict=True))
        held_tokens = [tokens_of[row] for row in held]
        random = np.random.default_rng(task.seed)

        def train(rows: Ints) -> None:
            noise = random.lognormal(0, LENGTH_NOISE, len(rows))
            dealt = list(batches([tokens_of[row] for row in rows], BATCH, cls.tail, noise))
            for number in random.permutation(len(dealt)):
                positions, padded = dealt[number]
                graph.train(padded, codes[rows[positions]])

        def epoch() -> float:
            train(rows)
            log_probability = log_softmax(graph.logits(held_tokens), axis=1)
            return -log_probability[np.arange(len(held)), codes[held]].mean()

        with one_at_a_time:
            graph = _graph(cls, classes)
            graph.reset(random, np.bincount(codes[rows], minlength=classes) + 0.5)
            best, epochs = stop_early(epoch, graph.parameters, EPOCHS, PATIENCE)
            graph.set_parameters(best)
            held_out = HeldOut(held, _scores(graph.logits(held_tokens)))
            for _ in range(finishing_epochs(task, epochs)):
                train(task.rows)
            parameters = graph.parameters()

        model = cls(
            settings={"vocabulary": cls.vocabulary, "epochs": epochs},
            terms=term_names(task.corpus, Ngrams(1), columns),
            keys=keys,
            classes=classes,
            parameters=parameters,
        )
        return model, held_out

    def scores(self, corpus: Corpus, rows: Ints) -> Floats:
        with one_at_a_time:
            graph = _graph(type(self), self.classes)
            graph.set_parameters(self.parameters)
            return _scores(graph.logits(self.read(corpus, rows, self.keys)))

    def knows(self, corpus: Corpus, rows: Ints) -> Bools:
        return np.array([len(tokens) > 0 for tokens in sequences(corpus, rows, self.keys)], bool)


class TextMiner(Network):
    """ClinicalTextMiner. The maximum over a report depends only on its set of tokens, so only that is read.

    Pooling by three before the maximum is idle. Spatial dropout scales whole channels and so commutes with it, and
    then joins the last dropout: two of 0.5 are one of 0.75.
    """

    vocabulary = 1000
    learning_rate = 0.01

    @staticmethod
    def layers(layers: Any, tokens: int) -> list[Any]:
        ops = import_keras().ops
        width = 128

        class PooledEmbedding(layers.Layer):
            """Embedding and global max pooling in one. With each token's number in the low bits of its values, the
            maximum also says who won, and the gradient need touch only the winners."""

            def build(self, input_shape: tuple) -> None:
                self.embeddings = self.add_weight(shape=(tokens, width), initializer="uniform", name="embeddings")

            def call(self, numbers: Any) -> Any:
                values = ops.cast(ops.stop_gradient(self.embeddings) * VALUE_STEPS, "int32")
                packed = values * TOKEN_SLOTS + ops.arange(tokens)[:, None]
                winners = ops.max(ops.take(packed, numbers, axis=0), axis=1) % TOKEN_SLOTS
                cells = winners * width + ops.arange(width)
                return ops.take(ops.reshape(self.embeddings, [-1]), cells)

            def compute_output_shape(self, input_shape: tuple) -> tuple:
                return input_shape[0], width

        return [PooledEmbedding(), layers.Dropout(0.75)]

    @classmethod
    def read(cls, corpus: Corpus, rows: Ints, keys: Keys) -> list[Ints]:
        return [np.unique(tokens) for tokens in sequences(corpus, rows, keys)]


class Cnn(Network):
    tail = 36  # the last filters see 32 tokens, in steps of 4

    @staticmethod
    def layers(layers: Any, tokens: int) -> list[Any]:
        return [
            layers.Embedding(tokens, 64),
            layers.Conv1D(8, 5, padding="causal", activation="relu"),
            layers.MaxPooling1D(),
            layers.Conv1D(16, 5, padding="causal", activation="relu"),
            layers.MaxPooling1D(),
            layers.Conv1D(32, 5, padding="causal", activation="relu"),
            layers.GlobalMaxPooling1D(),
        ]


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
        self.tail = kind.tail
        self.xla = kind.xla
        self.classes = classes
        keras = import_keras()
        body = kind.layers(keras.layers, kind.vocabulary + 1)
        model = keras.Sequential([keras.Input((None,), dtype="int32"), *body, keras.layers.Dense(classes)])
        super().__init__(model, kind.learning_rate, kind.xla)

    def train(self, tokens: Ints, codes: Ints) -> None:
        rounded = self._rounded(tokens)
        weights = None
        if self.xla:  # rows of padding count for nothing, and the others make up the mean
            weights = np.zeros(len(rounded), np.float32)
            weights[: len(tokens)] = len(rounded) / len(tokens)
        self.model.train_on_batch(rounded, np.resize(codes, len(rounded)).astype(np.int32), weights)

    def logits(self, tokens: list[Ints]) -> Floats:
        logits = np.zeros((len(tokens), self.classes))
        for positions, padded in batches(tokens, BATCH if self.xla else SCORING_BATCH, self.tail):
            logits[positions] = self.model.predict_on_batch(self._rounded(padded))[: len(padded)]
        return logits

    def _rounded(self, tokens: Ints) -> Ints:
        """For XLA, padded to one of a few shapes."""
        if not self.xla:
            return tokens
        next_power_of_two = 2 ** (tokens.shape[1] - 1).bit_length()
        length = max(SHORTEST_SHAPE, next_power_of_two)
        rows = BATCH if BATCH * length <= MOST_TOKENS_IN_BATCH else len(tokens)
        return np.pad(tokens, ((0, rows - len(tokens)), (0, length - tokens.shape[1])))


def _scores(logits: Floats) -> Floats:
    return logits if logits.shape[1] > 2 else np.diff(logits)


_graph: Callable[..., _Graph] = lru_cache(16)(_Graph)
