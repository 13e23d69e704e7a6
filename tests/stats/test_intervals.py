import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from validation.stats import intervals
from validation.stats.intervals import Interval
from validation.stats.limits import at_least, at_most, exactly, shown


def test_agresti_coull_matches_a_worked_example():
    # z² = 3.8415, so the centre is 41.9207 / 53.8415 and the half-width 1.96 × sqrt(0.17238 / 53.8415).
    found = intervals.agresti_coull(40, 50)
    assert (found.estimate, found.low, found.high) == pytest.approx((0.8, 0.6677, 0.8895), abs=1e-4)


@pytest.mark.parametrize(("total", "rate"), [(20, 0.95), (140, 0.9), (600, 0.97), (50, 0.5)])
def test_agresti_coull_covers_the_true_rate(total, rate):
    found = [intervals.agresti_coull(count, total) for count in range(total + 1)]
    covered = sum(stats.binom.pmf(n, total, rate) for n, i in enumerate(found) if i.low <= rate <= i.high)
    assert covered > 0.93


@pytest.mark.parametrize(("count", "total"), [(0, 0), (3, 2), (-1, 5)])
def test_impossible_counts_are_refused(count, total):
    with pytest.raises(ValueError, match="no rate"):
        intervals.agresti_coull(count, total)


@given(
    st.integers(1, 300_000),
    st.sampled_from([0.01, 0.1, 0.9, 0.99, 0.999, 0.5]),
    st.sampled_from([0.95, 0.99]),
)
def test_the_rank_is_the_binomial_quantile(total, quantile, confidence):
    assert (
        intervals.upper_rank(total, quantile, confidence) == stats.binom.ppf(confidence, total, quantile) + 1
    )


def test_p99_needs_299_queries():
    assert intervals.samples_to_bound(0.99) == 299
    assert intervals.upper_rank(298, 0.99) > 298
    assert intervals.upper_rank(299, 0.99) == 299


def test_percentile_bounds_cover_the_true_percentile():
    draws, true = np.sort(np.random.default_rng(1).exponential(size=(1500, 100))), -math.log(0.1)
    high, low = intervals.upper_rank(100, 0.9), 101 - intervals.upper_rank(100, 0.1)
    assert 0.94 < np.mean(draws[:, high - 1] >= true) < 0.99
    assert 0.94 < np.mean(draws[:, low - 1] <= true) < 0.99


def test_throughput_inverts_the_t_interval_of_the_time():
    seconds = [1.0, 1.2, 0.9, 1.1, 1.4]
    low, high = stats.ttest_1samp(seconds, 0).confidence_interval(0.95)
    found = intervals.throughput([(10, each) for each in seconds])
    assert (found.estimate, found.low, found.high) == pytest.approx((50 / 5.6, 10 / high, 10 / low))


def test_one_group_bounds_nothing():
    assert at_least(intervals.throughput([(1000, 1.0)]), 1) == "inconclusive"


@pytest.mark.parametrize(
    ("low", "high", "least", "most"),
    [
        (2, 3, "pass", "fail"),
        (0, 0.5, "fail", "pass"),
        (0.5, 2, "inconclusive", "inconclusive"),
        (math.nan, math.nan, "inconclusive", "inconclusive"),
    ],
)
def test_a_verdict_needs_the_whole_interval(low, high, least, most):
    assert (at_least(Interval(low, low, high), 1), at_most(Interval(low, low, high), 1)) == (least, most)


@given(st.floats(1e-9, 1e9), st.sampled_from([0, 1e-15, -1e-15, 1e-9, -1e-9, 1e-4, -1e-4, 0.3]))
def test_a_printed_number_stays_on_its_side_of_the_printed_limit(limit, offset):
    value = limit * (1 + offset)
    printed, bound = (float(text.replace(",", "")) for text in (shown(value, limit), exactly(limit)))
    assert (printed < bound, printed > bound) == (value < limit, value > limit)


def test_numbers_are_short_where_they_can_be():
    assert [shown(x, 0.9) for x in (0.96833, 0.89996, 391234.5)] == ["0.968", "0.89996", "391,000"]
