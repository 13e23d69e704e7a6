"""Writing, issuing and withdrawing a document. The rules of each kind are in `ledger/documents`."""

from validation.ledger.documents.registry import document_type
from validation.ledger.events import DocumentWritten, Issued, WithdrawalProposed
from validation.ledger.graph import LedgerEntry
from validation.ledger.rules.people import require
from validation.ledger.state import (
    Document,
    Person,
    SignableItem,
    View,
    name_key,
)
from validation.schema.errors import RefusedError
from validation.schema.system import fleet_of


def render(view: View, entry: LedgerEntry, event: DocumentWritten, actor: Person) -> None:
    state, rules = view.state, document_type(event.kind)
    roles = {"engineer", *view.policy.needs(event.kind)[0].by}
    if event.one_step:
        if event.kind not in ("change", "protocol", "summary"):
            raise RefusedError(f"A {event.kind} is no part of a requalification record.")
        if not entry.evidence("conclusion"):  # which only a person draws
            roles.add("automation")
    require(actor, sorted(roles), f"write a {event.kind}")
    entry.require_evidence("rendered", *rules.required_evidence)
    versions = state.documents.get(event.id, [])
    if versions and versions[0].event.kind != event.kind:
        raise RefusedError(f"{event.id} is already the ID of a {versions[0].event.kind}. Choose another.")
    admitted = rules.admit(view, entry, event)
    makers = admitted.executors | {name_key(actor.name)}
    document = state.items[entry.hash] = Document(entry, makers, rests_on=admitted.rests_on)
    for name in (*admitted.rests_on, *{str(fleet_of(target)) for target in admitted.rests_on}):
        state.fleets.setdefault(name, []).append(document)
    for name in admitted.about:
        state.about.setdefault(name, []).append(document)
    for cited in view.cited(document) if document.is_record else ():
        cited.records.append(document)
    state.documents.setdefault(event.id, versions).append(document)


def issue(view: View, entry: LedgerEntry, event: Issued) -> None:
    signature = view.state.signatures.get(event.signature)
    document = view.state.items[signature.event.item] if signature else None
    if not signature or not view.counts(signature.entry) or not isinstance(document, Document):
        raise RefusedError("The issued file names no signature of a document.")
    if not signature.completes or sum(name.startswith("documents/") for name in entry.subjects) != 1:
        raise RefusedError("The document is not fully signed, or is not issued as one file.")
    entry.rely_on(signature.entry)
    document.issues.append(entry)


def withdraw(view: View, entry: LedgerEntry, event: WithdrawalProposed, actor: Person) -> None:
    require(actor, view.policy.signatures["protocol"][0].by, "withdraw a protocol")
    protocol = view.approved(event.protocol)
    if not protocol or protocol.event.kind != "protocol":
        raise RefusedError(
            f"{event.protocol} is not an approved protocol. Only such a one can be withdrawn: check its ID."
        )
    item = view.state.items[entry.hash] = SignableItem(entry, frozenset({name_key(actor.name)}))
    view.state.withdrawals.setdefault(event.protocol, []).append(item)
