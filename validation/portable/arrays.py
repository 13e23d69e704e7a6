"""The arrays of an .npz file. Nothing is ever unpickled."""

from __future__ import annotations

import contextlib
import math
import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from .errors import NotMeasuredError

LARGE_BYTES = 32 << 20
USUAL_ARRAYS = {  # what an .npz file of samples calls its parts
    "inputs": ("inputs", "x", "X"),
    "labels": ("labels", "y", "Y", "label"),
    "reference": ("reference",),
    "id": ("id", "ids"),
}


class StoredRows:
    """An array in an open file, of which only the rows asked for come into memory."""

    def __init__(self, file: IO[bytes], start: int, dtype: Any, shape: tuple[int, ...]) -> None:
        self.file, self.start, self.dtype, self.shape = file, start, np.dtype(dtype), shape
        self.ndim, self.size = len(shape), math.prod(shape)
        self._row_bytes = math.prod(shape[1:]) * self.dtype.itemsize

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: Any) -> Any:
        if not isinstance(rows, slice):
            return np.concatenate([self[row : row + 1] for row in rows])
        first, last, _ = rows.indices(len(self))
        block = np.empty((max(last - first, 0), *self.shape[1:]), self.dtype)
        self.file.seek(self.start + first * self._row_bytes)
        if block.size and self.file.readinto(block.reshape(-1).view(np.uint8)) != block.nbytes:  # type: ignore[attr-defined]
            raise ValueError("the array is cut short")
        return block


class ArrayFile:
    def __init__(self, path: Path, name: str) -> None:
        self.path, self.name = path, name
        with self._opened() as file:
            self.names: list[str] = list(file.files)

    @contextlib.contextmanager
    def _opened(self) -> Iterator[Any]:
        try:
            with np.load(self.path, allow_pickle=False) as file:
                yield file
        except MemoryError:
            raise
        except Exception as cause:
            raise NotMeasuredError(
                f"{self.name} is not an .npz file of plain arrays. "
                "Write it with numpy.savez; no pickle is loaded."
            ) from cause

    def array(self, name: str, stored: bool = False) -> Any:
        """With `stored`, a large one stays on disk."""
        if name not in self.names:
            raise NotMeasuredError(f"{self.name} has no array '{name}'; it has {', '.join(self.names)}.")
        with self._opened() as file:
            if stored and file.zip.getinfo(f"{name}.npy").file_size > LARGE_BYTES:
                return _unpacked(file.zip, f"{name}.npy") or file[name]
            return file[name]


def _unpacked(archive: zipfile.ZipFile, member: str) -> StoredRows | None:
    npy: Any = np.lib.format
    with archive.open(member) as source:
        read_header = (
            npy.read_array_header_1_0 if npy.read_magic(source) == (1, 0) else npy.read_array_header_2_0
        )
        shape, by_column, dtype = read_header(source)
        if by_column or dtype.hasobject or not dtype.isnative:
            return None
        copy = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as the rows do
        shutil.copyfileobj(source, copy, 1 << 20)
    if copy.seek(0, os.SEEK_END) != math.prod(shape) * dtype.itemsize:
        raise ValueError("the array is cut short")
    return StoredRows(copy, 0, dtype, shape)
