"""One entry: an in-toto statement in a DSSE envelope, identified by the SHA-256 of its file."""

import re
from base64 import b64decode, b64encode
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field, ValidationError

from validation.ledger.events import Event, Time
from validation.ledger.signer import Sign
from validation.ledger.tool import Tool
from validation.schema.base import Digest, Model, Text, canonical, sha256
from validation.schema.errors import DamagedError

MAX_ENTRY = 64 << 20
PAYLOAD_TYPE = b"application/vnd.in-toto+json"
# One spelling only, so that nobody but the signer can give a statement a second identity.
_ENVELOPE = b'{"payload":"%b","payloadType":"' + PAYLOAD_TYPE + b'","signatures":[{"keyid":"%b","sig":"%b"}]}'
_PATTERN = re.compile(re.escape(_ENVELOPE) % (b'([^"]*)', b"([0-9a-f]{64})", b'([^"]*)'))


class Hashes(Model):
    sha256: Digest


class Subject(Model):
    # "root"; "evidence/ROLE", kept in the records; "elsewhere/ROLE", kept outside Git; or "documents/FILE".
    name: Annotated[str, Field(pattern=r"^(root|(evidence|elsewhere)/.+|documents/[\w.-]+\.docx)$")]
    digest: Hashes


class Predicate(Model):
    workspace: Digest | None  # the founding entry; None in that entry itself
    sequence: Annotated[int, Field(ge=1)]  # one more than the highest parent's
    parents: tuple[Digest, ...]
    time: Time
    actor: Text
    tool: Tool
    event: Event


class Statement(Model):
    type: Literal["https://in-toto.io/Statement/v1"] = Field("https://in-toto.io/Statement/v1", alias="_type")
    subject: Annotated[tuple[Subject, ...], Field(min_length=1)]
    predicate_type: Literal["urn:gxp-validation:entry:v1"] = Field(
        "urn:gxp-validation:entry:v1", alias="predicateType"
    )
    predicate: Predicate


@dataclass(frozen=True, slots=True)
class Envelope:
    hash: str
    statement: Statement
    key: str  # SHA-256 of the signer's public key
    signed: bytes
    signature: bytes


def _signed_bytes(payload: bytes) -> bytes:
    """DSSE's pre-authentication encoding."""
    return b"DSSEv1 %d %b %d %b" % (len(PAYLOAD_TYPE), PAYLOAD_TYPE, len(payload), payload)


def envelope(statement: Statement, key: str, sign: Sign) -> bytes:
    payload = canonical(statement)
    return _ENVELOPE % (b64encode(payload), key.encode(), b64encode(sign(_signed_bytes(payload))))


def parse(data: bytes) -> Envelope:
    """The entry that `data` claims to be. Its signature is checked once the signer is known."""
    if len(data) > MAX_ENTRY:
        raise DamagedError(f"it is larger than {MAX_ENTRY >> 20} MiB")
    match = _PATTERN.fullmatch(data)
    if not match:
        raise DamagedError("it is not a signed entry")
    try:
        payload, signature = b64decode(match[1]), b64decode(match[3])
        if (b64encode(payload), b64encode(signature)) != (match[1], match[3]):
            raise DamagedError("it is not a signed entry")
        statement = Statement.model_validate_json(payload)
    except ValidationError as cause:
        error = cause.errors()[0]
        place = ".".join(map(str, error["loc"]))
        raise DamagedError(
            f"it is damaged, or was written by a later release ({place}: {error['type']})"
        ) from cause
    except ValueError as cause:
        raise DamagedError("it is not a signed entry") from cause
    # in-toto requires both types, and distinct names. Of two with one name, only the last would be checked.
    if not statement.model_fields_set >= {"type", "predicate_type"}:
        raise DamagedError("it is no in-toto statement, since it states no type")
    if len({subject.name for subject in statement.subject}) < len(statement.subject):
        raise DamagedError("it names a subject twice")
    return Envelope(sha256(data), statement, match[2].decode(), _signed_bytes(payload), signature)
