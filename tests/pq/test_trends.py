import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from validation.pq.judging.trends import flags

SHAPES = {
    "steady": np.ones(20),
    "step": np.repeat([1, 0.9], 10),
    "last": np.repeat([1, 0.85], [19, 1]),
    "decline": np.linspace(1, 0.9, 20),
}


def noisy(levels, seed=0, noise=0.02):
    return 100 * levels * np.random.default_rng(seed).lognormal(0, noise, len(levels))


def kinds(values, higher_is_better=True):
    return [(flag.kind, flag.at, flag.worse) for flag in flags(list(values), higher_is_better, 0.05)]


def test_a_step_is_placed_and_told_from_an_improvement():
    assert kinds(noisy(SHAPES["step"])) == [("step", 10, True)]
    assert kinds(noisy(SHAPES["step"]), higher_is_better=False) == [("step", 10, False)]
    assert kinds(noisy(SHAPES["last"])) == [("step", 19, True)]
    assert kinds(noisy(np.repeat([1, 0.7, 1], 6))) == [("step", 6, True), ("step", 12, False)]


def test_a_decline_of_which_no_step_is_large_is_flagged():
    (flag,) = flags(list(noisy(SHAPES["decline"], noise=0.005)), True, 0.05)
    assert (flag.kind, round(flag.before), round(flag.after)) == ("decline", 100, 90)
    assert kinds(noisy(SHAPES["decline"], noise=0.005), higher_is_better=False) == []


def test_small_changes_and_short_histories_are_not_flagged():
    assert (
        kinds(noisy(np.repeat([1, 0.97], 10), noise=0.001)) == kinds([100, 100, 50]) == kinds([7] * 9) == []
    )


def test_a_count_that_leaves_zero_is_flagged():
    assert kinds([0, 0, 0, 0, 2, 2], higher_is_better=False) == [("step", 4, True)]


@given(st.lists(st.floats(-1e9, 1e9), max_size=12), st.booleans())
def test_flags_lie_within_any_history(values, higher_is_better):
    assert all(0 <= flag.at < len(values) for flag in flags(values, higher_is_better, 0.05))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shape", "noise", "least", "most"),
    [
        ("steady", 0.02, 0, 0.02),
        ("steady", 0.1, 0, 0.03),
        *((name, 0.02, 0.95, 1) for name in list(SHAPES)[1:]),
    ],
)
def test_how_often_a_simulated_history_is_flagged(shape, noise, least, most):
    share = np.mean([bool(kinds(noisy(SHAPES[shape], seed, noise))) for seed in range(1000)])
    print(shape, noise, share)
    assert least <= share <= most
