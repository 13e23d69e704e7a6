"""A deviation report: the cause of runs that did not pass, and their retests or acceptance."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from validation.ledger.documents.base import (
    RECORDS_AN_EVENT,
    Admission,
    DocumentType,
    Fields,
    hashes,
    stored,
)
from validation.ledger.events import DocumentWritten
from validation.ledger.graph import LedgerEntry
from validation.ledger.policy import DocumentKind
from validation.ledger.state import (
    Run,
    View,
    name_key,
)
from validation.schema.base import Model, Text
from validation.schema.errors import RefusedError


class Investigation(Model):
    cause: Text
    impact: Text
    action: Text
    accepted: Text | None = None  # why the results stand without a retest


@dataclass(frozen=True, kw_only=True)
class DeviationReport(DocumentType):
    kind: ClassVar[DocumentKind] = "deviation"
    required_evidence: ClassVar[tuple[str, ...]] = ()
    id_prefix: ClassVar[str] = "DEV-"
    why_not_reissued: ClassVar[str] = RECORDS_AN_EVENT

    runs: Sequence[Run]
    retests: Sequence[Run]  # none: the results are accepted
    investigation: Investigation
    reviewer: str | None  # who decides inconclusive results
    reference: str = ""  # the site's own number

    def fields(self) -> Fields:
        return Fields(
            targets=tuple(sorted({run.event.target for run in self.runs})),
            basis=hashes(run.endings[0] for run in self.runs),
            retests=hashes(run.endings[-1] for run in self.retests),
            reviewer=self.reviewer,
            reference=self.reference,
        )

    def evidence(self) -> dict[str, bytes]:
        return stored(investigation=self.investigation)

    @classmethod
    def admit(cls, view: View, entry: LedgerEntry, event: DocumentWritten) -> Admission:
        if view.state.partial:
            return Admission(about=event.basis)
        runs = [view.state.runs.get(name) for name in event.basis]
        known = [run for run in runs if run and run in view.deviating(run.event.target)]
        if not runs or known != runs or {run.event.target for run in known} != set(event.targets):
            raise RefusedError(
                "A deviation is about runs on its target that did not pass, and this one is not. "
                "`qualify deviation` lists those."
            )
        if any(reviewer_of(run) not in (None, event.reviewer) for run in known):
            raise RefusedError(
                "An inconclusive result goes to the reviewer whom its protocol names. "
                "Write up each protocol's deviations apart."
            )
        retests = [view.state.runs.get(name) for name in event.retests]
        if retests and not all(any(is_retest(view, later, run) for later in retests) for run in known):
            raise RefusedError(
                "A retest is a later run of the same protocol on the same target, which passed. "
                "One that is named here is not. Run the protocol again."
            )
        executors = frozenset(name_key(run.entry.actor) for run in (*known, *retests) if run)
        return Admission(executors, about=event.basis)


def reviewer_of(run: Run) -> str | None:
    return run.protocol.event.reviewer if any(e.event.inconclusive for e in run.endings) else None


def is_retest(view: View, later: Run | None, run: Run) -> bool:
    ending = view.ending(later) if later else None
    return bool(
        later
        and ending
        and ending.event.outcome == "pass"
        and (later.protocol.event.id, later.event.target) == (run.protocol.event.id, run.event.target)
        and run.entry.within(later.entry.past)
        # A drift is retested on a log that has all that the first had, and a run by a run.
        and bool(later.event.production) == bool(run.event.production)
        and set(later.event.production) >= set(run.event.production)
    )


def first_retest(view: View, run: Run) -> Run | None:
    name, target = run.protocol.event.id, run.event.target
    others = view.production_checks(target) if run.event.production else view.attempts(name, target)
    return next((later for later in others if is_retest(view, later, run)), None)
