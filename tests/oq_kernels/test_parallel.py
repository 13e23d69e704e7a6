"""Sharing the library's steps among several agents."""

import pytest

from validation.schema.facts import Fact
from validation.schema.protocol import Request
from validation.schema.system import Target
from validation.suite import measure, parallel
from validation.suite.parallel import shares_of
from validation.target.session import Session, Step

GIB = 1 << 30
HOST = {"cpu.available": 4, "host.memory": 64 * GIB}
GPU = {"gpu.0.compute_mode": "default", "torch.device.0.memory": 80 * GIB}
CRASH_ON_C = """
import os, sys
class Finder:
    def find_spec(name, *more):
        if name == "c":
            os.abort()
sys.meta_path.insert(0, Finder)
"""


def facts(values):
    return {name: Fact(value=value, source="the test") for name, value in values.items()}


def steps(count, device="cpu"):
    return {f"{n}": Step(Request(op="kernels.measure:error_bound"), device) for n in range(count)}


@pytest.mark.parametrize(
    ("count", "device", "values", "agents"),
    [
        (5000, "cpu", HOST, 4),
        (999, "cpu", HOST, 0),
        (5000, "cpu", {}, 0),
        (5000, "cpu", HOST | {"cpu.available": 64}, 8),
        (5000, "cpu", HOST | {"cgroup.cpu_limit": 2.5}, 2),
        (5000, "cpu", HOST | {"cgroup.memory_limit": 6 * GIB}, 0),
        (5000, "cuda:0", HOST | GPU, 4),
        (5000, "cuda:0", HOST | GPU | {"torch.device.0.memory": 8 * GIB}, 2),
        (5000, "cuda:0", HOST | GPU | {"gpu.1.compute_mode": "exclusive process"}, 0),
        (5000, "cuda:0", HOST, 0),
    ],
)
def test_there_are_as_many_agents_as_the_target_has_room_for(count, device, values, agents):
    every = steps(count, device)
    shares = shares_of(every, facts(values))
    assert len(shares) == agents
    assert not shares or sorted(name for share in shares for name in share) == sorted(every)


def test_timed_steps_the_users_code_and_a_gpus_memory_are_not_shared():
    built_in = {"model": {"builtin": "convnet"}}
    others = {
        "timed": Step(Request(op="performance.inference:measure", args=built_in | {"plan": {}}), "cpu"),
        "own": Step(Request(op="models.measure:parity", args={"model": {"entry": "model.py:load"}}), "cpu"),
        "compiled": Step(Request(op="models.measure:parity", args=built_in, fresh=True), "cpu"),
        "gpu memory": Step(Request(op="kernels.memory:patterns"), "cuda:0"),
        "huge": Step(Request(op="kernels.memory:huge"), "cpu"),
        "huge too": Step(Request(op="kernels.memory:huge"), "cpu"),
    }
    shares = shares_of(steps(2000) | others, facts(HOST))
    assert [share.keys() & others.keys() for share in shares] == [{"huge", "huge too"}, set(), set(), set()]


def test_each_agents_answers_reach_their_own_steps_and_a_lost_one_costs_one_step(monkeypatch, bare, tmp_path):
    monkeypatch.setattr(parallel, "STEPS_PER_AGENT", 2)
    monkeypatch.setattr(parallel, "is_built_in", lambda request: True)
    every = {
        name: Step(Request(op="usage:look", args={"modules": [name], "files": []}), None, name)
        for name in "abcdef"
    }
    (tmp_path / "sitecustomize.py").write_text(CRASH_ON_C)
    session = Session(Target(python=str(bare), device="cpu", env={"PYTHONPATH": str(tmp_path)}))
    seen = dict(measure.measure(session, every, facts(HOST | {"cpu.available": 2})))
    assert seen.pop("c").failure == "crashed"
    assert {name: [*seen[name].data["modules"]] for name in seen} == {name: [name] for name in "abdef"}
    assert session.used["b"] == session.used["f"] != []
