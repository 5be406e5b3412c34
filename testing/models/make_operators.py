#!/usr/bin/env python3
"""Write models of a single operator, in the types and with the options that each can have.

OUTDIR gets NAME_N.tflite, and NAME_N.npz with inputs for `compare.py --single`. Operators that need
subgraphs are left to make_networks.py.
"""

import argparse
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from flatbuffers import flexbuffers
from samples import save_model
from single_operator import Operator, Tensor, write_chain

RUNS = 3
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


def op(name: str, inputs: list[Any], outputs: Any = None, table: str = "", **options: Any) -> Operator:
    """Describe an operator. By default its output has the format of its first input."""
    outputs = outputs or inputs[0]
    listed = outputs if isinstance(outputs, list) else [outputs]
    blank = [replace(output, shape=(1,), value=None) for output in listed]
    return Operator(name, inputs, blank, table, options)


REAL: tuple[Kind, ...] = (f32, s8, u8)
MOVABLE: tuple[Kind, ...] = (f32, s8, u8, i32, i64)
BROADCASTS = (((2, 3, 4), (3, 1)), ((), (5,)), ((2, 1, 3, 1, 2), (1, 4, 1, 2, 1)))


def arithmetic() -> Cases:
    for (a, b), name in product(BROADCASTS, ("ADD", "SUB", "MUL")):
        for kind in (f32, s8, u8, s16, i32):
            yield op(name, [kind(*a), kind(*b)], None, name.title(), fusedActivationFunction=len(a) % 4)
        yield op(name, [i64(*a), i64(*b, low=-99, high=99)], None, name.title())
    for a, b in BROADCASTS:
        for name, kind in product(("MAXIMUM", "MINIMUM"), MOVABLE):
            yield op(name, [kind(*a), kind(*b)])
    for a, b in BROADCASTS[:2]:
        for kind, name in product((f32, i32), ("DIV", "FLOOR_DIV", "FLOOR_MOD")):
            yield op(name, [kind(*a), kind(*b, low=1, high=3)], None, "Div" * (name == "DIV"))
            yield op(name, [kind(*a), kind(*b, low=-3, high=-1)], None, "Div" * (name == "DIV"))
        yield op("POW", [f32(*a, low=0.1), f32(*b)])
        yield op("POW", [i32(*a), i32(*b, low=0, high=9)])
        for kind in (f32, i32, s8):
            yield op("SQUARED_DIFFERENCE", [kind(*a), kind(*b)])
        yield op("BITWISE_XOR", [i32(*a), i32(*b)])
        yield op("RIGHT_SHIFT", [i32(*a, low=-999, high=999), i32(*b, low=0, high=5)])
    yield op("MUL", [s8(9, scale=0.5), s8(9, scale=0.5)], s8(scale=0.2), "Mul")
    yield op("ATAN2", [f32(9), f32(9)])
    yield op("ADD_N", [f32(2, 3)] * 3)
    for shape in ((7,), (2, 1, 2, 3, 2)):
        for name in ("ABS", "NEG", "SQUARE", "SIGN", "EXP", "SIN", "COS", "FLOOR", "CEIL", "ROUND"):
            yield op(name, [f32(*shape)])
        for name in ("SQRT", "RSQRT", "LOG"):
            yield op(name, [f32(*shape, low=0.1)])
    for name, kind in (("ABS", s8), ("ABS", i32), ("NEG", i64), ("SIGN", i32), ("EXP", s8)):
        yield op(name, [kind(9)])
    yield op("RSQRT", [s8(9, zero=-128)])


def logic() -> Cases:
    comparisons = ("EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL")
    for name, kind in product(comparisons, MOVABLE):
        yield op(name, [kind(4, 9), kind(9)], b8())
    for name in ("LOGICAL_AND", "LOGICAL_OR", "EQUAL"):
        yield op(name, [b8(3, 4), b8(4)])
    yield op("LOGICAL_NOT", [b8(7)])
    for kind in (*MOVABLE, b8):
        yield op("SELECT", [b8(3), kind(3, 2), kind(3, 2)], kind())
        yield op("SELECT_V2", [b8(3, 1), kind(2, 3, 4), kind()], kind())
    yield op("BUCKETIZE", [f32(3, 4)], i32(), "Bucketize", boundaries=[-1.0, 0.0, 0.5])


def activations() -> Cases:
    for kind in REAL:
        for name in ("RELU", "RELU6", "RELU_N1_TO_1", "RELU_0_TO_1", "HARD_SWISH"):
            yield op(name, [kind(3, 9)])
        yield op("LEAKY_RELU", [kind(3, 9)], None, "LeakyRelu", alpha=0.3)
        yield op("PRELU", [kind(1, 2, 3, 4), kind(1, 1, 4).frozen()])
        for approximate in (False, True):
            yield op("GELU", [kind(3, 9)], None, "Gelu", approximate=approximate)
    yield op("RELU", [s8(3, 9)], s8(scale=0.01, zero=-128))
    yield op("ELU", [f32(3, 9)])
    yield op("ELU", [s8(3, 9)])
    for kind, unit, signed in (
        (f32, f32(), f32()),
        (s8, s8(scale=2**-8, zero=-128), s8(scale=2**-7, zero=0)),
        (u8, u8(scale=2**-8, zero=0), u8(scale=2**-7, zero=128)),
    ):
        yield op("LOGISTIC", [kind(3, 9)], unit)
        yield op("TANH", [kind(3, 9)], signed)
        yield op("SOFTMAX", [kind(2, 1, 2, 3, 5)], unit, "Softmax", beta=0.7)
        yield op("L2_NORMALIZATION", [kind(3, 9)], signed, "L2Norm")
    yield op("LOG_SOFTMAX", [f32(3, 9)])
    yield op("LOG_SOFTMAX", [s8(3, 9)], s8(scale=2**-4, zero=127))
    options = {"radius": 2, "bias": 1.5, "alpha": 0.3, "beta": 0.6}
    table = "LocalResponseNormalization"
    yield op("LOCAL_RESPONSE_NORMALIZATION", [f32(1, 2, 2, 7)], None, table, **options)


def layer_formats(*weights: int, axis: int = 0) -> Iterator[tuple[Kind, Tensor, Tensor]]:
    """Yield the kind of the input, the weights and the output: float, quantized and hybrid."""
    yield f32, f32(*weights).frozen(), f32()
    yield u8, u8(*weights, scale=0.004).frozen(), u8(scale=0.05)
    yield s8, per_channel(*weights, axis=axis), s8(scale=0.05)
    yield s16, per_channel(*weights, axis=axis), s16(scale=2**-10)
    yield f32, per_channel(*weights, axis=axis), f32()


def linear() -> Cases:
    for padding, (stride, dilation) in product((0, 1), ((1, 1), (2, 1), (1, 2))):
        window = {"padding": padding, "strideH": stride, "strideW": 1}
        flat = {**window, "dilationHFactor": dilation, "fusedActivationFunction": padding}
        for depth in (6, 3):
            for kind, w, out in list(layer_formats(4, 3, 2, depth))[: 5 if depth == 6 else 3]:
                yield op("CONV_2D", [kind(2, 8, 7, 6), w, bias(kind(), w, 4)], out, "Conv2D", **flat)
        for kind, w, out in layer_formats(1, 3, 2, 6, axis=3):
            inputs = [kind(2, 8, 7, 3), w, bias(kind(), w, 6)]
            yield op("DEPTHWISE_CONV_2D", inputs, out, "DepthwiseConv2D", depthMultiplier=2, **flat)
        volume = {**flat, "strideD": stride, "dilationDFactor": dilation}
        filter3d, bias3d = f32(2, 3, 2, 3, 3).frozen(), f32(3).frozen()
        yield op("CONV_3D", [f32(2, 5, 6, 4, 3), filter3d, bias3d], None, "Conv3D", **volume)
        if dilation == 1:
            shape = [2, 3 * stride + padding * (2 - stride), 4 * stride + padding * (3 - stride)]
            inputs = [const([*shape, 5 + padding, 3]), filter3d, f32(2, 3, 4, 5, 3), bias3d]
            yield op("CONV_3D_TRANSPOSE", inputs, f32(), "Conv3D", **volume)
            for kind, w, out in layer_formats(4, 3, 2, 3):
                inputs = [const([2, shape[2], 5 + padding, 4]), w, kind(2, 4, 5, 3), bias(kind(), w, 4)]
                yield op("TRANSPOSE_CONV", inputs, out, "TransposeConv", **window)
    tensor_wide = s8(5, 8, scale=0.004, zero=0).frozen()
    formats = [*layer_formats(5, 8), (s8, tensor_wide, s8(scale=0.05)), (f32, tensor_wide, f32())]
    for (kind, w, out), flag in product(formats, (False, True)):
        inputs = [kind(2, 3, 8), w, bias(kind(), w, 5) if flag else None]
        flags = {"keepNumDims": flag, "asymmetricQuantizeInputs": flag}
        yield op("FULLY_CONNECTED", inputs, out, "FullyConnected", **flags)
    for adj_x, adj_y, batches in product((False, True), (False, True), ((), (3, 1), (2, 3, 1))):
        if adj_x and batches:
            continue  # TensorFlow Lite gives garbage if a transposed left side has the lower rank.
        a, b = (2, *((4, 3) if adj_x else (3, 4))), (*batches, *((5, 4) if adj_y else (4, 5)))
        w = s8(*b, zero=0)
        for x, y in ((f32, f32(*b)), (f32, f32(*b).frozen()), (s8, w), (s8, w.frozen()), (f32, w.frozen())):
            out = f32() if x is f32 else s8(scale=0.1)
            yield op("BATCH_MATMUL", [x(*a), y], out, "BatchMatMul", adjX=adj_x, adjY=adj_y)


def images() -> Cases:
    for padding, kind in product((0, 1), REAL):
        pool = {"padding": padding, "strideW": 2, "strideH": 1, "filterWidth": 3, "filterHeight": 2}
        for name in ("AVERAGE_POOL_2D", "MAX_POOL_2D", "L2_POOL_2D")[: 3 if kind is f32 else 2]:
            yield op(name, [kind(2, 5, 6, 3)], None, "Pool2D", **pool)
    for kind, (corners, centres) in product(REAL, ((False, False), (True, False), (False, True))):
        for table, name in (("Bilinear", "BILINEAR"), ("NearestNeighbor", "NEAREST_NEIGHBOR")):
            flags = {"alignCorners": corners, "halfPixelCenters": centres}
            yield op(f"RESIZE_{name}", [kind(1, 4, 7, 2), const([9, 4])], None, f"Resize{table}", **flags)
    for kind in MOVABLE:
        yield op("SPACE_TO_DEPTH", [kind(2, 4, 6, 3)], None, "SpaceToDepth", blockSize=2)
        yield op("DEPTH_TO_SPACE", [kind(2, 2, 3, 8)], None, "DepthToSpace", blockSize=2)
        yield op("SPACE_TO_BATCH_ND", [kind(2, 5, 4, 3), const([2, 3]), const([[1, 0], [0, 2]])])
        yield op("SPACE_TO_BATCH_ND", [kind(2, 5, 3), const([2]), const([[1, 2]])])
        yield op("BATCH_TO_SPACE_ND", [kind(6, 2, 2, 3), const([2, 3]), const([[1, 0], [0, 2]])])
        yield op("BATCH_TO_SPACE_ND", [kind(4, 3, 2), const([2]), const([[1, 1]])])


def reductions() -> Cases:
    for (shape, axes), keep in product((((30, 5), [-1]), ((2, 3, 2, 3, 2), [0, 3, 3])), (False, True)):
        for name, kinds in (
            ("MEAN", (*REAL, i32)),
            ("SUM", (f32, s8, i32, i64)),
            ("REDUCE_PROD", (f32, i32)),
            ("REDUCE_MAX", MOVABLE),
            ("REDUCE_MIN", MOVABLE),
            ("REDUCE_ANY", (b8,)),
            ("REDUCE_ALL", (b8,)),
        ):
            for kind in kinds:
                yield op(name, [kind(*shape), const(axes)], None, "Reducer", keepDims=keep)
    yield op("MEAN", [s8(1, 4, 4, 3), const([1, 2])], s8(scale=0.01, zero=-9), "Reducer")
    yield op("SUM", [f32(3, 4), const([0, 1])], None, "Reducer")
    for kind in (*REAL, i32):
        for name, table in (("ARG_MAX", "ArgMax"), ("ARG_MIN", "ArgMin")):
            yield op(name, [kind(3, 30), const(1)], i64(), table, outputType=4)
            yield op(name, [kind(30), const([0])], i32(), table, outputType=2)
        yield op("TOPK_V2", [kind(2, 30), const(6)], [kind(), i32()])
    for kind, exclusive, reverse in product((f32, i32, i64), (False, True), (False, True)):
        yield op("CUMSUM", [kind(2, 4, 3), const(1)], None, "Cumsum", exclusive=exclusive, reverse=reverse)


def shapes() -> Cases:
    yield op("SHAPE", [f32(2, 3)], i64(), "Shape", outType=4)
    yield op("RANK", [f32(2, 3)], i32())
    yield op("BROADCAST_ARGS", [const([2, 1, 3]), const([4, 1])])
    for kind in (*MOVABLE, b8):
        yield op("RESHAPE", [kind(2, 3, 4), const([2, 1, -1, 2, 2])])
        yield op("RESHAPE", [kind(2, 3)], None, "Reshape", newShape=[3, 2])
        yield op("SQUEEZE", [kind(1, 3, 1, 2)], None, "Squeeze", squeezeDims=[-2])
        yield op("SQUEEZE", [kind(1, 1)], None, "Squeeze")
        yield op("EXPAND_DIMS", [kind(2, 3), const(-1)])
    for kind in (f32, i32, i64):
        yield op("FILL", [const([2, 3]), kind()], kind())
        yield op("ZEROS_LIKE", [kind(2, 3)])
    yield op("RANGE", [const(9), const(-2), const(-3)])
    yield op("RANGE", [const(value, "float32") for value in (0.5, 2.0, 0.3)])


def rearrangements() -> Cases:
    for kind in (*MOVABLE, b8, s16):
        for order in ([1, 0], [2, 0, 3, 1], [4, 2, 0, 3, 1], [5, 3, 1, 4, 2, 0]):
            yield op("TRANSPOSE", [kind(*(2, 3, 4, 2, 3, 2)[: len(order)]), const(order)])
        for shape in ((2, 3), (2, 3, 1, 2, 2)):
            yield op("CONCATENATION", [kind(*shape)] * 3, None, "Concatenation", axis=1)
        yield op("SLICE", [kind(3, 4, 5), const([1, 0, 2]), const([2, -1, 2])])
        yield op("SLICE", [kind(3, 4), i32(2, low=0, high=1), const([2, 3])])
        yield op("BROADCAST_TO", [kind(3, 1), const([2, 3, 4])])
        yield op("REVERSE_V2", [kind(2, 3, 4), const([1])])
        for begin, end, steps, masks in (
            ([1, -1, 0], [9, 0, 5], [1, -1, 2], {"endMask": 2}),
            ([0, -2, 1], [0, -1, 3], [1, 1, 1], {"beginMask": 1, "endMask": 1, "shrinkAxisMask": 2}),
            ([0, 0, 3], [0, 0, 0], [1, 1, -2], {"ellipsisMask": 1, "newAxisMask": 2}),
        ):
            inputs = [kind(3, 4, 5), const(begin), const(end), const(steps)]
            yield op("STRIDED_SLICE", inputs, None, "StridedSlice", **masks)
    for kind in MOVABLE:
        yield op("PACK", [kind(2, 3)] * 2, None, "Pack", valuesCount=2, axis=-1)
        yield op("TILE", [kind(2, 3), const([2, 3])])
        yield op("PAD", [kind(2, 3), const([[0, 1], [2, 0]])])
        yield op("PAD", [kind(1, 2, 2, 2, 2), const([[0, 0], [1, 0], [0, 1], [1, 1], [0, 0]], "int64")])
        yield op("PADV2", [kind(2, 3), const([[0, 1], [2, 0]]), kind().frozen()])
        yield op("PADV2", [kind(2, 3), const([[0, 1], [2, 0]]), kind()])
        for mode in (0, 1):
            yield op("MIRROR_PAD", [kind(3, 4), const([[2, 1], [0, 3]])], None, "MirrorPad", mode=mode)
        inputs = [kind(4, 3), const([-1, 2, 1]), const(0)]
        yield op("SPLIT_V", inputs, [kind()] * 3, "SplitV", numSplits=3)
        yield op("DILATE", [kind(2, 3), const([2, 3]), kind()])
    for kind in (*REAL, i32):
        yield op("UNPACK", [kind(2, 3)], [kind()] * 3, "Unpack", num=3, axis=1)
        yield op("SPLIT", [const(-1), kind(2, 6)], [kind()] * 3, "Split", numSplits=3)
    yield op("CONCATENATION", [u8(4), u8(3, scale=0.01, zero=9)], None, "Concatenation")


def indexing() -> Cases:
    for kind in MOVABLE:
        yield op("GATHER", [kind(2, 5, 3), i32(2, 2, low=0, high=4)], None, "Gather", axis=1)
        yield op("GATHER", [kind(5), i64(low=0, high=4)], None, "Gather")
        inputs = [kind(2, 3, 5, 2), i32(2, 4, low=0, high=4)]
        yield op("GATHER", inputs, None, "Gather", axis=2, batchDims=1)
        yield op("GATHER_ND", [kind(3, 3, 2), i64(4, 2, low=0, high=2)])
        yield op("MATRIX_DIAG", [replace(kind(2, 3), zero_point=0)])
        yield op("MATRIX_SET_DIAG", [kind(2, 4, 3), kind(2, 3)])
    for kind in (f32, i32, i64):
        yield op("SCATTER_ND", [i32(5, 1, low=0, high=2), kind(5, 2), const([4, 2])], kind())
        inputs = [const([[0, 1], [2, 0]]), const([3, 2]), kind(2), kind()]
        yield op("SPARSE_TO_DENSE", inputs, kind(), "SparseToDense")
        for axis in (0, -1):
            inputs = [i32(2, 3, low=-1, high=4), const(4), kind(), kind()]
            yield op("ONE_HOT", inputs, kind(), "OneHot", axis=axis)
        for starts in (i32(3, low=-1, high=4), const([1, 9, 0])):
            yield op("DYNAMIC_UPDATE_SLICE", [kind(4, 5, 2), kind(2, 3, 2), starts])
        inputs = [kind(4, 3, 2), i32(3, low=0, high=4)]
        yield op("REVERSE_SEQUENCE", inputs, None, "ReverseSequence", seqDim=0, batchDim=1)
    for kind in (f32, i32):
        yield op("SEGMENT_SUM", [kind(4, 2), const([0, 0, 1, 2])])
        for name in ("SUM", "PROD", "MAX", "MIN"):
            yield op(f"UNSORTED_SEGMENT_{name}", [kind(6, 2), i32(6, low=-1, high=3), const(4)])
    for table in (f32(6, 4).frozen(), s8(6, 4, zero=0).frozen(), per_channel(6, 4)):
        yield op("EMBEDDING_LOOKUP", [i32(3, low=0, high=5), table], f32())
    inputs = [i32(6, low=0, high=4), const([0, 2, 3]), f32(3, 2)]
    yield op("HASHTABLE_LOOKUP", inputs, [f32(), Tensor("uint8")])
    for projection in (1, 2):
        inputs = [f32(3, 2).frozen(), i32(4, 2), f32(4)]
        yield op("LSH_PROJECTION", inputs, i32(), "LSHProjection", type=projection)


def conversions() -> Cases:
    plain = [Tensor(dtype, (9,), 0, 100) for dtype in ("float32", "uint8", "int8", "int16", "int32", "int64")]
    for source, target in product([*plain, b8(9)], repeat=2):
        yield op("CAST", [source], target)
    for kind in (s8, u8, s16):
        yield op("QUANTIZE", [f32(9)], kind())
        yield op("DEQUANTIZE", [kind(9)], f32())
    for source, target in ((s8, u8), (u8, s8), (s16, s8)):
        yield op("QUANTIZE", [source(9)], target())
    yield op("DEQUANTIZE", [Tensor("float16", (9,))], f32())
    yield op("BITCAST", [f32(3)], i32())
    yield op("BITCAST", [i32(3)], Tensor("uint8"))
    yield op("BITCAST", [Tensor("int16", (3, 2))], i32())
    yield op("FAKE_QUANT", [f32(30)], None, "FakeQuant", min=-1.0, max=1.5, numBits=6)


def lstm_weights(full: bool, coupled: bool, w: Kind = f32) -> list[Tensor | None]:
    """Return the 17 operands of an LSTM with 3 features, 4 cells and, if full, 2 outputs."""
    outputs = 2 if full else 4
    groups = [w(4, 3), w(4, outputs), w(4) if full else None, f32(4)]
    operands = []
    for group, count in zip(groups, (4, 4, 3, 4), strict=True):
        operands += [None if coupled else group] + [group] * (count - 1)
    operands += [w(2, 4), f32(2)] if full else [None, None]
    return [operand and operand.frozen() for operand in operands]


def recurrent() -> Cases:
    def state(size: int) -> Tensor:
        return f32(2, size).variable()

    def hybrid(*shape: int) -> Tensor:
        return s8(*shape, scale=0.005, zero=0)

    tanh = {"fusedActivationFunction": 4}
    for full, coupled, time_major in product((False, True), repeat=3):
        series = f32(5, 2, 3) if time_major else f32(2, 5, 3)
        states = [state(2 if full else 4), state(4)]
        norms = [f32(4).frozen() if full and (gate or not coupled) else None for gate in range(4)]
        options = {**tanh, "cellClip": 1.5 * full, "projClip": 2.0 * full}
        rest = [*lstm_weights(full, coupled), *states, *norms]
        yield op("LSTM", [f32(2, 3), *rest], None, "LSTM", **options)
        options["timeMajor"] = time_major
        table = "UnidirectionalSequenceLSTM"
        yield op("UNIDIRECTIONAL_SEQUENCE_LSTM", [series, *rest], None, table, **options)
        rest = [*lstm_weights(False, coupled, hybrid), state(4), state(4)]
        yield op("UNIDIRECTIONAL_SEQUENCE_LSTM", [series, *rest], None, table, **options)
        auxiliary = [series, *[f32(4, 3).frozen() for _ in range(8)]] if not coupled else [None] * 9
        inputs = [series, *lstm_weights(full, coupled), *lstm_weights(full, coupled), *states * 2, *auxiliary]
        table = "BidirectionalSequenceLSTM"
        yield op("BIDIRECTIONAL_SEQUENCE_LSTM", inputs, [f32()] * (2 - full), table, mergeOutputs=full, **options)
    for activation, flag in product((1, 4), (False, True)):
        series = f32(5, 2, 3) if flag else f32(2, 5, 3)
        cell = [f32(4, 3).frozen(), f32(4, 4, low=-0.5, high=0.5).frozen(), f32(4).frozen(), state(4)]
        options = {"fusedActivationFunction": activation}
        yield op("RNN", [f32(2, 3), *cell], None, "RNN", **options)
        inputs = [f32(2, 3), f32(4, 3).frozen(), f32(4, 5).frozen(), f32(2).frozen() if flag else None, state(20)]
        yield op("SVDF", inputs, None, "SVDF", rank=2, **options)
        options["timeMajor"] = flag
        yield op("UNIDIRECTIONAL_SEQUENCE_RNN", [series, *cell], None, "SequenceRNN", **options)
        auxiliary = [series, f32(4, 3).frozen(), f32(4, 3).frozen()] if flag else [None] * 3
        table = "BidirectionalSequenceRNN"
        inputs = [series, *cell, *cell, *auxiliary]
        yield op("BIDIRECTIONAL_SEQUENCE_RNN", inputs, [f32()] * (2 - flag), table, mergeOutputs=flag, **options)


def detection() -> Cases:
    limits = [const(6), const(0.3, "float32"), const(1.0, "float32")]
    yield op("NON_MAX_SUPPRESSION_V4", [f32(20, 4), f32(20), *limits], [i32(), i32()])
    for sigma in (0.0, 0.5):
        inputs = [f32(20, 4), f32(20), *limits, const(sigma, "float32")]
        yield op("NON_MAX_SUPPRESSION_V5", inputs, [i32(), f32(), i32()])
    for regular, columns in product((False, True), (3, 4)):
        options = {f"{axis}_scale": 10.0 if axis in "xy" else 5.0 for axis in "xyhw"}
        options |= {"max_detections": 5, "max_classes_per_detection": 1, "num_classes": 3}
        options |= {"nms_score_threshold": 0.2, "nms_iou_threshold": 0.5, "use_regular_nms": regular}
        inputs = [f32(1, 40, 4), f32(1, 40, columns, low=0, high=1), f32(40, 4, low=0.1, high=1).frozen()]
        custom = op("TFLite_Detection_PostProcess", inputs, [f32()] * 4)
        yield replace(custom, custom_options=bytes(flexbuffers.Dumps(options)))


def signals() -> Cases:
    for name, lengths in product(("REAL", "IMAG", "COMPLEX_ABS"), ([1, 16], [4, 8])):
        yield [op("RFFT2D", [f32(2, 3, 12), const(lengths)], Tensor("complex64")), op(name, [], f32())]


FAMILIES = (arithmetic, logic, activations, linear, images, reductions, shapes, rearrangements, indexing, conversions, recurrent, detection, signals)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("outdir", type=Path)
    outdir = parser.parse_args().outdir
    random = np.random.default_rng(0)
    counts: Counter[str] = Counter()
    for family in FAMILIES:
        for case in family():
            chain = case if isinstance(case, list) else [case]
            content, inputs = write_chain(chain)
            name = chain[-1].name
            counts[name] += 1
            runs = [[tensor.sample(random) for tensor in inputs] for _ in range(RUNS)]
            save_model(outdir / f"{name}_{counts[name]}.tflite", content, runs)


if __name__ == "__main__":
    main()
