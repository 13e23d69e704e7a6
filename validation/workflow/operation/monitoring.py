"""What a timer runs: a recorded check and, when the schedule says so, a run against the baseline."""

from collections.abc import Sequence
from dataclasses import dataclass

from validation.change import timeline
from validation.ledger.transaction import Actor
from validation.schema.system import Target
from validation.verifier.releases.release import rules_in
from validation.workflow.operation.status import TargetStatus, status
from validation.workflow.records.status_checks import result_of
from validation.workflow.records.transaction import record_check
from validation.workflow.runs import formal_run
from validation.workflow.targets.current_configuration import released
from validation.workflow.workspace import Workspace


@dataclass(frozen=True)
class MonitorResult:
    status: TargetStatus
    runs: Sequence[formal_run.RunResult] = ()


def monitor(workspace: Workspace, actor: Actor, name: str, target: Target) -> MonitorResult:
    release, found = released(workspace, name), status(workspace, name, target)
    record_check(workspace, actor, release, result_of(found.state, found.changes), found.changes)
    if found.state not in ("qualified", "overdue"):
        return MonitorResult(found)
    lapsed = timeline.overdue(release, rules_in(release.records).schedule)
    due = [protocol for protocol in release.tested if protocol in lapsed]
    runs = formal_run.run(workspace, actor, formal_run.prepare(workspace, due, name)) if due else []
    return MonitorResult(status(workspace, name, target) if found.state == "overdue" else found, runs)
