"""Compares a call's results with a formula.

A sample of the places is judged against the error bound. A large result is first searched, without the
bound, for the place that lies farthest from the reference, and that place joins the sample.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..kernels.bounded import Rules, Value
from ..kernels.deviation import Bound
from ..kernels.formats import FORMATS, Array
from ..kernels.problem import Expected, Problem
from . import sampling
from .formulas import Formula, Part, PartlyDefined
from .operands import PRECISIONS, Index, Operand
from .precision import Precision

THOROUGH_SAMPLE, BRIEF_SAMPLE, SEARCH = 1 << 16, 1 << 11, 1 << 26  # elements
EXACT_UP_TO = 2.0**53


@dataclass(frozen=True)
class WorstElement:
    result: str
    shape: list[int]
    at: list[int]
    wrong: int  # elements of the sample beyond their bound
    sampled: int
    # These three may tell of the operands, and are recorded only for drawn ones.
    given: float
    reference: float
    limit: float


@dataclass
class Errors:
    """As shares of the bound."""

    worst: float = 0
    typical: float = 0
    elements: int = 0  # of the results
    compared: int = 0
    work: int = 0
    element: WorstElement | None = None  # where the bound is exceeded


def _rules(formula: Formula, precision: Precision) -> Rules:
    dtype = next((result.dtype for _, result, _ in formula.present if result.is_float), "float64")
    rules = Problem("add", PRECISIONS[dtype], []).rules(formula.fused)
    rules = replace(rules, factor=precision.factor, work=max(rules.work, precision.accumulator))
    if rules.store > rules.work:
        rules.factor += rules.store * math.sqrt(max(formula.stored_parts, precision.stored_parts) - 1)
    return rules


def _shaped(array: Any, shape: tuple[int, ...]) -> Array:
    array = np.asarray(array)
    return array.reshape(shape) if array.size == math.prod(shape) else np.broadcast_to(array, shape)


def _expected(answer: Any, result: Operand, given: Array) -> Expected:
    """Where no answer is defined, the one that was given is expected."""
    answer, undefined = answer if isinstance(answer, PartlyDefined) else (answer, None)
    values = _shaped(answer.v if isinstance(answer, Value) else answer, given.shape)
    values = values.astype(np.float64, copy=False)
    if undefined is not None:
        values = np.where(_shaped(undefined, given.shape), given, values)
    if result.is_float:
        error = answer.e if isinstance(answer, Value) else None
        estimate = 0.0 if error is None else np.nan_to_num(_shaped(error, given.shape), posinf=0)
        return Expected(result.dtype, values, estimate, FORMATS[PRECISIONS[result.dtype]])
    if result.dtype == "bool":
        return Expected(result.dtype, (values != 0) * 1.0)
    limits, values = np.iinfo(result.dtype), np.trunc(values)
    fits = (values >= max(limits.min, -EXACT_UP_TO)) & (values <= min(limits.max, EXACT_UP_TO))
    return Expected(result.dtype, np.where(fits, values, given))


def _beside(formula: Formula, part: Part) -> Iterator[tuple[Operand, str, Array, Expected]]:
    """Each result, its axes, its values in this part, and what they should be."""
    answers = formula.compute(part)
    answers = answers if len(formula.results) > 1 else (answers,)
    for number, result, axes in formula.present:
        if len(axes) != result.ndim:
            raise ValueError("a result has other axes than its reference")
        given = part.array(result, axes).astype(np.float64, copy=False)
        yield result, axes, given, _expected(answers[number], result, given)


def _place(part: Part, axes: str, shape: tuple[int, ...], flat: int) -> list[int]:
    """In the whole result."""
    within = np.unravel_index(flat, shape) if shape else ()
    return [int(at if letter == "." else part.places(letter)[at]) for letter, at in zip(axes, within)]


def _distances(given: Array, reference: Array) -> Array:
    """Relative to an element's size, or to the mean size if that is larger."""
    size = np.abs(reference)
    if not math.isfinite(mean := size.mean()):
        size = np.nan_to_num(size, posinf=0)
        mean = size.mean()
    distances = np.abs(given - reference) / (size + (mean + 1e-300))
    if math.isfinite(distances.max()):
        return distances
    agreed = (given == reference) | (np.isnan(given) & np.isnan(reference))
    return np.where(agreed, 0, np.nan_to_num(distances, nan=np.inf, posinf=np.inf))


def _farthest(formula: Formula, blocks: list[dict[str, Index]]) -> tuple[dict[str, int], int]:
    """That place along each letter, and how many elements were searched."""
    largest, farthest, searched = 0.0, {}, 0
    for block in blocks:
        part = Part(Rules(), block)
        for _, axes, given, expected in _beside(formula, part):
            distances = _distances(given, expected.v)
            flat, searched = int(distances.argmax()), searched + given.size
            if distances.flat[flat] > largest:
                largest = distances.flat[flat]
                farthest = dict(zip(axes, _place(part, axes, given.shape, flat)))
    return farthest, searched


def _judge(formula: Formula, rules: Rules, index: Mapping[str, Index], errors: Errors) -> int:
    """Returns how many elements were judged."""
    part, judged = Part(rules, index), 0
    for result, axes, given, expected in _beside(formula, part):
        bound = Bound(expected)
        shares, typical = bound.shares(given)
        flat, judged = int(shares.argmax()), judged + given.size
        worst, typical = float(shares.flat[flat]), math.inf if math.isnan(typical) else typical
        if max(worst, typical) > max(errors.worst, errors.typical, 1):
            errors.element = WorstElement(
                result.name,
                list(result.stated_shape),
                result.stated_place(_place(part, axes, given.shape, flat)),
                int(np.count_nonzero(shares > 1)),
                given.size,
                float(given.flat[flat]),
                float(expected.v.flat[flat]),
                float(np.broadcast_to(bound.limit, shares.shape).flat[flat]),
            )
        errors.worst, errors.typical = max(errors.worst, worst), max(errors.typical, typical)
    return judged


@np.errstate(all="ignore")
def compare(formula: Formula, precision: Precision, thorough: bool, generator: Any, errors: Errors) -> None:
    """Adds what it finds to `errors`."""
    if not (elements := sum(result.size for _, result, _ in formula.present)):
        return
    budget, searched = THOROUGH_SAMPLE if thorough else BRIEF_SAMPLE, 0
    index = sampling.sample(formula, budget, generator, {})
    if thorough and not sampling.is_whole(index):
        farthest, searched = _farthest(formula, sampling.blocks(formula, SEARCH, generator))
        index = sampling.sample(formula, budget, generator, farthest)
    judged = _judge(formula, _rules(formula, precision), index, errors)
    errors.elements += elements
    errors.compared += max(searched, judged)
    errors.work += min(SEARCH, sampling.work(formula, math.prod(formula.sizes.values()))) if thorough else 0
