"""How many wrong kernels the library's oq catches. docs/benchmarks.md publishes these counts."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.oq_kernels import faults
from tests.oq_models.support import ONE_THREAD
from tests.support.command import qualify

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/benchmarks.md").read_text()


def campaign(*words):
    command = [sys.executable, "-m", "tests.oq_kernels.campaign", *words]
    done = subprocess.run(command, cwd=ROOT, env=os.environ | ONE_THREAD, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return {row["fault"]: row for row in map(json.loads, done.stdout.splitlines())}


@pytest.fixture(scope="module")
def written():
    return campaign("written")


@pytest.mark.parametrize("name", faults.FAULTS)
def test_a_written_fault_is_caught_and_located(written, name):
    assert written[name]["caught_by"], written[name]
    assert written[name]["detail"]
    # The variations are tried last, so these faults pass every other case.
    assert written[name]["detail"].startswith("With ") == (faults.FAULTS[name].kind == "variation")


def test_the_published_count_is_the_sets_size():
    assert f"| {len(faults.FAULTS)} of {len(faults.FAULTS)} |" in PAGE


@pytest.mark.slow
def test_faults_drawn_at_random_are_caught_as_published():
    caught = sum(bool(row["caught_by"]) for row in campaign("drawn", "2", "400").values())
    published = int(PAGE.partition("seed 2")[2].partition(" of 400")[0].rpartition(" ")[2])
    assert caught >= published - 4  # another CPU takes other paths through torch


@pytest.mark.slow
def test_the_command_fails_a_target_that_starts_with_a_rare_fault(tmp_path):
    env = faults.stack(tmp_path, "one_bit_in_5000_products")
    tests = qualify("check", "oq", "--device", "cpu", "--json", env=env, expect=1).json["tests"]
    assert any("calls gave another result" in test["actual"] for test in tests)
    assert not [test for test in tests if test["verdict"] == "inconclusive"]
