"""The install and the ways to build against it."""

import json
import re
import shutil
from pathlib import Path

import pytest
from installed import DRIVERS, FOLDER, run

ROOT = FOLDER.parent.parent


def test_every_binary_finds_its_libraries_in_the_install_or_the_system(prefix, shell):
    files = [file for file in prefix.rglob("*") if file.is_file()]
    binaries = [file for file in files if file.read_bytes().startswith(b"\x7fELF")]
    assert prefix / "lib/libneuralnetworks.so" in binaries
    for binary in binaries:
        run_path = run("patchelf", "--print-rpath", binary).strip()
        assert all(entry.startswith("$ORIGIN") for entry in run_path.split(":")), binary
        for found in re.findall(r"=> (\S+)", shell(f"ldd '{binary}'")):
            assert found.startswith((str(prefix), "/lib", "/usr/lib")), binary


def test_no_build_file_names_the_toolchain_or_the_checkout(prefix):
    toolchain = Path(shutil.which("meson")).parent.parent
    files = [*prefix.glob("lib/pkgconfig/*.pc"), *prefix.glob("lib/cmake/nnsl/*")]
    assert len(files) == 6
    for file in files:
        assert str(toolchain) not in file.read_text() and str(ROOT) not in file.read_text()


def test_only_drivers_are_taken_for_plugins(shell):
    report = json.loads(shell("nnsl devices --json"))
    assert {each["driver"] for each in report["devices"] + report["skipped"]} == set(DRIVERS)


@pytest.mark.parametrize("driver", DRIVERS)
@pytest.mark.parametrize("isolate", [False, True])
def test_the_demo(shell, driver, isolate):
    report = json.loads(shell(f"NNSL_ISOLATE={driver * isolate} nnsl demo --json", driver=driver))
    assert {answer["digit"] for answer in report["answers"]} == {7}


@pytest.mark.parametrize("compiler", ["gcc", "g++ -x c++"])
def test_the_c_example_through_pkg_config(shell, compiler):
    shell(
        f'{compiler} -Wall -Werror "$PREFIX/share/nnsl/examples/classify.c" -o classify '
        '$($PKG_CONFIG --cflags --libs nnsl-session) -Wl,-rpath,"$PREFIX/lib"',
        needs=compiler.split()[0],
    )
    for driver in DRIVERS:
        assert shell('./classify "$MODEL"', driver=driver) == "This is a 1.\n"


def test_an_nnapi_program_in_cpp_through_cmake(shell):
    shell(
        '$CMAKE -S "$TESTS/client" -B . -G Ninja -DCMAKE_MAKE_PROGRAM=$NINJA '
        '-DCMAKE_PREFIX_PATH="$PREFIX" && $NINJA',
        needs="g++",
    )
    for driver in DRIVERS:
        assert shell("./client", driver=driver) == f"{driver}: 0 2\n"


def test_the_java_example_on_the_systems_jvm(prefix, shell):
    if not (prefix / "share/java/nnsl.jar").exists():
        pytest.skip("the Java binding is switched off")
    path = '-cp "$PREFIX/share/java/nnsl.jar:."'
    shell(f'javac {path} -d . "$PREFIX/share/nnsl/examples/Classify.java"', needs="javac")
    for driver in DRIVERS:
        output = shell(f'java -Xcheck:jni {path} Classify "$MODEL" 2>&1', driver=driver)
        assert output == "This is a 1.\n"


@pytest.mark.parametrize(
    ("create", "name"),
    [
        ("nnsl new-plugin acme", "acme"),
        ('cp -r "$PREFIX/share/nnsl/plugins/sdk" acme', "example-dsp"),
    ],
)
def test_a_vendors_plugin_builds_and_conforms(shell, create, name):
    build = "$MESON setup --buildtype plain acme/build acme && $NINJA -C acme/build"
    shell(f"{create} && {build} && nnsl conform --drivers acme/build/{name}.so", needs="g++")


def test_use_as_a_meson_subproject_with_everything_switched_off(tmp_path):
    shutil.copytree(FOLDER / "client", tmp_path, dirs_exist_ok=True)
    (tmp_path / "subprojects").mkdir()
    (tmp_path / "subprojects/nnsl").symlink_to(ROOT)
    features = ("reference", "onednn", "vulkan", "isolation", "java")
    run("meson", "setup", "build", *(f"-Dnnsl:{name}=disabled" for name in features), cwd=tmp_path)
    targets = json.loads(run("meson", "introspect", "--targets", "build", cwd=tmp_path))
    assert {target["name"] for target in targets}.isdisjoint([*features, "proxy", "nnsl-jni"])
    # Linking would mean building the library a second time, but generators may go astray here.
    generated = "subprojects/nnsl/sl/libneuralnetworks.so.p/sl/cache/container.pb.h"
    run("ninja", "-C", "build", "client.p/client.cc.o", generated, cwd=tmp_path)
    assert (tmp_path / "build" / generated).exists()
