#!/usr/bin/env python3
"""Build well-known architectures as .tflite files with seeded random weights.

The models have static shapes and builtin operators only. They expect
inputs in [-1, 1] and end before the softmax. Use them for timing and for
comparing runtimes; their predictions mean nothing. NAME_int8.tflite is full
integer with per-channel weights and int8 input and output.
Files that already exist are kept.
"""

import argparse
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")

import keras
import numpy as np
import tensorflow as tf
from keras import applications, layers
from tensorflow.python.framework.convert_to_constants import (
    convert_variables_to_constants_v2,
)

SEED = 1
CALIBRATION_SAMPLES = 12

ConcreteFunction: TypeAlias = tf.types.experimental.ConcreteFunction


@dataclass(frozen=True)
class Recipe:
    build: Callable[[], keras.Model]
    int8: bool = True
    batch: int = 1


def classifier(application: Callable[..., keras.Model], size: int, **options: Any) -> keras.Model:
    """Return a 1000-class Keras application that outputs logits."""
    return application(
        weights=None, input_shape=(size, size, 3), classifier_activation=None, **options
    )


def bert(depth: int = 4, tokens: int = 128, hidden: int = 384, heads: int = 12) -> keras.Model:
    """Return a post-norm transformer encoder that takes token embeddings."""
    head_size = hidden // heads

    def project_heads(x: keras.KerasTensor) -> keras.KerasTensor:
        x = keras.ops.reshape(layers.Dense(hidden)(x), (1, tokens, heads, head_size))
        return keras.ops.transpose(x, (0, 2, 1, 3))

    x = embeddings = keras.Input((tokens, hidden), batch_size=1)
    for _ in range(depth):
        query, key, value = (project_heads(x) for _ in range(3))
        scores = keras.ops.matmul(query, keras.ops.transpose(key, (0, 1, 3, 2)))
        context = keras.ops.matmul(layers.Softmax()(scores * head_size**-0.5), value)
        context = keras.ops.reshape(keras.ops.transpose(context, (0, 2, 1, 3)), (1, tokens, hidden))
        x = layers.LayerNormalization()(x + layers.Dense(hidden)(context))
        expanded = layers.Dense(4 * hidden, activation="gelu")(x)
        x = layers.LayerNormalization()(x + layers.Dense(hidden)(expanded))
    return keras.Model(embeddings, x)


RECIPES = {
    "mobilenet_v1": Recipe(lambda: classifier(applications.MobileNet, 224)),
    "mobilenet_v2": Recipe(lambda: classifier(applications.MobileNetV2, 224)),
    "mobilenet_v3_large": Recipe(
        lambda: classifier(applications.MobileNetV3Large, 224, include_preprocessing=False),
        int8=False,
    ),
    "efficientnet_b0": Recipe(lambda: classifier(applications.EfficientNetB0, 224)),
    "resnet50": Recipe(lambda: classifier(applications.ResNet50, 224)),
    "inception_v3": Recipe(lambda: classifier(applications.InceptionV3, 299)),
    "bert": Recipe(bert, int8=False),
}

# Networks outside the suite, of other widths, resolutions and batch sizes.
OTHER_RECIPES = {
    "mobilenet_v2_0.5_160_batch4": Recipe(
        lambda: classifier(applications.MobileNetV2, 160, alpha=0.5), batch=4
    ),
    "mobilenet_v3_small_192_batch2": Recipe(
        lambda: classifier(applications.MobileNetV3Small, 192, include_preprocessing=False),
        int8=False,
        batch=2,
    ),
    "efficientnet_v2_b1_176": Recipe(
        lambda: classifier(applications.EfficientNetV2B1, 176, include_preprocessing=False)
    ),
    "densenet121_128": Recipe(lambda: classifier(applications.DenseNet121, 128)),
    "xception_150": Recipe(lambda: classifier(applications.Xception, 150)),
    "bert_narrow": Recipe(lambda: bert(depth=3, tokens=200, hidden=160, heads=5), int8=False),
}
ALL_RECIPES = RECIPES | OTHER_RECIPES


def sample_inputs(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Return a calibration batch in [-1, 1]; images range from noise to coarse blobs."""
    batch = rng.uniform(-1, 1, (CALIBRATION_SAMPLES, *shape)).astype(np.float32)
    if len(shape) == 3:
        for index, image in enumerate(batch):
            step = 2 ** (index % 6)
            batch[index] = tf.image.resize(image[::step, ::step], shape[:2]).numpy()
    return batch


def initialize(model: keras.Model, samples: np.ndarray, rng: np.random.Generator) -> None:
    """Draw every weight, then fit the BatchNorm statistics to the samples."""

    def draw(variable: keras.Variable | None, mean: float, deviation: float) -> None:
        if variable is not None:
            variable.assign(rng.normal(mean, deviation, variable.shape).astype(np.float32))

    for layer in model.layers:
        if isinstance(layer, layers.Conv2D | layers.DepthwiseConv2D | layers.Dense):
            depthwise = isinstance(layer, layers.DepthwiseConv2D)
            fan_in = np.prod(layer.kernel.shape[: 2 if depthwise else -1])
            draw(layer.kernel, 0.0, fan_in**-0.5)
            draw(layer.bias, 0.0, 0.05)
        elif isinstance(layer, layers.BatchNormalization):
            # Most units start on the linear side of their activation. With
            # beta = 0 a deep random network amplifies rounding noise until
            # the int8 and float outputs are unrelated.
            draw(layer.gamma, 1.0, 0.1)
            draw(layer.beta, 1.2, 0.2)
            layer.momentum = 0.0
        elif isinstance(layer, layers.LayerNormalization):
            draw(layer.gamma, 1.0, 0.1)
            draw(layer.beta, 0.0, 0.05)
        elif isinstance(layer, layers.Dropout):
            layer.rate = 0.0
        elif isinstance(layer, layers.Rescaling):
            layer.scale = 1.0  # EfficientNet would expect pixels in [0, 255].
    if any(isinstance(layer, layers.BatchNormalization) for layer in model.layers):
        model(samples, training=True)  # Momentum 0 stores this batch's statistics.


def freeze(model: keras.Model, batch: int) -> ConcreteFunction:
    """Return the inference graph with its weights as constants."""
    signature = tf.TensorSpec((batch, *model.input_shape[1:]), tf.float32, name="input")
    function = tf.function(lambda x: model(x, training=False), autograph=False)
    return convert_variables_to_constants_v2(function.get_concrete_function(signature))


def convert(graph: ConcreteFunction, dtype: str, samples: np.ndarray) -> bytes:
    """Return the graph as a TFLite flatbuffer; the batches of samples calibrate int8."""
    converter = tf.lite.TFLiteConverter.from_concrete_functions([graph])
    if dtype == "int8":
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.representative_dataset = lambda: ([batch] for batch in samples)
        converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
        converter.inference_input_type = tf.int8
        converter.inference_output_type = tf.int8
    return converter.convert()


def generate(name: str, outdir: Path) -> None:
    """Write the files of one model that are missing from outdir."""
    recipe = ALL_RECIPES[name]
    dtypes = ("f32", "int8") if recipe.int8 else ("f32",)
    paths = {dtype: outdir / f"{name}_{dtype}.tflite" for dtype in dtypes}
    missing = {dtype: path for dtype, path in paths.items() if not path.exists()}
    if not missing:
        print(f"{name}: already there")
        return

    start = time.perf_counter()
    keras.backend.clear_session()
    rng = np.random.default_rng(SEED)
    model = recipe.build()
    samples = sample_inputs(model.input_shape[1:], rng)
    initialize(model, samples, rng)
    graph = freeze(model, recipe.batch)
    batches = samples.reshape(-1, recipe.batch, *samples.shape[1:])
    for dtype, path in missing.items():
        partial = path.with_suffix(".partial")  # An interrupted run leaves no model behind.
        partial.write_bytes(convert(graph, dtype, batches))
        partial.replace(path)
    print(f"{name}: wrote {', '.join(missing)} in {time.perf_counter() - start:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("outdir", metavar="OUTDIR", type=Path, help="where the models go")
    parser.add_argument("names", metavar="NAME", nargs="*", help=f"any of {', '.join(ALL_RECIPES)}")
    parser.add_argument(
        "--others", action="store_true", help="by default, not the suite but others"
    )
    args = parser.parse_args()
    if unknown := [name for name in args.names if name not in ALL_RECIPES]:
        parser.error(f"unknown model: {', '.join(unknown)}")

    args.outdir.mkdir(parents=True, exist_ok=True)
    for name in args.names or (OTHER_RECIPES if args.others else RECIPES):
        generate(name, args.outdir)


if __name__ == "__main__":
    main()
