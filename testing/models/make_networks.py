#!/usr/bin/env python3
"""Convert each network of network_cases to .tflite models in up to five kinds of precision.

OUTDIR gets NAME_KIND.tflite with its recording.
"""

import argparse
import multiprocessing
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from network_cases import audio, selection, text, vision  # noqa: F401 (they fill NETWORKS)
from network_cases.notation import NETWORKS, Network
from oracle import record
from recordings import save_model

OPEN_EXTENTS = (4, 6, 6)  # One for each run, so that a model with open extents is resized too.
CALIBRATION_RUNS = 16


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
        converter.representative_dataset = partial(calibration, network)
    return converter.convert()


def calibration(network: Network) -> Iterator[Any]:
    random = np.random.default_rng(0)
    for _, (name, specs) in product(range(CALIBRATION_RUNS), network.inputs.items()):
        values = [spec.sample(random, OPEN_EXTENTS[0]) for spec in specs]
        values = [x * network.headroom if x.dtype == np.float32 else x for x in values]
        yield (name, {f"x{i}": x for i, x in enumerate(values)}) if name else values


def converter_maker(network: Network, functions: dict[str, Any], scratch: str) -> Callable[[], Any]:
    traced = {}
    for name, inputs in network.inputs.items():
        specs = [tf.TensorSpec(x.shape, x.dtype, f"x{i}") for i, x in enumerate(inputs)]
        traced[name] = tf.function(functions[name], autograph=False).get_concrete_function(*specs)
    owner = tf.Module()  # Variables are frozen to constants unless an object owns them.
    owner.state = [function.state for function in functions.values() if hasattr(function, "state")]
    converter = tf.lite.TFLiteConverter
    if "" in traced:
        return lambda: converter.from_concrete_functions(
            [traced[""]], owner if owner.state else None
        )
    tf.saved_model.save(owner, scratch, traced)
    return lambda: converter.from_saved_model(scratch)


def write(network: Network, paths: dict[str, Path]) -> None:
    keras.utils.set_random_seed(0)
    functions = network.build()  # They own the weights, so they must outlive the conversions.
    with tempfile.TemporaryDirectory() as scratch:
        make_converter = converter_maker(network, functions, scratch)
        random = np.random.default_rng(1)
        calls = list(product(OPEN_EXTENTS, network.inputs.items()))
        inputs = [[spec.sample(random, extent) for spec in specs] for extent, (_, specs) in calls]
        names = [name for _, (name, _) in calls]
        for kind, path in paths.items():
            content = convert(make_converter(), network, kind)
            save_model(path, content, record(content, inputs, signatures=names))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("outdir", type=Path)
    outdir = parser.parse_args().outdir
    for name, network in NETWORKS.items():
        paths = {kind: outdir / f"{name}_{kind}.tflite" for kind in network.kinds}
        while paths := {kind: path for kind, path in paths.items() if not path.exists()}:
            # In a process of its own, because some models crash the converter or the interpreter.
            child = multiprocessing.get_context("fork").Process(target=write, args=(network, paths))
            child.start()
            child.join()
            if failed := next((kind for kind, path in paths.items() if not path.exists()), None):
                print(f"{paths.pop(failed).stem}: TensorFlow cannot convert or run it", flush=True)


if __name__ == "__main__":
    main()
