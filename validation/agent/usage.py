"""What a process was seen to use, so that change control can tell which tests a change reaches."""

from __future__ import annotations

import contextlib
import hashlib
import os
import sys
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from .context import Context
from .files import file_digest, members, path_digest

ABSENT = "absent"
_ELSEWHERE = frozenset(
    ("os.exec", "os.fork", "os.posix_spawn", "os.spawn", "os.system", "socket.connect", "subprocess.Popen")
)
_ONLY_ASK = ("ldconfig", "uname")  # Python and ctypes run these to learn about the machine
_START = (list(sys.meta_path), list(sys.path))
_missed: set[str] = set()
_reached: set[str] = set()


class _Last:
    """Asked only for what no other finder has. Libraries try such imports, and use them if they appear."""

    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> None:
        if path is None:
            _missed.add(name)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event in _ELSEWHERE and not str(arguments[:1]).rstrip("',)").endswith(_ONLY_ASK):
        _reached.add(event)


def watch() -> None:
    sys.meta_path.append(_Last)
    sys.addaudithook(_audit)


def _module(name: str) -> str:
    """The digest of the code that importing `name` would find at start-up. Nothing is imported."""
    for finder in _START[0]:
        spec = None
        with contextlib.suppress(Exception):
            spec = finder.find_spec(name, _START[1] if finder is PathFinder else None)
        if spec:
            folders = map(Path, spec.submodule_search_locations or ())
            files = [f / name for f in folders for name in members(f) if name.endswith((".py", ".so"))]
            files = files or [Path(spec.origin or "")]
            return hashlib.sha256("".join(file_digest(f) for f in files if f.is_file()).encode()).hexdigest()
    return ABSENT


def seen(context: Context) -> dict[str, Any]:
    elsewhere = bool(_reached) or "multiprocessing.popen_spawn_posix" in sys.modules
    missed = set(_missed)
    from .probes import libraries

    modules, mapped = libraries.modules(), libraries.mapped()
    from .probes.integrity import standard_library
    from .probes.loaded import _owners
    from .probes.managers import conda_claims, system_claims

    owners, distributions = _owners(modules, mapped)
    real = {file: os.path.realpath(file) for file in (*modules, *mapped)}
    conda = conda_claims()
    claims = system_claims([path for file, path in real.items() if file not in owners and path not in conda])
    system = {claim.owner for claim in claims.values()}
    system |= {conda[path][0].owner for path in real.values() if path in conda}
    standard = tuple(f"{folder}/" for folder in standard_library())
    # No package manager vouches for an editable install, or for code on PYTHONPATH.
    loose = {
        name.partition(".")[0]
        for file, name in modules.items()
        if file not in owners and real[file] not in conda and real[file] not in claims
        if "-packages/" in real[file] or not real[file].startswith(standard)
        if not real[file].startswith(os.path.realpath(context.scratch)) and not context.holds(file)
    }
    return {
        "packages": sorted({f"package.{name}" for name in distributions} | system),
        "modules": {name: _module(name) for name in sorted(loose | (missed - set(sys.modules)))},
        "elsewhere": elsewhere,
    }


def look(context: Context, modules: list[str], files: list[str]) -> dict[str, Any]:
    def digest(name: str) -> str | None:
        try:
            return path_digest(Path(name).expanduser())
        except OSError:
            return None

    return {"modules": {name: _module(name) for name in modules}, "files": {f: digest(f) for f in files}}
