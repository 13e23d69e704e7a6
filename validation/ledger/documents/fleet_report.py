"""A fleet report releases nodes, each on the latest runs of every protocol that applies to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from validation.ledger.documents import releases
from validation.ledger.documents.base import (
    RECORDS_AN_EVENT,
    Admission,
    DocumentType,
    Fields,
    cited_by,
    executors_of,
    hashes,
    stored,
)
from validation.ledger.events import DocumentWritten
from validation.ledger.graph import LedgerEntry
from validation.ledger.policy import DocumentKind
from validation.ledger.state import (
    Document,
    Run,
    View,
    fleet_id,
)
from validation.schema.base import Model, Text
from validation.schema.errors import RefusedError
from validation.schema.results import Verdict
from validation.schema.system import Requirement, Requirements, fleet_of


class Roster(Model):
    """The nodes that the fleet had, tested or not."""

    nodes: tuple[Text, ...]


@dataclass(frozen=True, kw_only=True)
class FleetReport(DocumentType):
    kind: ClassVar[DocumentKind] = "fleet"
    required_evidence: ClassVar[tuple[str, ...]] = ("requirements", "roster")
    id_prefix: ClassVar[str] = "FLEET-"
    why_not_reissued: ClassVar[str] = RECORDS_AN_EVENT

    roster: Sequence[str]
    released: Sequence[str]
    runs: Sequence[Run]
    deviations: Sequence[Document]
    outcome: Verdict | None
    asks_decision: bool  # on the work done by a node that changed while in use
    requirements: Sequence[Requirement]
    conclusion: str

    def fields(self) -> Fields:
        return Fields(
            targets=tuple(self.released),
            basis=hashes(run.endings[-1] for run in self.runs),
            cites=hashes(self.deviations),
            outcome=self.outcome,
            released=bool(self.released),
            window=self.asks_decision,
        )

    def evidence(self) -> dict[str, bytes]:
        return stored(
            requirements=Requirements(requirements=tuple(self.requirements)),
            roster=Roster(nodes=tuple(self.roster)),
            conclusion=self.conclusion,
        )

    @classmethod
    def admit(cls, view: View, entry: LedgerEntry, event: DocumentWritten) -> Admission:
        deviations = cited_by(view, entry, event, "deviation", embed=True)
        if event.released != bool(event.targets) or (event.outcome == "pass" and not event.released):
            raise RefusedError("The fleet report is marked as a release and names no nodes, or the reverse.")
        if any((fleet := fleet_of(name)) is None or event.id != fleet_id(fleet) for name in event.targets):
            raise RefusedError("The fleet report is not named after its nodes' fleet.")
        if view.state.partial or not event.targets:
            return Admission()
        basis, protocols, released = set(event.basis), view.protocols(event.targets[0]), {}
        covered = {name for document in deviations for name in document.event.basis}
        for target in event.targets:
            runs = list(filter(None, latest_runs(view, target, protocols)))
            if (
                not runs
                or len(runs) < len(protocols)
                or any(r.endings[-1].entry.hash not in basis for r in runs)
            ):
                raise RefusedError(
                    f"{target} is released only on the latest run of every approved protocol. "
                    "Run `qualify summarise` again."
                )
            if not all(stands(run, deviations) for run in runs):
                raise RefusedError(
                    f"A run of {target} did not pass, and no deviation accepts it. See `qualify deviation`."
                )
            if left := [r for r in view.open_deviations(target) if r.endings[0].entry.hash not in covered]:
                raise RefusedError(
                    f"{view.deviation_label(left[0])} is open, so {target} cannot be released. "
                    "Close it with `qualify deviation`."
                )
            if view.retired(target):
                raise RefusedError(
                    f"{target} was retired. Run `qualify summarise` again, which leaves it out."
                )
            released[target] = runs
        entry.rely_on(*{run.endings[-1].entry for runs in released.values() for run in runs}, embed=False)
        return Admission(executors_of(run for runs in released.values() for run in runs), rests_on=released)

    @classmethod
    def overtaken(cls, view: View, document: Document) -> str | None:
        return releases.overtaken(view, document)


def latest_runs(view: View, target: str, protocols: list[Document]) -> list[Run | None]:
    """For each protocol its last run, if that is complete, of this version, and included the node."""
    latest = []
    for protocol in protocols:
        run = view.last_run(protocol.event.id, target)
        ending = view.completion(run) if run and run.protocol.tests_as(protocol) else None
        took_part = run and ending and target in (run.event.target, *ending.event.nodes)
        latest.append(run if took_part else None)
    return latest


def stands(run: Run, deviations: list[Document]) -> bool:
    ending = run.endings[-1]
    accepting = (document for document in deviations if not document.event.retests)
    return ending.event.outcome == "pass" or any(ending.entry.hash in d.event.basis for d in accepting)
