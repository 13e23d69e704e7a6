"""A protocol: the cases that approval freezes before anything is measured."""

from collections.abc import Mapping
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
from validation.schema.protocol import FrozenProtocol


@dataclass(frozen=True, kw_only=True)
class ProtocolVersion(DocumentType):
    kind: ClassVar[DocumentKind] = "protocol"
    required_evidence: ClassVar[tuple[str, ...]] = ("specification",)
    template: ClassVar[str] = "protocol"

    protocol: FrozenProtocol
    code: Mapping[str, bytes]  # kept whole, where models and data are named by hash only

    def fields(self) -> Fields:
        return Fields(
            family=self.protocol.kind,
            source=self.protocol.source,
            targets=self.protocol.targets,
            across=self.protocol.across_nodes,
            reviewer=self.protocol.reviewer,
        )

    def evidence(self) -> dict[str, bytes]:
        code = {f"evidence/code/{name}": text for name, text in self.code.items()}
        return stored(specification=self.protocol) | code

    @classmethod
    def admit(cls, view: View, entry: LedgerEntry, event: DocumentWritten) -> Admission:
        return Admission()
