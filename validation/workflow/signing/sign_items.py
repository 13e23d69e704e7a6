"""Makes signatures: an entry for each, and for a document its signed file."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from validation.ledger import certificates
from validation.ledger.documents.releases import lacks_decision, takes_conclusion
from validation.ledger.events import ExternalApproval, Issued, KeyRequested, RolesRequested, Signed
from validation.ledger.excerpt import excerpt
from validation.ledger.policy import Meaning
from validation.ledger.records import Records
from validation.ledger.rules import people
from validation.ledger.rules.signatures import outstanding
from validation.ledger.state import Document, SignableItem, Signature, View
from validation.ledger.transaction import Actor, Transaction
from validation.ooxml.sealing import content_digest, seal
from validation.schema.errors import DamagedError, InputError, RefusedError
from validation.storage.disk import replace_file
from validation.verifier.releases.scope import assessment_in, check_adjustment, check_widening
from validation.verifier.signature_blocks import block_at, native_meaning
from validation.workflow.protocols.drafts import Draft, submit
from validation.workflow.records.transaction import signed_transaction
from validation.workflow.signing.pending import SigningTask, draft_path, draft_task, find_item
from validation.workflow.signing.refusals import lapsed, signing_blocker
from validation.workflow.workspace import Workspace
from validation.workflow.workspace.record_store import RecordStore
from validation.workflow.workspace.signers import sealed_by


@dataclass(frozen=True)
class NewSignature:
    label: str
    meaning: Meaning
    entry: str
    outstanding: tuple[str, ...]
    file: str | None = None  # in the records, once a document is fully signed


@dataclass(frozen=True)
class ApprovalDecisions:
    """What a signer adds. Each goes with the signatures that it is about."""

    decision: str = ""
    repeat: tuple[str, ...] = ()
    omit: tuple[str, ...] = ()
    conclusion: str = ""

    def on(self, transaction: Transaction, item: SignableItem) -> "ApprovalDecisions":
        view = transaction.view
        if isinstance(item, Document) and item.is_record:
            return self._on_record(transaction.records, item)
        if not isinstance(item, Document) or len(outstanding(view, item)) != 1:
            return ApprovalDecisions()
        if item.event.kind != "change":
            return ApprovalDecisions(self.decision if lacks_decision(view, item) else "")
        if self.repeat or self.omit:
            check_adjustment(assessment_in(transaction.records, item).impact.tests, self.repeat, self.omit)
        return ApprovalDecisions(self.decision if item.event.window else "", self.repeat, self.omit)

    def _on_record(self, records: Records, record: Document) -> "ApprovalDecisions":
        view = records.view
        if not view.signatures(record):
            return ApprovalDecisions(conclusion=self.conclusion if takes_conclusion(view, record) else "")
        if self.omit:
            raise InputError(
                f"The tests of {view.label(record)} have run, so none can be omitted. Nothing was signed."
            )
        if self.repeat:
            check_widening(records, record, self.repeat)
        decides = self.repeat or len(outstanding(view, record)) == 1
        return ApprovalDecisions(self.decision if decides else "", self.repeat)


def sends_back(item: SignableItem, repeat: Sequence[str]) -> bool:
    """A record whose scope is widened cannot be approved as it is, so that is signed as a rejection."""
    return isinstance(item, Document) and item.is_record and bool(repeat)


def needs_decision(view: View, tasks: Sequence[SigningTask]) -> bool:
    items = (
        view.state.items[t.subject] for t in tasks if isinstance(t.subject, str) and t.meaning == "approved"
    )
    return any(lacks_decision(view, item) for item in items)


def sign(
    place: RecordStore,
    actor: Actor,
    tasks: Sequence[SigningTask],
    *,
    comment: str = "",
    reject: bool = False,
    rulings: ApprovalDecisions | None = None,
) -> list[NewSignature]:
    """All the signatures, or none."""
    drafts = [task.subject for task in tasks if isinstance(task.subject, Draft)]
    if reject and drafts:
        raise InputError(
            f"{drafts[0].id} has no version to reject: its file was edited. "
            f"Name the version, as in '{drafts[0].id} v1'."
        )
    sources = [path for draft in drafts for path in draft.sources]
    rulings = rulings or ApprovalDecisions()
    made: list[NewSignature] = []
    used: list[ApprovalDecisions] = []
    copies: dict[Path, bytes | None] = {}
    with signed_transaction(place, actor, *sources) as transaction:
        for task in tasks:
            _check_not_signed_meanwhile(transaction.view, task)
        for task in tasks:
            place.progress.stage(f"Signing {task.label} as {'rejected' if reject else task.meaning}")
            if isinstance(task.subject, Draft):
                assert isinstance(place, Workspace)
                item: SignableItem = submit(place, transaction, actor, task.subject, comment)
            else:
                item = transaction.view.state.items[task.subject]
            widens = sends_back(item, rulings.repeat)
            used.append(ApprovalDecisions() if reject and not widens else rulings.on(transaction, item))
            meaning = "rejected" if reject or sends_back(item, used[-1].repeat) else task.meaning
            signature = add_signature(
                transaction, actor, item, meaning, comment, independent=task.independent, rulings=used[-1]
            )
            made.append(_sealed(place, transaction, actor, signature, copies))
        _check_all_used(rulings, used)
    _keep_copies(copies)
    return made


def _check_all_used(given: ApprovalDecisions, used: Sequence[ApprovalDecisions]) -> None:
    """What a signer said must not be dropped without a word."""
    for option, value in vars(given).items():
        if value and not any(getattr(each, option) for each in used):
            fitting = "the approval of a change that asks for it"
            if option == "conclusion":
                fitting = "the first signature on a requalification record that has none"
            raise InputError(f"--{option} goes with {fitting}. Nothing was signed.")


def _check_not_signed_meanwhile(view: View, task: SigningTask) -> None:
    """Between listing a task and signing it, another terminal or browser may have been quicker."""
    if isinstance(task.subject, Draft):
        if draft_task(view, task.subject).label == task.label:
            return
        item: SignableItem = view.state.documents[task.subject.id][-1]
    else:
        item = view.state.items[task.subject]
        if any(need.meaning == task.meaning for need in outstanding(view, item)[:1]):
            return
    for last in view.signatures(item)[-1:]:
        raise RefusedError(
            f"{view.label(item)} was signed as {last.event.meaning} by {last.by} meanwhile, and that stands. "
            "Nothing more was signed. See `qualify pending`."
        )


def record_external(
    place: RecordStore,
    actor: Actor,
    name: str,
    external: ExternalApproval,
    signed_copy: Path,
    meaning: Meaning | None,
    comment: str,
    decision: str = "",
) -> NewSignature:
    try:
        copy = signed_copy.read_bytes()
    except OSError as cause:
        raise InputError(f"Cannot read {signed_copy}: {cause.strerror}. Check the path.") from cause
    if not copy:
        raise InputError(f"{signed_copy} is empty. Give the scan or export that shows the approval.")
    copies: dict[Path, bytes | None] = {}
    with signed_transaction(place, actor) as transaction:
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
            rulings=ApprovalDecisions(decision),
        )
        made = _sealed(place, transaction, actor, signature, copies)
    _keep_copies(copies)
    return made


def add_signature(
    transaction: Transaction,
    actor: Actor,
    item: SignableItem,
    meaning: Meaning,
    comment: str = "",
    *,
    independent: bool = True,
    external: ExternalApproval | None = None,
    attached: Mapping[str, bytes] | None = None,
    rulings: ApprovalDecisions | None = None,
) -> Signature:
    view, asked, chain = transaction.view, item.entry.event, tuple[str, ...]()
    if why := lapsed(view, item):
        raise RefusedError(f"{view.label(item)} cannot be signed: {why}.")
    if meaning != "rejected" and (blocker := signing_blocker(transaction.records, item)):
        raise blocker.error(f"{view.label(item)} cannot be signed.")
    if meaning == "authorised" and isinstance(asked, KeyRequested | RolesRequested):
        chain = _certified(transaction, actor, item, asked)
    event = Signed(
        item=item.entry.hash,
        content=item.event.content if isinstance(item, Document) else None,
        meaning=meaning,
        comment=comment,
        independent=independent,
        chain=chain,
        external=external,
        **vars(rulings or ApprovalDecisions()),
    )
    return transaction.view.state.signatures[transaction.append(actor, event, attached).hash]


def _certified(
    transaction: Transaction, actor: Actor, item: SignableItem, request: people.Request
) -> tuple[str, ...]:
    """The chain that a person will hold. Administrators' certificates can issue others."""
    view, name = transaction.view, people.subject_of(item.entry, request)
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
    place: RecordStore,
    transaction: Transaction,
    actor: Actor,
    signature: Signature,
    copies: dict[Path, bytes | None],
) -> NewSignature:
    view, entry = transaction.view, signature.entry
    item, file = view.state.items[signature.event.item], None
    if isinstance(item, Document):
        rendered = transaction.records.evidence(item.entry, "rendered")
        if content_digest(rendered) != item.event.content:
            raise DamagedError(
                f"The stored {view.label(item)} is not the content that its entry names. "
                "Run `qualify verify`."
            )
        proof, block = excerpt(transaction.records, entry), block_at(view, signature)
        sealing = partial(seal, rendered, block, proof, time=entry.time, meaning=native_meaning(signature))
        signed = sealed_by(place, view, signature, actor, sealing)
        copies[draft_path(place, view, item)] = None if signature.completes else signed
        if signature.completes:
            # The hash keeps apart the files of two clones that approved one document.
            file = f"documents/{item.event.id}-v{view.version(item)}-{entry.hash[:8]}.docx"
            transaction.append(actor, Issued(signature=entry.hash), {file: signed})
    needs = tuple(map(str, outstanding(view, item)))
    return NewSignature(view.label(item), signature.event.meaning, entry.hash, needs, file)


def _keep_copies(copies: Mapping[Path, bytes | None]) -> None:
    for path, data in copies.items():
        with suppress(OSError):  # only a convenience: `qualify pending` writes it again
            if data is None:
                path.unlink(missing_ok=True)
            else:
                replace_file(path, data)
