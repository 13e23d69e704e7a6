"""Hashes a file that a protocol names."""

from collections.abc import Callable
from pathlib import Path

from validation.portable.files import path_digest
from validation.schema.inputs import DataSet, FileRef, Input, OnTarget, is_table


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
        from validation.readers.sample_table import prepared

        prepared(path, found, data.columns)
    return found
