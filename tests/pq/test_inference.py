import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml

from tests.oq_models.support import DEVICES, assert_pass, assert_result, faulty_stack, write_protocol
from tests.pq.support import BRIEF, run
from tests.support.command import qualify
from validation.portable.query_log import Queries
from validation.suite.protocol_file import locate
from validation.workflow.demo.digits import timed_test, workload, write_workload

LIMITS = {
    "accuracy": {"at_least": 0.9},
    "latency_ms": {"p50": {"at_most": 900}},
    "throughput_per_s": {"at_least": 2},
}


def timed(function, **changes):
    test = {
        "model": {"entry": f"models.py:{function}"},
        "data": "data.npz",
        "batch_size": 8,
        "limits": LIMITS,
    }
    return test | BRIEF | {"min_queries": 30} | changes


def save_onnx(path):
    from onnx import TensorProto, helper, save

    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, ["n", 4]) for name in "xy")
    graph = helper.make_graph([helper.make_node("Add", ["x", "x"], ["y"])], "double", [x], [y])
    save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9), path)


def training(function, **options):
    limits = {"accuracy": {"at_least": 0.9}, "step_ms": {"p50": {"at_most": 900}}}
    limits |= {"time_to_quality_s": {"at_most": 60}, "cost_per_run": {"at_most": 600}}
    test = {"type": "training", "trainer": {"entry": f"models.py:{function}", "options": options}}
    test |= {"data": "data.npz", "held_out": "held.npz", "evaluate_every": 10, "max_steps": 305}
    return test | BRIEF | {"limits": limits, "prices": {"currency": "EUR", "per_hour": 3600}}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pq")
    shutil.copy(Path(__file__).with_name("models.py"), folder)
    shutil.copy(folder / "models.py", folder / "inner.py")
    (folder / "outer.py").write_text("from inner import sound")
    x = np.random.default_rng(0).normal(size=(203, 4))
    y = x.argmax(1)
    np.savez(folder / "data.npz", inputs=x, labels=y, reference=x)
    (folder / "trace.csv").write_text("time\n" + "0\n" * 20 + "0.1\n" * 20)
    save_onnx(folder / "sound.onnx")
    np.savez(folder / "held.npz", inputs=x[:100] * 2, labels=y[:100])
    np.savez(folder / "xy.npz", X=x.astype(">f4"), y=y[:, None].astype(float))
    np.savez(folder / "seven.npz", inputs=x, labels=np.where(np.arange(203) >= 196, y + 1, y))
    np.savez(folder / "short.npz", inputs=x, labels=y[:-1])
    np.savez(folder / "one-hot.npz", inputs=x, labels=np.eye(4)[y])
    np.savez(folder / "unnamed.npz", x, y)
    np.savez(folder / "empty.npz", inputs=x[:0], labels=y[:0])
    np.savez(folder / "pickled.npz", inputs=np.array([{}], dtype=object), labels=y[:1])
    return folder


BAD_DATA = {
    "short": "has shape (202,)",
    "one-hot": "one value a sample",
    "unnamed": "arr_0, arr_1",
    "empty": "no rows",
    "pickled": "no pickle",
}


@pytest.fixture(scope="module", params=DEVICES)
def results(request, folder):
    names = "sound classes overwrites wrong_in_batches wrong_alone one_nan one_row one_score raises absent"
    tests = {name: timed(name) for name in names.split()}
    tests |= {name: timed("sound", data=f"{name}.npz") for name in (*BAD_DATA, "xy", "seven")}
    tests["listed"] = timed("", model={"entry": "outer.py:sound", "code": "inner.py"})
    slow = LIMITS | {"latency_ms": {"p50": {"at_most": 9}}, "throughput_per_s": {"at_least": 5000}}
    tests["sleeps"] = timed("sleeps", limits=slow)
    tests |= {name: timed(name) for name in ("sometimes_raises", "always_raises")}
    tail = {"agreement": {"at_least": 1}, "latency_ms": {"p50": {"at_most": 60_000}}}
    tests["multistream"] = timed("sound", scenario="multistream", limits=tail)
    tests["server"] = timed("sound", scenario="server", rate_per_s=2000, max_wait_ms=3, limits=tail)
    tests["replay"] = timed("sound", scenario="replay", trace="trace.csv", limits=tail)
    tests["hoards"] = timed("hoards", limits={"host_memory_mib": {"at_most": 200}})
    if request.param == "cpu":
        tests["onnx"] = timed("", model={"onnx": "sound.onnx"})
    tests |= {name: training(name) for name in ("trainer", "trained", "diverges")}
    tests["stuck"] = training("trainer", rate=0)
    tests["scored"] = training("trainer") | {"limits": {"score": {"at_most": 0.1}}}
    return run(folder, tests, request.param)


@pytest.mark.parametrize("test", ["sound", "classes", "overwrites", "xy", "listed"])
def test_a_sound_model_passes_on_every_sample(results, test):
    assert_pass(*results.of(test))
    assert "203 of 203" in results[f"{test}/accuracy"].actual


def test_each_sample_counts_once_to_the_last(results):
    assert "196 of 203" in results["seven/accuracy"].actual


@pytest.mark.parametrize("test", ["wrong_in_batches", "wrong_alone"])
def test_quality_comes_from_both_timed_phases(results, test):
    assert_result(results[f"{test}/accuracy"], "fail")


def test_one_nan_in_the_timed_run_fails(results):
    for result in results.of("one_nan"):
        assert_result(result, "fail", "NaN", "1 of 203")


def test_known_service_times_are_measured_without_the_warm_up(results):
    assert_result(results["sleeps/latency-p50"], "fail")
    assert results["sleeps/throughput"].verdict != "pass"
    alone, batched = (Queries(window["log"]) for window in results.data("sleeps")["windows"])
    assert len(alone) == 30
    assert 10 <= alone.times["latency_ms"].min() <= alone.times["latency_ms"][0] < 500
    assert batched.samples.tolist() == [8] * 22  # the 173 samples that were not yet sent


@pytest.mark.parametrize("scenario", ["multistream", "server", "replay"])
def test_each_scenario_serves_and_scores_a_model(results, scenario):
    assert_pass(*results.of(scenario))
    assert Queries(results.data(scenario)["windows"][0]["log"]).batch.max() > 1
    used = "40 of 40 samples; the run used 40 of the 203" if scenario == "replay" else "203 of 203"
    assert used in results[f"{scenario}/agreement"].actual
    assert f"Distribution of latency ({scenario})" in results.charts(scenario)


def test_one_error_in_the_timed_run_fails(results):
    assert_result(results["sometimes_raises/throughput"], "fail", "1 of", "RuntimeError")


def test_host_memory_counts_what_the_model_holds(results):
    assert_result(results["hoards/host-memory"], "fail", "MiB")


@pytest.mark.parametrize("results", ["cpu"], indirect=True)
def test_an_onnx_model_is_timed(results):
    assert_pass(*results.of("onnx"))


def test_training_is_timed_until_it_reaches_its_target(results):
    assert_pass(*results.of("trainer"), *results.of("scored"))
    *before, (step, seconds, accuracy) = results.data("trainer")["curve"]
    assert accuracy >= 0.9 > max(value for _, _, value in before)
    log = Queries(results.data("trainer")["windows"][0]["log"])
    assert log.end[step - 1] <= seconds * 1e3 + 0.01
    # At one euro a second.
    cost, time = (results[f"trainer/{case}"].actual.split()[0] for case in ("run-cost", "time-to-quality"))
    assert cost == time
    assert "Held-out quality during training" in results.charts("trainer")


def test_training_that_never_reaches_its_target_fails_however_fast(results):
    for result in results.of("stuck"):
        assert_result(result, "fail", "after 305 steps")
    for result in results.of("diverges"):
        assert_result(result, "fail", "NaN or infinity in the loss")


@pytest.mark.parametrize(
    ("test", "words"),
    [
        *BAD_DATA.items(),
        ("one_score", "a score a class"),
        ("raises", "no licence"),
        ("always_raises", "RuntimeError at models.py"),
        ("trained", "before any training"),
        ("absent", "no function 'absent'"),
    ],
)
def test_what_cannot_be_scored_is_inconclusive(results, test, words):
    for result in results.of(test):
        assert_result(result, "inconclusive", words)


def test_a_module_that_was_not_frozen_is_refused(folder, tmp_path):
    folder = shutil.copytree(folder, tmp_path / "ml-packages")  # which is no folder of installed packages
    for result in run(folder, {"unlisted": timed("", model={"entry": "outer.py:sound"})}).of("unlisted"):
        assert_result(result, "inconclusive", "imports inner.py, which is not frozen")


def test_a_model_without_an_output_for_each_sample_fails(results):
    for result in results.of("one_row"):
        assert_result(result, "fail", "one row a sample")


@pytest.mark.gpu
def test_a_model_that_computes_on_the_cpu_fails_on_a_gpu(folder):
    quiet = ("on_cpu_and_back", "numpy_and_back", "numpy_and_new_tensor", "integers_and_back", "numpy_only")
    tests = {name: timed(name) for name in (*quiet, "ends_on_host")}
    # 1.1e12 operations in fp32 take any GPU more than 2 ms; launching them takes microseconds.
    tests["busy"] = timed("busy_device", limits=LIMITS | {"latency_ms": {"p50": {"at_most": 2}}})
    results = run(folder, tests, "cuda:0")
    for name in quiet:
        assert_result(results[f"{name}/accuracy"], "fail", "Ran on cpu")
    assert_pass(*results.of("ends_on_host"))
    assert_result(results["busy/latency-p50"], "fail", "Misses")


@pytest.mark.gpu
def test_a_model_that_computes_on_a_gpu_fails_on_the_cpu(folder):
    assert_result(run(folder, {"t": timed("on_gpu")})["t/accuracy"], "fail", "Ran on cuda:0")


@pytest.mark.gpu
def test_a_real_card_gives_energy_memory_and_clocks(folder):
    limits = {
        "energy_j_per_sample": {"gpu": {"at_most": 1000}},
        "device_memory_mib": {"at_least": 256, "at_most": 1e5},
    }
    results = run(
        folder, {"t": timed("busy_device", scenario="offline", window_s=3, limits=limits)}, "cuda:0"
    )
    assert_pass(*results.values())
    assert "from NVML's energy counter" in results["t/energy-gpu"].actual
    telemetry = results.data("t")["windows"][0]["telemetry"]
    watts = np.ptp(telemetry["gpu.energy"]["values"]) / np.ptp(telemetry["gpu.energy"]["t"])
    assert watts == pytest.approx(np.median(telemetry["gpu.power"]["values"]), rel=0.25)
    assert all(words in results.text("t") for words in ("GPU clock", "GPU temperature", "throttle reasons"))


@pytest.mark.parametrize("device", DEVICES)
def test_the_library_passes_a_sound_stack(device):
    cases = qualify("check", "pq", "--device", device, "--json", expect=0).json["tests"]
    assert "short 1 s window" in cases[-1]["expected"]


def test_the_library_fails_a_stack_that_is_fast_but_wrong(tmp_path):
    drops_terms = "library.impl('addmm', lambda c, a, b, **_: c + a[:, :-1] @ b[:-1], 'CPU')"
    tests = {test.pop("id"): test | BRIEF for test in yaml.safe_load(locate("pq").read_text())["tests"]}
    for result in run(tmp_path, tests, env=faulty_stack(tmp_path, drops_terms)).values():
        if not result.id.endswith("accuracy"):
            assert_result(result, "fail")


@pytest.mark.parametrize("device", DEVICES)
def test_the_digit_classifier_passes_on_held_out_images(tmp_path, device):
    write_workload(tmp_path / "workloads")
    test = timed_test() | workload(tmp_path / "workloads").model_dump(mode="json", exclude_defaults=True)
    del test["workload"]
    (tmp_path / "protocols").mkdir()
    path = write_protocol(tmp_path / "protocols", {"PQ-1": test}, "pq")
    cases = qualify("check", path, "--device", device, "--json", expect=0).json["tests"]
    with np.load(tmp_path / "workloads" / "digits-held-out.npz") as held:
        right = (held["reference"].argmax(1) == held["labels"]).sum()
    assert f"{right} of 600" in cases[0]["actual"]


def test_the_digits_are_scikit_learns_and_the_files_repeat(tmp_path):
    from sklearn.datasets import load_digits

    for name in "ab":
        write_workload(tmp_path / name)
    for file in (tmp_path / "a").iterdir():
        assert file.read_bytes() == (tmp_path / "b" / file.name).read_bytes()
    digits = load_digits()
    known = {
        (image / 16 * 255).astype("f4").tobytes(): y
        for image, y in zip(digits.images, digits.target, strict=True)
    }
    with np.load(tmp_path / "a" / "digits-held-out.npz") as held:
        assert [known[image.tobytes()] for image in held["inputs"]] == held["labels"].tolist()
