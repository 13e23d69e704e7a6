"""Arithmetic, elementary functions and activations."""

from __future__ import annotations

import math
import operator
from typing import Any

import numpy as np

from .. import functions as f
from ..bounded import Value
from .kernel import Kernel, named, one, two, usual


def _pair(draw: Any, sizes: Any, arguments: Any) -> list[Any]:
    """`other` is the second operand's shape, where it is broadcast."""
    return [draw.main(*sizes), draw.other(*arguments.get("other", sizes))]


def _divisible(draw: Any, sizes: Any, arguments: Any) -> list[Any]:
    x, y = _pair(draw, sizes, arguments)
    return [x, np.where(np.abs(y) < 2.0**-6, 1.0, y)]


def _off_kinks(draw: Any, sizes: Any, arguments: Any) -> list[Any]:
    """At a kink the gradient is a convention, which releases have changed."""
    x = draw.main(*sizes)
    return [np.where(np.isin(np.abs(x), (0, 0.5, 1, 2, 3, 6)), 0.75, x)]


def _three(draw: Any, sizes: Any, arguments: Any) -> list[Any]:
    return [draw.main(*sizes), draw.other(*sizes), draw.between(0.25, 1, *sizes)]


def _binary(name: str, symbol: str, reference: Any, operands: Any = _pair) -> Kernel:
    entries = usual(name, f"operator.{symbol} Tensor.{name}_ operator.i{symbol} torch.{name}(out=)")
    return Kernel(
        "any", operands, reference, entries, exact="always", fused="never", options=("other",), narrow=(0, 1)
    )


def _unary(name: str, reference: Any, more: str = "", exact: str | None = None) -> Kernel:
    return Kernel("any", one, lambda x: reference(x), usual(name, f"Tensor.{name}_ {more}"), exact=exact)


def _stepped(name: str, function: Any) -> Kernel:
    entries = usual(name, f"Tensor.{name}_")
    return Kernel("any", one, lambda x: x.lift(function(x.v)), entries, exact="always", differentiable=0)


def _activation(name: str, module: str, reference: Any, in_place: bool = True, operands: Any = one) -> Kernel:
    more = f"F.{name}(inplace=True)" if in_place else ""
    return Kernel("any", operands, reference, named(f"F.{name} nn.{module} {more}"))


def _compared(name: str) -> Kernel:
    def operands(draw: Any, sizes: Any, arguments: Any) -> list[Any]:
        x = draw.main(*sizes)
        return [x, np.where(draw.mask(*sizes), draw.main(*sizes), x)]

    entries, compare = usual(name, f"operator.{name}"), getattr(operator, name)
    return Kernel(
        "any",
        operands,
        lambda a, b: compare(a.v, b.v),
        entries,
        exact="always",
        differentiable=0,
        narrow=(0, 1),
    )


def _extreme(a: Value, b: Value, wins: Any) -> Value:
    return f.where(wins(a.v, b.v), a, f.where(wins(b.v, a.v), b, a * 0.5 + b * 0.5))


def _gelu(x: Value, *, approximate: str = "none") -> Value:
    if approximate == "tanh":
        return x * 0.5 * (1 + f.tanh((x + x * x * x * 0.044715) * math.sqrt(2 / math.pi)))
    return x * 0.5 * (1 + f.erf(x * math.sqrt(0.5)))


def _elu(x: Value, *, alpha: float = 1.0) -> Value:
    return f.where(x.v > 0, x, (f.exp(f.clamp(x, None, 0)) - 1) * alpha)


def _softplus(x: Value, *, beta: float = 1, threshold: float = 20) -> Value:
    return f.where(x.v * beta > threshold, x, f.softplus(x * beta) / beta)


def _hardsigmoid(x: Value) -> Value:
    y = f.where(x.v <= -3, 0, f.where(x.v >= 3, 1, (x + 3) / 6))
    # In fp64 too, torch's kernels hold one sixth in single precision.
    return y.moved(lambda same: same, lambda g: g.widened(np.abs(g.v) * 2.0**-24)).widened(
        np.abs(y.v) * 2.0**-24
    )


def _glu(x: Value, *, dim: int = -1) -> Value:
    if x.shape[dim] % 2:
        raise ValueError("the axis cannot be halved")
    x, half = x.swap(dim, -1), x.shape[dim] // 2
    return (x[..., :half] * f.sigmoid(x[..., half:])).swap(dim, -1)


def _with_scalar(torch: Any, x: Any, *, scalar: float) -> Any:
    return x + scalar, scalar - x, x * scalar, x / scalar


def _lerp(a: Value, b: Value, weight: Value) -> Value:
    return a + weight * (b - a)


def _remainder(a: Value, b: Value) -> Value:
    return a.lift(np.remainder(a.v, b.v))


def _inside(name: str, reference: Any) -> Kernel:
    return Kernel(
        "any",
        lambda draw, sizes, arguments: [draw.between(-0.97, 0.97, *sizes)],
        lambda x: reference(x),
        usual(name),
    )


def _atan2(a: Value, b: Value) -> Value:
    angle = np.arctan2(a.v, b.v)
    return a.result(angle, [np.abs(angle) * f.FUNCTION_ROUNDOFFS * a.rules.work])


def _bitwise(name: str) -> Kernel:
    def reference(a: Value, b: Value) -> Value:
        return a.lift(getattr(np, f"bitwise_{name}")(a.v.astype(np.int64), b.v.astype(np.int64)))

    return Kernel("any", two, reference, usual(f"bitwise_{name}"), exact="always", differentiable=0)


_sinh: Any = f.elementary(np.sinh, lambda x, y: _cosh(x))
_cosh: Any = f.elementary(np.cosh, lambda x, y: _sinh(x))

KERNELS = {
    "add": _binary("add", "add", lambda a, b: a + b),
    "sub": _binary("sub", "sub", lambda a, b: a - b),
    "mul": _binary("mul", "mul", lambda a, b: a * b),
    "div": _binary("div", "truediv", lambda a, b: a / b, _divisible),
    "add_scaled": Kernel(
        "any",
        two,
        lambda a, b, *, alpha: a + b * alpha,
        usual("add", "Tensor.add_"),
        fused="never",
        narrow=(0, 1),
    ),
    "with_scalar": Kernel(
        "any",
        one,
        lambda x, *, scalar: (x + scalar, scalar - x, x * scalar, x / scalar),
        {"operators": _with_scalar},
        fused="never",
    ),
    "addcmul": Kernel(
        "any",
        _three,
        lambda a, b, c, *, value=1: a + b * value * c,
        usual("addcmul", "Tensor.addcmul_"),
        narrow=(0, 1, 2),
        fused="never",
    ),
    "addcdiv": Kernel(
        "any",
        _three,
        lambda a, b, c, *, value=1: a + b * value / c,
        usual("addcdiv", "Tensor.addcdiv_"),
        narrow=(0, 1, 2),
        fused="never",
    ),
    "lerp": Kernel("any", _three, _lerp, usual("lerp", "Tensor.lerp_"), fused="never", narrow=(0, 1, 2)),
    "maximum": Kernel(
        "any",
        two,
        lambda a, b: _extreme(a, b, np.greater),
        usual("maximum", "torch.max"),
        exact="always",
        narrow=(0, 1),
    ),
    "minimum": Kernel(
        "any",
        two,
        lambda a, b: _extreme(a, b, np.less),
        usual("minimum", "torch.min"),
        exact="always",
        narrow=(0, 1),
    ),
    "remainder": Kernel(
        "any",
        _divisible,
        _remainder,
        usual("remainder", "operator.mod"),
        exact="always",
        differentiable=0,
        narrow=(0, 1),
    ),
    "floor_divide": Kernel(
        "any",
        _divisible,
        lambda a, b: a.lift(a.v // b.v),
        usual("floor_divide", "operator.floordiv"),
        narrow=(0, 1),
        exact="always",
        differentiable=0,
    ),
    **{name: _compared(name) for name in ("eq", "ne", "lt", "le", "gt", "ge")},
    "isnan": Kernel("any", one, lambda x: np.isnan(x.v), usual("isnan"), exact="always", differentiable=0),
    "isfinite": Kernel(
        "any", one, lambda x: np.isfinite(x.v), usual("isfinite"), exact="always", differentiable=0
    ),
    "neg": _unary("neg", operator.neg, "operator.neg", "always"),
    "abs": _unary("abs", f.absolute, "operator.abs", "always"),
    **{name: _stepped(name, getattr(np, name)) for name in ("floor", "ceil", "trunc", "round", "sign")},
    "clamp": Kernel(
        "any",
        _off_kinks,
        lambda x, *, min=None, max=None: f.clamp(x, min, max),
        usual("clamp", "Tensor.clamp_ torch.clip"),
    ),
    **{
        name: _unary(name, getattr(f, name))
        for name in ("exp", "expm1", "log", "log1p", "sqrt", "sin", "cos", "erf")
    },
    "exp2": _unary("exp2", f.elementary(np.exp2, lambda x, y: y * math.log(2))),
    "log2": _unary("log2", f.elementary(np.log2, lambda x, y: 1 / (x * math.log(2)))),
    "log10": _unary("log10", f.elementary(np.log10, lambda x, y: 1 / (x * math.log(10)))),
    "tan": Kernel(
        "any",
        lambda draw, sizes, arguments: [draw.between(-1.5, 1.5, *sizes)],
        f.elementary(np.tan, lambda x, y: 1 + y * y),
        usual("tan"),
    ),
    "sinh": _unary("sinh", _sinh),
    "cosh": _unary("cosh", _cosh),
    "asinh": _unary("asinh", f.elementary(np.arcsinh, lambda x, y: 1 / f.sqrt(x * x + 1))),
    "asin": _inside("asin", f.elementary(np.arcsin, lambda x, y: 1 / f.sqrt(1 - x * x))),
    "acos": _inside("acos", f.elementary(np.arccos, lambda x, y: -1 / f.sqrt(1 - x * x))),
    "atanh": _inside("atanh", f.elementary(np.arctanh, lambda x, y: 1 / (1 - x * x))),
    "erfc": _unary("erfc", lambda x: 1 - f.erf(x)),
    "atan2": Kernel("any", _divisible, _atan2, usual("atan2"), differentiable=0, narrow=(0, 1)),
    "logaddexp": Kernel(
        "any",
        two,
        lambda a, b: b + f.softplus(a - b),
        usual("logaddexp"),
        fused="never",
        differentiable=0,
        narrow=(0, 1),
    ),
    "fmod": Kernel(
        "any",
        _divisible,
        lambda a, b: a.lift(np.fmod(a.v, b.v)),
        usual("fmod"),
        narrow=(0, 1),
        exact="always",
        differentiable=0,
    ),
    **{f"bitwise_{name}": _bitwise(name) for name in ("and", "or", "xor")},
    "square": Kernel(
        "any",
        one,
        lambda x: x * x,
        {**usual("square"), "x * x": lambda torch, x: x * x, "x.mul_": lambda torch, x: x.mul_(x)},
        exact="always",
        fused="never",
    ),
    "softsign": Kernel("any", one, lambda x: x / (1 + f.absolute(x)), named("F.softsign"), fused="never"),
    "celu": _activation("celu", "CELU", lambda x, *, alpha=1.0: _elu(x / alpha) * alpha),
    "hardshrink": _activation(
        "hardshrink", "Hardshrink", lambda x: f.where(np.abs(x.v) <= 0.5, 0, x), False, _off_kinks
    ),
    "atan": _unary("atan", f.elementary(np.arctan, lambda x, y: 1 / (1 + x * x))),
    "rsqrt": Kernel("any", one, lambda x: 1 / f.sqrt(x).stored(), usual("rsqrt", "Tensor.rsqrt_")),
    "reciprocal": _unary("reciprocal", lambda x: 1 / x),
    "pow": Kernel(
        "any",
        one,
        lambda x, *, exponent: f.power(x, exponent),
        {**usual("pow", "Tensor.pow_"), "**": lambda torch, x, exponent: x**exponent},
        fused="never",
    ),
    "tanh": _unary("tanh", f.tanh, "nn.Tanh F.tanh"),
    "sigmoid": _unary("sigmoid", f.sigmoid, "nn.Sigmoid F.sigmoid"),
    "relu": _unary(
        "relu", lambda x: f.where(x.v <= 0, 0, x), "F.relu nn.ReLU F.relu(inplace=True)", "always"
    ),
    "gelu": _activation("gelu", "GELU", _gelu, in_place=False),
    "silu": _activation("silu", "SiLU", lambda x: x * f.sigmoid(x)),
    "mish": _activation("mish", "Mish", lambda x: x * f.tanh(f.softplus(x))),
    "elu": _activation("elu", "ELU", _elu),
    "selu": _activation("selu", "SELU", lambda x: _elu(x, alpha=1.6732632423543772) * 1.0507009873554805),
    "softplus": _activation("softplus", "Softplus", _softplus, in_place=False),
    "logsigmoid": _activation("logsigmoid", "LogSigmoid", lambda x: -f.softplus(-x), in_place=False),
    "leaky_relu": _activation(
        "leaky_relu", "LeakyReLU", lambda x, *, negative_slope=0.01: f.where(x.v > 0, x, x * negative_slope)
    ),
    "relu6": _activation("relu6", "ReLU6", lambda x: f.clamp(x, 0, 6), operands=_off_kinks),
    "hardtanh": _activation("hardtanh", "Hardtanh", lambda x: f.clamp(x, -1, 1), operands=_off_kinks),
    "hardsigmoid": _activation("hardsigmoid", "Hardsigmoid", _hardsigmoid, operands=_off_kinks),
    "hardswish": _activation("hardswish", "Hardswish", lambda x: x * _hardsigmoid(x), operands=_off_kinks),
    "glu": Kernel("any", one, _glu, named("F.glu nn.GLU")),
    "prelu": Kernel(
        "NxC",
        lambda draw, sizes, arguments: [draw.main(*sizes), draw.other(sizes[1])],
        lambda x, weight: f.where(x.v > 0, x, x * weight),
        named("F.prelu"),
    ),
}
