#!/usr/bin/env python3
"""Compare the ways to execute a model, and the forms of one network, on one thread.

Times are in microseconds; turns.h has the method. A way should be within 5% or 10 us of the
best, and two callers should give 1.8 times the throughput of one; otherwise the status is 1.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from pathlib import Path

LEAST_GAIN_OF_TWO = 1.8
OWN_FIELDS = ("real_time", "cpu_time")  # Google Benchmark's. The other real numbers are counters.
ONE_THREAD = os.environ | {"NNSL_THREADS": "1"}


def measure(rounds: int, *command: Path) -> dict[str, float]:
    """Run the benchmark of one network, and return the time of each variant."""
    options = [f"--benchmark_min_time={rounds}x", "--benchmark_format=json"]
    [run] = json.loads(subprocess.check_output([*command, *options], env=ONE_THREAD))["benchmarks"]
    if run.get("error_occurred"):
        sys.exit(f"{run['name']}: {run['error_message']}")
    return {
        name: time for name, time in run.items() if name not in OWN_FIELDS and type(time) is float
    }


def added_by_java(folder: Path, model: Path) -> float:
    """Return how much longer a run takes from Java than as a reusable execution."""
    paths = [
        f"-Djava.library.path={folder}:{folder}/benchmark",
        f"--class-path={folder}/nnsl.jar:{folder}/benchmark/overhead.jar",
    ]
    command = ["java", *paths, "OverheadBenchmark", str(model)]
    output = subprocess.check_output(command, env=ONE_THREAD, text=True)
    return float(re.findall(r"adds (\S+) us", output)[0].replace(",", "."))


def report(network: str, times: dict[str, float]) -> bool:
    """Print a line, and return whether all is within the limits."""
    two, apart = times.pop("two_callers", None), times.pop("two_compilations", None)
    best, worst = min(times.values()), max(times.values())
    holds = worst <= max(best * 1.05, best + 10)
    cells = [f"{name} {times[name]:.1f}" for name in sorted(times)]
    if two and apart:
        gain = times["reusable"] / two
        holds &= gain >= LEAST_GAIN_OF_TWO
        cells.append(f"two callers {gain:.2f}x ({times['reusable'] / apart:.2f}x sharing nothing)")
    print(f"{network}: {', '.join(cells)}{'' if holds else ' (MISSED)'}", flush=True)
    return holds


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench --ways", description=__doc__)
    parser.add_argument("--rounds", type=int, default=41)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("models", metavar="MODEL", nargs="+", type=Path)
    args = parser.parse_args()
    programs = args.build / "testing/benchmarks"
    verdicts = []
    for model in args.models:
        ways = measure(args.rounds, programs / "ways_benchmark", model)
        ways["java"] = ways["reusable"] + added_by_java(args.build / "clients/java", model)
        verdicts.append(report(model.stem, ways))
    verdicts.append(report("separable", measure(args.rounds, programs / "forms_benchmark")))
    return int(not all(verdicts))


if __name__ == "__main__":
    sys.exit(main())
