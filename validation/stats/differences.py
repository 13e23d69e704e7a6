"""The loss of accuracy between configurations. A sample's value is 1 if it was lost, -1 if gained."""

import math
from collections.abc import Sequence

import numpy as np

from validation.stats.intervals import Interval, z_critical
from validation.stats.rates import rate
from validation.stats.tally import Array, Tally


def flips(change: Tally) -> tuple[int, int]:
    """Samples lost, and samples gained."""
    lost = round((change.events + change.mean * change.n) / 2)
    return lost, change.events - lost


def tango_variance(lost: Array, gained: Array, loss: float) -> Array:
    """Of one pair, at the likeliest shares whose difference is `loss` (Tango 1998)."""
    b = (2 - lost + gained) * loss - lost - gained
    # Both terms can round to just below zero; `abs` serves numbers and arrays alike.
    likeliest = (abs(b * b + 8 * gained * loss * (1 - loss)) ** 0.5 - b) / 4
    return abs(2 * likeliest + loss * (1 - loss))


def tango(lost: float, gained: float, n: float, confidence: float) -> Interval:
    """The score interval, from the shares of `n` pairs that were lost and gained."""
    z = z_critical(confidence)

    def upper(lost: float, gained: float) -> float:
        inside, outside = lost - gained, 1.0
        for _ in range(52):  # bisection, to the last bit
            middle = (inside + outside) / 2
            if n * (middle - lost + gained) ** 2 <= z * z * tango_variance(lost, gained, middle):
                inside = middle
            else:
                outside = middle
        return outside

    return Interval(lost - gained, -upper(gained, lost), upper(lost, gained))


def paired_loss(change: Tally, confidence: float, scale: float = 1) -> Interval:
    lost, gained = flips(change)
    return tango(lost / change.n, gained / change.n, change.effective(confidence) * scale, confidence)


def unpaired_loss(before: Tally, after: Tally, confidence: float, scale: float = 1) -> Interval:
    """Newcombe's hybrid score interval, from tallies of errors."""
    old, new = (rate(seen, "wilson", confidence, scale) for seen in (before, after))
    loss = new.estimate - old.estimate
    return Interval(
        loss,
        loss - math.hypot(new.estimate - new.low, old.high - old.estimate),
        loss + math.hypot(new.high - new.estimate, old.estimate - old.low),
    )


def mcnemar(change: Tally, confidence: float = 0.95) -> float:
    """The exact two-sided p-value. With clusters, the flips shrink to their effective number."""
    from scipy.special import betainc

    if change.n == 0:
        return 1.0
    fewer, more = (count * change.effective(confidence) / change.n for count in sorted(flips(change)))
    return min(1.0, 2 * float(betainc(more, fewer + 1, 0.5))) if more else 1.0


def contrast(parts: Sequence[Tally], confidence: float) -> Interval:
    """The sum of the means of independent sets of samples.

    Each set gains z²/2 samples of 1 and of -1, as in Agresti-Coull, so that agreement is not certainty.
    """
    z = z_critical(confidence)
    estimate, centre, variance = sum(part.mean for part in parts), 0.0, 0.0
    for part in parts:
        n = part.effective(confidence)
        if n == 0:
            return Interval(estimate, -math.inf, math.inf)
        padded = n + z * z
        mean = part.mean * n / padded
        centre += mean
        variance += ((n * (part.variance + part.mean**2) + z * z) / padded - mean**2) / padded
    half = z * math.sqrt(variance)
    return Interval(estimate, min(estimate, centre - half), max(estimate, centre + half))


def disagreement(predictions: Array) -> Array:
    """For each sample (a column), the share of runs that differ from its most common prediction."""
    shares = np.zeros(predictions.shape[1])
    split = np.flatnonzero((predictions != predictions[0]).any(0))
    some, most = predictions[:, split], np.zeros(len(split), np.int64)
    for run in some:
        most = np.maximum(most, (some == run).sum(0))
    shares[split] = 1 - most / len(predictions)
    return shares
