"""A document that precedes the tests, such as the plan or the risk assessment."""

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
from validation.schema.base import digest_of
from validation.schema.content import DocumentContent


@dataclass(frozen=True, kw_only=True)
class LifecycleDocument(DocumentType):
    kind: ClassVar[DocumentKind] = "plan"
    required_evidence: ClassVar[tuple[str, ...]] = ()

    content: DocumentContent  # a new version is due whenever this would differ

    def fields(self) -> Fields:
        return Fields(source=digest_of(self.content))

    def evidence(self) -> dict[str, bytes]:
        return {}

    @classmethod
    def admit(cls, view: View, entry: LedgerEntry, event: DocumentWritten) -> Admission:
        return Admission()
