"""The inspection package: the records and an index in one ZIP archive."""

import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from validation.model.errors import InputError
from validation.model.table import csv_bytes
from validation.records.events import Issued
from validation.records.files import Files, evidence_path
from validation.records.reading import ASIDE, RECORD, Records, Remark
from validation.records.state import Document
from validation.workflow.workspace import Workspace

INDEX = "index.csv"
README = b"""Signed records of the qualification of a compute stack.\r
\r
index.csv           every file, with its SHA-256, and who added it when\r
records/documents/  the issued Word documents\r
records/entries/    one signed entry for each event (in-toto statements in DSSE envelopes)\r
records/evidence/   what the entries name, by SHA-256\r
\r
To check all of it, offline: qualify verify THIS-PACKAGE --trust ROOT\r
Take ROOT from a source other than this package.\r
"""


def index(records: Records) -> bytes:
    """Verifying writes it again and compares, so its columns are a format."""
    state = records.ledger.state
    rows: list[tuple[object, ...]] = []
    for node in state.graph.nodes:
        signature = state.signatures.get(node.event.signature) if isinstance(node.event, Issued) else None
        about = state.items.get(signature.event.item if signature else node.hash)
        title = about.event.title if isinstance(about, Document) else ""
        common = node.sequence, node.time, node.actor, title
        rows.append((f"records/{node.path}", node.hash, node.event.type, *common))
        for name, digest in node.subjects.items():
            if name != "root":
                path = name if name.startswith("documents/") else evidence_path(digest)
                rows.append((f"records/{path}", digest, name, *common))
    return csv_bytes(("file", "sha256", "what", "sequence", "time", "by", "title"), rows)


def check(top: Files, records: Records) -> Iterator[Remark]:
    names = {name for name in top.names() if not name.startswith("records/")}
    for name in sorted(names - {INDEX}):
        if not ASIDE.fullmatch(name):
            yield Remark("foreign", name, "The file is no part of the package.")
    if INDEX not in names:
        yield Remark("missing", INDEX, "This is no inspection package, or its index is gone.")
    elif not records.ledger.nodes or top.read(INDEX) != index(records):
        yield Remark("altered", INDEX, "The index does not match the entries.")


def write_archive(path: Path, files: Iterable[tuple[str, bytes]]) -> None:
    partial = path.with_name(f".{path.name}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in files:
                archive.writestr(name, data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def check_outside_records(workspace: Workspace | None, path: Path) -> None:
    """Anybody's records, and any unpacked package: one more file there, and they no longer verify."""
    place, own = path.resolve(), workspace.folder.path.resolve() if workspace else None
    for folder in (place, *place.parents):
        if folder == own or ((folder / "entries").is_dir() and (folder / "heads").is_dir()):
            raise InputError(f"{path} lies in records/, which holds signed files only. Choose another place.")
        if (folder / "system.yaml").exists():
            return
        if (folder / INDEX).exists() and (folder / "records/entries").is_dir():
            raise InputError(
                f"{path} lies in the package {folder}, which would no longer verify. Choose another place."
            )


def check_destination(workspace: Workspace | None, path: Path) -> None:
    check_outside_records(workspace, path)
    if path.exists():
        raise InputError(f"{path} exists. Choose another name, or remove it.")


def export(workspace: Workspace, path: Path, *, with_held: bool = False) -> None:
    check_destination(workspace, path)

    def files(records: Records) -> Iterator[tuple[str, bytes]]:
        yield "README.txt", README
        yield INDEX, index(records)
        names = {name for name in records.files.names() if RECORD.fullmatch(name)}
        yield from ((f"records/{name}", records.files.read(name)) for name in sorted(names))
        for node in records.ledger.nodes if with_held else ():
            for name, digest in node.subjects.items():
                if name.startswith("elsewhere/") and evidence_path(digest) not in names:
                    names.add(evidence_path(digest))
                    yield (
                        f"records/{evidence_path(digest)}",
                        records.evidence(node, name.removeprefix("elsewhere/")),
                    )

    with workspace.locked():
        records = workspace.records()
        if not records.ledger.nodes:
            raise InputError("There are no records to export yet. Begin with `qualify people enrol NAME`.")
        write_archive(path, files(records))
