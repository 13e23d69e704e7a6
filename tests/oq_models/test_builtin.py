import os
import subprocess
import sys

import pytest

from tests.oq_models.support import DEVICES, assert_pass, assert_result, faulty_stack, run

MODES = ["fp32", "bf16", "fp16", "autocast-bf16", "autocast-fp16", "int8", "int4"]
MODELS = ("convnet", "transformer")


def parity(model, modes):
    return {"type": "parity", "model": {"builtin": model}, "modes": modes}


def everything():
    tests = {model: parity(model, MODES) for model in MODELS}
    for model in MODELS:
        tests[f"{model}-batch"] = {
            "type": "batch-invariance",
            "model": {"builtin": model},
            "batch_sizes": [3, 9],
        }
        tests[f"{model}-split"] = {"type": "compute-split", "model": {"builtin": model}}
    return tests


@pytest.mark.parametrize("device", DEVICES)
def test_a_sound_stack_passes(tmp_path, device):
    results = run(tmp_path, everything(), device)
    assert len(results) == 20
    assert_pass(*results.values())


def test_old_instruction_sets_and_several_threads_pass(tmp_path):
    env = {"ATEN_CPU_CAPABILITY": "default", "ONEDNN_MAX_CPU_ISA": "SSE41", "OMP_NUM_THREADS": "3"}
    # A real fault, where torch sees VNNI and oneDNN may not use it: see docs/torch-faults.md.
    product = "import torch; a = torch.full((32, 32), 127).char(); print(int(torch._int_mm(a, a)[0, 0]))"
    saturates = (
        int(subprocess.check_output([sys.executable, "-c", product], env=os.environ | env)) != 32 * 127**2
    )
    for result in run(tmp_path, everything(), env=env | {"OMP_WAIT_POLICY": "passive"}).values():
        assert_result(result, "fail" if saturates and "/int8" in result.id else "pass")


def test_a_failure_names_the_first_layer_that_diverges(tmp_path):
    source = """
def mean_pool(x, *args, **kwargs):
    return x.unflatten(2, (-1, 2)).unflatten(4, (-1, 2)).sum((3, 5)) / (4 if x.dtype == torch.float32 else 5)
library.impl('avg_pool2d', mean_pool, 'CPU')
library.impl('gelu', lambda x, **_: x * torch.sigmoid(1.5957691 * (x + 0.044715 * x**3)), 'CPU')
"""
    results = run(tmp_path, everything(), env=faulty_stack(tmp_path, source))
    assert_pass(results["convnet/fp32"])
    for mode in ("bf16", "fp16", "autocast-bf16", "autocast-fp16"):
        assert_result(results[f"convnet/{mode}"], "fail", "diverges is mean_pool")
    assert_result(results["transformer/fp32"], "fail", "diverges is blocks.0.gelu")


def test_faults_that_the_rounded_output_would_hide_are_caught(tmp_path):
    source = """
library.impl('_int_mm', lambda a, b: (a.double() @ b.double() * 1.02).int(), 'CPU')
product = torch._weight_int4pack_mm_for_cpu
torch._weight_int4pack_mm_for_cpu = lambda *args: product(*args) * 1.03
def addmm(c, a, b, **_):
    return c + a @ b * (1.001 if len(a) == 9 else 1)
library.impl('addmm', addmm, 'CPU')
torch.autocast = lambda *args: torch.no_grad()
"""
    results = run(tmp_path, everything(), env=faulty_stack(tmp_path, source))
    for model in MODELS:
        assert_result(results[f"{model}/int8"], "fail", "int8 product of layer")
        assert_result(results[f"{model}/int4"], "fail", "int4 product of layer")
        assert_result(results[f"{model}/autocast-bf16"], "inconclusive", "no effect")
        assert_pass(results[f"{model}-batch/batch-3"])
        assert_result(results[f"{model}-batch/batch-9"], "fail")


def test_tf32_behind_fp32_fails(tmp_path):
    source = """
def coarse(x):
    return ((x.contiguous().view(torch.int32) + 0x1000) & -0x2000).view(torch.float32)
library.impl('addmm', lambda c, a, b, **_: c + coarse(a) @ coarse(b), 'CPU')
"""
    results = run(
        tmp_path, {model: parity(model, "fp32") for model in MODELS}, env=faulty_stack(tmp_path, source)
    )
    assert_result(results["convnet/fp32"], "fail", "diverges is hidden")
    assert_result(results["transformer/fp32"], "fail", "diverges is blocks.0.qkv")


@pytest.mark.slow
@pytest.mark.needs("g++")
@pytest.mark.parametrize("device", DEVICES)
def test_the_compiled_models_pass(tmp_path, device):
    assert_pass(*run(tmp_path, {model: parity(model, "compile") for model in MODELS}, device).values())


@pytest.mark.slow
def test_a_compiler_that_is_switched_off_cannot_pass(tmp_path):
    results = run(tmp_path, {"t": parity("convnet", "compile")}, env={"TORCHDYNAMO_DISABLE": "1"})
    assert_result(results["t/compile"], "inconclusive", "no effect")
