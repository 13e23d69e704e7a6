"""Samples' IDs in a table: hashed for speed and privacy, so that duplicates can be named."""

import contextlib
import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from validation.portable.packing import mixed
from validation.readers.table_reader import DataTable
from validation.schema.errors import InputError
from validation.stats.tally import Array

BATCH, MAX_BYTES = 1 << 16, 2048


def _normalised(ids: Any) -> Any:
    """Without stray spaces or a spreadsheet's `.0`. Few tables need that, and the bytes tell quickly."""
    _, offsets, content = ids.buffers()
    bounds = np.frombuffer(offsets, np.int32)[ids.offset : ids.offset + len(ids) + 1]
    data = np.frombuffer(content or b"", np.int8)[bounds[0] : bounds[-1]]
    # As signed bytes, those beyond ASCII are below the space too.
    may_have_spaces = len(data) < 2 or data.min() <= ord(" ")
    if may_have_spaces:
        ids = pc.utf8_trim_whitespace(ids)
    else:
        last_but_one = data[bounds[1:] - bounds[0] - 2]
        if not np.isin(last_but_one, list(b".,")).any():
            return ids
    return pc.replace_substring_regex(ids, r"^(-?\d+)[.,]0$", r"\1")


def _as_text(ids: Any) -> Any:
    if pa.types.is_floating(ids.type):
        ids = pc.if_else(pc.is_nan(ids), None, ids)
        with contextlib.suppress(pa.ArrowInvalid):  # some have fractions
            ids = ids.cast(pa.int64())
    return _normalised(ids.cast(pa.string()).fill_null(""))


def _hash_column(table: DataTable, name: str) -> Array:
    """64 bits an ID, and 0 for none. Records hold digests of these, so the method must never change."""
    column = table.column(name)
    hashes = np.empty(len(column), np.uint64)

    def hash_batch(start: int) -> None:
        ids = _as_text(column.slice(start, BATCH).combine_chunks())
        lengths = pc.binary_length(ids).to_numpy()
        if lengths.max() > MAX_BYTES:
            problem = f"'{name}' is over {MAX_BYTES:,} bytes, too long for an ID. Name another column."
            raise table.error(start + lengths.argmax(), problem)
        # Each ID is padded with zeros to a row of 64-bit words, which are mixed in one by one.
        width = max(1, math.ceil(lengths.max() / 8))
        padded = pc.ascii_rpad(ids, 8 * width, "\0").buffers()[2]
        first, *others = np.frombuffer(padded, "<u8", len(ids) * width).reshape(-1, width).T
        batch = mixed(first)
        for word in others:
            batch = np.where(word != 0, mixed(batch ^ word), batch)
        hashes[start : start + BATCH] = batch

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(hash_batch, range(0, len(column), BATCH)))
    return hashes


def hashed(table: DataTable, names: Sequence[str]) -> Array:
    """An ID may take several columns."""
    hashes = _hash_column(table, names[0])
    for name in names[1:]:
        hashes = mixed(mixed(hashes) ^ _hash_column(table, name))
    return hashes


def repeated(hashes: Array) -> Array:
    """The rows whose ID another row has too."""
    ordered = np.sort(hashes)
    twice = ordered[1:][ordered[1:] == ordered[:-1]]
    twice = twice[twice != 0]
    if not len(twice):
        return np.zeros(0, np.intp)
    return np.flatnonzero(pd.Index(hashes).isin(twice))


def copies(table: DataTable, rows: Array, hashes: Array) -> tuple[Array, Array]:
    """Of `rows`: those that copy an earlier one in every cell, and those whose ID is still not unique."""
    suspects, columns = table.only(rows), [hashes[rows]]
    for name in suspects.names:
        with contextlib.suppress(InputError):  # a column of lists
            columns.append(suspects.coded(name)[0])
    is_copy = pd.DataFrame(dict(enumerate(columns))).duplicated().to_numpy()
    distinct = rows[~is_copy]
    return rows[is_copy], distinct[repeated(hashes[distinct])]
