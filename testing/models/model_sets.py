"""The sets of models that compare.py checks. Each is made on first use, and kept in a cache."""

import hashlib
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from recordings import Run, load_beside, load_folder

HERE = Path(__file__).resolve().parent
BENCHMARKS = HERE.parent / "benchmarks"
PUBLIC = HERE.parents[2] / "shared" / "models"
SUITE_SIZE = 12

# Each model, and what reads its recording.
Models = dict[Path, Callable[[], list[Run]]]


def run_script(script: Path, *arguments: str | Path) -> None:
    """Scripts that need TensorFlow run apart, so that a check does not wait for it to load."""
    subprocess.run([sys.executable, script, *arguments], stdout=sys.stderr, check=True)


def generated(cache: Path, name: str, sources: str) -> Models:
    """Return the models that make_NAME.py writes, in a folder for this version of its sources."""
    script = HERE / f"make_{name}.py"
    paths = [script, HERE / "oracle.py", *sorted(HERE.glob(sources))]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()
    folder = cache / f"{name}-{digest[:12]}"
    if not (folder / ".complete").exists():
        run_script(script, folder)
        (folder / ".complete").touch()
    return {model: partial(load_beside, model) for model in sorted(folder.glob("*.tflite"))}


def operators(cache: Path) -> Models:
    return generated(cache, "operators", "operator_cases/*.py")


def networks(cache: Path) -> Models:
    return generated(cache, "networks", "network_cases/*.py")


def on_a_picture(cache: Path, models: list[Path]) -> Models:
    picture = PUBLIC / "pictures" / "parrot.jpg"
    expected = cache / "expected"
    if missing := [m for m in models if not (expected / m.stem / "tolerance.tsv").exists()]:
        run_script(BENCHMARKS / "expected.py", "--picture", picture, expected, *missing)
    return {model: partial(load_folder, expected / model.stem) for model in models}


def public(cache: Path) -> Models:
    """A model with no recording ends in an arg-max that rounding decides, and is cut before it."""
    if not PUBLIC.exists():
        sys.exit(f"there is no {PUBLIC}")
    models: Models = {}
    for model in sorted(PUBLIC.glob("*.tflite")):
        if (folder := PUBLIC / "expected" / model.stem).exists():
            models[model] = partial(load_folder, folder)
            continue
        cut = cache / "cut" / model.name
        if not cut.exists():
            cut.parent.mkdir(exist_ok=True)
            run_script(HERE / "cut_model.py", model, "ARG_MAX", cut)
        models |= on_a_picture(cache, [cut])
    return models


def suite(cache: Path) -> Models:
    """The public models, and the standard networks that `./dev bench` builds."""
    models, folder = public(cache), cache / "models"
    if len(list(folder.glob("*.tflite"))) < SUITE_SIZE:
        run_script(BENCHMARKS / "make_models.py", folder)
    return models | on_a_picture(cache, sorted(folder.glob("*.tflite")))


SETS = {function.__name__: function for function in (operators, networks, public, suite)}
