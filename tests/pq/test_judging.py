import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tests.oq_models.support import assert_pass, assert_result
from tests.pq.support import closed, judged, repeat
from validation.pq.judging import windows

FAST = closed([1] * 400)


def latency(folder, limit, *runs, key="p99", **test):
    found = judged(folder, {"latency_ms": {key: limit}}, *(repeat(closed(times)) for times in runs), **test)
    return found[f"T/latency-{key}"]


@pytest.mark.parametrize(("limit", "verdict"), [(0.93, "pass"), (0.94, "inconclusive"), (0.97, "fail")])
def test_accuracy_is_judged_by_its_interval_and_speed_rests_on_it(tmp_path, limit, verdict):
    found = judged(
        tmp_path, {"accuracy": {"at_least": limit}, "throughput_per_s": {"at_least": 1}}, repeat(FAST)
    )
    assert_result(found["T/accuracy"], verdict, "950 of 1,000", "0.935 to 0.962")
    assert_result(found["T/throughput"], verdict, "1,000 samples/s")


@pytest.mark.parametrize(("reference", "verdict"), [(0.9595, "pass"), (0.96, "fail")])
def test_accuracy_is_by_default_within_one_percent_of_a_reference(tmp_path, reference, verdict):
    result = judged(tmp_path, {"accuracy": {"reference": reference}}, repeat(FAST))["T/accuracy"]
    assert_result(result, verdict)
    assert "less 1%" in result.expected


@pytest.mark.parametrize("error", [0.0100001, "nan", "inf"])
def test_without_a_stated_target_outputs_must_be_within_one_percent(tmp_path, error):
    repeats = repeat(FAST), repeat(FAST, quality={"output_error": error})
    found = judged(tmp_path, {"throughput_per_s": {"at_least": 1}}, *repeats)
    assert_result(found["T/output-error"], "fail", "sample 7")
    assert_result(found["T/throughput"], "fail", "does not count")


def test_ten_right_answers_are_too_few(tmp_path):
    few = repeat(FAST, quality={"samples": 10, "accuracy": 10})
    assert judged(tmp_path, {"accuracy": {"at_least": 0.9}}, few)["T/accuracy"].reason == "too_few_samples"


def test_a_fast_tail_needs_enough_queries(tmp_path):
    few = latency(tmp_path, {"at_most": 10}, [1] * 298)
    assert few.reason == "too_few_samples"
    assert "299" in few.detail
    assert latency(tmp_path, {"at_most": 10}, [1] * 299).margin == pytest.approx(0.9)
    assert latency(tmp_path, {"at_most": 10}, [1] * 200, [1] * 200).reason == "too_few_samples"


def test_a_slow_tail_fails_though_the_median_is_fast(tmp_path):
    times = [1] * 950 + [50] * 50
    assert_result(latency(tmp_path, {"at_most": 10}, times, key="p50"), "pass")
    assert_result(latency(tmp_path, {"at_most": 10}, times), "fail", "50 ms", "by 40")


def test_one_nanosecond_over_does_not_pass(tmp_path):
    assert_result(latency(tmp_path, {"at_most": 10}, [10] * 400), "pass")
    assert latency(tmp_path, {"at_most": 10}, [10.000001] * 400).verdict != "pass"


@given(st.integers(1000, 10**11), st.floats(0.99, 1.01))
def test_rounding_never_turns_a_verdict(nanoseconds, ratio):
    took = nanoseconds / 1e6
    with tempfile.TemporaryDirectory() as folder:
        verdict = latency(Path(folder), {"at_most": took * ratio}, [took] * 299, window_s=1e-4).verdict
    assert verdict != ("fail" if took <= took * ratio else "pass")


def test_the_bounds_are_the_order_statistics_that_scipy_gives():
    times = np.random.default_rng(0).permutation(np.arange(1, 2001))
    found = windows.percentile(windows.queries_of(closed(times)), "latency_ms", 0.99, 0.95)
    theirs = stats.quantile_test(times, p=0.99).confidence_interval(0.9)
    assert (found.estimate, found.high) == (1980, theirs.high)
    assert theirs.low - 2 <= found.low <= theirs.low


def test_every_repeat_must_pass_and_percentiles_are_pooled(tmp_path):
    result = latency(tmp_path, {"at_most": 10}, [1] * 400, [1] * 400, [20] * 400)
    assert_result(result, "inconclusive", "repeats disagree: 1, 1, 20", "20 ms; ")


def test_a_missing_repeat_is_no_evidence(tmp_path):
    assert_result(latency(tmp_path, {"at_most": 10}, [1] * 400, repeats=2), "inconclusive", "incomplete")


@pytest.mark.parametrize(
    ("limit", "verdict"),
    [
        ({"at_least": 80}, "pass"),
        ({"at_least": 99}, "inconclusive"),
        ({"at_least": 130}, "fail"),
        ({"reference": 100, "lower": -0.1, "upper": 0.1}, "pass"),
        ({"reference": 130, "lower": -0.1, "upper": 0.1}, "fail"),
        ({"reference": 70, "lower": -0.1, "upper": 0.1}, "fail"),
    ],
)
def test_throughput_is_judged_by_its_interval(tmp_path, limit, verdict):
    found = judged(tmp_path, {"throughput_per_s": limit}, repeat(closed([900, 1100] * 10, size=100)))
    assert_result(found["T/throughput"], verdict, "100 samples/s")


def test_one_output_that_is_not_finite_fails_every_case(tmp_path):
    found = judged(tmp_path, {"throughput_per_s": {"at_least": 1}}, repeat(FAST, quality={"not_finite": 1}))
    for result in found.values():
        assert_result(result, "fail", "NaN")


def test_errors_count_against_the_result(tmp_path):
    run = repeat(closed([1] * 2000, failed=range(0, 2000, 40)))
    limits = {
        "latency_ms": {"p50": {"at_most": 5}, "p99": {"at_most": 5}},
        "throughput_per_s": {"at_least": 1},
    }
    found = judged(tmp_path, limits, run)
    assert_result(found["T/latency-p50"], "fail", "50 of 2,000 queries (RuntimeError)")
    assert "patient" not in found.observed.model_dump_json()
    found = judged(tmp_path, limits | {"error_rate": {"at_most": 0.05}}, run)
    assert_pass(found["T/errors"], found["T/latency-p50"])
    assert_result(found["T/latency-p99"], "fail", "∞")
    assert_result(found["T/throughput"], "pass", "975 samples/s")
    assert found.charts("T")


def test_a_short_window_is_called_short_and_a_cut_one_is_refused(tmp_path):
    def found(window_s, calls):
        limits = {"throughput_per_s": {"at_least": 1}}
        return judged(tmp_path, limits, repeat(closed([100] * calls)), window_s=window_s)

    assert "short" not in found(60, 600)["T/throughput"].actual + found(60, 600).text("T").lower()
    assert "short 2 s window" in found(2, 20)["T/throughput"].expected
    assert "no evidence of sustained" in found(2, 20).text("T")
    assert_result(found(60, 599)["T/throughput"], "inconclusive", "cut short")


def test_peak_memory_is_the_worst_repeats(tmp_path):
    repeats = [repeat(FAST, host_memory_bytes=mib << 20) for mib in (100, 300)]
    found = judged(
        tmp_path, {"host_memory_mib": {"at_most": 200}, "device_memory_mib": {"at_most": 1}}, *repeats
    )
    assert_result(found["T/host-memory"], "fail", "300 MiB")
    assert_result(found["T/device-memory"], "inconclusive", "Not measured")


def at(rate, scatter=0.0):
    return [repeat(closed([1000 / rate * (1 + scatter), 1000 / rate * (1 - scatter)] * 10))]


@pytest.mark.parametrize(
    ("now", "baselines", "verdict", "words"),
    [
        (at(100), {}, "pass", "no previous baseline of this measurement, so not compared"),
        (at(96), {"previous": at(100), "launch": at(100)}, "pass", "-4.0% on previous (100 samples/s)"),
        (at(94), {"previous": at(100), "launch": at(100)}, "fail", "5% worse than the previous"),
        (at(88), {"previous": at(90), "launch": at(100)}, "fail", "10% worse than the launch"),
        (at(96, 0.2), {"previous": at(100)}, "inconclusive", "may be"),
        (at(94), {"previous": at(100, 0.2)}, "inconclusive", "may be"),
        (at(9), {"previous": at(9)}, "fail", "Misses the limit of 10"),
    ],
)
def test_baselines_catch_a_step_and_a_creep(tmp_path, now, baselines, verdict, words):
    limits = {"throughput_per_s": {"at_least": 10, "previous": 0.05, "launch": 0.1}}
    assert_result(judged(tmp_path, limits, *now, baselines=baselines)["T/throughput"], verdict, words)


def test_a_latency_may_not_rise_against_its_baseline(tmp_path):
    limit, earlier = {"at_most": 50, "previous": 0.1}, {"previous": [repeat(closed([10] * 400))]}
    assert_result(latency(tmp_path, limit, [10.9] * 400, baselines=earlier), "pass", "+9.0%")
    assert_result(latency(tmp_path, limit, [11.2] * 400, baselines=earlier), "fail")


def test_a_damaged_log_is_no_evidence(tmp_path):
    log = FAST["log"] | {"columns": FAST["log"]["columns"] | {"took": "AQID"}}
    found = judged(tmp_path, {"throughput_per_s": {"at_least": 1}}, repeat(FAST | {"log": log}))
    assert_result(found["T/throughput"], "inconclusive", "malformed")
