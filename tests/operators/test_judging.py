"""Verdicts from stored observations: the audit's, and the rule of the intended use."""

import pytest
import yaml

from validation.agent.kernels.catalogue import KERNELS
from validation.agent.kernels.distributions import DISTRIBUTIONS
from validation.judging.intended_use import judged_together, unlisted_use
from validation.judging.planning import step_name
from validation.judging.verdicts import judge
from validation.oq.operators.kernel_operators import OPERATORS
from validation.schema.base import canonical
from validation.schema.errors import InputError
from validation.schema.facts import Inventory
from validation.schema.results import Observation, Observations
from validation.suite.protocol_file import Protocol

MODEL = {"model": {"entry": "model.py:load"}, "data": "data.npz"}
ON_CPU = {"ran_on": [{"device": "cpu"}]}
WATCHED = ON_CPU | {
    "samples": 9,
    "of": 9,
    "identical": True,
    "repeatable": True,
    "difference": 0,
    "unseen": [],
}
ROW = {"operator": "addmm", "precision": "fp32", "note": "", "device": "cpu", "calls": 4, "distinct": 2}
ROW |= {
    "checked": 4,
    "failed": 0,
    "elements": 8,
    "compared": 8,
    "worst": 0.2,
    "typical": 0.1,
    "unaudited": {},
}
WRONG = ON_CPU | {"flags": [], "refused": {}, "worst": 9, "typical": 9, "results": 1}


@pytest.fixture
def judged(tmp_path):
    for name in ("model.py", "other.py", "data.npz"):
        (tmp_path / name).write_text(name)

    def judged(*tests):
        """Each test comes with its observation. Returns the specification and the results."""
        written = [{"id": f"T-{number}", **test} for number, (test, _) in enumerate(tests)]
        (tmp_path / "oq.yaml").write_text(
            yaml.dump({"id": "OQ-1", "kind": "oq", "title": "T", "tests": written})
        )
        frozen = Protocol(tmp_path / "oq.yaml").freeze()
        steps = {
            step_name(case, "cpu"): seen if isinstance(seen, Observation) else Observation(data=seen)
            for case, (_, seen) in zip(frozen.cases, tests, strict=True)
        }
        return frozen, judge(frozen, ["cpu"], Inventory(facts={}), Observations(steps=steps))

    return judged


@pytest.mark.parametrize(
    ("row", "seen", "verdict", "words"),
    [
        ({}, {}, "pass", "1 of 1 operator, 2 distinct calls, on 9 of 9 samples, in fp32"),
        ({"worst": 1.01}, {}, "fail", "Worst 1.01"),
        ({"typical": "nan"}, {}, "fail", "typical inf"),
        ({"precision": "tf32"}, {}, "fail", "addmm ran in TF32"),
        ({"precision": "fp64"}, {}, "pass", "in fp64"),
        ({"checked": 0}, {}, "inconclusive", "No call of torch was audited"),
        ({"unaudited": {"why": 1}, "layer": "head"}, {}, "pass", "addmm in head (1 distinct call: why)"),
        ({}, {"identical": False, "difference": 1e-6}, "pass", "outputs differ by 1e-06"),
        ({}, {"identical": False, "difference": "inf"}, "inconclusive", "watching changed the outputs"),
        ({}, {"filled_elsewhere": True}, "pass", "without going through torch's dispatcher"),
        ({}, {"ran_on": []}, "inconclusive", "does not prove its device"),
    ],
)
def test_an_audit_is_judged_from_its_numbers(judged, row, seen, verdict, words):
    data = WATCHED | {"operators": [ROW | row], "failures": [], "filled_elsewhere": False} | seen
    [result] = judged(({"type": "operators", "precision": "fp32", **MODEL}, data))[1].results
    assert result.verdict == verdict
    assert words in " ".join([result.actual, *(result.operators.not_audited if result.operators else ())])


@pytest.mark.parametrize(
    ("test", "words"),
    [
        ({"model": {"command": "run {input} {output}"}, "data": "data.npz"}, "cannot be seen"),
        ({"trainer": MODEL["model"], **MODEL}, "builds its own model"),
        ({"trainer": MODEL["model"]}, "has no samples"),
    ],
)
def test_what_cannot_be_watched_is_refused(judged, test, words):
    with pytest.raises(InputError, match=words):
        judged(({"type": "operators", **test}, {}))


def use(*calls, model=MODEL, **seen):
    data = WATCHED | {"calls": [call.split() for call in calls], "gradients": False} | seen
    return {"type": "intended-use", **model}, data


def fault(*wrong, seen=None, **case):
    test = {"kernel": "group_norm", "shape": "3x8x5x7", "arguments": {"groups": 4}} | case
    return test, seen or WRONG | ({"wrong": [own.split() for own in wrong]} if wrong else {})


CALLED = "native_group_norm float32 contiguous"
GROUPED = {"kernel": "conv2d", "shape": "1x4x5x5x4x3x3", "arguments": {"groups": 2}}
NARROW = GROUPED | {"type": "variations", "vary": "shape 1x4x5x5x4x3x1"}
RAISED = Observation(failure="raised", message="CUBLAS_STATUS_INVALID_VALUE")


@pytest.mark.parametrize(
    ("listed", "failed", "excuse"),
    [
        (use("addmm float32 strided"), fault(), "no call of group_norm."),
        (use("addmm float32 strided"), fault(seen=RAISED), "no call of group_norm."),
        (use("native_group_norm bfloat16 strided"), fault(), "no call of group_norm in fp32."),
        (use(CALLED), fault("contiguous gradient"), "no gradient of group_norm."),
        (use(CALLED), fault("channels_last output"), "no call of group_norm in fp32 on strided operands."),
        (use(CALLED), fault("empty output"), "no call of group_norm in fp32 on empty operands."),
        (use("convolution float32 strided"), fault(**GROUPED), "no call of grouped conv2d."),
        (use(CALLED), fault(layout="sliced"), "no call of group_norm in fp32 on strided operands."),
        (
            use("grouped_convolution float32 strided"),
            fault(**NARROW),
            "no call of grouped conv2d with a filter of width 1.",
        ),
        # These block.
        (use("grouped_narrow_convolution float32 strided"), fault(**NARROW), None),
        (use("grouped_narrow_convolution float32 strided"), fault(**GROUPED), None),
        (use(CALLED), fault(), None),
        (use(CALLED), fault(seen=RAISED), None),
        (use(CALLED), fault("channels_last output", "contiguous output"), None),
        (use(CALLED, gradients=True), fault("contiguous gradient"), None),
        (use("native_group_norm float32 strided"), fault("contiguous output"), None),
        (
            use(CALLED, "native_group_norm_backward float32 strided", gradients=True),
            fault("sliced gradient"),
            None,
        ),
        (use("grouped_convolution float32 contiguous"), fault(**GROUPED), None),
        (use("grouped_convolution float32 contiguous"), fault(**GROUPED | {"arguments": {}}), None),
        (use(unseen=["compiled kernels"]), fault(), None),
        (use(identical=False, difference=1e-7), fault(), None),
        ((use()[0], Observation(failure="crashed")), fault(), None),
        (use(), fault(seen=Observation(failure="timed_out")), None),
        (use(), ({"type": "soak", "kernel": "matmul", "shape": "4x4x4"}, RAISED), None),
    ],
)
def test_a_fault_blocks_unless_no_call_can_meet_it(judged, listed, failed, excuse):
    results = judged(listed, failed)[1]
    said = excuse and f"Outside the intended use: watching the entry point model.py:load showed {excuse}"
    assert results.results[1].verdict != "pass"
    assert (results.results[1].limitation, results.verdict == "pass") == (said, bool(excuse))


def test_every_workload_of_the_protocol_counts(judged):
    second = use(CALLED, model=MODEL | {"model": {"entry": "other.py:load"}})
    assert judged(use(), second, fault())[1].verdict == "fail"


def test_without_the_rule_a_result_is_stored_as_before(judged):
    frozen, results = judged(fault())
    assert (results.verdict, judged_together(frozen, results)) == ("fail", set())
    assert b"outside_use" not in canonical(results)
    assert b"operators" not in canonical(results)


@pytest.mark.parametrize(
    ("other", "listed"),
    [
        ({"type": "compute-split", **MODEL}, True),
        ({"type": "compute-split", "model": {"builtin": "convnet"}}, True),
        ({"type": "compute-split", **MODEL, "model": {"entry": "other.py:load"}}, False),
        ({"type": "operators", "modes": "bf16", **MODEL}, False),
        ({"type": "operators", "trainer": MODEL["model"], "data": "data.npz"}, False),
    ],
)
def test_no_release_rests_on_an_excuse_while_another_model_is_run(judged, other, listed):
    excusing, running = judged(use(), fault()), judged((other, {}))
    assert judged_together(*excusing) == {"T-0", "T-1"}
    assert (unlisted_use([excusing, running]) is None) == listed
    assert unlisted_use([judged(use()), running]) is None


def test_every_kernel_of_the_library_has_its_operators():
    assert {*KERNELS, *DISTRIBUTIONS} - OPERATORS.keys() == set()
