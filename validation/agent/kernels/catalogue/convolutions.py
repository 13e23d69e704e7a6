"""Convolutions in one to three dimensions, as a gather and a matrix product."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..bounded import Value
from ..formats import Array
from .kernel import Kernel, named, per_axis
from .products import onto

TRANSFORM_ROUNDOFFS = 32


def windows(
    sizes: Sequence[int], kernel: Any, stride: Any, padding: Any, dilation: Any, counts: Sequence[int]
) -> Array:
    """The flat place in one plane that each tap reads for each output, or -1 in the padding."""
    rank = len(sizes)
    kernel, stride, padding, dilation = (per_axis(x, rank) for x in (kernel, stride, padding, dilation))
    places, inside = np.zeros((), np.int64), np.ones((), bool)
    for axis, size in enumerate(sizes):
        along = np.arange(kernel[axis])[:, None] * dilation[axis] + np.arange(counts[axis]) * stride[axis]
        shape = [1] * (2 * rank)
        shape[axis], shape[rank + axis] = along.shape
        along = (along - padding[axis]).reshape(shape)
        places, inside = places * size + along, inside & (along >= 0) & (along < size)
    return np.where(inside, places, -1).reshape(math.prod(kernel), -1)


def in_planes(places: Array, planes: int, size: int) -> Array:
    return np.arange(planes).reshape(-1, 1, 1) * size * (places >= 0) + places


def _spread(y: Value) -> Value:
    """FFT and Winograd algorithms spread their error evenly over the result, and over its gradients."""
    if not y.rules.work or y.rules.special:
        return y
    return y.widened(TRANSFORM_ROUNDOFFS * y.rules.work * math.sqrt(np.mean(y.v * y.v)))


def _spreading_back(x: Value) -> Value:
    return x.moved(lambda same: same, _spread)


def biased(y: Value, bias: Value | None, length: int) -> Value:
    y = _spread(y)
    return y if bias is None else onto(bias.reshape(-1, *[1] * (len(y.shape) - 2)), y, length)


def _convolve(
    x: Value,
    weight: Value,
    bias: Value | None,
    *,
    stride: Any = 1,
    padding: Any = 0,
    dilation: Any = 1,
    groups: int = 1,
) -> Value:
    (batch, channels, *sizes), (filters, _, *kernel) = x.shape, weight.shape
    rank = len(sizes)
    spans = [d * (k - 1) for d, k in zip(per_axis(dilation, rank), kernel)]
    if padding == "same":
        padding, counts = [span // 2 for span in spans], sizes
    else:
        axes = zip(sizes, per_axis(padding, rank), spans, per_axis(stride, rank))
        counts = [(size + 2 * pad - span - 1) // step + 1 for size, pad, span, step in axes]
    if min(counts) < 1:
        raise ValueError("the filter is larger than the padded input")
    places = in_planes(
        windows(sizes, kernel, stride, padding, dilation, counts), batch * channels, math.prod(sizes)
    )
    taps = math.prod(weight.shape[1:])
    columns = _spreading_back(x).take(places.reshape(batch, groups, taps, math.prod(counts)))
    y = _spreading_back(weight).reshape(groups, filters // groups, taps) @ columns
    return biased(y.reshape(batch, filters, *counts), bias, taps)


def _transposed(
    x: Value,
    weight: Value,
    bias: Value | None,
    *,
    stride: Any = 1,
    padding: Any = 0,
    output_padding: Any = 0,
    dilation: Any = 1,
    groups: int = 1,
) -> Value:
    (batch, channels, *counts), (_, per_group, *kernel) = x.shape, weight.shape
    axes = zip(
        counts, kernel, *(per_axis(v, len(counts)) for v in (stride, padding, output_padding, dilation))
    )
    sizes = [(n - 1) * s - 2 * p + d * (k - 1) + extra + 1 for n, k, s, p, extra, d in axes]
    if min(sizes) < 1 or min(counts) < 1:
        raise ValueError("the padding leaves no output")
    filters = _spreading_back(weight).reshape(groups, channels // groups, -1).swap()
    columns = filters @ _spreading_back(x).reshape(batch, groups, channels // groups, math.prod(counts))
    places = windows(sizes, kernel, stride, padding, dilation, counts)
    places = in_planes(places, batch * groups * per_group, math.prod(sizes)).reshape(columns.shape)
    y = columns.stored().scatter(places, (batch, groups * per_group, *sizes))
    return biased(y, bias, weight.v.size // y.shape[1])


def _operands(transposed: bool, draw: Any, sizes: Any, arguments: Any) -> list[Any]:
    rank, groups = (len(sizes) - 3) // 2, arguments.get("groups", 1)
    channels, filters, kernel = sizes[1], sizes[2 + rank], sizes[3 + rank :]
    if channels % groups or filters % groups:
        raise ValueError("groups must divide the numbers of channels and filters")
    weight = (channels, filters // groups) if transposed else (filters, channels // groups)
    return [
        draw.main(*sizes[: 2 + rank]),
        draw.other(*weight, *kernel),
        draw.other(filters) if arguments.get("bias", True) else None,
    ]


def _kernel(rank: int, transposed: bool) -> Kernel:
    name = f"conv{'_transpose' if transposed else ''}{rank}d"
    return Kernel(
        "x".join(["N", "C", *"DHW"[-rank:], "Filters", *(f"k{axis}" for axis in "DHW"[-rank:])]),
        functools.partial(_operands, transposed),
        _transposed if transposed else _convolve,
        named(f"F.{name} torch.{name}"),
        exact="integers",
        options=("bias",),
        transform=True,
    )


KERNELS = {
    **{f"conv{rank}d": _kernel(rank, False) for rank in (1, 2, 3)},
    **{f"conv_transpose{rank}d": _kernel(rank, True) for rank in (1, 2, 3)},
}
