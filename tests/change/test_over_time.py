"""Checks, the past, the gate, replay, review and retirement."""

import datetime
import re
from xml.etree import ElementTree

import pytest

from tests.change.support import BROKEN, CALC
from tests.support.command import qualify
from tests.support.environments import bare_python, install
from tests.support.lab import ENGINEER, QA, actor
from validation.ledger import clock
from validation.schema.errors import RefusedError
from validation.verifier.verify import verify
from validation.workflow.operation import monitoring, periodic_review
from validation.workflow.operation.status import status_at

TIMER = "Test Timer"


@pytest.fixture
def day(monkeypatch):
    """Sets the clock to a number of days from now, and returns that time."""
    start = datetime.datetime.now(datetime.UTC)

    def at(days, *, move=True):
        time = clock.written(start + datetime.timedelta(days=days))
        if move:
            monkeypatch.setattr(clock, "now", lambda: time)
        return time

    return at


def monitor(site, name=ENGINEER):
    return monitoring.monitor(site.workspace, actor(name), *site.workspace.target(None))


def test_between_a_match_and_a_difference_the_answer_is_unknown(site, day):
    def then(days, length=0.001):
        interval = day(days, move=False), day(days + length, move=False)
        return status_at(site.workspace.records(), "main", *interval, lambda _: site.status()).state

    day(2)
    monitor(site)
    day(3)
    assert then(2.5) == "qualified"  # the target itself still matches
    install(site.python, "unrelated", "2.0")
    assert then(2.5) == "unknown"
    day(4)
    monitor(site)
    day(5)
    site.requalify()
    day(6)
    site.approve()
    day(7)
    assert [then(days) for days in (-1, 1, 3, 4.5, 5.5, 6.5)] == [
        "not_qualified",
        "qualified",
        "unknown",
        "changed",
        "in_requalification",
        "qualified",
    ]
    assert then(1.5, length=1) == "unknown"
    assert "48.0 h" in site.text("CHG-main-001")


def test_status_at_takes_a_day_or_a_time(site):
    assert (
        qualify("-C", site.root, "status", "--at", "2020-02-29", "--json", expect=3).json["state"]
        == "not_qualified"
    )
    qualify("-C", site.root, "status", "--at", clock.now(), expect=0)
    for text, words in (("03/04/2026", "no date"), ("2999-01-01", "in the future")):
        assert words in qualify("-C", site.root, "status", "--at", text, expect=2).err


def test_what_is_overdue_is_named_and_a_timer_makes_it_good(site, day, monkeypatch):
    site.edit("change-rules.yaml", "# check_every", "check_every")
    site.edit("change-rules.yaml", "# rerun_every", "rerun_every")
    site.enrol(TIMER, "automation")
    site.sign_all()
    day(8)
    assert (site.status().state, "A check was due" in site.status().message) == ("overdue", True)
    assert (monitor(site, TIMER).runs, site.status().state) == ([], "qualified")
    day(91)
    monitored = monitor(site, TIMER)
    assert ([run.protocol for run in monitored.runs], monitored.status.state) == (
        ["IQ-001", "OQ-001", "PQ-001"],
        "qualified",
    )
    assert site.view.last_run("OQ-001", "main").event.baselines.keys() == {"launch", "previous"}
    day(366)
    monkeypatch.setenv("MISHAP", "assert False")
    assert monitor(site, TIMER).status.state == "blocked"


def test_review_and_retirement(site, day):
    day(366)
    assert "The periodic review was due" in site.status().message
    site.run("PQ-001")
    monitor(site)
    periodic_review.review(
        site.workspace, actor(ENGINEER), *site.workspace.target(None), "No action is needed."
    )
    site.sign_all()
    assert site.status().state == "qualified"
    assert all(
        words in site.text("REV-main")
        for words in ("No action is needed.", "RUN-0004: PASS", QA, "1 matched")
    )
    periodic_review.retire(site.workspace, actor(ENGINEER), "main", "Replaced", "The archive, for 15 years")
    assert site.status().state == "qualified"
    site.sign_all()
    assert site.status().state == "retired"
    with pytest.raises(RefusedError, match="was retired"):
        site.run()
    assert site.problems() == ""


def test_a_review_prints_no_time_in_iso_form(site, day):
    install(site.python, "unrelated", "2.0")
    differed = day(2)
    monitor(site)
    site.requalify()
    day(3)
    periodic_review.review(
        site.workspace, actor(ENGINEER), *site.workspace.target(None), "It is being retested."
    )
    site.sign(ENGINEER, "REV-main")
    site.sign(QA, "REV-main")
    text = site.text("REV-main")
    assert f"differed at {differed[:10]} {differed[11:-1]} UTC." in text
    assert not re.search(r"\dT\d\d:", text)


def cases(folder):
    root = ElementTree.parse(folder / "junit.xml").getroot()
    return {case.get("name"): [child.tag for child in case] for case in root.iter("testcase")}


def test_the_gate_stops_a_deployment_and_tries_a_candidate(site, tmp_path):
    gate = "-C", site.root, "gate", "--out", tmp_path, *site.credentials(ENGINEER)
    qualify(*gate, expect=0)
    assert verify(tmp_path / "evidence.zip").valid
    assert cases(tmp_path) == {"verify": [], "main": []}
    install(site.python, "calc", "1.11|*", BROKEN)
    qualify(*gate, "--candidate", expect=1)
    assert cases(tmp_path) == {"verify": [], "IQ-1": [], "IQ-2": ["error"], "OQ-1": ["failure"]}
    assert "| package.calc | 1.10 | 1.11\\|\\* |" in (tmp_path / "summary.md").read_text()
    install(site.python, "calc", "1.10", CALC)
    assert site.status().state == "qualified"  # a candidate says nothing of production
    install(site.python, "unrelated", "2.0")
    qualify(*gate, "--candidate", expect=0)
    qualify(*gate, expect=1)
    site.files("entries/*/*")[3].unlink()
    qualify(*gate, expect=1)
    assert cases(tmp_path) == {"verify": ["failure"]}
    assert not (tmp_path / "evidence.zip").exists()


def test_replay_uses_the_frozen_inputs_and_compares(site, tmp_path):
    replay = "-C", site.root, "replay"
    (site.root / "protocols/checks.py").write_text("raise SystemExit")
    (site.root / "protocols/model.bin").rename(tmp_path / "model.bin")
    assert "--inputs DIR" in qualify(*replay, "RUN-0003", expect=2).err
    [test] = qualify(*replay, "RUN-0003", "--inputs", tmp_path, "--json", expect=0).json["tests"]
    assert (test["after"], test["identical"]) == ("weights 1", True)
    elsewhere = bare_python(tmp_path / "elsewhere")
    install(elsewhere, "calc", "0.9", BROKEN)
    found = qualify(*replay, "RUN-0002", "--python", elsewhere, "--json", expect=1).json
    assert [(test["recorded"], test["replayed"]) for test in found["tests"]] == [
        ("pass", "fail"),
        ("pass", "pass"),
    ]
    assert "package.calc" in [change["fact"] for change in found["changes"]]
    assert site.view.open_deviations("main") == []
