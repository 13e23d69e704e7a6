"""What comes with every signed action: loose ends are recorded before it, and a time stamp after."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from string import ascii_lowercase

from validation.ledger import events, timestamps
from validation.ledger.state import RECOVERY
from validation.ledger.transaction import Actor, Transaction
from validation.schema.errors import InputError, UnreachableError
from validation.schema.facts import Change
from validation.verifier.findings import clashes, labels
from validation.verifier.releases.release import Release
from validation.workflow.records.abandoned_runs import abort_abandoned
from validation.workflow.records.status_checks import Found, append_check
from validation.workflow.workspace import Workspace
from validation.workflow.workspace.record_store import RecordStore
from validation.workflow.workspace.signers import attempt


@contextmanager
def signed_transaction(place: RecordStore, actor: Actor, *also: Path) -> Iterator[Transaction]:
    done: list[Path] = []
    with attempt(place, actor.name), place.writing(*also) as transaction:
        if actor.name != RECOVERY:
            done += _seal_notices(place, transaction, actor)
            if isinstance(place, Workspace):
                done += abort_abandoned(place, transaction, actor)
                _settle_clashes(transaction, actor)
        yield transaction
        if transaction.entries and transaction.view.policy.time_authority:
            try:
                stamp(transaction, actor)
            except UnreachableError as cause:
                place.progress.warn(str(cause))
    for path in done:
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)


def _seal_notices(place: RecordStore, transaction: Transaction, actor: Actor) -> list[Path]:
    waiting = place.unsealed()
    entries = transaction.records.ledger.entries if waiting else []
    sealed = {entry.event.id for entry in entries if isinstance(entry.event, events.Noticed)}
    for event in waiting.values():
        if event.id not in sealed:
            transaction.append(actor, event)
    return list(waiting)


def _settle_clashes(transaction: Transaction, actor: Actor) -> None:
    for group in clashes(transaction.view):
        for later in group[1:]:
            taken = labels(transaction.view)
            base = transaction.view.label(later).rstrip(ascii_lowercase)
            suffixes = ("z" * (n // 25) + ascii_lowercase[1 + n % 25] for n in count())
            free = next(suffix for suffix in suffixes if base + suffix not in taken)
            transaction.append(actor, events.Relabelled(entry=later.entry.hash, suffix=free))


def stamp(transaction: Transaction, actor: Actor) -> None:
    view = transaction.view
    if view.policy.time_authority is None:
        raise InputError("The policy names no time authority. Add one with `qualify policy`.")
    newest = view.state.graph.entries[-1]
    if not isinstance(newest.event, events.TimeStamped) and _may_sign(transaction, actor):
        token = timestamps.request(view.policy.time_authority, newest.hash)
        transaction.append(actor, events.TimeStamped(entry=newest.hash), {"evidence/token": token})


def _may_sign(transaction: Transaction, actor: Actor) -> bool:
    """Not after revoking oneself, or rotating one's key."""
    person = transaction.view.person(actor.name)
    return actor.name == RECOVERY or bool(person and person.roles and person.key == actor.key.public)


def record_check(
    workspace: Workspace, actor: Actor, release: Release, result: Found, changes: Sequence[Change]
) -> None:
    with signed_transaction(workspace, actor) as transaction:
        append_check(transaction, actor, release, result, changes)
