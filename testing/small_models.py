"""Writes small .tflite files for the tests in Python, with flatc and the importer's schema."""

import json
import struct
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

SCHEMA = Path(__file__).parent.parent / "clients/tflite/file/schema.fbs"

Table = dict[str, Any]


def tensor(
    name: str, shape: Sequence[int], dtype: str, quantization: tuple[float, int] | None = None
) -> Table:
    """An extent of -1 may be resized. `quantization` is a scale and a zero point."""
    table: Table = {
        "name": name,
        "type": dtype.upper(),
        "shape": [abs(extent) for extent in shape],
        "shape_signature": list(shape),
    }
    if quantization:
        table["quantization"] = {"scales": [quantization[0]], "zero_points": [quantization[1]]}
    return table


def write_chain(path: Path, operators: Sequence[str], like: Table) -> Path:
    """Write a model whose tensors are all like one, and whose operators each feed the next.

    ADD doubles its input, CONCATENATION copies it, and a name in lower case is a custom operator.
    The signature "main" calls the input "x" and the output "y".
    """
    last = len(operators)
    codes = [
        {"builtin": "CUSTOM", "custom_name": name} if name.islower() else {"builtin": name}
        for name in operators
    ]
    subgraph = {
        "tensors": [like | {"name": f"{like['name']}{index}"} for index in range(last + 1)],
        "inputs": [0],
        "outputs": [last],
        "operators": [
            {"code_index": i, "inputs": [i, i] if name == "ADD" else [i], "outputs": [i + 1]}
            for i, name in enumerate(operators)
        ],
    }
    signature = {
        "name": "main",
        "inputs": [{"name": "x", "tensor": 0}],
        "outputs": [{"name": "y", "tensor": last}],
    }
    return write(path, subgraph, operator_codes=codes, buffers=[{}], signatures=[signature])


def write_doubling_product(path: Path, length: int) -> Path:
    """Write a layer that doubles its weights. They are the input, so `onednn` needs oneDNN."""
    subgraph = {
        "tensors": [
            tensor("two", [1, 1], "float32") | {"buffer": 1},
            tensor("x", [length, 1], "float32"),
            tensor("y", [1, length], "float32"),
        ],
        "inputs": [1],
        "outputs": [2],
        "operators": [{"inputs": [0, 1, -1], "outputs": [2]}],
    }
    buffers = [{}, {"data": list(struct.pack("<f", 2))}]
    return write(path, subgraph, operator_codes=[{"builtin": "FULLY_CONNECTED"}], buffers=buffers)


def write(path: Path, subgraph: Table, **tables: object) -> Path:
    model = {"version": 3, "subgraphs": [subgraph], **tables}
    source = path.with_suffix(".json")
    source.write_text(json.dumps(model, ensure_ascii=False), encoding="utf-8")
    subprocess.run(["flatc", "--binary", "-o", path.parent, SCHEMA, source], check=True)
    return path.with_suffix(".bin").rename(path)
