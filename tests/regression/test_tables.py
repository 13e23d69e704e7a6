import datetime
import json
import sys
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from validation.readers import table_formats
from validation.readers.spreadsheets import Sheet, csv_bytes, xlsx_bytes
from validation.readers.table_reader import read_table
from validation.schema.errors import InputError

PLAIN = "id,label,size\n1,café,1.5\n2,NA,20\n"
EXPECTED = (["1", "2"], ["café", "NA"], [1.5, 20])
SAVED = {
    "mark and CRLF": PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old Mac": PLAIN.replace("\n", "\r").encode(),
    "UTF-16 with tabs": PLAIN.replace(",", "\t").encode("utf-16"),
    "UTF-32": PLAIN.encode("utf-32"),
    "German Excel": "sep=;\nID;Label;Size\n1;café;1,5\n2;NA;20\n".encode(),
    "title and empty rows": "Results, line 4\n\n,,\nid,label,size\n\n1,café,1.5\n,,\n \n2,NA,20\n\n".encode(),
    "spaces and quotes": ' id , "label", size\n1, "café", 1.5\n2 ,NA , 20'.encode(),
    "two files joined": "\ufeffid,label,size\n1,café,1.5\n\ufeffid,label,size\n2,NA,20\n".encode(),
    "trailing delimiter": "id,label,size\n1,café,1.5,\n2,NA,20,\n".encode(),
    "line break in a cell": 'id,label,size,note\n1,café,1.5,"a\n3,b,4,c"\n2,NA,20,\n'.encode(),
    "mixed JSON Lines": b'{"id":1,"label":"caf\\u00e9","size":1.5}\n\n{"id":"2","label":"NA","size":20}',
    "JSON list": json.dumps(
        [{"id": 1.0, "label": "café", "size": 1.5}, {"id": 2, "label": "NA", "size": 20}], indent=1
    ).encode(),
}


def read(folder, content, needs=("id", "label")):
    (folder / "table").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(folder / "table", needs)


def content(table):
    return table.texts("id"), table.texts("label"), table.numbers("size").tolist()


@pytest.mark.parametrize("form", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, form):
    assert content(read(tmp_path, SAVED[form])) == EXPECTED


def test_excel_and_parquet_read_the_same(tmp_path):
    frame = pd.DataFrame({"id": [1.0, 2.0], "Label": pd.Categorical(["café", "NA"]), "size": [1.5, 20]})
    frame.to_parquet(tmp_path / "t.parquet")
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"About": ["cover"]}).to_excel(book, sheet_name="Cover")
        frame.to_excel(book, sheet_name="Data", startrow=3, startcol=1, index=False)
    for name in ("t.parquet", "t.xlsx"):
        assert content(read_table(tmp_path / name, ["id", "label"])) == EXPECTED
    assert read_table(tmp_path / "t.xlsx", ["id"]).place(1) == "row 6"


def test_of_two_sheets_with_data_none_is_chosen_silently(tmp_path):
    (tmp_path / "t.xlsx").write_bytes(xlsx_bytes(Sheet(name, ["id"], [[name]]) for name in ("May", "June")))
    with pytest.raises(InputError, match="'May', 'June'"):
        read_table(tmp_path / "t.xlsx", ["id"])
    assert read_table(tmp_path / "t.xlsx", ["id"], "june").texts("id") == ["June"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "is empty"),
        ("id,label\n", "no rows"),
        ("id,lable\n1,a\n", "Did you mean 'lable'"),
        ('id,label\n1,a\n2,"b\n3,c\n4,d\n', "line 3: a quote is not closed"),
        ("id,label\n1,a\n\n2,b,c\n", "line 4: 3 cells"),
        ("id,label,LABEL\n1,a,b\n", "2 columns named 'label'"),
        ('{"id":1,"label":"a"}\n{"id":2,"lab', "line 2"),
        ('{"id":1,"label":"a","label":"b"}\n', "a key is used twice"),
        ('{"id":1,"label":[1,2]}\n', "holds lists"),
        (b"PK\x03\x04 cut off", "damaged"),
        (b"PAR1 cut off", "damaged"),
        (b"\xd0\xcf\x11\xe0", "Save it as .xlsx"),
        (bytes(range(256)), "line 1: this is not Unicode text"),
    ],
)
def test_a_bad_table_is_refused_with_its_place(tmp_path, text, said):
    with pytest.raises(InputError, match=said):
        read(tmp_path, text).texts("label")


@pytest.mark.parametrize(
    ("delimiter", "cells", "expected"),
    [
        (";", ["1,234", "2"], [1.234, 2]),
        (";", ["1.234,5", "2.000"], [1234.5, 2000]),
        ("\t", ["1,234", "0,5"], [1.234, 0.5]),
        ("\t", ["1,234", "2.5"], [1234, 2.5]),
        ("\t", ["12 %", "−1e-2"], [0.12, -0.01]),
        ("\t", ["2", "1,234"], "line 3: '1,234'"),
        (";", ["0,5", "2.5"], "line 3: '2.5'"),
        (";", ["1", "many"], "line 3: 'many'"),
    ],
)
def test_numbers_are_read_or_refused_and_never_guessed(tmp_path, delimiter, cells, expected):
    table = read(tmp_path, f"id{delimiter}label\n" + "".join(f"1{delimiter}{cell}\n" for cell in cells))
    if isinstance(expected, str):
        with pytest.raises(InputError, match=expected):
            table.numbers("label")
    else:
        assert table.numbers("label").tolist() == pytest.approx(expected)


def test_dates_are_read_or_refused_and_never_guessed(tmp_path):
    def days(*cells):
        found = read(tmp_path, "id;label\n" + "".join(f"1;{cell}\n" for cell in cells)).days("label")
        return [datetime.date.fromordinal(day).isoformat() for day in found]

    assert set(days("2026-03-04T23:59:00+02:00", "4.3.2026 08:00", "20260304", "4 Mar 2026")) == {
        "2026-03-04"
    }
    assert days("03/04/2026", "03/14/2026") == ["2026-03-04", "2026-03-14"]
    assert days("03/03/2026") == ["2026-03-03"]
    for cells, said in (
        (["03/04/2026"], "line 2: '03/04/2026' in 'label' can be read in two ways"),
        (["03/03/2026", "03/04/2026"], "line 3: '03/04/2026' in 'label' can be read in two ways"),
        (["13/04/2026", "04/13/2026"], "line 2: .* order of day and month"),
        (["2026-02-30"], "line 2: .* is not a date"),
    ):
        with pytest.raises(InputError, match=said):
            days(*cells)


def test_a_cell_may_hold_a_long_document(tmp_path):
    document = "A line of the report.\n" * 10_000 + "End"
    assert read(tmp_path, f'id,label\n1,"{document}"\n').texts("label") == [document]


def test_the_columns_of_irregular_json_keep_the_order_of_the_file(tmp_path):
    names = ["id", "label", *"zyxwvu"]
    assert read(tmp_path, json.dumps([dict.fromkeys(names, 1)], indent=1)).names == names


@given(st.lists(st.text('ab é,;"\n', max_size=6).map(lambda text: f"x{text}x"), min_size=1, max_size=8))
def test_what_is_written_is_read_back(tmp_path_factory, labels):
    written = csv_bytes(["id", "label"], enumerate(labels))
    assert read(tmp_path_factory.getbasetemp(), written).texts("label") == labels


def test_text_never_becomes_a_formula(tmp_path):
    cells = ["=1+1", "@SUM(A1)", "#N/A", "007", "bell\x07", 0.25]
    (tmp_path / "t.xlsx").write_bytes(xlsx_bytes([Sheet("a/b: " * 10, ["=x"] * 6, [cells])]))
    header, row = openpyxl.load_workbook(tmp_path / "t.xlsx").active.rows
    assert [cell.value for cell in row] == [*cells[:4], "bell\\x07", 0.25]
    assert [cell.data_type for cell in (header[0], *row)] == [*"ssssss", "n"]
    assert csv_bytes(["a", "b", "c"], [["=1", "-1+1", "-1"]]).endswith(b"'=1,'-1+1,-1\r\n")


def test_no_thread_of_arrow_still_holds_the_file_when_the_process_may_end():
    raw = "".join(["a,b\n", "1,2\n"]).encode()
    holders = sys.getrefcount(raw)
    for _ in range(500):
        table_formats.parse(Path("small.csv"), raw, (), None)
        assert sys.getrefcount(raw) == holders
