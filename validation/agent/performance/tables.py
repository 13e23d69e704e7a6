"""Reads a recorded trace or a meter's log, as loggers and spreadsheets save them.

A meter's log grows on the target, where the controller's table reader and its libraries are absent.
"""

from __future__ import annotations

import csv
import functools
import math
import re
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from ...portable.cells import name_key
from ...portable.dates import AMBIGUOUS, DateError, dates
from ...portable.errors import NotMeasuredError
from ...portable.numerals import DOUBTFUL, NumeralError, numbers
from ...portable.textfile import read_text

TIME = re.compile(
    r"(.+?)(?:T|,? +)(\d\d?):(\d\d):(\d\d)(?:[.,](\d+))? ?([AP]M)? ?(Z|UTC|[-+]\d\d(?::?\d\d)?)?"
)
NO_TIME = "is neither seconds nor a time such as 2025-03-01T14:30:00.250Z"
SERIAL_DAYS = (40_179, 73_051)  # the years 2010 to 2099
NO_READING = ("", "-", "na", "n/a", "[n/a]", "nan")


@functools.lru_cache(maxsize=1024)
def _day(text: str) -> str:
    """As ISO 8601. A log may span one day only, so other rows cannot settle the order of day and month."""
    try:
        return str(dates([text])[0])
    except DateError as cause:
        if str(cause) == AMBIGUOUS:
            raise ValueError(f"has a date that {AMBIGUOUS}, unlike 2025-03-01") from None
        raise ValueError(NO_TIME) from None


def _timestamp(cell: str) -> float | None:
    """A date and time, which without a zone is the target's local time. None for anything else."""
    if not (match := TIME.fullmatch(cell)):
        return None
    date, hour, minute, second, fraction, half, zone = match.groups("")
    day, hours = _day(date), int(hour)
    if half:
        hours = hours % 12 + (12 if half == "PM" else 0)
    if zone in ("Z", "UTC"):
        zone = "+00:00"
    elif zone:
        zone = f"{zone[:3]}:{zone[3:].lstrip(':') or '00'}"
    try:
        whole = datetime.fromisoformat(f"{day}T{hours:02}:{minute}:{second}{zone}")
        return whole.timestamp() + float(f"0.{fraction}0")
    except (ValueError, OverflowError):
        raise ValueError(NO_TIME) from None


def read_timed(
    path: Path, name: str, columns: Sequence[str], growing: bool = False
) -> list[tuple[float, ...]]:
    """The named columns, a time and any watts, in order of time. Cells never enter a message.

    A `growing` file is being written: its unfinished line, and a line without a reading, are left out.
    """
    lines = read_text(path, name, growing).split("\n")
    if growing:
        del lines[-1]
    cells_by_line: list[dict[int, str]] = [{} for _ in columns]
    try:
        header, delimiter, names = _header(lines, name, columns)
        places = [names.index(name_key(column)) for column in columns]
        for line, row in enumerate(csv.reader(lines[header + 1 :], delimiter=delimiter), header + 2):
            if any(cell.strip() for cell in row[len(names) :]):
                raise NotMeasuredError(
                    f"{name}, line {line} has more cells than the header. Write numbers with a decimal point."
                )
            cells = [row[place].strip() if place < len(row) else "" for place in places]
            if any(cell.strip() for cell in row) and not (growing and cells[-1].lower() in NO_READING):
                for column, cell in zip(cells_by_line, cells):
                    column[line] = cell
    except csv.Error as cause:
        raise NotMeasuredError(f"{name} is not a table of text. Save it as CSV.") from cause
    values = [
        _values(cells, at == 0, delimiter == ";", name, columns[at]) for at, cells in enumerate(cells_by_line)
    ]
    return sorted(zip(*values))


def _header(lines: list[str], name: str, columns: Sequence[str]) -> tuple[int, str, list[str]]:
    wanted = [name_key(column) for column in columns]
    for at, line in enumerate(lines[:100]):
        for delimiter in sorted(",;\t|", key=line.count, reverse=True):
            cells = [name_key(cell) for cell in next(csv.reader([line], delimiter=delimiter), [])]
            if all(cells.count(column) == 1 for column in wanted):
                return at, delimiter, cells
    raise NotMeasuredError(
        f"{name} has no header with {' and '.join(map(repr, columns))}, once each. "
        "Save it as CSV, and name its columns in the protocol."
    )


def _values(cells: dict[int, str], is_time: bool, semicolons: bool, name: str, column: str) -> list[float]:
    """A column, by line. It is read as a whole, since one cell can settle another's decimal mark."""

    def refusal(line: int, problem: object) -> NotMeasuredError:
        return NotMeasuredError(f"{name}, line {line}: '{column}' {problem}")

    values = {}
    for line, cell in cells.items() if is_time else ():
        try:
            if (time := _timestamp(cell)) is not None:
                values[line] = time
        except ValueError as cause:
            raise refusal(line, f"{cause}. Correct it.") from cause
    lines = [line for line in cells if line not in values]
    texts = [cells[line] if is_time else cells[line].removesuffix("W") for line in lines]  # as nvidia-smi's
    try:
        values.update(zip(lines, numbers(texts, semicolons)))
    except NumeralError as cause:
        timelike = is_time and not re.fullmatch(r"[-+\d.,]+", texts[cause.at])
        raise refusal(lines[cause.at], f"{NO_TIME}. Correct it." if timelike else cause) from cause
    if endless := [line for line in lines if not math.isfinite(values[line])]:
        raise refusal(endless[0], DOUBTFUL)
    if is_time and _are_serial_dates([values[line] for line in lines]):
        raise refusal(lines[0], "holds days as a spreadsheet counts them. Save it as dates with seconds.")
    return [values[line] for line in cells]


def _are_serial_dates(times: Sequence[float]) -> bool:
    """Up to a week of days. As seconds, they would span too little to be a trace or a log."""
    first, last = min(times, default=0), max(times, default=0)
    return SERIAL_DAYS[0] <= first < last <= SERIAL_DAYS[1] and last - first < 7
