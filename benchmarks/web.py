"""The review page after ten years of records, and under twenty readers while a run writes."""

import os
import re
import statistics
import sys
import tempfile
import time
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

from benchmarks.common import QUALIFY, command, compare, medians, seconds
from benchmarks.records import grown, month
from tests.support.environments import bare_python
from tests.support.lab import ENGINEER, QA, Lab
from tests.web.support import serving

READERS = 20
OPENER = build_opener(ProxyHandler({}))


def get(address: str) -> str:
    with OPENER.open(address) as response:
        return response.read().decode()


def pages(lab: Lab) -> dict[str, str]:
    view = lab.view
    run = view.state.all_runs()[-1].entry.hash
    return {
        "home": "",
        "a target": "targets/main",
        "a requirement": "requirements/URS-01/main",
        "a run": f"runs/{run}",
        "a result": f"runs/{run}/0",
        "a document": f"items/{view.release('main').entry.hash}",
        "documents": "documents",
        "runs": "runs",
        "the audit trail": "trail",
        "a search of it": "trail?q=compared+main",
        "verify": "verify",
    }


def settled(address: str) -> None:
    while True:
        try:
            assert "Verified" in get(address)
            return
        except HTTPError as answer:
            assert answer.code == 503  # being checked


def after_a_write(lab: Lab, address: str, path: str) -> float:
    """The page includes the verification of what was written."""
    lab.request(f"Newcomer {time.time_ns()}", "qa")
    began = time.perf_counter()
    text = get(address + path)
    taken = time.perf_counter() - began
    assert "do not verify" not in text
    return taken


def page_times(young: Lab, old: Lab) -> list[bool]:
    with (
        serving("-C", young.root, "serve", command=QUALIFY) as small,
        serving("-C", old.root, "serve", command=QUALIFY) as large,
    ):
        first = [seconds(partial(settled, address)) for address in (small, large)]
        met = []
        for (name, one), other in zip(pages(young).items(), pages(old).values(), strict=True):
            few, many = medians(partial(get, small + one), partial(get, large + other), repeats=101)
            met.append(compare(f"{name} at 10,000 entries", many * 1e3, "at 100", few * 1e3, 2, "ms"))
        for name in ("home", "documents", "the audit trail", "verify"):
            path = pages(young)[name]
            turns = [(after_a_write(young, small, path), after_a_write(old, large, path)) for _ in range(7)]
            few, many = (statistics.median(times) * 1e3 for times in zip(*turns, strict=True))
            met.append(compare(f"{name} as the first page after a write", many, "at 100", few, 2, "ms"))
    print(f"From the start until the records are verified: {first[1]:.2g} s, at 100 entries {first[0]:.2g} s")
    return met


def faults(address: str, paths: list[str], running: Future) -> tuple[int, int]:
    """Pages read, and those that failed or showed a run whose entry or results were not all there."""
    read = bad = 0
    while not running.done():
        try:
            texts = [get(address + path) for path in paths]
            newest = re.search(r"runs/[0-9a-f]{64}", texts[paths.index("runs")])[0]
            texts.append(run := get(address + newest))
            whole = "No end is recorded" in run or (">T-1<" in run and ">T-2<" in run)
            bad += sum("do not verify" in text or "</html>" not in text for text in texts) + (not whole)
        except OSError:
            bad += 1
        read += len(paths) + 1
    return read, bad


def readers(lab: Lab) -> bool:
    run = command([*QUALIFY, "-C", lab.root, "run", *lab.credentials(ENGINEER)])
    paths = list(pages(lab).values())
    with (
        serving("-C", lab.root, "serve", command=QUALIFY) as address,
        ThreadPoolExecutor(READERS + 1) as pool,
    ):
        settled(address)
        running = pool.submit(lambda: [run() for _ in range(3)])
        counts = [
            each.result() for each in [pool.submit(faults, address, paths, running) for _ in range(READERS)]
        ]
        running.result()
    read, bad = map(sum, zip(*counts, strict=True))
    print(
        f"{READERS} readers during three runs: {read:,} pages, {bad} with an error or a half-written state, "
        f"target 0: {'MISSED' if bad else 'met'}"
    )
    return not bad


def main() -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["QUALIFY_HOME"] = f"{scratch}/home"
        young = Lab.create(Path(scratch, "young"), bare_python(Path(scratch, "env")))
        young.found()
        young.enrol(QA, "qa")
        young.sign_all()
        month(young, 100)
        grown(young, 100)
        old = young.copy(Path(scratch, "old"))
        grown(old, 10_000)
        return all([*page_times(young, old), readers(young)])


if __name__ == "__main__":
    sys.exit(not main())
