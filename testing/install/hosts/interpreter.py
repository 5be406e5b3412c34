"""Classify a drawn 1 on each driver through ctypes, in a process that may hold TensorFlow."""

import argparse
import ctypes
import os
import sys
from pathlib import Path

PICTURE = [1, 1, 1, -1, -1, 1, 1, 1] * 8


def use_tensorflow() -> None:
    """Bring in its oneDNN, protobuf and Abseil, and check that they work."""
    import tensorflow as tf

    sums = tf.nn.conv2d(tf.ones([1, 8, 8, 16]), tf.ones([3, 3, 16, 16]), 1, "VALID")
    assert float(tf.reduce_min(sums)) == 3 * 3 * 16


def run(library: ctypes.CDLL, model: str, drivers: str, results: int) -> list[float]:
    picture = (ctypes.c_float * len(PICTURE))(*PICTURE)
    scores = (ctypes.c_float * results)()
    session, size = ctypes.c_void_p(), ctypes.c_size_t
    library.nnsl_session_last_error.restype = ctypes.c_char_p
    if (
        library.nnsl_session_create(ctypes.byref(session))
        or library.nnsl_session_set_drivers(session, drivers.encode())
        or library.nnsl_session_load_file(session, os.fsencode(model))
        or library.nnsl_session_bind_input(session, size(0), picture, size(ctypes.sizeof(picture)))
        or library.nnsl_session_bind_output(session, size(0), scores, size(ctypes.sizeof(scores)))
        or library.nnsl_session_run(session)
    ):
        sys.exit(library.nnsl_session_last_error(session).decode())
    library.nnsl_session_close(session)
    return list(scores)


def classify(library: ctypes.CDLL, model: str, drivers: str) -> int:
    scores = run(library, model, drivers, 10)
    return scores.index(max(scores))


def use_private_onednn(library: ctypes.CDLL, doubler: str) -> None:
    assert run(library, doubler, "onednn,-reference", len(PICTURE)) == [2 * x for x in PICTURE]
    assert "libnndnnl" in Path("/proc/self/maps").read_text()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tensorflow", action="store_true", help="use it before and after nnsl")
    parser.add_argument("--doubler", help="a model that doubles its input by means of oneDNN")
    parser.add_argument("library")
    parser.add_argument("model")
    parser.add_argument("driver_lists", nargs="+")
    args = parser.parse_args()
    if args.tensorflow:
        sys.setdlopenflags(os.RTLD_NOW | os.RTLD_GLOBAL)  # The worst case for symbols that clash.
        use_tensorflow()
    library = ctypes.CDLL(args.library)
    print(*(classify(library, args.model, drivers) for drivers in args.driver_lists))
    if args.doubler:
        use_private_onednn(library, args.doubler)
    if args.tensorflow:
        use_tensorflow()


if __name__ == "__main__":
    main()
