"""Options and output that the commands share."""

from __future__ import annotations

import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from validation.cli.terminal import Terminal, printable

if TYPE_CHECKING:
    from validation.schema.system import Target
    from validation.workflow.workspace import Workspace

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Python = Annotated[str | None, typer.Option("--python", metavar="PATH", help="The target's interpreter.")]
Device = Annotated[str | None, typer.Option("--device", help="cpu, cuda (every GPU) or cuda:N.")]
TargetName = Annotated[str | None, typer.Option("--target", metavar="NAME", help="A target of system.yaml.")]
Launcher = Annotated[
    str | None, typer.Option("--launcher", metavar="COMMAND", help="How to reach the target: 'ssh gpu-01'.")
]

EXIT = {"pass": 0, "fail": 1, "inconclusive": 3}


@dataclass
class Invocation:
    folder: Path | None = None  # -C
    progress: Terminal = field(default_factory=Terminal)

    @property
    def command(self) -> list[str]:
        return ["qualify", *(["-C", str(self.folder)] if self.folder else [])]

    def end_progress(self) -> None:
        self.progress.end()


invocation = Invocation()


def emit(data: Any) -> None:
    from validation.schema.base import canonical

    invocation.end_progress()
    print(json.dumps(json.loads(canonical(data)), indent=2))


def say(text: str = "", *, aside: bool = False) -> None:
    """Print users' and targets' text with its control characters made visible."""
    invocation.end_progress()
    print(printable(text), file=sys.stderr if aside else sys.stdout)


def say_table(rows: Sequence[Sequence[str]], *, aside: bool = False) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say(
            "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip(),
            aside=aside,
        )


def finish(verdict: str) -> NoReturn:
    raise typer.Exit(EXIT[verdict])


def workspace() -> Workspace:
    from validation.workflow.workspace import Workspace

    return Workspace.open(invocation.folder, invocation.progress)


def workspace_if_any() -> Workspace | None:
    from validation.workflow.workspace import Workspace

    return workspace() if invocation.folder else Workspace.around(Path.cwd(), invocation.progress)


def resolve_target(
    python: str | None, device: str | None, name: str | None = None, launcher: str | None = None
) -> tuple[Target, bool]:
    """The target that the options name, and whether its device is still to be detected."""
    from validation.workflow.targets.options import ad_hoc, overridden

    current = workspace() if name else workspace_if_any()
    if current is None or (name is None and (python or launcher)):
        return ad_hoc(python, device, launcher), device is None
    return overridden(current.target(name)[1], python, device), False


def stated_target(
    place: Workspace, name: str | None, python: str | None, device: str | None
) -> tuple[str, Target]:
    from validation.workflow.targets.options import overridden

    name, target = place.target(name)
    return name, overridden(target, python, device)
