"""Predictions from tables. Whatever is left out, merged or doubtful is counted and named."""

import functools
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np

from validation.portable.cells import name_key
from validation.portable.packing import mixed
from validation.readers.table_reader import DataTable, concatenate, read_table
from validation.regression.data import identifiers, spelling
from validation.regression.data.columns import PredictionColumns
from validation.regression.data.factors import FACTS
from validation.regression.data.samples import (
    Predictions,
    add_groups,
    class_predictions,
    numeric_predictions,
    sort_hashes,
    unlabelled_predictions,
)
from validation.regression.wording import counted, listed
from validation.schema.errors import InputError
from validation.stats.tally import Array

SHOWN, MAX_CLASSES = 5, 100_000


def column_for(table: DataTable, fact: str) -> str | None:
    """A fact's column, also as `model_hash`, `container_digest` or `driver_version`."""
    names = [f"{fact}{ending}" for ending in ("_sha256", "_hash", "_digest", "", "_version")]
    return next((name for name in names if name in table), None)


def _place(table: DataTable, ids: Sequence[str], rows: Array) -> str:
    """Such as 'lines 7, 9 (id a1, a3)'."""
    first = rows[:SHOWN]
    place = table.place(*first.tolist())
    if len(rows) > SHOWN:
        place += f" and {len(rows) - SHOWN:,} more"
    names = ["/".join(parts)[:60] for parts in zip(*map(table.only(first).texts, ids), strict=True)]
    return f"{place} (id {listed(dict.fromkeys(names))})" if any(names) else place


def _unlabelled_rows(table: DataTable, label: str, columns: PredictionColumns) -> Array:
    if columns.tolerance is not None:
        return np.flatnonzero(~np.isfinite(table.numbers(label)))
    codes, texts = table.coded(label)
    if len(texts) > MAX_CLASSES:
        raise InputError(
            f"{table.path} has {len(texts):,} labels. If they are measurements, give a `tolerance`."
        )
    empty = np.array([not spelling.key(text) for text in texts])
    return np.flatnonzero(empty[codes]) if empty.any() else np.zeros(0, np.intp)


class _Samples(NamedTuple):
    """A table's rows, each of which counts as a sample."""

    table: DataTable
    ids: Array = None  # hashed
    id_order: Array = None
    notes: Sequence[str] = ()


def _without_copies(table: DataTable, ids: Sequence[str], columns: PredictionColumns) -> _Samples:
    hashes = keys = identifiers.hashed(table, ids)
    if columns.joined:
        if not hashes.all():
            raise table.error(int(np.argmin(hashes)), f"'{ids[0]}' is empty. Give each sample an ID.")
        order, close = sort_hashes(hashes)  # one sort serves this and the pairing
        repeated = close[identifiers.repeated(hashes[close])]
    else:
        order, repeated = None, identifiers.repeated(hashes)
    groups = [name for name in (*columns.by, columns.cluster) if name and name != columns.label]
    if len(repeated) and groups and not columns.joined:
        # One sample may be shown to several cameras, and IDs may start again in each cluster.
        keys = np.where(hashes == 0, hashes, mixed(mixed(hashes) ^ identifiers.hashed(table, groups)))
        repeated = identifiers.repeated(keys)
    if not len(repeated):
        return _Samples(table, hashes, order)
    place = functools.partial(_place, table, () if columns.formal else ids)
    copies, differing = identifiers.copies(table, repeated, keys)
    if not len(differing):
        note = f"{counted(len(copies), 'duplicate row')}, counted once: {place(copies)}."
        return _Samples(table.without(copies), np.delete(hashes, copies), notes=[note])
    differing = differing[np.argsort(keys[differing], kind="stable")]
    problem = f"{len(differing):,} rows have duplicate IDs and differ otherwise: {place(differing)}."
    if columns.joined or columns.formal:
        raise InputError(
            f"{table.path}: {problem} Keep one row a sample, or name all the columns that make up its `id`."
        )
    note = f"{problem} Every row is counted. If they are views of one sample, cluster by '{ids[0]}'."
    return _Samples(table, hashes, notes=[note])


def _scores(table: DataTable, classes: Sequence[str], exact: bool) -> dict[str, Array]:
    """From the columns `score_CLASS` or, for one class, `score`."""
    by_class = {
        spelling.key(name[len("score_") :], exact): name
        for name in table.names
        if name_key(name).startswith("score_")
    }
    scores = {}
    for name in classes:
        usual = "score" if len(classes) == 1 else f"score_{name}"
        scores[name] = table.numbers(by_class.get(spelling.key(name, exact), usual))
    return scores


def _facts(table: DataTable) -> dict[str, str]:
    """Those that every row agrees on."""
    facts = {}
    for fact in FACTS:
        if column := column_for(table, fact):
            value, *others = {spelling.tidy(text) for text in table.coded(column)[1]}
            if spelling.key(value) and not others:
                facts[fact] = value
    return facts


def _read_files(files: Mapping[str, Path], columns: PredictionColumns) -> tuple[DataTable, dict[str, str]]:
    """One table, and the files' hashes. Their bytes are let go, since a test may hold many runs at once."""
    needs = [name for name in (columns.label, columns.prediction, *columns.by, columns.cluster) if name]
    if columns.joined or columns.id != ("id",):
        needs += filter(None, columns.id)
    tables = {name: read_table(path, needs, columns.sheet) for name, path in files.items()}
    digests = {name: table.sha256 for name, table in tables.items() if columns.traced}
    return concatenate(list(tables.values())).without_bytes(), digests


def _predictions(table: DataTable, columns: PredictionColumns, place: Callable[[Array], str]) -> Predictions:
    label, prediction = columns.label, columns.prediction
    if label is None:
        return unlabelled_predictions(table.coded(prediction), place)
    if columns.tolerance is None:
        return class_predictions(table.coded(label), table.coded(prediction), columns, place)
    return numeric_predictions(table.numbers(label), table.numbers(prediction), columns.tolerance, place)


def _code_on_all_cores(table: DataTable, columns: PredictionColumns) -> None:
    """The table keeps the codes. Making them is the longest step after parsing."""
    classes = (columns.label, columns.prediction) if columns.tolerance is None else ()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(table.coded, dict.fromkeys(filter(None, (*classes, *columns.by, columns.cluster)))))


def read_predictions(files: Mapping[str, Path], columns: PredictionColumns) -> Predictions:
    """One run, from one file or from several that hold a part each."""
    table, digests = _read_files(files, columns)
    _code_on_all_cores(table, columns)
    ids = columns.id if all(name in table for name in columns.id) else ()
    printed_ids = () if columns.formal else ids

    notes = []
    unlabelled = _unlabelled_rows(table, columns.label, columns) if columns.label else ()
    if len(unlabelled) == len(table):
        raise InputError(f"{table.path}: every '{columns.label}' is empty. Name the column of true labels.")
    if len(unlabelled):
        place = _place(table, printed_ids, unlabelled)
        notes.append(f"{counted(len(unlabelled), 'sample')} with an empty label, left out: {place}.")
        table = table.without(unlabelled)

    rows = _Samples(table)
    ids_are_clusters = list(map(name_key, ids)) == [name_key(columns.cluster or "")]
    if ids and (columns.joined or not ids_are_clusters):
        rows = _without_copies(table, ids, columns)
        table = rows.table

    samples = _predictions(table, columns, functools.partial(_place, table, printed_ids))
    conditions = {name: table.coded(name) for name in columns.by if name != columns.label}
    add_groups(samples, conditions, table.coded(columns.cluster) if columns.cluster else None)
    samples.table, samples.ids = table, rows.ids
    if rows.id_order is not None:
        samples.id_order = rows.id_order
    samples.missing += len(unlabelled)
    samples.notes = [*notes, *rows.notes, *samples.notes]
    samples.scores = _scores(table, columns.scores, columns.exact_labels)
    if columns.traced:
        samples.files = digests
        samples.facts = _facts(table)
        samples.length = table.numbers("length") if "length" in table and columns.label is None else None
    return samples


def read_combinations(path: Path, by: Sequence[str]) -> list[list[str]]:
    """From a table of the units, cameras and so on that exist."""
    return [list(values) for values in zip(*map(read_table(path, by).texts, by), strict=True)]
