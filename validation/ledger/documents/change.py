"""A change: a request that is made beforehand, or the impact assessment of what happened."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from validation.ledger.documents.base import (
    RECORDS_AN_EVENT,
    Admission,
    DocumentType,
    Fields,
    cited_by,
    hashes,
    stored,
)
from validation.ledger.events import DocumentWritten
from validation.ledger.graph import LedgerEntry
from validation.ledger.policy import DocumentKind
from validation.ledger.state import (
    Document,
    View,
)
from validation.schema.assessment import ImpactAssessment
from validation.schema.errors import RefusedError
from validation.schema.facts import Changes, Inventory
from validation.schema.system import fleet_of

PRE_APPROVED = ("planned", "standing", "emergency")  # the paths on which tests may run before the approval


@dataclass(frozen=True, kw_only=True)
class ChangeRecord(DocumentType):
    kind: ClassVar[DocumentKind] = "change"
    required_evidence: ClassVar[tuple[str, ...]] = ("assessment",)
    id_prefix: ClassVar[str] = "CHG-"
    why_not_reissued: ClassVar[str] = RECORDS_AN_EVENT

    target: str
    release: Document  # that it departs from
    assessment: ImpactAssessment
    inventory: Inventory | None = None  # a request has none
    requests: Sequence[Document] = ()
    reference: str = ""  # the site's own number
    one_step: bool = False

    def fields(self) -> Fields:
        return Fields(
            targets=(self.target,),
            basis=hashes([self.release]),
            cites=hashes(self.requests),
            path=self.assessment.path,
            window=self.assessment.window is not None and self.assessment.path != "standing",
            reference=self.reference,
            one_step=self.one_step,
        )

    def evidence(self) -> dict[str, bytes]:
        if self.inventory is None:
            return stored(assessment=self.assessment)
        changes = Changes(changes=self.assessment.impact.changes)
        return stored(assessment=self.assessment, inventory=self.inventory, changes=changes)

    @classmethod
    def admit(cls, view: View, entry: LedgerEntry, event: DocumentWritten) -> Admission:
        if event.path is None or len(event.targets) != 1:
            raise RefusedError("The change does not name its path and exactly one target.")
        if event.one_step and (event.path == "proposed" or not view.policy.record_replaces("change")):
            raise RefusedError("This assessment needs signatures of its own. See `qualify policy`.")
        proposals = cited_by(view, entry, event, "change", embed=False)
        if view.state.partial:
            return Admission(about=event.basis)
        if fleet_of(event.targets[0]) and event.path != "proposed":
            raise RefusedError(
                "A node's change is assessed by its fleet report. Run `qualify requalify` on the fleet."
            )
        release = view.release(event.targets[0])
        approval = view.approval(release) if release else None
        if not release or not approval or event.basis != (release.entry.hash,):
            raise RefusedError(
                "The change is not assessed against its target's present release. "
                "Run `qualify requalify` again."
            )
        if event.path == "planned" and not (proposals and all(map(view.approval, proposals))):
            raise RefusedError(
                "The change is called planned, but no request for it was approved before. "
                "Run `qualify requalify` again."
            )
        entry.rely_on(approval.entry, embed=False)
        return Admission(about=event.basis)


def holds_up_tests(view: View, change: Document) -> bool:
    """Whether no test may run under this assessment yet."""
    if change.is_part:
        return not view.policy.record_replaces("change")
    return change.event.path not in PRE_APPROVED and not view.approval(change)
