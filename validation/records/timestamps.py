"""RFC 3161 time stamps: an outside witness that an entry, and all before it, existed by some time."""

import asyncio
import logging
from datetime import datetime

from validation.model.errors import DamagedError, UnreachableError
from validation.records.policy import TimeAuthority

TIMEOUT_S = 10


def request(authority: TimeAuthority, entry: str) -> bytes:
    from pyhanko.sign.timestamps import HTTPTimeStamper

    try:
        stamper = HTTPTimeStamper(authority.url, timeout=TIMEOUT_S)
        token = bytes(asyncio.run(stamper.async_timestamp(bytes.fromhex(entry), "sha256")).dump())
        stamped_at(token, authority, entry)
    except Exception as cause:
        raise UnreachableError(
            f"No valid time stamp came from {authority.url}: {cause} Try `qualify timestamp` later."
        ) from cause
    return token


def stamped_at(token: bytes, authority: TimeAuthority, entry: str) -> datetime:
    """Judged offline, and as of its own time, so that it outlives the authority's certificate."""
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
        fields = asyncio.run(validate_tst_signed_data(signed, context, lambda _: bytes.fromhex(entry)))
        status = TimestampSignatureStatus(**fields)
        sha256 = info["message_imprint"]["hash_algorithm"]["algorithm"].native == "sha256"
    except Exception as cause:
        raise DamagedError("The time stamp is unreadable.") from cause
    if not (sha256 and status.intact and status.valid and status.trusted):
        raise DamagedError("The time stamp is not the policy's authority's, or is for another entry.")
    return time
