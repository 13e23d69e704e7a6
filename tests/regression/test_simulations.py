import pytest

from tests.regression import simulations as simulated

slow = pytest.mark.slow


@pytest.mark.parametrize("correlation", simulated.FLOORS)
def test_clustered_intervals_cover_in_the_hardest_cells(correlation):
    assert simulated.coverage(correlation, 2000, (10, 50), (50,), (0.02,)) >= simulated.FLOORS[correlation]


@slow
@pytest.mark.parametrize("correlation", simulated.FLOORS)
def test_clustered_intervals_cover_everywhere(correlation):
    assert simulated.coverage(correlation, 4000) >= simulated.FLOORS[correlation]


@pytest.mark.parametrize(
    ("case", "trials"),
    [((200, 0.05, 0.0), 100), *(pytest.param(c, 1000, marks=slow) for c in simulated.UNCHANGED)],
)
def test_an_unchanged_model_with_twenty_classes_seldom_fails(case, trials):
    assert simulated.false_alarms(*case, trials) <= 0.05


@pytest.mark.parametrize("trials", [300, pytest.param(4000, marks=slow)])
def test_a_loss_just_past_the_margin_seldom_passes(trials):
    assert max(simulated.false_passes(*case, trials) for case in simulated.PAST_MARGIN) <= 0.05
    assert simulated.false_passes(2000, 0.005, 0.02, trials, correlation=0.1) <= 0.05


@pytest.mark.parametrize("trials", [20, pytest.param(500, marks=slow)])
@pytest.mark.parametrize("cause", simulated.CAUSES)
def test_attribution_names_the_planted_cause_and_no_other(cause, trials):
    assert simulated.blamed(cause, trials) >= 0.9
