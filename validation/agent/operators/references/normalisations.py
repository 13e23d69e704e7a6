"""Normalisations and softmax. A gradient is computed from the statistics that its call is given."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ...kernels import functions as f
from ...kernels.bounded import Value, gradients
from ...kernels.catalogue import KERNELS
from ...kernels.catalogue.normalisations import standardised, without_mean
from ..formulas import Formula, Part, Reference, letters
from ..operands import Operand


def _affine(y: Value, weight: Value | None, bias: Value | None) -> Value:
    y = y if weight is None else y * weight
    return y if bias is None else y + bias


def _of_input(gradient: Value, x: Value, mean: Value, scale: Value, axes: tuple[int, ...]) -> Value:
    """In the expanded form that kernels use. `scale` is the reciprocal of the deviation."""
    shift = gradient.mean(axes, keepdims=True)
    slope = (shift * mean - (gradient * x).mean(axes, keepdims=True)) * scale * scale * scale
    return gradient * scale + slope * x - slope * mean - shift * scale


def _of_parameters(gradient: Value, x: Value, mean: Value, scale: Value, shape: Sequence[int]) -> Any:
    weight, bias = Value(x.rules, np.ones(shape)), Value(x.rules, np.zeros(shape))
    return gradients(without_mean(x, mean) * scale * weight + bias, gradient, [weight, bias])


def _layer_norm(
    results: list[Operand], x: Operand, shape: list[int], weight: Any, bias: Any, eps: float
) -> Any:
    last = tuple(range(-len(shape), 0))
    axes = letters(x.ndim, *last)

    def compute(part: Part) -> Any:
        y, mean, variance = standardised(part(x, axes), last, eps)
        return _affine(y, part(weight, axes), part(bias, axes)), mean, 1 / f.sqrt(variance + eps)

    return [Formula([(result, axes) for result in results], compute)]


def _layer_norm_backward(results: list[Operand], *args: Any) -> Iterator[Formula]:
    gradient, x, shape, mean, scale, weight, _, _ = args
    width = math.prod(shape)
    gradient, x = gradient.reshape(-1, width), x.reshape(-1, width)
    mean, scale, weight = mean.reshape(-1, 1), scale.reshape(-1, 1), weight and weight.reshape(-1)

    def of_input(part: Part) -> Value:
        flowing = _affine(part(gradient, "r."), part(weight, "."), None)
        return _of_input(flowing, part(x, "r."), part(mean, "r."), part(scale, "r."), (1,))

    def of_parameters(part: Part) -> Any:
        flowing, own = part(gradient, ".c"), part(x, ".c")
        return _of_parameters(flowing, own, part(mean, ".."), part(scale, ".."), own.shape[1:])

    yield Formula([(results[0] and results[0].reshape(-1, width), "r.")], of_input, fused=False)
    parameters = [(own and own.reshape(-1), "c") for own in results[1:]]
    yield Formula(parameters, of_parameters, fused=False, reads=x.shape[0])


def _rms_norm(results: list[Operand], x: Operand, shape: list[int], weight: Any, eps: float | None) -> Any:
    last = tuple(range(-len(shape), 0))
    axes = letters(x.ndim, *last)
    least = float(np.finfo("float64" if x.dtype == "float64" else "float32").eps) if eps is None else eps

    def compute(part: Part) -> Value:
        own = part(x, axes)
        y = (own / f.sqrt((own * own).mean(last, keepdims=True) + least)).stored()
        return _affine(y, part(weight, axes), None)

    return [Formula([(results[0], axes)], compute)]


def _batch_norm(results: list[Operand], x: Operand, weight: Any, bias: Any, *args: Any) -> list[Formula]:
    *running, training, momentum, eps = args
    mean, variance = running or (None, None)
    others = (0, *range(2, x.ndim))
    axes = letters(x.ndim, *others) if training else letters(x.ndim)

    def compute(part: Part) -> Any:
        own, none = part(x, axes), part.value(np.zeros(len(part.places("b"))))
        statistics = (none if each is None else part(each, "b") for each in (mean, variance))
        parameters = part(weight, "b"), part(bias, "b")
        settings = {"training": training, "momentum": float(momentum), "eps": eps}
        y, *updated = KERNELS["batch_norm"].reference(own, *parameters, *statistics, **settings)
        if not training:
            return y
        _, seen_mean, seen_variance = standardised(own, others, eps)
        return y, *updated, seen_mean, 1 / f.sqrt(seen_variance + eps)

    kept = [mean and mean.after, variance and variance.after, *results[1:3]] if training else []
    return [Formula([(results[0], axes), *((own, "b") for own in kept)], compute, fused=False)]


def _batch_norm_backward(results: list[Operand], gradient: Operand, x: Operand, *args: Any) -> list[Formula]:
    weight, running_mean, running_variance, saved_mean, saved_scale, training, eps = args[:7]
    others = (0, *range(2, x.ndim))
    axes, shape = letters(x.ndim, *others), (-1, *[1] * (x.ndim - 2))

    def compute(part: Part) -> Any:
        def by_channel(operand: Operand) -> Any:
            return part(operand, "b").reshape(*shape)

        flowing, own = part(gradient, axes), part(x, axes)
        mean = by_channel(saved_mean if training else running_mean)
        scale = by_channel(saved_scale) if training else 1 / f.sqrt(by_channel(running_variance) + eps)
        of_input = _of_input(flowing, own, mean, scale, others) if training else flowing * scale
        of_parameters = _of_parameters(flowing, own, mean, scale, mean.shape)
        return _affine(of_input, weight and by_channel(weight), None), *of_parameters

    stated = [(results[0], axes), (results[1], "b"), (results[2], "b")]
    return [Formula(stated, compute, fused=False, reads=x.size // x.shape[1])]


def _cudnn_batch_norm_backward(results: list[Operand], x: Operand, gradient: Operand, *args: Any) -> Any:
    *statistics, eps, _ = args
    return _batch_norm_backward(results, gradient, x, *statistics, True, eps)


def _group_norm(results: list[Operand], x: Operand, weight: Any, bias: Any, *args: Any) -> list[Formula]:
    *_, groups, eps = args
    axes = "ng" + "." * (x.ndim - 1)

    def compute(part: Part) -> Any:
        own = part(x.split(1, groups), axes)
        samples, picked = own.shape[:2]
        parameters = (each and part(each.split(0, groups), "g.") for each in (weight, bias))
        by_channel = own.reshape(samples, picked * own.shape[2], -1)
        y = KERNELS["group_norm"].reference(by_channel, *parameters, groups=picked, eps=eps)
        _, mean, variance = standardised(own.reshape(samples, picked, -1), (2,), eps)
        return y, mean, 1 / f.sqrt(variance + eps)

    return [Formula([(results[0].split(1, groups), axes), (results[1], "ng"), (results[2], "ng")], compute)]


def _group_norm_backward(results: list[Operand], *args: Any) -> Iterator[Formula]:
    gradient, x, mean, scale, weight, samples, channels, size, groups, _ = args
    shape = samples, groups, channels // groups, size
    operands = [gradient.reshape(*shape), x.reshape(*shape)]
    operands += [own.reshape(samples, groups, 1, 1) for own in (mean, scale)]

    def of_input(part: Part) -> Value:
        flowing, own, mean, scale = (part(each, "ng..") for each in operands)
        flowing = _affine(flowing, weight and part(weight.reshape(groups, -1, 1), "g.."), None)
        return _of_input(flowing, own, mean, scale, (2, 3))

    def of_parameters(part: Part) -> Any:
        flowing, own, mean, scale = (part(each, ".gc.") for each in operands)
        return _of_parameters(flowing, own, mean, scale, (*own.shape[1:3], 1))

    yield Formula([(results[0] and results[0].reshape(*shape), "ng..")], of_input, fused=False)
    parameters = [(own and own.split(0, groups), "gc") for own in results[1:]]
    yield Formula(parameters, of_parameters, fused=False, reads=samples * size)


def _along(formula: Any, operands: int = 1) -> Reference:
    def reference(results: list[Operand], *args: Any) -> list[Formula]:
        dim = args[operands]
        axes = letters(results[0].ndim, dim)

        def compute(part: Part) -> Any:
            return formula(*(part(own, axes) for own in args[:operands]), dim)

        return [Formula([(results[0], axes)], compute)]

    return reference


def _safe_softmax(x: Value, dim: int) -> Value:
    return f.where(np.isneginf(x.v).all(dim, keepdims=True), 0, f.softmax(x, dim))


def _softmax_backward(gradient: Value, y: Value, dim: int) -> Value:
    """torch on CUDA stores these products, and then subtracts each one's share of their sum."""
    products = (gradient * y).stored()
    return products - y * products.sum(dim, keepdims=True)


def _log_softmax_backward(gradient: Value, y: Value, dim: int) -> Value:
    return gradient - f.exp(y) * gradient.sum(dim, keepdims=True)


def _weight_norm(results: list[Operand], direction: Operand, length: Operand, dim: int) -> list[Formula]:
    others = tuple(axis for axis in range(direction.ndim) if axis != dim)
    axes = letters(direction.ndim, *others)

    def compute(part: Part) -> Any:
        own = part(direction, axes)
        return own * (part(length, axes) / f.sqrt((own * own).sum(others, keepdims=True)))

    return [Formula([(results[0], axes)], compute, fused=False)]


REFERENCES: dict[str, Reference] = {
    "native_layer_norm": _layer_norm,
    "native_layer_norm_backward": _layer_norm_backward,
    "fused_rms_norm": _rms_norm,
    **dict.fromkeys(("native_batch_norm", "native_batch_norm_legit", "cudnn_batch_norm"), _batch_norm),
    "native_batch_norm_legit_no_training": lambda results, *args: _batch_norm(
        results, *args[:5], False, *args[5:]
    ),
    "native_batch_norm_backward": _batch_norm_backward,
    "cudnn_batch_norm_backward": _cudnn_batch_norm_backward,
    "native_group_norm": _group_norm,
    "native_group_norm_backward": _group_norm_backward,
    "weight_norm_interface": _weight_norm,
    "softmax": _along(f.softmax),
    "safe_softmax": _along(_safe_softmax),
    "log_softmax": _along(f.log_softmax),
    "softmax_backward_data": _along(_softmax_backward, 2),
    "log_softmax_backward_data": _along(_log_softmax_backward, 2),
}
