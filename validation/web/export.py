"""The read-only pages as plain files, for an inspector who has only a browser."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from validation.ledger.files import Files
from validation.ledger.records import Records
from validation.schema.base import sha256
from validation.schema.errors import WaitingError
from validation.schema.progress import Progress
from validation.verifier.file_checks import NamedFiles
from validation.verifier.result import VerificationResult
from validation.web.app import create_app
from validation.web.page_support import Links
from validation.web.server_state import ServerState
from validation.web.sources import RecordSource, VerifiedRecords
from validation.workflow.workspace import Workspace
from validation.workflow.workspace.output_files import check_destination
from validation.workflow.workspace.record_store import RecordStore


@dataclass(frozen=True)
class _FilesWithout:
    files: Files
    hidden: frozenset[str]

    def names(self, folder: str = "") -> list[str]:
        return [name for name in self.files.names(folder) if name not in self.hidden]

    def read(self, name: str) -> bytes:
        if name in self.hidden:
            raise FileNotFoundError(name)
        return self.files.read(name)


def _without_held(records: Records) -> Records:
    """Wherever it lies: a package can hold it among the other evidence."""
    named = NamedFiles()
    named.add(records.ledger.entries)
    return replace(
        records, files=_FilesWithout(records.files, frozenset(named.held.keys() - named.kept)), store=None
    )


class _FrozenSource(RecordSource):
    """The records of one moment, without the evidence that is held outside Git."""

    def __init__(self, source: RecordSource) -> None:
        self.path, self.kind, self._source = source.path, "export", source
        for _ in range(3):
            verification = source.verified()
            if not source.changed():
                records = verification.records and _without_held(verification.records)
                self._verified = replace(verification, records=records)
                return
        raise WaitingError("The records keep changing. Export them once the run has ended.")

    def changed(self) -> bool:
        return False

    def verified(self) -> VerifiedRecords:
        return self._verified

    def place(self, progress: Progress | None = None) -> RecordStore:
        return self._source.place(progress)

    def workspace(self) -> Workspace | None:
        return self._source.workspace()


class _FileLinks(Links):
    """Gives each address that a page links to a file's name, and notes that it is still to be written."""

    exporting = True

    def __init__(self) -> None:
        super().__init__()
        self.known, self.due = {"index.html"}, [("/", "index.html")]

    def to(self, endpoint: str, *, file: str | None = None, **arguments: Any) -> str:
        address = super().to(endpoint, **arguments)
        name = file or f"{endpoint.rpartition('.')[2]}-{sha256(address.encode())[:16]}.html"
        name = "index.html" if address == "/" else name
        if name not in self.known:
            self.known.add(name)
            self.due.append((address, name))
        return name


def _relink(folder: Path, new_names: dict[str, str]) -> None:
    for page in folder.glob("*.html") if new_names else ():
        text = page.read_bytes()
        for old, new in new_names.items():
            text = text.replace(f'href="{old}"'.encode(), f'href="{new}"'.encode())
        page.write_bytes(text)


def write_site(source: RecordSource, folder: Path) -> VerificationResult:
    check_destination(source.workspace(), folder)
    frozen, links = _FrozenSource(source), _FileLinks()
    app = create_app(ServerState(frozen, read_only=True), links)
    app.config["PROPAGATE_EXCEPTIONS"] = True  # a page that fails must fail the export
    client = app.test_client()
    folder.absolute().parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(mkdtemp(dir=folder.absolute().parent, prefix=f".{folder.name}."))
    try:
        partial = scratch / "site"
        partial.mkdir()
        explanations = {}
        while links.due:
            address, name = links.due.pop()
            with client.get(address) as response:
                # A page may explain why a file cannot be given, but that text must never pass for the file.
                if response.status_code != 200 and not name.endswith(".html"):
                    explanations[name] = f"missing-{sha256(name.encode())[:16]}.html"
                (partial / explanations.get(name, name)).write_bytes(response.data)
        _relink(partial, explanations)
        partial.rename(folder)
    finally:
        shutil.rmtree(scratch)
    return frozen.verified().in_full()
