"""Collects new entries and their files in memory, each checked by the rules as it is added."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from validation.ledger import certificates, clock
from validation.ledger.envelope import Hashes, Predicate, Statement, Subject, envelope, parse
from validation.ledger.events import Event, Founded
from validation.ledger.files import MAX_FILE, Overlay, evidence_path
from validation.ledger.graph import LedgerEntry
from validation.ledger.records import Records
from validation.ledger.signer import Sign
from validation.ledger.state import View
from validation.ledger.tool import this_tool
from validation.schema.base import sha256
from validation.schema.errors import InputError

UNFOUNDED = "Nobody is enrolled yet. Found the workspace with `qualify people enrol NAME`."


@dataclass(frozen=True)
class Key:
    """An unlocked key."""

    public: str
    sign: Sign
    chain: tuple[str, ...] = ()  # if a site's PKI certifies it


@dataclass(frozen=True)
class Actor:
    name: str
    key: Key


class Transaction:
    def __init__(self, records: Records) -> None:
        records.require_sound()
        self.files: dict[str, bytes] = {}
        self.held: dict[str, bytes] = {}  # for the store outside Git
        self.entries: list[LedgerEntry] = []
        self.records = replace(
            records,
            files=Overlay(self.files, records.files),
            store=records.store and Overlay(self.held, records.store),
        )

    @property
    def view(self) -> View:
        return self.records.view

    def append(self, actor: Actor, event: Event, attached: Mapping[str, bytes] | None = None) -> LedgerEntry:
        """`attached` maps subject names, such as "evidence/results", to their content."""
        state, attached = self.records.ledger.state, attached or {}
        founding = event if isinstance(event, Founded) else state.founding
        if founding is None:
            raise InputError(UNFOUNDED)
        if large := [name for name, data in attached.items() if len(data) > MAX_FILE]:
            raise InputError(
                f"The {large[0]} is larger than {MAX_FILE >> 20} MiB. Split the work that made it."
            )
        digests = {"root": certificates.fingerprint(founding.root)}
        digests |= {name: sha256(data) for name, data in attached.items()}
        heads = state.graph.heads
        statement = Statement(
            subject=tuple(
                Subject(name=name, digest=Hashes(sha256=digest)) for name, digest in digests.items()
            ),
            predicate=Predicate(
                workspace=state.graph.entries[0].hash if heads else None,
                sequence=1 + max((head.sequence for head in heads.values()), default=0),
                parents=tuple(sorted(heads)),
                time=clock.now(),
                actor=actor.name,
                tool=this_tool(),
                event=event,
            ),
        )
        signed = envelope(statement, certificates.key_id(actor.key.public), actor.key.sign)
        entry = self.records.ledger.admit(parse(signed))
        for name, data in attached.items():
            path = name if name.startswith("documents/") else evidence_path(digests[name])
            (self.held if name.startswith("elsewhere/") else self.files)[path] = data
        self.files[entry.path] = signed
        self.entries.append(entry)
        return entry

    def finished(self) -> dict[str, bytes]:
        """The new files, with a marker for each new head."""
        heads = self.records.ledger.state.graph.heads
        return self.files | {
            f"heads/{entry.hash}": entry.path.encode() for entry in self.entries if entry.hash in heads
        }
