"""Pooling, resizing and padding."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .. import functions as f
from ..bounded import Value
from ..formats import Array
from .convolutions import in_planes, windows
from .kernel import Kernel, named, one, per_axis


def _count(size: int, span: int, stride: int, padding: int, ceil_mode: bool) -> int:
    count = (size + 2 * padding - span + (stride - 1 if ceil_mode else 0)) // stride + 1
    if count < 1:
        raise ValueError("the window is larger than the padded input")
    return count - 1 if (count - 1) * stride >= size + padding else count


def _max_pool(
    x: Value,
    *,
    kernel_size: Any,
    stride: Any = None,
    padding: Any = 0,
    dilation: Any = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Any:
    sizes, planes = x.shape[2:], x.shape[0] * x.shape[1]
    given = [per_axis(v, len(sizes)) for v in (kernel_size, stride or kernel_size, padding, dilation)]
    counts = [_count(n, d * (k - 1) + 1, s, p, ceil_mode) for n, k, s, p, d in zip(sizes, *given)]
    places = in_planes(
        windows(sizes, given[0], given[1], given[2], given[3], counts), planes, math.prod(sizes)
    )
    best = np.append(x.v, -np.inf)[places].argmax(1)
    chosen = np.take_along_axis(places, best[:, None], 1).reshape(*x.shape[:2], *counts)
    return (x.take(chosen), chosen % math.prod(sizes)) if return_indices else x.take(chosen)


def _filtered(x: Value, axis: int, taps: Array, weights: Any) -> Value:
    """Each output along `axis` is a weighted sum of the inputs at its taps."""
    x = x.swap(axis, -1)
    gathered = x[..., np.clip(taps, 0, x.shape[-1] - 1)]
    if x.rules.special:
        gathered = f.where(x.lift(weights).v == 0, 0, gathered)
    weighted: Value = gathered * weights
    return weighted.sum(-1).swap(axis, -1)


def _averaged(x: Value, axis: int, starts: Array, ends: Array, divisors: Array) -> Value:
    taps = starts[:, None] + np.arange((ends - starts).max())
    inside = (taps >= 0) & (taps < np.minimum(ends, x.shape[axis])[:, None])
    return _filtered(x, axis, taps, x.lift(inside) / divisors[:, None])


def _avg_pool(
    x: Value,
    *,
    kernel_size: Any,
    stride: Any = None,
    padding: Any = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
) -> Value:
    given = [per_axis(v, x.v.ndim - 2) for v in (kernel_size, stride or kernel_size, padding)]
    for axis, (size, span, step, pad) in enumerate(zip(x.shape[2:], *given), 2):
        starts = np.arange(_count(size, span, step, pad, ceil_mode)) * step - pad
        ends = np.minimum(starts + span, size + pad)
        divisors = ends - starts if count_include_pad else np.minimum(ends, size) - np.maximum(starts, 0)
        x = _averaged(x, axis, starts, ends, divisors)
    return x


def _adaptive_spans(size: int, count: int) -> tuple[Array, Array]:
    if not size:
        raise ValueError("an empty axis cannot be pooled")
    return np.arange(count) * size // count, -(-np.arange(1, count + 1) * size // count)


def _adaptive_avg(x: Value, *, output_size: Any) -> Value:
    for axis, count in enumerate(per_axis(output_size, x.v.ndim - 2), 2):
        starts, ends = _adaptive_spans(x.shape[axis], count)
        x = _averaged(x, axis, starts, ends, ends - starts)
    return x


def _adaptive_max(x: Value, *, output_size: Any) -> Value:
    v = x.v
    for axis, count in enumerate(per_axis(output_size, v.ndim - 2), 2):
        spans = zip(*_adaptive_spans(v.shape[axis], count))
        v = np.stack([v.take(range(start, end), axis).max(axis) for start, end in spans], axis)
    return x.lift(v)


def _cubic(distance: Array, a: float) -> Array:
    near = ((a + 2) * distance - (a + 3)) * distance**2 + 1
    return np.where(
        distance <= 1, near, np.where(distance < 2, (((distance - 5) * distance + 8) * distance - 4) * a, 0)
    )


def _resized(x: Value, axis: int, count: int, mode: str, corners: bool, antialias: bool) -> Value:
    size, outputs = x.shape[axis], np.arange(count)
    if mode.startswith("nearest"):
        sources = (2 * outputs + (mode == "nearest-exact")) * size // (2 * count)
        return x[(slice(None),) * axis + (sources,)]
    centres = outputs * (size - 1) / max(count - 1, 1) if corners else (outputs + 0.5) * size / count - 0.5
    stretch = max(size / count, 1) if antialias else 1
    radius = math.ceil((2 if mode == "bicubic" else 1) * stretch)
    taps = np.floor(centres).astype(np.int64)[:, None] + np.arange(-radius, radius + 2)
    distance = np.abs(taps - centres[:, None]) / stretch
    weights = (
        _cubic(distance, -0.5 if antialias else -0.75) if mode == "bicubic" else np.maximum(1 - distance, 0)
    )
    if antialias:
        weights = weights * ((taps >= 0) & (taps < size))
        weights /= weights.sum(1, keepdims=True)
    # A weight inherits the rounding of its coordinate, and is itself a polynomial of a few steps.
    error = 2 * x.rules.work * (np.abs(centres)[:, None] + 4) + x.rules.step * (distance < radius / stretch)
    return _filtered(x, axis, taps, x.lift(weights).widened(error))


def _interpolate(
    x: Value,
    *,
    size: Any = None,
    scale_factor: float | None = None,
    mode: str = "nearest",
    align_corners: bool = False,
    antialias: bool = False,
) -> Value:
    counts = [int(n * scale_factor) for n in x.shape[2:]] if scale_factor else per_axis(size, x.v.ndim - 2)
    for axis, count in enumerate(counts, 2):
        x = _resized(x, axis, count, mode, align_corners, antialias)
    return x


def _grid_sample(x: Value, grid: Value, *, align_corners: bool, padding_mode: str = "zeros") -> Value:
    corners = []
    for axis, size in ((1, x.shape[2]), (0, x.shape[3])):
        at = grid[:, None, :, :, axis] + 1
        at = at * ((size - 1) / 2) if align_corners else (at * size - 1) / 2
        at = f.clamp(at, 0, size - 1) if padding_mode == "border" else at
        low = np.floor(at.v).astype(np.int64)
        corners.append([(low, (low + 1) - at), (low + 1, at - low)])
    planes = np.arange(x.shape[0] * x.shape[1]).reshape(*x.shape[:2], 1, 1)
    y: Any = 0
    for row, row_weight in corners[0]:
        for column, column_weight in corners[1]:
            inside = (row >= 0) & (row < x.shape[2]) & (column >= 0) & (column < x.shape[3])
            places = np.where(inside, (planes * x.shape[2] + row) * x.shape[3] + column, -1)
            y = x.take(places) * (row_weight * column_weight) + y
    return y  # type: ignore[no-any-return]


def _pad(x: Value, *, pad: list[int], mode: str = "constant", value: float = 0) -> Value:
    widths = [(0, 0)] * (x.v.ndim - len(pad) // 2) + list(zip(pad[::2], pad[1::2]))[::-1]
    widest = {"reflect": -1, "circular": 0}
    if mode in widest and any(max(pair) > max(size + widest[mode], 0) for pair, size in zip(widths, x.shape)):
        raise ValueError("the padding is wider than the input")
    how: Any = {"replicate": "edge", "circular": "wrap"}.get(mode, mode)
    places = np.pad(x.places + 1, widths, how) - 1
    return f.where(places < 0, value, x.take(places))


def _unfold(x: Value, *, kernel_size: int, stride: int = 1, padding: int = 0) -> Value:
    counts = [_count(size, kernel_size, stride, padding, False) for size in x.shape[2:]]
    places = windows(x.shape[2:], kernel_size, stride, padding, 1, counts)
    places = in_planes(places, x.shape[0] * x.shape[1], math.prod(x.shape[2:]))
    return x.take(places.reshape(x.shape[0], x.shape[1] * places.shape[1], math.prod(counts)))


def _pixel_shuffle(x: Value, *, upscale_factor: int) -> Value:
    (n, channels, h, w), r = x.shape, upscale_factor
    c = channels // r**2
    return x.take(x.places.reshape(n, c, r, r, h, w).transpose(0, 1, 4, 2, 5, 3).reshape(n, c, h * r, w * r))


def _pools(name: str, module: str, reference: Any, **more: Any) -> dict[str, Kernel]:
    return {
        f"{name}{rank}d": Kernel(
            "x".join(["N", "C", *"DHW"[-rank:]]),
            one,
            reference,
            named(f"F.{name}{rank}d nn.{module}{rank}d"),
            **more,
        )
        for rank in (1, 2, 3)
    }


KERNELS = {
    **_pools("max_pool", "MaxPool", _max_pool, exact="always"),
    **_pools("avg_pool", "AvgPool", _avg_pool, fused="never"),
    **_pools("adaptive_avg_pool", "AdaptiveAvgPool", _adaptive_avg, fused="never"),
    **_pools("adaptive_max_pool", "AdaptiveMaxPool", _adaptive_max, exact="always", differentiable=0),
    "interpolate": Kernel("NxCx...", one, _interpolate, named("F.interpolate"), fused="never"),
    "grid_sample": Kernel(
        "NxCxHxW",
        lambda draw, sizes, arguments: [draw.main(*sizes), draw.between(-1.25, 1.25, sizes[0], 9, 11, 2)],
        _grid_sample,
        named("F.grid_sample"),
        fused="never",
        differentiable=1,
    ),
    "pad": Kernel("any", one, _pad, named("F.pad"), exact="always"),
    "unfold": Kernel("NxCxHxW", one, _unfold, named("F.unfold nn.Unfold"), exact="always"),
    "pixel_shuffle": Kernel(
        "NxCxHxW", one, _pixel_shuffle, named("F.pixel_shuffle nn.PixelShuffle"), exact="always"
    ),
}
