"""A workload's samples as the controller reads them, to compare them with training or production data."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from validation.portable.arrays import USUAL_ARRAYS, ArrayFile
from validation.portable.cells import EMPTY, ROW_NUMBERS, name_key
from validation.portable.errors import NotMeasuredError
from validation.portable.files import IMAGES, samples_in
from validation.portable.textfile import text_of
from validation.regression.wording import listed
from validation.schema.errors import InputError
from validation.schema.inputs import is_table
from validation.schema.workload import SampleLayout
from validation.stats.tally import Array

if TYPE_CHECKING:
    from validation.readers.table_reader import DataTable


class ArrayTable:
    """An .npz file. Its arrays of one value a sample read as a table's columns do."""

    def __init__(self, path: Path) -> None:
        try:
            self._file = ArrayFile(path, str(path))
        except NotMeasuredError as cause:
            raise InputError(str(cause)) from cause
        self.path, self.names = path, self._file.names
        self._count: int | None = None

    def __contains__(self, name: str) -> bool:
        return name in self.names

    def array(self, name: str) -> Array:
        """A large one stays on disk, and is read in slices."""
        try:
            array = self._file.array(name, stored=True)
        except NotMeasuredError as cause:
            raise InputError(str(cause)) from cause
        if not array.ndim or not array.size or self._count not in (None, len(array)):
            raise InputError(f"'{name}' in {self.path} has shape {array.shape}. Save one row a sample.")
        self._count = len(array)
        return array

    def _column(self, name: str) -> Array:
        if (array := self.array(name)).size != len(array):
            raise InputError(f"'{name}' in {self.path} has shape {array.shape}. Save one value a sample.")
        return array[:].reshape(-1)

    def numbers(self, name: str) -> Array:
        if (column := self._column(name)).dtype.kind not in "biuf":
            raise InputError(f"'{name}' in {self.path} holds text. Save numbers.")
        return column.astype(np.float64)

    def coded(self, name: str) -> tuple[Array, list[str]]:
        distinct, codes = np.unique(self._column(name), return_inverse=True)
        return codes, list(map(text_of, distinct.tolist()))

    def place(self, *rows: int) -> str:
        return f"row{'s' if len(rows) > 1 else ''} {', '.join(str(row + 1) for row in rows)}"


class SampleFolder:
    """Files that are a sample each, in the order in which the agent takes them."""

    def __init__(self, path: Path, files: Sequence[str] | None = None) -> None:
        self.path, self.files = path, files_in(path) if files is None else files
        if not self.files:
            raise InputError(f"{path} holds no samples. Name a folder that has some.")

    def paths(self) -> list[Path]:
        return [self.path / name for name in self.files]

    @property
    def holds_images(self) -> bool:
        return all(name.lower().endswith(IMAGES) for name in self.files)

    def place(self, *rows: int) -> str:
        return f"file{'s' if len(rows) > 1 else ''} {', '.join(str(row + 1) for row in rows)}"


def files_in(folder: Path) -> list[str]:
    try:
        return samples_in(folder)
    except OSError as cause:
        raise InputError(f"Cannot read {cause.filename}: {cause.strerror}. Check the path.") from cause


def open_samples(path: Path, sheet: str | None = None) -> "DataTable | ArrayTable | SampleFolder":
    from validation.readers.table_reader import read_table

    if path.is_dir():
        return SampleFolder(path)
    return read_table(path, (), sheet).without_bytes() if is_table(path.name) else ArrayTable(path)


def input_names(samples: "DataTable | ArrayTable", layout: SampleLayout) -> list[str]:
    """The columns or arrays that the model is given."""
    if layout.inputs:
        return list(layout.inputs)
    if isinstance(samples, ArrayTable):
        usual = [name for role in ("labels", "reference", "id") for name in USUAL_ARRAYS[role]]
        others = [name for name in samples.names if name not in (*usual, *layout.apart)]
        return others if len(others) == 1 else [name for name in USUAL_ARRAYS["inputs"] if name in others][:1]
    apart = {name_key(name) for name in (*layout.apart, "id", "label" if "label" in samples else "labels")}
    return [name for name in samples.names if name_key(name) not in apart and not ROW_NUMBERS.fullmatch(name)]


def require_columns(samples: "DataTable | ArrayTable", names: Sequence[str], why: str) -> None:
    if absent := [f"'{name}'" for name in names if name not in samples]:
        raise InputError(
            f"{samples.path} has no column {listed(absent, 5)}; it has: {listed(samples.names, 30)}. {why}"
        )


def nested_cells(table: "DataTable", name: str) -> list[Any] | None:
    """The cells of a column of lists or objects. None for any other column."""
    import pyarrow as pa

    column = table.column(name, nested=True)
    return list(column.to_pylist()) if pa.types.is_nested(column.type) else None


def listed_images(table: "DataTable | ArrayTable", name: str) -> list[str] | None:
    """The cells of a column that names an image file in every row that it fills. None for any other."""
    if isinstance(table, ArrayTable) or nested_cells(table, name) is not None:
        return None
    codes, texts = table.coded(name)
    cells = [text.strip() for text in texts]
    named = [cell for cell in cells if cell.casefold() not in EMPTY]
    if not named or not all(cell.lower().endswith(IMAGES) for cell in named):
        return None
    return [cells[code] for code in codes.tolist()]


def images_of(table: "DataTable | ArrayTable", name: str, otherwise: str) -> SampleFolder:
    """The files that a column names, whose names alone show neither a copy nor a drift."""
    if (cells := listed_images(table, name)) is None:
        raise InputError(f"'{name}' in {table.path} does not name image files, as the test data's does.")
    folder = table.path if table.path.is_dir() else table.path.parent
    for row, cell in enumerate(cells):
        if not (folder / cell).is_file():
            raise InputError(
                f"{table.path}, {table.place(row)}: '{name}' names no image that is on this machine. Write "
                "each path in full, or from the table's folder. If the model does not read them, list the "
                f"column under `attributes`. Or {otherwise}."
            )
    return SampleFolder(folder, cells)


def numbers_or_none(table: "DataTable | ArrayTable", name: str) -> Array | None:
    """None unless the column holds numbers, and nothing else. Truth values are categories."""
    if not isinstance(table, ArrayTable) and str(table.column(name).type) == "bool":
        return None
    try:
        numbers = table.numbers(name)
    except InputError:
        return None
    return None if np.isnan(numbers).all() else numbers
