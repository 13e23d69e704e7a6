"""Who is at the keyboard, and where they sign. Nothing prompts without a terminal."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from validation.cli.common import emit, invocation, say, workspace
from validation.schema.errors import InputError

if TYPE_CHECKING:
    from validation.ledger.state import Document, Person
    from validation.ledger.transaction import Actor
    from validation.workflow.workspace.record_store import RecordStore

As = Annotated[str | None, typer.Option("--as", metavar="NAME", help="Who signs.")]
PassphraseFile = Annotated[
    Path | None,
    typer.Option("--passphrase-file", metavar="FILE", help="Read the passphrase or PIN from a file."),
]
RecoveryKey = Annotated[
    Path | None,
    typer.Option("--recovery-key", metavar="FILE", help="Sign with the recovery key, not as a person."),
]
Request = Annotated[
    Path | None, typer.Option("--request", metavar="FILE", help="Work on a request file, with no workspace.")
]
Reason = Annotated[str, typer.Option("--reason", help="Why, for the audit trail.")]


def stated(text: str, option: str) -> str:
    """Text for the records, which hold Unicode only."""
    from validation.readers.userfile import typed

    if not text.strip():
        raise InputError(f"{option} is empty. Say it in your own words.")
    return typed(text.strip(), option)


def place_of(request: Path | None) -> RecordStore:
    if request is None:
        return workspace()
    from validation.workflow.signing.request_file import RequestFile

    opened = RequestFile(request, invocation.progress)
    for earlier in opened.earlier_replies():
        invocation.progress.warn(f"{earlier} If you have not sent it yet, send back {earlier.path}.")
    return opened


def ask(prompt: str, **how: Any) -> str:
    invocation.end_progress()
    try:
        return str(typer.prompt(prompt, err=True, **how))
    except typer.Abort:  # which would exit with 1, as a failed test does
        raise KeyboardInterrupt from None


def passphrase(
    file: Path | None, prompt: str, *, new: bool = False, option: str = "--passphrase-file"
) -> str:
    if file:
        from validation.readers.userfile import decoded, read_bytes

        return next(iter(decoded(read_bytes(file), file, nuls=True).splitlines()), "")
    if not sys.stdin.isatty():
        raise InputError(f"There is no terminal to ask for a passphrase. Give {option} FILE.")
    return ask(prompt, hide_input=True, confirmation_prompt=new)


@dataclass(frozen=True)
class SignerOptions:
    place: RecordStore
    person: Person
    passphrase_file: Path | None
    recovery_key: Path | None

    def unlock(self) -> Actor:
        from validation.workflow.workspace.signers import unlock

        secret = passphrase(self.passphrase_file, f"Passphrase of {self.person.name}")
        return unlock(self.place, self.person, secret, self.recovery_key)


def identify(
    place: RecordStore, name: str | None, passphrase_file: Path | None, recovery_key: Path | None = None
) -> SignerOptions:
    from validation.ledger.state import RECOVERY
    from validation.workflow.workspace.signers import enrolled

    if recovery_key and name:
        raise InputError("The recovery key signs as itself. Give --as or --recovery-key, not both.")
    if not name and not recovery_key and not sys.stdin.isatty():
        raise InputError("There is no terminal to ask who signs. Give --as NAME and --passphrase-file FILE.")
    name = RECOVERY if recovery_key else name or ask("Your name")
    return SignerOptions(place, enrolled(place, name), passphrase_file, recovery_key)


def done(place: RecordStore, as_json: bool, message: str, **data: Any) -> None:
    """Say what was recorded and, after a request, which file goes back."""
    reply = getattr(place, "reply", None)
    if as_json:
        emit(data | {"message": message} | ({"reply": reply} if reply else {}))
        return
    say(message)
    if reply and reply.exists():
        say(f"Send back {reply}. In the workspace, `qualify import` adds it.")


def drafted(place: RecordStore, document: Document, as_json: bool) -> None:
    from validation.ledger.trail import describe

    view = place.records().view
    label = view.label(document)
    message = (
        f"Drafted {label}: {describe(view, document)}. Read it (`qualify pending`), then `qualify sign "
        "--pending`."
    )
    done(place, as_json, message, item=label, verdict=document.event.outcome)
