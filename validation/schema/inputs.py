"""The files that approval freezes."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path, PurePath

from validation.portable.files import path_digest
from validation.schema.base import Digest, Model, Text, later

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
