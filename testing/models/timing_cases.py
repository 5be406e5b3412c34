"""The cases that time_operators.py times: each operator in float32 and int8, on telling shapes.

A case in a type that TensorFlow Lite lacks is dropped when it is timed.
"""

from dataclasses import replace
from itertools import product
from math import prod

from operator_cases import layers
from operator_cases.notation import (
    Cases,
    Kind,
    b8,
    bias,
    const,
    f32,
    i32,
    i64,
    op,
    per_channel,
    s8,
)
from single_operator import Tensor

KINDS: tuple[Kind, ...] = (f32, s8)
SMALL, LARGE = (1, 8, 8, 16), (1, 56, 56, 64)
GREY, COLOUR, PRIMES, BATCH = (1, 202, 194, 1), (1, 128, 128, 3), (1, 46, 58, 37), (32, 14, 14, 24)
IMAGES = (SMALL, LARGE, GREY, COLOUR, PRIMES, BATCH)
PLAIN = (SMALL, PRIMES)  # Enough where only the number of elements matters.


def like(kind: Kind, scale: float, zero: int) -> Tensor:
    return s8(scale=scale, zero=zero) if kind is s8 else f32()


def positive(kind: Kind, *shape: int) -> Tensor:
    return replace(s8(*shape, zero=-128), low=-100) if kind is s8 else kind(*shape, low=1, high=3)


def unary() -> Cases:
    for kind, shape in product(KINDS, PLAIN):
        x = kind(*shape)
        for name in (
            *("ABS", "NEG", "SQUARE", "SIGN", "EXP", "SIN", "COS", "FLOOR", "CEIL", "ROUND", "ELU"),
            *("RELU", "RELU6", "RELU_N1_TO_1", "RELU_0_TO_1", "HARD_SWISH", "ZEROS_LIKE"),
        ):
            yield op(name, [x])
        for name in ("SQRT", "RSQRT", "LOG"):
            yield op(name, [positive(kind, *shape)])
        yield op("LEAKY_RELU", [x], None, "LeakyRelu", alpha=0.3)
        yield op("GELU", [x], None, "Gelu", approximate=False)
        yield op("LOGISTIC", [x], like(kind, 2**-8, -128))
        yield op("TANH", [x], like(kind, 2**-7, 0))
        yield op("QUANTIZE", [x], s8(scale=0.03))
    for shape in PLAIN:
        yield op("DEQUANTIZE", [s8(*shape)], f32())
        yield op("LOGICAL_NOT", [b8(*shape)])
        yield op("FAKE_QUANT", [f32(*shape)], None, "FakeQuant", min=-1.0, max=1.5, numBits=8)
        yield op("BUCKETIZE", [f32(*shape)], i32(), "Bucketize", boundaries=[-1.0, 0.0, 0.5, 1.0])
        yield op("BITCAST", [f32(*shape)], i32())
        pixels = Tensor("uint8", shape, 0, 255)
        for source, target in ((pixels, f32()), (f32(*shape), i32()), (b8(*shape), f32())):
            yield op("CAST", [source], target)
        yield op("CAST", [i64(*shape, low=0, high=99)], i32())
        yield op("CAST", [i32(*shape)], i64())


def binary() -> Cases:
    for kind, shape in product(KINDS, IMAGES):
        others = {shape, (), shape[3:], (*shape[:3], 1), (1, *shape[1:]), (shape[0], 1, *shape[2:])}
        others |= {(*shape[:2], 1, shape[3]), (shape[0], 1, 1, shape[3])}
        for other, name in product(sorted(others), ("ADD", "MUL")):
            yield op(name, [kind(*shape), kind(*other)], like(kind, 0.05, 0), name.title())
        yield op("PRELU", [kind(*shape), kind(1, 1, shape[3]).frozen()])
    for kind, shape, whole in product(KINDS, PLAIN, (True, False)):
        other = shape if whole else ()
        a, b = kind(*shape), kind(*other)
        yield op("SUB", [a, b], None, "Sub")
        yield op("DIV", [a, positive(kind, *other)], None, "Div")
        for name in ("MAXIMUM", "MINIMUM", "SQUARED_DIFFERENCE"):
            yield op(name, [a, b])
        for name in ("EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"):
            yield op(name, [a, b], b8())
        yield op("SELECT_V2", [b8(*shape), a, b], a)
    for shape in PLAIN:
        a = f32(*shape)
        for name, kind in product(("FLOOR_DIV", "FLOOR_MOD"), (f32, i32)):
            yield op(name, [kind(*shape), positive(kind, *shape)])
        for exponent in (a, const(2, "float32"), const(3, "float32"), const(0.7, "float32")):
            yield op("POW", [positive(f32, *shape), exponent])
        yield op("ATAN2", [a, a])
        yield op("ADD_N", [a] * 3)
        yield op("SELECT", [b8(*shape), a, a], a)
        for name in ("LOGICAL_AND", "LOGICAL_OR"):
            yield op(name, [b8(*shape)] * 2)
        for name in ("BITWISE_XOR", "RIGHT_SHIFT"):
            yield op(name, [i32(*shape), i32(*shape, low=0)])


def reductions() -> Cases:
    for kind, shape in product(KINDS, IMAGES):
        x = kind(*shape)
        for name, axes in product(("MEAN", "SUM", "REDUCE_MAX"), ([1, 2], [3])):
            yield op(name, [x, const(axes)], None, "Reducer", keepDims=True)
        yield op("ARG_MAX", [x, const(3)], i64(), "ArgMax", outputType=4)
        yield op("SOFTMAX", [x], like(kind, 2**-8, -128), "Softmax", beta=1.0)
        yield op("L2_NORMALIZATION", [x], like(kind, 2**-7, 0), "L2Norm")
    for kind, matrix in product(KINDS, ((1, 1000), (97, 1009))):
        x = kind(*matrix)
        yield op("LOG_SOFTMAX", [x], like(kind, 2**-4, 127))
        yield op("REDUCE_MIN", [x, const([0])], None, "Reducer")
        yield op("ARG_MIN", [x, const(0)], i32(), "ArgMin", outputType=2)
        for count in (5, 100):
            yield op("TOPK_V2", [x, const(count)], [x, i32()])
    for shape in PLAIN:
        yield op("REDUCE_PROD", [f32(*shape), const([3])], None, "Reducer")
        yield op("SUM", [i32(*shape), const([3])], None, "Reducer")
        for name in ("REDUCE_ANY", "REDUCE_ALL"):
            yield op(name, [b8(*shape), const([3])], None, "Reducer")
        for axis in (1, 3):
            yield op("CUMSUM", [f32(*shape), const(axis)], None, "Cumsum")
        options = {"radius": 2, "bias": 1.0, "alpha": 0.1, "beta": 0.75}
        table = "LocalResponseNormalization"
        yield op("LOCAL_RESPONSE_NORMALIZATION", [f32(*shape)], None, table, **options)


def weights(kind: Kind, *shape: int, axis: int = 0) -> Tensor:
    return per_channel(*shape, axis=axis) if kind is s8 else f32(*shape).frozen()


def convolutions() -> Cases:
    for kind, shape in product(KINDS, IMAGES):
        x, depth, out = kind(*shape), shape[3], like(kind, 0.2, 0)
        for size, stride, dilation in ((1, 1, 1), (3, 1, 1), (3, 2, 1), (3, 1, 2), (5, 1, 1)):
            window = {"strideH": stride, "strideW": stride}
            window |= {"dilationHFactor": dilation, "dilationWFactor": dilation}
            if size < 5:
                w = weights(kind, max(depth, 8), size, size, depth)
                yield op("CONV_2D", [x, w, bias(x, w, w.shape[0])], out, "Conv2D", **window)
            if size > 1:
                w = weights(kind, 1, size, size, depth, axis=3)
                inputs = [x, w, bias(x, w, depth)]
                window["depthMultiplier"] = 1
                yield op("DEPTHWISE_CONV_2D", inputs, out, "DepthwiseConv2D", **window)
        for size in (2, 3, 4):
            w = weights(kind, min(depth, 16), size, size, depth)
            wanted = const([shape[0], 2 * shape[1], 2 * shape[2], w.shape[0]])
            inputs = [wanted, w, x, bias(x, w, w.shape[0])]
            yield op("TRANSPOSE_CONV", inputs, out, "TransposeConv", strideH=2, strideW=2)
        if depth % 8 == 0:
            w = weights(kind, depth, 3, 3, depth // 4)
            yield op("CONV_2D", [x, w, bias(x, w, depth)], out, "Conv2D", strideH=1, strideW=1)
    x, w = f32(1, 8, 16, 16, 16), f32(3, 3, 3, 16, 16).frozen()
    for name, stride in (("CONV_3D", 1), ("CONV_3D_TRANSPOSE", 2)):
        inputs = [x, w] if stride == 1 else [const([1, 16, 32, 32, 16]), w, x]
        yield op(name, inputs, x, "Conv3D", strideD=stride, strideH=stride, strideW=stride)


def products() -> Cases:
    sizes = ((1, 64, 10), (1, 1024, 1000), (32, 256, 256), (127, 131, 137), (4096, 3, 1))
    for kind, (rows, depth, units) in product(KINDS, sizes):
        x, w, out = kind(rows, depth), weights(kind, units, depth), like(kind, 0.2, 0)
        yield op("FULLY_CONNECTED", [x, w, bias(x, w, units)], out, "FullyConnected")
    batched = ((4, 8, 8), (128, 64, 128), (1, 64, 509), (53, 59, 61))
    for kind, (rows, depth, columns), adjoint in product(KINDS, batched, (False, True)):
        b = kind(8, *((columns, depth) if adjoint else (depth, columns)))
        inputs = [kind(8, rows, depth), b]
        yield op("BATCH_MATMUL", inputs, like(kind, 0.5, 0), "BatchMatMul", adjY=adjoint)


def images() -> Cases:
    for kind, shape in product(KINDS, IMAGES):
        x = kind(*shape)
        for name, (size, stride) in product(("AVERAGE", "MAX"), ((2, 2), (3, 1), (3, 2))):
            pool = {"strideW": stride, "strideH": stride, "filterWidth": size, "filterHeight": size}
            yield op(f"{name}_POOL_2D", [x], None, "Pool2D", **pool)
        yield op("L2_POOL_2D", [x], None, "Pool2D", **pool)
        for factor in (2, 0.6):
            size_input = const([int(extent * factor) for extent in shape[1:3]])
            for table, name in (("Bilinear", "BILINEAR"), ("NearestNeighbor", "NEAREST_NEIGHBOR")):
                flags = {"halfPixelCenters": True}
                yield op(f"RESIZE_{name}", [x, size_input], None, f"Resize{table}", **flags)
        batch, height, width, depth = shape
        blocks = [const([2, 2]), const([[0, 0], [0, 0]])]
        yield op("SPACE_TO_DEPTH", [x], None, "SpaceToDepth", blockSize=2)
        yield op("SPACE_TO_BATCH_ND", [x, *blocks])
        deep = kind(batch, height // 2, width // 2, 4 * depth)
        yield op("DEPTH_TO_SPACE", [deep], None, "DepthToSpace", blockSize=2)
        yield op("BATCH_TO_SPACE_ND", [kind(4 * batch, height // 2, width // 2, depth), *blocks])


def rearrangements() -> Cases:
    around = const([[0, 0], [1, 1], [1, 1], [0, 0]])
    for kind, shape in product(KINDS, IMAGES):
        x, depth = kind(*shape), shape[3]
        yield op("TRANSPOSE", [x, const([0, 3, 1, 2])])
        yield op("TRANSPOSE", [kind(shape[0], depth, *shape[1:3]), const([0, 2, 3, 1])])
        yield op("TRANSPOSE", [x, const([0, 2, 1, 3])])
        yield op("PAD", [x, around])
        yield op("PADV2", [x, const([[0, 0], [0, 0], [0, 0], [0, 1]]), kind().frozen()])
        yield op("MIRROR_PAD", [x, around], None, "MirrorPad", mode=0)
        yield op("SLICE", [x, const([0] * 4), const([-1, -1, -1, (depth + 1) // 2])])
        bounds = [const([0] * 4), const(shape), const([1, 2, 2, 1])]
        yield op("STRIDED_SLICE", [x, *bounds], None, "StridedSlice")
        yield op("TILE", [x, const([1, 1, 1, 3])])
        yield op("BROADCAST_TO", [kind(*shape[:3], 1), const(shape)])
        yield op("PACK", [x, x], None, "Pack", valuesCount=2, axis=4)
        yield op("UNPACK", [kind(*shape, 2)], [x, x], "Unpack", num=2, axis=4)
        for axis in (2, 3):
            yield op("CONCATENATION", [x, x], None, "Concatenation", axis=axis)
            yield op("REVERSE_V2", [x, const([axis])])
            indices = i32(shape[axis], low=0, high=shape[axis] - 1)
            yield op("GATHER", [x, indices], None, "Gather", axis=axis)
        double = kind(*shape[:3], 2 * depth)
        yield op("SPLIT", [const(3), double], [x, x], "Split", numSplits=2)
        yield op("SPLIT_V", [double, const([1, -1]), const(3)], [x, x], "SplitV", numSplits=2)
    for kind, shape in product(KINDS, PLAIN):
        x = kind(*shape)
        yield op("RESHAPE", [x, const([-1])])
        yield op("SQUEEZE", [x], None, "Squeeze")
        yield op("EXPAND_DIMS", [x, const(0)])
        yield op("FILL", [const(shape), kind()], x)
        yield op("DILATE", [x, const([1, 2, 2, 1]), kind().frozen()])


def indexing() -> Cases:
    for kind, (rows, depth) in product(KINDS, ((16, 8), (1009, 127), (20011, 1))):
        x, picks = kind(rows, depth), i32(rows, low=0, high=rows - 1)
        column = replace(picks, shape=(rows, 1))
        yield op("GATHER", [x, replace(picks, dtype="int64")], None, "Gather")
        within = i32(rows, 5, low=0, high=depth - 1)
        yield op("GATHER", [x, within], None, "Gather", axis=1, batchDims=1)
        yield op("GATHER_ND", [x, column])
        yield op("EMBEDDING_LOOKUP", [picks, replace(x, zero_point=0).frozen()], f32())
        yield op("DYNAMIC_UPDATE_SLICE", [x, kind(1, depth), i32(2, low=0, high=rows)])
        yield op("MATRIX_DIAG", [replace(kind(8, depth), zero_point=0)])
        yield op("MATRIX_SET_DIAG", [kind(8, depth, depth), kind(8, depth)])
        if kind is s8:
            continue
        yield op("SCATTER_ND", [column, x, const(x.shape)], x)
        yield op("ONE_HOT", [picks, const(depth), f32(), f32()], x, "OneHot", axis=-1)
        yield op("SPARSE_TO_DENSE", [column, const([rows * depth]), f32(), f32()], x)
        lengths = i32(rows, low=0, high=depth)
        yield op("REVERSE_SEQUENCE", [x, lengths], None, "ReverseSequence", seqDim=1, batchDim=0)
        yield op("SEGMENT_SUM", [x, const([row // 4 for row in range(rows)])])
        for name in ("SUM", "PROD", "MAX", "MIN"):
            yield op(f"UNSORTED_SEGMENT_{name}", [x, picks, const(rows)])


def recurrent() -> Cases:
    def small(*shape: int) -> Tensor:
        return f32(*shape, low=-0.1, high=0.1).frozen()

    tanh = {"fusedActivationFunction": 4}
    for batch, steps, depth, units in ((1, 4, 8, 8), (1, 50, 80, 128), (32, 11, 37, 53)):
        series, step = f32(batch, steps, depth), f32(batch, depth)
        state = f32(batch, units).variable()
        gates = [small(units, depth)] * 4 + [small(units, units)] * 4
        gates_and_biases = [*gates, None, None, None, *[small(units)] * 4, None, None]
        lstm = [*gates_and_biases, state, state]
        yield op("LSTM", [step, *lstm], None, "LSTM", **tanh)
        table = "UnidirectionalSequenceLSTM"
        yield op("UNIDIRECTIONAL_SEQUENCE_LSTM", [series, *lstm], None, table, **tanh)
        both = {**tanh, "timeMajor": False}
        inputs = [series, *gates_and_biases * 2, *[state] * 4, *[None] * 9]
        yield op(
            "BIDIRECTIONAL_SEQUENCE_LSTM", inputs, [step] * 2, "BidirectionalSequenceLSTM", **both
        )
        cell = [small(units, depth), small(units, units), small(units), state]
        yield op("RNN", [step, *cell], None, "RNN", **tanh)
        yield op("UNIDIRECTIONAL_SEQUENCE_RNN", [series, *cell], None, "SequenceRNN", **tanh)
        inputs = [series, *cell * 2, *[None] * 3]
        yield op(
            "BIDIRECTIONAL_SEQUENCE_RNN", inputs, [step] * 2, "BidirectionalSequenceRNN", **both
        )
        memory = f32(batch, units * steps).variable()
        inputs = [step, small(units, depth), small(units, steps), small(units), memory]
        yield op("SVDF", inputs, None, "SVDF", rank=1, fusedActivationFunction=1)


def detection_and_signals() -> Cases:
    for boxes in (40, 1917):
        limits = [const(20), const(0.5, "float32"), const(0.0, "float32")]
        inputs = [f32(boxes, 4), f32(boxes), *limits]
        yield op("NON_MAX_SUPPRESSION_V4", inputs, [i32(), i32()])
        yield op("NON_MAX_SUPPRESSION_V5", [*inputs, const(0.5, "float32")], [i32(), f32(), i32()])
        for regular in (False, True):
            yield layers.post_process(boxes, classes=20, columns=21, regular=regular)
    for shape in ((1, 1, 256), (49, 1, 512), (1, 1, 2048), (1, 64, 64)):
        for name in ("COMPLEX_ABS", "REAL", "IMAG")[: 1 if prod(shape) > 256 else 3]:
            transform = op("RFFT2D", [f32(*shape), const(shape[1:])], Tensor("complex64"))
            yield [transform, op(name, [], f32())]


FAMILIES = (
    *(unary, binary, reductions, convolutions, products, images),
    *(rearrangements, indexing, recurrent, detection_and_signals),
)
