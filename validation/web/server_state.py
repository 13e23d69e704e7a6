"""What the page's threads share: the records as last verified, and the remote's state.

All of it is derived from the records, and is derived again when they change.
"""

import functools
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from validation.ledger.records import Records
from validation.ledger.state import View
from validation.schema.errors import DamagedError, QualifyError, RefusedError, WaitingError
from validation.web.sources import RecordSource, VerifiedRecords, WorkspaceSource
from validation.web.submissions import Submissions
from validation.workflow.operation.sync import SyncResult, sync

T = TypeVar("T")
SYNC_EVERY_S = 60
MOST_KEPT = 200


class StillCheckingError(WaitingError):
    pass


@dataclass
class Snapshot:
    """The records at one moment, their verification, and what has been worked out from them."""

    verified: VerifiedRecords
    begun: float
    shown: bool = False
    _kept: dict[Hashable, Any] = field(default_factory=dict)

    @property
    def records(self) -> Records:
        """Entries that are damaged add up to no state at all."""
        if (records := self.verified.records) is None or records.problems:
            raise DamagedError(f"Nothing can be shown of these records. {self.verified.problems[0]}")
        return records

    @functools.cached_property
    def view(self) -> View:
        return self.records.view

    def once(self, key: Hashable, work: Callable[[], T]) -> T:
        value: T = self._kept.pop(key) if key in self._kept else work()
        self._kept[key] = value
        if len(self._kept) > MOST_KEPT:
            del self._kept[next(iter(self._kept))]
        return value


class ServerState:
    def __init__(self, source: RecordSource | None, *, read_only: bool = False) -> None:
        self._source, self._read_only = source, read_only
        self.acting = threading.Lock()  # one act at a time, which also keeps guesses from running in parallel
        self.synced: SyncResult | None = None
        self.warnings: tuple[str, list[str]] = ("", [])  # the last act's entry, and what it warned of
        self.submissions = Submissions()
        self._snapshot: Snapshot | None = None
        self._readers = threading.RLock()
        self._syncing = threading.Lock()
        self._starting = threading.Lock()
        self._threads: dict[str, threading.Thread] = {}
        self._sync_due = 0.0

    @property
    def is_open(self) -> bool:
        return self._source is not None

    @property
    def source(self) -> RecordSource:
        if self._source is None:
            raise RefusedError("No request file is open. Open one first.")
        return self._source

    def open(self, source: RecordSource) -> None:
        with self.acting, self._readers:
            if checking := self._threads.get("_verify"):
                checking.join()
            self._source, self._snapshot = source, None

    @property
    def read_only(self) -> bool:
        return self._read_only or (self.is_open and self.source.kind == "package")

    @contextmanager
    def snapshot(self, patience_s: float) -> Iterator[Snapshot]:
        """The only way to the records. No file was touched between their verification and this call.

        Readers take turns, and wait for a verification, since it extends the ledger that they share.
        Nothing runs while nobody asks.
        """
        asked = time.monotonic()
        while True:
            with self._readers:
                checking = self._threads.get("_verify")
                if not (checking and checking.is_alive()):
                    if (snapshot := self._snapshot) and (snapshot.begun > asked or self._holds(snapshot)):
                        snapshot.shown = True
                        yield snapshot
                        return
                    self._snapshot = None
                    checking = self._in_background(self._verify)
            checking.join(max(0, asked + patience_s - time.monotonic()))
            if checking.is_alive():
                raise StillCheckingError("The records are still being verified. Try again in a moment.")

    def _holds(self, snapshot: Snapshot) -> bool:
        """What stopped a verification may have passed, so once that is shown, it is tried again."""
        if snapshot.verified.records is None:
            return not snapshot.shown
        return not self.source.changed()

    def _in_background(self, work: Callable[[], object]) -> threading.Thread:
        with self._starting:
            thread = self._threads.get(work.__name__)
            if thread is None or not thread.is_alive():
                thread = self._threads[work.__name__] = threading.Thread(target=work, daemon=True)
                thread.start()
            return thread

    def _verify(self) -> None:
        begun, verification = time.monotonic(), self._verified()
        if not verification.valid and isinstance(self.source, WorkspaceSource):
            with self._syncing:  # between a fetch and its merge, the fetched entries count as missing
                if verification.records and self.source.changed():
                    verification = self._verified()
        self._snapshot = Snapshot(verification, begun)

    def _verified(self) -> VerifiedRecords:
        try:
            return self.source.verified()
        except QualifyError as cause:
            return VerifiedRecords.failed(str(cause))
        except Exception as cause:  # whatever stops a verification, it is no pass, and someone is waiting
            return VerifiedRecords.failed(f"They could not be checked: {cause}")

    def sync(self) -> SyncResult | None:
        if isinstance(self.source, WorkspaceSource) and not self.read_only:
            with self._syncing:
                self.synced = sync(self.source.place())
        self._sync_due = time.monotonic() + SYNC_EVERY_S
        return self.synced

    def sync_if_due(self, patience_s: float) -> bool:
        """Whether it is over."""
        if time.monotonic() < self._sync_due:
            return True
        thread = self._in_background(self.sync)
        thread.join(patience_s)
        return not thread.is_alive()
