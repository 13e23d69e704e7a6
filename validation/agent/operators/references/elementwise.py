"""Operators whose every element depends only on the operands' elements in its place."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from ...kernels import functions as f
from ...kernels.bounded import Value, gradients
from ...kernels.catalogue import KERNELS
from ...kernels.formats import FORMATS
from ..formulas import Formula, Part, PartlyDefined, Reference, letters
from ..operands import PRECISIONS, NotAuditedError, Operand

_SAME_AS_CATALOGUE = (
    *(
        "neg",
        "floor",
        "ceil",
        "trunc",
        "round",
        "sign",
        "exp",
        "expm1",
        "exp2",
        "log",
        "log1p",
        "log2",
    ),
    *("log10", "sqrt", "rsqrt", "reciprocal", "sin", "cos", "tan", "sinh", "cosh", "tanh", "asin", "acos"),
    *("atan", "asinh", "atanh", "atan2", "erf", "erfc", "sigmoid", "relu", "gelu", "silu", "mish", "isnan"),
    *("hardsigmoid", "hardswish", "maximum", "minimum", "mul", "lerp", "logaddexp"),
)


def _promoted(part: Part, operand: Any, result: Operand) -> Any:
    """An operand that the result's type cannot hold may be rounded to it first."""
    if not isinstance(operand, Operand):
        return part(operand) if isinstance(operand, (int, float)) else operand
    value = part(operand, letters(result.ndim))
    exact = operand.dtype in (result.dtype, "bool") or not result.is_float
    return value if exact or operand.dtype in ("float16", "bfloat16") else value.stored()


def elementwise(formula: Callable[..., Any], operands: int | None = None, fused: bool = True) -> Reference:
    """The first `operands` arguments, by default all that have no name, come as values."""

    def reference(results: list[Operand], *args: Any, **settings: Any) -> list[Formula]:
        def compute(part: Part) -> Any:
            values = [_promoted(part, own, results[0]) for own in args[:operands]]
            return formula(*values, *args[len(values) :], **settings)

        return [Formula([(results[0], letters(results[0].ndim))], compute, fused)]

    return reference


def _catalogue(name: str) -> Callable[..., Any]:
    return KERNELS[name].reference


def _gradient(formula: Callable[..., Value]) -> Reference:
    def backward(gradient: Value, x: Value, *args: Any, **settings: Any) -> Value:
        return gradients(formula(x, *args, **settings), gradient, [x])[0]

    return elementwise(backward, 2, fused=False)


def _at_kinks(formula: Callable[..., Value], *kinks: float) -> Reference:
    """At a kink the gradient is a convention, which releases have changed."""

    def backward(gradient: Value, x: Value) -> PartlyDefined:
        return PartlyDefined(gradients(formula(x), gradient, [x])[0], np.isin(x.v, kinks))

    return elementwise(backward, fused=False)


def _scaled(x: Value, factor: float) -> Value:
    return x if factor == 1 else x * float(factor)


def _rounded_quotient(a: Value, b: Value, whole: Callable[[Any], Any]) -> PartlyDefined:
    """Just beside a whole number, the quotient's own rounding decides."""
    quotient = a / b
    distance = np.abs(quotient.v - np.rint(quotient.v))
    beside = (distance <= 4 * quotient.error) & ((distance > 0) | (b.error > 0))
    return PartlyDefined(whole(quotient.v), beside)


def _divide(a: Value, b: Value, rounding_mode: str | None = None) -> Any:
    if rounding_mode is None:
        return a / b
    return _rounded_quotient(a, b, np.floor if rounding_mode == "floor" else np.trunc)


def _remainder(a: Value, b: Value, whole: Callable[[Any], Any]) -> PartlyDefined:
    quotient = _rounded_quotient(a, b, whole)
    return PartlyDefined(
        a - b * quotient.value, quotient.undefined | (np.abs(a.v) >= 2.0**53) | np.isinf(b.v)
    )


def _power(results: list[Operand], base: Any, exponent: Any) -> Any:
    def of_values(x: Value, y: Value) -> Value:
        power = x.v**y.v
        slopes = x.times_error(power * y.v / x.v), y.times_error(power * np.log(np.abs(x.v) + (x.v == 0)))
        carried = [np.nan_to_num(slope, posinf=0) for slope in slopes if slope is not None]
        return x.result(power, [np.abs(power) * f.FUNCTION_ROUNDOFFS * x.rules.work, *carried])

    if isinstance(exponent, Operand):
        return elementwise(of_values, fused=False)(results, base, exponent)
    return elementwise(f.power, 1, fused=False)(results, base, exponent)


def _clamp(x: Value, low: Value | None = None, high: Value | None = None) -> Value:
    limited = x.v if low is None else np.maximum(x.v, low.v)
    return x.lift(limited if high is None else np.minimum(limited, high.v))


def _elu(x: Value, alpha: float, scale: float, input_scale: float) -> Value:
    return f.where(x.v > 0, x, _catalogue("elu")(_scaled(x, input_scale), alpha=float(alpha))) * float(scale)


def _elu_backward(results: list[Operand], gradient: Operand, *settings: Any) -> Any:
    alpha, scale, input_scale, is_result, x = settings

    def from_result(gradient: Value, y: Value) -> Value:
        return gradient * f.where(y.v > 0, float(scale), (y + float(alpha * scale)) * float(input_scale))

    if is_result:
        return elementwise(from_result, fused=False)(results, gradient, x)
    return _gradient(_elu)(results, gradient, x, alpha, scale, input_scale)


def _leaky_relu(x: Value, slope: float, *_: Any) -> Value:
    return f.where(x.v > 0, x, x * float(slope))


def _softplus(x: Value, beta: float, threshold: float) -> Any:
    return _catalogue("softplus")(x, beta=float(beta), threshold=threshold)


def _comparison(compare: Callable[[Any, Any], Any]) -> Reference:
    def reference(results: list[Operand], a: Any, b: Any) -> Any:
        dtypes = [own.dtype for own in (a, b) if isinstance(own, Operand)]
        floats = [dtype for dtype in PRECISIONS if dtype in dtypes] or (
            ["float32"] if isinstance(b, float) else []
        )

        def formula(x: Value, y: Value) -> Any:
            if not floats:
                return PartlyDefined(compare(x.v, y.v), np.minimum(np.abs(x.v), np.abs(y.v)) >= 2.0**53)
            if dtypes == floats * 2:
                return compare(x.v, y.v)
            # A number may be rounded to the other operand's type before it is compared.
            form = FORMATS[PRECISIONS[floats[-1]]]
            return PartlyDefined(compare(x.v, y.v), (form.round(x.v) == form.round(y.v)) & (x.v != y.v))

        return elementwise(formula)(results, a, b)

    return reference


def _on_bits(function: Callable[..., Any]) -> Reference:
    def reference(results: list[Operand], *args: Any) -> list[Formula]:
        axes = letters(results[0].ndim)

        def compute(part: Part) -> Any:
            return function(*(part.array(own, axes) if isinstance(own, Operand) else own for own in args))

        return [Formula([(results[0], axes)], compute)]

    return reference


def _copy(results: list[Operand], source: Any, *_: Any) -> list[Formula]:
    result, axes = results[0], letters(results[0].ndim)
    # A cast to 16 bits may go by way of fp32, and so round twice.
    twice = result.dtype in ("float16", "bfloat16") and getattr(source, "dtype", "") != result.dtype

    def compute(part: Part) -> Value:
        value: Value = part.value(part.array(source, axes) if isinstance(source, Operand) else source)
        return value.widened(np.abs(value.v) * part.rules.work) if twice else value

    return [Formula([(result, axes)], compute)]


def _constant(value: float) -> Reference:
    return lambda results, *_: _copy(results, value)


def _arange(results: list[Operand], *ends: float) -> list[Formula]:
    start, step = (0, 1) if len(ends) == 1 else (ends[0], ends[2] if len(ends) > 2 else 1)

    def compute(part: Part) -> Any:
        return part(start) + part(step) * part.places("a")

    return [Formula([(results[0], "a")], compute, fused=False)]


def _triangle(keeps: Callable[[Any, Any], Any]) -> Reference:
    def reference(results: list[Operand], x: Operand, diagonal: int) -> list[Formula]:
        axes = letters(x.ndim)

        def compute(part: Part) -> Any:
            offsets = part.places(axes[-1]) - part.places(axes[-2])[:, None]
            return np.where(keeps(offsets, diagonal), part.array(x, axes), 0)

        return [Formula([(results[0], axes)], compute)]

    return reference


def _nan_to_num(results: list[Operand], x: Operand, nan: Any, high: Any, low: Any) -> Any:
    largest = FORMATS[PRECISIONS[x.dtype]].largest
    high, low = largest if high is None else high, -largest if low is None else low
    return _on_bits(functools.partial(np.nan_to_num, nan=nan or 0, posinf=high, neginf=low))(results, x)


def _dropout(results: list[Operand], x: Operand, share: float, train: bool | None) -> Any:
    """Given the mask that it returns. The library tests how masks are drawn."""
    if train is False or share == 1:
        raise NotAuditedError("it drops nothing, or everything")
    return elementwise(lambda x, mask: x * mask * (1 / (1 - share)), fused=False)(results, x, results[1])


def _glu(results: list[Operand], x: Operand, dim: int) -> list[Formula]:
    axes = letters(x.ndim, dim)
    return [Formula([(results[0], axes)], lambda part: _catalogue("glu")(part(x, axes), dim=dim))]


def _glu_backward(results: list[Operand], gradient: Operand, x: Operand, dim: int) -> list[Formula]:
    axes = letters(x.ndim, dim)

    def compute(part: Part) -> Value:
        own = part(x, axes)
        return gradients(_catalogue("glu")(own, dim=dim), part(gradient, axes), [own])[0]

    return [Formula([(results[0], axes)], compute, fused=False)]


def _prelu_backward(results: list[Operand], *operands: Operand) -> list[Formula]:
    axes = letters(results[0].ndim)

    def compute(part: Part) -> Any:
        gradient, x, weight = (part(own, axes) for own in operands)
        return f.where(x.v > 0, gradient, gradient * weight), f.where(x.v > 0, 0, gradient * x)

    return [Formula([(result, axes) for result in results], compute, fused=False)]


def _unfused(formula: Callable[..., Any], operands: int | None = None) -> Reference:
    return elementwise(formula, operands, fused=False)


REFERENCES: dict[str, Reference] = {
    **{
        name: elementwise(_catalogue(name), fused=KERNELS[name].fused != "never")
        for name in _SAME_AS_CATALOGUE
    },
    "add": _unfused(lambda a, b, alpha=1: a + _scaled(b, alpha), 2),
    "sub": _unfused(lambda a, b, alpha=1: a - _scaled(b, alpha), 2),
    "rsub": _unfused(lambda a, b, alpha=1: b - _scaled(a, alpha), 2),
    "div": _unfused(_divide),
    "floor_divide": _unfused(functools.partial(_divide, rounding_mode="floor")),
    "remainder": _unfused(functools.partial(_remainder, whole=np.floor)),
    "fmod": _unfused(functools.partial(_remainder, whole=np.trunc)),
    "addcmul": _unfused(lambda a, b, c, value=1: a + b * float(value) * c, 3),
    "addcdiv": _unfused(lambda a, b, c, value=1: a + b * float(value) / c, 3),
    "pow": _power,
    "sgn": elementwise(_catalogue("sign")),
    "clamp": elementwise(_clamp),
    "clamp_min": elementwise(_clamp),
    "clamp_max": elementwise(lambda x, high: _clamp(x, None, high)),
    "hardtanh": elementwise(_clamp),
    "elu": elementwise(_elu, 1),
    "celu": elementwise(lambda x, alpha: _catalogue("celu")(x, alpha=float(alpha)), 1),
    "leaky_relu": elementwise(_leaky_relu, 1),
    "prelu_kernel": elementwise(_catalogue("prelu")),
    "softplus": elementwise(_softplus, 1),
    "log_sigmoid_forward": elementwise(_catalogue("logsigmoid")),
    "glu": _glu,
    "native_dropout": _dropout,
    # Gradients
    **{f"{name}_backward": _gradient(_catalogue(name)) for name in ("gelu", "silu", "mish")},
    **{f"{name}_backward": _at_kinks(_catalogue(name), -3, 3) for name in ("hardsigmoid", "hardswish")},
    "glu_backward": _glu_backward,
    "prelu_kernel_backward": _prelu_backward,
    "elu_backward": _elu_backward,
    "leaky_relu_backward": _gradient(_leaky_relu),
    "softplus_backward": _gradient(_softplus),
    "tanh_backward": _unfused(lambda gradient, y: gradient * (1 - y * y)),
    "sigmoid_backward": _unfused(lambda gradient, y: gradient * (1 - y) * y),
    "threshold_backward": elementwise(lambda gradient, x, low: f.where(x.v <= low, 0, gradient), 2),
    "hardtanh_backward": elementwise(
        lambda gradient, x, low, high: PartlyDefined(
            f.where((x.v <= low) | (x.v >= high), 0, gradient), np.isnan(x.v)
        ),
        2,
    ),
    "native_dropout_backward": _unfused(lambda gradient, mask, scale: gradient * mask * scale),
    # Truth values and choices
    **{name: _comparison(getattr(operator, name)) for name in ("eq", "ne", "lt", "le", "gt", "ge")},
    **{f"logical_{name}": _on_bits(getattr(np, f"logical_{name}")) for name in ("and", "or", "xor", "not")},
    **{f"bitwise_{name}": _on_bits(getattr(np, f"bitwise_{name}")) for name in ("and", "or", "xor", "not")},
    **{name: _on_bits(getattr(np, name)) for name in ("isinf", "isposinf", "isneginf")},
    "where": elementwise(lambda mask, a, b: f.where(mask.v != 0, a, b)),
    "masked_fill": elementwise(lambda x, mask, value: f.where(mask.v != 0, value, x)),
    "nan_to_num": _nan_to_num,
    "tril": _triangle(operator.le),
    "triu": _triangle(operator.ge),
    # Copies, casts and constants
    **dict.fromkeys(("clone", "to_copy", "scalar_tensor"), _copy),
    **dict.fromkeys(("copy", "fill", "full", "full_like"), lambda results, _, x, *rest: _copy(results, x)),
    "new_full": lambda results, like, size, value: _copy(results, value),
    **dict.fromkeys(("zero", "zeros", "zeros_like", "new_zeros"), _constant(0)),
    **dict.fromkeys(("ones", "ones_like", "new_ones"), _constant(1)),
    "arange": _arange,
}
