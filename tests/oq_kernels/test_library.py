"""The library's oq through the command: it passes this stack, and says where a faulty one is wrong."""

import hashlib
import json
import re
import shlex
import subprocess
import sys

import pytest

from tests.oq_kernels import faults
from tests.oq_models.support import assert_result, faulty_stack, run
from tests.support.command import qualify
from validation.suite.protocol_file import Protocol, locate

PROTOCOL = """\
id: OQ-001
kind: oq
title: Activations
tests:
  - {id: T-1, kernel: [silu, relu], shape: 1xn, n: 1-20}
"""


def not_passed(ran):
    return [f"{t['id']}: {t['actual']} {t['detail']}" for t in ran.json["tests"] if t["verdict"] != "pass"]


@pytest.fixture(scope="module")
def frozen():
    return Protocol(locate("oq")).freeze()


def test_the_first_releases_tests_expand_to_the_cases_that_it_froze(frozen):
    """The digest was computed by that release. Users' copies of these tests must keep their meaning."""
    cases = [case for case in frozen.cases if re.fullmatch(r"OQ-\d+", case.test)]
    dumped = [case.model_dump(mode="json") for case in cases if case.request.op.startswith("kernels.")]
    rows = [[case[key] for key in ("id", "request", "criterion", "when")] for case in dumped]
    digest = hashlib.sha256(json.dumps(rows, sort_keys=True).encode()).hexdigest()
    assert digest == "055c537af731c43f642e4a2687423251337ab29399cb99500270c78a1d791ae7"


def test_a_sound_stack_passes_every_case(frozen, monkeypatch):
    monkeypatch.setattr(Protocol, "freeze", lambda self: frozen)  # spares the seconds of doing it again
    ran = qualify("check", "oq", "--device", "cpu", "--json")
    assert not_passed(ran) == []
    assert ran.status == 0
    assert len(ran.json["tests"]) > 5900
    assert all(case["reason"] for case in ran.json["not_applicable"])


@pytest.mark.slow
def test_a_failure_says_where_and_by_how_much_and_its_command_repeats_it(tmp_path):
    (tmp_path / "my protocol.yaml").write_text(PROTOCOL)
    faulty = {"cwd": tmp_path, "env": faults.stack(tmp_path / "site", "vector_tail_is_stale"), "expect": 1}
    out = qualify("check", "my protocol.yaml", "--device", "cpu", **faulty).out
    assert "FAIL  T-1/silu-fp32-1xn-bound" in out
    assert "n = 15, F.silu, contiguous: output 1 at [0, 14] is 0.0, not " in out
    assert "1 of 15 elements are wrong" in out
    assert "(1 fail, 1 pass)" in out
    program, *words = shlex.split(out.partition("repeat:")[2].splitlines()[0])
    again = qualify(*words, **faulty).out
    assert program == "qualify"
    assert again == out.replace(", 1 pass", "")


RAISES = """\
def backward(gradient, x):
    if x.shape == (1, 5):
        raise RuntimeError("no such kernel")
    return gradient * x.sigmoid() * (1 + x * (1 - x.sigmoid()))

library.impl("silu_backward", backward, "CPU")
"""


def test_a_gradient_that_raises_fails_as_a_gradient_and_hides_no_other_call(tmp_path):
    """Otherwise it would block a workload that computes no gradient."""
    test = {"type": "variations", "kernel": "silu", "shape": "3x5", "vary": "single", "gradients": True}
    results = run(tmp_path, {"T": test}, env=faulty_stack(tmp_path, RAISES))
    assert_result(*results.of("T"), "fail", "With shape 1x5", "missing, since torch raised “no such kernel”")
    [observed] = results.observed.steps.values()
    assert {part for _, part in observed.data["wrong"]} == {"gradient"}
    [case] = Protocol(tmp_path / "protocol.yaml").freeze().cases
    assert observed.data["results"] == case.criterion["results"]


def test_freezing_and_judging_need_no_torch():
    script = (
        "import sys; from validation.suite.protocol_file import Protocol, locate;"
        "Protocol(locate('oq-quick')).freeze(); sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
