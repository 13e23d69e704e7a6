"""The pre-registration of a selection study."""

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
from validation.schema.base import Model, digest_of


@dataclass(frozen=True, kw_only=True)
class StudyVersion(DocumentType):
    kind: ClassVar[DocumentKind] = "study"
    required_evidence: ClassVar[tuple[str, ...]] = ("study",)

    study: Model  # a `RegisteredStudy`

    def fields(self) -> Fields:
        return Fields(source=digest_of(self.study))

    def evidence(self) -> dict[str, bytes]:
        return stored(study=self.study)

    @classmethod
    def admit(cls, view: View, entry: LedgerEntry, event: DocumentWritten) -> Admission:
        return Admission()
