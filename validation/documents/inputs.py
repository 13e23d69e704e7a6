"""What documents are drawn from. Times are UTC, written as 2026-01-31T09:30:00Z."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from validation.model.exhibits import Exhibit
from validation.model.facts import Inventory
from validation.model.protocol import Specification
from validation.model.results import Results, Verdict
from validation.model.system import Described, Requirement


@dataclass(frozen=True)
class Revision:
    version: str
    time: str
    author: str
    reason: str


@dataclass(frozen=True)
class Control:
    """What every document says about itself."""

    id: str  # "IQ-001", "IQ-001-R-main", "SUM-main"
    history: Sequence[Revision]  # oldest first; the last is this version
    system: Described
    demonstration: bool
    root: str  # SHA-256 of the workspace's root certificate, for `verify --trust`
    tool: str  # version and code digest
    paper: Literal["A4", "Letter"] | None = None  # None: as the template has it
    company: str = ""
    number: str = ""  # in the site's own scheme
    logo: bytes | None = None  # PNG
    unedited: Sequence[str] = ()  # what `system` still says in the tool's words: name, intended use


@dataclass(frozen=True)
class Section:
    title: str
    text: Sequence[str] = ()  # paragraphs
    exhibits: Sequence[Exhibit] = ()


@dataclass(frozen=True)
class Approval:
    """The protocol version that a run executed."""

    version: str
    entry: str
    by: str  # as printed: a name, or "…, approved externally, recorded by …"
    time: str
    independent: bool


@dataclass(frozen=True)
class Attempt:
    """A formal run of the protocol on the target, whatever became of it."""

    label: str  # "RUN-0003"
    protocol_version: str
    started: str
    executor: str
    outcome: Verdict | Literal["aborted"]


@dataclass(frozen=True)
class Run:
    label: str
    entry: str  # the hash of the entry that ended it
    specification: Specification
    approval: Approval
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
    attempts: Sequence[Attempt]  # oldest first, this run included
    dry_runs: int
    figures: Sequence[Section] = ()  # one for each test that has tables or charts
    sections: Sequence[Section] = ()  # such as the results before and after a change


@dataclass(frozen=True)
class Summary:
    target: str
    requirements: Sequence[Requirement]
    runs: Sequence[Run]
    reports: Sequence[tuple[str, str]]  # each run's report: document ID and version
    conclusion: str  # in a person's own words
    concluded_by: str
    title: str = "Qualification summary report"
    accepted: bool = False  # a release, although not every run passed
    carried: Sequence[str] = ()  # the protocols whose runs are older than the change
    points: Sequence[str] = ()
    sections: Sequence[Section] = ()


@dataclass(frozen=True)
class Record:
    """Any other document: an assessment, a deviation report, a review."""

    title: str
    lead: str
    headline: str
    detail: str
    sections: Sequence[Section]
    alarming: bool = False
    facts: Sequence[tuple[str, str]] = ()
    points: Sequence[str] = ()


@dataclass(frozen=True)
class Signature:
    name: str
    meaning: str  # authored, executed, reviewed, approved or rejected
    time: str
    entry: str  # the hash of the signature's entry
    note: str = ""  # such as "approved externally, recorded by …", or a reason


@dataclass(frozen=True)
class Block:
    """The one part of a document that signing changes."""

    status: str  # "Approved", "Awaiting signature", "Approved, not independently approved", "Rejected"
    signatures: Sequence[Signature] = ()
    outstanding: Sequence[str] = ()  # meanings still needed, in order
