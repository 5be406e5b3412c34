"""Runs the methods of SessionTest.java. Any output fails, since -Xcheck:jni only warns."""

import os
import re
import subprocess
from pathlib import Path

import pytest
from small_models import tensor, write_chain

FOLDER = Path(__file__).parent
ROOT = FOLDER.parent.parent


@pytest.mark.parametrize(
    "name", re.findall(r"void (test\w+)", (FOLDER / "SessionTest.java").read_text())
)
def test_session(name, tmp_path):
    write_chain(tmp_path / "doubler.tflite", ["ADD"], tensor("t", [-1, 2, 3], "float32"))
    write_chain(tmp_path / "quantized.tflite", ["ADD"], tensor("é😀", [-1, 5], "int8", (0.5, -3)))
    write_chain(tmp_path / "where.tflite", ["WHERE"], tensor("t", [-1], "int64"))
    build = os.environ["NNSL_JAVA_BUILD_DIR"]
    paths = [f"-Djava.library.path={build}", "-cp", f"{build}/nnsl.jar:{build}/session-test.jar"]
    command = ["java", "-Xcheck:jni", "-XX:TieredStopAtLevel=1", *paths, "SessionTest", name]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert (result.returncode, result.stdout + result.stderr) == (0, "")


def test_the_manual_shows_the_example_that_is_installed():
    assert (ROOT / "examples/Classify.java").read_text() in (ROOT / "docs/java.md").read_text()
