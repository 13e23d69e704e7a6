"""Runs each probe in a process of its own, side by side, so that a crash or a hang costs little."""

from __future__ import annotations

import contextlib
import json
import os
import selectors
import signal
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from .report import FactReporter, cause_of

ATTEMPTS = 2  # the second leaves out the fact that stopped the first


@dataclass
class Probe:
    name: str
    work: Callable[[FactReporter], None]
    patience_s: float  # how long it may stay silent
    after: tuple[str, ...] = ()
    prepare: Callable[[], None] = lambda: None  # fills caches before the fork


@dataclass
class ProbeResults:
    facts: dict[str, dict[str, Any]] = field(default_factory=dict)
    stopped: dict[str, str | None] = field(default_factory=dict)  # each ended probe, and why if early
    shared: dict[str, Any] = field(default_factory=dict)  # from one probe for a later one


class _Child:
    def __init__(self, probe: Probe, findings: ProbeResults, skip: dict[str, str]) -> None:
        self.probe, self.findings, self.skip = probe, findings, skip
        self.pending: dict[str, Any] | None = None
        self.ended = False
        self.rest = b""
        self.deadline = time.monotonic() + probe.patience_s
        self.pipe, writing = os.pipe()
        sys.stdout.flush()
        self.pid = os.fork()
        if not self.pid:
            self._work(writing)
        os.close(writing)

    def _work(self, descriptor: int) -> None:
        try:
            pipe = os.fdopen(descriptor, "w", buffering=1, encoding="ascii")

            def send(message: dict[str, Any]) -> None:
                pipe.write(json.dumps(message) + "\n")

            reason = None
            try:
                self.probe.work(FactReporter(send, self.skip))
            except BaseException as error:
                reason = cause_of(error)
            with contextlib.suppress(Exception):
                sys.stdout.flush()
            send({"ended": reason})
        finally:
            os._exit(0)

    def receive(self) -> bool:
        """Whether more may come."""
        chunk = os.read(self.pipe, 1 << 20)
        self.deadline = time.monotonic() + self.probe.patience_s
        *lines, self.rest = (self.rest + chunk).split(b"\n")
        for message in map(json.loads, lines):
            if "fact" in message:
                self.findings.facts[message["fact"]] = message["reading"]
                self.pending = None
            elif "begun" in message:
                self.pending = message if message["begun"] else None
            elif "ended" in message:
                self.findings.stopped[self.probe.name] = message["ended"]
                self.ended = True
            self.findings.shared.update(message.get("shared", {}))
        return bool(chunk) and not self.ended

    def death(self) -> str | None:
        with contextlib.suppress(ChildProcessError):
            pid, status = os.waitpid(self.pid, os.WNOHANG)
            if not pid:
                return None
            if (code := os.waitstatus_to_exitcode(status)) < 0:
                return f"Crashed: the {self.probe.name} probe got signal {-code} ({signal.strsignal(-code)})."
        return f"Crashed: the {self.probe.name} probe's process ended early."

    def trouble(self) -> str | None:
        if death := self.death():
            return death
        if time.monotonic() < self.deadline:
            return None
        # Never waited for: a process stuck in a driver does not die.
        with contextlib.suppress(OSError):
            os.kill(self.pid, signal.SIGKILL)
        return f"Timed out: the {self.probe.name} probe gave no answer within {self.probe.patience_s:g} s."


def supervise(probes: Sequence[Probe], findings: ProbeResults) -> None:
    waiting = list(probes)
    running: list[_Child] = []
    while waiting or running:
        for probe in [p for p in waiting if findings.stopped.keys() >= set(p.after)]:
            waiting.remove(probe)
            with contextlib.suppress(Exception):  # the probe meets the same error, and reports it
                probe.prepare()
            running.append(_Child(probe, findings, {}))
        with selectors.PollSelector() as selector:
            for child in running:
                selector.register(child.pipe, selectors.EVENT_READ)
            ready = {key.fd for key, _ in selector.select(0.2)}
        for child in list(running):
            if child.pipe in ready and child.receive():
                continue
            reason = None if child.ended else child.trouble()
            if reason:
                os.set_blocking(child.pipe, False)
                with contextlib.suppress(BlockingIOError):
                    while child.receive():  # what it wrote just before its end
                        pass
            elif not child.ended:
                continue
            running.remove(child)
            os.close(child.pipe)
            if reason and not child.ended:
                running += _recover(child, reason)


def _recover(child: _Child, reason: str) -> list[_Child]:
    if child.pending:
        name = child.pending["begun"]
        child.findings.facts[name] = {"value": None, "source": child.pending["source"], "reason": reason}
        if len(child.skip) + 1 < ATTEMPTS:
            return [_Child(child.probe, child.findings, {**child.skip, name: reason})]
    child.findings.stopped[child.probe.name] = reason
    return []
