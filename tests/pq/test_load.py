"""The drivers against queueing theory, on a clock that only the workload and sleeping advance."""

import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tests.oq_models.support import assert_pass, assert_result
from tests.pq.support import MS, frozen, judged, repeat
from validation.agent.context import Context
from validation.agent.performance import arrivals, drivers, harness, search
from validation.agent.performance.answers import Answers
from validation.agent.performance.telemetry import Monitor
from validation.portable.errors import NotMeasuredError
from validation.portable.query_log import TIMED_OUT, Queries, pack, unpack
from validation.pq.types import scenarios


class Time:
    def __init__(self):
        self.ns, self.oversleep_ms = 0, 0

    def sleep(self, seconds):
        self.ns += round(seconds * 1e9 + self.oversleep_ms * MS)


@pytest.fixture
def time(monkeypatch):
    time = Time()
    monkeypatch.setattr(drivers, "clock", lambda: time.ns)
    monkeypatch.setattr(drivers, "sleep", time.sleep)
    monkeypatch.setattr(drivers, "SPIN_NS", 0)
    return time


class Known(harness.SystemUnderTest):
    def __init__(self, time, service_ms, samples=10):
        self.time, self.service_ms, self.samples = time, service_ms, samples
        self.quality = Answers([0] * samples, [], np.arange(samples, dtype=np.uint64))

    def serve(self, position, count):
        self.time.ns += round(self.service_ms(position, count) * MS)
        return [0] * count


def served(time, service_ms, offsets, **options):
    log = drivers.open_loop(Known(time, service_ms).serve, harness.discard, bool, 0, offsets, **options)
    return Queries(log.stored())


def results(folder, time, service_ms, limits, **test):
    """Through the protocol's plan, the harness and the judge."""
    test = {"scenario": "server", "window_s": 60, "warmup_s": 1, "repeats": 1} | test
    source = {"model": {"entry": "model.py:load"}, "data": "data.npz", "limits": limits}
    plan = frozen(folder, **source, **test).cases[0].request.args["plan"]
    data = harness.Harness(Context(folder, {}), Known(time, service_ms), plan, Monitor([], 60), 1).run()
    return judged(folder, limits, repeat(data["windows"][0]), **test)


def test_arrivals_are_poisson():
    times = arrivals.poisson(200, 100, 1, [1, 1])
    assert times[-2] < 100e9 <= times[-1]
    assert stats.kstest(np.diff(times) / 1e9, "expon", (0, 1 / 200)).pvalue > 0.01
    assert len(arrivals.poisson(200, 0.1, 299, [1, 1])) == 299
    assert not np.array_equal(times[:9], arrivals.poisson(200, 100, 1, [2, 1])[:9])


@pytest.mark.parametrize("load", [0.3, 0.7])
def test_constant_service_waits_as_pollaczek_and_khinchine_say(time, load):
    log = served(time, lambda *_: 10, arrivals.poisson(100 * load, 0, 150_000, [1]))
    waits = log.times["latency_ms"] - 10
    assert waits.mean() == pytest.approx(10 * load / (2 * (1 - load)), rel=0.04)
    assert (waits < 0.03).mean() == pytest.approx(1 - load, abs=0.01)


def test_exponential_service_has_the_percentiles_of_an_m_m_1_queue(time):
    service = np.random.default_rng(0).exponential(10, 200_000)
    log = served(time, lambda at, _: service[at], arrivals.poisson(50, 0, len(service), [1]))
    for share in (0.5, 0.9, 0.99):
        theory = -math.log(1 - share) / (100 - 50) * 1e3
        assert np.quantile(log.times["latency_ms"], share) == pytest.approx(theory, rel=0.03)


def test_one_stall_shows_in_every_query_that_waited_behind_it(time):
    log = served(time, lambda at, _: 500 if at == 20 else 2, np.arange(200) * 10 * MS)
    # The stall ends at 700 ms. Each later query comes 10 ms later, and is served 2 ms later.
    expected = [2] * 20 + [max(2, 500 - 8 * behind) for behind in range(180)]
    assert log.times["latency_ms"] == pytest.approx(expected, abs=0.003)
    assert log.lag_ms() == 0


def test_a_batch_leaves_when_it_is_full_or_its_oldest_has_waited(time):
    due = np.array([0, 1, 2, 3, 4, 50, 52, 100]) * MS
    log = served(time, lambda *_: 20, due, batch=3, wait_s=0.005)
    assert log.batch.tolist() == [3, 3, 3, 2, 2, 2, 2, 1]
    assert log.start.tolist() == [2, 2, 2, 22, 22, 55, 55, 105]
    assert log.times["latency_ms"].tolist() == [22, 21, 20, 39, 38, 25, 23, 25]


def test_a_query_that_waited_too_long_times_out_and_is_infinitely_late(time):
    log = served(time, lambda at, _: 1000 if at == 0 else 1, np.arange(20) * 100 * MS, timeout_s=0.55)
    assert np.flatnonzero(log.status == TIMED_OUT).tolist() == [1, 2, 3, 4]
    assert np.isinf(log.times["latency_ms"][1:5]).all()


def test_the_search_finds_the_rate_that_theory_gives(tmp_path, time):
    # In an M/M/1 queue p90 is ln(10) / (100 - rate) s, so a bound of 60 ms holds up to 61.6 a second.
    random = np.random.default_rng(0)
    limits = {"latency_ms": {"p90": {"at_most": 60}}, "max_rate_per_s": {"at_least": 50}}
    found = results(tmp_path, time, lambda *_: random.exponential(10), limits, window_s=600, trial_s=200)
    assert_pass(*found.values())
    window = found.data("T")["windows"][0]
    assert 52 < window["rate_per_s"] < 62
    assert window["trials"][-1]["confirming"] and not window["trials"][0]["confirming"]
    assert Queries(window["log"]).seconds >= 600
    assert "Latency against load, in the search and its confirming runs" in found.charts("T")
    limits["max_rate_per_s"] = {"at_least": 75}
    again = judged(tmp_path, limits, repeat(window), scenario="server", window_s=600)
    assert_result(again["T/max-rate"], "fail", "Misses")


def test_a_rate_that_only_the_trials_held_is_not_confirmed(tmp_path, time):
    limits = {"latency_ms": {"p90": {"at_most": 60}}, "max_rate_per_s": {"at_least": 1}}
    found = results(tmp_path, time, lambda *_: 5 if time.ns < 80e9 else 100, limits)
    assert_result(found["T/latency-p90"], "fail")
    assert_result(found["T/max-rate"], "fail", "no rate was confirmed")
    assert len(search.CONFIRMATIONS) == scenarios.CONFIRMATIONS


def test_a_bound_that_no_rate_holds_fails(tmp_path, time):
    found = results(tmp_path, time, lambda *_: 20, {"latency_ms": {"p50": {"at_most": 10}}}, window_s=6)
    assert_result(found["T/latency-p50"], "fail")


TAIL = {"latency_ms": {"p99": {"at_most": 100}}, "throughput_per_s": {"at_least": 10}}


def test_a_generator_that_fell_behind_is_inconclusive(tmp_path, time):
    assert_pass(*results(tmp_path, time, lambda *_: 2, TAIL, rate_per_s=20).values())
    time.oversleep_ms = 11
    found = results(tmp_path, time, lambda *_: 2, TAIL, rate_per_s=20)
    for case in ("latency-p99", "throughput"):
        assert_result(found[f"T/{case}"], "inconclusive", "fell behind")
    time.oversleep_ms = 200  # nor is the system blamed for it
    assert_result(results(tmp_path, time, lambda *_: 2, TAIL, rate_per_s=20)["T/latency-p99"], "inconclusive")


def test_overload_fails_the_latency_and_the_throughput_with_it(tmp_path, time):
    found = results(tmp_path, time, lambda *_: 10, TAIL, rate_per_s=120)
    assert_result(found["T/latency-p99"], "fail")
    assert_result(found["T/throughput"], "fail", "p99 latency misses")
    batched = results(tmp_path, time, lambda *_: 10, TAIL, rate_per_s=120, batch_size=8)
    assert_pass(*batched.values())
    assert "Latency against load, in equal parts of the window" in batched.charts("T")


def test_a_growing_queue_does_not_pass_a_generous_bound(tmp_path, time):
    found = results(
        tmp_path, time, lambda *_: 10, {"latency_ms": {"p99": {"at_most": 20_000}}}, rate_per_s=120
    )
    assert_result(found["T/latency-p99"], "inconclusive", "still growing")


def test_warm_up_is_discarded_and_the_window_is_full(tmp_path, time):
    limits = {
        "latency_ms": {"p99.9": {"at_most": 41}},
        "throughput_per_s": {"reference": 200, "lower": -0.001},
    }
    found = results(tmp_path, time, lambda *_: 900 if time.ns < 1e9 else 40, limits, scenario="multistream")
    assert_pass(*found.values())
    assert "40 ms" in found["T/latency-p99.9"].actual
    assert "2,995 queries; 120 s window" in found["T/latency-p99.9"].actual


def trace(folder, text, seconds=0.5, **options):
    (folder / "trace.csv").write_bytes(text.encode())
    context = Context(folder, {})
    context.file = lambda name: Path(folder, name)
    options = {"file": "trace.csv", "time": "time", "speed": 1, "timeout_s": 100} | options
    return (arrivals.recorded(context, options, seconds) / MS).round().tolist()


@pytest.mark.parametrize(
    "text",
    [
        "time\n10\n10.25\n12\n",
        "\ufeffExport of Monday\r\n\r\nuser;Time \r\na;12\r\n;\r\nb;10\r\nc;10,25",
        'id\ttime\n1\t2025-03-01T23:59:59Z\n2\t"2025-03-02 00:59:59.25+01:00"\n3\t2025-03-02T00:00:01Z\n',
    ],
)
def test_a_trace_is_read_as_people_save_it(tmp_path, text):
    assert trace(tmp_path, text) == [0, 250, 2000]
    assert trace(tmp_path, text, speed=2) == [0, 125, 1000]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("when\n1\n", "no header with 'time'"),
        ("time\n", "no arrival"),
        ("time\n1\n01/02/2025\n", "line 3: 'time' is neither"),
        ("time,id\n1,a\n,b\n", "line 3"),
        ("time\n1\nnan\n", "line 3"),
        ("time\n0,1\n5,7\n", "line 2"),
        ("time\n1\n1.1\n", "less than the window"),
        ("time\n1700000000000\n1700000060000\n", "are seconds"),
    ],
)
def test_a_bad_trace_is_refused_with_its_line(tmp_path, text, words):
    with pytest.raises(NotMeasuredError, match=words):
        trace(tmp_path, text)


@given(st.lists(st.integers(0, 2**63 - 1)))
def test_a_column_survives_packing(values):
    assert unpack(pack(values)).tolist() == values


def test_mlperfs_queries_make_a_small_record(time):
    service = np.random.default_rng(0).lognormal(0, 0.2, 270_336)
    system = Known(time, lambda at, _: service[at])
    stored = drivers.closed_loop(system.serve, harness.discard, 0, 1, 0, len(service)).stored()
    assert sum(map(len, stored["columns"].values())) < 6 * len(service)
    assert np.abs(Queries(stored).times["latency_ms"] - service).max() < 0.002  # a microsecond at each end
