"""How a probe tells what it found, one fact at a time, so that a hang loses nothing already read."""

from __future__ import annotations

import contextlib
import re
import sys
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

ROOT = Path("/")


class UnreadableError(Exception):
    """The message starts with the cause's name, as in "Not supported: …"."""


def scrubbed(text: str) -> str:
    """Someone else's message, without the folders and UUIDs that would identify a user or a machine."""
    text = re.sub(r"(?<![\w.])/(?:[^\s/'\":]+/)+", "", " ".join(text.split()))
    return re.sub(r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}", "…", text)[:400]


def cause_of(error: BaseException) -> str:
    if isinstance(error, UnreadableError):
        return str(error)
    if isinstance(error, PermissionError):
        return "Permission denied: this user may not read it."
    if isinstance(error, FileNotFoundError):
        return "Not provided: the system has no such file."
    return f"Raised: {type(error).__name__}: {scrubbed(str(error))}"


def text_of(path: Path) -> str:
    return path.read_bytes().decode(errors="replace").strip("\0 \t\r\n")


def text_or_empty(path: Path) -> str:
    with contextlib.suppress(OSError):
        return text_of(path)
    return ""


def place(path: str) -> tuple[str, bool]:
    """A path as it is recorded, and whether it may identify a user or a site."""
    for label, prefix in (("<prefix>", sys.prefix), ("<base>", sys.base_prefix)):
        for folder in {prefix, str(Path(prefix).resolve())} - {"/", "/usr"}:
            if path.startswith(f"{folder}/"):
                return label + path[len(folder) :], False
    return path, not path.startswith(
        ("/usr/lib", "/lib/", "/lib64/", "/usr/local/cuda", "/usr/local/nvidia", "/opt/rocm")
    )


class FactReporter:
    def __init__(self, send: Callable[[dict[str, Any]], None], skip: Mapping[str, str] | None = None) -> None:
        self._send = send
        self._lock = threading.Lock()
        self.skip = skip or {}  # facts whose reading stopped an earlier attempt, and how

    def tell(self, **message: Any) -> None:
        """Any message also shows that the probe is alive."""
        with self._lock:
            self._send(message)

    def put(self, name: str, value: Any, source: str, **more: Any) -> None:
        self.tell(fact=name, reading={"value": value, "source": source, **more})

    def unreadable(self, name: str, source: str, reason: str) -> None:
        self.put(name, None, source, reason=reason)

    def read(self, name: str, source: str, reader: Callable[[], Any]) -> Any:
        """Records and returns what `reader` gives. If that is None, the fact is absent."""
        if name in self.skip:
            return None
        self.tell(begun=name, source=source)
        try:
            value = reader()
        except Exception as error:
            self.unreadable(name, source, cause_of(error))
            return None
        if value is None:
            self.tell(begun=None)
        else:
            self.put(name, value, source)
        return value

    def read_file(self, name: str, root: Path, path: str, convert: Callable[[str], Any] = str) -> Any:
        return self.read(name, f"/{path}", lambda: convert(text_of(root / path)))
