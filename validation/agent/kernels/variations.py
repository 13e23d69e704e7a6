"""Small departures from one problem, in each of its sizes and operands in turn.

A frozen case lists its variations by name, so a name must keep its meaning.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Union

import numpy as np

from .catalogue.kernel import in_place, is_named, result_count, schedule
from .formats import Array
from .layouts import UNSQUEEZED, arrange, layout_of
from .masks import PATTERNS
from .problem import Problem

KINDS = ("empty", "single", "nan", "infinity", "zero", "layout", "out", "mask")
_AXIS_ORDERS = ("transposed", "channels_last")
_LAYOUTS = (*_AXIS_ORDERS, "heads_last", "sliced", "padded", "offset")
_SPECIAL_VALUES = (
    ("nan", "NaN", np.nan),
    ("infinity", "infinity", np.inf),
    ("infinity", "-infinity", -np.inf),
    ("zero", "zeros", 0.0),
)

Subscript = tuple[Union[slice, int], ...]


@dataclass(frozen=True)
class Variation:
    problem: Problem
    layouts: Sequence[str] = ("contiguous",)
    may_refuse: bool = False  # torch does not promise to take it, so an error is no wrong answer
    indeterminate: bool = False  # the reference may meet ∞ − ∞, 0 × ∞ or 0 / 0
    trait: str = ""  # what its operands have in every layout: "empty" or "broadcast"

    def plain_layout(self, layout: str) -> str:
        """Without the tensor that has it."""
        return self.trait or layout.partition(" ")[0].replace(UNSQUEEZED, "channels_last")

    @property
    def results(self) -> int:
        return result_count(schedule(self.problem.entries, self.layouts, self.problem.gradients, swept=True))


class Recipe(NamedTuple):
    """A variation that is built only when it is wanted."""

    name: str
    kind: str
    build: Callable[[], Variation]
    may_be_undefined: bool = False  # as is the largest of no elements


def recipes_for(problem: Problem) -> dict[str, Recipe]:
    families = _sizes, _narrow_operands, _special_values, _strides, _outputs, _masks
    return {recipe.name: recipe for family in families for recipe in family(problem)}


def distinct_entries(problem: Problem) -> list[str]:
    """Of the entry points that only give a kernel another name: the first, and the first in place."""
    entries = problem.definition.entries
    aliases = [name for name in problem.entries if is_named(entries[name])]
    kept = aliases[:1] + [name for name in aliases if in_place(name)][:1]
    return [name for name in problem.entries if name in kept or name not in aliases]


def _present(problem: Problem) -> dict[int, Array]:
    return {number: operand for number, operand in enumerate(problem.operands) if operand is not None}


def _with_operands(problem: Problem, changed: dict[int, Array], *, writable: bool = True) -> Problem:
    """Nothing is written in place to a first operand that is narrower than the result, or repeats."""
    entries = [name for name in problem.entries if writable or not in_place(name)]
    varied = replace(problem, only=entries)
    varied.operands = [changed.get(number, operand) for number, operand in enumerate(problem.operands)]
    return varied


def _layouts(problem: Problem, together: Sequence[str], alone: Sequence[str]) -> list[str]:
    """Layouts of every operand at once, and of each alone, less those that give the same strides."""
    shapes = {f"operand {number + 1}": operand.shape for number, operand in _present(problem).items()}
    by_strides: dict[str, str] = {}
    for layout in ("contiguous", *together, *(f"{name} {owner}" for name in alone for owner in shapes)):
        strides = [arrange(layout_of(owner, layout), 0, shape) for owner, shape in shapes.items()]
        by_strides.setdefault(str(strides), layout)
    return list(by_strides.values())


def _sizes(problem: Problem) -> Iterator[Recipe]:
    def empty(shape: list[int]) -> Variation:
        return Variation(replace(problem, shape=shape), may_refuse=True, trait="empty")

    def single(shape: list[int]) -> Variation:
        # An axis of one has no stride of its own, so kernels misjudge the order of the others.
        varied = replace(problem, shape=shape)
        has_images = varied.operands[0].ndim > 3
        layouts = _layouts(varied, (*_AXIS_ORDERS, UNSQUEEZED) if has_images else _AXIS_ORDERS, _AXIS_ORDERS)
        if problem.gradients and has_images:
            layouts.append(f"{UNSQUEEZED} gradient")
        return Variation(varied, layouts)

    def recipe(shape: list[int]) -> Recipe:
        name = f"shape {'x'.join(map(str, shape))}" if shape else "no axes"
        kind, build = ("empty", empty) if 0 in shape else ("single", single)
        return Recipe(name, kind, partial(build, shape), may_be_undefined=True)

    for size in (0, 1):
        for axis in range(len(problem.shape)):
            yield recipe([*problem.shape[:axis], size, *problem.shape[axis + 1 :]])
    yield recipe([1] * len(problem.shape))
    if problem.definition.shape == "any":
        yield recipe([])


def _narrow_operands(problem: Problem) -> Iterator[Recipe]:
    """One operand is smaller than the others, as when it is broadcast."""

    def narrow(number: int, subscript: Subscript) -> Variation:
        operand = np.array(problem.operands[number][subscript])
        varied = _with_operands(problem, {number: operand}, writable=number > 0)
        return Variation(varied, _layouts(varied, _AXIS_ORDERS, ()))

    for number, operand in _present(problem).items():
        if number not in problem.definition.narrow:
            continue
        subscripts: dict[str, Subscript] = {
            f"size 1 on axis {axis}": (*[slice(None)] * axis, slice(1)) for axis in range(operand.ndim)
        }
        subscripts |= {"no first axis": (0,), "no axes": (0,) * operand.ndim}
        for what, subscript in subscripts.items():
            name = f"{what} in operand {number + 1}"
            yield Recipe(name, "single", partial(narrow, number, subscript), may_be_undefined=True)


def _special_values(problem: Problem) -> Iterator[Recipe]:
    def holding(value: float, numbers: Sequence[int]) -> Variation:
        changed = {number: np.array(problem.operands[number]) for number in numbers}
        for operand in changed.values():
            if value == 0:
                operand.fill(0)
            else:  # one where vector code runs, and one in the tail
                operand.flat[[operand.size // 3, -1]] = value
        varied = _with_operands(problem, changed)
        # The gradient at such a value is a convention, so none is judged.
        varied.values, varied.gradients = "nan", False
        return Variation(varied, indeterminate=not np.isnan(value) and problem.definition.exact != "always")

    floats = [number for number, operand in _present(problem).items() if operand.dtype.kind == "f"]
    places = {f"operand {number + 1}": [number] for number in floats}
    if len(floats) > 1:
        places["every operand"] = floats
    for kind, what, value in _SPECIAL_VALUES:
        for place, numbers in places.items():
            yield Recipe(f"{what} in {place}", kind, partial(holding, value, numbers))


def _strides(problem: Problem) -> Iterator[Recipe]:
    def expanded(number: int, axis: int) -> Variation:
        operand = problem.operands[number]
        repeated = np.broadcast_to(operand.take([0], axis), operand.shape)
        return Variation(_with_operands(problem, {number: repeated}, writable=number > 0), trait="broadcast")

    by_owner: dict[str, list[str]] = {}
    for layout in _layouts(problem, _LAYOUTS, _LAYOUTS):
        by_owner.setdefault(layout.partition(" ")[2] or "every operand", []).append(layout)
    if problem.gradients:
        by_owner["the gradient"] = [f"{name} gradient" for name in (*_AXIS_ORDERS, "sliced")]
    for owner, layouts in by_owner.items():
        yield Recipe(f"each layout of {owner}", "layout", partial(Variation, problem, layouts))
    for number, operand in _present(problem).items():
        if number in problem.definition.structured or not operand.ndim:
            continue
        for axis in sorted({0, operand.ndim - 1}):
            name = f"stride 0 on axis {axis} in operand {number + 1}"
            yield Recipe(name, "layout", partial(expanded, number, axis), may_be_undefined=True)
    if problem.gradients:
        after_a_sum = replace(problem, broadcast_gradient=True)
        yield Recipe("stride 0 in the gradient", "layout", partial(Variation, after_a_sum, trait="broadcast"))


def _outputs(problem: Problem) -> Iterator[Recipe]:
    entry = problem.entries[0]
    if entry.startswith("torch.") and is_named(problem.definition.entries[entry]):
        varied = replace(problem, only=[entry], gradients=False)
        layouts = [f"{name} out" for name in ("contiguous", "transposed", "sliced")]
        yield Recipe("a stale out", "out", partial(Variation, varied, layouts, may_refuse=True))


def _masks(problem: Problem) -> Iterator[Recipe]:
    mask = problem.arguments.get("mask")  # attention's, of which the padding mask takes no pattern
    selects = not mask and any(operand.dtype == bool for operand in _present(problem).values())
    if not (selects or mask not in (None, "padding") or problem.values == "masked"):
        return
    for pattern in PATTERNS:
        varied = replace(problem, pattern=pattern)
        yield Recipe(f"a mask that keeps {pattern}", "mask", partial(Variation, varied))
