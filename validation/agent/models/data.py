"""A data set: the arrays of an .npz file, a table, a folder or a file of requests. Free of torch."""

from __future__ import annotations

import base64
import contextlib
import copy
import functools
import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...portable import recipes
from ...portable.arrays import USUAL_ARRAYS, ArrayFile
from ...portable.cells import name_key
from ...portable.errors import NotMeasuredError
from ...portable.files import STRAY, file_digest, members, samples_in
from ...portable.packing import mixed
from ...portable.textfile import json_lines
from ..context import Context

Batch = Any  # arrays by name, whose first axis counts samples; or a ListedBatch


class ListedBatch(list):  # type: ignore[type-arg]
    """A batch of values, dicts or paths, which knows where they came from."""

    def __init__(self, values: Iterable[Any], samples: ListedSamples, rows: Sequence[int]) -> None:
        super().__init__(values)
        self.samples, self.rows = samples, rows


def size_of(batch: Batch) -> int:
    return len(next(iter(batch.values())) if isinstance(batch, dict) else batch)


def _digests(contents: Iterable[bytes]) -> Any:
    return np.frombuffer(b"".join(hashlib.sha256(content).digest()[:8] for content in contents), "<u8")


def text_digests(texts: Iterable[str]) -> Any:
    return _digests(text.encode("utf-8", "surrogatepass") for text in texts)


def together(columns: Iterable[Any]) -> Any:
    """One digest a row, from one a cell."""
    return functools.reduce(lambda so_far, column: mixed(so_far * np.uint64(3) + mixed(column)), columns)


class Samples:
    """Arrays. `labels` and `reference` are set where the test asked for them."""

    unit, name = "row", "the data"
    archive: ArrayFile | None = None

    def __init__(self, inputs: dict[str, Any], labels: Any = None, reference: Any = None) -> None:
        self.inputs, self.labels, self.reference = inputs, labels, reference
        self.count = len(next(iter(inputs.values())))

    def __len__(self) -> int:
        return self.count

    def take(self, rows: Sequence[int]) -> Batch:
        index = slice(rows.start, rows.stop) if isinstance(rows, range) else np.array(rows)
        return {name: array[index] for name, array in self.inputs.items()}

    def batch(self, start: int, size: int) -> Batch:
        return self.take(range(start, min(start + size, self.count)))

    def going_round(self, position: int, size: int) -> Batch:
        first = position % self.count
        rows = range(first, first + size)
        return self.take(rows if rows.stop <= self.count else [row % self.count for row in rows])

    def digests_at(self, rows: Any) -> Any:
        return self.digests[rows]

    def usual(self, role: str) -> str | None:
        """The array or column that holds the labels or the IDs, if any does."""
        return next(
            (name for name in USUAL_ARRAYS[role] if self.archive and name in self.archive.names), None
        )

    def column(self, name: str) -> Any:
        if self.archive is None:
            raise NotMeasuredError(f"{self.name} has no '{name}'. Use a table or an .npz file.")
        array = self.archive.array(name)
        if array.size != self.count or array.dtype.kind not in "biufUS":
            raise NotMeasuredError(
                f"'{name}' in {self.name} has shape {array.shape}. Save one value a sample."
            )
        return array.reshape(-1)

    def label_column(self, name: str | None) -> Any:
        if not (name := name or self.usual("labels")):
            raise NotMeasuredError(
                f"{self.name} has no labels. Add an array 'labels', a column 'label' or a subfolder for each "
                "class, or name them in `labels`."
            )
        return self.column(name)

    @functools.cached_property
    def digests(self) -> Any:
        """Equal for samples with equal inputs."""

        def of(array: Any) -> Any:
            step = max(1, (1 << 22) * self.count // (array.size * array.dtype.itemsize))
            return _digests(
                row.tobytes() for at in range(0, self.count, step) for row in array[at : at + step]
            )

        return together(map(of, self.inputs.values()))

    def distinct(self, *columns: Any) -> Any:
        """The rows that repeat no earlier one, in their inputs and in `columns`."""
        codes = (np.unique(column, return_inverse=True)[1].astype(np.uint64) for column in columns)
        return np.sort(np.unique(together([self.digests, *codes]), return_index=True)[1])

    def numbers(self, rows: Any) -> Any:
        """Of rows as people count them: a table's lines, or else from 1."""
        return np.asarray(rows, np.int64) + 1

    def names(self, rows: Sequence[int]) -> list[str]:
        """What else tells the rows apart. These may be sensitive, and are never recorded."""
        with contextlib.suppress(NotMeasuredError):
            if column := self.usual("id"):
                return list(map(str, self.column(column)[list(rows)]))
        return []

    def place(self, rows: Sequence[int]) -> str:
        if len(rows) > 10 and rows[-1] - rows[0] == len(rows) - 1:
            return "{}s {} to {}".format(self.unit, *self.numbers([rows[0], rows[-1]]))
        shown = ", ".join(map(str, self.numbers(rows[:10]).tolist()))
        unit = f"{self.unit}s" if len(rows) > 1 else self.unit
        return f"{unit} {shown} and more" if len(rows) > 10 else f"{unit} {shown}"


class ListedSamples(Samples):
    """Samples that come one by one: values of one column, or dicts of several."""

    def __init__(self, name: str, columns: dict[str, Any], inputs: Sequence[str]) -> None:
        self.name, self.columns = name, columns
        super().__init__({self._named(name): columns[self._named(name)] for name in inputs})

    def _named(self, name: str) -> str:
        for own in self.columns:
            if name_key(own) == name_key(name):
                return own
        raise NotMeasuredError(
            f"{self.name} has no column '{name}'; it has {', '.join(self.columns)}. Name one of those."
        )

    def cells(self, name: str, rows: Sequence[int]) -> list[Any]:
        column = self.columns[name]
        if isinstance(column, np.ndarray):
            index = slice(rows.start, rows.stop) if isinstance(rows, range) else np.array(rows)
            return column[index].tolist()  # type: ignore[no-any-return]
        # A system may change what it is given.
        return [copy.deepcopy(v) if isinstance(v := column[row], (list, dict)) else v for row in rows]

    def take(self, rows: Sequence[int]) -> ListedBatch:
        cells = [self.cells(name, rows) for name in self.inputs]
        return ListedBatch(
            cells[0] if len(cells) == 1 else [dict(zip(self.inputs, row)) for row in zip(*cells)], self, rows
        )

    def usual(self, role: str) -> str | None:
        wanted = {"labels": ("label", "labels"), "id": ("id",)}[role]
        return next((own for name in wanted for own in self.columns if name_key(own) == name), None)

    def column(self, name: str) -> Any:
        column = self.columns[self._named(name)]
        if isinstance(column, np.ndarray):
            return column
        return np.array(["" if cell is None or cell != cell else str(cell) for cell in column], object)

    @functools.cached_property
    def digests(self) -> Any:
        def of(column: Any) -> Any:
            if isinstance(column, np.ndarray):  # 1 and 1.0 are one value
                return (column + 0.0).view(np.uint64)
            return text_digests(json.dumps(cell, sort_keys=True) for cell in column)

        return together(of(self.inputs[name]) for name in sorted(self.inputs))


def _compact(cells: list[Any]) -> Any:
    kinds = set(map(type, cells))
    exact = kinds == {float} or (kinds == {int} and max(map(abs, cells)) < 1 << 53)
    return np.array(cells) if exact else cells


class TableSamples(ListedSamples):
    def __init__(
        self, context: Context, name: str, inputs: Sequence[str], apart: Sequence[str | None]
    ) -> None:
        self.path = context.file(name)
        with Path(str(context.table(name))).open("rb") as file:
            about = json.loads(file.readline())
            self.columns = {name: _compact(json.loads(file.readline())) for name in about["names"]}
        self.name, self.format, self.unit = name, about["format"], about["unit"]
        self.lines, self.dates = np.array(about["lines"]), about["dates"]
        others = {self._named(own) for own in (self.usual("labels"), self.usual("id"), *apart) if own}
        if not (inputs := inputs or [own for own in self.columns if own not in others]):
            raise NotMeasuredError(f"{name} has only {', '.join(self.columns)}. Add a column of inputs.")
        super().__init__(name, self.columns, inputs)

    def numbers(self, rows: Any) -> Any:
        return self.lines[np.asarray(rows, np.int64)]


class FileSamples(ListedSamples):
    """A path is made when it is asked for, and no file is opened here."""

    unit = "file"

    def __init__(self, context: Context, name: str, files: list[str], **columns: Any) -> None:
        super().__init__(name, {"id": files, **columns}, ["id"])
        self.root, self.files, self._context = context.file(name), files, context

    def take(self, rows: Sequence[int]) -> ListedBatch:
        return ListedBatch([self.root / self.files[row] for row in rows], self, rows)

    @functools.cached_property
    def digests(self) -> Any:
        known = self._context.digests(self.name)
        return text_digests(known.get(file, file) for file in self.files)

    def skipped(self) -> dict[str, int]:
        """How many files of each type are unlike the samples."""
        others = {name for name in members(self.root) if not STRAY.search(name)} - set(self.files)
        return dict(Counter(Path(name).suffix or "no suffix" for name in others))

    def digests_at(self, rows: Any) -> Any:
        return text_digests(file_digest(self.root / self.files[row]) for row in rows)


def _folder(context: Context, name: str) -> FileSamples:
    files = samples_in(context.file(name))
    loose = [file for file in files if "/" not in file]
    if not files:
        raise NotMeasuredError(f"{name} holds no samples. Name a folder that has some.")
    if 0 < len(loose) < len(files):
        context.tell({"aside": f"In no class's subfolder: {', '.join(loose[:5])}"})
        raise NotMeasuredError(
            f"{name} has subfolders for classes, and {len(loose):,} of its samples in none. Move those."
        )
    labels = {} if loose else {"label": [file.partition("/")[0] for file in files]}
    return FileSamples(context, name, files, **labels)


def read_requests(context: Context, name: str, folder: str | None = None) -> ListedSamples:
    """Inputs with their expected answers, which become `reference`. A line's `file` lies in `folder`."""
    root = context.file(folder) if folder else None

    def request(row: Any, line: int) -> tuple[Any, Any]:
        if not isinstance(row, dict) or "answer" not in row or ("input" in row) == ("file" in row):
            raise ValueError("a key is missing")
        return row["input"] if "input" in row else _file(root, row["file"]), row["answer"]

    rows = list(json_lines(context.file(name), name, request, "`answer`, and `input` or `file`"))
    if not rows:
        raise NotMeasuredError(f"{name} has no requests. Add some.")
    given = [value for value, _ in rows]
    samples = ListedSamples(name, {"input": given}, ["input"])
    files = context.digests(folder) if folder else {}
    samples.digests = text_digests(
        files.get(v.relative_to(str(root)).as_posix(), str(v))
        if isinstance(v, Path)
        else json.dumps(v, sort_keys=True)
        for v in given
    )
    samples.reference = [answer for _, answer in rows]
    return samples


def _file(root: Path | None, name: Any) -> Path:
    if root is None:
        raise ValueError("it names a file, but the test has no `folder`")
    # Only what lies in the folder was hashed.
    if not isinstance(name, str) or Path(name).is_absolute() or ".." in Path(name).parts:
        raise ValueError("its file is outside `folder`")
    if not (root / name).is_file():
        raise ValueError("its file is not in `folder`")
    return root / name


def load_samples(context: Context, data: dict[str, Any], stored: bool = False) -> Samples:
    """`data` names a data set and its parts, or a built-in model's inputs and the controller's reference.

    With `stored`, large arrays stay on disk. `apart` names columns that are no inputs.
    """
    if "builtin" in data:
        samples = Samples({"inputs": recipes.inputs(data["builtin"], data["samples"])})
        if "reference" in data:
            reference = np.frombuffer(base64.b64decode(data["reference"]), "<f4")
            samples.reference = reference.reshape(len(samples), -1)
            samples.labels = samples.reference.argmax(1)
        return samples
    if "requests" in data:
        return read_requests(context, data["requests"], data["folder"])
    name = data["file"]
    if not context.table(name) and not context.file(name).is_dir():
        return _arrays(ArrayFile(context.file(name), name), data, stored)
    if "reference" in data:
        raise NotMeasuredError(
            f"{name} holds no array of reference outputs. Limit `agreement` of a workload that has its own."
        )
    if context.table(name):
        return TableSamples(context, name, data["inputs"], [data.get("labels"), *data.get("apart", ())])
    return _folder(context, name)


def _arrays(archive: ArrayFile, data: dict[str, Any], stored: bool) -> Samples:
    file, present = archive.name, archive.names
    reference = (data["reference"] or _usual(file, "reference", present)) if "reference" in data else None
    taken = [
        data.get("labels"),
        reference,
        *data.get("apart", ()),
        *USUAL_ARRAYS["labels"],
        *USUAL_ARRAYS["reference"],
    ]
    others = [name for name in present if name not in (*taken, *USUAL_ARRAYS["id"])]
    names = data["inputs"] or (others if len(others) == 1 else [_usual(file, "inputs", present)])
    inputs = {name: _checked(file, name, archive.array(name, stored), "biufU") for name in names}
    arrays = inputs | ({reference: _checked(file, reference, archive.array(reference))} if reference else {})
    if len({len(array) for array in arrays.values()}) > 1:
        sizes = ", ".join(f"{name} {len(array)}" for name, array in arrays.items())
        raise NotMeasuredError(f"The arrays of {file} differ in length: {sizes}. Give each one row a sample.")
    samples = Samples(inputs, reference=arrays.get(reference or ""))
    samples.archive, samples.name = archive, file
    if reference and not np.isfinite(samples.reference).all():
        raise NotMeasuredError(f"The reference in {file} holds NaN or infinity. Compute it again.")
    return samples


def _usual(file: str, role: str, present: list[str]) -> str:
    for name in USUAL_ARRAYS[role]:
        if name in present:
            return name
    raise NotMeasuredError(
        f"{file} has no array '{role}'; it has {', '.join(present)}. Name one in `{role}`."
    )


def _checked(file: str, name: str, array: Any, kinds: str = "biuf") -> Any:
    if array.dtype.kind not in kinds or array.ndim == 0 or array.size == 0:
        raise NotMeasuredError(f"'{name}' in {file} holds no rows of numbers. Save one row a sample.")
    return (
        np.ascontiguousarray(array, array.dtype.newbyteorder("=")) if isinstance(array, np.ndarray) else array
    )


def numbered(samples: Samples, data: dict[str, Any]) -> Samples:
    """With `labels` as whole numbers, if the test reads them."""
    if "labels" in data:
        labels = samples.label_column(data["labels"])
        if labels.dtype.kind not in "biuf" or not np.isfinite(labels).all() or (labels % 1 != 0).any():
            raise NotMeasuredError(
                f"The labels in {samples.name} are not classes. Save one whole number a sample."
            )
        samples.labels = labels.astype(np.int64)
    return samples
