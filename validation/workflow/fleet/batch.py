"""The folder in which a fleet's observations wait to be signed.

The collector holds no person's key. It seals each node's file with a key of its own, which lives only in
its memory and which the signed start of each run names, so nobody can edit a result while it waits.
"""

import os
import secrets
from base64 import b64decode, b64encode
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from validation.storage.disk import replace_file
from validation.workflow.records.spool import Spool, SpoolLine, spooled
from validation.workflow.workspace import Workspace


def new_key() -> tuple[bytes, str]:
    key = Ed25519PrivateKey.generate()
    public = key.public_key().public_bytes(
        serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo
    )
    return key.private_bytes_raw(), b64encode(public).decode()


@dataclass(frozen=True)
class Batch:
    folder: Path

    @classmethod
    def create(cls, workspace: Workspace) -> tuple["Batch", int]:
        """With the descriptor that keeps it alive. Call under the workspace's lock."""
        import fcntl  # not on a reviewer's Windows laptop, which loads this module

        batch = cls(workspace.kept / "batches" / secrets.token_hex(8))
        batch.folder.mkdir(mode=0o700, parents=True)
        lock = os.open(batch.folder / "lock", os.O_RDWR | os.O_CREAT, 0o600)
        fcntl.flock(lock, fcntl.LOCK_EX)
        return batch, lock

    @classmethod
    def all(cls, workspace: Workspace) -> list["Batch"]:
        with workspace.locked():
            return [cls(folder) for folder in sorted((workspace.kept / "batches").glob("*"))]

    @property
    def alive(self) -> bool:
        import fcntl

        try:
            with (self.folder / "lock").open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            pass
        return False

    def note(self, name: str, text: str) -> None:
        replace_file(self.folder / name, text.encode())

    def noted(self, name: str) -> str:
        with suppress(FileNotFoundError):
            return (self.folder / name).read_text("utf-8", "replace")
        return ""

    def unit(self, number: int) -> str:
        """One node's part, or that of the runs across nodes, as a run's start names it."""
        return f"{self.folder.name}/{number}"

    def _path(self, unit: str) -> Path:
        return self.folder / unit.rpartition("/")[2]

    def spool(self, unit: str) -> Spool:
        self._path(unit).mkdir(exist_ok=True)
        return Spool(self._path(unit))

    def _seen(self, unit: str) -> bytes:
        with suppress(FileNotFoundError):
            return (self._path(unit) / "seen").read_bytes()
        return b""

    def seal(self, unit: str, key: bytes) -> None:
        signature = Ed25519PrivateKey.from_private_bytes(key).sign(unit.encode() + b"\n" + self._seen(unit))
        replace_file(self._path(unit) / "seal", signature)

    def is_sealed(self, unit: str) -> bool:
        return (self._path(unit) / "seal").exists()

    def read(self, unit: str, public: str) -> tuple[list[SpoolLine], bool]:
        """The lines, and whether they are the ones that the collector sealed."""
        seen, key = self._seen(unit), serialization.load_der_public_key(b64decode(public))
        assert isinstance(key, Ed25519PublicKey)
        try:
            key.verify((self._path(unit) / "seal").read_bytes(), unit.encode() + b"\n" + seen)
        except (InvalidSignature, FileNotFoundError):
            return spooled(seen), False
        return spooled(seen), True
