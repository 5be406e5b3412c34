"""PyTorch's NNAPI back end, unchanged, on each driver. `./dev test --pytorch` runs this."""

import json
import os
import tempfile
from pathlib import Path

import pytest
import torch
from torch import nn
from torch.ao.nn import quantized
from torch.backends._nnapi.prepare import convert_model_to_nnapi
from torch.nn import functional

DEVICES = {"reference": "nnapi-reference", "onednn": "nnsl-onednn", "vulkan": "nnsl-vulkan0"}
LAYOUTS = ("nchw", "nhwc")
SCALE, ZERO_POINT = 0.03, 120

pytestmark = pytest.mark.filterwarnings("ignore")
torch.backends.quantized.engine = "qnnpack"  # The back end takes only this engine's weights.


@pytest.fixture(scope="session")
def trace():
    with tempfile.TemporaryDirectory() as folder:
        os.environ["NNSL_TRACE"] = f"{folder}/trace.json"
        yield Path(os.environ["NNSL_TRACE"])


@pytest.fixture(params=DEVICES, autouse=True)
def driver(request, monkeypatch, trace):
    """Name the driver, and afterwards check that its device ran the model, and no other did."""

    def spans():
        return json.loads(trace.read_text())["traceEvents"] if trace.exists() else []

    monkeypatch.setenv("NNSL_DRIVERS", request.param)
    torch.manual_seed(1)
    before = len(spans())
    yield
    steps = [span["name"] for span in spans()[before:] if span["name"].startswith("step ")]
    assert {step.split(" on ")[1] for step in steps} == {DEVICES[request.param]}


def in_layout(tensor, layout):
    if layout == "nhwc":
        tensor = tensor.contiguous(memory_format=torch.channels_last)
        tensor.nnapi_nhwc = True
    return tensor


def quantize(tensor):
    return torch.quantize_per_tensor(tensor, SCALE, ZERO_POINT, torch.quint8)


def convert(network, example, declared=None):
    with torch.no_grad():
        traced = torch.jit.trace(network.eval(), example)
        return convert_model_to_nnapi(traced, [example if declared is None else declared])


def assert_agree(converted, network, x, steps=1):
    with torch.no_grad():
        got, wanted = converted(x), network(x)
    if wanted.is_quantized:
        assert len(wanted.int_repr().unique()) > 5, "the output says too little"
        got, wanted = got.int_repr().int(), wanted.int_repr().int()
        torch.testing.assert_close(got, wanted, atol=steps, rtol=0)
    else:
        torch.testing.assert_close(got, wanted, atol=1e-5, rtol=1e-4)


class Classifier(nn.Module):
    """A stem, an inverted residual block and a dense head."""

    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 12, 3, 2, 1), nn.ReLU(), nn.MaxPool2d(2))
        self.block = nn.Sequential(
            nn.Conv2d(12, 40, 1),
            nn.Hardtanh(0.0, 6.0),
            nn.Conv2d(40, 40, 3, padding=1, groups=40),
            nn.Hardtanh(0.0, 6.0),
            nn.Conv2d(40, 12, 1),
        )
        self.head = nn.Linear(12, 7)

    def forward(self, x):
        x = self.stem(x)
        x = x + self.block(x)
        return torch.softmax(self.head(x.mean((2, 3))), 1)


class Segmenter(nn.Module):
    """Down and up again, with a skip connection."""

    def __init__(self):
        super().__init__()
        self.first = nn.Conv2d(3, 10, 3, padding=1)
        self.second = nn.Conv2d(10, 6, 5, padding=2)
        self.last = nn.Conv2d(16, 2, 1)

    def forward(self, x):
        skip = torch.relu(self.first(x))
        deep = self.second(functional.avg_pool2d(skip, 2, 2))
        deep = functional.interpolate(deep * torch.sigmoid(deep), scale_factor=2)
        return self.last(torch.cat([skip, deep], 1))


def with_random_weights(layer):
    shape = layer.weight().shape
    magnitude = shape[1:].numel() ** -0.5
    weight = torch.quantize_per_tensor(
        torch.randn(shape) * magnitude, magnitude / 40, 0, torch.qint8
    )
    layer.set_weight_bias(weight, torch.randn(shape[0]) * 0.1)
    layer.scale, layer.zero_point = SCALE, ZERO_POINT
    return layer


class QuantizedBlock(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = with_random_weights(quantized.Conv2d(3, 20, 3, stride=2, padding=1))
        self.depthwise = with_random_weights(quantized.Conv2d(20, 20, 3, padding=1, groups=20))
        self.project = with_random_weights(quantized.Conv2d(20, 20, 1))

    def forward(self, x):
        x = torch.relu(self.stem(x))
        x = torch.ops.quantized.add(x, self.project(self.depthwise(x)), 2 * SCALE, ZERO_POINT)
        return functional.max_pool2d(x, 2, 2)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("kind", [Classifier, Segmenter])
def test_float_network(kind, layout):
    network, x = kind(), in_layout(torch.randn(2, 3, 24, 28), layout)
    assert_agree(convert(network, x), network, x)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_quantized_network(layout):
    network, x = QuantizedBlock(), in_layout(quantize(torch.randn(1, 3, 24, 28)), layout)
    # PyTorch rounds each of the four layers in its own way.
    assert_agree(convert(network, x), network, x, steps=2)


def test_quantized_dense_layer():
    network, x = with_random_weights(quantized.Linear(300, 17)), quantize(torch.randn(5, 300))
    assert_agree(convert(network, x), network, x)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("size", [(12, 20), (31, 9)])
def test_height_and_width_chosen_when_loading(layout, size):
    network = nn.Sequential(
        nn.Conv2d(3, 9, 3, 2, 1), nn.ReLU(), nn.Upsample(scale_factor=2), nn.Conv2d(9, 4, 1)
    )
    example, declared = (in_layout(torch.randn(1, 3, side, side), layout) for side in (8, 0))
    converted = convert(network, example, declared)
    assert_agree(converted, network, in_layout(torch.randn(1, 3, *size), layout))


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


ANY_TYPE = {
    "unsqueeze": lambda x: x.mean((2, 3)).unsqueeze(1),
    "reshape": lambda x: functional.adaptive_avg_pool2d(x, 1).reshape(2, -1),
    "relu": torch.relu,
    "concatenate": lambda x: torch.cat([x, x], 2),
    "mean": lambda x: x.mean(1, keepdim=True),
    "maximum": lambda x: functional.max_pool2d(x, (3, 2), (1, 2), (1, 0)),
    "average": lambda x: functional.avg_pool2d(x, (2, 3), (2, 1)),
    "nearest": lambda x: functional.interpolate(x, (13, 22)),
    "nearest by a factor": lambda x: functional.interpolate(x, scale_factor=(1.5, 3.0)),
}
ONLY_FLOAT = {
    "arithmetic": lambda x: (x - x * x) / torch.sigmoid(x),
    "log softmax": lambda x: torch.log_softmax(x.mean((2, 3)), 1),
    "prelu": nn.PReLU(),
    "transposed": nn.ConvTranspose2d(5, 3, 3, stride=2),
}
ONLY_QUANTIZED = {
    "dequantize": torch.dequantize,
    "sigmoid": torch.sigmoid,
    "add": lambda x: torch.ops.quantized.add_relu(x, x, 0.05, 3),
    "multiply": lambda x: torch.ops.quantized.mul(x, x, 0.05, 3),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", ANY_TYPE | ONLY_FLOAT)
def test_float_operation(name, layout):
    network = Function((ANY_TYPE | ONLY_FLOAT)[name])
    x = in_layout(torch.randn(2, 5, 6, 7), layout)
    assert_agree(convert(network, x), network, x)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", ANY_TYPE | ONLY_QUANTIZED)
def test_quantized_operation(name, layout):
    network = Function((ANY_TYPE | ONLY_QUANTIZED)[name])
    x = in_layout(quantize(torch.randn(2, 5, 6, 7)), layout)
    assert_agree(convert(network, x), network, x)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_quantized_transposed_convolution(layout):
    network = with_random_weights(quantized.ConvTranspose2d(4, 4, 2))
    x = in_layout(quantize(torch.randn(1, 4, 6, 7)), layout)
    assert_agree(convert(network, x), network, x)


def test_quantization():
    network, x = Function(quantize), in_layout(torch.randn(2, 5, 6, 7), "nhwc")
    assert_agree(convert(network, x), network, x)


def test_slices():
    network, x = Function(lambda x: x[1:, 1:5:2, :, 2:]), torch.randn(3, 6, 4, 5)
    assert_agree(convert(network, x), network, x)
