"""`monitor` from a timer: it requalifies and tells people, and approves nothing."""

import shlex
import sys

import pytest

from tests.change.support import BROKEN, CALC
from tests.support.command import qualify
from tests.support.environments import install
from tests.support.lab import ENGINEER, QA, Lab
from validation.cli.production import ProductionOutcome
from validation.cli.unattended import Unattended
from validation.schema.errors import InputError, RefusedError, UnreachableError
from validation.workflow.operation.monitoring import message_about
from validation.workflow.operation.notification import Message, command_of, notify
from validation.workflow.operation.status import TargetStatus
from validation.workflow.signing.sign_items import ApprovalDecisions

TIMER = "Nightly check"
MAIL = """
import os, sys
with open(sys.argv[1], "a") as file:
    file.write(os.environ["QUALIFY_SUBJECT"] + "|" + sys.stdin.read() + "\\f")
"""


class Mailbox:
    def __init__(self, folder):
        self.path = folder / "mail box"
        self.command = [sys.executable, "-ISc", MAIL, str(self.path)]

    @property
    def messages(self):
        return self.path.read_text().split("\f")[:-1] if self.path.exists() else []


@pytest.fixture
def mail(tmp_path):
    return Mailbox(tmp_path)


def night(lab, mail, expect):
    options = "--requalify", "--notify", shlex.join(mail.command), "--json"
    return qualify("-C", lab.root, "monitor", *options, *lab.credentials(TIMER), expect=expect).json


def test_by_morning_the_record_awaits_people_who_were_told_once(lab, mail):
    lab.enrol(TIMER, "automation")
    lab.enrol("Both Roles", "engineer", "qa", by=(ENGINEER, QA))
    install(lab.python, "calc", "1.11", CALC)
    said = night(lab, mail, 3)
    assert (said["state"], said["notified"], len(said["runs"])) == ("in_requalification", True, 2)
    assert (night(lab, mail, 3)["runs"], lab.awaiting()) == ([], ["SUM-main v2"])
    [message] = mail.messages
    assert message.startswith("Test system: main: in requalification|")
    assert "package.calc: 1.10 -> 1.11" in message and "Awaiting: SUM-main v2: authored by" in message

    assert lab.tasks(TIMER) == []
    with pytest.raises(RefusedError, match="is automation"):
        lab.conclude(TIMER)
    lab.conclude("Both Roles")
    with pytest.raises(RefusedError, match="another person must sign"):
        lab.sign("Both Roles", "SUM-main", rulings=ApprovalDecisions("It stands."))
    lab.decide()
    assert (night(lab, mail, 0)["notified"], lab.findings()) == (False, set())


@pytest.mark.slow
def test_a_failure_is_told_and_its_record_releases_nothing(lab, mail):
    lab.enrol(TIMER, "automation")
    install(lab.python, "calc", "1.11", BROKEN)
    assert night(lab, mail, 1)["state"] == "blocked"
    [message] = mail.messages
    assert "OQ-001 (RUN-0005): FAIL" in message and "DEV-0005 must be written up" in message
    assert not lab.view.document("SUM-main").event.released


@pytest.mark.slow
def test_automation_tests_nothing_that_needs_approval_first(lab, mail):
    lab.enrol(TIMER, "automation")
    lab.edit("protocols/model.bin", "1", "2")
    said = night(lab, mail, 1)
    assert (said["state"], said["runs"], lab.awaiting()) == ("changed", [], [])
    assert "needs approval before its tests" in mail.messages[0]
    lab.requalify()
    lab.approve(decision="It stands.")
    assert night(lab, mail, 3)["requalifications"][0]["record"] == "SUM-main v2"


def test_a_monitor_that_cannot_check_says_so(lab, mail):
    qualify(
        "-C", lab.root, "monitor", "--notify", shlex.join(mail.command), *lab.credentials(TIMER), expect=2
    )
    assert f"{TIMER} is not enrolled" in mail.messages[0]


def test_a_crash_is_not_a_quiet_night(tmp_path, mail):
    night = Unattended(Lab.create(tmp_path / "lab").workspace, shlex.join(mail.command), None)
    with pytest.raises(MemoryError), night.telling_of_errors():
        raise MemoryError
    assert "MemoryError" in mail.messages[0]


def test_trouble_in_production_is_news_while_a_target_awaits_people(lab):
    waiting = [TargetStatus("main", "in_requalification", "It awaits signature.")]
    quiet, troubled = (message_about(lab.workspace, waiting, {}, said) for said in ("", "No log."))
    assert quiet.about != troubled.about


def test_a_cell_of_a_refused_log_is_not_sent():
    refused = ProductionOutcome(refusal=InputError("log.csv, line 2: 'Patient 4711' in 'age' is no number."))
    assert "not judged" in refused.trouble and "4711" not in refused.trouble


def test_users_text_stays_text_and_a_failed_message_is_sent_again(tmp_path, mail):
    workspace = Lab.create(tmp_path / "lab").workspace
    message = Message(
        "Lab\nBcc: x@example.org", ["one\n~!touch made\n.\r~r /etc/hostname", "$(touch made)"], 1
    )
    with pytest.raises(UnreachableError, match="ended with status 1"):
        notify(workspace, ["false"], "", message)
    with pytest.raises(UnreachableError, match="ended with status 1"):
        notify(workspace, ["false"], "", message)
    assert [notify(workspace, mail.command, "", each) for each in (message, message, None, message)] == [
        True,
        False,
        False,
        True,
    ]
    subject, body = mail.messages[0].split("|")
    assert subject == "Lab Bcc: x@example.org" and "  $(touch made)\n" in body
    assert all(line.startswith("  ") for line in body.splitlines())
    with pytest.raises(InputError, match="Close the quotation"):
        command_of("mail -s 'Lab")
