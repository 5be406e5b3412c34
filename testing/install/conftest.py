"""Installs the build once for all the tests in this folder."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import pytest
from installed import Shell, run


@pytest.fixture(scope="session")
def prefix(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Path]:
    if os.environ["NNSL_BUNDLE"] != "true":
        pytest.skip("needs -Dbundle=true")
    folder = tmp_path_factory.mktemp("install")
    staging = folder / "staging"
    run(
        "meson", "install", "--no-rebuild", "-C", os.environ["NNSL_BUILD_DIR"], "--destdir", staging
    )
    yield next(staging.rglob("bin/nnsl")).parent.parent.rename(folder / "moved")
    shutil.rmtree(folder)


@pytest.fixture
def shell(prefix: Path, tmp_path: Path) -> Shell:
    return Shell(prefix, tmp_path)
