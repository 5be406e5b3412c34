"""Short ways to write operands and operators."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from single_operator import Operator, Tensor

Cases = Iterator[Operator | list[Operator]]
Kind = Callable[..., Tensor]


def f32(*shape: int, low: float = -2, high: float = 2) -> Tensor:
    return Tensor("float32", shape, low, high)


def i32(*shape: int, low: int = -9, high: int = 9) -> Tensor:
    return Tensor("int32", shape, low, high)


def i64(*shape: int, low: int = -(2**40), high: int = 2**40) -> Tensor:
    return Tensor("int64", shape, low, high)


def b8(*shape: int) -> Tensor:
    return Tensor("bool", shape, 0, 1)


def s8(*shape: int, scale: float = 0.02, zero: int = 5) -> Tensor:
    return Tensor("int8", shape, -127, 127, (scale,), zero)


def u8(*shape: int, scale: float = 0.02, zero: int = 120) -> Tensor:
    return Tensor("uint8", shape, 0, 255, (scale,), zero)


def s16(*shape: int, scale: float = 0.0001) -> Tensor:
    return Tensor("int16", shape, -20000, 20000, (scale,))


def const(value: Any, dtype: str = "int32") -> Tensor:
    array = np.array(value, dtype)
    return Tensor(dtype, array.shape, value=array)


def per_channel(*shape: int, axis: int = 0) -> Tensor:
    scales = tuple(0.002 * (1 + channel % 3) for channel in range(shape[axis]))
    return Tensor("int8", shape, -127, 127, scales, 0, axis).frozen()


def bias(x: Tensor, weights: Tensor, channels: int) -> Tensor:
    if not x.scales:
        return f32(channels).frozen()
    scales = tuple(x.scales[0] * scale for scale in weights.scales)
    dtype = "int64" if x.dtype == "int16" else "int32"
    return Tensor(dtype, (channels,), -3000, 3000, scales).frozen()


def op(
    name: str, inputs: list[Any], outputs: Any = None, table: str = "", **options: Any
) -> Operator:
    """Describe an operator. By default its output has the format of its first input."""
    outputs = outputs or inputs[0]
    listed = outputs if isinstance(outputs, list) else [outputs]
    blank = [replace(output, shape=(1,), value=None) for output in listed]
    return Operator(name, inputs, blank, table, options)


REAL: tuple[Kind, ...] = (f32, s8, u8)
MOVABLE: tuple[Kind, ...] = (f32, s8, u8, i32, i64)
