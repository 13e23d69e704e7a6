"""The library's oq on other real stacks. Each failure must be a fault that docs/torch-faults.md confirms."""

import json
import os
import re
import subprocess
import sys
from fnmatch import fnmatchcase
from pathlib import Path

import pytest

from tests.oq_kernels.test_library import not_passed
from tests.oq_models.support import ONE_THREAD, write_protocol
from tests.support.command import qualify
from validation.suite.protocol_file import Protocol, locate

ROOT = Path(__file__).parents[2]
SECTION = r"### (.*?)\n\nReleases: (.*?)\. Cases: (.*?)\n\n```python\n(.*?)```"
CUDA_SECTION = r"### ([^\n]*)\n\n()Cases on CUDA: (.*?)\n\n```python\n(.*?)```"
PAGE = (ROOT / "docs/torch-faults.md").read_text()
LISTED = {"cpu": re.findall(SECTION, PAGE, re.S), "cuda:0": re.findall(CUDA_SECTION, PAGE, re.S)}
# torch handles empty operands in code that every device shares.
LISTED["cuda:0"] += [
    (title, releases, cases, f"torch.set_default_device('cuda')\n{code}")
    for title, releases, cases, code in LISTED["cpu"]
    if "`OQ-13/*`" in cases or "`OQ-14/*`" in cases
]
OLD = dict.fromkeys(["2.0.0", "2.1.2", "2.3.1", "2.5.1", "2.6.0", "2.7.1"], "3.9")
NEWEST = "2.14.1"
RECENT = {"2.10.0": "3.12", NEWEST: "3.13"}
# Each in a child of its own, since one ends in a segmentation fault.
REPRODUCE = """
import json, os, sys, torch, torch.nn.functional as F
for code in json.loads(sys.argv[1]):
    if not (child := os.fork()):
        try:
            exec(code)
        except Exception as cause:
            refused = any(words in str(cause) for words in ("CUBLAS_STATUS", "MKL FFT", "grad_weight"))
            os._exit(isinstance(cause, AssertionError) or refused)
        os._exit(0)
    print(bool(os.waitpid(child, 0)[1]), flush=True)
"""


def interpreter(release):
    folder = ROOT / ".cache/torch" / release
    if not (folder / "complete").exists():
        numpy = "numpy<2" if release in ("2.0.0", "2.1.2") else "numpy"
        packages = f"pytorch={release}=cpu_mkl*", f"python={(OLD | RECENT)[release]}", numpy
        subprocess.run(
            ["micromamba", "create", "-qy", "-p", folder, "-c", "conda-forge", *packages], check=True
        )
        (folder / "complete").touch()
    return folder / "bin/python"


def confirmed(python, device):
    """The listed faults whose lines show them on this stack: title to releases and patterns of cases."""
    command = [python, "-c", REPRODUCE, json.dumps([code for *_, code in LISTED[device]])]
    shown = subprocess.run(command, env=os.environ | ONE_THREAD, capture_output=True, text=True, check=True)
    return {
        title: (releases.split(", "), re.findall("`(.*?)`", cases))
        for (title, releases, cases, _), said in zip(LISTED[device], shown.stdout.split(), strict=True)
        if said == "True"
    }


def assert_failures_are_the_confirmed_faults(python, *protocols, device="cpu"):
    checks = (qualify("check", name, "--python", python, "--device", device, "--json") for name in protocols)
    tests = [test for ran in checks for test in ran.json["tests"]]
    failed = {test["id"]: test["actual"] for test in tests if test["verdict"] != "pass"}
    faults = confirmed(python, device)
    explained = {
        title: {case for case in failed if any(fnmatchcase(case, pattern) for pattern in patterns)}
        for title, (_, patterns) in faults.items()
    }
    assert {case: failed[case] for case in failed.keys() - set().union(*explained.values())} == {}
    assert [title for title, cases in explained.items() if not cases] == []
    return faults


@pytest.mark.slow
@pytest.mark.needs("micromamba")
@pytest.mark.parametrize("release", OLD | RECENT)
def test_a_release_fails_only_where_it_has_a_listed_fault(release):
    faults = assert_failures_are_the_confirmed_faults(interpreter(release), "oq", "oq-open-faults")
    assert [title for title, (releases, _) in faults.items() if release not in releases] == []
    if release == NEWEST:
        open_faults = PAGE.partition("corrected in later releases")[0]
        assert [title for title in faults if title not in open_faults] == []  # so oq passed


@pytest.mark.slow
@pytest.mark.needs("micromamba")
def test_a_narrow_index_shows_the_fault_of_gather_in_2_0_0(tmp_path):
    narrow = "size 1 on axis 1 in operand 2"
    [gather] = [test for test in Protocol(locate("oq")).tests if test.id == "OQ-A80"]
    assert "gather" in gather.kernel and "single" in gather.vary and not gather.without
    test = {"type": "variations", "kernel": "gather", "shape": gather.shape[0], "vary": narrow}
    protocol = write_protocol(tmp_path, {"T": test})
    ran = qualify("check", protocol, "--python", interpreter("2.0.0"), "--device", "cpu", expect=1)
    assert f"With {narrow}, torch.gather, contiguous: output 1" in ran.out
    qualify("check", protocol, "--device", "cpu", expect=0)


@pytest.mark.gpu
def test_a_gpu_fails_only_where_it_has_a_listed_fault():
    assert_failures_are_the_confirmed_faults(sys.executable, "oq", "oq-open-faults", device="cuda:0")


@pytest.mark.slow
def test_the_open_faults_are_reported_for_the_installed_torch():
    assert len(assert_failures_are_the_confirmed_faults(sys.executable, "oq-open-faults")) >= 2


@pytest.mark.slow
@pytest.mark.parametrize(
    "env",
    [
        {"OMP_NUM_THREADS": 1},
        {"OMP_NUM_THREADS": 7, "MKL_DYNAMIC": "false"},
        {"ATEN_CPU_CAPABILITY": "default", "ONEDNN_MAX_CPU_ISA": "SSE41", "MKL_CBWR": "COMPATIBLE"},
    ],
    ids=["one thread", "seven threads", "no AVX"],
)
def test_other_threads_and_instruction_sets_fail_only_on_listed_faults(env, monkeypatch):
    for name, value in env.items():
        monkeypatch.setenv(name, str(value))
    assert_failures_are_the_confirmed_faults(sys.executable, "oq", "oq-open-faults")


@pytest.mark.slow
def test_a_site_that_changes_torchs_defaults_meets_only_the_fault_listed_for_that(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import torch\n"
        "torch.backends.mkldnn.enabled = False\n"
        "torch.use_deterministic_algorithms(True)\n"
        "torch.set_default_dtype(torch.float64)\n"
        "torch.set_float32_matmul_precision('medium')\n"
        "torch.set_grad_enabled(False)\n"
    )
    failed = not_passed(qualify("check", "oq", "--device", "cpu", "--json", env={"PYTHONPATH": tmp_path}))
    assert [(line[:6], "torch raised" in line and "grad_weight" in line) for line in failed] == [
        ("OQ-A26", True)
    ] * 2
