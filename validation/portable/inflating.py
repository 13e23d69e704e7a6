"""Unpacks a recorded column within a limit, since `verify` takes it from records that it cannot trust."""

from __future__ import annotations

import zlib
from collections.abc import Iterator

MAX_PACKED = 200_000_000  # values in a column


def _pieces(data: bytes) -> Iterator[bytes]:
    stream = zlib.decompressobj()
    try:
        for start in range(0, len(data), 1 << 14):  # deflate grows at most a thousandfold
            yield stream.decompress(data[start : start + (1 << 14)])
    except zlib.error as cause:
        raise ValueError("the packed values are damaged") from cause
    if not stream.eof:
        raise ValueError("the packed values are damaged")


def inflated(data: bytes, width: int) -> bytes:
    """Of values that take `width` bytes each. Raises ValueError."""
    room = MAX_PACKED * width
    if not 1 <= width <= 8:
        raise ValueError("the packed values are damaged")
    for piece in _pieces(data) if len(data) * 1032 > room else ():  # measured before any is kept
        room -= len(piece)
        if room < 0:
            raise ValueError(f"a column holds more than {MAX_PACKED:,} values")
    return b"".join(_pieces(data))
