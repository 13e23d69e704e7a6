"""Formal runs of a board that slows down: baselines, change control, the report, history and the raw log."""

import csv
import json
import zipfile
from pathlib import Path

import numpy
import pytest
import yaml

from tests.pq.support import board
from tests.support.command import qualify
from tests.support.lab import QA, Lab

PACES_MS = (2, 2, 2, 3, 3)


@pytest.fixture(scope="module")
def lab(tmp_path_factory, bare):
    """Its target has NumPy and no torch, which makes it quick."""
    folder = tmp_path_factory.mktemp("board")
    (folder / "site").mkdir()
    for path in Path(numpy.__file__).parent.parent.glob("numpy*"):
        (folder / "site" / path.name).symlink_to(path)
    lab = Lab.create(folder / "lab", f"{bare}, env: {{PYTHONPATH: {folder / 'site'}}}")
    protocols = lab.root / "protocols"
    (protocols / "IQ-001.yaml").unlink()
    test = board(protocols, "state") | {"id": "PQ-01", "verifies": "URS-01"}
    test["limits"]["latency_ms"]["p50"]["previous"] = 0.1
    protocol = {"id": "PQ-001", "kind": "pq", "title": "Board", "tests": [test]}
    (protocols / "pq.yaml").write_text(yaml.safe_dump(protocol))
    lab.found()
    lab.enrol(QA, "qa")
    lab.sign_all()
    lab.results = []
    for pace in PACES_MS:
        (protocols / "state.json").write_text(json.dumps({"pace_s": pace / 1e3}))
        lab.results.append({result.id: result for result in lab.run()[0].results.results})
        if len(lab.results) == 1:
            lab.summarise()
            lab.sign_all()
            lab.qualified = lab.copy(folder / "qualified")
    return lab


def test_a_later_run_is_judged_against_the_qualified_one(lab):
    first, second, _, slower, _ = (results["PQ-01/latency-p50"] for results in lab.results)
    assert (first.verdict, second.verdict, slower.verdict) == ("pass", "pass", "fail")
    assert "no previous baseline" in first.actual
    assert "+50.0% on previous (2 ms)" in slower.actual


def test_verdicts_are_recomputed_from_the_records(lab):
    assert lab.problems() == ""


def test_the_signed_report_has_the_figures_the_charts_and_the_label(lab):
    (report,) = (path for path in lab.qualified.files("**/*.docx") if b"Raw log" in text_of(path))
    for words in ("device-reported", "Short window", "Distribution of latency", "Throughput over time"):
        assert words.lower().encode() in text_of(report).lower()
    assert sum(name.endswith(".png") for name in zipfile.ZipFile(report).namelist()) >= 2


def text_of(path):
    return zipfile.ZipFile(path).read("word/document.xml")


def test_new_firmware_is_a_change_of_the_target(lab):
    (lab.root / "protocols" / "state.json").write_text('{"firmware": "1.5.0"}')
    status = qualify("-C", lab.qualified.root, "status", "--json", expect=1).json
    (change,) = status["changes"]
    assert (change["fact"], change["before"], change["after"]) == ("site.PQ-01.firmware", "1.4.0", "1.5.0")


def test_history_flags_the_step_and_draws_it(lab, tmp_path):
    found = qualify("-C", lab.root, "history", "latency-p50", "--plot", tmp_path, "--json", expect=0).json
    (history,) = found["histories"]
    assert [point["value"] for point in history["points"]] == pytest.approx(PACES_MS, rel=0.002)
    assert len({(point["model"], point["stack"]) for point in history["points"]}) == 1
    assert [(flag["kind"], flag["run"], flag["worse"]) for flag in history["flags"]] == [
        ("step", "RUN-0004", True)
    ]
    assert (tmp_path / "PQ-001_PQ-01_main_latency-p50.png").read_bytes().startswith(b"\x89PNG")


def test_history_lists_metrics_that_have_no_limit(lab):
    said = qualify("-C", lab.root, "history", expect=0).out
    assert "throughput" in said and "STEP, worse, from RUN-0004: 2 to 3 ms" in said
    assert "Name one of: " in qualify("-C", lab.root, "history", "speed", expect=2).err


def test_the_raw_log_is_written_one_query_a_row(lab, tmp_path):
    qualify("-C", lab.root, "queries", "RUN-0004", "PQ-01", tmp_path / "log.csv", expect=0)
    rows = list(csv.DictReader((tmp_path / "log.csv").open(encoding="utf-8-sig")))
    assert f"{len(rows)} queries" in lab.results[3]["PQ-01/latency-p50"].actual
    assert [row["first_sample"] for row in rows[:7]] == list("0123450")
    assert all(3 <= float(row["latency_ms"]) <= 3.002 for row in rows)
    assert "Name one of: PQ-01" in qualify("-C", lab.root, "queries", "RUN-0004", "X", "x.csv", expect=2).err
    refused = qualify(
        "-C", lab.root, "queries", "RUN-0004", "PQ-01", lab.root / "records" / "x.csv", expect=2
    )
    assert "lies in the records" in refused.err
