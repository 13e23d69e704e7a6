"""Compares the inputs: the columns of a table, the arrays of an .npz file, or the files of a folder."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from validation.portable import numerals
from validation.portable.cells import EMPTY, NO_NUMBER
from validation.regression.data import spelling
from validation.regression.data_sets import (
    ArrayTable,
    SampleFolder,
    images_of,
    listed_images,
    nested_cells,
    numbers_or_none,
)
from validation.regression.production.measures import MAX_CATEGORIES, Comparer, Measure, coded_as
from validation.schema.errors import InputError
from validation.stats.tally import Array

if TYPE_CHECKING:
    from PIL.Image import Image

    from validation.readers.table_reader import DataTable

MAX_ELEMENTS = 256  # of an array's sample, each judged as a column; a larger one by its mean and deviation
ROWS_AT_ONCE = 256
_IMAGE_FEATURES = ("brightness", "contrast", "sharpness", "width", "height")
_NUMERAL = re.compile(r"[-+−]?[.,]?\d[\d.,]*([eE][-+]?\d+)?%?")
_CHANGED_TYPE = "Correct the log. If production's format has changed, that is a change to assess."


def _category(text: str) -> str:
    """Case counts, as it may for the model. Only spreadsheets respell truth values."""
    folded = text.strip().casefold()
    return "" if folded in EMPTY else folded if folded in ("true", "false") else text.strip()


def _ranked(table: "DataTable | ArrayTable", name: str, key: Callable[[str], str]) -> dict[str, str]:
    """Each category's key and spelling, the most common first."""
    codes, texts = table.coded(name)
    sizes, spelt = Counter[str](), dict[str, str]()
    for text, size in zip(texts, np.bincount(codes, minlength=len(texts)).tolist(), strict=True):
        if size and (own := key(text)):
            sizes[own] += size
            spelt.setdefault(own, text.strip())
    return {own: spelt[own] for own, _ in sizes.most_common()}


def _codes(
    table: "DataTable | ArrayTable", name: str, known: Iterable[str], key: Callable[[str], str]
) -> Array:
    codes, texts = table.coded(name)
    return coded_as(list(map(key, texts)), codes, {own: code for code, own in enumerate(known)})


def _lengths(table: "DataTable | ArrayTable", name: str) -> Array:
    if not isinstance(table, ArrayTable) and (cells := nested_cells(table, name)) is not None:
        return np.array([np.nan if cell is None else len(cell) for cell in cells], float)
    codes, texts = table.coded(name)
    return np.array([len(own) or np.nan for own in map(_category, texts)], float)[codes]


def _holds_numbers(log: "DataTable | ArrayTable", name: str) -> bool:
    some = log if isinstance(log, ArrayTable) else log.only(np.arange(min(len(log), 1000)))
    return numbers_or_none(some, name) is not None


def log_numbers(log: "DataTable | ArrayTable", name: str) -> Array:
    try:
        return log.numbers(name)
    except InputError as cause:
        raise InputError(f"{cause} The column held numbers when it was qualified. {_CHANGED_TYPE}") from cause


def _numbers_among_text(table: "DataTable | ArrayTable", name: str) -> tuple[Array, Array]:
    """Its numbers, and where it has a text such as "<0.1" in their place."""
    codes, texts = table.coded(name)
    cells = [text.strip() for text in texts]
    is_numeral = np.array([bool(_NUMERAL.fullmatch(cell)) for cell in cells])
    is_text = ~is_numeral & np.array([cell.casefold() not in NO_NUMBER for cell in cells])
    decimal_comma = not isinstance(table, ArrayTable) and table.parsed.decimal_comma
    try:
        numbers = numerals.numbers(
            [cell if numeral else "nan" for cell, numeral in zip(cells, is_numeral, strict=True)],
            decimal_comma,
        )
    except numerals.NumeralError:  # such as dates or versions
        return np.full(len(codes), np.nan), (is_numeral | is_text)[codes]
    return np.array(numbers)[codes], is_text[codes]


def _measurements(
    comparer: Comparer, name: str, qualified: "DataTable | ArrayTable", log: "DataTable | ArrayTable"
) -> list[Measure]:
    """None unless the column is mostly numbers, and too many for codes."""
    before, was_text = _numbers_among_text(qualified, name)
    given = before[np.isfinite(before)]
    if len(given) <= was_text.sum() or len(np.unique(given)) <= MAX_CATEGORIES:
        return []
    after, is_text = _numbers_among_text(log, name)
    texts = comparer.share(name, "text in place of a number", was_text, is_text)
    return [texts, *comparer.number_column(name, before, after)]


def _numbers_in(cell: object) -> Array:
    """None unless it is a list of numbers, or of equal lists of them."""
    with suppress(TypeError, ValueError):
        if isinstance(cell, list) and cell and not isinstance(cell[0], str):
            return np.array(cell, float).ravel()
    return None


def _lists(comparer: Comparer, name: str, before: list[object], after: list[object]) -> Iterator[Measure]:
    """Lists of numbers are judged as arrays are, and objects key by key."""
    if objects := [cell for cell in before if isinstance(cell, dict)]:
        for key in objects[0]:
            old, new = ([c.get(key) if isinstance(c, dict) else None for c in own] for own in (before, after))
            yield from _lists(comparer, f"{name}.{key}", old, new)
        return
    sides = [[_numbers_in([c] if isinstance(c, int | float) else c) for c in own] for own in (before, after)]
    if not (sizes := {len(row) for row in sides[0] if row is not None}):
        return
    size = sizes.pop()
    if sizes or size > MAX_ELEMENTS:
        names = [f"{name}: {feature} of its numbers" for feature in ("mean", "deviation")]
        sides = [[row if row is None else np.array([row.mean(), row.std()]) for row in own] for own in sides]
    else:
        names = [f"{name}[{at}]" for at in range(size)] if size > 1 else [name]
    missing = np.full(len(names), np.nan)
    tables = [
        np.array([r if r is not None and len(r) == len(names) else missing for r in own]) for own in sides
    ]
    for at, element in enumerate(names):
        yield from comparer.number_column(element, tables[0][:, at], tables[1][:, at])


def _cells_of_log(log: "DataTable | ArrayTable", name: str) -> list[object]:
    if isinstance(log, ArrayTable) or (cells := nested_cells(log, name)) is None:
        raise InputError(
            f"{log.path}: '{name}' held lists or objects when it was qualified. Give the log as one Parquet "
            "or JSON Lines file that has them."
        )
    return cells


def column(
    comparer: Comparer, name: str, qualified: "DataTable | ArrayTable", log: "DataTable | ArrayTable"
) -> Iterator[Measure]:
    cells = None if isinstance(qualified, ArrayTable) else nested_cells(qualified, name)
    nested = cells is not None
    if cells is not None:
        yield from _lists(comparer, name, cells, _cells_of_log(log, name))
    elif (numbers := numbers_or_none(qualified, name)) is not None:
        yield from comparer.number_column(name, numbers, log_numbers(log, name))
        return
    elif listed_images(qualified, name):
        otherwise = "log only the outputs"
        yield from files(
            comparer, images_of(qualified, name, otherwise), images_of(log, name, otherwise), name
        )
        return
    elif measures := _measurements(comparer, name, qualified, log):
        yield from measures
        return
    known = {} if nested else _ranked(qualified, name, _category)
    # A column of codes may hold numbers among its texts.
    if known and not any(key.isdecimal() for key in known) and _holds_numbers(log, name):
        raise InputError(
            f"{log.path}: '{name}' holds numbers, and held text when it was qualified. {_CHANGED_TYPE}"
        )
    lengths = _lengths(qualified, name)
    free_text = nested or 2 * len(known) > np.isfinite(lengths).sum()
    if free_text or any(len(key.split()) > 3 for key in known):
        now = _lengths(log, name)
        if free_text:
            yield comparer.share(name, "missing", np.isnan(lengths), np.isnan(now))
        yield from comparer.numbers(name, lengths, now, "length")
    if not free_text:
        yield from comparer.categories(
            name, *(_codes(side, name, known, _category) for side in (qualified, log))
        )


def subgroups(
    comparer: Comparer, name: str, qualified: "DataTable | ArrayTable", log: "DataTable | ArrayTable"
) -> Iterator[Measure]:
    """Their names are in the qualification's report already."""

    def key(text: str) -> str:
        return spelling.key(text, versions=True)

    known = _ranked(qualified, name, key)
    sides = (_codes(side, name, known, key) for side in (qualified, log))
    yield from comparer.categories(name, next(sides), next(sides), list(known.values()))


def _image_features(image: "Image | None") -> tuple[float, ...]:
    """Sharpness is the root mean square of the Laplacian, in grey levels."""
    if image is None or min(image.size) < 3:
        return (np.nan,) * len(_IMAGE_FEATURES)
    from scipy.ndimage import laplace

    grey = np.asarray(image.convert("F"))
    return (
        float(grey.mean()),
        float(grey.std()),
        float(np.sqrt(np.square(laplace(grey)).mean())),
        *image.size,
    )


def _features(
    comparer: Comparer, subject: str, names: Iterable[str], before: Array, after: Array, absent: str
) -> Iterator[Measure]:
    yield comparer.share(subject, absent, np.isnan(before[:, 0]), np.isnan(after[:, 0]))
    for at, name in enumerate(names):
        yield from comparer.numbers(subject, before[:, at], after[:, at], name)


def files(
    comparer: Comparer, qualified: SampleFolder, log: SampleFolder, name: str = "images"
) -> Iterator[Measure]:
    if not qualified.holds_images:
        sizes = [
            np.array([[p.stat().st_size or np.nan] for p in side.paths()], float) for side in (qualified, log)
        ]
        yield from _features(comparer, "files", ["size"], sizes[0], sizes[1], "empty")
        return
    from validation.regression import images

    def readable(path: Path) -> "Image | None":
        try:
            return images.opened(path, stretch=False)
        except InputError:
            return None

    before, after = (
        np.array([_image_features(readable(p)) for p in side.paths()]) for side in (qualified, log)
    )
    yield from _features(comparer, name, _IMAGE_FEATURES, before, after, "unreadable")


def array(comparer: Comparer, name: str, qualified: ArrayTable, log: ArrayTable) -> Iterator[Measure]:
    from validation.regression import images

    before, after = qualified.array(name), log.array(name)
    texts = [own.dtype.kind in "US" for own in (before, after)]
    if before.shape[1:] != after.shape[1:] or texts[0] != texts[1]:
        raise InputError(
            f"{log.path}: '{name}' is {after.dtype} of shape {after.shape[1:]} a sample, and was "
            f"{before.dtype} of shape {before.shape[1:]} when it was qualified. {_CHANGED_TYPE}"
        )
    size, are_images = before.size // len(before), images.are_images(before.shape[1:])
    if size == 1:
        yield from column(comparer, name, qualified, log)
    elif texts[0]:
        lengths = [np.char.str_len(own[:]).reshape(len(own), -1).sum(1) * 1.0 for own in (before, after)]
        yield from comparer.numbers(name, lengths[0], lengths[1], "length")
    elif size <= MAX_ELEMENTS:
        old, new = (own[:].reshape(len(own), -1) for own in (before, after))
        for at in range(size):
            yield from comparer.number_column(
                f"{name}[{at}]", old[:, at].astype(float), new[:, at].astype(float)
            )
    else:
        names = _IMAGE_FEATURES[:3] if are_images else ("mean", "deviation")
        old, new = (_array_features(own, are_images) for own in (before, after))
        yield from _features(comparer, name, names, old, new, "missing")


def _array_features(samples: Array, are_images: bool) -> Array:
    from scipy.ndimage import laplace

    from validation.regression import images

    rows = []
    for start in range(0, len(samples), ROWS_AT_ONCE):
        for sample in samples[start : start + ROWS_AT_ONCE]:
            values = images.channels_last(sample) if are_images else sample.astype(float)
            values = values.mean(-1) if are_images and values.ndim == 3 else values
            sharpness = [np.sqrt(np.square(laplace(values)).mean())] if are_images else []
            rows.append([values.mean(), values.std(), *sharpness])
    return np.array(rows)
