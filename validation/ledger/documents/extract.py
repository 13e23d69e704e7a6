"""A document that is drawn from the records: a traceability matrix, or the audit trail."""

from dataclasses import dataclass
from typing import ClassVar

from validation.ledger.documents.base import (
    Admission,
    DocumentType,
    Fields,
)
from validation.ledger.events import DocumentWritten
from validation.ledger.graph import LedgerEntry
from validation.ledger.policy import DocumentKind
from validation.ledger.state import (
    View,
)


@dataclass(frozen=True, kw_only=True)
class Extract(DocumentType):
    kind: ClassVar[DocumentKind] = "extract"
    required_evidence: ClassVar[tuple[str, ...]] = ()
    id_prefix: ClassVar[str] = "TRACE-"

    target: str | None = None

    def fields(self) -> Fields:
        return Fields(targets=(self.target,) if self.target else ())

    def evidence(self) -> dict[str, bytes]:
        return {}

    @classmethod
    def admit(cls, view: View, entry: LedgerEntry, event: DocumentWritten) -> Admission:
        return Admission()
