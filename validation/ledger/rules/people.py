"""Founding, enrolment, roles, keys and revocation."""

from base64 import b64decode
from collections.abc import Collection
from dataclasses import replace

from validation.ledger import certificates, clock
from validation.ledger.events import Founded, KeyRequested, Revoked, RolesRequested
from validation.ledger.graph import LedgerEntry
from validation.ledger.policy import JUDGING_ROLES, RequiredSignature, Role
from validation.ledger.state import (
    JOINERS,
    RECOVERY,
    AdoptedPolicy,
    Person,
    SignableItem,
    State,
    View,
    name_key,
)
from validation.schema.errors import RefusedError

Request = KeyRequested | RolesRequested
AUTHORISED = RequiredSignature(meaning="authorised", by=("administrator",))
MAX_NAME = 64  # characters, in an X.509 common name


def topic_of(name: str) -> str:
    return f"by {name_key(name)}"


def endorsed_bytes(workspace: str, name: str, key: str) -> bytes:
    return f"gxp-validation key rotation v1\n{workspace}\n{name}\n{key}".encode()


def person_from(entry: LedgerEntry, name: str, roles: Collection[Role], chain: tuple[str, ...]) -> Person:
    expires = clock.written(certificates.decode(chain[0]).not_valid_after_utc)
    return Person(entry, name, frozenset(roles), chain, certificates.key_of(chain[0]), expires)


def check_name(name: str) -> None:
    if not name_key(name) or not name.translate(JOINERS).isprintable() or len(name) > MAX_NAME:
        raise RefusedError(f"A name is printable text of 1 to {MAX_NAME} characters. Shorten or retype it.")
    if name_key(name) == name_key(RECOVERY):
        raise RefusedError(f"'{RECOVERY}' is reserved. Use the person's own name.")


def _check_roles(roles: Collection[Role]) -> None:
    if not roles:
        raise RefusedError("Give at least one role. To remove them all, revoke the person.")
    if "automation" in roles and len(set(roles)) > 1:
        raise RefusedError("Automation holds no other role. Enrol it under a name of its own.")


def require(person: Person, roles: Collection[Role], action: str) -> None:
    if not person.roles & set(roles):
        raise RefusedError(
            f"{person.name} cannot {action}: that takes the role {' or '.join(roles)}. "
            "Ask someone who has it."
        )


def found(state: State, entry: LedgerEntry, event: Founded) -> None:
    check_name(entry.actor)
    _check_roles(event.roles)
    founder = person_from(entry, entry.actor, event.roles, event.chain)
    require(founder, ["administrator"], "found a workspace")
    certificates.check_chain(event.chain, event.root, founder.name, founder.key)
    if certificates.key_of(event.recovery) == founder.key:
        raise RefusedError("The recovery key must not be a person's key. Make a separate one.")
    state.founding = event
    state.people[name_key(founder.name)] = [founder]
    state.policies.append(AdoptedPolicy(entry, event.policy))


def subject_of(entry: LedgerEntry, event: Request) -> str:
    return event.person if isinstance(event, RolesRequested) else entry.actor


def request_key(view: View, entry: LedgerEntry, event: KeyRequested) -> None:
    check_name(entry.actor)
    _check_roles(event.roles)
    founding, current = view.state.founding, view.person(entry.actor)
    assert founding is not None
    if current and current.name != entry.actor:
        raise RefusedError(
            f"{current.name} is already known. Spell the name that way, or tell the two apart."
        )
    _check_unused(view, event.public_key)
    if event.chain:
        certificates.check_chain(event.chain, founding.root, entry.actor, event.public_key)
    if event.endorsement is not None:
        signed = endorsed_bytes(view.state.graph.entries[0].hash, entry.actor, event.public_key)
        if not current or current.roles != set(event.roles):
            raise RefusedError(
                "Only an enrolled person rotates a key, and their roles stay as they are. "
                "See `qualify people --help`."
            )
        if not certificates.verifies(current.key, _bytes(event.endorsement), signed):
            raise RefusedError(
                "The new key is not endorsed by the old one. If the old one is lost, enrol again."
            )
        entry.exposed_to += (topic_of(entry.actor),)
    view.state.items[entry.hash] = SignableItem(entry, frozenset({name_key(entry.actor)}))


def _bytes(text: str) -> bytes:
    try:
        return b64decode(text)
    except ValueError:
        return b""


def _check_unused(view: View, key: str) -> None:
    founding = view.state.founding
    holders = [
        p.name for history in view.state.people.values() for p in view.counted(history) if p.key == key
    ]
    if holders or (founding and key == certificates.key_of(founding.recovery)):
        raise RefusedError(f"That key is already enrolled, for {(holders or [RECOVERY])[0]}. Make a new one.")


def _active(view: View, name: str) -> Person:
    person = view.person(name)
    if not person or not person.roles:
        raise RefusedError(f"{name} is not enrolled. See `qualify people list`.")
    return person


def request_roles(view: View, entry: LedgerEntry, event: RolesRequested) -> None:
    _check_roles(event.roles)
    if _active(view, event.person).roles == set(event.roles):
        raise RefusedError(f"{event.person} already has exactly these roles. There is nothing to do.")
    view.state.items[entry.hash] = SignableItem(entry, frozenset({name_key(event.person)}))


def is_rotation(event: object) -> bool:
    return isinstance(event, KeyRequested) and event.endorsement is not None


def is_stale(view: View, item: SignableItem, event: Request) -> bool:
    """A request made before the person last changed could undo that change."""
    name = subject_of(item.entry, event)
    return view.person(name) is not View(view.state, item.entry.past).person(name)


def needs_approver(view: View, item: SignableItem, event: Request) -> bool:
    current = view.person(subject_of(item.entry, event))
    # A new key that the old one did not endorse could be anyone's, so it gains every role anew.
    keeps = current.roles if current and (isinstance(event, RolesRequested) or is_rotation(event)) else set()
    return bool(JUDGING_ROLES & (set(event.roles) - keeps)) and bool(view.approvers_ever())


def check_certificate(view: View, item: SignableItem, event: Request, chain: tuple[str, ...]) -> None:
    assert view.state.founding is not None
    name = subject_of(item.entry, event)
    if isinstance(event, KeyRequested):
        _check_unused(view, event.public_key)
        certificates.check_chain(chain, view.state.founding.root, name, event.public_key)
    else:
        person = _active(view, name)
        certificates.check_chain(chain, view.state.founding.root, person.name, person.key)


def grant(
    view: View, entry: LedgerEntry, item: SignableItem, event: Request, chain: tuple[str, ...]
) -> tuple[str, ...]:
    name = subject_of(item.entry, event)
    before = view.person(name)
    after = person_from(entry, before.name if before else name, event.roles, chain)
    view.state.people.setdefault(name_key(name), []).append(after)
    entry.exposed_to += (f"for {name_key(name)}",)
    loses = before and (before.key != after.key or before.roles - after.roles)
    return (topic_of(name),) if loses else ()


def revoke(view: View, entry: LedgerEntry, event: Revoked, actor: Person) -> tuple[str, ...]:
    person = _active(view, event.person)
    if person is not actor:
        require(actor, ["administrator"], "revoke another person")
    view.state.people[name_key(person.name)].append(replace(person, entry=entry, roles=frozenset()))
    return topic_of(person.name), f"for {name_key(person.name)}"
