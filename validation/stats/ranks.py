"""How often one set of numbers exceeds another: AUROC for scores, P(A>B) for repeated runs."""

import itertools
import math
import statistics
import warnings
from collections.abc import Sequence

import numpy as np

from validation.stats.intervals import Interval, t_critical, z_critical
from validation.stats.tally import Array, Tally, standard_error, tally

MAX_ENUMERATED = 200_000


def placements(these: Array, others: Array) -> Array:
    """The share of `others` that each of `these` exceeds; a tie counts half."""
    ordered = np.sort(others)
    below = np.searchsorted(ordered, these, "left") + np.searchsorted(ordered, these, "right")
    return below / (2 * len(ordered))


def superiority(estimate: float, m: float, n: float, confidence: float) -> Interval:
    """Newcombe's score interval for U/mn (2006, method 5), which stays wide when the sets do not overlap."""
    if min(m, n) < 1:
        return Interval(estimate, 0.0, 1.0)
    z, others = z_critical(confidence), (m + n) / 2 - 1

    def bound(outside: float) -> float:
        inside = estimate
        for _ in range(52):  # bisection, to the last bit
            p = (inside + outside) / 2
            variance = p * (1 - p) * (1 + others * ((1 - p) / (2 - p) + p / (1 + p))) / (m * n)
            if (p - estimate) ** 2 <= z * z * variance:
                inside = p
            else:
                outside = p
        return outside

    return Interval(estimate, bound(0.0), bound(1.0))


def separation(scores: Array, positive: Array, clusters: Array = None) -> tuple[Tally, Tally]:
    """DeLong's placements of the positive and the negative samples; the mean of either is the AUROC."""
    positives, negatives = scores[positive], scores[~positive]
    # As shortfalls from 1, so that `events` counts the samples that are out of order.
    return (
        tally(1 - placements(positives, negatives), None if clusters is None else clusters[positive]),
        tally(placements(negatives, positives), None if clusters is None else clusters[~positive]),
    )


def auroc(positives: Tally, negatives: Tally, confidence: float, scale: float = 1) -> Interval:
    """The wider, on each side, of the score interval and DeLong's on the logit scale."""
    area = 1 - positives.mean
    m, n = (side.effective(confidence) * scale for side in (positives, negatives))
    score = superiority(area, m, n, confidence)
    errors = [standard_error(side) / math.sqrt(scale) for side in (positives, negatives)]
    if not 0 < area < 1:
        return score
    # A cluster can hold both kinds of sample; adding the errors allows for any correlation between them.
    error = math.hypot(*errors) if positives.clusters is None else sum(errors)
    freedom = min(positives.freedom, negatives.freedom) * scale
    odds = math.exp(min(t_critical(confidence, freedom) * error / (area * (1 - area)), 50))
    low, high = area / (area + (1 - area) * odds), area / (area + (1 - area) / odds)
    return Interval(area, min(score.low, low), max(score.high, high))


def exceeds(first: Sequence[float], second: Sequence[float]) -> float:
    """P(A>B): U divided by the number of pairs."""
    return float(placements(np.array(first), np.array(second)).mean())


def mann_whitney(first: Sequence[float], second: Sequence[float]) -> float:
    """The two-sided p-value: exact, also with ties, unless there are too many ways to split the runs."""
    from scipy import stats

    both, m = [*first, *second], len(first)
    if len(set(both)) == 1:
        return 1.0
    if len(set(both)) == len(both) <= 100:
        return float(stats.mannwhitneyu(first, second, method="exact").pvalue)
    if math.comb(len(both), m) > MAX_ENUMERATED:
        return float(stats.mannwhitneyu(first, second, method="asymptotic").pvalue)
    # SciPy's exact method ignores ties, and its permutation test takes 30 times as long as this.
    ranks = (stats.rankdata(both) - (len(both) + 1) / 2).tolist()
    observed = abs(sum(ranks[:m]))
    as_extreme = sum(abs(sum(split)) >= observed for split in itertools.combinations(ranks, m))
    return as_extreme / math.comb(len(both), m)


def levene(first: Sequence[float], second: Sequence[float]) -> float | None:
    """The p-value for equal spread, around the medians; none where neither set varies."""
    from scipy import stats

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        p_value = float(stats.levene(first, second, center="median").pvalue)
    return None if math.isnan(p_value) else p_value


def cohens_d(first: Sequence[float], second: Sequence[float]) -> float | None:
    """The difference of the means in pooled standard deviations; none where neither set varies."""
    squares = sum(statistics.variance(runs) * (len(runs) - 1) for runs in (first, second))
    pooled = math.sqrt(squares / (len(first) + len(second) - 2))
    return (statistics.fmean(first) - statistics.fmean(second)) / pooled if pooled else None
