import shutil

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from tests.oq_models.support import DEVICES, assert_pass, assert_result, prepare, run
from validation.portable.files import path_digest

SAVE = """
import io, pathlib, zipfile
import numpy as np, safetensors.torch, torch
import models

model, x = models.sound(), np.load("data.npz")["inputs"]
w = {name: value.double().numpy() for name, value in model.state_dict().items()}
hidden = np.maximum(np.tanh(x @ w["first.weight"].T + w["first.bias"]), 0)
np.savez("data.npz", inputs=x, reference=hidden @ w["last.weight"].T + w["last.bias"])
np.savez("weights.npz", **w)
safetensors.torch.save_model(model, "sound.safetensors")
safetensors.torch.save_model(model[:1], "part.safetensors")

class Marks:
    def __reduce__(self):
        return pathlib.Path.touch, (pathlib.Path("unpickled").absolute(),)

torch.save(Marks(), "pickle.pt")
for name, module in ("sound", model), ("cancels", models.cancels()):
    shapes = ({0: torch.export.Dim.DYNAMIC},)
    torch.export.save(torch.export.export(module, (torch.ones(3, 20),), dynamic_shapes=shapes), f"{name}.pt2")
with zipfile.ZipFile("sound.pt2") as old, zipfile.ZipFile("pickle.pt2", "w") as new:
    for name in old.namelist():
        swap = "sample_inputs" in name
        new.writestr(name, pathlib.Path("pickle.pt").read_bytes() if swap else old.read(name))
"""


def save_onnx(folder, path, activation="Tanh", **options):
    weights = [
        numpy_helper.from_array(w.astype("f4"), name) for name, w in np.load(folder / "weights.npz").items()
    ]
    nodes = [
        helper.make_node("Gemm", ["x", "first.weight", "first.bias"], ["a"], transB=1),
        helper.make_node(activation, ["a"], ["b"]),
        helper.make_node("Relu", ["b"], ["c"]),
        helper.make_node("Gemm", ["c", "last.weight", "last.bias"], ["y"], transB=1),
    ]
    x, y = (
        helper.make_tensor_value_info(n, onnx.TensorProto.FLOAT, ["n", size])
        for n, size in (("x", 20), ("y", 5))
    )
    graph = helper.make_graph(nodes, "network", [x], [y], weights)
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9), path, **options
    )


@pytest.fixture(scope="module")
def saved(folder):
    from onnxruntime.quantization import quantize_dynamic

    prepare(folder, SAVE)
    save_onnx(folder, folder / "sound.onnx")
    save_onnx(folder, folder / "wrong.onnx", "Sin")
    (folder / "external").mkdir()
    save_onnx(folder, folder / "external" / "model.onnx", save_as_external_data=True, size_threshold=0)
    # Full-range weights saturate ONNX Runtime's INT8 kernel on processors without VNNI.
    quantize_dynamic(folder / "sound.onnx", folder / "int8.onnx", reduce_range=True)
    return folder


def stored(**model):
    test = {"type": "parity", "model": model, "data": "data.npz", "modes": "as-loaded"}
    return test | {"reference": "reference", "max_error": 1e-5}


def split(**model):
    return {"type": "compute-split", "model": model, "data": "data.npz"}


@pytest.fixture(scope="module", params=DEVICES)
def results(request, saved):
    there = {
        "on_target": str(saved / "sound.safetensors"),
        "sha256": path_digest(saved / "sound.safetensors"),
    }
    untrained = {"entry": "models.py:untrained"}
    tests = {
        "safetensors": stored(**untrained, safetensors="sound.safetensors"),
        "on-target": stored(**untrained, safetensors=there),
        "exported": stored(exported="sound.pt2"),
        "exported-split": split(exported="sound.pt2"),
        "exported-cancels": stored(exported="cancels.pt2") | {"modes": "bf16", "max_error": 0.05},
        "untrained": stored(**untrained),
        "part": stored(**untrained, safetensors="part.safetensors"),
        "changed": stored(exported={"on_target": str(saved / "sound.pt2"), "sha256": "0" * 64}),
        "pickle-weights": stored(**untrained, safetensors="pickle.pt"),
        "pickle-exported": stored(exported="pickle.pt2"),
        "not-exported": stored(exported="models.py"),
    }
    return run(saved, tests, request.param)


@pytest.mark.parametrize("test", ["safetensors", "on-target", "exported", "exported-split"])
def test_each_source_gives_the_stored_reference(results, test):
    assert_pass(*results.of(test))


def test_other_weights_fail(results):
    assert_result(results["untrained/as-loaded"], "fail")


def test_an_exported_program_names_its_node(results):
    assert_result(results["exported-cancels/bf16"], "fail", "diverges is sub")


@pytest.mark.parametrize(
    ("test", "words"),
    [
        ("part", "last.bias"),
        ("changed", "SHA-256"),
        ("pickle-weights", "safetensors file"),
        ("pickle-exported", "Cannot load pickle.pt2"),
        ("not-exported", "torch.export.save"),
    ],
)
def test_a_wrong_file_is_refused_and_no_pickle_runs(results, saved, test, words):
    assert_result(results[f"{test}/as-loaded"], "inconclusive", words)
    assert not (saved / "unpickled").exists()


@pytest.fixture(scope="module")
def onnx_results(saved):
    alone = shutil.copytree(saved / "external", saved / "elsewhere", dirs_exist_ok=True) / "model.onnx"
    int8 = stored(onnx="int8.onnx") | {"reference": None, "reference_model": {"onnx": "sound.onnx"}}
    absent = {"onnx": "sound.onnx", "providers": "CUDAExecutionProvider"}
    tests = {
        "stored": stored(onnx="sound.onnx"),
        "unoptimised": stored(onnx="sound.onnx") | {"reference": None},
        "folder": stored(onnx="external"),
        "int8": int8 | {"max_error": 0.05},
        "split": split(onnx="sound.onnx"),
        "wrong": stored(onnx="wrong.onnx"),
        "strict": int8,
        "unhashed": stored(onnx={"on_target": str(alone), "sha256": path_digest(alone)}),
        "absent-split": split(**absent),
    }
    return run(saved, tests)


@pytest.mark.parametrize("test", ["stored", "unoptimised", "folder", "int8", "split"])
def test_a_sound_onnx_model_passes(onnx_results, test):
    assert_pass(*onnx_results.of(test))


@pytest.mark.parametrize("test", ["wrong", "strict"])
def test_an_onnx_model_beyond_its_limit_fails(onnx_results, test):
    assert_result(onnx_results[f"{test}/as-loaded"], "fail", "over the limit")


def test_external_weights_that_were_not_hashed_are_out_of_reach(onnx_results):
    assert_result(onnx_results["unhashed/as-loaded"], "inconclusive", "which is not frozen")


def test_a_provider_that_is_listed_but_not_used_fails(onnx_results):
    assert_result(onnx_results["absent-split"], "fail", "On CPUExecutionProvider, not CUDA", "Gemm")


@pytest.mark.gpu
def test_onnx_runtime_without_cuda_fails_on_a_gpu(saved):
    results = run(saved, {"split": split(onnx="sound.onnx"), "parity": stored(onnx="sound.onnx")}, "cuda:0")
    for result in results.values():
        assert_result(result, "fail", "CPUExecutionProvider")
