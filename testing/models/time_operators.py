#!/usr/bin/env python3
"""Time models of a single operator on nnsl and on TensorFlow Lite with XNNPACK, on one thread.

Run it as `./dev bench --operators`. A ratio is TensorFlow Lite's median time over nnsl's. Cases in
which both take under 20 us are left out, because each time includes a Python call. The exit status
is 1 if nnsl fails on a case or disagrees.
"""

import argparse
import fnmatch
import os
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median

os.environ.update(NNSL_THREADS="1", OPENBLAS_NUM_THREADS="1", TF_CPP_MIN_LOG_LEVEL="3")

import numpy as np
import oracle
from random_timing_cases import random_cases
from recordings import MismatchError, judge
from session import Session, SessionError, load_library
from single_operator import Operator, write_chain
from timing_cases import FAMILIES

SHORTEST_COUNTED_US = 20
ROUNDS = 12  # Short turns, so that both runtimes see a shared machine at its quietest.
BATCH_SECONDS = 2e-4  # Long enough that reading the clock adds nothing.


@dataclass(frozen=True)
class Timing:
    case: str
    nnsl_us: float
    tflite_us: float
    slowest_step: str

    @property
    def ratio(self) -> float:
        return self.tflite_us / self.nnsl_us


def median_us(call: Callable[[], object], seconds: float) -> float:
    """Time batches of calls on the thread's own clock, which other processes do not advance."""
    times: list[float] = []
    batch = 1
    deadline = time.thread_time() + seconds
    while (start := time.thread_time()) < deadline or not times:
        for _ in range(batch):
            call()
        times.append((time.thread_time() - start) / batch)
        batch = 1 + int(BATCH_SECONDS / max(times[-1], 1e-6))
    return 1e6 * median(times)


def measure(session: Session, chain: list[Operator], seconds: float) -> Timing | None:
    """Return None if TensorFlow Lite cannot run the case."""
    content, fed = write_chain(chain)
    random = np.random.default_rng(0)
    inputs = [tensor.sample(random) for tensor in fed]
    try:
        outputs = oracle.run(oracle.load(content, oracle.WITHOUT_XNNPACK), inputs)
        content, _ = write_chain(chain, [output.shape for output in outputs])
        [run] = oracle.record(content, [inputs], single=True)
        interpreter = oracle.load(content, oracle.Resolver.AUTO)
        oracle.run(interpreter, run.inputs)
    except (RuntimeError, ValueError):
        return None
    session.load(content)
    judge(session.run(run.inputs), run)
    calls = (session.runner(), interpreter.invoke)
    rounds = [[median_us(call, seconds / ROUNDS) for call in calls] for _ in range(ROUNDS)]
    nnsl_us, tflite_us = np.min(rounds, axis=0)
    slowest = "".join(f"{device} {step}" for (device, step), _ in session.profile().most_common(1))
    return Timing(str(chain[0]), nnsl_us, tflite_us, slowest)


def report(timings: list[Timing], rows: int) -> None:
    counted = [t for t in timings if max(t.nnsl_us, t.tflite_us) >= SHORTEST_COUNTED_US]
    counted.sort(key=lambda timing: timing.ratio)
    print("| case | nnsl, us | TensorFlow Lite, us | ratio | slowest step |\n|---|--:|--:|--:|---|")
    for t in counted[:rows]:
        print(
            f"| {t.case} | {t.nnsl_us:.1f} | {t.tflite_us:.1f} | {t.ratio:.2f} | {t.slowest_step} |"
        )
    if counted:
        print(
            f"\n{geometric_mean(t.ratio for t in counted):.2f}x TensorFlow Lite on the",
            f"{len(counted)} of {len(timings)} cases that take {SHORTEST_COUNTED_US} us or more;",
            f"{sum(t.ratio < 1 for t in counted)} are slower",
        )


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench --operators", description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"], help="such as 'TRANSPOSE int8*'")
    parser.add_argument("--random", type=int, metavar="SEED", help="draw other cases at random")
    parser.add_argument("--rows", type=int, default=30, help="how many of the worst cases to list")
    parser.add_argument("--seconds", type=float, default=0.018, help="for each case and runtime")
    parser.add_argument("--driver", default="onednn")
    parser.add_argument("--library", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()

    library = load_library(options.library)
    timings, failures = [], 0
    listed = (case for family in FAMILIES for case in family())
    for case in listed if options.random is None else random_cases(options.random):
        chain = case if isinstance(case, list) else [case]
        if not any(fnmatch.fnmatch(str(chain[0]), p) for p in options.patterns):
            continue
        try:
            with Session(library, options.driver) as session:
                if timing := measure(session, chain, options.seconds):
                    timings.append(timing)
        except (MismatchError, SessionError) as error:
            print(f"FAIL {chain[0]}: {error}", flush=True)
            failures += 1
    report(timings, options.rows)
    return int(failures > 0 or not timings)


if __name__ == "__main__":
    sys.exit(main())
