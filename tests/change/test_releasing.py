"""What the commands do when the records speak against a release."""

import os
import signal
import subprocess
import time
from unittest import mock

import pytest

from tests.change.support import CALC
from tests.change.test_deviations import MANUAL
from tests.support.command import COMMAND, qualify
from tests.support.environments import install
from tests.support.lab import ENGINEER, QA, actor, git
from validation.judging.runs import results_of
from validation.schema.errors import DamagedError, InputError, WaitingError
from validation.schema.results import Verdict
from validation.workflow.operation.monitoring import monitor
from validation.workflow.operation.next_step import next_step
from validation.workflow.records import run_end
from validation.workflow.release import summary_report
from validation.workflow.runs import manual_steps
from validation.workflow.signing import request_file
from validation.workflow.signing.pending import pending_for
from validation.workflow.signing.sign_items import sign

FAILS = "assert False"


def doctored():
    def judge(*given):
        results = results_of(*given)
        every = [result.model_copy(update={"verdict": Verdict.PASS}) for result in results.results]
        return results.model_copy(update={"results": tuple(every)})

    return mock.patch.object(run_end, "results_of", judge)


def signed_elsewhere(site, path):
    request_file.write_request(site.workspace, path)
    request = request_file.RequestFile(path)
    records = request.records()
    sign(request, actor(QA), pending_for(request, records.ledger.signer(records.view, QA)))
    return request.reply


def test_nobody_signs_a_failure_that_was_recorded_as_a_pass(site, monkeypatch, tmp_path):
    monkeypatch.setenv("MISHAP", FAILS)
    with doctored():
        site.run("OQ-001")
    ran = qualify("-C", site.root, "sign", "--pending", *site.credentials(ENGINEER), expect=1)
    assert "OQ-001-R-main v2 cannot be signed. RUN-0004: OQ-2 is recorded as pass" in ran.out
    with pytest.raises(DamagedError, match="cannot be signed"):
        site.sign(ENGINEER, "OQ-001-R-main")
    with pytest.raises(DamagedError, match="No release can be drafted"):
        site.summarise()
    assert site.status().state == "blocked"
    with mock.patch("validation.workflow.signing.refusals.unsound", return_value=()):
        site.sign(ENGINEER)
        reply = signed_elsewhere(site, tmp_path / "request.zip")
    with pytest.raises(DamagedError, match="was not imported, as it signs OQ-001-R-main v2"):
        request_file.import_reply(site.workspace, reply)


def test_an_import_says_what_was_signed_and_what_no_longer_counts(site, tmp_path):
    site.run("IQ-001")
    site.summarise()
    site.sign(ENGINEER)
    reply = signed_elsewhere(site, tmp_path / "request.zip")
    summary_report.summarise(site.workspace, actor(ENGINEER), "Not fit.")
    said = qualify("-C", site.root, "import", reply, expect=1).out
    assert "IQ-001-R-main v2: approved by Test QA.\n" in said
    assert "SUM-main v2: approved by Test QA. This does not count. SUM-main v3 was written before" in said
    assert site.status().state == "blocked"
    assert site.findings() == {"release"}
    site.sign_all()
    assert site.status().state == "qualified"


def test_a_change_while_qa_reads_is_assessed_even_if_it_is_undone(site):
    install(site.python, "unrelated", "2.0")
    assert site.requalify().stage == "signature"
    install(site.python, "unrelated", "3.0")
    monitor(site.workspace, actor(ENGINEER), *site.workspace.target(None))
    install(site.python, "unrelated", "2.0")
    with pytest.raises(WaitingError, match=r"\.unrelated was found to differ.*qualify requalify"):
        site.sign(ENGINEER, "SUM-main")
    assert site.requalify().change == "CHG-main-001 v2"
    site.sign_all()
    assert site.status().state == "qualified"


def test_what_qa_ruled_is_carried_into_the_next_version(site):
    install(site.python, "calc", "1.11", CALC)
    assert site.requalify().stage == "approval"
    site.approve(decision="Batch 7 is analysed again.", repeat=("PQ-1",))
    install(site.python, "unrelated", "2.0")
    assert site.requalify().stage == "approval"
    site.approve(decision="Nothing more was done.")
    runs = site.requalify().runs
    assert [result.carried for run in runs if run.protocol == "PQ-001" for result in run.results.results] == [
        None
    ]
    site.sign_all()
    for name in ("CHG-main-001", "SUM-main"):
        assert "widened the scope to PQ-1, which still holds" in site.text(name)
        assert "Batch 7 is analysed again." in site.text(name)


def killed_after_failing(site, tmp_path):
    """OQ-1 fails, and OQ-2 then waits."""
    install(site.python, "calc", "1.10", "def add(a, b):\n    return 0\n")
    waits = f"pathlib.Path({str(tmp_path / 'there')!r}).touch(); import time; time.sleep(60)"
    words = [*COMMAND, "-C", site.root, "run", "OQ-001", *site.credentials(ENGINEER)]
    with subprocess.Popen(words, env=os.environ | {"MISHAP": waits}, stderr=subprocess.DEVNULL) as run:
        while not (tmp_path / "there").exists():
            assert run.poll() is None
            time.sleep(0.05)
        time.sleep(0.3)
        run.send_signal(signal.SIGKILL)
    install(site.python, "calc", "1.10", CALC)


def test_a_measured_failure_survives_git_clean_and_a_lost_clone(site, tmp_path):
    killed_after_failing(site, tmp_path)
    site.workspace.notice("dry_run", "PQ-001", "fail")
    git(site.root, "clean", "-fdX")
    other = type(site)(site.clone(site.root.with_name("other")).root)
    assert [notice.about for notice in site.workspace.unsealed().values()] == ["PQ-001"]
    site.run("OQ-001")
    [killed] = site.view.open_deviations("main")
    assert (killed.endings[0].event.failed, killed.endings[0].event.concern) == (1, "")

    assert next_step(other.workspace) in ("qualify run OQ-001", "qualify requalify")
    other.run("OQ-001")
    [killed] = other.view.open_deviations("main")
    assert "it may have failed" in killed.endings[0].event.concern
    assert other.write_up("DEV-0004").event.retests
    assert other.problems() == ""


def test_what_the_first_release_left_unrecorded_is_found(site):
    site.workspace.notice("dry_run", "OQ-001", "fail")
    site.workspace.notices.rename(site.root / ".qualify/notices")
    site.workspace.records()
    git(site.root, "clean", "-fdX")
    assert len(site.workspace.unsealed()) == 1


def test_two_reports_never_cover_one_deviation(site, monkeypatch):
    monkeypatch.setenv("MISHAP", FAILS)
    site.run("OQ-001")
    site.run("OQ-001")
    site.write_up("DEV-0004", "DEV-0005", accepted="It is harmless.")
    with pytest.raises(InputError, match="DEV-0004 v1 covers DEV-0005"):
        site.write_up("DEV-0005", accepted="Another cause.")


def test_what_a_test_prints_stays_out_of_git(site, monkeypatch):
    monkeypatch.setenv("MISHAP", "print('Patient', 4711)")
    [ran] = site.run("OQ-001")
    assert "Patient 4711" in ran.printed
    assert "Patient 4711" in (site.root / ".git/qualify/output/RUN-0004.txt").read_text()
    assert git(site.root, "grep", "--text", "Patient 4711", "HEAD", check=False) == ""


def test_a_failed_step_becomes_a_deviation_even_if_its_case_is_gone(site):
    plain = (site.root / "protocols/pq.yaml").read_text()
    (site.root / "protocols/pq.yaml").write_text(plain + MANUAL.replace(", attachment: true", ""))
    site.sign_all()
    [step] = manual_steps.manual_steps(site.workspace, "main")
    manual_steps.perform(site.workspace, actor(ENGINEER), "main", step, "No alarm", False, [])
    (site.root / "protocols/pq.yaml").write_text(plain)
    site.sign_all()
    assert site.run("PQ-001")[0].results.verdict == "pass"
    assert site.status().message.startswith("Open: DEV-0004")
    site.write_up("DEV-0004", accepted="The alarm is no longer needed.")
    site.sign_all()
    assert "does not judge it: No alarm" in site.text("DEV-0004")


def test_a_summary_can_follow_a_requalification_that_omitted_a_protocol(site, monkeypatch):
    install(site.python, "unrelated", "2.0")
    site.requalify()
    site.sign_all()
    monkeypatch.setenv("MISHAP", FAILS)
    site.run("OQ-001")
    site.write_up("DEV-0005", accepted="It is harmless.")
    site.sign_all()
    assert next_step(site.workspace) == "qualify summarise --conclusion TEXT"
    site.summarise()
    site.sign_all()
    assert site.status().state == "qualified"


def test_an_altered_release_document_is_not_qualified(site):
    with site.files("documents/SUM-main-*")[0].open("ab") as file:
        file.write(b" ")
    assert (found := site.status()).state == "blocked"
    assert found.message.endswith("qualify verify")
