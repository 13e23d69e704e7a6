"""A report: one ended run, with that run's outcome."""

from dataclasses import dataclass
from typing import ClassVar

from validation.ledger.documents.base import (
    Admission,
    DocumentType,
    Fields,
    executors_of,
    hashes,
)
from validation.ledger.events import DocumentWritten
from validation.ledger.graph import LedgerEntry
from validation.ledger.policy import DocumentKind
from validation.ledger.state import (
    Run,
    View,
    report_id,
)
from validation.schema.errors import RefusedError
from validation.schema.results import Verdict


@dataclass(frozen=True, kw_only=True)
class RunReport(DocumentType):
    kind: ClassVar[DocumentKind] = "report"
    required_evidence: ClassVar[tuple[str, ...]] = ()
    template: ClassVar[str] = "report"

    run: Run
    outcome: Verdict

    def fields(self) -> Fields:
        return Fields(
            targets=(self.run.event.target,), basis=hashes(self.run.endings[-1:]), outcome=self.outcome
        )

    def evidence(self) -> dict[str, bytes]:
        return {}

    @classmethod
    def admit(cls, view: View, entry: LedgerEntry, event: DocumentWritten) -> Admission:
        run = view.state.runs.get(event.basis[0]) if len(event.basis) == 1 else None
        ending = view.ending(run) if run else None
        if not run or run.event.production or not ending or ending.entry.hash != event.basis[0]:
            raise RefusedError(
                "The report does not rest on exactly one run that has ended and was not overruled."
            )
        target = run.event.target
        if (event.id, event.targets) != (report_id(run.protocol.event.id, target), (target,)):
            raise RefusedError("The report is not named after its protocol and target.")
        if event.outcome != ending.event.outcome:
            raise RefusedError(
                f"The report says {event.outcome}, but its run's outcome is {ending.event.outcome}."
            )
        entry.rely_on(ending.entry)
        return Admission(executors_of([run]))
