"""The measurements behind known answers and error bounds."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..context import Context
from . import threads  # noqa: F401  (before anything imports torch)
from .calls import Answer, Caller
from .deviation import Bound, locate, mismatch, rounded_up
from .flags import precision_flags
from .formats import Array
from .problem import Expected, Problem, digest
from .tensors import dirty_memory
from .variations import recipes_for

SNAP = 1 / 64  # how far a transform algorithm may leave a whole number


def whole(problem: Problem, answer: Answer) -> list[tuple[str, Array]]:
    arrays = [(bits.dtype, bits.values) for bits in answer.arrays]
    if not problem.definition.transform:
        return arrays
    return [(dtype, np.where(np.abs(v - np.rint(v)) <= SNAP, np.rint(v), v)) for dtype, v in arrays]


def difference(arrays: list[tuple[str, Array]], expected: list[Expected]) -> dict[str, Any]:
    if wrong_form := mismatch(arrays, expected):
        return {"form": wrong_form}
    for number, ((_, values), wanted) in enumerate(zip(arrays, expected)):
        differs = (values != wanted.v) & ~(np.isnan(values) & np.isnan(wanted.v))
        if differs.any():
            size = np.nan_to_num(np.abs(values - wanted.v), nan=np.inf)
            return {"tensor": number, **locate(np.where(differs, 2 + size, 0), values, wanted)}
    return {}


@np.errstate(all="ignore")
def known_answer(context: Context, layouts: list[str], hint: dict[str, str], **case: Any) -> dict[str, Any]:
    """`hint` is the start of each expected digest. It only tells when to go looking for the difference."""
    problem = Problem(**case)
    with precision_flags(problem.precision) as flags:
        caller = Caller(problem, context.device)
        answers = caller.distinct(layouts)
    data: dict[str, Any] = {"flags": flags, "ran_on": caller.ran_on}
    if caller.overwrote:
        data["overwrote"] = caller.overwrote
    for answer in answers:
        arrays = whole(problem, answer)
        sha256 = digest(arrays)
        data.setdefault(answer.part, Counter())[sha256] += answer.count
        if sha256.startswith(hint[answer.part]):
            continue
        _note_wrong(data, [[layout, answer.part] for layout in answer.layouts])
        if "where" not in data:
            expected = problem.exact()[0][answer.part]
            place = {"form": answer.missing} if answer.missing else difference(arrays, expected)
            data["where"] = {"call": answer.call, "part": answer.part, **place}
    return data


def _determinate(values: Array, reference: Array) -> Array:
    """∞ − ∞ and 0 × ∞ have no value. Whether a kernel meets one on its way to ∞ depends on its formula."""
    return np.where(np.isnan(reference) | (np.isinf(reference) & np.isnan(values)), reference, values)


def deviations(problem: Problem, answers: list[Answer], indeterminate: bool = False) -> dict[str, Any]:
    expected = problem.bounded()
    bounds = {part: [Bound(x) for x in tensors] for part, tensors in expected.items()}
    worst, typical = 0.0, 0.0
    faults: dict[str, Any] = {}
    for answer in answers:
        arrays = [(bits.dtype, bits.values) for bits in answer.arrays]
        place = {"call": answer.call, "part": answer.part}
        if wrong_form := answer.missing or mismatch(arrays, expected[answer.part]):
            _note_wrong(faults, [[layout, answer.part] for layout in answer.layouts])
            faults["where"], worst, typical = {**place, "form": wrong_form}, np.inf, np.inf
            continue
        for number, ((_, values), bound) in enumerate(zip(arrays, bounds[answer.part])):
            shares, mean = bound.shares(_determinate(values, bound.expected.v) if indeterminate else values)
            largest, mean = float(shares.max(initial=0)), np.inf if math.isnan(mean) else mean
            if max(largest, mean) > 1:
                _note_wrong(faults, [[layout, answer.part] for layout in answer.layouts])
            if max(largest, mean) > max(worst, typical, 1):
                faults["where"] = {**place, "tensor": number, **locate(shares, values, bound.expected)}
            worst, typical = max(worst, largest), max(typical, mean)
    return {"worst": rounded_up(worst), "typical": rounded_up(typical), **faults}


def _note_wrong(data: dict[str, Any], calls: list[list[str]]) -> None:
    """Each layout and part with a wrong answer. They tell whether a workload calls the kernel that way."""
    for call in calls:
        if call not in data.setdefault("wrong", []):
            data["wrong"].append(call)


class _ErrorSummary:
    """The largest errors of a case that holds several problems, and the first place that is wrong."""

    def __init__(self, flags: list[str]) -> None:
        self.data: dict[str, Any] = {"results": 0, "worst": 0.0, "typical": 0.0, "flags": flags, "ran_on": []}

    def add(self, caller: Caller, answers: list[Answer], errors: dict[str, Any], **place: Any) -> None:
        data = self.data
        if "where" in errors:
            data.setdefault("where", errors["where"] | place)
            _note_wrong(data, errors["wrong"])
        if caller.overwrote:
            data.setdefault("overwrote", ", ".join(filter(None, [place.get("variation"), caller.overwrote])))
        data["ran_on"] += [proof for proof in caller.ran_on if proof not in data["ran_on"]]
        data["results"] += sum(answer.count for answer in answers)
        data |= {key: max(data[key], errors[key]) for key in ("worst", "typical")}


@np.errstate(all="ignore")
def error_bound(
    context: Context, layouts: list[str], sweep: Sequence[int] = (), **case: Any
) -> dict[str, Any]:
    """A size of 0 in the shape takes each value of `sweep` in turn."""
    stated = Problem(**case)
    with precision_flags(stated.precision) as flags:
        summary = _ErrorSummary(flags)
        for n in sweep or [0]:
            problem = replace(stated, shape=[size or n for size in stated.shape])
            caller = Caller(problem, context.device)
            answers = caller.distinct(layouts, bool(sweep))
            summary.add(caller, answers, deviations(problem, answers), **({"n": n} if sweep else {}))
    return summary.data


@np.errstate(all="ignore")
def varied(context: Context, variations: list[str], **case: Any) -> dict[str, Any]:
    """Each named variation of the case, against the error bound."""
    stated = Problem(**case)
    recipes, refused = recipes_for(stated), {}
    with precision_flags(stated.precision) as flags, dirty_memory():
        summary = _ErrorSummary(flags)
        for name in variations:
            variation = recipes[name].build()
            caller = Caller(variation.problem, context.device)
            try:
                answers = caller.distinct(variation.layouts, swept=True, may_refuse=variation.may_refuse)
            except RuntimeError as cause:
                raise RuntimeError(f"with {name}, {cause}") from cause
            errors = deviations(variation.problem, answers, variation.indeterminate)
            if "wrong" in errors:
                errors["wrong"] = [[variation.plain_layout(layout), part] for layout, part in errors["wrong"]]
            summary.add(caller, answers, errors, variation=name)
            missing = variation.results - sum(answer.count for answer in answers)
            if missing and variation.may_refuse:
                refused[name] = missing
    return summary.data | {"refused": refused}
