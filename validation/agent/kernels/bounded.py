"""Float64 arithmetic that carries a first-order error estimate and a gradient with every value.

A reference is written once, as a formula. Its error bound and its gradients follow from the rules
here, which docs/oq.md derives.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .formats import Array

_ORDER = itertools.count()
STORED_PARTS = 16
TENSOR_CORE_BLOCK = 8  # products that share one truncating addition


@dataclass
class Rules:
    """The unit roundoffs that a sound kernel may use. With `work` 0, no error is tracked."""

    work: float = 0  # accumulators and elementary functions
    step: float = 0  # each intermediate result
    store: float = 0  # what is written to memory
    factor: float = 0  # the factors of a matrix product, where TF32 narrows them
    floor: float = 0  # the absolute error of a step that underflows
    store_floor: float = 0
    special: bool = False  # NaN or infinity is among the inputs
    reach: float = 0  # how large a partial sum may have grown, noted while no error is tracked


Back = Callable[["Value"], "Value"]


class Value:
    __slots__ = ("e", "order", "parents", "rules", "v")
    __array_ufunc__ = None  # so that `array * value` comes here

    def __init__(self, rules: Rules, v: Array, e: Array = None, *parents: tuple[Value, Back]) -> None:
        if rules.special and e is not None:
            e = np.where(np.isfinite(e), e, 0)  # NaN and infinity are exact
        self.rules, self.v, self.parents, self.order = rules, np.asarray(v), parents, next(_ORDER)
        self.e = e if e is None or np.shape(e) == self.v.shape else np.broadcast_to(e, self.v.shape)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.v.shape)

    def lift(self, other: Any) -> Value:
        """Arrays are exact. A Python number is rounded on its way into a kernel, unless it is short."""
        if isinstance(other, Value):
            return other
        inexact = isinstance(other, float) and self.rules.work and math.frexp(other)[0] * 256 % 1
        return Value(self.rules, np.asarray(other, float), abs(other) * self.rules.step if inexact else None)

    def result(self, v: Array, carried: Sequence[Array], *parents: tuple[Value, Back]) -> Value:
        """One rounded step, plus the errors carried into it."""
        rules = self.rules
        if not rules.work:
            return Value(rules, v, None, *parents)
        e = np.abs(v) * rules.step + rules.floor
        if rules.special:
            carried = [np.where(np.isfinite(part), part, 0) for part in carried if part is not None]
        for part in carried:
            if part is not None:
                e += part
        return Value(rules, v, e, *parents)

    def times_error(self, slope: Array) -> Array:
        return None if self.e is None else self.e * np.abs(slope)

    def moved(self, move: Callable[[Array], Array], back: Back) -> Value:
        """Rearranged without arithmetic."""
        return Value(self.rules, move(self.v), None if self.e is None else move(self.e), (self, back))

    def stored(self) -> Value:
        """Written to memory in the case's format, as its gradient is on the way back."""
        rules = self.rules
        e = np.abs(self.v) * rules.store + rules.store_floor + self.error if rules.work else None
        return Value(rules, self.v, e, (self, Value.stored))

    def widened(self, extra: Array) -> Value:
        e = self.error + extra if self.rules.work else None
        return Value(self.rules, self.v, e, (self, lambda g: g))

    @property
    def error(self) -> Array:
        return 0.0 if self.e is None else self.e

    def detached(self) -> Value:
        return Value(self.rules, self.v, self.e)

    def __neg__(self) -> Value:
        return Value(self.rules, -self.v, self.e, (self, lambda g: -g))

    def __add__(self, other: Any) -> Value:
        b = self.lift(other)
        return self.result(self.v + b.v, (self.e, b.e), (self, lambda g: g), (b, lambda g: g))

    def __sub__(self, other: Any) -> Value:
        return self + -self.lift(other)

    def __rsub__(self, other: Any) -> Value:
        return -self + self.lift(other)

    def __mul__(self, other: Any) -> Value:
        b = self.lift(other)
        carried = self.times_error(b.v), b.times_error(self.v)
        return self.result(self.v * b.v, carried, (self, lambda g: g * b), (b, lambda g: g * self))

    def __truediv__(self, other: Any) -> Value:
        b = self.lift(other)
        v = self.v / b.v
        carried = (self.times_error(1 / b.v), b.times_error(v / b.v)) if self.rules.work else ()
        return self.result(v, carried, (self, lambda g: g / b), (b, lambda g: -g * (self / b / b)))

    def __rtruediv__(self, other: Any) -> Value:
        return self.lift(other) / self

    __radd__ = __add__
    __rmul__ = __mul__

    def __matmul__(self, other: Any) -> Value:
        a, b, rules = self, self.lift(other), self.rules
        v, length = product(a.v, b.v), a.shape[-1]
        parents = (a, lambda g: g @ b.swap()), (b, lambda g: a.swap() @ g)
        if not rules.work:
            note_sums(rules, v, length, a.v, b.v)
            return Value(rules, v, None, *parents)
        partial = np.abs(v) + 2 * np.sqrt(product(a.v * a.v, b.v * b.v))
        growth = math.sqrt(length)
        if rules.factor or rules.store > rules.work:
            growth += length / TENSOR_CORE_BLOCK
        carried = (
            partial * (rules.work * growth + rules.factor),
            None if a.e is None else product(a.e, np.abs(b.v)),
            None if b.e is None else product(np.abs(a.v), b.e),
        )
        return self.result(v, carried, *parents)

    def sum(self, axis: Any = None, keepdims: bool = False) -> Value:
        rules, shape = self.rules, self.shape
        kept = self.v.sum(axis, keepdims=True)
        v, length = (kept if keepdims else kept.squeeze(axis)), self.v.size // max(kept.size, 1)
        parent = self, lambda g: g.reshape(*kept.shape).expand(shape)
        if not rules.work:
            note_sums(rules, v, length, self.v)
            return Value(rules, v, None, parent)
        partial = np.abs(v) + 2 * np.sqrt((self.v * self.v).sum(axis, keepdims=keepdims))
        carried = None if self.e is None else self.e.sum(axis, keepdims=keepdims)
        return self.result(v, (partial * (rules.work * math.sqrt(length)), carried), parent)

    def mean(self, axis: Any = None, keepdims: bool = False) -> Value:
        total = self.sum(axis, keepdims)
        return total / terms_of(self, total)

    def reshape(self, *shape: int) -> Value:
        return self.moved(lambda x: x.reshape(shape), lambda g: g.reshape(*self.shape))

    def swap(self, first: int = -1, second: int = -2) -> Value:
        return self.moved(lambda x: x.swapaxes(first, second), lambda g: g.swap(first, second))

    def expand(self, shape: Sequence[int]) -> Value:
        return self.moved(lambda x: np.broadcast_to(x, shape), lambda g: g)

    @property
    def places(self) -> Array:
        """Each element's place, for `take` and `scatter`."""
        return np.arange(self.v.size).reshape(self.shape)

    def take(self, places: Array) -> Value:
        """The elements at flat `places`; -1 is a zero."""
        return self.moved(lambda x: np.append(x, 0.0)[places], lambda g: g.scatter(places, self.shape))

    def __getitem__(self, key: Any) -> Value:
        return self.moved(lambda x: x[key], lambda g: g.scatter(self.places[key], self.shape))

    def scatter(self, places: Array, shape: Sequence[int]) -> Value:
        """Adds each element to its flat place, in memory and so in the case's format; -1 drops it."""
        rules, bins = self.rules, np.ravel(places) + 1

        def add(weights: Array) -> Array:
            return np.bincount(bins, weights, math.prod(shape) + 1)[1:].reshape(shape)

        terms = self.v.ravel()
        v, parent = add(terms), (self, lambda g: g.take(places))
        if not rules.work:
            note_sums(rules, v, int(add(None).max(initial=0)), terms)
            return Value(rules, v, None, parent)
        partial = np.abs(v) + 2 * np.sqrt(add(terms * terms))
        e = np.sqrt(np.maximum(add(terms != 0) - 1, 0)) * (partial * rules.store + rules.store_floor)
        return Value(rules, v, e if self.e is None else e + add(self.e.ravel()), parent)


def terms_of(x: Value, reduced: Value) -> int:
    """How many elements went into each result. With no result, any number serves."""
    return int(x.v.size // reduced.v.size) if reduced.v.size else 2


def product(a: Array, b: Array) -> Array:
    # Older NumPy releases leave BLAS, and crawl, for a stack of strided matrices.
    return np.matmul(a, b) if a.ndim == b.ndim == 2 else np.ascontiguousarray(a) @ np.ascontiguousarray(b)


def _mean_square(values: Array) -> float:
    sample = values.flat[:: values.size // 2048 | 1]
    return float(np.square(sample[np.isfinite(sample)]).sum()) / max(len(sample), 1)


def note_sums(rules: Rules, sums: Array, length: int, *factors: Array) -> None:
    """Terms of random sign wander about the root of their squares; six times that is never reached."""
    squares = length * math.prod(map(_mean_square, factors))
    finite = sums[np.isfinite(sums)] if rules.special else sums
    rules.reach = max(rules.reach, float(np.abs(finite).max(initial=0)), 6 * math.sqrt(squares))


def gradients(output: Value, seed: Array, leaves: Sequence[Value]) -> list[Value]:
    """Reverse-mode differentiation, in the same arithmetic."""
    nodes, waiting = {output.order: output}, [output]
    while waiting:
        for parent, _ in waiting.pop().parents:
            if parent.order not in nodes:
                nodes[parent.order] = parent
                waiting.append(parent)
    wanted = {leaf.order for leaf in leaves}
    for order in sorted(nodes):
        if any(parent.order in wanted for parent, _ in nodes[order].parents):
            wanted.add(order)
    totals = {output.order: output.lift(seed)}
    for order in sorted(wanted & nodes.keys(), reverse=True):
        for parent, back in nodes[order].parents:
            if parent.order in wanted:
                part = _unbroadcast(back(totals[order]), parent.shape).detached()
                totals[parent.order] = totals[parent.order] + part if parent.order in totals else part
    return [totals[leaf.order] for leaf in leaves]


def _unbroadcast(gradient: Value, shape: tuple[int, ...]) -> Value:
    if gradient.shape == shape:
        return gradient
    padded = (1,) * (len(gradient.shape) - len(shape)) + shape
    axes = tuple(axis for axis, size in enumerate(padded) if size != gradient.shape[axis])
    rules, terms = gradient.rules, gradient.v
    if axes:
        gradient = gradient.sum(axes)
    if axes and rules.step > rules.work:
        # A parameter's gradient is gathered sample by sample, or thread by thread, in memory.
        parts = min(max(terms.size // max(gradient.v.size, 1) - 1, 0), STORED_PARTS)
        partial = np.abs(gradient.v) + np.sqrt((terms * terms).sum(axes))
        gradient = gradient.widened(partial * (rules.step * math.sqrt(parts) / 2))
    return gradient.reshape(*shape)
