"""What a protocol may say, and the verdicts on observations that a sound run never gives."""

import pytest

from tests.oq_models.support import assert_result, write_protocol
from validation.judging.test_types import type_of
from validation.schema.errors import InputError
from validation.suite.protocol_file import Protocol

PRODUCT = {"kernel": "matmul", "shape": "4x5x6", "entry_points": "torch.mm"}
CPU = {"flags": [], "ran_on": [{"device": "cpu"}]}
BOUND = {"worst": 0.25, "typical": 0.125, "results": 1}
REPEATED = BOUND | {
    "results": 20,
    "distinct": 1,
    "noise": 0,
    "second": "call 2",
    "sha256": "a",
    "sample": [3, 4],
}
SCORES = {
    "same": True,
    "count": 2**15,
    "impossible": 0,
    "mean": 1,
    "variance": 1,
    "shape": 1,
    "correlation": 4,
}
CLEAN = {"bytes": 2**26, "total": None, "wrong": dict.fromkeys("abcdef", 0), "control_seen": True}
# Each kind's test, and what a sound stack would answer given its criterion.
SOUND = {
    "exact": (PRODUCT | {"oracle": "known_answer"}, lambda c: {"output": {c["sha256"]["output"]: 1}}),
    "bound": (PRODUCT, lambda c: BOUND),
    "precision": (
        {"type": "precision", "kernel": "matmul"},
        lambda c: {"factor_bits": 23, "sum_bits": 23, "nearest": True},
    ),
    "repeats": (PRODUCT | {"type": "repeatability", "drift": 8}, lambda c: REPEATED),
    "noise": (PRODUCT | {"type": "repeatability", "promise": "none"}, lambda c: REPEATED),
    "soak": (
        PRODUCT | {"type": "soak", "seconds": 2},
        lambda c: {"output": {c["sha256"]: 1000}, "seconds": 2},
    ),
    "memory": ({"type": "memory", "gpu_share": 0.5}, lambda c: CLEAN),
    "huge": (
        PRODUCT | {"type": "huge_tensor"},
        lambda c: {"sha256": c["sha256"], "wrong_runs": 0, "elements": c["elements"]},
    ),
    "random": (
        {"type": "random", "distribution": "exponential"},
        lambda c: {"entries": {"Tensor.exponential_": SCORES}},
    ),
}


def cases(folder, test):
    return Protocol(write_protocol(folder, {"T": test})).freeze().cases


def judged(folder, name, changes, before=None):
    test, sound = SOUND[name]
    [case] = cases(folder, test)
    kind, data = type_of(case.judge), CPU | sound(case.criterion) | changes
    judgement = kind.judge(case.criterion, data, {})
    if before is None:
        return judgement
    return kind.compare(case.criterion, data, {"previous": REPEATED | before}, judgement)


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_observation_passes(tmp_path, name):
    assert_result(judged(tmp_path, name, {}), "pass")


def drawn(**scores):
    return {"entries": {"Tensor.exponential_": SCORES | scores}}


@pytest.mark.parametrize(
    ("name", "changes", "verdict", "words"),
    [
        ("exact", {"output": {"0" * 64: 1}}, "fail", "1 of 1 results differ"),
        ("exact", {"output": {}}, "inconclusive", "Results measured: 0"),
        ("exact", {"flags": ["matmul_tf32"]}, "fail", "in force: matmul_tf32"),
        ("exact", {"overwrote": "sliced: operand 2"}, "fail", "operand 2 was changed"),
        ("bound", {"worst": 1.01}, "fail", "Worst 1.01"),
        ("bound", {"typical": 1.01}, "fail", "typical 1.01"),
        ("bound", {"worst": "nan"}, "fail", "Worst inf"),
        ("bound", {"typical": -1}, "fail", "typical inf"),
        ("bound", {"results": 0}, "inconclusive", "required: 1"),
        ("precision", {"factor_bits": 10}, "fail", "Factors keep 10"),
        ("precision", {"sum_bits": 22}, "fail", "Sums keep 22"),
        ("precision", {"nearest": False}, "fail", "not rounded to nearest"),
        ("repeats", {"distinct": 2, "noise": 0.5}, "fail", "call 2 differs"),
        ("repeats", {"results": 19}, "inconclusive", "required: 20"),
        ("noise", {"distinct": 2, "noise": 0.5}, "pass", "noise floor 0.5 u"),
        ("noise", {"distinct": 2, "noise": "nan"}, "fail", "noise floor inf"),
        ("noise", {"distinct": 2, "noise": 0.5, "worst": 2}, "fail", "Worst 2"),
        ("soak", {"output": {"others": 3}}, "fail", "3 of 3 calls"),
        ("soak", {"seconds": 1.9}, "inconclusive", "in 1.9 s"),
        ("soak", {"output": {}}, "inconclusive", "Only 0 calls"),
        ("memory", {"wrong": {"ones": 1}, "first": {"byte": 8, "pattern": "ones"}}, "fail", "byte 8"),
        ("memory", {"control_seen": False}, "fail", "misses a flipped bit"),
        ("memory", {"bytes": 2**25}, "inconclusive", "32 MiB"),
        ("memory", {"ran_on": [{"device": "cuda:0"}], "total": 2**28}, "inconclusive", "64 MiB"),
        ("huge", {"sha256": "0" * 64}, "fail", "first block"),
        ("huge", {"wrong_runs": 1, "first_wrong_period": 1200}, "fail", "block 1,200"),
        ("huge", {"elements": 2**31}, "inconclusive", "2147483648 elements"),
        ("random", drawn(same=False), "fail", "does not repeat"),
        ("random", drawn(impossible=1), "fail", "Impossible draws"),
        ("random", drawn(shape="nan"), "fail", "shape is inf"),
        ("random", drawn(count=5), "inconclusive", "drew 5"),
    ],
)
def test_each_departure_has_its_own_verdict(tmp_path, name, changes, verdict, words):
    assert_result(judged(tmp_path, name, changes), verdict, words)


@pytest.mark.parametrize(
    ("moved", "noise", "verdict"), [(7, 0, "pass"), (9, 0, "fail"), (11, 1, "pass"), (13, 1, "fail")]
)
def test_drift_is_allowed_up_to_the_limit_plus_four_noise_floors(tmp_path, moved, noise, verdict):
    now = {"sha256": "b", "sample": [3, 4 + 5 * moved * 2.0**-24]}
    assert_result(judged(tmp_path, "repeats", now, {"noise": noise}), verdict, f"drift {moved} u")


def test_a_pass_tells_how_much_of_the_bound_is_left(tmp_path):
    assert judged(tmp_path, "bound", {}).margin == 0.75


def test_a_matrix_expands_to_every_combination_with_its_own_expected_result(tmp_path):
    more = {
        "precision": ["fp32", "tf32"],
        "shape": ["2x3x4", "5×6×7"],
        "oracle": ["known_answer", "error_bound"],
    }
    found = {case.id: case for case in cases(tmp_path, PRODUCT | more)}
    assert len(found) == 8
    exact = found["T/matmul-tf32-5x6x7-exact"]
    assert exact.criterion["sha256"]["output"][:12] in exact.expected
    assert exact.when["device.type"] == "cuda"


def test_swept_sizes_share_a_case(tmp_path):
    [case] = cases(tmp_path, PRODUCT | {"shape": "2xnxn", "n": ["1-3", 8]})
    assert case.id == "T/matmul-fp32-2xnxn-bound"
    assert case.expected.endswith("in all 4 results, for n = 1-3, 8")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"kernel": "matmull"}, "unknown kernel 'matmull'.*matmul"),
        ({"precision": "float"}, "unknown precision"),
        ({"layout": "diagonal"}, "unknown layout"),
        ({"shape": "4x5"}, "a shape of matmul is MxKxN"),
        ({"shape": "4x0x5"}, "not a shape"),
        ({"shape": "4xnx5"}, "has n in each shape"),
        ({"n": "1-3"}, "has n in each shape"),
        ({"shape": "4xnx5", "n": "9-3"}, "not a size or a range"),
        ({"shape": "4xnx5", "n": 3, "oracle": "known_answer"}, "Remove `oracle`"),
        ({"arguments": {"dim": 1}}, "unknown argument of matmul"),
        ({"kernel": "softmax", "entry_points": []}, "needs the argument dim"),
        ({"kernel": "exp", "entry_points": [], "oracle": "known_answer"}, "no known answer"),
        ({"oracle": "known_answer", "precision": "bf16", "values": "ones", "shape": "1x9999x1"}, "outgrow"),
        ({"oracle": "error_bound", "precision": "int32"}, "no error bound"),
        ({"type": "huge_tensor", "axis": 1}, "along axis 1"),
        ({"type": "soak", "gradients": True}, "no gradients"),
    ],
)
def test_a_test_that_makes_no_sense_is_refused_with_its_place(tmp_path, changes, message):
    with pytest.raises(InputError, match=f"protocol.yaml.*{message}"):
        cases(tmp_path, PRODUCT | changes)
