import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.oq_models.support import assert_result, write_protocol
from validation.agent.performance.histogram import histogram
from validation.model.errors import InputError
from validation.pq import draft_test
from validation.pq.judging import judge
from validation.suite.loading import Protocol

MS = 1_000_000


def judged(metric, limit, times=(MS,) * 400, quantile=0.99, window_s=60, lasted=60.0, **quality):
    counted = {key: value.tolist() for key, value in histogram(times).items()}
    data = {
        "quality": {"samples": 1000, "correct": 950, "not_finite": 0, "worst_sample": 7, **quality},
        "latency": {**counted, "window_s": lasted},
        "throughput": {
            "samples": [100] * 4,
            "ns": [900 * MS, 1100 * MS] * 2,
            "batch_size": 10,
            "window_s": lasted,
        },
    }
    criterion = {
        "metric": metric,
        "limit": limit,
        "confidence": 0.95,
        "quantile": quantile,
        "window_s": window_s,
    }
    return judge(criterion, data, {})


@pytest.mark.parametrize(("limit", "verdict"), [(0.93, "pass"), (0.94, "inconclusive"), (0.97, "fail")])
def test_accuracy_is_judged_by_its_interval(limit, verdict):
    assert_result(judged("accuracy", limit), verdict, "950 of 1,000", "0.935 to 0.962")


def test_ten_right_answers_are_too_few():
    assert judged("accuracy", 0.9, samples=10, correct=10).reason == "too_few_samples"


def test_a_fast_tail_needs_enough_queries():
    few = judged("latency", 10, [MS] * 298)
    assert few.reason == "too_few_samples"
    assert "299" in few.detail
    assert_result(judged("latency", 10, [MS] * 299), "pass")


def test_a_slow_tail_fails_though_the_median_is_fast():
    times = [MS] * 950 + [50 * MS] * 50
    assert_result(judged("latency", 10, times, quantile=0.5), "pass")
    assert_result(judged("latency", 10, times), "fail", "50 ms", "by 40")


def test_one_nanosecond_over_does_not_pass():
    assert_result(judged("latency", 10, [10 * MS] * 400), "pass")
    assert judged("latency", 10, [10 * MS + 1] * 400).verdict != "pass"


@given(st.integers(1, 10**12), st.floats(0.99, 1.01))
def test_binning_never_turns_a_verdict(nanoseconds, ratio):
    limit = nanoseconds / MS * ratio
    verdict = judged("latency", limit, [nanoseconds] * 299).verdict
    assert verdict != ("fail" if nanoseconds / MS <= limit else "pass")


def test_a_million_queries_make_a_small_record():
    counted = histogram(np.random.default_rng(0).lognormal(13, 0.5, 1_000_000))
    assert counted["counts"].sum() == 1_000_000
    assert len(counted["counts"]) < 2000


@pytest.mark.parametrize(("limit", "verdict"), [(80, "pass"), (99, "inconclusive"), (130, "fail")])
def test_throughput_is_judged_by_its_interval(limit, verdict):
    assert_result(judged("throughput", limit), verdict, "100 samples/s")


@pytest.mark.parametrize("error", [0.0100001, "nan", "inf"])
def test_an_output_beyond_its_limit_fails(error):
    assert_result(judged("output-error", 0.01, worst_error=error), "fail", "Sample 7")


@pytest.mark.parametrize(("metric", "limit"), [("accuracy", 0.1), ("latency", 99), ("throughput", 1)])
def test_one_output_that_is_not_finite_fails_every_case(metric, limit):
    assert_result(judged(metric, limit, not_finite=1), "fail", "NaN")


def test_a_short_window_is_called_short_and_a_cut_one_is_refused():
    assert "short" not in judged("throughput", 1).actual
    assert "short 2 s window" in judged("throughput", 1, window_s=2, lasted=2.0).actual
    with pytest.raises(ValueError, match="shorter"):
        judged("throughput", 1, lasted=59.9)


def frozen(folder, **changes):
    for name in ("model.py", "data.npz"):
        (folder / name).touch()
    test = draft_test("model.py:load", "data.npz") | changes
    return Protocol(write_protocol(folder, {"PQ-1": test}, "pq")).freeze()


def test_the_draft_freezes_its_files_into_one_fresh_measurement(tmp_path):
    specification = frozen(tmp_path)
    assert {item.name for item in specification.inputs} == {"model.py", "data.npz"}
    assert len(specification.cases) == 4
    assert all(case.request == specification.cases[0].request for case in specification.cases)
    assert specification.cases[0].request.fresh
    assert specification.cases[-1].expected.endswith("; 60 s window")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"limits": {"throughput_per_s": {"at_least": 1}}}, "without quality"),
        ({"limits": {"accuracy": {"at_least": 95}}}, "such as 0.95"),
        ({"limits": {"accuracy": {"at_most": 0.9}}}, "at_least"),
        ({"limits": {"accuracy": {"at_least": 0.9}, "latency_ms": {"p100": {"at_most": 1}}}}, "percentile"),
        ({"window_s": 0}, "window_s"),
        ({"data": None}, "Add `data"),
        ({"data": "absent.npz"}, "cannot read"),
        ({"model": {"entry": "model.py"}}, "file.py:function"),
        ({"model": {"builtin": "convnet"}}, "its own data"),
        ({"model": {"builtin": "convnet", "onnx": "model.py"}}, "exactly one"),
        ({"model": {"onnx": "model.py", "options": {"a": 1}}}, "goes with"),
        ({"model": {"huggingface": ".", "options": {"trust_remote_code": True}}}, "needs an entry point"),
    ],
)
def test_a_senseless_test_is_refused_with_its_line(tmp_path, changes, message):
    with pytest.raises(InputError, match=r"protocol\.yaml, line \d+") as raised:
        frozen(tmp_path, **changes)
    assert message in str(raised.value)
