"""Makes a traced operator into a PQ workload, whose reference NumPy computes in float64."""

import io
import json
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from validation.selection.usage import OperatorCall

Array = Any
SAMPLED, MAX_ELEMENTS = 64, 1 << 28
_TYPES = {"float": "float32", "double": "float64", "c10::Half": "float16", "c10::BFloat16": "bfloat16"}
SOURCE = f'''"""One call of a traced operator is one sample. Its operands stay on the device."""

import numpy as np
import torch


def load(device, op, dtype, arguments, keywords):
    draw = np.random.RandomState(0)  # eighths, which every precision holds exactly

    def made(argument):
        if not isinstance(argument, dict):
            return argument
        values = draw.randint(-8, 9, argument["shape"], np.int8)
        return torch.from_numpy(values).to(device, getattr(torch, dtype)) / 8

    function, given = getattr(torch.ops.aten, op), [made(argument) for argument in arguments]

    def call(scale):
        result = function(*given, **keywords).reshape(-1)
        return scale * result[:: max(len(result) // {SAMPLED}, 1) | 1].float()

    return call
'''


def _conv2d(
    x: Array, weight: Array, bias: Array, stride: Any, padding: Any, dilation: Any, groups: int
) -> Array:
    (sy, sx), (py, px), (dy, dx) = (np.broadcast_to(pair, 2) for pair in (stride, padding, dilation))
    x = np.pad(x, ((0, 0), (0, 0), (py, py), (px, px)))
    span = dy * (weight.shape[2] - 1) + 1, dx * (weight.shape[3] - 1) + 1
    windows = np.lib.stride_tricks.sliding_window_view(x, span, (2, 3))[:, :, ::sy, ::sx, ::dy, ::dx]
    pairs = zip(np.split(windows, groups, 1), np.split(weight, groups), strict=True)
    out = np.concatenate([np.einsum("nchwij,ocij->nohw", a, b, optimize=True) for a, b in pairs], 1)
    return out if bias is None else out + bias[:, None, None]


def _attention(q: Array, k: Array, v: Array, mask: Array, dropout: float, causal: bool) -> Array:
    if mask is not None or dropout:
        raise ValueError("a mask or dropout has no reference")
    scores = q @ k.swapaxes(-1, -2) / np.sqrt(q.shape[-1])
    if causal:
        scores = np.where(np.tri(*scores.shape[-2:]) > 0, scores, -np.inf)
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True) @ v


# The number of positional arguments, the keywords that follow them, and the reference.
_OPS: dict[str, tuple[int, tuple[str, ...], Callable[..., Array]]] = {
    **dict.fromkeys(("mm", "bmm", "matmul"), (2, (), np.matmul)),
    **dict.fromkeys(
        ("addmm", "baddbmm"),
        (3, ("beta", "alpha"), lambda c, a, b, beta=1, alpha=1: beta * c + alpha * (a @ b)),
    ),
    "linear": (3, (), lambda x, weight, bias: x @ weight.T + (0 if bias is None else bias)),
    "conv2d": (7, (), _conv2d),
    "scaled_dot_product_attention": (6, (), _attention),
    "relu": (1, (), lambda x: np.maximum(x, 0)),
    "add": (2, ("alpha",), lambda a, b, alpha=1: a + alpha * b),
    "mul": (2, (), np.multiply),
}


def _scalar(kind: str, value: str) -> Any:
    """A tensor of one number is recorded without its value, which does not affect the speed."""
    if not value:
        return 0.5 if kind in _TYPES else None
    return json.loads(f"{value}0" if value.endswith(".") else value.lower())  # torch writes 1. and True


def workload(call: OperatorCall) -> tuple[dict[str, Any], bytes] | None:
    """The options of `SOURCE`'s entry point and its .npz file; None for a call that has no reference here."""
    types = {kind for kind, shape in zip(call.types, call.shapes, strict=False) if shape}
    if call.op not in _OPS or len(types) != 1 or not types <= _TYPES.keys():
        return None
    count, names, reference = _OPS[call.op]
    draw = np.random.RandomState(0)
    try:
        values = call.values or ("",) * len(call.shapes)
        given: list[Any] = [
            {"shape": shape} if shape else _scalar(kind, value)
            for shape, kind, value in zip(call.shapes, call.types, values, strict=True)
        ]
        arguments = given[:count]
        keywords = {
            name: value for name, value in zip(names, given[count:], strict=False) if value is not None
        }
        if any(math.prod(a["shape"]) > MAX_ELEMENTS for a in arguments if isinstance(a, dict)):
            return None
        made = [draw.randint(-8, 9, a["shape"], np.int8) / 8 if isinstance(a, dict) else a for a in arguments]
        result = reference(*made, **keywords).reshape(-1)
    except (ValueError, TypeError, IndexError, MemoryError):
        return None
    # An odd step does not keep to one column of the result.
    scales, file = np.array([[1], [2]], np.float32), io.BytesIO()
    np.savez(file, inputs=scales, reference=scales * result[:: max(len(result) // SAMPLED, 1) | 1])
    options = {"op": call.op, "dtype": _TYPES[types.pop()], "arguments": arguments, "keywords": keywords}
    return options, file.getvalue()
