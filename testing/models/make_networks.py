#!/usr/bin/env python3
"""Convert each network of networks.py to .tflite models in five kinds of precision.

OUTDIR gets NAME_KIND.tflite with its recording.
"""

import argparse
import multiprocessing
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from networks import NETWORKS, Network
from oracle import record
from recordings import save_model

KINDS = ("float32", "float16", "hybrid", "int8", "int16")
OPEN_EXTENTS = (4, 6, 6)  # One for each run, so that a model with open extents is resized too.
CALIBRATION_RUNS = 16
# TensorFlow Lite is no oracle for these: a sum beyond the calibrated range wraps in its int16 SUM.
MISCOMPUTED = {("cross_attention", "int16")}


def convert(converter: Any, network: Network, kind: str) -> bytes:
    if kind != "float32":
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if kind == "float16":
        converter.target_spec.supported_types = [tf.float16]
    if kind == "int16":
        converter.target_spec.supported_ops = [
            tf.lite.OpsSet.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8,
            tf.lite.OpsSet.TFLITE_BUILTINS,
        ]
    if kind in ("int8", "int16"):
        random = np.random.default_rng(0)
        converter.representative_dataset = lambda: (
            [spec.sample(random, OPEN_EXTENTS[0]) for spec in network.inputs]
            for _ in range(CALIBRATION_RUNS)
        )
    return converter.convert()


def write(network: Network, paths: dict[str, Path]) -> None:
    keras.utils.set_random_seed(0)
    function = network.build()
    specs = [tf.TensorSpec(spec.shape, spec.dtype) for spec in network.inputs]
    concrete = tf.function(function, autograph=False).get_concrete_function(*specs)
    owner = None
    if hasattr(function, "state"):  # Variables are frozen to constants unless an object owns them.
        owner = tf.Module()
        owner.state = function.state
    random = np.random.default_rng(1)
    inputs = [[spec.sample(random, extent) for spec in network.inputs] for extent in OPEN_EXTENTS]
    for kind, path in paths.items():
        converter = tf.lite.TFLiteConverter.from_concrete_functions([concrete], owner)
        content = convert(converter, network, kind)
        save_model(path, content, record(content, inputs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("outdir", type=Path)
    outdir = parser.parse_args().outdir
    for name, network in NETWORKS.items():
        paths = {
            kind: outdir / f"{name}_{kind}.tflite"
            for kind in KINDS
            if (name, kind) not in MISCOMPUTED
        }
        while paths := {kind: path for kind, path in paths.items() if not path.exists()}:
            # In a process of its own, because some models crash the converter or the interpreter.
            child = multiprocessing.get_context("fork").Process(target=write, args=(network, paths))
            child.start()
            child.join()
            if failed := next((kind for kind, path in paths.items() if not path.exists()), None):
                print(f"{paths.pop(failed).stem}: TensorFlow cannot convert or run it", flush=True)


if __name__ == "__main__":
    main()
