"""Per-sample arrays as compact text."""

from __future__ import annotations

import base64
import zlib
from typing import Any

import numpy as np

from .inflating import inflated
from .textfile import text_of


def pack(array: Any) -> str:
    array = np.asarray(array)
    if array.dtype.kind in "biu":
        array = array.astype(np.min_scalar_type(-int(array.max(initial=0)) - 1))
    array = array.astype(array.dtype.newbyteorder("<"))
    return f"{array.dtype.str}:{base64.b64encode(zlib.compress(array.tobytes())).decode()}"


def unpack(text: str) -> Any:
    dtype, _, content = text.partition(":")
    array = np.frombuffer(inflated(base64.b64decode(content), np.dtype(dtype).itemsize), dtype)
    return array.astype(np.int64 if array.dtype.kind == "i" else np.float64)


def coded(values: Any) -> dict[str, Any]:
    """The distinct values as text, and each sample's index among them."""
    distinct, codes = np.unique(values, return_inverse=True)
    texts = list(map(text_of, distinct.tolist()))
    return {"values": texts, "codes": pack(codes)}


def mixed(numbers: Any) -> Any:
    """SplitMix64's finaliser, which maps 64 bits one to one."""
    numbers = (numbers ^ (numbers >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    numbers = (numbers ^ (numbers >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return numbers ^ (numbers >> np.uint64(31))
