"""Describes a model of one operator, and writes it as a flatbuffer without the converter."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import flatbuffers
import numpy as np
from tensorflow.lite.python import schema_py_generated as schema


@dataclass(frozen=True)
class Tensor:
    """An input with random values in [low, high], unless it has a value or is a variable."""

    dtype: str
    shape: tuple[int, ...] = ()
    low: float = -2
    high: float = 2
    scales: tuple[float, ...] = ()
    zero_point: int = 0
    axis: int = 0
    value: np.ndarray | None = None
    is_variable: bool = False

    def sample(self, random: np.random.Generator) -> np.ndarray:
        if np.dtype(self.dtype).kind == "f":
            return np.asarray(random.uniform(self.low, self.high, self.shape), self.dtype)
        values = random.integers(int(self.low), int(self.high), self.shape, endpoint=True)
        return np.asarray(values).astype(self.dtype)

    def frozen(self) -> "Tensor":
        """Return a constant with random values."""
        return replace(self, value=self.sample(_CONSTANTS))

    def variable(self) -> "Tensor":
        return replace(self, is_variable=True)

    def __str__(self) -> str:
        if self.value is not None and not self.shape:
            return f"{self.value:.3g}"
        if (
            self.value is not None
            and self.dtype == "int32"
            and not self.scales
            and self.value.size <= 8
        ):
            return str(self.value.tolist()).replace(" ", "")
        return f"{self.dtype}({','.join(map(str, self.shape))})"


_CONSTANTS = np.random.default_rng(0)


@dataclass
class Operator:
    name: str
    inputs: list[Tensor | None]
    outputs: list[Tensor]
    table: str = ""  # Of its options, such as "Conv2D".
    options: dict[str, Any] = field(default_factory=dict)
    custom_options: bytes | None = None

    def __str__(self) -> str:
        """Enough to tell it from the operator's other cases."""
        inputs = [str(tensor) for tensor in self.inputs[:3] if tensor is not None]
        told = ("axis", "strideH", "dilationHFactor", "filterHeight", "batchDims", "adjY")
        options = [f"{name}={self.options[name]}" for name in told if name in self.options]
        return " ".join([self.name, *inputs, *options])


def _add_tensor(model: Any, tensor: Tensor) -> int:
    stored = schema.TensorT()
    stored.shape, stored.isVariable = list(tensor.shape), tensor.is_variable
    stored.type = getattr(schema.TensorType, tensor.dtype.upper())
    if tensor.scales:
        stored.quantization = quantization = schema.QuantizationParametersT()
        quantization.scale, quantization.quantizedDimension = list(tensor.scales), tensor.axis
        quantization.zeroPoint = [tensor.zero_point] * len(tensor.scales)
    if tensor.value is not None:
        stored.buffer = len(model.buffers)
        model.buffers.append(schema.BufferT())
        model.buffers[-1].data = np.frombuffer(tensor.value.tobytes(), np.uint8)
    tensors = model.subgraphs[0].tensors
    stored.name = f"tensor{len(tensors)}"
    tensors.append(stored)
    return len(tensors) - 1


def _add_operator(model: Any, operator: Operator, inputs: list[int], outputs: list[int]) -> None:
    code, stored = schema.OperatorCodeT(), schema.OperatorT()
    if operator.custom_options is None:
        code.builtinCode = getattr(schema.BuiltinOperator, operator.name)
    else:
        code.builtinCode, code.customCode = schema.BuiltinOperator.CUSTOM, operator.name
        stored.customOptions = np.frombuffer(operator.custom_options, np.uint8)
    code.version = 2 if operator.name == "BROADCAST_TO" else 1  # The first that is registered.
    code.deprecatedBuiltinCode = min(code.builtinCode, 127)
    stored.opcodeIndex, stored.inputs, stored.outputs = len(model.operatorCodes), inputs, outputs
    if operator.table:
        stored.builtinOptionsType = getattr(schema.BuiltinOptions, f"{operator.table}Options")
        stored.builtinOptions = getattr(schema, f"{operator.table}OptionsT")()
        for name, value in operator.options.items():
            getattr(stored.builtinOptions, name)  # A misspelt option would go unnoticed.
            setattr(stored.builtinOptions, name, value)
    model.operatorCodes.append(code)
    model.subgraphs[0].operators.append(stored)


def write_chain(
    chain: list[Operator], output_shapes: Sequence[tuple[int, ...]] = ()
) -> tuple[bytes, list[Tensor]]:
    """Return a model and its inputs. An operator's outputs come first among the next one's inputs.

    Without `output_shapes`, the file leaves them for the runtime to work out.
    """
    model, graph = schema.ModelT(), schema.SubGraphT()
    model.version, model.subgraphs = 3, [graph]
    model.operatorCodes, model.buffers = [], [schema.BufferT()]
    graph.tensors, graph.operators, graph.inputs, graph.outputs = [], [], [], []
    fed = []
    for operator in chain:
        inputs = list(graph.outputs)
        for tensor in operator.inputs:
            inputs.append(-1 if tensor is None else _add_tensor(model, tensor))
            if tensor is not None and tensor.value is None and not tensor.is_variable:
                graph.inputs.append(inputs[-1])
                fed.append(tensor)
        graph.outputs = [_add_tensor(model, tensor) for tensor in operator.outputs]
        for output in graph.outputs:
            graph.tensors[output].shapeSignature = [-1]
        _add_operator(model, operator, inputs, graph.outputs)
    for output, shape in zip(graph.outputs, output_shapes, strict=False):
        graph.tensors[output].shape, graph.tensors[output].shapeSignature = list(shape), None
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output()), fed
