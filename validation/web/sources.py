"""What the page can be opened on: a workspace, a signing request, or an exported package."""

from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path

from validation.model.errors import InputError
from validation.model.progress import Progress
from validation.records.cache import stamp
from validation.records.files import Archive, Files, Folder
from validation.records.reading import Records, read
from validation.records.trail import Line
from validation.web.watch import Watch
from validation.workflow import history, package
from validation.workflow.enclosures import verify_request
from validation.workflow.exchange import REQUEST, RequestFile
from validation.workflow.place import Place, Snapshot
from validation.workflow.verifying import Verification, verify
from validation.workflow.workspace import Workspace


def _stamped(path: Path) -> object:
    with suppress(OSError):
        return stamp(str(path.resolve()))
    return None


class Source(ABC):
    path: Path
    kind: str

    @abstractmethod
    def mark(self, *, closely: bool = False) -> object:
        """Differs whenever the records do."""

    @abstractmethod
    def place(self, progress: Progress | None = None) -> Place:
        """A new one each time, as each command has, so that an act shares nothing with the readers."""

    def records(self) -> Records:
        return self.place().records()

    def verify(self) -> Verification:
        return verify(self.path)

    def unrecorded(self) -> list[Line]:
        return []

    def workspace(self) -> Workspace | None:
        """For the files that people edit."""
        return None


class Live(Source):
    kind = "workspace"

    def __init__(self, root: Path) -> None:
        self.path, self._reader = root, Workspace(root)
        self._watch = Watch(self._reader.folder.path)

    def mark(self, *, closely: bool = False) -> object:
        files = (self.path / "system.yaml", *sorted(self.path.glob("requirements.*")))
        return self._watch.mark(closely=closely), *map(_stamped, files)

    def place(self, progress: Progress | None = None) -> Workspace:
        return Workspace(self.path, progress)

    def workspace(self) -> Workspace:
        return self.place()

    def records(self) -> Records:
        vars(self._reader).pop("system", None)  # it may name another store by now
        return self._reader.records()

    def unrecorded(self) -> list[Line]:
        return history.noticed(self._reader)


class Requested(Source):
    kind = "request"

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self.opened = RequestFile(self.path)

    def mark(self, *, closely: bool = False) -> object:
        return _stamped(self.path), _stamped(self.opened.reply)

    def place(self, progress: Progress | None = None) -> RequestFile:
        return RequestFile(self.path, progress)

    def records(self) -> Records:
        self.opened = self.place()
        return self.opened.records()

    def verify(self) -> Verification:
        return verify_request(Archive(self.path, REQUEST))

    def unrecorded(self) -> list[Line]:
        return history.noticed(self.opened)


class Packaged(Source):
    kind = "package"

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        if not ((path / package.INDEX).exists() if path.is_dir() else package.INDEX in Archive(path).names()):
            raise InputError(
                f"{path} is no exported package. Name a workspace with -C, and a request with --request."
            )
        self._watch = Watch(self.path / "records") if path.is_dir() else None

    def mark(self, *, closely: bool = False) -> object:
        return self._watch.mark(closely=closely) if self._watch else _stamped(self.path)

    def place(self, progress: Progress | None = None) -> Place:
        files: Files = Folder(self.path / "records") if self._watch else Archive(self.path, "records/")
        return Snapshot(read(files))
