import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from validation.stats import rates
from validation.stats.claims import IntervalClaim, decide
from validation.stats.intervals import Interval, z_critical
from validation.stats.tally import crossed, tallies, tally

PEERS = {"agresti-coull": "agresti_coull", "wilson": "wilson", "clopper-pearson": "beta"}


def errors(count, n):
    return np.arange(n) < count


@given(
    st.integers(1, 3000), st.floats(0, 1), st.sampled_from(list(PEERS)), st.sampled_from([0.9, 0.95, 0.999])
)
def test_rates_agree_with_statsmodels(n, share, method, confidence):
    count = round(share * n)
    found = rates.rate(tally(errors(count, n)), method, confidence)
    expected = proportion_confint(count, n, 1 - confidence, PEERS[method])
    assert (found.low, found.high) == pytest.approx(expected, abs=1e-9)


@given(st.lists(st.tuples(st.integers(0, 3), st.sampled_from([0, 1, 70_000, 10**6])), min_size=1))
def test_combinations_are_numbered_in_order(pairs):
    codes, levels = crossed(*np.array(pairs).T)
    found = list(zip(*(level.tolist() for level in levels), strict=True))
    assert found == sorted(set(pairs))
    assert [found[code] for code in codes] == pairs


def test_the_scatter_of_each_group_is_the_cluster_robust_variance():
    random = np.random.default_rng(0)
    clusters, groups, weights = (
        random.integers(12, size=900),
        random.integers(3, size=900),
        random.random(900),
    )
    wrong = random.random(900) < random.random(12)[clusters]
    for group, seen in enumerate(tallies(wrong, groups, 3, clusters, weights)):
        own = groups == group
        model = sm.WLS(wrong[own] * 1.0, np.ones(own.sum()), weights[own])
        fit = model.fit(cov_type="cluster", cov_kwds={"groups": clusters[own]})
        assert (seen.mean, seen.scatter) == pytest.approx((fit.params[0], fit.bse[0] ** 2))


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 6)), min_size=1, max_size=200))
def test_clusters_never_narrow_an_interval(samples):
    wrong, clusters = np.array(samples).T
    plain, clustered = (rates.rate(tally(wrong, own), "wilson", 0.95) for own in (None, clusters))
    assert clustered.low <= plain.low + 1e-12 and clustered.high >= plain.high - 1e-12


def test_without_errors_each_cluster_is_one_sample():
    found = rates.rate(tally(np.zeros(5000), np.arange(5000) % 10), "agresti-coull", 0.95)
    assert found.high == pytest.approx(proportion_confint(0, 10, method="agresti_coull")[1])


def test_one_cluster_bounds_nothing():
    assert rates.rate(tally(errors(50, 5000), np.zeros(5000, int)), "wilson", 0.95) == Interval(0.01, 0, 1)


def test_reweighted_intervals_cover_the_rate_in_production():
    random, rare = np.random.default_rng(1), np.arange(600) < 300
    weights, truth = np.where(rare, 0.02, 0.98), 0.02 * 0.4 + 0.98 * 0.03
    draws = (random.random(600) < np.where(rare, 0.4, 0.03) for _ in range(1000))
    found = [rates.rate(tally(wrong, None, weights), "agresti-coull", 0.95) for wrong in draws]
    assert np.mean([own.estimate for own in found]) == pytest.approx(truth, abs=0.001)
    assert np.mean([own.low <= truth <= own.high for own in found]) >= 0.95


def test_a_mean_has_students_interval_and_none_from_few_samples():
    values = np.random.default_rng(2).normal(3, 2, 40)
    found, expected = rates.mean(tally(values), 0.95), stats.ttest_1samp(values, 0).confidence_interval()
    assert (found.low, found.high) == pytest.approx(tuple(expected))
    assert rates.positive_mean(tally(values[:29]), 0.95).high == np.inf


def claim(z):
    return IntervalClaim(lambda level, scale: Interval(z, z - z_critical(level), z + z_critical(level)), 1, 0)


@settings(max_examples=12)  # the peer collects garbage on every call
@given(st.lists(st.floats(-5, 5), min_size=1, max_size=25))
def test_failures_are_those_of_holms_procedure(scores):
    verdicts = decide([claim(z) for z in scores], 0.95)
    rejected = multipletests(stats.norm.sf(scores), 0.025, "holm")[0]
    assert [verdict == "fail" for verdict in verdicts] == rejected.tolist()
    assert [verdict == "pass" for verdict in verdicts] == [z <= -stats.norm.isf(0.025) for z in scores]


def test_a_first_failure_lowers_the_bar_for_the_next():
    assert decide([claim(3), claim(2.1)], 0.95) == ["fail", "fail"]
    assert decide([claim(2.1), claim(2.1)], 0.95) == ["inconclusive", "inconclusive"]


def test_the_samples_asked_for_are_the_fewest_that_decide():
    seen = tally(np.zeros(100))
    more = IntervalClaim(
        lambda confidence, scale: rates.rate(seen, "wilson", confidence, scale), 100, 0.01
    ).more(0.95, 0.95)
    highs = [proportion_confint(0, 100 + extra, method="wilson")[1] for extra in (more - 1, more)]
    assert highs[0] > 0.01 >= highs[1]
