"""What a document's signature block says. Verifying compares it to the letter, so the wording is a format."""

from validation.ledger.rules.signatures import outstanding
from validation.ledger.state import Document, Signature, View
from validation.ledger.trail import remarks
from validation.ooxml.signature_block import PrintedSignature, SignatureBlock


def signed_by(signature: Signature) -> str:
    return f"{signature.by} ({_external(signature)})" if signature.event.external else signature.by


def _external(signature: Signature) -> str:
    return f"{signature.event.meaning} externally, recorded by {signature.signer.name}"


def _printed(signature: Signature) -> PrintedSignature:
    event, name = signature.event, signature.signer.name
    meaning: str = event.meaning
    notes = [] if event.independent else [f"Not independently {event.meaning}."]
    if external := event.external:
        # The electronic signature is the recorder's. The approver's is on paper or in another system.
        meaning = "recorded"
        notes.append(
            f"The document was {_external(signature)}. Given by {external.approver} "
            f"on {external.date} in {external.system}, reference {external.reference}."
        )
    note = " ".join(filter(None, [*notes, remarks(event)]))
    return PrintedSignature(name, meaning, signature.entry.time, signature.entry.hash, note)


def _status_of_part(view: View, part: Document) -> str:
    if approval := view.approval(part):
        return f"Approved with {view.label(view.state.items[approval.event.item])}"
    if view.document(part.event.id) is not part:
        return "Replaced before any release"
    return "To be approved with its requalification record"


def block_of(view: View, document: Document) -> SignatureBlock:
    line = view.signatures(document)
    if document.is_part:
        status = _status_of_part(view, document)
    elif view.rejected(document):
        status = "Rejected"
    elif not view.approval(document):
        status = "Awaiting signature"
    elif document.event.kind == "note":
        status = "Signed by its author, not approved"
    elif not all(signature.event.independent for signature in line):
        status = "Signed, not independently approved"
    else:
        status = "Approved externally" if line[-1].event.external else "Approved"
    return SignatureBlock(
        status, tuple(map(_printed, line)), tuple(n.meaning for n in outstanding(view, document))
    )


def block_at(view: View, signature: Signature) -> SignatureBlock:
    """The block as that signature left it, whatever happened since."""
    document = view.state.items[signature.event.item]
    assert isinstance(document, Document)
    return block_of(View(view.state, signature.entry.past | signature.entry.bit), document)


def native_meaning(signature: Signature) -> str:
    return _external(signature) if signature.event.external else signature.event.meaning
