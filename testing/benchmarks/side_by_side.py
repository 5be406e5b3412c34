#!/usr/bin/env python3
"""Time nnsl and its peers in interleaved rounds; print each ratio and their geometric mean.

A ratio is the faster peer's time over nnsl's, each the lowest of the rounds' medians.
Models that the faster peer runs in under 20 us are listed but left out of the mean,
because the peers' times include a Python call.
"""

import argparse
import json
import math
import subprocess
import sys
from pathlib import Path
from statistics import geometric_mean

from peers import DEFAULT_PEERS, measure_in_subprocess

SHORTEST_COUNTED_MS = 0.02


def measure(runtime: str, nnsl: str, model: Path, threads: int) -> dict[str, float]:
    if runtime == "nnsl":
        command = [nnsl, "bench", str(model), "--threads", str(threads), "--json"]
        result = subprocess.run(command, stdout=subprocess.PIPE, check=False)
        figures = json.loads(result.stdout) if result.returncode == 0 else {}
    else:
        figures = measure_in_subprocess(runtime, model, threads)
    if "peak_rss_mb" in figures:
        figures["memory_mb"] = figures["peak_rss_mb"] - figures["idle_rss_mb"]
    return figures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument(
        "--figure", choices=("median_ms", "load_ms", "memory_mb"), default="median_ms"
    )
    parser.add_argument("--least-mean", type=float, default=0, help="exit 1 below this mean")
    parser.add_argument("--least-each", type=float, default=0, help="exit 1 below this ratio")
    parser.add_argument("nnsl", help="the nnsl executable")
    parser.add_argument("models", metavar="MODEL", nargs="+", type=Path)
    args = parser.parse_args()

    runtimes = ("nnsl", *DEFAULT_PEERS)
    print(
        "| model | "
        + " | ".join(runtimes)
        + " | ratio |\n|---"
        + "|--:" * (len(runtimes) + 1)
        + "|"
    )
    ratios: dict[str, float] = {}
    failed: list[str] = []
    for model in args.models:
        best = dict.fromkeys(runtimes, math.inf)
        for _ in range(args.rounds):
            for runtime in runtimes:
                figures = measure(runtime, args.nnsl, model, args.threads)
                best[runtime] = min(best[runtime], figures.get(args.figure, math.inf))
        peer = min(best[name] for name in DEFAULT_PEERS)
        ratio = peer / best["nnsl"]
        if best["nnsl"] == math.inf:
            failed.append(model.stem)
        elif SHORTEST_COUNTED_MS <= peer < math.inf:
            ratios[model.stem] = ratio
        cells = ["fails" if ms == math.inf else f"{ms:.3g}" for ms in best.values()]
        print(f"| {model.stem} | " + " | ".join(cells) + f" | {ratio:.2f} |", flush=True)

    if failed or not ratios:
        print(f"nnsl does not run: {', '.join(failed)}" if failed else "no model was counted")
        return 1
    mean, worst = geometric_mean(ratios.values()), min(ratios, key=ratios.__getitem__)
    print(
        f"\n{mean:.2f}x the faster peer on {len(ratios)} models; worst {worst} {ratios[worst]:.2f}x"
    )
    return int(mean < args.least_mean or ratios[worst] < args.least_each)


if __name__ == "__main__":
    sys.exit(main())
