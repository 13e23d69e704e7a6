"""A periodic review of a target or a fleet."""

from dataclasses import dataclass
from typing import ClassVar

from validation.ledger.documents.base import (
    Admission,
    DocumentType,
    Fields,
    stored,
)
from validation.ledger.events import DocumentWritten
from validation.ledger.graph import LedgerEntry
from validation.ledger.policy import DocumentKind
from validation.ledger.state import (
    View,
)


@dataclass(frozen=True, kw_only=True)
class PeriodicReview(DocumentType):
    kind: ClassVar[DocumentKind] = "review"
    required_evidence: ClassVar[tuple[str, ...]] = ()
    id_prefix: ClassVar[str] = "REV-"

    target: str
    conclusion: str = ""

    def fields(self) -> Fields:
        return Fields(targets=(self.target,))

    def evidence(self) -> dict[str, bytes]:
        return stored(conclusion=self.conclusion) if self.conclusion else {}

    @classmethod
    def admit(cls, view: View, entry: LedgerEntry, event: DocumentWritten) -> Admission:
        return Admission()
