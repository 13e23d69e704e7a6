"""What every benchmark shares: timing, and the comparison with a peer or floor."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

QUALIFY = [sys.executable, "-m", "validation"]
IMPORT_TORCH = [sys.executable, "-c", "import torch"]


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def command(words: Sequence[str | Path]) -> Callable[[], object]:
    return lambda: subprocess.run(words, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def peak_megabytes(words: Sequence[str | Path]) -> float:
    """Through a small parent: a child starts with its parent's peak."""
    code = (
        "import os, sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss)"
    )
    done = subprocess.run([sys.executable, "-c", code, *words], capture_output=True, check=True)
    return int(done.stdout.split()[-1]) / 1000


def medians(*works: Callable[[], object], repeats: int = 3) -> list[float]:
    """Median seconds of each, taken in turns so that a busy moment falls on all alike."""
    rounds = [[seconds(work) for work in works] for _ in range(repeats)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def compare(what: str, ours: float, peer: str, theirs: float, target: float, unit: str = "s") -> bool:
    met = ours / theirs <= target
    print(
        f"{what}: ours {ours:.4g} {unit}, {peer} {theirs:.4g} {unit}, "
        f"ratio {ours / theirs:.2f}, target at most {target:g}: {'met' if met else 'MISSED'}"
    )
    return met
