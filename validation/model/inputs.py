"""The files that approval freezes."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePath

from validation.agent.files import path_digest
from validation.model.base import Digest, Model, Text, later

CODE = (".py", ".sh", ".R", ".r", ".jl", ".js", ".pl")  # which the records keep whole
TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".parquet", ".pq", ".jsonl", ".ndjson", ".json")


class OnTarget(Model):
    """A file or folder that stays on the target, where it is hashed before use."""

    on_target: Text
    sha256: Digest


FileRef = Text | OnTarget  # text: a path relative to the file that names it


def name_of(ref: FileRef) -> str:
    return ref.on_target if isinstance(ref, OnTarget) else ref


def is_table(name: str) -> bool:
    return PurePath(name).suffix.lower() in TABLES


@dataclass(frozen=True)
class DataSet:
    """A file or folder that is read as samples."""

    ref: FileRef
    sheet: str | None = None
    columns: tuple[str, ...] = ()  # that a table must have


class Input(Model):
    """Code, a model or data, frozen by hash."""

    name: str
    sha256: Digest
    on_target: bool = False
    samples: bool = later(False)  # a table that the controller reads, or a folder less its stray files
    sheet: str | None = later(None)

    def digest_at(self, path: Path) -> str:
        """What `sha256` would be for the content at `path`. Raises OSError."""
        return path_digest(path, self.samples)


Freeze = Callable[[FileRef | DataSet], str]  # hashes a file into the protocol's inputs and returns its name


def frozen_input(ref: FileRef | DataSet, path_of: Callable[[str], Path]) -> Input:
    """Raises ValueError, or InputError for a table that cannot be read."""
    data, file = (ref, ref.ref) if isinstance(ref, DataSet) else (None, ref)
    if isinstance(file, OnTarget):
        if data and is_table(file.on_target):
            raise ValueError(f"{file.on_target} is a table, which is read on this machine. Name it here.")
        return Input(name=file.on_target, sha256=file.sha256, on_target=True)
    path = path_of(file)
    samples = bool(data) and (path.is_dir() or is_table(file))
    try:
        found = Input(
            name=file, sha256=path_digest(path, samples), samples=samples, sheet=data and data.sheet
        )
    except OSError as cause:
        raise ValueError(
            f"cannot read {cause.filename or path}: {cause.strerror}. Paths start at the folder of the file "
            "that names them."
        ) from cause
    if data and samples and not path.is_dir():
        from validation.model.sample_table import prepared

        prepared(path, found, data.columns)
    return found
