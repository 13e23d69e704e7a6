"""Records the runs that a killed command, or another clone, left without an end."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from filelock import Timeout

from validation.ledger.state import Run, View
from validation.ledger.transaction import Actor, Transaction
from validation.schema.facts import Inventory
from validation.verifier.releases.gate import unfinished
from validation.workflow.records.spool import Spool, began_in
from validation.workflow.workspace import Workspace

LOST = "What it had measured is not in this clone, so it may have failed."


def abandoned(workspace: Workspace, view: View) -> dict[Spool, list[Run]]:
    """The spools whose command is gone, each with the runs that it left without an end."""
    by_spool = {}
    for folder in (workspace.kept / "runs").glob("*"):
        spool = Spool(folder)
        with suppress(Timeout, OSError), spool.lock:
            runs = view.state.all_runs()
            by_spool[spool] = [run for run in runs if run.event.spool == folder.name and not run.endings]
    return by_spool


def abort_abandoned(workspace: Workspace, transaction: Transaction, actor: Actor) -> list[Path]:
    """Record those runs as aborted, with what they had measured. Returns the folders to remove."""
    by_spool = abandoned(workspace, transaction.view)
    for spool, runs in by_spool.items():
        for run in runs:
            from validation.schema.results import Observations
            from validation.workflow.records.run_end import RunEvidence, end_run

            lines = spool.lines()
            steps = {
                x.step: x.observation for x in lines if x.run == run.entry.hash and x.step and x.observation
            }
            inventory = next((line.inventory for line in lines if line.inventory), Inventory(facts={}))
            published = lines[0].published if lines else None
            end_run(
                transaction,
                actor,
                run,
                RunEvidence(inventory, Observations(steps=steps), published, began=began_in(lines, run)),
                aborted=True,
            )
    return [spool.folder for spool in by_spool]


def abort_lost(workspace: Workspace, transaction: Transaction, actor: Actor, starts: Sequence[Run]) -> None:
    """Ends the unfinished runs that these repeat, if this clone has nothing of them, as deviations."""
    from validation.schema.results import Observations
    from validation.workflow.records.run_end import RunEvidence, end_run

    view, lost = transaction.view, dict[Run, None]()
    for start in starts:
        in_force = {protocol.event.id for protocol in view.protocols(start.event.target)}
        for run in unfinished(view, start.event.target):
            name, folder = run.protocol.event.id, run.event.spool.partition("/")[0]
            here = any((workspace.kept / kind / folder).exists() for kind in ("runs", "batches"))
            if not here and (name == start.protocol.event.id or name not in in_force):
                lost[run] = None
    for run in lost:
        measured = RunEvidence(Inventory(facts={}), Observations(steps={}), lost=LOST, gone=True)
        end_run(transaction, actor, run, measured, aborted=True)
        workspace.progress.warn(f"{view.label(run)} never ended. {LOST} That is {view.deviation_label(run)}.")
