"""Every output of one pass over a data set. A reference is one, in a file. The controller borrows this.

Text is kept only as a digest, and numbers stay on disk.
"""

from __future__ import annotations

import functools
import json
import tempfile
import zipfile
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import numpy as np

from ...portable.arrays import ArrayFile, StoredRows
from ...portable.reference import FORMAT, read_about
from .data import text_digests
from .outputs import Outputs

CHUNK = 1 << 19  # numbers that are worked on at once
MAX_NAME = 200  # characters, beyond which an answer names no class
_COLUMNS = ("sizes", "stated", "rest", "samples", "decisions", "labels", "numbers_of_rows")


@dataclass
class Recording:
    values: Any  # every number, sample after sample
    sizes: Any  # this and the rest have an entry for each sample
    stated: Any  # digests, or 0
    rest: Any
    lead: int
    samples: Any = None  # digests of the inputs
    decisions: Any = None  # places in `about["classes"]`, or -1
    labels: Any = None
    numbers_of_rows: Any = None  # as people count them
    about: dict[str, Any] = field(default_factory=dict)
    seconds: float = 0  # that the pass took
    longest_s: float = 0  # and its longest call
    answers: dict[int, str] = field(default_factory=dict)  # the texts behind `stated`, which are never saved
    left_out: Sequence[str] = ()  # parts of the outputs that it does not hold
    trace: str = ""  # JSON: fingerprints of the values inside the workload. `read_trace` reads it

    def __len__(self) -> int:
        return len(self.sizes)

    @functools.cached_property
    def starts(self) -> Any:
        return np.concatenate([[0], np.cumsum(self.sizes)])

    @functools.cached_property
    def width(self) -> int | None:
        """How many numbers each sample has, if all have as many."""
        return int(self.sizes[0]) if (self.sizes == self.sizes[0]).all() else None

    def numbers(self, rows: Any) -> Any:
        runs = np.split(rows, np.flatnonzero(np.diff(rows) != 1) + 1) if len(rows) else []
        parts = [self.values[self.starts[run[0]] : self.starts[run[-1] + 1]] for run in runs]
        return np.concatenate([np.zeros(0), *parts])

    def chunks(self, count: int | None = None) -> Iterator[Any]:
        step, count = max(1, CHUNK // max(1, int(self.sizes.max()))), len(self) if count is None else count
        return (np.arange(at, min(at + step, count)) for at in range(0, count, step))

    def tables(self) -> Iterator[Any]:
        """Where all samples have as many numbers: a row for each."""
        return (self.numbers(rows).reshape(len(rows), -1) for rows in self.chunks())

    def not_finite(self) -> Any:
        """The rows with NaN or infinity. A class may be masked with minus infinity, but not every class."""
        bad_rows = []
        for rows in self.chunks():
            values = self.numbers(rows)
            if not np.isfinite(values).all():
                owners = np.repeat(rows, self.sizes[rows])
                masked = np.setdiff1d(owners, owners[np.isfinite(values)])
                bad_rows.append(np.union1d(owners[~(values < np.inf)], masked))
        return np.concatenate([np.zeros(0, np.int64), *bad_rows])

    def save(self, file: IO[bytes] | Path, narrow: bool = False) -> None:
        """As an .npz file, whose bytes follow from its content. `narrow` numbers fit 32 bits."""
        npy: Any = np.lib.format
        about = json.dumps({**self.about, "format": FORMAT, "lead": self.lead}, sort_keys=True)
        columns = {name: getattr(self, name) for name in _COLUMNS if getattr(self, name) is not None}
        if self.trace:
            columns["trace"] = np.frombuffer(self.trace.encode(), np.uint8)
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, column in {"about": np.array(about), **columns}.items():
                with archive.open(f"{name}.npy", "w") as member:
                    npy.write_array(member, column, allow_pickle=False)
            with archive.open("values.npy", "w", force_zip64=True) as member:
                header = {"descr": "<f4" if narrow else "<f8", "fortran_order": False}
                npy.write_array_header_1_0(member, {**header, "shape": (int(self.starts[-1]),)})
                for rows in self.chunks():
                    member.write(self.numbers(rows).astype(header["descr"]).tobytes())


def read_recording(path: Path, name: str) -> Recording:
    about, archive = read_about(path, name), ArrayFile(path, name)
    columns = {key: archive.array(key) for key in _COLUMNS if key in archive.names}
    return Recording(archive.array("values", stored=True), lead=about["lead"], about=about, **columns)


def read_trace(path: Path) -> str:
    archive = ArrayFile(path, path.name)
    return str(archive.array("trace").tobytes(), "utf-8") if "trace" in archive.names else ""


class Recorder:
    """Takes the outputs of batch after batch, and is quick about it."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 - the recording reads from it
        self._sizes, self._lead = array("q"), 0
        self._texts: dict[str, list[tuple[int, Any]]] = {"stated": [], "rest": []}
        self._answers: dict[int, str] = {}
        self._names: Sequence[str] = ()
        self._whole: Any = True
        self._left_out: set[str] = set()

    def add(self, outputs: Outputs) -> None:
        first = len(self._sizes)
        self._file.write(outputs.values.astype(np.float64, copy=False).tobytes())
        self._sizes.extend(
            outputs.sizes if isinstance(outputs.sizes, list) else [outputs.sizes] * outputs.count
        )
        if not first:
            self._lead, self._names = outputs.lead, outputs.names
        if self._whole is not False:
            fits = not first or np.shape(outputs.whole) == np.shape(self._whole)
            both = self._whole & outputs.whole if fits else np.all(self._whole) & np.all(outputs.whole)
            self._whole = both if np.any(both) else False
        self._left_out.update(outputs.left_out)
        for name, texts in (("stated", outputs.stated), ("rest", outputs.rest)):
            if texts is not None:
                distinct = list(set(texts) - {""})
                digests = {"": 0, **dict(zip(distinct, text_digests(distinct).tolist()))}
                self._texts[name].append((first, array("Q", map(digests.__getitem__, texts))))
                if name == "stated":
                    self._answers.update(
                        (own, text) for text, own in digests.items() if len(text) <= MAX_NAME
                    )

    def finished(self) -> Recording:
        sizes = np.array(self._sizes, np.int64)
        columns = {name: np.zeros(len(sizes), np.uint64) for name in self._texts}
        for name, batches in self._texts.items():
            for first, digests in batches:
                columns[name][first : first + len(digests)] = digests
        values = StoredRows(self._file, 0, np.float64, (int(sizes.sum()),))
        recording = Recording(
            values, sizes, columns["stated"], columns["rest"], self._lead, answers=self._answers
        )
        recording.about["whole"], recording.left_out = np.array(self._whole).tolist(), sorted(self._left_out)
        if recording.width and len(set(self._names)) > 1:
            recording.about["names"] = list(self._names)
        return recording


def recording_of(batches: list[Outputs]) -> Recording:
    recorder = Recorder()
    for outputs in batches:
        recorder.add(outputs)
    return recorder.finished()
