"""A recorded window: its queries, its rates and what its sensors read."""

import functools
import math
from typing import Any

import numpy as np

from validation.portable.query_log import Queries, rank
from validation.schema.results import Reason
from validation.stats import intervals
from validation.stats.intervals import Interval

Data = dict[str, Any]
GROUPS = 20


class UnmeasuredError(Exception):
    """The run gives no such figure. The message says why."""

    def __init__(self, message: str, reason: Reason = Reason.NOT_MEASURED) -> None:
        super().__init__(message)
        self.reason = reason


@functools.lru_cache(8)
def _decoded(unit_ns: int, timeout_s: float | None, columns: tuple[tuple[str, str], ...]) -> Queries:
    return Queries({"unit_ns": unit_ns, "timeout_s": timeout_s, "columns": dict(columns)})


def queries_of(window: Data) -> Queries:
    log = window["log"]
    return _decoded(log["unit_ns"], log["timeout_s"], tuple(log["columns"].items()))


def times_of(queries: Queries, metric: str) -> Any:
    times = queries.times.get("latency_ms" if metric == "step_ms" else metric)
    if times is None or not len(times):
        raise UnmeasuredError("no answer came in more than one piece")
    return times


def percentile(queries: Queries, metric: str, quantile: float, confidence: float) -> Interval:
    """Each bound is one-sided. The log rounds outwards, by up to one unit at each end of a query."""
    times = times_of(queries, metric)
    total = len(times)
    high = intervals.upper_rank(total, quantile, confidence)
    low = total + 1 - intervals.upper_rank(total, 1 - quantile, confidence)
    slack = queries.unit_ms * (metric == "per_token_ms")  # both of its ends are rounded up
    ordered = np.partition(times, [min(high, total) - 1, max(low, 1) - 1])
    return Interval(
        rank(times, quantile),
        max(0.0, float(ordered[low - 1]) - 2 * queries.unit_ms) if low >= 1 else 0.0,
        float(ordered[high - 1]) + slack if high <= total else math.inf,
    )


def work_of(queries: Queries, tokens: bool = False) -> Any:
    """What each query delivered."""
    if tokens and queries.tokens is None:
        raise UnmeasuredError("the workload has no tokens")
    return queries.tokens if tokens else queries.samples * queries.answered


def groups(
    queries: Queries, count: int, tokens: bool = False, span: tuple[float, float] | None = None
) -> Any:
    """Rows of work, seconds and ending time, for consecutive groups of the queries that ended in `span`."""
    order = np.argsort(queries.end, kind="stable")
    ends = np.concatenate([[0], queries.end[order] / 1e3])
    done = np.concatenate([[0], np.cumsum(work_of(queries, tokens)[order])])
    first, last = (0, len(order)) if span is None else np.searchsorted(ends[1:], span, side="right")
    edges = np.unique(np.linspace(first, last, count + 1).astype(int))
    # Queries that ended together belong to one group.
    edges = np.unique([first, *np.minimum(np.searchsorted(ends, ends[edges[1:]], side="right") - 1, last)])
    return np.column_stack([np.diff(done[edges]), np.diff(ends[edges]), ends[edges[1:]]])


def rate(
    queries: Queries, confidence: float, tokens: bool = False, span: tuple[float, float] | None = None
) -> Interval:
    grouped = groups(queries, GROUPS, tokens, span)
    if not len(grouped):
        raise UnmeasuredError("no query ended in that part of the window", Reason.TOO_FEW_SAMPLES)
    if not grouped[:, 0].any():
        return Interval(0, 0, 0)
    return intervals.throughput([(int(work), float(seconds)) for work, seconds, _ in grouped], confidence)


def ends_of(queries: Queries, rules: Data) -> tuple[tuple[float, float], tuple[float, float]]:
    """The first and the last part of a window, in seconds."""
    length = rules["sustained_window_s"] or queries.seconds / 6
    return (0, length), (queries.seconds - length, queries.seconds)


def readings(window: Data, name: str, span: tuple[float, float] | None = None) -> list[Any]:
    series = window["telemetry"].get(name, {})
    pairs = zip(series.get("t", ()), series.get("values", ()), strict=True)
    return [value for at, value in pairs if span is None or span[0] <= at <= span[1]]


def why_missing(window: Data, name: str, otherwise: str) -> str:
    return str(window["telemetry"].get(name, {}).get("missing", otherwise))
