"""The read-only pages as plain files, for an inspector who has only a browser."""

import shutil
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from validation.model.base import sha256
from validation.model.errors import InputError, WaitingError
from validation.model.progress import Progress
from validation.records.reading import Records
from validation.web.app import create_app
from validation.web.desk import Desk
from validation.web.showing import Links
from validation.web.sources import Source
from validation.workflow.package import check_outside_records
from validation.workflow.place import Place
from validation.workflow.verifying import Verification
from validation.workflow.workspace import Workspace


class _Frozen(Source):
    """The records of one moment, without the evidence that is held outside Git."""

    def __init__(self, source: Source) -> None:
        self.path, self.kind, self._source = source.path, "export", source
        for _ in range(3):
            before = source.mark(closely=True)
            self._records, self._verified = replace(source.records(), store=None), source.verify()
            if source.mark(closely=True) == before:
                return
        raise WaitingError("The records keep changing. Export them once the run has ended.")

    def mark(self, *, closely: bool = False) -> object:
        return None

    def place(self, progress: Progress | None = None) -> Place:
        return self._source.place(progress)

    def workspace(self) -> Workspace | None:
        return self._source.workspace()

    def records(self) -> Records:
        return self._records

    def verify(self) -> Verification:
        return self._verified


class _Files(Links):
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


def write_site(source: Source, folder: Path) -> Verification:
    if workspace := source.workspace():
        check_outside_records(workspace, folder)
    if folder.exists():
        raise InputError(f"{folder} exists. Choose another name, or remove it.")
    frozen, links = _Frozen(source), _Files()
    app = create_app(Desk(frozen, read_only=True), links)
    app.config["PROPAGATE_EXCEPTIONS"] = True  # a page that fails must fail the export
    client = app.test_client()
    folder.absolute().parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(mkdtemp(dir=folder.absolute().parent, prefix=f".{folder.name}."))
    try:
        (partial := scratch / "site").mkdir()
        while links.due:
            address, name = links.due.pop()
            with client.get(address) as response:
                # A page may explain a refusal, but that text must never pass for evidence.
                if response.status_code == 200 or name.endswith(".html"):
                    (partial / name).write_bytes(response.data)
        partial.rename(folder)
    finally:
        shutil.rmtree(scratch)
    return frozen.verify()
