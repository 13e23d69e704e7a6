"""The change rules: which tests each kind of change repeats."""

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
from validation.schema.base import digest_of
from validation.schema.change_rules import ChangeRules


@dataclass(frozen=True, kw_only=True)
class RulesVersion(DocumentType):
    kind: ClassVar[DocumentKind] = "rules"
    required_evidence: ClassVar[tuple[str, ...]] = ("rules",)

    rules: ChangeRules

    def fields(self) -> Fields:
        return Fields(source=digest_of(self.rules))

    def evidence(self) -> dict[str, bytes]:
        return stored(rules=self.rules)

    @classmethod
    def admit(cls, view: View, entry: LedgerEntry, event: DocumentWritten) -> Admission:
        return Admission()
