"""The native Office signature (ECMA-376 Part 2, with XAdES), in the shape that Word writes.

The XML is built and digested in canonical form. Checking one means writing it again from its few free
fields and comparing bytes, which leaves no room for a wrapped, unsigned or ignored element.
"""

from __future__ import annotations

import hashlib
import re
from base64 import b64decode, b64encode
from collections.abc import Callable
from dataclasses import dataclass

from cryptography import x509
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from lxml import etree

from validation.ooxml.package import DECLARATION, RELATIONSHIPS_NS, Parts, content_types, parse
from validation.schema.errors import DamagedError

SIGNATURE = "_xmlsignatures/sig1.xml"
_OPC = "http://schemas.openxmlformats.org/package/2006"
ORIGIN_TYPE = f"{_OPC}/relationships/digital-signature/origin"
ORIGIN = {
    "_xmlsignatures/origin.sigs": b"",
    "_xmlsignatures/_rels/origin.sigs.rels": (
        f'{DECLARATION}<Relationships xmlns="{RELATIONSHIPS_NS}"><Relationship Id="rId1" '
        f'Type="{_OPC}/relationships/digital-signature/signature" Target="sig1.xml"/></Relationships>'
    ).encode(),
}

_DSIG = "http://www.w3.org/2000/09/xmldsig#"
_XADES = "http://uri.etsi.org/01903/v1.3.2#"
_MDSSI = f'xmlns:mdssi="{_OPC}/digital-signature"'
_C14N = 'Algorithm="http://www.w3.org/TR/2001/REC-xml-c14n-20010315"'
_TARGET = 'Target="#idPackageSignature"'
_EMPTY = re.compile(rb'"></[\w:]+>')  # text escapes ">", so this ends an element with attributes only
# Windows' words for the parts of a name. It writes any other as OID.1.2.3.
_KEYWORDS = {
    "0.9.2342.19200300.100.1.25": "DC",
    "1.2.840.113549.1.9.1": "E",
    "2.5.4.3": "CN",
    "2.5.4.4": "SN",
    "2.5.4.5": "SERIALNUMBER",
    "2.5.4.6": "C",
    "2.5.4.7": "L",
    "2.5.4.8": "S",
    "2.5.4.9": "STREET",
    "2.5.4.10": "O",
    "2.5.4.11": "OU",
    "2.5.4.12": "T",
    "2.5.4.13": "Description",
    "2.5.4.17": "PostalCode",
    "2.5.4.18": "POBox",
    "2.5.4.20": "Phone",
    "2.5.4.42": "G",
    "2.5.4.43": "I",
    "2.5.4.46": "dnQualifier",
}


@dataclass(frozen=True)
class SignatureDetails:
    """The free fields of a signature."""

    chain: tuple[bytes, ...]  # DER, the signer's own first
    issuer: str  # read back, not derived: libraries spell names differently
    time: str
    meaning: str


@dataclass(frozen=True)
class TimeStamp:
    """An RFC 3161 token, and the SHA-256 that it must be over. Whose it is, is the caller's question."""

    token: bytes
    digest: str


def distinguished_name(name: x509.Name) -> str:
    """As Office writes a name, which is not RFC 4514."""

    def part(attribute: x509.NameAttribute[str | bytes]) -> str:
        oid, value = attribute.oid.dotted_string, attribute.value
        if isinstance(value, bytes):
            value = f"#{value.hex().upper()}"
        elif not value or value != value.strip() or set(value) & set(',+="\n<>#;'):
            value = '"' + value.replace('"', '""') + '"'
        return f"{_KEYWORDS.get(oid, f'OID.{oid}')}={value}"

    return ", ".join(" + ".join(map(part, group)) for group in reversed(name.rdns))


def signed(
    parts: Parts,
    details: SignatureDetails,
    sign: Callable[[bytes], bytes],
    stamp: Callable[[str], bytes] | None,
) -> bytes:
    return _self_closed(_signature(_references(parts), details, sign, stamp))


def _self_closed(canonical: bytes) -> bytes:
    """The same XML. Microsoft's verifier refuses an end tag on an empty element of the manifest."""
    return _EMPTY.sub(b'"/>', canonical)


def check(parts: Parts, xml: bytes) -> tuple[SignatureDetails, TimeStamp | None]:
    """`parts` is everything outside `_xmlsignatures/`."""
    root = parse(xml, SIGNATURE)
    references = _references(parts)
    try:
        certificates = [*root.iter("{*}X509Certificate"), *root.iter("{*}EncapsulatedX509Certificate")]
        details = SignatureDetails(
            chain=tuple(b64decode(element.text or "") for element in certificates),
            issuer=root.findtext(".//{*}X509IssuerName", ""),
            time=root.findtext(".//{*}SigningTime", ""),
            meaning=root.findtext(".//{*}SignatureComments", ""),
        )
        value = b64decode(root.findtext("{*}SignatureValue", ""))
        token = b64decode(root.findtext(".//{*}EncapsulatedTimeStamp", ""))
        key = x509.load_der_x509_certificate(details.chain[0]).public_key()
    except Exception as cause:  # cryptography has many errors for a malformed certificate
        raise DamagedError(
            "The Office signature is broken: its certificate or value is unreadable."
        ) from cause
    _compare(root, references)

    def verified(signed_info: bytes) -> bytes:
        try:
            if not isinstance(key, rsa.RSAPublicKey):
                raise InvalidSignature
            key.verify(value, signed_info, padding.PKCS1v15(), hashes.SHA256())
        except (InvalidSignature, ValueError) as cause:
            raise DamagedError(
                "The Office signature is broken: its key did not sign this content."
            ) from cause
        return value

    canonical = _signature(references, details, verified, (lambda _: token) if token else None)
    if xml != canonical and xml != _self_closed(canonical):  # the first release wrote it with end tags
        raise DamagedError(f"The Office signature is broken: {SIGNATURE} was altered.")
    return details, TimeStamp(token, _digest_to_stamp(value)) if token else None


@dataclass(frozen=True)
class _Reference:
    content_type: str
    digest: str
    relationships: tuple[str, ...] | None = None


def _references(parts: Parts) -> dict[str, _Reference]:
    references = {}
    for name, content_type in sorted(content_types(parts).items()):
        if name.endswith(".rels"):
            ids, transformed = _transformed(parts[name], name)
            references[name] = _Reference(content_type, _digest(transformed), ids)
        else:
            references[name] = _Reference(content_type, _digest(parts[name]))
    return references


def _transformed(xml: bytes, name: str) -> tuple[tuple[str, ...], bytes]:
    """The relationship transform, over all but the signature's own origin."""
    listed = [item for item in parse(xml, name).iterchildren("{*}*") if item.get("Type") != ORIGIN_TYPE]
    listed.sort(key=lambda item: item.get("Id", ""))
    canonical = "".join(
        f'<Relationship Id="{_quoted(item.get("Id", ""))}" Target="{_quoted(item.get("Target", ""))}" '
        f'TargetMode="{_quoted(item.get("TargetMode", "Internal"))}" '
        f'Type="{_quoted(item.get("Type", ""))}"></Relationship>'
        for item in listed
    )
    ids = tuple(item.get("Id", "") for item in listed)
    return ids, f'<Relationships xmlns="{RELATIONSHIPS_NS}">{canonical}</Relationships>'.encode()


def _compare(signature: etree._Element, actual: dict[str, _Reference]) -> None:
    """Names the parts that differ from the manifest. Whether the manifest is genuine is checked next."""
    problems, covered = [], set()
    for element in signature.iterfind(".//{*}Manifest/{*}Reference"):
        name, _, content_type = element.get("URI", "").removeprefix("/").partition("?ContentType=")
        covered.add(name)
        ids = {item.get("SourceId") for item in element.iter("{*}RelationshipReference")}
        if name not in actual:
            problems.append(f"the part {name[:80]!a} is missing")
        elif set(actual[name].relationships or ()) - ids:
            problems.append(f"{name} has a relationship that the signature does not cover")
        elif actual[name].digest != element.findtext("{*}DigestValue"):
            problems.append(f"{name} was altered")
        elif actual[name].content_type != content_type:
            problems.append(f"{name} has a content type that the signature does not cover")
    problems += [f"the signature does not cover the part {name}" for name in actual if name not in covered]
    if problems:
        raise DamagedError(f"The document changed after it was signed: {'; '.join(problems[:10])}.")


def _text(text: str) -> str:
    """Text that reads back as it was given, but for the characters that XML forbids."""
    for character, entity in zip("&<>\r", ("amp", "lt", "gt", "#xD"), strict=True):
        text = text.replace(character, f"&{entity};")
    return re.sub(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]", "\ufffd", text)


def _quoted(text: str) -> str:
    for character, entity in zip('&<"\t\n\r', ("amp", "lt", "quot", "#x9", "#xA", "#xD"), strict=True):
        text = text.replace(character, f"&{entity};")
    return text


def _base64(data: bytes) -> str:
    return b64encode(data).decode()


def _digest(data: bytes) -> str:
    return _base64(hashlib.sha256(data).digest())


def _tag(opening: str, *content: str) -> str:
    return f"<{opening}>{''.join(content)}</{opening.partition(' ')[0]}>"


def _digest_elements(digest: str) -> str:
    method = _tag('DigestMethod Algorithm="http://www.w3.org/2001/04/xmlenc#sha256"')
    return method + _tag("DigestValue", digest)


def _canonical(element: str, namespaces: str = "") -> bytes:
    """An element's canonical form, which declares the namespaces that it inherits."""
    name = element.partition(">")[0].partition(" ")[0]
    return f'{name} xmlns="{_DSIG}"{namespaces}{element.removeprefix(name)}'.encode()


def _digest_to_stamp(value: bytes) -> str:
    return hashlib.sha256(_canonical(_tag("SignatureValue", _base64(value)))).hexdigest()


def _signature(
    references: dict[str, _Reference],
    details: SignatureDetails,
    sign: Callable[[bytes], bytes],
    stamp: Callable[[str], bytes] | None,
) -> bytes:
    package, office = _package_object(references, details), _office_object(details)
    properties = _signed_properties(details)
    signed_info = _tag(
        "SignedInfo",
        _tag(f"CanonicalizationMethod {_C14N}"),
        _tag('SignatureMethod Algorithm="http://www.w3.org/2001/04/xmldsig-more#rsa-sha256"'),
        _tag(
            f'Reference Type="{_DSIG}Object" URI="#idPackageObject"',
            _digest_elements(_digest(_canonical(package))),
        ),
        _tag(
            f'Reference Type="{_DSIG}Object" URI="#idOfficeObject"',
            _digest_elements(_digest(_canonical(office))),
        ),
        _tag(
            'Reference Type="http://uri.etsi.org/01903#SignedProperties" URI="#idSignedProperties"',
            _tag("Transforms", _tag(f"Transform {_C14N}")),
            _digest_elements(_digest(_canonical(properties, f' xmlns:xd="{_XADES}"'))),
        ),
    )
    value, unsigned = sign(_canonical(signed_info)), []
    if stamp:
        token = _tag("xd:EncapsulatedTimeStamp", _base64(stamp(_digest_to_stamp(value))))
        unsigned.append(_tag("xd:SignatureTimeStamp", _tag(f"CanonicalizationMethod {_C14N}"), token))
    if issuers := [_tag("xd:EncapsulatedX509Certificate", _base64(der)) for der in details.chain[1:]]:
        unsigned.append(_tag("xd:CertificateValues", *issuers))
    if unsigned:
        properties += _tag("xd:UnsignedProperties", _tag("xd:UnsignedSignatureProperties", *unsigned))
    signature = _tag(
        f'Signature xmlns="{_DSIG}" Id="idPackageSignature"',
        signed_info,
        _tag("SignatureValue", _base64(value)),
        _tag("KeyInfo", _tag("X509Data", _tag("X509Certificate", _base64(details.chain[0])))),
        package,
        office,
        _tag("Object", _tag(f'xd:QualifyingProperties xmlns:xd="{_XADES}" {_TARGET}', properties)),
    )
    return f'<?xml version="1.0" encoding="UTF-8"?>{signature}'.encode()


def _package_object(references: dict[str, _Reference], details: SignatureDetails) -> str:
    manifest = []
    for name, reference in references.items():
        transforms = ""
        if reference.relationships is not None:
            sources = (
                _tag(f'mdssi:RelationshipReference {_MDSSI} SourceId="{_quoted(source)}"')
                for source in reference.relationships
            )
            transforms = _tag(
                "Transforms",
                _tag(f'Transform Algorithm="{_OPC}/RelationshipTransform"', *sources),
                _tag(f"Transform {_C14N}"),
            )
        uri = _quoted(f"/{name}?ContentType={reference.content_type}")
        manifest.append(_tag(f'Reference URI="{uri}"', transforms, _digest_elements(reference.digest)))
    time = _tag(
        f"mdssi:SignatureTime {_MDSSI}",
        _tag("mdssi:Format", "YYYY-MM-DDThh:mm:ssTZD"),
        _tag("mdssi:Value", _text(details.time)),
    )
    return _tag(
        'Object Id="idPackageObject"',
        _tag("Manifest", *manifest),
        _tag("SignatureProperties", _tag(f'SignatureProperty Id="idSignatureTime" {_TARGET}', time)),
    )


def _office_object(details: SignatureDetails) -> str:
    # The schema requires every field. Those about the signer's screen and Office release say nothing here.
    fields = {
        "SetupID": "",
        "SignatureText": "",
        "SignatureImage": "",
        "SignatureComments": _text(details.meaning),
        "WindowsVersion": "0.0",
        "OfficeVersion": "16.0",
        "ApplicationVersion": "16.0",
        "Monitors": "1",
        "HorizontalResolution": "1",
        "VerticalResolution": "1",
        "ColorDepth": "32",
        "SignatureProviderId": "{00000000-0000-0000-0000-000000000000}",
        "SignatureProviderUrl": "",
        "SignatureProviderDetails": "9",
        "SignatureType": "1",
    }
    info = _tag(
        'SignatureInfoV1 xmlns="http://schemas.microsoft.com/office/2006/digsig"',
        *(_tag(name, value) for name, value in fields.items()),
    )
    return _tag(
        'Object Id="idOfficeObject"',
        _tag("SignatureProperties", _tag(f'SignatureProperty Id="idOfficeV1Details" {_TARGET}', info)),
    )


def _signed_properties(details: SignatureDetails) -> str:
    serial = x509.load_der_x509_certificate(details.chain[0]).serial_number
    certificate = _tag(
        "xd:Cert",
        _tag("xd:CertDigest", _digest_elements(_digest(details.chain[0]))),
        _tag(
            "xd:IssuerSerial",
            _tag("X509IssuerName", _text(details.issuer)),
            _tag("X509SerialNumber", str(serial)),
        ),
    )
    return _tag(
        'xd:SignedProperties Id="idSignedProperties"',
        _tag(
            "xd:SignedSignatureProperties",
            _tag("xd:SigningTime", _text(details.time)),
            _tag("xd:SigningCertificate", certificate),
            _tag("xd:SignaturePolicyIdentifier", _tag("xd:SignaturePolicyImplied")),
        ),
    )
