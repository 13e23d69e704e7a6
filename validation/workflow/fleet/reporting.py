"""Drafts the fleet report. Approving it releases the nodes that it names."""

from collections.abc import Sequence

from validation.change import plans, timeline
from validation.change.assessment import Window, assessment_in
from validation.change.fleet import Roster, Survey, survey
from validation.change.release import Release, is_paper
from validation.change.standing import Standing
from validation.documents import change_records, fleet_figures, fleet_records
from validation.documents.inputs import Section
from validation.model.base import canonical, digest_of
from validation.model.errors import WaitingError
from validation.model.exhibits import Table
from validation.model.facts import Change
from validation.model.system import Requirements, fleet_of
from validation.records import clock
from validation.records.reading import Records
from validation.records.state import Document, fleet_id
from validation.records.writing import Actor, Transaction
from validation.workflow import papers
from validation.workflow.acting import acting
from validation.workflow.checks import append_check
from validation.workflow.fleet.collecting import hold_outliers
from validation.workflow.fleet.members import Members
from validation.workflow.rendering import write_record
from validation.workflow.reporting import dry_runs, for_report
from validation.workflow.workspace import Workspace


def _how(records: Records, requests: Sequence[Document], standing: Standing) -> str:
    """Whether a request, approved after the node's release and before its change was seen, foresaw it."""
    stack, release = [change for change in standing.changes if not is_paper(change.fact)], standing.release
    assert release
    seen = [node.index for node in release.departures()[:1]]
    for request in requests if stack else ():
        approval, planned = records.view.approval(request), assessment_in(records, request).impact.changes
        assert approval
        in_time = (
            release.summary.node.index < approval.node.index < min(seen, default=approval.node.index + 1)
        )
        if in_time and plans.concerns(planned, stack):
            beyond = plans.compared(planned, stack)[0]
            return (
                f"requested in {records.view.label(request)}"
                + f", apart from {fleet_figures.few(beyond)}" * bool(beyond)
            )
    return "no approved request foresaw this" if stack else "only documents or this tool changed"


def _changed(records: Records, fleet: str, found: Survey) -> list[Section]:
    view, groups = records.view, dict[str, tuple[list[str], Sequence[Change], str]]()
    approved = (view.approved(name) for name in view.state.documents)
    requests = [d for d in approved if d and d.event.path and fleet_of(d.event.targets[0]) == fleet]
    windows = []
    for standing in (standing for standing in found.released if standing.changes):
        assert standing.release
        how = _how(records, requests, standing)
        groups.setdefault(digest_of([standing.changes, how]), ([], standing.changes, how))[0].append(
            standing.target
        )
        if any(not is_paper(change.fact) for change in standing.changes):
            windows.append(timeline.window(standing.release))
    sections = [fleet_figures.what_changed(groups)] if groups else []
    if windows:
        earliest = Window(
            last_matched=min(each.last_matched for each in windows),
            first_differed=min(each.first_differed for each in windows),
        )
        sections.append(change_records.work_done(earliest, clock.now(), standing=False))
    return sections


def _record_overlooked(transaction: Transaction, actor: Actor, members: Members) -> None:
    """As checks against each node's present release, which is where a survey looks."""
    for release in filter(None, (Release.of(transaction.records, name) for name in members.hosts)):
        for node, found in release.overlooked.items():
            if not any(node.within(check.past) for check in release.departures()):
                append_check(transaction, actor, release, "differed", found)


def summarise(
    workspace: Workspace, actor: Actor, members: Members, conclusion: str, untested: Sequence[str] = ()
) -> Document:
    requirements, fleet = workspace.requirements, members.fleet
    with acting(workspace, actor, workspace.root / "system.yaml", workspace.requirements_file) as transaction:
        _record_overlooked(transaction, actor, members)
        records, view = transaction.records, transaction.view
        found = survey(records, list(members.hosts), requirements)
        hold_outliers(transaction, actor, found)
        runs = list(dict.fromkeys(run for standing in found.standings for run in standing.runs))
        if not runs:
            raise WaitingError(f"No node of {fleet} has a complete run. Make some: `qualify run`.")
        for name, specification in found.specifications.items():
            if stale := [item.id for item in specification.requirements if item not in requirements]:
                raise WaitingError(
                    f"{stale[0]} changed since {name} was approved. Undo "
                    "that, or have it signed and run again."
                )
        gaps = [
            Table("Untested configurations that this release accepts", ("What",), [(t,) for t in untested])
        ]
        record = fleet_records.report(
            view,
            fleet,
            found,
            requirements,
            Section("Conclusion", [conclusion, f"Concluded by {actor.name}."], gaps * bool(untested)),
            [*_changed(records, fleet, found), *papers.package_section(workspace, view)],
            {run: for_report(records, run).figures for run in found.across},
            sum(dry_runs(records, name) for name in found.specifications),
        )
        attached = {
            "evidence/requirements": canonical(Requirements(requirements=requirements)),
            "evidence/roster": canonical(Roster(nodes=tuple(members.hosts))),
            "evidence/conclusion": conclusion.encode(errors="replace"),
        }
        return write_record(
            workspace,
            transaction,
            actor,
            fleet_id(fleet),
            record,
            f"Results up to {view.label(max(runs, key=lambda run: run.node.index))}",
            attached,
            kind="fleet",
            targets=tuple(standing.target for standing in found.released),
            basis=tuple(run.endings[-1].node.hash for run in runs),
            cites=tuple(document.node.hash for document in found.deviations),
            outcome=found.outcome,
            released=bool(found.released),
            window=found.asks_decision,
        )
