"""The impact assessment, as it is stored."""

from collections.abc import Sequence
from typing import Literal

from validation.schema.base import Model, later
from validation.schema.change_rules import CanaryTests, matches
from validation.schema.facts import Change
from validation.schema.protocol import Phase
from validation.schema.system import Risk

# A request made beforehand, and then how a change came about. A revision touched no part of the stack.
ChangePath = Literal["proposed", "planned", "standing", "emergency", "drift", "revision"]


class ScopeDecision(Model):
    """What becomes of one test."""

    id: str
    protocol: str
    kind: Phase
    title: str
    verifies: tuple[str, ...]
    risk: Risk
    action: Literal["repeat", "probe", "omit"]  # probe: repeated unless all its `probes` suffice
    reason: str
    probes: tuple[CanaryTests, ...] = ()
    required: bool = False  # there is no evidence to carry forward, so nobody can omit it

    def among(self, selectors: Sequence[str]) -> bool:
        names = ("all", self.kind, self.protocol, self.id, f"{self.protocol}:{self.id}")
        return any(matches(name, selectors) for name in names)


class Impact(Model):
    changes: tuple[Change, ...]
    rules: dict[str, str]  # each changed fact's rule; none: no rule knows it
    standing: bool
    tests: tuple[ScopeDecision, ...]
    unused: tuple[str, ...] = later(())  # of what changed, that which no workload was seen to use


class UnknownPeriod(Model):
    """The change happened between these times."""

    last_matched: str
    first_differed: str


class ImpactAssessment(Model):
    impact: Impact
    path: ChangePath
    reason: str
    window: UnknownPeriod | None = None
    rollback: str | None = None  # the release whose configuration it returns to
    unplanned: tuple[str, ...] = ()  # what happened, and no approved request described
    unrealised: tuple[str, ...] = ()  # what a request described, and did not happen
    earlier: tuple[str, ...] = later(())  # what QA ruled on earlier versions
