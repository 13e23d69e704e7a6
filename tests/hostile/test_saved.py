"""Files as people save them give the same result, or a message that names the cause."""

import copy
import subprocess
import unicodedata
from types import SimpleNamespace

import docx
import pytest

from tests.hostile.support import RECORDS
from tests.support.command import qualify
from validation.agent.models.data import read_requests
from validation.agent.models.prompts import read_prompts
from validation.agent.performance.tables import read_timed
from validation.documents.render import template
from validation.ledger import certificates, envelope
from validation.portable.errors import NotMeasuredError
from validation.readers import requirements
from validation.readers.table_reader import read_table
from validation.readers.yamlfile import compose, read_yaml
from validation.schema.errors import InputError

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32"]
TABLE = "Id;Label;Prediction;Größe\n1;Iris;IRIS;é\n2;Iris;Lilie;é\n"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a: 1\nb: {not: “1.2”}\n", "line 2: the value is in curly quotes"),
        ("a: 1\nb:\xa02\nc: 3\n", "Line 2 has a no-break space"),
        ("a:\n\xa0\xa0b: 2\n", "line 2: a no-break space"),
        ("a: 1.2\xa0\n", "line 1: a no-break space"),
    ],
)
def test_yaml_pasted_from_word_is_refused(tmp_path, text, words):
    (tmp_path / "p.yaml").write_text(text, "utf-8")
    with pytest.raises(InputError, match=words):
        read_yaml(tmp_path / "p.yaml")


def test_prose_keeps_its_typography_and_places_count_characters(tmp_path):
    (tmp_path / "p.yaml").write_text('a: “Fast” is 5\xa0ms, not “slow”\nb: "\\ud83d\\ude00"\n', "utf-8")
    assert read_yaml(tmp_path / "p.yaml").data == {"a": "“Fast” is 5\xa0ms, not “slow”", "b": "😀"}
    text = "title: é😀\r\nexpect: '1.2'\r\n"  # pins are revised in place
    pin = compose(text).value[1][1]
    assert text[pin.start_mark.index : pin.end_mark.index] == "'1.2'"


@pytest.mark.parametrize("other", ["7", "n/a"])
def test_a_point_among_semicolons_is_not_guessed(tmp_path, other):
    (path := tmp_path / "t.csv").write_text(f"id;bytes\n1;4.000\n2;{other}\n")
    with pytest.raises(InputError, match=r"line 2: '4.000'.*two ways"):
        read_table(path, ["bytes"]).numbers("bytes")
    path.write_text("id;bytes\n1;4.000\n2;0.5\n")
    assert read_table(path, ["bytes"]).numbers("bytes").tolist() == [4, 0.5]


def test_a_header_may_come_from_macos_or_in_turkish_capitals(tmp_path):
    (tmp_path / "t.csv").write_text(unicodedata.normalize("NFD", "PREDİCTİON,Région\na,b\n"), "utf-8")
    assert read_table(tmp_path / "t.csv", ["prediction", "région"]).texts("région") == ["b"]


def test_a_table_with_accents_may_come_through_a_pipe():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as pipe:
        pipe.stdin.write(TABLE.encode())
        pipe.stdin.close()
        path = RECORDS / f"/dev/fd/{pipe.stdout.fileno()}"
        assert read_table(path, ["label"]).texts("größe") == ["é", "é"]


def test_requirements_within_content_controls_and_nested_tables_are_read(tmp_path):
    document = docx.Document()
    outer = document.add_table(1, 1)
    table = outer.cell(0, 0).add_table(0, 2)
    for texts in (("ID", "Requirement"), ("URS-1", "One"), ("URS-2", "Two")):
        for cell, text in zip(table.add_row().cells, texts, strict=True):
            cell.text = text
    for element in (table.cell(1, 1).paragraphs[0].runs[0]._r, table.rows[2]._tr):
        control, content = docx.oxml.OxmlElement("w:sdt"), docx.oxml.OxmlElement("w:sdtContent")
        content.append(copy.deepcopy(element))
        control.append(content)
        element.getparent().replace(element, control)
    document.save(path := tmp_path / "requirements.docx")
    assert [(r.id, r.text) for r in requirements.read(path, {})] == [("URS-1", "One"), ("URS-2", "Two")]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_the_targets_files_may_be_any_unicode(tmp_path, encoding, ending):
    context, path = SimpleNamespace(file=lambda name: path), tmp_path / "file"

    def saved(*lines):
        path.write_bytes("".join(line + ending for line in lines).encode(encoding))

    saved('{"prompt": "Où?"}', "", '{"prompt": "B"}')
    assert [(p.line, p.text) for p in read_prompts(context, "f")] == [(1, "Où?"), (3, "B")]
    saved('{"input": "Où?", "answer": 1}', '{"input": "B", "answer": 2}')
    requests = read_requests(context, "f")
    assert (requests.batch(0, 2), requests.reference) == (["Où?", "B"], [1, 2])
    saved('{"input": "A", "answer": 1, "answer": 2}')
    with pytest.raises(NotMeasuredError, match="f, line 1: a key is used twice"):
        read_requests(context, "f")
    saved("Durée;Power W", "1;2,5")
    assert read_timed(path, "f", ["durée", "power_w"], growing=True) == [(1, 2.5)]


@pytest.mark.parametrize(
    "time",
    [
        "2025/03/14 14:30:00.250 UTC",
        "14.03.2025 15:30:00,25+01",
        "14/03/2025 14:30:00.25Z",
        "3/14/2025 2:30:00.25 PM +0000",
    ],
)
def test_a_meters_times_may_be_spelt_as_loggers_do(tmp_path, time):
    (path := tmp_path / "log").write_text(f"time;power\n{time};71.5 W\n")
    assert read_timed(path, "log", ["time", "power"]) == [(1741962600.25, 71.5)]  # by GNU date
    path.write_text("time;power\n03/04/2025 14:30:00;1\n")
    with pytest.raises(NotMeasuredError, match=r"line 2: .* two ways"):
        read_timed(path, "log", ["time", "power"])


def test_a_templates_name_may_have_any_case(tmp_path):
    (path := tmp_path / "Record.DOCX").write_bytes(template.editable("record"))
    assert template.find("record", tmp_path) == path
    qualify("templates", "check", path, expect=0)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_root_certificate_may_be_saved_by_powershell(tmp_path, encoding):
    root = envelope.parse(
        next(RECORDS.glob("entries/000/000001-*")).read_bytes()
    ).statement.predicate.event.root
    (tmp_path / "root.pem").write_bytes(certificates.pem(root).replace("\n", "\r\n").encode(encoding))
    assert list(map(certificates.encode, certificates.read_certificates(tmp_path / "root.pem"))) == [root]


@pytest.mark.parametrize(
    ("locale", "zone"),
    [
        ("C", "<+14>-14"),
        pytest.param("tr_TR.ISO-8859-9", "<-12>12", marks=[pytest.mark.slow, pytest.mark.needs("localedef")]),
        pytest.param("de_DE.UTF-8", "<+0545>-5:45", marks=[pytest.mark.slow, pytest.mark.needs("localedef")]),
    ],
)
def test_locale_zone_and_path_change_nothing(tmp_path, bare, locale, zone):
    (folder := tmp_path / "Prüf stand İı").mkdir()
    env = {"LC_ALL": locale, "TZ": zone, "TMPDIR": folder, "LOCPATH": tmp_path}
    if locale != "C":
        language, encoding = locale.split(".")
        subprocess.run(["localedef", "-i", language, "-f", encoding, tmp_path / locale], check=True)
    (folder / "é t.csv").write_text(TABLE, "cp1252")
    words = "error-rates", folder / "é t.csv", "--encoding", "cp1252", "--json"
    (row,) = qualify(*words, env=env, expect=0).json["rows"]
    assert (row["n"], row["errors"]) == (2, 1)
    tests = "[{id: I, fact: python.version, expect: '>=3.9'}]"
    (folder / "é p.yaml").write_text(f"{{id: I, kind: IQ, title: İı, tests: {tests}}}", "utf-8")
    ran = qualify("check", folder / "é p.yaml", "--python", bare, "--json", env=env, expect=0)
    assert ran.json["verdict"] == "pass"
    document = folder / "é s.docx"
    document.write_bytes(next(RECORDS.glob("documents/SUM-*")).read_bytes())
    assert qualify("verify", document, "--json", env=env, expect=0).json["valid"]


def test_a_spreadsheets_serial_dates_are_not_taken_for_seconds(tmp_path):
    (path := tmp_path / "trace.csv").write_text("time\n45730.604167\n45730.604178\n45730.75\n")
    with pytest.raises(NotMeasuredError, match="trace, line 2: 'time' holds days as a spreadsheet counts"):
        read_timed(path, "trace", ["time"])
    path.write_text("time\n45730.5\n45790.5\n")  # a minute, in seconds since midnight
    assert read_timed(path, "trace", ["time"]) == [(45730.5,), (45790.5,)]
