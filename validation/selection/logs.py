"""Sums a table, or the output of Slurm's `sacct --parsable2`, by workload."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from validation.portable.cells import name_key
from validation.readers.table_reader import Array, DataTable, read_table
from validation.schema.errors import InputError
from validation.selection.traces import read_trace
from validation.selection.usage import LoggedUse, UsageLog
from validation.stats.tally import crossed

_ELAPSED = r"^\s*(?:(?P<d>\d+)-)?(?:(?P<h>\d+):)?(?P<m>\d+):(?P<s>\d+(?:\.\d+)?)\s*$"  # [DD-[HH:]]MM:SS
_TOTAL = re.compile(r"(?i)(grand )?total:?|sum")
_SACCT = "sacct --parsable2 --format JobID,JobName,Elapsed,AllocTRES"


def read_log(path: Path, by: Sequence[str] = (), weight: str | None = None) -> UsageLog:
    try:
        with path.open("rb") as file:
            head = file.read(1 << 16).replace(b"\0", b"")  # so that UTF-16 matches too
    except OSError as cause:
        raise InputError(f"Cannot read {path}: {cause.strerror}. Check the path.") from cause
    if re.search(rb'"(traceEvents|schemaVersion)"', head) or path.name.endswith(".json.gz"):
        if by or weight:
            raise InputError(f"{path} is a trace, which is summed by shape. Leave out --by and --weight.")
        return read_trace(path)
    if re.search(rb"(?im)JobID +\w.*\n *-{3,} +-{3,}", head):
        raise InputError(f"{path} has sacct's fixed columns, which cut names short. Write it with: {_SACCT}")
    from_slurm = re.search(rb"(?i)\bJobID", head) and re.search(rb"(?i)\bJobName\b", head)
    by = by or ["JobName" if from_slurm else "workload"]
    table = read_table(path, by)
    job_id = next((name for name in ("JobID", "JobIDRaw") if name in table), None)
    has_run_time = "Elapsed" in table or "ElapsedRaw" in table
    by_run_time = job_id and has_run_time and not (weight and weight in table)
    if job_id and (by_run_time or from_slurm):
        table = _without_steps(table, job_id)
    if not by_run_time:
        return _summed(table, by, table.numbers(weight or "seconds"), weight or "seconds")
    if weight:
        return _summed(table, by, _allocated(table, weight) * _elapsed(table), f"run time × {weight}")
    return _summed(table, by, _elapsed(table), "run time")


def _without_steps(table: DataTable, job_id: str) -> DataTable:
    """A step, such as 17.batch, repeats its job's time."""
    is_step = pc.match_substring(table.column(job_id).cast(pa.string()), ".").fill_null(False)
    jobs = np.flatnonzero(~is_step.to_numpy(zero_copy_only=False))
    if not len(jobs):
        raise InputError(f"{table.path} has job steps and no jobs. Write it with: {_SACCT}")
    return table if len(jobs) == len(table) else table.only(jobs)


def _elapsed(table: DataTable) -> Array:
    """In seconds."""
    if "ElapsedRaw" in table:
        return table.numbers("ElapsedRaw")
    encoded = pc.dictionary_encode(table.column("Elapsed").cast(pa.string()).fill_null("")).combine_chunks()
    codes, parts = encoded.indices.to_numpy(), pc.extract_regex(encoded.dictionary, _ELAPSED)
    if parts.null_count:
        row = int(np.argmax(parts.is_null().to_numpy(zero_copy_only=False)[codes]))
        text = encoded[row].as_py()[:40]
        raise table.error(row, f"'{text}' in 'Elapsed' is not a duration. Write it like 1-02:03:04.")
    seconds = np.zeros(len(parts))
    for part, length in {"d": 86_400, "h": 3600, "m": 60, "s": 1}.items():
        digits = pc.utf8_lpad(parts.field(part), 1, "0")  # a part that is absent is 0
        seconds += digits.cast(pa.float64()).to_numpy() * length
    return seconds[codes]


def _resources(allocation: str) -> dict[str, str]:
    """From such as `cpu=8,gres/gpu=1,mem=64G`."""
    items = (item.partition("=") for item in allocation.strip().split(","))
    return {name: amount for name, _, amount in items}


def _allocated(table: DataTable, resource: str) -> Array:
    """A job that was not given the resource used none of it."""
    codes, texts = table.coded("AllocTRES")
    allocations = list(map(_resources, texts))
    counts = [allocation.get(resource, "0") for allocation in allocations]
    if not any(resource in allocation for allocation in allocations) or not all(map(str.isdecimal, counts)):
        countable = {name for each in allocations for name, amount in each.items() if amount.isdecimal()}
        others = ", ".join(sorted(countable - {resource}))
        raise InputError(f"{table.path} counts no '{resource}'. Give --weight one of: {others}.")
    return np.array(counts, float)[codes]


def _refuse_total_row(table: DataTable, column: str, amounts: Array) -> None:
    codes, texts = table.coded(column)
    last = texts[codes[-1]].strip()
    if _TOTAL.fullmatch(last) and np.isclose(2 * amounts[-1], amounts.sum(), 1e-3):
        raise table.error(len(table) - 1, f"'{last}' sums the other rows. Remove it.")


def _summed(table: DataTable, by: Sequence[str], amounts: Array, measure: str) -> UsageLog:
    usable = np.isfinite(amounts) & (amounts >= 0)
    if not usable.all():
        problem = f"'{measure}' is empty, negative or infinite. Correct it, or remove the row."
        raise table.error(int(np.argmin(usable)), problem)
    columns = list(dict.fromkeys(map(name_key, by)))
    groups, levels = crossed(*(table.coded(column)[0] for column in columns))
    name_parts = []
    for column, level in zip(columns, levels, strict=True):
        _refuse_total_row(table, column, amounts)
        texts = [unicodedata.normalize("NFC", text).strip() or "(blank)" for text in table.coded(column)[1]]
        name_parts.append([texts[code] for code in level.tolist()])
    # Names that differ only in stray spaces or Unicode form are one.
    merged, names = pd.Index(map(" ".join, zip(*name_parts, strict=True))).factorize()
    groups = merged[groups]
    sums, counts = np.bincount(groups, amounts).tolist(), np.bincount(groups).tolist()
    return UsageLog(table.path, measure, list(map(LoggedUse, names.tolist(), sums, counts)))
