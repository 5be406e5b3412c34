#!/usr/bin/env python3
"""Check the format of the given files, or of all, and run each language's linters on them.

`./dev lint` runs this with the tools on the path and the build folder configured.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import tidy
from tidy import ROOT, SOURCES, output_of

SHELL_SCRIPTS = (ROOT / "dev", ROOT / ".ci" / "run")


def run(*command: str | Path) -> str:
    """Return what the command printed if it failed, and otherwise nothing."""
    result = subprocess.run(
        command, cwd=ROOT, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    return "" if result.returncode == 0 else result.stdout or f"{command[0]} failed\n"


def project_files() -> list[Path]:
    names = output_of("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return sorted({ROOT / name for name in names.split("\0") if (ROOT / name).is_file()})


def with_suffix(files: Iterable[Path], *suffixes: str) -> list[Path]:
    return [file for file in files if file.suffix in suffixes]


def check_c(files: Sequence[Path], cache: Path, jobs: int) -> list[str]:
    try:
        return tidy.check(files, cache / "clang-tidy", jobs) if files else []
    except subprocess.CalledProcessError as error:
        return [f"{error.stderr or ''}{error.cmd[0]} failed\n"]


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
    if typed := [file for file in files if not file.stem.endswith(("_test", "conftest"))]:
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
    findings += check_c(with_suffix(files, *SOURCES, ".h"), args.cache, args.jobs)

    print("".join(findings), end="")
    print(f"lint {'failed' if any(findings) else 'passed'} on {len(files)} files")
    return int(any(findings))


if __name__ == "__main__":
    sys.exit(main())
