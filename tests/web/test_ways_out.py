"""Whoever is stopped is told why, who acts next, and how."""

from io import BytesIO
from unittest import mock

import pytest

from tests.change.test_deviations import FAILS, run_with
from tests.support.command import qualify
from tests.support.lab import ENGINEER, PASSPHRASE, QA, actor, locked_key, private_key
from tests.web.support import Reader, with_manual_step
from validation.ledger import clock
from validation.schema.base import canonical
from validation.schema.errors import RefusedError, WaitingError
from validation.web.sources import RequestSource
from validation.workflow.operation.next_step import next_step
from validation.workflow.runs import manual_steps
from validation.workflow.signing.pending import refused
from validation.workflow.signing.rejections import unanswered
from validation.workflow.signing.request_file import RequestFile, import_reply, write_request
from validation.workflow.signing.sign_items import sign


def rejected(site):
    return [each.label for each in unanswered(site.view)]


def test_a_rejected_protocol_stays_in_the_plan_and_run_names_the_rejection(site):
    site.edit("system.yaml", "risk: low\n", "risk: low\ndocuments: {set: [plan]}\n")
    site.write_protocol("IQ-002")
    site.sign(ENGINEER)
    site.sign(QA, "IQ-002", reject=True, comment="Too loose")
    site.sign(QA)
    assert site.tasks(ENGINEER) == []
    with pytest.raises(WaitingError, match=rf'(?s)rejected by {QA} .*"Too loose".*qualify sign IQ-002'):
        site.run("IQ-002")
    assert next_step(site.workspace).startswith("qualify sign IQ-002")
    said = qualify("-C", site.root, "pending", expect=0).out
    assert f"IQ-002 v1 was rejected by {QA}" in said and f"{ENGINEER} must correct" in said


def test_qa_is_not_offered_the_protocol_of_a_change_that_was_rejected(site, reader):
    site.write_protocol(expect=">=3.8")
    site.requalify()
    site.sign(ENGINEER, "CHG-main-001")
    site.sign(ENGINEER, "IQ-001")
    site.sign(QA, "CHG-main-001", reject=True, comment="Not now")
    assert site.tasks(QA) == [] and "CHG-main-001 v1, which was rejected" in str(
        refused(site.workspace.records())["IQ-001 v2"]
    )
    home = reader.get(query_string={"me": ENGINEER}).text
    assert "Not now" in home and "You must undo the change" in home
    site.requalify(reason="It cannot wait.")
    assert rejected(site) == [] and "IQ-001 v2" in [task.label for task in site.tasks(QA)]


def test_a_rejected_report_names_the_way_out_and_takes_the_matrix_along(site, reader):
    site.edit("system.yaml", "risk: low\n", "risk: low\ndocuments: {set: [traceability]}\n")
    site.run("IQ-001")
    site.summarise()
    site.sign(ENGINEER)
    site.sign(QA, "IQ-001-R-main", reject=True, comment="Wrong room")
    assert site.tasks(QA) == [] and next_step(site.workspace).startswith("qualify summarise")
    assert "IQ-001-R-main v2 was rejected" in reader.document("TRACE-main").text
    form = reader.get(query_string={"me": ENGINEER}).click("Write the conclusion")
    assert "SUM-main v2 exists already" in form.text
    assert "has signatures already" in form.sign(ENGINEER, conclusion="Fit.").alert
    assert f"which {ENGINEER} had signed" in form.sign(ENGINEER, conclusion="Fit.", replace="yes").text
    assert rejected(site) == []

    site.sign(ENGINEER)
    site.sign(QA, "TRACE-main")
    site.sign(QA, "SUM-main", reject=True, comment="No")
    listed = reader.get("/documents", query_string={"q": "TRACE-main"}).rows("Documents")
    assert listed[0][-2:] == ["Never", "Void"] and rejected(site) == ["SUM-main v3"]


def test_a_rejected_deviation_report_is_on_home_until_another_is_written(site, reader, monkeypatch):
    run_with(site, monkeypatch, FAILS)
    site.write_up("DEV-0004", accepted="Harmless")
    site.sign(ENGINEER, "DEV-0004")
    site.sign(QA, "DEV-0004", reject=True, comment="Show the cause")
    assert f"{ENGINEER} must investigate further" in reader.get(query_string={"me": QA}).text
    assert "Show the cause" in reader.get(query_string={"me": ENGINEER}).click("Write it up").text
    site.write_up("DEV-0004", accepted="Harmless, as shown")
    assert rejected(site) == []
    site.summarise()
    said = reader.document("SUM-main").text
    assert "closed by approving DEV-0004 v2, which must come before" in said and "not yet closed" not in said


def test_a_rejected_request_is_shown_for_a_month(site):
    label = site.view.label(site.request("Stranger", "qa"))
    site.sign(ENGINEER, label, reject=True, comment="Unknown here")
    assert rejected(site) == [label]
    with mock.patch.object(clock, "now", return_value="2090-01-01T00:00:00Z"):
        assert rejected(site) == []


def test_the_only_approver_replaces_a_lost_key_on_the_page(site, reader):
    new = {"passphrase": PASSPHRASE, "passphrase_again": PASSPHRASE}
    with mock.patch("validation.storage.keys.generate", return_value=private_key("Replacement")):
        asked = reader.get("/people").send(name=QA, role="qa", **new)
    assert f"authorised by {ENGINEER}, then approved with the recovery key" in asked.text
    assert "Tell them your key's number" in asked.text and not asked.tree.xpath("//select")
    form = asked.click("REQ-").sign(ENGINEER, "authorised")

    def with_file(data):
        return form.send(meaning="approved", passphrase=PASSPHRASE, recovery_key=(BytesIO(data), "r.key"))

    assert "r.key is no key" in with_file(b"text").alert
    assert "not the key that this workspace knows" in with_file(canonical(locked_key(QA))).alert
    assert "signed as approved" in with_file(canonical(locked_key("Recovery key"))).text
    assert site.view.person(QA).key == actor(QA, "Replacement").key.public


def test_unsent_signatures_show_under_another_name_and_with_a_newer_request(site, reader, tmp_path):
    site.summarise()
    write_request(site.workspace, tmp_path / "request.zip")
    laptop = Reader(None)
    data = (tmp_path / "request.zip").read_bytes()

    def opened(data, name):
        return laptop.get("/request").send(request=(BytesIO(data), name))

    opened(data, "request.zip").click("SUM-main v2").sign(ENGINEER, "authored")
    assert f"approved by {QA}" in opened(data, "request (1).zip").rows("Awaiting")[0][-1].partition(",")[0]
    site.request("Newcomer", "qa")
    write_request(site.workspace, tmp_path / "newer.zip")
    home = opened((tmp_path / "newer.zip").read_bytes(), "newer.zip")
    assert f"earlier reply: SUM-main v2 authored by {ENGINEER}" in home.text
    (reply := tmp_path / "request-reply-0.zip").write_bytes(home.click("save the earlier").response.data)
    assert str(reply) in qualify("people", "list", "--request", tmp_path / "newer.zip", expect=0).err
    import_reply(site.workspace, reply)
    write_request(site.workspace, tmp_path / "newest.zip")
    assert RequestFile(tmp_path / "newest.zip").earlier_replies() == []


def test_a_manual_step_is_reached_before_a_first_run_and_is_not_due_after_a_pass(site, reader, tmp_path):
    with_manual_step(site)
    site.edit("system.yaml", "targets:\n", "targets:\n  spare: {device: cpu}\n")
    write_request(site.workspace, tmp_path / "request.zip")
    assert (
        "Pull the cable"
        in Reader(RequestSource(tmp_path / "request.zip")).get().click("spare").click("Manual").text
    )
    site.edit("system.yaml", "  spare: {device: cpu}\n", "")

    (picture := tmp_path / "alarm.png").write_bytes(b"picture")
    [step] = manual_steps.manual_steps(site.workspace, "main")
    manual_steps.perform(site.workspace, actor(QA), "main", step, "It sounded.", True, [picture])
    site.run("PQ-001")
    assert "Done in RUN-0004" in reader.get("/targets/main").click("Manual steps (0 to do)").text
    assert "(done in RUN-0004)" in qualify("-C", site.root, "perform", expect=0).out


def test_the_loser_of_two_signings_is_told_that_it_is_signed(site):
    site.summarise()
    site.write_protocol("IQ-002")
    tasks = site.tasks(ENGINEER)
    sign(site.workspace, actor(ENGINEER), tasks)
    for task in tasks:  # a recorded document, and a file's draft
        with pytest.raises(
            RefusedError, match=f"{task.label} was signed as authored by {ENGINEER} meanwhile"
        ):
            sign(site.workspace, actor(ENGINEER), [task])
    with pytest.raises(RefusedError, match="is already signed as authored"):
        site.tasks(ENGINEER, "SUM-main")
    assert len(tasks) == 2 and len(site.view.state.documents["IQ-002"]) == 1


def test_a_half_written_study_holds_up_no_signing(site):
    (site.root / "studies").mkdir()
    (site.root / "studies/study.yaml").write_text("id: S-1\n")
    site.write_protocol("IQ-002")
    assert [task.label for task in site.tasks(ENGINEER)] == ["IQ-002 v1"]
    assert (
        "left out until it is corrected" in site.warnings.said[-1] and "study.yaml" in site.warnings.said[-1]
    )
