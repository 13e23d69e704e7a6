"""What a measurement is given: its device, its files and a scratch folder."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .files import combined, file_digests

FAULT = "workload_fault"  # the only key of the data of a test that failed before it had measured


class NotMeasuredError(Exception):
    """The measurement could not begin. The message names the cause and a remedy."""


class FaultError(NotMeasuredError):
    """The system under test is at fault, so the test fails. The message quotes no sample."""


class Context:
    def __init__(self, scratch: Path, inputs: dict[str, Any], folder: str = "", staged: bool = False) -> None:
        """`folder` is the protocol's. `staged` inputs are copies, laid out as the controller has them."""
        self.scratch = scratch
        self.environ = dict(os.environ)  # as launched, before the agent or a library set anything
        self.modules_at_start = {getattr(module, "__file__", None) for module in list(sys.modules.values())}
        self.device = "cpu"
        self.tell: Callable[[dict[str, Any]], None] = lambda message: None  # reaches the controller at once
        self.code_folders: list[Path] = []  # from which the user's modules are imported
        self._root, self._folder = f"{scratch}/files" if staged else "", folder
        self._inputs = inputs
        self._checked: dict[str, dict[str, str]] = {}
        self._start = Path.cwd() if any(item["on_target"] for item in inputs.values()) else Path()

    def place(self, name: str) -> Path:
        """Where a path of the protocol lies on the target."""
        frozen = self._inputs.get(name)
        if frozen and frozen["on_target"]:
            return self._start / Path(name).expanduser()
        return Path(self._root + os.path.normpath(frozen["place"] if frozen else Path(self._folder, name)))

    def origin(self, path: str) -> str:
        """What the controller calls a path on the target."""
        return path.removeprefix(self._root)

    def file(self, name: str) -> Path:
        """The path of a frozen input, whose content has been checked against its hash."""
        self.digests(name)
        return self.place(name)

    def digests(self, name: str) -> dict[str, str]:
        """Of each file in a frozen input."""
        if name not in self._checked:
            frozen = self._inputs[name]
            try:
                digests = file_digests(self.place(name), frozen.get("samples", False))
            except OSError as cause:
                raise NotMeasuredError(f"Cannot read {name} on the target: {cause.strerror}.") from cause
            if (found := combined(digests)) != frozen["sha256"]:
                raise NotMeasuredError(
                    f"{name} has SHA-256 {found}, not the protocol's {frozen['sha256']}. "
                    "Restore the file, or revise the protocol."
                )
            self._checked[name] = digests
        return self._checked[name]

    def sha256(self, name: str) -> str:
        return combined(self.digests(name))

    def table(self, name: str) -> Path | None:
        """A table of samples, as the controller read it."""
        self.digests(name)
        place = self._inputs[name].get("table")
        return self.scratch / place if place else None

    def holds(self, path: str) -> bool:
        """Whether a file is frozen, alone or in a folder."""
        real = Path(os.path.realpath(path))
        return any(real.is_relative_to(self.place(name).resolve()) for name in self._inputs) or any(
            Path(path).is_relative_to(self.place(name)) for name in self._inputs
        )
