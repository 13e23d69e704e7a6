"""What each kind of document must say about itself."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import ClassVar, Protocol, TypedDict

from validation.ledger.events import DocumentWritten
from validation.ledger.graph import LedgerEntry
from validation.ledger.policy import DocumentKind
from validation.ledger.state import Document, Run, RunEnd, View, name_key
from validation.schema.assessment import ChangePath
from validation.schema.base import Model, canonical
from validation.schema.errors import RefusedError
from validation.schema.protocol import Phase
from validation.schema.results import Verdict

RECORDS_AN_EVENT = "it records an event, and keeps the look that it had then"


class Fields(TypedDict, total=False):
    """The fields of `DocumentWritten` whose meaning depends on the kind."""

    family: Phase
    source: str
    targets: tuple[str, ...]
    across: bool
    basis: tuple[str, ...]
    outcome: Verdict | None
    cites: tuple[str, ...]
    released: bool
    reviewer: str | None
    reference: str
    path: ChangePath
    window: bool
    retests: tuple[str, ...]
    one_step: bool


@dataclass(frozen=True)
class Admission:
    """What the ledger keeps about a version that its rules admit."""

    executors: frozenset[str] = frozenset()  # like its author, they may not review or approve it
    about: tuple[str, ...] = ()  # the entries by which it is looked up
    rests_on: dict[str, list[Run]] = field(default_factory=dict)  # by released node


class DocumentType(Protocol):
    """An instance is a version that is about to be recorded. The class holds the rules of the kind."""

    kind: ClassVar[DocumentKind]
    required_evidence: ClassVar[tuple[str, ...]]
    template: ClassVar[str] = "record"
    id_prefix: ClassVar[str] = ""  # which no protocol or study may take
    why_not_reissued: ClassVar[str] = ""

    @abstractmethod
    def fields(self) -> Fields: ...

    @abstractmethod
    def evidence(self) -> dict[str, bytes]:
        """The files that its entry names, beside the Word file and what that was rendered from."""

    @classmethod
    @abstractmethod
    def admit(cls, view: View, entry: LedgerEntry, event: DocumentWritten) -> Admission:
        """Raises RefusedError. Old records must still open, so this can never become stricter."""

    @classmethod
    def overtaken(cls, view: View, document: Document) -> str | None:
        """Why a draft can no longer be signed, after what was recorded since."""
        return None


def stored(*, held: bool = False, **roles: Model | str) -> dict[str, bytes]:
    """Evidence by role. What is `held` goes to the site's store, outside Git."""
    folder = "elsewhere" if held else "evidence"
    return {
        f"{folder}/{role}": value.encode(errors="replace") if isinstance(value, str) else canonical(value)
        for role, value in roles.items()
    }


def hashes(things: Iterable[Document | RunEnd]) -> tuple[str, ...]:
    return tuple(thing.entry.hash for thing in things)


def executors_of(runs: Iterable[Run]) -> frozenset[str]:
    return frozenset(name_key(entry.actor) for run in runs for entry in (run.entry, *run.performed))


def cited_by(
    view: View, entry: LedgerEntry, event: DocumentWritten, *kinds: DocumentKind, embed: bool
) -> list[Document]:
    """With `embed`, they go into the Word file. One that verifies alone carries no others."""
    items = [view.state.items.get(name) for name in event.cites]
    documents = [
        i for i in items if isinstance(i, Document) and i.event.kind in kinds and view.counts(i.entry)
    ]
    if len(documents) != len(items) and (embed or not view.state.partial):
        raise RefusedError(
            f"It cites a document that is not a {' or '.join(kinds)}, or that was overruled. Draft it again."
        )
    entry.rely_on(*(document.entry for document in documents), embed=embed)
    return documents
