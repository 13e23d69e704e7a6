"""Parses a CSV, Excel, JSON Lines or Parquet file into Arrow columns, and keeps each row's place."""

import csv
import datetime
import io
import json
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from validation.portable.textfile import unique_keys
from validation.readers.spreadsheets import MAX_ROWS
from validation.readers.table_header import (
    DELIMITERS,
    NumberedRow,
    TableHeader,
    find_header,
    has_label_or_id,
    missing_columns,
)
from validation.readers.userfile import checked_archive, decoded
from validation.schema.errors import InputError

MAX_TABLE = 2 << 30  # bytes, also of a workbook once unpacked
MAX_CELLS = 500_000_000
MAX_SHEET_CELLS = 50_000_000
_BLOCK = 1 << 20  # bytes, or cells, that are handled at a time
csv.field_size_limit(16 << 20)  # or a cell with a long document in it would be taken for an open quote


@dataclass(frozen=True)
class ParsedTable:
    names: Sequence[str]
    columns: Sequence[Any] = ()  # Arrow arrays
    lines: Sequence[int] = ()  # where each row stands in the file
    unit: str = "line"
    decimal_comma: bool = False  # the delimiter is the one that goes with it
    format: str = "csv"
    dates: Sequence[str] = ()  # a sheet's columns that hold nothing else


def parse(path: Path, raw: bytes, needs: Sequence[str], sheet: str | None) -> ParsedTable:
    """If the header lacks some of `needs`, only the names may come back."""
    if raw.startswith(b"\x1f\x8b"):
        raise InputError(f"{path} is compressed. Unpack it with gunzip.")
    if raw.startswith(b"PK\x03\x04"):
        return _excel(path, raw, needs, sheet)
    if raw.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{path} is an old or encrypted Excel file. Save it as .xlsx, without a password.")
    if raw.startswith(b"PAR1"):
        return _parquet(path, raw)
    text = _utf8(path, raw)
    if not re.search(rb"\S", text):
        raise InputError(f"{path} is empty. Name a file that has a header and rows.")
    if re.match(rb'\s*(\[\s*)?\{\s*"', text) or path.suffix.lower() in (".json", ".jsonl", ".ndjson"):
        return _json(path, text)
    return _csv(path, text, needs)


def as_text(value: Any) -> str:
    if value is None or value != value:  # NaN
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    if isinstance(value, datetime.date):
        return value.isoformat().removesuffix("T00:00:00")
    return json.dumps(value) if isinstance(value, list | dict) else str(value)


def _utf8(path: Path, raw: bytes) -> bytes:
    if raw.isascii() and b"\0" not in raw:  # which spares a large table two copies
        return raw
    return decoded(raw, path).replace("\ufeff", "").encode()


def _count(text: bytes, character: bytes) -> int:
    """`bytes.count`, several times as fast."""
    if character not in text:
        return 0
    data = np.frombuffer(text, np.uint8)
    blocks = (data[start : start + _BLOCK] for start in range(0, len(data), _BLOCK))
    return sum(int(np.count_nonzero(block == ord(character))) for block in blocks)


def _line_count(text: bytes) -> int:
    return _count(text, b"\n") + (0 if text.endswith(b"\n") else 1)


def _check_size(path: Path, rows: int, columns: int, most: int = MAX_CELLS) -> None:
    """Empty cells count, since a short or compressed file can stand for any number of them."""
    if rows * columns > most:
        raise InputError(f"{path} has more than {most:,} cells. Remove the columns not needed, or split it.")


def _arrow_source(raw: bytes) -> Any:
    """Arrow's threads let go of their input after a read returns. Python's bytes need the interpreter for
    that, which aborts a process that is ending by then. A large file leaves them time, and is not copied."""
    if len(raw) > 16 << 20:
        return pa.BufferReader(raw)
    copy = pa.BufferOutputStream()
    copy.write(raw)
    return pa.BufferReader(copy.getvalue())


def _columns_of(path: Path, width: int, rows: Iterable[NumberedRow]) -> tuple[list[Any], list[int]]:
    """The columns, and the line of each row. A short row is filled with empty cells."""
    lines: list[int] = []
    chunks: list[list[Any]] = [[] for _ in range(width)]
    filled = ((line, cells) for line, cells in rows if any(cells))
    while batch := list(islice(filled, 1 + _BLOCK // (2 * width))):
        for line, cells in batch:
            if len(cells) > width and any(cell.strip() for cell in cells[width:]):
                raise InputError(
                    f"{path}, line {line}: {len(cells)} cells under a header of {width}. "
                    "Put quotes around text that holds the delimiter, or name the extra column."
                )
            cells.extend([""] * (width - len(cells)))
            lines.append(line)
        for at, chunk in enumerate(chunks):
            chunk.append(pa.array([cells[at] for _, cells in batch], pa.string()))
    return [pa.chunked_array(chunk, pa.string()) for chunk in chunks], lines


def _csv(path: Path, text: bytes, needs: Sequence[str]) -> ParsedTable:
    headers = {mark: find_header(_csv_rows(path, text, mark), needs) for mark in DELIMITERS}
    delimiter = max(headers, key=lambda mark: headers[mark].score)
    header = headers[delimiter]
    if not header.names or missing_columns(needs, header.names):
        return ParsedTable(header.names)
    _check_size(path, max(_count(text, b"\n"), _count(text, b"\r")), len(header.names))
    lines: Sequence[int]
    if columns := _regular_csv(text, delimiter, header):
        lines = range(header.line + 1, header.line + 1 + len(columns[0]))
    else:
        rows = _csv_rows(path, text, delimiter, header.line, strict=True)
        columns, lines = _columns_of(path, len(header.names), rows)
    return ParsedTable(header.names, columns, lines, decimal_comma=delimiter == ";")


def _csv_rows(
    path: Path, text: bytes, delimiter: str, skipped: int = 0, *, strict: bool = False
) -> Iterator[NumberedRow]:
    """Unless `strict`, they end quietly where the text cannot be parsed, as with the wrong delimiter."""
    lines = islice(io.TextIOWrapper(io.BytesIO(text), "utf-8", newline=""), skipped, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = skipped
    try:
        for cells in reader:
            line = skipped + reader.line_num
            yield line, cells
    except csv.Error as cause:
        if strict:
            raise InputError(
                f"{path}, line {line + 1}: a quote is not closed, or text follows it. Correct the quotes."
            ) from cause


def _regular_csv(text: bytes, delimiter: str, header: TableHeader) -> Any:
    """Arrow's fast parser, trusted only where each line gave one row: an open quote swallows lines.

    pandas' own parser is several times slower when every cell stays text, and cannot name a row's line.
    """
    from pyarrow import csv as arrow_csv

    body = 0
    for _ in range(header.line):
        body = text.find(b"\n", body) + 1
    quoted = text.find(b'"', body) >= 0
    if quoted and text.find(b' "', body) >= 0:  # Arrow takes a quote after a space for text
        return None
    names = [str(at) for at in range(len(header.names))]
    try:
        table = arrow_csv.read_csv(
            _arrow_source(text),
            arrow_csv.ReadOptions(column_names=names, skip_rows=header.line, block_size=4 * _BLOCK),
            arrow_csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowException:
        return None
    if quoted and header.line + table.num_rows != _line_count(text):
        return None
    return table.columns


def _excel(path: Path, raw: bytes, needs: Sequence[str], title: str | None) -> ParsedTable:
    import openpyxl

    try:
        checked_archive(raw, MAX_TABLE)
    except ValueError as cause:
        raise InputError(f"{path} {cause}. Save it again, as .xlsx or CSV.") from cause
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            sheets = openpyxl.load_workbook(io.BytesIO(raw), read_only=True, data_only=True).worksheets
            named = [sheet for sheet in sheets if title is None or sheet.title.casefold() == title.casefold()]
            if not named:
                raise InputError(f"{path} has no sheet '{title}'. Name one of these: {_titles(sheets)}.")
            return _table_among(path, named, needs)
    except (InputError, MemoryError):
        raise
    except Exception as cause:  # openpyxl lets its parsers' errors through
        raise InputError(f"{path} is not an Excel workbook, or is damaged. Save it as .xlsx.") from cause


def _table_among(path: Path, sheets: Sequence[Any], needs: Sequence[str]) -> ParsedTable:
    headers = {}
    for sheet in sheets:
        rows = ((line, list(map(as_text, cells))) for line, cells in _sheet_rows(path, sheet, 1))
        headers[sheet] = find_header(rows, needs)
    tables = [
        sheet for sheet, (_, _, names) in headers.items() if names and not missing_columns(needs, names)
    ]
    if not needs:  # any sheet fits, but one of notes has no labels or IDs
        tables = [sheet for sheet in tables if has_label_or_id(headers[sheet].names)] or tables
    if len(tables) > 1:
        raise InputError(f"{path} has a table on each of {_titles(tables)}. Name one `sheet`.")
    if not tables:
        return ParsedTable(max(headers.values()).names)
    return _sheet_table(path, tables[0], headers[tables[0]])


def _sheet_table(path: Path, sheet: Any, header: TableHeader) -> ParsedTable:
    width = len(header.names)
    cell_types: list[set[type]] = [set() for _ in header.names]

    def rows() -> Iterator[NumberedRow]:
        for line, cells in _sheet_rows(path, sheet, header.line + 1):
            _check_size(path, line, width, MAX_SHEET_CELLS)
            for types, cell in zip(cell_types, cells, strict=False):
                if cell is not None:
                    types.add(type(cell))
            yield line, [as_text(cell) for cell in cells[:width]]

    columns, lines = _columns_of(path, width, rows())
    dates = [
        name for name, types in zip(header.names, cell_types, strict=True) if types == {datetime.datetime}
    ]
    return ParsedTable(header.names, columns, lines, "row", format="xlsx", dates=dates)


def _sheet_rows(path: Path, sheet: Any, first: int) -> Iterator[tuple[int, Sequence[Any]]]:
    sheet.reset_dimensions()  # some programs record a wrong size, and rows beyond it would be lost
    for line, cells in enumerate(sheet.iter_rows(min_row=first, values_only=True), first):
        if line > MAX_ROWS:
            raise InputError(f"{path} has more than {MAX_ROWS:,} rows. Save it as CSV.")
        yield line, cells


def _titles(sheets: Iterable[Any]) -> str:
    return ", ".join(f"'{sheet.title}'" for sheet in sheets)


def _parquet(path: Path, raw: bytes) -> ParsedTable:
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(_arrow_source(raw))
        _check_size(path, file.metadata.num_rows, file.metadata.num_columns)
        table = file.read()
        table.validate(full=True)  # or text that is not UTF-8 would fail wherever it is first used
    except MemoryError:
        raise
    except (pa.ArrowException, OSError, ValueError) as cause:
        raise InputError(f"{path} is a damaged Parquet file. Copy or write it again.") from cause
    return ParsedTable(table.column_names, table.columns, range(1, len(table) + 1), "row", format="parquet")


def _json(path: Path, text: bytes) -> ParsedTable:
    from pyarrow import json as arrow_json

    try:
        table = arrow_json.read_json(_arrow_source(text))
        if len(table) == _line_count(text):
            return ParsedTable(table.column_names, table.columns, range(1, len(table) + 1), format="json")
    except pa.ArrowException:
        pass  # such as 1 and "1" in one column
    columns: dict[str, list[bytes]] = {}
    lines: list[int] = []
    for line, row in _json_rows(path, text):
        _check_size(path, len(lines), len(columns))
        for name in row:
            if name not in columns:
                columns[name] = [b""] * len(lines)
        for name, cells in columns.items():
            cells.append(as_text(row.get(name)).encode(errors="backslashreplace"))
        lines.append(line)
    arrays = [pa.chunked_array([cells], pa.string()) for cells in columns.values()]
    return ParsedTable(list(columns), arrays, lines, "item" if _is_list(text) else "line", format="json")


def json_objects(path: Path, raw: bytes) -> list[dict[str, Any]]:
    return [row for _, row in _json_rows(path, _utf8(path, raw))]


def _is_list(text: bytes) -> bool:
    return text.lstrip().startswith(b"[")


def _json_rows(path: Path, text: bytes) -> Iterator[tuple[int, dict[str, Any]]]:
    """The objects of a JSON list or of JSON Lines, numbered from 1."""
    decode = json.JSONDecoder(object_pairs_hook=unique_keys).decode
    is_list, number = _is_list(text), 1
    try:
        for number, item in enumerate(decode(text.decode()) if is_list else text.splitlines(), 1):
            if is_list or item.strip():
                row = item if is_list else decode(item.decode())
                if not isinstance(row, dict):
                    raise ValueError("this is not an object")
                yield number, row
    except (ValueError, RecursionError) as cause:
        line = getattr(cause, "lineno", number) if is_list else number
        raise InputError(
            f"{path}, line {line}: {getattr(cause, 'msg', cause)}. Write one JSON object a line."
        ) from cause
