"""What a read finds now, as the value of its fact."""

from __future__ import annotations

import hashlib
import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path

from ...portable.fact_names import (
    ABSENT,
    CALLS,
    LISTED,
    READ,
    SOUGHT,
    UNREADABLE,
    path_in,
)
from ...portable.files import digests_of
from ..probes.integrity import listed

ENVIRONMENT = "{env}"  # the target's virtual or conda environment, wherever that lies
# What editors, file managers and logging leave in a folder.
_DEBRIS = re.compile(
    r"~$|^~\$|^\.?#|^\..*\.sw.$|^\.nfs|\.te?mp$|\.log([.-][\w.-]+)?$"
    r"|^(\.DS_Store|Thumbs\.db|__pycache__|\.ipynb_checkpoints|\.git)$"
)
_WORKSPACE = re.compile(
    r"\.(qualify|git\w+|schemas)|records|drafts|gate|protocols|references|templates"
    r"|system\.yaml|requirements\.\w+|change-rules\.yaml"
)
_SECRET_FILE = re.compile(
    r"/\.(ssh|gnupg|aws|kube)/|/secrets/|/(\.netrc|\.pgpass|\.env)$|\.key$"
    r"|/[^/]*(secret|passw|credential|(?<![a-z])(api.?key|token)(?![a-z]))[^/]*$",
    re.IGNORECASE,
)


def short(text: str) -> str:
    """Sixteen bits show nearly every change, and are too few to guess a secret from."""
    return "#" + hashlib.sha256(os.fsencode(text)).hexdigest()[:4]


class PathNames:
    """Paths in the environment and in the workspace are named from there, so that either can be moved."""

    def __init__(self, root: str) -> None:
        self.roots = {root: "", os.path.realpath(root): ""} if root else {}
        self._starts = dict(self.roots)
        if sys.prefix != sys.base_prefix or Path(sys.prefix, "conda-meta").is_dir():
            own = dict.fromkeys((sys.prefix, os.path.realpath(sys.prefix)), f"{ENVIRONMENT}/")
            self._starts = dict(sorted({**own, **self.roots}.items(), key=lambda pair: -len(pair[0])))

    def name(self, path: str) -> str:
        for start, word in self._starts.items():
            if f"{path}/".startswith(f"{start}/"):
                path = f"{word}{path[len(start) + 1 :]}".rstrip("/") or "."
                break
        # Records hold whole characters only.
        return re.sub("[\udc80-\udcff\n]", lambda odd: f"\\x{ord(odd[0]) & 0xFF:02x}", path)

    def path(self, name: str) -> str:
        name = re.sub(r"\\x([89a-f][0-9a-f]|0a)", lambda odd: os.fsdecode(bytes.fromhex(odd[1])), name)
        if name.startswith(ENVIRONMENT):
            return sys.prefix + name[len(ENVIRONMENT) :]
        return os.path.normpath(os.path.join(next(iter(self.roots), "/"), name))

    def _entries(self, folder: str) -> list[str]:
        """Less the workspace, which changes with every signature."""
        names = (name for name in os.listdir(folder) if not _DEBRIS.search(name))
        ways = tuple(f"{root}/" for root in self.roots)
        kept = (
            name
            for name in names
            if not (folder in self.roots and _WORKSPACE.fullmatch(name)) and f"{folder}/{name}/" not in ways
        )
        return listed([name.encode(errors="backslashreplace").decode() for name in kept])

    def _state(self, fact: str, path: str) -> str | list[str]:
        if fact.startswith(CALLS):
            return "called"
        if fact.startswith(SOUGHT):
            return "a folder" if os.path.isdir(path) else "a file" if os.path.exists(path) else ABSENT
        if fact.startswith(LISTED):
            return self._entries(path)
        if not os.path.islink(path):
            return "no link"
        return f"a link to {self.name(os.readlink(path))}"

    def states(self, facts: Iterable[str]) -> dict[str, str | list[str]]:
        paths = {fact: self.path(path_in(fact)) for fact in facts}
        digests = digests_of(path for fact, path in paths.items() if fact.startswith(READ))
        by_fact: dict[str, str | list[str]] = {}
        for fact, path in paths.items():
            try:
                state = digests[path] if fact.startswith(READ) else self._state(fact, path)
                if isinstance(state, OSError):
                    raise state
                secret = (
                    fact.startswith(READ) and _SECRET_FILE.search(path) and os.path.getsize(path) < 1 << 14
                )
                by_fact[fact] = short(str(state)) if secret else state
            except OSError as cause:
                gone = isinstance(cause, (FileNotFoundError, NotADirectoryError))
                by_fact[fact] = ABSENT if gone else UNREADABLE
        return by_fact
