"""Spares everyday commands the checking of entries that this user's tool has already checked.

The cache lies in the user's home, never in a workspace, so records from elsewhere cannot bring
one along. It holds only while no entry's file has been touched. `verify` does not use it.
"""

import contextlib
import gc
import os
import pickle
from pathlib import Path

from validation.ledger.admission import Ledger
from validation.ledger.files import Files, Folder
from validation.ledger.records import Records, entry_names
from validation.ledger.tool import this_tool
from validation.schema.base import sha256
from validation.storage.home import home

WORTH_SAVING = 200  # entries checked afresh

Stamps = dict[str, tuple[int, int, int]]


def stamp(path: str) -> tuple[int, int, int]:
    status = os.lstat(path)
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


class CachedFolder:
    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self._file = home() / "cache" / sha256(os.fsencode(folder.path.resolve()))
        self._known: tuple[Stamps, Ledger] | None = None

    def forget(self) -> None:
        """After a write that failed, the ledger in memory is ahead of the disk."""
        self._known = None

    def wrote(self, names: list[str]) -> None:
        if self._known:
            self._known[0].update({name: stamp(f"{self.folder.path}/{name}") for name in names})

    def read(self, store: Files | None) -> Records:
        stamps = {name: stamp(f"{self.folder.path}/{name}") for name in entry_names(self.folder)}
        known, ledger = self._known or self._load()
        if not known.items() <= stamps.items():
            known, ledger = {}, Ledger()
        records = Records(self.folder, ledger, store=store)
        if not records.extend(fresh := stamps.keys() - known.keys()):
            records = Records(self.folder, store=store)
            records.extend(fresh := set(stamps))
        records.check_heads()
        self._known = None if records.problems else (stamps, records.ledger)
        if self._known and len(fresh) >= WORTH_SAVING:
            self._save()
        return records

    def _load(self) -> tuple[Stamps, Ledger]:
        gc.disable()  # it would scan the growing ledger over and over
        try:
            with self._file.open("rb") as file:
                if file.read(64) == this_tool().digest.encode():
                    stamps, ledger = pickle.load(file)
                    gc.freeze()
                    return stamps, ledger
        except Exception:  # whatever is wrong with a cache, the entries can be read again
            pass
        finally:
            gc.enable()
        return {}, Ledger()

    def _save(self) -> None:
        with contextlib.suppress(OSError):
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            partial = Path(f"{self._file}.{os.getpid()}")
            partial.write_bytes(
                this_tool().digest.encode() + pickle.dumps(self._known, pickle.HIGHEST_PROTOCOL)
            )
            partial.replace(self._file)
