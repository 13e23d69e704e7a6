"""A good figure counts only if the run that gave it was sound."""

from array import array

import numpy as np
import pytest

from tests.pq.support import MS, closed, frozen, repeat
from validation.agent.performance.log import CallLog
from validation.pq.judging.verdicts import discounted, judge

TEST = {"model": {"entry": "model.py:load"}, "data": "data.npz", "window_s": 1, "repeats": 1}
BOARD = {"chipset": "NPU-9", "sdk": "2.10", "firmware": "1.4.0"}
SILICON = BOARD | {"execution": "silicon"}


def served(times_ms, lag_ms=0):
    """One arrival every 10 ms, so 100 a second."""
    log, due = CallLog(0), np.arange(len(times_ms)) * 10 * MS
    log.due = log.ready = array("q", due)
    log.start, log.size = array("q", due + lag_ms * MS), array("q", [1] * len(due))
    log.end = array("q", due + ((np.array(times_ms) + lag_ms) * MS).astype(np.int64))
    return {"scenario": "server", "size": 1, "log": log.stored(), "telemetry": {}, "connections": 0}


@pytest.fixture(scope="module")
def throughput(tmp_path_factory):
    """At least 50 a second, with p99 within 100 ms, which allows the generator 10 ms."""
    limits = {"throughput_per_s": {"at_least": 50}, "latency_ms": {"p99": {"at_most": 100}}}
    cases = frozen(
        tmp_path_factory.mktemp("pq"), **TEST, scenario="server", rate_per_s=100, limits=limits
    ).cases
    return next(case.criterion for case in cases if case.id == "T/throughput")


def with_rules(criterion, **rules):
    return criterion | {"rules": criterion["rules"] | rules}


@pytest.mark.parametrize(
    ("window", "verdict", "words"),
    [
        (served([5] * 400), "pass", ""),
        (served([5] * 400, lag_ms=11), "inconclusive", "fell behind"),
        (served([150] * 400), "fail", "misses its limit"),
        (served([5] * 200), "inconclusive", "is not shown"),
        (served(np.linspace(1, 90, 400)), "inconclusive", "still growing"),
    ],
)
def test_a_rate_under_open_load_needs_a_punctual_generator_its_latency_and_a_steady_queue(
    throughput, window, verdict, words
):
    result = judge(throughput, {"each": [repeat(window)]}, {})
    assert result.verdict == verdict and words in result.detail


def test_errors_fail_even_where_the_timing_is_invalid(throughput):
    criterion = throughput | {"metric": "error_rate", "key": None, "low": None, "high": 0}
    data = {"each": [repeat(closed([5] * 100, failed=range(50)))]}
    assert judge(criterion, data, {}).verdict == "fail"


def test_a_failure_is_not_softened_by_an_open_question_beside_it(throughput):
    unsure = {"metric": "accuracy", "key": None, "low": 0.95, "high": None, "exact": False}
    criterion = with_rules(throughput, targets=[unsure])
    for low, times in ((50, [150] * 400), (500, [5] * 400)):
        assert judge(criterion | {"low": low}, {"each": [repeat(served(times))]}, {}).verdict == "fail"
    wrong = repeat(served([5] * 400, lag_ms=11), quality={"output_error": 1})
    assert judge(throughput, {"each": [wrong]}, {}).verdict == "fail"


@pytest.mark.parametrize(
    ("sooner", "allowed", "verdict"),
    [(6, False, "inconclusive"), (5, False, "inconclusive"), (4, False, "pass"), (6, True, "pass")],
)
def test_answers_from_a_cache_are_no_measure_unless_allowed(throughput, sooner, allowed, verdict):
    data = {"each": [repeat(served([5] * 400), twice_ns=[[100, 10]] * sooner + [[100, 100]] * (6 - sooner))]}
    assert judge(with_rules(throughput, allow_cache=allowed), data, {}).verdict == verdict


@pytest.mark.parametrize("other", [{}, {"firmware": "1.5.0"}, {"execution": "simulator"}])
def test_a_figure_counts_only_on_the_silicon_that_was_named(throughput, other):
    criterion = with_rules(throughput, identity=BOARD)
    data = {"each": [repeat(served([5] * 400), identity=SILICON | other)]}
    assert judge(criterion | {"metric": "identity"}, data, {}).verdict == ("fail" if other else "pass")
    assert judge(criterion, data, {}).verdict == ("inconclusive" if other else "pass")
    assert discounted(data, criterion["rules"]) == ("another device" if other else None)


@pytest.mark.parametrize(
    ("seen", "why"),
    [
        (repeat(closed([5] * 400), quality={"not_finite": 1}), "wrong outputs"),
        (repeat(closed([5] * 400), quality={"output_error": 1}), "wrong outputs"),
        (repeat(closed([5] * 400, failed=[7])), "errors"),
        (repeat(closed([5] * 100)), "invalid timing"),
    ],
)
def test_a_report_says_why_a_speed_does_not_count(throughput, seen, why):
    assert discounted({"each": [seen]}, throughput["rules"]) == why
