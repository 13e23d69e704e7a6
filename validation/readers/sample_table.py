"""A user's table of samples, as the agent gets it: the target has none of the readers.

Importing this loads Arrow.
"""

import functools
import json
import math
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from validation.portable.cells import NO_NUMBER, name_key
from validation.readers.table_formats import as_text, json_objects
from validation.readers.table_reader import DataTable, is_text, read_table
from validation.schema.encoding import stated
from validation.schema.errors import InputError
from validation.schema.inputs import Input

# With no leading zero, which marks a code such as 00123.
_NUMBER = re.compile(
    r"[-+−]?(?!0\d)(\d+([.,]\d*)?|[.,]\d+|\d{1,3}(?P<mark>[.,\s'’])\d{3}((?P=mark)\d{3})*([.,]\d+)?)"
    r"([eE][-+]?\d+)?\s?%?|[-+]?inf"
)
_ROW_NUMBERS = re.compile(r"Unnamed: \d+|__index_level_\d+__")  # as pandas saves them


def _typed(rows: DataTable, name: str) -> list[Any]:
    """A column of text as what it spells: numbers or truth values if every cell is one, or else text."""
    plain = pc.match_substring_regex(
        column := rows.column(name), r"^-?(0|[1-9][0-9]*)\.[0-9]+([eE][-+]?[0-9]+)?$"
    )
    if name_key(name) != "id" and not rows.found.decimal_comma and pc.all(plain).as_py():
        return list(column.cast(pa.float64()).to_pylist())  # the usual case, and much the quickest
    rows = replace(rows)  # which forgets the texts of the columns before
    codes, texts = rows.coded(name)
    texts = [text.strip().replace("\r\n", "\n") for text in texts]
    filled = [text for text in texts if text.casefold() not in NO_NUMBER]
    values: list[Any] = texts
    if filled and name_key(name) != "id":
        if all(text.casefold() in ("true", "false") for text in filled):
            values = [{"true": True, "false": False}.get(text.casefold()) for text in texts]
        elif all(map(_NUMBER.fullmatch, filled)):
            if not all(text.isdecimal() or (text[0] in "+-" and text[1:].isdecimal()) for text in filled):
                return list(rows.numbers(name).tolist())
            values = [math.nan if text.casefold() in NO_NUMBER else int(text) for text in texts]
    return [values[code] for code in codes.tolist()]


def _values(rows: DataTable, name: str) -> list[Any]:
    """Parquet states each column's type."""
    column = rows.column(name, nested=True)
    if rows.found.format != "parquet" and is_text(column):
        return _typed(rows, name)
    if pa.types.is_decimal(column.type):
        column = column.cast(pa.float64())
    numeric = pa.types.is_floating(column.type) or pa.types.is_integer(column.type)
    return [math.nan if numeric and value is None else value for value in column.to_pylist()]


def _line(value: object) -> bytes:
    return json.dumps(value, default=as_text, separators=(",", ":")).encode() + b"\n"


def prepared(path: Path, frozen: Input, needs: tuple[str, ...] = ()) -> bytes:
    """A line of JSON that describes the table, then a line for each column. Raises InputError."""
    table, names = _prepared(path, frozen, stated(path))
    for name in needs:
        if name_key(name) not in map(name_key, names):
            raise InputError(f"{path} has no column '{name}'; it has: {', '.join(names)}. Name one of those.")
    return table


@functools.lru_cache(maxsize=2)
def _prepared(path: Path, frozen: Input, encoding: str | None) -> tuple[bytes, list[str]]:
    """The `encoding` only tells the cache that the same bytes may now be other text."""
    rows = read_table(path, (), frozen.sheet)
    if rows.sha256 != frozen.sha256:
        raise InputError(f"{path} changed while it was in use. Restore it, and try again.")
    names = [name for name in rows.names if not _ROW_NUMBERS.fullmatch(name)]
    if not names or any(re.fullmatch(r"-?\d+[.,]\d+", name) for name in names):
        raise InputError(f"{path} has no header. Name its columns in the first row.")
    kept = range(len(rows)) if rows.kept is None else rows.kept.tolist()
    about = {
        "names": names,
        "format": rows.found.format,
        "unit": rows.found.unit,
        "dates": [name.strip() for name in rows.found.dates],
        "lines": [rows.found.lines[row] for row in kept],
    }
    if rows.found.format == "json":  # Arrow would turn some of its texts into dates
        objects = json_objects(path, rows.raw)
        keys = {key.strip(): key for key in rows.found.names}
        columns = ([objects[row].get(keys[name]) for row in kept] for name in names)
    else:
        columns = (_values(rows, name) for name in names)
    return b"".join([_line(about), *map(_line, columns)]), names
