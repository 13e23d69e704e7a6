"""Text is read as it was written, or refused with its line and both remedies."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import validation
from tests.support.command import qualify
from validation.agent import http_client
from validation.agent.models import classes, command, huggingface
from validation.agent.models.data import ListedBatch
from validation.agent.performance.tables import read_timed
from validation.cli import _arranged, signer
from validation.portable import textfile
from validation.portable.errors import NotMeasuredError
from validation.readers.table_reader import read_table
from validation.readers.userfile import decoded
from validation.schema.encoding import stating
from validation.schema.errors import InputError
from validation.workflow.workspace import Workspace

UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le"]
PAGES = {
    "cp1250": "Dokładność półek",
    "cp1251": "Точность модели",
    "cp1252": "Größe „µ“",
    "cp1253": "Ακρίβεια",
    "cp1254": "Doğruluk İı",
    "cp1255": "דיוק",
    "cp1256": "دقة النموذج",
    "cp932": "精度の表示",
    "cp936": "模型的准确度",
    "cp949": "정확도",
}
REMEDIES = r".*--encoding NAME.*`encoding: NAME` in system\.yaml"
SYSTEM = "name: {}\ndescription: D\nintended_use: U\nrisk: low\ntargets: {{main: {{device: cpu}}}}\n"
DAMAGED = "id;text\nR-1;≤ 5 µg\n".encode() + b"R-2;5\xa0ms\n"


def workspace(folder, stated, requirements, name="N", saved_as="utf-8"):
    (folder / "system.yaml").write_text(
        SYSTEM.format(name) + f"encoding: {stated}\n" * bool(stated), saved_as
    )
    (folder / "requirements.csv").write_bytes(requirements)
    return Workspace(folder)


@pytest.mark.parametrize("page", PAGES)
def test_a_code_page_is_refused_until_it_is_stated(tmp_path, page):
    table = f"id;text\r\nR-0;Plain\r\nR-1;{PAGES[page]}\r\n".encode(page)
    with pytest.raises(InputError, match=rf"requirements\.csv, line 3: {REMEDIES}"):
        assert workspace(tmp_path, None, table).requirements
    with stating(page, None):
        assert Workspace(tmp_path).requirements[1].text == PAGES[page]
    for saved_as in ("utf-8", "utf-16", page):
        stated = workspace(tmp_path, page, table, PAGES[page], saved_as)
        assert (stated.system.name, stated.requirements[1].text) == (PAGES[page], PAGES[page])


@given(
    st.text(st.characters(codec="utf-8", min_codepoint=1)),
    st.sampled_from(UNICODE),
    st.sampled_from([None, *PAGES]),
)
def test_unicode_is_read_whatever_is_stated(text, saved_as, stated):
    assert textfile.decode(f"id{text}".encode(saved_as), "f", stated) == f"id{text}"


@pytest.mark.parametrize("saved_as", UNICODE)
def test_a_table_of_ascii_may_be_wide(tmp_path, saved_as):
    (tmp_path / "t.csv").write_text("id,label\n1,cat\n", saved_as)
    assert read_table(tmp_path / "t.csv", ["label"]).texts("label") == ["cat"]


@pytest.mark.parametrize("stated", [None, "cp1252"])
@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"])
def test_a_stray_byte_garbles_nothing(tmp_path, stated, mark):
    with pytest.raises(InputError, match=r"requirements\.csv, line 3: "):
        assert workspace(tmp_path, stated, mark + DAMAGED).requirements


@pytest.mark.parametrize("raw", ["模型".encode() + b"\xa0" + "准确".encode(), b"5\xa0\xc2\xb5g"])
def test_nor_does_one_within_a_word(raw):
    with stating("cp1252", None), pytest.raises(InputError, match="cp1252 would garble it"):
        decoded(raw, "f")


def test_what_the_stated_encoding_cannot_read_is_refused():
    with stating("cp1252", None), pytest.raises(InputError, match="f, line 2: this is not cp1252 text"):
        decoded(b"a\r\x81", "f")
    unmarked = "Имя\nЖук\n".encode("utf-16-le")  # whose bytes are all ASCII
    with pytest.raises(InputError, match=f"f, line 2: {REMEDIES}"):
        decoded(unmarked, "f")
    with stating("utf-16-le", None):
        assert [decoded(raw, "f") for raw in (unmarked, b"ab")] == ["Имя\nЖук\n", "ab"]


@pytest.mark.parametrize("name", ["cp125", "rot13", "base64", "utf-7", "iso-2022-jp", "idna"])
def test_an_unusable_encoding_is_refused(tmp_path, name):
    with pytest.raises(InputError, match=f"--encoding: '{name}' is no encoding"), stating(name, None):
        pass
    with pytest.raises(InputError, match=r"system\.yaml, line 6: encoding: "):
        assert workspace(tmp_path, name, b"").system


def test_the_option_may_stand_anywhere():
    arranged = ["--encoding", "x", "-C", "d", "people", "list", "--json"]
    assert _arranged(["--json", "-C", "d", "people", "list", "--encoding", "x"]) == arranged
    assert _arranged(["--encoding", "x", "--json", "-C", "d", "people", "list"]) == arranged
    assert _arranged(["verify", "--", "--encoding=x"]) == ["verify", "--", "--encoding=x"]


def test_a_passphrase_and_an_argument_are_not_guessed(tmp_path):
    (file := tmp_path / "secret").write_bytes("zażółć gęślą\r\n".encode("cp1250"))
    with pytest.raises(InputError, match=f"secret, line 1: {REMEDIES}") as caught:
        signer.passphrase(file, "")
    assert "za" not in str(caught.value).replace(str(file), "")
    with pytest.raises(InputError, match="--reason, line 1"):
        signer.stated("Dok\udcb3adno", "--reason")
    with stating("cp1250", None):
        assert signer.passphrase(file, "") == "zażółć gęślą"
        assert signer.stated("Dok\udcb3adno", "--reason") == "Dokładno"


def test_each_reader_on_the_target_takes_the_stated_encoding(tmp_path, monkeypatch):
    (path := tmp_path / "f").write_bytes("prediction\nżółć".encode("cp1250"))
    (secret := tmp_path / "s").write_bytes("żółć".encode("cp1250"))
    samples = ListedBatch([secret], SimpleNamespace(place=lambda rows: "file 1"), [0])
    readers = [
        lambda: command._read_rows(path)[0]["prediction"],
        lambda: huggingface.texts_of(samples)[0][0],
        lambda: http_client.secret(SimpleNamespace(secrets=[]), {"env": None, "file": str(secret)}),
        lambda: classes.coded_labels(np.array([secret.read_bytes()]))[1][0],
    ]
    for read in readers:
        with pytest.raises(NotMeasuredError, match=REMEDIES):
            read()
    monkeypatch.setattr(textfile, "stated", "cp1250")
    assert [read() for read in readers] == ["żółć"] * len(readers)


def test_a_growing_log_may_end_within_a_character(tmp_path):
    (path := tmp_path / "log").write_bytes("time;W;note\n1;2;é\n2;3;é".encode()[:-1])
    assert read_timed(path, "log", ["time", "W"], growing=True) == [(1, 2)]


def test_init_keeps_the_encoding_and_it_reaches_the_agent(tmp_path, bare):
    (site := tmp_path / "site.txt").write_bytes("Łódź\n".encode("cp1250"))
    tests = [{"id": "T", "fact": "site.city", "expect": "Łódź"}]
    stated = {"id": "P", "kind": "iq", "title": "T", "probes": {"site": {"city": {"file": str(site)}}}}
    (protocol := tmp_path / "p.yaml").write_text(json.dumps(stated | {"tests": tests}))
    assert validation.check(protocol, python=bare, device="cpu").verdict == "inconclusive"
    qualify("init", tmp_path / "lab", "--python", bare, "--encoding", "cp1250", expect=0)
    assert Workspace(tmp_path / "lab").system.encoding == "cp1250"
    assert validation.check(protocol.rename(tmp_path / "lab/p.yaml"), python=bare, device="cpu")


def by_each_reader(folder, cells, delimiter):
    """The numbers or None, from the controller, a meter's log and a command's output."""
    lines = [f"time{delimiter}prediction", *(f'{at}{delimiter}"{cell}"' for at, cell in enumerate(cells))]
    (path := folder / "t.csv").write_text("\n".join(lines) + "\n", "utf-8")
    for read in (
        lambda: read_table(path, ["prediction"]).numbers("prediction").tolist(),
        lambda: [row[1] for row in read_timed(path, "t", ["time", "prediction"])],
        lambda: [float(row["prediction"]) for row in command._read_rows(path)],
    )[: 2 + (delimiter == ";")]:
        try:
            yield read()
        except (InputError, NotMeasuredError) as refusal:
            assert "two ways" in str(refusal)
            yield None


@pytest.mark.parametrize(
    ("cells", "delimiter", "numbers"),
    [
        (["1.234", "987"], ";", None),
        (["1.234", "987,5"], ";", [1234, 987.5]),
        (["1.234", "987.5"], ";", [1.234, 987.5]),
        (["1,234", "987"], ";", [1.234, 987]),
        (["1.234,5", "2,5"], ";", [1234.5, 2.5]),
        (["1\xa0234,5", "2,5"], ";", [1234.5, 2.5]),
        (["0.5", "2,5"], ";", None),
        (["1.234", "987"], ",", [1.234, 987]),
        (["1,234", "987"], "\t", None),
        (["1,234", "1 000.5"], ",", [1234, 1000.5]),
        (["12 34"], ",", None),
    ],
)
def test_agent_and_controller_read_a_number_alike(tmp_path, cells, delimiter, numbers):
    assert all(found == numbers for found in by_each_reader(tmp_path, cells, delimiter))


def test_seconds_among_semicolons_are_not_guessed(tmp_path):
    (path := tmp_path / "t.csv").write_text("time;W\n999;1\n1.000;1\n")
    with pytest.raises(NotMeasuredError, match=r"t, line 3: 'time' .* two ways"):
        read_timed(path, "t", ["time"])
