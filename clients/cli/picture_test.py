"""Pillow, which shares no resizing or rotating code with nnsl, says what each file should give."""

import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageOps

HEIGHT, WIDTH = 24, 40
SAMPLES = np.random.default_rng(1).integers(0, 256, (HEIGHT, WIDTH, 4), np.uint8)
RGBA = Image.fromarray(SAMPLES)
RGB = RGBA.convert("RGB")


def read(nnsl, file, shape, *options):
    """Return the samples that the model is given."""
    return nnsl.output(nnsl.copier([1, *shape], "float32"), file, "--std", 1, *options)[0]


@pytest.mark.parametrize(
    ("name", "mode", "options"),
    [
        *(("in.png", mode, {}) for mode in ("1", "L", "LA", "P", "RGB", "RGBA")),
        ("in.png", "P", {"bits": 4, "transparency": 3}),
        *(("in.jpg", mode, {}) for mode in ("L", "RGB", "CMYK")),
        ("in.jpg", "RGB", {"progressive": True}),
    ],
)
def test_decodes(nnsl, name, mode, options):
    RGBA.convert(mode).save(name, **options)
    expected = np.asarray(Image.open(name).convert("RGBA"))
    np.testing.assert_allclose(read(nnsl, name, expected.shape), expected, atol=name == "in.jpg")
    assert read(nnsl, name, (HEIGHT, WIDTH, 3)) == pytest.approx(expected[..., :3], abs=1)


def test_scales_16_bit_samples(nnsl):
    Image.fromarray(SAMPLES[..., 0].astype(np.uint16) * 257).save("in.png")
    assert np.array_equal(read(nnsl, "in.png", (HEIGHT, WIDTH)), SAMPLES[..., 0])


@pytest.mark.parametrize("name", ["in.jpg", "in.png"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_turns_upright(nnsl, name, orientation):
    exif = Image.Exif()
    exif.endian = "<>"[orientation % 2]
    exif[ExifTags.Base.Orientation] = orientation
    RGB.save(name, exif=exif)
    expected = np.asarray(ImageOps.exif_transpose(Image.open(name)))
    np.testing.assert_allclose(read(nnsl, name, expected.shape), expected, atol=1)


@pytest.mark.parametrize(("height", "width"), [(5, 7), (12, 20), (50, 13), (61, 97)])
def test_resizes_with_antialiasing(nnsl, height, width):
    RGB.save("in.png")
    expected = np.asarray(RGB.resize((width, height), Image.Resampling.BILINEAR))
    np.testing.assert_allclose(read(nnsl, "in.png", expected.shape), expected, atol=1)


def test_fits_the_models_channels(nnsl):
    RGB.save("in.png")
    colours = SAMPLES[..., :3]
    assert np.array_equal(read(nnsl, "in.png", (3, HEIGHT, WIDTH)), colours.transpose(2, 0, 1))
    assert np.array_equal(read(nnsl, "in.png", (-1, -1, 3), "--bgr"), colours[..., ::-1])
    grey = read(nnsl, "in.png", (HEIGHT, WIDTH, 1))[..., 0]
    np.testing.assert_allclose(grey, np.asarray(RGB.convert("L")), atol=1)
    assert np.array_equal(read(nnsl, "in.png", (1, -1, -1))[0], grey)


@pytest.mark.parametrize(
    ("dtype", "quantization", "options", "expected"),
    [
        ("float32", None, [], lambda s: s / 127.5 - 1),
        ("uint8", (0.017, 114), [], lambda s: s),
        ("int8", (0.02, -7), [], lambda s: s - 128),
        ("float32", None, ["--std", "255"], lambda s: s / 255),
        (
            "float32",
            None,
            ["--mean", "1,2,3", "--std", "2,4,8"],
            lambda s: (s - [1, 2, 3]) / [2, 4, 8],
        ),
        ("int8", (0.5, 10), ["--mean", "128"], lambda s: np.clip(2 * (s - 128) + 10, -128, 127)),
    ],
)
def test_scales(nnsl, dtype, quantization, options, expected):
    RGB.save("in.png")
    output = nnsl.output(
        nnsl.copier([1, HEIGHT, WIDTH, 3], dtype, quantization), "in.png", *options
    )
    np.testing.assert_allclose(output[0], expected(SAMPLES[..., :3].astype(float)), atol=1e-6)


@pytest.mark.parametrize(
    ("shape", "options", "cause"),
    [
        ([1, 640], [], "not a picture"),
        ([1, 8, 8, 3], ["--std", "0"], "--std cannot be 0"),
        ([1, 8, 8, 3], ["--mean", "1,x,3"], "--mean"),
        ([1, 8, 8, 3], ["--mean", "1,2"], "each of the 3 channels"),
    ],
)
def test_refuses_a_request_that_makes_no_sense(nnsl, shape, options, cause):
    RGB.save("in.png")
    assert cause in nnsl.error("run", nnsl.copier(shape, "float32"), "--input", "in.png", *options)


@pytest.mark.parametrize("file", [Path("in.jpg"), Path("in.png")])
def test_refuses_a_file_that_is_cut_short(nnsl, file):
    RGB.save(file)
    file.write_bytes(file.read_bytes()[:-100])
    line = nnsl.error("run", nnsl.copier([1, 8, 8, 3], "float32"), "--input", file)
    assert f"{file}: cannot decode" in line


def test_refuses_too_many_pixels(nnsl):
    RGB.save("in.png")
    png = Path("in.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", 100_000, 100_000) + png[24:29]
    Path("in.png").write_bytes(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])
    assert "2^28" in nnsl.error("run", nnsl.copier([1, 8, 8, 3], "float32"), "--input", "in.png")


@pytest.mark.parametrize(
    ("output", "mode", "expected"),
    [
        (np.float32(SAMPLES[..., :1] / 255), "L", SAMPLES[..., 0]),
        (np.int32(SAMPLES[..., 0]), "P", SAMPLES[..., 0]),
        (np.float32(SAMPLES), "P", SAMPLES.argmax(axis=2)),
    ],
)
def test_saves_a_mask(nnsl, output, mode, expected):
    np.save("in.npy", output)
    nnsl.output(nnsl.copier([1, *output.shape], output.dtype.name), "in.npy", "--mask", "mask.png")
    mask = Image.open("mask.png")
    assert mask.mode == mode
    assert np.array_equal(np.asarray(mask), expected)


def test_a_mask_has_its_channels_where_the_input_has(nnsl):
    np.save("in.npy", np.float32(SAMPLES).transpose(2, 0, 1))
    nnsl.output(nnsl.copier([1, 4, HEIGHT, WIDTH], "float32"), "in.npy", "--mask", "mask.png")
    assert np.array_equal(np.asarray(Image.open("mask.png")), SAMPLES.argmax(axis=2))


def test_only_a_picture_is_scaled(nnsl):
    np.save("in.npy", np.float32(SAMPLES))
    model = nnsl.copier([1, *SAMPLES.shape], "float32")
    assert "PNG or JPEG" in nnsl.error("run", model, "--input", "in.npy", "--std", 255)


def test_scores_are_no_mask(nnsl):
    assert "no mask" in nnsl.error("run", nnsl.copier([1, 10], "float32"), "--mask", "mask.png")
