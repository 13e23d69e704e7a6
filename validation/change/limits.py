"""Whether a limit was loosened or tightened. What cannot be told is only called changed."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Literal

from validation.iq import catalogue, versions
from validation.iq.evaluation import clauses
from validation.iq.expectation import Expectation, holds
from validation.iq.values import quantity
from validation.schema.facts import Fact, Value

Path = tuple[str, ...]  # of keys, within a criterion or a request
Direction = Literal["loosened", "tightened", "changed"]

# By the last key. A floor is loosened by lowering it, and so is the amount of testing.
_FLOORS = {
    *("low", "min_tests", "confidence", "tail_confidence", "samples_per_class", "clusters_per_class"),
    *("repeats", "window_s", "seconds"),
}
_CEILINGS = {
    *("high", "tolerance", "rounding", "worst", "typical", "kernel_limit", "max_missing", "error_rate"),
    *("previous", "launch"),
}
_ZERO_IF_ABSENT = {"tolerance", "rounding", "max_missing"}
_STATED = re.compile(r"(?i)at (least|most)|(;|\. )|(\d[\d,]*\.?\d*(?:e-?\d+)?) ?(%|points?)?")


def _is_floor_in_words(expected: str, limit: float) -> bool | None:
    """The key `limit` serves floors and ceilings alike, but what was approved says which."""
    side, sides = "", set()
    for word, stop, number, percent in _STATED.findall(expected):
        if word or stop:
            side = word.lower()
        elif side and math.isclose(float(number.replace(",", "")) / (100 if percent else 1), limit):
            sides.add(side)
    return sides == {"least"} if len(sides) == 1 else None


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def effect_on_limit(path: Path, old: Any, new: Any, expected: str) -> Direction:
    """`expected` is the old case in words."""
    key = path[-1]
    if key in _ZERO_IF_ABSENT:
        old, new = old or 0, new or 0
    if not all(value is None or _is_number(value) for value in (old, new)):
        return "changed"
    is_limit = key == "limit" or "for" in path[:-1]
    if not (is_limit or key in _FLOORS | _CEILINGS):
        return "changed"
    if old is None or new is None:
        return "loosened" if new is None else "tightened"
    is_floor = _is_floor_in_words(expected, old) if is_limit else key in _FLOORS
    if is_floor is None or old == new:
        return "changed"
    return "loosened" if (new < old) == is_floor else "tightened"


def _versions_near(text: str) -> Iterator[str]:
    """For 2.1.*: 2, 3, 2.1 and 2.2."""
    release = re.match(r"\d+(\.\d+)*", text)
    numbers = release[0].split(".") if release else []
    for place, number in enumerate(numbers):
        for last in (number, str(int(number) + 1)):
            yield ".".join([*numbers[:place], last])


def _trial_values(name: str, expectations: list[Expectation]) -> Iterator[Value]:
    """Each value that either expectation names, and one beyond them on each side."""
    entry = catalogue.entry_of(name)
    texts = [text for each in expectations for leaf in each.leaves() for text in leaf.texts]
    if entry.form == "flag":
        yield from (True, False)
    elif entry.form == "list":
        yield from ([], texts, ["another"], *([text] for text in texts))
    elif entry.form == "number":
        yield from (-1e18, 1e18)
        for text in texts:
            with suppress(ValueError):
                yield float(quantity(text, entry.unit))
    else:
        yield from (*texts, "0", "999999")
        if entry.form in versions.SCHEMES:
            yield from (version for text in texts for version in _versions_near(text))


def _is_one_value(expectation: Expectation) -> bool:
    return expectation.form in ("==", "equals", "set", "absent") and "*" not in "".join(expectation.texts)


def effect_on_fact(name: str, old: Any, new: Any) -> Direction:
    """It is loosened if a value passes now that did not, unless that is the one value that it expects."""
    try:
        [before], [after] = clauses(name, old), clauses(name, new)
    except ValueError:
        return "changed"
    if before.count != after.count:
        return "changed"
    entry, outcomes = catalogue.entry_of(name), set()
    values = _trial_values(name, [before.each, after.each])
    for fact in (None, *(Fact(value=value, unit=entry.unit, source="") for value in values)):
        with suppress(ValueError):
            outcomes.add(
                tuple(holds(clause.each, fact, entry.form, lambda _: None) for clause in (before, after))
            )
    admits, excludes = (False, True) in outcomes, (True, False) in outcomes
    if admits:
        return "changed" if excludes and _is_one_value(after.each) else "loosened"
    return "tightened" if excludes else "changed"
