"""Writes that survive a kill or a full disk: a set of files arrives whole, or not at all."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from validation.ledger.files import Folder
from validation.ledger.records import RECORD


@contextmanager
def _synced(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    path.parent.mkdir(parents=True, exist_ok=True)
    flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | getattr(os, "O_BINARY", 0)
    with os.fdopen(os.open(path, flags, mode), "wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def _flush(folders: Iterable[Path]) -> None:
    """A rename survives a power cut only once its folder is flushed. Windows has no such call."""
    for folder in set(folders) if os.name == "posix" else ():
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """A file to write, which takes the place of `path` only once it is whole."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with _synced(partial, 0o600 if private else 0o666) as file:
            yield file
        partial.replace(path)
        _flush([path.parent])
    finally:
        partial.unlink(missing_ok=True)


def replace_file(path: Path, data: bytes, *, private: bool = False) -> None:
    with replacing(path, private=private) as file:
        file.write(data)


class Journal:
    """Adds files to `records`. Renaming the staged folder is the one step that decides. Hold the lock."""

    def __init__(self, records: Path, local: Path) -> None:
        self.records = records
        self._staging = local / "staging"
        self._decided = local / "decided"

    def add(self, files: Mapping[str, bytes]) -> None:
        try:
            for name, data in files.items():
                # Flat, and the folders made now: after the decision nothing needs more disk space.
                with _synced(self._staging / name.replace("/", "+")) as file:
                    file.write(data)
                (self.records / name).parent.mkdir(parents=True, exist_ok=True)
            _flush([self._staging])
            self._staging.rename(self._decided)
            _flush([self._decided.parent])
        finally:
            self.recover()

    def recover(self) -> None:
        """Finish a write that was decided, and drop one that was not."""
        shutil.rmtree(self._staging, ignore_errors=True)
        if not self._decided.is_dir() or self._decided.is_symlink():
            return
        moved = []
        for flat in sorted(Folder(self._decided).names()):
            name = flat.replace("+", "/")
            if RECORD.fullmatch(name) and not (self.records / name).exists():
                (self._decided / flat).rename(self.records / name)
                moved.append((self.records / name).parent)
        _flush(moved)
        shutil.rmtree(self._decided)
