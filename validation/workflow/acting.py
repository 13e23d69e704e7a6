"""What comes with every signed action: loose ends are recorded before it, and a time stamp after."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from string import ascii_lowercase

from validation.model.errors import InputError, UnreachableError
from validation.records import events, timestamps
from validation.records.checks import clashes, labels
from validation.records.state import RECOVERY
from validation.records.writing import Actor, Transaction
from validation.workflow import spool
from validation.workflow.identity import attempt
from validation.workflow.place import Place
from validation.workflow.workspace import Workspace


@contextmanager
def acting(place: Place, actor: Actor, *also: Path) -> Iterator[Transaction]:
    done: list[Path] = []
    with attempt(place, actor.name), place.writing(*also) as transaction:
        if actor.name != RECOVERY:
            done += _seal_notices(place, transaction, actor)
            if isinstance(place, Workspace):
                done += spool.abort_abandoned(place, transaction, actor)
                _settle_clashes(transaction, actor)
        yield transaction
        if transaction.nodes and transaction.view.policy.time_authority:
            try:
                stamp(transaction, actor)
            except UnreachableError as cause:
                place.progress.warn(str(cause))
    for path in done:
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)


def _seal_notices(place: Place, transaction: Transaction, actor: Actor) -> list[Path]:
    waiting = place.unsealed()
    nodes = transaction.records.ledger.nodes if waiting else []
    sealed = {node.event.id for node in nodes if isinstance(node.event, events.Noticed)}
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
            transaction.append(actor, events.Relabelled(entry=later.node.hash, suffix=free))


def stamp(transaction: Transaction, actor: Actor) -> None:
    view = transaction.view
    if view.policy.time_authority is None:
        raise InputError("The policy names no time authority. Add one with `qualify policy`.")
    newest = view.state.graph.nodes[-1]
    if not isinstance(newest.event, events.TimeStamped) and _may_sign(transaction, actor):
        token = timestamps.request(view.policy.time_authority, newest.hash)
        transaction.append(actor, events.TimeStamped(entry=newest.hash), {"evidence/token": token})


def _may_sign(transaction: Transaction, actor: Actor) -> bool:
    """Not after revoking oneself, or rotating one's key."""
    person = transaction.view.person(actor.name)
    return actor.name == RECOVERY or bool(person and person.roles and person.key == actor.key.public)
