"""Number formats, and rounding to them without torch."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

Array = Any  # NumPy's own annotations differ too much between the releases that a target may have


@dataclass(frozen=True)
class Format:
    dtype: str  # torch's name
    bits: int  # significant bits, the hidden one included
    smallest: float  # the smallest normal number; 0 for integers
    largest: float

    @property
    def unit(self) -> float:
        """The unit roundoff: the largest relative error of rounding to nearest."""
        return 2.0**-self.bits

    @property
    def integer(self) -> bool:
        return not self.smallest

    def half_step(self, values: Array) -> Array:
        """Half the distance between this format's numbers around each value."""
        exponent_only = np.asarray(values, np.float64).view(np.int64) & 0x7FF0000000000000
        return np.maximum(np.asarray(exponent_only).view(np.float64), self.smallest) * self.unit

    def round(self, values: Array) -> Array:
        """To nearest, ties to even, as float64. Integers are cut towards zero."""
        values = np.asarray(values, np.float64)
        if self.integer:
            return np.trunc(values)
        if self.dtype == "float64":
            return values
        if self.dtype == "float32":
            return values.astype(np.float32).astype(np.float64)
        step = 2 * self.half_step(values)
        rounded = np.rint(values / step) * step
        if (np.abs(rounded) <= self.largest).all():
            return np.asarray(rounded)
        return np.where(np.abs(rounded) <= self.largest, rounded, values * np.inf)


_FP32 = Format("float32", 24, 2.0**-126, float(np.finfo(np.float32).max))
FORMATS = {
    "fp64": Format("float64", 53, 2.0**-1022, float(np.finfo(np.float64).max)),
    "fp32": _FP32,
    "tf32": _FP32,  # stored as fp32; only the factors of a product are narrowed
    "bf16": Format("bfloat16", 8, 2.0**-126, 2.0**127 * (2 - 2.0**-7)),
    "fp16": Format("float16", 11, 2.0**-14, 65504.0),
    "fp8_e4m3": Format("float8_e4m3fn", 4, 2.0**-6, 448.0),
    "fp8_e5m2": Format("float8_e5m2", 3, 2.0**-14, 57344.0),
    "int8": Format("int8", 7, 0, 127),
    "int32": Format("int32", 31, 0, 2**31 - 1),
    "int64": Format("int64", 53, 0, 2**53),  # as far as a float64 reference reaches
}


def _fp8_values(dtype: str) -> Array:
    codes = np.arange(256)
    if dtype == "float8_e5m2":
        return (codes << 8).astype(np.uint16).view(np.float16).astype(np.float64)
    exponent, fraction = (codes >> 3) & 15, (codes & 7) / 8
    size = np.where(exponent == 0, fraction * 2.0**-6, (1 + fraction) * 2.0 ** (exponent - 7))
    return np.where((codes & 127) == 127, np.nan, np.where(codes < 128, size, -size))


def encode(values: Array, dtype: str) -> Array:
    """Values that `dtype` can hold, as its bits. What NumPy has no type for travels as integers."""
    if dtype == "bfloat16":
        return np.asarray(values.astype(np.float32).view(np.int32) >> 16).astype(np.int16)
    if dtype.startswith("float8"):
        sizes = _fp8_values(dtype)[:128]
        codes = np.searchsorted(sizes[~np.isnan(sizes)], np.abs(values))
        return np.asarray(codes + 128 * (values < 0)).astype(np.uint8)
    return values.astype(dtype)


def decode(bits: Array, dtype: str) -> Array:
    if dtype == "bfloat16":
        bits = np.asarray(bits.astype(np.int32) << np.int32(16)).view(np.float32)
    elif dtype.startswith("float8"):
        bits = _fp8_values(dtype)[bits]
    return np.asarray(bits, np.float64, order="C")
