"""The inspection package: the records and an index in one ZIP archive."""

from collections.abc import Iterator
from pathlib import Path

from validation.ledger.files import evidence_path
from validation.ledger.records import RECORD, Records
from validation.schema.errors import InputError
from validation.verifier.package_index import INDEX, index
from validation.workflow.workspace import Workspace
from validation.workflow.workspace.output_files import check_destination, write_archive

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


def export(workspace: Workspace, path: Path, *, with_held: bool = False) -> None:
    check_destination(workspace, path)

    def files(records: Records) -> Iterator[tuple[str, bytes]]:
        yield "README.txt", README
        yield INDEX, index(records)
        names = {name for name in records.files.names() if RECORD.fullmatch(name)}
        yield from ((f"records/{name}", records.files.read(name)) for name in sorted(names))
        for entry in records.ledger.entries if with_held else ():
            for name, digest in entry.subjects.items():
                if name.startswith("elsewhere/") and evidence_path(digest) not in names:
                    names.add(evidence_path(digest))
                    yield (
                        f"records/{evidence_path(digest)}",
                        records.evidence(entry, name.removeprefix("elsewhere/")),
                    )

    with workspace.locked():
        records = workspace.records()
        if not records.ledger.entries:
            raise InputError("There are no records to export yet. Begin with `qualify people enrol NAME`.")
        write_archive(path, files(records))
