"""The content of a file or folder, by hash. The controller borrows this, so that both sides agree."""

from __future__ import annotations

import hashlib
import os
import re
from pathlib import Path

IMAGES = (".jpg", ".jpeg", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".ppm", ".pgm")
# What file managers, editors and people leave among samples.
_STRAY = re.compile(
    r"(^|/)(\.|~\$|__MACOSX/|@eaDir/|(eh)?thumbs\.db$|desktop\.ini$|Icon\r$|(readme|licen[cs]e)(\.(md|txt))?$)"
    r"|:Zone\.Identifier$",
    re.IGNORECASE,
)


def file_digest(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb", buffering=0) as file:
        while chunk := file.read(1 << 18):
            digest.update(chunk)
    return digest.hexdigest()


def members(folder: Path) -> list[str]:
    """The files that make up a folder's content, without what Python and Git leave in it."""

    def unreadable(cause: OSError) -> None:
        raise cause

    found = []
    for parent, folders, files in os.walk(folder, followlinks=True, onerror=unreadable):
        folders[:] = [name for name in folders if name not in ("__pycache__", ".git")]
        within = Path(parent).relative_to(folder).as_posix()
        found += [name if within == "." else f"{within}/{name}" for name in files]
    return sorted(found)


def _suffix(name: str) -> str:
    return name[name.rfind(".") :].lower() if "." in name.rpartition("/")[2] else ""


def samples_in(folder: Path) -> list[str]:
    """Among images, only those. Beside the classes' subfolders, only what looks like their files."""
    names = [name for name in members(folder) if not _STRAY.search(name)]
    images = [name for name in names if _suffix(name) in IMAGES]
    if 2 * len(images) > len(names):
        return images
    usual = {_suffix(name) for name in names if "/" in name}
    return [name for name in names if not usual or _suffix(name) in usual]


def file_digests(path: Path, samples: bool = False) -> dict[str, str]:
    """By each file's name within a folder. A lone file has the name ""."""
    if not path.is_dir():
        return {"": file_digest(path)}
    return {name: file_digest(path / name) for name in (samples_in if samples else members)(path)}


def combined(digests: dict[str, str]) -> str:
    """SHA-256 of a file; for a folder, of what `sha256sum` prints for its sorted files."""
    listing = "".join(f"{digest}  {name}\n" for name, digest in digests.items())
    return digests.get("") or hashlib.sha256(os.fsencode(listing)).hexdigest()


def path_digest(path: Path, samples: bool = False) -> str:
    return combined(file_digests(path, samples))
