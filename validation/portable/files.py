"""The content of a file or folder, by hash."""

from __future__ import annotations

import errno
import hashlib
import os
import re
import stat
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

IMAGES = (".jpg", ".jpeg", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".ppm", ".pgm")
# What file managers, editors and people leave among samples.
STRAY = re.compile(
    r"(^|/)(\.|~\$|__MACOSX/|@eaDir/|(eh)?thumbs\.db$|desktop\.ini$|Icon\r$|(readme|licen[cs]e)(\.(md|txt))?$)"
    r"|:Zone\.Identifier$",
    re.IGNORECASE,
)
LARGE = 1 << 20
SETTLED_NS = 2 * 10**9  # a file system's clock may be this coarse
_large: dict[tuple[int, ...], str] = {}  # by identity, size and times; no program can set the last of them


def file_digest(path: Path | str) -> str:
    """A large file is read once for as long as nothing writes to it."""
    status = os.stat(path)
    if not stat.S_ISREG(status.st_mode):  # a pipe in a file's place would block
        raise OSError(errno.EINVAL, "Not a file", str(path))
    key = status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    if key in _large:
        return _large[key]
    digest, settled = hashlib.sha256(), time.time_ns() - status.st_ctime_ns > SETTLED_NS
    with open(path, "rb", buffering=0) as file:
        while chunk := file.read(1 << 18):
            digest.update(chunk)
    if status.st_size >= LARGE and settled and os.name == "posix":
        _large[key] = digest.hexdigest()
    return digest.hexdigest()


def digests_of(paths: Iterable[str]) -> dict[str, str | OSError]:
    """Each file's SHA-256, or why it could not be read. Only large ones are worth a thread."""
    digests: dict[str, str | OSError] = {}

    def read(path: str) -> None:
        try:
            digests[path] = file_digest(path)
        except OSError as cause:
            digests[path] = cause

    with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
        for path in dict.fromkeys(paths):
            if os.path.isfile(path) and os.path.getsize(path) >= LARGE:
                pool.submit(read, path)
            else:
                read(path)
    return digests


def members(folder: Path) -> list[str]:
    """The files that make up a folder's content, without what Python and Git leave in it."""

    def unreadable(cause: OSError) -> None:
        raise cause

    paths = []
    for parent, folders, files in os.walk(folder, followlinks=True, onerror=unreadable):
        folders[:] = [name for name in folders if name not in ("__pycache__", ".git")]
        within = Path(parent).relative_to(folder).as_posix()
        paths += [name if within == "." else f"{within}/{name}" for name in files]
    return sorted(paths)


def _suffix(name: str) -> str:
    return name[name.rfind(".") :].lower() if "." in name.rpartition("/")[2] else ""


def samples_in(folder: Path) -> list[str]:
    """Among images, only those. Beside the classes' subfolders, only what looks like their files."""
    names = [name for name in members(folder) if not STRAY.search(name)]
    images = [name for name in names if _suffix(name) in IMAGES]
    if 2 * len(images) > len(names):
        return images
    usual = {_suffix(name) for name in names if "/" in name}
    return [name for name in names if not usual or _suffix(name) in usual]


def file_digests(path: Path, samples: bool = False) -> dict[str, str]:
    """By each file's name within a folder. A lone file has the name ""."""
    if not path.is_dir():
        return {"": file_digest(path)}
    paths = {name: f"{path}/{name}" for name in (samples_in if samples else members)(path)}
    digests = digests_of(paths.values())
    for cause in digests.values():
        if isinstance(cause, OSError):
            raise cause
    return {name: str(digests[own]) for name, own in paths.items()}


def combined(digests: dict[str, str]) -> str:
    """SHA-256 of a file; for a folder, of what `sha256sum` prints for its sorted files."""
    listing = "".join(f"{digest}  {name}\n" for name, digest in sorted(digests.items()))
    return digests.get("") or hashlib.sha256(os.fsencode(listing)).hexdigest()


def path_digest(path: Path, samples: bool = False) -> str:
    return combined(file_digests(path, samples))
