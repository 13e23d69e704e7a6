"""Which operators count as a model's arithmetic, whichever runtime ran them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

# Products, convolutions, attention and look-ups, under every name that back ends give them.
HEAVY = re.compile(
    r"mm(_|$)|matmul|(?<!bi)(?<!tri)(?<!upsample_)linear|conv(?!ert)|attention|rnn|lstm|gru|mv$|dot$|einsum|embedding"
    r"|transformer",
    re.IGNORECASE,
)


class PlacementTally:
    def __init__(self) -> None:
        self.operators: dict[str, Counter[str]] = {}  # by device or execution provider
        self.bookkeeping: Counter[str] = Counter()  # host work on shapes, lengths and single numbers

    def count(self, place: str, name: str) -> None:
        self.operators.setdefault(place, Counter())[name] += 1

    def heavy_on(self, place: str, allowed: Iterable[str] = ()) -> bool:
        return any(map(HEAVY.search, set(self.operators.get(place, ())) - set(allowed)))

    def report(self) -> dict[str, Any]:
        return {"operators": self.operators, "bookkeeping": self.bookkeeping}
