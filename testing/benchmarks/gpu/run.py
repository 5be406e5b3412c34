#!/usr/bin/env python3
"""Check nnsl's Vulkan driver on this machine's GPU, and time it beside PyTorch.

Run it in the unpacked bundle. It needs NumPy, and PyTorch for the comparison. A ratio is PyTorch's
time over nnsl's, at a batch of one. "Difference" is the largest between their outputs, relative to
the largest output. The exit status is 1 if a case fails, a model does not run, or the two disagree.
"""

import argparse
import ctypes
import importlib.util
import json
import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

BUNDLE = Path(__file__).resolve().parent
NNSL = BUNDLE / "nnsl" / "bin" / "nnsl"
ONLY_VULKAN = ("--drivers", "vulkan,-reference")
ALLOWED_DIFFERENCE = {"float32": 1e-3, "float16": 5e-2}


def supply_missing_libraries(folder: Path) -> None:
    """Put those of the bundle's libraries that the machine lacks on the children's path."""
    for library in (BUNDLE / "fallback").iterdir():
        try:
            ctypes.CDLL(library.name)
        except OSError:
            (folder / library.name).symlink_to(library)
    os.environ["LD_LIBRARY_PATH"] = os.pathsep.join(
        filter(None, (os.environ.get("LD_LIBRARY_PATH"), str(folder)))
    )


def nnsl(*arguments: str | Path) -> bool:
    return subprocess.run([NNSL, *arguments], check=False).returncode == 0


def nnsl_json(*arguments: str | Path) -> Any:
    command = [NNSL, *arguments, *ONLY_VULKAN, "--json"]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def has_gpu() -> bool:
    """A software device is listed only when its driver is named."""
    listing = subprocess.run([NNSL, "devices", "--json"], stdout=subprocess.PIPE, check=True)
    return any(device["driver"] == "vulkan" for device in json.loads(listing.stdout)["devices"])


def conform(every: int, jobs: int) -> bool:
    """Run the rules, generated cases, the public ones, and a sample of those in every mode."""
    common = ("conform", "--drivers", "vulkan", "--jobs", str(jobs))
    passed = [nnsl(*common, "--every", str(4 * every))]
    if (cases := BUNDLE / "conformance" / "cases").is_dir():
        passed.append(nnsl(*common, cases, "--mode", "sync", "--every", str(every)))
        passed.append(nnsl(*common, cases, "--mode", "cases", "--every", str(25 * every)))
    return all(passed)


def fill(description: dict[str, Any], content: bytearray) -> dict[int, np.ndarray]:
    """Draw the weights that were left out, and return every constant by its tensor's index."""
    rng = np.random.default_rng(1)
    constants = {}
    for index, tensor in enumerate(description["tensors"]):
        if "offset" not in tensor:
            continue
        array = np.ndarray(tensor["shape"], tensor["dtype"], content, tensor["offset"])
        if "spread" in tensor:
            array[...] = rng.normal(0, tensor["spread"], array.shape).clip(-127, 127)
        constants[index] = array
    return constants


class Network:
    def __init__(self, hollow: Path, folder: Path) -> None:
        self.description = json.loads(hollow.with_suffix(".json").read_text())
        content = bytearray(hollow.read_bytes())
        self.constants = fill(self.description, content)
        self.model = folder / f"{hollow.stem}.tflite"
        self.model.write_bytes(content)
        self.input = self.description["tensors"][self.description["input"]]

    def compare(self, precision: str, flags: list[str], device: str) -> tuple[float, float]:
        """Return PyTorch's milliseconds, and the difference between its output and nnsl's."""
        import torch_twin

        folder = self.model.parent
        image = np.random.default_rng(2).uniform(-1, 1, self.input["shape"]).astype(np.float32)
        np.save(folder / "image.npy", image)
        nnsl_json(
            "run", self.model, *flags, "--input", folder / "image.npy", "--output-dir", folder
        )
        twin = torch_twin.Twin(self.description, self.constants, precision == "float16", device)
        milliseconds, want = torch_twin.measure(twin, image)
        difference = np.abs(np.load(folder / "out0.npy") - want).max() / np.abs(want).max()
        return milliseconds, float(difference)

    def report(self, torch_device: str | None) -> bool:
        """Print a row for each precision. Return whether the two runtimes agree."""
        is_float = self.input["dtype"] == "float32"
        agree = True
        for precision in ALLOWED_DIFFERENCE if is_float else ("int8",):
            flags = ["--relaxed"] if precision == "float16" else []
            ours = nnsl_json("bench", self.model, *flags)["median_ms"]
            theirs = difference = math.nan
            if is_float and torch_device:
                theirs, difference = self.compare(precision, flags, torch_device)
                agree &= difference <= ALLOWED_DIFFERENCE[precision]
            figures = (ours, theirs, theirs / ours, difference)
            cells = " | ".join("-" if math.isnan(x) else f"{x:.3g}" for x in figures)
            print(f"| {self.model.stem} | {precision} | {cells} |", flush=True)
        return agree


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("conform", "bench"))
    parser.add_argument("--every", type=int, default=1, help="take only every so-manyth case")
    parser.add_argument("--jobs", type=int, default=min(8, os.cpu_count() or 1))
    parser.add_argument("--models", default="*", help="a shell pattern for the models to time")
    parser.add_argument("--torch-device", default="cuda", help="cpu tries the script without a GPU")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        supply_missing_libraries(folder)
        os.environ.pop("NNSL_DRIVERS", None)
        if not nnsl("devices", *ONLY_VULKAN):
            return 1
        if not has_gpu():
            print("This Vulkan device computes on the CPU: no time below is a GPU's.", flush=True)
        passed = args.only == "bench" or conform(args.every, args.jobs)
        if args.only == "conform":
            return int(not passed)
        torch_device = args.torch_device if importlib.util.find_spec("torch") else None
        print(
            f"\n| model | precision | nnsl ms | PyTorch ({torch_device}) ms | ratio | difference |"
        )
        print("|---|---|--:|--:|--:|--:|", flush=True)
        for hollow in sorted((BUNDLE / "models").glob(f"{args.models}.hollow")):
            passed &= Network(hollow, folder).report(torch_device)
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
