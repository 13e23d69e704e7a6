"""What a measurement is given: its device, its files and a scratch folder."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path
from typing import Any


class NotMeasuredError(Exception):
    """The measurement could not begin. The message names the cause and a remedy."""


def file_digest(path: Path) -> str:
    digest = hashlib.sha256()
    buffer = memoryview(bytearray(1 << 18))
    with path.open("rb", buffering=0) as file:
        while size := file.readinto(buffer):
            digest.update(buffer[:size])
    return digest.hexdigest()


def members(folder: Path) -> list[str]:
    """The files that make up a folder's content, without what Python and Git leave in it."""
    found = []
    for parent, folders, files in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if name not in ("__pycache__", ".git")]
        found += [(Path(parent) / name).relative_to(folder).as_posix() for name in files]
    return sorted(found)


def path_digest(path: Path) -> str:
    """SHA-256 of a file; for a folder, of what `sha256sum` prints for its sorted files."""
    if not path.is_dir():
        return file_digest(path)
    listing = "".join(f"{file_digest(path / name)}  {name}\n" for name in members(path))
    return hashlib.sha256(os.fsencode(listing)).hexdigest()


class Context:
    def __init__(self, scratch: Path, inputs: dict[str, Any]) -> None:
        self.scratch = scratch
        self.environ = dict(os.environ)  # as launched, before the agent or a library set anything
        self.device = "cpu"
        self._inputs = inputs
        self._checked: set[str] = set()

    def file(self, name: str) -> Path:
        """The path of a frozen input, whose content has been checked against its hash."""
        frozen = self._inputs[name]
        path = Path(name).expanduser() if frozen["on_target"] else self.scratch / str(frozen["place"])
        if name not in self._checked:
            try:
                found = path_digest(path)
            except OSError as cause:
                raise NotMeasuredError(f"Cannot read {name} on the target: {cause.strerror}.") from cause
            if found != frozen["sha256"]:
                raise NotMeasuredError(
                    f"{name} has SHA-256 {found}, not the protocol's {frozen['sha256']}. "
                    "Restore the file, or revise the protocol."
                )
            self._checked.add(name)
        return path
