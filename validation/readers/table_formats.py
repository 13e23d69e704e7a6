"""Finds the table in a CSV, Excel, JSON Lines or Parquet file."""

import csv
import datetime
import io
import json
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from validation.portable.cells import name_key
from validation.readers.spreadsheets import MAX_ROWS
from validation.readers.userfile import checked_archive, decoded
from validation.schema.errors import InputError

Missing = Callable[[Sequence[str]], list[str]]  # the needed columns that a row of names lacks
TITLE_ROWS = 100  # how far down a header may stand
DELIMITERS = ",;\t|"
MAX_TABLE = 2 << 30  # bytes, also of a workbook once unpacked
MAX_CELLS = 500_000_000
MAX_SHEET_CELLS = 50_000_000


@dataclass(frozen=True)
class Found:
    names: Sequence[str]
    columns: Sequence[Any]  # Arrow arrays
    lines: Sequence[int]  # where each row stands in the file
    unit: str = "line"
    decimal_comma: bool = False  # the delimiter is the one that goes with it
    format: str = "csv"
    dates: Sequence[str] = ()  # a sheet's columns that hold nothing else


def parse(path: Path, raw: bytes, missing: Missing, sheet: str | None) -> Found:
    if raw.startswith(b"\x1f\x8b"):
        raise InputError(f"{path} is compressed. Unpack it with gunzip.")
    if raw.startswith(b"PK\x03\x04"):
        return _excel(path, raw, missing, sheet)
    if raw.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{path} is an old or encrypted Excel file. Save it as .xlsx, without a password.")
    if raw.startswith(b"PAR1"):
        return _parquet(path, raw)
    text = _utf8(path, raw)
    if not re.search(rb"\S", text):
        raise InputError(f"{path} is empty. Name a file that has a header and rows.")
    if re.match(rb'\s*(\[\s*)?\{\s*"', text) or path.suffix.lower() in (".json", ".jsonl", ".ndjson"):
        return replace(_json(path, text), format="json")
    return _csv(path, text, missing)


def _utf8(path: Path, raw: bytes) -> bytes:
    plain = raw.isascii() and b"\0" not in raw  # which spares a large table two copies
    return raw if plain else decoded(raw, path).replace("\ufeff", "").encode()


def _check_size(path: Path, rows: int, columns: int, most: int = MAX_CELLS) -> None:
    """Empty cells count, since a short or compressed file can stand for any number of them."""
    if rows * columns > most:
        raise InputError(f"{path} has more than {most:,} cells. Remove the columns not needed, or split it.")


def _source(raw: bytes) -> Any:
    """Arrow's threads let go of their input after a read returns. Python's bytes need the interpreter for
    that, which aborts a process that is ending by then. A large file leaves them time, and is not copied."""
    if len(raw) > 16 << 20:
        return pa.BufferReader(raw)
    copy = pa.BufferOutputStream()
    copy.write(raw)
    return pa.BufferReader(copy.getvalue())


def as_text(value: Any) -> str:
    if value is None or value != value:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    if isinstance(value, datetime.date):
        return value.isoformat().removesuffix("T00:00:00")
    return json.dumps(value) if isinstance(value, list | dict) else str(value)


def _header(
    rows: Iterable[tuple[int, list[str]]], missing: Missing
) -> tuple[tuple[int, int], int, list[str]]:
    """The row most like the header: its likeness, line and names. Stops at one that lacks nothing."""
    best: tuple[tuple[int, int], int, list[str]] = ((-TITLE_ROWS, 0), 0, [])
    if not missing(()):
        return _unknown_header(list(islice(rows, TITLE_ROWS))) or best
    for line, cells in islice(rows, TITLE_ROWS):
        likeness = (-len(missing(cells)), sum(bool(cell.strip()) for cell in cells))
        if likeness[1] and likeness > best[0]:
            best = likeness, line, cells
            if not likeness[0]:
                break
    return best


def _knows(names: Sequence[str]) -> bool:
    return any(name_key(name) in ("label", "id") for name in names)


def _unknown_header(rows: Sequence[tuple[int, list[str]]]) -> tuple[tuple[int, int], int, list[str]] | None:
    """Where no name is known: the first row with a name over each column that most rows fill.

    The first column may hold row numbers, and go unnamed. Its likeness is how well the rows below fit it.
    """
    rows = [(line, cells) for line, cells in rows if any(map(str.strip, cells))]
    filled = Counter(at for _, cells in rows for at, cell in enumerate(cells) if cell.strip())
    usual = {at for at, count in filled.items() if at and 2 * count > len(rows)}
    named = [{at for at, cell in enumerate(cells) if cell.strip()} for _, cells in rows]
    known = [at for at, (_, cells) in enumerate(rows) if len(named[at]) > 1 and _knows(cells)]
    # One word, with rows right below it, heads a column of text and is no title.
    lone = (
        [0] if len(rows) > 1 and rows[1][0] == rows[0][0] + 1 and ",".join(rows[0][1]).isidentifier() else []
    )
    full = [at for at, own in enumerate(named) if usual <= own]
    for at in (*known, *lone, *full):
        line, cells = rows[at]
        fits = not any(any(below[len(cells) :]) for _, below in rows[at + 1 :])
        # A name with a comma in it may be quoted; any other mark shows that this is not the delimiter.
        unsplit = any(mark in cell for cell in cells for mark in DELIMITERS[len(cells) > 1 :])
        return (bool(known) + (fits and len(named[at]) > 1) - unsplit, len(named[at]) * fits), line, cells
    return None


def _from_rows(path: Path, names: list[str], rows: Iterable[tuple[int, list[str]]]) -> tuple[Any, list[int]]:
    width, lines = len(names), list[int]()
    chunks: list[list[Any]] = [[] for _ in names]
    filled = ((line, cells) for line, cells in rows if any(cells))
    while batch := list(islice(filled, 1 + (1 << 19) // width)):
        for line, cells in batch:
            if len(cells) > width and any(cell.strip() for cell in cells[width:]):
                raise InputError(
                    f"{path}, line {line}: {len(cells)} cells under a header of {width}. "
                    "Put quotes around text that holds the delimiter, or name the extra column."
                )
            cells += [""] * (width - len(cells))
            lines.append(line)
        for at, chunk in enumerate(chunks):
            chunk.append(pa.array([cells[at] for _, cells in batch], pa.string()))
    return [pa.chunked_array(chunk, pa.string()) for chunk in chunks], lines


def _records(text: bytes, delimiter: str, skipped: int = 0, *, strict: bool = False) -> Iterator[Any]:
    lines = islice(io.TextIOWrapper(io.BytesIO(text), "utf-8", newline=""), skipped, None)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = skipped
    try:
        for cells in reader:
            line = skipped + reader.line_num
            yield line, cells
    except csv.Error as cause:
        if strict:
            raise csv.Error(line + 1) from cause


def _csv(path: Path, text: bytes, missing: Missing) -> Found:
    headers = {mark: _header(_records(text, mark), missing) for mark in DELIMITERS}
    delimiter = max(headers, key=lambda mark: headers[mark][0])
    _, line, names = headers[delimiter]
    if missing(names) or not names:
        return Found(names, [], [])
    _check_size(path, max(text.count(b"\n"), text.count(b"\r")), len(names))
    if columns := _regular(text, delimiter, line, len(names)):
        lines: Sequence[int] = range(line + 1, line + 1 + len(columns[0]))
    else:
        try:
            columns, lines = _from_rows(path, names, _records(text, delimiter, line, strict=True))
        except csv.Error as cause:
            raise InputError(
                f"{path}, line {cause}: a quote is not closed, or text follows it. Correct the quotes."
            ) from cause
    return Found(names, columns, lines, decimal_comma=delimiter == ";")


def _regular(text: bytes, delimiter: str, skipped: int, width: int) -> Any:
    """Arrow's fast reader, trusted only where each line gave one row: an open quote swallows lines."""
    from pyarrow import csv as arrow_csv

    start = 0
    for _ in range(skipped):
        start = text.find(b"\n", start) + 1
    quoted = text.find(b'"', start) >= 0
    if quoted and text.find(b' "', start) >= 0:
        return None
    names = [str(at) for at in range(width)]
    try:
        table = arrow_csv.read_csv(
            _source(text),
            arrow_csv.ReadOptions(column_names=names, skip_rows=skipped, block_size=1 << 22),
            arrow_csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowException:
        return None
    if quoted and table.num_rows + skipped != text.count(b"\n") + (not text.endswith(b"\n")):
        return None
    return table.columns


def _excel(path: Path, raw: bytes, missing: Missing, wanted: str | None) -> Found:
    import openpyxl

    held: list[set[type]] = []

    def rows(sheet: Any, first: int = 1, width: int = 0) -> Iterator[tuple[int, list[str]]]:
        sheet.reset_dimensions()  # some programs record a wrong size, and rows beyond it would be lost
        for line, cells in enumerate(sheet.iter_rows(min_row=first, values_only=True), first):
            if line > MAX_ROWS:
                raise InputError(f"{path} has more than {MAX_ROWS:,} rows. Save it as CSV.")
            _check_size(path, line, width, MAX_SHEET_CELLS)
            for kinds, cell in zip(held if width else (), cells, strict=False):
                kinds.add(type(cell))
            yield line, [as_text(cell) for cell in cells[: width or None]]

    try:
        checked_archive(raw, MAX_TABLE)
    except ValueError as cause:
        raise InputError(f"{path} {cause}. Save it again, as .xlsx or CSV.") from cause
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            sheets = openpyxl.load_workbook(io.BytesIO(raw), read_only=True, data_only=True).worksheets
            chosen = [s for s in sheets if wanted is None or s.title.casefold() == wanted.casefold()]
            if not chosen:
                raise InputError(f"{path} has no sheet '{wanted}'. It has: {_titles(sheets)}.")
            headers = {sheet: _header(rows(sheet), missing) for sheet in chosen}
            fitting = [sheet for sheet in chosen if headers[sheet][2] and not missing(headers[sheet][2])]
            if not missing(()):  # any sheet fits, but one of notes has no labels or IDs
                fitting = [sheet for sheet in fitting if _knows(headers[sheet][2])] or fitting
            if len(fitting) > 1:
                raise InputError(f"{path} has a table on each of {_titles(fitting)}. Name one `sheet`.")
            if not fitting:
                return Found(max(headers.values())[2], [], [])
            _, line, names = headers[fitting[0]]
            held += [set() for _ in names]
            body = _from_rows(path, names, rows(fitting[0], line + 1, len(names)))
            dates = [
                n for n, own in zip(names, held, strict=True) if own - {type(None)} == {datetime.datetime}
            ]
            return Found(names, *body, unit="row", format="xlsx", dates=dates)
    except (InputError, MemoryError):
        raise
    except Exception as cause:  # openpyxl lets its parsers' errors through
        raise InputError(f"{path} is not an Excel workbook, or is damaged. Save it as .xlsx.") from cause


def _titles(sheets: Iterable[Any]) -> str:
    return ", ".join(f"'{sheet.title}'" for sheet in sheets)


def _parquet(path: Path, raw: bytes) -> Found:
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(_source(raw))
        _check_size(path, file.metadata.num_rows, file.metadata.num_columns)
        table = file.read()
        table.validate(full=True)  # or text that is not UTF-8 would fail wherever it is first used
    except MemoryError:
        raise
    except (pa.ArrowException, OSError, ValueError) as cause:
        raise InputError(f"{path} is a damaged Parquet file. Copy or write it again.") from cause
    return Found(table.column_names, table.columns, range(1, table.num_rows + 1), "row", format="parquet")


def _json(path: Path, text: bytes) -> Found:
    from pyarrow import json as arrow_json

    try:
        table = arrow_json.read_json(_source(text))
        if table.num_rows == text.count(b"\n") + (not text.endswith(b"\n")):
            return Found(table.column_names, table.columns, range(1, table.num_rows + 1))
    except pa.ArrowException:
        pass  # such as 1 and "1" in one column
    listed = text.lstrip().startswith(b"[")
    columns: dict[str, list[str]] = {}
    lines: list[int] = []
    for line, row in _objects(path, text, listed):
        _check_size(path, len(lines), len(columns))
        for name in row.keys() - columns.keys():
            columns[name] = [""] * len(lines)
        for name, cells in columns.items():
            cells.append(as_text(row.get(name)))
        lines.append(line)
    encoded = ([cell.encode(errors="backslashreplace") for cell in cells] for cells in columns.values())
    arrays = [pa.chunked_array([cells], pa.string()) for cells in encoded]
    return Found(list(columns), arrays, lines, "item" if listed else "line")


def json_objects(path: Path, raw: bytes) -> list[dict[str, Any]]:
    text = _utf8(path, raw)
    return [row for _, row in _objects(path, text, text.lstrip().startswith(b"["))]


def _objects(path: Path, text: bytes, listed: bool) -> Iterator[tuple[int, dict[str, Any]]]:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(dict(pairs)) < len(pairs):
            raise ValueError("a key is used twice")
        return dict(pairs)

    decode, line = json.JSONDecoder(object_pairs_hook=unique).decode, 1
    try:
        for line, item in enumerate(decode(text.decode()) if listed else text.splitlines(), 1):
            if listed or item.strip():
                row = item if listed else decode(item.decode())
                if not isinstance(row, dict):
                    raise ValueError("this is not an object")
                yield line, row
    except (ValueError, RecursionError) as cause:
        place = getattr(cause, "lineno", line) if listed else line
        raise InputError(
            f"{path}, line {place}: {getattr(cause, 'msg', cause)}. Write one JSON object a line."
        ) from cause
