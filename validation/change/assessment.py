"""The impact assessment, as it is stored, and the scope that its approval leaves."""

from collections.abc import Iterable, Sequence
from typing import Literal

from validation.change.rules import matches
from validation.model.base import Model, later
from validation.model.errors import InputError
from validation.model.facts import Change
from validation.model.protocol import Family
from validation.model.system import Risk
from validation.records.events import Path
from validation.records.reading import Records
from validation.records.state import Document, Signature
from validation.suite.carrying import Probe


class Decision(Model):
    """What becomes of one test."""

    id: str
    protocol: str
    kind: Family
    title: str
    verifies: tuple[str, ...]
    risk: Risk
    action: Literal["repeat", "probe", "omit"]  # probe: repeated unless all its `probes` suffice
    reason: str
    probes: tuple[Probe, ...] = ()
    required: bool = False  # there is no evidence to carry forward, so nobody can omit it

    def among(self, selectors: Sequence[str]) -> bool:
        names = ("all", self.kind, self.protocol, self.id, f"{self.protocol}:{self.id}")
        return any(matches(name, selectors) for name in names)


class Impact(Model):
    changes: tuple[Change, ...]
    rules: dict[str, str]  # each changed fact's rule; none: no rule knows it
    standing: bool
    tests: tuple[Decision, ...]
    unused: tuple[str, ...] = later(())  # of what changed, that which no workload was seen to use


class Window(Model):
    """The change happened between these times."""

    last_matched: str
    first_differed: str


class Assessment(Model):
    impact: Impact
    path: Path
    reason: str
    window: Window | None = None
    rollback: str | None = None  # the release whose configuration it returns to
    unplanned: tuple[str, ...] = ()  # what happened, and no approved request described
    unrealised: tuple[str, ...] = ()  # what a request described, and did not happen
    earlier: tuple[str, ...] = later(())  # what QA ruled on earlier versions


def check_adjustment(tests: Sequence[Decision], repeat: Sequence[str], omit: Sequence[str]) -> None:
    if unknown := [name for name in (*repeat, *omit) if not any(test.among([name]) for test in tests)]:
        raise InputError(
            f"The assessment has no test {unknown[0]}. Name a test, a protocol, or iq, oq or pq."
        )
    if fixed := [test for test in tests if test.required and test.among(omit)]:
        raise InputError(f"{fixed[0].id} cannot be omitted. {fixed[0].reason}")


def widened(tests: Iterable[Decision], approval: Signature) -> tuple[Decision, ...]:
    repeated = {"action": "repeat", "reason": f"Widened by {approval.by}."}
    return tuple(
        test.model_copy(update=repeated)
        if test.action != "repeat" and test.among(approval.event.repeat)
        else test
        for test in tests
    )


def adjusted(tests: Sequence[Decision], approval: Signature | None) -> tuple[Decision, ...]:
    if approval is None:
        return tuple(tests)
    omitted = {"action": "omit", "reason": f"Narrowed by {approval.by}: {approval.event.comment}"}
    return tuple(
        test.model_copy(update=omitted)
        if test is wider and test.action != "omit" and not test.required and test.among(approval.event.omit)
        else wider
        for test, wider in zip(tests, widened(tests, approval), strict=True)
    )


def assessment_in(records: Records, change: Document) -> Assessment:
    return records.parsed(change.node, "assessment", Assessment)


def scope_of(records: Records, change: Document, approval: Signature | None) -> tuple[Decision, ...]:
    return adjusted(assessment_in(records, change).impact.tests, approval)
