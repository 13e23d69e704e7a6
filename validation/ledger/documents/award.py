"""An award rests on the study that is in force, and on its candidates' runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

from validation.ledger.documents.base import (
    Admission,
    DocumentType,
    Fields,
    executors_of,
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
from validation.schema.base import Model
from validation.schema.errors import RefusedError
from validation.schema.results import Verdict

PACKAGE_ROLE = "package/"


def award_id(study: str) -> str:
    return f"{study}-AWARD"


@dataclass(frozen=True, kw_only=True)
class AwardReport(DocumentType):
    kind: ClassVar[DocumentKind] = "award"
    required_evidence: ClassVar[tuple[str, ...]] = ("award", "content")
    why_not_reissued: ClassVar[str] = "it is scored again, on every run so far, by `qualify study award`"

    study: Document
    run_ends: Sequence[str]  # that none is left out shows when `verify` recomputes it
    outcome: Verdict
    award: Model  # an `Award`
    packages: Mapping[str, bytes]  # other workspaces' exports, by root
    held: bool = False  # whether those stay outside Git

    def fields(self) -> Fields:
        return Fields(cites=hashes([self.study]), basis=tuple(self.run_ends), outcome=self.outcome)

    def evidence(self) -> dict[str, bytes]:
        folder = "elsewhere" if self.held else "evidence"
        packages = {f"{folder}/{PACKAGE_ROLE}{root}": data for root, data in self.packages.items()}
        return packages | stored(award=self.award)

    @classmethod
    def admit(cls, view: View, entry: LedgerEntry, event: DocumentWritten) -> Admission:
        cited = [view.state.items.get(name) for name in event.cites]
        study = cited[0] if len(cited) == 1 and isinstance(cited[0], Document) else None
        approval = view.approval(study) if study and study.event.kind == "study" else None
        if not study or not approval or view.approved(study.event.id) is not study:
            raise RefusedError(
                "An award rests on the approved study that is in force. See `qualify study award`."
            )
        if event.id != award_id(study.event.id) or event.outcome is None:
            raise RefusedError("The award is not named after its study, or has no outcome.")
        entry.rely_on(approval.entry)
        if view.state.partial:
            return Admission()
        runs = [run for name in event.basis if (run := view.state.runs.get(name))]
        endings = [ending.entry for run in runs if (ending := view.ending(run))]
        if [ending.hash for ending in endings] != list(event.basis):
            raise RefusedError(
                "The award rests on a run that has not ended, or was overruled. Score the study again."
            )
        entry.rely_on(*endings, embed=False)
        return Admission(executors_of(runs))

    @classmethod
    def overtaken(cls, view: View, document: Document) -> str | None:
        why = outdated(view, document)
        return why and f"{why}. Score it again with `qualify study award`"


def outdated(view: View, award: Document) -> str | None:
    """Why an award no longer tells all that is known."""
    study = view.cited(award)[0]
    if view.approved(study.event.id) is not study:
        return f"{view.label(study)} was revised since"
    scored = (run for name in award.event.basis if (run := view.state.runs.get(name)))
    for protocol, target in dict.fromkeys((run.protocol.event.id, run.event.target) for run in scored):
        for run in view.attempts(protocol, target):
            entries = (run.entry, *(ending.entry for ending in view.counted(run.endings)))
            if not all(entry.within(award.entry.past) for entry in entries):
                return f"{view.label(run)} was made since"
    return None
