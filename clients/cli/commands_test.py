import json
import os
from pathlib import Path

import numpy as np
import pytest
from small_models import tensor, write_chain

DEMO = Path(__file__).parent / "demo"
MODEL = DEMO / "digits.tflite"
CLASSIFY = ("run", MODEL, "--input", DEMO / "digit.png")
NAMES = ["zero", "one", "two", "three", "four", "five", "six", 'sept "7" \\ é', "eight", "nine"]
PUBLIC_MODELS = Path(os.environ["NNSL_TEST_DATA"], "models")

# A driver that takes only ADD, and one that takes everything and can be told to go wrong.
EXAMPLE, FAULTY = os.environ["NNSL_EXAMPLE_PLUGIN"], os.environ["NNSL_FAULTY_PLUGIN"]


def chain(*operators):
    return write_chain(Path("chain.tflite"), operators, tensor("t", [4, 8], "float32"))


def only(nnsl, driver):
    if nnsl.call("devices", "--drivers", driver).returncode != 0:
        pytest.skip(f"the driver {driver} is switched off, or has no device")
    return f"--drivers={driver},-reference"


@pytest.fixture
def onednn(nnsl):
    return only(nnsl, "onednn")


def test_help_lists_the_commands(nnsl):
    commands = {"devices", "run", "bench", "explain", "inspect", "verify", "conform", "new-plugin"}
    assert commands <= set(nnsl.text("--help").split())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "name a command"),
        (["rum"], "rum"),
        (["run"], "MODEL"),
        (["bench", MODEL, "--threads", "0"], "--threads"),
        (["bench", MODEL, "--threads", "257"], "--threads"),
        (["new-plugin", "meson-x"], "Meson uses that name"),
        (["verify", MODEL], "nothing to compare"),
        (["conform", "--drivers", EXAMPLE, "--filter=TANH", "--count=200"], "nothing was checked"),
        (["run", "absent.tflite"], "absent.tflite"),
        (["run", "."], "."),
        (["run", "short.tflite"], "short.tflite"),
        (["inspect", DEMO / "digit.png"], "digit.png"),
        (["run", MODEL, "--input", "absent.npy"], "absent.npy: No such file"),
        (["run", MODEL, "--input", MODEL], "not a .npy, PNG or JPEG file"),
        ([*CLASSIFY, "--input", DEMO / "digit.png"], "has 1 input"),
        ([*CLASSIFY, "--output-dir", "short.tflite/out"], "cannot create short.tflite/out"),
        ([*CLASSIFY, "--signature", "absent"], "absent"),
        *(([name, MODEL, "--drivers", "onedn"], "'onedn'") for name in ("run", "bench", "explain")),
        (["devices", "--drivers", "onedn"], "'onedn'"),
    ],
)
def test_a_failure_is_one_line_that_names_the_cause(nnsl, arguments, cause):
    Path("short.tflite").write_bytes(MODEL.read_bytes()[:5000])
    assert cause in nnsl.error(*arguments)


def test_unsupported_operators_are_all_named(nnsl):
    model = chain("sparkle", "NEG", "sparkle", "twinkle")
    line = nnsl.error("run", model)
    assert "sparkle" in line and "twinkle" in line
    assert nnsl.json("inspect", model)["operators"] == [
        {"name": "NEG", "count": 1, "supported": True},
        {"name": "sparkle", "count": 2, "supported": False},
        {"name": "twinkle", "count": 1, "supported": False},
    ]


def test_devices_describes_each_in_order_of_preference(nnsl):
    example, reference = nnsl.json("devices", "--drivers", EXAMPLE)["devices"]
    assert example["name"] == "example-cpu" and Path(example["plugin_file"]).samefile(EXAMPLE)
    assert (reference["name"], reference["type"]) == ("nnapi-reference", "CPU")
    assert reference["feature_level"] == 8


def test_devices_says_why_a_plugin_was_skipped(nnsl):
    Path("junk.so").write_text("not a library")
    result = nnsl.call("devices", "--drivers", "./junk.so", "--json")
    [skipped] = json.loads(result.stdout)["skipped"]
    assert result.returncode == 1 and skipped["reason"] in result.stderr


def test_the_demo_is_right_on_every_device(nnsl, monkeypatch):
    monkeypatch.delenv("NNSL_DRIVERS")
    names = [device["name"] for device in nnsl.json("devices")["devices"]]
    answers = nnsl.json("demo")["answers"]
    assert [(each["device"], each["digit"]) for each in answers] == [(name, 7) for name in names]


def test_inspect_describes_the_tensors(nnsl):
    name = 'a "b"\n\\ü'
    model = write_chain(Path("m.tflite"), ["ADD"], tensor(name, [-1, 3], "int8", (0.5, -2)))
    report = nnsl.json("inspect", model)
    assert report["signatures"] == ["main"]
    assert report["outputs"] == [
        {
            "name": name + "1",
            "alias": "y",
            "type": "int8",
            "shape": [1, 3],
            "dynamic_shape": [-1, 3],
            "scale": 0.5,
            "zero_point": -2,
        }
    ]
    assert "int8  [?, 3]  scale 0.5, zero point -2" in nnsl.text("inspect", model)


@pytest.mark.parametrize(
    "text",
    ["\n".join(NAMES), "\ufeff" + "\r\n".join(NAMES) + "\r\n\r\n", " \r".join(NAMES)],
    ids=["plain", "windows", "padded"],
)
def test_run_names_the_top_classes(nnsl, text):
    Path("labels.txt").write_bytes(text.encode())
    top = nnsl.json(*CLASSIFY, "--labels", "labels.txt", "--top", 99)["outputs"][0]["top"]
    assert top[0]["class"] == 7
    assert {each["class"]: each["label"] for each in top} == dict(enumerate(NAMES))
    assert NAMES[7] in nnsl.text(*CLASSIFY, "--labels", "labels.txt").splitlines()[1]


@pytest.mark.parametrize(
    ("labels", "cause"),
    [(b"a\n" * 11, "11 labels"), ("\n".join(NAMES).encode("utf-16"), "UTF-16"), (b"", "no labels")],
)
def test_run_refuses_labels_that_would_mislead(nnsl, labels, cause):
    Path("labels.txt").write_bytes(labels)
    assert cause in nnsl.error(*CLASSIFY, "--labels", "labels.txt")


def test_run_scores_each_item_of_a_batch(nnsl):
    np.save("in.npy", np.int8([[0, 4, 2], [6, 0, 0]]))
    Path("labels.txt").write_text("a\nb\nc")
    model = nnsl.copier([-1, 3], "int8", (0.5, 2))
    report = nnsl.json("run", "--input", "in.npy", model, "--labels", "labels.txt", "--top", 1)
    assert report["outputs"][0]["top"] == [
        {"item": 0, "class": 1, "score": 1, "label": "b"},
        {"item": 1, "class": 0, "score": 2, "label": "a"},
    ]


def selector():
    """A model that gives the indices of its input's elements that are not 0."""
    return write_chain(Path("where.tflite"), ["WHERE"], tensor("t", [-1], "int64"))


@pytest.mark.parametrize("values", [[0, 5, 0, -1], [0, 0]])
def test_run_writes_an_output_whose_shape_depends_on_the_values(nnsl, values):
    np.save("in.npy", values)
    np.testing.assert_array_equal(
        nnsl.output(selector(), "in.npy"), np.argwhere(values), strict=True
    )


def test_the_tools_cover_every_stage(nnsl, onednn):
    np.save("in.npy", [0, 5, 0, -1])
    arguments = (selector(), "--input", "in.npy", "--drivers=onednn")
    operations = nnsl.json("explain", *arguments)["operations"]
    assert {each["model"] for each in operations} == {0, 1}
    steps = nnsl.json("bench", *arguments, "--profile")["profile"]["steps"]
    assert {each["model"] for each in steps} == {0, 1}
    report = nnsl.json("verify", *arguments)
    assert report["agrees"] and sum(report["operations_by_device"].values()) == len(operations)


@pytest.mark.skipif(not PUBLIC_MODELS.exists(), reason="the public models are missing")
def test_run_knows_a_macaw(nnsl, onednn):
    model, pictures = (
        PUBLIC_MODELS / "mobilenet_v2_1.0_224_quant.tflite",
        PUBLIC_MODELS / "pictures",
    )
    options = ("--input", pictures / "parrot.jpg", "--labels", pictures / "imagenet_labels.txt")
    assert nnsl.text("run", model, onednn, *options).splitlines()[1].endswith("class 89  macaw")


def test_onednn_itself_is_loaded_only_if_a_model_needs_it(nnsl, onednn, monkeypatch):
    monkeypatch.setenv("LD_DEBUG", "files")
    loaded = nnsl.call(*CLASSIFY, onednn).stderr
    assert "onednn.so" in loaded and "dnnl" not in loaded


def test_bench_reports_its_figures_and_a_profile(nnsl, onednn):
    report = nnsl.json("bench", MODEL, onednn, "--threads", 3, "--profile")
    assert 0 < report["median_ms"] <= report["p90_ms"] and report["load_ms"] > 0
    assert 0 < report["idle_rss_mb"] <= report["peak_rss_mb"]
    assert report["threads"] == 3 and report["runs"] >= 10
    steps = report["profile"]["steps"]
    assert [each["name"] for step in steps for each in step["operations"]].count("CONV_2D") == 2
    total = sum(step["median_ms"] for step in steps)
    assert report["profile"]["ms_by_device"] == {"nnsl-onednn": pytest.approx(total)}


@pytest.mark.parametrize("command", ["bench", "explain"])
def test_a_gpus_work_is_counted(nnsl, command):
    report = nnsl.json(command, chain("ADD"), only(nnsl, "vulkan"))
    [counters] = report["counters"].values()
    assert (counters["dispatches"], counters["submissions"]) == (1, 1)
    assert "bytes_copied" in counters


def test_explain_gives_each_placement_and_refusal(nnsl):
    report = nnsl.json("explain", chain("ADD", "NEG"), "--drivers", EXAMPLE)
    add, neg = report["operations"]
    assert (add["name"], add["device"]) == ("ADD", "example-cpu")
    assert (neg["name"], neg["device"]) == ("NEG", "nnapi-reference")
    [refusal] = neg["refusals"]
    assert refusal["device"] == "example-cpu" and not refusal["supported"]
    assert refusal["reason"] in nnsl.text("explain", "chain.tflite", "--drivers", EXAMPLE)


def test_verify_passes_a_driver_that_is_right(nnsl, onednn):
    report = nnsl.json("verify", MODEL, onednn)
    assert report["agrees"] and list(report["operations_by_device"]) == ["nnsl-onednn"]


def test_verify_does_not_pass_a_driver_that_failed(nnsl, monkeypatch):
    monkeypatch.setenv("NNSL_FAULT", "prepare:error@1")
    result = nnsl.call("verify", chain("ADD", "NEG"), "--drivers", FAULTY)
    assert result.returncode == 1 and "a driver failed" in result.stderr


def test_verify_names_the_first_operation_that_diverges(nnsl, monkeypatch):
    monkeypatch.setenv("NNSL_FAULT", "wrong_values")
    arguments = ("verify", chain("ADD", "NEG", "ADD", "ABS"), "--drivers", f"{EXAMPLE},{FAULTY}")
    assert "NEG (operation 1) diverges" in nnsl.error(*arguments)
    assert json.loads(nnsl.call(*arguments, "--json").stdout)["divergence"]["tensor"] == "t2"
