"""Drafts the fleet report. Approving it releases the nodes that it names."""

from collections.abc import Sequence
from dataclasses import replace

from validation.change import plans, timeline
from validation.documents.content import change_control, fleet_figures, fleets, revisions
from validation.documents.content.wording import Wording
from validation.ledger import clock
from validation.ledger.documents.fleet_report import FleetReport
from validation.ledger.records import Records
from validation.ledger.state import Document, fleet_id
from validation.ledger.transaction import Actor, Transaction
from validation.schema.assessment import UnknownPeriod
from validation.schema.base import digest_of
from validation.schema.content import Section
from validation.schema.errors import WaitingError
from validation.schema.facts import Change
from validation.schema.system import fleet_of
from validation.verifier.releases.fleet import FleetSurvey, survey
from validation.verifier.releases.node import NodeStanding
from validation.verifier.releases.release import Release, is_documentary
from validation.verifier.releases.scope import assessment_in
from validation.workflow.fleet.collection import hold_outliers
from validation.workflow.protocols import lifecycle_documents
from validation.workflow.records.run_reports import dry_runs, for_report
from validation.workflow.records.status_checks import append_check
from validation.workflow.records.transaction import signed_transaction
from validation.workflow.records.versions import write_record
from validation.workflow.workspace import Workspace
from validation.workflow.workspace.nodes import FleetNodes

WORDS = Wording("fleets")


def _how(records: Records, requests: Sequence[Document], standing: NodeStanding) -> str:
    """Whether a request, approved after the node's release and before its change was seen, foresaw it."""
    stack, release = (
        [change for change in standing.changes if not is_documentary(change.fact)],
        standing.release,
    )
    assert release
    seen = [entry.index for entry in release.departures()[:1]]
    for request in requests if stack else ():
        approval, planned = records.view.approval(request), assessment_in(records, request).impact.changes
        assert approval
        in_time = (
            release.summary.entry.index < approval.entry.index < min(seen, default=approval.entry.index + 1)
        )
        if in_time and plans.concerns(planned, stack):
            beyond = plans.compared(planned, stack)[0]
            label = records.view.label(request)
            return WORDS.text("how.requested", request=label, beyond=fleet_figures.few(beyond))
    return WORDS.text("how.unforeseen") if stack else WORDS.text("how.documents")


def _changed(records: Records, fleet: str, surveyed: FleetSurvey) -> list[Section]:
    view, groups = records.view, dict[str, tuple[list[str], Sequence[Change], str]]()
    approved = (view.approved(name) for name in view.state.documents)
    requests = [d for d in approved if d and d.event.path and fleet_of(d.event.targets[0]) == fleet]
    windows = []
    for standing in (standing for standing in surveyed.released if standing.changes):
        assert standing.release
        how = _how(records, requests, standing)
        groups.setdefault(digest_of([standing.changes, how]), ([], standing.changes, how))[0].append(
            standing.target
        )
        if any(not is_documentary(change.fact) for change in standing.changes):
            windows.append(timeline.window(standing.release))
    sections = [fleet_figures.what_changed(groups)] if groups else []
    if windows:
        earliest = UnknownPeriod(
            last_matched=min(each.last_matched for each in windows),
            first_differed=min(each.first_differed for each in windows),
        )
        sections.append(change_control.work_done(earliest, clock.now(), standing=False))
    return sections


def _record_overlooked(transaction: Transaction, actor: Actor, members: FleetNodes) -> None:
    """As checks against each node's present release, which is where a survey looks."""
    for release in filter(None, (Release.of(transaction.records, name) for name in members.hosts)):
        for entry, differences in release.overlooked.items():
            if not any(entry.within(check.past) for check in release.departures()):
                append_check(transaction, actor, release, "differed", differences)


def summarise(
    workspace: Workspace, actor: Actor, members: FleetNodes, conclusion: str, untested: Sequence[str] = ()
) -> Document:
    requirements, fleet = workspace.requirements, members.fleet
    with signed_transaction(
        workspace, actor, workspace.root / "system.yaml", workspace.requirements_file
    ) as transaction:
        _record_overlooked(transaction, actor, members)
        records, view = transaction.records, transaction.view
        surveyed = survey(records, list(members.hosts), requirements)
        hold_outliers(transaction, actor, surveyed)
        runs = list(dict.fromkeys(run for standing in surveyed.standings for run in standing.runs))
        if not runs:
            raise WaitingError(f"No node of {fleet} has a complete run. Make some: `qualify run`.")
        for name, specification in surveyed.specifications.items():
            if stale := [item.id for item in specification.requirements if item not in requirements]:
                raise WaitingError(
                    f"{stale[0]} changed since {name} was approved. Undo "
                    "that, or have it signed and run again."
                )
        record = fleets.report(
            view,
            fleet,
            surveyed,
            requirements,
            fleets.concluded(conclusion, actor.name, untested),
            [*_changed(records, fleet, surveyed), *lifecycle_documents.package_section(workspace, view)],
            {run: for_report(records, run).figures for run in surveyed.across},
            sum(dry_runs(records, name) for name in surveyed.specifications),
        )
        return write_record(
            workspace,
            transaction,
            actor,
            fleet_id(fleet),
            replace(record, points=[*revisions.first_page(records, runs, fleet), *record.points]),
            f"Results up to {view.label(max(runs, key=lambda run: run.entry.index))}",
            FleetReport(
                roster=list(members.hosts),
                released=[standing.target for standing in surveyed.released],
                runs=runs,
                deviations=surveyed.deviations,
                outcome=surveyed.outcome,
                asks_decision=surveyed.asks_decision,
                requirements=requirements,
                conclusion=conclusion,
            ),
        )
