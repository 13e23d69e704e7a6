"""Two clones, concurrent commands, and the habits of users' Git set-ups."""

import subprocess

import pytest

from tests.records.test_signing import REPORT
from tests.support.command import COMMAND, qualify
from tests.support.lab import ENGINEER, QA, Lab, git
from tests.support.office import text_of
from validation.ledger.events import PassphraseChanged, Revoked
from validation.schema.errors import DamagedError, RefusedError, WaitingError
from validation.storage import cache
from validation.verifier.verify import verify

SECOND = "Second QA"


@pytest.fixture
def fork(at, tmp_path):
    def fork(stage, prepare=lambda lab: None):
        lab = at(stage)
        prepare(lab)
        return lab, lab.clone(tmp_path / "clone")

    return fork


def with_second_qa(lab):
    lab.enrol(SECOND, "qa", by=[ENGINEER, QA])


def test_clones_join_and_a_clash_of_numbers_is_settled(fork):
    one, two = fork("approved", lambda lab: lab.enrol("Second Engineer", "engineer"))
    one.run()
    two.run(name="Second Engineer")
    entries = {path.name for lab in (one, two) for path in lab.files("entries/*/*")}
    one.pull(two)
    assert {path.name for path in one.files("entries/*/*")} == entries
    assert one.findings() == {"clash"}
    heads = one.verify().heads
    one.summarise()
    view = one.view
    assert any(list(entry.parents) == heads for entry in view.state.graph.entries)
    assert sorted(view.label(run) for run in view.attempts("IQ-001", "main")) == ["RUN-0001", "RUN-0001b"]
    assert [view.version(document) for document in view.state.documents[REPORT][:2]] == ["1", "1b"]
    assert one.findings() == set()
    assert git(one.root, "status", "--porcelain") == ""


def test_two_approvals_of_one_document_both_survive(fork):
    one, two = fork("authored", with_second_qa)
    one.sign(QA)
    two.sign(SECOND)
    one.pull(two)
    assert len(one.files("documents/*")) == 2
    assert one.findings() == set()


@pytest.mark.parametrize("rejecter_pulls", [False, True])
def test_a_parallel_rejection_wins_over_approval_and_the_run_that_used_it(fork, rejecter_pulls):
    one, two = fork("authored", with_second_qa)
    one.sign(QA)
    one.run()
    two.sign(SECOND, "IQ-001", reject=True, comment="Wrong limits")
    joined, other = (two, one) if rejecter_pulls else (one, two)
    joined.pull(other)
    assert joined.findings() == {"overruled"}
    assert joined.view.approved("IQ-001") is None
    with pytest.raises(WaitingError):
        joined.run()
    with pytest.raises(RefusedError, match="overruled"):
        joined.sign(ENGINEER, REPORT)
    assert verify(joined.files("documents/*")[0], workspace=joined.workspace).problems[0].kind == "overruled"


def test_two_parallel_rejections_both_stand(fork):
    one, two = fork("authored", with_second_qa)
    one.sign(QA, "IQ-001", reject=True, comment="Wrong scope")
    two.sign(SECOND, "IQ-001", reject=True, comment="Wrong limits")
    one.pull(two)
    assert "overruled" not in one.findings()
    with pytest.raises(RefusedError, match="rejected"):
        one.sign(QA, "IQ-001")


def test_a_parallel_revocation_wins_and_another_approver_can_sign(fork):
    one, two = fork("authored", with_second_qa)
    one.append(ENGINEER, Revoked(person=QA, reason="Left"))
    two.sign(QA)
    one.pull(two)
    assert one.view.approved("IQ-001") is None
    (made,) = one.sign(SECOND)
    assert one.view.approval(one.view.approved("IQ-001")).by == SECOND
    assert one.findings() == {"overruled"}
    assert verify(one.root / "records" / made.file).problems == []


def test_a_leaver_cannot_undo_work_by_back_dating_a_rejection(fork):
    one, leaver = fork("authored", with_second_qa)
    one.sign(QA)
    one.append(ENGINEER, Revoked(person=SECOND, reason="Left"))
    leaver.sign(SECOND, "IQ-001", reject=True, comment="Spite")
    one.pull(leaver)
    assert one.view.approved("IQ-001")


def test_two_administrators_who_revoke_each_other_both_lose(fork):
    one, two = fork("staffed", lambda lab: lab.enrol("Deputy", "administrator"))
    one.append(ENGINEER, Revoked(person="Deputy", reason="Left"))
    two.append("Deputy", Revoked(person=ENGINEER, reason="Left"))
    one.pull(two)
    assert [person.name for person in one.view.people() if person.roles] == [QA]


def test_two_first_approvers_are_pointed_out(fork):
    one, two = fork("founded")
    one.enrol(QA, "qa")
    two.enrol("Puppet", "qa")
    one.pull(two)
    assert one.findings() == {"first_approvers"}


def test_concurrent_commands_lose_nothing(at):
    lab = at("approved")
    words = [*COMMAND, "-C", lab.root, "run", *lab.credentials(ENGINEER)]
    processes = [subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) for _ in range(3)]
    assert [(b"Warning" in process.communicate()[1], process.returncode) for process in processes] == [
        (False, 0)
    ] * 3
    runs = lab.view.attempts("IQ-001", "main")
    assert [(run.event.number, run.endings[0].event.outcome) for run in runs] == [
        (n, "pass") for n in (1, 2, 3)
    ]
    assert lab.findings() == set()
    assert git(lab.root, "status", "--porcelain") == ""


def test_a_checkout_with_autocrlf_verifies_and_runs(at, tmp_path):
    clone = at("qualified").clone(tmp_path / "clone", "--config", "core.autocrlf=true")
    assert b"\r\n" in (clone.root / "protocols/IQ-001.yaml").read_bytes()
    assert clone.problems() == ""
    assert clone.run()[0].results.verdict == "pass"


def test_staged_files_hooks_and_a_missing_identity_do_no_harm(at, tmp_path):
    lab = at("authored")
    (lab.root / "mine.txt").write_text("work in progress")
    git(lab.root, "add", "mine.txt")
    for key, value in (("commit.gpgsign", "true"), ("user.useConfigOnly", "true")):
        git(lab.root, "config", key, value)
    for name in ("pre-commit", "commit-msg", "post-commit", "reference-transaction"):
        (lab.root / ".git/hooks" / name).write_text(f"#!/bin/sh\ntouch {tmp_path}/hook-ran\nexit 1\n")
        (lab.root / ".git/hooks" / name).chmod(0o755)
    env = {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_SYSTEM": "/dev/null"}
    assert (
        "Warning"
        not in qualify("-C", lab.root, "sign", "--pending", *lab.credentials(QA), env=env, expect=0).err
    )
    assert git(lab.root, "status", "--porcelain") == "A  mine.txt\n"
    assert git(lab.root, "log", "-1", "--format=%an") == f"{QA}\n"
    assert not (tmp_path / "hook-ran").exists()


def test_a_failed_commit_is_made_good_by_the_next(at):
    lab = at("authored")
    (lab.root / ".git/index.lock").touch()
    lab.sign(QA)
    assert "saved but not committed" in lab.warnings.said[0]
    assert lab.problems() == ""
    (lab.root / ".git/index.lock").unlink()
    lab.append(QA, PassphraseChanged())
    assert git(lab.root, "status", "--porcelain") == ""


@pytest.mark.parametrize("reachable", [True, False])
def test_the_start_is_published_before_measuring_or_the_report_says_so(at, tmp_path, reachable):
    lab, remote = at("approved"), tmp_path / "remote.git"
    if reachable:
        git(tmp_path, "init", "--bare", remote)
    git(lab.root, "remote", "add", "origin", remote)
    lab.run()
    assert lab.view.attempts("IQ-001", "main")[0].endings[0].event.published is reachable
    if reachable:
        published = git(remote, "ls-tree", "-r", "--name-only", "main")
        assert "run-started" in published
        assert "run-ended" not in published
    else:
        lab.sign(ENGINEER)
        assert "not published" in text_of(lab.root / f"drafts/{REPORT}-v1.docx").lower()


def test_the_cache_is_derived_and_verify_ignores_it(at, monkeypatch):
    monkeypatch.setattr(cache, "WORTH_SAVING", 1)
    lab = at("qualified")
    assert lab.view.approved("SUM-main")
    with monkeypatch.context() as patch:
        patch.setattr("validation.ledger.records.parse", None)
        assert lab.view.approved("SUM-main")
    for file in (cache.home() / "cache").iterdir():
        file.write_bytes(file.read_bytes()[:200])
    assert Lab(lab.root).view.approved("SUM-main")
    path = lab.files("entries/*/*")[3]
    path.write_bytes(path.read_bytes().replace(b'"sig":"', b'"sig":"AAAA'))
    with pytest.raises(DamagedError):
        lab.workspace.records()
    assert path.name in lab.problems()
