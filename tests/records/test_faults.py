"""A kill or a full disk at every write. Afterwards the records verify, and work goes on."""

import errno
import os
import signal
import sys

import pytest

from tests.support.lab import ENGINEER, QA, actor, git
from validation.ledger.events import PassphraseChanged
from validation.workflow.signing import people, request_file
from validation.workflow.targets import observe

WRITES = {"os.rename", "os.remove", "os.rmdir", "os.mkdir"}
UNHARMED = 7


def with_fault(lab, action, fault, number):
    """Runs `action` in a child, where write `number` fails. Returns whether the child got that far."""
    child = os.fork()
    if child:
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) != UNHARMED
    count = 0

    def write(*, frees=False):
        nonlocal count
        count += 1
        if count >= number and fault == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        if count >= number and not frees:  # a full disk stays full, but lets files go
            raise OSError(errno.ENOSPC, "No space left on device")

    def audit(event, arguments):
        opens = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        commits = event == "subprocess.Popen" and {"add", "commit"} & set(arguments[1])
        if commits or ((opens or event in WRITES) and str(lab.root) in str(arguments[0])):
            write(frees=event in ("os.remove", "os.rmdir"))

    def fsync(descriptor):
        if count + 1 >= number and not os.path.isdir(f"/proc/self/fd/{descriptor}"):  # noqa: PTH112
            os.ftruncate(descriptor, os.fstat(descriptor).st_size // 2)  # the write was torn
        write()

    try:
        os.fsync = fsync
        sys.addaudithook(audit)
        action(lab)
    finally:
        os._exit(UNHARMED if count < number else 0)


def import_reply(lab):
    request_file.import_reply(lab.workspace, lab.root.parent / "reply.zip")


def prepare_reply(lab):
    from validation.workflow.signing.sign_items import sign

    request_file.write_request(lab.workspace, lab.root.parent / "request.zip")
    request = request_file.RequestFile(lab.root.parent / "request.zip")
    sign(request, actor(QA), lab.tasks(QA))
    request.reply.rename(lab.root.parent / "reply.zip")


ACTIONS = {
    "found": ("drafted", lambda lab: lab.found()),
    "enrol": ("founded", lambda lab: lab.enrol(QA, "qa")),
    "author": ("staffed", lambda lab: lab.sign(ENGINEER)),
    "run": ("approved", lambda lab: lab.run()),
    "approve": ("executed", lambda lab: lab.sign(QA)),
    "import": ("authored", import_reply),
}


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("step", [pytest.param(1, marks=pytest.mark.slow), 9])
@pytest.mark.parametrize("fault", ["kill", "full disk"])
@pytest.mark.parametrize("name", ACTIONS)
def test_a_fault_at_any_write_loses_nothing(at, stages, monkeypatch, name, fault, step):
    stage, action = ACTIONS[name]
    # The target is no part of this proof, and would cost a second for each write.
    from validation.workflow.records.history import inventory_of_run

    inventory = inventory_of_run(stages["executed"].workspace, "RUN-0001")
    monkeypatch.setattr(observe, "take_inventory", lambda session, probes: inventory)
    if name == "import":
        prepare_reply(at(stage, "sender"))
    before = {path.name for path in stages[stage].files("entries/*/*")}
    for number in range(1 + step // 2, 1000, step):
        lab = at(stage, f"lab{number}")
        if not with_fault(lab, action, fault, number):
            break
        assert lab.problems() == "", number
        assert before <= {path.name for path in lab.files("entries/*/*")}
        if not lab.view.state.founding:
            lab.found()
        people.record(lab.workspace, actor(ENGINEER), PassphraseChanged())
        assert lab.findings() == set(), number  # in particular, no run is left without an end
        assert git(lab.root, "status", "--porcelain", "records") == "", number
    assert 10 < number < 990
