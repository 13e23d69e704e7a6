"""The timed part of `documents`, apart so that a fresh process imports only what the product does."""

import sys
from pathlib import Path

from cryptography.hazmat.primitives.serialization import load_pem_private_key

from validation.ledger.transaction import Actor
from validation.schema.progress import Progress
from validation.storage.keys import in_memory
from validation.workflow.reports.reissue import reissue
from validation.workflow.signing.pending import pending_for
from validation.workflow.signing.sign_items import sign
from validation.workflow.workspace import Workspace


def issue() -> None:
    """Renders, signs twice and commits. The keys have no passphrase, whose stretching is slow on purpose."""
    root, report, *keys = sys.argv[1:]
    workspace = Workspace(Path(root), Progress())
    people = [
        Actor(
            key.name,
            in_memory(load_pem_private_key(key.read_bytes(), None, unsafe_skip_rsa_key_validation=True)),
        )
        for key in map(Path, keys)
    ]
    reissue(workspace, people[0], report, "Benchmark")
    for person in people:
        records = workspace.records()
        [made] = sign(
            workspace, person, pending_for(workspace, records.ledger.signer(records.view, person.name))
        )
    assert made.file
