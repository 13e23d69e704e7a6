"""Shares long work with other processes. This one works too, and does whatever they leave."""

import gc
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager, suppress
from typing import Any, Generic, TypeVar

T = TypeVar("T")
MOST_HELPERS = 7  # each holds the entries in memory
IDLE_S = 60  # after which a helper ends, should its parent have been killed


def _prepare() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # its parent stops it
    gc.set_threshold(100_000)


@contextmanager
def _safe_path() -> Iterator[None]:
    """Or a new process would import from the current folder, which may be a stranger's package."""
    before, os.environ["PYTHONSAFEPATH"] = os.environ.get("PYTHONSAFEPATH"), "1"
    try:
        yield
    finally:
        del os.environ["PYTHONSAFEPATH"]
        os.environ.update({} if before is None else {"PYTHONSAFEPATH": before})


class Cores:
    """Processes are started afresh, on first use: forking is unsafe beside the page's threads."""

    def __init__(self) -> None:
        self._pool: Any = None
        self._futures: list[Future[Any]] = []

    def __enter__(self) -> "Cores":
        return self

    def __exit__(self, *_: object) -> None:
        for future in self._futures:
            future.cancel()
        if self._pool:
            self._pool.shutdown(wait=False)

    def offer(self, function: Callable[..., T], *arguments: object) -> "Future[T] | None":
        """None on one core, or where the system lets no process start."""
        import loky

        with suppress(OSError, NotImplementedError, BrokenExecutor), _safe_path():
            if self._pool is None:
                helpers = min(loky.cpu_count() - 1, MOST_HELPERS)
                options = {"initializer": _prepare, "timeout": IDLE_S, "env": {"PYTHONSAFEPATH": "1"}}
                self._pool = helpers and loky.ProcessPoolExecutor(helpers, **options)
            if self._pool:
                self._futures.append(self._pool.submit(function, *arguments))
                return self._futures[-1]
        return None


class Piece(Generic[T]):
    """Work that can be done `here`, and may have been offered."""

    def __init__(self, here: Callable[[], T], offered: "Future[T] | None" = None) -> None:
        self.here, self.offered = here, offered

    def result(self) -> T:
        if self.offered and not self.offered.cancel():
            with suppress(BrokenExecutor):  # a helper was killed
                return self.offered.result()
        return self.here()


def results(pieces: Sequence[Piece[T]]) -> list[T]:
    """The helpers work from the first piece on, so this process begins with the last."""
    return [piece.result() for piece in reversed(pieces)][::-1]
