"""The interpreter: its version, environment and packages, and the code that runs as it starts."""

from __future__ import annotations

import functools
import importlib.machinery
import os
import platform
import re
import site
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ...portable.files import file_digest
from ...portable.variables import ALLOWED, recorded
from . import libraries
from .distributions import STRAY, InstalledPackage, installed, overwritten
from .file_hashes import combined
from .report import FactReporter, text_or_empty


def probe(report: FactReporter, environ: Mapping[str, str], extra: Sequence[str]) -> None:
    report.put("python.version", platform.python_version(), "sys.version")
    report.put("python.implementation", platform.python_implementation(), "sys.implementation")
    report.put("python.prefix", sys.prefix, "sys.prefix")
    report.put("python.extra_variables", sorted(extra), "the protocol's probes")
    for name in (*ALLOWED, *extra):
        if name in environ:
            value, identifying = recorded(name, environ[name])
            report.put(f"env.{name}", value, "the environment at launch", identifying=identifying)
    _packages(report, installed())
    _startup(report, environ)


def _packages(report: FactReporter, distributions: list[InstalledPackage]) -> None:
    source = "package metadata on sys.path"
    by_name: dict[str, list[InstalledPackage]] = {}
    for distribution in distributions:
        by_name.setdefault(distribution.name, []).append(distribution)
    lost = {each.loser.name: each for each in overwritten()}
    for each in lost.values():
        report.put(f"imported.{each.module}", f"{each.winner.name} {each.winner.version}", "RECORD")
    for name, (first, *others) in by_name.items():
        versions = sorted(
            {first.version, *(other.version for other in others if other.folder == first.folder)}
        )
        if len(versions) > 1:
            reason = f"Ambiguous: one folder has metadata of {' and '.join(versions)}. Reinstall the package."
            report.unreadable(f"package.{name}", source, reason)
        elif name in lost:
            reason = (
                f"Overwritten: its metadata says {first.version}, but importing {lost[name].module} gives "
                f"{lost[name].winner.name} {lost[name].winner.version}. Uninstall both, and install one."
            )
            report.unreadable(f"package.{name}", source, reason)
        elif not first.version:
            report.unreadable(
                f"package.{name}", source, "Damaged: its metadata tells no version. Reinstall it."
            )
        else:
            report.put(f"package.{name}", first.version, source)
    active = {name: copies[0] for name, copies in by_name.items()}
    twice = [name for name, copies in by_name.items() if len({(d.folder, d.version) for d in copies}) > 1]
    report.put("packages.duplicate", sorted(twice), source)
    report.put("packages.editable", sorted(name for name, d in active.items() if d.editable), source)
    report.read(
        "packages.shadowed", "the import system", lambda: sorted(n for n, d in active.items() if _shadowed(d))
    )


def _shadowed(distribution: InstalledPackage) -> bool:
    if distribution.editable:
        return False
    for module in distribution.modules - STRAY:
        spec = importlib.machinery.PathFinder.find_spec(module)
        if spec and spec.origin and spec.has_location:
            origin = Path(spec.origin)
            folder = origin.parents[1 if spec.submodule_search_locations else 0]
            if os.path.realpath(folder) != distribution.folder:
                return True
            if distribution.record and origin.relative_to(folder).as_posix() not in distribution.record:
                return True
    return False


def _startup_files(environ: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    folders = site.getsitepackages() + ([site.getusersitepackages()] if site.ENABLE_USER_SITE else [])
    # A .pth file can add further site folders, whose own .pth files then run. They may have any name.
    folders += [entry for entry in sys.path if entry.endswith("-packages")]
    for folder in dict.fromkeys(map(os.path.realpath, folders)):
        for path in sorted([*Path(folder).glob("*.pth"), *Path(folder).glob("*.start")]):
            if path.is_file():
                yield path.name, str(path)
    for module in ("sitecustomize", *(["usercustomize"] if site.ENABLE_USER_SITE else [])):
        spec = importlib.machinery.PathFinder.find_spec(module)  # also one whose import failed
        if spec and spec.origin and Path(spec.origin).is_file():
            yield module, spec.origin
    preloads = [
        environ.get("LD_PRELOAD", ""),
        environ.get("LD_AUDIT", ""),
        re.sub("#.*", "", text_or_empty(Path("/etc/ld.so.preload"))),
    ]
    for entry in re.findall(r"[^\s:]+", " ".join(preloads)):
        name = Path(entry).name
        if "/" in entry and Path(entry).is_file():
            yield name, entry
        else:  # found by the loader's own search
            yield from ((name, path) for path in libraries.mapped() if Path(path).name.startswith(name))


def _startup(report: FactReporter, environ: Mapping[str, str]) -> None:
    source = ".pth files, sitecustomize, usercustomize and preloaded libraries"
    by_name: dict[str, list[str]] = {}
    for name, path in _startup_files(environ):
        by_name.setdefault(name, []).append(path)
    for name, paths in by_name.items():
        digests = (file_digest(Path(path)) for path in paths)
        report.read(f"startup.{name}", "SHA-256 of the file", functools.partial(combined, digests))
    report.put("python.startup", sorted(by_name), source)
