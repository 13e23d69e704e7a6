"""Checks installed files against the hashes that their installers recorded."""

from __future__ import annotations

import dataclasses
import hashlib
import os
import re
import sys
import sysconfig
from collections.abc import Mapping
from pathlib import Path

from . import file_hashes
from .distributions import InstalledPackage, decoded, installed, overwritten
from .managers import PackageClaim, conda_claims, conda_prefix, system_claims
from .report import FactReporter, UnreadableError, cause_of

MAX_LISTED = 200
NOT_HASHED = "Not read: file hashing was switched off."
# These tell how a package was installed, not what it is. Scripts are rewritten for each environment.
_INCIDENTAL = re.compile(
    r"[^/]*-info/(RECORD|INSTALLER|REQUESTED|direct_url\.json|uv_\w+\.json)$|(\.\./)*bin/"
)
# Images are often slimmed of these, and nothing computes with them.
_DISPENSABLE = re.compile(r"(^|/)(tests?|idle_test|docs?|man|info|include)/|^\.\./|\.(a|exe|pyi|h)$")
# A Linux distribution patches and splits packages after RECORD is written, and keeps its own hashes.
_REPACKAGED = re.compile(r"/usr/lib(64)?/python")
SITE_FOLDERS = {"site-packages", "dist-packages"}
_NOT_LIBRARY = {*SITE_FOLDERS, "__pycache__", "test", "tests", "idlelib", "ensurepip"}

Digests = Mapping[str, "str | OSError"]


def standard_library() -> list[str]:
    base = {"base": sys.base_prefix, "platbase": sys.base_exec_prefix}
    return sorted(
        {os.path.realpath(sysconfig.get_path(name, vars=base)) for name in ("stdlib", "platstdlib")}
    )


def _interpreter_files() -> dict[str, str]:
    """By a name that does not depend on where Python is installed."""
    files = {"python": os.path.realpath(sys.executable)}
    shared = Path(sys.base_prefix, "lib", str(sysconfig.get_config_var("INSTSONAME")))
    if ".so" in shared.name and shared.is_file():
        files[shared.name] = os.path.realpath(shared)
    for top in standard_library():
        for parent, folders, names in os.walk(top):
            folders[:] = [name for name in folders if name not in _NOT_LIBRARY]
            for name in names:
                if name.endswith((".py", ".so")):
                    files[f"{parent[len(top) :]}/{name}"] = f"{parent}/{name}"
    return files


def matches(path: str, sha256: str, claim: PackageClaim) -> bool:
    if claim.algorithm not in hashlib.algorithms_guaranteed:
        return False
    return claim.digest == (
        sha256 if claim.algorithm == "sha256" else file_hashes.digest(path, claim.algorithm)
    )


def listed(items: list[str]) -> list[str]:
    """A long list is cut, but its last item still changes with the rest."""
    items = sorted(items)
    if len(items) <= MAX_LISTED:
        return items
    rest = hashlib.sha256(os.fsencode("\n".join(items))).hexdigest()[:16]
    return [*items[:MAX_LISTED], f"and {len(items) - MAX_LISTED} more (sha256 {rest})"]


def probe(report: FactReporter, wanted: bool) -> None:
    if not wanted:
        raise UnreadableError(NOT_HASHED)
    active: dict[str, InstalledPackage] = {}
    for distribution in installed():
        active.setdefault(distribution.name, distribution)
    contents = {
        name: {file: d.path(file) for file in d.files() if not _INCIDENTAL.match(file)}
        for name, d in active.items()
    }
    report.tell()
    conda = conda_claims()
    interpreter = _interpreter_files()
    paths = [*conda, *interpreter.values(), *(path for files in contents.values() for path in files.values())]
    digests = file_hashes.digests(paths, report.tell)
    report.tell(shared={"digests": {p: d for p, d in digests.items() if ".so" in p and isinstance(d, str)}})
    source = "SHA-256 of the installed files"
    report.read("python.sha256", source, lambda: _content(interpreter, digests))
    for name, files in contents.items():
        report.read(f"files.{name}", source, lambda files=files: _content(files, digests))  # type: ignore[misc]
    claims = {path: list(owners) for path, owners in conda.items()}
    start = len(str(conda_prefix())) + 1
    labels = {path: path[start:] for path in conda}
    # Debian and Fedora drop RECORD, so their own hashes stand in for it.
    bare = [path for name, d in active.items() if not d.record for path in contents[name].values()]
    system = system_claims([path for path in bare if _REPACKAGED.match(path)])
    for name, distribution in active.items():
        for file, path in contents[name].items():
            # A file may match any of its claims: conda patches files after RECORD is written.
            if recorded := distribution.record.get(file):
                claim = PackageClaim(name, *decoded(recorded))
            elif path in system or (path in conda and not distribution.record):
                claim = dataclasses.replace(system.get(path) or conda[path][0], owner=name)
            else:
                continue
            if conda and path not in claims:
                claims[path] = _moved(path, conda)
            claims.setdefault(path, []).insert(0, claim)
            labels[path] = file.rpartition("/")[2] if file.startswith("/") else file
    _judge(report, claims, labels, digests)
    unrecorded = [
        name
        for name, d in active.items()
        if not any(c.digest for p in contents[name].values() for c in claims.get(p, ()))
    ]
    report.put("packages.unrecorded", sorted(unrecorded), "RECORD and conda-meta")


def _moved(path: str, conda: Mapping[str, list[PackageClaim]]) -> list[PackageClaim]:
    """conda-forge patches torch's libraries, moves them to lib/ and leaves links of the same names."""
    real = Path(os.path.realpath(path)) if Path(path).is_symlink() else None
    return list(conda.get(str(real), ())) if real and real.name == Path(path).name else []


def _content(files: Mapping[str, str], digests: Digests) -> str:
    for path in files.values():
        if isinstance(error := digests[path], PermissionError):
            raise error
    return file_hashes.listing_digest({name: digests[path] for name, path in files.items()})


def _judge(
    report: FactReporter, claims: dict[str, list[PackageClaim]], labels: dict[str, str], digests: Digests
) -> None:
    source = "RECORD and conda-meta"
    differing, missing, unread, checked = {}, [], None, 0
    for path, owners in claims.items():
        digest = digests[path]
        if isinstance(digest, (FileNotFoundError, NotADirectoryError, IsADirectoryError)):
            if not _DISPENSABLE.search(labels[path]) and not _REPACKAGED.match(path):
                missing.append(path)
        elif isinstance(digest, OSError):
            unread = f"{cause_of(digest)} ({owners[0].owner}: {labels[path]})"
        elif all(claim.digest for claim in owners):
            checked += 1
            if not any(matches(path, digest, claim) for claim in owners):
                differing[path] = digest
    system = system_claims([path for path in differing if _REPACKAGED.match(path)])
    altered = {
        path: f"{claims[path][0].owner}: {labels[path]} (sha256 {digest[:16]})"
        for path, digest in differing.items()
        if not (path in system and matches(path, digest, system[path]))
    }
    for each in overwritten():
        now = f"{each.winner.name} {each.winner.version}"
        altered[each.loser.path(each.file)] = f"{each.loser.name}: {each.file} (overwritten by {now})"
    if gap := unread or (None if checked else "Not provided: no package has recorded hashes."):
        report.unreadable("packages.altered", source, gap)
        report.unreadable("packages.damaged", source, gap)
    else:
        damaged = {claim.owner for path in (*altered, *missing) for claim in claims.get(path, ())}
        report.put("packages.altered", listed(list(altered.values())), source)
        report.put("packages.damaged", sorted(damaged), source)
    report.put("packages.missing", listed([f"{claims[p][0].owner}: {labels[p]}" for p in missing]), source)
    report.put("packages.files_checked", checked, source)
