#!/usr/bin/env python3
"""Time .tflite models on peer runtimes; print one JSON line per model and peer.

Each measurement runs in its own process: load, one seeded random input set
once, warm-up, then about a second of timed calls. load_ms runs from opening
the file to the first result, with the runtime's libraries already loaded.
A peer that cannot run a model gives a line with "error" instead of timings.
"""

import argparse
import ctypes
import functools
import json
import multiprocessing
import os
import sys
import time
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, ClassVar, Protocol

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Idle BLAS threads spin.

import numpy as np

SEED = 1
WARMUP_SECONDS = 0.25
WARMUP_RUNS = 3
TIMED_SECONDS = 1.0
TIMED_RUNS = 10

Spec = tuple[tuple[int, ...], np.dtype]  # Shape and element type.


class Peer(Protocol):
    """A runtime. Its constructor loads libraries; load() does the per-model work."""

    def load(self, model: Path, threads: int) -> None: ...

    def input_specs(self) -> list[Spec]: ...

    def set_inputs(self, values: Sequence[np.ndarray]) -> None: ...

    def run(self) -> None: ...

    def outputs(self) -> list[np.ndarray]: ...


class Xnnpack:
    """tf.lite.Interpreter with its default XNNPACK delegate."""

    def __init__(self) -> None:
        import tensorflow as tf

        warnings.filterwarnings("ignore", module="tensorflow")  # Deprecation notice.
        self._interpreter_class = tf.lite.Interpreter

    def load(self, model: Path, threads: int) -> None:
        self.interpreter = self._interpreter_class(model_path=str(model), num_threads=threads)
        self.interpreter.allocate_tensors()

    def input_specs(self) -> list[Spec]:
        details = self.interpreter.get_input_details()
        return [(tuple(d["shape"]), np.dtype(d["dtype"])) for d in details]

    def set_inputs(self, values: Sequence[np.ndarray]) -> None:
        for detail, value in zip(self.interpreter.get_input_details(), values, strict=True):
            self.interpreter.set_tensor(detail["index"], value)

    def run(self) -> None:
        self.interpreter.invoke()

    def outputs(self) -> list[np.ndarray]:
        details = self.interpreter.get_output_details()
        return [self.interpreter.get_tensor(d["index"]) for d in details]


class OvShape(ctypes.Structure):
    _fields_ = [("rank", ctypes.c_int64), ("dims", ctypes.POINTER(ctypes.c_int64))]


class OvDimension(ctypes.Structure):
    _fields_ = [("min", ctypes.c_int64), ("max", ctypes.c_int64)]


class OvPartialShape(ctypes.Structure):
    _fields_ = [("rank", OvDimension), ("dims", ctypes.POINTER(OvDimension))]


class OpenVino:
    """OpenVINO's CPU plugin through its C API. Handles live until the process ends."""

    # ov_element_type_e as numbered in OpenVINO 2026.
    DTYPES: ClassVar = {
        1: "bool",
        4: "float32",
        7: "int8",
        8: "int16",
        9: "int32",
        10: "int64",
        16: "uint8",
    }

    def __init__(self, precision: str) -> None:
        libraries = sorted(Path(sys.prefix, "lib").glob("libopenvino_c.so*"))
        if not libraries:
            raise RuntimeError("libopenvino_c is not installed here; use ./dev bench")
        self.library = ctypes.CDLL(str(libraries[0]))
        self.library.ov_get_last_err_msg.restype = ctypes.c_char_p
        self.properties = {"PERFORMANCE_HINT": "LATENCY", "INFERENCE_PRECISION_HINT": precision}
        self.core = self.get(ctypes.c_void_p, "ov_core_create")
        # Any query loads the CPU plugin, which keeps that cost out of load_ms.
        self.get(ctypes.c_char_p, "ov_core_get_property", self.core, b"CPU", b"FULL_DEVICE_NAME")

    def load(self, model: Path, threads: int) -> None:
        graph = self.get(ctypes.c_void_p, "ov_core_read_model", self.core, os.fsencode(model), None)
        self.fix_dynamic_dimensions(graph)
        properties = self.properties | {"INFERENCE_NUM_THREADS": str(threads)}
        words = [word.encode() for pair in properties.items() for word in pair]
        self.model = ctypes.c_void_p()
        self.check(
            self.library.ov_core_compile_model(
                self.core,
                graph,
                b"CPU",
                ctypes.c_size_t(len(words)),
                ctypes.byref(self.model),
                *words,
            )
        )
        self.request = self.get(
            ctypes.c_void_p, "ov_compiled_model_create_infer_request", self.model
        )

    def input_specs(self) -> list[Spec]:
        return [(view.shape, view.dtype) for view in self.views("input")]

    def set_inputs(self, values: Sequence[np.ndarray]) -> None:
        for view, value in zip(self.views("input"), values, strict=True):
            view[...] = value

    def run(self) -> None:
        self.check(self.library.ov_infer_request_infer(self.request))

    def outputs(self) -> list[np.ndarray]:
        return [view.copy() for view in self.views("output")]

    def check(self, status: int) -> None:
        if status != 0:
            message = self.library.ov_get_last_err_msg() or b""
            raise RuntimeError(f"status {status}: {message.decode(errors='replace')}")

    def get(self, result_type: type, function: str, *arguments: Any) -> Any:
        """Call a C function whose last parameter receives the result."""
        result = result_type()
        self.check(getattr(self.library, function)(*arguments, ctypes.byref(result)))
        return result

    def fix_dynamic_dimensions(self, graph: ctypes.c_void_p) -> None:
        """Set dynamic input dimensions (usually the batch) to 1, as TFLite does."""
        for position in range(self.get(ctypes.c_size_t, "ov_model_inputs_size", graph).value):
            index = ctypes.c_size_t(position)
            port = self.get(ctypes.c_void_p, "ov_model_const_input_by_index", graph, index)
            shape = self.get(OvPartialShape, "ov_port_get_partial_shape", port)
            dynamic = [i for i in range(shape.rank.max) if shape.dims[i].min <= 0]
            for axis in dynamic:
                shape.dims[axis] = OvDimension(1, 1)
            if dynamic:
                self.check(
                    self.library.ov_model_reshape_by_port_indexes(
                        graph, ctypes.byref(index), ctypes.byref(shape), ctypes.c_size_t(1)
                    )
                )

    def views(self, side: str) -> list[np.ndarray]:
        count = self.get(ctypes.c_size_t, f"ov_compiled_model_{side}s_size", self.model).value
        getter = f"ov_infer_request_get_{side}_tensor_by_index"
        return [
            self.view(self.get(ctypes.c_void_p, getter, self.request, ctypes.c_size_t(index)))
            for index in range(count)
        ]

    def view(self, tensor: ctypes.c_void_p) -> np.ndarray:
        element_type = self.get(ctypes.c_int, "ov_tensor_get_element_type", tensor).value
        if element_type not in self.DTYPES:
            raise RuntimeError(f"unsupported element type {element_type}")
        size = self.get(ctypes.c_size_t, "ov_tensor_get_byte_size", tensor).value
        shape = OvShape()
        self.library.ov_tensor_get_shape(tensor, ctypes.byref(shape))  # Scalars fail: rank stays 0.
        address = self.get(ctypes.c_void_p, "ov_tensor_data", tensor).value
        memory = (ctypes.c_byte * size).from_address(address)
        return np.frombuffer(memory, self.DTYPES[element_type]).reshape(shape.dims[: shape.rank])


PEERS: dict[str, Callable[[], Peer]] = {
    "xnnpack": Xnnpack,
    "openvino": functools.partial(OpenVino, "f32"),
    "openvino-bf16": functools.partial(OpenVino, "bf16"),  # Lower precision: opt-in.
}
DEFAULT_PEERS = ("xnnpack", "openvino")


def random_inputs(specs: Sequence[Spec]) -> list[np.ndarray]:
    """Draw floats from [-1, 1] and 8-bit types from their full range; zero the rest."""
    rng = np.random.default_rng(SEED)
    values = [np.zeros(shape, dtype) for shape, dtype in specs]
    for value in values:
        if value.dtype.kind == "f":
            value[...] = rng.uniform(-1, 1, value.shape)
        elif value.dtype in (np.int8, np.uint8):
            limits = np.iinfo(value.dtype)
            value[...] = rng.integers(limits.min, limits.max, value.shape, endpoint=True)
    return values


def time_calls(call: Callable[[], None], seconds: float, min_runs: int) -> list[float]:
    """Return the duration of each call, in seconds."""
    durations: list[float] = []
    deadline = time.perf_counter() + seconds
    while len(durations) < min_runs or time.perf_counter() < deadline:
        start = time.perf_counter()
        call()
        durations.append(time.perf_counter() - start)
    return durations


def resident_mb(field: str) -> float:
    """Return VmRSS, or its peak VmHWM, of this process."""
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status[field].split()[0]) / 1024


def measure(peer_name: str, model: Path, threads: int) -> dict[str, float]:
    """Time one model on one peer in this process."""
    peer = PEERS[peer_name]()
    idle_rss_mb = resident_mb("VmRSS")
    start = time.perf_counter()
    peer.load(model, threads)
    load_seconds = time.perf_counter() - start
    peer.set_inputs(random_inputs(peer.input_specs()))
    load_seconds += time_calls(peer.run, 0.0, 1)[0]

    time_calls(peer.run, WARMUP_SECONDS, WARMUP_RUNS)
    peak_rss_mb = resident_mb("VmHWM")
    median, p90 = np.percentile(time_calls(peer.run, TIMED_SECONDS, TIMED_RUNS), (50, 90))
    return {
        "median_ms": round(float(median) * 1e3, 4),
        "p90_ms": round(float(p90) * 1e3, 4),
        "load_ms": round(load_seconds * 1e3, 2),
        "idle_rss_mb": idle_rss_mb,
        "peak_rss_mb": peak_rss_mb,
    }


def measure_in_subprocess(peer_name: str, model: Path, threads: int) -> dict[str, Any]:
    """Return the timings, or an error if the peer rejects the model or crashes."""
    context: multiprocessing.context.BaseContext
    if peer_name == "xnnpack":
        # Importing TensorFlow takes seconds, so import it once and fork from there.
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(["tensorflow"])
    else:
        context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(max_workers=1, mp_context=context) as pool:
        try:
            return pool.submit(measure, peer_name, model, threads).result()
        except Exception as error:
            return {"error": " ".join(f"{type(error).__name__}: {error}".split())}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", metavar="N", type=int, default=1, help="default: 1")
    parser.add_argument(
        "--peer",
        action="append",
        choices=PEERS,
        help=f"may be repeated (default: {', '.join(DEFAULT_PEERS)})",
    )
    parser.add_argument("models", metavar="MODEL", nargs="+", type=Path, help="a .tflite file")
    args = parser.parse_args()
    if args.threads < 1:
        parser.error("--threads must be at least 1")
    if absent := [str(model) for model in args.models if not model.is_file()]:
        parser.error(f"no such file: {', '.join(absent)}")

    for model in args.models:
        for peer_name in args.peer or DEFAULT_PEERS:
            result = measure_in_subprocess(peer_name, model, args.threads)
            line = {"model": model.stem, "peer": peer_name, "threads": args.threads} | result
            print(json.dumps(line), flush=True)


if __name__ == "__main__":
    main()
