"""Installs the build, moves the install, and uses it with nothing but the system's own tools."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent
ROOT = FOLDER.parent.parent
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
DRIVERS = os.environ["NNSL_BUILT_DRIVERS"].split(",")

pytestmark = pytest.mark.skipif(os.environ["NNSL_BUNDLE"] != "true", reason="needs -Dbundle=true")


def run(command, **options):
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    staging = folder / "staging"
    run(
        [
            "meson",
            "install",
            "--no-rebuild",
            "-C",
            os.environ["NNSL_BUILD_DIR"],
            "--destdir",
            staging,
        ]
    )
    yield next(staging.rglob("bin/nnsl")).parent.parent.rename(folder / "moved")
    shutil.rmtree(folder)


@pytest.fixture
def shell(prefix, tmp_path):
    """Runs a script as a user would who has only the system's tools and the install."""
    environment = {
        "PATH": f"{prefix}/bin:{SYSTEM_PATH}",
        "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig",
        "VK_DRIVER_FILES": os.environ.get("VK_DRIVER_FILES", ""),
        "HOME": tmp_path,
        "PREFIX": prefix,
        "MODEL": prefix / "share/nnsl/demo/digits.tflite",
        "TESTS": FOLDER,
        # Build tools only drive the system's compiler, so the toolchain's will do.
        **{tool.upper(): shutil.which(tool) for tool in ("cmake", "meson", "ninja")},
        "PKG_CONFIG": shutil.which("pkg-config", path=SYSTEM_PATH) or shutil.which("pkg-config"),
    }

    def run_script(script, needs=()):
        if missing := [tool for tool in needs if not shutil.which(tool, path=SYSTEM_PATH)]:
            pytest.skip(f"the system has no {missing[0]}")
        return run(["bash", "-euc", script], cwd=tmp_path, env=environment)

    return run_script


def test_every_binary_finds_its_libraries_in_the_install_or_the_system(prefix, shell):
    files = [file for file in prefix.rglob("*") if file.is_file()]
    binaries = [file for file in files if file.read_bytes().startswith(b"\x7fELF")]
    assert prefix / "lib/libneuralnetworks.so" in binaries
    for binary in binaries:
        run_path = run(["patchelf", "--print-rpath", binary]).strip()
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
    script = f"NNSL_ISOLATE={driver * isolate} nnsl demo --drivers {driver},-reference"
    script = script.replace("reference,-reference", "reference")
    assert {answer["digit"] for answer in json.loads(shell(f"{script} --json"))["answers"]} == {7}


@pytest.mark.parametrize("compiler", ["gcc", "g++ -x c++"])
def test_the_c_example_through_pkg_config(shell, compiler):
    shell(
        f'{compiler} -Wall -Werror "$PREFIX/share/nnsl/examples/classify.c" -o classify '
        '$($PKG_CONFIG --cflags --libs nnsl-session) -Wl,-rpath,"$PREFIX/lib"',
        needs=[compiler.split()[0]],
    )
    for driver in DRIVERS:
        assert shell(f'NNSL_DRIVERS={driver} ./classify "$MODEL"') == "This is a 1.\n"


def test_an_nnapi_program_in_cpp_through_cmake(shell):
    shell(
        '$CMAKE -S "$TESTS/client" -B . -G Ninja -DCMAKE_MAKE_PROGRAM=$NINJA '
        '-DCMAKE_PREFIX_PATH="$PREFIX" && $NINJA',
        needs=["g++"],
    )
    for driver in DRIVERS:
        assert shell(f"NNSL_DRIVERS={driver} ./client") == f"{driver}: 0 2\n"


@pytest.mark.parametrize("driver", DRIVERS)
def test_the_java_example(prefix, shell, driver):
    if not (prefix / "share/java/nnsl.jar").exists():
        pytest.skip("the Java binding is switched off")
    output = shell(
        f'NNSL_DRIVERS={driver} java -Xcheck:jni -cp "$PREFIX/share/java/nnsl.jar" '
        '"$PREFIX/share/nnsl/examples/Classify.java" "$MODEL" 2>&1',
        needs=["javac"],
    )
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
    shell(f"{create} && {build} && nnsl conform --drivers acme/build/{name}.so", needs=["g++"])


def test_use_as_a_meson_subproject_with_everything_switched_off(tmp_path):
    shutil.copytree(FOLDER / "client", tmp_path, dirs_exist_ok=True)
    (tmp_path / "subprojects").mkdir()
    (tmp_path / "subprojects/nnsl").symlink_to(ROOT)
    features = ("reference", "onednn", "vulkan", "isolation", "java")
    run(
        ["meson", "setup", "build", *(f"-Dnnsl:{name}=disabled" for name in features)], cwd=tmp_path
    )
    targets = json.loads(run(["meson", "introspect", "--targets", "build"], cwd=tmp_path))
    assert {target["name"] for target in targets}.isdisjoint([*features, "proxy", "nnsl-jni"])
    # Linking would mean building the library a second time.
    run(["ninja", "-C", "build", "client.p/client.cc.o"], cwd=tmp_path)
