"""`qualify people`, and the other changes that need an administrator."""

from __future__ import annotations

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from validation.cli.common import AsJson, emit, say, say_table, workspace
from validation.cli.signer import (
    As,
    PassphraseFile,
    Reason,
    RecoveryKey,
    Request,
    done,
    identify,
    passphrase,
    place_of,
    stated,
)
from validation.schema.errors import InputError, RefusedError

if TYPE_CHECKING:
    from validation.ledger.policy import Role
    from validation.ledger.state import SignableItem
    from validation.storage.keys import Pkcs12Key, TokenKey
    from validation.workflow.workspace.record_store import RecordStore

app = typer.Typer(help="Enrol, list and revoke people; change roles and keys.", no_args_is_help=True)


class RoleName(StrEnum):
    ADMINISTRATOR = "administrator"
    ENGINEER = "engineer"
    REVIEWER = "reviewer"
    QA = "qa"
    AUTOMATION = "automation"


Name = Annotated[str, typer.Argument(help="The person's full name, as it is printed.")]
Roles = Annotated[
    list[RoleName] | None, typer.Option("--role", case_sensitive=False, help="Repeat for several.")
]
Pkcs12 = Annotated[Path | None, typer.Option(metavar="FILE", help="Use this key from the site's PKI.")]
Pkcs11 = Annotated[
    Path | None, typer.Option(metavar="MODULE", help="Use a key on a token, through this library.")
]
Token = Annotated[str | None, typer.Option(metavar="LABEL", help="The token's label.")]
KeyLabel = Annotated[
    str | None, typer.Option(metavar="LABEL", help="The key's label, if the token has several.")
]
Issuers = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The site's certificates, up to its root.")
]
NewPassphraseFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Read the new passphrase from a file.")
]


def _roles(given: list[RoleName] | None) -> tuple[Role, ...]:
    return tuple(sorted({role.value for role in given or ()}))


def _site_key(
    pkcs12: Path | None, pkcs11: Path | None, token: str | None, label: str | None, issuers: Path | None
) -> Pkcs12Key | TokenKey | None:
    from validation.storage.keys import Pkcs12Key, TokenKey

    if bool(pkcs11) != bool(token) or (pkcs11 and pkcs12):
        raise InputError("Give --pkcs12 FILE, or --pkcs11 MODULE with --token LABEL.")
    issuers = issuers and issuers.absolute()
    if pkcs11 and token:
        return TokenKey(module=pkcs11.absolute(), token=token, label=label, issuers=issuers)
    return Pkcs12Key(path=pkcs12.absolute(), issuers=issuers) if pkcs12 else None


def _requested(place: RecordStore, item: SignableItem, as_json: bool) -> None:
    from validation.ledger.rules.signatures import outstanding
    from validation.ledger.trail import describe
    from validation.workflow.signing.pending import RECOVERY_NEEDED, signers

    view = place.records().view
    item = view.state.items[item.entry.hash]
    label, needs = view.label(item), [str(need) for need in outstanding(view, item)]
    state = f"It must be {', then '.join(needs)}: qualify sign {label}" if needs else "It is in force."
    if RECOVERY_NEEDED in (who := signers(view, item)):
        state = f"It must be {who}: qualify sign {label}, with --recovery-key FILE where that is needed"
    done(place, as_json, f"{label}: {describe(view, item)}.\n{state}", item=label, outstanding=needs)


@app.command()
def enrol(
    name: Name,
    role: Roles = None,
    reason: Annotated[str, typer.Option(help="Why, for the audit trail.")] = "",
    pkcs12: Pkcs12 = None,
    pkcs11: Pkcs11 = None,
    token: Token = None,
    key_label: KeyLabel = None,
    issuers: Issuers = None,
    recovery_folder: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where founding writes the recovery key.")
    ] = None,
    passphrase_file: PassphraseFile = None,
    request: Request = None,
    as_json: AsJson = False,
) -> None:
    """Make your own key and ask to be enrolled, or to replace a lost key.

    The first person founds the workspace, as administrator and engineer.
    """
    from validation.ledger.rules.people import check_name
    from validation.ledger.transaction import Actor
    from validation.workflow.signing import people
    from validation.workflow.workspace import Workspace

    place, site, name = (
        place_of(request),
        _site_key(pkcs12, pkcs11, token, key_label, issuers),
        " ".join(stated(name, "NAME").split()),
    )
    check_name(name)
    view = place.records().view
    known = view.person(name)
    if view.state.founding and not role and not (known and known.roles):
        raise InputError(f"Say which roles {name} needs, such as --role qa.")
    secret = passphrase(
        passphrase_file, "Passphrase or PIN" if site else f"New passphrase of {name}", new=not site
    )
    actor = Actor(name, people.new_key(place, secret, site))
    if view.state.founding or not isinstance(place, Workspace):
        _requested(
            place,
            people.request_key(place, actor, _roles(role), reason and stated(reason, "--reason")),
            as_json,
        )
        return
    key, recovery = people.new_recovery_key(place, recovery_folder)
    try:
        people.found(place, actor, key, _roles(role))
    except RefusedError:
        recovery.key.unlink()  # nobody was told its passphrase, and it could be taken for the real one
        raise
    shown = "is in recovery_passphrase." if as_json else f"is:\n  {recovery.passphrase}"
    message = (
        f"{name} founded the workspace. Move its recovery key offline:\n  {recovery.key}\n"
        f"The key's passphrase {shown}\n"
        "It is shown only now and is stored nowhere. Write it down, and keep it apart from the key.\n"
        "Next, the approver enrols: qualify people enrol 'THEIR NAME' --role qa"
    )
    done(place, as_json, message, recovery_key=recovery.key, recovery_passphrase=recovery.passphrase)


@app.command("list")
def list_people(request: Request = None, as_json: AsJson = False) -> None:
    """List everyone who is or was enrolled."""
    from validation.ledger.certificates import key_id

    people = place_of(request).records().view.people()
    if as_json:
        listed = [
            {
                "name": p.name,
                "roles": sorted(p.roles),
                "since": p.entry.time,
                "expires": p.expires,
                "key": key_id(p.key),
            }
            for p in people
        ]
        emit({"people": listed})
    elif not people:
        say("Nobody is enrolled yet: qualify people enrol 'YOUR NAME'")
    else:
        rows = [
            (p.name, ", ".join(sorted(p.roles)) or "revoked", p.entry.time[:10], key_id(p.key)[:16])
            for p in people
        ]
        say_table([("Name", "Roles", "Since", "Key"), *rows])


@app.command()
def roles(
    person: Name,
    reason: Reason,
    role: Roles = None,
    name: As = None,
    passphrase_file: PassphraseFile = None,
    recovery_key: RecoveryKey = None,
    request: Request = None,
    as_json: AsJson = False,
) -> None:
    """Ask that a person hold exactly these roles."""
    from validation.ledger.events import RolesRequested
    from validation.workflow.signing.people import propose

    place = place_of(request)
    event = RolesRequested(
        person=stated(person, "NAME"), roles=_roles(role), reason=stated(reason, "--reason")
    )
    _requested(
        place, propose(place, identify(place, name, passphrase_file, recovery_key).unlock(), event), as_json
    )


@app.command()
def rotate(
    new_passphrase_file: NewPassphraseFile = None,
    pkcs12: Pkcs12 = None,
    pkcs11: Pkcs11 = None,
    token: Token = None,
    key_label: KeyLabel = None,
    issuers: Issuers = None,
    name: As = None,
    passphrase_file: PassphraseFile = None,
    request: Request = None,
    as_json: AsJson = False,
) -> None:
    """Move to a new key, endorsed by your present one."""
    from validation.ledger.transaction import Actor
    from validation.workflow.signing import people

    place, site = place_of(request), _site_key(pkcs12, pkcs11, token, key_label, issuers)
    old = identify(place, name, passphrase_file).unlock()
    secret = passphrase(
        new_passphrase_file, "Passphrase of the new key", new=not site, option="--new-passphrase-file"
    )
    new = Actor(old.name, people.new_key(place, secret, site))
    _requested(place, people.request_key(place, new, (), old=old), as_json)


@app.command("passphrase")
def change_passphrase(
    new_passphrase_file: NewPassphraseFile = None,
    name: As = None,
    passphrase_file: PassphraseFile = None,
    request: Request = None,
    as_json: AsJson = False,
) -> None:
    """Change the passphrase of your key."""
    from validation.workflow.signing import people

    place = place_of(request)
    person = identify(place, name, passphrase_file).person
    old = passphrase(passphrase_file, f"Passphrase of {person.name}")
    new = passphrase(new_passphrase_file, "New passphrase", new=True, option="--new-passphrase-file")
    people.change_passphrase(place, person, old, new)
    done(place, as_json, f"Changed the passphrase of {person.name}.")


@app.command()
def revoke(
    person: Name,
    reason: Reason,
    name: As = None,
    passphrase_file: PassphraseFile = None,
    recovery_key: RecoveryKey = None,
    request: Request = None,
    as_json: AsJson = False,
) -> None:
    """End a person's right to sign. Their earlier signatures stay valid."""
    from validation.ledger.events import Revoked
    from validation.workflow.signing.people import record

    place, event = (
        place_of(request),
        Revoked(person=stated(person, "NAME"), reason=stated(reason, "--reason")),
    )
    record(place, identify(place, name, passphrase_file, recovery_key).unlock(), event)
    done(place, as_json, f"Revoked {event.person}.")


def policy(
    file: Annotated[
        Path | None, typer.Argument(help="A new policy to propose. Without it, print the present one.")
    ] = None,
    reason: Annotated[str, typer.Option(help="Why, for the audit trail.")] = "",
    name: As = None,
    passphrase_file: PassphraseFile = None,
    as_json: AsJson = False,
) -> None:
    """Print or change which signatures each kind of document needs."""
    import yaml

    from validation.ledger.events import PolicyProposed
    from validation.ledger.policy import Policy, default_policy
    from validation.readers.yamlfile import read_yaml
    from validation.workflow.signing.people import propose

    place = workspace()
    if file:
        event = PolicyProposed(policy=read_yaml(file).parse(Policy), reason=stated(reason, "--reason"))
        _requested(place, propose(place, identify(place, name, passphrase_file).unlock(), event), as_json)
        return
    view = place.records().view
    in_force = view.policy if view.state.founding else default_policy()
    choices = {name: getattr(in_force, name) for name in ("approval_before_testing", "separate_documents")}
    present = in_force.model_dump(mode="json") | choices  # which are stored only when set
    if as_json:
        emit(present)
    else:
        print(yaml.safe_dump(present, sort_keys=False, default_flow_style=None), end="")


def withdraw(
    protocol: Annotated[str, typer.Argument(help="An approved protocol's id.")],
    reason: Reason,
    name: As = None,
    passphrase_file: PassphraseFile = None,
    as_json: AsJson = False,
) -> None:
    """Ask that a protocol no longer count. It takes the same signatures as approving one."""
    from validation.ledger.events import WithdrawalProposed
    from validation.workflow.signing.people import propose

    place = workspace()
    if not place.records().view.approved(protocol):
        raise InputError(f"{protocol} is not an approved protocol. Give its id, such as OQ-001.")
    event = WithdrawalProposed(protocol=protocol, reason=stated(reason, "--reason"))
    _requested(place, propose(place, identify(place, name, passphrase_file).unlock(), event), as_json)
