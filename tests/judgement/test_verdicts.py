"""What an observation must show for a pass."""

import math
from dataclasses import replace

import pytest

from tests.judgement.book import FAIL, NOISY, PASS, SAYS, UNMEASURED, case, inventory, specification
from validation.judging.planning import step_name
from validation.judging.test_types import TEST_TYPES
from validation.judging.verdicts import judge
from validation.schema.facts import Change
from validation.schema.protocol import KnownLimitation
from validation.schema.results import Judgement, Observation, Observations, Verdict, conclude
from validation.stats.intervals import Interval
from validation.stats.limits import at_least, at_most, shown
from validation.stats.outliers import fence

CARD = {"torch.device.count": 1, "torch.device.0.uuid": "GPU-1"}
HERE = {"device": "cuda:0", "uuid": "GPU-1"}


def judged(observation, one=None, facts=(), limitations=(), **observed):
    one = one or case("A")
    steps = {step_name(one, "cuda:0" if one.request.per_device else None): observation} if observation else {}
    frozen = specification(one, limitations=limitations)
    return judge(frozen, ["cuda:0"], inventory(**dict(facts)), Observations(steps=steps, **observed))


def saying(says, **data):
    return Observation(data={"says": says, **data})


@pytest.mark.parametrize(
    ("verdicts", "whole"),
    [
        ("", "inconclusive"),
        ("pass pass", "pass"),
        ("pass inconclusive", "inconclusive"),
        ("pass inconclusive fail", "fail"),
    ],
)
def test_a_whole_passes_only_if_something_was_tested_and_all_of_it_passed(verdicts, whole):
    assert conclude(map(Verdict, verdicts.split())) == whole


@pytest.mark.parametrize(
    ("low", "high", "floor", "ceiling"),
    [
        (5, 6, "pass", "inconclusive"),
        (4, 5, "inconclusive", "pass"),
        (3, 4, "fail", "pass"),
        (6, 7, "pass", "fail"),
        (math.nan, math.nan, "inconclusive", "inconclusive"),
    ],
)
def test_a_limit_of_five_is_met_by_the_whole_interval_and_five_meets_it(low, high, floor, ceiling):
    assert (at_least(Interval(low, low, high), 5), at_most(Interval(low, low, high), 5)) == (floor, ceiling)


@pytest.mark.parametrize(("value", "text"), [(5.0001, "5.0001"), (4.9999, "4.9999"), (5.1234, "5.12")])
def test_a_printed_number_stays_on_its_side_of_the_limit(value, text):
    assert shown(value, 5) == text


def test_the_fence_lies_on_the_bad_side_and_a_median_of_zero_has_none():
    assert [fence([10] * 5, 3, 0.1, higher_is_better=better) for better in (True, False)] == [9, 11]
    assert fence([0, 0, 1], 3, 0.1, higher_is_better=False) is None


@pytest.mark.parametrize(
    ("observation", "one", "reason", "words"),
    [
        (None, None, "not_measured", "ended before"),
        (Observation(failure="crashed", data={"says": PASS}), None, "crashed", ""),
        (Observation(data={}), None, "not_measured", "malformed"),
        (saying(PASS), case("A", judge="unknown/1"), "not_measured", "cannot judge"),
        (saying(PASS), case("A", per_device=True), "not_measured", "no cuda:0"),
    ],
)
def test_what_was_not_measured_is_inconclusive(observation, one, reason, words):
    (result,) = judged(observation, one).results
    assert (result.verdict, result.reason) == ("inconclusive", reason) and words in result.actual


def test_a_case_is_excluded_only_by_a_target_that_answered():
    one = case("A", when={"driver": "2"})
    assert [each.id for each in judged(None, one).not_applicable] == ["A"]
    assert [each.reason for each in judged(None, one, lost=Observation(failure="unreachable")).results] == [
        "unreachable"
    ]


def test_a_stack_that_moved_voids_a_pass_and_keeps_a_failure():
    moved = [Change(fact="driver", before="1", after="2")]
    assert judged(saying(PASS), moved=moved).results[0].reason == "stack_changed"
    assert judged(saying(FAIL), moved=moved).verdict == "fail"


@pytest.mark.parametrize(
    ("observation", "driver", "accepted"),
    [
        (saying(FAIL), "1", True),
        (Observation(failure="raised"), "1", True),
        (saying(FAIL), "2", False),
        (saying(UNMEASURED), "1", False),
        (Observation(failure="timed_out"), "1", False),
    ],
)
def test_a_known_limitation_covers_only_a_fault_on_its_own_version(observation, driver, accepted):
    known = [KnownLimitation(cases=["A"], versions={"driver": "1"}, reason="Known")]
    results = judged(observation, facts={"driver": driver}, limitations=known)
    assert (results.results[0].limitation, len(results.unpassed)) == (("Known", 0) if accepted else (None, 1))
    assert results.verdict != "pass"


@pytest.mark.parametrize(
    ("says", "ran_on", "verdict", "reason"),
    [
        (PASS, [HERE], "pass", None),
        (PASS, [], "inconclusive", "not_measured"),
        (NOISY, [], "inconclusive", "within_noise"),
        (PASS, [HERE, {"device": "cpu"}], "fail", None),
        (NOISY, [{"device": "cpu"}], "fail", None),
        (PASS, [HERE | {"uuid": "GPU-2"}], "fail", None),
        (PASS, [{"device": "cuda:0"}], "pass", None),
    ],
)
def test_a_pass_needs_proof_of_its_own_card(says, ran_on, verdict, reason):
    (result,) = judged(saying(says, ran_on=ran_on), case("A", per_device=True), CARD).results
    assert (result.verdict, result.reason) == (verdict, reason)


@pytest.mark.parametrize(("own", "compared"), [(PASS, FAIL), (FAIL, PASS)])
def test_a_baseline_can_fail_a_pass_but_never_pass_a_failure(monkeypatch, own, compared):
    monkeypatch.setitem(
        TEST_TYPES, "says", replace(SAYS, compare=lambda *_: Judgement(actual="", **compared))
    )
    assert judged(saying(own)).verdict == "fail"
