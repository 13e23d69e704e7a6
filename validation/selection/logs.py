"""Sums a table, or the output of Slurm's `sacct --parsable2`, by workload."""

import re
import unicodedata
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from validation.portable.cells import name_key
from validation.readers.table_reader import Array, DataTable, read_table
from validation.schema.errors import InputError
from validation.selection.traces import read_trace
from validation.selection.usage import LoggedUse, UsageLog

_ELAPSED = r"^\s*(?:(?P<d>\d+)-)?(?:(?P<h>\d+):)?(?P<m>\d+):(?P<s>\d+(?:\.\d+)?)\s*$"  # [DD-[HH:]]MM:SS
_SACCT = "sacct --parsable2 --format JobID,JobName,Elapsed,AllocTRES"


def read_log(path: Path, by: Sequence[str] = (), weight: str | None = None) -> UsageLog:
    try:
        with path.open("rb") as file:
            head = file.read(1 << 16).replace(b"\0", b"")
    except OSError as cause:
        raise InputError(f"Cannot read {path}: {cause.strerror}. Check the path.") from cause
    if re.search(rb'"(traceEvents|schemaVersion)"', head) or path.name.endswith(".json.gz"):
        if by or weight:
            raise InputError(f"{path} is a trace, which is summed by shape. Leave out --by and --weight.")
        return read_trace(path)
    if re.search(rb"(?im)JobID +\w.*\n *-{3,} +-{3,}", head):
        raise InputError(f"{path} has sacct's fixed columns, which cut names short. Write it with: {_SACCT}")
    of_slurm = re.search(rb"(?i)\bJobID", head) and re.search(rb"(?i)\bJobName\b", head)
    by = by or ["JobName" if of_slurm else "workload"]
    rows = read_table(path, by)
    job = next((name for name in ("JobID", "JobIDRaw") if name in rows), None)
    if job and ("Elapsed" in rows or "ElapsedRaw" in rows) and not (weight and weight in rows):
        rows = _jobs(rows, job)
        with ThreadPoolExecutor(1) as pool:  # Arrow lets other threads run
            elapsed = pool.submit(_elapsed, rows)
            rows.code(map(name_key, by))
            amounts = (_allocated(rows, weight) if weight else 1) * elapsed.result()
        return _summed(rows, by, amounts, f"run time × {weight}" if weight else "run time")
    rows = _jobs(rows, job) if job and of_slurm else rows
    return _summed(rows, by, rows.numbers(weight or "seconds"), weight or "seconds")


def _jobs(rows: DataTable, job: str) -> DataTable:
    """A step, such as 17.batch, repeats its job's time."""
    steps = pc.match_substring(rows.column(job).cast(pa.string()), ".").fill_null(False)
    if not len(kept := np.flatnonzero(~steps.to_numpy(zero_copy_only=False))):
        raise InputError(f"{rows.path} has job steps and no jobs. Write it with: {_SACCT}")
    return rows if len(kept) == len(rows) else rows.only(kept)


def _elapsed(rows: DataTable) -> Array:
    if "ElapsedRaw" in rows:
        return rows.numbers("ElapsedRaw")
    coded = pc.dictionary_encode(rows.column("Elapsed").cast(pa.string()).fill_null("")).combine_chunks()
    codes, parts = coded.indices.to_numpy(), pc.extract_regex(coded.dictionary, _ELAPSED)
    if parts.null_count:
        row = int(np.argmax(parts.is_null().to_numpy(zero_copy_only=False)[codes]))
        text = coded[row].as_py()[:40]
        raise rows.error(row, f"'{text}' in 'Elapsed' is not a duration. Write it like 1-02:03:04.")
    lengths = {"d": 86_400, "h": 3600, "m": 60, "s": 1}
    distinct: Array = sum(
        pc.utf8_lpad(parts.field(name), 1, "0").cast(pa.float64()).to_numpy() * seconds
        for name, seconds in lengths.items()
    )
    return distinct[codes]


def _allocated(rows: DataTable, resource: str) -> Array:
    """A job that was not given the resource used none of it."""
    codes, values = rows.coded("AllocTRES")
    lists = [dict(item.partition("=")[::2] for item in value.strip().split(",")) for value in values]
    counts = [own.get(resource, "0") for own in lists]
    if not any(resource in own for own in lists) or not all(map(str.isdecimal, counts)):
        known = sorted(
            {name for own in lists for name, count in own.items() if count.isdecimal()} - {resource}
        )
        raise InputError(f"{rows.path} counts no '{resource}'. Give --weight one of: {', '.join(known)}.")
    return np.array(counts, float)[codes]


def _summed(rows: DataTable, by: Sequence[str], amounts: Array, measure: str) -> UsageLog:
    if (bad := ~(np.isfinite(amounts) & (amounts >= 0))).any():
        message = f"'{measure}' is empty, negative or infinite. Correct it, or remove the row."
        raise rows.error(int(np.argmax(bad)), message)
    groups, names = np.zeros(len(rows), np.int64), [""]
    for column in dict.fromkeys(map(name_key, by)):
        codes, values = rows.coded(column)
        last = values[codes[-1]].strip()
        if re.fullmatch(r"(?i)(grand )?total:?|sum", last) and np.isclose(
            2 * amounts[-1], amounts.sum(), 1e-3
        ):
            raise rows.error(len(rows) - 1, f"'{last}' sums the other rows. Remove it.")
        values = [unicodedata.normalize("NFC", value) for value in values]
        coded = pc.dictionary_encode(pa.array(groups * len(values) + codes))
        pairs = (divmod(pair, len(values)) for pair in coded.dictionary.to_pylist())
        names = [f"{names[old]} {values[new].strip() or '(blank)'}" for old, new in pairs]
        groups = coded.indices.to_numpy().astype(np.int64)
    # Names that differ only in stray spaces or Unicode form are one.
    merged = pc.dictionary_encode(pc.utf8_trim_whitespace(pa.array(names)))
    groups = merged.indices.to_numpy()[groups]
    sums, counts = np.bincount(groups, amounts).tolist(), np.bincount(groups).tolist()
    return UsageLog(rows.path, measure, list(map(LoggedUse, merged.dictionary.to_pylist(), sums, counts)))
