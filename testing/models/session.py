"""As much of nnsl/session.h as the scripts here need, through ctypes."""

import ctypes
from collections import Counter
from collections.abc import Callable
from ctypes import POINTER, c_bool, c_char_p, c_float, c_int32, c_size_t, c_uint32, c_void_p
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

# In the order of NnslElementType.
DTYPES = ("void", "float32", "float16", "int8", "uint8", "int16", "int32", "int64", "bool")


class TensorInfo(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("alias", c_char_p),
        ("type", c_int32),
        ("layout", c_int32),
        ("rank", c_size_t),
        ("shape", POINTER(c_int32)),
        ("dynamic_shape", POINTER(c_int32)),
        ("length", c_size_t),
        ("scale", c_float),
        ("zero_point", c_int32),
        ("data", c_void_p),
    )


class OperatorInfo(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("output", c_char_p),
        ("subgraph", c_uint32),
        ("index", c_uint32),
        ("supported", c_bool),
    )


class ProfileStep(ctypes.Structure):
    _fields_ = (
        ("device", c_void_p),
        ("name", c_char_p),
        ("model", c_uint32),
        ("operation_count", c_uint32),
        ("operations", c_void_p),
        ("nanoseconds", ctypes.c_uint64),
    )


StepCallback = ctypes.CFUNCTYPE(None, c_void_p, POINTER(ProfileStep))


class Profiler(ctypes.Structure):
    _fields_ = (("context", c_void_p), ("step", StepCallback), ("counter", c_void_p))


class Internals(ctypes.Structure):
    _fields_ = (
        ("model", c_void_p),
        ("compilation", c_void_p),
        ("execution", c_void_p),
        ("unused_here", c_void_p * 6),
        ("next", c_void_p),
    )


class SessionError(Exception):
    pass


def load_library(path: Path) -> ctypes.CDLL:
    library = ctypes.CDLL(str(path))
    library.nnsl_session_last_error.restype = c_char_p
    library.nnsl_session_input.restype = POINTER(TensorInfo)
    library.nnsl_session_output.restype = POINTER(TensorInfo)
    library.nnsl_session_operator.restype = POINTER(OperatorInfo)
    return library


class Session:
    """A context manager."""

    def __init__(self, library: ctypes.CDLL, drivers: str) -> None:
        self._library = library
        self._handle = c_void_p()
        self._model: object = None  # The session points into it.
        library.nnsl_session_create(ctypes.byref(self._handle))
        self._call("set_drivers", drivers.encode())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._library.nnsl_session_close(self._handle)

    def load(self, model: Path | bytes) -> None:
        if isinstance(model, Path):
            self._call("load_file", bytes(model))
        else:
            self._call("load_memory", model, c_size_t(len(model)))
        self._model = model

    def operators(self) -> set[str]:
        count = self._library.nnsl_session_operator_count(self._handle)
        find = self._library.nnsl_session_operator
        return {find(self._handle, c_size_t(i)).contents.name.decode() for i in range(count)}

    def run(self, inputs: list[np.ndarray], signature: str = "") -> list[np.ndarray]:
        if signature:
            self._call("select_signature", signature.encode())
        for i, value in enumerate(inputs):
            shape = (c_int32 * value.ndim)(*value.shape)
            self._call("resize_input", c_size_t(i), shape, c_size_t(value.ndim))
        self._call("prepare")
        for i, value in enumerate(inputs):
            info = self._library.nnsl_session_input(self._handle, c_size_t(i)).contents
            if value.dtype != DTYPES[info.type]:
                raise SessionError(f"input {i} is {DTYPES[info.type]}, not {value.dtype}")
            ctypes.memmove(info.data, value.tobytes(), info.length)
        self._call("run")
        outputs: list[np.ndarray] = []
        while found := self._library.nnsl_session_output(self._handle, c_size_t(len(outputs))):
            info = found.contents
            values = np.frombuffer(ctypes.string_at(info.data, info.length), DTYPES[info.type])
            outputs.append(values.reshape(info.shape[: info.rank]))
        return outputs

    def runner(self) -> Callable[[], object]:
        """Return the quickest way to repeat the last run."""
        return partial(self._library.nnsl_session_run, self._handle)

    def profile(self) -> Counter[tuple[str, str]]:
        """Repeat the last run, and return the nanoseconds spent on each device and kind of step."""
        times: Counter[tuple[str, str]] = Counter()

        def add(_: object, step: Any) -> None:
            device = c_char_p()
            self._library.ANeuralNetworksDevice_getName(
                c_void_p(step.contents.device), ctypes.byref(device)
            )
            key = ((device.value or b"").decode(), step.contents.name.decode())
            times[key] += step.contents.nanoseconds

        internals = POINTER(Internals)()
        self._call("internals", ctypes.byref(internals))
        profiler = Profiler(step=StepCallback(add))
        while internals:
            execution = c_void_p(internals.contents.execution)
            if self._library.nnsl_profile_execution(execution, ctypes.byref(profiler)) != 0:
                raise SessionError("the profiled run failed")
            internals = ctypes.cast(internals.contents.next, POINTER(Internals))
        return times

    def _call(self, name: str, *arguments: object) -> None:
        if getattr(self._library, f"nnsl_session_{name}")(self._handle, *arguments) != 0:
            raise SessionError(self._library.nnsl_session_last_error(self._handle).decode())
