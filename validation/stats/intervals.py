"""Confidence intervals for a rate, a percentile and a throughput."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist


@dataclass(frozen=True)
class Interval:
    estimate: float
    low: float
    high: float  # infinite where the samples are too few to bound it


def z_critical(confidence: float) -> float:
    """Of a two-sided interval, as is `t_critical`."""
    return NormalDist().inv_cdf((1 + confidence) / 2)


def t_critical(confidence: float, freedom: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, (1 + confidence) / 2))


def agresti_coull(count: int, total: int, confidence: float = 0.95) -> Interval:
    """Two-sided, for independent samples."""
    if not 0 <= count <= total or total == 0:
        raise ValueError(f"{count} of {total} is no rate")
    z = z_critical(confidence)
    padded = total + z * z
    centre = (count + z * z / 2) / padded
    half = z * math.sqrt(centre * (1 - centre) / padded)
    return Interval(count / total, max(0.0, centre - half), min(1.0, centre + half))


def geometric_means(groups: Sequence[Sequence[float]], confidence: float = 0.95) -> list[Interval]:
    """t intervals on the logarithms. The groups are taken to scatter alike, so their variance is pooled."""
    logs = [[math.log(value) for value in group] for group in groups]
    means = [math.fsum(group) / len(group) for group in logs]
    freedom = sum(len(group) - 1 for group in logs)
    if freedom < 1 or not all(map(math.isfinite, means)):
        raise ValueError("the values give no interval")
    scatter = sum((value - mean) ** 2 for group, mean in zip(logs, means, strict=True) for value in group)
    reach = t_critical(confidence, freedom) * math.sqrt(scatter / freedom)
    intervals = []
    for group, mean in zip(logs, means, strict=True):
        half = reach / math.sqrt(len(group))
        intervals.append(Interval(math.exp(mean), math.exp(mean - half), math.exp(mean + half)))
    return intervals


def geometric_mean(values: Sequence[float]) -> Interval:
    return geometric_means([values])[0]


def samples_to_bound(quantile: float, confidence: float = 0.95) -> int:
    """The fewest samples whose largest bounds a quantile from above."""
    return math.ceil(math.log1p(-confidence) / math.log(quantile))


def upper_rank(total: int, quantile: float, confidence: float = 0.95) -> int:
    """The rank, from 1, of the order statistic that bounds a quantile from above; `total + 1` if none."""
    from scipy.special import betainc

    def chance_of_at_most(count: int) -> float:
        """The binomial distribution function, without the second that `scipy.stats` takes to load."""
        return float(betainc(total - count, count + 1, 1 - quantile))

    # An exact tie must not hang on rounding.
    count = bisect_left(range(total), confidence - 1e-13, key=chance_of_at_most)
    return count + 1


def throughput(groups: Sequence[tuple[int, float]], confidence: float = 0.95) -> Interval:
    """Items a second from consecutive groups of (items, seconds): a t interval on the time per item."""
    items = sum(count for count, _ in groups)
    each = sum(seconds for _, seconds in groups) / items
    if not 0 < each < math.inf:
        raise ValueError("no time was measured")
    if len(groups) < 2:
        return Interval(1 / each, 0.0, math.inf)
    scatter = sum((seconds - each * count) ** 2 for count, seconds in groups)
    error = math.sqrt(scatter * len(groups) / (len(groups) - 1)) / items
    half = t_critical(confidence, len(groups) - 1) * error
    return Interval(1 / each, 1 / (each + half), 1 / (each - half) if each > half else math.inf)
