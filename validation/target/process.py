"""One running agent: its pipes, its clock and its end."""

import contextlib
import json
import math
import os
import queue
import secrets
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable
from typing import IO, Any

from validation.schema.results import Observation, Reason

MAX_MESSAGE = 256 << 20
MAX_DEPTH = 50  # records hold a message within their own nesting, and are read back to a depth of 200
MAX_TEXT = 4000
GRACE_S = 5


class AgentLostError(Exception):
    def __init__(self, failure: Reason, message: str, trace: str = "") -> None:
        super().__init__(message)
        self.observation = Observation(failure=failure, message=message, trace=trace)


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


def parse(line: bytes) -> dict[str, Any]:
    """Only what can be recorded and read back: an object, with finite numbers and whole characters."""
    try:
        message = json.loads(text := line.decode(), parse_float=_finite, parse_constant=_finite)
        level = [message]
        for _ in range(MAX_DEPTH):
            inner = (each.values() if isinstance(each, dict) else each for each in level)
            level = [item for items in inner for item in items if isinstance(item, dict | list)]
        if "\\ud" in text or "\\uD" in text:
            json.dumps(message, ensure_ascii=False).encode()
        if level or not isinstance(message, dict):
            raise ValueError("not a message")
    except (ValueError, TypeError, RecursionError, MemoryError) as cause:
        raise AgentLostError(Reason.CRASHED, "The target sent a damaged or oversized message.") from cause
    return message


def spawn(command: list[str]) -> subprocess.Popen[bytes]:
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True)


class AgentProcess:
    def __init__(self, command: list[str], printed: Callable[[str], None]) -> None:
        # A marker that nothing else can guess separates messages from banners and prints.
        self.marker = f"qualify:{secrets.token_hex(8)}:"
        self._printed = printed
        self._lines: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._room, self._waiting, self._stopped = threading.Condition(), 0, False
        self._errors = b""
        try:
            self._process = spawn(command)
        except OSError as cause:
            message = f"Cannot start {command[0]}: {cause.strerror}. Check the target's python and launcher."
            raise AgentLostError(Reason.UNREACHABLE, message) from cause
        self._readers = [
            _started(self._read_output, self._process.stdout),
            _started(self._read_errors, self._process.stderr),
        ]
        self._writer: threading.Thread | None = None
        self._sent = 0

    def send(self, chunks: Iterable[bytes]) -> None:
        """Standard input stays open afterwards: its closing tells the target to stop and clean up."""
        self._writer = _started(self._write, self._process.stdin, chunks)

    def receive(
        self, timeout_s: float, tick: Callable[[], None] = lambda: None, deadline: float | None = None
    ) -> dict[str, Any]:
        """`tick` is called about once a second meanwhile. An earlier wait may have set the `deadline`."""
        deadline, sent = deadline or time.monotonic() + timeout_s, self._sent
        while True:
            try:
                line = self._lines.get(timeout=min(1, max(0, deadline - time.monotonic())))
                break
            except queue.Empty:
                tick()
                if self._sent != sent:  # a large model that is still on its way is no hang
                    deadline, sent = time.monotonic() + timeout_s, self._sent
                elif time.monotonic() >= deadline:
                    self.stop()
                    message = f"The target gave no answer within {timeout_s:g} s and was stopped."
                    raise AgentLostError(Reason.TIMED_OUT, message, self._error_text()) from None
        if line is None:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(GRACE_S)
            self.stop()
            raise AgentLostError(Reason.CRASHED, _ending(self._process.returncode), self._error_text())
        with self._room:
            self._waiting -= sys.getsizeof(line)
            self._room.notify()
        return parse(line)

    def stop(self) -> None:
        with self._room:
            self._stopped = True
            self._room.notify()
        if self._writer and self._writer.is_alive():
            self._kill()
            self._writer.join(GRACE_S)
        if self._process.stdin and not (self._writer and self._writer.is_alive()):
            with contextlib.suppress(OSError):
                self._process.stdin.close()
        # The janitor holds the pipes until it has cleaned up, so their end is the target's end.
        self._readers[0].join(GRACE_S)
        self._kill()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(GRACE_S)
        self._readers[1].join(0.2)

    def _kill(self) -> None:
        if self._process.poll() is None:
            self._process.terminate()  # srun and mpiexec end their remote processes only if they are asked
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(1)
            with contextlib.suppress(OSError):
                if hasattr(os, "killpg"):
                    os.killpg(self._process.pid, signal.SIGKILL)
                else:
                    self._process.kill()

    def _error_text(self) -> str:
        return self._errors.decode(errors="replace").strip()

    def _write(self, pipe: IO[bytes], chunks: Iterable[bytes]) -> None:
        with contextlib.suppress(OSError, ValueError):  # the agent died; `receive` says how
            for chunk in chunks:
                self._sent += pipe.write(chunk)
            pipe.flush()

    def _read_output(self, pipe: IO[bytes]) -> None:
        marker = self.marker.encode()
        with pipe:
            while line := pipe.readline(MAX_MESSAGE):
                if line.startswith(marker):
                    self._queue(line[len(marker) :])
                elif line.strip():
                    self._printed(line[:MAX_TEXT].decode(errors="replace"))
        self._lines.put(None)

    def _queue(self, line: bytes) -> None:
        """A target that sends faster than it is heard waits at its pipe."""
        with self._room:
            self._room.wait_for(lambda: self._stopped or self._waiting < MAX_MESSAGE)
            if not self._stopped:
                self._waiting += sys.getsizeof(line)
                self._lines.put(line)

    def _read_errors(self, pipe: IO[bytes]) -> None:
        with pipe:
            while chunk := os.read(pipe.fileno(), 1 << 16):
                self._errors = (self._errors + chunk)[-MAX_TEXT:]


def _started(function: Callable[..., None], *arguments: Any) -> threading.Thread:
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread


def _ending(status: int | None) -> str:
    if status is not None and status < 0:
        return f"The target's process was ended by signal {-status} ({signal.strsignal(-status)})."
    return f"The target's process ended with status {status}."
