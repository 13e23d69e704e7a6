"""A column of dates as people write them."""

from __future__ import annotations

import datetime
import re
from collections.abc import Sequence

AMBIGUOUS = "can be read in two ways"
_YEAR_LAST = re.compile(r"(\d\d?)([/.-])(\d\d?)\2(\d{4})")
_DAY_FIRST, _MONTH_FIRST = "%d/%m/%Y", "%m/%d/%Y"
_UNAMBIGUOUS = ("%Y/%m/%d", "%d/%b/%Y", "%d/%B/%Y", "%b/%d/%Y", "%B/%d/%Y")


class DateError(ValueError):
    def __init__(self, at: int, problem: str) -> None:
        super().__init__(problem)
        self.at = at


def _orders_shown(texts: Sequence[str]) -> set[str]:
    """A number over 12 is a day, and a date with points starts with its day."""
    orders = set()
    for text in texts:
        if match := _YEAR_LAST.fullmatch(text):
            if match[2] == "." or int(match[1]) > 12:
                orders.add(_DAY_FIRST)
            if int(match[3]) > 12:
                orders.add(_MONTH_FIRST)
    return orders


def _parse(text: str, formats: Sequence[str]) -> datetime.date | None:
    with_slashes = re.sub(r"[\s,./-]+", "/", text)
    with_slashes = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1/\2/\3", with_slashes)
    for date_format in formats:
        try:
            return datetime.datetime.strptime(with_slashes, date_format).date()
        except ValueError:
            continue
    return None


def dates(cells: Sequence[str]) -> list[datetime.date | None]:
    """None for an empty cell. 03/04/2026 is read only if the other cells show one order of day and month."""
    texts = [cell.strip() for cell in cells]
    orders = _orders_shown(texts)
    formats = (*_UNAMBIGUOUS, *orders) if len(orders) == 1 else _UNAMBIGUOUS
    days = []
    for at, text in enumerate(texts):
        day = _parse(text, formats)
        if text and not day:
            day_first, month_first = _parse(text, [_DAY_FIRST]), _parse(text, [_MONTH_FIRST])
            if not (day_first or month_first):
                raise DateError(at, "is not a date")
            if not (day_first and month_first):
                raise DateError(at, "leaves the order of day and month in doubt")
            if day_first != month_first:  # 03/03/2026 is one day in either order
                raise DateError(at, AMBIGUOUS)
            day = day_first
        days.append(day)
    return days
