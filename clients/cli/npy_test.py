import random
from pathlib import Path

import numpy as np
import pytest

VALUES = np.arange(24).reshape(2, 3, 4)


def save(array, version=None):
    with Path("in.npy").open("wb") as file:
        np.lib.format.write_array(file, array, version)
    return Path("in.npy")


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["<f4", ">f4"])
def test_reads_every_version_order_and_endianness(nnsl, version, order, dtype):
    file = save((VALUES / 4).astype(dtype, order=order), version)
    assert np.array_equal(nnsl.output(nnsl.copier(VALUES.shape, "float32"), file), VALUES / 4)


@pytest.mark.parametrize("dtype", ["u1", "i1", ">i2", "u2", "i4", ">u4", "i8", "u8", ">f2", "f8"])
def test_converts_what_fits(nnsl, dtype):
    output = nnsl.output(nnsl.copier(VALUES.shape, "float32"), save(VALUES.astype(dtype)))
    assert np.array_equal(output, VALUES)


@pytest.mark.parametrize(
    ("dtype", "quantization", "values"),
    [
        ("float32", None, [np.nan, -np.inf, 0.1]),
        ("float16", None, [0.1, -65504, 0]),
        ("int8", (0.5, 3), [-128, 0, 127]),
        ("uint8", (0.5, 3), [0, 128, 255]),
        ("int32", None, [-(2**31), 0, 2**31 - 1]),
        ("int64", None, [-(2**31), 0, 2**31 - 1]),
        ("bool", None, [True, False, True]),
    ],
)
def test_writes_the_models_own_type(nnsl, dtype, quantization, values):
    array = np.array(values, dtype)
    output = nnsl.output(nnsl.copier([3], dtype, quantization), save(array))
    np.testing.assert_array_equal(output, array, strict=True)


@pytest.mark.parametrize(
    ("dtype", "value"),
    [
        ("float32", 0.1),
        ("float32", 2**24 + 1),
        ("float32", 1e300),
        ("int32", 2**31),
        ("int32", 0.5),
        ("int32", np.nan),
        ("int64", 2**63),
        ("bool", 2),
    ],
)
def test_refuses_to_change_a_value(nnsl, dtype, value):
    line = nnsl.error("run", nnsl.copier([1], dtype), "--input", save(np.array([value])))
    assert f"{dtype} cannot hold exactly" in line


@pytest.mark.parametrize("array", [np.array(["a"]), np.array([1j]), np.zeros(1, "i4,f4")])
def test_refuses_what_is_not_numbers(nnsl, array):
    assert "in.npy: the array" in nnsl.error(
        "run", nnsl.copier([1], "int32"), "--input", save(array)
    )


def test_resizes_what_the_model_leaves_open(nnsl):
    assert np.array_equal(nnsl.output(nnsl.copier([-1, -1, 4], "int32"), save(VALUES)), VALUES)


@pytest.mark.parametrize("shape", [[1, 2, 3, 4], [1, -1, -1, 4]])
def test_adds_a_batch_of_one(nnsl, shape):
    assert np.array_equal(nnsl.output(nnsl.copier(shape, "int32"), save(VALUES)), [VALUES])


def test_names_both_shapes_when_they_differ(nnsl):
    line = nnsl.error("run", nnsl.copier([-1, 4, 3], "int32"), "--input", save(VALUES))
    assert "[2, 3, 4]" in line and "[?, 4, 3]" in line


@pytest.mark.parametrize("length", [7, 9, 60, 130])
def test_notices_a_file_that_is_cut_short(nnsl, length):
    file = save(VALUES)
    file.write_bytes(file.read_bytes()[:length])
    assert "cut short" in nnsl.error("run", nnsl.copier(VALUES.shape, "int32"), "--input", file)


def test_a_damaged_header_never_crashes(nnsl):
    model, file = nnsl.copier([-1, -1, -1], "int32"), save(VALUES)
    clean, generator = file.read_bytes(), random.Random(1)
    for _ in range(100):
        damaged = bytearray(clean)
        for _ in range(2):
            damaged[generator.randrange(6, 80)] = generator.choice(b"0199-(),:'{ \0\xff")
        file.write_bytes(damaged)
        result = nnsl.call("run", model, "--input", file)
        assert result.returncode in (0, 1)
        assert result.stderr.count("\n") == result.returncode
