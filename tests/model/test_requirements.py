"""Requirements in each form that a site keeps them in."""

import docx
import openpyxl
import pytest

from validation.readers import requirements
from validation.schema.errors import InputError

HEADER = ["Req ID", "Requirement", "GxP risk", "Hazard"]
ROWS = [["URS-01", "Sums are right; ±0 µs.", "High", "A wrong dose"], ["1.10", "It starts.", "low", ""]]
EXPECTED = [("URS-01", "Sums are right; ±0 µs.", "high", "A wrong dose"), ("1.10", "It starts.", "low", "")]
YAML = """\
requirements:
  - {id: URS-01, text: Sums are right; ±0 µs., risk: High, hazard: A wrong dose}
  - {id: 1.10, text: It starts., risk: low}
"""


def as_csv(path, rows, separator=",", encoding="utf-8"):
    path.write_text("".join(separator.join(f'"{cell}"' for cell in row) + "\r\n" for row in rows), encoding)


def as_xlsx(path, rows):
    book = openpyxl.Workbook()
    for row in (["User requirements"], [], *rows):
        book.active.append(row)
    book.save(path)


def as_docx(path, rows):
    document = docx.Document()
    document.add_table(2, 2).cell(0, 0).text = "Revision history"
    table = document.add_table(0, len(rows[0]))
    for number, row in enumerate(rows):
        for cell, text in zip(table.add_row().cells, row, strict=True):
            cell.text = text
        if number == 0:
            cells = table.add_row().cells
            cells[0].merge(cells[-1]).text = "Functions"
    document.save(path)


def read(path, scheme=None):
    return requirements.read(path, scheme or {})


@pytest.mark.parametrize(
    ("suffix", "write"),
    [
        ("yaml", lambda path, rows: path.write_text(YAML, "utf-8")),
        ("csv", as_csv),
        ("csv", lambda path, rows: as_csv(path, rows, ";", "utf-8-sig")),
        ("csv", lambda path, rows: as_csv(path, rows, "\t", "utf-16")),
        ("xlsx", as_xlsx),
        ("docx", as_docx),
    ],
)
def test_every_form_gives_the_same(tmp_path, suffix, write):
    write(tmp_path / f"Requirements.{suffix}", [HEADER, *ROWS])
    assert [(r.id, r.text, r.risk, r.hazard) for r in read(requirements.find(tmp_path))] == EXPECTED


def test_another_scheme_keeps_its_rating(tmp_path):
    as_csv(path := tmp_path / "r.csv", [["ID", "Text", "ASIL"], ["A", "x", "D"], ["B", "y", "qm"]])
    assert [(r.risk, r.rating) for r in read(path)] == [("high", "ASIL D"), ("low", "QM")]
    as_csv(path, [["ID", "Text", "Criticality"], ["A", "x", "class ii"]])
    assert [(r.risk, r.rating) for r in read(path, {"Class II": "high"})] == [("high", "Class II")]


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        ([HEADER, ["A", "x", "severe", ""]], r"r\.\w+, .*: the risk is 'severe'.*risk_scheme"),
        ([HEADER, ["A", "", "low", ""]], "the text is ''"),
        ([HEADER, ["", "No number", "low", ""]], "the id is ''"),
        ([HEADER, ROWS[0], ROWS[0]], "URS-01 is used twice"),
        ([["Name", "Wish"], ["A", "x"]], "column"),
    ],
)
@pytest.mark.parametrize("write", [as_csv, as_xlsx, as_docx])
def test_a_mistake_is_named_with_its_place(tmp_path, write, rows, said):
    write(path := tmp_path / f"r.{write.__name__[3:]}", rows)
    with pytest.raises(InputError, match=said):
        read(path)


def test_tracked_changes_a_broken_file_and_two_files_are_refused(tmp_path):
    as_docx(path := tmp_path / "requirements.docx", [HEADER, *ROWS])
    document = docx.Document(path)
    document.tables[1].cell(2, 1).paragraphs[0]._p.append(docx.oxml.OxmlElement("w:ins"))
    document.save(path)
    with pytest.raises(InputError, match="tracked changes"):
        read(path)
    path.write_text("not Word")
    with pytest.raises(InputError, match="not a Word document"):
        read(path)
    (tmp_path / "requirements.csv").touch()
    with pytest.raises(InputError, match="Keep one"):
        requirements.find(tmp_path)
