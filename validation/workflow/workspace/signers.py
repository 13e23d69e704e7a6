"""Turns a name and a secret into someone who can sign, and logs each attempt that fails."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path

from validation.ledger import certificates, clock, timestamps
from validation.ledger.signer import Signer
from validation.ledger.state import RECOVERY, Person, Signature, View
from validation.ledger.transaction import UNFOUNDED, Actor
from validation.schema.errors import InputError, RefusedError, UnreachableError, suggest
from validation.storage import keys
from validation.workflow.workspace.record_store import RecordStore

FREE_TRIES, LONGEST_WAIT_S = 3, 300


@contextmanager
def attempt(place: RecordStore, name: str) -> Iterator[None]:
    try:
        yield
    except (keys.WrongPassphraseError, RefusedError) as refusal:
        place.notice("failed_signing", name, str(refusal))
        raise


def enrolled(place: RecordStore, name: str) -> Person:
    records = place.records()
    if not records.ledger.entries:
        raise InputError(UNFOUNDED)
    with attempt(place, name):
        if records.view.person(name) is None and (
            hint := suggest(name, [p.name for p in records.view.people()])
        ):
            raise RefusedError(f"{name} is not enrolled. {hint}")
        return records.ledger.signer(records.view, name)


def stored_key(person: Person) -> keys.StoredKey:
    if not keys.key_path(person.key).exists():
        raise RefusedError(
            f"The key of {person.name} is not on this machine. Sign where it is, with `qualify request`; "
            "if it is lost, ask for a new one with `qualify people enrol`."
        )
    return keys.load(keys.key_path(person.key))


def unlock(place: RecordStore, person: Person, passphrase: str, recovery_key: Path | None = None) -> Actor:
    with attempt(place, person.name):
        if person.name == RECOVERY and recovery_key is None:
            raise InputError("Name the recovery key's file with --recovery-key.")
        key = (keys.load(recovery_key) if recovery_key else stored_key(person)).unlock(passphrase)
        if key.public != person.key:
            raise RefusedError(
                f"That is not the key that this workspace knows for {person.name}. "
                "Check the name and the key, or enrol again: `qualify people enrol`."
            )
    return Actor(person.name, key)


def wait_s(place: RecordStore, person: Person) -> int:
    """How long until this person may try again. It doubles with each wrong secret since the last signing."""
    wrong = [
        notice.time
        for notice in place.unsealed().values()
        if (notice.what, notice.about) == ("failed_signing", person.name) and " is wrong" in notice.detail
    ]
    if len(wrong) < FREE_TRIES:
        return 0
    pause = timedelta(seconds=min(2 ** len(wrong), LONGEST_WAIT_S))
    left = clock.moment(wrong[-1]) + pause - clock.moment(clock.now())
    return int(left.total_seconds()) if timedelta() < left <= pause else 0  # a clock may have been set back


def signer_of(person: Person, actor: Actor) -> Signer:
    return Signer(person.name, tuple(map(certificates.decode, person.chain)), actor.key.sign)


def sealed_by(
    place: RecordStore, view: View, signature: Signature, actor: Actor, seal: Callable[[Signer], bytes]
) -> bytes:
    """A file that will be issued gets a time stamp of its own, with which it outlives its certificate."""
    signer = signer_of(signature.signer, actor)
    authority = View(view.state, signature.entry.past).policy.time_authority
    if authority and signature.completes:
        try:
            return seal(replace(signer, stamp=partial(timestamps.request, authority)))
        except UnreachableError:
            place.progress.warn(
                f"The Word file of {view.label(view.state.items[signature.event.item])} has no time stamp, "
                f"since {authority.url} gave none. It is valid, but Word will call its signature expired "
                f"after {signature.signer.expires[:10]}."
            )
    return seal(signer)
