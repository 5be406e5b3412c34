#!/usr/bin/env python3
"""Convert each network of networks.py to float32, float16, hybrid and int8 .tflite models.

OUTDIR gets NAME.tflite, and NAME.npz with inputs for compare.py. Existing models are kept.
"""

import argparse
import fnmatch
import multiprocessing
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from networks import NETWORKS, Network
from samples import save_model

KINDS = ("float32", "float16", "hybrid", "int8")
OPEN_EXTENTS = (4, 6, 6)  # One for each run, so that a model with open extents is resized too.
CALIBRATION_RUNS = 16


def convert(network: Network, kind: str) -> bytes:
    keras.utils.set_random_seed(0)
    run = network.build()
    specs = [tf.TensorSpec(spec.shape, spec.dtype) for spec in network.inputs]
    concrete = tf.function(run).get_concrete_function(*specs)
    owner = None
    if hasattr(run, "state"):  # Variables are frozen to constants unless an object owns them.
        owner = tf.Module()
        owner.state = run.state
    converter = tf.lite.TFLiteConverter.from_concrete_functions([concrete], owner)
    if kind != "float32":
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if kind == "float16":
        converter.target_spec.supported_types = [tf.float16]
    if kind == "int8":
        random = np.random.default_rng(0)
        converter.representative_dataset = lambda: (
            [spec.sample(random, OPEN_EXTENTS[0]) for spec in network.inputs]
            for _ in range(CALIBRATION_RUNS)
        )
    return converter.convert()


def write(network: Network, kind: str, path: Path) -> None:
    random = np.random.default_rng(1)
    runs = [[spec.sample(random, extent) for spec in network.inputs] for extent in OPEN_EXTENTS]
    save_model(path, convert(network, kind), runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("outdir", type=Path)
    parser.add_argument("--filter", default="*", help="a pattern such as 'gru_*'")
    arguments = parser.parse_args()
    for name, network in NETWORKS.items():
        for kind in KINDS:
            path = arguments.outdir / f"{name}_{kind}.tflite"
            if path.exists() or not fnmatch.fnmatch(path.stem, arguments.filter):
                continue
            # In a process of its own, because calibrating some loops crashes the converter.
            child = multiprocessing.get_context("fork").Process(
                target=write, args=(network, kind, path)
            )
            child.start()
            child.join()
            if child.exitcode != 0:
                print(f"{path.stem}: the converter refuses it", flush=True)


if __name__ == "__main__":
    main()
