"""Verifying on several cores finds what one core finds."""

import os
import shutil
from concurrent.futures import wait
from pathlib import Path

import loky
import pytest

from validation.ledger.files import Archive, Folder
from validation.verifier import cores, steps
from validation.verifier.verify import Verifier


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(loky, "cpu_count", lambda: 2)


@pytest.mark.parametrize("packed", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_other_processes_find_the_same_faults(site, tmp_path, monkeypatch, packed):
    shutil.copytree(site.root / "records", records := tmp_path / "package/records")
    first, second = sorted(records.glob("documents/*"))[:2]
    first.write_bytes(second.read_bytes())
    second.write_bytes(b"text")
    next(records.rglob(site.view.state.all_runs()[-1].endings[0].entry.evidence("results"))).unlink()
    archive = Path(shutil.make_archive(tmp_path / "package", "zip", records.parent))
    files = Archive(archive, "records/") if packed else Folder(records)
    alone = Verifier(files)
    assert {problem.kind for problem in alone.problems} == {"altered", "missing", "damaged", "document"}

    def from_helpers(pieces):
        assert pieces and not wait([piece.offered for piece in pieces], 300).not_done
        return [piece.offered.result() for piece in pieces]

    # A folder that is being verified may hold anything, and none of it is ever imported.
    (tmp_path / "loky.py").write_text("open('imported', 'w')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(steps, "results", from_helpers)
    monkeypatch.setattr(steps, "MANY_DOCUMENTS", 0)
    monkeypatch.setattr(steps, "LONG_S", 0)
    shared = Verifier(files)
    assert (shared.problems, shared.steps.findings()) == (alone.problems, alone.steps.findings())
    assert (shared.steps.counts(), shared.records.sound) == (alone.steps.counts(), alone.records.sound)
    assert not (tmp_path / "imported").exists() and "PYTHONSAFEPATH" not in os.environ


def test_what_a_helper_that_died_had_taken_is_done_here():
    with cores.Cores() as shared:
        wait([offered := shared.offer(os._exit, 1)])
        assert cores.results([cores.Piece(lambda: "here", offered)]) == ["here"]
        assert shared.offer(abs, 1) is None
