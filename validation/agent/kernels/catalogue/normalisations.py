"""Normalisations, softmax and distances."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .. import functions as f
from ..bounded import Value
from .kernel import Kernel, named, one, two, usual
from .products import with_parameters


def without_mean(x: Value, mean: Value) -> Value:
    """Kernels scale first and subtract afterwards, which rounds both terms."""
    return (x - mean).widened((np.abs(x.v) + np.abs(mean.v)) * 2 * x.rules.work)


def standardised(x: Value, axes: tuple[int, ...], eps: float) -> tuple[Value, Value, Value]:
    mean = x.mean(axes, keepdims=True)
    # The variance comes from an accumulator, whatever is stored afterwards.
    centred = without_mean(x, mean)
    variance = (centred * centred).mean(axes, keepdims=True)
    return centred / f.sqrt(variance + eps), mean, variance


def _affine(y: Value, weight: Value | None, bias: Value | None, shape: tuple[int, ...]) -> Value:
    y = y if weight is None else y * weight.reshape(*shape)
    return y if bias is None else y + bias.reshape(*shape)


def _per_channel(x: Value) -> tuple[int, ...]:
    return (-1,) + (1,) * (x.v.ndim - 2)


def _layer_norm(x: Value, weight: Any, bias: Any, *, eps: float = 1e-5, axes: int = 1) -> Value:
    return _affine(standardised(x, tuple(range(-axes, 0)), eps)[0], weight, bias, x.shape[-axes:])


def _rms_norm(x: Value, weight: Value, *, eps: float) -> Value:
    return (x / f.sqrt((x * x).mean(-1, keepdims=True) + eps)).stored() * weight


def _group_norm(x: Value, weight: Any, bias: Any, *, groups: int, eps: float = 1e-5) -> Value:
    grouped = x.reshape(x.shape[0], groups, math.prod(x.shape[1:]) // groups)
    _, mean, variance = standardised(grouped, (2,), eps)
    # CUDA's kernel holds the mean and the reciprocal deviation in the case's format.
    y = without_mean(grouped, mean.stored()) * (1 / f.sqrt(variance + eps)).stored()
    return _affine(y.reshape(*x.shape), weight, bias, _per_channel(x))


def _instance_norm(x: Value, weight: Any, bias: Any, *, eps: float = 1e-5) -> Value:
    if math.prod(x.shape[2:]) == 1:
        raise ValueError("one element has no variance")
    return _group_norm(x, weight, bias, groups=x.shape[1], eps=eps)


def _batch_norm(
    x: Value,
    weight: Any,
    bias: Any,
    mean: Value,
    variance: Value,
    *,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> tuple[Value, ...]:
    shape = _per_channel(x)
    if training:
        y, seen_mean, seen_variance = standardised(x, (0, *range(2, x.v.ndim)), eps)
        count = x.v.size // x.shape[1]
        mean = mean * (1 - momentum) + seen_mean.reshape(-1) * momentum
        variance = variance * (1 - momentum) + seen_variance.reshape(-1) * (momentum * count / (count - 1))
    else:
        y = without_mean(x, mean.reshape(*shape)) / f.sqrt(variance.reshape(*shape) + eps)
    return _affine(y, weight, bias, shape), mean, variance


def _call_batch_norm(
    torch: Any, x: Any, weight: Any, bias: Any, mean: Any, variance: Any, **arguments: Any
) -> Any:
    mean, variance = mean.clone(), variance.clone()
    return torch.nn.functional.batch_norm(x, mean, variance, weight, bias, **arguments), mean, variance


def _parameters(draw: Any, shape: Any, arguments: Any) -> list[Any]:
    return (
        [draw.between(0.5, 1.5, *shape), draw.other(*shape)]
        if arguments.get("affine", True)
        else [None, None]
    )


def _channel_operands(draw: Any, sizes: Any, arguments: Any) -> list[Any]:
    return [draw.main(*sizes), *_parameters(draw, sizes[1:2], arguments)]


def _length(x: Value, dim: int, eps: float) -> Value:
    return f.clamp(f.sqrt((x * x).sum(dim, keepdims=True)), eps, None)


def _cdist(a: Value, b: Value) -> Value:
    """In the expanded form, which torch uses for many rows."""
    squares = (a * a).sum(1, keepdims=True) + (b * b).sum(1) - (a @ b.swap()) * 2
    return f.sqrt(squares)


KERNELS = {
    "softmax": Kernel(
        "any",
        one,
        lambda x, *, dim: f.softmax(x, dim),
        usual("softmax", "F.softmax nn.Softmax"),
        fused="always",
    ),
    "log_softmax": Kernel(
        "any",
        one,
        lambda x, *, dim: f.log_softmax(x, dim),
        usual("log_softmax", "F.log_softmax nn.LogSoftmax"),
        fused="always",
    ),
    "layer_norm": Kernel(
        "any",
        lambda draw, sizes, arguments: [
            draw.main(*sizes),
            *_parameters(draw, sizes[-arguments.get("axes", 1) :], arguments),
        ],
        _layer_norm,
        {
            "F.layer_norm": lambda torch, x, w, b, axes=1, **arguments: torch.nn.functional.layer_norm(
                x, x.shape[-axes:], w, b, **arguments
            ),
            "torch.layer_norm": lambda torch, x, w, b, axes=1, **arguments: torch.layer_norm(
                x, x.shape[-axes:], w, b, **arguments
            ),
            "nn.LayerNorm": lambda torch, x, w, b, axes=1, **arguments: with_parameters(
                torch.nn.LayerNorm(x.shape[-axes:], elementwise_affine=False, **arguments), weight=w, bias=b
            )(x),
        },
        options=("affine",),
    ),
    "rms_norm": Kernel(
        "any",
        lambda draw, sizes, arguments: [draw.main(*sizes), draw.between(0.5, 1.5, sizes[-1])],
        _rms_norm,
        {"F.rms_norm": lambda torch, x, w, eps: torch.nn.functional.rms_norm(x, x.shape[-1:], w, eps)},
    ),
    "group_norm": Kernel(
        "NxCx...",
        _channel_operands,
        _group_norm,
        {
            "F.group_norm": lambda torch, x, w, b, groups, **arguments: torch.nn.functional.group_norm(
                x, groups, w, b, **arguments
            ),
            "torch.group_norm": lambda torch, x, w, b, groups, **arguments: torch.group_norm(
                x, groups, w, b, **arguments
            ),
        },
        options=("affine",),
    ),
    "instance_norm": Kernel(
        "NxCx...",
        _channel_operands,
        _instance_norm,
        {
            "F.instance_norm": lambda torch, x, w, b, **arguments: torch.nn.functional.instance_norm(
                x, weight=w, bias=b, **arguments
            )
        },
        fused="never",
        options=("affine",),
    ),
    "batch_norm": Kernel(
        "...xC",
        lambda draw, sizes, arguments: [
            *_channel_operands(draw, sizes, arguments),
            draw.other(sizes[1]),
            draw.between(2.0**-10, 2, sizes[1]),
        ],
        _batch_norm,
        {"F.batch_norm": _call_batch_norm},
        fused="never",
        differentiable=3,
        options=("affine",),
    ),
    "normalize": Kernel(
        "any",
        one,
        lambda x, *, dim=1, eps=1e-12: x / _length(x, dim, eps),
        named("F.normalize"),
        fused="never",
    ),
    "cosine_similarity": Kernel(
        "any",
        two,
        lambda a, b, *, dim=1: (a / _length(a, dim, 1e-8) * (b / _length(b, dim, 1e-8))).sum(dim),
        named("F.cosine_similarity nn.CosineSimilarity"),
        fused="never",
    ),
    "cdist": Kernel(
        "MxKxN",
        lambda draw, sizes, arguments: [draw.main(*sizes[:2]), draw.other(sizes[2], sizes[1])],
        _cdist,
        named("torch.cdist"),
    ),
}
