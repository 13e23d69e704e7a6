"""Each limit is the one stated, lies above real use, and refuses under a cap on memory."""

import base64
import importlib
import io
import json
import re
import shutil
import sys
import zipfile

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tests.hostile.support import RECORDS, ROOT, bomb, capped, deflated_zeros, unzipped, zipped
from tests.support.command import qualify
from tests.support.lab import git
from validation.documents.render.logo import read_logo
from validation.iq import patterns
from validation.ledger import envelope as entry
from validation.portable.query_log import Queries, pack
from validation.readers import requirements, table_formats
from validation.readers.table_reader import read_table
from validation.readers.yamlfile import read_yaml
from validation.schema import hostlist
from validation.schema.errors import DamagedError, InputError
from validation.target.process import AgentLostError, parse

PYTHON = [sys.executable, "-c"]
HEAD = "id: P\nkind: oq\ntitle: T\ntests:\n  - {id: T, type: kernel, kernel: matmul, "


def test_the_page_states_the_limits_of_the_code():
    page = (ROOT / "docs/limits.md").read_text("utf-8")
    rows = re.findall(r"\| ([\d,]+)( MiB)? \| `([\w.]+)\.(\w+)` \|", page)
    assert len(rows) == page.count("` |\n| ") + 1 > 20
    for number, unit, module, name in rows:
        stated = int(number.replace(",", "")) << 20 * bool(unit)
        assert getattr(importlib.import_module(f"validation.{module}"), name) == stated, name


def test_a_pattern_that_would_backtrack_for_years_is_answered():
    assert not patterns.matches("(a+)+b", "a" * 10_000)
    assert patterns.matches("(a+)+b", "a" * 10_000 + "b")


@pytest.mark.parametrize("pattern", ["((a{999}){999}){999}", r"(a)\1", "(?!rc).*", "a)|(b"])
def test_a_pattern_without_a_bound_on_its_cost_is_refused(pattern):
    with pytest.raises(ValueError, match="is not a regular expression"):
        patterns.compiled(pattern)


@given(
    st.lists(st.sampled_from(["a", "b|", ".", "a*", "(a|b)+", r"\d", "[^a]?", "b{1,2}", "$"]), max_size=5),
    st.text("ab1é\n", max_size=5),
)
def test_a_pattern_means_what_it_does_in_python(parts, text):
    pattern = "".join(parts)
    expected = re.fullmatch(pattern.replace("$", r"\Z"), text, re.DOTALL)
    assert patterns.matches(pattern, text) == bool(expected)


def aliases(first, levels):
    return f"a0: &a0 {first}\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 10}]\n" for n in range(levels))


PROTOCOLS = {
    "aliases": (aliases("x", 12), "more than 500,000 values"),
    "aliased text": (aliases("x" * 10**6, 5), "more than 50,000,000 characters"),
    "nesting": ("a: " + "[" * 10**5, "line 1: nested more than 50 deep"),
    "nested aliases": (
        "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(99)),
        "50 deep",
    ),
    "matrix": (HEAD + f"shape: [{'9x9x9,' * 999}], precision: [{'fp32,' * 999}]}}", "998,001 problems"),
    "sweep": (HEAD + f"shape: nx2x2, n: [{'1-999999,' * 999}]}}", "more than 100,000 sizes"),
    "operand": (HEAD + "shape: 99999x99999x9, oracle: known_answer}", "more than 67,108,864 elements"),
    "result": (HEAD + "shape: 99999x1x99999, oracle: known_answer}", "cannot be computed"),
    "values": ("[" + "a," * 8_000_000 + "]", "more than 500,000 values"),
}


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=[pytest.mark.slow] * (n == "values")) for n in PROTOCOLS]
)
def test_a_protocol_that_multiplies_is_refused(tmp_path, name):
    (path := tmp_path / "p.yaml").write_text(PROTOCOLS[name][0])
    said = capped("check", path)
    assert PROTOCOLS[name][1] in said and "p.yaml" in said


@pytest.mark.parametrize("words", [["check"], ["verify", RECORDS.parent, "--trust"]])
def test_a_file_without_end_is_refused(words):
    assert "/dev/zero is larger than 16 MiB" in capped(*words, "/dev/zero")


def test_want_of_memory_is_said_plainly():
    assert "too little memory" in capped("error-rates", "/dev/zero")


@pytest.mark.parametrize(("stated", "words"), [(3 << 30, "too large: it unpacks to"), (100, "is damaged")])
def test_an_office_file_that_explodes_is_refused(tmp_path, stated, words):
    for name, command in (("t.xlsx", ["error-rates"]), ("report.docx", ["templates", "check"])):
        (tmp_path / name).write_bytes(bomb("[Content_Types].xml", stated))
        assert words in capped(*command, tmp_path / name)
    with pytest.raises(InputError, match=words):
        requirements.read(tmp_path / "report.docx", {})


def test_verify_unpacks_no_bomb(tmp_path):
    for name, data, words in (
        ("a.docx", bomb("word/document.xml", 100), "inconsistent with its size"),
        ("a.zip", bomb("records/entries/000/a.json", 3 << 30), "unpacks to more"),
        ("b.zip", zipped({"records/entries/a": b"a"}, zipfile.ZIP_BZIP2), "method that has no bound"),
    ):
        (tmp_path / name).write_bytes(data)
        assert words in capped("verify", tmp_path / name, expect=1)


def test_a_recorded_column_that_explodes_is_refused(tmp_path):
    (tmp_path / "z").write_bytes(b"\x78\x9c" + deflated_zeros(3072))
    script = """import base64, sys
from validation.portable import packing, query_log
z = open(sys.argv[1], "rb").read()
for unpack, head, lead in (query_log.unpack, "", b"\\1"), (packing.unpack, "|i1:", b""):
    try: unpack(head + base64.b64encode(lead + z).decode())
    except ValueError as cause: print(cause)"""
    assert capped(script, tmp_path / "z", command=PYTHON, expect=0).count("than 200,000,000 values") == 2
    columns = dict.fromkeys(("start", "took", "status", "due"), pack([0])) | {"size": pack([10**12])}
    with pytest.raises(ValueError, match="200,000,000 queries"):
        Queries({"columns": columns, "unit_ns": 1})


def test_a_table_of_empty_cells_is_refused(tmp_path, monkeypatch):
    (path := tmp_path / "t.csv").write_text("label,prediction" + ",c" * 9999 + "\n1" * 10**5)
    assert "more than 500,000,000 cells" in capped("error-rates", path)
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"] = "label", "a"
    book.save(file := io.BytesIO())
    parts, sheet = unzipped(file.getvalue()), "xl/worksheets/sheet1.xml"
    parts[sheet] = parts[sheet].replace(b'<row r="2"', b'<row r="2000000000"')
    path.write_bytes(zipped(parts))
    for name, words in (("MAX_ROWS", "than 500 rows"), ("MAX_SHEET_CELLS", "than 500 cells")):
        with monkeypatch.context() as patch, pytest.raises(InputError, match=words):
            patch.setattr(table_formats, name, 500)
            read_table(path, ["label"])


def test_a_vast_logo_is_refused(tmp_path):
    Image.new("1", (8000, 8000)).save(tmp_path / "logo.png")
    with pytest.raises(InputError, match="over 50,000,000 pixels"):
        read_logo(tmp_path / "logo.png")


@pytest.mark.parametrize("text", ["n[1-20001]", "n" + f"[{'1,' * 99}1]" * 9, "n" + "[1-19999]" * 9999])
def test_a_host_list_that_multiplies_is_refused(text):
    with pytest.raises(ValueError, match=r"20,000 hosts|too many ranges"):
        hostlist.expand([text])


def test_the_largest_fleet_fits(tmp_path):
    names = [f"gpu{number:05}.cluster.example.org" for number in range(20_000)]
    (tmp_path / "s.yaml").write_text("hosts:\n" + "".join(f"  - {name}\n" for name in names))
    assert hostlist.expand(read_yaml(tmp_path / "s.yaml").data["hosts"]) == names
    envelope = json.loads(next(RECORDS.glob("entries/000/000002-*")).read_bytes())
    statement = json.loads(base64.b64decode(envelope["payload"]))
    statement["subject"] = [
        {"name": f"evidence/{name}/{n}", "digest": {"sha256": "0" * 64}} for name in names for n in range(3)
    ]
    envelope["payload"] = base64.b64encode(json.dumps(statement).encode()).decode()
    assert len(entry.parse(json.dumps(envelope, separators=(",", ":")).encode()).statement.subject) == 60_000
    with pytest.raises(DamagedError, match="larger than 64 MiB"):
        entry.parse(bytes(65 << 20))


def test_a_message_may_nest_to_the_limit():
    assert parse(b'{"a":' * 50 + b"1" + b"}" * 50)
    with pytest.raises(AgentLostError):
        parse(b'{"a":' * 51 + b"1" + b"}" * 51)


def test_an_agent_that_floods_is_made_to_wait():
    script = """import sys
from validation.target import process
flood = '''import os
line = (input() + '{"a": "' + "x" * 10**6 + '"}' + chr(10)).encode()
os.set_blocking(1, False)
import select
for sent in range(3000):
    rest = line
    while rest:
        if not select.select([], [1], [], 0.5 if sent > 200 else None)[1]: os._exit(7)
        rest = rest[os.write(1, rest):]'''
agent = process.AgentProcess([sys.executable, "-c", flood], print)
agent.send([agent.marker.encode() + b"\\n"])
print(agent._process.wait(), len(agent.receive(60)["a"]))
agent.stop()"""
    assert capped(script, command=PYTHON, expect=0).split() == ["7", "1000000"]


def test_verify_runs_nothing_that_a_workspace_names(tmp_path):
    shutil.copytree(RECORDS, (root := tmp_path / "theirs") / "records")
    (program := tmp_path / "program").write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\nexit 1\n")
    program.chmod(0o755)
    for name in ("sitecustomize", "yaml", "git", "numpy"):
        (root / f"{name}.py").write_text(f"open('{tmp_path}/ran', 'w')")
    (root / "system.yaml").write_text(
        f"{{name: A, description: A, intended_use: A, risk: low, targets: {{main: {{python: {program}}}}}}}"
    )
    git(root, "init")
    git(root, "add", "records/heads")
    git(root, "commit", "-m", "Theirs")
    tree = git(root, "rev-parse", "HEAD:records").strip()
    (root / ".git/objects" / tree[:2] / tree[2:]).unlink()  # which Git would fetch when asked for it
    settings = {"remote.origin.url": tmp_path, "remote.origin.promisor": "true"}
    named = ("remote.origin.uploadpack", "core.fsmonitor", "core.pager", "diff.external", "gpg.program")
    for key, value in (settings | dict.fromkeys(named, program)).items():
        git(root, "config", key, value)
    assert qualify("verify", ".", "--json", cwd=root, expect=0).json["valid"]
    assert not (tmp_path / "ran").exists()
