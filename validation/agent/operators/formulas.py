"""How a reference states what a call must give, so that any part of a large result can be computed alone.

A tensor's axes are written as one letter each, aligned from the last as in broadcasting. Along a letter,
results do not depend on each other, and any places may be picked. A dot is an axis that is needed whole.
A matrix product is `mn` from `m.` and `.n`.
"""

from __future__ import annotations

import math
import string
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..kernels.bounded import Rules, Value
from ..kernels.formats import Array
from .operands import Index, Operand


class Part:
    """The places that were picked along each letter, and the operands' values there."""

    def __init__(self, rules: Rules, index: Mapping[str, Index]) -> None:
        self.rules, self.index = rules, index

    def places(self, letter: str) -> Array:
        picked = self.index[letter]
        return np.arange(picked.start, picked.stop) if isinstance(picked, slice) else picked

    def array(self, operand: Operand, axes: str, **instead: Index) -> Array:
        picked = {**self.index, **instead}
        index = [
            slice(None) if letter == "." or (size == 1 and letter not in instead) else picked[letter]
            for letter, size in zip(axes[len(axes) - operand.ndim :], operand.shape)
        ]
        if len(index) != operand.ndim:
            raise ValueError("an operand has more axes than its reference")
        return operand.take(index)

    def value(self, array: Any) -> Value:
        """Exact, as an operand is."""
        array = np.asarray(array, np.float64)
        if self.rules.work and not self.rules.special:
            self.rules.special = not np.isfinite(array).all()
        return Value(self.rules, array)

    def __call__(self, operand: Any, axes: str = "", **instead: Index) -> Any:
        """A tensor's part or a Python number, as a `Value`. None stays None."""
        if operand is None:
            return None
        if isinstance(operand, Operand):
            return self.value(self.array(operand, axes, **instead))
        exact = self.value(operand)
        return exact.lift(float(operand)) if math.isfinite(operand) else exact


class PartlyDefined(NamedTuple):
    """A result of which sound kernels may give some elements otherwise, such as the index of a tie."""

    value: Any
    undefined: Array


@dataclass(frozen=True)
class Formula:
    results: Sequence[tuple[Operand | None, str]]  # each with its axes
    compute: Callable[[Part], Any]  # a `Value`, an array or a `PartlyDefined` for each result
    fused: bool = True  # a 16-bit kernel keeps its intermediate results in fp32
    reads: int = 1  # elements of operands that one place along every letter needs
    depth: int = 1  # of a product: the length of its sums
    shared: str = ""  # of a product: the letter of its second factor
    stored_parts: int = 1  # of a product: in how many parts a 16-bit kernel may add it up in memory

    @property
    def present(self) -> Iterator[tuple[int, Operand, str]]:
        return ((n, own, axes) for n, (own, axes) in enumerate(self.results) if own is not None and own.size)

    @property
    def sizes(self) -> dict[str, int]:
        """Along each letter, outermost first."""
        pairs = (pair for _, result, axes in self.present for pair in zip(axes, result.shape))
        sizes: dict[str, int] = {}
        for letter, size in pairs:
            if letter != ".":
                sizes[letter] = max(size, sizes.get(letter, 1))
        return sizes

    @property
    def cost(self) -> int:
        """The elements that one place along every letter takes."""
        wholes = (
            math.prod(size for letter, size in zip(axes, result.shape) if letter == ".")
            for _, result, axes in self.present
        )
        return max(self.reads, *wholes, 1)


Reference = Callable[..., Iterable[Formula]]  # takes a call's results, then its arguments


def letters(rank: int, *whole: int) -> str:
    """A letter for each axis but the `whole` ones."""
    dots = {axis % rank for axis in whole} if rank else ()
    return "".join("." if axis in dots else string.ascii_lowercase[axis] for axis in range(rank))


def whole_result(result: Operand, compute: Callable[[Part], Any], reads: int = 1) -> list[Formula]:
    """For a result of which no part can be computed alone."""
    return [Formula([(result, "." * result.ndim)], compute, fused=False, reads=reads)]


def index_of(values: Array, given: Array, expected: Array, axis: int) -> PartlyDefined:
    """The `expected` indices along an axis. Any other that holds the same value is as right."""
    given = given.reshape(expected.shape)
    inside = (given >= 0) & (given < values.shape[axis])
    held, wanted = (np.take_along_axis(values, at, axis) for at in (np.where(inside, given, 0), expected))
    return PartlyDefined(expected, inside & ((held == wanted) | (np.isnan(held) & np.isnan(wanted))))
