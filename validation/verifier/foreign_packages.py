"""Other workspaces' packages, which an award keeps as evidence under their own roots."""

from collections.abc import Callable

from validation.ledger.documents.award import PACKAGE_ROLE
from validation.ledger.files import evidence_path
from validation.ledger.graph import LedgerEntry
from validation.ledger.records import Records

# Verifies a package by all the steps, of which recomputing an award is one. Gives its root and records.
OpenPackage = Callable[[bytes, str], tuple[str, Records]]


def kept_in(records: Records, award: LedgerEntry) -> dict[str, bytes]:
    roles = (subject.partition("/")[2] for subject in award.subjects)
    return {
        role.removeprefix(PACKAGE_ROLE): records.evidence(award, role)
        for role in roles
        if role.startswith(PACKAGE_ROLE)
    }


def all_opened(kept: dict[str, bytes], open_package: OpenPackage) -> dict[str, Records]:
    return dict(open_package(data, f"The package of root {root[:16]}") for root, data in kept.items())


def extends(newer: Records | None, older: Records) -> bool:
    """A later award must not rest on a package from which runs were dropped."""
    known = newer.ledger.state.graph.by_hash if newer else {}
    return all(head in known for head in older.ledger.state.graph.heads)


def lacks_observations(package: Records) -> bool:
    held = (entry.subjects.get("elsewhere/observations") for entry in package.ledger.entries)
    return not {evidence_path(digest) for digest in held if digest} <= set(package.files.names("evidence"))
