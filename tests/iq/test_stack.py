"""torch: the real one, a broken one, and doubles of the builds whose hardware is absent."""

import importlib.metadata
import re
import subprocess
import sys

import pytest
import yaml

from tests.iq.support import (
    IMPATIENT,
    changed,
    compile_library,
    judged,
    sha256,
    take,
    values,
    verdicts,
    write,
)
from tests.iq.test_nvidia import assert_agrees_with_nvidia_smi
from tests.support import nvml
from validation.agent.probes.stack import kernels_for
from validation.iq import catalogue
from validation.iq.drafting import draft_tests
from validation.iq.evaluation import applies
from validation.iq.inventory import loaded_by_stack

DOUBLE = """
import ctypes
from types import SimpleNamespace as N
__version__ = "2.11.0"
version = N(cuda={cuda!r}, hip={hip!r})
_C = N(_cuda_getArchFlags=lambda: {built!r}, _cudnn=N(getCompileVersion=lambda: (9, 19, 0)))
_cards = [N(name="Card", uuid=uuid, major=9, minor=0, total_memory=1 << 36, gcnArchName="gfx942:xnack-")
          for uuid in {uuids!r}]
cuda = N(is_available=lambda: bool(_cards), device_count=_cards.__len__,
         get_device_properties=_cards.__getitem__)
_libraries = [ctypes.CDLL(name) for name in {libraries!r}]
"""


def double(environment, cuda=None, hip=None, built="sm_80 sm_90", uuids=(), libraries=()):
    source = DOUBLE.format(cuda=cuda, hip=hip, built=built, uuids=uuids, libraries=list(map(str, libraries)))
    environment.install("torch", "2.11.0", {"torch/__init__.py": source})
    environment.install("numpy", "2.0.0", {"numpy/__init__.py": "__version__ = '2.0.0'"})


def drafted(facts, tmp_path):
    groups = draft_tests(facts, loaded_by_stack(facts))
    tests = [{"id": f"T{n}", **test} for n, test in enumerate(t for group in groups.values() for t in group)]
    write(tmp_path, {"iq.yaml": yaml.safe_dump({"id": "P", "kind": "iq", "title": "T", "tests": tests})})
    return groups, judged(tmp_path / "iq.yaml", facts)


def test_the_real_stack_passes_the_library_and_its_own_draft(real_facts, tmp_path):
    assert judged("iq", real_facts).verdict == "pass"
    groups, results = drafted(real_facts, tmp_path)
    assert results.verdict == "pass"
    pinned = {test["fact"] for test in groups["software"]}
    assert {"package.torch", "package.numpy"} <= pinned
    assert not pinned & {"package.pytest", "package.setuptools", "package.gxp-validation"}
    assert bool(groups["accelerator"]) == bool(real_facts["gpu.count"].value)


def test_real_facts_agree_with_other_sources(real_facts):
    import numpy

    found = values(real_facts)
    assert found["package.torch"] == importlib.metadata.version("torch")
    assert found["python.version"] == sys.version.split()[0]
    assert found["cpu.available"] == int(subprocess.check_output(["nproc"], env={}))
    blas = numpy.show_config("dicts")["Build Dependencies"]["blas"]
    assert found["library.openblas.version"].startswith(blas["version"])
    assert found["library.openblas.sha256"] == sha256(
        found["library.openblas.path"].replace("<prefix>", sys.prefix)
    )
    assert (found["torch.default.matmul_tf32"], found["torch.default.cudnn_tf32"]) == (False, True)
    for name, fact in real_facts.items():
        assert catalogue.pattern_of(name) and fact.source, name
        assert fact.value is not None or re.match(r"[A-Z][\w /]+: ", fact.reason), name


def test_a_setting_shows_in_the_defaults_and_nothing_else_moves(real_facts):
    after = take(env={"TORCH_ALLOW_TF32_CUBLAS_OVERRIDE": "1"})
    moved = changed(real_facts, after)
    assert {"env.TORCH_ALLOW_TF32_CUBLAS_OVERRIDE", "torch.default.matmul_tf32"} <= moved
    assert all("TF32" in name or name.startswith("torch.default.matmul") for name in moved), moved


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (None, "Not installed: the target lacks torch"),
        (
            "raise OSError('/home/someone/libcudnn.so.9: not found')",
            "Raised: OSError: libcudnn.so.9: not found",
        ),
        ("import os; os.abort()", "Crashed: the torch probe got signal 6"),
        ("import time; time.sleep(600)", "Timed out"),
    ],
)
def test_a_broken_torch_keeps_the_other_facts(environment, source, cause):
    environment.install("numpy", "2.0.0", {"numpy/__init__.py": "__version__ = '2.0.0'"})
    if source:
        environment.install("torch", "2.0.0", {"torch/__init__.py": source})
    facts = environment.facts(IMPATIENT)
    for name in ("torch.version", "torch.backend", "torch.device.count"):
        assert facts[name].value is None and facts[name].reason.startswith(cause)
    library = verdicts("iq", facts)
    assert [library[f"IQ-0{n}"] for n in (1, 2, 3, 6)] == ["pass", "pass", "inconclusive", "pass"]


@pytest.mark.needs("cc")
def test_devices_are_matched_by_uuid_and_libraries_are_those_loaded(environment, tmp_path):
    old = compile_library(tmp_path / "old/libcudnn.so.8", "long cudnnGetVersion(void) { return 8902; }")
    second = "00000000-0000-4000-8000-000000000002"
    double(environment, cuda="14.0", built="sm_75 sm_80", uuids=[second, "ff" + second[2:]], libraries=[old])
    facts = environment.facts(env=nvml.build(tmp_path, gpus=2))
    found = values(facts)
    assert (found["torch.device.0.gpu"], found["torch.device.1.gpu"]) == (1, None)
    assert found["torch.device.0.uuid"] == found["gpu.1.uuid"]
    assert (found["cuda.driver"], found["cuda.runtime"]) == ("13.0", "14.0")
    assert (found["library.cudnn.version"], found["torch.cudnn"]) == ("8.9.2", "9.19.0")
    assert found["library.cudnn.sha256"] == found["unowned.libcudnn.so.8"] == sha256(old)
    assert facts["library.cudnn.path"].identifying
    library = verdicts("iq", facts)
    assert [library[f"IQ-2{n}"] for n in (3, 4, 5, 6, 7)] == ["fail", "pass", "fail", "inconclusive", "fail"]


@pytest.mark.needs("cc")
def test_a_gpu_that_torch_cannot_use_fails_unless_it_was_hidden(environment, tmp_path):
    double(environment, cuda="13.0")
    env = nvml.build(tmp_path) | {"CUDA_VISIBLE_DEVICES": "0"}
    assert verdicts("iq", environment.facts(env=env))["IQ-24"] == "fail"
    assert "IQ-24" not in verdicts("iq", environment.facts(env=env | {"CUDA_VISIBLE_DEVICES": ""}))


@pytest.mark.needs("cc")
def test_rocm_is_not_taken_for_cuda(environment, tmp_path):
    sources = {
        "libamdhip64.so.6": "int hipRuntimeGetVersion(int *v) { *v = 60241134; return 0; }",
        "libMIOpen.so.1": "int miopenGetVersion(long *a, long *b, long *c)"
        "{ *a = 3; *b = 2; *c = 0; return 0; }",
        "librccl.so.1": "int ncclGetVersion(int *v) { *v = 22005; return 0; }",
        "librocblas.so.4": "#include <string.h>\nint rocblas_get_version_string(char *s)"
        '{ strcpy(s, "4.2.1.ab"); return 0; }',
    }
    libraries = [compile_library(tmp_path / name, source) for name, source in sources.items()]
    double(environment, hip="6.2.41134", built="gfx90a gfx942", uuids=["0" * 32], libraries=libraries)
    found = values(take(hashing=False, python=environment.python))
    assert (found["torch.backend"], found["rocm.hip"]) == ("rocm", "6.2.41134")
    assert "cuda.runtime" not in found and "torch.cudnn" not in found
    assert (found["torch.device.0.architecture"], found["torch.device.0.kernels"]) == ("gfx942", "native")
    versions = [found[f"library.{name}.version"] for name in ("hip", "miopen", "rccl", "rocblas")]
    assert versions == ["6.2.41134", "3.2.0", "2.20.5", "4.2.1.ab"]


@pytest.mark.needs("cc")
def test_mkl_tells_its_version_through_its_interface_library(environment, tmp_path):
    source = (
        '#include <string.h>\nvoid MKL_Get_Version_String(char *s) { strcpy(s, "Version 2022.2-Product"); }'
    )
    core = compile_library(tmp_path / "libmkl_core.so.2", "int core;")
    double(environment, libraries=[core, compile_library(tmp_path / "libmkl_intel_lp64.so.2", source)])
    assert take(hashing=False, python=environment.python)["library.mkl.version"].value == "2022.2"


@pytest.mark.parametrize(
    ("device", "built", "kernels"),
    [
        ("sm_89", "sm_80 sm_86", "native"),
        ("sm_80", "sm_86 compute_86", "none"),
        ("sm_120", "sm_80 sm_90", "none"),
        ("sm_120", "sm_90 compute_90", "ptx"),
        ("sm_120", "sm_90a compute_90a", "none"),
        ("sm_103", "sm_100a", "none"),
        ("sm_103", "sm_100f", "native"),
        ("sm_87", "sm_80 sm_86", "none"),  # as in torch.cuda.DEVICE_REQUIREMENT
        ("sm_89", "sm_87", "none"),
        ("sm_110", "sm_101", "native"),
        ("gfx90a", "gfx90a:xnack-", "native"),
        ("gfx90a", "gfx9-generic gfx908", "none"),
        ("gfx1101", "gfx11-generic", "native"),
        ("gfx1031", "gfx1030", "none"),
    ],
)
def test_which_builds_have_kernels_for_a_gpu(device, built, kernels):
    assert kernels_for(device, built.split()) == kernels


@pytest.mark.gpu
def test_a_real_gpu_agrees_with_nvidia_smi_and_torch(real_facts):
    assert_agrees_with_nvidia_smi(real_facts, subprocess.check_output(["nvidia-smi", "-q", "-x"]))
    ask = "import torch; print(torch.backends.cudnn.version(), *torch.cuda.nccl.version())"
    cudnn, *nccl = subprocess.check_output([sys.executable, "-c", ask], text=True).split()
    assert applies({"library.cudnn.version": cudnn, "library.nccl.version": ".".join(nccl)}, real_facts)[0]
    found = values(real_facts)
    assert found["torch.device.0.uuid"] == found[f"gpu.{found['torch.device.0.gpu']}.uuid"]
    assert {f"IQ-2{n}" for n in range(8)} <= verdicts("iq", real_facts).keys()
