"""A tensor as the audit reads it: by its bits, a part at a time, and without disturbing it."""

from __future__ import annotations

import ctypes
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Union

import numpy as np
import torch

from ..kernels.formats import Array, decode

Index = Union[slice, Array]
PRECISIONS = {"float64": "fp64", "float32": "fp32", "float16": "fp16", "bfloat16": "bf16"}
_WHOLE_NUMBERS = ("bool", "uint8", "int8", "int16", "int32", "int64")
MAX_PART = 1 << 27  # elements that a reference may hold at once


class NotAuditedError(Exception):
    """Why a call has no reference. The text is recorded, so it quotes no value."""


def dtype_of(tensor: Any) -> str:
    return str(tensor.dtype).removeprefix("torch.")


def span_of(tensor: Any) -> int:
    """How many elements of memory lie from its first to its last."""
    steps = ((size - 1) * stride for size, stride in zip(tensor.shape, tensor.stride()))
    return int(1 + sum(steps)) if tensor.numel() else 0


def is_plain(tensor: Any) -> bool:
    return bool(tensor.layout == torch.strided and not tensor.is_nested and not tensor.is_meta)


def _bits(tensor: Any) -> Array:
    """A view of a tensor on the host. `Tensor.numpy` would forbid the workload to resize it later."""
    dtype = np.dtype("int16" if tensor.dtype == torch.bfloat16 else dtype_of(tensor))
    if not tensor.numel():
        return np.empty(tuple(tensor.shape), dtype)
    memory: Any = (ctypes.c_char * (span_of(tensor) * dtype.itemsize)).from_address(tensor.data_ptr())
    memory.owner = tensor
    strides = [stride * dtype.itemsize for stride in tensor.stride()]
    return np.ndarray(tuple(tensor.shape), dtype, memory, 0, strides)


def _from_device(tensor: Any, index: Sequence[Index]) -> Array:
    """Only the part crosses to the host."""
    for axis, places in enumerate(index):
        if not isinstance(places, slice):
            tensor = tensor.index_select(axis, torch.tensor(places, device=tensor.device))
    return _bits(tensor.cpu())


def _from_host(bits: Array, index: Sequence[Index]) -> Array:
    listed = [axis for axis, places in enumerate(index) if not isinstance(places, slice)]
    if len(listed) > 1:
        every = (index[axis] if axis in listed else np.arange(size) for axis, size in enumerate(bits.shape))
        return bits[np.ix_(*every)]
    return bits[(slice(None),) * listed[0] + (index[listed[0]],)] if listed else bits


@dataclass(frozen=True)
class Operand:
    name: str  # as the lines that reproduce a failure call it
    dtype: str
    data: Any  # an array of bits on the host, or a tensor on a device
    stated_shape: tuple[int, ...]  # the tensor's own, where `data` is another view of it
    device: str  # its type
    requires_grad: bool = False
    is_complex: bool = False  # it is then held as real numbers, with a last axis of two
    after: Operand | None = None  # what the call left in an operand that it writes

    @classmethod
    def of(cls, name: str, tensor: Any) -> Operand:
        dtype = dtype_of(tensor)
        if not is_plain(tensor) or tensor.is_neg() or tensor.is_conj() or tensor._is_zerotensor():
            raise NotAuditedError("an operand is no dense tensor")
        if tensor.is_complex():
            return replace(cls.of(f"torch.view_as_real({name})", torch.view_as_real(tensor)), is_complex=True)
        if dtype not in PRECISIONS and dtype not in _WHOLE_NUMBERS:
            raise NotAuditedError(f"no reference takes {dtype}")
        data = _bits(tensor) if tensor.device.type == "cpu" else tensor.detach()
        return cls(name, dtype, data, tuple(tensor.shape), tensor.device.type, tensor.requires_grad)

    def kept(self) -> Operand:
        """With a copy on the host, of what a call is about to overwrite."""
        on_host = isinstance(self.data, np.ndarray)
        return replace(self, data=self.data.copy("K") if on_host else _bits(self.data.to("cpu", copy=True)))

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.data.shape)

    @property
    def ndim(self) -> int:
        return len(self.data.shape)

    @property
    def size(self) -> int:
        return math.prod(self.data.shape)

    @property
    def is_float(self) -> bool:
        return self.dtype in PRECISIONS

    def viewed(self, view: Callable[[Any], Any]) -> Operand:
        """`view` must mean the same to an array and to a tensor."""
        return replace(self, data=view(self.data))

    def reshape(self, *shape: int) -> Operand:
        return self.viewed(lambda data: data.reshape(shape))

    def split(self, axis: int, groups: int) -> Operand:
        """With one axis as two: the groups, and what lies within each."""
        shape = self.shape
        return self.reshape(*shape[:axis], groups, shape[axis] // groups, *shape[axis + 1 :])

    def take(self, index: Sequence[Index]) -> Array:
        """A slice or a list of places along each axis. Floats come as float64."""
        data = self.data[(*(own if isinstance(own, slice) else slice(None) for own in index), ...)]
        sizes = (size if isinstance(own, slice) else len(own) for own, size in zip(index, data.shape))
        if math.prod(sizes) > MAX_PART:
            raise NotAuditedError("it is too large for its reference")
        bits = _from_host(data, index) if isinstance(data, np.ndarray) else _from_device(data, index)
        if self.dtype == "bfloat16":
            return decode(bits, self.dtype)
        return bits.astype(np.float64) if self.is_float else bits

    def whole(self) -> Array:
        return self.take([slice(None)] * self.ndim)

    def stated_place(self, place: Sequence[int]) -> list[int]:
        """A place in this view, as an index of the tensor itself."""
        if self.size != math.prod(self.stated_shape) or not self.ndim:
            return list(place)
        flat = np.ravel_multi_index(tuple(place), self.shape)
        return [int(index) for index in np.unravel_index(flat, self.stated_shape)]
