"""As much of nnsl/session.h as compare.py needs, through ctypes."""

import ctypes
from ctypes import POINTER, c_bool, c_char_p, c_float, c_int32, c_size_t, c_uint32, c_void_p
from pathlib import Path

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


class SessionError(Exception):
    pass


def load_library(path: Path) -> ctypes.CDLL:
    library = ctypes.CDLL(str(path))
    library.nnsl_session_last_error.restype = c_char_p
    library.nnsl_session_output.restype = POINTER(TensorInfo)
    library.nnsl_session_operator.restype = POINTER(OperatorInfo)
    return library


class Session:
    def __init__(self, library: ctypes.CDLL, model: Path, drivers: str) -> None:
        self._library = library
        self._handle = c_void_p()
        library.nnsl_session_create(ctypes.byref(self._handle))
        self._call("load_file", bytes(model))
        self._call("set_drivers", drivers.encode())

    def close(self) -> None:
        self._library.nnsl_session_close(self._handle)

    def operators(self) -> set[str]:
        count = self._library.nnsl_session_operator_count(self._handle)
        find = self._library.nnsl_session_operator
        return {find(self._handle, c_size_t(i)).contents.name.decode() for i in range(count)}

    def run(self, inputs: list[np.ndarray]) -> list[np.ndarray]:
        for i, value in enumerate(inputs):
            shape = (c_int32 * value.ndim)(*value.shape)
            self._call("resize_input", c_size_t(i), shape, c_size_t(value.ndim))
        for i, value in enumerate(inputs):
            self._call(
                "bind_input", c_size_t(i), c_void_p(value.ctypes.data), c_size_t(value.nbytes)
            )
        self._call("run")
        outputs: list[np.ndarray] = []
        while found := self._library.nnsl_session_output(self._handle, c_size_t(len(outputs))):
            info = found.contents
            values = np.frombuffer(ctypes.string_at(info.data, info.length), DTYPES[info.type])
            outputs.append(values.reshape(info.shape[: info.rank]))
        return outputs

    def _call(self, name: str, *arguments: object) -> None:
        if getattr(self._library, f"nnsl_session_{name}")(self._handle, *arguments) != 0:
            raise SessionError(self._library.nnsl_session_last_error(self._handle).decode())
