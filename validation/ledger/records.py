"""Reads a folder of entries into a ledger, naming whatever is wrong with them."""

import functools
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import ClassVar, TypeVar, cast

from pydantic import BaseModel, ValidationError

from validation.ledger.admission import Ledger
from validation.ledger.envelope import Envelope, parse
from validation.ledger.files import Files, evidence_path
from validation.ledger.graph import LedgerEntry
from validation.ledger.state import Document, Run, View
from validation.schema.base import sha256
from validation.schema.errors import DamagedError, InputError, RefusedError
from validation.schema.protocol import FrozenProtocol

M = TypeVar("M", bound=BaseModel)

ENTRY = re.compile(r"entries/\d{3,}/\d{6,}-[a-z-]+-[0-9a-f]{16}\.json")
HEAD = re.compile(r"heads/[0-9a-f]{64}")
EVIDENCE = re.compile(r"evidence/([0-9a-f]{2})/\1[0-9a-f]{62}")
DOCUMENT = re.compile(r"documents/[\w.-]+\.docx")
RECORD = re.compile("|".join(pattern.pattern for pattern in (ENTRY, HEAD, EVIDENCE, DOCUMENT)))
# People's notes, and what Word, LibreOffice and file managers leave in a folder that they open.
ASIDE = re.compile(
    r"notes/.*(?<!\.[dD][oO][cC][xX])|README\.(md|txt)|(.*/)?(\.DS_Store|Thumbs\.db|desktop\.ini|~\$[^/]*|\.~lock\.[^/]*#)"
)


@dataclass(frozen=True)
class Finding:
    """A problem or a finding."""

    kind: str
    place: str
    message: str

    def __str__(self) -> str:
        return f"{self.place}: {self.message}" if self.place else self.message


@functools.lru_cache(maxsize=16)
def _parsed(schema: type[BaseModel], data: bytes) -> BaseModel:
    return schema.model_validate_json(data)


@dataclass
class Records:
    files: Files
    ledger: Ledger = field(default_factory=Ledger)
    problems: list[Finding] = field(default_factory=list)
    store: Files | None = None  # evidence that is held outside Git
    seen: int | None = None  # to look at them as an earlier entry did
    sound: set[str] = field(default_factory=set)  # what this process has recomputed, and found no fault in
    is_request: ClassVar[bool] = False

    @property
    def view(self) -> View:
        return View(self.ledger.state, self.seen)

    def evidence(self, entry: LedgerEntry, role: str) -> bytes:
        """Checked against its hash on every reading."""
        digest = str(entry.evidence(role))
        held = f"elsewhere/{role}" in entry.subjects
        try:
            data = (self.store if held and self.store else self.files).read(evidence_path(digest))
        except FileNotFoundError:
            if held:
                raise InputError(
                    f"Evidence {digest[:16]} ({role}) is held outside Git, and is not in the store. "
                    "Make the folder that `privacy.store` names available."
                ) from None
            raise DamagedError(
                f"{evidence_path(digest)} is missing. Restore it from Git or a backup."
            ) from None
        if sha256(data) != digest:
            raise DamagedError(f"{evidence_path(digest)} was altered. Restore it from Git or a backup.")
        return data

    def parsed(self, entry: LedgerEntry, role: str, schema: type[M]) -> M:
        try:
            data = self.evidence(entry, role)
            # A judge may alter the observations that it is given. All else is only read.
            return (
                schema.model_validate_json(data) if role == "observations" else cast(M, _parsed(schema, data))
            )
        except ValidationError as cause:
            raise DamagedError(
                f"The {role} of {entry.path} is malformed, or from a later release. "
                "Update this tool, or run `qualify verify`."
            ) from cause

    def specification(self, protocol: Document) -> FrozenProtocol:
        return self.parsed(protocol.entry, "specification", FrozenProtocol)

    def executed(self, run: Run) -> FrozenProtocol:
        """Its protocol, with the cases that this run judges."""
        specification = self.specification(run.protocol)
        if not run.event.production:
            return specification
        cases = tuple(case for case in specification.production if case.id in run.event.production)
        return specification.model_copy(update={"cases": cases})

    def require_sound(self) -> None:
        if self.problems:
            raise DamagedError(
                f"The records do not verify. {self.problems[0]}\n"
                "Run `qualify verify`, and restore what it names from Git or a backup."
            )

    def add(self, envelopes: Iterable[tuple[str, Envelope]]) -> None:
        """Entries must come parents first. One that breaks a rule keeps its place and has no effect."""
        for name, envelope in envelopes:
            entry = self.ledger.place(envelope)
            if entry.path != name:
                self.problems.append(Finding("altered", name, "The entry was edited or renamed."))
                if entry.hash[:16] not in name or entry.hash in self.ledger.state.graph.by_hash:
                    continue
            try:
                self.ledger.check_links(envelope)
            except RefusedError as refusal:
                self.problems.append(Finding("missing", name, str(refusal)))
            try:
                self.ledger.apply(entry, envelope)
            except RefusedError as refusal:
                self.problems.append(Finding("invalid", name, str(refusal)))
                self.ledger.state.graph.add(entry)

    def extend(self, names: Iterable[str]) -> bool:
        """Adds entries, unless a merge brought older ones: every clone must see them in the same order."""
        fresh, entries = self.parse(names), self.ledger.entries
        if fresh and entries and fresh[0][1].statement.predicate.sequence <= entries[-1].sequence:
            return False
        self.add(fresh)
        return True

    def parse(self, names: Iterable[str]) -> list[tuple[str, Envelope]]:
        """The named entries, parents first."""
        entries = []
        for name in names:
            try:
                entries.append((name, parse(self.files.read(name))))
            except (DamagedError, FileNotFoundError) as cause:
                self.problems.append(Finding("damaged", name, f"The file cannot be used: {cause}."))
        # Of two founding entries, the foreign one is the one that fewer entries name.
        named = Counter(entry.statement.predicate.workspace for _, entry in entries)
        return sorted(
            entries, key=lambda pair: order(pair[1].statement.predicate.sequence, pair[1].hash, named)
        )

    def check_heads(self) -> None:
        """Nothing names the newest entry by hash, so a marker does: deleting either one shows."""
        graph = self.ledger.state.graph
        markers = {name for name in self.files.names("heads") if HEAD.fullmatch(name)}
        for name in sorted(markers):
            entry = graph.by_hash.get(name.removeprefix("heads/"))
            if entry is None:
                self.problems.append(
                    Finding("missing", name, "The newest entry, which this marks, is missing or altered.")
                )
            elif self.files.read(name) != entry.path.encode():
                self.problems.append(Finding("altered", name, "The marker was edited."))
        for entry in graph.heads.values():
            if f"heads/{entry.hash}" not in markers:
                message = (
                    "No entry follows this one and no marker names it: it was inserted, or one was removed."
                )
                self.problems.append(Finding("missing", entry.path, message))


def order(sequence: int, digest: str, named: Counter[str | None]) -> tuple[int, int, str]:
    return sequence, -named[digest], digest


def entry_names(files: Files) -> list[str]:
    return [name for name in files.names("entries") if not ASIDE.fullmatch(name)]


def read(files: Files, store: Files | None = None) -> Records:
    records = Records(files, store=store)
    records.extend(entry_names(files))
    records.check_heads()
    return records
