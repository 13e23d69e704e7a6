"""Keeps a run's observations on disk as they arrive, so that a run that is killed can still be recorded."""

import secrets
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import Field, ValidationError

from validation.change.gate import unfinished
from validation.model.base import Digest, Model, canonical
from validation.model.facts import Change, Inventory
from validation.model.results import Observation
from validation.model.usage import Used
from validation.records import clock
from validation.records.state import Run, View
from validation.records.writing import Actor, Transaction
from validation.workflow.workspace import Workspace

LOST = "What it had measured is not in this clone, so it may have failed."


class Finished(Model):
    """What a run knows beside its observations, once it has measured everything."""

    moved: tuple[Change, ...] = ()
    used: dict[str, list[Used]] = Field(default_factory=dict)
    printed: str = ""


class Spooled(Model):
    """One line: something that the run now knows."""

    published: bool | None = None
    inventory: Inventory | None = None
    run: str | None = None
    step: str | None = None
    observation: Observation | None = None
    began: tuple[str, str] | None = None  # a run, and when its turn came
    # A fleet's:
    job: str = ""
    members: dict[str, Digest] | None = None
    finished: Finished | None = None
    lost: str = ""


def spooled(data: bytes) -> list[Spooled]:
    lines = []
    with suppress(ValidationError):  # the last line may be torn
        for line in data.splitlines():
            lines.append(Spooled.model_validate_json(line))
    return lines


def began_in(lines: Sequence[Spooled], run: Run) -> str | None:
    return next((line.began[1] for line in lines if line.began and line.began[0] == run.node.hash), None)


class Spool:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.lock = FileLock(folder / "lock", timeout=0)  # held for as long as its run lives

    @classmethod
    def create(cls, workspace: Workspace) -> "Spool":
        """Call under the workspace's lock, or the new folder could be taken for an abandoned one."""
        spool = cls(workspace.kept / "runs" / secrets.token_hex(8))
        spool.folder.mkdir(mode=0o700, parents=True)
        spool.lock.acquire()
        return spool

    def add(self, line: Spooled) -> None:
        with (self.folder / "seen").open("ab") as file:
            file.write(canonical(line) + b"\n")

    def begin(self, run: str) -> str:
        self.add(Spooled(began=(run, now := clock.now())))
        return now

    def lines(self) -> list[Spooled]:
        with suppress(FileNotFoundError):
            return spooled((self.folder / "seen").read_bytes())
        return []


def abandoned(workspace: Workspace, view: View) -> dict[Spool, list[Run]]:
    """The spools whose command is gone, each with the runs that it left without an end."""
    found = {}
    for folder in (workspace.kept / "runs").glob("*"):
        spool = Spool(folder)
        with suppress(Timeout, OSError), spool.lock:
            runs = view.state.all_runs()
            found[spool] = [run for run in runs if run.event.spool == folder.name and not run.endings]
    return found


def abort_abandoned(workspace: Workspace, transaction: Transaction, actor: Actor) -> list[Path]:
    """Record those runs as aborted, with what they had measured. Returns the folders to remove."""
    found = abandoned(workspace, transaction.view)
    for spool, runs in found.items():
        for run in runs:
            from validation.suite.judging import Observations
            from validation.workflow.ending import Measured, end_run

            lines = spool.lines()
            steps = {
                x.step: x.observation for x in lines if x.run == run.node.hash and x.step and x.observation
            }
            inventory = next((line.inventory for line in lines if line.inventory), Inventory(facts={}))
            published = lines[0].published if lines else None
            end_run(
                transaction,
                actor,
                run,
                Measured(inventory, Observations(steps=steps), published, began=began_in(lines, run)),
                aborted=True,
            )
    return [spool.folder for spool in found]


def abort_lost(workspace: Workspace, transaction: Transaction, actor: Actor, starts: Sequence[Run]) -> None:
    """Ends the unfinished runs that these repeat, if this clone has nothing of them, as deviations."""
    from validation.suite.judging import Observations
    from validation.workflow.ending import Measured, end_run

    view, lost = transaction.view, dict[Run, None]()
    for start in starts:
        in_force = {protocol.event.id for protocol in view.protocols(start.event.target)}
        for run in unfinished(view, start.event.target):
            name, folder = run.protocol.event.id, run.event.spool.partition("/")[0]
            here = any((workspace.kept / kind / folder).exists() for kind in ("runs", "batches"))
            if not here and (name == start.protocol.event.id or name not in in_force):
                lost[run] = None
    for run in lost:
        measured = Measured(Inventory(facts={}), Observations(steps={}), lost=LOST, gone=True)
        end_run(transaction, actor, run, measured, aborted=True)
        workspace.progress.warn(f"{view.label(run)} never ended. {LOST} That is {view.deviation_label(run)}.")
