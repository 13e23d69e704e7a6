"""Verifying, `status` and signing after ten years of records.

A month is one signed run with its release, and checks to make up 83 entries.
"""

import json
import os
import sys
import tempfile
from base64 import b64decode
from hashlib import sha256
from pathlib import Path
from unittest import mock

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric.padding import PKCS1v15
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from benchmarks.common import QUALIFY, command, compare, medians, peak_megabytes, seconds
from tests.support.environments import bare_python
from tests.support.lab import ENGINEER, QA, Lab, actor, git
from validation.cli import collect_less
from validation.ledger.events import StatusChecked
from validation.verifier.verify import verify
from validation.workflow.records.history import inventory_of_run
from validation.workflow.targets import observe
from validation.workflow.workspace import Workspace

MONTH = 83


def month(lab: Lab, until: int) -> None:
    lab.run()
    lab.summarise()
    lab.sign_all()
    with lab.workspace.writing() as transaction:
        event = StatusChecked(
            target="main", release=transaction.view.release("main").entry.hash, result="matched"
        )
        entries = len(transaction.records.ledger.entries)
        for _ in range(min(until - entries, -entries % MONTH)):
            transaction.append(actor(ENGINEER), event, {"evidence/changes": b'{"changes":[]}'})


def grown(lab: Lab, entries: int) -> None:
    """Through the real workflow. Only the inventory is reused, and Git commits once at the end."""
    inventory, workspace = inventory_of_run(lab.workspace, "RUN-0001"), lab.workspace
    with (
        mock.patch.object(observe, "take_inventory", return_value=inventory),
        mock.patch.object(Workspace, "commit"),
        mock.patch.object(Lab, "workspace", workspace),
    ):
        while len(workspace.records().ledger.entries) < entries:
            month(lab, entries)
    git(lab.root, "add", "records")
    git(lab.root, "commit", "--quiet", "--message", "Years")


def floor(records: Path) -> None:
    """Reads and hashes every file, and checks each entry's signature."""
    keys = {}
    for path in sorted(records.glob("entries/*/*")):
        data = path.read_bytes()
        sha256(data).digest()
        envelope = json.loads(data)
        payload, [signature] = b64decode(envelope["payload"]), envelope["signatures"]
        if b'"chain":["' in payload:
            key = x509.load_der_x509_certificate(
                b64decode(json.loads(payload)["predicate"]["event"]["chain"][0])
            ).public_key()
            keys[sha256(key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)).hexdigest()] = key
        if key := keys.get(signature["keyid"]):  # a request for a key comes before its certificate
            signed = b"DSSEv1 28 application/vnd.in-toto+json %d %b" % (len(payload), payload)
            key.verify(b64decode(signature["sig"]), signed, PKCS1v15(), SHA256())
    for path in (*records.glob("evidence/*/*"), *records.glob("documents/*")):
        sha256(path.read_bytes()).digest()


def everyday(lab: Lab) -> tuple[float, float]:
    status = command([*QUALIFY, "-C", lab.root, "status"])
    status()  # the first command after a pull fills the cache
    signing = []
    for _ in range(3):
        lab.run()
        signing.append(
            seconds(command([*QUALIFY, "-C", lab.root, "sign", "--pending", *lab.credentials(ENGINEER)]))
        )
    return medians(status)[0], sorted(signing)[1]


def main() -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["QUALIFY_HOME"] = f"{scratch}/home"
        lab = Lab.create(Path(scratch, "lab"), bare_python(Path(scratch, "env")))
        lab.found()
        lab.enrol(QA, "qa")
        lab.sign_all()
        month(lab, 100)
        grown(lab, 100)
        young = everyday(lab)
        grown(lab, 10_000)
        old = everyday(lab)
        collect_less()  # as the command does
        assert verify(lab.root).valid
        ours, bare = medians(lambda: verify(lab.root), lambda: floor(lab.root / "records"))
        peak = peak_megabytes([*QUALIFY, "verify", lab.root])
    met = [
        compare("verify", ours, "reading, hashing and signatures", bare, 3),
        compare("verify's memory", peak, "limit", 500, 1, "MB"),
        compare("status at 10,000 entries", old[0], "at 100", young[0], 2),
        compare("sign at 10,000 entries", old[1], "at 100", young[1], 2),
    ]
    return all(met)


if __name__ == "__main__":
    sys.exit(not main())
