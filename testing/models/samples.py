"""A generated model's inputs, which are kept beside it: a list of arrays for each run."""

from pathlib import Path
from typing import Any

import numpy as np

Runs = list[list[np.ndarray]]


def save_model(path: Path, content: bytes, runs: Runs) -> None:
    arrays: dict[str, Any] = {
        f"{run} {index}": value
        for run, values in enumerate(runs)
        for index, value in enumerate(values)
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savez(path.with_suffix(".npz"), run_count=len(runs), **arrays)
    path.write_bytes(content)


def load_runs(model: Path) -> Runs:
    with np.load(model.with_suffix(".npz")) as arrays:
        run_count = int(arrays["run_count"])
        input_count = (len(arrays) - 1) // run_count
        return [[arrays[f"{run} {i}"] for i in range(input_count)] for run in range(run_count)]
