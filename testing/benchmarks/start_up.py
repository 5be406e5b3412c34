#!/usr/bin/env python3
"""Time nnsl's start with and without a compilation cache, each in a new process.

The first three columns run from opening the file to the first result, so each includes one
"run", which no cache can shorten. "process" is all of `nnsl run`. Each is the best of the
rounds, in milliseconds.
"""

import argparse
import json
import math
import subprocess
import tempfile
import time
from pathlib import Path

TIMES = ("no cache", "empty cache", "warm cache", "run", "process")
COLUMNS = (*TIMES, "MB, no cache", "MB, warm cache")


def measure(nnsl: str, model: Path, threads: int) -> list[float]:
    """Return one figure for each column."""

    def call(command: str, *options: str) -> bytes:
        return subprocess.check_output([nnsl, command, model, "--threads", str(threads), *options])

    def load(*options: str) -> tuple[float, float, float]:
        figures = json.loads(call("bench", "--quick", "--json", *options))
        megabytes = figures["peak_rss_mb"] - figures["idle_rss_mb"]
        return figures["load_ms"], megabytes, figures["median_ms"]

    plain_ms, plain_mb, run_ms = load()
    # Not in /tmp, which is often held in memory.
    with tempfile.TemporaryDirectory(dir=Path(nnsl).parent) as folder:
        empty_ms, _, _ = load("--cache-dir", folder)
        warm_ms, warm_mb, _ = load("--cache-dir", folder)
    start = time.perf_counter()
    call("run")
    process_ms = (time.perf_counter() - start) * 1e3
    return [plain_ms, empty_ms, warm_ms, run_ms, process_ms, plain_mb, warm_mb]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench --start-up", description=__doc__)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("nnsl", help="the nnsl executable")
    parser.add_argument("models", metavar="MODEL", nargs="+", type=Path)
    args = parser.parse_args()

    print(f"| model | {' | '.join(COLUMNS)} | none / warm |\n|---{'|--:' * (len(COLUMNS) + 1)}|")
    for model in args.models:
        best = [math.inf] * len(COLUMNS)
        for _ in range(args.rounds):
            best = list(map(min, best, measure(args.nnsl, model, args.threads)))
        cells = " | ".join(f"{figure:.3g}" for figure in best)
        print(f"| {model.stem} | {cells} | {best[0] / best[2]:.2f} |", flush=True)


if __name__ == "__main__":
    main()
