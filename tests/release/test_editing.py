import json
import re
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft7Validator

from tests.support.command import qualify
from validation.ledger.policy import default_policy
from validation.schema.shipped import shipped

DOCS = Path(__file__).parents[2] / "docs"
SYSTEM = {
    "name": "N",
    "description": "D",
    "intended_use": "U",
    "risk": "low",
    "targets": {"a": {"device": "cpu"}},
}
PROTOCOL = {"id": "P", "kind": "iq", "title": "T", "tests": [{"id": "T", "fact": "gpu.count", "expect": 1}]}


def load(text):
    return yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))


@pytest.fixture(scope="module")
def mistakes(tmp_path_factory):
    qualify("schemas", folder := tmp_path_factory.mktemp("schemas"), expect=0)

    def mistakes(name, data):
        schema = json.loads((folder / f"{name}-yaml.schema.json").read_text())
        return [error.message for error in Draft7Validator(schema).iter_errors(data)]

    return mistakes


def test_every_shipped_file_is_accepted(mistakes):
    for path in shipped("protocols").glob("*.yaml"):
        assert mistakes("protocol", load(path.read_text())) == [], path
    assert mistakes("change-rules", load((shipped("templates") / "change-rules.yaml").read_text())) == []
    assert mistakes("policy", default_policy().model_dump(mode="json")) == []


def test_the_manuals_examples_are_accepted(mistakes):
    tried = 0
    for page in DOCS.glob("*.md"):
        for data in map(load, re.findall(r"```yaml\n(.*?)```", page.read_text(), re.S)):
            if isinstance(data, list):
                data = {"kind": "oq" if page.name.startswith("oq") else "pq", "tests": data}
            if "kind" in data and "tests" in data:
                assert mistakes("protocol", PROTOCOL | data) == [], page
            elif data.keys() <= {"targets", "documents"}:
                assert mistakes("system", SYSTEM | data) == [], page
            else:
                continue
            tried += 1
    assert tried > 15


@pytest.mark.parametrize(
    ("name", "data", "said"),
    [
        ("system", SYSTEM | {"targets": {"a": {"device": "cpu", "pyton": "x"}}}, "pyton"),
        ("requirements", {"requirements": [{"id": "URS-01"}]}, "text"),
        ("change-rules", {"schedule": {"check_each_day": 1}}, "check_each_day"),
        ("protocol", PROTOCOL | {"tests": [{"id": "T", "fact": "gpu.count", "expects": 1}]}, "expects"),
        ("protocol", PROTOCOL | {"kind": "oq"}, "'kernel' is a required"),
        ("protocol", PROTOCOL | {"tests": [{"id": "T", "type": "precision"}]}, "'kernel' is a required"),
        ("protocol", PROTOCOL | {"tests": [{"id": "T", "type": "precison"}]}, "precison"),
    ],
)
def test_a_mistake_is_marked(mistakes, name, data, said):
    assert said in " ".join(mistakes(name, data))


def test_each_drafted_file_names_a_schema_that_accepts_it(tmp_path):
    (tmp_path / "model.py").write_text("def load():\n    return lambda values: [*map(abs, values)]\n")
    (tmp_path / "data.csv").write_text("x,label\n1,1\n-1,1\n0,0\n2,2\n-2,2\n0,0\n")
    own = ["--model", tmp_path / "model.py:load", "--data", tmp_path / "data.csv"]
    qualify("init", tmp_path / "lab", *own, expect=0)
    files = [*(tmp_path / "lab").rglob("*.yaml")]
    assert len(files) >= 7
    for path in files:
        named = re.match(r"# yaml-language-server: \$schema=(.*)", path.read_text())[1]
        Draft7Validator.check_schema(schema := json.loads((path.parent / named).read_text()))
        Draft7Validator(schema).validate(load(path.read_text()))
