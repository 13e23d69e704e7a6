"""Compares with a limit unrounded, and prints numbers so that they agree with the verdict."""

import math
from decimal import Decimal

from validation.schema.results import Verdict
from validation.stats.intervals import Interval


def at_least(interval: Interval, limit: float) -> Verdict:
    if interval.low >= limit:
        return Verdict.PASS
    return Verdict.FAIL if interval.high < limit else Verdict.INCONCLUSIVE


def at_most(interval: Interval, limit: float) -> Verdict:
    if interval.high <= limit:
        return Verdict.PASS
    return Verdict.FAIL if interval.low > limit else Verdict.INCONCLUSIVE


def exactly(value: float) -> str:
    """Every digit of a number, as a limit must be printed."""
    number = Decimal(repr(float(value))).normalize()
    return f"{number:,f}" if value == 0 or 1e-4 <= abs(value) < 1e15 else f"{number:e}"


def shown(value: float, limit: float, digits: int = 3) -> str:
    """Rounded, but with as many digits as keep it on its own side of the limit."""
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else "∞"
    for kept in range(digits, 17):
        rounded = float(f"{value:.{kept}g}")
        if (rounded > limit, rounded < limit) == (value > limit, value < limit):
            return exactly(rounded)
    return exactly(value)
