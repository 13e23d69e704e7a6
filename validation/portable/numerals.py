"""A column of numbers as people write them."""

from __future__ import annotations

import re
from collections.abc import Sequence

DOUBTFUL = "is not a number, or can be read in two ways. Write it like 1234.5."
_GROUPED = r"[-+]?[1-9]\d{{0,2}}([{0}]\d{{3}})+"
_AMBIGUOUS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_SPACING = re.compile(r"(?<!\d)[\s'’]+|[\s'’]+(?=\d{3}(?!\d)|\D|$)")  # between digits, only at thousands


class NumeralError(ValueError):
    def __init__(self, at: int) -> None:
        super().__init__(DOUBTFUL)
        self.at = at


def _decimal_mark(texts: Sequence[str]) -> str | None:
    """From the first number that can be read in only one way."""
    for text in texts:
        if ("." in text or "," in text) and not _AMBIGUOUS.fullmatch(text):
            points_group_thousands = text.count(".") > 1
            one_comma_comes_last = text.count(",") == 1 and text.rfind(",") > text.rfind(".")
            return "," if points_group_thousands or one_comma_comes_last else "."
    return None


def _number(text: str, decimal_mark: str, thousands_mark: str) -> float:
    whole, mark, fraction = text.removesuffix("%").partition(decimal_mark)
    if "_" in text or (thousands_mark in whole and not re.fullmatch(_GROUPED.format(thousands_mark), whole)):
        raise ValueError(text)
    digits = whole.replace(thousands_mark, "")
    number = float(f"{digits}.{fraction}" if mark else digits)
    return number / 100 if text.endswith("%") else number


def numbers(cells: Sequence[str], semicolons: bool) -> list[float]:
    """`semicolons` part the table's cells, as they do where a comma is the decimal mark."""
    texts = [_SPACING.sub("", cell).replace("−", "-") for cell in cells]
    evident_mark = _decimal_mark(texts)
    decimal_mark = evident_mark or ("," if semicolons else ".")
    thousands_mark = "." if decimal_mark == "," else ","
    values = []
    for at, text in enumerate(texts):
        if not evident_mark and thousands_mark in text:  # 1.234 among semicolons, or 1,234 elsewhere
            raise NumeralError(at)
        try:
            values.append(_number(text, decimal_mark, thousands_mark))
        except ValueError:
            raise NumeralError(at) from None
    return values
