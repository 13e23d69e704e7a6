"""A night's requalification with a real OpenSSH server on loopback: as the Git remote, and as the target."""

import getpass
import shlex

import pytest

from tests.change.support import CALC, OneStepSite
from tests.support.command import qualify
from tests.support.environments import install
from tests.support.lab import ENGINEER, git
from tests.support.ssh import running_sshd
from validation.workflow.operation.sync import sync

pytestmark = [pytest.mark.slow, pytest.mark.needs("sshd", "ssh", "ssh-keygen")]
HOST = f"{getpass.getuser()}@127.0.0.1"


@pytest.fixture(scope="module")
def ssh(tmp_path_factory):
    with running_sshd(tmp_path_factory.mktemp("sshd"), "127.0.0.1") as launcher:
        yield lambda key: f"{launcher(key)} -o BatchMode=yes"


def with_remote(lab, folder, command):
    git(folder, "clone", "--bare", lab.root, "remote.git")
    git(lab.root, "remote", "add", "origin", url := f"{HOST}:{folder}/remote.git")
    git(lab.root, "config", "core.sshCommand", command)
    return url


def test_a_record_travels_to_qa_and_back_with_the_key(lab, ssh, tmp_path):
    url = with_remote(lab, tmp_path, ssh("user"))
    git(tmp_path, "clone", "--config", f"core.sshCommand={ssh('user')}", url, "reviewer")
    reviewer = OneStepSite(tmp_path / "reviewer")
    install(lab.python, "calc", "1.11", CALC)
    assert len(lab.requalify().runs) == 2
    assert [run.endings[0].event.published for run in lab.view.state.all_runs()[-2:]] == [True, True]
    lab.conclude()
    assert [sync(each.workspace).failure for each in (lab, reviewer)] == ["", ""]
    assert '"1.11"' in (reviewer.root / "protocols/IQ-001.yaml").read_text()
    reviewer.decide()
    assert [sync(each.workspace).failure for each in (reviewer, lab)] == ["", ""]
    assert (lab.status().state, lab.problems(remote=True)) == ("qualified", "")


def test_without_the_key_nothing_is_lost_and_the_record_says_so(lab, ssh, tmp_path):
    with_remote(lab, tmp_path, ssh("stranger"))
    install(lab.python, "unrelated", "2.0")
    ran = qualify("-C", lab.root, "requalify", *lab.credentials(ENGINEER), expect=3)
    assert "could not be published to origin" in ran.err
    assert "RUN-0004 did not reach the Git remote" in lab.draft_text()
    assert "origin" in sync(lab.workspace).failure
    git(lab.root, "config", "core.sshCommand", ssh("user"))
    assert (sync(lab.workspace).failure, lab.problems(remote=True)) == ("", "")


def test_a_remote_target_is_requalified_and_a_lost_key_is_no_pass(ssh, tmp_path):
    lab = OneStepSite.drafted(tmp_path)
    launcher = [*shlex.split(ssh("user")), HOST]
    lab.edit("system.yaml", "../env/bin/python", f"{lab.python}, launcher: {launcher}")
    lab.staff()
    lab.release()
    install(lab.python, "calc", "1.11", CALC)
    assert lab.requalify().stage == "signature"
    lab.conclude()
    lab.decide()
    assert lab.status().state == "qualified"
    lab.edit("system.yaml", "/user'", "/stranger'")
    said = qualify("-C", lab.root, "monitor", "--requalify", *lab.credentials(ENGINEER), expect=3).out
    assert "UNREACHABLE" in said and "Permission denied" in said
