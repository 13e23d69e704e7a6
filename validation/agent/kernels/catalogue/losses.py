"""Losses. torch composes them of stored steps, so none counts as fused."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .. import functions as f
from ..bounded import Value
from ..formats import Array
from .kernel import Kernel, named, two


def _cascade(losses: Value) -> Value:
    """A sum in levels, each of which may be kept in the case's format."""
    y = f.total(losses)
    return y.widened(losses.rules.store * np.abs(losses.v).sum() * math.sqrt(math.log2(losses.v.size or 1)))


def _reduced(losses: Value, reduction: str, count: Any = None) -> Value:
    if reduction == "none":
        return losses
    return _cascade(losses) if reduction == "sum" else _cascade(losses) / (count or losses.v.size)


def _picked(
    scores: Value, target: Array, weight: Any, ignored: int, smoothing: float, reduction: str
) -> Value:
    classes, counted = scores.shape[1], target != ignored
    weight = scores.lift(np.ones(classes)) if weight is None else weight
    labels = np.where(counted, target, 0)
    weights = f.where(counted, weight[labels], 0)
    # An ignored sample is not read, so its NaN must not show.
    places = np.take_along_axis(scores.places, labels[:, None], 1)[:, 0]
    losses = -scores.take(np.where(counted, places, -1)) * weights
    if smoothing:
        spread = -(scores * weight.reshape(-1, *[1] * (target.ndim - 1))).sum(1)
        losses = losses * (1 - smoothing) + f.where(counted, spread, 0) * (smoothing / classes)
    return _reduced(losses, reduction, _cascade(weights))


def _cross_entropy(
    x: Value,
    target: Array,
    weight: Any,
    *,
    ignore_index: int = -100,
    label_smoothing: float = 0,
    reduction: str = "mean",
) -> Value:
    return _picked(f.log_softmax(x, 1), target, weight, ignore_index, label_smoothing, reduction)


def _soft_cross_entropy(x: Value, y: Value, *, reduction: str = "mean") -> Value:
    if not x.shape[1]:
        raise ValueError("there is no class")
    return _reduced(-(f.log_softmax(x, 1) * y).sum(1), reduction)


def _nll(x: Value, target: Array, weight: Any, *, ignore_index: int = -100, reduction: str = "mean") -> Value:
    return _picked(x, target, weight, ignore_index, 0, reduction)


def _labelled(draw: Any, sizes: Any, arguments: Any) -> list[Any]:
    x, target = draw.main(*sizes), draw.index(sizes[1], sizes[0], *sizes[2:])
    if "ignore_index" in arguments:
        target.reshape(-1)[1::3] = arguments["ignore_index"]
    return [x, target, draw.between(0.5, 2, sizes[1]) if arguments.get("weighted") else None]


def _probabilities(draw: Any, sizes: Any, arguments: Any) -> list[Any]:
    return [draw.main(*sizes), draw.between(0.03, 0.97, *sizes)]


def _huber(x: Value, y: Value, *, delta: float = 1.0, reduction: str = "mean") -> Value:
    size = f.absolute(x - y)
    return _reduced(f.where(size.v < delta, size * size * 0.5, (size - 0.5 * delta) * delta), reduction)


def _with_logits(x: Value, y: Value, *, reduction: str = "mean") -> Value:
    # Older releases take log(1 + e) in two steps, and so round at 1.
    return _reduced(((1 - y) * x + f.softplus(-x)).widened(2 * x.rules.step), reduction)


def _binary(p: Value, y: Value, *, reduction: str = "mean") -> Value:
    return _reduced(-(y * f.log(p) + (1 - y) * f.log(1 - p)), reduction)


def _kl(x: Value, y: Value, *, reduction: str) -> Value:
    return _reduced(y * f.log(y) - y * x, reduction, x.shape[0] if reduction == "batchmean" else None)


def _loss(name: str, module: str, operands: Any, reference: Any, differentiable: int = 1) -> Kernel:
    entries = named(f"F.{name} nn.{module}")
    return Kernel("any", operands, reference, entries, fused="never", differentiable=differentiable)


def _classification(name: str, module: str, reference: Any) -> Kernel:
    entries = {
        **named(f"F.{name}"),
        f"nn.{module}": lambda torch, x, target, weight, **arguments: getattr(torch.nn, module)(
            weight, **arguments
        )(x, target),
    }
    return Kernel(
        "Nx...", _labelled, reference, entries, fused="never", differentiable=1, options=("weighted",)
    )


KERNELS = {
    "cross_entropy": _classification("cross_entropy", "CrossEntropyLoss", _cross_entropy),
    "nll_loss": _classification("nll_loss", "NLLLoss", _nll),
    "soft_cross_entropy": _loss(
        "cross_entropy",
        "CrossEntropyLoss",
        _probabilities,
        _soft_cross_entropy,
    ),
    "mse_loss": _loss(
        "mse_loss",
        "MSELoss",
        two,
        lambda x, y, *, reduction="mean": _reduced((x - y) * (x - y), reduction),
        2,
    ),
    "l1_loss": _loss(
        "l1_loss", "L1Loss", two, lambda x, y, *, reduction="mean": _reduced(f.absolute(x - y), reduction), 2
    ),
    "huber_loss": _loss("huber_loss", "HuberLoss", two, _huber),
    "smooth_l1_loss": _loss(
        "smooth_l1_loss",
        "SmoothL1Loss",
        two,
        lambda x, y, *, beta=1.0, reduction="mean": _huber(x, y, delta=beta, reduction=reduction) / beta,
    ),
    "bce_with_logits": _loss(
        "binary_cross_entropy_with_logits", "BCEWithLogitsLoss", _probabilities, _with_logits
    ),
    "bce": _loss(
        "binary_cross_entropy",
        "BCELoss",
        lambda draw, sizes, arguments: [draw.between(0.03, 0.97, *sizes) for _ in "py"],
        _binary,
    ),
    "kl_div": _loss("kl_div", "KLDivLoss", _probabilities, _kl),
}
