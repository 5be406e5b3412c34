#!/usr/bin/env python3
"""Run a set of models on one driver, and compare with what TensorFlow Lite computed.

Run it as `./dev compare`. The exit status is 1 if a model differs, or if the driver did less than
--least-share of its work.
"""

import argparse
import fnmatch
import sys
from collections import Counter
from pathlib import Path

from model_sets import SETS
from recordings import MismatchError, Run, judge
from session import Session, SessionError, load_library


def check(session: Session, runs: list[Run]) -> float:
    """Return the largest share of a tolerance that any run uses."""
    return max(judge(session.run(run.inputs, run.signature), run) for run in runs)


def share_of(driver: str, times: Counter[tuple[str, str]]) -> float:
    own = sum(time for (device, _), time in times.items() if driver in device)
    return own / times.total() if times.total() else 1


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev compare", description=__doc__)
    parser.add_argument("set", choices=SETS)
    parser.add_argument("--driver", default="onednn")
    parser.add_argument("--filter", default="*", help="a pattern for names, such as '*_int8'")
    parser.add_argument("--least-share", type=float, default=0, help="of each model's time, 0 to 1")
    parser.add_argument("--quiet", action="store_true", help="list only the failures")
    parser.add_argument("--library", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--cache", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()

    library = load_library(options.library)
    models = SETS[options.set](options.cache)
    chosen = [model for model in models if fnmatch.fnmatch(model.stem, options.filter)]
    passed, operators = 0, set()
    for model in chosen:
        try:
            with Session(library, options.driver) as session:
                session.load(model)
                used = check(session, models[model]())
                share = share_of(options.driver, session.profile())
                operators |= session.operators()
        except (MismatchError, SessionError) as error:
            print(f"FAIL {model.stem}: {error}", flush=True)
            continue
        passes = share >= options.least_share
        passed += passes
        if not (passes and options.quiet):
            print(
                f"{'ok  ' if passes else 'FAIL'} {model.stem}: {used:.0%} of the tolerance,",
                f"{share:.1%} of the time on {options.driver}",
                flush=True,
            )
    print(f"{passed} of {len(chosen)} models pass, with {len(operators)} kinds of operator")
    return int(not chosen or passed < len(chosen))


if __name__ == "__main__":
    sys.exit(main())
