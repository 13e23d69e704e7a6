"""A study's award, as a pure function of the records and of other workspaces' packages."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from validation.ledger.graph import LedgerEntry
from validation.ledger.records import Records
from validation.ledger.state import Document, Run, Signature
from validation.selection.attempts import TooEarly, attempts_of, runs_of
from validation.selection.award import Attempt, Award
from validation.selection.scores import rank
from validation.selection.study import RegisteredStudy

QUOTED = 12  # digits of an approval's entry that another workspace's protocol quotes


@dataclass(frozen=True)
class ApprovedStudy:
    document: Document
    approval: Signature
    registered: RegisteredStudy


def versions_of(records: Records, study: str) -> list[ApprovedStudy]:
    """The approved ones, oldest first."""
    view = records.view
    return [
        ApprovedStudy(document, approval, records.parsed(document.entry, "study", RegisteredStudy))
        for document in view.state.documents.get(study, ())
        if document.event.kind == "study" and (approval := view.approval(document))
    ]


def _follows(approvals: Sequence[LedgerEntry], foreign: Records | None) -> TooEarly:
    """No clock is trusted: a run descends from the approval, or its protocol quotes the approval's hash."""

    def too_early(run: Run) -> str | None:
        if foreign is None:
            follows = any(approval.within(run.entry.past) for approval in approvals)
            return None if follows else "it began before the study was approved"
        purpose = foreign.specification(run.protocol).purpose.lower()
        if any(approval.hash[:QUOTED] in purpose for approval in approvals):
            return None
        return f"its protocol's purpose does not quote the study's approval, {approvals[-1].hash[:QUOTED]}"

    return too_early


def _attempts(
    records: Records, packages: Mapping[str, Records], versions: Sequence[ApprovedStudy]
) -> Iterator[Attempt]:
    """Under the last of `versions`."""
    now = versions[-1].registered
    for candidate in now.study.measured:
        foreign = packages.get(candidate.root) if candidate.root else None
        if candidate.root and not foreign:
            continue
        for workload in now.study.workloads:
            source = now.source(candidate.id, workload.id)
            approvals = [
                version.approval.entry
                for version in versions
                if version.registered.source(candidate.id, workload.id) == source
            ]
            pin, too_early = now.pins[candidate.id][workload.id], _follows(approvals, foreign)
            yield from attempts_of(foreign or records, now.study, candidate, workload.id, pin, too_early)


def decide(records: Records, versions: Sequence[ApprovedStudy], packages: Mapping[str, Records]) -> Award:
    """`packages` are verified, and named by their roots."""
    rankings = []
    for count, version in enumerate(versions, 1):
        attempts = list(_attempts(records, packages, versions[:count]))
        entry, label = version.document.entry.hash, records.view.label(version.document)
        rankings.append(rank(version.registered.study, attempts, entry, label))
    return Award(rankings=tuple(rankings))


def basis_of(records: Records, versions: Sequence[ApprovedStudy]) -> tuple[str, ...]:
    """The ends of this workspace's runs that an award looks at."""
    runs = []
    for version in versions:
        for name, pins in version.registered.pins.items():
            candidate = version.registered.study.candidate(name)
            if not candidate.root:
                runs += [run for pin in pins.values() for run in runs_of(records, candidate, pin.protocol)]
    return tuple(sorted({ending.entry.hash for run in runs if (ending := records.view.ending(run))}))
