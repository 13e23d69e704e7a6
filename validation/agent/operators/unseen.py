"""Notices work that a watcher of one thread's dispatcher cannot see."""

from __future__ import annotations

import contextlib
import gc
import subprocess
import sys
import threading
import weakref
from collections.abc import Iterator
from types import FrameType
from typing import Any

COMPILED = "compiled kernels, since the model was watched running uncompiled"
THREADS = "what it asks of torch in other threads"
PROCESSES = "what other processes or services compute for it"
NATIVE = "a native or Triton kernel that fills tensors without going through torch's dispatcher"
_LEAVES_PROCESS = ("subprocess.Popen", "os.fork", "os.posix_spawn", "os.system", "socket.connect")


class UnseenWork:
    """Made before the workload is loaded, since only the threads that start later can be followed."""

    def __init__(self) -> None:
        self._noticed: set[str] = set()
        self._listening = False
        self._connections: weakref.WeakSet[Any] = weakref.WeakSet()
        self._started_process = False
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
        elif event == "subprocess.Popen":
            self._started_process = True
        elif event == "socket.connect":
            with contextlib.suppress(TypeError):  # a bare _socket.socket takes no weak reference
                self._connections.add(arguments[0])

    def _has_workers(self) -> bool:
        """A process or a connection that was set up beforehand is used without any event."""
        multiprocessing = sys.modules.get("multiprocessing")
        objects = gc.get_objects() if self._started_process else ()
        return (
            bool(multiprocessing and multiprocessing.active_children())
            or any(connection.fileno() != -1 for connection in self._connections)
            or any(issubclass(type(own), subprocess.Popen) and own.poll() is None for own in objects)
        )

    @contextlib.contextmanager
    def listening(self) -> Iterator[None]:
        self._listening = True
        try:
            yield
        finally:
            self._listening = False

    def kinds(self) -> list[str]:
        compiler = sys.modules.get("torch._dynamo.utils")
        compiled = compiler and compiler.counters["stats"]["unique_graphs"]
        others = {COMPILED} if compiled else {PROCESSES} if self._has_workers() else set()
        return sorted(self._noticed | others)
