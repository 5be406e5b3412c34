"""Whole networks, run wholly on the device by the built `nnsl`. `./dev compare` checks others."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from models.recordings import judge, load_folder

MODELS = Path(os.environ["NNSL_TEST_DATA"], "models")
DEVICE = "nnsl-vulkan0"


def call(*arguments):
    command = [os.environ["NNSL_PROGRAM"], *arguments, "--drivers=vulkan,-reference", "--json"]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def report(*arguments):
    result = call(*arguments)
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)


@pytest.fixture(autouse=True)
def device(tmp_path, monkeypatch):
    if not MODELS.exists():
        pytest.skip(f"there is no {MODELS}")
    if "VK_DRIVER_FILES" not in os.environ and call("devices").returncode != 0:
        pytest.skip("there is no Vulkan device")
    # So that Mesa compiles each pipeline once for all of a test's commands.
    monkeypatch.setenv("MESA_SHADER_CACHE_DISABLE", "false")
    monkeypatch.setenv("MESA_SHADER_CACHE_DIR", str(tmp_path / "shaders"))


@pytest.mark.parametrize(
    ("name", "command", "most_dispatches"),
    [
        ("mobilenet_v2_1.0_224_quant", "explain", 60),
        ("tiny_kws_int8", "bench", 12),
        ("tiny_resnet_f32", "explain", 12),
    ],
)
def test_network_agrees_with_tensorflow_lite_in_one_submission(
    name, command, most_dispatches, tmp_path
):
    model, expected = MODELS / f"{name}.tflite", MODELS / "expected" / name
    report("run", model, "--input", expected / "in0.npy", "--output-dir", tmp_path)
    [run] = load_folder(expected)
    assert judge([np.load(tmp_path / "out0.npy")], run) <= 1

    summary = report(command, model)
    assert list(summary["operations_by_device"]) == [DEVICE]
    counters = summary["counters"][DEVICE]
    assert counters["submissions"] == 1
    assert counters["barriers"] < counters["dispatches"] <= most_dispatches
    assert counters["bytes_copied"] <= 2 * (run.inputs[0].nbytes + run.outputs[0].nbytes)
