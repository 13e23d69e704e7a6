"""Checks a signed Word file against the entries, its own or a workspace's. Nothing is rendered."""

import copyreg
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from cryptography import x509

from validation.ledger import certificates, timestamps
from validation.ledger.admission import Ledger
from validation.ledger.excerpt import carried, replay
from validation.ledger.files import Files, Folder
from validation.ledger.state import Document, Signature, View
from validation.ooxml.sealing import Seal, unseal
from validation.schema.base import sha256
from validation.schema.errors import DamagedError, InputError
from validation.verifier.signature_blocks import block_at, native_meaning


def _certificate(text: str) -> x509.Certificate:
    return certificates.decode(text)


copyreg.pickle(x509.Certificate, lambda certificate: (_certificate, (certificates.encode(certificate),)))


@dataclass(frozen=True)
class OpenedDocument:
    """An intact document, small enough to pass between processes."""

    seal: Seal
    entries: list[str]


Openings = dict[str, OpenedDocument | DamagedError]


def read_document(path: Path) -> bytes:
    try:
        return Folder(path.resolve().parent).read(path.resolve().name)
    except FileNotFoundError as cause:
        raise InputError(f"There is no {path}. Check the path.") from cause


def entries_in(seal: Seal) -> list[str]:
    return [sha256(item.entry.encode()) for item in carried(seal.proof)]


def _check(seal: Seal, view: View, signature: Signature | None) -> Document:
    document = view.state.items[signature.event.item] if signature else None
    if signature is None or not isinstance(document, Document):
        raise DamagedError("Its newest embedded entry is no signature of a document.")
    if seal.content != document.event.content:
        raise DamagedError(f"Its content is not what was signed as {view.label(document)}.")
    if certificates.encode(seal.certificate) != signature.signer.chain[0]:
        raise DamagedError(
            f"Its Office signature was not made by {signature.signer.name}, whom the entries name."
        )
    if (seal.time, seal.meaning) != (signature.entry.time, native_meaning(signature)):
        raise DamagedError("Its Office signature has another time or meaning than the entry.")
    if not seal.shows(block_at(view, signature)):
        raise DamagedError("Its printed signatures or status are not what the entries say.")
    return document


def check_alone(docx: bytes) -> tuple[Ledger, Document]:
    seal = unseal(docx)
    ledger = replay(seal.proof)
    document = _check(seal, ledger.view, ledger.state.signatures.get(ledger.entries[-1].hash))
    if seal.stamp:  # among the records, the hash of the issued file covers it
        if not (authority := ledger.view.policy.time_authority):
            raise DamagedError("It has a time stamp, but the policy names no authority.")
        timestamps.stamped_at(seal.stamp.token, authority, seal.stamp.digest)
    return ledger, document


def opened(docx: bytes) -> OpenedDocument:
    seal = unseal(docx)
    return OpenedDocument(replace(seal, proof=b""), entries_in(seal))


def open_all(files: Files, names: Sequence[str]) -> Openings:
    openings: Openings = {}
    for name in names:
        try:
            openings[name] = opened(files.read(name))
        except FileNotFoundError:
            pass  # the check of the files names it
        except DamagedError as cause:
            openings[name] = cause
    return openings


def check_opened(document: OpenedDocument, view: View, signature: Signature) -> None:
    known = view.state.graph.by_hash
    if document.entries[-1] != signature.entry.hash or not all(name in known for name in document.entries):
        raise DamagedError("It embeds entries that these records lack.")
    _check(document.seal, view, signature)


def check_issued(docx: bytes, view: View, signature: Signature) -> None:
    check_opened(opened(docx), view, signature)
