"""Reads that a cache, a write or another login could hide, or make look new."""

import shutil
import sqlite3

import pytest

from tests.change.test_reads import changes, released
from tests.support.environments import lean_python
from tests.workload.support import samples, write_table
from validation.workflow.operation.status import recorded_status
from validation.workflow.targets import spot_check

# Each of its settings moves one sample, which a brief spot check does not take.
MODEL = """\
import contextlib, fcntl, os, pathlib, sqlite3
import numpy as np

HERE = pathlib.Path(__file__).parent

def load():
    if not (cache := HERE / "cache/gain").exists():
        cache.parent.mkdir(exist_ok=True)
        cache.write_text((HERE / "weights.txt").read_text())
    with open(HERE / "locked.txt", "a") as lock:
        fcntl.flock(lock, fcntl.LOCK_SH)
        (HERE / "locked.txt").read_text()
    (HERE / "lab/documents/sop.txt").exists(), (HERE / "model-packages/legacy").exists()
    pathlib.Path("~/table.txt").expanduser().read_text()
    with contextlib.closing(sqlite3.connect(HERE / "lab.db")) as base, base:
        [(offset,)] = base.execute("select offset from settings")
        base.execute("insert into log values (1)")
    gain = float(cache.read_text())
    return lambda rows: np.array([[r["a"] + offset * (r["a"] == RARE), r["b"], r["c"]] for r in rows]) * gain
"""


@pytest.fixture(scope="module")
def kept(tmp_path_factory, private_home):
    folder = tmp_path_factory.mktemp("hidden") / "live"
    python = lean_python(folder / "env", "numpy")
    write_table(folder / "data.csv", samples())
    (folder / "model.py").write_text(MODEL + f"\nRARE = {float(samples()[47, 0])}\n")
    for name in ("weights.txt", "locked.txt", "first/table.txt", "second/table.txt"):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("2")
    sqlite3.connect(folder / "lab.db").executescript(
        "create table log (n); create table settings (offset); insert into settings values (0);"
    ).connection.close()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(folder / "first"))
        site = released(folder, python)
    return site, shutil.copytree(folder, folder.with_name("kept"), symlinks=True)


@pytest.fixture
def site(kept, monkeypatch):
    site, copy = kept
    shutil.rmtree(site.root.parent)
    shutil.copytree(copy, site.root.parent, symlinks=True)
    monkeypatch.setenv("HOME", str(site.root.parent / "first"))
    monkeypatch.setattr(spot_check, "BRIEF_S", 0)
    return site


def test_an_emptied_cache_and_another_login_are_no_change(site, monkeypatch):
    assert "both reads and writes" in site.said
    shutil.rmtree(site.root.parent / "cache")
    monkeypatch.setenv("HOME", str(site.root.parent / "second"))
    assert site.status().state == "qualified"


def test_each_hidden_file_is_named(site):
    names = ("weights.txt", "locked.txt", "lab/documents/sop.txt", "model-packages/legacy")
    for name in names:
        (site.root.parent / name).parent.mkdir(exist_ok=True)
        (site.root.parent / name).write_text("3")
    found = " ".join(changes(site))
    assert [name for name in names if name.removeprefix("lab/") not in found] == []


def test_a_database_that_is_also_written_widens_the_spot_check(site):
    sqlite3.connect(site.root.parent / "lab.db").executescript("update settings set offset = 1;")
    assert "lab.db" in changes(site)["outputs.model"]


def test_a_run_that_read_other_bytes_leaves_a_difference_and_no_match(site):
    (site.root.parent / "locked.txt").write_text("3")
    site.run("IQ-001")
    assert site.view.state.checks == {}
    site.run("PQ-001")
    found = recorded_status(site.workspace.records(), "main")
    assert (found.state, [change.fact.rpartition("/")[2] for change in found.changes]) == (
        "changed",
        ["locked.txt"],
    )
