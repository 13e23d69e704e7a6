"""People, offline signing, the audit trail and privacy, as users meet them."""

import csv
import json
import re
import signal
import socket
import subprocess
import time
from base64 import b64decode
from pathlib import Path

import jsonschema
import pytest

from tests.records.test_signing import REPORT
from tests.support.command import COMMAND, qualify
from tests.support.lab import ENGINEER, PASSPHRASE, QA, git
from tests.support.office import text_of
from validation.schema.results import Observations

ROOT = Path(__file__).parents[2]
SLOW = """\
id: OQ-001
kind: oq
title: Slow
tests:
  - {id: A, verifies: URS-01, type: python, check: {entry: 'checks.py:quick'}, expected: It holds}
  - {id: B, verifies: URS-01, type: python, check: {entry: 'checks.py:%s'}, expected: It holds}
"""
CHECKS = """\
import os, pathlib, time
def quick():
    return True
def slow():
    pathlib.Path(os.environ["REACHED"]).touch()
    time.sleep(600)
def prying():
    print("Patient 4711")
    return True, str(any("horse" in v for v in os.environ.values()))
"""


def with_checks(lab, second):
    (lab.root / "protocols/oq.yaml").write_text(SLOW % second)
    (lab.root / "protocols/checks.py").write_text(CHECKS)
    lab.sign_all()


def test_a_reviewer_enrols_reads_and_signs_without_git_or_workspace(at, tmp_path):
    lab, laptop = at("founded"), tmp_path / "laptop"
    laptop.mkdir()
    (laptop / "secret").write_text("the reviewer's own\n")
    away = {"env": {"QUALIFY_HOME": laptop / "home", "HOME": laptop, "PATH": ""}, "cwd": laptop, "expect": 0}

    def round_trip(name, *words):
        qualify("-C", lab.root, "request", laptop / name, expect=0)
        reply = qualify(*words, "--request", name, "--passphrase-file", "secret", "--json", **away).json[
            "reply"
        ]
        qualify("-C", lab.root, "import", laptop / reply, expect=0)
        return laptop / reply

    round_trip("enrol.zip", "people", "enrol", QA, "--role", "qa")
    lab.sign(ENGINEER)
    reply = round_trip("sign.zip", "sign", "--pending", "--as", QA)
    assert lab.view.approved("IQ-001")
    assert lab.findings() == set()
    assert "already hold" in qualify("-C", lab.root, "import", reply, expect=0).out
    lab.run()
    lab.sign(ENGINEER)
    qualify("-C", lab.root, "request", laptop / "read.zip", expect=0)
    [waiting] = qualify("pending", "--request", "read.zip", "--json", **away).json["pending"]
    assert "Outcome: PASS" in text_of(laptop / waiting["file"])
    # The key never left the laptop.
    here = "-C", lab.root, "sign", "--pending", "--as", QA, "--passphrase-file", laptop / "secret"
    assert "not on this machine" in qualify(*here, expect=2).err


def test_the_trail_has_failed_attempts_dry_runs_and_a_passphrase_change(at, tmp_path, monkeypatch):
    monkeypatch.setenv("QUALIFY_HOME", str(tmp_path / "home"))
    lab = at("approved")
    old, inside = lab.credentials(ENGINEER), ("-C", lab.root)
    (tmp_path / "new").write_text("another passphrase")
    qualify(*inside, "people", "passphrase", *old, "--new-passphrase-file", tmp_path / "new", expect=0)
    assert "passphrase is wrong" in qualify(*inside, "run", *old, expect=2).err
    qualify(*inside, "check", "IQ-001", expect=0)
    qualify(*inside, "run", "--as", ENGINEER, "--passphrase-file", tmp_path / "new", expect=0)
    lab.sign(ENGINEER, comment="=1+1")
    lab.sign(QA)
    assert "1 logged" in text_of(lab.files(f"documents/{REPORT}*")[0])

    def logged(*filters):
        return qualify(*inside, "log", *filters, "--json", expect=0).json["entries"]

    kinds = ("--type", "noticed", "--type", "passphrase_changed")
    assert sorted(line["what"][:19] for line in logged(*kinds)) == [
        "changed their passp",
        "recorded a dry run ",
        "recorded a failed s",
    ]
    [approval] = logged("--who", QA.lower(), "--item", "IQ-001", "--type", "signed")
    assert (approval["old"], approval["new"]) == ("authored", "approved")
    assert logged("--until", "2001-01-01") == []
    qualify(*inside, "log", "--out", tmp_path / "trail.csv", expect=0)
    rows = list(csv.DictReader((tmp_path / "trail.csv").read_text("utf-8-sig").splitlines()))
    assert len(rows) == len(lab.files("entries/*/*"))
    assert "'=1+1" in [row["why"] for row in rows]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_an_interrupted_run_is_aborted_with_what_it_had_measured(at, tmp_path, monkeypatch, how):
    lab = at("approved")
    with_checks(lab, "slow")
    monkeypatch.setenv("REACHED", str(tmp_path / "reached"))
    words = [*COMMAND, "-C", lab.root, "run", "OQ-001", *lab.credentials(ENGINEER)]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as process:
        while not (tmp_path / "reached").exists() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(how)
        assert "Traceback" not in process.stderr.read()
    assert lab.problems() == ""
    assert "aborted" in qualify("-C", lab.root, "log", "--type", "run_ended").out
    lab.run("IQ-001")
    [ending] = lab.view.last_run("OQ-001", "main").endings
    assert ending.event.outcome == "aborted"
    [seen] = lab.workspace.records().parsed(ending.entry, "observations", Observations).steps.values()
    assert seen.data["passed"] is True


def test_nothing_sensitive_reaches_the_workspace_or_git(at, tmp_path, bare):
    lab = at("approved")
    with (lab.root / "system.yaml").open("a") as file:
        file.write("privacy: {store: ../store, pseudonyms: true}\n")
    with_checks(lab, "prying")
    ran = qualify("-C", lab.root, "run", *lab.credentials(ENGINEER), "--json", expect=0)
    assert ran.json["tests"][-1]["actual"] == "False"
    lab.summarise()
    lab.sign_all()
    records = [b64decode(json.loads(p.read_bytes())["payload"]) for p in lab.files("entries/*/*")]
    records += [path.read_bytes() for path in lab.files("evidence/*/*")]
    records += [text_of(path).encode() for path in lab.files("documents/*")]
    kept = [path.read_bytes() for path in lab.root.rglob("*") if path.is_file()]
    kept += [git(lab.root, "log", "--all", "--format=%B%an%ae").encode()]
    for private in (PASSPHRASE, "PRIVATE KEY"):
        assert not any(private.encode() in data for data in records + kept)
    host = socket.gethostname()
    for identifying in (f'"{host}"', f"on host {host}", str(bare.parents[1]), '"Patient 4711\\n"'):
        assert not any(identifying.encode() in data for data in records)
    assert any(b"Patient 4711" in path.read_bytes() for path in (tmp_path / "store").glob("evidence/*/*"))
    assert qualify("-C", lab.root, "status", "--json", expect=0).json["state"] == "qualified"
    (tmp_path / "store").rename(tmp_path / "away")
    assert lab.findings() == {"held_elsewhere"}
    assert lab.findings(store=tmp_path / "away") == set()
    assert "pseudonym.key is missing" in qualify("-C", lab.root, "status", expect=2).err


def test_every_record_follows_the_published_schemas(stages, tmp_path):
    qualify("schemas", tmp_path, expect=0)
    schemas = {path.name.partition(".")[0]: json.loads(path.read_text()) for path in tmp_path.iterdir()}
    lab, checked = stages["qualified"], set()
    for path in lab.files("entries/*/*"):
        jsonschema.validate(envelope := json.loads(path.read_bytes()), schemas["entry"])
        jsonschema.validate(statement := json.loads(b64decode(envelope["payload"])), schemas["statement"])
        for subject in statement["subject"]:
            if (role := subject["name"].removeprefix("evidence/")) in schemas:
                [evidence] = lab.files(f"evidence/*/{subject['digest']['sha256']}")
                jsonschema.validate(json.loads(evidence.read_bytes()), schemas[role])
                checked.add(role)
    assert checked >= {"specification", "inventory", "observations", "results", "requirements"}
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(statement | {"predicateType": "other"}, schemas["statement"])


@pytest.mark.needs("openssl", "jq")
def test_the_recipe_checks_an_entry_with_standard_tools(at, tmp_path):
    lab = at("qualified")
    [recipe] = re.findall(r"```sh\n(set -e\n.*?)```", (ROOT / "docs/format.md").read_text(), re.DOTALL)
    (tmp_path / "root.pem").write_text(qualify("-C", lab.root, "root").out)
    (tmp_path / "records").symlink_to(lab.root / "records")

    def checked(entry):
        return subprocess.run(
            ["bash", "-c", recipe, "recipe", entry], cwd=tmp_path, capture_output=True, text=True
        )

    for entry in (lab.files("entries/*/*run-ended*")[0], lab.files("entries/*/*signed*")[-1]):
        assert "Verified OK" in (done := checked(entry)).stdout
        assert done.returncode == 0, done.stderr
    forged = tmp_path / "forged.json"
    other = json.loads(lab.files("entries/*/*signed*")[-2].read_text())
    forged.write_text(json.dumps(json.loads(entry.read_text()) | {"payload": other["payload"]}))
    assert checked(forged).returncode != 0
