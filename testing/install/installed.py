"""An install as its user has it: moved, and with nothing beside it but the system's own tools."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
DRIVERS = os.environ["NNSL_BUILT_DRIVERS"].split(",")


def run(*command: str | Path, cwd: Path | None = None, env: dict[str, str] | None = None) -> str:
    result = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def only(driver: str) -> str:
    """Return the driver list that leaves nothing to fall back on."""
    return driver if driver == "reference" else f"{driver},-reference"


@dataclass(frozen=True)
class Shell:
    """Runs a script in `folder`, or skips the test if the system lacks the tool that it needs."""

    prefix: Path
    folder: Path

    def __call__(self, script: str, needs: str = "bash", driver: str = "") -> str:
        if not shutil.which(needs, path=SYSTEM_PATH):
            pytest.skip(f"the system has no {needs}")
        environment = {
            "PATH": f"{self.prefix}/bin:{SYSTEM_PATH}",
            "PKG_CONFIG_PATH": f"{self.prefix}/lib/pkgconfig",
            "HOME": str(self.prefix.parent),  # Shared, so that Mesa compiles a shader once.
            "PREFIX": str(self.prefix),
            "MODEL": f"{self.prefix}/share/nnsl/demo/digits.tflite",
            "TESTS": str(FOLDER),
        }
        # Build tools only drive the system's compiler, so the toolchain's will do.
        for tool in ("cmake", "meson", "ninja", "pkg-config"):
            found = shutil.which(tool, path=f"{SYSTEM_PATH}:{os.environ['PATH']}")
            environment[tool.upper().replace("-", "_")] = found or tool
        if driver:
            environment["NNSL_DRIVERS"] = only(driver)
        if "VK_DRIVER_FILES" in os.environ:
            environment["VK_DRIVER_FILES"] = os.environ["VK_DRIVER_FILES"]
        return run("bash", "-euc", script, cwd=self.folder, env=environment)
