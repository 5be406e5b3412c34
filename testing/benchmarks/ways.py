#!/usr/bin/env python3
"""Compare the ways to execute a model, and the forms of one network, on one thread.

Each is the best of the rounds, in microseconds. A way should be within 5% or 10 us of the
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
ONE_THREAD = os.environ | {"NNSL_THREADS": "1"}


def measure(rounds: int, *command: Path) -> dict[str, dict[str, float]]:
    """Run a benchmark, and return the time of each variant of each network."""
    options = [
        f"--benchmark_repetitions={max(rounds, 2)}",
        "--benchmark_min_time=0.05s",
        "--benchmark_enable_random_interleaving",
        "--benchmark_format=json",
    ]
    output = subprocess.check_output([*command, *options], env=ONE_THREAD)
    times: dict[str, dict[str, float]] = {}
    for run in json.loads(output)["benchmarks"]:
        if run.get("error_occurred"):
            sys.exit(f"{run['run_name']}: {run['error_message']}")
        if run.get("aggregate_name") == "best":
            network, variant = run["run_name"].split("/")[:2]
            times.setdefault(network, {})[variant] = run["real_time"]
    return times


def added_by_java(folder: Path, model: Path) -> float:
    """Return how much longer a run takes from Java than as a reusable execution."""
    paths = [
        f"-Djava.library.path={folder}:{folder}/benchmark",
        f"--class-path={folder}/nnsl.jar:{folder}/benchmark/overhead.jar",
    ]
    command = ["java", *paths, "OverheadBenchmark", str(model)]
    output = subprocess.check_output(command, env=ONE_THREAD, text=True)
    return float(re.findall(r"adds (\S+) us", output)[0].replace(",", "."))


def report(times: dict[str, dict[str, float]]) -> bool:
    """Print a line for each network, and return whether all are within the limits."""
    all_hold = True
    for network, variants in times.items():
        two = variants.pop("two_callers", None)
        best, worst = min(variants.values()), max(variants.values())
        holds = worst <= max(best * 1.05, best + 10)
        cells = [f"{name} {variants[name]:.1f}" for name in sorted(variants)]
        if two is not None:
            gain = variants["reusable"] / two
            holds &= gain >= LEAST_GAIN_OF_TWO
            cells.append(f"two callers {gain:.2f}x")
        print(f"{network}: {', '.join(cells)}{'' if holds else ' (MISSED)'}", flush=True)
        all_hold &= holds
    return all_hold


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench --ways", description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("models", metavar="MODEL", nargs="+", type=Path)
    args = parser.parse_args()
    programs = args.build / "testing/benchmarks"
    verdicts = []
    for model in args.models:
        times = measure(args.rounds, programs / "ways_benchmark", model)
        ways = times[model.stem]
        ways["java"] = ways["reusable"] + added_by_java(args.build / "clients/java", model)
        verdicts.append(report(times))
    verdicts.append(report(measure(args.rounds, programs / "forms_benchmark")))
    return int(not all(verdicts))


if __name__ == "__main__":
    sys.exit(main())
