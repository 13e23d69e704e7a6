import re
from pathlib import Path

import numpy as np
import pytest
import yaml

from tests.oq_models.support import assert_pass, write_protocol
from tests.pq.support import BRIEF, run, write_lines
from validation.pq.metrics import METRICS
from validation.suite.protocol_file import Protocol

DOCS = Path(__file__).parents[2] / "docs"
PAGES = ("pq", "pq-workloads", "pq-energy", "pq-devices")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / f"{page}.md").read_text("utf-8"), re.DOTALL)


def examples(page):
    parsed = map(yaml.safe_load, blocks(page, "yaml"))
    return {
        test.pop("id"): test
        for block in parsed
        for test in (block if isinstance(block, list) else block["tests"])
    }


@pytest.fixture
def folder(tmp_path):
    for code in blocks("pq-workloads", "python"):
        (tmp_path / code.split()[1]).write_text(code)
    (tmp_path / "model.py").write_text("def load():\n    return lambda x: x + 0\n")
    for name, seed in (("train", 0), ("held-out", 1)):
        x = np.random.default_rng(seed).normal(size=(200, 4))
        np.savez(tmp_path / name, inputs=x, labels=x.argmax(1), reference=x)
    for name in (
        "scans/0001.txt",
        "models/assistant/config.json",
        "prompts.jsonl",
        "reference.json",
        "model.engine",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("normal")
    write_lines(tmp_path / "requests.jsonl", [("0001.txt", "NORMAL")], "file")
    return tmp_path


@pytest.mark.parametrize("page", PAGES)
def test_every_example_can_be_approved(folder, page):
    tests = examples(page)
    assert {case.test for case in Protocol(write_protocol(folder, tests, "pq")).freeze().cases} == set(tests)


def test_the_examples_that_need_no_other_machine_pass(folder):
    tests = examples("pq") | {name: examples("pq-workloads")[name] for name in ("PQ-03", "PQ-04")}
    assert_pass(*run(folder, {name: test | BRIEF for name, test in tests.items()}).values())


def test_every_metric_is_documented():
    text = (DOCS / "pq.md").read_text("utf-8")
    assert [name for name in METRICS if f"`{name}`" not in text] == []
