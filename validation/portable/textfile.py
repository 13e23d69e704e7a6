"""The one place where users' bytes become text."""

from __future__ import annotations

import codecs
import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from .errors import NotMeasuredError

T = TypeVar("T")
_STRAY = re.compile("[\0\udc80-\udcff]")
_ENDING = re.compile(r"\r\n?|\n")
_STATE = "give --encoding NAME, or put `encoding: NAME` in system.yaml."
stated: str | None = None  # on the target: the encoding that came with the plan


class NotTextError(NotMeasuredError):
    """The message names the line, and quotes none of it."""


def _foreign(raw: bytes) -> bool:
    """Whether it is no UTF-8. With one stray byte, or most words whole, it is damaged UTF-8."""
    text = raw.decode("utf-8", "surrogateescape")
    if not (strays := len(_STRAY.findall(text))):
        return False
    words = re.findall("[^\x01-\x7f]+", text)
    broken = [word for word in words if _STRAY.search(word)]
    return 2 * len(broken) > len(words) and (strays > 1 or len(broken[0]) == 1)


def decode(raw: bytes, name: str, other: str | None, *, growing: bool = False, nuls: bool = False) -> str:
    """Unicode or, if it is none, the `other` encoding that a person stated.

    A `growing` file is being written, so it may end within a character. Without `nuls`, a NUL is no text.
    """
    encoding: str = json.detect_encoding(raw)
    if other and encoding == "utf-8" and _foreign(raw.replace(b"\0", b" ") if nuls else raw):
        encoding = other
    try:
        text = codecs.getincrementaldecoder(encoding)().decode(raw, final=not growing)
    except UnicodeError as cause:
        # utf-8-sig reports a place in the bytes after its mark.
        read = cause.object[: cause.start] if isinstance(cause, UnicodeDecodeError) else b""
        raise _refusal(_place(name, read.decode(encoding, "ignore")), encoding, other) from None
    if not nuls and "\0" in (text.rstrip("\0") if growing else text):
        raise NotTextError(
            f"{_place(name, text.partition(chr(0))[0])}: it holds a NUL character. Remove it or, if the file "
            f"is UTF-16 without a byte-order mark, state utf-16-le: {_STATE}"
        )
    return text


def _place(name: str, before: str) -> str:
    return f"{name}, line {len(_ENDING.split(before))}"


def _refusal(place: str, encoding: str, other: str | None) -> NotTextError:
    if other and encoding != other:
        return NotTextError(
            f"{place}: the file is Unicode but for this line, so {other} would garble it. "
            "Retype the line, and save the file as UTF-8."
        )
    return NotTextError(
        f"{place}: this is not {other or 'Unicode'} text. Save it as UTF-8, or state its encoding, "
        f"such as cp1252 or cp1250: {_STATE}"
    )


def read_text(path: Path, name: str, growing: bool = False) -> str:
    """A file on the target, with every line ending in a line feed."""
    try:
        raw = path.read_bytes()
    except OSError as cause:
        raise NotMeasuredError(f"Cannot read {name} on the target: {cause.strerror}.") from cause
    return re.sub(r"\r\n?", "\n", decode(raw, name, stated, growing=growing))


def text_of(value: Any) -> str:
    """A label or an ID, which NumPy may hold as bytes."""
    return decode(value, "A label or ID in the data", stated) if isinstance(value, bytes) else str(value)


def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """For the JSON decoder, which would keep the last of two values without a word."""
    if len(dict(pairs)) < len(pairs):
        raise ValueError("a key is used twice")
    return dict(pairs)


def json_lines(path: Path, name: str, convert: Callable[[Any, int], T], keys: str) -> Iterator[T]:
    """`convert` takes each line's value and number, and raises ValueError for a wrong one."""
    parse = json.JSONDecoder(object_pairs_hook=unique_keys).decode
    for number, line in enumerate(read_text(path, name).split("\n"), 1):
        try:
            if line.strip():
                yield convert(parse(line.lstrip("\ufeff")), number)
        except (ValueError, RecursionError) as cause:
            raise NotMeasuredError(
                f"{name}, line {number}: {getattr(cause, 'msg', cause)}. "
                f"Write one JSON object a line, with {keys}."
            ) from cause
