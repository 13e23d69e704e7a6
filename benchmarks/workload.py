"""The comparing pass against a bare loop, and how its time and memory grow with the samples."""

import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

import numpy as np
from PIL import Image

from benchmarks.common import QUALIFY, command, compare, medians, peak_megabytes

# A small network, about 20 µs a sample: the cheaper the model, the more the comparison shows.
MODEL = """\
import numpy as np

def load():
    random = np.random.RandomState(0)
    first, second = random.randn(16, 1024).astype("f4"), random.randn(1024, 1024).astype("f4") / 32

    def answer(batch):
        if isinstance(batch[0], dict):
            x = np.float32([[*row.values()] for row in batch])
        else:
            from PIL import Image
            x = np.float32([np.ravel(Image.open(path).convert("L").resize((4, 4))) / 255 for path in batch])
        return np.tanh(np.tanh(x @ first) @ second)[:, :10]

    return answer
"""
BARE = """\
import csv, pathlib, sys, time
import model

data, answer = pathlib.Path(sys.argv[1]), model.load()
if data.is_dir():
    samples = sorted(data.iterdir())
else:
    samples = [{key: float(cell) for key, cell in row.items()} for row in csv.DictReader(data.open())]
started = time.perf_counter()
outputs = [answer(samples[at : at + 32]) for at in range(0, len(samples), 32)]
print(time.perf_counter() - started)
"""
# Runs the comparison as `check` does, and prints the agent's own time from the first sample to its verdict.
OURS = """\
import sys
from pathlib import Path
from validation.schema.progress import Progress
from validation.workflow.runs.dry_run import dry_run
from validation.workflow.workspace import Workspace

workspace = Workspace(Path(sys.argv[1]))
ran = dry_run(workspace.protocol("OQ-WORKLOAD"), workspace.target(None)[1], Progress(), only=["WL-01"])
assert ran.results.verdict == "pass"
[seen] = ran.observed.steps.values()
print(seen.data["seconds"], seen.data["host_memory_bytes"] / 1e6)
"""


def printed(folder: Path, code: str, *words: str) -> list[float]:
    done = subprocess.run([sys.executable, "-c", code, *words], cwd=folder, capture_output=True, check=True)
    return [*map(float, done.stdout.split())]


def drafted(folder: Path, data: str) -> str:
    words = [*QUALIFY, "init", f"{data}.lab", "--model", "model.py:load", "--data", data]
    subprocess.run(words, cwd=folder, check=True, capture_output=True)
    return str(folder / f"{data}.lab")


def against_a_loop(folder: Path, data: str, what: str) -> tuple[bool, str, float]:
    lab = drafted(folder, data)
    rounds = [(*printed(folder, OURS, lab), *printed(folder, BARE, data)) for _ in range(5)]
    ours, megabytes, bare = map(median, zip(*rounds, strict=True))
    return compare(f"comparing {what}", ours, "a bare loop", bare, 1.2), lab, megabytes


def main() -> bool:
    with tempfile.TemporaryDirectory() as name:
        folder, random = Path(name), np.random.RandomState(0)
        (folder / "model.py").write_text(MODEL)
        for count in (20_000, 200_000):
            header = ",".join(f"x{at}" for at in range(16))
            np.savetxt(
                folder / f"{count}.csv", random.rand(count, 16), "%.6f", ",", header=header, comments=""
            )
        (folder / "images").mkdir()
        for number in range(1000):
            small = Image.fromarray(random.randint(0, 255, (16, 16, 3), np.uint8))
            small.resize((1024, 1024)).save(folder / f"images/{number}.jpg")
        rows, large, agent = against_a_loop(folder, "200000.csv", "200,000 rows")
        images, _, held = against_a_loop(folder, "images", "1,000 images")
        checks = [
            [*QUALIFY, "-C", lab, "check", "OQ-WORKLOAD", "--only", "WL-01"]
            for lab in (large, drafted(folder, "20000.csv"))
        ]
        many, few = medians(*map(command, checks))
        return all(
            [
                rows,
                images,
                compare("the whole command, 200,000 rows", many, "20,000 rows", few, 12),
                compare("its agent, model included", agent, "the limit", 500, 1, "MB"),
                compare("its controller", peak_megabytes(checks[0]), "the limit", 500, 1, "MB"),
                compare(
                    "the agent on the images", held, "the images decoded", 1000 * 3 * 1024**2 / 1e6, 0.1, "MB"
                ),
            ]
        )


if __name__ == "__main__":
    sys.exit(not main())
