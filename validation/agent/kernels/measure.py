"""The measurements behind known answers and error bounds."""

from __future__ import annotations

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
    data = _conditions(caller, flags)
    for answer in answers:
        arrays = whole(problem, answer)
        found = digest(arrays)
        data.setdefault(answer.part, Counter())[found] += answer.count
        if not found.startswith(hint[answer.part]) and "where" not in data:
            expected = problem.exact()[0][answer.part]
            data["where"] = {"call": answer.call, "part": answer.part, **difference(arrays, expected)}
    return data


def deviations(problem: Problem, answers: list[Answer]) -> dict[str, Any]:
    expected = problem.bounded()
    bounds = {part: [Bound(x) for x in tensors] for part, tensors in expected.items()}
    worst, typical, where = 0.0, 0.0, {}
    for answer in answers:
        arrays = [(bits.dtype, bits.values) for bits in answer.arrays]
        place = {"call": answer.call, "part": answer.part}
        if wrong_form := mismatch(arrays, expected[answer.part]):
            return {"worst": np.inf, "typical": np.inf, "where": {**place, "form": wrong_form}}
        for number, ((_, values), bound) in enumerate(zip(arrays, bounds[answer.part])):
            shares, mean = bound.shares(values)
            largest, mean = float(shares.max(initial=0)), np.inf if np.isnan(mean) else mean
            if max(largest, mean) > max(worst, typical, 1):
                where = {"where": {**place, "tensor": number, **locate(shares, values, bound.expected)}}
            worst, typical = max(worst, largest), max(typical, mean)
    return {"worst": rounded_up(worst), "typical": rounded_up(typical), **where}


def _conditions(caller: Caller, flags: list[str]) -> dict[str, Any]:
    overwrote = {"overwrote": caller.overwrote} if caller.overwrote else {}
    return {"flags": flags, "ran_on": caller.ran_on, **overwrote}


@np.errstate(all="ignore")
def error_bound(
    context: Context, layouts: list[str], sweep: Sequence[int] = (), **case: Any
) -> dict[str, Any]:
    """A size of 0 in the shape takes each value of `sweep` in turn."""
    stated = Problem(**case)
    data: dict[str, Any] = {"results": 0, "worst": 0.0, "typical": 0.0}
    proofs: list[dict[str, Any]] = []
    with precision_flags(stated.precision) as flags:
        for n in sweep or [0]:
            problem = replace(stated, shape=[size or n for size in stated.shape])
            caller = Caller(problem, context.device)
            answers = caller.distinct(layouts, bool(sweep))
            found = deviations(problem, answers)
            if "where" in found and "where" not in data:
                data["where"] = found["where"] | ({"n": n} if sweep else {})
            proofs += [proof for proof in caller.ran_on if proof not in proofs]
            data |= _conditions(caller, flags) | {
                key: max(data[key], found[key]) for key in ("worst", "typical")
            }
            data["results"] += sum(answer.count for answer in answers)
    return data | {"ran_on": proofs}
