"""The shipped protocols on public models, and the comparison with LoadGen on one. These download."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.oq_models.support import ONE_THREAD, assert_pass
from tests.pq.support import BRIEF, run
from validation.suite.protocol_file import Protocol, locate

NAMES = ("pq-vision", "pq-text", "pq-generation")
SIDE_BY_SIDE = """
import sys, numpy as np
sys.path.insert(0, "protocols/pq")
import vision
from benchmarks.pq_drivers import agree, side_by_side
from validation.agent.models.data import Samples
from validation.agent.models.source_base import PythonModel
from validation.agent.performance.inference import TimedModel
from validation.agent.performance.quality import Quality

model, data = PythonModel(vision.load(sys.argv[1]).eval(), "cpu"), np.load("protocols/pq/vision.npz")
samples = Samples({"inputs": data["inputs"]}, reference=data["reference"])
found = side_by_side(lambda: TimedModel(model, samples, Quality(samples, ["output_error"])), 4, 7, 2)
print(found)
sys.exit(not all(agree(*sides) for sides in found.values()))
"""


@pytest.mark.parametrize("name", NAMES)
def test_a_shipped_protocol_freezes_without_its_model_and_has_full_windows(name):
    specification = Protocol(locate(name)).freeze()
    assert sum(item.on_target for item in specification.inputs) == 1
    assert all("; 60 s window, in each of 3" in case.expected for case in specification.cases[-1:])


def fetched(name, folder):
    """Runs the commands at the top of the protocol, with `folder` in place of the home folder."""
    text = locate(name).read_text("utf-8").replace("~/", f"{folder}/")
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    for command in re.findall(r"^#   (.*)", text, re.MULTILINE):
        subprocess.run(command.split(), check=True, env=os.environ | {"PATH": path}, capture_output=True)
    return yaml.safe_load(text)["tests"]


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_a_shipped_protocol_passes_on_its_public_model(tmp_path, name):
    shutil.copytree(locate(name).with_name("pq"), tmp_path / "pq")
    results = run(tmp_path, {test.pop("id"): test | BRIEF for test in fetched(name, tmp_path)})
    assert_pass(*results.values())
    assert results.charts("PQ-001")


@pytest.mark.slow
def test_results_on_resnet_50_agree_with_loadgen(tmp_path):
    fetched("pq-vision", tmp_path)
    command = [sys.executable, "-B", "-c", SIDE_BY_SIDE, tmp_path / "qualify-models" / "resnet-50"]
    done = subprocess.run(
        command, cwd=Path(__file__).parents[2], env=os.environ | ONE_THREAD, capture_output=True, text=True
    )
    print(done.stdout)
    assert done.returncode == 0, done.stdout + done.stderr[-2000:]
