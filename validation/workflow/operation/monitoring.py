"""What a timer runs: a recorded check, the runs that are due and, if asked for, a requalification."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from validation.change import timeline
from validation.documents.content import workloads
from validation.ledger.transaction import Actor
from validation.oq.models.common import listed
from validation.schema.errors import WaitingError
from validation.schema.facts import sides
from validation.schema.system import Target
from validation.verifier.releases.release import rules_in
from validation.workflow.changes.impact_assessment import ChangeJustification
from validation.workflow.changes.requalification import RequalificationStep, requalify
from validation.workflow.operation.notification import Message
from validation.workflow.operation.status import TargetStatus, status, status_by, worst
from validation.workflow.records.status_checks import result_of
from validation.workflow.records.transaction import record_check
from validation.workflow.runs import formal_run
from validation.workflow.targets.current_configuration import released
from validation.workflow.workspace import Workspace

MOST_LISTED = 15


@dataclass(frozen=True)
class MonitorResult:
    status: TargetStatus
    runs: Sequence[formal_run.RunResult] = ()
    step: RequalificationStep | None = None


def _requalified(workspace: Workspace, actor: Actor, target: Target, before: TargetStatus) -> MonitorResult:
    """It tests and drafts. The conclusion and every signature are left to people."""
    name = before.target
    try:
        step = requalify(workspace, name, target, lambda: actor, ChangeJustification(), lambda _: "")
    except WaitingError as cause:  # such as a manual step
        return MonitorResult(
            status(workspace, name, target), step=RequalificationStep("approval", str(cause))
        )
    now = status_by(workspace.records(), name, lambda _: list(step.changes), workspace.unsealed().values())
    return MonitorResult(now, step.runs, step)


def message_about(
    workspace: Workspace,
    statuses: Sequence[TargetStatus],
    steps: Mapping[str, RequalificationStep],
    of_production: str,
) -> Message | None:
    """None if all is well. `steps` are by target or fleet."""
    amiss = [each for each in statuses if each.state not in ("qualified", "retired")]
    lines = [of_production] if of_production else []
    if not amiss:
        subject = f"{workspace.system.name}: production needs attention"
        return Message(subject, [*lines, "", f"Workspace: {workspace.root}"], lines) if lines else None
    for each in amiss[:MOST_LISTED]:
        lines.append(f"{each.target}: {each.state.replace('_', ' ').upper()}. {each.message}")
        lines += [f"{change.fact}: {' -> '.join(sides(change))}" for change in each.changes[:MOST_LISTED]]
        if len(each.changes) > MOST_LISTED:
            lines.append(f"and {len(each.changes) - MOST_LISTED:,} more changes")
    for step in steps.values():
        lines += ["", *(f"{run.protocol} ({run.label}): {run.results.verdict.upper()}" for run in step.runs)]
        lines += workloads.sentences(result for run in step.runs for result in run.results.results)
        lines += [
            *(f"Drafted, in {each}" for each in step.revised),
            *(f"Awaiting: {a}" for a in step.awaiting),
        ]
        lines.append(step.message)
    state = worst([each.state for each in amiss]).replace("_", " ")
    subject = f"{workspace.system.name}: {listed((each.target for each in amiss), 3)}: {state}"
    view = workspace.records().view
    about = [
        [
            (
                each.target,
                each.state,
                [(c.fact, c.after) for c in each.changes if not c.fact.startswith("outputs.")],
            )
            for each in amiss
        ],
        [[run.entry.hash for run in view.open_deviations(each.target)] for each in amiss],
        [(name, step.stage, step.record) for name, step in steps.items()],
        of_production,
    ]
    return Message(subject, [*lines, "", f"Workspace: {workspace.root}"], about)


def monitor(
    workspace: Workspace, actor: Actor, name: str, target: Target, *, requalifies: bool = False
) -> MonitorResult:
    release, current = released(workspace, name), status(workspace, name, target)
    record_check(workspace, actor, release, result_of(current.state, current.changes), current.changes)
    in_hand = release.records.view.open_change(name) and current.state != "unreachable"
    if requalifies and (current.state == "changed" or in_hand):
        return _requalified(workspace, actor, target, current)
    if current.state not in ("qualified", "overdue"):
        return MonitorResult(current)
    lapsed = timeline.overdue(release, rules_in(release.records).schedule)
    due = [protocol for protocol in release.tested if protocol in lapsed]
    runs = formal_run.run(workspace, actor, formal_run.prepare(workspace, due, name)) if due else []
    return MonitorResult(status(workspace, name, target) if current.state == "overdue" else current, runs)
