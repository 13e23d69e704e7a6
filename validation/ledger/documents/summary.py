"""A summary: the latest run of every protocol. Approving one that is `released` is the release."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from validation.ledger.documents import releases
from validation.ledger.documents.base import (
    Admission,
    DocumentType,
    Fields,
    cited_by,
    executors_of,
    hashes,
    stored,
)
from validation.ledger.events import DocumentWritten
from validation.ledger.graph import LedgerEntry
from validation.ledger.policy import DocumentKind
from validation.ledger.state import (
    Document,
    RunEnd,
    View,
    summary_id,
)
from validation.schema.errors import RefusedError
from validation.schema.facts import Facts, Inventory
from validation.schema.requalification import AuthorsRemarks, RequalificationClaims
from validation.schema.results import Verdict
from validation.schema.system import Requirement, Requirements


@dataclass(frozen=True, kw_only=True)
class SummaryReport(DocumentType):
    kind: ClassVar[DocumentKind] = "summary"
    required_evidence: ClassVar[tuple[str, ...]] = ("requirements", "inventory", "surroundings")
    template: ClassVar[str] = "summary"
    id_prefix: ClassVar[str] = "SUM-"

    target: str
    basis: Sequence[Document] | Sequence[RunEnd]  # its reports or, in a requalification record, its runs
    cites: Sequence[Document]  # its change, its deviation reports, and protocols whose pins it accepts
    outcome: Verdict
    released: bool
    requirements: Sequence[Requirement]
    inventory: Inventory
    configuration_items: Facts
    conclusion: str  # a record may leave it to its author's signature
    claims: RequalificationClaims | None = None  # which make it a requalification record
    remarks: AuthorsRemarks | None = None

    def fields(self) -> Fields:
        return Fields(
            targets=(self.target,),
            basis=hashes(self.basis),
            cites=hashes(self.cites),
            outcome=self.outcome,
            released=self.released,
            reference=self.remarks.reference if self.remarks else "",
            one_step=self.claims is not None,
        )

    def evidence(self) -> dict[str, bytes]:
        evidence = stored(
            requirements=Requirements(requirements=tuple(self.requirements)),
            inventory=self.inventory,
            surroundings=Inventory(facts=dict(self.configuration_items)),
        )
        if self.conclusion:
            evidence |= stored(conclusion=self.conclusion)
        if self.claims and self.remarks:
            evidence |= stored(claims=self.claims, remarks=self.remarks)
        return evidence

    @classmethod
    def admit(cls, view: View, entry: LedgerEntry, event: DocumentWritten) -> Admission:
        if len(event.targets) != 1 or event.id != summary_id(event.targets[0]):
            raise RefusedError("The summary is not named after its target.")
        reports, endings = _rested_on(view, event)
        runs = [view.state.runs[ending.entry.hash] for ending in endings]
        protocols = view.protocols(event.targets[0])
        latest = [view.last_run(protocol.event.id, event.targets[0]) for protocol in protocols]
        # Neither a failing protocol nor a failing run can be left out.
        whole = view.state.partial or (
            runs == latest and all(map(Document.tests_as, protocols, (run.protocol for run in runs)))
        )
        if not runs or len(runs) != len(event.basis) or not whole:
            raise RefusedError(
                "A summary rests on the latest run of every approved protocol. This one does not: "
                "run `qualify summarise` again."
            )
        if event.outcome == Verdict.PASS and any(ending.event.outcome != Verdict.PASS for ending in endings):
            raise RefusedError("The summary says pass, but one of its reports does not.")
        kinds: tuple[DocumentKind, ...] = ("change", "deviation", "protocol")
        documents = cited_by(view, entry, event, *(kinds if event.one_step else kinds[:2]), embed=True)
        if event.one_step:
            _check_record(view, entry, event, documents)
        elif any(document.is_part for document in documents):
            raise RefusedError("Only a requalification record covers an assessment that nobody signs.")
        _check_release(view, event, endings, [d for d in documents if d.event.kind != "protocol"])
        entry.rely_on(*(thing.entry for thing in reports or endings))
        return Admission(executors_of(runs))

    @classmethod
    def overtaken(cls, view: View, document: Document) -> str | None:
        return releases.overtaken(view, document)


def _rested_on(view: View, event: DocumentWritten) -> tuple[list[Document], list[RunEnd]]:
    """Of its basis, the reports that count, and the completed runs that they or a record rest on."""
    reports, names = [], list(event.basis)
    if not event.one_step:
        items = map(view.state.items.get, event.basis)
        reports = [
            i for i in items if isinstance(i, Document) and i.event.kind == "report" and view.counts(i.entry)
        ]
        names = [report.event.basis[0] for report in reports]
    endings = [
        ending
        for name in names
        if (run := view.state.runs.get(name))
        for ending in run.endings
        if ending.entry.hash == name and (not event.one_step or view.completion(run) is ending)
    ]
    return reports, endings


def _check_record(view: View, entry: LedgerEntry, event: DocumentWritten, documents: list[Document]) -> None:
    entry.require_evidence("claims")
    if not releases.allows_record(view, documents):
        raise RefusedError("The policy wants separate documents for a change. See `qualify policy`.")
    changes = [document for document in documents if document.event.kind == "change"]
    if len(changes) != 1 or not (view.state.partial or changes[0] is view.open_change(event.targets[0])):
        raise RefusedError("A requalification record cites the change that is open, and no other.")
    cited = {document for document in documents if document.event.kind == "protocol"}
    repinned = {d for d in view.protocols(event.targets[0]) if d.is_part and not view.approval(d)}
    if not view.state.partial and cited != repinned:
        raise RefusedError("A requalification record cites exactly the protocols whose pins it accepts.")


def _accepts(deviation: Document, ending: RunEnd) -> bool:
    event = deviation.event
    return event.kind == "deviation" and not event.retests and ending.entry.hash in event.basis


def _check_release(
    view: View, event: DocumentWritten, endings: list[RunEnd], documents: list[Document]
) -> None:
    target = event.targets[0]
    if any(document.event.targets != event.targets for document in documents):
        raise RefusedError("The summary cites a document about another target.")
    if not event.released:
        if event.outcome == "pass" and not event.one_step:  # a record also tells of a deviation that is open
            raise RefusedError(
                "A summary with a pass is a release. This one passes, and is not marked as one."
            )
        return
    if not all(r.event.outcome == "pass" or any(_accepts(d, r) for d in documents) for r in endings):
        raise RefusedError(
            "A release needs each run to pass, or to be accepted with a deviation. See `qualify deviation`."
        )
    covered = {name for document in documents for name in document.event.basis}
    if left := [run for run in view.open_deviations(target) if run.endings[0].entry.hash not in covered]:
        raise RefusedError(
            f"{view.deviation_label(left[0])} is open, so nothing can be released. "
            "Close it with `qualify deviation`."
        )
    if (change := view.open_change(target)) and change not in documents:
        raise RefusedError(
            f"A release must cite {view.label(change)}, which is open. Run `qualify requalify`."
        )
