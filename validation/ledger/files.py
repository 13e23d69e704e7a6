"""Where records are read from: a folder or a ZIP archive. Neither is trusted."""

import functools
import os
import zipfile
import zlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Protocol

from validation.schema.errors import DamagedError, InputError

MAX_FILE = 256 << 20
MAX_ARCHIVE = 64 << 30


class Files(Protocol):
    def names(self, folder: str = "") -> list[str]:
        """Every file under `folder`, as a path from the top with forward slashes."""

    def read(self, name: str) -> bytes:
        """Raises FileNotFoundError for a missing file, and DamagedError for an unreadable one."""


def evidence_path(digest: str) -> str:
    return f"evidence/{digest[:2]}/{digest}"


@dataclass(frozen=True)
class Folder:
    path: Path

    def names(self, folder: str = "") -> list[str]:
        paths = []
        try:
            with os.scandir(self.path / folder) as listing:
                for item in listing:
                    name = f"{folder}/{item.name}" if folder else item.name
                    paths += self.names(name) if item.is_dir(follow_symlinks=False) else [name]
        except (FileNotFoundError, NotADirectoryError):
            pass
        return paths

    def read(self, name: str) -> bytes:
        # Non-blocking, so that a pipe in place of a file cannot hang a verifier.
        flags = os.O_RDONLY | sum(getattr(os, flag, 0) for flag in ("O_NONBLOCK", "O_NOFOLLOW", "O_BINARY"))
        try:
            with os.fdopen(os.open(f"{self.path}/{name}", flags), "rb", buffering=0) as file:
                if (size := os.fstat(file.fileno()).st_size) > MAX_FILE:
                    raise DamagedError(f"{name} is larger than {MAX_FILE >> 20} MiB.")
                return file.readall() if size else b""
        except FileNotFoundError:
            raise
        except OSError as cause:
            raise DamagedError(f"{name} cannot be read as a plain file: {cause.strerror}.") from cause


class Archive:
    """The files under `prefix` in a ZIP archive."""

    def __init__(self, path: Path, prefix: str = "") -> None:
        self.path, self.prefix = path, prefix
        try:
            # Small ones are read whole, so that Windows lets the file be replaced afterwards.
            self._zip = zipfile.ZipFile(
                BytesIO(path.read_bytes()) if path.stat().st_size < MAX_FILE else path
            )
        except OSError as cause:
            raise InputError(f"Cannot read {path}: {cause.strerror}. Check the path.") from cause
        except (zipfile.BadZipFile, NotImplementedError, ValueError) as cause:
            raise DamagedError(f"{path} is not a ZIP archive, or is damaged. Ask for it again.") from cause
        members = [member for member in self._zip.infolist() if not member.filename.endswith("/")]
        self._names = [member.filename for member in members]
        if twice := [name for name, count in Counter(self._names).items() if count > 1]:
            raise DamagedError(f"{path} holds {twice[0]} twice.")
        if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
            raise DamagedError(f"{path} is packed by a method that has no bound. Pack it as plain ZIP.")
        sizes = [member.file_size for member in members]
        if max(sizes, default=0) > MAX_FILE or sum(sizes) > MAX_ARCHIVE:
            raise DamagedError(f"{path} unpacks to more than any real package.")

    def __reduce__(self) -> tuple[object, ...]:
        return _reopened, (self.path, self.prefix)

    def names(self, folder: str = "") -> list[str]:
        start = self.prefix + (f"{folder}/" if folder else "")
        return [name.removeprefix(self.prefix) for name in self._names if name.startswith(start)]

    def read(self, name: str) -> bytes:
        try:
            with self._zip.open(self.prefix + name) as file:
                return file.read(MAX_FILE)
        except KeyError as cause:
            raise FileNotFoundError(name) from cause
        except (
            zipfile.BadZipFile,
            zlib.error,
            EOFError,
            NotImplementedError,
            RuntimeError,
            OSError,
            ValueError,
        ) as cause:
            raise DamagedError(f"{name} is damaged in {self.path}.") from cause


@functools.lru_cache(maxsize=1)
def _reopened(path: Path, prefix: str) -> Archive:
    """In a process that helps to verify it."""
    return Archive(path, prefix)


@dataclass(frozen=True)
class Overlay:
    """Files in memory on top of others."""

    top: Mapping[str, bytes]
    below: Files

    def names(self, folder: str = "") -> list[str]:
        start = f"{folder}/" if folder else ""
        return list({*self.below.names(folder), *(name for name in self.top if name.startswith(start))})

    def read(self, name: str) -> bytes:
        return self.top[name] if name in self.top else self.below.read(name)
