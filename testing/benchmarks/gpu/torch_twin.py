"""The PyTorch twin of a float .tflite network, from the description that make_bundle.py wrote.

It has the same layers and weights, with batch normalization already folded, in channels-last
layout. That is the form in which cuDNN runs it fastest.
"""

import math
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch.nn import functional

Options = dict[str, Any]
SAME = 0
ACTIVATIONS: dict[int, Callable[[torch.Tensor], torch.Tensor]] = {
    0: lambda x: x,
    1: torch.relu_,
    3: lambda x: functional.relu6(x, inplace=True),
}


def padded(x: torch.Tensor, window: list[int], options: Options) -> tuple[torch.Tensor, list[int]]:
    """Return an NCHW view of x, and the padding that gives TensorFlow Lite's output."""
    x = x.permute(0, 3, 1, 2)
    if options["padding"] != SAME:
        return x, [0, 0]
    strides = (options["strideH"], options["strideW"])
    height, width = (
        max(0, (math.ceil(extent / stride) - 1) * stride + size - extent)
        for extent, stride, size in zip(x.shape[2:], strides, window, strict=True)
    )
    if height % 2 or width % 2:  # PyTorch pads both ends alike.
        x = functional.pad(x, (0, width % 2, 0, height % 2))
    return x, [height // 2, width // 2]


def convolve(options: Options, x: torch.Tensor, weights: torch.Tensor, bias: torch.Tensor) -> Any:
    x, padding = padded(x, list(weights.shape[2:]), options)
    strides = (options["strideH"], options["strideW"])
    groups = x.shape[1] // weights.shape[1]
    return functional.conv2d(x, weights, bias, strides, padding, 1, groups).permute(0, 2, 3, 1)


def max_pool(options: Options, x: torch.Tensor) -> Any:
    window = [options["filterHeight"], options["filterWidth"]]
    x, padding = padded(x, window, options)
    strides = (options["strideH"], options["strideW"])
    return functional.max_pool2d(x, window, strides, padding).permute(0, 2, 3, 1)


OPERATORS: dict[str, Callable[..., torch.Tensor]] = {
    "ADD": lambda _, x, y: x + y,
    "CONV_2D": convolve,
    "DEPTHWISE_CONV_2D": convolve,
    "FULLY_CONNECTED": lambda _, x, weights, bias: functional.linear(x, weights, bias),
    "HARD_SWISH": lambda _, x: functional.hardswish(x),
    "MAX_POOL_2D": max_pool,
    "MEAN": lambda options, x, axes: x.mean(axes, keepdim=options["keepDims"]),
    "MUL": lambda _, x, y: x * y,
    "PAD": lambda _, x, amounts: functional.pad(x, [n for pair in amounts[::-1] for n in pair]),
    "RESHAPE": lambda _, x, shape: x.reshape(shape),
}
# From TensorFlow Lite's filter layouts to PyTorch's.
FILTER_AXES = {"CONV_2D": (0, 3, 1, 2), "DEPTHWISE_CONV_2D": (3, 0, 1, 2)}


class Twin:
    def __init__(
        self, description: dict[str, Any], constants: dict[int, np.ndarray], half: bool, device: str
    ) -> None:
        self.description = description
        self.placement: dict[str, Any] = {
            "device": device,
            "dtype": torch.float16 if half else torch.float32,
        }
        self.constants: dict[int, Any] = {
            index: torch.tensor(array, **self.placement)
            if array.dtype.kind == "f"
            else array.tolist()
            for index, array in constants.items()
        }
        for operator in description["operators"]:
            if axes := FILTER_AXES.get(operator["name"]):
                index = operator["inputs"][1]
                weights = self.constants[index].permute(axes)
                self.constants[index] = weights.contiguous(memory_format=torch.channels_last)

    def __call__(self, x: torch.Tensor) -> torch.Tensor:
        values = {**self.constants, self.description["input"]: x}
        for operator in self.description["operators"]:
            options = operator["options"]
            y = OPERATORS[operator["name"]](options, *(values[i] for i in operator["inputs"]))
            values[operator["output"]] = ACTIVATIONS[options.get("fusedActivationFunction", 0)](y)
        result: torch.Tensor = values[self.description["output"]]
        return result


@torch.inference_mode()
def measure(twin: Twin, image: np.ndarray) -> tuple[float, np.ndarray]:
    """Return the median milliseconds from host memory to host memory, and the output.

    On a GPU the network is replayed from a CUDA graph.
    """
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = False  # float32 means float32, as it does in nnsl.
    host = torch.from_numpy(image)
    x = host.to(**twin.placement)
    y = twin(x)

    def compute() -> None:
        y.copy_(twin(x))

    if x.is_cuda:
        host = host.pin_memory()
        graph = torch.cuda.CUDAGraph()
        stream = torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            twin(x)  # Libraries make a stream's workspaces on first use, which a capture forbids.
        with torch.cuda.graph(graph, stream=stream):
            y = twin(x)
        compute = graph.replay

    times: list[float] = []
    while sum(times) < 1.25:
        start = time.perf_counter()
        x.copy_(host, non_blocking=True)
        compute()
        output = y.cpu()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times[len(times) // 5 :]), output.float().numpy()
