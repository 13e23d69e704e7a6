"""`error-rates` and `compare` on 10 million rows: against pandas reading them, and against 1 million.

Then drift and leaks, which the argument `production` runs alone.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import regression_production
from benchmarks.common import QUALIFY, compare

SMALL, LARGE = 1_000_000, 10_000_000
READ = [sys.executable, "-c", "import sys, pandas; [pandas.read_csv(name) for name in sys.argv[1:]]"]
# Ten times the rows may cost ten times as much, and a fifth more for caches that no longer hold them.
LINEAR = 12
WRITE = """
import sys, numpy as np, pyarrow as pa, pyarrow.compute as pc
from pyarrow import csv

rows, ids, folder = int(sys.argv[1]), sys.argv[2], sys.argv[3]
random = np.random.default_rng(0)
def named(prefix, numbers):
    return pc.binary_join_element_wise(prefix, pa.array(numbers).cast(pa.string()), "")
label = random.integers(20, size=rows)
columns = {
    "id": np.arange(rows) if ids == "numbers" else named("frame-2026-", np.arange(rows)),
    "unit": named("U", random.integers(50, size=rows)),
    "camera": named("cam", random.integers(4, size=rows)),
    "label": label if ids == "numbers" else named("class", label),
}
for name in "before", "after":
    answer = np.where(random.random(rows) < 0.02, (label + 1) % 20, label)
    table = pa.table(columns | {"prediction": answer if ids == "numbers" else named("class", answer)})
    table = table.take(random.permutation(rows)) if name == "after" else table
    csv.write_csv(table, f"{folder}/{name}.csv", csv.WriteOptions(quoting_style="none"))
"""


def cost(words: list[str | Path]) -> tuple[float, float, float]:
    """Seconds, CPU seconds, and the peak of memory in MB."""
    start = time.perf_counter()
    process = subprocess.Popen(words, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{words} ended with status {process.returncode}.")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def measure(rows: int, ids: str) -> dict[str, tuple[float, ...]]:
    """For each command: its cost, and then that of pandas for the same files."""
    found = {}
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, "-c", WRITE, str(rows), ids, folder], check=True)
        before, after = Path(folder, "before.csv"), Path(folder, "after.csv")
        for name, files, options in (
            ("error-rates", [before], ["--by", "camera,label", "--cluster", "unit"]),
            ("compare", [before, after], ["--margin", "0.02"]),
        ):
            rounds = [(*cost([*QUALIFY, name, *files, *options]), *cost([*READ, *files])) for _ in range(3)]
            found[name] = tuple(map(statistics.median, zip(*rounds, strict=True)))
    return found


def main() -> bool:
    met = []
    for ids in () if sys.argv[1:] == ["production"] else ("numbers", "text"):
        small, large = measure(SMALL, ids), measure(LARGE, ids)
        for name, (seconds, cpu, memory, pandas, pandas_cpu, _) in large.items():
            what = f"{name}, 10 million rows of {ids}"
            met.append(compare(what, seconds, "pandas.read_csv", pandas, 3))
            met.append(compare(f"{what}, CPU time", cpu, "pandas.read_csv", pandas_cpu, 3))
            met.append(compare(f"{what}, time", seconds, "1 million", small[name][0], LINEAR))
            met.append(compare(f"{what}, memory", memory, "1 million", small[name][2], LINEAR, "MB"))
    return all([*met, regression_production.measure(cost)])


if __name__ == "__main__":
    sys.exit(not main())
