import pytest

from tests.oq_models.support import assert_pass, assert_result
from tests.pq.support import board, run

ROWS = [[4 * row + 2, 4 * row + 4] for row in range(6)]
FAILING = {
    "wrong": ({"gain": 2.1}, "latency-p50", "does not count"),
    "nan": ({"outputs": [[float("nan"), 4], *ROWS[1:]]}, "latency-p50", "NaN"),
    "slow": ({"pace_s": 0.006}, "latency-p50", "6 ms"),
    "errs": ({"latency_ms": [1] * 11 + [None]}, "latency-p50", "reported by the device"),
    "large": ({"peak_memory_bytes": 65 << 20}, "device-memory", "65 MiB"),
    "falls-back": ({"compute_split": {"npu": 60, "cpu (fallback)": 40}}, "compute-split", "0.6"),
    "updated": ({"firmware": "1.4.1"}, "identity", "firmware '1.4.1', not '1.4.0'"),
    "emulated": ({"execution": "emulator"}, "identity", "emulator"),
}
FAILING["errs"][0]["outputs"] = ROWS
BROKEN = {
    "crashes": ({"status": 7}, "status 7"),
    "unversioned": ({"contract": "qualify-device/2"}, "`contract`"),
    "nameless": ({"sdk": 2.1}, "`sdk`"),
    "few": ({"latency_ms": [1] * 9}, "asked for 10"),
    "instant": ({"latency_ms": [0] * 99}, "positive numbers"),
    "stretched": ({"window_s": 3600}, "time that the command ran"),
    "hasty": ({"window_s": 0.02, "latency_ms": [1] * 10, "outputs": ROWS}, "cut short"),
    "partial": ({"outputs": ROWS[:5]}, "a row for each"),
    "ragged": ({"outputs": [[1], [1, 2]]}, "rows of numbers"),
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("device")
    states = {name: case[0] for name, case in (FAILING | BROKEN).items()}
    states |= {
        "sound": {},
        "inline": {"outputs": ROWS},
        "silent": {"peak_memory_bytes": None, "compute_split": {}},
    }
    return run(folder, {name: board(folder, name, **state) for name, state in states.items()})


@pytest.mark.parametrize("test", ["sound", "inline"])
def test_a_sound_board_passes_as_device_reported(results, test):
    assert_pass(*results.of(test))
    assert {result.origin for result in results.of(test)} == {"device-reported"}
    assert all(words in results.text(test) for words in ("Reported by the device", "NPU-9", "npu 97, cpu 3"))
    assert results.charts(test)


@pytest.mark.parametrize("test", FAILING)
def test_what_a_board_reports_is_judged(results, test):
    _, case, words = FAILING[test]
    assert_result(results[f"{test}/{case}"], "fail", words)


@pytest.mark.parametrize("test", ["emulated", "updated"])
def test_nothing_passes_on_an_emulator_or_another_device(results, test):
    assert "pass" not in {result.verdict for result in results.of(test)}


@pytest.mark.parametrize("test", BROKEN)
def test_a_report_that_breaks_the_contract_is_inconclusive(results, test):
    assert_result(results[f"{test}/latency-p50"], "inconclusive", BROKEN[test][1])


def test_what_a_board_does_not_report_is_not_measured(results):
    for case in ("device-memory", "compute-split"):
        assert_result(results[f"silent/{case}"], "inconclusive", "Not measured")
