"""What the kernel judges share."""

import math
from typing import Any

from validation.schema.results import Judgement, decided
from validation.schema.workload import STACK_FACTS

DEPENDS_ON = STACK_FACTS
SHOWN = 12  # characters of a digest in a table; the criterion holds all of it


def count(value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or value < 0:
        raise TypeError(f"{value!r} is not a count")
    return value


def number(value: object) -> float:
    """A measured size. NaN and anything negative count as infinite, so that they pass no limit."""
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        raise TypeError(f"{value!r} is not a number")
    size = float(value)
    return size if size >= 0 else math.inf


def flags_for(precision: str) -> list[str]:
    return ["matmul_tf32", "conv_tf32"] if precision == "tf32" else []


def wrong_flags(criterion: dict[str, Any], data: dict[str, Any]) -> Judgement | None:
    if data["flags"] == criterion["flags"]:
        return None
    in_force, declared = (", ".join(side["flags"]) or "none" for side in (data, criterion))
    detail = "torch did not take the case's precision flags. Look for an override in its environment."
    return decided(False, f"Relaxations in force: {in_force}; declared: {declared}", detail)


def where(data: dict[str, Any]) -> str:
    place = data.get("where")
    if not place:
        return ""
    start = (f"n = {place['n']}, " if "n" in place else "") + f"{place['call']}: {place['part']}"
    if "variation" in place:
        start = f"With {place['variation']}, {start}"
    if "form" in place:
        return f"{start} is {place['form']}."
    if "at" not in place:
        return f"{start} agrees with the target's NumPy but not with the protocol. Check NumPy too."
    actual, reference = float(place["found"]), float(place["reference"])
    return (
        f"{start} {place['tensor'] + 1} at {place['at']} is {actual!r}, not {reference!r} "
        f"(off by {abs(actual - reference):.3g}); {place['wrong']:,} of {place['of']:,} elements are wrong."
    )
