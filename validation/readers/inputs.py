"""Hashes a file that a protocol names."""

from collections.abc import Callable
from pathlib import Path

from validation.portable.files import path_digest
from validation.schema.inputs import DataSet, FileRef, Input, OnTarget, is_table


def frozen_input(ref: FileRef | DataSet, path_of: Callable[[str], Path]) -> Input:
    """Raises ValueError, or InputError for a table that cannot be read."""
    data_set = ref if isinstance(ref, DataSet) else None
    file = ref.ref if isinstance(ref, DataSet) else ref
    if isinstance(file, OnTarget):
        if data_set and is_table(file.on_target):
            raise ValueError(
                f"{file.on_target} is a table, which is read on this machine and not on the target. "
                "Copy it here, and name the copy."
            )
        return Input(name=file.on_target, sha256=file.sha256, on_target=True)
    path = path_of(file)
    samples = data_set is not None and (path.is_dir() or is_table(file))
    try:
        digest = path_digest(path, samples)
    except OSError as cause:
        raise ValueError(
            f"cannot read {cause.filename or path}: {cause.strerror}. Paths start at the folder of the file "
            "that names them."
        ) from cause
    frozen = Input(name=file, sha256=digest, samples=samples, sheet=data_set.sheet if data_set else None)
    if data_set and samples and not path.is_dir():
        from validation.readers.sample_table import prepared

        prepared(path, frozen, data_set.columns)  # so that a bad table is refused before it is approved
    return frozen
