"""Moves arrays into torch and back by their bits, so that no kernel under test prepares or reads a case."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from .formats import Array, decode, encode
from .layouts import arrange

_CARRIERS = {"bfloat16": torch.int16, "float8_e4m3fn": torch.uint8, "float8_e5m2": torch.uint8}


@dataclass(frozen=True)
class Bits:
    dtype: str
    array: Array
    repeated: tuple[int, ...] = ()  # the axes along which an operand is broadcast

    @classmethod
    def of(cls, values: Array, dtype: str) -> Bits:
        values = np.asarray(values)
        repeated = tuple(n for n, stride in enumerate(values.strides) if not stride and values.shape[n] > 1)
        if values.dtype.kind != "f":
            return cls(values.dtype.name, values, repeated)
        return cls(dtype, encode(values, dtype), repeated)

    @classmethod
    def read(cls, tensor: Any) -> Bits:
        dtype, tensor = str(tensor.dtype)[len("torch.") :], tensor.detach().cpu()
        return cls(dtype, (tensor.view(_CARRIERS[dtype]) if dtype in _CARRIERS else tensor).numpy())

    @property
    def values(self) -> Array:
        return decode(self.array, self.dtype)

    @property
    def key(self) -> tuple[str, tuple[int, ...], bytes]:
        """Equal for equal bits."""
        return self.dtype, self.array.shape, self.array.tobytes()

    def tensor(self, device: str, layout: str = "contiguous", number: int = 0) -> Any:
        shape, size = self.array.shape, self.array.itemsize
        held = [1 if axis in self.repeated else length for axis, length in enumerate(shape)]
        strides, offset = arrange(layout, number, held)
        for axis in self.repeated:
            strides[axis] = 0
        count = offset + 1 + sum((length - 1) * stride for length, stride in zip(shape, strides))
        # torch's allocator aligns as a user's tensors are aligned.
        memory = torch.empty(
            count, dtype=_CARRIERS.get(self.dtype) or getattr(torch, self.dtype), device="cpu"
        )
        flat = memory.numpy()
        if count > self.array.size and self.dtype != "bool":
            flat.view(np.uint8).fill(0xFF)  # the gaps hold NaN, which shows in any result that reads them
        np.ndarray(shape, flat.dtype, flat, offset * size, [n * size for n in strides])[...] = self.array
        if self.dtype in _CARRIERS:
            memory = memory.view(getattr(torch, self.dtype))
        return (memory if device == "cpu" else memory.to(device)).as_strided(shape, strides, offset)
