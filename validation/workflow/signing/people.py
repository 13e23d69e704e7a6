"""Founding a workspace, and what happens to people and their keys afterwards."""

import secrets
from base64 import b64encode
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from validation.ledger import certificates, events
from validation.ledger.policy import Role, default_policy
from validation.ledger.rules import people, signatures
from validation.ledger.state import Person, SignableItem
from validation.ledger.transaction import Actor, Key, Transaction
from validation.schema.errors import InputError, RefusedError
from validation.storage import keys
from validation.storage.home import home
from validation.workflow.records.transaction import signed_transaction
from validation.workflow.signing.sign_items import add_signature
from validation.workflow.workspace import Workspace
from validation.workflow.workspace.record_store import RecordStore
from validation.workflow.workspace.signers import attempt, stored_key

FOUNDER: tuple[Role, ...] = ("administrator", "engineer")
_LEGIBLE = "abcdefghjkmnpqrstuvwxyz23456789"  # nothing that handwriting confuses, such as l and 1


@dataclass(frozen=True)
class Recovery:
    key: Path
    passphrase: str = field(repr=False)  # stored nowhere


def _check_outside(place: RecordStore, folder: Path) -> None:
    if isinstance(place, Workspace) and folder.resolve().is_relative_to(place.root.resolve()):
        raise InputError(f"{folder} lies inside the workspace, where no key may. Choose a folder outside it.")


def new_key(place: RecordStore, passphrase: str, site: keys.Pkcs12Key | keys.TokenKey | None = None) -> Key:
    """Make a key on this machine, or remember where a site's is, before any entry names it."""
    _check_outside(place, home())
    if isinstance(site, keys.Pkcs12Key):
        _check_outside(place, site.path)
    stored: keys.StoredKey
    if site:
        stored, key = site, site.unlock(passphrase)
        if key.chain:
            certificates.validated(key.chain)
    else:
        private = keys.generate()
        stored, key = keys.OwnKey.lock(private, passphrase), keys.in_memory(private)
    keys.save(keys.key_path(key.public), stored)
    return key


def new_recovery_key(workspace: Workspace, folder: Path | None) -> tuple[Key, Recovery]:
    """With a passphrase of its own, since it must outlive the founder's."""
    folder = (folder or home() / "recovery").absolute()
    _check_outside(workspace, folder)
    private = keys.generate()
    passphrase = "-".join("".join(secrets.choice(_LEGIBLE) for _ in range(5)) for _ in range(6))
    key = keys.in_memory(private)
    path = folder / f"recovery-{certificates.key_id(key.public)[:8]}.key"
    keys.save(path, keys.OwnKey.lock(private, passphrase))
    return key, Recovery(path, passphrase)


def found(
    workspace: Workspace,
    founder: Actor,
    recovery: Key,
    roles: Sequence[Role] = (),
    *,
    demonstration: bool = False,
) -> None:
    """The recovery key is also the workspace's root, unless the founder's key comes from a site's PKI."""
    people.check_name(founder.name)
    name = f"Workspace root {certificates.key_id(recovery.public)[:16]}"
    own = certificates.issue(name, recovery.public, None, recovery.sign, authority=True)
    chain = founder.key.chain or (
        certificates.issue(founder.name, founder.key.public, own, recovery.sign, authority=True),
        own,
    )
    event = events.Founded(
        system=workspace.system.name,
        demonstration=demonstration,
        root=chain[-1],
        recovery=own,
        roles=tuple(dict.fromkeys(("administrator", *(roles or FOUNDER)))),
        chain=chain,
        policy=default_policy(),
    )
    with workspace.writing() as transaction:
        if transaction.view.state.founding:
            raise RefusedError("Someone else founded the workspace meanwhile. Enrol again.")
        transaction.append(founder, event)


def request_key(
    place: RecordStore, newcomer: Actor, roles: Sequence[Role], reason: str = "", old: Actor | None = None
) -> SignableItem:
    """Ask for enrolment, or for a new key: a rotation if the `old` key is at hand to endorse it."""
    with place.writing() as transaction:
        view, key = transaction.view, newcomer.key
        known = view.person(newcomer.name)
        endorsed = people.endorsed_bytes(view.state.graph.entries[0].hash, newcomer.name, key.public)
        event = events.KeyRequested(
            roles=tuple(sorted(set(roles or (known.roles if known else ())))),
            public_key=key.public,
            chain=key.chain,
            endorsement=b64encode(old.key.sign(endorsed)).decode() if old else None,
            reason=reason,
        )
        item = view.state.items[transaction.append(newcomer, event).hash]
        if old:
            _sign_if_able(transaction, old, item)
    return item


def _sign_if_able(transaction: Transaction, actor: Actor, item: SignableItem) -> None:
    """Who proposes a change and may give its first signature has, by proposing it, decided."""
    view = transaction.view
    with suppress(RefusedError):
        need = signatures.check_signer(view, item, transaction.records.ledger.signer(view, actor.name))
        add_signature(transaction, actor, item, need.meaning)


def propose(
    place: RecordStore,
    actor: Actor,
    event: events.RolesRequested | events.PolicyProposed | events.WithdrawalProposed,
) -> SignableItem:
    with signed_transaction(place, actor) as transaction:
        item = transaction.view.state.items[transaction.append(actor, event).hash]
        _sign_if_able(transaction, actor, item)
    return item


def record(place: RecordStore, actor: Actor, event: events.Revoked | events.Acknowledged) -> None:
    with signed_transaction(place, actor) as transaction:
        transaction.append(actor, event)


def change_passphrase(place: RecordStore, person: Person, old: str, new: str) -> None:
    with attempt(place, person.name):
        stored = stored_key(person)
        if not isinstance(stored, keys.OwnKey):
            raise InputError(
                "That key is the site's. Change its passphrase or PIN with the site's own tools."
            )
        private = stored.private(old)
    locked, actor = keys.OwnKey.lock(private, new), Actor(person.name, keys.in_memory(private))
    try:
        with signed_transaction(place, actor) as transaction:
            transaction.append(actor, events.PassphraseChanged())
            keys.save(keys.key_path(person.key), locked)
    except Exception:
        keys.save(keys.key_path(person.key), stored)  # a change that is not recorded did not happen
        raise
