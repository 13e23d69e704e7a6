"""What documents are drawn from. Times are UTC, written as 2026-01-31T09:30:00Z."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from validation.schema.content import Section
from validation.schema.facts import Inventory
from validation.schema.protocol import FrozenProtocol
from validation.schema.results import Results, Verdict
from validation.schema.system import Requirement, SystemDescription


@dataclass(frozen=True)
class HistoryEntry:
    version: str
    time: str
    author: str
    reason: str


@dataclass(frozen=True)
class DocumentHeader:
    """What every document says about itself."""

    id: str  # "IQ-001", "IQ-001-R-main", "SUM-main"
    history: Sequence[HistoryEntry]  # oldest first; the last is this version
    system: SystemDescription
    demonstration: bool
    root: str  # SHA-256 of the workspace's root certificate, for `verify --trust`
    tool: str  # version and code digest
    paper: Literal["A4", "Letter"] | None = None  # None: as the template has it
    company: str = ""
    number: str = ""  # in the site's own scheme
    logo: bytes | None = None  # PNG
    unedited: Sequence[str] = ()  # what `system` still says in the tool's words: name, intended use


@dataclass(frozen=True)
class ProtocolApproval:
    """The protocol version that a run executed."""

    version: str
    entry: str
    by: str  # as printed: a name, or "…, approved externally, recorded by …"
    time: str
    independent: bool


@dataclass(frozen=True)
class ReportedAttempt:
    """A formal run of the protocol on the target, whatever became of it."""

    label: str  # "RUN-0003"
    protocol_version: str
    started: str
    executor: str
    outcome: Verdict | Literal["aborted"]


@dataclass(frozen=True)
class ReportedRun:
    label: str
    entry: str  # the hash of the entry that ended it
    specification: FrozenProtocol
    approval: ProtocolApproval
    target: str
    node: str
    devices: Sequence[str]
    executor: str
    started: str
    ended: str
    published: bool | None  # whether the start reached the remote before measuring; None without a remote
    notices: Sequence[str]  # such as "The target printed to standard output."
    inventory: Inventory
    results: Results
    attempts: Sequence[ReportedAttempt]  # oldest first, this run included
    dry_runs: int
    figures: Sequence[Section] = ()  # one for each test that has tables or charts
    sections: Sequence[Section] = ()  # such as the results before and after a change
    points: Sequence[str] = ()  # for the first page, whatever the template


@dataclass(frozen=True)
class SummaryContent:
    target: str
    requirements: Sequence[Requirement]
    runs: Sequence[ReportedRun]
    reports: Sequence[tuple[str, str]]  # each run's report: document ID and version
    conclusion: str  # in a person's own words
    concluded_by: str
    title: str = "Qualification summary report"
    accepted: bool = False  # a release, although not every run passed
    carried: Sequence[str] = ()  # the protocols whose runs are older than the change
    points: Sequence[str] = ()
    sections: Sequence[Section] = ()
    matrix: str = ""  # the traceability matrix that goes with it, and whose tables it does not repeat
