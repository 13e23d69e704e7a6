"""An inspection package's index, which is written again and compared."""

from collections.abc import Iterator

from validation.ledger.events import Issued
from validation.ledger.files import Files, evidence_path
from validation.ledger.records import ASIDE, Finding, Records
from validation.ledger.state import Document
from validation.readers.spreadsheets import csv_bytes

INDEX = "index.csv"


def index(records: Records) -> bytes:
    """Verifying writes it again and compares, so its columns are a format."""
    state = records.ledger.state
    rows: list[tuple[object, ...]] = []
    for entry in state.graph.entries:
        signature = state.signatures.get(entry.event.signature) if isinstance(entry.event, Issued) else None
        about = state.items.get(signature.event.item if signature else entry.hash)
        title = about.event.title if isinstance(about, Document) else ""
        common = entry.sequence, entry.time, entry.actor, title
        rows.append((f"records/{entry.path}", entry.hash, entry.event.type, *common))
        for name, digest in entry.subjects.items():
            if name != "root":
                path = name if name.startswith("documents/") else evidence_path(digest)
                rows.append((f"records/{path}", digest, name, *common))
    return csv_bytes(("file", "sha256", "what", "sequence", "time", "by", "title"), rows)


def check(top: Files, records: Records) -> Iterator[Finding]:
    names = {name for name in top.names() if not name.startswith("records/")}
    for name in sorted(names - {INDEX}):
        if not ASIDE.fullmatch(name):
            yield Finding("foreign", name, "The file is no part of the package.")
    if INDEX not in names:
        yield Finding("missing", INDEX, "This is no inspection package, or its index is gone.")
    elif not records.ledger.entries or top.read(INDEX) != index(records):
        yield Finding("altered", INDEX, "The index does not match the entries.")
