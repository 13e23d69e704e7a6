"""A document that precedes the tests, such as the plan or the risk assessment."""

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
from validation.schema.content import DocumentContent
from validation.schema.errors import RefusedError


@dataclass(frozen=True, kw_only=True)
class LifecycleDocument(DocumentType):
    kind: ClassVar[DocumentKind] = "plan"
    required_evidence: ClassVar[tuple[str, ...]] = ()

    content: DocumentContent  # a new version is due whenever this would differ
    rules: ChangeRules | None = None  # of a plan that holds them, so that its approval puts them in force

    def fields(self) -> Fields:
        # The rules are printed in words, which need not tell every two values apart.
        return Fields(source=digest_of([self.content, self.rules] if self.rules else self.content))

    def evidence(self) -> dict[str, bytes]:
        return stored(rules=self.rules) if self.rules else {}

    @classmethod
    def admit(cls, view: View, entry: LedgerEntry, event: DocumentWritten) -> Admission:
        if entry.evidence("rules") and not view.policy.plan_may_hold_rules:
            raise RefusedError(
                "The policy has the change rules signed otherwise than a plan, so a plan cannot hold them. "
                "Draft both anew: qualify sign --pending"
            )
        return Admission()
