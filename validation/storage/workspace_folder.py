"""A workspace as it lies on disk: its settings, its records, and the lock on them."""

import functools
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from filelock import FileLock

from validation.ledger.files import Folder
from validation.ledger.records import Records
from validation.readers.yamlfile import read_yaml
from validation.schema.errors import InputError
from validation.schema.progress import Progress
from validation.schema.system import System
from validation.storage.cache import CachedFolder
from validation.storage.disk import Journal, replace_file
from validation.storage.git import Repository


class WorkspaceFolder:
    def __init__(self, root: Path, progress: Progress | None = None) -> None:
        self.root = root.absolute()
        self.progress = progress or Progress()
        self.local = self.root / ".qualify"  # this clone's own state, which Git ignores
        self.drafts = self.root / "drafts"
        self.templates, self.rules_file = self.root / "templates", self.root / "change-rules.yaml"
        self.references = self.root / "references"
        self.folder = Folder(self.root / "records")
        self.git = Repository(self.root)
        # What is not recorded yet lies where `git clean` does not reach.
        self.kept = self.git.folder / "qualify" if self.git.folder else self.local
        self.notices = self.kept / "notices"
        self._sound: set[str] = set()
        self._cache = CachedFolder(self.folder)
        self._journal = Journal(self.folder.path, self.local)
        self._lock = FileLock(self.local / "lock")

    @classmethod
    def around(cls, folder: Path, progress: Progress | None = None) -> Self | None:
        start = folder.absolute()
        root = next((path for path in (start, *start.parents) if (path / "system.yaml").is_file()), None)
        return cls(root, progress) if root else None

    @classmethod
    def open(cls, folder: Path | None, progress: Progress | None = None) -> Self:
        workspace = cls.around(folder or Path.cwd(), progress) if folder is None or folder.is_dir() else None
        if workspace is None:
            raise InputError(
                f"{folder or Path.cwd()} is not in a workspace: there is no system.yaml. "
                "Name one with -C DIR, or make one with `qualify init DIR`."
            )
        return workspace

    @functools.cached_property
    def system(self) -> System:
        return read_yaml(self.root / "system.yaml").parse(System)

    @property
    def store(self) -> Path | None:
        """The folder outside Git for sensitive evidence."""
        if not self.system.privacy:
            return None
        store = (self.root / Path(self.system.privacy.store).expanduser()).resolve()
        if store.is_relative_to(self.root.resolve()):
            raise InputError(
                "system.yaml: privacy.store lies inside the workspace. Choose a folder outside it."
            )
        return store

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Nobody writes meanwhile, and a write that was cut off has been finished or dropped."""
        try:
            if not (self.local / ".gitignore").exists():
                replace_file(self.local / ".gitignore", b"*\n")
            self._lock.acquire()
        except OSError:
            yield  # a read-only or full disk can still be read; a write says what is wrong
            return
        try:
            self._journal.recover()
            self._move_unrecorded()
            yield
        finally:
            self._lock.release()

    def _move_unrecorded(self) -> None:
        """From before the workspace was in Git, or from the first release of this tool."""
        for name in ("runs", "batches", "notices") if self.kept != self.local else ():
            for path in (self.local / name).glob("*"):
                with suppress(OSError):
                    (self.kept / name).mkdir(parents=True, exist_ok=True)
                    shutil.move(path, self.kept / name)

    def records(self) -> Records:
        with self.locked():
            records = self._cache.read(Folder(self.store) if self.store else None)
        records.require_sound()
        records.sound = self._sound
        return records

    def reread(self) -> None:
        """After older entries joined, so that this process orders them as every other will."""
        self._cache.forget()
