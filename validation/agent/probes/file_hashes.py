"""Hashes many files, on several cores, and keeps showing that it is alive."""

from __future__ import annotations

import hashlib
import os
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

BLOCK = 1 << 18
LARGE = 1 << 20
MAX_THREADS = 8
_SOURCES = (".py", ".pyi", ".h", ".hpp")  # most files, and never worth a thread


def digest(path: str, algorithm: str = "sha256", alive: Callable[[], None] = lambda: None) -> str:
    state = hashlib.new(algorithm, usedforsecurity=False)
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)  # a pipe in a file's place must not block
    try:
        while block := os.read(descriptor, BLOCK):
            state.update(block)
            alive()
    finally:
        os.close(descriptor)
    return state.hexdigest()


def _size(path: str) -> int:
    try:
        return Path(path).stat().st_size
    except OSError:
        return 0  # reading it tells why


def digests(paths: Iterable[str], tell: Callable[[], None] = lambda: None) -> dict[str, str | OSError]:
    """Each file's SHA-256, or why it could not be read. `tell` is called now and then while bytes flow."""
    by_path: dict[str, str | OSError] = {}
    told = time.monotonic()

    def alive() -> None:
        nonlocal told
        if time.monotonic() - told > 0.25:
            told = time.monotonic()
            tell()

    def work(queue: list[str]) -> None:
        while True:
            try:
                path = queue.pop()
            except IndexError:
                return
            try:
                by_path[path] = digest(path, alive=alive)
            except OSError as error:
                by_path[path] = error

    sizes = {}
    for path in set(paths):
        sizes[path] = 0 if path.endswith(_SOURCES) else _size(path)
        alive()
    # Threads only wait for each other on small files, so those stay in this one.
    large = sorted((path for path in sizes if sizes[path] >= LARGE), key=sizes.__getitem__)
    count = min(len(os.sched_getaffinity(0)) - 1, MAX_THREADS, len(large))
    threads = [threading.Thread(target=work, args=(large,)) for _ in range(count)]
    for thread in threads:
        thread.start()
    work(sorted(path for path in sizes if sizes[path] < LARGE))
    work(large)
    for thread in threads:
        thread.join()
    return by_path


def listing_digest(by_name: Mapping[str, object]) -> str:
    """SHA-256 of what `sha256sum` prints for the files, sorted by name."""
    lines = (
        f"{by_name[name] if isinstance(by_name[name], str) else '-'}  {name}\n" for name in sorted(by_name)
    )
    return hashlib.sha256(os.fsencode("".join(lines))).hexdigest()


def combined(each: Iterable[str]) -> str:
    """One file's digest; for several files of one name, the digest of their sorted digests."""
    distinct = sorted(set(each))
    return distinct[0] if len(distinct) == 1 else hashlib.sha256("\n".join(distinct).encode()).hexdigest()
