#!/usr/bin/env python3
"""Write models of a single operator, in the types and with the options that each can have.

OUTDIR gets NAME_N.tflite with its recording. Operators that need subgraphs are left to
make_networks.py.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
from operator_cases import layers, movements, numbers
from oracle import WITHOUT_XNNPACK, record
from recordings import save_model
from single_operator import write_chain

RUNS = 3
FAMILIES = (
    *(numbers.arithmetic, numbers.logic, numbers.activations),
    *(numbers.reductions, numbers.conversions),
    *(layers.linear, layers.images, layers.recurrent, layers.detection, layers.signals),
    *(movements.shapes, movements.rearrangements, movements.indexing),
    *(movements.varying, layers.random_numbers),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("outdir", type=Path)
    outdir = parser.parse_args().outdir
    random = np.random.default_rng(0)
    counts: Counter[str] = Counter()
    for family in FAMILIES:
        for case in family():
            chain = case if isinstance(case, list) else [case]
            content, inputs = write_chain(chain)
            name = chain[-1].name
            counts[name] += 1
            runs = [[tensor.sample(random) for tensor in inputs] for _ in range(RUNS)]
            path = outdir / f"{name}_{counts[name]}.tflite"
            try:
                save_model(path, content, record(content, runs, single=True, fast=WITHOUT_XNNPACK))
            except (RuntimeError, ValueError) as error:
                print(f"{path.stem}: TensorFlow Lite cannot run it: {error}", flush=True)


if __name__ == "__main__":
    main()
