"""How packages and reads are named as facts."""

from __future__ import annotations

import hashlib
import os
import re


def package_name(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


READ, LISTED, LINK, SOUGHT, CALLS = FAMILIES = ("read.", "listed.", "link.", "sought.", "calls.")

ABSENT, UNREADABLE, UNSTEADY = "absent", "unreadable", "changed while it was read"


def unnamed(path: str) -> str:
    """For a path that is only compared, and that a workload may have named after a sample."""
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:12]


def path_in(fact: str) -> str:
    return fact.partition(".")[2]
