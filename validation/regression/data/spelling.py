"""Decides which spellings are one name: 1 and 1.0, Cat and cat, with or without stray spaces."""

import re
import unicodedata
from decimal import Decimal

from validation.portable.cells import EMPTY

_NUMBER = re.compile(r"[-+]?\d{1,30}([.,]\d{0,30}(e[-+]?\d\d?)?)?", re.ASCII)


def tidy(text: str) -> str:
    if text.startswith(("'=", "'+", "'-", "'@")):  # how a CSV file keeps text from being a formula
        text = text[1:]
    return " ".join(unicodedata.normalize("NFC", text).replace("\ufeff", "").replace("\u200b", "").split())


def key(text: str, exact: bool = False, *, versions: bool = False) -> str:
    """Empty for a missing value. With `versions`, 1.10 is not 1.1."""
    text = tidy(text)
    folded = unicodedata.normalize("NFKC", text).casefold()
    if folded in EMPTY:
        return ""
    if exact:
        return text
    if _NUMBER.fullmatch(folded):
        number = Decimal(folded.replace(",", "."))
        if number == int(number):
            return str(int(number))
        return folded if versions else f"{number:f}".rstrip("0")
    return folded


def natural(name: str) -> list[tuple[int, int, str]]:
    """A sort key that puts 2 before 10."""
    parts = re.findall(r"([0-9]{1,30})|([^0-9]+)", name)
    return [(0, int(digits), digits) if digits else (1, 0, other) for digits, other in parts]
