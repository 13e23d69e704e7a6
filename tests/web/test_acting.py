"""What people do on the page, and when it refuses."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from io import BytesIO
from unittest import mock

import pytest

from tests.change.support import CALC
from tests.change.test_deviations import FAILS, RAISES, REVIEWER, run_with
from tests.support.environments import install
from tests.support.lab import ENGINEER, PASSPHRASE, QA, Lab, actor
from tests.web.support import Reader, updated, with_manual_step
from validation.ledger import clock
from validation.ledger.events import WithdrawalProposed
from validation.storage.home import home
from validation.web import forms
from validation.web.sources import RequestSource, WorkspaceSource
from validation.workflow.signing import people
from validation.workflow.signing.request_file import import_reply, write_request

FOUND = {"cause": "A timeout", "impact": "None", "action": "Looked into it"}
STEP = {"step": "PQ-001:PQ-2/1", "observed": "It sounded.", "result": "pass"}


def entries(site):
    return len(site.files("entries/*/*"))


def test_a_rejection_needs_its_reason_and_ends_the_item(site, reader):
    updated(site)
    change, before = reader.document("CHG-main-001"), entries(site)
    assert "needs its reason" in change.sign(QA, "rejected").alert
    assert "takes no decision" in change.sign(QA, "rejected", comment="No", decision="Stands").alert
    assert "Choose what your signature means" in change.sign(QA, "").alert
    assert "must next be signed as approved" in change.sign(QA, "reviewed").alert
    assert "has no test OQ-9" in change.sign(QA, repeat="OQ-9").alert
    assert entries(site) == before
    done = change.sign(QA, "rejected", comment="Not\r\nwanted")
    assert "CHG-main-001 v1 Rejected" in done.text and not done.tree.xpath("//form")
    assert site.view.signatures(site.view.document("CHG-main-001"))[-1].event.comment == "Not\nwanted"


def test_an_author_cannot_approve_and_a_summary_waits_for_its_reports(site, reader):
    site.run("IQ-001")
    site.summarise()
    site.sign(ENGINEER)
    assert "another person must sign it" in reader.document("IQ-001-R-main").sign(ENGINEER).alert
    summary = reader.document("SUM-main")
    assert "approved only after IQ-001-R-main v2" in summary.text
    assert "which is not approved" in summary.sign(QA).alert


def test_a_signature_is_refused_if_what_was_shown_has_changed(site, reader):
    updated(site, reason="Urgent", emergency=True)
    site.sign(QA, "IQ-001")
    change = reader.document("CHG-main-001")
    assert "No test has run under this change yet" in change.text
    site.requalify()  # the same document, but now there are results beside it
    refused = change.sign(QA, comment="Fine by me", repeat="PQ-001:PQ-1")
    assert (refused.status, site.view.approval(site.view.document("CHG-main-001"))) == (409, None)
    assert "has changed since you opened it" in refused.alert and "Results of OQ-001" in refused.text
    assert refused.tree.get_element_by_id("comment").text == "Fine by me"
    assert refused.tree.xpath("//input[@checked]/@value") == ["approved", "PQ-001:PQ-1"]
    assert PASSPHRASE not in refused.response.text
    assert "signed as approved" in refused.sign(QA).text

    summary = reader.document("SUM-main")
    site.summarise()
    refused = summary.sign(ENGINEER, "authored", comment="My words")
    assert "My words" in refused.alert and "The newest version is SUM-main v3" in refused.text
    assert not any(version.signatures for version in site.view.state.documents["SUM-main"][1:])


def test_wrong_passphrases_are_slowed_and_logged(site, reader, monkeypatch):
    site.summarise()
    summary, slept = reader.document("SUM-main"), []
    monkeypatch.setattr(forms, "time", mock.Mock(sleep=slept.append))
    start = clock.now()
    with mock.patch.object(clock, "now", lambda: start):
        for _ in range(3):
            assert "passphrase is wrong" in summary.sign(ENGINEER, "authored", passphrase="a guess").alert
        # Not even the right one is tried, and starting the page again does not help.
        locked = Reader(WorkspaceSource(site.root)).document("SUM-main").sign(ENGINEER, "authored")
    assert (len(slept), locked.status) == (3, 429) and "Try again in 8 seconds" in locked.alert
    assert reader.get("/trail").text.count("The passphrase is wrong") == 3
    with mock.patch.object(
        clock, "now", return_value=clock.written(clock.moment(start) + timedelta(seconds=8))
    ):
        assert "signed as authored" in summary.sign(ENGINEER, "authored").text
    assert len(site.files("entries/*/*noticed*")) == 3
    assert "a guess" not in reader.get("/trail").text


def test_a_deviation_is_written_and_closed_after_its_retest(site, reader, monkeypatch):
    run_with(site, monkeypatch, FAILS)
    early = reader.get().click("DEV-0004")
    assert "No run of OQ-001 has passed" in early.sign(ENGINEER, disposition="retest", **FOUND).alert
    site.run("OQ-001")
    refused = early.sign(ENGINEER, disposition="retest", **FOUND)
    assert "has changed" in refused.alert
    assert (
        "what the cause was" in refused.sign(ENGINEER, disposition="retest", **FOUND | {"cause": " "}).alert
    )
    assert "or remove it" in refused.sign(ENGINEER, disposition="retest", accepted="Fine", **FOUND).alert
    refused.sign(ENGINEER, disposition="retest", **FOUND).sign(ENGINEER, "authored").sign(QA)
    assert reader.get("/deviations").rows("Deviations")[0][5] == "Closed"
    assert "A timeout" in site.text("DEV-0004") and site.status().state == "qualified"


def test_the_named_reviewer_decides_a_borderline_result_and_an_engineer_concludes(site, reader, monkeypatch):
    site.enrol(REVIEWER, "reviewer", by=(ENGINEER, QA))
    site.credentials(REVIEWER)
    run_with(site, monkeypatch, RAISES)
    form = reader.get().click("DEV-0004")
    assert "why the results can stand" in form.sign(ENGINEER, disposition="accept", **FOUND).alert
    report = form.sign(ENGINEER, disposition="accept", accepted="Never used", **FOUND).sign(
        ENGINEER, "authored"
    )
    assert report.rows("The results in question")[0][-1] == "Inconclusive"
    assert f"goes to {REVIEWER}" in report.sign(QA, "reviewed").alert
    report.sign(REVIEWER, "reviewed", comment="Agreed").sign(QA)

    form = reader.get("/targets/main").click("Write a conclusion")
    assert "needs your conclusion" in form.sign(ENGINEER).alert
    summary = form.sign(ENGINEER, conclusion="Fit, all the same.", untested="Batches above 64\r\n")
    assert all(
        words in summary.text for words in ("Fit, all the same.", "Batches above 64", "with deviation")
    )
    site.sign_all()
    assert "accepted with a deviation" in site.status().message and site.problems() == ""


def test_a_manual_step_is_carried_out_here_or_on_a_request(site, reader, tmp_path, monkeypatch):
    def carry_out(page, data=b"picture"):
        return page.sign(QA, "executed", attachments=(BytesIO(data), "../../alarm.png"), **STEP)

    with_manual_step(site)
    steps = reader.get("/targets/main").click("Manual steps (1 to do)")
    assert "needs its evidence. Attach the file" in steps.sign(QA, "executed", **STEP).alert
    assert "means that you executed" in steps.sign(QA, "", **STEP).alert
    monkeypatch.setattr(forms, "MAX_UPLOAD", 100)
    refused = carry_out(steps, b"x" * 101)
    assert refused.status == 413 and refused.tree.get_element_by_id("observed").text == "It sounded."
    assert "As expected It sounded." in carry_out(steps).text
    assert "As expected It sounded." in carry_out(steps).text  # a second click signs nothing more
    assert "has changed" in carry_out(steps, b"another picture").alert

    write_request(site.workspace, tmp_path / "request.zip")
    carry_out(Reader(source := RequestSource(tmp_path / "request.zip")).get("/steps/main"))
    import_reply(site.workspace, source.opened.reply)
    result = site.run("PQ-001")[0].results.results[-1]
    assert (result.verdict, result.actual.count("; alarm.png, SHA-256")) == ("pass", 2)

    site.edit("system.yaml", "risk: low\n", f"risk: low\nprivacy: {{store: {tmp_path / 'store'}}}\n")
    write_request(site.workspace, tmp_path / "private.zip")
    assert (
        "outside Git" in carry_out(Reader(RequestSource(tmp_path / "private.zip")).get("/steps/main")).alert
    )


def test_attachments_keep_their_names(site, reader):
    names = ["Сигнал.png", "Экран.png", "Größe 2.png", "चेतावनी.png", "تصویر\u200cها.png", "Ж" * 200 + ".png"]
    with_manual_step(site)
    files = [(BytesIO(name.encode()), name) for name in (*names, "../a\u202egnp.exe")]
    assert "As expected" in reader.get("/steps/main").sign(QA, "executed", attachments=files, **STEP).text
    recorded = site.workspace.records().ledger.entries[-1].subjects
    assert recorded.keys() - {"root"} == {f"evidence/{name}" for name in (*names, "agnp.exe")}


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ({"passphrase_again": "another one"}, "differ"),
        ({"passphrase": "short", "passphrase_again": "short"}, "too short"),
        ({"role": "administrator"}, "Choose the role"),
        ({"name": "Recovery key"}, "reserved"),
    ],
)
def test_a_bad_enrolment_is_refused(site, reader, typed, words):
    fields = {
        "name": "New QA",
        "role": "qa",
        "passphrase": PASSPHRASE,
        "passphrase_again": PASSPHRASE,
    } | typed
    before, refused = entries(site), reader.get("/people").send(**fields)
    assert words in refused.alert and entries(site) == before
    assert refused.tree.get_element_by_id("name").value == fields["name"]


def twice_at_once(send):
    with ThreadPoolExecutor(2) as pool:
        return [each.result() for each in [pool.submit(send), pool.submit(send)]]


def test_a_form_that_is_sent_twice_is_one_act_with_one_answer(site, reader):
    def keys():
        return len(list(home().glob("keys/*")))

    before, form = keys(), reader.get("/people")
    fields = {"name": "New QA", "role": "qa", "passphrase": PASSPHRASE, "passphrase_again": PASSPHRASE}
    assert all("Recorded." in seen.text for seen in twice_at_once(lambda: form.send(**fields)))
    assert (keys() - before, len(site.files("entries/*/*key-requested*"))) == (1, 2)  # QA's is the other

    form = reader.get("/conclusion/main")
    summary, again = (form.sign(ENGINEER, conclusion="Fit.") for _ in range(2))
    assert summary.text == again.text and len(site.view.state.documents["SUM-main"]) == 2
    for seen in twice_at_once(lambda: summary.sign(ENGINEER, "authored")):
        assert "signed as authored" in seen.text and not seen.alert
    assert len(site.view.document("SUM-main").signatures) == 1
    assert "passphrase is wrong" in summary.sign(ENGINEER, "authored", passphrase="a guess").alert


def test_a_wrong_passphrase_that_is_sent_twice_at_once_is_one_attempt(site, reader, monkeypatch):
    site.summarise()
    summary = reader.document("SUM-main")
    monkeypatch.setattr(forms, "WRONG_S", 1)
    for seen in twice_at_once(lambda: summary.sign(ENGINEER, "authored", passphrase="a guess")):
        assert "passphrase is wrong" in seen.alert
    assert len(site.workspace.unsealed()) == 1


def test_what_the_gate_refuses_says_why_and_can_only_be_rejected(site, reader):
    with_manual_step(site)
    withdrawal = WithdrawalProposed(protocol="PQ-001", reason="Awkward")
    label = site.view.label(people.propose(site.workspace, actor(ENGINEER), withdrawal))
    failed = STEP | {"result": "fail", "attachments": (BytesIO(b"x"), "a.png")}
    reader.get("/steps/main").sign(QA, "executed", **failed)
    home = reader.get(query_string={"me": QA})
    [(_, _, state, why)] = home.rows("Awaiting others")
    assert state == "Cannot be signed" and "as not as expected" in why
    item = home.click(label)
    assert why in item.text and item.tree.xpath("//button/text()") == ["Reject"]
    assert "as not as expected" in item.sign(QA).alert
    assert "signed as rejected" in item.sign(QA, "rejected", comment="Run it first").text


def test_who_works_alone_must_say_so(tmp_path, bare):
    lab = Lab.create(tmp_path / "lab", bare)
    lab.found()
    lab.credentials(ENGINEER)
    lab.sign(ENGINEER)
    protocol = Reader(WorkspaceSource(lab.root)).document("IQ-001")
    assert "tick “I work alone”" in protocol.sign(ENGINEER).alert
    assert "Signed, not independently approved" in protocol.sign(ENGINEER, alone="yes").text


def test_a_record_needs_its_conclusion_and_is_never_sent_back_by_mistake(lab):
    for name in (ENGINEER, QA):
        lab.credentials(name)
    install(lab.python, "calc", "1.11", CALC)
    lab.requalify()
    reader = Reader(WorkspaceSource(lab.root))
    assert "signed as part of SUM-main v2" in reader.document("CHG-main-001").text
    record = reader.document("SUM-main")
    assert "Write it under “Conclusion”" in record.sign(ENGINEER, "authored").alert
    record, before = record.sign(ENGINEER, "authored", conclusion="Fit."), len(lab.view.state.signatures)
    assert "or untick them" in record.sign(QA, decision="It stands.", repeat="OQ-001:OQ-2").alert
    assert "Tick the tests" in record.sign(QA, "sent back").alert
    assert len(lab.view.state.signatures) == before
    record.sign(QA, "rejected", comment="Not this month")
    assert "qualify requalify --reason TEXT" in reader.get(query_string={"me": ENGINEER}).text
