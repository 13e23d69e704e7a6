"""Searches the training data for each test sample. Rows are matched by digests, which are sorted once."""

import functools
import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from validation.portable.cells import name_key
from validation.portable.files import digests_of, path_digest
from validation.portable.packing import mixed
from validation.regression.data import spelling
from validation.regression.data_sets import (
    ArrayTable,
    SampleFolder,
    images_of,
    input_names,
    listed_images,
    nested_cells,
    numbers_or_none,
    open_samples,
    require_columns,
)
from validation.schema.errors import InputError
from validation.schema.inputs import is_table
from validation.schema.workload import SampleLayout
from validation.stats.tally import Array

if TYPE_CHECKING:
    from PIL.Image import Image

    from validation.readers.table_reader import DataTable

EXACT = "Exact copies"
RESPELT = "The same text but for case and spacing"
RESAVED = "The same image, resized or saved again"
MAX_PLACES = 100  # that a report names
MAX_TEXT_BYTES = 16 << 20  # a larger file is compared only exactly
CHUNK = 1 << 22  # numbers that are in memory at once
_IDENTIFIER = re.compile(
    r"(.+_)?(id|uid|uuid|guid|idx|index|serial)|(sample|record|row|case)_?(id|no|nr|number)"
)
Matches = dict[str, Array]  # for each way of leaking, whether each test sample does


@dataclass(frozen=True)
class Leaks:
    samples: int
    training_samples: int
    rows: dict[str, list[int]]  # by each way that was searched; a sample stands under the first that fits
    places: dict[str, str]  # the first of those rows, as people count them
    unnamed: dict[str, int]  # the samples, of both sets, whose patient or batch is empty
    files: list[str]  # the first leaked files' names, which are for the terminal only

    @property
    def leaked(self) -> list[int]:
        return sorted(row for rows in self.rows.values() for row in rows)


def _squeezed(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).replace("\u200b", "").casefold().split())


def _digests(values: Iterable[str | bytes]) -> Array:
    """Python's own hash serves, since none leaves this process."""
    return np.fromiter(map(hash, values), np.int64).view(np.uint64)


def _number_bits(numbers: Array) -> Array:
    """Equal for a number that one file holds in single precision, and the other in double."""
    with np.errstate(over="ignore", invalid="ignore"):
        numbers = np.where(numbers == np.rint(numbers), numbers, numbers.astype(np.float32))
    return np.where(np.isnan(numbers), np.nan, numbers.astype(np.float64) + 0.0).view(np.uint64)


def _joined(columns: Iterable[Array]) -> Array:
    return functools.reduce(lambda so_far, column: mixed(so_far * np.uint64(3) + mixed(column)), columns)


def _among(test: Array, training: Array) -> Array:
    ordered = np.sort(training)
    return ordered[np.minimum(np.searchsorted(ordered, test), len(ordered) - 1)] == test


def _text_digests(table: "DataTable | ArrayTable", name: str, key: Callable[[str], str]) -> Array:
    if not isinstance(table, ArrayTable) and (cells := nested_cells(table, name)) is not None:
        return _digests(
            key(json.dumps(cell, sort_keys=True, default=str, ensure_ascii=False)) for cell in cells
        )
    codes, texts = table.coded(name)
    return _digests(map(key, texts))[codes]


def _slices(array: Array) -> Iterator[Array]:
    step = max(1, CHUNK * len(array) // array.size)
    return (array[start : start + step] for start in range(0, len(array), step))


def _array_digests(array: Array) -> Array:
    parts = (
        _number_bits(part.astype(np.float64)) if part.dtype.kind != "U" else part for part in _slices(array)
    )
    return _digests(
        row.tobytes() if row.dtype.kind != "U" else repr(row.tolist()) for part in parts for row in part
    )


def _sample_shape(array: Array) -> tuple[int, ...]:
    return tuple(side for side in array.shape[1:] if side != 1)


def _in_columns(
    test: "DataTable | ArrayTable", training: "DataTable | ArrayTable", names: list[str]
) -> Matches:
    sides, texts = (test, training), list[str]()
    numeric: list[Array] = [np.zeros(1, np.uint64)] * 2  # each side's digest of its columns so far
    for name in names:
        if (
            isinstance(test, ArrayTable)
            and isinstance(training, ArrayTable)
            and _sample_shape(test.array(name))
        ):
            arrays = test.array(name), training.array(name)
            if len({_sample_shape(array) for array in arrays}) > 1:
                raise InputError(
                    f"'{name}' has shape {arrays[1].shape} in {training.path}, and {arrays[0].shape} in "
                    f"{test.path}. Save both as the model takes them."
                )
            digests = list(map(_array_digests, arrays))
        elif not isinstance(test, ArrayTable) and nested_cells(test, name) is not None:
            texts.append(name)
            continue
        elif (numbers := numbers_or_none(test, name)) is not None:
            digests = [_number_bits(numbers), _number_bits(training.numbers(name))]
        else:
            texts.append(name)
            continue
        numeric = [_joined(pair) for pair in zip(numeric, digests, strict=True)]

    def matched(key: Callable[[str], str]) -> Array:
        return _among(
            *(
                _joined([own, *(_text_digests(side, name, key) for name in texts)])
                for side, own in zip(sides, numeric, strict=True)
            )
        )

    return {EXACT: matched(str.strip)} | ({RESPELT: matched(_squeezed)} if texts else {})


def _in_image_arrays(test: Array, training: Array) -> Matches:
    from validation.regression import images
    from validation.regression.leaks import image_copies

    if test.dtype.kind not in "iuf" or not images.are_images(test.shape[1:]):
        return {}

    darkest = min(float(np.nanmin(part)) for part in _slices(test))
    brightest = max(float(np.nanmax(part)) for part in _slices(test))

    def picture(pixels: Array) -> "Image":
        return images.from_pixels(pixels, darkest, brightest)

    others = (picture(sample) for part in _slices(training) for sample in part)
    return {RESAVED: image_copies.copied(len(test), lambda row: picture(test[row : row + 1]), others)}


def _file_text(path: Path) -> str | bytes:
    """Its path, which equals no other, where it holds no text."""
    with suppress(UnicodeError):
        if path.stat().st_size <= MAX_TEXT_BYTES:
            return _squeezed(path.read_text("utf-8-sig"))
    return bytes(path)


def _in_folders(test: SampleFolder, training: SampleFolder) -> Matches:
    def contents(folder: SampleFolder) -> Array:
        paths = list(map(str, folder.paths()))
        digests = digests_of(paths)
        return _digests(str(digests[path]) for path in paths)

    if test.holds_images != training.holds_images:
        raise InputError(
            f"Only one of {test.path} and {training.path} holds images. Name folders of one kind."
        )
    exact = _among(contents(test), contents(training))
    if not test.holds_images:
        texts = (_digests(map(_file_text, folder.paths())) for folder in (test, training))
        return {EXACT: exact, RESPELT: _among(*texts)}
    from validation.regression import images
    from validation.regression.leaks import image_copies

    paths, others = test.paths(), map(images.opened, training.paths())
    return {
        EXACT: exact,
        RESAVED: image_copies.copied(len(paths), lambda row: images.opened(paths[row]), others),
    }


def _identifies(test: "DataTable | ArrayTable", name: str) -> bool:
    """Whether a column is named as an ID is, and has another value in every row."""
    if isinstance(test, ArrayTable) or not _IDENTIFIER.fullmatch(
        name_key(re.sub("(?<=[a-z])I[Dd]$", "_id", name))
    ):
        return False
    return nested_cells(test, name) is None and len(np.unique(test.coded(name)[0])) == len(test)


def _in_listed_images(
    test: "DataTable | ArrayTable", training: "DataTable | ArrayTable", name: str
) -> Matches:
    otherwise = "leave out the training data, and the report says that independence was not checked"
    return _in_folders(images_of(test, name, otherwise), images_of(training, name, otherwise))


def _in_groups(
    test: "DataTable | ArrayTable", training: "DataTable | ArrayTable", name: str
) -> tuple[Array, int]:
    """Whether each test sample's patient or batch is in the training data, and how many name none."""
    key = functools.partial(spelling.key, versions=True)
    ours, theirs = (_text_digests(side, name, key) for side in (test, training))
    [empty] = _digests([""])
    return _among(ours, theirs) & (ours != empty), int((ours == empty).sum() + (theirs == empty).sum())


def find_leaks(data: Path, training: Path, layout: SampleLayout, separate_by: tuple[str, ...] = ()) -> Leaks:
    """Raises InputError, whose text may quote a sample."""
    try:
        contents = path_digest(data, samples=True), path_digest(training, samples=True)
        return _find_leaks(data.resolve(), training.resolve(), layout, separate_by, contents)
    except OSError as cause:
        raise InputError(f"Cannot read {cause.filename}: {cause.strerror}. Check the path.") from cause


@functools.lru_cache(maxsize=4)
def _find_leaks(
    data: Path,
    training_data: Path,
    layout: SampleLayout,
    separate_by: tuple[str, ...],
    contents: tuple[str, str],
) -> Leaks:
    """Several tests and nodes ask the same. The `contents` only tell the cache when a file has changed."""
    test, unnamed = open_samples(data, layout.sheet), {}
    if (data.is_dir(), is_table(data.name)) != (training_data.is_dir(), is_table(training_data.name)):
        kind = "a folder" if data.is_dir() else "a table" if is_table(data.name) else "an .npz file"
        raise InputError(f"The test data is {kind}, and {training_data} is not. Name training data that is.")
    training = open_samples(training_data, layout.sheet if data == training_data else None)
    if isinstance(test, SampleFolder) or isinstance(training, SampleFolder):
        assert isinstance(test, SampleFolder) and isinstance(training, SampleFolder)
        if separate_by:
            raise InputError(
                f"{data} is a folder, and has no column '{separate_by[0]}'. Remove `separate_by`."
            )
        matches, count = _in_folders(test, training), len(training.files)
    else:
        inputs = input_names(test, layout)
        # A copy is a copy under any patient's number, and any ID.
        names = [name for name in inputs if name not in separate_by and not _identifies(test, name)] or inputs
        for side in (test, training):
            require_columns(side, [*names, *separate_by], "Test and training data are compared on those.")
        matches = _in_columns(test, training, names)
        for name in (name for name in names if listed_images(test, name)):
            for way, copied in _in_listed_images(test, training, name).items():
                matches[way] = matches.get(way, False) | copied
        if isinstance(test, ArrayTable) and isinstance(training, ArrayTable):
            count = len(training.array(names[0]))
            matches |= (
                _in_image_arrays(test.array(names[0]), training.array(names[0])) if len(names) == 1 else {}
            )
        else:
            assert not isinstance(training, ArrayTable)
            count = len(training)
        for name in separate_by:
            matches[f"The same {name}"], unnamed[name] = _in_groups(test, training, name)
    rows, earlier = {}, np.zeros(len(matches[EXACT]), bool)
    for way, matched in matches.items():
        rows[way] = np.flatnonzero(matched & ~earlier).tolist()
        earlier |= matched
    places = {way: test.place(*own[:MAX_PLACES]) if own else "" for way, own in rows.items()}
    files = (
        [test.files[row] for row in np.flatnonzero(earlier)[:20]] if isinstance(test, SampleFolder) else []
    )
    return Leaks(len(earlier), count, rows, places, {name: n for name, n in unnamed.items() if n}, files)
