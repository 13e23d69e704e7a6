"""A million log rows are reduced in at most 3 times pandas' time to read them."""

import statistics
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import QUALIFY, command, compare, medians
from validation.selection.logs import read_log
from validation.selection.usage import reduce

ROWS = 1_000_000


def write(folder: Path) -> tuple[Path, Path]:
    draw = np.random.default_rng(0)
    names = [f"model-{number % 2000}" for number in draw.zipf(1.3, ROWS)]
    seconds = draw.lognormal(7, 2, ROWS)
    table = {"workload": names, "batch": draw.choice([1, 8, 64], ROWS), "seconds": seconds.round(3)}
    pd.DataFrame(table).to_csv(folder / "table.csv", index=False)
    jobs = {
        "JobID": [f"{row // 2}" + ".batch" * (row % 2) for row in range(ROWS)],
        "JobName": names,
        "Elapsed": [
            f"{s // 86400}-" * (s >= 86400) + f"{s // 3600 % 24:02}:{s // 60 % 60:02}:{s % 60:02}"
            for s in seconds.astype(int).tolist()
        ],
        "AllocTRES": [f"billing={8 * n},cpu={8 * n},gres/gpu={n},mem=64G" for n in draw.integers(1, 9, ROWS)],
    }
    pd.DataFrame(jobs).to_csv(folder / "jobs.txt", index=False, sep="|")
    return folder / "table.csv", folder / "jobs.txt"


def cpu_seconds(work: Callable[[], object]) -> float:
    return statistics.median(timeit.repeat(work, timer=time.process_time, number=1, repeat=5))


def measure(what: str, path: Path, delimiter: str, by: str, weight: str) -> bool:
    peer = [sys.executable, "-c", f"import pandas; pandas.read_csv({str(path)!r}, sep={delimiter!r})"]

    def ours() -> object:
        return reduce(read_log(path, by.split(","), weight), 0.9)

    def theirs() -> object:
        return pd.read_csv(path, sep=delimiter)

    times = medians(
        ours,
        theirs,
        command([*QUALIFY, "study", "shapes", path, "--by", by, "--weight", weight]),
        command(peer),
    )
    within = compare(f"{what}, in one process", times[0], "pandas.read_csv", times[1], 3)
    within &= compare(f"{what}, CPU time", cpu_seconds(ours), "pandas.read_csv", cpu_seconds(theirs), 3)
    return compare(f"{what}, as a command", times[2], "pandas.read_csv", times[3], 3) and within


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        table, jobs = write(Path(scratch))
        met = [
            measure("A table of a million rows", table, ",", "workload,batch", "seconds"),
            measure("A million rows of sacct", jobs, "|", "JobName", "billing"),
        ]
    sys.exit(not all(met))
