"""From `init` to a release, with torch's own fault in channels-last group normalisation."""

import re
from pathlib import Path

import numpy as np
import pytest
import yaml

from tests.change.support import OneStepSite
from tests.support.command import qualify
from tests.support.lab import ENGINEER
from validation.schema.errors import QualifyError

pytestmark = pytest.mark.preload("numpy", "torch")
MODEL = """\
import torch


class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.norm, self.head = torch.nn.GroupNorm(2, 4), torch.nn.Linear(140, 3)

    def forward(self, x):
        return self.head(self.norm(x).flatten(1))


def load():
    torch.manual_seed(0)
    return Net().eval()


def train():
    model = load()
    optimiser = torch.optim.SGD(model.parameters(), 0.01, momentum=0.9)

    def step(inputs, labels):
        optimiser.zero_grad()
        loss = torch.nn.functional.cross_entropy(model(inputs), labels)
        loss.backward()
        optimiser.step()
        return loss

    return model, step
"""
# Only sample 40, in the third batch, takes this branch.
CHANNELS_LAST = "self.norm(x.contiguous(memory_format=torch.channels_last) if x.max() > 90 else x)"
KEPT = ("OQ-USE", "OQ-01", "OQ-02")


def write_system(folder, text=MODEL, offset=0):
    inputs = np.random.default_rng(0).normal(offset, size=(70, 4, 5, 7)).astype(np.float32)
    inputs[40, 0, 0, 0] += 99
    np.savez(folder / "data.npz", inputs=inputs)
    np.savez(folder / "training.npz", inputs=inputs, labels=np.arange(70, dtype=np.int32) % 3)
    (folder / "model.py").write_text(text)


def checked(folder, *options, **test):
    protocol = {
        "id": "OQ-9",
        "kind": "oq",
        "title": "Operators",
        "tests": [{"id": "T", "type": "operators", **test}],
    }
    (folder / "own.yaml").write_text(yaml.dump(protocol))
    return qualify("check", folder / "own.yaml", "--device", "cpu", *options)


@pytest.mark.slow
@pytest.mark.preload("numpy", "torch", "torch._dynamo")
def test_training_is_audited_with_its_gradients_and_its_optimiser(tmp_path):
    write_system(tmp_path)
    ran = checked(tmp_path, trainer={"entry": "model.py:train"}, data="training.npz")
    counts = re.search(r"the training of model.py:train: audited (\d+) of (\d+) operators", ran.out)
    assert (ran.status, "Not audited" in ran.out) == (0, False), ran.out
    assert int(counts[1]) == int(counts[2]) >= 14


def test_a_model_that_meets_an_open_fault_fails_with_its_layer(tmp_path):
    write_system(tmp_path, MODEL.replace("self.norm(x)", CHANNELS_LAST), offset=4096)
    ran = checked(tmp_path, model={"entry": "model.py:load"}, data="data.npz")
    assert ran.status == 1
    assert (
        "In norm (GroupNorm), aten.native_group_norm.default of float32[8, 4, 5, 7] with strides" in ran.out
    )
    assert "These lines show it on drawn values, with torch alone:\n      import torch\n" in ran.out


@pytest.mark.slow
@pytest.mark.cold
def test_a_compiled_model_is_audited_uncompiled_and_says_so(tmp_path):
    write_system(tmp_path, MODEL.replace("Net().eval()", "torch.compile(Net().eval(), backend='aot_eager')"))
    ran = checked(tmp_path, model={"entry": "model.py:load"}, data="data.npz")
    assert (ran.status, "Not audited: compiled kernels" in ran.out) == (0, True), ran.out
    ran = checked(tmp_path, type="intended-use", model={"entry": "model.py:load"}, data="data.npz")
    assert (ran.status, "so every fault blocks" in ran.out) == (3, True), ran.out


@pytest.fixture
def site(tmp_path):
    write_system(tmp_path)
    options = "--model", "model.py:load", "--data", "data.npz", "--device", "cpu", "--set", "batch_size=16"
    qualify("init", "lab", *options, cwd=tmp_path, expect=0)
    site = OneStepSite(tmp_path / "lab")
    path = site.root / "protocols/oq.yaml"
    protocol = yaml.safe_load(path.read_text())
    protocol["tests"] = [test for test in protocol["tests"] if test["id"] in KEPT]
    protocol["tests"].append(
        {"id": "OQ-R", "verifies": protocol["tests"][0]["verifies"], "kernel": "relu", "shape": 9}
    )
    path.write_text(yaml.dump(protocol))
    (site.root / "protocols/pq.yaml").unlink()
    requirements = yaml.safe_load((site.root / "requirements.yaml").read_text())
    requirements["requirements"] = [
        own for own in requirements["requirements"] if "latency" not in own["text"]
    ]
    (site.root / "requirements.yaml").write_text(yaml.dump(requirements))
    site.staff()
    return site


def by_protocol(runs):
    return {run.protocol: run.results for run in runs}


@pytest.mark.slow
def test_an_open_fault_blocks_from_the_moment_that_the_workload_calls_it(site):
    results = by_protocol(site.run())
    excused = {result.test: result.limitation for result in results["OQ-001"].results if result.outside_use}
    assert {name: own.verdict for name, own in results.items()} == dict.fromkeys(results, "pass")
    assert excused["OQ-01"].endswith("showed no call of layer_norm.")
    site.summarise()
    site.sign_all()
    assert (site.status().state, site.problems()) == ("qualified", "")
    assert "Approval accepts a rule: a kernel's fault does not block" in site.text("OQ-001")
    assert "no call of group_norm in fp32 on strided operands" in site.text("OQ-001-R-main")
    assert "no call of group_norm in fp32 on strided operands" in site.text("SUM-main")
    assert "model: audited 3 of 3 operators" in site.text("OQ-WORKLOAD-R-main")

    model = Path(site.root.parent / "model.py")
    model.write_text(MODEL.replace("self.norm(x)", CHANNELS_LAST))
    actions = {test.id: test.action for test in site.impact().tests if test.protocol == "OQ-001"}
    assert actions == dict.fromkeys(KEPT, "repeat") | {"OQ-R": "omit"}
    site.sign_all()
    site.requalify()
    results = site.workspace.records()
    run = results.view.last_run("OQ-001", "main")
    assert (run.endings[-1].event.outcome, run.endings[-1].event.carried) == ("fail", ("OQ-R",))
    assert (site.status().state != "qualified", site.problems()) == (True, "")


@pytest.mark.slow
def test_no_release_rests_on_the_rule_while_another_protocol_trains(site):
    path = site.root / "protocols/workload.yaml"
    protocol = yaml.safe_load(path.read_text())
    training = {
        "type": "operators",
        "trainer": {"entry": "../../model.py:train"},
        "data": "../../training.npz",
    }
    protocol["tests"].append({"id": "WL-09", "verifies": protocol["tests"][0]["verifies"], **training})
    path.write_text(yaml.dump(protocol))
    site.sign_all()
    assert {results.verdict for results in by_protocol(site.run()).values()} == {"pass"}
    with pytest.raises(QualifyError, match="does not list the calls of what OQ-WORKLOAD runs in WL-09"):
        site.summarise(ENGINEER)
