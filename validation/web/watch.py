"""Tells which files were touched since it was last asked. It never answers late.

Linux queues a notification before a write returns, so reading the queue is exact, and costs the same
after ten years as after a day. Anywhere else, and on a disk that other machines write to, each
question looks at every file.
"""

import hashlib
import os
import re
import stat
import sys
import time
import weakref
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

LOCAL = ("btrfs", "ext2", "ext3", "ext4", "f2fs", "overlay", "tmpfs", "xfs", "zfs")
TICK_NS = 2 * 10**9  # of the coarsest clock that a file system has

Touched = dict[str, bool]  # by name from the top, which is itself "": whether the file is there now


def _join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder and name else folder or name


def _listed(path: str) -> list[str]:
    try:
        return os.listdir(path)  # noqa: PTH208
    except OSError:
        return []


def _walk(top: str, name: str = "") -> Iterator[tuple[str, os.stat_result]]:
    """Each folder comes before it is listed. Only the top may be a link."""
    try:
        status = os.stat(path := _join(top, name), follow_symlinks=not name)  # noqa: PTH116
    except OSError:
        return
    yield name, status
    for inner in _listed(path) if stat.S_ISDIR(status.st_mode) else ():
        yield from _walk(top, _join(name, inner))


class Scan:
    """By each file's size and times. A second edit within one tick leaves those alone, so it needs a hash."""

    def __init__(self, path: Path) -> None:
        self._top = str(path)
        self._stamps: dict[str, object] = {}
        self._young: dict[str, bytes] = {}
        self.touched()

    def _hashed(self, name: str) -> bytes:
        with suppress(OSError), Path(self._top, name).open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()
        return b""

    def touched(self) -> Touched:
        recent = time.time_ns() - TICK_NS
        stamps: dict[str, object] = {}
        young: dict[str, bytes] = {}
        touched: Touched = {}
        for name, status in _walk(self._top):
            if stat.S_ISDIR(status.st_mode):
                continue
            stamps[name] = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
            is_young = max(status.st_mtime_ns, status.st_ctime_ns) > recent
            hashed = (is_young or name in self._young) and stat.S_ISREG(status.st_mode)
            digest = self._hashed(name) if hashed else b""
            if stamps[name] != self._stamps.get(name) or self._young.get(name, digest) != digest:
                touched[name] = True
            if is_young:
                young[name] = digest
        touched |= dict.fromkeys(self._stamps.keys() - stamps.keys(), False)
        self._stamps, self._young = stamps, young
        return touched


def _is_local(top: str) -> bool:
    """The file system that holds `top`, and any that is mounted within it."""
    kinds = {}
    for line in os.fsdecode(Path("/proc/self/mounts").read_bytes()).splitlines():
        _, place, kind = line.split(" ")[:3]
        kinds[Path(re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), place))] = kind
    real = Path(top).resolve()
    holder = next((kinds[folder] for folder in (real, *real.parents) if folder in kinds), None)
    return holder in LOCAL and all(kind in LOCAL for place, kind in kinds.items() if real in place.parents)


class _KernelWatch:
    """Files are watched as well as folders, since an edit through another hard link tells only the file.

    Raises OSError where the kernel cannot tell, or has lost count.
    """

    def __init__(self, top: str) -> None:
        if sys.platform != "linux" or not _is_local(top):
            raise OSError
        from inotify_simple import INotify, flags

        self._top, self._flags, self._queue = top, flags, INotify()
        self.close = weakref.finalize(self, self._queue.close)
        self._names: dict[int, set[str]] = {}
        self._identity = self._identified()
        self._watch("")

    def _identified(self) -> object:
        """No notification comes when a folder above the top is swapped."""
        status = Path(self._top).stat()
        return status.st_dev, status.st_ino

    def _watch(self, start: str) -> list[str]:
        flags, files = self._flags, []
        edits = flags.MODIFY | flags.ATTRIB | flags.CLOSE_WRITE
        moves = flags.CREATE | flags.DELETE | flags.MOVED_FROM | flags.MOVED_TO
        for name, status in _walk(self._top, start):
            with suppress(FileNotFoundError):  # its folder tells of that
                mask = edits | moves | (flags.DONT_FOLLOW if name else 0)
                self._names.setdefault(self._queue.add_watch(_join(self._top, name), mask), set()).add(name)
            if not stat.S_ISDIR(status.st_mode):
                files.append(name)
        return files

    def touched(self) -> Touched:
        if self._identified() != self._identity:
            raise OSError
        flags, names = self._flags, set[str]()
        for event in self._queue.read(timeout=0):
            if event.mask & (flags.Q_OVERFLOW | flags.UNMOUNT):
                raise OSError
            if event.mask & flags.IGNORED:
                if "" in self._names.pop(event.wd, ()):
                    raise OSError
            elif event.mask & flags.ISDIR and event.mask & (flags.MOVED_FROM | flags.ATTRIB | flags.MOVED_TO):
                raise OSError  # that moves or hides files, with no word of each
            else:
                names |= {_join(name, event.name) for name in self._names.get(event.wd, ())}
        return dict.fromkeys(names, False) | {file: True for name in names for file in self._watch(name)}


class Watch:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._start()

    def _start(self) -> None:
        self._awaited = not self.path.exists()
        try:
            self._watching: _KernelWatch | Scan = _KernelWatch(str(self.path))
        except OSError:
            self._watching = Scan(self.path)

    def touched(self) -> Touched | None:
        """None if any file may have been."""
        try:
            if not (self._awaited and self.path.exists()):
                return self._watching.touched()
        except OSError:
            pass
        if isinstance(self._watching, _KernelWatch):
            self._watching.close()
        self._start()
        return None
