"""What a measurement is given: its device, its files and a scratch folder."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from ..portable.errors import NotMeasuredError
from ..portable.files import combined, file_digests, members, samples_in

MAX_MEMBERS = 2000


def _working_folder() -> str:
    try:
        return str(Path.cwd())
    except OSError:  # it was removed
        return "/"


class Context:
    def __init__(
        self,
        scratch: Path,
        inputs: dict[str, Any],
        folder: str = "",
        staged: bool = False,
        root: str = "",
        checked: bool = False,
    ) -> None:
        """`folder` is the protocol's, and `root` the workspace's. `staged` inputs are copies, laid out as
        the controller has them. `checked` ones are being hashed by the same command.
        """
        self.scratch = scratch
        self.environ = dict(os.environ)  # as launched, before the agent or a library set anything
        self.for_children: dict[str, str] = {}  # the variables by which they are watched
        self.modules_at_start = {getattr(module, "__file__", None) for module in list(sys.modules.values())}
        self.root, self.start = root, _working_folder()
        self.unwatched: list[str] = []  # patterns of paths
        self.secrets: list[str] = []  # files that a protocol names as such
        self.services: list[dict[str, Any]] = []
        self.sorted: Any = None  # what `watching.sorted_reads` made of its reads
        self.device = "cpu"
        self.private = False  # once it has had a user's file, whatever it raises may quote that
        self.tell: Callable[[dict[str, Any]], None] = lambda message: None  # reaches the controller at once
        self.code_folders: list[Path] = []  # from which the user's modules are imported
        self._root, self._folder = f"{scratch}/files" if staged else "", folder
        self._inputs, self._trusting = inputs, checked
        self._checked: dict[str, dict[str, str]] = {}

    def place(self, name: str) -> Path:
        """Where a path of the protocol lies on the target."""
        frozen = self._inputs.get(name)
        if frozen and frozen["on_target"]:
            return self.start / Path(name).expanduser()
        return Path(self._root + os.path.normpath(frozen["place"] if frozen else Path(self._folder, name)))

    def origin(self, path: str) -> str:
        """What the controller calls a path on the target."""
        return path.removeprefix(self._root)

    def file(self, name: str) -> Path:
        """The path of a frozen input, whose content has been checked against its hash."""
        if not self._trusting:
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
            if (digest := combined(digests)) != frozen["sha256"]:
                raise NotMeasuredError(
                    f"{name} has SHA-256 {digest}, not the protocol's {frozen['sha256']}. "
                    "Restore the file, or revise the protocol."
                )
            self._checked[name] = digests
        return self._checked[name]

    def sha256(self, name: str) -> str:
        return combined(self.digests(name))

    def table(self, name: str) -> Path | None:
        """A table of samples, as the controller read it."""
        self.file(name)
        place = self._inputs[name].get("table")
        return self.scratch / place if place else None

    def frozen(self) -> tuple[set[str], set[str]]:
        """The files that the inputs' hashes cover, and the folders that those lie in."""
        files, folders = set(), set()
        for name, frozen in self._inputs.items():
            place = self.place(name)
            names = [""]
            if place.is_dir():
                names = list(
                    self._checked.get(name) or (samples_in if frozen.get("samples") else members)(place)
                )
            for start in map(self.origin, {os.path.normpath(place), os.path.realpath(place)}):
                files |= {f"{start}/{own}".rstrip("/") for own in names}
                folders |= {f"{start}/{own}".rpartition("/")[0] for own in names if own} | {start}
        return files, folders - files

    def members(self) -> dict[str, dict[str, str]]:
        """Of the folders that were checked and hold no samples, so that a change can name its file."""
        folders = {
            name: own for name, own in self._checked.items() if "" not in own and len(own) <= MAX_MEMBERS
        }
        return {name: own for name, own in folders.items() if not self._inputs[name].get("samples")}

    def unwatch(self, patterns: Iterable[str]) -> None:
        self.unwatched += [self.origin(str(self.place(str(Path(own).expanduser())))) for own in patterns]

    def holds(self, path: str) -> bool:
        """Whether a file is frozen, alone or in a folder."""
        real = Path(os.path.realpath(path))
        return any(real.is_relative_to(self.place(name).resolve()) for name in self._inputs) or any(
            Path(path).is_relative_to(self.place(name)) for name in self._inputs
        )
