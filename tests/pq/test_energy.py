"""Energy, cost and sustained load, judged from a real H200's readings and from known ones."""

import re
from pathlib import Path

import numpy as np
import pytest

from tests.oq_models.support import assert_pass, assert_result
from tests.pq.support import closed, judged, repeat
from validation.agent.performance.gpus import REASONS
from validation.pq.judging.energy import energy
from validation.pq.judging.windows import UnmeasuredError

METER = {"meter": {"ipmi": "ipmitool dcmi power reading"}}


def series(times, values, source="a meter", covers="something", step_s=0.1):
    return {"t": list(times), "values": list(values), "source": source, "covers": covers, "step_s": step_s}


def steady(watts, seconds=100):
    return series(range(seconds + 1), [watts] * (seconds + 1))


def hundred_seconds(**telemetry):
    """At 100 samples a second."""
    return closed([100] * 1000, size=10, telemetry={key.replace("_", "."): s for key, s in telemetry.items()})


@pytest.fixture(scope="module")
def h200():
    """Its minute of matrix products, in calls of 55 TFLOP, with a TFLOP as a sample."""
    here = Path(__file__).parent
    ends, rates = np.loadtxt(here / "h200_throughput.csv", delimiter=",", skiprows=1).T
    at, mj, mw, mhz, celsius, bits = np.loadtxt(here / "h200_telemetry.csv", delimiter=",", skiprows=1).T
    at -= ends[0] - 55 / rates[0]
    window = closed(55e3 / rates, size=55)
    last = np.searchsorted(at, (55 / rates).sum())
    reasons = [[name for bit, name in REASONS.items() if int(value) & bit] for value in bits]
    named = {"power": mw / 1e3, "clock": mhz, "temperature": celsius, "throttle": reasons}
    window["telemetry"] = {f"gpu.{name}": series(at, values) for name, values in named.items()}
    read = [np.searchsorted(at, 0) - 1, last]
    window["telemetry"]["gpu.energy"] = series(at[read], mj[read] / 1e3, "NVML's energy counter", "the GPU")
    return window


def test_a_real_counter_agrees_with_its_power_readings(h200):
    counted = energy(h200, "gpu")
    sampled = energy(h200 | {"telemetry": {"gpu.power": h200["telemetry"]["gpu.power"]}}, "gpu")
    assert counted.joules.estimate == pytest.approx(sampled.joules.estimate, rel=0.015)
    assert not counted.remark


def test_a_real_card_at_its_power_cap_shows_it(tmp_path, h200):
    found = judged(
        tmp_path, {"sustained": {"at_least": 0.9}}, repeat(h200), window_s=59, sustained_window_s=10
    )
    assert_pass(found["T/sustained"])
    assert re.search(r"Throughput \| 6\d\d samples/s \| 662 samples/s", found.text("T"))
    assert "GPU throttle reasons | power cap | power cap" in found.text("T")
    assert "Power over time (GPU; first repeat)" in found.charts("T")


def test_the_last_window_is_judged_against_the_first(tmp_path):
    slowing = closed([10] * 3000 + [12.5] * 2400)
    for limit, verdict in ((0.75, "pass"), (0.9, "fail")):
        found = judged(tmp_path, {"sustained": {"at_least": limit}}, repeat(slowing), window_s=60)
        assert_result(found["T/sustained"], verdict, "0.8;", "first and last 10 s")
    assert "Throughput | 100 samples/s | 80 samples/s | 90 samples/s" in found.text("T")


def test_a_gpus_energy_cannot_meet_a_whole_system_limit(tmp_path):
    limits = {"energy_j_per_sample": {scope: {"at_most": 4} for scope in ("gpu", "cpu", "system")}}
    window = hundred_seconds(gpu_energy=series([0, 100], [5, 30_005], covers="the board"))
    found = judged(tmp_path, limits, repeat(window), **METER)
    assert_result(found["T/energy-gpu"], "pass", "3 J", "covers the board")
    for scope in ("cpu", "system"):
        assert_result(found[f"T/energy-{scope}"], "inconclusive", "Not measured: there is no meter")
    window["telemetry"]["system.power"] = steady(500)
    assert_result(judged(tmp_path, limits, repeat(window), **METER)["T/energy-system"], "fail", "5 J")


def test_power_is_the_windows_energy_over_its_length(tmp_path):
    window = hundred_seconds(gpu_energy=series([0, 100], [5, 30_005]))
    for limit, verdict in ((310, "pass"), (290, "fail")):
        found = judged(tmp_path, {"power_w": {"gpu": {"at_most": limit}}}, repeat(window))
        assert_result(found["T/power-gpu"], verdict, "300 W")


def test_sensors_that_disagree_widen_the_interval(tmp_path):
    window = hundred_seconds(gpu_energy=series([0, 100], [0, 18_700]), gpu_power=steady(327))
    found = judged(tmp_path, {"energy_j_per_sample": {"gpu": {"at_most": 2}}}, repeat(window))
    assert_result(found["T/energy-gpu"], "inconclusive", "1.87 to 3.27", "175%")


@pytest.mark.parametrize(
    ("scope", "telemetry", "words"),
    [
        ("gpu", {"gpu_energy": series([0, 100], [7, 7])}, "stood still"),
        ("gpu", {"gpu_energy": series([0, 100], [7, 5])}, "backwards"),
        ("cpu", {"cpu_energy": series([0, 50], [0, 5])}, "both ends"),
        ("system", {"system_power": series([1, 30, 60, 99], [9] * 4)}, "needs 5"),
        ("system", {"system_power": steady(9, 60)}, "no power reading for 40 s"),
        (
            "system",
            {"system_power": steady(200), "gpu_energy": series([0, 100], [0, 3e4])},
            "less than the GPU",
        ),
    ],
)
def test_readings_that_cannot_be_right_are_not_measured(scope, telemetry, words):
    with pytest.raises(UnmeasuredError, match=words):
        energy(hundred_seconds(**telemetry), scope)


def test_power_readings_bound_the_energy_between_them():
    found = energy(
        hundred_seconds(system_power=series(range(0, 101, 10), range(100, 201, 10))), "system"
    ).joules
    assert (found.low, found.estimate, found.high) == (14_500, 15_000, 15_500)


def test_figures_from_different_sources_are_not_compared(tmp_path):
    limits = {"energy_j_per_sample": {"gpu": {"at_most": 9, "previous": 0.5}}}
    now = repeat(hundred_seconds(gpu_energy=series([0, 100], [0, 3e4], "a counter")))
    for earlier, words in (
        (hundred_seconds(gpu_power=steady(300)), "read from a meter"),
        (hundred_seconds(), "no such"),
    ):
        found = judged(tmp_path, limits, now, baselines={"previous": [repeat(earlier)]})
        assert_result(found["T/energy-gpu"], "inconclusive", words)
        assert "| none |" in found.text("T")


def test_cost_follows_from_throughput_energy_and_prices(tmp_path):
    # A million samples take 10,000 s: 5 EUR of time, and at 720 W 2 kWh, which is 0.5 EUR.
    prices = {"currency": "EUR", "per_hour": 1.8, "per_kwh": 0.25, "samples_per_run": 20_000}
    limits = {"cost_per_million_samples": {"at_most": 5.4}, "cost_per_run": {"at_most": 0.12}}
    found = judged(
        tmp_path, limits, repeat(hundred_seconds(system_power=steady(720))), prices=prices, **METER
    )
    assert_result(found["T/cost"], "fail", "5.5 EUR", "pays for time and the energy of")
    assert_pass(found["T/run-cost"])
    assert found["T/run-cost"].actual.startswith("0.11 EUR")
    unmetered = judged(tmp_path, limits, repeat(hundred_seconds()), prices=prices, **METER)
    assert_result(unmetered["T/run-cost"], "inconclusive", "no meter")


def test_a_shared_gpu_is_reported_beside_every_figure(tmp_path):
    limits = {"other_processes": {"at_most": 0}, "throughput_per_s": {"at_least": 1}}
    found = judged(tmp_path, limits, repeat(hundred_seconds(gpu_others=series([0, 50, 100], [0, 2, 0]))))
    assert_result(found["T/other-processes"], "fail", "2;")
    assert_result(found["T/throughput"], "pass", "the GPU was shared")
