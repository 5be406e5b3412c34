"""The tests in this folder run the built `nnsl` as a user does, each in an empty folder."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from small_models import tensor, write_chain


class Nnsl:
    def call(self, *arguments: object) -> subprocess.CompletedProcess[str]:
        command = [os.environ["NNSL_PROGRAM"], *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, timeout=60)

    def text(self, *arguments: object) -> str:
        result = self.call(*arguments)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    def json(self, *arguments: object) -> Any:
        return json.loads(self.text(*arguments, "--json"))

    def error(self, *arguments: object) -> str:
        """Return the one line that a failure prints."""
        result = self.call(*arguments)
        assert result.returncode in (1, 2)
        [line] = result.stderr.splitlines()
        return line

    def copier(self, *tensor_arguments: Any) -> Path:
        """Write a model whose output is its input."""
        return write_chain(Path("copy.tflite"), ["CONCATENATION"], tensor("t", *tensor_arguments))

    def output(self, model: Path, file: object, *options: object) -> np.ndarray:
        self.text("run", model, "--input", file, "--output-dir", "out", *options)
        return np.load("out/out0.npy")


@pytest.fixture
def nnsl(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Nnsl:
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("NNSL_DRIVERS", "reference")
    return Nnsl()
