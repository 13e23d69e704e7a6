"""Samples' IDs in a table: hashed for speed and privacy, with duplicates found and named."""

import contextlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from validation.portable.packing import mixed
from validation.readers.table_reader import DataTable
from validation.schema.errors import InputError
from validation.stats.tally import Array, crossed

BATCH, MAX_BYTES = 1 << 16, 2048


def _tidied(texts: Any) -> Any:
    """A look at the bytes is much quicker than either repair, and few tables need one."""
    _, offsets, content = texts.buffers()
    ends = np.frombuffer(offsets, np.int32)[texts.offset : texts.offset + len(texts) + 1]
    data = np.frombuffer(content or b"", np.int8)[ends[0] : ends[-1]]
    spaced = data.min(initial=0 if len(data) < 2 else 127) <= ord(" ")  # or not ASCII
    if spaced:
        texts = pc.utf8_trim_whitespace(texts)
    if spaced or np.isin(data[ends[1:] - ends[0] - 2], list(b".,")).any():
        texts = pc.replace_substring_regex(texts, r"^(-?\d+)[.,]0$", r"\1")
    return texts


def _hashed(table: DataTable, name: str) -> Array:
    """64 bits an ID, and 0 for none. Stray spaces and a spreadsheet's `.0` make no difference."""
    column = table.column(name)

    def part(start: int) -> Array:
        texts = column.slice(start, BATCH).combine_chunks()
        if pa.types.is_floating(texts.type):
            texts = pc.if_else(pc.is_nan(texts), None, texts)
            with contextlib.suppress(pa.ArrowInvalid):
                texts = texts.cast(pa.int64())
        texts = _tidied(texts.cast(pa.string()).fill_null(""))
        lengths = pc.binary_length(texts).to_numpy()
        if lengths.max() > MAX_BYTES:
            raise table.error(
                start + lengths.argmax(), f"'{name}' is too long for an ID. Name another column."
            )
        width = max(1, -(-int(lengths.max()) // 8))
        padded = pc.ascii_rpad(texts, 8 * width, "\0").buffers()[2]
        words = np.frombuffer(padded, "<u8", len(texts) * width).reshape(-1, width)
        hashes = mixed(words[:, 0])
        for word in words.T[1:]:
            hashes = np.where(word != 0, mixed(hashes ^ word), hashes)
        return hashes

    with ThreadPoolExecutor(4) as pool:
        return np.concatenate(list(pool.map(part, range(0, len(column), BATCH))))


def hashed(table: DataTable, names: Sequence[str]) -> Array:
    """An ID may take several columns."""
    hashes = _hashed(table, names[0])
    for name in names[1:]:
        hashes = mixed(mixed(hashes) ^ _hashed(table, name))
    return hashes


def repeated(hashes: Array) -> Array:
    """The rows whose ID another row has too."""
    ordered = np.sort(hashes)
    twice = ordered[1:][(ordered[1:] == ordered[:-1]) & (ordered[1:] != 0)]
    if not len(twice):
        return np.zeros(0, np.intp)
    return np.flatnonzero(pc.is_in(hashes, pa.array(twice)).to_numpy(zero_copy_only=False))


def copies(table: DataTable, rows: Array, hashes: Array) -> tuple[Array, Array]:
    """Of `rows`: those that copy an earlier one in every cell, and those whose ID is still not unique."""
    some, columns = table.only(rows), [np.unique(hashes[rows], return_inverse=True)[1]]
    for name in some.names:
        with contextlib.suppress(InputError):  # a column of lists
            columns.append(some.coded(name)[0])
    first = np.unique(crossed(*columns)[0], return_index=True)[1]
    distinct = rows[np.sort(first)]
    return np.delete(rows, first), distinct[repeated(hashes[distinct])]
