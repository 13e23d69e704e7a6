"""Moves arrays into torch and back by their bits, so that no kernel under test prepares or reads a case."""

from __future__ import annotations

import contextlib
import ctypes
import functools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch

from .formats import Array, decode, encode
from .layouts import arrange

GUARD = 16  # elements after an operand, which a kernel must neither read nor write
_CARRIERS = {"bfloat16": torch.int16, "float8_e4m3fn": torch.uint8, "float8_e5m2": torch.uint8}
_M_PERTURB = -6  # glibc's option to fill what malloc hands out


@contextlib.contextmanager
def dirty_memory() -> Iterator[None]:
    """New host memory holds vast numbers meanwhile, so that it shows if a kernel reads it unwritten."""
    mallopt = getattr(ctypes.CDLL(None), "mallopt", lambda option, value: None)
    mallopt(_M_PERTURB, 0xA5)
    try:
        yield
    finally:
        mallopt(_M_PERTURB, 0)


@functools.cache
def _name(dtype: Any) -> str:
    return str(dtype)[len("torch.") :]


class Bits(NamedTuple):
    dtype: str
    array: Array
    repeated: tuple[int, ...] = ()  # the axes along which an operand is broadcast

    @classmethod
    def of(cls, values: Array, dtype: str) -> Bits:
        values = np.asarray(values)
        repeated = tuple(n for n, stride in enumerate(values.strides) if not stride and values.shape[n] > 1)
        repeated = repeated if values.size else ()
        if values.dtype.kind != "f":
            return cls(values.dtype.name, values, repeated)
        return cls(dtype, encode(values, dtype), repeated)

    @classmethod
    def read(cls, tensor: Any) -> Bits:
        dtype, tensor = _name(tensor.dtype), tensor.detach() if tensor.requires_grad else tensor
        tensor = tensor.cpu()
        return cls(dtype, (tensor.view(_CARRIERS[dtype]) if dtype in _CARRIERS else tensor).numpy())

    @property
    def values(self) -> Array:
        return decode(self.array, self.dtype)

    @property
    def key(self) -> tuple[str, tuple[int, ...], bytes]:
        """Equal for equal bits."""
        return self.dtype, self.array.shape, self.array.tobytes()

    def stale(self) -> Bits:
        """Of the same type and shape, with every bit set: NaN, -1 or true."""
        array = np.empty(self.array.shape, self.array.dtype)
        array.reshape(-1).view(np.uint8).fill(1 if self.dtype == "bool" else 0xFF)
        return Bits(self.dtype, array)

    def tensor(self, device: str, layout: str = "contiguous") -> Any:
        return PlacedTensor(self, device, layout).tensor


class PlacedTensor:
    """An operand in a device's memory, with the gaps that its layout leaves."""

    def __init__(self, bits: Bits, device: str, layout: str, number: int = 0) -> None:
        shape, size = bits.array.shape, bits.array.itemsize
        held = [1 if axis in bits.repeated else length for axis, length in enumerate(shape)]
        strides, offset = arrange(layout, number, held)
        for axis in bits.repeated:
            strides[axis] = 0
        span = sum((length - 1) * stride for length, stride in zip(shape, strides) if length)
        count = offset + 1 + span + GUARD
        self._view = shape, bits.array.dtype, offset * size, [n * size for n in strides]
        # torch's allocator aligns as a user's tensors are aligned.
        carrier = _CARRIERS.get(bits.dtype) or getattr(torch, bits.dtype)
        memory = torch.empty(count, dtype=carrier, device="cpu")
        flat = memory.numpy()
        # The gaps hold NaN, which shows in any result that reads them.
        flat.view(np.uint8).fill(1 if bits.dtype == "bool" else 0xFF)
        if bits.dtype in ("float16", "bfloat16"):
            # CUDA adds 16-bit numbers in pairs, and 0 to the neighbour. Only this NaN survives that.
            flat.view(np.uint16).fill(0x7FFF)
        self._elements(flat)[...] = bits.array
        self._before = bytearray(flat.data)
        self._memory = memory = memory if device == "cpu" else memory.to(device)
        if bits.dtype in _CARRIERS:
            memory = memory.view(getattr(torch, bits.dtype))
        self.tensor = memory.as_strided(shape, strides, offset)

    def _elements(self, memory: Any) -> Array:
        shape, dtype, offset, strides = self._view
        return np.ndarray(shape, dtype, memory, offset, strides)

    def intact(self, written: bool = False) -> bool:
        """Whether the memory is as it was, apart from the elements themselves if they were to be written."""
        now = self._memory.cpu().numpy()
        if written:
            self._elements(self._before)[...] = self._elements(now)
        return bool(self._before == now.tobytes())
