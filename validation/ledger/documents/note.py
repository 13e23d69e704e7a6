"""A note: one run and one document, signed by its author alone."""

from dataclasses import dataclass
from typing import ClassVar

from validation.ledger.documents.base import (
    RECORDS_AN_EVENT,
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
from validation.schema.base import Model
from validation.schema.facts import Inventory
from validation.schema.protocol import FrozenProtocol
from validation.schema.results import Observations, Results, Verdict


class NotedRun(Model):
    """What a run's entries would say, for a benchmark note."""

    devices: tuple[str, ...]
    judges: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class BenchmarkNote(DocumentType):
    kind: ClassVar[DocumentKind] = "note"
    required_evidence: ClassVar[tuple[str, ...]] = (
        "specification",
        "inventory",
        "observations",
        "results",
        "note",
    )
    id_prefix: ClassVar[str] = "NOTE-"
    why_not_reissued: ClassVar[str] = RECORDS_AN_EVENT

    target: str | None  # a self-test has none
    outcome: Verdict
    protocol: FrozenProtocol
    run: NotedRun
    inventory: Inventory
    observations: Observations
    results: Results
    held: bool = False  # whether the observations stay outside Git

    def fields(self) -> Fields:
        return Fields(targets=(self.target,) if self.target else (), outcome=self.outcome)

    def evidence(self) -> dict[str, bytes]:
        public = stored(
            specification=self.protocol, inventory=self.inventory, results=self.results, note=self.run
        )
        return public | stored(observations=self.observations, held=self.held)

    @classmethod
    def admit(cls, view: View, entry: LedgerEntry, event: DocumentWritten) -> Admission:
        return Admission()
