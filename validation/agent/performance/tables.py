"""Reads a recorded trace or a meter's log, as loggers and spreadsheets save them."""

from __future__ import annotations

import csv
import math
import re
import unicodedata
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from ...portable.errors import NotMeasuredError
from ...portable.numerals import DOUBTFUL, NumeralError, numbers
from ...portable.textfile import read_text

TIME = re.compile(
    r"(.+?)(?:T|,? +)(\d\d?):(\d\d):(\d\d)(?:[.,](\d+))? ?([AP]M)? ?(Z|UTC|[-+]\d\d(?::?\d\d)?)?"
)
NO_TIME = "is neither seconds nor a time such as 2025-03-01T14:30:00.250Z"
NO_READING = ("", "-", "na", "n/a", "[n/a]", "nan")


def _day(text: str) -> str:
    """As ISO 8601. A log may span one day only, so other rows cannot settle the order of day and month."""
    if match := re.fullmatch(r"(\d{4})([-/.])(\d\d?)\2(\d\d?)", text):
        year, _, month, day = match.groups()
    elif match := re.fullmatch(r"(\d\d?)([-/.])(\d\d?)\2(\d{4})", text):
        day, mark, month, year = match.groups()
        if mark != "." and int(day) <= 12 and int(day) != int(month):
            if int(month) <= 12:
                raise ValueError("has a date that can be read in two ways, unlike 2025-03-01")
            day, month = month, day
    else:
        raise ValueError(NO_TIME)
    return f"{year}-{month:0>2}-{day:0>2}"


def moment(cell: str) -> float | None:
    """A date and time, which without a zone is the target's local time. None for anything else."""
    if not (match := TIME.fullmatch(cell)):
        return None
    day, (_, hour, minute, second, fraction, half, zone) = _day(match[1]), match.groups("")
    hours = int(hour) % 12 + 12 * (half == "PM") if half else int(hour)
    zone = "+00:00" if zone in ("Z", "UTC") else zone and f"{zone[:3]}:{zone[3:].lstrip(':') or '00'}"
    try:
        whole = datetime.fromisoformat(f"{day}T{hours:02}:{minute}:{second}{zone}")
        return whole.timestamp() + float(f"0.{fraction}0")
    except (ValueError, OverflowError):
        raise ValueError(NO_TIME) from None


def _key(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFC", name.strip().casefold()))


def read_timed(
    path: Path, name: str, columns: Sequence[str], growing: bool = False
) -> list[tuple[float, ...]]:
    """The named columns, a time and any watts, in order of time. Cells never enter a message.

    A `growing` file is being written: its unfinished line, and a line without a reading, are left out.
    """
    lines = read_text(path, name, growing).split("\n")
    if growing:
        del lines[-1]
    by_column: list[dict[int, str]] = [{} for _ in columns]
    try:
        header, delimiter, names = _header(lines, name, columns)
        places = [names.index(_key(column)) for column in columns]
        for line, row in enumerate(csv.reader(lines[header + 1 :], delimiter=delimiter), header + 2):
            if any(cell.strip() for cell in row[len(names) :]):
                raise NotMeasuredError(
                    f"{name}, line {line} has more cells than the header. Write numbers with a decimal point."
                )
            cells = [row[place].strip() if place < len(row) else "" for place in places]
            if any(cell.strip() for cell in row) and not (growing and cells[-1].lower() in NO_READING):
                for own, cell in zip(by_column, cells):
                    own[line] = cell
    except csv.Error as cause:
        raise NotMeasuredError(f"{name} is not a table of text. Save it as CSV.") from cause
    read = (_values(own, not at, delimiter == ";", name, columns[at]) for at, own in enumerate(by_column))
    return sorted(zip(*read))


def _header(lines: list[str], name: str, columns: Sequence[str]) -> tuple[int, str, list[str]]:
    wanted = [_key(column) for column in columns]
    for at, line in enumerate(lines[:100]):
        for delimiter in sorted(",;\t|", key=line.count, reverse=True):
            cells = [_key(cell) for cell in next(csv.reader([line], delimiter=delimiter), [])]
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
            if (time := moment(cell)) is not None:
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
    return [values[line] for line in cells]
