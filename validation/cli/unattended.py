"""What `monitor` does when nobody is there: requalifying, and telling people."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

from validation.cli.common import say
from validation.schema.errors import QualifyError, UnreachableError

if TYPE_CHECKING:
    from validation.workflow.changes.requalification import RequalificationStep
    from validation.workflow.operation.notification import Message
    from validation.workflow.operation.status import TargetStatus
    from validation.workflow.workspace import Workspace

Requalify = Annotated[
    bool, typer.Option("--requalify", help="After a change, repeat its tests and draft the record.")
]
Notify = Annotated[
    str | None,
    typer.Option(metavar="COMMAND", help="Gets a message on its standard input when a person must act."),
]


class Unattended:
    def __init__(self, place: Workspace, notify: str | None, target: str | None) -> None:
        from validation.workflow.operation.notification import command_of

        self.place, self.scope = place, target or ""
        self.command = None if notify is None else command_of(notify)
        self.steps: dict[str, RequalificationStep] = {}  # by target or fleet
        self.notified = False

    def _send(self, message: Message | None) -> None:
        from validation.workflow.operation.notification import notify

        try:
            self.notified = bool(self.command) and notify(self.place, self.command or (), self.scope, message)
        except UnreachableError as cause:  # the exit status is already no pass, and stays the target's
            self.place.progress.warn(str(cause))

    @contextmanager
    def telling_of_errors(self) -> Iterator[None]:
        """A check that could not be made must not look like a quiet night."""
        from validation.workflow.operation.notification import Message

        try:
            yield
        except Exception as cause:
            why = str(cause) if isinstance(cause, QualifyError | OSError) else repr(cause)
            self._send(Message("qualify monitor stopped", [why, f"Workspace: {self.place.root}"], why))
            raise

    def tell(self, statuses: Sequence[TargetStatus], of_production: str) -> None:
        from validation.workflow.operation.monitoring import message_about

        self._send(message_about(self.place, statuses, self.steps, of_production))

    def as_data(self) -> dict[str, Any]:
        told = ("stage", "message", "change", "record", "revised", "awaiting")
        steps = [
            {"target": name} | {key: getattr(step, key) for key in told} for name, step in self.steps.items()
        ]
        return {"requalifications": steps, "notified": self.notified}

    def show(self) -> None:
        for step in self.steps.values():
            for line in (*(f"Awaiting: {each}" for each in step.awaiting), step.message):
                say(line)
