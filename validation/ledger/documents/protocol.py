"""A protocol: the cases that approval freezes before anything is measured."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from validation.ledger.documents.base import (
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
from validation.ledger.state import Document, View
from validation.schema.errors import RefusedError
from validation.schema.protocol import FrozenProtocol


@dataclass(frozen=True, kw_only=True)
class ProtocolVersion(DocumentType):
    kind: ClassVar[DocumentKind] = "protocol"
    required_evidence: ClassVar[tuple[str, ...]] = ("specification",)
    template: ClassVar[str] = "protocol"

    protocol: FrozenProtocol
    code: Mapping[str, bytes]  # kept whole, where models and data are named by hash only
    # If only version pins moved: the change that moved them, and the version last signed on its own.
    change: Document | None = None
    signed: Document | None = None

    def fields(self) -> Fields:
        return Fields(
            family=self.protocol.kind,
            source=self.protocol.source,
            targets=self.protocol.targets,
            across=self.protocol.across_nodes,
            reviewer=self.protocol.reviewer,
            cites=hashes(filter(None, [self.change])),
            basis=hashes(filter(None, [self.signed])),
            one_step=self.change is not None,
        )

    def evidence(self) -> dict[str, bytes]:
        code = {f"evidence/code/{name}": text for name, text in self.code.items()}
        return stored(specification=self.protocol) | code

    @classmethod
    def admit(cls, view: View, entry: LedgerEntry, event: DocumentWritten) -> Admission:
        if event.one_step:
            _check_repinned(view, entry, event)
        return Admission()


def _check_repinned(view: View, entry: LedgerEntry, event: DocumentWritten) -> None:
    """That it differs only in version pins takes its evidence, so the record's verification checks that."""
    if not view.policy.record_replaces("protocol"):
        raise RefusedError("A moved pin needs a protocol that is signed on its own. See `qualify policy`.")
    in_force = view.approved(event.id)
    signed = view.as_signed(in_force) if in_force else None
    approval = view.approval(signed) if signed else None
    if not signed or not approval or event.basis != (signed.entry.hash,):
        raise RefusedError("A pin moves only in a protocol that is approved and in force.")
    kept = {"family", "targets", "across", "reviewer"}
    if event.model_dump(include=kept) != signed.event.model_dump(include=kept):
        raise RefusedError(f"More than a pin differs from {view.label(signed)}. Have the revision signed.")
    changes = cited_by(view, entry, event, "change", embed=False)
    if not view.state.partial and (
        len(changes) != 1 or view.open_change(changes[0].event.targets[0]) is not changes[0]
    ):
        raise RefusedError("A pin moves only under the change that is open.")
    entry.rely_on(approval.entry)
