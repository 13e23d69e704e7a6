"""X.509: public keys, chains, and the workspace's own authority."""

import functools
import warnings
from base64 import b64decode, b64encode
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from ipaddress import ip_network
from itertools import pairwise
from pathlib import Path

from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from validation.ledger.signer import Sign
from validation.readers.userfile import decoded, read_bytes
from validation.schema.base import sha256
from validation.schema.errors import InputError, RefusedError

PADDING, HASH = padding.PKCS1v15(), hashes.SHA256()
MIN_BITS = 2048
PERSON_YEARS, ROOT_YEARS = 10, 50
GENERATIONS = 8  # of administrators below the root, each authorised by the one before
# Signing documents, as RFC 9336, Microsoft and Adobe each number it.
PURPOSES = ("1.3.6.1.5.5.7.3.36", "1.3.6.1.4.1.311.10.3.12", "1.2.840.113583.1.1.5")
_SITE_PURPOSES = {*PURPOSES, "1.3.6.1.5.5.7.3.4", "2.5.29.37.0"}  # also e-mail, as on many cards, and any
# Not every program reads an authority's purposes. No host or mailbox lies under .invalid (RFC 6761).
_NO_ADDRESS = x509.NameConstraints(
    [x509.DNSName("invalid"), x509.RFC822Name("invalid"), x509.UniformResourceIdentifier("invalid")],
    [x509.IPAddress(ip_network("0.0.0.0/0")), x509.IPAddress(ip_network("::/0"))],
)
_UNREADABLE = (ValueError, TypeError, UnsupportedAlgorithm, x509.InvalidVersion, x509.DuplicateExtension)
# X.509 allows a common name 64 characters, and cryptography counts its bytes.
warnings.filterwarnings("ignore", "Attribute's length must be >= 1 and <= 64", UserWarning)


def encode(certificate: x509.Certificate) -> str:
    return b64encode(certificate.public_bytes(serialization.Encoding.DER)).decode()


@functools.lru_cache(maxsize=1024)
def decode(text: str) -> x509.Certificate:
    try:
        return x509.load_der_x509_certificate(b64decode(text))
    except _UNREADABLE as cause:
        raise RefusedError("A certificate is unreadable.") from cause


def fingerprint(certificate: str) -> str:
    return decode(certificate).fingerprint(HASH).hex()


def pem(certificate: str) -> str:
    return decode(certificate).public_bytes(serialization.Encoding.PEM).decode()


def read_certificates(path: Path) -> list[x509.Certificate]:
    data = read_bytes(path)
    try:
        if b"-----BEGIN" not in data.replace(b"\0", b""):  # PowerShell redirects output as UTF-16
            return [x509.load_der_x509_certificate(data)]
        return x509.load_pem_x509_certificates(decoded(data, path).encode())
    except _UNREADABLE as cause:
        raise InputError(f"{path} holds no certificate. Give a PEM or DER file.") from cause


def encode_key(key: object) -> str:
    if not isinstance(key, rsa.RSAPublicKey) or key.key_size < MIN_BITS:
        raise RefusedError(
            f"The key must be RSA of at least {MIN_BITS} bits, which every Office version reads. "
            "Ask for a certificate with such a key."
        )
    der = key.public_bytes(serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo)
    return b64encode(der).decode()


@functools.lru_cache(maxsize=1024)
def decode_key(text: str) -> rsa.RSAPublicKey:
    try:
        key = serialization.load_der_public_key(b64decode(text))
    except _UNREADABLE as cause:
        raise RefusedError("A public key is unreadable.") from cause
    if encode_key(key) != text or not isinstance(key, rsa.RSAPublicKey):
        raise RefusedError("A public key is not in its standard encoding.")
    return key


@functools.lru_cache(maxsize=1024)
def key_of(certificate: str) -> str:
    try:
        return encode_key(decode(certificate).public_key())
    except _UNREADABLE as cause:
        raise RefusedError("A certificate's key is unreadable.") from cause


@functools.lru_cache(maxsize=1024)
def key_id(key: str) -> str:
    decode_key(key)
    return sha256(b64decode(key))


def verifies(key: str, signature: bytes, data: bytes) -> bool:
    try:
        decode_key(key).verify(signature, data, PADDING, HASH)
    except InvalidSignature:
        return False
    return True


def common_name(certificate: x509.Certificate) -> str:
    names = certificate.subject.get_attributes_for_oid(x509.NameOID.COMMON_NAME)
    return str(names[0].value) if names else ""


def is_authority(certificate: x509.Certificate) -> bool:
    return any(isinstance(e.value, x509.BasicConstraints) and e.value.ca for e in certificate.extensions)


def check_chain(chain: Sequence[str], root: str, name: str, key: str) -> None:
    """Who may sign is for the entries to say; the chain ties a name and a key to the root.

    Stored entries are admitted by this, so it must never ask more. A new chain is also `validated`.
    """
    if len(chain) < 2 or chain[-1] != root:
        raise RefusedError(
            f"The certificate of {name} does not lead to this workspace's root. "
            "Use one from the authority that `qualify root` prints."
        )
    try:
        for certificate, issuer in pairwise(map(decode, chain)):
            certificate.verify_directly_issued_by(issuer)
            if not is_authority(issuer):
                raise RefusedError(
                    f"The certificate of {name} was issued by one that is no authority. "
                    "Ask your PKI for a new one."
                )
        named = common_name(decode(chain[0]))
    except (InvalidSignature, *_UNREADABLE) as cause:
        raise RefusedError(
            f"The certificate chain of {name} is broken. Export it again, with its issuers' certificates."
        ) from cause
    if named != name or key_of(chain[0]) != key:
        raise RefusedError(f"The certificate is for '{named}' and their key. Enrol under that name.")


def validated(chain: tuple[str, ...], *, dated: bool = True) -> tuple[str, ...]:
    """A chain that is about to be recorded, if RFC 5280 accepts it for signing documents.

    An administrator's own certificate decides how long they may issue, so their chains are not `dated`.
    """
    from asn1crypto.x509 import Certificate
    from pyhanko_certvalidator import ValidationContext, errors, policy_decl
    from pyhanko_certvalidator.authority import CertTrustAnchor
    from pyhanko_certvalidator.path import ValidationPath
    from pyhanko_certvalidator.validate import async_validate_path

    from validation.ledger.coroutines import awaited

    own, *issuers = path = [Certificate.load(b64decode(text)) for text in chain]
    try:
        anchor = CertTrustAnchor(path[-1])
        context = ValidationContext(
            trust_roots=[anchor],
            revinfo_policy=policy_decl.CertRevTrustPolicy(policy_decl.NO_REVOCATION),
            weak_hash_algos={"md2", "md5"},
            time_tolerance=timedelta(minutes=5) if dated else timedelta(days=365 * ROOT_YEARS),
        )
        # The root is also a link, so that its own limits count. Many have signed themselves with SHA-1.
        awaited(async_validate_path(context, ValidationPath(anchor, issuers[::-1], own)))
        if own.key_usage_value and not {"digital_signature", "non_repudiation"} & own.key_usage_value.native:
            raise errors.ValidationError("Its key usage does not include signing")
        for link in path:
            if (uses := link.extended_key_usage_value) and not _SITE_PURPOSES & {use.dotted for use in uses}:
                raise errors.ValidationError(
                    f"The purposes of '{link.subject.human_friendly}' leave that out"
                )
    except (errors.ValidationError, errors.PathError, NotImplementedError, *_UNREADABLE) as cause:
        raise RefusedError(
            f"The certificate of {common_name(decode(chain[0]))} cannot sign documents. "
            f"{str(cause).rstrip('.')}. Ask your PKI for one that can."
        ) from cause
    return chain


def _path_length(subject: x509.Name, issuer: x509.Certificate | None) -> int:
    """How many authorities may follow a new one."""
    if issuer is None:
        return GENERATIONS
    above = issuer.extensions.get_extension_for_class(x509.BasicConstraints).value.path_length
    if above is None:
        return GENERATIONS
    if subject == issuer.subject:  # a new key under the same name does not count
        return above
    if above == 0:
        raise RefusedError(
            f"The certificate of {common_name(issuer)} allows no further administrator below it. "
            "Ask an earlier administrator to sign, or use the recovery key."
        )
    return above - 1


def issue(name: str, key: str, issuer: str | None, sign: Sign, *, authority: bool) -> str:
    """A certificate for `key`, signed by `issuer`'s key, or by its own if there is no issuer.

    It is good for documents only, so that a root which a site installs vouches for nothing else.
    """
    from asn1crypto.x509 import Certificate

    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name, _validate=False)])
    today = datetime.now(UTC)
    issuer_key = decode_key(key_of(issuer) if issuer else key)
    usage = x509.KeyUsage(True, True, False, False, False, authority, authority, False, False)
    below = _path_length(subject, decode(issuer) if issuer else None) if authority else None
    builder = (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(decode(issuer).subject if issuer else subject)
        .public_key(decode_key(key))
        .serial_number(x509.random_serial_number())
        .not_valid_before(today - timedelta(days=1))
        .not_valid_after(today + timedelta(days=365 * (PERSON_YEARS if issuer else ROOT_YEARS)))
        .add_extension(x509.BasicConstraints(authority, below), critical=True)
        .add_extension(usage, critical=True)
        .add_extension(x509.ExtendedKeyUsage(map(x509.ObjectIdentifier, PURPOSES)), critical=False)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(decode_key(key)), critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(issuer_key), critical=False)
    )
    if authority:
        builder = builder.add_extension(_NO_ADDRESS, critical=True)
    if issuer:  # without a host name, programs take a name such as "j.smith" for one
        builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("signer.invalid")]), False)
    # The builder signs only with a key in memory, and the issuer's may be on a token: so the
    # signature of a throwaway key is replaced.
    draft = builder.sign(rsa.generate_private_key(65537, 1024), HASH)
    signed = Certificate.load(b64decode(encode(draft)))
    signed["signature_value"] = sign(draft.tbs_certificate_bytes)
    return b64encode(signed.dump()).decode()
