"""A robust rule for the odd one out: the median and its absolute deviation ignore the outliers themselves."""

import statistics
from collections.abc import Sequence

_TO_SIGMA = 1.4826  # makes the median absolute deviation of normal data its standard deviation


def fence(
    values: Sequence[float], deviations: float, share: float, *, higher_is_better: bool
) -> float | None:
    """Beyond it, a value is an outlier. The share keeps a uniform fleet from flagging a trifle.

    Around a median of 0, as of an error rate, no difference can be called large.
    """
    median = statistics.median(values)
    scatter = _TO_SIGMA * statistics.median(abs(value - median) for value in values)
    reach = max(deviations * scatter, share * abs(median))
    if median == 0:
        return None
    return median - reach if higher_is_better else median + reach
