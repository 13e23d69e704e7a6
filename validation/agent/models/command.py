"""A program that reads `{input}` and writes a CSV file to `{output}`. Each batch is one run of it."""

from __future__ import annotations

import csv
import datetime
import io
import json
import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict, deque
from pathlib import Path
from typing import Any

import numpy as np

from ...portable.errors import FaultError, NotMeasuredError
from ...portable.numerals import NumeralError, numbers
from ...portable.textfile import read_text
from ..context import Context
from ..entry import needs
from .data import Batch, FileSamples, ListedBatch, TableSamples, size_of
from .source_base import Source

TIMEOUT_S = 3600
_MARKED = re.compile(r"[-+]?(\d+[.,]\d+|\d{1,3}([.\s]\d{3})+(,\d+)?)([eE][-+]?\d+)?")


class CommandError(FaultError):
    """`said` is the end of its standard error, which may quote samples."""

    def __init__(self, message: str, said: str = "") -> None:
        super().__init__(message)
        self.said = said


def _cell(value: Any) -> Any:
    if isinstance(value, (list, dict)):
        return json.dumps(value)
    return None if value != value else value


def _write_table(batch: ListedBatch, table: TableSamples, path: Path) -> None:
    """In the table's own format, as a clean file: a header, then a row for each sample."""
    names = [name for name in table.columns if name in table.inputs or name == table.usual("id")]
    rows = zip(*(table.cells(name, batch.rows) for name in names))
    if table.format == "parquet":
        parquet = needs("pyarrow.parquet")
        whole = parquet.read_table(table.path)
        chosen = whole.select([name for name in whole.column_names if name.strip() in names])
        parquet.write_table(chosen.take(table.lines[list(batch.rows)] - 1).replace_schema_metadata(), path)
    elif table.format == "xlsx":
        book = needs("openpyxl").Workbook()
        for number, row in enumerate((names, *rows), 1):
            for at, value in enumerate(row, 1):
                if number > 1 and names[at - 1] in table.dates and value:
                    value = datetime.datetime.fromisoformat(value)
                cell = book.active.cell(number, at, _cell(value))
                cell.data_type = "s" if isinstance(value, str) else cell.data_type  # and never a formula
        book.save(path)
    elif table.format == "json":
        objects = [dict(zip(names, row)) for row in rows]
        listed = table.unit == "item"
        path.write_text(
            json.dumps(objects) if listed else "".join(f"{json.dumps(o)}\n" for o in objects), "utf-8"
        )
    else:
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, delimiter="\t" if path.suffix == ".tsv" else ",", lineterminator="\n")
            writer.writerows((names, *(map(_cell, row) for row in rows)))


def _copy_files(batch: ListedBatch, folder: Path) -> list[str]:
    """Copies, which the command cannot spoil, and whose place tells no label."""
    folder.mkdir()
    counts = Counter(path.name for path in batch)
    names = [path.name if counts[path.name] == 1 else f"{at:07}-{path.name}" for at, path in enumerate(batch)]
    for path, name in zip(batch, names):
        shutil.copyfile(path, folder / name)
    return names


def _value(text: str, missing: Any = math.nan) -> Any:
    """A leading zero marks a code, such as 007."""
    if text in ("", "NA"):
        return missing
    if re.fullmatch(r"-?(0|[1-9]\d{0,14})", text):
        return int(text)
    try:
        return text if "_" in text or re.fullmatch(r"0\d+|\d{16,}", text) else float(text)
    except ValueError:
        return text


def _with_points(rows: list[list[str]], column: int, name: str) -> None:
    """Respells the numbers in a column among semicolons."""
    marked = [at for at, row in enumerate(rows) if _MARKED.fullmatch(row[column].strip())]
    try:
        for at, number in zip(marked, numbers([rows[at][column] for at in marked], semicolons=True)):
            rows[at][column] = repr(number)
    except NumeralError as cause:
        raise NotMeasuredError(
            f"Row {marked[cause.at] + 1} of the command's output: '{name}' can be read in two ways. "
            "Write numbers like 1234.5, and part the cells with commas."
        ) from cause


def _read_rows(path: Path) -> list[dict[str, str]]:
    if not path.is_file():
        raise CommandError("The command wrote no file to {output}. Have it write its CSV file there.")
    text = read_text(path, "the command's output").lstrip("\ufeff\n")
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    header, *rows = [row for row in csv.reader(io.StringIO(text), delimiter=delimiter) if row] or [[]]
    names = [
        name.strip().lower() if name.strip().lower() in ("id", "prediction") else name.strip()
        for name in header
    ]
    if "prediction" not in names:
        raise CommandError("The command's output has no column `prediction`. Write a CSV file that has.")
    if short := [number for number, row in enumerate(rows, 1) if len(row) != len(names)]:
        raise CommandError(
            f"Row {short[0]} of the command's output has other columns than its header. "
            "Quote any cell that holds the separator."
        )
    if delimiter == ";":
        for at in (at for at, name in enumerate(names) if name != "id"):
            _with_points(rows, at, names[at])
    return [{name: cell.strip() for name, cell in zip(names, row) if name} for row in rows]


def _spellings(name: str, is_file: bool) -> list[Any]:
    """An ID may come back as a number, or a file's name as its path or its stem."""
    return [Path(name).name, Path(name).stem] if is_file else [name, _value(name.lstrip("0") or "0")]


def _by_id(rows: list[dict[str, str]], ids: list[str], batch: Batch) -> list[dict[str, str]]:
    is_file, absent = isinstance(batch.samples, FileSamples), list(range(len(ids)))
    for way in (0, 1):
        waiting: dict[Any, deque[dict[str, str]]] = defaultdict(deque)
        for row in rows:
            waiting[_spellings(row["id"], is_file)[0 if is_file else way]].append(row)
        queues = [waiting[_spellings(name, is_file)[way]] for name in ids]
        matched = [queue.popleft() if queue else None for queue in queues]
        if not (lacking := [at for at, row in enumerate(matched) if row is None]):
            return [row for row in matched if row]
        absent = min(absent, lacking, key=len)
    place = batch.samples.place([batch.rows[at] for at in absent])
    raise CommandError(
        f"The command wrote {len(rows):,} rows for {len(ids):,} samples, and none has the `id` of {place}. "
        "It must write one row for each, with the ID that it was given."
    )


class CommandSource(Source):
    in_process = False

    def __init__(self, context: Context, words: list[str]) -> None:
        self.words, self.scratch, self.environ = (
            words,
            context.scratch,
            context.environ | context.for_children,
        )
        # `python` is the target's, as it is once that environment is activated.
        if (folder := str(Path(sys.executable).parent)) not in ("/usr/bin", "/bin"):
            self.environ["PATH"] = os.pathsep.join([folder, self.environ.get("PATH", os.defpath)])

    def _write_input(self, batch: Batch, folder: Path) -> tuple[Path, list[str] | None]:
        """Its path, and the samples' IDs if they have any."""
        if isinstance(batch, dict):
            np.savez(folder / "input.npz", **batch)
            return folder / "input.npz", None
        samples = batch.samples
        if isinstance(samples, FileSamples):
            return folder / "input", _copy_files(batch, folder / "input")
        if not isinstance(samples, TableSamples):
            raise NotMeasuredError("A command reads a table, a folder or an .npz file. Name one in `data`.")
        _write_table(batch, samples, path := folder / f"input{samples.path.suffix.lower()}")
        column = samples.usual("id")
        return path, list(map(str, samples.cells(column, batch.rows))) if column else None

    def filled(self, source: Path, output: Path) -> list[str]:
        return [word.replace("{input}", str(source)).replace("{output}", str(output)) for word in self.words]

    def _run(self, source: Path, output: Path) -> None:
        words = self.filled(source, output)
        seconds, name = self.timeout_s or TIMEOUT_S, Path(words[0]).name
        # A file, since a pipe would wait for every process that the command leaves behind.
        with tempfile.TemporaryFile() as errors:
            try:
                status = subprocess.run(words, stderr=errors, env=self.environ, timeout=seconds).returncode
                ending = f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"
            except subprocess.TimeoutExpired:
                status, ending = 1, f"did not end within {seconds:g} s (`call_timeout_s`), and was stopped"
            except OSError as cause:
                raise NotMeasuredError(
                    f"Cannot start {words[0]}: {cause.strerror}. Correct `command`."
                ) from cause
            errors.seek(0)
            self.said = errors.read(16 << 20).decode(errors="replace")
        if status:
            raise CommandError(f"The command ({name}) {ending}.", self.said[-16_000:])

    def result(self, batch: Batch) -> Any:
        with tempfile.TemporaryDirectory(dir=self.scratch) as folder:
            source, ids = self._write_input(batch, Path(folder))
            self._run(source, Path(folder, "output.csv"))
            rows = _read_rows(Path(folder, "output.csv"))
        written, count = len(rows), size_of(batch)
        if ids and rows and "id" in rows[0]:
            rows = _by_id(rows, ids, batch)
        if written != count:
            raise CommandError(
                f"The command wrote {written:,} rows for {count:,} samples. It must write one each."
            )
        if ids and "id" not in rows[0] and isinstance(batch.samples, FileSamples):
            by_name = dict(zip(sorted(ids), rows))
            rows = [by_name[name] for name in ids]
        blank = {"prediction": math.nan}  # any other cell may be empty
        return [{n: _value(cell, blank.get(n)) for n, cell in row.items() if n != "id"} for row in rows]
