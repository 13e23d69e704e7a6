"""The seam between the one path and the kinds of test on it.

A protocol's tests expand into cases. Approval freezes the cases, so a run and a verifier read
plain data and never expand a protocol again.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field

from validation.schema.base import Digest, Identifier, Model, Text, later
from validation.schema.exhibits import Exhibit
from validation.schema.facts import Facts
from validation.schema.fields import OneOrMore
from validation.schema.inputs import Freeze, Input
from validation.schema.results import Judgement
from validation.schema.system import Requirement
from validation.schema.workload import Workload, WorkloadStatement

Phase = Literal["iq", "oq", "pq"]
# Fact name to IQ expectation; all must hold. `device.*` names the device that the case would run on.
Condition = dict[str, Any]


class Request(Model):
    """One measurement. Cases with equal requests share it."""

    op: str  # "module:function" within the agent
    args: dict[str, Any] = Field(default_factory=dict)
    inputs: tuple[str, ...] = ()  # names of the inputs that it reads
    timeout_s: float = 300
    per_device: bool = True  # runs on each of the target's devices, and its data must prove which
    fresh: bool = False  # gets a process of its own, as a user's code must
    # Runs once for each of these additions to `args`, each in a new process. The data is {"each": [...]}.
    each: tuple[dict[str, Any], ...] = ()
    local: bool = False  # `op` names a kind, whose `read` runs in the controller; never `per_device`

    @property
    def is_timed(self) -> bool:
        """Such a process is never watched."""
        measures = self.op.startswith("performance.") and "plan" in self.args
        return self.op.startswith("fabric.") or (measures and not self.args["plan"].get("rehearsal"))


class Case(Model):
    id: str
    test: str
    title: str
    verifies: tuple[str, ...]
    judge: str  # "kind/version"
    request: Request | None  # None: judged from the inventory
    criterion: dict[str, Any]
    expected: str  # the criterion in words and units
    when: Condition = Field(default_factory=dict)
    origin: str | None = None  # where it is not its kind's
    depends_on: tuple[str, ...] = ()


@dataclass(frozen=True)
class CaseDraft:
    """One case as a kind describes it; the test supplies the rest."""

    criterion: dict[str, Any]
    expected: str
    request: Request | None = None
    name: str = ""  # tells the cases of one test apart
    title: str = ""
    when: Condition | None = None
    origin: str | None = None  # "imported" or "device-reported", where the kind's is "measured"


class Test(Model):
    """What a protocol says about one test. Each kind adds its own keys."""

    __test__ = False

    id: Identifier
    type: str | None = None
    title: str = ""
    verifies: Annotated[tuple[Identifier, ...], OneOrMore] = ()
    when: Condition = Field(default_factory=dict)
    depends_on: Annotated[tuple[Text, ...], OneOrMore] = ()  # facts whose change always repeats it

    def checks(self, freeze: Freeze) -> Iterable[CaseDraft]:
        """Raises ValueError, with a remedy, for a test that makes no sense."""
        raise NotImplementedError

    def method_details(self) -> list[str]:
        """What its own options add to its type's method, so that a protocol prints nothing unused."""
        return []

    def with_files(self, path_of: Callable[[str], Path]) -> Self:
        """The test, once it has read any file that its cases are made from. Raises InputError."""
        return self

    def with_workloads(self, named: Callable[[str], Workload]) -> Self:
        """The test, once it has looked up any workload that it names. Raises ValueError."""
        return self

    def site_facts(self) -> dict[str, dict[str, Any]]:
        """What the inventory must read for this test, written as under `probes: site:`."""
        return {}


Judge = Callable[[dict[str, Any], dict[str, Any], Facts], Judgement]  # criterion, observed data, inventory

# Criterion, observed data, the same step's data in each baseline run that has it, and the judgement so far.
# The baselines are "previous" and "launch": the last and the first run that the target was qualified on.
Compare = Callable[[dict[str, Any], dict[str, Any], dict[str, dict[str, Any]], Judgement], Judgement]

# A request's args, and a function that finds a file named in the protocol. Raises InputError.
Read = Callable[[dict[str, Any], Callable[[str], Path]], dict[str, Any]]

# As `Compare`, without the judgement: what a report shows beside the case's result.
Exhibits = Callable[[dict[str, Any], dict[str, Any], dict[str, dict[str, Any]]], Iterable[Exhibit]]


@dataclass(frozen=True)
class TestType:
    __test__ = False

    name: str  # the protocol's `type`
    schema: type[Test] | None  # None: it needs the agent, and stands in `suite/schemas.py`
    judge: Judge  # pure, and free of torch
    method: str  # how it measures and judges, printed in protocols and reports
    depends_on: tuple[str, ...]  # patterns of the facts that can move its results
    compare: Compare | None = None  # sees only what `judge` passed
    read: Read | None = None  # for `local` requests
    exhibits: Exhibits | None = None
    origin: str = "measured"  # or "imported", which every document then says
    version: int = 1  # raised whenever the judge could give a stored observation another verdict
    in_production: bool = False  # no run judges its cases, but each check of a production log

    @property
    def label(self) -> str:
        return f"{self.name}/{self.version}"


class KnownLimitation(Model):
    """A known fault that approving the protocol accepts, for these cases on these versions only."""

    cases: Annotated[tuple[Text, ...], OneOrMore, Field(min_length=1)]
    versions: Annotated[dict[str, Text], Field(min_length=1)]  # fact name to exact value
    reason: Text


class OutlierRule(Model):
    """How far a node or card may be from those of its model, on the bad side. It must exceed both."""

    deviations: Annotated[float, Field(gt=0)]  # robust standard deviations from the median
    share: Annotated[float, Field(gt=0, lt=1)]  # of the median
    smallest_group: Annotated[int, Field(ge=3)] = 5

    def __str__(self) -> str:
        return (
            "Each figure is set beside the same case on every other device "
            "of the same model. It is an outlier "
            f"if it is worse than their median by more than {self.deviations:g} robust standard deviations "
            "(1.4826 times the median absolute deviation), and by more "
            f"than {self.share * 100:g}% of the median. "
            f"The rule applies to groups of {self.smallest_group} or more. "
            "A node with an outlier is not released."
        )


class FrozenProtocol(Model):
    """A protocol as approval freezes it."""

    id: Identifier
    kind: Phase
    title: str
    purpose: str
    reviewer: str | None
    targets: tuple[str, ...] = ()  # none: every target
    source: Digest  # of the protocol's content, its requirements and its inputs
    requirements: tuple[Requirement, ...]
    inputs: tuple[Input, ...]
    probes: dict[str, Any]  # what the inventory reads beyond its own facts
    methods: dict[str, str]  # judge to method
    limitations: tuple[KnownLimitation, ...]
    cases: tuple[Case, ...]
    across_nodes: bool = False  # runs once for a fleet, and not on each node
    outliers: OutlierRule | None = None
    defaults: tuple[str, ...] = later(())  # the limits that are still as the tool drafted them
    production: tuple[Case, ...] = later(())  # for checks of production, and no part of `cases`
    workloads: tuple[WorkloadStatement, ...] = later(())
