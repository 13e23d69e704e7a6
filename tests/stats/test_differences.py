import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special, stats
from sklearn.metrics import roc_auc_score
from statsmodels.stats.contingency_tables import mcnemar as their_mcnemar
from statsmodels.stats.oneway import test_scale_oneway as their_levene
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from validation.stats import differences, ranks, sample_sizes
from validation.stats.tally import tally

COUNT = st.integers(0, 60)


def pairs(lost, gained, same):
    return tally(np.repeat([1, -1, 0], [lost, gained, same]))


def test_tango_agrees_with_the_published_example():
    # Fagerland, Lydersen and Laake (2014): 21 children, discordant 1 and 7.
    found = differences.paired_loss(pairs(1, 7, 13), 0.95)
    assert (found.estimate, found.low, found.high) == pytest.approx((-0.286, -0.517, -0.026), abs=5e-4)


@given(COUNT, COUNT, st.integers(1, 500))
def test_tangos_bounds_are_where_the_score_test_rejects(lost, gained, same):
    n, found = lost + gained + same, differences.paired_loss(pairs(lost, gained, same), 0.95)
    for bound, z in ((found.low, 1.959964), (found.high, -1.959964)):

        def unlikely(q, bound=bound):
            return -special.xlogy([lost, gained, same], [q + bound, q, 1 - 2 * q - bound]).sum()

        q = optimize.fminbound(unlikely, max(0, -bound), (1 - bound) / 2, xtol=1e-12)
        assert (lost - gained - n * bound) / np.sqrt(n * (2 * q + bound * (1 - bound))) == pytest.approx(
            z, abs=1e-3
        )


@given(COUNT, COUNT)
def test_mcnemar_agrees_with_statsmodels(lost, gained):
    expected = their_mcnemar([[5, lost], [gained, 5]], exact=True).pvalue
    assert differences.mcnemar(pairs(lost, gained, 10)) == pytest.approx(expected)


@given(COUNT, st.integers(60, 400), COUNT, st.integers(60, 400))
def test_newcombe_agrees_with_statsmodels(old, m, new, n):
    found = differences.unpaired_loss(tally(np.arange(m) < old), tally(np.arange(n) < new), 0.95)
    assert (found.low, found.high) == pytest.approx(
        confint_proportions_2indep(new, n, old, m, method="newcomb")
    )


def test_losses_in_one_cluster_are_weak_evidence():
    change = np.arange(1000) < 50
    alone, spread = (tally(change, own) for own in (np.arange(1000) // 50, np.arange(1000) % 20))
    assert differences.paired_loss(alone, 0.95).low < 0 < differences.paired_loss(spread, 0.95).low
    assert differences.mcnemar(alone) > 0.05 > differences.mcnemar(spread)


def test_the_flip_rate_counts_runs_against_the_commonest_answer():
    runs = np.array([[0, 0, 0, 5], [0, 1, 1, 7], [0, 0, 2, 7], [0, 0, 3, 5]])
    assert differences.disagreement(runs).tolist() == [0, 0.25, 0.75, 0.5]


def test_an_interactions_interval_covers_it():
    random = np.random.default_rng(0)
    draws = (random.choice([-2, -1, 0, 1], (2, 150), p=[0.005, 0.01, 0.925, 0.06]) for _ in range(1000))
    found = [differences.contrast([tally(one), tally(other)], 0.95) for one, other in draws]
    assert np.mean([own.low <= 2 * 0.04 <= own.high for own in found]) >= 0.95


@given(
    st.lists(st.tuples(st.booleans(), st.integers(0, 9)), min_size=2).filter(
        lambda s: len({p for p, _ in s}) == 2
    )
)
def test_auroc_agrees_with_scikit_learn(samples):
    positive, scores = np.array(samples).T
    found = ranks.auroc(*ranks.separation(scores, positive == 1), 0.95)
    assert found.estimate == pytest.approx(roc_auc_score(positive, scores))
    assert 0 <= found.low <= found.estimate + 1e-12 and found.estimate - 1e-12 <= found.high <= 1
    assert found.high - found.low > 0.01  # also where the classes do not overlap


@pytest.mark.parametrize(("shift", "spread", "shared"), [(1, 1, 0), (3.3, 1, 0), (4, 3, 0), (1.5, 1, 1)])
def test_auroc_intervals_cover(shift, spread, shared):
    random, positive, clusters = np.random.default_rng(0), np.arange(240) < 40, np.arange(240) // 8
    truth, covered = stats.norm.cdf(shift / np.sqrt(1 + spread**2 + 2 * shared**2)), 0
    for _ in range(300):
        scores = (
            random.normal(shift * positive, np.where(positive, spread, 1))
            + random.normal(0, shared, 30)[clusters]
        )
        found = ranks.auroc(*ranks.separation(scores, positive, clusters if shared else None), 0.95)
        covered += found.low <= truth <= found.high
    assert covered / 300 >= 0.94


def test_three_runs_cannot_be_significant_and_four_can():
    assert ranks.mann_whitney([4, 5, 6], [1, 2, 3]) == pytest.approx(2 / 20)
    assert ranks.mann_whitney([5, 6, 7, 8], [1, 2, 3, 4]) == pytest.approx(2 / 70)
    assert ranks.mann_whitney([2] * 4, [1] * 4) == pytest.approx(2 / 70)
    assert ranks.mann_whitney([1] * 4, [1] * 4) == 1


def test_repeated_runs_agree_with_peers():
    first, second = [0.91, 0.93, 0.93, 0.95, 0.97], [0.90, 0.91, 0.92, 0.93, 0.86, 0.88]
    exact = stats.permutation_test(
        (first, second),
        lambda a, b: abs(stats.mannwhitneyu(a, b).statistic - 15),
        alternative="greater",
        vectorized=False,
    )
    assert ranks.mann_whitney(first, second) == pytest.approx(exact.pvalue)
    wins = [(a > b) + (a == b) / 2 for a, b in itertools.product(first, second)]
    assert ranks.exceeds(first, second) == pytest.approx(np.mean(wins))
    spread = their_levene(
        [np.array(first), np.array(second)], method="equal", center="median", transform="abs"
    )
    assert ranks.levene(first, second) == pytest.approx(spread.pvalue)
    t = stats.ttest_ind(first, second).statistic
    assert ranks.cohens_d(first, second) == pytest.approx(t * np.sqrt(1 / 5 + 1 / 6))
    assert ranks.levene([1, 1, 1], [2, 2, 2]) is None and ranks.cohens_d([1, 1], [2, 2]) is None


def test_the_planned_width_is_the_first_that_is_narrow_enough():
    n = sample_sizes.for_width(0.1, 0.1, 0.95, "wilson")
    widths = [np.diff(proportion_confint(0.1 * size, size, method="wilson"))[0] for size in (n - 1, n)]
    assert widths[0] > 0.1 >= widths[1] and 135 < n < 145


def test_planned_power_is_what_a_simulation_finds():
    random = np.random.default_rng(0)
    n = sample_sizes.for_power(lambda n: sample_sizes.margin_power(n, 0.04, 0.005, 0.03, 0.95), 0.8)
    drawn = random.multinomial(n, [0.0225, 0.0175, 0.96], 600)
    passed = [differences.paired_loss(pairs(*counts), 0.95).high <= 0.03 for counts in drawn]
    assert np.mean(passed) == pytest.approx(0.81, abs=0.04)
    n = sample_sizes.for_power(lambda n: sample_sizes.rate_power(n, 0.02, 0.05, 0.95, "agresti-coull"), 0.8)
    highs = proportion_confint(random.binomial(n, 0.02, 20_000), n, method="agresti_coull")[1]
    assert 0.79 <= np.mean(highs <= 0.05) <= 0.9


def test_the_planned_runs_let_equal_configurations_pass():
    random, n = np.random.default_rng(0), sample_sizes.for_runs(0.75, 0.8, 0.95)
    shares = [ranks.exceeds(random.random(n), random.random(n)) for _ in range(1000)]
    assert 0.77 <= np.mean([ranks.superiority(share, n, n, 0.95).high <= 0.75 for share in shares]) <= 0.87
