"""A user's table of samples, as the agent gets it: the target has none of the readers.

Importing this loads Arrow and pandas.
"""

import functools
import json
import math
import re
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from validation.portable.cells import NO_NUMBER, ROW_NUMBERS, name_key
from validation.readers.table_formats import as_text, json_objects
from validation.readers.table_reader import DataTable, factorize, is_text, read_table
from validation.schema.encoding import stated
from validation.schema.errors import InputError
from validation.schema.inputs import Input

# With no leading zero, which marks a code such as 00123.
_NUMBER = re.compile(
    r"[-+−]?(?!0\d)(\d+([.,]\d*)?|[.,]\d+|\d{1,3}(?P<mark>[.,\s'’])\d{3}((?P=mark)\d{3})*([.,]\d+)?)"
    r"([eE][-+]?\d+)?\s?%?|[-+]?inf"
)
_PLAIN_DECIMAL = r"^-?(0|[1-9][0-9]*)\.[0-9]+([eE][-+]?[0-9]+)?$"
_WHOLE_NUMBER = re.compile(r"[-+]?\d+")
_TRUTH_VALUES = {"true": True, "false": False}


def _inferred(table: DataTable, name: str, column: Any) -> list[Any]:
    """A column of text as what it spells: numbers or truth values if every cell is one, or else text."""
    is_id = name_key(name) == "id"
    plain = pc.all(pc.match_substring_regex(column, _PLAIN_DECIMAL)).as_py()
    if plain and not is_id and not table.parsed.decimal_comma:
        return list(column.cast(pa.float64()).to_pylist())  # the usual case, and much the quickest
    codes, texts = factorize(column)
    texts = [text.strip().replace("\r\n", "\n") for text in texts]
    filled = [text for text in texts if text.casefold() not in NO_NUMBER]
    values: list[Any] = texts
    if filled and not is_id:
        if all(text.casefold() in _TRUTH_VALUES for text in filled):
            values = [_TRUTH_VALUES.get(text.casefold()) for text in texts]
        elif all(map(_NUMBER.fullmatch, filled)):
            if not all(map(_WHOLE_NUMBER.fullmatch, filled)):
                return list(table.numbers(name).tolist())
            values = [math.nan if text.casefold() in NO_NUMBER else int(text) for text in texts]
    return [values[code] for code in codes.tolist()]


def _values(table: DataTable, name: str) -> list[Any]:
    """Parquet states each column's type."""
    column = table.column(name, nested=True)
    if table.parsed.format != "parquet" and is_text(column):
        return _inferred(table, name, column)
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
    table = read_table(path, (), frozen.sheet)
    if table.sha256 != frozen.sha256:
        raise InputError(f"{path} changed while it was in use. Restore it, and try again.")
    names = [name for name in table.names if not ROW_NUMBERS.fullmatch(name)]
    if not names or any(re.fullmatch(r"-?\d+[.,]\d+", name) for name in names):
        raise InputError(f"{path} has no header. Name its columns in the first row.")
    parsed, positions = table.parsed, table.positions()
    about = {
        "names": names,
        "format": parsed.format,
        "unit": parsed.unit,
        "dates": [name.strip() for name in parsed.dates],
        "lines": [parsed.lines[at] for at in positions],
    }
    if parsed.format == "json":  # Arrow would turn some of its texts into dates
        objects = json_objects(path, table.raw or b"")
        keys = {key.strip(): key for key in parsed.names}
        columns = ([objects[at].get(keys[name]) for at in positions] for name in names)
    else:
        columns = (_values(table, name) for name in names)
    return b"".join([_line(about), *map(_line, columns)]), names
