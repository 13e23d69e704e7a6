"""Intervals for a rate and for a mean. `scale` asks what so many times the samples would give."""

import math

from validation.stats.intervals import Interval
from validation.stats.tally import Tally, normal, standard_error, student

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
        z = normal(confidence)
        padded = n + z * z
        centre = (share * n + z * z / 2) / padded
        if method == "wilson":
            half = z * math.sqrt(max(n * share * (1 - share), 0) + z * z / 4) / padded
        else:
            half = z * math.sqrt(centre * (1 - centre) / padded)
        low, high = centre - half, centre + half
    return Interval(
        share, max(0.0, float(low)) if share > 0 else 0.0, min(1.0, float(high)) if share < 1 else 1.0
    )


def rate(seen: Tally, method: str, confidence: float, scale: float = 1) -> Interval:
    return proportion(seen.mean, seen.effective(confidence) * scale, confidence, method)


def mean(seen: Tally, confidence: float, scale: float = 1) -> Interval:
    """Student's t, on the clusters where there are any."""
    if seen.n * scale < MIN_FOR_MEAN:
        return Interval(seen.mean, -math.inf, math.inf)
    half = student(confidence, (seen.freedom + 1) * scale - 1) * standard_error(seen) / math.sqrt(scale)
    return Interval(seen.mean, seen.mean - half, seen.mean + half)


def positive_mean(seen: Tally, confidence: float, scale: float = 1) -> Interval:
    """On the logarithmic scale, which leans the way that absolute and squared errors do."""
    half = mean(seen, confidence, scale).high - seen.mean
    if seen.mean == 0 or half > 50 * seen.mean:
        return Interval(seen.mean, 0.0, math.inf if half else 0.0)
    factor = math.exp(half / seen.mean)
    return Interval(seen.mean, seen.mean / factor, seen.mean * factor)


def root_mean(seen: Tally, confidence: float, scale: float = 1) -> Interval:
    found = positive_mean(seen, confidence, scale)
    return Interval(math.sqrt(found.estimate), math.sqrt(found.low), math.sqrt(found.high))


def size_of_mean(seen: Tally, confidence: float, scale: float = 1) -> Interval:
    """The mean without its sign."""
    found = mean(seen, confidence, scale)
    return Interval(abs(found.estimate), max(0.0, found.low, -found.high), max(found.high, -found.low))


def jointly(confidence: float, count: int) -> float:
    """The confidence of each of several intervals that are to hold together (Bonferroni)."""
    return 1 - (1 - confidence) / max(count, 1)
