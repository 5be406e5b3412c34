"""Run clang-tidy on C and C++ files, in the groups in which Meson compiles them.

Most of clang-tidy's time on a source goes to headers that its neighbours include too, so a unity
group is checked as one file. Its sources are joined rather than included, because some checks look
only at the main file.
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
CONFIGURATION = ROOT / ".clang-tidy"
SOURCES = (".c", ".cc")


@dataclass(frozen=True)
class Unit:
    """The project's sources that are compiled together."""

    sources: tuple[Path, ...]
    flags: tuple[str, ...]
    output: str | None  # The object file, if the build makes one.


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, cwd=ROOT, text=True, stdout=subprocess.PIPE, check=True).stdout


def ninja(*arguments: str) -> None:
    subprocess.run(["ninja", "--quiet", "-C", BUILD, *arguments], stdout=sys.stderr, check=True)


def in_build(name: str) -> Path:
    return Path(os.path.normpath(BUILD / name))


def built_units() -> list[Unit]:
    units = []
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        files = [in_build(entry["file"])]
        if re.search(r"-unity\d+\.c(pp)?$", entry["file"]):
            files = [in_build(name) for name in re.findall(r"<(.+)>", files[0].read_text())]
        sources = [file for file in files if file.suffix in SOURCES and BUILD not in file.parents]
        if sources:
            words = shlex.split(entry["command"].partition(" -MD ")[0])
            flags = [word for word in words if not word.startswith(("-f", "-m"))]
            first = next(index for index, flag in enumerate(flags) if flag.startswith("-"))
            units.append(Unit(tuple(sources), tuple(flags[first:]), entry["output"]))
    return units


def recorded_headers() -> dict[str | None, set[Path]]:
    """Map each object file that has been built to the files that it took from the checkout."""
    headers: dict[str | None, set[Path]] = {}
    for record in output_of("ninja", "-C", BUILD, "-t", "deps").split("\n\n"):
        heading, *names = (line.strip() for line in record.split("\n"))
        own = (name for name in names if name[:1] != "/" or name.startswith(f"{ROOT}/"))
        paths = {in_build(name) for name in own if name and "-unity" not in name}
        headers[heading.partition(": #deps")[0]] = paths
    return headers


def borrowing_unit(source: Path, units: Iterable[Unit]) -> Unit:
    """Lend the nearest neighbour's flags to a source that only a test compiles."""
    alike = [unit for unit in units if unit.sources[0].suffix == source.suffix]
    nearest = max(alike, key=lambda unit: len(os.path.commonpath([source, unit.sources[0]])))
    return Unit((source,), nearest.flags, None)


def covering_units(files: Iterable[Path]) -> list[Unit]:
    """Choose a unit for each source, and one that is known to include each header."""
    units = built_units()
    headers = recorded_headers()
    chosen: list[Unit] = []
    for file in sorted(files, key=lambda file: (file.suffix not in SOURCES, file)):
        if file.suffix in SOURCES:
            users = [unit for unit in units if file in unit.sources]
            users = users or [borrowing_unit(file, units)]
        else:
            users = [unit for unit in units if file in headers.get(unit.output, ())]
            users = users or [unit for unit in units if unit.sources[0].parent == file.parent]
        if not any(unit in chosen for unit in users):
            chosen += users[:1]
    return chosen


class Tidy:
    """clang-tidy, which remembers its findings by content, for every checkout."""

    def __init__(self, cache: Path) -> None:
        self.cache = cache
        self.headers = recorded_headers()
        self.version = output_of("clang-tidy", "--version")
        compiler = os.environ["CXX"].split()[-1]
        self.flags = (
            f"--gcc-install-dir={Path(output_of(compiler, '-print-libgcc-file-name')).parent}",
            f"--sysroot={output_of(compiler, '-print-sysroot').strip()}",
            "-Wno-unknown-warning-option",
            "-Wno-error",  # Or the first warnings would hide the checks' findings.
            "-DHWY_COMPILE_ONLY_STATIC",  # Highway's kernels read the same on every target.
        )
        cache.mkdir(parents=True, exist_ok=True)

    def check(self, unit: Unit) -> str:
        if unit.output is None:  # What it includes is not known.
            return self._run(unit)
        digest = hashlib.sha256(repr((self.version, self.flags)).encode())
        digest.update(repr((unit.sources, unit.flags)).replace(str(ROOT), "").encode())
        for file in (Path(__file__), CONFIGURATION, *sorted(self.headers[unit.output])):
            digest.update(hashlib.sha256(file.read_bytes()).digest())
        remembered = self.cache / digest.hexdigest()
        if remembered.exists():
            return remembered.read_text()
        findings = self._run(unit)
        with tempfile.NamedTemporaryFile("w", dir=self.cache, delete=False) as written:
            written.write(findings)
        Path(written.name).replace(remembered)
        return findings

    def _run(self, unit: Unit) -> str:
        """Return the findings, with paths relative to the checkout."""
        lines, origins = [], []
        for source in unit.sources:
            # An #undef makes readability-duplicate-include forget the previous source's includes.
            own = [*source.read_text().split("\n"), "#undef NNSL_NEXT_SOURCE"]
            lines += own
            origins += [f"{os.path.relpath(source, BUILD)}:{n + 1}" for n in range(len(own))]
        with tempfile.NamedTemporaryFile("w", suffix=unit.sources[0].suffix) as joined:
            print(*lines, sep="\n", file=joined, flush=True)
            command = ["clang-tidy", "--quiet", f"--config-file={CONFIGURATION}", joined.name]
            neighbours = [f"-iquote{source.parent}" for source in unit.sources]
            command += ["--", *unit.flags, *self.flags, *neighbours]
            result = subprocess.run(command, cwd=BUILD, text=True, capture_output=True)
        if result.returncode != 0 and not result.stdout:
            raise subprocess.CalledProcessError(result.returncode, command, stderr=result.stderr)
        place = re.escape(joined.name) + r":(\d+)"
        findings = re.sub(place, lambda match: origins[int(match[1]) - 1], result.stdout)
        findings = re.sub(r"(?m)^ *\d* \|", "  |", findings)  # Those are the joined file's lines.
        return re.sub(
            r"(?m)^[^\s:]+(?=:\d+:\d+: )",
            lambda match: os.path.relpath(in_build(match[0]), ROOT),
            findings,
        )


def concerns(finding: str, files: Collection[Path]) -> bool:
    """A group's other files are not asked about, unless they stop it from being parsed."""
    return ROOT / finding.partition(":")[0] in files or "[clang-diagnostic-error" in finding


def check(files: Sequence[Path], cache: Path, jobs: int) -> list[str]:
    """Compile the files, with warnings as errors, and return what clang-tidy finds in them."""
    ninja("build.ninja")
    units = covering_units(files)
    if objects := [unit.output for unit in units if unit.output]:
        ninja("-k0", f"-j{jobs}", *objects)
    with ThreadPoolExecutor(jobs) as pool:
        reports = "".join(pool.map(Tidy(cache).check, units))
    # A fault in a header is found by every unit that includes it.
    findings = dict.fromkeys(re.split(r"(?m)^(?=(?:\S+: )?error: )", reports))
    return [finding for finding in findings if concerns(finding, files)]
