#!/usr/bin/env python3
"""Check the format of the given files, or of all, and run each language's linters on them.

`./dev lint` runs this with the tools on the path and the build folder configured.
"""

import argparse
import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
SOURCES = (".c", ".cc")
SHELL_SCRIPTS = (ROOT / "dev", ROOT / ".ci" / "run")


@dataclass(frozen=True)
class Unit:
    """A source file as the build compiles it."""

    source: Path
    command: str
    inputs: frozenset[Path]  # The source, and the headers that it takes from the checkout.


def run(*command: str | Path) -> str:
    """Return what the command printed if it failed, and otherwise nothing."""
    result = subprocess.run(
        command, cwd=ROOT, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    return "" if result.returncode == 0 else result.stdout or f"{command[0]} failed\n"


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, cwd=ROOT, text=True, stdout=subprocess.PIPE, check=True).stdout


def ninja(*arguments: str) -> None:
    subprocess.run(["ninja", "--quiet", "-C", BUILD, *arguments], stdout=sys.stderr, check=True)


def project_files() -> list[Path]:
    names = output_of("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return sorted({ROOT / name for name in names.split("\0") if (ROOT / name).is_file()})


def with_suffix(files: Iterable[Path], *suffixes: str) -> list[Path]:
    return [file for file in files if file.suffix in suffixes]


def recorded_inputs() -> dict[str, frozenset[Path]]:
    """Map each object file that has been built to the project's files that went into it."""
    inputs = {}
    for record in output_of("ninja", "-C", BUILD, "-t", "deps").split("\n\n"):
        heading, *names = record.split("\n")
        paths = (os.path.normpath(f"{BUILD}/{name.strip()}") for name in names if name[4:5] != "/")
        inputs[heading.partition(": #deps")[0]] = frozenset(map(Path, paths))
    return inputs


def compile_units(files: Sequence[Path], jobs: int) -> list[Unit]:
    """Compile, with warnings as errors, the sources in `files` and one user of each header."""
    ninja("build.ninja")
    database = json.loads((BUILD / "compile_commands.json").read_text())
    entries = {(BUILD / entry["file"]).resolve(): entry for entry in database}
    sources = {file for file in files if file in entries}
    inputs = recorded_inputs()
    users = {source: inputs.get(entry["output"], ()) for source, entry in entries.items()}
    for header in with_suffix(files, ".h"):
        candidates = [source for source, used in users.items() if header in used]
        if sources.isdisjoint(candidates):
            sources.update([each for each in candidates if BUILD not in each.parents][:1])
    if sources:
        objects = [entries[source]["output"] for source in sources]
        ninja("-k0", f"-j{jobs}", *objects)
        inputs = recorded_inputs()
    return [Unit(s, entries[s]["command"], inputs[entries[s]["output"]]) for s in sources]


class Tidy:
    """clang-tidy, which skips what has passed before, in any checkout."""

    def __init__(self, cache: Path, configuration: Sequence[Path]) -> None:
        self.cache = cache
        self.configuration = configuration
        self.version = output_of("clang-tidy", "--version")
        compiler = os.environ["CXX"].split()[-1]
        gcc = Path(output_of(compiler, "-print-libgcc-file-name").strip()).parent
        sysroot = output_of(compiler, "-print-sysroot").strip()
        flags = (f"--gcc-install-dir={gcc}", f"--sysroot={sysroot}", "-Wno-unknown-warning-option")
        self.options = ["--quiet", *(f"--extra-arg={flag}" for flag in flags)]
        cache.mkdir(parents=True, exist_ok=True)

    def check_source(self, source: Path) -> str:
        return run("clang-tidy", "-p", BUILD, *self.options, source)

    def check_unit(self, unit: Unit) -> str:
        digest = hashlib.sha256()
        for text in (self.version, *self.options, unit.command.replace(str(ROOT), "")):
            digest.update(text.encode())
        for file in (*self.configuration, *sorted(unit.inputs)):
            digest.update(hashlib.sha256(file.read_bytes()).digest())
        passed = self.cache / digest.hexdigest()
        if passed.exists():
            return ""
        findings = self.check_source(unit.source)
        if not findings:
            passed.touch()
        return findings


def check_c(files: Sequence[Path], everything: Sequence[Path], cache: Path, jobs: int) -> list[str]:
    if not files:
        return []
    units = sorted(compile_units(files, jobs), key=lambda unit: unit.source)
    # clang-tidy borrows a neighbour's flags for what only tests compile, such as examples.
    unbuilt = set(with_suffix(files, *SOURCES)) - {unit.source for unit in units}
    tidy = Tidy(cache / "clang-tidy", [file for file in everything if file.name == ".clang-tidy"])
    with ThreadPoolExecutor(jobs) as pool:
        reports = [*pool.map(tidy.check_unit, units), *pool.map(tidy.check_source, unbuilt)]
    # A fault in a header is found by every source that includes it.
    text = re.sub(r"(?m)^(\d+ \w+ .*generated\.|Error while processing.*)\n", "", "".join(reports))
    return list(dict.fromkeys(re.split(r"(?m)^(?=\S+: error: )", text)))


def check_format(files: Sequence[Path], fix: bool) -> list[str]:
    mode = ["-i"] if fix else ["--dry-run", "--Werror", "--ferror-limit=1"]
    return [run("clang-format", *mode, *files)] if files else []


def check_python(files: Sequence[Path], cache: Path, fix: bool) -> list[str]:
    if not files:
        return []
    findings = [
        run("ruff", "format", "--no-cache", *([] if fix else ["--diff"]), *files),
        run("ruff", "check", "--no-cache", *(["--fix"] if fix else []), *files),
    ]
    if typed := [file for file in files if not file.stem.endswith("_test")]:
        findings.append(run("mypy", "--cache-dir", cache / "mypy", *typed))
    return findings


def check_java(files: Sequence[Path]) -> list[str]:
    with tempfile.TemporaryDirectory() as classes:
        return [run("javac", "-Xlint:all", "-Werror", "-d", classes, *files)]


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev lint", description=__doc__)
    parser.add_argument("--cache", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--jobs", type=int, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--fix", action="store_true", help="reformat the files in place")
    parser.add_argument("paths", metavar="PATH", nargs="*", type=Path, help="a file or a folder")
    args = parser.parse_args()
    if absent := [str(path) for path in args.paths if not path.exists()]:
        parser.error(f"no such file: {', '.join(absent)}")

    everything = project_files()
    chosen = {path.resolve() for path in args.paths} or {ROOT}
    files = [file for file in everything if not chosen.isdisjoint((file, *file.parents))]
    findings = check_format(with_suffix(files, *SOURCES, ".h", ".java"), args.fix)
    findings += check_python(with_suffix(files, ".py"), args.cache, args.fix)
    if scripts := [file for file in files if file.suffix == ".sh" or file in SHELL_SCRIPTS]:
        findings.append(run("shellcheck", *scripts))
    if with_suffix(files, ".java"):
        findings += check_java(with_suffix(everything, ".java"))
    try:
        findings += check_c(with_suffix(files, *SOURCES, ".h"), everything, args.cache, args.jobs)
    except subprocess.CalledProcessError as error:
        findings.append(f"{error.cmd[0]} failed\n")

    print("".join(findings), end="")
    print(f"lint {'failed' if any(findings) else 'passed'} on {len(files)} files")
    return int(any(findings))


if __name__ == "__main__":
    sys.exit(main())
