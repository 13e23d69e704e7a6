"""One step of a fused optimiser, from the published update rule. The others call elementwise operators."""

from __future__ import annotations

from typing import Any

from ...kernels import functions as f
from ..formulas import Formula, Part, Reference, letters
from ..operands import NotAuditedError, Operand


def _adam(decoupled: bool) -> Reference:
    def reference(results: list[Operand], *operands: Any, **settings: Any) -> list[Formula]:
        *tensors, steps = operands
        if settings["grad_scale"] or settings["found_inf"]:
            raise NotAuditedError("it also unscales the gradients")
        axes, step = letters(results[0].ndim), float(steps.whole())

        def compute(part: Part) -> Any:
            p, g, mean, square, top = (part(own, axes) for own in tensors)
            rate, decay, eps = (part(settings[name]) for name in ("lr", "weight_decay", "eps"))
            # A fused kernel takes the differences from 1 itself, in its own precision.
            first, second = (
                part.value(settings[name]).widened(part.rules.work) for name in ("beta1", "beta2")
            )
            g = -g if settings["maximize"] else g
            p, g = (p * (1 - rate * decay), g) if decoupled else (p, g + p * decay)
            mean, square = mean * first + g * (1 - first), square * second + g * g * (1 - second)
            top = f.where(top.v > square.v, top, square) if settings["amsgrad"] else square
            deviation = f.sqrt(top / (1 - f.power(second, step))) + eps
            return p - mean / (1 - f.power(first, step)) * rate / deviation, mean, square, top

        written = [tensors[0], *tensors[2:]]
        return [Formula([(own and own.after, axes) for own in written], compute, fused=False)]

    return reference


REFERENCES: dict[str, Reference] = {"fused_adam": _adam(False), "fused_adamw": _adam(True)}
