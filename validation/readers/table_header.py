"""Finds a table's header, which may stand below a title and notes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from validation.portable.cells import name_key

TITLE_ROWS = 100  # how far down a header may stand
DELIMITERS = ",;\t|"
NumberedRow = tuple[int, list[str]]  # its line in the file, and its cells


class TableHeader(NamedTuple):
    score: tuple[int, int]  # the highest wins, among a file's delimiters or a workbook's sheets
    line: int
    names: list[str]


_NO_HEADER = TableHeader((-TITLE_ROWS, 0), 0, [])


def missing_columns(needs: Sequence[str], names: Sequence[str]) -> list[str]:
    present = set(map(name_key, names))
    return [name for name in needs if name_key(name) not in present]


def has_label_or_id(names: Sequence[str]) -> bool:
    return any(name_key(name) in ("label", "id") for name in names)


def find_header(rows: Iterable[NumberedRow], needs: Sequence[str]) -> TableHeader:
    """The first row that has all the names needed, or else the one that comes nearest."""
    top = (row for row in islice(rows, TITLE_ROWS) if _filled(row[1]))
    if not needs:
        return _header_by_shape(list(top))
    best = _NO_HEADER
    for line, cells in top:
        missing = missing_columns(needs, cells)
        header = TableHeader((-len(missing), len(_filled(cells))), line, cells)
        if not missing:
            return header
        if header.score > best.score:
            best = header
    return best


def _filled(cells: Sequence[str]) -> set[int]:
    return {at for at, cell in enumerate(cells) if cell.strip()}


def _header_by_shape(rows: Sequence[NumberedRow]) -> TableHeader:
    """Where no name is known beforehand. Its score is how well the rows below fit it."""
    labelled = [
        at for at, (_, cells) in enumerate(rows) if len(_filled(cells)) > 1 and has_label_or_id(cells)
    ]
    at = labelled[0] if labelled else _first_full_row(rows)
    if at is None:
        return _NO_HEADER
    line, names = rows[at]
    width = len(_filled(names))
    rows_fit = not any(any(cells[len(names) :]) for _, cells in rows[at + 1 :])
    # Among several names, one with a comma may be quoted. Any other mark shows the wrong delimiter.
    marks = DELIMITERS.replace(",", "") if len(names) > 1 else DELIMITERS
    wrong_delimiter = any(mark in name for name in names for mark in marks)
    evidence = int(bool(labelled)) + int(rows_fit and width > 1) - int(wrong_delimiter)
    return TableHeader((evidence, width if rows_fit else 0), line, names)


def _first_full_row(rows: Sequence[NumberedRow]) -> int | None:
    """The first with a name over each column that most rows fill."""
    if len(rows) > 1:
        (line, cells), (next_line, _) = rows[:2]
        if next_line == line + 1 and len(cells) == 1 and cells[0].isidentifier():
            return 0  # one word, with rows right below it, heads a column of text and is no title
    counts = Counter(column for _, cells in rows for column in _filled(cells))
    # The first column may hold row numbers, and go unnamed.
    usual = {column for column, count in counts.items() if column > 0 and 2 * count > len(rows)}
    return next((at for at, (_, cells) in enumerate(rows) if usual <= _filled(cells)), None)
