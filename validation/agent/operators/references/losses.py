"""Losses and their gradients."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ...kernels import functions as f
from ...kernels.bounded import Value, gradients
from ...kernels.catalogue import KERNELS
from ..formulas import Formula, Part, Reference, letters, whole_result
from ..operands import NotAuditedError, Operand

_REDUCTIONS = ("none", "mean", "sum")


def _whole(part: Part, operand: Any) -> Any:
    return operand and part.value(operand.whole())


def _targets(target: Operand, weight: Any, ignored: int) -> tuple[Any, Any]:
    """Each target's class and weight. One that is ignored has none."""
    classes = target.whole()
    counted = classes != ignored
    classes = np.where(counted, classes, 0)
    return classes, np.where(counted, 1.0 if weight is None else weight.whole()[classes], 0)


def _nll(
    results: list[Operand], x: Operand, target: Operand, weight: Any, reduction: int, ignored: int
) -> Any:
    x, target = (x, target) if x.ndim > 1 else (x.reshape(1, -1), target.reshape(1))

    def compute(part: Part) -> Any:
        # Only the targets' classes are read, since a language model has a great many others.
        classes, _ = _targets(target, weight, ignored)
        present, places = np.unique(classes, return_inverse=True)
        scores = part(x, ".c" + "." * (x.ndim - 2), c=present)
        renumbered = np.where(target.whole() == ignored, -1, places.reshape(classes.shape))
        weights = weight and part(weight, "c", c=present)
        settings = {"ignore_index": -1, "reduction": _REDUCTIONS[reduction]}
        loss = KERNELS["nll_loss"].reference(scores, renumbered, weights, **settings)
        total = part.value(_targets(target, weight, ignored)[1]).sum()
        return loss, total.widened(total.v * part.rules.store * np.log2(target.size + 1) ** 0.5)

    stated = [(results[0], "." * results[0].ndim), (results[1] if reduction == 1 else None, "")]
    return [Formula(stated, compute, fused=False)]


def _nll_backward(results: list[Operand], gradient: Operand, x: Operand, target: Operand, *args: Any) -> Any:
    weight, reduction, ignored, total = args
    result = results[0] if x.ndim > 1 else results[0].reshape(1, -1)
    classes, weights = (
        own.reshape(result.shape[0], 1, *result.shape[2:]) for own in _targets(target, weight, ignored)
    )
    axes = "n" + "." * (result.ndim - 1)

    def compute(part: Part) -> Any:
        rows = part.places("n")
        flowing = _whole(part, gradient)
        flowing = flowing.reshape(*weights.shape)[rows] if reduction == 0 else flowing
        each = -(flowing / _whole(part, total) if reduction == 1 else flowing) * weights[rows]
        at_target = np.arange(result.shape[1]).reshape(-1, *[1] * (result.ndim - 2)) == classes[rows]
        return f.where(at_target & (weights[rows] != 0), each, 0)

    return [Formula([(result, axes)], compute, fused=False)]


def _loss(name: str, *settings: str) -> Callable[..., Value]:
    """It takes the prediction, the target, the reduction's number and then its own settings."""

    def formula(x: Value, target: Value, reduction: int, *values: float) -> Any:
        stated = dict(zip(settings, map(float, values)))
        return KERNELS[name].reference(x, target, reduction=_REDUCTIONS[reduction], **stated)

    return formula


def _forward(formula: Callable[..., Value]) -> Reference:
    def reference(results: list[Operand], x: Operand, target: Operand, *args: Any) -> list[Formula]:
        if results[0].ndim:
            axes = letters(results[0].ndim)
            stated = [(results[0], axes)]
            return [Formula(stated, lambda part: formula(part(x, axes), part(target, axes), *args), False)]
        return whole_result(
            results[0], lambda part: formula(_whole(part, x), _whole(part, target), *args), x.size
        )

    return reference


def _backward(formula: Callable[..., Value]) -> Reference:
    def reference(results: list[Operand], gradient: Operand, x: Operand, target: Operand, *args: Any) -> Any:
        axes = letters(results[0].ndim)

        def compute(part: Part) -> Value:
            own, flowing = part(x, axes), part(gradient, axes)
            flowing = flowing / float(x.size) if args[0] == 1 else flowing
            return gradients(
                formula(own, part(target, axes), 0, *args[1:]), flowing.expand(own.shape), [own]
            )[0]

        return [Formula([(results[0], axes)], compute, fused=False)]

    return reference


def _with_logits(results: list[Operand], x: Operand, target: Operand, *args: Any) -> Any:
    *weights, reduction = args
    if any(weights):
        raise NotAuditedError("its weights have no reference")
    return _forward(_loss("bce_with_logits"))(results, x, target, reduction)


_LOSSES = {
    "mse_loss": _loss("mse_loss"),
    "huber_loss": _loss("huber_loss", "delta"),
    "smooth_l1_loss": _loss("smooth_l1_loss", "beta"),
}
REFERENCES: dict[str, Reference] = {
    **dict.fromkeys(("nll_loss_forward", "nll_loss2d_forward"), _nll),
    **dict.fromkeys(("nll_loss_backward", "nll_loss2d_backward"), _nll_backward),
    **{name: _forward(formula) for name, formula in _LOSSES.items()},
    **{f"{name}_backward": _backward(formula) for name, formula in _LOSSES.items()},
    "binary_cross_entropy_with_logits": _with_logits,
}
