"""Sample sizes and margins for a plan, worked out for the rules that will judge it."""

import math
from bisect import bisect_right
from collections.abc import Callable
from statistics import NormalDist

import numpy as np

from validation.stats.claims import smallest
from validation.stats.differences import tango_variance
from validation.stats.intervals import t_critical, z_critical
from validation.stats.ranks import superiority
from validation.stats.rates import proportion
from validation.stats.tally import Array

MAX_PLANNED = 10**7


def for_width(rate: float, width: float, confidence: float, method: str) -> int | None:
    def narrow(n: int) -> bool:
        interval = proportion(rate, n, confidence, method)
        return interval.high - interval.low <= width

    return smallest(narrow)


def rate_power(n: int, rate: float, limit: float, confidence: float, method: str) -> float:
    """The chance that `n` samples show an error rate of `rate` to be within `limit`."""
    from scipy.special import bdtr

    passing = bisect_right(range(n + 1), limit, key=lambda x: proportion(x / n, n, confidence, method).high)
    return float(bdtr(passing - 1, n, rate)) if passing else 0.0


def margin_power(n: int, flips: float, loss: float, margin: float, confidence: float) -> float:
    """The chance of a paired pass, where a share `flips` of samples changes and the net loss is `loss`."""
    from scipy.stats import binom

    def likely(chance: float) -> Array:
        reach = 7 * math.sqrt(n * chance * (1 - chance)) + 7
        return np.arange(max(0, int(n * chance - reach)), min(n, int(n * chance + reach)) + 1)

    losing, gaining = (flips + loss) / 2, (flips - loss) / 2
    power, gained, z = 0.0, likely(gaining), z_critical(confidence)
    for lost in np.array_split(likely(losing)[:, None], 1 + len(gained) // 200):
        room = margin - (lost - gained) / n
        passes = (room > 0) & (n * room**2 >= z * z * tango_variance(lost / n, gained / n, margin))
        chance = binom.pmf(lost, n, losing) * binom.pmf(gained, n - lost, min(1, gaining / (1 - losing)))
        power += float(chance[passes].sum())
    return min(power, 1.0)


def for_power(power_at: Callable[[int], float], wanted: float) -> int | None:
    """Power rises in a sawtooth, so slightly larger sizes must reach it too."""
    steps = (1, 1.02, 1.04, 1.07, 1.1)
    return smallest(lambda n: all(power_at(round(n * step)) >= wanted for step in steps), most=MAX_PLANNED)


def for_runs(bar: float, wanted: float, confidence: float) -> int | None:
    """Runs of each of two equal configurations, for P(A>B) to be shown below `bar`."""
    reach = NormalDist().inv_cdf(wanted)

    def enough(n: int) -> bool:
        unlucky = min(1.0, 0.5 + reach * math.sqrt((2 * n + 1) / (12 * n * n)))
        return superiority(unlucky, n, n, confidence).high <= bar

    return smallest(enough, 4)


def clustered_worth(clusters: int, size: int, correlation: float, confidence: float) -> float:
    """The independent samples that so many clusters are worth."""
    if clusters < 2:
        return 0.0
    design = (1 + (size - 1) * correlation) * (
        t_critical(confidence, clusters - 1) / z_critical(confidence)
    ) ** 2
    return max(clusters, clusters * size / design)


def margins_from_costs(
    miss: float, false_reject: float, prevalence: float, budget: float
) -> tuple[float, float]:
    """The rises in the two error rates that together add `budget` to the cost of an item, half each."""
    return budget / (2 * prevalence * miss), budget / (2 * (1 - prevalence) * false_reject)
