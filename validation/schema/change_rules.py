"""The schema of `change-rules.yaml`."""

from collections import Counter
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Annotated

from pydantic import Field, field_validator

from validation.schema.base import Identifier, Model, Text, later
from validation.schema.fields import OneOrMore
from validation.schema.results import Results, Verdict
from validation.schema.system import Risk

Patterns = Annotated[tuple[Text, ...], OneOrMore, Field(min_length=1)]
Days = Annotated[int, Field(ge=1, le=36_500)]


def matches(name: str, patterns: Iterable[str]) -> bool:
    return any(name == pattern or fnmatchcase(name, pattern) for pattern in patterns)


class CanaryTests(Model):
    """Cheap tests that stand in for others of their protocol, while they pass with room to spare."""

    tests: Annotated[tuple[Text, ...], OneOrMore, Field(min_length=1)]
    margin: Annotated[float, Field(ge=0, lt=1)]  # the share of each numeric limit that must stay unused

    def covers(self, test: str) -> bool:
        return any(fnmatchcase(test, pattern) for pattern in self.tests)

    def suffices(self, results: Results) -> bool:
        own = [result for result in results.results if self.covers(result.test) and not result.carried]
        margins = [result.margin for result in own if result.margin is not None]
        passed = bool(own) and all(result.verdict == Verdict.PASS for result in own)
        return passed and min(margins, default=0) >= self.margin


class ChangeRule(Model):
    id: Identifier
    why: Text
    changes: Patterns  # of facts' names
    only_if_unused: bool = False  # it applies only where no test was seen to load what changed
    repeat: Patterns  # all, iq, oq, pq, protocols and tests
    only_users: bool = False  # of those, the tests that were seen to use what changed
    from_risk: Risk = "low"  # of those, the tests that verify a requirement of this risk or higher
    probe: CanaryTests | None = None
    standing: bool = False  # approved in advance, so the tests need not wait


class Schedule(Model):
    check_every_days: Days | None = None
    rerun_every_days: Days | None = None
    review_every_days: Days | None = None


class ChangeRules(Model):
    rules: tuple[ChangeRule, ...] = ()  # the first that applies to a change decides
    schedule: Schedule = Field(default_factory=Schedule)
    no_spot_check: Annotated[tuple[Identifier, ...], OneOrMore] = later(())  # targets too busy for one

    @field_validator("rules")
    @classmethod
    def _unique(cls, rules: tuple[ChangeRule, ...]) -> tuple[ChangeRule, ...]:
        if twice := [name for name, count in Counter(rule.id for rule in rules).items() if count > 1]:
            raise ValueError(f"{twice[0]} is used twice. Give each rule its own id.")
        return rules
