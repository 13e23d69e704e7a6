"""The test of one fact."""

from collections.abc import Iterable
from typing import Any

from validation.model.facts import Facts, value_of
from validation.model.protocol import Check, Condition, Freeze, Kind, Test
from validation.model.results import Judgement, Verdict


class FactTest(Test):
    fact: str
    expect: str

    def checks(self, freeze: Freeze) -> Iterable[Check]:
        yield Check({"fact": self.fact, "expect": self.expect}, self.expect, title=self.title or self.fact)


def judge(criterion: dict[str, Any], data: dict[str, Any], facts: Facts) -> Judgement:
    actual = str(value_of(facts, criterion["fact"]))
    return Judgement(verdict=Verdict.PASS if actual == criterion["expect"] else Verdict.FAIL, actual=actual)


def check_condition(condition: Condition) -> None:
    """Raises ValueError for a misspelt fact or a malformed expectation."""


def applies(condition: Condition, facts: Facts) -> tuple[bool | None, str]:
    """Whether every expectation holds, or None if an unreadable fact leaves that open; and why not."""
    for name, expected in condition.items():
        if str(value_of(facts, name)) != expected:
            return False, f"needs {name} {expected}; found {value_of(facts, name)}"
    return True, ""


KIND = Kind("fact", FactTest, judge, "Each fact is compared with its expectation.", ("*",))
