"""Takes any system through a protocol's scenarios: warm-up, timed windows, telemetry and quality."""

from __future__ import annotations

import functools
import math
from array import array
from collections.abc import Callable
from typing import Any

import numpy as np

from ...portable.query_log import Queries
from ..context import Context
from ..devices import peak_memory
from . import arrivals, drivers, search
from .log import CallLog
from .telemetry import Monitor

Data = dict[str, Any]
WARMUP_CALLS = 3
TRIALS = 8  # that a search for the highest rate usually takes
MIN_CALLS = 10  # their scatter gives a throughput its interval


class Tokens:
    """When each answer's first and last token came, and how many there were."""

    def __init__(self) -> None:
        self._rows = array("q")

    def add(self, position: int, first_ns: int, last_ns: int, count: int) -> None:
        self._rows.extend((position, first_ns, last_ns, count))

    def take(self) -> Any:
        rows, self._rows = self._rows, array("q")
        return np.array(rows, np.int64).reshape(-1, 4)


class SystemUnderTest:
    """What is under test. `serve` is timed; `keep` takes its output afterwards, and must be quick."""

    samples: int
    quality: Any  # has `add`, `settle` and `report`
    tokens: Tokens | None = None
    connections = 0  # if any, the system queues and batches by itself, and calls overlap

    def serve(self, position: int, count: int) -> Any:
        raise NotImplementedError

    def warm(self, position: int, count: int) -> Any:
        return self.serve(position, count)

    def warmed(self) -> None:
        """Called between a warm-up and its window."""

    def keep(self, position: int, count: int, output: Any) -> None:
        self.quality.add(position, count, output)


def discard(position: int, count: int, output: Any) -> None:
    pass


def expect(context: Context, plan: Data, elapsed_s: float, seconds: float) -> None:
    """Tells how much of the test is done, and how much will be: nothing is sent while the clock runs."""
    scenarios = plan["scenarios"]
    trials = TRIALS * scenarios[0].get("search", {}).get("trial_s", 0)
    whole = max(len(scenarios) * (plan["warmup_s"] + plan["window_s"]) + trials, elapsed_s + seconds)
    context.tell({"done": elapsed_s / whole, "then": (elapsed_s + seconds) / whole, "after_s": seconds})


def warm_up(serve: drivers.Serve, size: int, seconds: float) -> None:
    """A system that answers nothing has its own error reported, and is not timed."""
    log = drivers.closed_loop(serve, discard, 0, size, 0, WARMUP_CALLS)
    if log.first_error and len(log.failed) + len(log.timed_out) == len(log.start):
        raise log.first_error
    if (left := seconds - (log.end[-1] - log.origin) / 1e9) > 0:
        drivers.closed_loop(serve, discard, log.samples, size, left, 1)


class Harness:
    def __init__(
        self, context: Context, system: SystemUnderTest, plan: Data, monitor: Monitor, repeat: int
    ) -> None:
        self.context, self.system, self.plan, self.monitor = context, system, plan, monitor
        self.repeat, self.schedules = repeat, 0
        self.position = 0  # goes on from window to window, so that together they cover the samples
        self.elapsed_s = 0.0

    def _expect(self, seconds: float) -> None:
        expect(self.context, self.plan, self.elapsed_s, seconds)
        self.elapsed_s += seconds

    def run(self) -> Data:
        system, scenarios = self.system, self.plan["scenarios"]
        windows = [self._scenario(scenario, scenario is scenarios[-1]) for scenario in scenarios]
        quality = system.quality.report(min(self.position, system.samples))
        return {"windows": windows, "quality": quality, **peak_memory()}

    def _scenario(self, scenario: Data, last: bool) -> Data:
        plan, name, size = self.plan, scenario["name"], scenario["size"]
        offsets = None
        if name == "replay":
            offsets = arrivals.recorded(self.context, scenario["trace"], plan["window_s"])
        self._expect(plan["warmup_s"])
        warm_up(self.system.warm, size, plan["warmup_s"])
        if name in ("server", "replay") and not self.system.tokens:
            for smaller in range(1, size):  # each batch size is a shape of its own
                drivers.closed_loop(self.system.warm, discard, 0, smaller, 0, 1)
        self.system.warmed()
        unseen = self.system.samples - self.position if last else 0
        queries = max(MIN_CALLS, 1 if name == "offline" else plan["min_queries"])
        if name == "replay":
            window = self._window(functools.partial(self._open, scenario, offsets))
        elif name == "server":
            window = self._server(scenario, queries, unseen)
        else:
            calls = max(queries, math.ceil(unseen / size))
            window = self._window(functools.partial(self._closed, scenario, plan["window_s"], calls))
        return {"scenario": name, "size": size, "connections": self.system.connections, **window}

    def _closed(self, scenario: Data, seconds: float, calls: int) -> CallLog:
        system = self.system
        if system.connections and scenario["name"] in ("offline", "server"):
            return drivers.pooled(
                system.serve, system.keep, self.position, system.connections, seconds=seconds, calls=calls
            )
        return drivers.closed_loop(system.serve, system.keep, self.position, scenario["size"], seconds, calls)

    def _open(self, scenario: Data, offsets: Any) -> CallLog:
        system, timeout_s = self.system, self.plan["query_timeout_s"]
        if system.connections:
            return drivers.pooled(
                system.serve,
                system.keep,
                self.position,
                system.connections,
                offsets=offsets,
                timeout_s=timeout_s,
            )
        return drivers.open_loop(
            system.serve,
            system.keep,
            system.quality.settle,
            self.position,
            offsets,
            scenario["size"],
            scenario["max_wait_ms"] / 1e3,
            timeout_s,
        )

    def _window(self, drive: Callable[[], CallLog], watched: bool = True) -> Data:
        self._expect(self.plan["window_s"] if watched else self.plan["scenarios"][0]["search"]["trial_s"])
        log, telemetry = self.monitor.watch(drive) if watched else (drive(), {})
        log.tell(self.context)
        self.position += log.samples
        tokens = self.system.tokens.take() if self.system.tokens else None
        return {"log": log.stored(self.plan["query_timeout_s"], tokens), "telemetry": telemetry}

    def _server(self, scenario: Data, queries: int, unseen: int) -> Data:
        def at(rate: float, counted: bool) -> Data:
            self.schedules += 1
            seconds = self.plan["window_s"] if counted else scenario["search"]["trial_s"]
            least = max(queries, unseen) if counted else queries
            offsets = arrivals.poisson(rate, seconds, least, [self.repeat, self.schedules])
            window = self._window(functools.partial(self._open, scenario, offsets), counted)
            return {**window, "rate_per_s": rate}

        if scenario["rate_per_s"]:
            return at(scenario["rate_per_s"], True)
        goal = scenario["search"]
        flat_out = self._window(functools.partial(self._closed, scenario, goal["trial_s"], MIN_CALLS), False)
        served = Queries(flat_out["log"])
        return search.highest_rate(at, float(served.samples.sum()) / served.seconds, goal)


def _rehearsed(system: SystemUnderTest, size: int) -> Data:
    """Every sample once, for a process that is watched and so cannot be timed."""
    for position in range(0, system.samples, size):
        system.serve(position, size)
    return {"windows": [], **peak_memory()}


def measure(
    context: Context, system: SystemUnderTest, plan: Data, repeat: int, gpu: int | None = None
) -> Data:
    if plan.get("rehearsal"):
        return _rehearsed(system, max(scenario["size"] for scenario in plan["scenarios"]))
    return Harness(context, system, plan, Monitor.of(context, plan, gpu), repeat).run()
