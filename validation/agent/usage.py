"""What a process was seen to use, so that change control can tell which tests a change reaches."""

from __future__ import annotations

import contextlib
import hashlib
import sys
from collections.abc import Collection
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from ..portable.fact_names import ABSENT, CALLS, UNSTEADY, path_in
from ..portable.files import file_digest, file_digests, members
from .context import Context
from .entry import FINDERS, PATH
from .probes import libraries
from .watching import environment, hooks, sorted_reads
from .watching.states import PathNames, short


def _module(name: str) -> str:
    """The digest of the code that importing `name` would find at start-up. Nothing is imported."""
    for finder in FINDERS:
        spec = None
        with contextlib.suppress(Exception):
            spec = finder.find_spec(name, PATH if finder is PathFinder else None)
        if spec:
            folders = map(Path, spec.submodule_search_locations or ())
            files = [f / name for f in folders for name in members(f) if name.endswith((".py", ".so"))]
            files = files or [Path(spec.origin or "")]
            return hashlib.sha256("".join(file_digest(f) for f in files if f.is_file()).encode()).hexdigest()
    return ABSENT


def _loose(context: Context) -> set[str]:
    """The modules that no package owns, such as an editable install's, and those that were not found."""
    used = sorted_reads.sort(context)
    places, files = PathNames(context.root), {path_in(fact) for fact in used.own | used.system}
    loose = {
        name.partition(".")[0] for file, name in libraries.modules().items() if places.name(file) in files
    }
    on_the_path = {name for name in loose if _module(name) != ABSENT}
    return on_the_path | (used.names[hooks.MISSED] - set(sys.modules) - {"sitecustomize", "usercustomize"})


def reads(context: Context) -> dict[str, Any]:
    """What a workload's approved list is held against."""
    used = sorted_reads.sort(context)
    states = PathNames(context.root).states(used.own) | dict.fromkeys(used.unsteady & used.own, UNSTEADY)
    return {
        "own": dict(sorted(states.items())),
        "packages": sorted(used.packages),
        "unseen": sorted(used.names[hooks.UNSEEN]),
    }


def seen(context: Context, known: Collection[str] = ()) -> dict[str, Any]:
    """The reads that are `known` are named, and not looked at: the same command does that."""
    used, places, skipped = sorted_reads.sort(context), PathNames(context.root), set(known)
    states = places.states((used.own | used.system | used.unwatched.keys()) - skipped)
    states |= dict.fromkeys(used.unsteady, UNSTEADY)
    read, others = environment.variables(context.environ, used.names[hooks.VARIABLE])
    calls = any(fact.startswith(CALLS) for fact in used.own)
    return {
        "packages": sorted(used.packages),
        "modules": {name: _module(name) for name in sorted(_loose(context))},
        "elsewhere": bool(calls or context.services or used.names[hooks.UNSEEN]),
        "unseen": sorted(used.names[hooks.UNSEEN]),
        "own": {fact: states.get(fact, "") for fact in sorted(used.own)},
        "system": {fact: states.get(fact, "") for fact in sorted(used.system)},
        "written": sorted(used.written),
        "unwatched": {name: short(str(states.get(fact))) for fact, name in sorted(used.unwatched.items())},
        "variables": read,
        "environment": others,
        "services": _identities(context),
        "members": context.members(),
    }


def _identities(context: Context) -> dict[str, str]:
    if not context.services:
        return {}
    from .http_client import identity

    return {fact: value for service in context.services for fact, value in identity(context, service).items()}


def look(
    context: Context, modules: list[str], files: list[str], reads: Collection[str] = ()
) -> dict[str, Any]:
    def digests(name: str) -> dict[str, str] | None:
        try:
            return file_digests(Path(name).expanduser())
        except OSError:
            return None

    return {
        "modules": {name: _module(name) for name in modules},
        "files": {name: digests(name) for name in files},
        "reads": PathNames(context.root).states(reads),
    }


def stack(context: Context) -> dict[str, Any]:
    """Loads what the library's own tests load, and with it any plug-in."""
    import torch

    with contextlib.suppress(Exception):  # it does not support every Python
        import torch._dynamo
    return {"sum": float(torch.ones(2, 2, device=context.device).square().numpy(force=True).sum())}
