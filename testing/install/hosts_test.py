"""The installed library inside other people's processes, with each driver alone."""

import os
from pathlib import Path

import pytest
from installed import DRIVERS, Shell, only
from small_models import tensor, write_chain, write_doubling_product

each_driver = pytest.mark.parametrize("driver", DRIVERS)
each_driver_and_onednn_itself = pytest.mark.parametrize(
    ("driver", "model"),
    [(driver, "large") for driver in DRIVERS] + [("onednn", "product")] * ("onednn" in DRIVERS),
)


@pytest.fixture(scope="module")
def hosts(prefix, tmp_path_factory):
    """A shell in a folder with the programs of hosts/, and models for them."""
    shell = Shell(prefix, tmp_path_factory.mktemp("hosts"))
    write_chain(shell.folder / "small.tflite", ["ADD"], tensor("t", [200], "float32"))
    # Large enough for the thread pool.
    write_chain(shell.folder / "large.tflite", ["ADD"], tensor("t", [512, 512], "float32"))
    write_doubling_product(shell.folder / "product.tflite", 512 * 512)
    shell(
        """
        compile() { gcc -Wall -Werror -pthread "$TESTS/hosts/$1.c" "${@:2}"; }
        flags=($($PKG_CONFIG --cflags --libs nnsl-session) -Wl,-rpath,"$PREFIX/lib:$PWD")
        compile doubler -shared -fPIC -o libdoubler.so "${flags[@]}"
        compile exit -o exit -L. -ldoubler "${flags[@]}"
        compile fork -o fork -L. -ldoubler "${flags[@]}"
        compile reload -o reload -I"$PREFIX/include" -ldl
        """,
        needs="gcc",
    )
    return shell


@each_driver
def test_a_thousand_rounds_of_dlopen_and_dlclose_leak_nothing(hosts, driver):
    early, late = hosts("./reload ./libdoubler.so small.tflite", driver=driver).splitlines()
    assert late == early


@each_driver_and_onednn_itself
def test_exit_with_executions_in_flight(hosts, driver, model):
    assert hosts(f"for _ in 1 2 3 4 5; do ./exit {model}.tflite 2>&1; done", driver=driver) == ""


@each_driver_and_onednn_itself
def test_a_forked_child_works_or_fails_at_once(hosts, driver, model):
    outcomes = hosts(f"./fork {model}.tflite", driver=driver).split()
    assert outcomes == ["failed" if driver == "vulkan" else "right"] * 20


def classify_in(python, shell, options=""):
    if "onednn" in DRIVERS:
        options += f" --doubler {write_doubling_product(shell.folder / 'product.tflite', 64).name}"
    lists = " ".join(map(only, DRIVERS))
    script = f'"$TESTS/hosts/interpreter.py" {options} "$PREFIX/lib/libnnsl-session.so" "$MODEL"'
    return shell(f"'{python}' {script} {lists}", needs=python).split()


def test_the_systems_python(shell):
    assert classify_in("python3", shell) == ["1"] * len(DRIVERS)


def test_python_with_tensorflow_imported(shell):
    python = os.environ.get("NNSL_TENSORFLOW_PYTHON")
    if not python:
        pytest.skip("NNSL_TENSORFLOW_PYTHON names no Python that has TensorFlow")
    assert classify_in(Path(python).absolute(), shell, "--tensorflow") == ["1"] * len(DRIVERS)
