"""Finds the highest arrival rate that holds the latency bounds, then confirms it in a run of its own."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from ...portable.query_log import Queries, rank

Window = dict[str, Any]
RESOLUTION = 1.03
LOWEST = 1 / 64  # of the system's capacity; below it queries hardly ever meet
# Shares of the rate found. The first that holds is the result, so the controller divides the risk among them.
CONFIRMATIONS = (0.98, 0.92, 0.82, 0.65)


def _chance(total: int, late: int, quantile: float) -> float:
    """Of at most so many late queries, if the percentile were exactly at its bound."""
    if late > total * (1 - quantile):
        return 1.0
    terms = (
        math.lgamma(total + 1)
        - math.lgamma(count + 1)
        - math.lgamma(total - count + 1)
        + count * math.log1p(-quantile)
        + (total - count) * math.log(quantile)
        for count in range(max(0, late - int(12 * math.sqrt(total)) - 30), late + 1)
    )
    return sum(map(math.exp, terms))


def holds(queries: Queries, goal: dict[str, Any]) -> bool:
    """Only steers the search. The controller judges the confirming run by itself."""
    for metric, quantile, bound in goal["bounds"]:
        times = queries.times[metric]
        if _chance(len(times), int((times > bound).sum()), quantile) > 1 - goal["confidence"]:
            return False
    return (
        queries.errors <= goal["error_rate"] * len(queries)
        and queries.lag_ms() <= goal["max_lag_ms"]
        and not queries.backlog_grows(goal["backlog_ms"])
    )


def highest_rate(run: Callable[[float, bool], Window], capacity: float, goal: dict[str, Any]) -> Window:
    """`run` takes a rate, and whether it is a confirming run. Returns the last of those, with all trials."""
    trials = []

    def tried(rate: float, confirming: bool) -> tuple[bool, Window]:
        window = run(rate, confirming)
        queries = Queries(window["log"])
        metric, quantile, _ = goal["bounds"][0]
        times = queries.times[metric]
        trials.append(
            {
                "rate_per_s": rate,
                "confirming": confirming,
                "held": holds(queries, goal),
                "behind": queries.lag_ms() > goal["max_lag_ms"],
                "queries": len(queries),
                "median_ms": rank(times, 0.5) if len(times) else math.inf,
                "tail_ms": rank(times, quantile) if len(times) else math.inf,
            }
        )
        return bool(trials[-1]["held"]), window

    high, low = capacity, capacity / 2
    while not (held := tried(low, False)[0]) and low > capacity * LOWEST:
        high, low = low, low / 2
    while held and high / low > RESOLUTION:
        middle = math.sqrt(high * low)
        low, high = (middle, high) if tried(middle, False)[0] else (low, middle)
    for share in CONFIRMATIONS if held else CONFIRMATIONS[:1]:
        confirmed, window = tried(low * share, True)
        if confirmed:
            break
    return {**window, "trials": trials, "capacity_per_s": capacity}
