"""Deviations, what a release says, and manual steps."""

import pytest

from tests.support.command import qualify
from tests.support.lab import ENGINEER, QA, actor
from validation.ledger.events import DocumentWritten
from validation.schema.errors import RefusedError, WaitingError
from validation.workflow.release import summary_report
from validation.workflow.runs import manual_steps

FAILS, RAISES = "assert False, 'wrong'", "1 / 0"
REVIEWER = "Test Reviewer"


def run_with(site, monkeypatch, mishap):
    with monkeypatch.context() as patched:
        patched.setenv("MISHAP", mishap)
        return site.run("OQ-001")[0]


def test_only_qas_closure_ends_a_deviation(site, monkeypatch):
    run_with(site, monkeypatch, FAILS)
    with pytest.raises(WaitingError, match="No run of OQ-001 has passed since RUN-0004"):
        site.write_up("DEV-0004")
    site.run("OQ-001")
    assert site.status().state == "blocked"
    with pytest.raises(WaitingError, match="a later pass does not close it"):
        site.summarise()
    words = "--cause", "A <cosmic> ray", "--impact", "None", "--action", "Repeated", "--reference", "QE-17"
    qualify("-C", site.root, "deviation", "dev-0004", *words, *site.credentials(ENGINEER), expect=0)
    site.sign(ENGINEER)
    [listed] = qualify("-C", site.root, "deviation", "--json").json["deviations"]
    assert (listed["state"], listed["next"]) == ("open", f"approved by {QA}")
    site.sign(QA)
    assert site.status().state == "qualified"
    assert all(
        words in site.text("DEV-0004")
        for words in ("A <cosmic> ray", "QE-17", "FAIL: AssertionError at checks.py", "RUN-0005")
    )
    assert site.findings() == set()


def test_a_looser_protocol_does_not_close_it_silently(site, monkeypatch):
    run_with(site, monkeypatch, FAILS)
    site.edit("protocols/oq.yaml", "It holds", "It mostly holds")
    site.sign_all()
    site.run("OQ-001")
    assert site.view.open_deviations("main")
    site.write_up("DEV-0004")
    site.sign_all()
    assert "did not hold OQ-2 to the same expected result" in site.text("DEV-0004")


def test_a_doctored_tool_cannot_release_past_one(site, monkeypatch):
    run_with(site, monkeypatch, FAILS)
    site.run("OQ-001")
    monkeypatch.setattr(summary_report, "_deviations", lambda view, runs: {})
    with pytest.raises(RefusedError, match="DEV-0004 is open"):
        site.summarise()
    ended = [site.view.attempts("OQ-001", "main")[number].endings[0].entry.hash for number in (1, 0)]
    event = DocumentWritten(
        kind="deviation",
        id="DEV-0004",
        version=1,
        title="",
        content="0" * 64,
        reason="",
        targets=("main",),
        basis=ended[:1],
        retests=ended[1:],
    )
    with pytest.raises(RefusedError, match="A retest is a later run"):
        site.append(ENGINEER, event, {"evidence/rendered": b""})


def test_a_failure_in_an_aborted_run_is_one_too(site, monkeypatch):
    def interrupted(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr("validation.workflow.runs.execution.Execution._moved", interrupted)
    with pytest.raises(KeyboardInterrupt):
        run_with(site, monkeypatch, FAILS)
    assert [run.endings[0].event.outcome for run in site.view.open_deviations("main")] == ["aborted"]


def test_an_inconclusive_result_goes_to_the_named_reviewer(site, monkeypatch):
    site.enrol(REVIEWER, "reviewer", by=(ENGINEER, QA))
    run_with(site, monkeypatch, RAISES)
    site.run("OQ-001")
    site.write_up("DEV-0004")
    site.sign(ENGINEER)
    with pytest.raises(RefusedError, match=f"goes to {REVIEWER}"):
        site.sign(QA, "DEV-0004")
    assert [made.meaning for name in (REVIEWER, QA) for made in site.sign(name, "DEV-0004")] == [
        "reviewed",
        "approved",
    ]


def test_acceptance_with_a_deviation_is_signed_and_printed_as_such(site, monkeypatch):
    site.edit("system.yaml", "risk: low\n", f"risk: low\nbuilt_by: {ENGINEER}\n")
    run_with(site, monkeypatch, FAILS)
    assert not site.summarise().event.released
    site.write_up("DEV-0004", accepted="Production never takes that path.")
    site.sign(ENGINEER, "DEV-0004")
    site.sign(QA, "DEV-0004")
    assert site.status().state == "blocked"
    summary_report.summarise(site.workspace, actor(ENGINEER), "Fit.", untested=["Batches above 64"])
    site.sign_all()
    assert "accepted with a deviation" in site.status().message
    for words in (
        "Outcome: FAIL, accepted with deviation",
        "Batches above 64",
        "was not independent of the building",
    ):
        assert words in site.text("SUM-main")
    assert site.findings() == set()


def test_what_was_not_measured_cannot_be_accepted_into_a_release(site, monkeypatch):
    run_with(
        site, monkeypatch, "import _qualify_agent.portable.errors as c; raise c.NotMeasuredError('no data')"
    )
    site.write_up("DEV-0004", accepted="Never mind.")
    assert not site.summarise().event.released


MANUAL = """\
  - id: PQ-2
    verifies: URS-03
    type: manual
    steps:
      - {do: Pull the network cable, expect: An alarm sounds, attachment: true}
"""


def test_manual_steps_are_signed_by_who_did_them(site, tmp_path):
    with (site.root / "protocols/pq.yaml").open("a") as file:
        file.write(MANUAL)
    site.sign_all()
    with pytest.raises(WaitingError, match="must first carry out PQ-001:PQ-2/1"):
        site.run("PQ-001")
    (tmp_path / "alarm.png").write_bytes(b"picture")
    words = (
        "-C",
        site.root,
        "perform",
        "PQ-2/1",
        "--observed",
        "Silence",
        "--result",
        "fail",
        *site.credentials(ENGINEER),
    )
    assert "needs its evidence" in qualify(*words, expect=2).err
    qualify(*words, "--attach", tmp_path / "alarm.png", expect=0)

    def performed(name):
        step = manual_steps.find_step(site.workspace, "main", "PQ-2/1", [tmp_path / "alarm.png"])
        manual_steps.perform(
            site.workspace, actor(name), "main", step, "It rang", True, [tmp_path / "alarm.png"]
        )
        return site.run("PQ-001")[0].results.results[-1]

    assert performed(ENGINEER).verdict == "fail"  # the second try does not undo the first
    result = performed(QA)
    assert (result.verdict, result.origin) == ("pass", "observed by a person")
    assert f"signed by {QA}" in result.actual
    assert "alarm.png, SHA-256 2cea274d0bed" in result.actual
    site.sign(ENGINEER)
    with pytest.raises(RefusedError, match="wrote or executed"):
        site.sign(QA, "PQ-001-R-main")
    assert site.findings() == {"release"}  # which the open deviation holds
