"""Notices work that a watcher of one thread's dispatcher cannot see."""

from __future__ import annotations

import contextlib
import sys
import threading
from collections.abc import Iterator
from types import FrameType
from typing import Any

COMPILED = "compiled kernels, since the model was watched running uncompiled"
THREADS = "what it asks of torch in other threads"
PROCESSES = "what other processes or services compute for it"
_LEAVES_PROCESS = ("subprocess.Popen", "os.fork", "os.posix_spawn", "os.system", "socket.connect")


class UnseenWork:
    """Made before the workload is loaded, since only the threads that start later can be followed."""

    def __init__(self) -> None:
        self._noticed: set[str] = set()
        self._listening = False
        threading.setprofile(self._in_thread)
        sys.addaudithook(self._on_event)

    def _in_thread(self, frame: FrameType, event: str, function: Any) -> None:
        if not self._listening:
            return
        if event == "c_call":
            module = function.__module__ or type(function.__self__).__module__
        else:
            module = frame.f_globals.get("__name__")
        if str(module).partition(".")[0] == "torch":
            self._noticed.add(THREADS)

    def _on_event(self, event: str, arguments: Any) -> None:
        if self._listening and event in _LEAVES_PROCESS:
            self._noticed.add(PROCESSES)

    @contextlib.contextmanager
    def listening(self) -> Iterator[None]:
        self._listening = True
        try:
            yield
        finally:
            self._listening = False

    def kinds(self) -> list[str]:
        compiler, workers = sys.modules.get("torch._dynamo.utils"), sys.modules.get("multiprocessing")
        compiled = compiler and compiler.counters["stats"]["unique_graphs"]
        others = {COMPILED} if compiled else {PROCESSES} if workers and workers.active_children() else set()
        return sorted(self._noticed | others)
