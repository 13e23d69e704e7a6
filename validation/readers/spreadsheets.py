"""Writes tables as CSV or Excel, so that no text becomes a formula."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from validation.schema.errors import InputError

MAX_ROWS, MAX_TEXT = 1_048_576, 32_767  # of a sheet and of a cell in Excel


@dataclass(frozen=True)
class Sheet:
    name: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]


@dataclass(frozen=True)
class CellFormula:
    """A cell that a workbook computes. It is the tool's own, and never holds a user's text."""

    text: str
    number_format: str = "0.0000"

    def __str__(self) -> str:
        return "0" * 12  # as wide as its result


def csv_bytes(header: Sequence[str], rows: Iterable[Iterable[object]]) -> bytes:
    """With a byte-order mark, without which Excel misreads UTF-8."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(header)
    writer.writerows([_inert(cell) for cell in row] for row in rows)
    return text.getvalue().encode("utf-8-sig")


def _inert(cell: object) -> object:
    """An apostrophe keeps a spreadsheet from taking text for a formula."""
    if not isinstance(cell, str) or re.fullmatch(r"-[0-9]+(\.[0-9]+)?", cell):
        return cell
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def _xml_text(text: str) -> str:
    """With the characters that XML forbids made visible."""
    forbidden = "[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]"
    return re.sub(forbidden, lambda match: match[0].encode("unicode_escape").decode(), text)


def xlsx_bytes(sheets: Iterable[Sheet]) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    book = Workbook(write_only=True)
    for sheet in sheets:
        if len(sheet.rows) >= MAX_ROWS:
            raise InputError(f"{len(sheet.rows):,} rows are more than Excel holds. Write a .csv file.")
        # Excel allows 31 characters, and openpyxl numbers the names that repeat.
        page = book.create_sheet(re.sub(r"[][\\/*?:'\x00-\x1f]", " ", sheet.name)[:28].strip() or "Table")
        page.freeze_panes = "A2"
        for at, column in enumerate(zip(sheet.header, *sheet.rows[:200], strict=False), 1):
            widest = max(len(f"{cell:.6f}" if isinstance(cell, float) else str(cell)) for cell in column)
            page.column_dimensions[get_column_letter(at)].width = min(widest + 2, 100)
        for number, row in enumerate((sheet.header, *sheet.rows)):
            cells = []
            for value in row:
                plain = value is None or (isinstance(value, int | float) and math.isfinite(value))
                cell = WriteOnlyCell(page, value if plain else _xml_text(str(value))[:MAX_TEXT])  # type: ignore[arg-type]
                if isinstance(value, CellFormula):
                    cell.value, cell.number_format = f"={value.text}", value.number_format
                elif not plain:
                    cell.data_type = "s"  # or openpyxl takes "=…" for a formula, and "#N/A" for an error
                if number == 0:
                    cell.font = Font(bold=True)
                cells.append(cell)
            page.append(cells)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def spreadsheet_bytes(path: Path, sheets: Sequence[Sheet]) -> bytes:
    """In the format that the name asks for. CSV holds only the first sheet."""
    if path.suffix.lower() == ".xlsx":
        return xlsx_bytes(sheets)
    if path.suffix.lower() != ".csv":
        raise InputError(f"Cannot tell the format of {path}. End the name in .xlsx or .csv.")
    return csv_bytes(sheets[0].header, sheets[0].rows)
