"""The raw log of a timed window: as the drivers write it, as it is stored, and as it is read."""

from __future__ import annotations

import base64
import math
import zlib
from array import array
from collections import Counter
from typing import Any

import numpy as np

from .. import remarks
from ..context import Context
from ..inflating import MAX_PACKED, inflated

ANSWERED, FAILED, TIMED_OUT = 0, 1, 2
MAX_CAUSES = 10


class QueryError(Exception):
    """A failed query, whose message holds no input, answer or secret, and so may be recorded."""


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


class Log:
    """One entry a call, in nanoseconds of the clock. A call serves `size` consecutive samples."""

    def __init__(self, origin: int, position: int = 0) -> None:
        self.origin, self.position = origin, position
        self.start, self.end, self.size = array("q"), array("q"), array("q")
        self.due: Any = None  # in an open loop, each sample's scheduled arrival
        self.ready: Any = None  # and the moment at which each call could have begun
        self.failed, self.timed_out = array("q"), array("q")  # numbers of calls
        self.causes: Counter[str] = Counter()
        self.first_error: BaseException | None = None

    @property
    def samples(self) -> int:
        return int(np.frombuffer(self.size, np.int64).sum())

    def fail(self, call: int, cause: BaseException) -> None:
        self.first_error = self.first_error or cause
        if isinstance(cause, TimeoutError):
            self.timed_out.append(call)
            return
        self.failed.append(call)
        # Any other message could quote the input.
        name = str(cause) if isinstance(cause, QueryError) else remarks.kind(type(cause))
        self.causes[name if name in self.causes or len(self.causes) < MAX_CAUSES else "other"] += 1

    def tell(self, context: Context) -> None:
        if self.first_error:
            context.tell({"aside": f"The first call that failed raised {remarks.in_full(self.first_error)}"})

    def stored(self, timeout_s: float | None = None, tokens: Any = None) -> dict[str, Any]:
        """Starts are rounded down and ends up, to a unit that keeps four digits of a typical call.

        `tokens` has a row for each answered sample: its position, first and last token's time, and count.
        """
        start, end, size = (np.frombuffer(c, np.int64) for c in (self.start, self.end, self.size))
        unit = 10 ** max(0, int(math.log10(max(1.0, float(np.median(end - start))))) - 3)

        def down(times: Any) -> Any:
            return (times - self.origin) // unit

        def up(times: Any) -> Any:
            return -((self.origin - times) // unit)

        status = np.zeros(len(start), np.int64)
        status[np.frombuffer(self.failed, np.int64)] = FAILED
        status[np.frombuffer(self.timed_out, np.int64)] = TIMED_OUT
        begun = down(start)
        steps = np.diff(begun, prepend=0)
        columns = {
            "start": np.abs(steps) * 2 + (steps < 0),  # concurrent calls can begin out of order
            "took": up(end) - begun,
            "size": size,
            "status": status,
        }
        if self.due is not None:
            columns["due"] = np.diff(down(np.frombuffer(self.due, np.int64)), prepend=0)
            columns["lag"] = np.maximum(begun - down(np.frombuffer(self.ready, np.int64)), 0)
        if tokens is not None:
            rows, sent = tokens[:, 0] - self.position, np.repeat(begun, size)
            first, last = up(tokens[:, 1]), up(tokens[:, 2])
            known = {"first_token": first - sent[rows], "decoding": last - first, "tokens": tokens[:, 3]}
            for name, values in known.items():
                columns[name] = np.zeros(len(sent), np.int64)
                columns[name][rows] = values
        return {
            "unit_ns": unit,
            "position": self.position,
            "timeout_s": timeout_s,
            "causes": dict(self.causes),
            "columns": {name: pack(values) for name, values in columns.items()},
        }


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
