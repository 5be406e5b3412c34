"""Records what TensorFlow Lite computes."""

import warnings
from typing import Any

import numpy as np
import tensorflow as tf
from recordings import Arrays, Run, errors

warnings.filterwarnings("ignore", module="tensorflow")  # A deprecation notice.
Resolver = tf.lite.experimental.OpResolverType
# XNNPACK, the default, needs the output shapes that a single operator's file may leave open.
WITHOUT_XNNPACK = Resolver.BUILTIN_WITHOUT_DEFAULT_DELEGATES

# nnsl may be this many times further from TensorFlow Lite's reference kernels than its own fast
# kernels are. That matters where rounding decides, as it does in deep quantized networks.
SLACK = 3.0


def load(content: bytes, resolver: Any) -> Any:
    interpreter = tf.lite.Interpreter(
        model_content=content, experimental_op_resolver_type=resolver, num_threads=1
    )
    interpreter.allocate_tensors()
    return interpreter


def run(interpreter: Any, inputs: Arrays, signature: str = "") -> Arrays:
    """A signature has one output, and calls its inputs x0, x1, ..."""
    if signature:
        runner = interpreter.get_signature_runner(signature)
        return list(runner(**{f"x{i}": value for i, value in enumerate(inputs)}).values())
    fed = list(zip(interpreter.get_input_details(), inputs, strict=True))
    if any(tuple(detail["shape"]) != value.shape for detail, value in fed):
        for detail, value in fed:
            interpreter.resize_tensor_input(detail["index"], value.shape)
        interpreter.allocate_tensors()
    for detail, value in fed:
        interpreter.set_tensor(detail["index"], value)
    interpreter.invoke()
    return [
        # An empty tensor may have no memory, which get_tensor takes for an error.
        interpreter.get_tensor(d["index"]) if d["shape"].all() else np.zeros(d["shape"], d["dtype"])
        for d in interpreter.get_output_details()
    ]


def floors(want: np.ndarray, quantized: bool, single: bool) -> tuple[float, float]:
    """Return the least that the largest and the mean error are allowed to be."""
    if want.dtype.kind != "f":
        is_real = quantized and want.dtype.kind != "b" and want.dtype.itemsize <= 2
        return ((1.0, 0.5) if single else (5.0, 1.0)) if is_real else (0.0, 0.0)
    finite = np.abs(want[np.abs(want) < np.finfo(want.dtype).max])
    largest = float(finite.max(initial=0))
    if quantized:
        return (0.02 * largest, 0.005 * largest) if single else (0.05 * largest, 0.01 * largest)
    return (1e-5 * largest, 1e-5 * largest) if single else (1e-3 * largest, 1e-4 * largest)


def record(
    content: bytes,
    inputs: list[Arrays],
    single: bool = False,
    fast: Any = Resolver.AUTO,
    signatures: list[str] | None = None,
) -> list[Run]:
    """Run a model on each list of inputs in turn. A `single` operator gets tighter tolerances.

    Raises RuntimeError or ValueError if neither the reference kernels nor the `fast` ones run it.
    """
    calls = list(zip(inputs, signatures or [""] * len(inputs), strict=True))
    opinions = []
    for resolver in (Resolver.BUILTIN_REF, fast):
        try:
            interpreter = load(content, resolver)
            opinions.append([run(interpreter, *call) for call in calls])
        except (RuntimeError, ValueError):
            if resolver == fast and not opinions:
                raise
        else:
            tensors = interpreter.get_tensor_details()
    quantized = any(tensor["quantization_parameters"]["scales"].size for tensor in tensors)

    def tolerance(want: np.ndarray, other: np.ndarray) -> np.ndarray:
        return np.fmax(floors(want, quantized, single), SLACK * np.array(errors(other, want)))

    return [
        Run(values, wanted, np.array(list(map(tolerance, wanted, others))), signature)
        for (values, signature), wanted, others in zip(
            calls, opinions[0], opinions[-1], strict=True
        )
    ]
