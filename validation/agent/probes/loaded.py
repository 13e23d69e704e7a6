"""Finds the owner of each file that torch and NumPy load."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Callable, Collection
from pathlib import Path

from . import file_hashes, libraries
from .distributions import installed
from .integrity import NOT_HASHED, SITE_FOLDERS, listed, matches, standard_library
from .managers import conda_claims, system_claims
from .report import FactReporter, UnreadableError, place
from .supervisor import ProbeResults


@functools.cache
def _real_folder(folder: str) -> str:
    """With one system call for each folder, since a traced process pays for every one."""
    above, name = os.path.split(folder)
    if name in ("", ".", "..") or Path(folder).is_symlink():
        return os.path.realpath(folder)
    return f"{_real_folder(above).rstrip('/')}/{name}"


def located(path: str) -> str:
    folder, _, name = path.rpartition("/")
    return f"{_real_folder(folder)}/{name}"


def owners_among(modules: dict[str, str], mapped: Collection[str]) -> tuple[dict[str, str], set[str]]:
    """The distribution of each file that has one; and every distribution in use, editable ones too."""
    wanted = {path: path for path in (*modules, *mapped)}
    wanted.update({located(path): path for path in modules})
    names = {path.rpartition("/")[2] for path in wanted}
    tops = {module.partition(".")[0] for module in modules.values()}
    owners, used = {}, set()
    for distribution in installed():
        for file in distribution.files():
            if (name := file.rpartition("/")[2]) in names:
                path = distribution.path(file)
                # An installer may link its files, or whole folders, into a shared store.
                places = (path, located(path), os.path.realpath(path) if ".so" in name else path)
                for own in filter(wanted.__contains__, places):
                    owners[wanted[own]] = owners[own] = distribution.name
                    owners.setdefault(path, distribution.name)
                    used.add(distribution.name)  # a file may have two owners
        if distribution.editable and distribution.provides(tops):
            used.add(distribution.name)
    return owners, used


def _of_interpreter(path: str, folders: list[str]) -> bool:
    """Whether `python.sha256` covers it."""
    if path == os.path.realpath(sys.executable) or (
        Path(path).name.startswith("libpython3") and path.startswith(os.path.realpath(sys.base_prefix))
    ):
        return True
    is_package = SITE_FOLDERS.intersection(Path(path).parts)
    return not is_package and path.startswith(tuple(f"{folder}/" for folder in folders))


def probe(report: FactReporter, findings: ProbeResults, hashing_wanted: bool) -> None:
    shared = findings.shared
    if "mapped" not in shared:
        raise UnreadableError(findings.stopped["torch"] or "Not read: the process's memory map is hidden.")
    known: dict[str, str] = shared.get("digests", {})

    def sha256(path: str) -> str:
        if not hashing_wanted:
            raise UnreadableError(NOT_HASHED)
        if path not in known:
            known[path] = file_hashes.digest(path)
            report.tell()
        return known[path]

    modules = {file: name for file, name in shared["modules"].items() if Path(file).is_file()}
    owners, used = owners_among(modules, shared["mapped"])
    at_start = libraries.modules()
    early_only = {owners[file] for file in at_start if file in owners} - {
        owners.get(file) for file in (*modules, *shared["mapped"]) if file not in at_start
    }
    source = "sys.modules and /proc/self/maps"
    report.put("loaded.distributions", sorted(used - early_only), source)
    for name, paths in shared["libraries"].items():
        places = [place(path) for path in paths]
        report.put(
            f"library.{name}.path",
            ", ".join(text for text, _ in places),
            "/proc/self/maps",
            identifying=any(p[1] for p in places),
        )
        report.read(
            f"library.{name}.sha256", "SHA-256 of the file", functools.partial(_digest, sha256, paths)
        )
    names = {path: Path(path).name for path in shared["mapped"] if path not in owners}
    names.update({os.path.realpath(file): name for file, name in modules.items() if file not in owners})
    folders = standard_library()
    _outside_python(report, {p: name for p, name in names.items() if not _of_interpreter(p, folders)}, sha256)


def _digest(sha256: Callable[[str], str], paths: list[str]) -> str:
    return file_hashes.combined(map(sha256, paths))


def _outside_python(report: FactReporter, names: dict[str, str], sha256: Callable[[str], str]) -> None:
    conda = {path: claims[0] for path, claims in conda_claims().items() if path in names}
    system = system_claims([path for path in names if path not in conda])
    source = "the package managers' lists of files"
    report.put(
        "loaded.system_packages", sorted({c.owner for c in (*conda.values(), *system.values())}), source
    )
    report.read(
        "loaded.altered",
        source,
        lambda: listed(
            [
                f"{claim.owner}: {names[path]} (sha256 {sha256(path)[:16]})"
                for path, claim in system.items()
                if claim.digest and not matches(path, sha256(path), claim)
            ]
        ),
    )
    unowned: dict[str, list[str]] = {}
    for path, name in names.items():
        if path not in conda and path not in system:
            unowned.setdefault(name, []).append(path)
    report.put("loaded.unowned", listed(list(unowned)), source)
    for name, paths in unowned.items():
        report.read(f"unowned.{name}", "SHA-256 of the file", functools.partial(_digest, sha256, paths))
