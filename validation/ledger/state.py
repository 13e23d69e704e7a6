"""What the entries add up to, as seen from any point in their history."""

import functools
import unicodedata
from collections.abc import Iterable, Iterator, Reversible
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from validation.ledger.events import DocumentWritten, Founded, Performed, RunEnded, RunStarted, Signed
from validation.ledger.graph import Graph, LedgerEntry
from validation.ledger.policy import Policy, Role
from validation.schema.system import DOCUMENT_IDS, applies_to, fleet_of

RECOVERY = "Recovery key"
RULES = "CHANGE-RULES"
RELEASES = ("summary", "fleet")  # the kinds of document that can release


def report_id(protocol: str, target: str) -> str:
    return f"{protocol}-R-{target}"


def summary_id(target: str) -> str:
    return f"SUM-{target}"


def fleet_id(fleet: str) -> str:
    return f"FLEET-{fleet}"


def slug(target: str) -> str:
    """A target's name as part of a document's ID."""
    return target.replace("/", ".")


JOINERS = dict.fromkeys((0x200C, 0x200D))  # invisible, and part of names in Persian and Indic scripts


@functools.lru_cache(maxsize=1024)
def name_key(name: str) -> str:
    """Names that differ only in case, spacing or Unicode form are one person."""
    return " ".join(unicodedata.normalize("NFKC", name.translate(JOINERS)).casefold().split())


@dataclass(frozen=True, eq=False, slots=True)
class Person:
    """A person from one entry until the next that concerns them."""

    entry: LedgerEntry
    name: str
    roles: frozenset[Role]  # none once revoked
    chain: tuple[str, ...]
    key: str
    expires: str


@dataclass(frozen=True, eq=False, slots=True)
class AdoptedPolicy:
    entry: LedgerEntry
    policy: Policy


@dataclass(frozen=True, eq=False, slots=True)
class Signature:
    entry: LedgerEntry
    event: Signed
    signer: Person
    earlier: tuple["Signature", ...]  # one for each need before its own
    completes: bool

    @property
    def by(self) -> str:
        return self.event.external.approver if self.event.external else self.signer.name


@dataclass(eq=False, slots=True)
class SignableItem:
    """An entry that asks for signatures."""

    entry: LedgerEntry
    makers: frozenset[str]  # the name keys of those who may not review or approve it
    signatures: list[Signature] = field(default_factory=list)


@dataclass(eq=False, slots=True)
class Document(SignableItem):
    issues: list[LedgerEntry] = field(default_factory=list)
    rests_on: "dict[str, list[Run]]" = field(default_factory=dict)  # a fleet report's runs, by released node
    records: "list[Document]" = field(default_factory=list)  # the requalification records that cite it

    @property
    def event(self) -> DocumentWritten:
        assert isinstance(self.entry.event, DocumentWritten)
        return self.entry.event

    @property
    def is_record(self) -> bool:
        """Whether it is a requalification record: one summary in place of an assessment and reports."""
        return self.event.one_step and self.event.kind == "summary"

    @property
    def is_part(self) -> bool:
        """Whether it is an assessment, or a protocol with a moved pin, that a record's approval covers."""
        return self.event.one_step and self.event.kind != "summary"

    def tests_as(self, other: "Document") -> bool:
        """Whether two versions of a protocol differ only in their look."""
        return self.entry.evidence("specification") == other.entry.evidence("specification")


@dataclass(frozen=True, eq=False, slots=True)
class RunEnd:
    entry: LedgerEntry
    event: RunEnded


@dataclass(eq=False, slots=True)
class Run:
    entry: LedgerEntry
    event: RunStarted
    protocol: Document
    approval: Signature  # of its protocol or, if only version pins moved since, of the version before that
    performed: list[LedgerEntry]  # the manual steps that it takes up
    endings: list[RunEnd] = field(default_factory=list)

    @property
    def began(self) -> str:
        """A command records all its starts at once, and then takes the protocols in turn."""
        turns = (min(end.event.began, end.entry.time) for end in self.endings[-1:] if end.event.began)
        return max((self.entry.time, *turns))


@dataclass
class State:
    """Indexes over the valid entries, each list oldest first."""

    graph: Graph = field(default_factory=Graph)
    founding: Founded | None = None
    people: dict[str, list[Person]] = field(default_factory=dict)
    policies: list[AdoptedPolicy] = field(default_factory=list)
    items: dict[str, SignableItem] = field(default_factory=dict)
    signatures: dict[str, Signature] = field(default_factory=dict)
    documents: dict[str, list[Document]] = field(default_factory=dict)  # by document ID
    withdrawals: dict[str, list[SignableItem]] = field(default_factory=dict)
    runs: dict[str, Run] = field(default_factory=dict)  # by the hash of its start, and of its end
    attempts: dict[tuple[str, str], list[Run]] = field(default_factory=dict)  # by protocol and target
    production: dict[str, list[Run]] = field(default_factory=dict)  # by target; these are no attempts
    suffixes: dict[str, str] = field(default_factory=dict)
    governance: int = 0  # the entries that decide who may sign what
    deviating: dict[str, list[Run]] = field(default_factory=dict)  # by target
    about: dict[str, list[Document]] = field(default_factory=dict)  # by an ended run, or by a release
    checks: dict[tuple[str, str], list[LedgerEntry]] = field(default_factory=dict)  # by release and target
    fleets: dict[str, list[Document]] = field(default_factory=dict)  # releases, by node and by fleet
    performed: dict[tuple[str, str], list[LedgerEntry]] = field(
        default_factory=dict
    )  # by protocol and target
    partial: bool = False  # one document's excerpt, in which an absent entry proves nothing

    def all_runs(self) -> list[Run]:
        return [run for name, run in self.runs.items() if name == run.entry.hash]


class _Placed(Protocol):
    @property
    def entry(self) -> LedgerEntry: ...


P = TypeVar("P", bound=_Placed)


class View:
    """The state as one entry saw it or, by default, as it is now."""

    __slots__ = ("overruled", "seen", "state")

    def __init__(self, state: State, seen: int | None = None) -> None:
        self.state = state
        self.seen = state.graph.everything if seen is None else seen
        self.overruled = state.graph.overruled(self.seen)

    def counts(self, entry: LedgerEntry) -> bool:
        return entry.within(self.seen) and not entry.support & self.overruled

    def counted(self, things: Iterable[P]) -> Iterator[P]:
        return (thing for thing in things if self.counts(thing.entry))

    def latest(self, things: Reversible[P]) -> P | None:
        for thing in reversed(things):
            if self.counts(thing.entry):
                return thing
        return None

    def person(self, name: str) -> Person | None:
        return self.latest(self.state.people.get(name_key(name), ()))

    def people(self) -> list[Person]:
        return [person for history in self.state.people.values() if (person := self.latest(history))]

    @property
    def policy(self) -> Policy:
        return (self.latest(self.state.policies) or self.state.policies[0]).policy

    def approvers_ever(self) -> set[str]:
        """Revoking the last approver must not reopen what their existence closed."""
        roles = frozenset[Role]().union(
            *(adopted.policy.approvers for adopted in self.counted(self.state.policies))
        )
        people = self.state.people.items()
        return {key for key, history in people if any(p.roles & roles for p in self.counted(history))}

    def signatures(self, item: SignableItem) -> tuple[Signature, ...]:
        """The furthest line of signatures on an item. A rejection ends it."""
        last = max(
            self.counted(item.signatures),
            key=lambda signature: (
                signature.event.meaning == "rejected",
                signature.completes,
                len(signature.earlier),
            ),
            default=None,
        )
        return (*last.earlier, last) if last else ()

    def makers(self, item: SignableItem) -> frozenset[str]:
        """Who may not review or approve it. A record's author need not be the one who drafted it."""
        authors = (each for each in self.counted(item.signatures) if each.event.meaning == "authored")
        return item.makers | {name_key(signature.by) for signature in authors}

    def approval(self, item: SignableItem) -> Signature | None:
        if isinstance(item, Document) and item.is_part:
            releases = (record for record in item.records if record.event.released)
            return next(filter(None, map(self.approval, releases)), None)
        line = self.signatures(item) if item.entry.within(self.seen) else ()
        return line[-1] if line and line[-1].completes else None

    def rejected(self, item: SignableItem) -> bool:
        return any(signature.event.meaning == "rejected" for signature in self.counted(item.signatures))

    def document(self, name: str) -> Document | None:
        return self.latest(self.state.documents.get(name, ()))

    def approved(self, name: str) -> Document | None:
        """The version of a document that is in force."""
        versions = reversed(self.state.documents.get(name, ()))
        document = next((version for version in versions if self.approval(version)), None)
        for withdrawal in self.state.withdrawals.get(name, ()):
            if document and self.approval(withdrawal) and not withdrawal.entry.within(document.entry.past):
                return None
        return document

    def rules(self) -> Document | None:
        """What holds the change rules in force: their own document or the plan, whichever is later."""
        versions = [*self.state.documents.get(RULES, ()), *self.state.documents.get(DOCUMENT_IDS["plan"], ())]
        approved = (d for d in versions if d.entry.evidence("rules") and self.approval(d))
        return max(approved, key=lambda document: document.entry.index, default=None)

    def of_kind(self, kind: str) -> dict[str, list[Document]]:
        """Every version of each such document, by its ID."""
        return {
            name: versions
            for name, versions in self.state.documents.items()
            if versions[0].event.kind == kind
        }

    def protocols(self, target: str | None = None) -> list[Document]:
        """The protocols in force, IQ first; with `target`, those that it is tested by."""
        in_force = [document for name in self.of_kind("protocol") if (document := self.approved(name))]
        in_force = [d for d in in_force if target is None or applies_to(d.event.targets, target)]
        if target:
            in_force = [self.repinned(document.event.id, target) or document for document in in_force]
        return sorted(in_force, key=lambda document: (document.event.family or "", document.event.id))

    def repinned(self, name: str, target: str | None = None) -> Document | None:
        """The version of a protocol whose moved pins an open change is testing, until its release."""
        latest = self.document(name)
        if not (latest and latest.is_part and self.policy.record_replaces("protocol")):
            return None
        change = self.change_of(latest)
        if not change or target not in (None, *change.event.targets):
            return None
        release = self.release(change.event.targets[0])
        return latest if release and change.event.basis == (release.entry.hash,) else None

    def as_signed(self, protocol: Document) -> Document:
        """The version that was signed on its own, from which this differs at most in version pins."""
        return self.basis(protocol)[0] if protocol.is_part else protocol

    def attempts(self, protocol: str, target: str) -> list[Run]:
        """Every run, even one that does not count: none may vanish from a report."""
        return [run for run in self.state.attempts.get((protocol, target), ()) if run.entry.within(self.seen)]

    def production_checks(self, target: str) -> list[Run]:
        """A node has those of its fleet."""
        checks = self.state.production.get(fleet_of(target) or target, ())
        return [run for run in checks if run.entry.within(self.seen)]

    def last_run(self, protocol: str, target: str) -> Run | None:
        runs = reversed(self.state.attempts.get((protocol, target), ()))
        return next((run for run in runs if run.entry.within(self.seen)), None)

    def ending(self, run: Run) -> RunEnd | None:
        return self.latest(run.endings)

    def completion(self, run: Run) -> RunEnd | None:
        """Its ending, unless it was aborted."""
        ending = self.ending(run)
        return ending if ending and ending.event.outcome != "aborted" else None

    def basis(self, summary: Document) -> list[Document]:
        return self._documents(summary.event.basis)

    def cited(self, document: Document) -> list[Document]:
        return self._documents(document.event.cites)

    def change_of(self, document: Document) -> Document | None:
        return next((cited for cited in self.cited(document) if cited.event.kind == "change"), None)

    def record_of(self, document: Document) -> Document | None:
        """The newest requalification record that cites it."""
        return self.latest(document.records)

    def rulings(self, change: Document) -> list[Signature]:
        """The signatures with a decision or a change of scope, on an assessment or on its records."""
        signatures = (each for item in (change, *change.records) for each in self.counted(item.signatures))
        return [s for s in signatures if s.event.decision or s.event.repeat or s.event.omit]

    def _documents(self, names: Iterable[str]) -> list[Document]:
        return [item for item in map(self.state.items.get, names) if isinstance(item, Document)]

    def releases(self, target: str) -> Iterator[Document]:
        """The approved summaries or fleet reports that released a target, newest first."""
        summaries = self.state.fleets.get(target) or self.state.documents.get(summary_id(target), [])
        drafted = (d for d in reversed(summaries) if d.event.released and d.event.kind in RELEASES)
        return filter(self.approval, drafted)

    def released_on(self, release: Document, target: str) -> list[Run]:
        """The runs that a release of `target` rests on. For a fleet as a whole, those across its nodes."""
        if release.is_record:
            return [self.state.runs[name] for name in release.event.basis]
        if release.event.kind != "fleet":
            return [self.run_of(report) for report in self.basis(release)]
        if fleet_of(target):
            return release.rests_on[target]
        runs = {run for runs in release.rests_on.values() for run in runs if run.event.target == target}
        return sorted(runs, key=lambda run: -run.entry.index)

    def targets(self) -> list[str]:
        """Every target and node that has had a run of its own."""
        own = (run for run in self.state.all_runs() if not (run.event.nodes or run.event.production))
        return list(dict.fromkeys(run.event.target for run in own))

    def release(self, target: str) -> Document | None:
        return next(self.releases(target), None)

    def retired(self, target: str) -> Document | None:
        return self.approved(f"RET-{slug(target)}") or self.approved(f"RET-{fleet_of(target) or target}")

    def assessments(self, release: Document) -> list[Document]:
        """Every version of the change that departs from a release."""
        return [
            d
            for d in self.counted(self.state.about.get(release.entry.hash, ()))
            if d.event.path != "proposed"
        ]

    def open_change(self, target: str) -> Document | None:
        release = self.release(target)
        return next(reversed(self.assessments(release)), None) if release else None

    def awaits_record(self, target: str) -> bool:
        """Whether a change is open that one requalification record will end, so that runs get no reports."""
        return self.open_change(target) is not None and self.policy.record_replaces("report")

    def deviating(self, target: str) -> list[Run]:
        """A run that did not pass is a deviation from then on. Nobody opens it, so nobody can omit to."""
        return [run for run in self.state.deviating.get(target, ()) if run.endings[0].entry.within(self.seen)]

    def deviation(self, run: Run) -> Document | None:
        """The report that closed a run's deviation, or else one that may still."""
        written = list(self.counted(self.state.about.get(run.endings[0].entry.hash, ())))
        current = (d for d in reversed(written) if self.document(d.event.id) is d and not self.rejected(d))
        return next(filter(self.approval, written), None) or next(current, None)

    def open_deviations(self, target: str) -> list[Run]:
        return [
            run for run in self.deviating(target) if not ((d := self.deviation(run)) and self.approval(d))
        ]

    def deviation_label(self, run: Run) -> str:
        return self.label(run).replace("RUN", "DEV")

    def performed(self, protocol: Document, target: str) -> list[LedgerEntry]:
        """The manual steps that the next run takes up.

        A completed run uses them up. A change or a revision voids only those that were as expected.
        """
        runs = reversed(self.attempts(protocol.event.id, target))
        last = next(filter(self.completion, runs), None)
        change = self.open_change(target)
        return [
            entry
            for entry in self.state.performed.get((protocol.event.id, target), ())
            if self.counts(entry) and not (last and entry.within(last.entry.past))
            if isinstance(event := entry.event, Performed)
            if not event.as_expected
            or (event.protocol == protocol.entry.hash and not (change and entry.within(change.entry.past)))
        ]

    def run_of(self, report: Document) -> Run:
        return self.state.runs[report.event.basis[0]]

    def version(self, document: Document) -> str:
        return f"{document.event.version}{self.state.suffixes.get(document.entry.hash, '')}"

    def label(self, thing: Run | SignableItem) -> str:
        if isinstance(thing, Run):
            return f"RUN-{thing.event.number:04}{self.state.suffixes.get(thing.entry.hash, '')}"
        if isinstance(thing, Document):
            return f"{thing.event.id} v{self.version(thing)}"
        return f"REQ-{thing.entry.hash[:8]}"
