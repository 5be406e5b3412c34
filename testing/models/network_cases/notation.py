"""How a network is registered, and the parts that many of them share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers


@dataclass(frozen=True)
class Input:
    """An input's shape, in which None is left open in the model, and the range of its values."""

    shape: tuple[int | None, ...]
    dtype: str = "float32"
    limit: int = 0  # Integers lie in [0, limit).

    def sample(self, random: np.random.Generator, open_extent: int) -> np.ndarray:
        shape = [open_extent if extent is None else extent for extent in self.shape]
        if self.dtype == "float32":
            return np.asarray(random.uniform(-1, 1, shape), np.float32)
        return random.integers(0, self.limit or 2, shape).astype(self.dtype)


KINDS = ("float32", "float16", "hybrid", "int8", "int16")
FLOATS = KINDS[:2]
Builder = Callable[..., Any]


@dataclass(frozen=True)
class Network:
    """Functions by the name of their signature, which is "" if there is only one.

    A function that has variables lists them in its attribute `state`.
    """

    build: Callable[[], dict[str, Builder]]
    inputs: dict[str, Sequence[Input]]
    kinds: tuple[str, ...] = KINDS
    headroom: int = 1  # Quantization is calibrated on inputs that are this many times as large.


NETWORKS: dict[str, Network] = {}


def signatures(**inputs: Sequence[Input]) -> Callable[[Builder], Builder]:
    """Register a builder that returns several functions of TensorFlow tensors."""

    def register(build: Builder) -> Builder:
        NETWORKS[build.__name__] = Network(build, inputs)
        return build

    return register


def function(*inputs: Input, **options: Any) -> Callable[[Builder], Builder]:
    """Register a builder that returns one."""

    def register(build: Builder) -> Builder:
        NETWORKS[build.__name__] = Network(lambda: {"": build()}, {"": inputs}, **options)
        return build

    return register


def model(*inputs: Input, **options: Any) -> Callable[[Builder], Builder]:
    """Register a function of Keras tensors."""

    def register(body: Builder) -> Builder:
        def build() -> Builder:
            symbols = [keras.Input(batch_shape=i.shape, dtype=i.dtype) for i in inputs]
            built = keras.Model(symbols, body(*symbols))
            for weight in built.trainable_weights:  # Zero biases and unit gains would hide faults.
                if len(weight.shape) == 1:
                    weight.assign_add(keras.random.normal(weight.shape, stddev=0.1))
            return lambda *values: built(list(values))

        build.__name__ = body.__name__
        function(*inputs, **options)(build)
        return body

    return register


def weights(*shape: int) -> tf.Tensor:
    return tf.constant(np.random.normal(0, shape[0] ** -0.5, shape), tf.float32)


def conv(x: Any, filters: int, size: int = 3, activation: str | None = "relu", **more: Any) -> Any:
    return layers.Conv2D(filters, size, padding="same", activation=activation, **more)(x)


def classify(x: Any) -> Any:
    return layers.Dense(10)(layers.GlobalAveragePooling2D()(x))


def encoder(x: Any, **attention: Any) -> Any:
    x = layers.LayerNormalization()(x + layers.MultiHeadAttention(4, 8)(x, x, **attention))
    hidden = layers.Dense(64, activation="gelu")(x)
    return layers.LayerNormalization()(x + layers.Dense(x.shape[-1])(hidden))


PICTURE = Input((1, 32, 32, 3))
SERIES = Input((1, 12, 32))
TOKENS = Input((1, 12), "int32", 100)
