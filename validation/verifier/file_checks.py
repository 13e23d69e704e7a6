"""Every file must be one that an entry names, and each that is named must be there, unchanged."""

from collections.abc import Iterable, Iterator
from collections.abc import Set as AbstractSet

from validation.ledger.files import Files, evidence_path
from validation.ledger.graph import LedgerEntry
from validation.ledger.records import ASIDE, HEAD, Finding, Records
from validation.ledger.state import View
from validation.schema.base import sha256
from validation.schema.errors import DamagedError


def compare(files: Files, name: str, digest: str) -> Finding | None:
    try:
        if sha256(files.read(name)) != digest:
            return Finding("altered", name, "The file is not the one that its entry names.")
    except FileNotFoundError:
        return Finding("missing", name, "The file is missing.")
    except DamagedError as cause:
        return Finding("damaged", name, str(cause))
    return None


class NamedFiles:
    """The files that entries name. Every file must be one of them, and each must be there, unchanged."""

    def __init__(self) -> None:
        self.kept: dict[str, str] = {}
        self.held: dict[str, str] = {}  # outside Git, though an export may include them
        self._included: set[str] = set()

    def add(self, entries: Iterable[LedgerEntry]) -> set[str]:
        paths = set()
        for entry in entries:
            for name, digest in entry.subjects.items():
                if name != "root":
                    paths.add(path := name if name.startswith("documents/") else evidence_path(digest))
                    (self.held if name.startswith("elsewhere/") else self.kept)[path] = digest
        return paths

    def check_all(self, records: Records) -> list[Finding]:
        present = {name for name in records.files.names() if not name.startswith("entries/")}
        return self.check(records, self.kept.keys() | self.held.keys(), present)

    def check(self, records: Records, named: AbstractSet[str], present: AbstractSet[str]) -> list[Finding]:
        """Of some files that are named, and some that are there."""
        self._included |= {name for name in present if name in self.held}
        self._included |= {name for name in named if name in self.held and name in self.kept}
        here = sorted(name for name in named if name in self.kept or name in self._included)
        problems = (compare(records.files, name, self.kept.get(name) or self.held[name]) for name in here)
        foreign = [
            Finding("foreign", name, "No entry names this file. Move it out, or into records/notes/.")
            for name in sorted(present)
            if name not in self.kept and name not in self.held
            if not HEAD.fullmatch(name) and not ASIDE.fullmatch(name)
        ]
        away = {name for name in named if name in self.held} - self._included
        return [*filter(None, problems), *foreign, *self.check_store(records, away)]

    def check_store(self, records: Records, names: Iterable[str]) -> list[Finding]:
        problems = (
            compare(store, name, self.held[name]) for name in sorted(names) if (store := records.store)
        )
        return [Finding(r.kind, f"store: {r.place}", r.message) for r in problems if r]

    def findings(self, records: Records) -> list[Finding]:
        if records.store or not (away := self.held.keys() - self._included):
            return []
        message = f"{len(away)} files of evidence are held elsewhere, so their verdicts were not recomputed."
        return [Finding("held_elsewhere", "", f"{message} Name their folder with --store.")]


def check_issues(view: View) -> Iterator[Finding]:
    for versions in view.state.documents.values():
        for document in versions:
            if not document.issues and any(signature.completes for signature in document.signatures):
                yield Finding("missing", view.label(document), "It is fully signed, but no file was issued.")
