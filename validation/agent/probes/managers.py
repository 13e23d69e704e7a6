"""System packages (dpkg, RPM, conda), the hashes that they recorded, and the vendors' toolkits."""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .report import ROOT, FactReporter, UnreadableError, scrubbed, text_of, text_or_empty

_RPM_DATABASES = ("var/lib/rpm", "usr/lib/sysimage/rpm")
_BATCH = 2000  # paths on one command line
_BY_LENGTH = {32: "md5", 40: "sha1", 64: "sha256", 128: "sha512"}


@dataclass(frozen=True)
class PackageClaim:
    """A package's word on one of its files."""

    owner: str  # the package's fact, such as dpkg.libc6
    algorithm: str
    digest: str  # empty if none was recorded


def probe(report: FactReporter, environ: Mapping[str, str], root: Path = ROOT) -> None:
    report.read("cuda.toolkit", "the toolkit's version file", lambda: _toolkit(root, environ))
    report.read("rocm.version", "ROCm's version file", lambda: _rocm(root, environ))
    for package in _conda_packages():
        report.put(f"conda.{package['name']}", f"{package['version']}={package['build']}", "conda-meta")
    for name, version in _dpkg(root).items():
        report.put(f"dpkg.{name}", version, "/var/lib/dpkg/status")
    versions: dict[str, set[str]] = {}
    for line in _rpm(root, "-qa", "--qf", r"%{NAME} %|EPOCH?{%{EPOCH}:}|%{VERSION}-%{RELEASE}\n"):
        name, _, version = line.partition(" ")
        versions.setdefault(name, set()).add(version)
    for name, installed in versions.items():  # kernels are installed side by side
        report.put(f"rpm.{name}", sorted(installed) if len(installed) > 1 else installed.pop(), "rpm -qa")


def _toolkit(root: Path, environ: Mapping[str, str]) -> str | None:
    """Not by PATH, which differs from shell to shell."""
    named = [Path(environ[name]) for name in ("CUDA_HOME", "CUDA_PATH") if environ.get(name)]
    for folder in (*named, Path(sys.base_prefix), root / "usr/local/cuda", root / "opt/cuda", root / "usr"):
        if not (folder / "bin/nvcc").exists():
            continue
        if text := text_or_empty(folder / "version.json"):
            return str(json.loads(text)["cuda"]["version"])
        said = subprocess.run([folder / "bin/nvcc", "--version"], capture_output=True, text=True, check=True)
        return str(re.findall(r", V([\d.]+)", said.stdout)[0])
    return None


def rocm_folder(root: Path, environ: Mapping[str, str]) -> Path:
    return Path(environ.get("ROCM_PATH") or environ.get("ROCM_HOME") or root / "opt/rocm")


def _rocm(root: Path, environ: Mapping[str, str]) -> str | None:
    return text_or_empty(rocm_folder(root, environ) / ".info/version") or None


def _dpkg(root: Path) -> dict[str, str]:
    status = root / "var/lib/dpkg/status"
    packages = []
    for paragraph in text_of(status).split("\n\n") if status.exists() else ():
        fields = dict(re.findall(r"^(Package|Status|Version|Architecture): (.*)$", paragraph, re.MULTILINE))
        if fields.get("Status", "not-installed").split()[-1] not in ("not-installed", "config-files"):
            packages.append(fields)
    native = [
        name
        for name, _ in Counter(p["Architecture"] for p in packages if p["Architecture"] != "all").most_common(
            1
        )
    ]
    return {
        p["Package"] + ("" if p["Architecture"] in ("all", *native) else f":{p['Architecture']}"): p[
            "Version"
        ]
        for p in packages
    }


def _rpm(root: Path, *arguments: str) -> list[str]:
    folders = [root / name for name in _RPM_DATABASES]
    database = next((folder for folder in folders if folder.is_dir() and any(folder.iterdir())), None)
    if database is None:
        return []
    program = shutil.which("rpm", path=f"/usr/bin:/bin:{os.environ.get('PATH', '')}")
    if program is None:
        raise UnreadableError("Not installed: there is an RPM database but no rpm to read it.")
    done = subprocess.run(
        [program, "--dbpath", database, *arguments], capture_output=True, env={"LC_ALL": "C"}
    )
    if done.returncode and "-qa" in arguments:
        raise UnreadableError(f"Raised: rpm said: {scrubbed(done.stderr.decode(errors='replace'))}")
    return os.fsdecode(done.stdout).splitlines()


def conda_prefix() -> Path:
    """A virtual environment may rest on a conda environment."""
    return Path(sys.prefix if Path(sys.prefix, "conda-meta").is_dir() else sys.base_prefix).resolve()


def _conda_packages() -> Iterator[dict[str, Any]]:
    for path in sorted(conda_prefix().glob("conda-meta/*.json")):
        yield json.loads(path.read_bytes())


def conda_claims() -> dict[str, list[PackageClaim]]:
    claims: dict[str, list[PackageClaim]] = {}
    prefix = conda_prefix()
    for package in _conda_packages():
        details = {item["_path"]: item for item in package.get("paths_data", {}).get("paths", [])}
        for file in package.get("files", ()):
            # conda lists a pure-Python package's details by the path in its archive.
            item = details.get(file) or details.get(re.sub(r"^lib/python[^/]+/", "", file), {})
            # A file into which the prefix was written has another hash than the one in the package.
            rewritten = "prefix_placeholder" in item or "file_mode" in item
            digest = item.get("sha256_in_prefix") or ("" if rewritten else item.get("sha256", ""))
            if not file.endswith(".pyc") and item.get("path_type") not in ("softlink", "directory"):
                claims.setdefault(f"{prefix}/{file}", []).append(
                    PackageClaim(f"conda.{package['name']}", "sha256", digest)
                )
    return claims


def system_claims(paths: Collection[str], root: Path = ROOT) -> dict[str, PackageClaim]:
    """What dpkg or RPM recorded for those of `paths` that they own."""
    start = len(str(root).rstrip("/")) + 1
    # With a merged /usr, a package may list /lib/x for what is really /usr/lib/x.
    wanted = {
        os.fsencode(name): path
        for path in paths
        for name in (path[start:], re.sub("^usr/", "", path[start:]))
    }
    claims = {}
    # Most lists name no library, and need not be split.
    clue = b".so" if all(b".so" in name for name in wanted) else b""
    for sums in root.glob("var/lib/dpkg/info/*.md5sums") if wanted else ():
        listing = sums.read_bytes()
        for line in listing.splitlines() if clue in listing else ():
            if line[34:] in wanted:
                claims[wanted[line[34:]]] = PackageClaim(
                    f"dpkg.{sums.stem.partition(':')[0]}", "md5", line[:32].decode()
                )
    rest = [f"/{path[start:]}" for path in paths if path not in claims]
    # Owners first: asked by file, rpm would print a package's whole list once for each of its files.
    batches = (rest[first : first + _BATCH] for first in range(0, len(rest), _BATCH))
    lines = {line for batch in batches for line in _rpm(root, "-qf", "--qf", r"%{NAME}\n", *batch)}
    if owners := [line for line in lines if " " not in line]:
        for row in _rpm(root, "-q", "--qf", r"[%{=NAME}\t%{FILEDIGESTS}\t%{FILENAMES}\n]", *owners):
            name, digest, file = [*row.split("\t", 2), "", ""][:3]
            if path := wanted.get(os.fsencode(file[1:])):
                claims[path] = PackageClaim(f"rpm.{name}", _BY_LENGTH.get(len(digest), ""), digest)
    return claims
