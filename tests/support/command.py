"""Runs the command: in this process where that is the same, and otherwise as a user would."""

import contextlib
import io
import json
import os
import re
import signal
import subprocess
import sys
import threading
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from tests.support import warm
from validation import cli
from validation.cli.common import Invocation, invocation

QUALIFY = Path(sys.executable).with_name("qualify")
COMMAND = [str(QUALIFY)] if QUALIFY.exists() else [sys.executable, "-m", "validation"]
NEEDS_A_NEW_PROCESS = re.compile(r"PYTHON|LD_|LC_|LANG|TZ|TMPDIR")


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def qualify(*arguments, env=None, cwd=None, expect=None):
    words, env = [*map(str, arguments)], {name: str(value) for name, value in (env or {}).items()}
    in_a_thread = threading.current_thread() is not threading.main_thread()
    if warm.cold or in_a_thread or any(map(NEEDS_A_NEW_PROCESS.match, env)):
        ran = _in_a_new_process(words, env, cwd)
    else:
        ran = _in_this_process(words, env, cwd)
    assert "Traceback" not in ran.err, ran.err
    if expect is not None:
        assert ran.status == expect, (ran.out[-3000:], ran.err[-3000:])
    return ran


def _in_a_new_process(words, env, cwd):
    done = subprocess.run(
        [*COMMAND, *words],
        env=os.environ | env,
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    return Ran(done.returncode, done.stdout, done.stderr)


def _in_this_process(words, env, cwd):
    stdin, out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(3))
    status = 0
    with contextlib.ExitStack() as stack:
        stack.enter_context(mock.patch.dict(os.environ, env))
        stack.enter_context(mock.patch.dict(vars(invocation), vars(Invocation())))
        stack.enter_context(
            mock.patch.multiple(sys, argv=["qualify", *words], stdin=stdin, stdout=out, stderr=err)
        )
        stack.enter_context(contextlib.chdir(cwd or "."))
        for number in (signal.SIGINT, signal.SIGTERM):
            stack.callback(signal.signal, number, signal.getsignal(number))
        try:
            cli.main()
        except SystemExit as end:
            status = end.code or 0
    if status == cli.INTERRUPTED:
        raise KeyboardInterrupt  # it was meant for pytest
    return Ran(
        status, *(io.StringIO(each.buffer.getvalue().decode(), newline=None).read() for each in (out, err))
    )
