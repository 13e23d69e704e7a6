"""The proof's own parts: no result is lost to a hang, and none is made up."""

import sys
import time
import zipfile

import pytest

from tests.gpu_proof import example_records, jobs
from tests.gpu_proof.jobs import Journal, run_command, run_tests

TESTS = """
import os, time, pytest
def test_passes(): pass
def test_hangs(): time.sleep(600)
def test_fails(): assert 1 == 2
def test_crashes(): os._exit(3)
def test_skips(): pytest.skip("no card")
"""


def test_the_tests_after_a_hang_or_a_crash_still_run_and_none_runs_twice(tmp_path, monkeypatch):
    (tmp_path / "test_card.py").write_text(TESTS)
    monkeypatch.setenv("PYTHONPATH", str(jobs.ROOT))
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setattr(jobs, "ROOT", tmp_path)
    expected = {
        "passes": "passed",
        "hangs": "hung",
        "fails": "failed",
        "crashes": "failed",
        "skips": "skipped",
    }
    expected = {f"test_card.py::test_{name}": outcome for name, outcome in expected.items()}
    journal = Journal(tmp_path / "out")
    run_tests(list(expected), journal, 0, 2)
    assert set(journal.outcomes().values()) == {"not run"}
    for _ in range(2):
        run_tests(list(expected), journal, time.monotonic() + 300, 2)
    assert journal.outcomes() == expected
    assert len(journal.results.read_text().splitlines()) == 2 * len(expected)
    assert "in test_hangs" in journal.log.read_text()


@pytest.mark.parametrize(
    ("code", "left", "limit", "outcome"),
    [
        ("pass", 300, 60, "passed"),
        ("exit(1)", 300, 60, "failed"),
        ("import time; time.sleep(600)", 300, 0.1, "hung"),
        ("import time; time.sleep(600)", 0.1, 60, "not run"),
        ("pass", 0, 60, "not run"),
    ],
)
def test_a_command_has_hung_only_if_it_had_its_whole_time(tmp_path, code, left, limit, outcome):
    journal = Journal(tmp_path)
    run_command("job", [sys.executable, "-c", code], journal, time.monotonic() + left, limit)
    assert journal.outcomes() == {"job": outcome}


@pytest.mark.slow
def test_the_example_is_replaced_only_by_records_that_verify(tmp_path):
    source, place = jobs.ROOT / "records/cpu", tmp_path / "gpu"
    files = {str(path.relative_to(source)): path.read_bytes() for path in source.rglob("*") if path.is_file()}
    document = next(name for name in files if name.endswith(".docx"))
    place.mkdir()
    (place / "earlier").touch()

    def unpack(changes):
        with zipfile.ZipFile(tmp_path / "records.zip", "w") as archive:
            for name, content in (files | changes).items():
                archive.writestr(name, content)
        example_records.unpack(tmp_path / "records.zip", place)

    with pytest.raises(SystemExit, match=r"qualify verify .* failed"):
        unpack({document: b"altered"})
    with pytest.raises(SystemExit, match="holds a card's UUID"):
        unpack({"README.txt": b"GPU-01234567-89ab-cdef-0123-456789abcdef"})
    assert (place / "earlier").exists()
    unpack({})
    assert {str(path.relative_to(place)) for path in place.rglob("*") if path.is_file()} == set(files)
