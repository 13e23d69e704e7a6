"""From changed nodes to a fleet report that awaits signature. The other nodes' results stand."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace

from validation.judging.test_types import compares_outputs
from validation.ledger.state import fleet_id
from validation.ledger.tool import this_tool
from validation.ledger.transaction import Actor
from validation.schema.facts import Facts, value_of
from validation.verifier.releases.fleet import survey
from validation.verifier.releases.release import Release, changes_in, configuration_items_of, usage_in
from validation.workflow.changes.pins import revise_pins
from validation.workflow.changes.requalification import (
    RequalificationStep,
    advice_before_tests,
    awaiting,
    protocols_to_approve,
)
from validation.workflow.fleet import collection, fleet_report, formal_run, operation
from validation.workflow.operation.status import TargetStatus
from validation.workflow.setup.new_reference import draft_missing, revise_reads
from validation.workflow.signing.pending import can_be_signed
from validation.workflow.targets.current_configuration import CurrentConfiguration
from validation.workflow.workspace import Workspace
from validation.workflow.workspace.nodes import FleetNodes


def _unrecorded(workspace: Workspace, changed: Sequence[TargetStatus]) -> list[TargetStatus]:
    records, unrecorded = workspace.records(), []
    for status in changed:
        release = Release.of(records, status.target)
        if release and [changes_in(records, node) for node in release.departures()[-1:]] != [status.changes]:
            unrecorded.append(status)
    return unrecorded


def _revised(
    workspace: Workspace, members: FleetNodes, statuses: Sequence[TargetStatus], facts: Facts
) -> list[str]:
    """A pin follows only a change that every node has."""
    asked = [status for status in statuses if status.summary]
    release = Release.of(workspace.records(), asked[0].target)
    shared = [change for change in asked[0].changes if all(change in other.changes for other in asked)]
    assert release
    return revise_pins(workspace, release, shared, facts) if len(statuses) == len(members.hosts) else []


def _stale(workspace: Workspace, members: FleetNodes) -> dict[str, list[str] | None]:
    """All for a changed stack or an unwatched run. For a new version of this tool, the IQ and comparisons."""
    records, due = workspace.records(), dict[str, list[str] | None]()
    installation = [
        d.event.id
        for d in records.view.protocols(members.fleet)
        if d.event.family == "iq" or any(map(compares_outputs, records.specification(d).cases))
    ]
    for standing in survey(records, members.names, workspace.requirements).standings:
        if standing.word == "changed" or not all(usage_in(records, run).watched for run in standing.runs):
            due[standing.target] = None
        elif standing.runs and value_of(configuration_items_of(records, standing.runs, ()), "tool") != str(
            this_tool()
        ):
            due[standing.target] = installation or None
    return due


def requalify(
    workspace: Workspace,
    members: FleetNodes,
    unlock: Callable[[], Actor],
    each: Callable[[collection.NodeRunEnd], None],
    conclusion: Callable[[], str],
    untested: Sequence[str] = (),
) -> RequalificationStep:
    actor, last = functools.cache(unlock), list[CurrentConfiguration]()

    def keep(_: str, present: CurrentConfiguration) -> None:
        last[:] = [present]

    statuses = operation.statuses(workspace, members, keep)
    changed = [status for status in statuses if status.state == "changed"]
    if not changed:
        if others := [s.target for s in statuses if s.state not in ("qualified", "overdue", "retired")]:
            message = (
                f"No node was found changed, but {members.shown(others)} "
                "cannot be used. See `qualify status`."
            )
            return RequalificationStep("unqualified", message)
        return RequalificationStep("unchanged", "Nothing has changed on any node.")
    stop = functools.partial(
        RequalificationStep, changes=changed[0].changes, change=members.shown([s.target for s in changed])
    )
    if unrecorded := _unrecorded(workspace, changed):
        operation.record_checks(workspace, actor(), unrecorded)
        revised = _revised(workspace, members, statuses, last[0].inventory.facts)
        revised += draft_missing(workspace, members.fleet, members.target)
        if len(changed) == len(members.hosts):
            revised += revise_reads(
                workspace, members.fleet, members.target, changed[0].changes, last[0].spots
            )
        stop = functools.partial(stop, revised=revised)
    if before := protocols_to_approve(workspace, workspace.records().view, members.fleet):
        message = advice_before_tests(workspace, workspace.records().view, members.fleet)
        return stop("approval", message, awaiting=before)
    some = replace(members, chosen=[status.target for status in changed])
    if planned := formal_run.plan(workspace, some, again=_stale(workspace, some)):
        collection.follow(workspace, actor(), formal_run.start(workspace, actor(), planned), each)
    view = workspace.records().view
    report = view.document(fleet_id(members.fleet))
    written = (
        report and can_be_signed(workspace.records(), report) and {*some.names} <= {*report.event.targets}
    )
    if planned or not written:
        if not (text := conclusion()):
            return stop(
                "conclusion",
                "An engineer must conclude, in their own words: qualify requalify --conclusion TEXT",
            )
        workspace.progress.stage("Writing the fleet report")
        report = fleet_report.summarise(workspace, actor(), members, text, untested)
    assert report
    left = [name for name in some.names if name not in report.event.targets]
    message = "Read it (`qualify pending`), then sign it (`qualify sign --pending`)."
    if left:
        message = (
            f"The report does not release {members.shown(left)}, and says why. "
            f"To retest: `qualify run --nodes`. {message}"
        )
    return stop("signature", message, awaiting=awaiting(workspace.records().view, [report]))
