"""When queries arrive, in nanoseconds from the window's start."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...portable.errors import NotMeasuredError
from ..context import Context
from .tables import read_timed

MAX_QUERIES = 50_000_000


def poisson(rate: float, seconds: float, queries: int, seed: list[int]) -> Any:
    """Up to the first arrival after `seconds`, and at least so many."""
    expected = max(rate * seconds, queries)
    if expected > MAX_QUERIES:
        raise NotMeasuredError(f"The window would hold over {MAX_QUERIES:,} queries. Shorten `window_s`.")
    # NumPy keeps this generator's stream fixed, so every stack is offered the same schedule.
    gaps = np.random.RandomState(seed).exponential(1e9 / rate, int(expected + 10 * expected**0.5 + 50))
    times = np.cumsum(gaps, out=gaps).astype(np.int64)
    return times[: max(queries, int(np.searchsorted(times, seconds * 1e9)) + 1)]


def recorded(context: Context, trace: dict[str, Any], seconds: float) -> Any:
    name = trace["file"]
    times = np.array([row[0] for row in read_timed(context.file(name), name, [trace["time"]])])
    if not len(times):
        raise NotMeasuredError(f"{name} holds no arrival. Write one a line, below the header.")
    offsets = np.round((times - times[0]) * 1e9 / trace["speed"]).astype(np.int64)
    if offsets[-1] < seconds * 1e9:
        raise NotMeasuredError(
            f"{name} replays in {offsets[-1] / 1e9:g} s, less than the window of {seconds:g} s. "
            "Record a longer trace, or state a shorter `window_s`."
        )
    if offsets[-1] > trace["timeout_s"] * 1e9:
        raise NotMeasuredError(
            f"{name} replays in {offsets[-1] / 1e9:,.0f} s, more than the test may take. "
            "Check that its times are seconds, or raise `timeout_s` or `speed`."
        )
    return offsets
