"""The one reader of users' tables. A cell is text until a caller asks for a number or a date.

Importing this loads Arrow, so do it inside the function that needs it.
"""

import datetime
import re
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from validation.portable import numerals
from validation.portable.cells import EMPTY, NO_NUMBER, name_key
from validation.readers.table_formats import MAX_TABLE, Found, as_text, parse
from validation.readers.userfile import read_bytes
from validation.schema.base import sha256
from validation.schema.errors import InputError, suggest

Array = Any


class NoColumnError(InputError):
    pass


@dataclass(frozen=True)
class DataTable:
    """A table without its title, empty rows and repeated headers."""

    path: Path
    raw: bytes
    found: Found
    kept: Array = None  # the rows of `found` that remain, if not all
    _codes: dict[str, tuple[Array, list[str]]] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.found.lines if self.kept is None else self.kept)

    def __contains__(self, name: str) -> bool:
        return name_key(name) in map(name_key, self.found.names)

    @property
    def names(self) -> list[str]:
        return [name.strip() for name in self.found.names if name.strip()]

    @property
    def sha256(self) -> str:
        return sha256(self.raw)

    def only(self, rows: Array) -> "DataTable":
        return replace(self, kept=rows if self.kept is None else self.kept[rows])

    def place(self, *rows: int) -> str:
        """Such as 'line 7' or 'lines 7, 9', as an editor or a spreadsheet counts them."""
        lines = [str(self.found.lines[row if self.kept is None else self.kept[row]]) for row in rows]
        return f"{self.found.unit}{'s' * (len(rows) > 1)} {', '.join(lines)}"

    def error(self, row: int, message: str) -> InputError:
        return InputError(f"{self.path}, {self.place(row)}: {message}")

    def column(self, name: str, *, nested: bool = False) -> Any:
        """As an Arrow array of the file's own type."""
        places = [at for at, own in enumerate(self.found.names) if name_key(own) == name_key(name)]
        if len(places) != 1:
            problem = f"{len(places)} columns named '{name}'. Rename all but one."
            raise InputError(f"{self.path} has {problem}") if places else _lacks(self.path, name, self.names)
        column = self.found.columns[places[0]]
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
        return column if self.kept is None else column.take(self.kept)

    def coded(self, name: str) -> tuple[Array, list[str]]:
        """Each row's index into the column's distinct texts, which keep their stray spaces."""
        if name not in self._codes:
            self._codes[name] = _coded(self.column(name))
        return self._codes[name]

    def code(self, names: Iterable[str]) -> None:
        """Ahead of `coded`, and side by side, since Arrow lets other threads run."""
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(self.coded, set(names)))

    def texts(self, name: str) -> list[str]:
        codes, values = self.coded(name)
        stripped = [value.strip() for value in values]
        return [stripped[code] for code in codes.tolist()]

    def records(self) -> Iterator[dict[str, str]]:
        """Each row, by `name_key`. For small tables."""
        keys = [name_key(name) for name in self.names]
        return (dict(zip(keys, cells, strict=True)) for cells in zip(*map(self.texts, keys), strict=True))

    def numbers(self, name: str) -> Array:
        """NaN where a cell is empty. A decimal comma is understood; a doubtful one is refused."""
        column = self.column(name)
        if not self.found.decimal_comma:
            with suppress(pa.ArrowException):
                return np.asarray(column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))
        codes, values = _coded(column)
        cells = ["nan" if value.strip().casefold() in NO_NUMBER else value for value in values]
        try:
            return np.array(numerals.numbers(cells, self.found.decimal_comma))[codes]
        except numerals.NumeralError as cause:
            row = int(np.argmax(codes == cause.at))
            raise self.error(row, f"'{values[cause.at][:40]}' in '{name}' {cause}") from cause

    def days(self, name: str) -> Array:
        """Ordinals of the dates as written, without their times; 0 where a cell is empty."""
        column = self.column(name)
        if pa.types.is_timestamp(column.type):
            column = column.cast(pa.date32())
        elif is_text(column):
            column = pc.replace_substring_regex(column, r"[T ]\s*\d{1,2}:\d\d.*", "")
        codes, values = _coded(column)
        parts = [re.fullmatch(r"(\d\d?)([/.-])(\d\d?)\2(\d{4})", value.strip()) for value in values]
        orders = {"%d/%m/%Y" for p in parts if p and (p[2] == "." or int(p[1]) > 12)}
        orders |= {"%m/%d/%Y" for p in parts if p and int(p[3]) > 12}
        forms = [
            "%Y/%m/%d",
            "%d/%b/%Y",
            "%d/%B/%Y",
            "%b/%d/%Y",
            "%B/%d/%Y",
            *(orders if len(orders) == 1 else ()),
        ]
        days = [0 if value.strip().casefold() in EMPTY else _day(value, forms) for value in values]
        if None in days:
            code = days.index(None)
            raise self.error(
                int(np.argmax(codes == code)),
                f"'{values[code][:40]}' in '{name}' is not a date, or can be read in two ways. "
                "Write it like 2026-03-31.",
            )
        return np.array(days)[codes]


def _coded(column: Any) -> tuple[Array, list[str]]:
    encoded = pc.dictionary_encode(column, null_encoding="encode").combine_chunks()
    values = encoded.dictionary
    if pa.types.is_float32(values.type):  # 0.1, and not 0.10000000149
        values = values.cast(pa.string())
    try:
        texts = values.to_pylist()
    except (OverflowError, ValueError):  # a date that Python cannot hold
        texts = values.cast(pa.string()).to_pylist()
    return encoded.indices.to_numpy(), [text if type(text) is str else as_text(text) for text in texts]


def _day(text: str, forms: Sequence[str]) -> int | None:
    plain = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1/\2/\3", re.sub(r"[\s,./-]+", "/", text.strip()))
    for form in forms:
        try:
            return datetime.datetime.strptime(plain, form).toordinal()
        except ValueError:
            continue
    return None


def _lacks(path: Path, name: str, names: Sequence[str]) -> InputError:
    shown = ", ".join(own.strip()[:40] for own in names[:30] if own.strip() and own.isprintable())
    remedy = suggest(name, names) or "Add it, or name the right column."
    return NoColumnError(f"{path} has no column '{name}'; it has: {shown or 'no header'}. {remedy}")


def _filler(found: Found) -> Array:
    """Rows in which every cell is blank, or every cell repeats the header."""

    def blank(cells: Any, name: str) -> Any:
        if not is_text(cells):
            return cells.is_null(nan_is_null=True)
        return pc.or_(pc.equal(pc.binary_length(cells), 0), pc.utf8_is_space(cells)).fill_null(True)

    def heading(cells: Any, name: str) -> Any:
        return pc.equal(cells, name).fill_null(False)

    matches: list[Array] = []
    for test in (blank, heading) if all(map(is_text, found.columns)) else (blank,):
        rows = None
        for column, name in zip(found.columns, found.names, strict=True):
            hits = np.flatnonzero(test(column if rows is None else column.take(rows), name).to_numpy())
            rows = hits if rows is None else rows[hits]
            if not len(rows):
                break
        matches.append(rows)
    return np.concatenate(matches)


def is_text(column: Any) -> bool:
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def read_table(path: Path, needs: Sequence[str], sheet: str | None = None) -> DataTable:
    """A CSV, Excel, JSON Lines or Parquet file, whatever its name.

    The header is the row that has `needs` or, with none, the first that names every column.
    """

    def missing(names: Sequence[str]) -> list[str]:
        present = set(map(name_key, names))
        return [name for name in needs if name_key(name) not in present]

    raw = read_bytes(path, MAX_TABLE)
    found = parse(path, raw, missing, sheet)
    if absent := missing(found.names):
        raise _lacks(path, absent[0], found.names)
    rows = DataTable(path, raw, found)
    if len(rows) and len(filler := _filler(found)):
        rows = rows.only(np.delete(np.arange(len(rows)), filler))
    if not len(rows):
        raise InputError(f"{path} has a header and no rows. Name a file that has some.")
    return rows


@dataclass(frozen=True)
class _Places:
    tables: Sequence[DataTable]

    def __len__(self) -> int:
        return sum(map(len, self.tables))

    def __getitem__(self, row: int) -> str:
        for table in self.tables:
            if row < len(table):
                return f"{table.place(row).partition(' ')[2]} of {table.path.name}"
            row -= len(table)
        raise IndexError(row)


def concatenate(tables: Sequence[DataTable]) -> DataTable:
    """Several files as one table. Where a file lacks a column, its cells are empty."""
    if len(tables) == 1:
        return tables[0]
    names = list({name_key(name): name for table in tables for name in table.names}.values())

    def texts(table: DataTable, name: str) -> Any:
        codes, values = table.coded(name) if name in table else (np.zeros(len(table), np.int32), [""])
        return pa.array(values, pa.large_string()).take(codes)

    columns = [pa.chunked_array([texts(table, name) for table in tables]) for name in names]
    lines: Any = _Places(tables)
    commas = all(table.found.decimal_comma for table in tables)
    return DataTable(tables[0].path.parent, b"", Found(names, columns, lines, decimal_comma=commas))
