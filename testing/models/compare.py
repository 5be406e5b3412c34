#!/usr/bin/env python3
"""Run generated models through nnsl's Session and through TensorFlow Lite, and compare.

Each model runs several times in one session, so that resizing and recurrent state count too.
The exit status is 1 if any model differs.
"""

import argparse
import ctypes
import sys
import warnings
from contextlib import closing
from pathlib import Path

import numpy as np
import tensorflow as tf
from samples import Runs, load_runs
from session import Session, SessionError, load_library

Resolver = tf.lite.experimental.OpResolverType

# nnsl may be this many times further from TensorFlow Lite's reference kernels than its own fast
# kernels are. That matters where rounding decides, as it does in deep quantized networks.
SLACK = 3.0


def run_tflite(model: Path, resolver: Resolver, runs: Runs) -> tuple[Runs, bool]:
    """Return the outputs of each run, and whether the model has quantized tensors."""
    interpreter = tf.lite.Interpreter(str(model), experimental_op_resolver_type=resolver)
    interpreter.allocate_tensors()
    results = []
    for inputs in runs:
        details = interpreter.get_input_details()
        if any(tuple(d["shape"]) != v.shape for d, v in zip(details, inputs, strict=True)):
            for detail, value in zip(details, inputs, strict=True):
                interpreter.resize_tensor_input(detail["index"], value.shape)
            interpreter.allocate_tensors()
        for detail, value in zip(details, inputs, strict=True):
            interpreter.set_tensor(detail["index"], value)
        interpreter.invoke()
        results.append(
            [interpreter.get_tensor(d["index"]) for d in interpreter.get_output_details()]
        )
    tensors = interpreter.get_tensor_details()
    return results, any(d["quantization_parameters"]["scales"].size for d in tensors)


def opinions(model: Path, runs: Runs, single: bool) -> list[tuple[Runs, bool]]:
    """Return the results of each of TensorFlow Lite's kernel sets that can run the model."""
    found = []
    # XNNPACK, the default, needs the output shapes that the single operators' files leave open.
    fast = Resolver.BUILTIN_WITHOUT_DEFAULT_DELEGATES if single else Resolver.AUTO
    for resolver in (Resolver.BUILTIN_REF, fast):
        try:
            found.append(run_tflite(model, resolver, runs))
        except (RuntimeError, ValueError) as error:
            failure = error
    if not found:
        raise failure
    return found


def allowed_errors(want: np.ndarray, quantized: bool, single: bool) -> tuple[float, float]:
    """Return the least that the largest and the mean error are allowed to be."""
    if want.dtype.kind != "f":
        is_real = quantized and want.dtype.kind != "b" and want.dtype.itemsize <= 2
        return ((1.0, 0.5) if single else (5.0, 1.0)) if is_real else (0.0, 0.0)
    finite = np.abs(want[np.abs(want) < np.finfo(want.dtype).max])
    largest = float(finite.max(initial=0))
    if quantized:
        return (0.02 * largest, 0.005 * largest) if single else (0.05 * largest, 0.01 * largest)
    return (1e-5 * largest, 1e-5 * largest) if single else (1e-3 * largest, 1e-4 * largest)


def errors(a: np.ndarray, b: np.ndarray) -> tuple[float, float]:
    with np.errstate(invalid="ignore"):
        distance = np.abs(a.astype(np.longdouble) - b)  # Wide enough for any int64.
    distance = np.where((a == b) | (np.isnan(a) & np.isnan(b)), 0, distance)
    return (float(distance.max()), float(distance.mean())) if distance.size else (0.0, 0.0)


def find_difference(session: Session, model: Path, single: bool) -> str | None:
    runs = load_runs(model)
    found = opinions(model, runs, single)
    (wanted, quantized), (others, _) = found[0], found[-1]
    for run, inputs in enumerate(runs):
        outputs = zip(session.run(inputs), wanted[run], others[run], strict=True)
        for index, (got, want, other) in enumerate(outputs):
            where = f"run {run}, output {index}"
            if (got.dtype, got.shape) != (want.dtype, want.shape):
                return f"{where} is {got.dtype}{got.shape}, not {want.dtype}{want.shape}"
            floors, spreads = allowed_errors(want, quantized, single), errors(other, want)
            for kind, error, floor, spread in zip(
                ("largest", "mean"), errors(got, want), floors, spreads, strict=True
            ):
                if not error <= (limit := max(floor, SLACK * spread)):
                    return f"{where}: the {kind} error is {error:.3g}, above {limit:.3g}"
    return None


def compare(library: ctypes.CDLL, models: list[Path], drivers: str, single: bool) -> bool:
    agreeing, operators, unchecked = 0, set(), 0
    for model in models:
        with closing(Session(library, model, drivers)) as session:
            try:
                difference = find_difference(session, model, single)
            except SessionError as error:
                difference = str(error)
            except (RuntimeError, ValueError) as error:
                print(f"{model.stem}: TensorFlow Lite cannot run it: {error}", flush=True)
                unchecked += 1
                continue
            if difference is None:
                agreeing += 1
                operators |= session.operators()
            else:
                print(f"{model.stem}: {difference}", flush=True)
    checked = len(models) - unchecked
    print(f"{agreeing} of {checked} models agree; they hold {len(operators)} kinds of operator")
    return agreeing == checked


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="libnnsl-session.so")
    parser.add_argument("models", metavar="MODEL", nargs="+", type=Path)
    parser.add_argument("--drivers", default="", help="a list as in NNSL_DRIVERS")
    parser.add_argument("--single", action="store_true", help="the tolerance for one operator")
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", module="tensorflow")  # A deprecation notice.
    library = load_library(arguments.library)
    sys.exit(0 if compare(library, arguments.models, arguments.drivers, arguments.single) else 1)


if __name__ == "__main__":
    main()
