import json
import os
import pty
import re
import shlex
import signal
import subprocess
import time
from contextlib import suppress

import pytest

from tests.support.command import COMMAND, QUALIFY, qualify
from tests.support.lab import ENGINEER, QA, Lab
from validation.cli import terminal
from validation.workflow.operation.next_step import next_step

COLOUR = re.compile(r"\x1b\[(\d+;)*(3\d|9\d)(;\d+)*m")


def on_a_terminal(*words, env=None, interrupt_at=None):
    """The exit status, and all that was shown."""
    master, slave = pty.openpty()
    env = {k: v for k, v in os.environ.items() if k != "NO_COLOR"} | {"TERM": "xterm-256color"} | (env or {})
    process = subprocess.Popen(
        [*COMMAND, *map(str, words)], stdin=slave, stdout=slave, stderr=slave, env=env, start_new_session=True
    )
    os.close(slave)
    shown = ""
    with suppress(OSError), os.fdopen(master, "rb", buffering=0) as screen:  # Linux ends it with an error
        while chunk := screen.read(4096):
            shown += chunk.decode(errors="replace")
            if interrupt_at and interrupt_at in shown:
                os.killpg(process.pid, signal.SIGINT)
                interrupt_at = None
    return process.wait(), shown


@pytest.fixture
def lab(tmp_path, bare):
    return Lab.create(tmp_path / "lab", bare)


def test_a_terminal_gets_a_bar_and_no_color_takes_its_colour(bare):
    words = "check", "oq-quick", "--only", "OQ-90", "--python", bare
    coloured, plain = (on_a_terminal(*words, env=env)[1] for env in ({}, {"NO_COLOR": "1"}))
    assert re.search(r"Measuring OQ-001.*100%", plain)
    assert COLOUR.search(coloured) and not COLOUR.search(plain)


def test_a_log_gets_a_count_now_and_then(monkeypatch, capsys):
    progress, now = terminal.Terminal(), [0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    progress.stage("Measuring", 40)
    for now[0] in range(1, 41):
        progress.advance()
    assert capsys.readouterr().err.splitlines() == [
        "Measuring (40 to measure)",
        "  38%, about 0:00:25 left",
        "  75%, about 0:00:10 left",
    ]


def test_no_time_is_foretold_from_a_slow_start(monkeypatch, capsys):
    progress, now = terminal.Terminal(), [0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    progress.stage("Measuring", 6000)
    now[0] = 20
    progress.advance()
    assert "left" not in capsys.readouterr().err


def test_the_time_left_counts_a_timed_tests_repeats(monkeypatch, capsys):
    progress, now = terminal.Terminal(), [0]
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    progress.stage("Measuring", 1)
    progress.process(1, 3)
    now[0] = 195
    progress.within(0.5)
    assert capsys.readouterr().err.splitlines()[-1] == "  50%, about 0:03:15 left"


def test_ctrl_c_during_work_says_so_and_leaves_nothing(tmp_path):
    status, shown = on_a_terminal(
        "-C", tmp_path, "self-test", "--json", env={"TMPDIR": str(tmp_path)}, interrupt_at="kernel oracles"
    )
    assert status == 130 and "Traceback" not in shown
    assert json.loads(shown[shown.rindex("{") :])["error"].startswith("Interrupted")
    assert shown.rindex("\x1b[?25h") > shown.rindex("\x1b[?25l")  # the cursor is back
    assert [*tmp_path.glob("*.docx"), *tmp_path.glob("qualify-*/KER")] == []


def test_ctrl_c_at_a_prompt_is_no_failed_test(lab):
    status, shown = on_a_terminal(
        "-C", lab.root, "people", "enrol", "Engineer", interrupt_at="New passphrase"
    )
    assert status == 130 and "Interrupted" in shown and "Traceback" not in shown
    assert lab.files("**/*") == []


@pytest.mark.parametrize(
    ("typed", "offered"), [("self", "self-test"), ("people en", "enrol"), ("sign --pen", "--pending")]
)
def test_bash_completes(typed, offered):
    script = (
        f'eval "$({shlex.quote(str(QUALIFY))} --show-completion)"; COMP_WORDS=(qualify {typed}); '
        f"COMP_CWORD={len(typed.split())}; _qualify_completion {shlex.quote(str(QUALIFY))}; echo $COMPREPLY"
    )
    assert subprocess.check_output(["bash", "-c", script], text=True).split() == [offered]


def test_the_next_step_leads_to_a_release(lab, monkeypatch):
    def step():
        return next_step(lab.workspace).removeprefix("qualify ")

    assert step() == "people enrol 'YOUR NAME'"
    lab.found()
    assert qualify("-C", lab.root, "pending", expect=0).out.endswith("Next: qualify sign --pending\n")
    lab.sign(ENGINEER)
    assert step().startswith("people enrol 'THEIR NAME' --role qa")
    lab.enrol(QA, "qa")
    assert step() == f"sign --pending  # IQ-001 v1 is to be approved by {QA}"
    signed = qualify("-C", lab.root, "sign", "--pending", *lab.credentials(QA), expect=0)
    assert signed.out.endswith("Next: qualify run\n")
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    lab.run()
    lab.sign_all()
    assert step() == "summarise --conclusion TEXT"
    lab.summarise()
    lab.sign_all()
    assert step() == "status"
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    lab.run()
    lab.sign_all()
    assert step() == "deviation"


def test_commands_that_read_no_table_load_no_table_library(lab):
    lab.found()
    env = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    for word in ("--help", "status", "verify"):
        ran = subprocess.run([*COMMAND, "-C", lab.root, word], env=env, capture_output=True, text=True)
        loaded = set(re.findall(r"(?m)\| +(\w+)$", ran.stderr))
        assert "typer" in loaded and not loaded & {"pandas", "pyarrow"}, word
