"""Element-wise operators, reductions and conversions."""

from itertools import product

from single_operator import Tensor

from operator_cases.notation import MOVABLE, REAL, Cases, b8, const, f32, i32, i64, op, s8, s16, u8

BROADCASTS = (((2, 3, 4), (3, 1)), ((), (5,)), ((2, 1, 3, 1, 2), (1, 4, 1, 2, 1)))


def arithmetic() -> Cases:
    for (a, b), name in product(BROADCASTS, ("ADD", "SUB", "MUL")):
        for kind in (f32, s8, u8, s16, i32):
            yield op(
                name, [kind(*a), kind(*b)], None, name.title(), fusedActivationFunction=len(a) % 4
            )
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


def reductions() -> Cases:
    for (shape, axes), keep in product(
        (((30, 5), [-1]), ((2, 3, 2, 3, 2), [0, 3, 3])), (False, True)
    ):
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
        yield op(
            "CUMSUM",
            [kind(2, 4, 3), const(1)],
            None,
            "Cumsum",
            exclusive=exclusive,
            reverse=reverse,
        )


def conversions() -> Cases:
    plain = [
        Tensor(dtype, (9,), 0, 100)
        for dtype in ("float32", "uint8", "int8", "int16", "int32", "int64")
    ]
    for source, target in product([*plain, b8(9)], repeat=2):
        yield op("CAST", [source], target)
    for kind in (s8, u8, s16):
        yield op("QUANTIZE", [f32(9)], kind())
        yield op("DEQUANTIZE", [kind(9)], f32())
    for source, target in ((s8(9), u8()), (u8(9), s8()), (s16(9), s8())):
        yield op("QUANTIZE", [source], target)
    yield op("DEQUANTIZE", [Tensor("float16", (9,))], f32())
    yield op("BITCAST", [f32(3)], i32())
    yield op("BITCAST", [i32(3)], Tensor("uint8"))
    yield op("BITCAST", [Tensor("int16", (3, 2))], i32())
    yield op("FAKE_QUANT", [f32(30)], None, "FakeQuant", min=-1.0, max=1.5, numBits=6)
