"""The loops that offer load and time it. They are the hot path, so they do little and call less."""

from __future__ import annotations

import threading
import time
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from typing import Any

import numpy as np

from ...portable.errors import NotMeasuredError
from .log import CallLog

Serve = Callable[[int, int], Any]  # a position among the samples, which go round, and how many
Keep = Callable[[int, int, Any], None]  # the same, and the output

SPIN_NS = 80_000  # a sleep usually ends late by less than this, so the rest is spent awake
IDLE_NS = 2_000_000  # a pause in which kept outputs can be scored without delaying anyone
clock = time.perf_counter_ns
sleep = time.sleep


def closed_loop(
    serve: Serve,
    keep: Keep,
    position: int,
    size: int,
    seconds: float,
    calls: int,
    unfinished: Callable[[], bool] = bool,
) -> CallLog:
    """Each call begins when the last has ended, for at least so long and so often."""
    now = clock
    log = CallLog(now(), position)
    started, ended = log.start.append, log.end.append
    deadline, last = log.origin + int(seconds * 1e9), position + calls * size
    while True:
        before = now()
        try:
            output = serve(position, size)
            after = now()
        except NotMeasuredError:
            raise
        except Exception as cause:
            after = now()
            log.fail(len(log.start), cause)
        else:
            keep(position, size, output)
        started(before)
        ended(after)
        position += size
        if after >= deadline and position >= last and not unfinished():
            break
    log.size = array("q", [size]) * len(log.start)
    return log


def _scheduled(offsets: Any, position: int) -> CallLog:
    due = array("q", np.asarray(offsets, np.int64).tobytes())
    # Placing a long schedule takes time, which must not make the first queries late.
    log = CallLog(clock() + 1_000_000 + 5 * len(due), position)
    np.frombuffer(due, np.int64)[:] += log.origin
    log.due, log.ready = due, array("q")
    return log


def open_loop(
    serve: Serve,
    keep: Keep,
    idle: Callable[[], None],
    position: int,
    offsets: Any,
    batch: int = 1,
    wait_s: float = 0,
    timeout_s: float = 60,
) -> CallLog:
    """Samples arrive on schedule whatever the system does, and each call takes those that are waiting.

    The schedule itself is the queue, so no thread has to deliver an arrival, and none can omit one.
    """
    log = _scheduled(offsets, position)
    now, due, total = clock, log.due, len(log.due)
    started, ended, sized, readied = log.start.append, log.end.append, log.size.append, log.ready.append
    wait, timeout = int(wait_s * 1e9) * (batch > 1), int(timeout_s * 1e9)
    first, after = 0, 0
    while first < total:
        oldest = ready = due[first]
        if wait:
            ready = min(oldest + wait, due[first + batch - 1]) if first + batch <= total else oldest + wait
        before = now()
        if ready - before > IDLE_NS:
            idle()
            before = now()
        if ready - before > SPIN_NS:
            sleep((ready - before - SPIN_NS) / 1e9)
        while before < ready:
            before = now()
        readied(ready if ready > after else after)
        if before - oldest > timeout:
            size, after = bisect_left(due, before - timeout, first) - first, before
            log.timed_out.append(len(log.start))
        else:
            size = 1 if batch == 1 else bisect_right(due, before, first, min(total, first + batch)) - first
            try:
                output = serve(position + first, size)
                after = now()
            except NotMeasuredError:
                raise
            except Exception as cause:
                after = now()
                log.fail(len(log.start), cause)
            else:
                keep(position + first, size, output)
        started(before)
        ended(after)
        sized(size)
        first += size
    return log


def pooled(
    serve: Serve,
    keep: Keep,
    position: int,
    workers: int,
    *,
    seconds: float = 0,
    calls: int = 0,
    offsets: Any = None,
    timeout_s: float = 60,
) -> CallLog:
    """One sample a call, from many threads: on schedule, or without one as fast as they are answered."""
    lock, go = threading.Lock(), threading.Event()
    fatal: list[BaseException] = []

    def take() -> int | None:
        with lock:
            call = len(log.start)
            if fatal or ((late and call >= calls) if log.due is None else call == len(log.due)):
                return None
            for column in (log.start, log.end, log.size):
                column.append(1)
            return call

    def one(call: int) -> None:
        while log.due is not None and (early := log.due[call] - clock()) > 0:
            sleep(early / 1e9)
        log.start[call] = clock()
        try:
            if log.due is not None and log.start[call] - log.due[call] > timeout_s * 1e9:
                raise TimeoutError
            output = serve(position + call, 1)
            log.end[call] = clock()
        except NotMeasuredError:
            raise
        except Exception as cause:
            log.end[call] = clock()
            with lock:
                log.fail(call, cause)
        else:
            with lock:
                keep(position + call, 1, output)
        if not late and log.end[call] - log.origin >= seconds * 1e9:
            late.append(call)

    def work() -> None:
        go.wait()
        try:
            while (call := take()) is not None:
                one(call)
        except BaseException as cause:
            fatal.append(cause)

    late: list[int] = []  # a call that ended after the window, which therefore was full
    threads = [threading.Thread(target=work, daemon=True) for _ in range(workers)]
    for thread in threads:
        thread.start()
    log = CallLog(clock(), position) if offsets is None else _scheduled(offsets, position)
    log.ready = log.due
    go.set()
    for thread in threads:
        thread.join()
    if fatal:
        raise fatal[0]
    return log
