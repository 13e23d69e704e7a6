"""A column of numbers as people write them."""

from __future__ import annotations

import re
from collections.abc import Sequence

DOUBTFUL = "is not a number, or can be read in two ways. Write it like 1234.5."
_GROUPED = r"[-+]?[1-9]\d{{0,2}}([{0}]\d{{3}})+"
_SPACING = re.compile(r"(?<!\d)[\s'’]+|[\s'’]+(?=\d{3}(?!\d)|\D|$)")  # between digits, only at thousands


class NumeralError(ValueError):
    def __init__(self, at: int) -> None:
        super().__init__(DOUBTFUL)
        self.at = at


def _decimal_comma(texts: Sequence[str]) -> bool | None:
    """From the first number that can be read in only one way."""
    for text in texts:
        if ("." in text or "," in text) and not re.fullmatch(r"[-+]?[1-9]\d{0,2}[.,]\d{3}", text):
            return text.count(".") > 1 or (text.count(",") == 1 and text.rfind(",") > text.rfind("."))
    return None


def _number(text: str, grouping: str) -> float:
    whole, point, fraction = text.removesuffix("%").partition("," if grouping == "." else ".")
    if "_" in text or (grouping in whole and not re.fullmatch(_GROUPED.format(grouping), whole)):
        raise ValueError(text)
    return float(whole.replace(grouping, "") + "." * len(point) + fraction) / (100 if "%" in text else 1)


def numbers(cells: Sequence[str], semicolons: bool) -> list[float]:
    """`semicolons` part the table's cells, as they do where a comma is the decimal mark."""
    texts = [_SPACING.sub("", cell).replace("−", "-") for cell in cells]
    comma = _decimal_comma(texts)
    grouping, parsed = "." if comma or (comma is None and semicolons) else ",", []
    for at, text in enumerate(texts):
        try:
            if comma is None and grouping in text:  # 1.234 among semicolons, or 1,234 elsewhere
                raise ValueError(text)
            parsed.append(_number(text, grouping))
        except ValueError:
            raise NumeralError(at) from None
    return parsed
