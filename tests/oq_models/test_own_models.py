import pytest

from tests.oq_models.support import DEVICES, assert_pass, assert_result, run, write_protocol
from validation.schema.errors import InputError
from validation.suite.protocol_file import Protocol


def own(kind, function, **keys):
    return {"type": kind, "model": {"entry": f"models.py:{function}"}, "data": "data.npz", **keys}


def parity(function, modes, max_error=0.05, **keys):
    return own("parity", function, modes=modes, max_error=max_error, **keys)


def invariance(function, **keys):
    return own("batch-invariance", function, **{"batch_sizes": [4, 7], "max_error": 1e-5, **keys})


@pytest.fixture(scope="module", params=DEVICES)
def results(request, folder):
    against_sound = {"reference_model": {"entry": "models.py:sound"}}
    tests = {
        "sound": parity("sound", ["bf16", "fp16", "autocast-bf16", "autocast-fp16", "int8"]),
        "encoder": parity("encoder", ["bf16", "fp16"], 0.1),
        "int4": parity("sound", "int4", 0.3),
        "strict": parity("sound", "int4", 0.001),
        "cancels": parity("cancels", ["bf16", "autocast-bf16"]),
        "overflows": parity("overflows", "fp16"),
        "own-bf16": parity("in_bf16", "as-loaded", **against_sound),
        "other": parity("other_middle", "as-loaded", 0.001, **against_sound),
        "no-linear": parity("no_linear_layer", ["int8", "autocast-bf16", "bf16"]),
        "function": parity("function", ["autocast-bf16", "bf16"]),
        "zeros": parity("zeros", "autocast-bf16"),
        "batch": invariance("sound"),
        "named": invariance("two_inputs", inputs=["inputs", "scale"]),
        "mixes": invariance("mixes_samples"),
        "too-few": invariance("sound", batch_sizes=20),
        "split": own("compute-split", "sound"),
        "packed": own("compute-split", "packed"),
        "numpy": own("compute-split", "returns_numpy"),
    }
    return run(folder, tests, request.param)


@pytest.mark.parametrize(
    "test", ["sound", "encoder", "int4", "own-bf16", "batch", "named", "split", "packed", "numpy"]
)
def test_a_sound_model_passes(results, test):
    assert_pass(*results.of(test))


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ("cancels/bf16", "diverges is middle"),
        ("cancels/autocast-bf16", "diverges is middle"),
        ("overflows/fp16", "NaN or infinity"),
        ("overflows/fp16", "diverges is middle"),
        ("other/as-loaded", "diverges is middle"),
        ("strict/int4", "diverges is first"),
    ],
)
def test_a_failure_names_its_layer(results, case, words):
    assert_result(results[case], "fail", words)


@pytest.mark.parametrize("mode", ["int8", "autocast-bf16", "bf16"])
def test_a_mode_without_effect_cannot_pass(results, mode):
    assert_result(results[f"no-linear/{mode}"], "inconclusive", "no effect")


def test_a_plain_function_can_be_autocast_but_not_cast(results):
    assert_pass(results["function/autocast-bf16"])
    assert_result(results["function/bf16"], "inconclusive", "torch.nn.Module")


def test_a_reference_of_zeros_shows_nothing(results):
    assert_result(results["zeros/autocast-bf16"], "inconclusive", "all zero")


def test_only_the_batch_size_that_mixes_samples_fails(results):
    assert_pass(results["mixes/batch-4"])
    assert_result(results["mixes/batch-7"], "fail", "Sample")
    assert_result(results["too-few/batch-20"], "inconclusive", "cannot fill")


def test_the_split_counts_the_operators(results):
    assert "Operators: 4 on" in results["split"].actual


@pytest.mark.gpu
def test_a_fall_back_fails_unless_the_protocol_allows_it(folder):
    allowed = {"entry": "models.py:falls_back", "allow_on_cpu": ["tanh", "round_trip"]}
    tests = {name: own("compute-split", name) for name in ("falls_back", "finishes_in_numpy")}
    results = run(folder, tests | {"allowed": own("compute-split", "", model=allowed)}, "cuda:0")
    assert_result(results["falls_back"], "fail", "On cpu, not cuda:0", "tanh × 1")
    assert_result(results["finishes_in_numpy"], "fail", "outside_torch")
    assert_pass(results["allowed"])


@pytest.mark.slow
@pytest.mark.needs("g++")
@pytest.mark.parametrize("device", DEVICES)
def test_compiled_models(folder, device):
    tests = {
        "wrong": parity("wrong_when_compiled", "compile", 1e-4),
        "split": own("compute-split", "compiled"),
    }
    results = run(folder, tests, device)
    assert_result(results["wrong/compile"], "fail", "diverges is middle")
    assert_pass(results["split"])


@pytest.mark.parametrize(
    ("test", "message"),
    [
        (parity("sound", "bf16", None), "Add `max_error`"),
        (invariance("sound", max_error=None), "Add `max_error`"),
        (parity("sound", "fp32"), "compared with itself"),
        (parity("sound", "as-loaded"), "compared with itself"),
        (parity("sound", "int3"), "int4"),
        (parity("sound", "bf16", 1), "less than 1"),
        (parity("", "int8", model={"onnx": "models.py"}), "as-loaded"),
        (invariance("sound", batch_sizes=1), "batch_sizes"),
    ],
)
def test_a_test_that_would_show_nothing_is_refused(folder, test, message):
    with pytest.raises(InputError, match=r"line \d+") as raised:
        Protocol(write_protocol(folder, {"t": test})).freeze()
    assert message in str(raised.value)
