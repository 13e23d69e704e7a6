"""Makes signatures: an entry for each, and for a document its signed file."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from validation.documents.sealing import content_digest, seal
from validation.model.errors import DamagedError, InputError, RefusedError
from validation.records import certificates
from validation.records.disk import replace_file
from validation.records.events import External, Issued, KeyRequested, RolesRequested, Signed
from validation.records.excerpt import excerpt
from validation.records.policy import Meaning
from validation.records.rules import control, people
from validation.records.rules.signing import outstanding
from validation.records.state import Document, Item, Signature, View
from validation.records.writing import Actor, Transaction
from validation.workflow.acting import acting
from validation.workflow.authoring import Draft, submit
from validation.workflow.blocks import block_at, native_meaning
from validation.workflow.identity import sealed_by
from validation.workflow.pending import Task, draft_path, find_item
from validation.workflow.place import Place
from validation.workflow.refusing import lapsed, objection_to
from validation.workflow.workspace import Workspace


@dataclass(frozen=True)
class Made:
    label: str
    meaning: Meaning
    entry: str
    outstanding: tuple[str, ...]
    file: str | None = None  # in the records, once a document is fully signed


@dataclass(frozen=True)
class Rulings:
    """What an approver adds. Each goes with the signatures that it is about."""

    decision: str = ""
    repeat: tuple[str, ...] = ()
    omit: tuple[str, ...] = ()

    def on(self, transaction: Transaction, item: Item) -> "Rulings":
        view = transaction.view
        if not isinstance(item, Document) or len(outstanding(view, item)) != 1:
            return Rulings()
        if item.event.kind != "change":
            return Rulings(self.decision if control.lacks_decision(view, item) else "")
        if self.repeat or self.omit:
            from validation.change.assessment import assessment_in, check_adjustment

            check_adjustment(assessment_in(transaction.records, item).impact.tests, self.repeat, self.omit)
        return Rulings(self.decision if item.event.window else "", self.repeat, self.omit)


def needs_decision(view: View, tasks: Sequence[Task]) -> bool:
    items = (
        view.state.items[t.subject] for t in tasks if isinstance(t.subject, str) and t.meaning == "approved"
    )
    return any(control.lacks_decision(view, item) for item in items)


def sign(
    place: Place,
    actor: Actor,
    tasks: Sequence[Task],
    *,
    comment: str = "",
    reject: bool = False,
    rulings: Rulings | None = None,
) -> list[Made]:
    """All the signatures, or none."""
    drafts = [task.subject for task in tasks if isinstance(task.subject, Draft)]
    if reject and drafts:
        raise InputError(f"{drafts[0].id} has no version to reject: its file was edited. Name the version.")
    sources = [path for draft in drafts for path in draft.sources]
    made, rulings, used = [], rulings or Rulings(), list[Rulings]()
    copies: dict[Path, bytes | None] = {}
    with acting(place, actor, *sources) as transaction:
        for task in tasks:
            place.progress.stage(f"Signing {task.label} as {'rejected' if reject else task.meaning}")
            if isinstance(task.subject, Draft):
                assert isinstance(place, Workspace)
                item: Item = submit(place, transaction, actor, task.subject, comment)
            else:
                item = transaction.view.state.items[task.subject]
            meaning = "rejected" if reject else task.meaning
            used.append(Rulings() if reject else rulings.on(transaction, item))
            signature = add_signature(
                transaction, actor, item, meaning, comment, independent=task.independent, rulings=used[-1]
            )
            made.append(_sealed(place, transaction, actor, signature, copies))
        if unused := [
            key for key, value in vars(rulings).items() if value and not any(vars(u)[key] for u in used)
        ]:
            raise InputError(
                f"--{unused[0]} goes with the approval of a change that asks for it. Nothing was signed."
            )
    _keep_copies(copies)
    return made


def record_external(
    place: Place,
    actor: Actor,
    name: str,
    external: External,
    signed_copy: Path,
    meaning: Meaning | None,
    comment: str,
    decision: str = "",
) -> Made:
    try:
        copy = signed_copy.read_bytes()
    except OSError as cause:
        raise InputError(f"Cannot read {signed_copy}: {cause.strerror}. Check the path.") from cause
    if not copy:
        raise InputError(f"{signed_copy} is empty. Give the scan or export that shows the approval.")
    copies: dict[Path, bytes | None] = {}
    with acting(place, actor) as transaction:
        item = find_item(transaction.view, name)
        meaning = meaning or next((need.meaning for need in outstanding(transaction.view, item)), "approved")
        attached = {"evidence/signed-copy": copy}
        signature = add_signature(
            transaction,
            actor,
            item,
            meaning,
            comment,
            external=external,
            attached=attached,
            rulings=Rulings(decision),
        )
        made = _sealed(place, transaction, actor, signature, copies)
    _keep_copies(copies)
    return made


def add_signature(
    transaction: Transaction,
    actor: Actor,
    item: Item,
    meaning: Meaning,
    comment: str = "",
    *,
    independent: bool = True,
    external: External | None = None,
    attached: Mapping[str, bytes] | None = None,
    rulings: Rulings | None = None,
) -> Signature:
    view, asked, chain = transaction.view, item.node.event, tuple[str, ...]()
    if why := lapsed(view, item):
        raise RefusedError(f"{view.label(item)} cannot be signed: {why}.")
    if meaning != "rejected" and (found := objection_to(transaction.records, item)):
        raise found.error(f"{view.label(item)} cannot be signed.")
    if meaning == "authorised" and isinstance(asked, KeyRequested | RolesRequested):
        chain = _certified(transaction, actor, item, asked)
    event = Signed(
        item=item.node.hash,
        content=item.event.content if isinstance(item, Document) else None,
        meaning=meaning,
        comment=comment,
        independent=independent,
        chain=chain,
        external=external,
        **vars(rulings or Rulings()),
    )
    return transaction.view.state.signatures[transaction.append(actor, event, attached).hash]


def _certified(
    transaction: Transaction, actor: Actor, item: Item, request: people.Request
) -> tuple[str, ...]:
    """The chain that a person will hold. Administrators' certificates can issue others."""
    view, name = transaction.view, people.subject_of(item.node, request)
    issuer = transaction.records.ledger.signer(view, actor.name)
    can_issue = certificates.is_authority(certificates.decode(issuer.chain[0]))
    administers, current = "administrator" in request.roles, view.person(name)
    if isinstance(request, RolesRequested):
        assert current is not None
        if not (administers and can_issue):
            return current.chain
        name, key = current.name, current.key
    elif request.chain:
        return certificates.validated(request.chain)
    else:
        key = request.public_key
    assert view.state.founding is not None
    if not can_issue or issuer.chain[-1] != view.state.founding.root:
        raise RefusedError(
            f"This workspace uses a site's PKI, so {name} must enrol with --pkcs12 or --pkcs11."
        )
    issued = certificates.issue(name, key, issuer.chain[0], actor.key.sign, authority=administers)
    return certificates.validated((issued, *issuer.chain), dated=False)


def _sealed(
    place: Place,
    transaction: Transaction,
    actor: Actor,
    signature: Signature,
    copies: dict[Path, bytes | None],
) -> Made:
    view, node = transaction.view, signature.node
    item, file = view.state.items[signature.event.item], None
    if isinstance(item, Document):
        rendered = transaction.records.evidence(item.node, "rendered")
        if content_digest(rendered) != item.event.content:
            raise DamagedError(f"The stored {view.label(item)} is not the content that its entry names.")
        proof, block = excerpt(transaction.records, node), block_at(view, signature)
        sealing = partial(seal, rendered, block, proof, time=node.time, meaning=native_meaning(signature))
        signed = sealed_by(place, view, signature, actor, sealing)
        copies[draft_path(place, view, item)] = None if signature.completes else signed
        if signature.completes:
            # The hash keeps apart the files of two clones that approved one document.
            file = f"documents/{item.event.id}-v{view.version(item)}-{node.hash[:8]}.docx"
            transaction.append(actor, Issued(signature=node.hash), {file: signed})
    needs = tuple(map(str, outstanding(view, item)))
    return Made(view.label(item), signature.event.meaning, node.hash, needs, file)


def _keep_copies(copies: Mapping[Path, bytes | None]) -> None:
    for path, data in copies.items():
        with suppress(OSError):  # only a convenience: `qualify pending` writes it again
            if data is None:
                path.unlink(missing_ok=True)
            else:
                replace_file(path, data)
