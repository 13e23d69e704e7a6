"""The Python distributions on the interpreter's path, and the files that each says it installed."""

from __future__ import annotations

import base64
import contextlib
import csv
import functools
import itertools
import json
import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from ...portable.fact_names import package_name
from . import file_hashes
from .report import text_or_empty

# What careless packages install beside their modules.
STRAY = {"test", "tests", "doc", "docs", "example", "examples", "benchmarks", "scripts", "tools", "setup"}
Recorded = tuple[str, str]  # algorithm and hexadecimal digest; both empty if none was recorded


@dataclass
class InstalledPackage:
    name: str
    version: str
    folder: str  # the real path of the folder on sys.path
    info: Path

    @functools.cached_property
    def record(self) -> dict[str, str]:
        """Each installed file, relative to `folder`, with its hash as RECORD spells it."""
        rows = csv.reader(text_or_empty(self.info / "RECORD").splitlines())
        return {row[0]: row[1] if len(row) > 1 else "" for row in rows if row and not row[0].endswith(".pyc")}

    @functools.cached_property
    def editable(self) -> bool:
        with contextlib.suppress(ValueError, LookupError, TypeError):
            return bool(json.loads(text_or_empty(self.info / "direct_url.json"))["dir_info"]["editable"])
        # `setup.py develop` leaves its metadata in the source tree.
        return self.info.suffix == ".egg-info" and any(
            Path(self.folder, name).exists() for name in ("setup.py", "pyproject.toml")
        )

    @functools.cached_property
    def modules(self) -> set[str]:
        """The top-level names that it provides."""
        if not self.record:
            return set(text_or_empty(self.info / "top_level.txt").split()) or {self.name.replace("-", "_")}
        matches = (
            re.fullmatch(r"(\w+)(/__init__\.py|\.py|\.[^/]*so)", file)
            for file in self.record
            if file.count("/") < 2
        )
        return {match[1] for match in matches if match}

    def provides(self, modules: set[str]) -> bool:
        """An editable one lists none of its own, so its name must tell."""
        return bool(modules & self.modules) or (self.name.replace("-", "_") in modules and self.editable)

    def path(self, file: str) -> str:
        return (
            os.path.normpath(f"{self.folder}/{file}")
            if ".." in file
            else file
            if file[0] == "/"
            else f"{self.folder}/{file}"
        )

    def files(self) -> list[str]:
        """What RECORD lists; without one, what lies under its top-level names."""
        if self.record or self.editable:
            return list(self.record)
        paths = [f"{name}.py" for name in self.modules if Path(self.folder, f"{name}.py").is_file()]
        for name in self.modules:
            for parent, _, files in os.walk(Path(self.folder, name)):
                start = parent[len(self.folder) + 1 :]
                paths += [
                    f"{start}/{file}"
                    for file in files
                    if "__pycache__" not in start and not file.endswith(".pyc")
                ]
        return paths


def decoded(recorded: str) -> Recorded:
    algorithm, _, digest = recorded.partition("=")
    if len(digest) == 64 and algorithm == "sha256":  # some builders write hexadecimal, against the standard
        return algorithm, digest
    try:
        return algorithm, base64.urlsafe_b64decode(digest + "==").hex()
    except ValueError:
        return algorithm, digest


def _read(folder: str, info: Path) -> InstalledPackage | None:
    for file in (info / "METADATA", info / "PKG-INFO", info):
        with contextlib.suppress(OSError), file.open("rb") as opened:
            head = opened.read(1 << 16).decode(errors="replace")
            name, version = (
                re.search(rf"^{key}:[ \t]*(\S+)", head, re.M | re.I) for key in ("Name", "Version")
            )
            if name and version:
                return InstalledPackage(package_name(name[1]), version[1], folder, info)
    # The leftover of an interrupted install starts with "~". Any other is installed, but tells no version.
    if info.name.startswith("~") or not (info / "RECORD").exists():
        return None
    return InstalledPackage(package_name(info.stem.partition("-")[0]), "", folder, info)


@functools.cache
def installed() -> list[InstalledPackage]:
    """In the order in which imports find them."""
    packages = []
    for folder in dict.fromkeys(os.path.realpath(entry) for entry in sys.path if entry):
        if not Path(folder).is_dir():
            continue
        for info in sorted(Path(folder).iterdir()):
            if info.name.endswith((".dist-info", ".egg-info", "EGG-INFO")) and not info.name.startswith("~"):
                packages.append(_read(folder, info))
    return [distribution for distribution in packages if distribution]


def preload() -> None:
    """Reads every RECORD once, for all the probes that are forked afterwards."""
    for distribution in installed():
        _ = distribution.record
    overwritten()


@dataclass(frozen=True)
class OverwrittenFile:
    """A module's file that two distributions installed, each with other content."""

    file: str
    loser: InstalledPackage
    winner: InstalledPackage

    @property
    def module(self) -> str:
        return re.split("[/.]", self.file)[0]


def _holds(distribution: InstalledPackage, file: str) -> bool:
    algorithm, digest = decoded(distribution.record[file])
    with contextlib.suppress(OSError, ValueError):
        return file_hashes.digest(distribution.path(file), algorithm) == digest
    return False


def _only_joins(path: str) -> bool:
    """The parts of a namespace package may each bring an `__init__.py` that does nothing else."""
    code = re.sub(r'(?s)""".*?"""|#[^\n]*', "", text_or_empty(Path(path))).strip()
    return path.endswith("/__init__.py") and (
        not code or bool(re.search("extend_path|declare_namespace", code))
    )


@functools.cache
def overwritten() -> list[OverwrittenFile]:
    by_module: dict[tuple[str, str], list[InstalledPackage]] = {}
    for distribution in installed():
        for top in {file.partition("/")[0] for file in distribution.record} - STRAY - {".."}:
            by_module.setdefault((distribution.folder, top), []).append(distribution)
    pairs = {
        (one.name, other.name): (one, other)
        for sharing in by_module.values()
        for one, other in itertools.permutations(sharing, 2)
        if one.name != other.name
    }
    return [
        OverwrittenFile(file, loser, winner)
        for loser, winner in pairs.values()
        for file in sorted(loser.record.keys() & winner.record.keys())
        if file.endswith((".py", ".so")) and re.split("[/.]", file)[0] not in (*STRAY, "")
        if loser.record[file] and decoded(loser.record[file]) != decoded(winner.record[file])
        if _holds(winner, file) and not _only_joins(winner.path(file))
    ]
