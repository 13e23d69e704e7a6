"""Small real targets, and probes run against a folder that stands for `/`."""

import base64
import hashlib
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from validation.agent.probes.report import FactReporter
from validation.judging.verdicts import judge
from validation.schema.facts import Inventory, changes
from validation.schema.results import Observations
from validation.schema.system import Target
from validation.suite.protocol_file import Protocol, locate
from validation.target.inventory import take_inventory
from validation.target.session import Session

# Every probe gets this long, so it must suffice for the sound ones on a loaded machine.
IMPATIENT = {"timeout_s": 8}


class Environment:
    """A virtual environment without torch, whose inventory is quick."""

    def __init__(self, folder):
        venv.create(folder, symlinks=True)
        self.folder = Path(folder)
        self.python = str(self.folder / "bin/python")
        self.site = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))

    def install(self, name, version, files, site=None):
        """As an installer would: the files, their RECORD and the metadata."""
        site = site or self.site
        info = f"{name}-{version}.dist-info"
        files = files | {f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"}
        rows = [f"{info}/RECORD,,"]
        for file, text in files.items():
            digest = base64.urlsafe_b64encode(hashlib.sha256(text.encode()).digest()).rstrip(b"=")
            rows.append(f"{file},sha256={digest.decode()},{len(text)}")
        write(site, files | {f"{info}/RECORD": "\r\n".join(rows)})

    def facts(self, probes=None, **target):
        return take(probes, python=self.python, **target)


def take(probes=None, hashing=True, **target):
    session = Session(Target(device="cpu", **target))
    inventory = take_inventory(session, [probes or {}], hashing=hashing)
    assert isinstance(inventory, Inventory), inventory
    return inventory.facts


def write(root, files):
    for name, text in files.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())


def compile_library(path, source):
    path.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", path], input=source, text=True, check=True)
    return path


def readings(probe, *arguments):
    found = {}

    def send(message):
        if "fact" in message:
            found[message["fact"]] = message["reading"]

    path = list(sys.path)
    probe(FactReporter(send), *arguments)
    sys.path[:] = path
    return found


def values(facts):
    return {name: fact["value"] if isinstance(fact, dict) else fact.value for name, fact in facts.items()}


def changed(before, after):
    return {change.fact for change in changes(before, after)}


def sha256(path):
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def judged(protocol, facts):
    specification = Protocol(locate(str(protocol))).freeze()
    return judge(specification, ["cpu"], Inventory(facts=facts), Observations(steps={}))


def verdicts(protocol, facts):
    return {result.id: result.verdict for result in judged(protocol, facts).results}
