"""The test of one fact."""

import re
from collections.abc import Iterable
from typing import Any

from pydantic import ValidationInfo, field_validator

from validation.iq import catalogue
from validation.iq.evaluation import clauses, evaluate, wording
from validation.schema.base import Text
from validation.schema.errors import suggest
from validation.schema.facts import Fact, Facts
from validation.schema.inputs import Freeze
from validation.schema.protocol import CaseDraft, Test, TestType
from validation.schema.results import Judgement, Reason, Verdict, inconclusive

METHOD = (
    "Each fact is read on the target from its stated source and compared with its expectation. "
    "Versions are ordered as their makers order them. A name with * stands for every match, and needs "
    "at least one. A fact that could not be read is inconclusive and never passes."
)


def title_for(name: str, expect: Any, title: str = "") -> str:
    """A flag's title is a statement, so it follows the expectation. One in a person's own words stays."""
    said = catalogue.title_of(name)
    if not catalogue.entry_of(name).denial:
        return title or said
    denied, one = catalogue.title_of(name, denied=True), name.replace("*", "0")
    stacks = ({"gpu.count": Fact(value=1, source=""), one: Fact(value=v, source="")} for v in (True, False))
    on, off = (bool(evaluate(name, expect, facts).truth) for facts in stacks)
    fitting = f"Value of {name}" if on == off else said if on else denied
    drafted = re.fullmatch(rf"({re.escape(said)}|{re.escape(denied)}|)( \(GPU \d+\))?", title)
    return fitting + (drafted[2] or "") if drafted else title


class FactTest(Test):
    fact: Text
    expect: Any

    @field_validator("fact")
    @classmethod
    def _known(cls, name: str) -> str:
        return catalogue.checked(name)

    @field_validator("expect")
    @classmethod
    def _well_formed(cls, written: Any, info: ValidationInfo) -> Any:
        if "fact" in info.data:
            clauses(info.data["fact"], written)
        return written

    def checks(self, freeze: Freeze) -> Iterable[CaseDraft]:
        yield CaseDraft(
            {"fact": self.fact, "expect": self.expect},
            f"{self.fact}: {wording(self.fact, self.expect)}",
            title=title_for(self.fact, self.expect, self.title),
        )


def judge(criterion: dict[str, Any], data: dict[str, Any], facts: Facts) -> Judgement:
    outcome = evaluate(criterion["fact"], criterion["expect"], facts)
    if outcome.truth is None:
        return inconclusive(Reason.NOT_MEASURED, outcome.actual, outcome.detail)
    if outcome.truth:
        return Judgement(verdict=Verdict.PASS, actual=outcome.actual)
    # A package's name cannot be checked before the inventory is known.
    name = criterion["fact"]
    family = name.partition(".")[0] + "."
    unknown = name not in facts and "*" not in name
    hint = (
        suggest(name[len(family) :], [n[len(family) :] for n in facts if n.startswith(family)])
        if unknown
        else ""
    )
    return Judgement(verdict=Verdict.FAIL, actual=outcome.actual, detail=hint)


TEST_TYPE = TestType("fact", FactTest, judge, METHOD, ("*",))
