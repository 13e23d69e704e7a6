"""One pass of a source over its samples, which names any sample that it fails on."""

from __future__ import annotations

import contextlib
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from typing import Any, NoReturn

from ...portable.errors import FaultError, NotMeasuredError, QueryError
from .. import remarks
from ..context import Context
from . import classes
from .data import Batch, Samples
from .recording import Recorder, Recording
from .source_base import Source

TELL_EVERY_S = 0.25
SEARCH_S = 60  # for the samples to blame, among a batch that raised


class _Overdue(BaseException):
    """No `except Exception` of the workload's may swallow it."""


@contextlib.contextmanager
def _alarm(source: Source) -> Iterator[float]:
    """Yields the seconds that one call may take, or 0. A command and a service keep their own time."""

    def overdue(*_: Any) -> NoReturn:
        raise _Overdue

    if (
        not (source.timeout_s and source.in_process)
        or threading.current_thread() is not threading.main_thread()
    ):
        yield 0
        return
    before = signal.signal(signal.SIGALRM, overdue)
    try:
        yield source.timeout_s
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


def tell_names(context: Context, samples: Samples, rows: Sequence[int], lead: str, said: str = "") -> None:
    """For the terminal only: IDs, file names and a workload's own words may be sensitive."""
    names = samples.names(rows[:10])
    told = f"{lead}: {samples.place(rows)}"
    if names:
        told += f" ({', '.join(names)})"
    if names or said:
        context.tell({"aside": f"{told}. {said.strip()}".strip()})


def _blamed(source: Source, samples: Samples, rows: Sequence[int]) -> list[int]:
    """Those that raise alone, if others do not."""
    raising, deadline = [], time.monotonic() + SEARCH_S
    for row in rows if len(rows) > 1 else ():
        try:
            source.outputs(samples.take([row]))
        except (Exception, SystemExit):
            raising.append(row)
        if time.monotonic() > deadline:
            break
    return raising or list(rows)


def _failure(
    context: Context, source: Source, samples: Samples, rows: Sequence[int], cause: BaseException
) -> str:
    batch: Batch = samples.take(rows)
    if isinstance(cause, _Overdue):
        tell_names(context, samples, rows, "No answer")
        return (
            f"The model gave no answer to {samples.place(rows)} within {source.timeout_s:g} s "
            "(`call_timeout_s`)."
        )
    if isinstance(cause, FaultError):
        said = getattr(cause, "said", "").strip()
        if said:
            context.tell({"aside": f"Its standard error ended with: {said}"})
        where = f" That was for {samples.place(rows)}." if rows[0] else ""
        return f"{cause}{where}"
    rows = _blamed(source, samples, rows)
    if isinstance(cause, (QueryError, TimeoutError)) and not source.in_process:
        tell_names(context, samples, rows, "No answer")
        return f"The service gave no answer to {samples.place(rows)}: {str(cause) or 'it timed out'}."
    tell_names(context, samples, rows, "It raised on", remarks.in_full(cause))
    narrow = " Data is never narrowed: cast it in your function, or save it as float32."
    doubles = isinstance(batch, dict) and any(array.dtype == "float64" for array in batch.values())
    hint = narrow if doubles and "double" in str(cause).lower() else ""
    return f"On {samples.place(rows)} the model raised {remarks.raised(cause).rstrip('.')}.{hint}"


def one_pass(
    context: Context,
    source: Source,
    samples: Samples,
    size: int,
    chosen: Sequence[int] | None = None,
    *,
    heard: remarks.HeardWarnings | None = None,
    share: float = 1,
) -> Recording:
    """Over all samples, or the `chosen` rows. It is that `share` of the step's work."""
    chosen = range(len(samples)) if chosen is None else chosen
    recorder, total = Recorder(), len(chosen)
    started = told = last = time.monotonic()
    longest = 0.0
    with _alarm(source) as seconds:
        for first in range(0, total, size):
            rows = chosen[first : first + size]
            batch = samples.take(rows)
            try:
                if seconds:
                    signal.setitimer(signal.ITIMER_REAL, seconds)
                outputs = source.outputs(batch)
            except (Exception, SystemExit, _Overdue) as cause:
                if isinstance(cause, (MemoryError, NotMeasuredError)) and not isinstance(cause, FaultError):
                    raise
                if seconds:
                    signal.setitimer(signal.ITIMER_REAL, 0)
                raise FaultError(_failure(context, source, samples, rows, cause)) from None
            recorder.add(outputs)
            if heard and source.said:
                heard.from_process(source.said)
            now = time.monotonic()
            longest, last = max(longest, now - last), now
            if now > told + TELL_EVERY_S and share:
                done = first + len(rows)
                context.tell(
                    {"done": share * done / total, "at": samples.place([chosen[min(done, total - 1)]])}
                )
                told = now
    recording = recorder.finished()
    recording.seconds, recording.longest_s = time.monotonic() - started, longest
    return recording


def decided(
    recording: Recording, source: Source, labels: Any = None, rule: classes.Rule | None = None
) -> None:
    """Gives a recording its rule, its decisions and its labels."""
    codes, names = (None, []) if labels is None else classes.coded_labels(labels)
    recording.about["rule"] = rule = rule or classes.rule_for(recording, source, names)
    if rule["by"] != "none":
        recording.decisions = classes.decisions(recording, rule)
        recording.labels = None if codes is None else classes.label_places(codes, names, rule)
