#!/usr/bin/env python3
"""Record what TensorFlow Lite computes for a model, and how far a correct runtime may differ.

For each model, OUTDIR/NAME/ gets in0.npy, ..., out0.npy, ... (from TFLite's reference
kernels) and tolerance.tsv. A tolerance is the larger of a floor for the model's kind and a
multiple of the distance between TFLite's own reference and XNNPACK results.
"""

import argparse
import os
import warnings
from pathlib import Path
from typing import Any, TypeAlias

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")

import numpy as np
import tensorflow as tf
from peers import random_inputs

Resolver: TypeAlias = tf.lite.experimental.OpResolverType
SLACK = 3.0  # Two correct runtimes may be this many times further apart than TFLite's own two.


def picture_or_noise(detail: dict[str, Any], picture: Path) -> np.ndarray:
    """Quantized networks are chaotic on noise, so picture inputs get a picture."""
    shape, dtype = tuple(detail["shape"]), np.dtype(detail["dtype"])
    if len(shape) != 4 or shape[3] != 3:
        return random_inputs([(shape, dtype)])[0]
    decoded = tf.io.decode_image(picture.read_bytes(), channels=3)
    pixels = np.rint(tf.image.resize(decoded[None], shape[1:3], antialias=True).numpy())
    if dtype.kind == "f":
        return (pixels / 127.5 - 1).astype(dtype)
    return (pixels + np.iinfo(dtype).min).astype(dtype)


def load(model: Path, resolver: Resolver) -> tf.lite.Interpreter:
    interpreter = tf.lite.Interpreter(str(model), experimental_op_resolver_type=resolver)
    interpreter.allocate_tensors()
    return interpreter


def run(interpreter: tf.lite.Interpreter, inputs: list[np.ndarray]) -> list[np.ndarray]:
    for detail, value in zip(interpreter.get_input_details(), inputs, strict=True):
        interpreter.set_tensor(detail["index"], value)
    interpreter.invoke()
    return [interpreter.get_tensor(d["index"]) for d in interpreter.get_output_details()]


def floors(want: np.ndarray, quantized: bool) -> tuple[float, float]:
    """Return the least (largest error, mean error) that an output is allowed."""
    if want.dtype.itemsize == 1:
        return 5.0, 1.0
    if want.dtype.kind != "f":
        return (np.inf, 0.15) if quantized else (0.0, 0.0)  # Class maps flip along edges.
    largest = float(np.abs(want).max())
    return (0.05 * largest, 0.01 * largest) if quantized else (1e-3 * largest, 1e-4 * largest)


def record(model: Path, picture: Path, folder: Path) -> None:
    fast = load(model, Resolver.AUTO)
    inputs = [picture_or_noise(detail, picture) for detail in fast.get_input_details()]
    others = run(fast, inputs)
    try:
        wanted = run(load(model, Resolver.BUILTIN_REF), inputs)
    except RuntimeError:  # Only XNNPACK knows MediaPipe's custom operation.
        wanted = others
    quantized = any(d["quantization_parameters"]["scales"].size for d in fast.get_tensor_details())

    folder.mkdir(parents=True, exist_ok=True)
    for index, value in enumerate(inputs):
        np.save(folder / f"in{index}.npy", value)
    rows = ["output\tmax_abs_error\tmean_abs_error"]
    for index, (want, other) in enumerate(zip(wanted, others, strict=True)):
        np.save(folder / f"out{index}.npy", want)
        error = np.abs(want.astype(np.float64) - other)
        largest, mean = floors(want, quantized)
        largest, mean = max(largest, SLACK * error.max()), max(mean, SLACK * error.mean())
        rows.append(f"{index}\t{largest:.3g}\t{mean:.3g}")
    (folder / "tolerance.tsv").write_text("\n".join(rows) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--picture", type=Path, required=True)
    parser.add_argument("outdir", type=Path)
    parser.add_argument("models", metavar="MODEL", nargs="+", type=Path)
    args = parser.parse_args()
    warnings.filterwarnings("ignore", module="tensorflow")  # Deprecation notice.
    for model in args.models:
        record(model, args.picture, args.outdir / model.stem)


if __name__ == "__main__":
    main()
