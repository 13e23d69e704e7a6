"""RFC 3161 time stamps: an outside witness that an entry or a signature existed by some time."""

import logging
import warnings
from datetime import datetime
from time import monotonic

from validation.ledger.coroutines import awaited
from validation.ledger.policy import TimeAuthority
from validation.schema.errors import DamagedError, UnreachableError

TIMEOUT_S = 10
_silent_until: dict[str, float] = {}  # one signing asks once for each document, and should wait only once


def request(authority: TimeAuthority, digest: str) -> bytes:
    with warnings.catch_warnings(action="ignore"):  # pyHanko imports algorithms that cryptography deprecates
        from pyhanko.sign.timestamps import HTTPTimeStamper

    asked = monotonic()
    try:
        if asked < _silent_until.get(authority.url, asked):
            raise TimeoutError("It did not answer just now.")
        stamper = HTTPTimeStamper(authority.url, timeout=TIMEOUT_S)
        token = bytes(awaited(stamper.async_timestamp(bytes.fromhex(digest), "sha256")).dump())
        stamped_at(token, authority, digest)
    except Exception as cause:
        if monotonic() - asked >= TIMEOUT_S:
            _silent_until[authority.url] = monotonic() + 3 * TIMEOUT_S
        raise UnreachableError(
            f"No valid time stamp came from {authority.url}: {cause} Try `qualify timestamp` later."
        ) from cause
    return token


def stamped_at(token: bytes, authority: TimeAuthority, digest: str) -> datetime:
    """Judged offline, and as of its own time, so that it outlives the authority's certificate."""
    with warnings.catch_warnings(action="ignore"):
        from asn1crypto import cms, pem, x509
        from pyhanko.sign.validation.generic_cms import validate_tst_signed_data
        from pyhanko.sign.validation.status import TimestampSignatureStatus
        from pyhanko_certvalidator import ValidationContext

    logging.getLogger("pyhanko").setLevel(logging.CRITICAL)  # it would log a traceback for each bad token
    try:
        signed = cms.ContentInfo.load(token)["content"]
        info = signed["encap_content_info"]["content"].parsed
        time: datetime = info["gen_time"].native
        root = x509.Certificate.load(pem.unarmor(authority.root.encode())[2])
        context = ValidationContext(trust_roots=[root], moment=time, allow_fetching=False)
        fields = awaited(validate_tst_signed_data(signed, context, lambda _: bytes.fromhex(digest)))
        status = TimestampSignatureStatus(**fields)
        sha256 = info["message_imprint"]["hash_algorithm"]["algorithm"].native == "sha256"
    except Exception as cause:
        raise DamagedError("The time stamp is unreadable.") from cause
    if not (sha256 and status.intact and status.valid and status.trusted):
        raise DamagedError(
            "The time stamp is not the policy's authority's, or is for another entry or signature."
        )
    return time
