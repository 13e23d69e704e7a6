"""Runs jobs in processes of their own, and writes each result down as it comes."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

ROOT = Path(__file__).parents[2]
PASSED, FAILED, HUNG, SKIPPED, NOT_RUN = "passed", "failed", "hung", "skipped", "not run"
PYTEST = (sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider")


class Journal:
    """`results.jsonl` has a line for each result, and `log.txt` all that was printed."""

    def __init__(self, folder):
        self.folder = Path(folder).absolute()
        self.folder.mkdir(parents=True, exist_ok=True)
        self.results, self.log = self.folder / "results.jsonl", self.folder / "log.txt"
        self.running = self.folder / "running.txt"  # names the test that has begun and not ended

    def add(self, job, outcome, detail=""):
        now = datetime.now(UTC).isoformat(timespec="seconds")
        with self.results.open("a") as file:
            file.write(
                json.dumps({"job": job, "outcome": outcome, "at": now, "detail": detail[-4000:]}) + "\n"
            )

    def outcomes(self):
        """The latest of each job."""
        lines = self.results.read_text().splitlines() if self.results.exists() else []
        return {result["job"]: result["outcome"] for result in map(json.loads, lines)}

    def lacks(self, job):
        return self.outcomes().get(job, NOT_RUN) == NOT_RUN


def execute(words, journal, seconds, env=None):
    """The exit status, or None if it was stopped, and what it printed."""
    with journal.log.open("a+b") as log:
        log.write(f"\n$ {' '.join(map(str, words))}\n".encode())
        log.flush()
        start = log.tell()
        process = subprocess.Popen(
            words,
            cwd=ROOT,
            env=os.environ | {"PYTHONUNBUFFERED": "1"} | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
        try:
            status = process.wait(seconds)
        except subprocess.TimeoutExpired:
            status = None
        finally:
            # With its children. It is not waited for: a process in a stuck driver never ends.
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        log.seek(start)
        return status, log.read().decode(errors="replace")


def run_command(job, words, journal, deadline, limit_s):
    left = deadline - time.monotonic()
    status, printed = execute(words, journal, min(left, limit_s)) if left > 0 else (None, "")
    if status is not None:
        journal.add(job, FAILED if status else PASSED, printed)
    else:
        journal.add(job, HUNG if left >= limit_s else NOT_RUN, printed)


def run_tests(tests, journal, deadline, limit_s):
    """One pytest takes them all. After a hang or a crash, a new one takes the rest."""
    env = {"GPU_PROOF_FOLDER": str(journal.folder), "GPU_PROOF_LIMIT_S": str(limit_s)}
    while (waiting := list(filter(journal.lacks, tests))) and (left := deadline - time.monotonic()) > 0:
        words = [*PYTEST, "-m", "", "-p", "tests.gpu_proof.plugin", *waiting]
        journal.running.unlink(missing_ok=True)
        status, printed = execute(words, journal, left, env)
        cut_short = [journal.running.read_text()] if journal.running.exists() else []
        if status is None:
            break
        # If no test ended the process, pytest could not get to the rest.
        for test in cut_short or filter(journal.lacks, waiting):
            journal.add(test, HUNG if cut_short and "Timeout (" in printed else FAILED, printed)
    for test in filter(journal.lacks, tests):
        journal.add(test, NOT_RUN, "The part's time ran out.")
