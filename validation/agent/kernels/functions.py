"""Elementary functions, and the few compound ones with a backward formula of their own."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .bounded import Rules, Value, note_sums
from .formats import Array

FUNCTION_ROUNDOFFS = 8  # 4 ulp, the most that CUDA and SLEEF state for the functions used here
_PLAIN = Rules()


def elementary(
    f: Callable[[Array], Array], slope: Callable[[Value, Value], Any], absolute: float = 0
) -> Callable[[Value], Value]:
    """`slope` is the derivative, from argument and result. `absolute` is an error in roundoffs of 1."""

    def apply(x: Value) -> Value:
        v, work = f(x.v), x.rules.work
        carried = [(np.abs(v) * FUNCTION_ROUNDOFFS + absolute) * work] if work else []
        if work and x.e is not None:
            carried.append(x.times_error(slope(Value(_PLAIN, x.v), Value(_PLAIN, v)).v))
        y = x.result(v, carried)
        result = y.detached()
        y.parents = ((x, lambda g: g * slope(x, result)),)
        return y

    return apply


def _erf(x: Array) -> Array:
    distinct, inverse = np.unique(x, return_inverse=True)
    return np.fromiter(map(math.erf, distinct.tolist()), float)[inverse].reshape(x.shape)


exp = elementary(np.exp, lambda x, y: y)
expm1 = elementary(np.expm1, lambda x, y: y + 1)
log = elementary(np.log, lambda x, y: 1 / x)
log1p = elementary(np.log1p, lambda x, y: 1 / (x + 1))
_sqrt = elementary(np.sqrt, lambda x, y: 0.5 / y)
sin: Callable[[Value], Value] = elementary(np.sin, lambda x, y: cos(x))
cos: Callable[[Value], Value] = elementary(np.cos, lambda x, y: -sin(x))
tanh = elementary(np.tanh, lambda x, y: 1 - y * y)
sigmoid = elementary(lambda x: 1 / (1 + np.exp(-x)), lambda x, y: y * (1 - y))
# Vector code takes erf from Abramowitz and Stegun 7.1.26: 1.5e-7 absolute, and the rounding of 1 - x.
erf = elementary(_erf, lambda x, y: exp(-x * x) * (2 / math.sqrt(math.pi)), absolute=8)


def sqrt(x: Value) -> Value:
    y = _sqrt(x)
    if x.e is not None:  # at 0 the slope is infinite, but the error is at most the root of the argument's
        y.e = np.where(x.v == 0, np.sqrt(x.e), y.e)
    return y


def power(x: Value, exponent: float) -> Value:
    y = elementary(lambda v: v**exponent, lambda x, y: power(x, exponent - 1) * exponent)(x)
    # The exponent is rounded too.
    return y.widened(np.abs(y.v * np.log(np.abs(x.v) + (x.v == 0))) * x.lift(exponent).error)


def where(condition: Array, a: Any, b: Any) -> Value:
    some = a if isinstance(a, Value) else b
    a, b = some.lift(a), some.lift(b)
    e = None if a.e is None and b.e is None else np.where(condition, a.error, b.error)
    parents = (a, lambda g: where(condition, g, 0)), (b, lambda g: where(condition, 0, g))
    return Value(some.rules, np.where(condition, a.v, b.v), e, *parents)


def absolute(x: Value) -> Value:
    return Value(x.rules, np.abs(x.v), x.e, (x, lambda g: g * np.sign(x.v)))


def clamp(x: Value, low: float | None, high: float | None) -> Value:
    x = x if low is None else where(x.v < low, low, x)
    return x if high is None else where(x.v > high, high, x)


def softplus(x: Value) -> Value:
    return elementary(lambda v: np.logaddexp(v, 0), lambda x, y: sigmoid(x))(x)


def joined(parts: Sequence[Value], axis: int) -> Value:
    ends = np.cumsum([part.shape[axis] for part in parts])

    def cut(number: int) -> Callable[[Value], Value]:
        span = slice(ends[number] - parts[number].shape[axis], ends[number])
        return lambda g: g[(slice(None),) * (axis % g.v.ndim) + (span,)]

    e = None
    if any(part.e is not None for part in parts):
        e = np.concatenate([np.broadcast_to(part.error, part.shape) for part in parts], axis)
    parents = [(part, cut(number)) for number, part in enumerate(parts)]
    return Value(parts[0].rules, np.concatenate([part.v for part in parts], axis), e, *parents)


def flip(x: Value, axis: Any) -> Value:
    return x.moved(lambda v: np.flip(v, axis), lambda g: flip(g, axis))


def cumsum(x: Value, axis: int) -> Value:
    """A parallel scan passes its partial sums through memory, so each counts as a step."""
    rules, v = x.rules, np.cumsum(x.v, axis)
    parent = x, lambda g: flip(cumsum(flip(g, axis), axis), axis)
    if not rules.work:
        note_sums(rules, 2 * v, x.shape[axis], x.v)
        return Value(rules, v, None, parent)
    partial = np.maximum.accumulate(np.abs(v), axis) + 2 * np.sqrt(np.cumsum(x.v * x.v, axis))
    own = partial * np.sqrt(np.cumsum(np.ones(x.shape), axis)) * rules.step
    return x.result(v, (own, None if x.e is None else np.cumsum(x.e, axis)), parent)


def total(x: Value, axis: Any = None, keepdims: bool = False) -> Value:
    """A sum with a single result may be split among threads, which store their parts."""
    y = x.sum(axis, keepdims)
    if y.v.size > 1 or x.rules.store <= x.rules.work:
        return y
    return y.widened(x.rules.store * (np.abs(y.v) + 2 * math.sqrt(np.square(x.v).sum())))


def _shifted(x: Value, axis: Any) -> tuple[Value, Array]:
    top = x.v.max(axis, keepdims=True, initial=-np.inf)
    return x.detached() - top, top


def softmax(x: Value, axis: int) -> Value:
    powers = exp(_shifted(x, axis)[0])
    # Along any axis but the last, the powers wait for their sum in the output.
    y = (powers if axis in (-1, x.v.ndim - 1) else powers.stored()) / powers.sum(axis, keepdims=True)

    def back(g: Value) -> Value:
        saved, rules = y.stored(), x.rules
        # torch on CUDA stores these products, and then subtracts each one's share of their sum.
        products = g * saved
        gradient = saved * (g - products.stored().sum(axis, keepdims=True))
        return gradient.widened(np.abs(products.v) * rules.store + rules.store_floor)

    return Value(x.rules, y.v, y.e, (x, back))


def log_softmax(x: Value, axis: int) -> Value:
    """The sum and its logarithm may be stored before they are subtracted."""
    shifted = _shifted(x, axis)[0]
    y = shifted - log(exp(shifted).sum(axis, keepdims=True).stored()).stored()
    return Value(x.rules, y.v, y.e, (x, lambda g: g - exp(y.stored()) * g.sum(axis, keepdims=True)))


def logsumexp(x: Value, axis: Any) -> Value:
    shifted, top = _shifted(x, axis)
    y = log(total(exp(shifted), axis, keepdims=True)) + top
    return Value(x.rules, y.v, y.e, (x, lambda g: g * exp(x - y)))
