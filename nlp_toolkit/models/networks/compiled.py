"""A Keras network that is compiled once and reset for each fit, because compiling takes longer than a small fit."""

import os
import sys
import warnings
from threading import RLock
from typing import Any

import numpy as np

from nlp_toolkit.errors import require

Array = np.ndarray
one_at_a_time = RLock()  # fits share compiled networks


def import_keras() -> Any:
    require("keras", "deep", "A network")
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")  # its sums vary with the order of work
    for pool in ("INTRAOP", "INTEROP"):  # batches this small gain nothing from threads; fits share the cores
        os.environ.setdefault(f"TF_NUM_{pool}_THREADS", "1")
    # A recurrent layer uses the mask and passes none on, which is as intended.
    warnings.filterwarnings("ignore", "Layer .* was passed an input with a mask")
    import keras

    return keras


class Compiled:
    """`model` ends in a dense layer of logits, one per class."""

    def __init__(self, model: Any, learning_rate: float, xla: bool = False) -> None:
        keras, self.model = import_keras(), model
        loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
        model.compile(keras.optimizers.Adam(learning_rate), loss, jit_compile=xla and sys.platform != "win32")
        model.optimizer.build(model.trainable_variables)
        model.reset_metrics = lambda: None  # no metric is read, and this is a fifth of a small step
        self._fresh = [(value, value.numpy()) for value in (*model.variables, *model.optimizer.variables)]

    def reset(self, random: np.random.Generator, class_counts: Array) -> None:
        """Keras's default initial values, drawn from `random`; the output starts at the classes' shares."""
        start = import_keras().initializers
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
