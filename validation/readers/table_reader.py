"""The one reader of users' tables. A cell is text until a caller asks for a number or a date.

Importing this loads Arrow and pandas, so do it inside the function that needs it.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from validation.portable import dates, numerals
from validation.portable.cells import EMPTY, NO_NUMBER, name_key
from validation.readers.table_formats import MAX_TABLE, ParsedTable, as_text, parse
from validation.readers.table_header import missing_columns
from validation.readers.userfile import read_bytes
from validation.schema.base import sha256
from validation.schema.errors import InputError, suggest

Array = Any


class NoColumnError(InputError):
    pass


def _no_column(path: Path, name: str, names: Sequence[str]) -> NoColumnError:
    present = ", ".join(other.strip()[:40] for other in names[:30] if other.strip() and other.isprintable())
    remedy = suggest(name, names) or "Add it, or name the right column."
    return NoColumnError(f"{path} has no column '{name}'; it has: {present or 'no header'}. {remedy}")


@dataclass(frozen=True)
class DataTable:
    """A table without its title, empty rows and repeated headers."""

    path: Path
    raw: bytes | None  # the file
    parsed: ParsedTable
    selected: Array = None  # the rows of `parsed` that remain, if not all
    _coded: dict[str, tuple[Array, list[str]]] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.parsed.lines if self.selected is None else self.selected)

    def __contains__(self, name: str) -> bool:
        return name_key(name) in map(name_key, self.parsed.names)

    @property
    def names(self) -> list[str]:
        return [name.strip() for name in self.parsed.names if name.strip()]

    @property
    def sha256(self) -> str:
        assert self.raw is not None, "the bytes were let go"
        return sha256(self.raw)

    def without_bytes(self) -> "DataTable":
        """Which frees nearly half of its memory. Take `sha256` first, if it is needed."""
        return replace(self, raw=None)

    def only(self, rows: Array) -> "DataTable":
        return replace(self, selected=rows if self.selected is None else self.selected[rows])

    def without(self, rows: Array) -> "DataTable":
        return self.only(np.delete(np.arange(len(self)), rows)) if len(rows) else self

    def positions(self) -> Sequence[int]:
        """Of its rows, among all those of the file."""
        return range(len(self)) if self.selected is None else self.selected.tolist()

    def line(self, row: int) -> int:
        return self.parsed.lines[row if self.selected is None else self.selected[row]]

    def place(self, *rows: int) -> str:
        """Such as 'line 7' or 'lines 7, 9', as an editor or a spreadsheet counts them."""
        unit = f"{self.parsed.unit}s" if len(rows) > 1 else self.parsed.unit
        return f"{unit} {', '.join(str(self.line(row)) for row in rows)}"

    def error(self, row: int, message: str) -> InputError:
        return InputError(f"{self.path}, {self.place(row)}: {message}")

    def column(self, name: str, *, nested: bool = False) -> Any:
        """As an Arrow array of the file's own type."""
        places = [at for at, other in enumerate(self.parsed.names) if name_key(other) == name_key(name)]
        if not places:
            raise _no_column(self.path, name, self.names)
        if len(places) > 1:
            raise InputError(f"{self.path} has {len(places)} columns named '{name}'. Rename all but one.")
        column = self.parsed.columns[places[0]]
        if pa.types.is_nested(column.type) and not nested:
            raise InputError(f"{self.path}: '{name}' holds lists or objects. Write one value a cell.")
        if pa.types.is_dictionary(column.type):
            column = column.cast(column.type.value_type)
        if pa.types.is_null(column.type) or "binary" in str(column.type) or "view" in str(column.type):
            try:
                column = column.cast(pa.string())
            except pa.ArrowException as cause:
                raise InputError(
                    f"{self.path}: '{name}' holds bytes that are not text. Write text."
                ) from cause
        return column if self.selected is None else column.take(self.selected)

    def coded(self, name: str) -> tuple[Array, list[str]]:
        """Each row's index into the column's distinct texts, which keep their stray spaces."""
        key = name_key(name)
        if key not in self._coded:
            self._coded[key] = factorize(self.column(name))
        return self._coded[key]

    def texts(self, name: str) -> list[str]:
        codes, distinct = self.coded(name)
        stripped = [text.strip() for text in distinct]
        return [stripped[code] for code in codes.tolist()]

    def records(self) -> Iterator[dict[str, str]]:
        """Each row, by `name_key`. For small tables."""
        keys = [name_key(name) for name in self.names]
        return (dict(zip(keys, cells, strict=True)) for cells in zip(*map(self.texts, keys), strict=True))

    def numbers(self, name: str) -> Array:
        """NaN where a cell is empty. A decimal comma is understood; a doubtful one is refused."""
        column = self.column(name)
        if not self.parsed.decimal_comma:
            with suppress(pa.ArrowException):
                if is_text(column) and pc.any(empty := pc.equal(column, "")).as_py():
                    column = pc.if_else(empty, None, column)
                return np.asarray(column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))
        codes, distinct = factorize(column)
        cells = ["nan" if text.strip().casefold() in NO_NUMBER else text for text in distinct]
        try:
            return np.array(numerals.numbers(cells, self.parsed.decimal_comma))[codes]
        except numerals.NumeralError as cause:
            row = int(np.argmax(codes == cause.at))
            raise self.error(row, f"'{distinct[cause.at][:40]}' in '{name}' {cause}") from cause

    def days(self, name: str) -> Array:
        """Ordinals of the dates as written, without their times; 0 where a cell is empty."""
        column = self.column(name)
        if pa.types.is_timestamp(column.type):
            column = column.cast(pa.date32())
        elif is_text(column):
            column = pc.replace_substring_regex(column, r"[T ]\s*\d{1,2}:\d\d.*", "")
        codes, distinct = factorize(column)
        try:
            days = dates.dates(["" if text.strip().casefold() in EMPTY else text for text in distinct])
        except dates.DateError as cause:
            row = int(np.argmax(codes == cause.at))
            problem = f"'{distinct[cause.at][:40]}' in '{name}' {cause}. Write it like 2026-03-31."
            raise self.error(row, problem) from cause
        return np.array([day.toordinal() if day else 0 for day in days])[codes]


def read_table(path: Path, needs: Sequence[str], sheet: str | None = None) -> DataTable:
    """A CSV, Excel, JSON Lines or Parquet file, whatever its name.

    The header is the row that has `needs` or, with none, the first that names every column.
    """
    raw = read_bytes(path, MAX_TABLE)
    parsed = parse(path, raw, needs, sheet)
    if missing := missing_columns(needs, parsed.names):
        raise _no_column(path, missing[0], parsed.names)
    return table_of(path, raw, parsed)


def table_of(path: Path, raw: bytes | None, parsed: ParsedTable) -> DataTable:
    table = DataTable(path, raw, parsed)
    if len(table):
        table = table.without(_filler_rows(parsed))
    if not len(table):
        raise InputError(f"{path} has a header and no rows. Name a file that has some.")
    return table


def is_text(column: Any) -> bool:
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def factorize(column: Any) -> tuple[Array, list[str]]:
    """Each cell's index into the distinct values, which come as text and in order of appearance."""
    encoded = pc.dictionary_encode(column, null_encoding="encode").combine_chunks()
    codes, distinct = encoded.indices.to_numpy(), encoded.dictionary
    if pa.types.is_float32(distinct.type):  # 0.1, and not 0.10000000149
        distinct = distinct.cast(pa.string())
    try:
        values = distinct.to_pylist()
    except (OverflowError, ValueError):  # a date that Python cannot hold
        values = distinct.cast(pa.string()).to_pylist()
    return codes, [value if type(value) is str else as_text(value) for value in values]


def _filler_rows(parsed: ParsedTable) -> Array:
    """Those in which every cell is blank, or every cell repeats the header."""
    blank = _rows_where_all(parsed, lambda cells, name: _is_blank(cells))
    if not all(map(is_text, parsed.columns)):
        return blank
    headers = _rows_where_all(parsed, lambda cells, name: pc.equal(cells, name).fill_null(False))
    return np.concatenate([blank, headers])


def _is_blank(cells: Any) -> Any:
    if not is_text(cells):
        return cells.is_null(nan_is_null=True)
    return pc.or_(pc.equal(cells, ""), pc.utf8_is_space(cells)).fill_null(True)


def _rows_where_all(parsed: ParsedTable, holds: Callable[[Any, str], Any]) -> Array:
    """Each further column is tested only in the rows that are left."""
    rows = np.flatnonzero(holds(parsed.columns[0], parsed.names[0]).to_numpy())
    for column, name in zip(parsed.columns[1:], parsed.names[1:], strict=True):
        if len(rows):
            rows = rows[holds(column.take(rows), name).to_numpy()]
    return rows


@dataclass(frozen=True)
class _LinesOfFiles:
    """Stands in for line numbers, with such as '7 of a.csv'."""

    tables: Sequence[DataTable]

    def __len__(self) -> int:
        return sum(map(len, self.tables))

    def __getitem__(self, row: int) -> str:
        for table in self.tables:
            if row < len(table):
                return f"{table.line(row)} of {table.path.name}"
            row -= len(table)
        raise IndexError(row)


def concatenate(tables: Sequence[DataTable]) -> DataTable:
    """Several files as one table. Where a file lacks a column, its cells are empty."""
    if len(tables) == 1:
        return tables[0]
    names = list({name_key(name): name for table in tables for name in table.names}.values())

    def texts(table: DataTable, name: str) -> Any:
        codes, distinct = (
            factorize(table.column(name)) if name in table else (np.zeros(len(table), int), [""])
        )
        return pa.array(distinct, pa.large_string()).take(codes)

    columns = [pa.chunked_array([texts(table, name) for table in tables]) for name in names]
    lines: Any = _LinesOfFiles(tables)
    decimal_comma = all(table.parsed.decimal_comma for table in tables)
    return DataTable(
        tables[0].path.parent, None, ParsedTable(names, columns, lines, decimal_comma=decimal_comma)
    )
