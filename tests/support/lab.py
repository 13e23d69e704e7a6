"""A small real workspace for tests of the records. Its target has no torch, which makes it quick."""

import functools
import shutil
import subprocess
import sys
from pathlib import Path
from unittest import mock

from cryptography.hazmat.primitives.asymmetric import rsa

from validation.ledger.admission import Ledger
from validation.ledger.transaction import Actor
from validation.schema.progress import Progress
from validation.storage import keys
from validation.verifier.anchors import Anchors
from validation.verifier.verify import verify
from validation.workflow.fleet.summary import summarise
from validation.workflow.runs import formal_run
from validation.workflow.signing import people
from validation.workflow.signing.pending import named_for, pending_for
from validation.workflow.signing.sign_items import sign
from validation.workflow.workspace import Workspace

ENGINEER, QA = "Test Engineer", "Test QA"
PASSPHRASE = "correct horse"
SYSTEM = """\
name: Test system
description: A bare interpreter.
intended_use: Tests.
risk: low
targets:
  main: {{python: {python}, device: cpu}}
"""
REQUIREMENTS = "requirements:\n  - {id: URS-01, text: Python is recent.}\n"
PROTOCOL = """\
id: {id}
kind: iq
title: Interpreter
tests:
  - {{id: T-1, verifies: URS-01, fact: python.version, expect: "{expect}"}}
  - {{id: T-2, verifies: URS-01, fact: env.OMP_NUM_THREADS, expect: [absent, "1", "2"]}}
"""


@functools.cache
def private_key(label):
    return rsa.generate_private_key(65537, 2048)


@functools.cache
def locked_key(label):
    return keys.OwnKey.lock(private_key(label), PASSPHRASE)


def actor(name, key=None):
    return Actor(name, keys.in_memory(private_key(key or name)))


def git(folder, *words, check=True):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    done = subprocess.run(["git", *identity, "-C", folder, *map(str, words)], capture_output=True, text=True)
    assert not check or done.returncode == 0, done.stderr + done.stdout
    return done.stdout


class Warnings(Progress):
    def __init__(self):
        self.said = []

    def warn(self, text):
        self.said.append(text)


class Lab:
    def __init__(self, root):
        self.root = Path(root)
        self.warnings = Warnings()

    @classmethod
    def create(cls, root, python=sys.executable):
        lab = cls(root)
        (lab.root / "protocols").mkdir(parents=True)
        (lab.root / "system.yaml").write_text(SYSTEM.format(python=python))
        (lab.root / "requirements.yaml").write_text(REQUIREMENTS)
        (lab.root / ".gitattributes").write_text("/records/** -text\n")
        (lab.root / ".gitignore").write_text("/drafts/\n")
        lab.write_protocol()
        lab.workspace.git.create()
        git(root, "add", ".")
        git(root, "commit", "-m", "Draft")
        return lab

    def copy(self, root):
        shutil.copytree(self.root, root, symlinks=True)
        return Lab(root)

    def clone(self, root, *options):
        git(self.root, "clone", "--config", "pull.rebase=false", *options, self.root, root)
        return Lab(root)

    def pull(self, other):
        git(self.root, "pull", "--no-edit", other.root, "main")

    @property
    def workspace(self):
        """A new one each time, as each command has."""
        return Workspace(self.root, self.warnings)

    @property
    def view(self):
        return self.workspace.records().view

    def write_protocol(self, id="IQ-001", expect=">=3.9"):
        (self.root / "protocols" / f"{id}.yaml").write_text(PROTOCOL.format(id=id, expect=expect))

    def found(self, *roles):
        people.found(self.workspace, actor(ENGINEER), actor("Recovery key").key, roles)

    def request(self, name, *roles, key=None):
        return people.request_key(self.workspace, actor(name, key), roles)

    def enrol(self, name, *roles, by=(ENGINEER,)):
        self.request(name, *roles)
        for signer in by:
            self.sign(signer, name)

    def tasks(self, name, *items, alone=False):
        records = self.workspace.records()
        person = records.ledger.signer(records.view, name)
        if items:
            return named_for(self.workspace, person, items, alone=alone)
        return pending_for(self.workspace, person, alone=alone)

    def sign(self, name, *items, alone=False, key=None, **options):
        return sign(self.workspace, actor(name, key), self.tasks(name, *items, alone=alone), **options)

    def sign_all(self):
        return self.sign(ENGINEER) + self.sign(QA)

    def run(self, *protocols, name=ENGINEER):
        workspace = self.workspace
        return formal_run.run(workspace, actor(name), formal_run.prepare(workspace, protocols))

    def summarise(self, name=ENGINEER):
        return summarise(self.workspace, actor(name), "Fit for the tests.")

    def append(self, name, event, attached=None, key=None):
        with self.workspace.writing() as transaction:
            return transaction.append(actor(name, key), event, attached)

    def forge(self, name, event, attached=None, key=None):
        """Append as a doctored tool would: with a real signature, and without the rules."""

        def admit(ledger, entry):
            node = ledger.place(entry)
            ledger.state.graph.add(node)
            return node

        with (
            mock.patch.object(Ledger, "admit", admit),
            mock.patch("validation.workflow.workspace.headline", return_value="Forged"),
        ):
            return self.append(name, event, attached, key)

    def verify(self, **anchors):
        return verify(self.root, Anchors(**anchors))

    def problems(self, **anchors):
        return "\n".join(map(str, self.verify(**anchors).problems))

    def findings(self, **anchors):
        found = self.verify(**anchors)
        assert found.problems == []
        return {finding.kind for finding in found.findings} - {"root_not_pinned", "end_unknown"}

    def files(self, pattern):
        return sorted(path for path in (self.root / "records").glob(pattern) if path.is_file())

    def credentials(self, name):
        """The options with which `name` signs through the command."""
        path = keys.key_path(actor(name).key.public)
        if not path.exists():
            keys.save(path, locked_key(name))
        (self.root.parent / "passphrase").write_text(PASSPHRASE + "\n")
        return ["--as", name, "--passphrase-file", self.root.parent / "passphrase"]
