#!/usr/bin/env python3
"""Pack what it takes to check and time nnsl on a GPU machine that has no network.

Models travel hollow: their large weights are zeroed, which compresses to nothing, and run.py draws
new ones with the same spread. Beside each is a description from which PyTorch builds its twin.
"""

import argparse
import json
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from tensorflow.lite.python import schema_py_generated as schema

LARGEST_KEPT_BYTES = 16384
LIMIT_BYTES = 60_000_000


def names_of(enumeration: type) -> dict[int, str]:
    return {value: name for name, value in vars(enumeration).items() if name.isupper()}


def hollow_out(content: bytearray) -> dict[str, Any]:
    """Zero the model's large constants in place, and return its description."""
    model = schema.ModelT.InitFromPackedBuf(content, 0)
    graph = model.subgraphs[0]
    start = np.frombuffer(content, np.uint8).ctypes.data
    spreads: dict[int, float] = {}
    tensors = []
    for tensor in graph.tensors:
        entry: dict[str, Any] = {
            "shape": [] if tensor.shape is None else tensor.shape.tolist(),
            "dtype": names_of(schema.TensorType)[tensor.type].lower(),
        }
        data = model.buffers[tensor.buffer].data  # A view of `content`.
        if data is not None and data.size > 0:
            entry["offset"] = data.ctypes.data - start
            if data.size > LARGEST_KEPT_BYTES:
                spread = float(data.view(entry["dtype"]).std())
                entry["spread"] = spreads.setdefault(tensor.buffer, spread)
                data[:] = 0
        tensors.append(entry)
    operators = [
        {
            "name": names_of(schema.BuiltinOperator)[
                model.operatorCodes[o.opcodeIndex].builtinCode
            ],
            "inputs": o.inputs.tolist(),
            "output": int(o.outputs[0]),
            "options": vars(o.builtinOptions) if o.builtinOptions else {},
        }
        for o in graph.operators
    ]
    ends = {"input": int(graph.inputs[0]), "output": int(graph.outputs[0])}
    return {"tensors": tensors, "operators": operators, **ends}


def assemble(args: argparse.Namespace, bundle: Path) -> None:
    shutil.copytree(args.install, bundle / "nnsl", symlinks=True)
    for script in ("run.py", "torch_twin.py"):
        shutil.copy(Path(__file__).with_name(script), bundle)
    if args.cases.is_dir():
        shutil.copytree(args.cases, bundle / "conformance")
    else:
        print(f"{args.cases} is missing: only generated cases will run", file=sys.stderr)
    (bundle / "fallback").mkdir()
    for library in args.library:
        shutil.copy(library, bundle / "fallback")
    (bundle / "models").mkdir()
    for path in args.models:
        content = bytearray(path.read_bytes())
        description = json.dumps(hollow_out(content), default=np.ndarray.tolist)
        (bundle / "models" / f"{path.stem}.hollow").write_bytes(content)
        (bundle / "models" / f"{path.stem}.json").write_text(description)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--install", type=Path, required=True, help="a self-contained install")
    parser.add_argument("--cases", type=Path, required=True, help="a folder that holds cases/")
    parser.add_argument("--output", type=Path, required=True, help="the .tar.gz to write")
    parser.add_argument(
        "--library",
        type=Path,
        action="append",
        default=[],
        help="a shared library, named by its soname, to use where the machine lacks it",
    )
    parser.add_argument("models", metavar="MODEL", nargs="+", type=Path)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder, tarfile.open(args.output, "w:gz") as archive:
        assemble(args, Path(folder))
        archive.add(folder, arcname="nnsl-gpu")
    size = args.output.stat().st_size
    print(f"{args.output}: {size / 1e6:.1f} MB")
    if size > LIMIT_BYTES:
        print(f"that is over the limit of {LIMIT_BYTES / 1e6:.0f} MB", file=sys.stderr)
    return int(size > LIMIT_BYTES)


if __name__ == "__main__":
    sys.exit(main())
