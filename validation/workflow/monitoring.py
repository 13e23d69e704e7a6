"""What a timer runs: a recorded check and, when the schedule says so, a run against the baseline."""

from collections.abc import Sequence
from dataclasses import dataclass

from validation.change import timeline
from validation.change.release import rules_in
from validation.model.system import Target
from validation.records.writing import Actor
from validation.workflow import running
from validation.workflow.checks import record_check, result_of
from validation.workflow.detecting import released
from validation.workflow.status import Status, status
from validation.workflow.workspace import Workspace


@dataclass(frozen=True)
class Monitored:
    status: Status
    runs: Sequence[running.Completed] = ()


def monitor(workspace: Workspace, actor: Actor, name: str, target: Target) -> Monitored:
    release, found = released(workspace, name), status(workspace, name, target)
    record_check(workspace, actor, release, result_of(found.state, found.changes), found.changes)
    if found.state not in ("qualified", "overdue"):
        return Monitored(found)
    lapsed = timeline.overdue(release, rules_in(release.records).schedule)
    due = [protocol for protocol in release.tested if protocol in lapsed]
    runs = running.run(workspace, actor, running.prepare(workspace, due, name)) if due else []
    return Monitored(status(workspace, name, target) if found.state == "overdue" else found, runs)
