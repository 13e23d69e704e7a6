import json
import os
import shutil

import pytest

from tests.iq.support import write
from tests.support import nvml
from tests.support.command import qualify
from tests.support.lab import QA, Lab, git
from validation.iq.cyclonedx import bill_of_materials
from validation.schema.facts import Fact


def invalid(bill):
    # Imported late, so that the GPU tests can be collected where only they are run.
    from cyclonedx.schema import SchemaVersion
    from cyclonedx.validation.json import JsonStrictValidator

    return JsonStrictValidator(SchemaVersion.V1_6).validate_str(json.dumps(bill))


def test_save_show_and_diff(environment, tmp_path):
    environment.install("lab", "1.0", {"lab.py": ""})
    write(tmp_path, {"p.yaml": "probes:\n  site:\n    room: {command: echo B12}\n"})
    live = ("inventory", "--python", environment.python, "--protocol", "p.yaml")
    printed = qualify(*live, "--json", "--save", "a.json", cwd=tmp_path, expect=0).json
    assert (printed["facts"]["package.lab"], printed["facts"]["site.room"]) == ("1.0", "B12")
    assert printed["facts"]["torch.version"] is None
    assert "lacks torch" in printed["details"]["torch.version"]["reason"]
    assert qualify("inventory", "--from", "a.json", "site", cwd=tmp_path, expect=0).out == "site.room  B12\n"
    qualify("inventory", "--from", "a.json", "--diff", "a.json", cwd=tmp_path, expect=0)
    shutil.rmtree(environment.site / "lab-1.0.dist-info")
    environment.install("lab", "1.1", {"lab.py": ""})
    differing = qualify(*live, "--diff", "a.json", "--save", "b.json", cwd=tmp_path, expect=1)
    assert "package.lab: 1.0 -> 1.1" in differing.out
    stored = qualify(
        "inventory", "package", "--from", "b.json", "--diff", "a.json", "--json", cwd=tmp_path, expect=1
    )
    assert stored.json["changes"] == [
        {"fact": "package.lab", "before": "1.0", "after": "1.1", "note": "changed"}
    ]
    unasked = qualify(*live[:3], "--no-hashing", "--diff", "b.json", "--json", cwd=tmp_path, expect=0).json
    assert unasked["changes"] == [] and {"site.room", "files.lab"} <= unasked["not_compared"].keys()


def test_a_workspace_s_pseudonyms_apply_so_that_a_run_compares(bare, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", f"{os.environ.get('PYTHONPATH', '')}:/home/someone/code".lstrip(":"))
    lab = Lab.create(tmp_path / "lab", bare)
    with (lab.root / "system.yaml").open("a") as system:
        system.write(f"privacy: {{store: {tmp_path / 'store'}, pseudonyms: true}}\n")
    (tmp_path / "store").mkdir()
    git(lab.root, "commit", "-am", "Use pseudonyms")
    lab.found()
    lab.enrol(QA, "qa")
    lab.sign_all()
    lab.run()
    label = lab.view.label(next(iter(lab.view.state.runs.values())))
    plain, masked = tmp_path / "plain.json", tmp_path / "masked.json"
    same = {"changes": [], "not_compared": {}}
    assert qualify("-C", lab.root, "inventory", "--diff", label, "--save", masked, "--json").json == same
    assert json.loads(masked.read_text())["facts"]["python.prefix"].startswith("pseudonym-")
    assert str(bare.parent.parent) not in masked.read_text()
    outside = qualify(
        "inventory", "--python", bare, "--save", plain, "--diff", masked, "--json", cwd=tmp_path
    )
    assert outside.json["changes"] == [] and "env.PYTHONPATH" in outside.json["not_compared"]
    assert json.loads(plain.read_text())["facts"]["host.name"] == os.uname().nodename
    assert qualify("-C", lab.root, "inventory", "--from", plain, "--diff", label, "--json").json == same


def test_bad_input_and_an_unreachable_target(tmp_path):
    write(tmp_path, {"other.json": '{"facts": []}'})
    assert (
        "other.json is not a saved inventory"
        in qualify("inventory", "--diff", "other.json", cwd=tmp_path, expect=2).err
    )
    assert "Cannot read gone.json" in qualify("inventory", "--from", "gone.json", cwd=tmp_path, expect=2).err
    assert "gave no inventory" in qualify("inventory", "--python", "/bin/false", cwd=tmp_path, expect=3).err


@pytest.mark.needs("cc")
def test_the_bill_of_a_gpu_node_validates_and_identifies_nothing(environment, tmp_path):
    env = nvml.build(tmp_path, gpus=2)
    qualify(
        "inventory", "--python", environment.python, "--cyclonedx", tmp_path / "bom.json", env=env, expect=0
    )
    text = (tmp_path / "bom.json").read_text()
    bill = json.loads(text)
    assert invalid(bill) is None
    parts = {part["bom-ref"]: part for part in bill["components"]}
    assert (parts["gpu.1.vbios"]["version"], parts["nvidia.driver"]["type"]) == (
        "96.00.A5.00.1A",
        "device-driver",
    )
    assert "1650000000001" not in text and "GPU-0000" not in text and str(tmp_path) not in text
    bill["components"][0]["type"] = "gadget"
    assert invalid(bill) is not None


def test_the_bill_of_the_real_stack_validates(real_facts):
    from packageurl import PackageURL

    more = {
        "rpm.kernel": ["5.14.0-1.el9", "1:5.14.0-2.el9"],
        "conda.libblas": "3.9.0=20_mkl",
        "container.digest": "sha256:" + "a" * 64,
        "artifact.model": "b" * 64,
    }
    # The schema's test for duplicates is quadratic, so most system packages are left out.
    facts = {name: fact for name, fact in real_facts.items() if name[:5] != "dpkg." or "libstdc" in name}
    bill = bill_of_materials(facts | {name: Fact(value=value, source="test") for name, value in more.items()})
    assert invalid(bill) is None
    urls = {
        part["bom-ref"]: PackageURL.from_string(part["purl"]) for part in bill["components"] if "purl" in part
    }
    assert (urls["package.torch"].type, urls["package.torch"].version) == (
        "pypi",
        real_facts["package.torch"].value,
    )
    assert urls["conda.libblas"].qualifiers == {"build": "20_mkl"}
    assert urls["rpm.kernel@1:5.14.0-2.el9"].qualifiers == {"epoch": "1"}
