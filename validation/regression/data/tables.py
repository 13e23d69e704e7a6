"""Predictions from tables. Whatever is left out, merged or doubtful is counted and named."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from validation.portable.cells import name_key
from validation.portable.packing import mixed
from validation.readers.table_reader import DataTable, concatenate, read_table
from validation.regression.data import identifiers, spelling
from validation.regression.data.columns import PredictionColumns
from validation.regression.data.factors import FACTS
from validation.regression.data.samples import Predictions, add_groups, class_predictions, numeric, unlabelled
from validation.regression.wording import counted, listed
from validation.schema.errors import InputError
from validation.stats.tally import Array

SHOWN, MAX_CLASSES = 5, 100_000


def column_for(table: DataTable, fact: str) -> str | None:
    """A fact's column, also as `model_hash`, `container_digest` or `driver_version`."""
    names = [f"{fact}{ending}" for ending in ("_sha256", "_hash", "_digest", "", "_version")]
    return next((name for name in names if name in table), None)


def _where(table: DataTable, ids: Sequence[str], rows: Array) -> str:
    first = rows[:SHOWN]
    place = table.place(*first.tolist()) + (f" and {len(rows) - SHOWN:,} more" if len(rows) > SHOWN else "")
    named = ["/".join(parts) for parts in zip(*map(table.only(first).texts, ids), strict=True)]
    return f"{place} (id {listed(dict.fromkeys(name[:60] for name in named))})" if any(named) else place


def _bare(table: DataTable, label: str, reading: PredictionColumns) -> Array:
    if reading.tolerance is not None:
        return np.flatnonzero(~np.isfinite(table.numbers(label)))
    codes, texts = table.coded(label)
    if len(texts) > MAX_CLASSES:
        raise InputError(
            f"{table.path} has {len(texts):,} labels. If they are measurements, give a `tolerance`."
        )
    empty = np.array([not spelling.key(text) for text in texts])
    return np.flatnonzero(empty[codes]) if empty.any() else np.zeros(0, np.intp)


def _without_copies(
    table: DataTable,
    ids: Sequence[str],
    reading: PredictionColumns,
    where: Callable[[DataTable, Array], str],
    notes: list[str],
) -> tuple[DataTable, Array]:
    hashes = within = identifiers.hashed(table, ids)
    if reading.joined and not hashes.all():
        raise table.error(int(np.argmin(hashes)), f"'{ids[0]}' is empty. Give each sample an ID.")
    twice = identifiers.repeated(hashes)
    if len(twice) and not reading.joined:
        # One sample may be shown to several cameras, and IDs may start again in each cluster.
        others = [name for name in (*reading.by, reading.cluster) if name and name != reading.label]
        if others:
            within = np.where(hashes == 0, hashes, mixed(mixed(hashes) ^ identifiers.hashed(table, others)))
            twice = identifiers.repeated(within)
    if not len(twice):
        return table, hashes
    copies, differing = identifiers.copies(table, twice, within)
    if not len(differing):
        notes.append(f"{counted(len(copies), 'duplicate row')}, counted once: {where(table, copies)}.")
        kept = np.delete(np.arange(len(table)), copies)
        return table.only(kept), hashes[kept]
    differing = differing[np.argsort(within[differing], kind="stable")]
    problem = f"{len(differing):,} rows have duplicate IDs and differ otherwise: {where(table, differing)}."
    if reading.joined or reading.formal:
        raise InputError(
            f"{table.path}: {problem} Keep one row a sample, or name all the columns that make up its `id`."
        )
    notes.append(f"{problem} Every row is counted. If they are views of one sample, cluster by '{ids[0]}'.")
    return table, hashes


def _scores(table: DataTable, classes: Sequence[str], exact: bool) -> dict[str, Array]:
    own = {spelling.key(name[6:], exact): name for name in table.names if name_key(name).startswith("score_")}
    found = {}
    for name in classes:
        column = own.get(spelling.key(name, exact), "score" if len(classes) == 1 else f"score_{name}")
        found[name] = table.numbers(column)
    return found


def _facts(table: DataTable) -> dict[str, str]:
    """Those that every row agrees on."""
    found = {}
    for fact in FACTS:
        if column := column_for(table, fact):
            values = {spelling.tidy(text) for text in table.coded(column)[1]}
            if len(values) == 1 and spelling.key(value := values.pop()):
                found[fact] = value
    return found


def _read(
    files: Mapping[str, Path], needs: Sequence[str], reading: PredictionColumns
) -> tuple[DataTable, dict[str, str]]:
    """One table, and the files' hashes. Their bytes are let go, since a test may hold many runs at once."""
    tables = {name: read_table(path, needs, reading.sheet) for name, path in files.items()}
    digests = {name: table.sha256 for name, table in tables.items() if reading.traced}
    return replace(concatenate(list(tables.values())), raw=b""), digests


def read_predictions(files: Mapping[str, Path], reading: PredictionColumns) -> Predictions:
    """One run, from one file or from several that hold a part each."""
    needs = [reading.label, reading.prediction, *reading.by, reading.cluster]
    needs += reading.id if reading.joined or reading.id != ("id",) else ()
    table, digests = _read(files, list(filter(None, needs)), reading)
    classes = (reading.label, reading.prediction) if reading.tolerance is None else ()
    table.code(filter(None, (*classes, *reading.by, reading.cluster)))
    notes: list[str] = []
    ids = reading.id if all(name in table for name in reading.id) else ()

    def where(table: DataTable, rows: Array) -> str:
        return _where(table, () if reading.formal else ids, rows)

    bare = _bare(table, reading.label, reading) if reading.label else ()
    if len(bare) == len(table):
        raise InputError(f"{table.path}: every '{reading.label}' is empty. Name the column of true labels.")
    if len(bare):
        notes.append(f"{counted(len(bare), 'sample')} with an empty label, left out: {where(table, bare)}.")
        table = table.only(np.delete(np.arange(len(table)), bare))
    hashes = None
    if ids and (reading.joined or [name_key(name) for name in ids] != [name_key(reading.cluster or "")]):
        table, hashes = _without_copies(table, ids, reading, where, notes)
    here = functools.partial(where, table)
    if reading.label is None:
        samples = unlabelled(table.coded(reading.prediction), here)
    elif reading.tolerance is None:
        samples = class_predictions(
            table.coded(reading.label), table.coded(reading.prediction), reading, here
        )
    else:
        samples = numeric(
            table.numbers(reading.label), table.numbers(reading.prediction), reading.tolerance, here
        )
    conditions = {name: table.coded(name) for name in reading.by if name != reading.label}
    add_groups(samples, conditions, table.coded(reading.cluster) if reading.cluster else None)
    samples.ids, samples.table = hashes, table
    samples.missing += len(bare)
    samples.notes[:0] = notes
    samples.scores = _scores(table, reading.scores, reading.exact_labels)
    if reading.traced:
        samples.files = digests
        samples.facts = _facts(table)
        samples.length = table.numbers("length") if "length" in table and reading.label is None else None
    return samples


def read_combinations(path: Path, by: Sequence[str]) -> list[list[str]]:
    """From a table of the units, cameras and so on that exist."""
    return [list(values) for values in zip(*map(read_table(path, by).texts, by), strict=True)]
