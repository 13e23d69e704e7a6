"""Effect sizes between two independent samples, in standard deviations: 0.2 is small, and 0.5 medium."""

import math
from typing import NamedTuple

import numpy as np

from validation.stats.intervals import Interval, t_critical
from validation.stats.rates import proportion
from validation.stats.tally import Array


class Moments(NamedTuple):
    n: float  # under weights, Kish's effective number
    mean: float = 0.0
    deviation: float = 0.0


def moments(values: Array, weights: Array = None) -> Moments:
    if len(values) == 0:
        return Moments(0)
    n = len(values) if weights is None else float(weights.sum() ** 2 / np.square(weights).sum())
    mean = float(np.average(values, weights=weights))
    variance = float(np.average(np.square(values - mean), weights=weights))
    return Moments(n, mean, math.sqrt(variance * n / (n - 1)) if n > 1 else 0.0)


def mean_shift(before: Moments, after: Moments, confidence: float, least_deviation: float = 0) -> Interval:
    """The difference of the means, in the larger standard deviation.

    A small sample of a skewed column often lacks its tail. Its own deviation would then be too small, both
    as the unit and for its standard error.
    """
    unit = max(before.deviation, after.deviation, least_deviation)
    shift = (after.mean - before.mean) / unit if unit else 0.0
    fewer = min(before.n, after.n)
    half = t_critical(confidence, fewer - 1) * math.sqrt(1 / before.n + 1 / after.n + shift**2 / (2 * fewer))
    return Interval(shift, shift - half, shift + half)


def share_shift(before: Moments, after: Moments, confidence: float) -> Interval:
    """Cohen's h, by which 1% to 4% is as large as 50% to 60%. It joins Wilson's intervals."""

    def angles(seen: Moments) -> Interval:
        shares = proportion(seen.mean, seen.n, confidence, "wilson")
        return Interval(
            *(2 * math.asin(math.sqrt(min(s, 1))) for s in (shares.estimate, shares.low, shares.high))
        )

    old, new = angles(before), angles(after)
    shift = new.estimate - old.estimate
    return Interval(
        shift,
        shift - math.hypot(new.estimate - new.low, old.high - old.estimate),
        shift + math.hypot(new.high - new.estimate, old.estimate - old.low),
    )


def without_sign(shift: Interval) -> Interval:
    return Interval(abs(shift.estimate), max(0.0, shift.low, -shift.high), max(shift.high, -shift.low))
