"""Judges and records what a collector has measured, as it comes in."""

import shutil
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from validation.ledger.state import Run, View, name_key
from validation.ledger.transaction import Actor, Transaction
from validation.schema.errors import RefusedError
from validation.schema.facts import Inventory, changes
from validation.schema.results import Observations, Results
from validation.schema.system import fleet_of
from validation.verifier.releases.fleet import FleetSurvey, survey
from validation.verifier.releases.node import NodeConfigurations
from validation.verifier.releases.release import Release
from validation.workflow.fleet.batch import Batch
from validation.workflow.records.run_end import RunEvidence, end_run
from validation.workflow.records.spool import SpooledEnd, began_in
from validation.workflow.records.status_checks import append_check
from validation.workflow.records.transaction import signed_transaction
from validation.workflow.workspace import Workspace

AT_ONCE, EVERY_S = 100, 60
_ALTERED = "Its observations were altered while they waited to be collected."
_FOREIGN = "It was collected by another person than its executor."


@dataclass(frozen=True)
class NodeRunEnd:
    label: str
    protocol: str
    target: str
    job: str
    results: Results
    lost: str  # why it was aborted


def unended(view: View, batch: Batch) -> list[Run]:
    stem = f"{batch.folder.name}/"
    return [run for run in view.state.all_runs() if run.event.spool.startswith(stem) and not run.endings]


def _check(transaction: Transaction, actor: Actor, runs: Sequence[Run], inventory: Inventory) -> None:
    """A node's run is also a check of it against its release."""
    release = Release.of(transaction.records, runs[0].event.target) if not runs[0].event.nodes else None
    if release and (differences := changes(release.facts, inventory.facts)):
        append_check(transaction, actor, release, "differed", differences)


def _record(
    workspace: Workspace,
    transaction: Transaction,
    actor: Actor,
    batch: Batch,
    runs: Sequence[Run],
    stopped: str,
) -> list[NodeRunEnd]:
    unit, ended = runs[0].event.spool, []
    lines, genuine = batch.read(unit, str(runs[0].event.collector))
    doubt = "" if genuine else _ALTERED if batch.is_sealed(unit) else stopped
    doubt = doubt or _FOREIGN * (name_key(runs[0].entry.actor) != name_key(actor.name))
    inventory = next((line.inventory for line in lines if line.inventory), None)
    job = next((line.job for line in lines if line.job), "")
    members = next((NodeConfigurations(configurations=line.members) for line in lines if line.members), None)
    if inventory and genuine:
        _check(transaction, actor, runs, inventory)
    for run in runs:
        own = [line for line in lines if line.run == run.entry.hash]
        finished = next((line.finished for line in own if line.finished), None)
        lost = doubt or ("" if finished else next((line.lost for line in lines if line.lost), stopped))
        finished = finished or SpooledEnd()
        steps = {line.step: line.observation for line in own if line.step and line.observation}
        measured = RunEvidence(
            inventory or Inventory(facts={}),
            Observations(steps=steps, moved=finished.moved),
            lines[0].published if lines else None,
            finished.printed,
            finished.used,
            job=job,
            members=members if members and set(members.configurations) <= set(run.event.nodes) else None,
            lost=lost,
            began=began_in(lines, run),
        )
        results = end_run(transaction, actor, run, measured, aborted=bool(lost))
        workspace.keep_output(transaction.view.label(run), finished.printed)
        ended.append(
            NodeRunEnd(
                transaction.view.label(run), run.protocol.event.id, run.event.target, job, results, lost
            )
        )
    return ended


def _units(view: View, batch: Batch) -> dict[str, list[Run]]:
    units: dict[str, list[Run]] = {}
    for run in unended(view, batch):
        units.setdefault(run.event.spool, []).append(run)
    return units


def check_collector(workspace: Workspace, name: str, batch: Batch) -> None:
    for run in unended(workspace.records().view, batch)[:1]:
        if name_key(run.entry.actor) != name_key(name):
            raise RefusedError(
                f"{run.entry.actor} started the run, and must collect it. --cancel records it as aborted."
            )


def collect(workspace: Workspace, actor: Actor, batch: Batch, each: Callable[[NodeRunEnd], None]) -> None:
    """Until the collector is gone and every run has its end."""
    waiting, recorded = set(_units(workspace.records().view, batch)), time.monotonic()
    fleets = {run.event.target.partition("/")[0] for run in unended(workspace.records().view, batch)}
    while True:
        alive = batch.alive
        workspace.progress.update(batch.noted("queue"))
        if not alive or time.monotonic() - recorded > EVERY_S:
            ready = sorted(unit for unit in waiting if not alive or batch.is_sealed(unit))
            for at in range(0, len(ready), AT_ONCE):
                _record_units(workspace, actor, batch, ready[at : at + AT_ONCE], each)
            waiting, recorded = waiting - set(ready), time.monotonic()
        if not alive:
            break
        time.sleep(0.05)
    shutil.rmtree(batch.folder, ignore_errors=True)
    records = workspace.records()
    for fleet in (fleet for fleet in fleets if records.view.release(fleet)):
        surveyed = survey(records, [name for name in records.view.targets() if fleet_of(name) == fleet], ())
        with signed_transaction(workspace, actor) as transaction:
            hold_outliers(transaction, actor, surveyed)


def hold_outliers(transaction: Transaction, actor: Actor, surveyed: FleetSurvey) -> None:
    """A released node that is now an outlier is blocked until a report releases it again."""
    for target in sorted({point.target for spread in surveyed.spreads.values() for point in spread.outliers}):
        release = Release.of(transaction.records, target)
        if release and not release.checks("outlier"):
            append_check(transaction, actor, release, "outlier", ())


def _record_units(
    workspace: Workspace, actor: Actor, batch: Batch, names: Sequence[str], each: Callable[[NodeRunEnd], None]
) -> None:
    # Only the error's type: its text could name a host.
    crash = batch.noted("log").strip().rpartition("\n")[2].partition(":")[0][:80]
    stopped = batch.noted("cancel") or batch.noted("error") or f"Its collector was stopped. {crash}".strip()
    with signed_transaction(workspace, actor) as transaction:
        units = _units(transaction.view, batch)  # again: another command may have collected some
        for name in (name for name in names if name in units):
            for ended in _record(workspace, transaction, actor, batch, units[name], stopped):
                each(ended)


def cancel(workspace: Workspace, actor: Actor, batch: Batch, each: Callable[[NodeRunEnd], None]) -> None:
    """What was finished stands. The rest is recorded as aborted, with what it had measured."""
    workspace.progress.stage("Cancelling the jobs")
    if batch.folder.exists():
        batch.note("cancel", f"{actor.name} cancelled it.")
    collect(workspace, actor, batch, each)


def follow(workspace: Workspace, actor: Actor, batch: Batch, each: Callable[[NodeRunEnd], None]) -> None:
    """As the command that started it: an interruption cancels the jobs."""
    try:
        collect(workspace, actor, batch, each)
    except KeyboardInterrupt:
        cancel(workspace, actor, batch, each)
        raise
