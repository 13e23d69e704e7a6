"""A few optimiser steps on one parameter, from the published update rules."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from .. import functions as f
from ..bounded import Value
from .kernel import Kernel

STEPS = 4


def _operands(draw: Any, sizes: Any, arguments: Any) -> list[Any]:
    """The values are the gradients'. They shrink, so that a running maximum differs from the latest."""
    return [draw.other(*sizes), *(draw.form.round(draw.main(*sizes) / 2**step) for step in range(STEPS))]


def _sgd(
    p: Value,
    *gradients: Value,
    lr: float,
    momentum: float = 0,
    dampening: float = 0,
    weight_decay: float = 0,
    nesterov: bool = False,
    fused: bool = False,
) -> Value:
    velocity = None
    for g in gradients:
        g = g + p * weight_decay
        velocity = g if velocity is None or not momentum else velocity * momentum + g * (1 - dampening)
        p = p - (g + velocity * momentum if nesterov else velocity) * lr
    return p


def _adam(decoupled: bool) -> Any:
    def reference(
        p: Value,
        *gradients: Value,
        lr: float,
        betas: Sequence[float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0.01 if decoupled else 0,
        amsgrad: bool = False,
        fused: bool = False,
    ) -> Value:
        mean = square = top = p.lift(0)
        for step, g in enumerate(gradients, 1):
            p, g = (p * (1 - lr * weight_decay), g) if decoupled else (p, g + p * weight_decay)
            # A fused kernel takes these differences from 1 itself, in its own precision.
            first, second = (p.lift(beta).widened(p.rules.work) for beta in betas) if fused else betas
            mean, square = mean * first + g * (1 - first), square * second + g * g * (1 - second)
            top = f.where(top.v > square.v, top, square) if amsgrad else square
            corrections = [1 - math.prod([beta] * step) for beta in (first, second)]
            p = p - mean / corrections[0] * lr / (f.sqrt(top / corrections[1]) + eps)
        return p

    return reference


def _rmsprop(
    p: Value, *gradients: Value, lr: float, alpha: float = 0.99, eps: float = 1e-8, momentum: float = 0
) -> Value:
    square = velocity = p.lift(0)
    for g in gradients:
        square = square * alpha + g * g * (1 - alpha)
        velocity = velocity * momentum + g / (f.sqrt(square) + eps)
        p = p - velocity * lr
    return p


def _adagrad(p: Value, *gradients: Value, lr: float, eps: float = 1e-10) -> Value:
    squares = p.lift(0)
    for g in gradients:
        squares = squares + g * g
        p = p - g / (f.sqrt(squares) + eps) * lr
    return p


def _optimiser(name: str, reference: Any) -> Kernel:
    def entry(foreach: bool | None) -> Any:
        def call(torch: Any, p: Any, *gradients: Any, **arguments: Any) -> Any:
            p = torch.nn.Parameter(p.clone())
            how = {} if arguments.get("fused") else {"foreach": foreach}
            optimiser = getattr(torch.optim, name)([p], **arguments, **how)
            for gradient in gradients:
                p.grad = torch.empty_like(p).copy_(gradient)
                optimiser.step()
            return p

        return call

    entries = {f"torch.optim.{name}(foreach={foreach})": entry(foreach) for foreach in (False, True)}
    return Kernel("any", _operands, reference, entries, fused="never", differentiable=0)


def _clip(p: Value, g: Value, *others: Value, max_norm: float) -> Value:
    return g * f.clamp(max_norm / (f.sqrt((g * g).sum()) + 1e-6), None, 1)


def _call_clip(torch: Any, p: Any, g: Any, *others: Any, max_norm: float) -> Any:
    p = torch.nn.Parameter(p.clone())
    p.grad = torch.empty_like(p).copy_(g)
    torch.nn.utils.clip_grad_norm_([p], max_norm)
    return p.grad


KERNELS = {
    "sgd": _optimiser("SGD", _sgd),
    "adam": _optimiser("Adam", _adam(False)),
    "adamw": _optimiser("AdamW", _adam(True)),
    "rmsprop": _optimiser("RMSprop", _rmsprop),
    "adagrad": _optimiser("Adagrad", _adagrad),
    "clip_grad_norm": Kernel(
        "any", _operands, _clip, {"clip_grad_norm_()": _call_clip}, fused="never", differentiable=0
    ),
}
