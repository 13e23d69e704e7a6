"""Reads a large CSV file in pieces, so that its bytes and its columns are never in memory together."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from validation.readers.table_formats import MAX_TABLE, ParsedTable, parse
from validation.readers.table_reader import DataTable, read_table, table_of
from validation.schema.errors import InputError

PIECE = 16 << 20  # bytes


def _in_pieces(path: Path, needs: Sequence[str]) -> tuple[ParsedTable, str] | None:
    """None unless the header is the first line, and every other line is one row."""
    pieces: list[ParsedTable] = []
    with path.open("rb") as file:
        header = file.readline(PIECE)
        digest = hashlib.sha256(header)
        while body := file.read(PIECE) + file.readline(PIECE):
            digest.update(body)
            if b"\0" in header or body.count(b'"') % 2:  # UTF-16, or a cell that goes on in the next piece
                return None
            try:
                piece = parse(path, header + body, needs, None)
            except InputError:
                return None  # reading it whole names the right line
            rows = body.count(b"\n") + (not body.endswith(b"\n"))
            pieces.append(piece)
            if piece.format != "csv" or len(piece.lines) != rows or piece.names != pieces[0].names:
                return None
    columns = [
        pa.chunked_array([chunk for part in parts for chunk in part.chunks])
        for parts in zip(*(piece.columns for piece in pieces), strict=True)
    ]
    lines = range(2, 2 + sum(len(piece.lines) for piece in pieces))
    return (replace(pieces[0], columns=columns, lines=lines), digest.hexdigest()) if pieces else None


def read_large_table(path: Path, needs: Sequence[str]) -> tuple[DataTable, str]:
    """As `read_table`, without the file's bytes, and with their SHA-256."""
    large = (
        path.suffix.lower() in (".csv", ".tsv")
        and path.is_file()
        and 4 * PIECE < path.stat().st_size <= MAX_TABLE
    )
    if large and (read := _in_pieces(path, needs)):
        return table_of(path, None, read[0]), read[1]
    table = read_table(path, needs)
    return table.without_bytes(), table.sha256
