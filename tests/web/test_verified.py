"""No page shows a state that it has not verified, and the page agrees with `qualify verify`."""

import os
import random
import shutil
import threading
import zipfile
from unittest import mock

import pytest

from tests.support.lab import ENGINEER, git
from tests.web.support import Reader
from validation.ledger.files import Folder
from validation.verifier.verify import verify
from validation.web import page_support, watch
from validation.web.sources import PackageSource, RequestSource, WorkspaceSource
from validation.workflow.reports.inspection_package import export
from validation.workflow.signing.request_file import write_request


@pytest.fixture(params=["notified", "scanned"])
def either_way(request, monkeypatch):
    if request.param == "scanned":
        monkeypatch.setattr(watch, "LOCAL", ())


def edit(path):
    """In place, leaving its size and its time of modification."""
    before, data = path.stat(), path.read_bytes()
    with path.open("r+b") as file:
        file.write(bytes([data[file.seek(len(data) // 2)] ^ 1]))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def doubts(seen):
    green = seen.tree.xpath("//main//*[contains(@class, 'good')]")
    return "records do not verify" in seen.text and not green and "Qualified" not in seen.text


@pytest.mark.parametrize("pattern", ["entries/*/*run-ended*", "documents/SUM-*", "evidence/*/*"])
def test_an_edit_shows_on_whichever_page_comes_next_and_stops_signing(site, reader, pattern):
    site.summarise()
    form, run = reader.document("SUM-main"), site.view.state.all_runs()[0].entry.hash
    report = site.view.document("OQ-001-R-main").entry.hash
    edit(path := site.files(pattern)[0])
    pages = [f"/runs/{run}", f"/items/{report}", "/documents", "/runs", "/trail", "/people", "/targets/main"]
    for address in (*pages, "/requirements/URS-01/main", "/deviations", "/"):
        assert doubts(reader.get(address)), address
    assert path.name in reader.get("/verify").text
    refused = form.sign(ENGINEER, "authored", comment="Kept")
    assert "do not verify, so nothing was signed" in refused.alert and "Kept" in refused.response.text
    edit(path)
    assert reader.get().rows("State")[0][1] == "Qualified"


def test_nothing_is_shown_while_a_verification_runs(site, reader, monkeypatch):
    assert "Qualified" in reader.get().text
    edit(site.files("documents/*")[0])
    source, slow = reader.state.source, threading.Event()
    verified = source.verified
    source.verified = lambda: slow.wait() and verified()
    with mock.patch.object(page_support, "PATIENCE_S", 0):
        for seen in map(reader.get, ("/", "/runs", "/verify")):
            assert seen.status == 503 and seen.tree.xpath("//meta[@http-equiv='refresh']")
            assert "Being checked" in seen.text and not seen.tree.xpath("//table")
    slow.set()
    assert doubts(reader.get())


def test_held_evidence_and_a_packages_index_are_watched_too(held, tmp_path):
    export(held.workspace, packed := tmp_path / "package.zip")
    shutil.unpack_archive(packed, tmp_path / "package")
    altered = {
        WorkspaceSource(held.root): next(tmp_path.glob("store/evidence/*/*")),
        PackageSource(tmp_path / "package"): tmp_path / "package/index.csv",
        PackageSource(packed): packed,
    }
    for source, path in altered.items():
        reader = Reader(source)
        assert "The records Verified" in reader.get("/verify").text
        edit(path)
        assert not verify(source.path).valid and "The records Not verified" in reader.get("/verify").text


def test_a_document_that_is_altered_in_a_reply_shows(site, reader, tmp_path):
    site.summarise()
    site.sign(ENGINEER)
    write_request(site.workspace, tmp_path / "request.zip")
    laptop = Reader(source := RequestSource(tmp_path / "request.zip"))
    assert not doubts(laptop.document("SUM-main").sign("Test QA"))
    with zipfile.ZipFile(source.opened.reply) as reply:
        files = {name: reply.read(name) + b" " * name.endswith(".docx") for name in reply.namelist()}
    with zipfile.ZipFile(source.opened.reply, "w") as reply:
        for name, data in files.items():
            reply.writestr(name, data)
    assert doubts(laptop.get("/documents"))


def test_after_a_write_only_the_new_files_are_read(site, either_way):
    source = WorkspaceSource(site.root)
    source.verified()
    before = set(Folder(site.root / "records").names())
    site.request("Newcomer", "qa")
    with mock.patch.object(Folder, "read", autospec=True, side_effect=Folder.read) as read:
        assert source.changed() and source.verified().valid and not source.changed()
    names = {call.args[1] for call in read.call_args_list if not call.args[1].startswith("heads/")}
    assert len(names) == 1 and not names & before


def test_entries_that_git_knows_of_and_the_folder_lacks_show(site, tmp_path):
    git(tmp_path, "clone", "--bare", site.root, "remote.git")
    git(site.root, "remote", "add", "origin", tmp_path / "remote.git")
    git(site.root, "fetch", "origin")
    reader, other = Reader(WorkspaceSource(site.root), read_only=True), site.clone(tmp_path / "other")
    assert not doubts(reader.get("/runs"))
    other.request("There", "qa")
    git(other.root, "push", tmp_path / "remote.git", "main")
    git(site.root, "fetch", "origin")
    assert "remote branch" in site.problems() and doubts(reader.get("/runs"))
    git(site.root, "merge", "origin/main")
    assert "There" in reader.get("/trail").text and not doubts(reader.get("/runs"))


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, 8))])
def test_whatever_happens_to_the_files_the_page_finds_what_the_command_finds(site, tmp_path, seed):
    draw, other = random.Random(seed), site.clone(tmp_path / "other")
    git(site.root, "add", ".")
    git(site.root, "commit", "--message", "All")
    with mock.patch.object(watch, "LOCAL", ()):
        sources = [WorkspaceSource(site.root)]
    sources.append(WorkspaceSource(site.root))

    def agree():
        expected = site.verify()
        for source in sources:
            assert source.changed()
            assert source.verified().in_full() == expected
        return expected.valid

    def merge():
        for lab in (other, site, site):
            lab.request(f"Person {draw.random()}", "qa")
        agree()
        site.pull(other)

    def any_file():
        return draw.choice(site.files(draw.choice(["entries/*/*", "evidence/*/*", "documents/*", "heads/*"])))

    def through_a_link():
        (link := tmp_path / f"link {draw.random()}").hardlink_to(any_file())
        edit(link)

    writes = [merge, lambda: (site.summarise(), site.sign_all())]
    harms = [
        through_a_link,
        lambda: any_file().unlink(),
        lambda: any_file().with_name("stray").write_text("text"),
        lambda: any_file().parent.rename(tmp_path / f"moved {draw.random()}"),
    ]
    agree()
    for step in draw.sample([*writes, *harms] * (1 + bool(seed)), 6 * (1 + bool(seed))):
        step()
        assert agree() == (step in writes)
        if step in harms:
            shutil.rmtree(site.root / "records")
            git(site.root, "checkout", "--", "records")
            assert agree()


def test_a_false_verdict_that_is_added_while_the_page_is_open_shows(site, reader):
    assert not doubts(reader.get("/runs"))
    records = site.workspace.records()
    run = records.view.state.all_runs()[0]
    [ending], event = run.endings, run.event.model_copy(update={"number": 99})
    files = {
        n: records.evidence(ending.entry, n.partition("/")[2]) for n in ending.entry.subjects if n != "root"
    }
    files["evidence/inventory"] = files["evidence/inventory"].replace(b'"1.10"', b'"1.11"')
    start = site.append(
        ENGINEER,
        event.model_copy(update={"baselines": dict.fromkeys(("launch", "previous"), ending.entry.hash)}),
    )
    site.append(ENGINEER, ending.event.model_copy(update={"run": start.hash}), files)
    assert "its observation gives fail" in site.problems() and doubts(reader.get("/runs"))


def test_a_watch_misses_no_edit_among_many_files_nor_one_within_a_tick(tmp_path, either_way):
    for number in range(1200):
        (tmp_path / str(number)).write_bytes(b"old")
    watching, real = watch.Watch(tmp_path), watch._walk
    assert watching.touched() == {}
    stamps = dict(real(str(tmp_path)))
    edit(tmp_path / "7")
    with mock.patch.object(watch, "_walk", lambda *at: ((name, stamps[name]) for name, _ in real(*at))):
        assert watching.touched() == {"7": True}
    (tmp_path / "8").unlink()
    (tmp_path / "new/er").mkdir(parents=True)
    (tmp_path / "new/er/file").touch()
    assert watching.touched().items() >= {("8", False), ("new/er/file", True)}


@pytest.mark.slow
def test_a_watch_that_has_lost_count_says_so(tmp_path):
    (tmp_path / "a").touch()
    (tmp_path / "b").touch()
    watching = watch.Watch(tmp_path)
    for _ in range(int(watch.Path("/proc/sys/fs/inotify/max_queued_events").read_text()) // 2):
        (tmp_path / "a").touch()
        (tmp_path / "b").touch()
    assert (watching.touched(), watching.touched()) == (None, {})
