"""Fetching and publishing, with a real bare remote."""

from unittest import mock

import pytest

from tests.support.lab import ENGINEER, Lab, git
from tests.web.support import Reader
from validation.storage.git import Repository
from validation.web.sources import WorkspaceSource
from validation.workflow.operation.sync import sync
from validation.workflow.records.spool import Spool


@pytest.fixture
def other(site, tmp_path):
    """A colleague's clone of the remote that `site` has too."""
    git(tmp_path, "clone", "--bare", site.root, "remote.git")
    git(site.root, "remote", "add", "origin", tmp_path / "remote.git")
    git(tmp_path, "clone", "--config", "pull.rebase=false", "remote.git", "other")
    return Lab(tmp_path / "other")


def push(lab):
    git(lab.root, "add", "--all")
    git(lab.root, "commit", "--allow-empty", "--message", "Work")
    git(lab.root, "push")


def test_both_sides_records_are_joined_and_published(site, other):
    site.request("Here", "qa")
    other.request("There", "qa")
    push(other)
    assert sync(site.workspace).failure == ""
    git(other.root, "pull")
    for lab in (site, other):
        assert {"Here", "There"} <= {entry.actor for entry in lab.view.state.graph.entries}
    assert site.problems(remote=True) == ""


def test_a_lost_race_to_publish_is_tried_again(site, other):
    site.request("Here", "qa")
    publish = Repository.publish

    def just_too_late(*arguments):
        if not other.files("entries/*/*key-requested*")[1:]:
            other.request("There", "qa")
            push(other)
        publish(*arguments)

    with mock.patch.object(Repository, "publish", just_too_late):
        assert sync(site.workspace).failure == ""
    git(other.root, "pull")
    assert {"Here", "There"} <= {entry.actor for entry in other.view.state.graph.entries}


def test_what_arrived_on_the_remote_meanwhile_refuses_a_signature(site, other, reader):
    site.summarise()
    reader.get()
    summary = reader.document("SUM-main")
    git(other.root, "pull")
    other.summarise()
    push(other)
    assert "has changed since you opened it" in summary.sign(ENGINEER, "authored").alert


def test_a_signature_stands_without_the_remote_and_is_published_later(site, other, reader, tmp_path):
    site.summarise()
    (tmp_path / "remote.git").rename(tmp_path / "away.git")
    said = reader.document("SUM-main").sign(ENGINEER, "authored").text
    assert "signed as authored" in said and "Could not fetch from origin: it cannot be reached." in said
    assert said.index("For the engineer") < said.index("fatal:")
    (tmp_path / "away.git").rename(tmp_path / "remote.git")
    (hook := tmp_path / "remote.git/hooks/pre-receive").write_text("#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)
    assert "Could not publish to origin: the server refuses it." in reader.get().send().text
    hook.unlink()
    assert "In step with origin" in reader.get().send().text
    git(other.root, "pull")
    assert other.view.document("SUM-main").signatures


def remove_a_document(site, other):
    other.files("documents/*")[0].unlink()
    return "alters or removes records/documents/"


def add_a_damaged_entry(site, other):
    (other.root / "records/entries/000/000099-signed-0123456789abcdef.json").write_text("{}")
    return "records do not verify"


def edit_the_same_line(site, other):
    for lab in (site, other):
        (lab.root / "protocols/model.bin").write_text(str(lab.root))
    git(site.root, "add", "protocols/model.bin")
    git(site.root, "commit", "--message", "Mine")
    return "both sides changed protocols/model.bin"


def edit_a_protocol_during_a_run(site, other):
    site.running = Spool.create(site.workspace)
    (other.root / "protocols/model.bin").write_text("weights 2")
    return "until the run here has ended"


@pytest.mark.parametrize(
    "mishap", [remove_a_document, add_a_damaged_entry, edit_the_same_line, edit_a_protocol_during_a_run]
)
def test_what_cannot_be_joined_leaves_the_workspace_as_it_was(site, other, mishap):
    words = mishap(site, other)
    push(other)
    site.edit("system.yaml", "Tests.", "Work in hand.")
    before = git(site.root, "status", "--porcelain=v2"), git(site.root, "rev-parse", "HEAD")
    assert words in sync(site.workspace).failure
    assert (git(site.root, "status", "--porcelain=v2"), git(site.root, "rev-parse", "HEAD")) == before
    assert "Work in hand." in (site.root / "system.yaml").read_text()


def test_a_read_only_page_fetches_nothing_and_nobodys_merge_is_undone(site, other):
    other.request("There", "qa")
    push(other)
    assert "There" not in Reader(WorkspaceSource(site.root), read_only=True).get().text
    assert git(site.root, "branch", "--remotes") == ""
    git(site.root, "fetch", "origin")
    git(site.root, "merge", "--no-ff", "--no-commit", "origin/main")
    assert "merge" in sync(site.workspace).failure
    assert (site.root / ".git/MERGE_HEAD").exists()
