"""Convolutions and their gradients, as the product of the filters with the patches at the picked places.

The letters are n for a sample, g for a group, f and c for a filter and a channel in it, and x, y, z.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...kernels.bounded import STORED_PARTS, Value
from ...kernels.catalogue.convolutions import biased
from ...kernels.formats import Array
from ..formulas import Formula, Part, Reference
from ..operands import MAX_PART, Index, NotAuditedError, Operand


@dataclass(frozen=True)
class Geometry:
    kernel: Sequence[int]
    stride: Sequence[int]
    padding: Sequence[int]
    dilation: Sequence[int]
    transposed: bool

    @classmethod
    def of(cls, weight: Operand, *settings: Any) -> Geometry:
        rank = weight.ndim - 2
        stride, padding, dilation = (list(own) * rank if len(own) == 1 else own for own in settings[:3])
        return cls(weight.shape[2:], stride, padding, dilation, settings[3])

    def taps(self, axis: int, outputs: Array, size: int) -> Array:
        """The place in the input that each tap reads for each output, or -1."""
        offsets = np.arange(self.kernel[axis])[:, None] * self.dilation[axis] - self.padding[axis]
        if self.transposed:
            places, rest = np.divmod(outputs - offsets, self.stride[axis])
        else:
            places, rest = outputs * self.stride[axis] + offsets, 0
        return np.where((places >= 0) & (places < size) & (rest == 0), places, -1)


def _patches(part: Part, x: Operand, axes: str, geometry: Geometry, outputs: Sequence[Array]) -> Value:
    """By sample, group, channel and tap, and output."""
    rank, needed = len(outputs), dict[str, Index]()
    places, inside = np.zeros((), np.int64), np.ones((), bool)
    for axis, (letter, size) in enumerate(zip("xyz", x.shape[3:])):
        taps = geometry.taps(axis, outputs[axis], size)
        read = np.unique(taps[taps >= 0]) if (taps >= 0).any() else np.zeros(1, np.int64)
        needed[letter] = slice(read[0], read[-1] + 1) if read[-1] - read[0] < len(read) else read
        shape = [1] * (2 * rank)
        shape[axis], shape[rank + axis] = taps.shape
        places = places * len(read) + np.searchsorted(read, taps).reshape(shape)
        inside = inside & (taps >= 0).reshape(shape)
    block = part.array(x, axes + "xyz"[:rank], **needed)
    planes = block.reshape(*block.shape[:3], -1)
    if planes[..., 0].size * places.size > MAX_PART:
        raise NotAuditedError("it is too large for its reference")
    if not inside.all():
        planes = np.concatenate([planes, np.zeros((*planes.shape[:3], 1), planes.dtype)], -1)
    columns = planes.take(np.where(inside, places, -1).reshape(-1), -1)
    return part.value(columns.reshape(*columns.shape[:2], -1, math.prod(map(len, outputs))))


def _convolved(
    result: Operand, x: Operand, weight: Operand, bias: Operand | None, geometry: Geometry, groups: int
) -> Formula:
    space = "xyz"[: len(geometry.kernel)]
    x, filters = x.split(1, groups), weight.split(0, groups)
    if geometry.transposed:
        filters = filters.viewed(lambda data: data.swapaxes(1, 2))
    depth = math.prod(filters.shape[2:])

    def compute(part: Part) -> Value:
        columns = _patches(part, x, "ng.", geometry, [part.places(letter) for letter in space])
        own = part(filters, "gf." + "." * len(space))
        y = own.reshape(*own.shape[:2], -1) @ columns
        start = None if bias is None else part(bias.split(0, groups), "gf")
        return biased(y.reshape(y.shape[0], -1, y.shape[-1]), start, depth)

    # A transposed one may add each tap's product to the result in memory.
    parts = math.prod(geometry.kernel) if geometry.transposed else 1
    results = [(result.split(1, groups), f"ngf{space}")]
    return Formula(results, compute, depth=depth, shared="f", stored_parts=parts)


def _convolution(results: list[Operand], x: Operand, weight: Operand, bias: Any, *settings: Any) -> Any:
    return [_convolved(results[0], x, weight, bias, Geometry.of(weight, *settings), settings[5])]


def _of_filters(result: Operand, gradient: Operand, x: Operand, geometry: Geometry, groups: int) -> Formula:
    if geometry.transposed:
        gradient, x, geometry = x, gradient, replace(geometry, transposed=False)
    whole, outputs = "." * len(geometry.kernel), [np.arange(size) for size in gradient.shape[2:]]
    gradient, x = gradient.split(1, groups), x.split(1, groups)

    def compute(part: Part) -> Value:
        columns = _patches(part, x, ".gc", geometry, outputs)
        own = part(gradient, ".gf" + whole)
        by_sample = own.reshape(*own.shape[:3], -1) @ columns.swap()
        return biased(_gathered(by_sample, (0,)).reshape(1, -1, 1), None, 1)

    depth = gradient.shape[0] * math.prod(gradient.shape[3:])
    results = [(result.split(0, groups), "gfc" + whole)]
    return Formula(results, compute, depth=depth * math.prod(geometry.kernel), shared="f")


def _gathered(terms: Value, axes: tuple[int, ...]) -> Value:
    """A parameter's gradient is gathered sample by sample, or thread by thread, in memory."""
    total = terms.sum(axes)
    partial = np.abs(total.v) + np.sqrt((terms.v * terms.v).sum(axes))
    parts = min(terms.v.size // total.v.size, STORED_PARTS)
    return total.widened(partial * terms.rules.store * math.sqrt(parts) / 2)


def _backward(
    results: list[Operand], gradient: Operand, x: Operand, weight: Operand, _: Any, *settings: Any
) -> Iterator[Formula]:
    geometry, groups, wanted = Geometry.of(weight, *settings), settings[5], settings[6]
    if wanted[0]:
        reverse = replace(geometry, transposed=not geometry.transposed)
        yield _convolved(results[0], gradient, weight, None, reverse, groups)
    if wanted[1]:
        yield _of_filters(results[1], gradient, x, geometry, groups)
    if wanted[2]:
        others = (0, *range(2, gradient.ndim))
        axes = ".f" + "." * (gradient.ndim - 2)
        reads = gradient.size // gradient.shape[1]
        yield Formula([(results[2], "f")], lambda part: _gathered(part(gradient, axes), others), reads=reads)


REFERENCES: dict[str, Reference] = {"convolution": _convolution, "convolution_backward": _backward}
