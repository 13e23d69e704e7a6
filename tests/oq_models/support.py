"""Runs tests through the real loader, agent and judge, with few launches of the agent."""

import functools
import subprocess
import sys

import pytest
import yaml

from validation.judging.verdicts import judge
from validation.schema.results import Observations
from validation.schema.system import Target
from validation.suite.measure import steps_of
from validation.suite.protocol_file import Protocol
from validation.target.inventory import take_inventory
from validation.target.session import Session, Step

DEVICES = ["cpu", pytest.param("cuda:0", marks=pytest.mark.gpu)]
# Threads that wait for each other crawl on a busy machine.
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def write_protocol(folder, tests, kind="oq"):
    """`tests` maps each id to the rest of its test."""
    listed = [{"id": name, **test} for name, test in tests.items()]
    path = folder / "protocol.yaml"
    path.write_text(yaml.safe_dump({"id": "P-1", "kind": kind, "title": "Test", "tests": listed}))
    return path


@functools.cache
def inventory():
    return take_inventory(Session(Target(device="cpu")), [])


class Run(dict):
    """Results by case id, less any ending that names the kind of device."""

    def __init__(self, path, device="cpu", env=None, shared=True):
        protocol = Protocol(path)
        specification = protocol.freeze()
        target = Target(device=device, env=ONE_THREAD | (env or {}))
        session = Session(target, specification.inputs, protocol.paths(specification.inputs))
        steps = steps_of(specification, inventory().facts, [device])
        plan = [Step(s.request.model_copy(update={"fresh": not shared}), s.device) for s in steps.values()]
        self.observed = Observations(steps=dict(zip(steps, session.run(plan), strict=True)))
        results = judge(specification, [device], inventory(), self.observed).results
        super().__init__({r.id.removesuffix("/cpu").removesuffix("/cuda"): r for r in results})

    def of(self, test):
        found = [result for result in self.values() if result.test == test]
        assert found, test
        return found


def run(folder, tests, device="cpu", env=None, kind="oq"):
    return Run(write_protocol(folder, tests, kind), device, env)


def said(result):
    return f"{result.verdict}: {result.actual} | {result.detail}"


def assert_pass(*results):
    assert results
    others = [f"{result.id} {said(result)}" for result in results if result.verdict != "pass"]
    assert not others, "\n".join(others)


def assert_result(result, verdict, *words):
    assert result.verdict == verdict, said(result)
    assert all(word in said(result) for word in words), said(result)


def prepare(folder, script):
    """Runs a script that saves models, so that the test process itself never imports torch."""
    done = subprocess.run([sys.executable, "-c", script], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]


def faulty_stack(folder, source):
    """The environment of a target whose torch runs `source` as it starts."""
    (folder / "stack").mkdir()
    head = "import torch\nlibrary = torch.library.Library('aten', 'IMPL')\n"
    (folder / "stack" / "sitecustomize.py").write_text(head + source)
    return {"PYTHONPATH": str(folder / "stack")}
