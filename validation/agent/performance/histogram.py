"""Any number of durations, in a few hundred counts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np


def histogram(nanoseconds: Sequence[int]) -> dict[str, Any]:
    """Each time is rounded up to three significant digits."""
    times = np.maximum(np.asarray(nanoseconds, np.int64), 1)
    step = 10 ** np.searchsorted(10 ** np.arange(3, 18), times, side="left")
    edges, counts = np.unique(-(-times // step) * step, return_counts=True)
    return {"up_to_ns": edges, "counts": counts}
