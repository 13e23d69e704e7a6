"""Reduces samples to the sums that an interval needs, and says how many independent ones they are worth."""

import math
from typing import Any, NamedTuple

import numpy as np

from validation.stats.intervals import t_critical, z_critical

Array = Any


class Tally(NamedTuple):
    """One value a sample, such as 1 for an error, summed over a group."""

    n: int
    events: int  # samples whose value is not zero
    mean: float = 0.0
    variance: float = 0.0  # of one sample's value
    independent: float = 0.0  # the worth of the samples under their weights, were they independent
    clusters: int | None = None
    even_clusters: float = 0.0  # the number of equal clusters that would weigh the same
    scatter: float = 0.0  # the variance of the mean, from the totals of the clusters

    @property
    def lone(self) -> bool:
        """One cluster says nothing about other clusters."""
        return self.clusters == 1

    @property
    def freedom(self) -> float:
        return max(1.0, (self.independent if self.clusters is None else self.even_clusters) - 1)

    def effective(self, confidence: float) -> float:
        """The number of independent samples that would tell as much about a rate."""
        if self.clusters is None or self.n == 0:
            return self.independent
        if self.lone:
            return 0.0
        # A few events cannot show that they cluster, so a correlation is assumed: 1 with none, fading fast.
        assumed = (1 + min(self.events, self.n - self.events)) ** -1.5
        worth = 1 / ((1 - assumed) / self.independent + assumed / self.even_clusters)
        if self.scatter > 0:  # few clusters, skewed as they are, mostly understate their scatter
            worth = min(worth, self.variance / (self.scatter * (1 + self.freedom**-0.5)))
        # At worst, each cluster is one sample.
        return max(
            worth * (z_critical(confidence) / t_critical(confidence, self.freedom)) ** 2, self.even_clusters
        )


def crossed(*factors: Array) -> tuple[Array, list[Array]]:
    """Numbers the combinations that occur, in order, and gives each factor's code in each."""
    codes: Array = None
    levels: list[Array] = []
    for factor in factors:
        size = int(factor.max(initial=0)) + 1
        joined = np.asarray(factor, np.int64)
        if levels and len(levels[0]) > 1:
            joined = codes * size
            joined += factor
        possible = len(levels[0]) * size if levels else size
        if possible <= max(1 << 16, 2 * len(joined)):  # few enough to count, which is quicker than sorting
            present = np.bincount(joined, minlength=1) > 0
            occurring = np.flatnonzero(present)
            codes = joined if present.all() else (np.cumsum(present) - 1)[joined]
        else:
            occurring, codes = np.unique(joined, return_inverse=True)
        levels = [*(level[occurring // size] for level in levels), occurring % size]
    return codes, levels


def tallies(
    values: Array, groups: Array, count: int, clusters: Array = None, weights: Array = None
) -> list[Tally]:
    """A tally for each of `count` groups, numbered from 0."""

    def summed(terms: Array, over: Array = groups) -> Array:
        return np.bincount(over, terms, count)

    def per(top: Array, bottom: Array) -> Array:
        return np.divide(top, bottom, out=np.zeros(count), where=bottom > 0)

    n, some = summed(None), np.flatnonzero(values)
    # Most values are zero, and add nothing to a sum.
    owner, value = groups[some], values[some].astype(np.float64)
    weighted = value if weights is None else value * weights[some]
    weight = n if weights is None else summed(weights)
    mean = per(summed(weighted, owner), weight)
    variance = np.maximum(per(summed(weighted * value, owner), weight) - mean**2, 0)
    independent = n.astype(np.float64)
    if weights is not None:
        independent = per(weight**2, summed(weights**2))
        seen = per(variance * weight**2, summed((weights * (values - mean[groups])) ** 2))
        independent = np.where(seen > 0, np.minimum(independent, seen), independent)
    columns = [n, summed(None, owner), mean, variance, independent]
    if clusters is not None:
        cells, (parent, _) = crossed(groups, clusters)
        sizes = np.bincount(cells, weights, len(parent)).astype(np.float64)
        totals = np.bincount(cells[some], weighted, len(parent))
        number = summed(sizes > 0, parent)
        scatter = per(
            summed((totals - mean[parent] * sizes) ** 2, parent) * number, weight**2.0 * (number - 1)
        )
        columns += [number.astype(np.int64), per(weight**2.0, summed(sizes**2, parent)), scatter]
    return [Tally(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]


def tally(values: Array, clusters: Array = None, weights: Array = None) -> Tally:
    return tallies(values, np.zeros(len(values), np.int64), 1, clusters, weights)[0]


def standard_error(seen: Tally) -> float:
    if seen.n < 2 or seen.lone:
        return math.inf
    return math.sqrt(max(seen.variance / max(seen.independent - 1, 1), seen.scatter))
