"""Cases for time_operators.py with shapes and options drawn at random."""

from math import prod
from random import Random
from typing import TypeVar

from operator_cases.notation import Cases, Kind, bias, const, i32, op
from timing_cases import KINDS, like, weights

Shape = tuple[int, ...]
T = TypeVar("T")

EXTENTS = (1, 2, 3, 4, 5, 7, 8, 10, 12, 16, 17, 24, 28, 32, 40, 48, 64, 80, 96, 128, 150, 256, 384)
EXTENTS_AND_LONG = (*EXTENTS, 512, 768, 1000, 4096)
SIDES = (1, 4, 7, 10, 14, 19, 28, 33, 49, 64, 96, 112, 160, 224)
CHANNELS = (1, 2, 3, 4, 6, 8, 12, 16, 20, 32, 48, 72, 96, 128, 240, 256, 512, 960)


class Dice(Random):
    def pick(self, *choices: T) -> T:
        return self.choice(choices)

    def shape(self, ranks: Shape = (2, 3, 4), least: float = 3e4, most: float = 6e5) -> Shape:
        while True:
            shape = tuple(self.choices(EXTENTS_AND_LONG, k=self.choice(ranks)))
            if least < prod(shape) < most:
                return shape

    def image(self, most: float = 4e5) -> Shape:
        while True:
            height = self.choice(SIDES)
            width = self.pick(height, height, height, 1, 10, 40, 250, 1000)
            shape = (self.pick(1, 1, 1, 1, 2, 8), height, width, self.choice(CHANNELS))
            if 1e4 < prod(shape) < most:
                return shape


def rearrangements(dice: Dice, kind: Kind) -> Cases:
    shape = dice.shape((2, 3, 4, 5))
    yield op("TRANSPOSE", [kind(*shape), const(dice.sample(range(len(shape)), len(shape)))])
    shape = dice.shape()
    margins = [[dice.pick(0, 0, 1, 3), dice.pick(0, 0, 1, 2)] for _ in shape]
    yield op("PAD", [kind(*shape), const(margins)])
    starts = [dice.pick(0, 0, extent // 3) for extent in shape]
    bounds = [const(starts), const(shape), const([dice.pick(1, 1, 2, 3) for _ in shape])]
    yield op("STRIDED_SLICE", [kind(*shape), *bounds], None, "StridedSlice")
    axis = dice.randrange(len(shape))
    extent = shape[axis]
    extents = dice.choices((extent, extent, 1, 3), k=dice.randint(2, 4))
    parts = [kind(*shape[:axis], each, *shape[axis + 1 :]) for each in extents]
    yield op("CONCATENATION", parts, None, "Concatenation", axis=axis)
    indices = i32(dice.pick(1, extent // 2 + 1, extent), low=0, high=extent - 1)
    yield op("GATHER", [kind(*shape), indices], None, "Gather", axis=axis)
    shape = dice.shape(least=3e3, most=5e4)
    yield op("TILE", [kind(*shape), const([dice.pick(1, 1, 2, 4) for _ in shape])])


def arithmetic(dice: Dice, kind: Kind) -> Cases:
    shape, name = dice.shape((2, 3, 4, 5)), dice.pick("ADD", "MUL", "SUB")
    inputs = [kind(*(e if dice.random() < kept else 1 for e in shape)) for kept in (0.8, 0.5)]
    yield op(name, inputs, like(kind, 0.05, 0), name.title())
    x = kind(*dice.shape())
    axes = sorted(dice.sample(range(len(x.shape)), dice.randint(1, len(x.shape))))
    name = dice.pick("MEAN", "SUM", "REDUCE_MAX")
    yield op(name, [x, const(axes)], None, "Reducer", keepDims=True)
    yield op("ARG_MAX", [x, const(dice.choice(axes))], i32(), "ArgMax", outputType=2)
    if x.dtype == "float32" or x.shape[-1] <= 512:  # TensorFlow Lite aborts on more bytes.
        yield op("SOFTMAX", [x], like(kind, 2**-8, -128), "Softmax", beta=1.0)
    yield op("TOPK_V2", [x, const(min(x.shape[-1], dice.pick(1, 3, 10, 50)))], [x, i32()])


def convolutions(dice: Dice, kind: Kind) -> Cases:
    out = like(kind, 0.2, 0)
    x, stride = kind(*dice.image(2e5)), dice.pick(1, 1, 2, 2, 4)
    size = dice.pick((1, 1), (1, 1), (3, 3), (3, 3), (5, 5), (7, 7), (1, 3), (3, 1), (1, 9), (4, 4))
    filters = dice.pick(1, 2, 4, 8, 16, 24, 32, 64, 100, 128, 256)
    if prod(x.shape) * prod(size) * filters < 2e8 * stride**2:
        w = weights(kind, filters, *size, x.shape[3])
        inputs = [x, w, bias(x, w, filters)]
        yield op("CONV_2D", inputs, out, "Conv2D", strideH=stride, strideW=stride)

    x, multiplier = kind(*dice.image()), dice.pick(1, 1, 1, 2, 4)
    size = dice.pick((3, 3), (3, 3), (5, 5), (7, 7), (9, 9), (1, 3), (3, 1), (1, 15), (2, 2))
    stride, dilation = dice.pick((1, 1), (1, 1), (2, 1), (2, 1), (1, 2), (1, 4))
    window = {"strideH": stride, "strideW": stride, "depthMultiplier": multiplier}
    window |= {"dilationHFactor": dilation, "dilationWFactor": dilation}
    w = weights(kind, 1, *size, x.shape[3] * multiplier, axis=3)
    yield op("DEPTHWISE_CONV_2D", [x, w, bias(x, w, w.shape[3])], out, "DepthwiseConv2D", **window)

    x, filters = kind(*dice.image(5e4)), dice.pick(1, 3, 8, 16, 32, 64)
    side, stride = dice.pick((2, 2), (3, 2), (4, 2), (3, 1), (5, 2), (4, 4), (8, 4))
    w = weights(kind, filters, side, side, x.shape[3])
    wanted = const([x.shape[0], stride * x.shape[1], stride * x.shape[2], filters])
    inputs = [wanted, w, x, bias(x, w, filters)]
    yield op("TRANSPOSE_CONV", inputs, out, "TransposeConv", strideH=stride, strideW=stride)


def images(dice: Dice, kind: Kind) -> Cases:
    side, stride = dice.pick((2, 2), (3, 2), (3, 1), (5, 1), (7, 7), (4, 4), (2, 1), (13, 1))
    pool = {"strideW": stride, "strideH": stride, "filterWidth": side, "filterHeight": side}
    name = dice.pick("AVERAGE_POOL_2D", "MAX_POOL_2D")
    yield op(name, [kind(*dice.image())], None, "Pool2D", **pool)
    x, factor = kind(*dice.image(1e5)), dice.pick(0.3, 0.5, 1.5, 2, 2, 4)
    size = const([max(int(extent * factor), 1) for extent in x.shape[1:3]])
    table, name = dice.pick(("Bilinear", "BILINEAR"), ("NearestNeighbor", "NEAREST_NEIGHBOR"))
    flags = {dice.pick("halfPixelCenters", "alignCorners"): True}
    yield op(f"RESIZE_{name}", [x, size], None, f"Resize{table}", **flags)


def products(dice: Dice, kind: Kind) -> Cases:
    rows, depth, units = dice.shape((3,), 3e5, 1e8)
    x, w = kind(dice.pick(1, 2, 4, rows, rows), depth), weights(kind, units, depth)
    inputs = [x, w, bias(x, w, units)]
    yield op("FULLY_CONNECTED", inputs, like(kind, 0.2, 0), "FullyConnected")

    batches = dice.pick(1, 2, 12, 64, 300)
    rows, depth, columns = dice.shape((3,), 1e5 / batches, 3e7 / batches)
    left, right = dice.random() < 0.2, dice.random() < 0.4
    a = kind(batches, *((depth, rows) if left else (rows, depth)))
    # TensorFlow Lite's reference reads out of bounds if it both transposes `a` and spreads `b`.
    others = batches if left else dice.pick(batches, batches, 1)
    b = kind(others, *((columns, depth) if right else (depth, columns)))
    yield op("BATCH_MATMUL", [a, b], like(kind, 0.5, 0), "BatchMatMul", adjX=left, adjY=right)


def random_cases(seed: int, rounds: int = 80) -> Cases:
    dice = Dice(seed)
    for _ in range(rounds):
        for family in (rearrangements, arithmetic, convolutions, images, products):
            yield from family(dice, dice.choice(KINDS))
