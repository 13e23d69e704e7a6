"""A million rows of production against Evidently's drift preset, and the search for leaks at two sizes."""

import math
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.change import Lab
from benchmarks.common import QUALIFY, command, compare
from tests.support.environments import lean_python
from tests.workload.support import shorten

PEER = "evidently==0.7.23"
QUALIFIED = 5000
Cost = Callable[[list[str | Path]], tuple[float, float, float]]
# 20 inputs: 17 of numbers with every digit, as a program logs them, and 3 of categories.
WRITE = """
import sys, numpy as np, pyarrow as pa
from pyarrow import csv

path, rows, random = sys.argv[1], int(sys.argv[2]), np.random.default_rng(int(sys.argv[3]))
columns = {f"x{at}": random.normal(size=rows) for at in range(17)}
columns |= {f"kind{at}": random.choice(["north", "south", "east"], rows) for at in range(3)}
columns[sys.argv[4]] = (columns["x0"] > 0) * 1
csv.write_csv(pa.table(columns), path, csv.WriteOptions(quoting_style="none"))
"""
MODEL = 'def load():\n    return lambda rows: [int(row["x0"] > 0) for row in rows]\n'
DRIFT_PRESET = """
import sys, pandas
from evidently import Report
from evidently.presets import DataDriftPreset

qualified = pandas.read_csv(sys.argv[1]).rename(columns={"label": "prediction"})
assert Report([DataDriftPreset()]).run(pandas.read_csv(sys.argv[2]), qualified).dict()["metrics"]
"""
SEARCH = """
import sys, time
from pathlib import Path
import validation.readers.table_reader
from validation.regression.leaks.search import find_leaks
from validation.schema.workload import SampleLayout

start = time.perf_counter()
assert not find_leaks(Path(sys.argv[1]), Path(sys.argv[2]), SampleLayout()).leaked
print(time.perf_counter() - start)
"""


def write(path: Path, rows: int, seed: int, answer: str) -> Path:
    subprocess.run([sys.executable, "-c", WRITE, path, str(rows), str(seed), answer], check=True)
    return path


def evidently() -> Path:
    home = Path(__file__).parents[1] / ".cache/evidently"
    if not (home / "bin/evidently").exists():
        command([sys.executable, "-m", "venv", home])()
        command([home / "bin/pip", "install", PEER, "pandas<3"])()  # it cannot import a later pandas
    return home / "bin/python"


def drift(folder: Path, data: Path, rows: int, cost: Cost, turns: int) -> bool:
    """The whole command, which also checks the target, unlocks a key, signs and commits."""
    (folder / "model.py").write_text(MODEL)
    python, log = lean_python(folder / "env", "numpy"), write(folder / "log.csv", rows, 1, "prediction")
    lab = Lab(folder / "lab", "--python", python, "--model", f"{folder}/model.py:load", "--data", data)
    shorten(lab.folder)
    lab.qualification()
    plain = [*QUALIFY, "-C", lab.folder, "monitor", *lab.engineer]
    commands = [*plain, "--production", log], plain, [evidently(), "-c", DRIFT_PRESET, data, log]
    rounds = []
    for turn in range(turns):
        if turn:  # a log that has passed is not judged again
            write(log, rows, 1 + turn, "prediction")
        rounds.append([figure for words in commands for figure in cost(words)])
    ours, cpu, memory, bare, bare_cpu, _, theirs, their_cpu, _ = map(
        statistics.median, zip(*rounds, strict=True)
    )
    what = f"monitor --production, {rows:,} rows"
    return all(
        [
            compare(what, ours, PEER, theirs, 0.2),
            compare(f"{what}, beyond a plain monitor", ours - bare, PEER, theirs, 0.2),
            compare(f"{what}, beyond a plain monitor, CPU time", cpu - bare_cpu, PEER, their_cpu, 0.2),
            compare(f"{what}, memory", memory, "the limit", 1000, 1, "MB"),
        ]
    )


def leaks(folder: Path, data: Path, rows: int, turns: int) -> bool:
    """Without the start of the process, which would hide the growth."""
    times = []
    for count in (rows // 10, rows):
        words = [sys.executable, "-c", SEARCH, data, write(folder / "training.csv", count, 2, "label")]
        times.append(statistics.median(float(subprocess.check_output(words)) for _ in range(turns)))
    allowed = round(10 * math.log(rows) / math.log(rows // 10), 1)
    return compare(f"finding leaks in {rows:,} training rows", times[1], f"{rows // 10:,}", times[0], allowed)


def measure(cost: Cost, rows: int = 1_000_000, turns: int = 3) -> bool:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ |= {"QUALIFY_HOME": f"{folder}/home", "DO_NOT_TRACK": "1"}
        data = write(folder / "data.csv", QUALIFIED, 0, "label")
        return all([drift(folder, data, rows, cost, turns), leaks(folder, data, rows, turns)])
