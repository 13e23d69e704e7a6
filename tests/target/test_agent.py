"""A target that misbehaves gives a named outcome, and costs no other test."""

import shutil
import sys
from pathlib import Path

import pytest

from tests.support.command import qualify
from validation.schema.protocol import Request
from validation.schema.results import Reason
from validation.schema.system import Target
from validation.suite.measure import measure
from validation.target.session import Session, Step

CHECKS = ("prints", "crashes", "exits", "hangs", "litters", "fine")


def protocol(folder, checks):
    shutil.copy(Path(__file__).with_name("own_check.py"), folder)
    tests = "".join(
        f"  - {{id: {name}, type: python, check: {{entry: 'own_check.py:{name}'}}, expected: It holds,"
        f" timeout_s: {2 if name == 'hangs' else 60}}}\n"
        for name in checks
    )
    (folder / "p.yaml").write_text(f"id: P\nkind: oq\ntitle: T\ntests:\n{tests}")
    return folder / "p.yaml"


@pytest.fixture(scope="module")
def misbehaved(tmp_path_factory, bare):
    folder, scratch = tmp_path_factory.mktemp("checks"), tmp_path_factory.mktemp("scratch")
    before = sorted(bare.parents[1].rglob("*"))
    ran = qualify(
        "check", protocol(folder, CHECKS), "--python", bare, "--json", env={"TMPDIR": scratch}, expect=3
    )
    left = [*scratch.iterdir(), *set(bare.parents[1].rglob("*")).difference(before)]
    return ran.json, {test["id"]: test for test in ran.json["tests"]}, left


@pytest.mark.parametrize(
    ("name", "reason", "words"),
    [
        ("crashes", "crashed", "signal 11"),
        ("exits", "raised", "SystemExit"),
        ("hangs", "timed_out", "within 2 s"),
    ],
)
def test_each_mishap_is_named(misbehaved, name, reason, words):
    test = misbehaved[1][name]
    assert (test["verdict"], test["reason"]) == ("inconclusive", reason)
    assert words in test["actual"]


def test_the_other_tests_still_run_and_printing_is_only_a_notice(misbehaved):
    whole, tests, _ = misbehaved
    assert [tests[name]["verdict"] for name in ("prints", "litters", "fine")] == ["pass"] * 3
    assert "Loading weights" in whole["notices"][0]["text"]


def test_nothing_is_left_on_the_target(misbehaved):
    assert misbehaved[2] == []


def test_a_target_without_torch_passes_nothing(bare):
    ran = qualify("check", "oq-quick", "--python", bare, "--json", expect=3)
    assert {test["verdict"] for test in ran.json["tests"]} == {"inconclusive"}
    assert "The target lacks" in ran.json["tests"][0]["actual"]


@pytest.mark.parametrize(
    ("target", "words"),
    [
        ({"python": "/no/such/python"}, "Cannot start /no/such/python"),
        ({"launcher": "sh -c 'echo no allocation >&2; exit 7'"}, "status 7. It said: no allocation"),
        ({"launcher": "sh -c 'exec sleep 600'", "start_timeout_s": 0.5}, "no answer within 0.5 s"),
        ({"setup": "/no/such/script"}, "/no/such/script"),
    ],
)
def test_a_target_that_cannot_start_is_unreachable(target, words):
    seen = list(Session(Target(device="cpu", **target)).run([Step(Request(op="devices:none"))] * 2))
    assert [each.failure for each in seen] == [Reason.UNREACHABLE] * 2
    assert words in seen[0].message


def test_a_targets_own_environment_wins_over_the_callers(tmp_path, bare):
    (tmp_path / "set up.sh").write_text("echo Welcome\nexport MKL_NUM_THREADS=3\n")
    (tmp_path / "system.yaml").write_text(
        "name: N\ndescription: D\nintended_use: U\nrisk: low\ntargets:\n"
        f"  main: {{python: {bare}, device: cpu, env: {{OMP_NUM_THREADS: 2}}, setup: {tmp_path}/set up.sh}}\n"
    )
    facts = qualify("-C", tmp_path, "inventory", "--json", env={"OMP_NUM_THREADS": 7}, expect=0).json["facts"]
    assert (facts["env.OMP_NUM_THREADS"], facts["env.MKL_NUM_THREADS"]) == ("2", "3")


def test_a_repeat_that_fails_fails_the_whole_step():
    request = Request(op="usage:look", args={"files": []}, each=({"modules": ["json"]}, {"modules": 7}))
    session = Session(Target(device="cpu", python=sys.executable))
    [(_, seen)] = measure(session, {"step": Step(request)})
    assert (seen.failure, seen.message[:14]) == (Reason.RAISED, "Process 2 of 2")
    [(_, seen)] = measure(session, {"step": Step(request.model_copy(update={"each": request.each[:1] * 2}))})
    assert len(seen.data["each"]) == 2
    assert seen.data["ran_on"] == []
