"""The raw log of a timed window, as the drivers write it."""

from __future__ import annotations

import math
from array import array
from collections import Counter
from typing import Any

import numpy as np

from ...portable.errors import QueryError
from ...portable.query_log import FAILED, TIMED_OUT, pack
from .. import remarks
from ..context import Context

MAX_CAUSES = 10


class CallLog:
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
