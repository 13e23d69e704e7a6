"""Reads a recorded trace or a meter's log, as loggers and spreadsheets save them."""

from __future__ import annotations

import csv
import json
import math
import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from ..context import NotMeasuredError

ISO = re.compile(r"(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(?:[.,](\d+))? ?(Z|[-+]\d\d:?\d\d)?")
NO_READING = ("", "-", "na", "n/a", "nan")
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


def number(cell: str, delimiter: str) -> float:
    # Beside semicolons a comma is a decimal mark. Elsewhere it could as well group thousands.
    text = cell.replace(",", ".") if delimiter == ";" else cell
    if not NUMBER.fullmatch(text) or not math.isfinite(float(text)):
        raise ValueError("is not a plain number, such as 1234.5")
    return float(text)


def moment(cell: str, delimiter: str) -> float:
    """Seconds, or an ISO 8601 time, which without a zone is the target's local time."""
    if found := ISO.fullmatch(cell):
        day, time, fraction, zone = found.groups("")
        zone = zone and ("+00:00" if zone == "Z" else f"{zone[:3]}:{zone[-2:]}")
        return datetime.fromisoformat(f"{day}T{time}{zone}").timestamp() + float(f"0.{fraction}0")
    try:
        return number(cell, delimiter)
    except ValueError:
        raise ValueError("is neither seconds nor a time such as 2025-03-01T14:30:00.250Z") from None


def read_timed(
    path: Path, name: str, columns: Sequence[str], growing: bool = False
) -> list[tuple[float, ...]]:
    """The named columns, of which the first is a time, in order of time. Cells never enter a message.

    A `growing` file is being written: its unfinished line, and a line without a reading, are left out.
    """
    try:
        raw = path.read_bytes()
    except OSError as cause:
        raise NotMeasuredError(f"Cannot read {name} on the target: {cause.strerror}.") from cause
    text = raw.decode(json.detect_encoding(raw), "replace")
    lines = text.splitlines()
    if growing and not text.endswith(("\n", "\r")):
        del lines[-1:]
    try:
        header, delimiter, names = _header(lines, name, columns)
        found, places = [], [names.index(column.strip().casefold()) for column in columns]
        for line, row in enumerate(csv.reader(lines[header + 1 :], delimiter=delimiter), header + 2):
            if any(cell.strip() for cell in row[len(names) :]):
                raise NotMeasuredError(
                    f"{name}, line {line} has more cells than the header. Write numbers with a decimal point."
                )
            cells = [row[place].strip() if place < len(row) else "" for place in places]
            if any(cell.strip() for cell in row) and not (growing and cells[-1].lower() in NO_READING):
                found.append(_values(cells, columns, delimiter, f"{name}, line {line}"))
    except csv.Error as cause:
        raise NotMeasuredError(f"{name} is not a table of text. Save it as CSV.") from cause
    return sorted(found)


def _header(lines: list[str], name: str, columns: Sequence[str]) -> tuple[int, str, list[str]]:
    wanted = [column.strip().casefold() for column in columns]
    for at, line in enumerate(lines[:100]):
        for delimiter in sorted(",;\t|", key=line.count, reverse=True):
            cells = [cell.strip().casefold() for cell in next(csv.reader([line], delimiter=delimiter), [])]
            if all(cells.count(column) == 1 for column in wanted):
                return at, delimiter, cells
    raise NotMeasuredError(
        f"{name} has no header with {' and '.join(map(repr, columns))}, once each. "
        "Save it as CSV, and name its columns in the protocol."
    )


def _values(cells: list[str], columns: Sequence[str], delimiter: str, place: str) -> tuple[float, ...]:
    values: list[float] = []
    for cell, column in zip(cells, columns):
        try:
            values.append((number if values else moment)(cell, delimiter))
        except ValueError as cause:
            raise NotMeasuredError(f"{place}: '{column}' {cause}. Correct it.") from cause
    return tuple(values)
