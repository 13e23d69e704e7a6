"""Signs a rendered document, and checks a signed one. docs/documents.md defines the format."""

from __future__ import annotations

import json
import re
from base64 import b64decode, b64encode
from dataclasses import dataclass, field
from hashlib import sha256
from typing import TYPE_CHECKING, Any

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding

from validation.ooxml import office_signature, package
from validation.ooxml import signature_block as blocks
from validation.ooxml.package import BODY, DECLARATION, ROOT_RELATIONSHIPS, TYPES, Parts
from validation.schema.errors import DamagedError

if TYPE_CHECKING:
    from validation.ledger.signer import Signer
    from validation.ooxml.signature_block import SignatureBlock

DATA = "customXml/item1.xml"
PROOF = "customXml/item2.xml"
NAMESPACE = "urn:gxp-validation:document:1"

# What a signature adds to two shared parts, just before their closing tags.
_ADDITIONS = {
    TYPES: (
        b'<Default Extension="sigs" ContentType="application/vnd.openxmlformats-package.digital-signature-'
        b'origin"/><Override PartName="/_xmlsignatures/sig1.xml" ContentType="application/vnd.'
        b'openxmlformats-package.digital-signature-xmlsignature+xml"/>',
        b"</Types>",
    ),
    ROOT_RELATIONSHIPS: (
        f'<Relationship Id="rIdSignature" Type="{office_signature.ORIGIN_TYPE}" '
        'Target="_xmlsignatures/origin.sigs"/>'.encode(),
        b"</Relationships>",
    ),
}
_SIGNATURE_PARTS = (office_signature.SIGNATURE, *office_signature.ORIGIN)
_UTF_8 = re.compile(rb'(<\?xml version="1.0" encoding="UTF-8"[^<>]*>\s*)?<[A-Za-z]')
# Word fills these elements from another part, such as the proof, when it opens the file.
_FILLED_ON_OPENING = re.compile(rb"<([^\s<>:]+:)?(dataBinding|altChunk|subDoc)[\s/>]")


@dataclass(frozen=True)
class Seal:
    """What an intact document says. Whether to trust the certificate is the caller's question."""

    content: str
    proof: bytes
    certificate: x509.Certificate
    time: str
    meaning: str
    block: bytes = field(repr=False)
    stamp: office_signature.TimeStamp | None = field(repr=False)

    def shows(self, block: SignatureBlock) -> bool:
        return self.block == blocks.written(block)


def content_digest(docx: bytes) -> str:
    return _digest(_unsigned(_read(docx)))


def embedded_data(docx: bytes) -> Any:
    """What the document carries as data, beside what it prints."""
    return json.loads(package.parse(_read(docx)[DATA], DATA, long_text=True).text or "")


def seal(
    docx: bytes, block: SignatureBlock, proof: bytes, signer: Signer | None, time: str, meaning: str
) -> bytes:
    """Replaces the block, the proof and any earlier native signature."""
    return package.write(sealed(_read(docx), block, proof, signer, time, meaning))


def sealed(
    parts: Parts, block: SignatureBlock, proof: bytes, signer: Signer | None, time: str, meaning: str
) -> Parts:
    parts = _unsigned(parts)
    before, _, after = blocks.split(parts[BODY])
    parts[BODY] = before + blocks.written(block) + after
    if signer is None:
        return parts | {PROOF: _proof_part(proof, {})}
    for name, (addition, closing) in _ADDITIONS.items():
        parts[name] = parts[name].removesuffix(closing) + addition + closing
    chain = tuple(certificate.public_bytes(Encoding.DER) for certificate in signer.chain)
    parts[PROOF] = _proof_part(proof, _pins(parts, chain, stamped=bool(signer.stamp)))
    details = office_signature.SignatureDetails(
        chain, office_signature.distinguished_name(signer.chain[0].issuer), time, meaning
    )
    signature = office_signature.signed(parts, details, signer.sign, signer.stamp)
    return parts | office_signature.ORIGIN | {office_signature.SIGNATURE: signature}


def unseal(docx: bytes) -> Seal:
    try:
        return _unsealed(_read(docx))
    except DamagedError as cause:
        if package.marked_by_sharepoint(docx):
            raise DamagedError(
                f"{cause} The likely cause is SharePoint, which adds its own parts to a Word file that is "
                "uploaded. Get the original from the workspace, and file it there inside a ZIP."
            ) from cause
        raise


def _unsealed(parts: Parts) -> Seal:
    signature = _signature_of(parts)
    _, block, _ = blocks.split(parts[BODY])
    covered = {name: data for name, data in parts.items() if name not in _SIGNATURE_PARTS}
    details, stamp = office_signature.check(covered, signature)
    proof = _proof_of(parts[PROOF], _pins(covered, details.chain, stamped=bool(stamp)))
    for name, (addition, closing) in _ADDITIONS.items():
        if not parts[name].endswith(addition + closing):
            raise DamagedError(f"The Office signature is broken: {name} does not lead to it.")
    if not blocks.holds_only_text(block):
        raise DamagedError("The signature block holds more than status and signatures.")
    certificate = x509.load_der_x509_certificate(details.chain[0])
    return Seal(_digest(_unsigned(parts)), proof, certificate, details.time, details.meaning, block, stamp)


def _read(docx: bytes) -> Parts:
    parts = package.read(docx)
    for name in (TYPES, ROOT_RELATIONSHIPS, BODY, PROOF):
        if name not in parts:
            raise DamagedError(f"The document lacks {name}: this tool did not issue it, or it was edited.")
    check_parts(parts)
    return parts


def check_parts(parts: Parts) -> None:
    """Refuses whatever could make a reader see something other than the hashed bytes."""
    for name, data in parts.items():
        if not name.lower().endswith((".xml", ".rels")):
            continue
        # These get parsed into trees, which take many times their size in memory.
        if (name in (TYPES, office_signature.SIGNATURE) or name.endswith(".rels")) and len(data) > 2 << 20:
            raise DamagedError(f"The document is too large: {name} is over 2 MiB.")
        if b"<!DOCTYPE" in data:
            raise DamagedError(f"{name} declares a document type or entities.")
        if not _UTF_8.match(data) or b"\0" in data:
            raise DamagedError(f"{name} was altered: it is not XML in UTF-8.")
        # Looking for the words first is far quicker than the pattern.
        suspect = any(word in data for word in (b"dataBinding", b"altChunk", b"subDoc"))
        if suspect and (match := _FILLED_ON_OPENING.search(data)):
            raise DamagedError(f"{name} takes text from elsewhere ({match[2].decode()}).")


def _signature_of(parts: Parts) -> bytes:
    present = [name for name in parts if name.lower().startswith("_xmlsignatures/")]
    if office_signature.SIGNATURE not in parts:
        raise DamagedError("The document has no Office signature.")
    if others := [name for name in present if name not in _SIGNATURE_PARTS]:
        raise DamagedError(f"The document has more than one Office signature, or a stray part: {others[0]}.")
    for name, expected in office_signature.ORIGIN.items():
        if parts.get(name) != expected:
            raise DamagedError(f"The Office signature is broken: {name} was altered or removed.")
    return parts[office_signature.SIGNATURE]


def _unsigned(parts: Parts) -> Parts:
    bare = {name: data for name, data in parts.items() if name not in _SIGNATURE_PARTS}
    for name, (addition, closing) in _ADDITIONS.items():
        if bare[name].endswith(addition + closing):
            bare[name] = bare[name].removesuffix(addition + closing) + closing
    return bare


def _digest(unsigned: Parts) -> str:
    before, _, after = blocks.split(unsigned[BODY])
    hashed = sorted((unsigned | {BODY: before + after}).items())
    listing = "".join(f"{sha256(data).hexdigest()}  {name}\n" for name, data in hashed if name != PROOF)
    return sha256(listing.encode()).hexdigest()


def _pins(parts: Parts, chain: tuple[bytes, ...], *, stamped: bool) -> dict[str, str]:
    """What an Office signature covers loosely or not at all. The proof part, which it covers, pins them."""
    loose = {name: parts[name] for name in sorted(parts) if name == TYPES or name.endswith(".rels")}
    # A time stamp is made after the signature, so only that there is one can be pinned.
    loose["chain"] = b"".join(chain) + (b"stamped" if stamped else b"")
    return {name: sha256(data).hexdigest() for name, data in loose.items()}


def _proof_part(proof: bytes, pins: dict[str, str]) -> bytes:
    pinned = "".join(f'<pin of="{name}" sha256="{digest}"/>' for name, digest in pins.items())
    entries = f"<entries>{b64encode(proof).decode()}</entries>"
    return f'{DECLARATION}<proof xmlns="{NAMESPACE}" format="1">{pinned}{entries}</proof>'.encode()


def _proof_of(xml: bytes, pins: dict[str, str]) -> bytes:
    head, _, rest = xml.partition(b"<entries>")
    if (stated := re.search(rb' format="(\d{1,9})"', head)) and stated[1] != b"1":
        raise DamagedError(f"The document has format {int(stated[1])}. Verify it with a later release.")
    try:
        proof = b64decode(rest.partition(b"<")[0])
    except ValueError:
        proof = b""
    if _proof_part(proof, pins) == xml:
        return proof
    for name, digest in pins.items():
        if f'<pin of="{name}" sha256="{digest}"/>'.encode() not in head:
            what = "its certificate chain or time stamp" if name == "chain" else name
            raise DamagedError(f"The document changed after it was signed: {what} was altered.")
    raise DamagedError(f"{PROOF} holds more than the proof.")
