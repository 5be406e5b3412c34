"""Operators that reshape, rearrange and index."""

from dataclasses import replace
from itertools import product

from single_operator import Tensor

from operator_cases.notation import (
    MOVABLE,
    REAL,
    Cases,
    Kind,
    b8,
    const,
    f32,
    i32,
    i64,
    op,
    per_channel,
    s8,
    s16,
    u8,
)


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
    kinds: tuple[Kind, ...] = (*MOVABLE, b8, s16)
    for kind in kinds:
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
            (
                [0, -2, 1],
                [0, -1, 3],
                [1, 1, 1],
                {"beginMask": 1, "endMask": 1, "shrinkAxisMask": 2},
            ),
            ([0, 0, 3], [0, 0, 0], [1, 1, -2], {"ellipsisMask": 1, "newAxisMask": 2}),
        ):
            inputs = [kind(3, 4, 5), const(begin), const(end), const(steps)]
            yield op("STRIDED_SLICE", inputs, None, "StridedSlice", **masks)
    for kind in MOVABLE:
        yield op("PACK", [kind(2, 3)] * 2, None, "Pack", valuesCount=2, axis=-1)
        yield op("TILE", [kind(2, 3), const([2, 3])])
        yield op("PAD", [kind(2, 3), const([[0, 1], [2, 0]])])
        yield op(
            "PAD", [kind(1, 2, 2, 2, 2), const([[0, 0], [1, 0], [0, 1], [1, 1], [0, 0]], "int64")]
        )
        yield op("PADV2", [kind(2, 3), const([[0, 1], [2, 0]]), kind().frozen()])
        yield op("PADV2", [kind(2, 3), const([[0, 1], [2, 0]]), kind()])
        for mode in (0, 1):
            yield op(
                "MIRROR_PAD", [kind(3, 4), const([[2, 1], [0, 3]])], None, "MirrorPad", mode=mode
            )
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


def varying() -> Cases:
    """The values of an input decide the shape of an output, which may then be empty."""

    def sizes(count: int) -> Tensor:
        return i32(count, low=0, high=3)

    few = [Tensor(dtype, (40,), -3, 3) for dtype in ("int8", "int16", "int32", "int64")]
    for x in (b8(7), b8(2, 3, 1, 4), f32(3, 2), i32(5, 5, low=-1, high=1), *few[2:]):
        yield op("WHERE", [x], i64())
    for x in (f32(9), i64(9), *few):
        yield op("UNIQUE", [x], [x, i32()], "Unique", idxOutType=2)
    yield op("UNIQUE", [few[2]], [i32(), i64()], "Unique", idxOutType=4)
    yield op("FILL", [sizes(2), f32()], f32())
    yield op("TILE", [f32(2, 3), sizes(2)])
    yield op("SLICE", [f32(6, 7), sizes(2), sizes(2)])
    yield op("STRIDED_SLICE", [f32(6, 7), i32(2), i32(2), const([1, 2])], None, "StridedSlice")
    yield op("RANGE", [i32(high=0), i32(low=0), i32(low=1)])
    yield op("PAD", [f32(2, 3), i32(2, 2, low=0, high=3)])
    yield op("TOPK_V2", [f32(2, 9), i32(low=0)], [f32(), i32()])
    yield op("RESIZE_BILINEAR", [f32(1, 3, 3, 2), i32(2, low=1)], None, "ResizeBilinear")
    for name, kind in product(
        ("SUM", "MEAN", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD"), (f32, i32)
    ):
        yield op(name, [kind(0, 3), const([0])], None, "Reducer")
