import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.oq_models.support import (
    DEVICES,
    Run,
    assert_pass,
    assert_result,
    faulty_stack,
    run,
    write_protocol,
)
from tests.support.command import qualify
from validation.suite.loading import locate
from validation.workflow.digits import write_workload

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
    return test | {"warmup_s": 0, "window_s": 0.05, "min_queries": 30} | changes


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pq")
    shutil.copy(Path(__file__).with_name("models.py"), folder)
    shutil.copy(folder / "models.py", folder / "inner.py")
    (folder / "outer.py").write_text("from inner import sound")
    x = np.random.default_rng(0).normal(size=(203, 4))
    y = x.argmax(1)
    np.savez(folder / "data.npz", inputs=x, labels=y)
    np.savez(folder / "xy.npz", X=x.astype(">f4"), y=y[:, None].astype(float))
    np.savez(folder / "seven.npz", inputs=x, labels=np.where(np.arange(203) >= 196, y + 1, y))
    np.savez(folder / "short.npz", inputs=x, labels=y[:-1])
    np.savez(folder / "one-hot.npz", inputs=x, labels=np.eye(4)[y])
    np.savez(folder / "unnamed.npz", x, y)
    np.savez(folder / "empty.npz", inputs=x[:0], labels=y[:0])
    np.savez(folder / "pickled.npz", inputs=np.array([{}], dtype=object), labels=y[:1])
    return folder


BAD_DATA = {
    "short": "differ in length",
    "one-hot": "one whole number",
    "unnamed": "arr_0, arr_1",
    "empty": "no rows",
    "pickled": "no pickle",
}


@pytest.fixture(scope="module", params=DEVICES)
def results(request, folder):
    names = "sound classes overwrites wrong_in_batches wrong_alone one_nan one_row one_score raises absent"
    tests = {name: timed(name) for name in names.split()}
    tests |= {name: timed("sound", data=f"{name}.npz") for name in (*BAD_DATA, "xy", "seven")}
    tests["unlisted"] = timed("", model={"entry": "outer.py:sound"})
    tests["listed"] = timed("", model={"entry": "outer.py:sound", "code": "inner.py"})
    slow = LIMITS | {"latency_ms": {"p50": {"at_most": 9}}, "throughput_per_s": {"at_least": 5000}}
    tests["sleeps"] = timed("sleeps", limits=slow)
    return run(folder, tests, request.param, kind="pq")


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
    data = list(results.observed.steps.values())[-1].data
    assert 10e6 <= min(data["latency"]["up_to_ns"]) <= max(data["latency"]["up_to_ns"]) < 500e6
    assert sum(data["latency"]["counts"]) == 30
    assert sum(data["throughput"]["samples"]) == 203
    assert sum(data["throughput"]["ns"]) >= 26 * 10e6


@pytest.mark.parametrize(
    ("test", "words"),
    [
        *BAD_DATA.items(),
        ("one_row", "one row a sample"),
        ("one_score", "a score a class"),
        ("unlisted", "list it under `code`"),
        ("raises", "no licence"),
        ("absent", "no function 'absent'"),
    ],
)
def test_what_cannot_be_scored_is_inconclusive(results, test, words):
    for result in results.of(test):
        assert_result(result, "inconclusive", words)


@pytest.mark.gpu
def test_a_model_that_computes_on_the_cpu_fails_on_a_gpu(folder):
    quiet = ("on_cpu_and_back", "numpy_and_back", "numpy_and_new_tensor", "integers_and_back", "numpy_only")
    tests = {name: timed(name) for name in (*quiet, "ends_on_host")}
    # 1.1e12 operations in fp32 take any GPU more than 2 ms; launching them takes microseconds.
    tests["busy"] = timed("busy_device", limits=LIMITS | {"latency_ms": {"p50": {"at_most": 2}}})
    results = run(folder, tests, "cuda:0", kind="pq")
    for name in quiet:
        assert_result(results[f"{name}/accuracy"], "fail", "Ran on cpu")
    assert_pass(*results.of("ends_on_host"))
    assert_result(results["busy/latency-p50"], "fail", "Misses")


@pytest.mark.gpu
def test_a_model_that_computes_on_a_gpu_fails_on_the_cpu(folder):
    assert_result(run(folder, {"t": timed("on_gpu")}, kind="pq")["t/accuracy"], "fail", "Ran on cuda:0")


@pytest.mark.parametrize("device", DEVICES)
def test_the_library_passes_a_sound_stack(device):
    results = Run(locate("pq"), device)
    assert_pass(*results.values())
    assert "short 1 s window" in results["PQ-001/throughput"].expected


def test_the_library_fails_a_stack_that_is_fast_but_wrong(tmp_path):
    drops_terms = "library.impl('addmm', lambda c, a, b, **_: c + a[:, :-1] @ b[:-1], 'CPU')"
    results = Run(locate("pq"), env=faulty_stack(tmp_path, drops_terms))
    for test in ("PQ-001", "PQ-002"):
        assert_result(results[f"{test}/output-error"], "fail", "Sample")


@pytest.mark.parametrize("device", DEVICES)
def test_the_digit_classifier_passes_on_held_out_images(tmp_path, device):
    test = write_workload(tmp_path / "workloads")
    (tmp_path / "protocols").mkdir()
    path = write_protocol(tmp_path / "protocols", {"PQ-1": test}, "pq")
    cases = qualify("check", path, "--device", device, "--json", expect=0).json["tests"]
    with np.load(tmp_path / "workloads" / "digits-held-out.npz") as held:
        right = (held["reference"].argmax(1) == held["labels"]).sum()
    assert f"({right} of 600)" in cases[0]["actual"]


def test_the_digits_are_scikit_learns_and_the_files_repeat(tmp_path):
    from sklearn.datasets import load_digits

    for name in "ab":
        write_workload(tmp_path / name)
    for file in (tmp_path / "a").iterdir():
        assert file.read_bytes() == (tmp_path / "b" / file.name).read_bytes()
    digits = load_digits()
    known = {
        (image / 16).astype("f4").tobytes(): y for image, y in zip(digits.images, digits.target, strict=True)
    }
    with np.load(tmp_path / "a" / "digits-held-out.npz") as held:
        assert [known[image.tobytes()] for image in held["inputs"]] == held["labels"].tolist()
