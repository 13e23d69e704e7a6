"""Reads a production log, and reduces it and the qualified data to the measures that are judged."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from validation.portable.cells import ROW_NUMBERS, name_key
from validation.portable.files import IMAGES, STRAY, combined, file_digest, members
from validation.regression.data import spelling
from validation.regression.data.samples import Column
from validation.regression.data_sets import (
    ArrayTable,
    SampleFolder,
    input_names,
    open_samples,
    require_columns,
)
from validation.regression.production import inputs, outputs
from validation.regression.production.measures import MISSING, Comparer, Measure
from validation.regression.production.outputs import QualifiedOutputs
from validation.regression.wording import listed
from validation.schema.errors import InputError
from validation.schema.inputs import is_table
from validation.schema.workload import SampleLayout
from validation.stats.rates import MIN_FOR_MEAN
from validation.stats.tally import Array

if TYPE_CHECKING:
    from validation.readers.table_reader import DataTable

Data = dict[str, Any]
# What a log of outputs alone may hold. Any other column may be an input under a wrong name.
_OF_OUTPUTS = ("id", "prediction", "confidence", "label", "time", "date", "timestamp")
_ALL_INPUTS = "A log has every input that was qualified, or only outputs."


@dataclass(frozen=True)
class ProductionLog:
    path: Path
    sha256: str
    table: "DataTable | ArrayTable | None"
    folder: SampleFolder | None = None

    def has(self, column: str) -> bool:
        return self.table is not None and column in self.table


def _read_table(path: Path, names: Sequence[str]) -> tuple["DataTable", str]:
    """With its SHA-256. Under a title, the header is the row that has 'prediction', or else every input."""
    from validation.readers.large_table import read_large_table
    from validation.readers.table_reader import NoColumnError

    for needs in (["prediction"], names):
        try:
            return read_large_table(path, needs)
        except NoColumnError:
            continue
    return read_large_table(path, ())


def _read_tables(paths: Sequence[Path], names: Sequence[str]) -> "DataTable":
    from validation.readers.table_reader import concatenate

    tables = [_read_table(path, names)[0] for path in paths]
    wanted = [name for name in (*names, "prediction", "confidence") if any(name in table for table in tables)]
    for table in tables:
        require_columns(table, wanted, "The other files of the folder have it.")
    return concatenate(tables)


def open_log(
    path: Path, qualified: "DataTable | ArrayTable | SampleFolder", names: Sequence[str]
) -> ProductionLog:
    """A folder holds samples like the qualified ones, tables, or both."""
    if not path.exists():
        raise InputError(f"There is no {path}. Check the path.")
    if not path.is_dir():
        if path.suffix.lower() == ".npz":
            return ProductionLog(path, file_digest(path), ArrayTable(path))
        table, digest = _read_table(path, names)
        return ProductionLog(path, digest, table)
    present, samples = [name for name in members(path) if not STRAY.search(name)], []
    if isinstance(qualified, SampleFolder):
        suffixes = (
            IMAGES if qualified.holds_images else {Path(name).suffix.lower() for name in qualified.files}
        )
        samples = [name for name in present if Path(name).suffix.lower() in suffixes]
    tables = [
        name for name in sorted({*present} - {*samples}) if is_table(name) and not name.endswith(".txt")
    ]
    if not (samples or tables):
        raise InputError(
            f"{path} is empty of tables, and of files like those qualified. Name the log's folder."
        )
    digest = combined({name: file_digest(path / name) for name in (*samples, *tables)})
    joined = _read_tables([path / name for name in tables], names) if tables else None
    if samples and joined is not None:
        require_columns(joined, ["prediction"], "A table beside the samples holds their outputs.")
    return ProductionLog(path, digest, joined, SampleFolder(path, samples) if samples else None)


def _weights(prevalence: dict[str, float], qualified: QualifiedOutputs) -> Array:
    if not prevalence:
        return None
    shares = {spelling.key(name): share for name, share in prevalence.items()}
    keys = [spelling.key(name) for name in qualified.classes]
    if (
        qualified.labels is None
        or qualified.labels.min() < 0
        or {*shares} != {keys[c] for c in {*qualified.labels}}
    ):
        raise InputError("`prevalence` must give a share to each labelled class, and to no other. Revise it.")
    counts = np.bincount(qualified.labels, minlength=len(keys))
    return (np.array([shares.get(key, 0) for key in keys]) / np.maximum(counts, 1))[qualified.labels]


@dataclass(frozen=True)
class _Comparison:
    """Each method gives one part's measures, and none if the log or the reference lacks that part."""

    args: Data
    qualified: "DataTable | ArrayTable | SampleFolder"
    names: Sequence[str]  # of the inputs that are judged
    reference: QualifiedOutputs
    log: ProductionLog
    comparer: Comparer

    def inputs(self) -> Iterator[Measure]:
        qualified, table = self.qualified, self.log.table
        if isinstance(qualified, SampleFolder):
            yield from inputs.files(self.comparer, qualified, self.log.folder) if self.log.folder else ()
            return
        assert table is not None
        expected = set(map(name_key, (*_OF_OUTPUTS, *self.args["ignore"], *self.args["layout"]["apart"])))
        others = [
            name for name in table.names if name_key(name) not in expected and not ROW_NUMBERS.fullmatch(name)
        ]
        if not others and self.log.has("prediction"):
            return
        require_columns(table, self.names, _ALL_INPUTS)
        for name in self.names:
            if isinstance(qualified, ArrayTable) and isinstance(table, ArrayTable):
                yield from inputs.array(self.comparer, name, qualified, table)
            else:
                yield from inputs.column(self.comparer, name, qualified, table)

    def subgroups(self) -> Iterator[Measure]:
        table, by = self.log.table, self.args["by"]
        if table is not None and not isinstance(self.qualified, SampleFolder) and any(map(self.log.has, by)):
            for side in (self.qualified, table):
                require_columns(side, by, "It is one of the subgroups that the protocol names.")
            for name in by:
                yield from inputs.subgroups(self.comparer, name, self.qualified, table)

    def _predicted(self) -> Array:
        """From a column, or else from subfolders that are all named after classes."""
        values: Column
        if self.reference.decisions is None:
            return None
        if self.log.table is not None and self.log.has("prediction"):
            values = self.log.table.coded("prediction")
        else:
            folders = [
                name.rpartition("/")[0].partition("/")[0]
                for name in (self.log.folder.files if self.log.folder else [""])
            ]
            if not set(map(spelling.key, folders)) <= set(map(spelling.key, self.reference.classes)):
                return None
            values = np.arange(len(folders)), folders
        return outputs.class_codes(self.reference, values, "prediction", self.log.path)

    def predictions(self) -> Iterator[Measure]:
        if (predicted := self._predicted()) is not None:
            yield from outputs.predictions(self.comparer, self.reference, predicted)
        elif self.log.table is not None and self.log.has("prediction") and self.reference.numbers is not None:
            logged = inputs.log_numbers(self.log.table, "prediction")
            yield from self.comparer.number_column("prediction", self.reference.numbers, logged)

    def confidence(self) -> Iterator[Measure]:
        if (
            self.log.table is not None
            and self.log.has("confidence")
            and self.reference.confidence is not None
        ):
            logged = inputs.log_numbers(self.log.table, "confidence")
            yield from outputs.confidence(self.comparer, self.reference, logged, self.log.path)

    def errors(self) -> Iterator[Measure]:
        table, column = self.log.table, self.args["labels"]
        if table is None or self.reference.labels is None or not (column in table and "prediction" in table):
            return
        labels = outputs.class_codes(self.reference, table.coded(column), column, self.log.path)
        if (labels != MISSING).any():
            yield from outputs.errors(self.comparer, self.reference, self._predicted(), labels)


def _rows(log: ProductionLog) -> int:
    if log.folder:
        return len(log.folder.files)
    assert log.table is not None
    if isinstance(log.table, ArrayTable):
        return len(log.table.array(log.table.names[0])) if log.table.names else 0
    return len(log.table)


def observe(args: Data, data: Path, reference: QualifiedOutputs, path: Path) -> Data:
    """`args` are a production test's, and `data` is the file that they name. Raises InputError."""
    layout = SampleLayout(**args["layout"])
    qualified, ignored = open_samples(data, layout.sheet), set(map(name_key, args["ignore"]))
    every = [] if isinstance(qualified, SampleFolder) else input_names(qualified, layout)
    names = [name for name in every if name_key(name) not in ignored]
    try:
        log = open_log(path, qualified, names)
        if (rows := _rows(log)) < MIN_FOR_MEAN:
            raise InputError(
                f"{path} has {rows} samples, too few to show a drift. Gather at least {MIN_FOR_MEAN}."
            )
        comparison = _Comparison(
            args, qualified, names, reference, log, Comparer(_weights(args["prevalence"], reference))
        )
        parts: dict[str, Callable[[], Iterable[Measure]]] = {
            "inputs": comparison.inputs,
            "subgroups": comparison.subgroups,
            "predictions": comparison.predictions,
            "confidence": comparison.confidence,
            "errors": comparison.errors,
        }
        with np.errstate(over="raise"):
            measures = {part: [asdict(measure) for measure in measured()] for part, measured in parts.items()}
    except FloatingPointError as cause:
        raise InputError(f"{path} holds a number too large to be a measurement. Correct the log.") from cause
    except OSError as cause:
        raise InputError(f"Cannot read {cause.filename}: {cause.strerror}. Check the path.") from cause
    if absent := [part for part in args["requires"] if not measures[part]]:
        raise InputError(
            f"{path} has no {listed(absent)} to judge, which the protocol requires. Add them to the log."
        )
    if not any(measures.values()):
        raise InputError(
            f"{path} has nothing that can be judged: neither the inputs, nor 'prediction'. Log those."
        )
    return {"rows": rows, "sha256": log.sha256, "measures": {p: own for p, own in measures.items() if own}}
