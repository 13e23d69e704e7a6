"""Users' YAML: mistakes are named with file and line, and ordinary files just work."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.command import qualify
from validation.schema.errors import InputError
from validation.schema.facts import Fact, changes
from validation.schema.results import Verdict, conclude
from validation.suite.protocol_file import Protocol

PROTOCOL = """\
id: IQ-001
kind: iq
title: Prüfung
tests:
  - id: IQ-01
    fact: python.version
    expect: 12.10
"""


def frozen(tmp_path, content):
    (tmp_path / "p.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return Protocol(tmp_path / "p.yaml").freeze()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("title:", "titel:", "line 3: unknown key 'titel'. Did you mean 'title'?"),
        ("    expect:", "    expct: 1\n    expect:", "line 7: unknown key 'expct'. Did you mean 'expect'?"),
        ("    expect:", "    fact: cpu.model\n    expect:", "line 7: duplicate key 'fact'"),
        ("    fact: python.version\n", "", "line 5: 'fact' is missing"),
        ("    fact", "\tfact", "line 6"),
        ("12.10", ">=3.9", "line 7"),
        ("kind: iq", "kind: dq", "line 2: kind"),
        ("    fact", "    type: facts\n    fact", "line 6: unknown type 'facts'. Did you mean 'fact'?"),
        (
            "12.10\n",
            "12.10\n  - {id: IQ-01, fact: cpu.model, expect: present}\n",
            "line 8: IQ-01 is used twice",
        ),
    ],
)
def test_a_mistake_names_file_and_line(tmp_path, old, new, message):
    with pytest.raises(InputError) as refusal:
        frozen(tmp_path, PROTOCOL.replace(old, new))
    assert f"{tmp_path / 'p.yaml'}, {message}" in str(refusal.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32"])
def test_encodings_and_line_endings_change_nothing(tmp_path, encoding):
    saved = frozen(tmp_path, PROTOCOL.replace("\n", "\r\n").encode(encoding))
    assert saved == frozen(tmp_path, PROTOCOL)
    assert (saved.title, saved.cases[0].criterion["expect"]) == ("Prüfung", "12.10")


@pytest.mark.parametrize("content", [b"", b"\x00\x81\xff", b"- a\n", b"a: &a [*a]\n"])
def test_junk_is_bad_input(tmp_path, content):
    (tmp_path / "p.yaml").write_bytes(content)
    assert "p.yaml" in qualify("check", tmp_path / "p.yaml", expect=2).err


@given(st.lists(st.sampled_from(list(Verdict))))
def test_only_passes_make_a_pass(verdicts):
    assert (conclude(verdicts) == "pass") == (bool(verdicts) and all(v == "pass" for v in verdicts))


def fact(value, role="configuration"):
    return {"a": Fact(value=value, role=role, source="test")}


@pytest.mark.parametrize(
    ("before", "after", "notes"),
    [
        (fact("1"), fact("2"), ["changed"]),
        (fact("1"), fact(None), ["now unreadable"]),
        (fact("1"), {}, ["removed"]),
        (fact(["x", "y"]), fact(["y", "x"]), []),
        (fact(41, "health"), fact(67, "health"), []),
        (fact("boot 1", "context"), fact("boot 2", "context"), []),
        (fact("read by root"), fact(None, "context"), []),
    ],
)
def test_only_configuration_changes(before, after, notes):
    assert [change.note for change in changes(before, after)] == notes
