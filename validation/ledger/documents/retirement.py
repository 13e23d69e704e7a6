"""A retirement. Once it is approved, the target takes no more runs."""

from dataclasses import dataclass
from typing import ClassVar

from validation.ledger.documents.base import (
    RECORDS_AN_EVENT,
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
class Retirement(DocumentType):
    kind: ClassVar[DocumentKind] = "retirement"
    required_evidence: ClassVar[tuple[str, ...]] = ()
    id_prefix: ClassVar[str] = "RET-"
    why_not_reissued: ClassVar[str] = RECORDS_AN_EVENT

    target: str

    def fields(self) -> Fields:
        return Fields(targets=(self.target,))

    def evidence(self) -> dict[str, bytes]:
        return {}

    @classmethod
    def admit(cls, view: View, entry: LedgerEntry, event: DocumentWritten) -> Admission:
        return Admission()
