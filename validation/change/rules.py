"""The schema of `change-rules.yaml`."""

from collections import Counter
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import Annotated

from pydantic import Field, field_validator

from validation.model.base import Identifier, Model, Text, later
from validation.model.system import Risk
from validation.model.yamlfile import OneOrMore
from validation.suite.carrying import Probe

Patterns = Annotated[tuple[Text, ...], OneOrMore, Field(min_length=1)]
Days = Annotated[int, Field(ge=1, le=36_500)]


def matches(name: str, patterns: Iterable[str]) -> bool:
    return any(name == pattern or fnmatchcase(name, pattern) for pattern in patterns)


class Rule(Model):
    id: Identifier
    why: Text
    changes: Patterns  # of facts' names
    only_if_unused: bool = False  # it applies only where no test was seen to load what changed
    repeat: Patterns  # all, iq, oq, pq, protocols and tests
    only_users: bool = False  # of those, the tests that were seen to use what changed
    from_risk: Risk = "low"  # of those, the tests that verify a requirement of this risk or higher
    probe: Probe | None = None
    standing: bool = False  # approved in advance, so the tests need not wait


class Schedule(Model):
    check_every_days: Days | None = None
    rerun_every_days: Days | None = None
    review_every_days: Days | None = None


class Rules(Model):
    rules: tuple[Rule, ...] = ()  # the first that applies to a change decides
    schedule: Schedule = Field(default_factory=Schedule)
    no_spot_check: Annotated[tuple[Identifier, ...], OneOrMore] = later(())  # targets too busy for one

    @field_validator("rules")
    @classmethod
    def _unique(cls, rules: tuple[Rule, ...]) -> tuple[Rule, ...]:
        if twice := [name for name, count in Counter(rule.id for rule in rules).items() if count > 1]:
            raise ValueError(f"{twice[0]} is used twice. Give each rule its own id.")
        return rules
