"""Keeps a run's observations on disk as they arrive, so that a run that is killed can still be recorded."""

import secrets
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from filelock import FileLock
from pydantic import Field, ValidationError

from validation.ledger import clock
from validation.ledger.state import Run
from validation.schema.base import Digest, Model, canonical
from validation.schema.facts import Change, Inventory
from validation.schema.results import Observation
from validation.schema.usage import ProcessUsage
from validation.workflow.workspace import Workspace


class SpooledEnd(Model):
    """What a run knows beside its observations, once it has measured everything."""

    moved: tuple[Change, ...] = ()
    used: dict[str, list[ProcessUsage]] = Field(default_factory=dict)
    printed: str = ""


class SpoolLine(Model):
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
    finished: SpooledEnd | None = None
    lost: str = ""


def spooled(data: bytes) -> list[SpoolLine]:
    lines = []
    with suppress(ValidationError):  # the last line may be torn
        for line in data.splitlines():
            lines.append(SpoolLine.model_validate_json(line))
    return lines


def began_in(lines: Sequence[SpoolLine], run: Run) -> str | None:
    return next((line.began[1] for line in lines if line.began and line.began[0] == run.entry.hash), None)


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

    def add(self, line: SpoolLine) -> None:
        with (self.folder / "seen").open("ab") as file:
            file.write(canonical(line) + b"\n")

    def begin(self, run: str) -> str:
        self.add(SpoolLine(began=(run, now := clock.now())))
        return now

    def lines(self) -> list[SpoolLine]:
        with suppress(FileNotFoundError):
            return spooled((self.folder / "seen").read_bytes())
        return []
