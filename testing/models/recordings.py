"""What TensorFlow Lite computed for a model, and how far a correct runtime may differ.

Reading and judging need only NumPy.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

Arrays = list[np.ndarray]


@dataclass(frozen=True)
class Run:
    """One run of a model. A recording is several, which follow each other in one session."""

    inputs: Arrays
    outputs: Arrays
    tolerances: np.ndarray  # For each output, the largest and the mean absolute error allowed.
    signature: str = ""  # The entry point, if the model has several.


class MismatchError(Exception):
    pass


def errors(a: np.ndarray, b: np.ndarray) -> tuple[float, float]:
    """Return the largest and the mean absolute difference."""
    wide = np.longdouble if a.dtype == np.int64 else np.float64
    with np.errstate(invalid="ignore"):
        distance = np.abs(a.astype(wide) - b)
    distance = np.where((a == b) | (np.isnan(a) & np.isnan(b)), 0, distance)
    return (float(distance.max()), float(distance.mean())) if distance.size else (0.0, 0.0)


def judge(outputs: Arrays, run: Run) -> float:
    """Return the largest share of a tolerance that the outputs use. It is at most 1."""
    used = 0.0
    for index, (got, want) in enumerate(zip(outputs, run.outputs, strict=True)):
        if (got.dtype, got.shape) != (want.dtype, want.shape):
            raise MismatchError(
                f"output {index} is {got.dtype}{got.shape}, not {want.dtype}{want.shape}"
            )
        checks = zip(("largest", "mean"), errors(got, want), run.tolerances[index], strict=True)
        for kind, error, limit in checks:
            if not error <= limit:
                raise MismatchError(
                    f"output {index}: the {kind} error is {error:.3g}, above {limit:.3g}"
                )
            used = max(used, error / limit if error else 0)
    return used


def save_model(path: Path, content: bytes, runs: list[Run]) -> None:
    """Write a model, with its recording beside it."""
    arrays: dict[str, Any] = {"tolerances": np.array([run.tolerances for run in runs])}
    arrays["signatures"] = np.array([run.signature for run in runs])
    for number, run in enumerate(runs):
        arrays |= {f"{number} in {i}": value for i, value in enumerate(run.inputs)}
        arrays |= {f"{number} out {i}": value for i, value in enumerate(run.outputs)}
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savez(path.with_suffix(".npz"), **arrays)
    path.write_bytes(content)


def load_beside(model: Path) -> list[Run]:
    """Read what save_model wrote."""
    with np.load(model.with_suffix(".npz")) as arrays:

        def listed(prefix: str) -> Arrays:
            return [arrays[name] for name in arrays.files if name.startswith(prefix)]

        calls = zip(arrays["tolerances"], arrays["signatures"], strict=True)
        return [
            Run(listed(f"{number} in"), listed(f"{number} out"), tolerances, str(signature))
            for number, (tolerances, signature) in enumerate(calls)
        ]


def load_folder(folder: Path) -> list[Run]:
    """Read what testing/benchmarks/expected.py wrote."""

    def listed(prefix: str) -> Arrays:
        count = len(list(folder.glob(f"{prefix}*.npy")))
        return [np.load(folder / f"{prefix}{index}.npy") for index in range(count)]

    tolerances = np.loadtxt(folder / "tolerance.tsv", skiprows=1, usecols=(1, 2), ndmin=2)
    return [Run(listed("in"), listed("out"), tolerances)]
