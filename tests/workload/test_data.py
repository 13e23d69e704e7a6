"""Data as people have it."""

import json
import math

import numpy as np
import openpyxl
import pandas as pd
import pytest

from tests.workload.support import CLASSES, Drafted, samples, write_system, write_table
from validation.portable import arrays
from validation.portable.files import path_digest, samples_in
from validation.readers.inputs import frozen_input
from validation.readers.sample_table import prepared
from validation.schema.errors import InputError
from validation.schema.inputs import DataSet
from validation.schema.workload import ModelSource
from validation.workflow.setup.workload_options import name_for

COLUMNS = {
    "dose": [1234.5, 0.25, 7.0],
    "age": [61, 7, 30],
    "code": ["007", "012", "100"],
    "note": ["a, b", "None", "ü"],
}
CLEAN = 'dose,age,code,note\n1234.5,61,007,"a, b"\n0.25,7,012,None\n7.0,30,100,ü\n'


def read(path):
    frozen = frozen_input(DataSet(path.name), lambda name: path)
    about, *columns = map(json.loads, prepared(path, frozen).splitlines())
    return dict(zip(about["names"], columns, strict=True))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        ("Held-out samples,,,\n,,,\n" + CLEAN + ",,,\n,,,\n").encode(),
        ("Held-out samples\nExported,2026-01-31\n\n" + CLEAN).encode(),
        "sep=;\ndose;age;code;note\n1.234,5;61;007;a, b\n\n0,25;7;012;None\n7,0; 30 ;100;ü\n".encode(),
        "dose\tage\tcode\tnote\n1234.5\t61\t007\ta, b\n0.25\t7\t012\tNone\n7\t30\t100\tü\n".encode("utf-16"),
        pd.DataFrame(COLUMNS).to_csv().encode(),
    ],
)
def test_a_table_as_a_spreadsheet_saves_it_reads_as_a_clean_one(tmp_path, content):
    (tmp_path / "t.csv").write_bytes(content)
    found = read(tmp_path / "t.csv")
    assert found == COLUMNS
    assert [type(column[0]) for column in found.values()] == [float, int, str, str]


def test_decimal_commas_are_no_delimiters(tmp_path):
    (tmp_path / "t.csv").write_text("dose;age\n1234,5;30\n2,25;41\n")
    assert read(tmp_path / "t.csv") == {"dose": [1234.5, 2.25], "age": [30, 41]}


def test_every_format_gives_the_same_values(tmp_path):
    table = pd.DataFrame(COLUMNS)
    table.to_parquet(tmp_path / "t.parquet")
    table.to_json(tmp_path / "t.jsonl", orient="records", lines=True)
    book = openpyxl.Workbook()
    for row in (["Held-out samples"], [], list(COLUMNS), *table.values.tolist()):
        book.active.append(row)
    book.create_sheet("Empty")
    book.save(tmp_path / "t.xlsx")
    assert [read(tmp_path / f"t.{kind}") for kind in ("parquet", "jsonl", "xlsx")] == [COLUMNS] * 3


def test_text_stays_text_and_an_empty_number_is_nan(tmp_path):
    (tmp_path / "a.csv").write_text("text\nWell, fine\nBad, sadly\n")
    assert read(tmp_path / "a.csv") == {"text": ["Well, fine", "Bad, sadly"]}
    (tmp_path / "b.jsonl").write_text('{"text": " 12 ", "day": "2026-01-31 10:00:00", "v": [1, 2]}\n')
    assert read(tmp_path / "b.jsonl") == {"text": [" 12 "], "day": ["2026-01-31 10:00:00"], "v": [[1, 2]]}
    (tmp_path / "c.csv").write_text("id,x,big\n1.10,,9007199254740993\n1.1,2,1\n")
    found = read(tmp_path / "c.csv")
    assert (found["id"], math.isnan(found["x"][0]), found["big"][0]) == (["1.10", "1.1"], True, 2**53 + 1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a;label\n1.234;x\n2.345;y\n", "line 2: '1.234' in 'a' is not a number, or can be read in two ways"),
        ("0.5,1.5\n0.25,2.5\n", "has no header"),
        ("text,label\nfine,x\nwell, fine,y\n", "line 3: 3 cells under a header of 2"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "line 3: 3 cells under a header of 2"),
        ("a,b,a\n1,2,3\n", "2 columns named 'a'"),
        ("a,label\n", "a header and no rows"),
    ],
)
def test_an_ambiguous_table_is_refused_with_its_cause(tmp_path, content, message):
    (tmp_path / "t.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "t.csv")


def test_stray_files_are_no_samples_and_no_change(here, lean):
    for number, row in enumerate(samples()):
        (here / "scans" / CLASSES[number % 3]).mkdir(parents=True, exist_ok=True)
        (here / "scans" / CLASSES[number % 3] / f"{number // 3}.png").write_text(json.dumps(row.tolist()))
    (here / "model.py").write_text(
        "import json\ndef load():\n    return lambda ps: [json.loads(p.read_text()) for p in ps]"
    )
    before = path_digest(here / "scans", samples=True)
    for stray in (
        "Thumbs.db",
        "cat/Thumbs.db",
        "dog/.DS_Store",
        "dog/._1.png",
        "eel/notes.txt",
        "labels.csv",
    ):
        (here / "scans" / stray).write_text("stray")
    assert (len(samples_in(here / "scans")), path_digest(here / "scans", samples=True)) == (90, before)
    site = Drafted.of(lean, "scans", model="model.py:load")
    (here / "scans/eel/desktop.ini").write_text("later")
    assert site.passes()["WL-01"].actual == "All 90 outputs are identical"

    (here / "scans/dog/7.png").write_text("[damaged")
    (here / "scans/eel/99.png").write_text("[1, 2, 3]")
    failed = site.compared()
    assert (failed.verdict, "On file 58 the model raised JSONDecodeError at model.py:3" in failed.actual) == (
        "fail",
        True,
    )
    assert "dog/7.png" in site.told.asides[0] and "7.png" not in site.observed.model_dump_json()
    (here / "scans/dog/7.png").unlink()
    assert "of other samples" in site.compared().actual

    (here / "scans/loose.png").write_text("[1, 2, 3]")
    assert "1 of its samples in none" in site.compared().actual


def test_repeated_samples_count_once(here, lean):
    write_system(here)
    write_table("data.csv", np.tile(samples(5), (120, 1)))
    site = Drafted.of(lean, model="model.py:load")
    assert (
        "only 5 distinct" in site.said and "needs 19 distinct samples of a class, and cat has 2" in site.said
    )
    results = site.check() | site.check("PQ-001")
    assert "only 5 of the samples differ" in results["WL-01"].actual
    assert [results[case].reason for case in ("WL-02", "PQ-01/accuracy")] == ["too_few_samples"] * 2
    assert "5 of 5 samples; 595 rows repeat others" in results["PQ-01/accuracy"].actual


def test_a_model_that_misses_every_rare_sample_fails(here, lean):
    write_system(here, 300)
    text = (here / "data.csv").read_text().replace(",eel", ",dog", 92)
    lines = [line for n, line in enumerate(text.splitlines(True)) if n % 3 or not n or "eel" in line]
    (here / "data.csv").write_text("".join(lines))
    (here / "scoring.py").write_text("import numpy as np\nscores = lambda rows: np.array(rows) * [1, 1, 0]\n")
    site = Drafted.of(lean, model="model.py:load")
    assert "Wrong: eel 8 of 8" in site.said
    assert site.check("PQ-001")["PQ-01/accuracy"].verdict == "pass"
    failed = site.check()["WL-02"]
    assert (failed.verdict, "eel" in failed.detail) == ("fail", True)


def test_without_labels_outputs_are_still_compared_timed_and_repeated(here, lean):
    write_system(here)
    write_table("data.csv", samples(), labels=False)
    site = Drafted.of(lean, model="model.py:load")
    repeated = (
        "  - {id: R, type: noise-floor, workload: model, samples_per_class: 90, repeats: 2, limits: "
        "{flip_rate: 0.1}}\n"
    )
    with (site.root / "protocols/workload.yaml").open("a") as file:
        file.write(repeated)
    assert {"WL-01", "WL-02/batch-32", "R", "PQ-01/agreement"} <= site.passes().keys()
    assert site.check("PQ-001", MISHAP="scores[0, 0] += 1")["PQ-01/agreement"].verdict == "fail"
    assert (
        site.check("OQ-WORKLOAD", "WL-02", MISHAP="scores += len(rows) / 100")["WL-02/batch-32"].verdict
        == "fail"
    )
    assert (
        site.check("OQ-WORKLOAD", "R", MISHAP="scores[:] = np.random.rand(len(rows), 3)")["R"].verdict
        == "fail"
    )


def test_labels_that_count_from_one_follow_the_scores_in_order(here, lean):
    np.savez("d.npz", inputs=samples(), labels=np.arange(90) % 3 + 1)
    (here / "model.py").write_text("def load():\n    return lambda x: x")
    site = Drafted.of(lean, "d.npz", model="model.py:load")
    assert site.workload.model.classes == ("1", "2", "3")
    assert "90 of 90" in site.passes()["PQ-01/accuracy"].actual


def test_a_row_without_its_label_is_named(here, lean):
    write_system(here)
    (here / "data.csv").write_text((here / "data.csv").read_text().replace(",dog", ",", 1))
    with pytest.raises(InputError, match="no label at line 3"):
        Drafted.of(lean, model="model.py:load")


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_a_large_array_stays_on_disk(tmp_path, monkeypatch, save):
    images = np.arange(600, dtype="f4").reshape(10, 6, 10)
    save(tmp_path / "d.npz", inputs=images)
    monkeypatch.setattr(arrays, "LARGE_BYTES", 100)
    stored = arrays.ArrayFile(tmp_path / "d.npz", "d").array("inputs", stored=True)
    assert not isinstance(stored, np.ndarray)
    assert (stored[3:20] == images[3:]).all() and (stored[np.array([9, 0])] == images[[9, 0]]).all()


def test_a_model_in_the_hubs_cache_is_named_after_its_repository():
    model = ModelSource(huggingface="/hub/models--lab--tiny-bert/snapshots/714eb0fa89d2")
    assert name_for(model) == "tiny-bert"
