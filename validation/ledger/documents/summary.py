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
    View,
    summary_id,
)
from validation.schema.errors import RefusedError
from validation.schema.facts import Facts, Inventory
from validation.schema.results import Verdict
from validation.schema.system import Requirement, Requirements


@dataclass(frozen=True, kw_only=True)
class SummaryReport(DocumentType):
    kind: ClassVar[DocumentKind] = "summary"
    required_evidence: ClassVar[tuple[str, ...]] = ("requirements", "inventory", "surroundings")
    template: ClassVar[str] = "summary"
    id_prefix: ClassVar[str] = "SUM-"

    target: str
    reports: Sequence[Document]
    cites: Sequence[Document]  # its change and its deviation reports
    outcome: Verdict
    released: bool
    requirements: Sequence[Requirement]
    inventory: Inventory
    configuration_items: Facts
    conclusion: str

    def fields(self) -> Fields:
        return Fields(
            targets=(self.target,),
            basis=hashes(self.reports),
            cites=hashes(self.cites),
            outcome=self.outcome,
            released=self.released,
        )

    def evidence(self) -> dict[str, bytes]:
        return stored(
            requirements=Requirements(requirements=tuple(self.requirements)),
            conclusion=self.conclusion,
            inventory=self.inventory,
            surroundings=Inventory(facts=dict(self.configuration_items)),
        )

    @classmethod
    def admit(cls, view: View, entry: LedgerEntry, event: DocumentWritten) -> Admission:
        if len(event.targets) != 1 or event.id != summary_id(event.targets[0]):
            raise RefusedError("The summary is not named after its target.")
        items = [view.state.items.get(name) for name in event.basis]
        reports = [
            i for i in items if isinstance(i, Document) and i.event.kind == "report" and view.counts(i.entry)
        ]
        runs = [view.run_of(report) for report in reports]
        protocols = view.protocols(event.targets[0])
        latest = [view.last_run(protocol.event.id, event.targets[0]) for protocol in protocols]
        # Neither a failing protocol nor a failing run can be left out.
        whole = view.state.partial or (
            runs == latest and all(map(Document.tests_as, protocols, (run.protocol for run in runs)))
        )
        if not runs or len(reports) != len(items) or not whole:
            raise RefusedError(
                "A summary rests on the latest run of every approved protocol. This one does not: "
                "run `qualify summarise` again."
            )
        if event.outcome == Verdict.PASS and any(report.event.outcome != Verdict.PASS for report in reports):
            raise RefusedError("The summary says pass, but one of its reports does not.")
        _check_release(view, entry, event, reports)
        entry.rely_on(*(report.entry for report in reports))
        return Admission(executors_of(runs))

    @classmethod
    def overtaken(cls, view: View, document: Document) -> str | None:
        return releases.overtaken(view, document)


def _accepts(deviation: Document, report: Document) -> bool:
    event = deviation.event
    return event.kind == "deviation" and not event.retests and report.event.basis[0] in event.basis


def _check_release(view: View, entry: LedgerEntry, event: DocumentWritten, reports: list[Document]) -> None:
    documents, target = cited_by(view, entry, event, "change", "deviation", embed=True), event.targets[0]
    if any(document.event.targets != event.targets for document in documents):
        raise RefusedError("The summary cites a document about another target.")
    if not event.released:
        if event.outcome == "pass":
            raise RefusedError(
                "A summary with a pass is a release. This one passes, and is not marked as one."
            )
        return
    if not all(r.event.outcome == "pass" or any(_accepts(d, r) for d in documents) for r in reports):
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
