#!/usr/bin/env python3
"""Write a copy of a model that stops before anything depends on an operator, such as ARG_MAX.

Its outputs are the tensors that the rest would have read. That is how to compare a model whose own
outputs jump when one rounding goes the other way.
"""

import argparse
from pathlib import Path

import flatbuffers
from tensorflow.lite.python import schema_py_generated as schema


def cut(content: bytes, builtin: int) -> bytes:
    model = schema.ModelT.InitFromPackedBuf(content)
    graph = model.subgraphs[0]
    kept = []
    before: set[int] = set()
    after: set[int] = set()
    crossing: set[int] = set()
    for operator in graph.operators:
        code = model.operatorCodes[operator.opcodeIndex]
        is_cut = max(code.builtinCode, code.deprecatedBuiltinCode) == builtin
        if is_cut or after.intersection(operator.inputs):
            after.update(operator.outputs)
            crossing.update(before.intersection(operator.inputs))
        else:
            before.update(operator.outputs)
            kept.append(operator)
    graph.operators, graph.outputs, model.signatureDefs = kept, sorted(crossing), []
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("operator")
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    builtin = getattr(schema.BuiltinOperator, arguments.operator)
    arguments.output.write_bytes(cut(arguments.model.read_bytes(), builtin))


if __name__ == "__main__":
    main()
