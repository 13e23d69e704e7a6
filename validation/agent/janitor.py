"""Leaves nothing on the target, even when the agent crashes or hangs in native code."""

from __future__ import annotations

import contextlib
import os
import select
import shutil
import signal
from pathlib import Path


def watch(scratch: Path, lifeline: int) -> None:
    """Fork a process that, once the agent dies or `lifeline` closes, ends its children and cleans up.

    The janitor is the child, so measurements run in the very process that the launcher started.
    """
    with contextlib.suppress(OSError):
        os.setpgid(0, 0)
    agent = os.getpid()
    alive, held_by_agent = os.pipe()
    if os.fork():
        os.close(alive)
        return
    try:
        os.close(held_by_agent)
        os.setpgid(0, 0)
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        # The agent's own children inherit the pipe, so its closing alone would miss a crash.
        while os.getppid() == agent and not select.select([alive, lifeline], [], [], 0.1)[0]:
            pass
        with contextlib.suppress(OSError):
            os.killpg(agent, signal.SIGKILL)
        shutil.rmtree(scratch, ignore_errors=True)
    finally:
        os._exit(0)
