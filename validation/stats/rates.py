"""Intervals for a rate and for a mean. `scale` asks what so many times the samples would give."""

import math

from validation.stats.intervals import Interval, t_critical, z_critical
from validation.stats.tally import Tally, standard_error

MIN_FOR_MEAN = 30  # fewer samples show too little of a skewed distribution's tail


def proportion(share: float, n: float, confidence: float, method: str = "agresti-coull") -> Interval:
    """Two-sided. `n` need not be whole."""
    if n <= 0:
        return Interval(share, 0.0, 1.0)
    if method == "clopper-pearson":
        from scipy.special import betaincinv

        count, tail = share * n, (1 - confidence) / 2
        low, high = betaincinv(count, n - count + 1, tail), betaincinv(count + 1, n - count, 1 - tail)
    else:
        z = z_critical(confidence)
        padded = n + z * z
        centre = (share * n + z * z / 2) / padded
        if method == "wilson":
            half = z * math.sqrt(max(n * share * (1 - share), 0) + z * z / 4) / padded
        else:
            half = z * math.sqrt(centre * (1 - centre) / padded)
        low, high = centre - half, centre + half
    low = max(0.0, float(low)) if share > 0 else 0.0
    high = min(1.0, float(high)) if share < 1 else 1.0
    return Interval(share, low, high)


def rate(seen: Tally, method: str, confidence: float, scale: float = 1) -> Interval:
    return proportion(seen.mean, seen.effective(confidence) * scale, confidence, method)


def mean(seen: Tally, confidence: float, scale: float = 1) -> Interval:
    """Student's t, on the clusters where there are any."""
    if seen.n * scale < MIN_FOR_MEAN:
        return Interval(seen.mean, -math.inf, math.inf)
    half = t_critical(confidence, (seen.freedom + 1) * scale - 1) * standard_error(seen) / math.sqrt(scale)
    return Interval(seen.mean, seen.mean - half, seen.mean + half)


def positive_mean(seen: Tally, confidence: float, scale: float = 1) -> Interval:
    """On the logarithmic scale, which leans the way that absolute and squared errors do."""
    half = mean(seen, confidence, scale).high - seen.mean
    if seen.mean == 0 or half > 50 * seen.mean:
        return Interval(seen.mean, 0.0, math.inf if half else 0.0)
    factor = math.exp(half / seen.mean)
    return Interval(seen.mean, seen.mean / factor, seen.mean * factor)


def root_mean(seen: Tally, confidence: float, scale: float = 1) -> Interval:
    interval = positive_mean(seen, confidence, scale)
    return Interval(math.sqrt(interval.estimate), math.sqrt(interval.low), math.sqrt(interval.high))


def size_of_mean(seen: Tally, confidence: float, scale: float = 1) -> Interval:
    """The mean without its sign."""
    interval = mean(seen, confidence, scale)
    return Interval(
        abs(interval.estimate), max(0.0, interval.low, -interval.high), max(interval.high, -interval.low)
    )


def jointly(confidence: float, count: int) -> float:
    """The confidence of each of several intervals that are to hold together (Bonferroni)."""
    return 1 - (1 - confidence) / max(count, 1)
