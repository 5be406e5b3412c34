"""Convolutions, pools, recurrent layers, detection, random numbers and signals."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from flatbuffers import flexbuffers
from single_operator import Operator, Tensor

from operator_cases.notation import (
    MOVABLE,
    REAL,
    Cases,
    Kind,
    bias,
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
                yield op(
                    "CONV_2D", [kind(2, 8, 7, 6), w, bias(kind(), w, 4)], out, "Conv2D", **flat
                )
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
                inputs = [
                    const([2, shape[2], 5 + padding, 4]),
                    w,
                    kind(2, 4, 5, 3),
                    bias(kind(), w, 4),
                ]
                yield op("TRANSPOSE_CONV", inputs, out, "TransposeConv", **window)
    tensor_wide = s8(5, 8, scale=0.004, zero=0).frozen()
    formats = list(layer_formats(5, 8))
    formats.append((s8, tensor_wide, s8(scale=0.05)))
    formats.append((f32, tensor_wide, f32()))
    for (kind, w, out), flag in product(formats, (False, True)):
        operands = [kind(2, 3, 8), w, bias(kind(), w, 5) if flag else None]
        flags = {"keepNumDims": flag, "asymmetricQuantizeInputs": flag}
        yield op("FULLY_CONNECTED", operands, out, "FullyConnected", **flags)
    for adj_x, adj_y, batches in product((False, True), (False, True), ((), (3, 1), (2, 3, 1))):
        if adj_x and batches:
            continue  # TensorFlow Lite gives garbage if a transposed left side has the lower rank.
        a, b = (2, *((4, 3) if adj_x else (3, 4))), (*batches, *((5, 4) if adj_y else (4, 5)))
        w = s8(*b, zero=0)
        for x, y in (
            (f32, f32(*b)),
            (f32, f32(*b).frozen()),
            (s8, w),
            (s8, w.frozen()),
            (f32, w.frozen()),
        ):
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
            yield op(
                f"RESIZE_{name}", [kind(1, 4, 7, 2), const([9, 4])], None, f"Resize{table}", **flags
            )
    for kind in MOVABLE:
        yield op("SPACE_TO_DEPTH", [kind(2, 4, 6, 3)], None, "SpaceToDepth", blockSize=2)
        yield op("DEPTH_TO_SPACE", [kind(2, 2, 3, 8)], None, "DepthToSpace", blockSize=2)
        yield op("SPACE_TO_BATCH_ND", [kind(2, 5, 4, 3), const([2, 3]), const([[1, 0], [0, 2]])])
        yield op("SPACE_TO_BATCH_ND", [kind(2, 5, 3), const([2]), const([[1, 2]])])
        yield op("BATCH_TO_SPACE_ND", [kind(6, 2, 2, 3), const([2, 3]), const([[1, 0], [0, 2]])])
        yield op("BATCH_TO_SPACE_ND", [kind(4, 3, 2), const([2]), const([[1, 1]])])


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

    def first_of(batch: Tensor) -> Tensor:
        return replace(batch, shape=(1, *batch.shape[1:]))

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
        inputs = [
            series,
            *lstm_weights(full, coupled),
            *lstm_weights(full, coupled),
            *states * 2,
            *auxiliary,
        ]
        table = "BidirectionalSequenceLSTM"
        yield op("BIDIRECTIONAL_SEQUENCE_LSTM", inputs, [f32(), f32()], table, **options)
        if not time_major:
            # TensorFlow Lite then looks for a batch's hidden state at a multiple of the merged
            # width, which for all but the first is another batch's or past the end.
            inputs = [x if not x or x.value is not None else first_of(x) for x in inputs]
        yield op("BIDIRECTIONAL_SEQUENCE_LSTM", inputs, f32(), table, mergeOutputs=True, **options)
    for activation, flag in product((1, 4), (False, True)):
        series = f32(5, 2, 3) if flag else f32(2, 5, 3)
        cell = [
            f32(4, 3).frozen(),
            f32(4, 4, low=-0.5, high=0.5).frozen(),
            f32(4).frozen(),
            state(4),
        ]
        options = {"fusedActivationFunction": activation}
        yield op("RNN", [f32(2, 3), *cell], None, "RNN", **options)
        inputs = [
            f32(2, 3),
            f32(4, 3).frozen(),
            f32(4, 5).frozen(),
            f32(2).frozen() if flag else None,
            state(20),
        ]
        yield op("SVDF", inputs, None, "SVDF", rank=2, **options)
        options["timeMajor"] = flag
        yield op("UNIDIRECTIONAL_SEQUENCE_RNN", [series, *cell], None, "SequenceRNN", **options)
        auxiliary = [series, f32(4, 3).frozen(), f32(4, 3).frozen()] if flag else [None] * 3
        table = "BidirectionalSequenceRNN"
        inputs = [series, *cell, *cell, *auxiliary]
        yield op(
            "BIDIRECTIONAL_SEQUENCE_RNN",
            inputs,
            [f32()] * (2 - flag),
            table,
            mergeOutputs=flag,
            **options,
        )


def custom(name: str, inputs: list[Tensor], outputs: list[Tensor], **options: object) -> Operator:
    return replace(op(name, inputs, outputs), custom_options=bytes(flexbuffers.Dumps(options)))


def post_process(boxes: int, classes: int, columns: int, regular: bool, each: int = 1) -> Operator:
    options = {f"{axis}_scale": 10.0 if axis in "xy" else 5.0 for axis in "xyhw"}
    options |= {"max_detections": 5, "max_classes_per_detection": each, "num_classes": classes}
    options |= {"nms_score_threshold": 0.2, "nms_iou_threshold": 0.5, "use_regular_nms": regular}
    anchors = f32(boxes, 4, low=0.1, high=1).frozen()
    inputs = [f32(1, boxes, 4), f32(1, boxes, columns, low=0, high=1), anchors]
    return custom("TFLite_Detection_PostProcess", inputs, [f32()] * 4, **options)


def detection() -> Cases:
    limits = [const(6), const(0.3, "float32"), const(1.0, "float32")]
    yield op("NON_MAX_SUPPRESSION_V4", [f32(20, 4), f32(20), *limits], [i32(), i32()])
    for sigma in (0.0, 0.5):
        inputs = [f32(20, 4), f32(20), *limits, const(sigma, "float32")]
        yield op("NON_MAX_SUPPRESSION_V5", inputs, [i32(), f32(), i32()])
    yield op(
        "NON_MAX_SUPPRESSION_V4",
        [f32(20, 4), f32(20), i32(low=1), f32(low=0, high=1), f32()],
        [i32(), i32()],
    )
    yield post_process(40, 3, 4, False, each=2)
    yield post_process(40, 3, 3, False, each=3)
    for regular, columns in product((False, True), (3, 4)):
        yield post_process(40, 3, columns, regular)
        quantized = post_process(40, 3, columns, regular)  # Some scores are on the threshold.
        scores = Tensor("uint8", (1, 40, columns), 0, 4, (0.05,))
        quantized.inputs = [u8(1, 40, 4), scores, Tensor("uint8", (40, 4), 9, 99, (0.01,)).frozen()]
        yield quantized


def random_numbers() -> Cases:
    seeds = {"seed": 3, "seed2": 87654321}
    for name in ("RANDOM_UNIFORM", "RANDOM_STANDARD_NORMAL"):
        yield op(name, [const([3, 2])], f32(), "Random", **seeds)
        yield op(name, [const([4, 8])], f32(), "Random", **seeds)
    for kind in (i32, i64):
        yield op("MULTINOMIAL", [f32(3, 9), const(5)], kind(), "Random", **seeds)


def signals() -> Cases:
    for name, lengths in product(
        ("REAL", "IMAG", "COMPLEX_ABS"), ([1, 16], [4, 8], [1, 1024], [256, 4])
    ):
        yield [
            op("RFFT2D", [f32(2, 3, 12), const(lengths)], Tensor("complex64")),
            op(name, [], f32()),
        ]
    for width, stride, squared in ((2, 1, True), (64, 50, False), (480, 160, True), (901, 1, True)):
        options = {"window_size": width, "stride": stride, "magnitude_squared": squared}
        yield custom("AudioSpectrogram", [f32(900, 2)], [f32()], **options)
    for bins, low, high, bands in ((257, 20, 4000, 40), (33, 0, 8000, 13), (65, 190, 7600, 50)):
        yield custom(
            "Mfcc",
            [f32(2, 3, bins, low=0), const(16000)],
            [f32()],
            lower_frequency_limit=float(low),
            upper_frequency_limit=float(high),
            filterbank_channel_count=bands,
            dct_coefficient_count=13,
        )
