"""The raw log of a timed window, as it is stored and read."""

from __future__ import annotations

import base64
import math
import zlib
from typing import Any

import numpy as np

from .inflating import MAX_PACKED, inflated

ANSWERED, FAILED, TIMED_OUT = 0, 1, 2


def pack(values: Any) -> str:
    """Whole numbers from 0, byte by byte across all of them, which leaves long runs to compress."""
    values = np.asarray(values, "<i8")
    if len(values) and values.min() < 0:
        raise ValueError("a logged time or count is negative")
    width = max(1, (int(values.max(initial=0)).bit_length() + 7) // 8)
    planes = np.ascontiguousarray(values).view(np.uint8).reshape(-1, 8)[:, :width].T
    return base64.b64encode(bytes([width]) + zlib.compress(planes.tobytes(), 6)).decode()


def unpack(text: str) -> Any:
    raw = base64.b64decode(text)
    planes = np.frombuffer(inflated(raw[1:], raw[0]), np.uint8).reshape(raw[0], -1)
    whole = np.zeros((planes.shape[1], 8), np.uint8)
    whole[:, : raw[0]] = planes.T
    return whole.view("<i8").ravel()


class Queries:
    """A stored log, in milliseconds from the window's start, with one row a query.

    In an open loop a query is one sample. In a closed loop it is one call, due when it is sent.
    """

    def __init__(self, stored: dict[str, Any]) -> None:
        columns = {name: unpack(text) for name, text in stored["columns"].items()}
        self.unit_ms, self.open = stored["unit_ns"] / 1e6, "due" in columns
        size, steps = columns["size"], columns["start"]
        start = np.cumsum(steps // 2 * (1 - steps % 2 * 2))
        if not len(size) == len(start) == len(columns["took"]) == len(columns["status"]) > 0:
            raise ValueError("the log's columns differ in length")
        if size.sum(dtype=float) > MAX_PACKED and self.open:
            raise ValueError(f"the log holds more than {MAX_PACKED:,} queries")

        def rows(values: Any) -> Any:
            return np.repeat(values, size) if self.open else values

        def ms(units: Any) -> Any:
            return units * stored["unit_ns"] / 1e6

        due = np.cumsum(columns["due"]) if self.open else start
        end = rows(start + columns["took"])
        self.due, self.start, self.end, self.batch = ms(due), ms(rows(start)), ms(end), rows(size)
        self.samples = np.ones(len(due), np.int64) if self.open else size
        self.lag = ms(rows(columns["lag"])) if self.open else np.zeros(1)
        self.status = rows(columns["status"])
        if stored["timeout_s"] is not None:
            self.status[(self.status == ANSWERED) & (ms(end - due) > stored["timeout_s"] * 1e3)] = TIMED_OUT
        self.answered = self.status == ANSWERED
        # A query without an answer is later than any limit.
        self.times = {"latency_ms": np.where(self.answered, ms(end - due), np.inf)}
        self.tokens: Any = None
        if "tokens" in columns:
            count, answered = columns["tokens"], np.repeat(self.answered, self.samples)
            waited = np.repeat(rows(start) - due, self.samples)
            self.tokens = np.add.reduceat(count * answered, np.cumsum(self.samples) - self.samples)
            first = np.where(answered & (count > 0), ms(waited + columns["first_token"]), np.inf)
            each = np.where(answered, ms(columns["decoding"]) / np.maximum(count - 1, 1), np.inf)
            # An answer that came in one piece shows no time between its tokens.
            self.times |= {"first_token_ms": first, "per_token_ms": each[each > 0]}

    def __len__(self) -> int:
        return len(self.due)

    @property
    def seconds(self) -> float:
        return float(self.end.max()) / 1e3

    @property
    def errors(self) -> int:
        return int((~self.answered).sum())

    def lag_ms(self) -> float:
        """How late the generator was, for all but one query in a hundred."""
        return rank(self.lag, 0.99)

    def backlog_grows(self, bound_ms: float) -> bool:
        """A queue that never stops growing stays within a latency bound only because the window ends."""
        waits = (self.end - self.due)[self.answered]
        if not self.open or len(waits) < 25:
            return False
        medians = [float(np.median(part)) for part in np.array_split(waits, 5)]
        rising = all(a < b for a, b in zip(medians, medians[1:]))
        return rising and medians[-1] > max(3 * medians[0], bound_ms / 4)


def rank(values: Any, quantile: float) -> float:
    """The smallest value that has this share of the values at or below it."""
    place = max(1, math.ceil(round(len(values) * quantile, 6))) - 1
    return float(np.partition(values, place)[place])
