"""Runs every GPU test, the audit of the public models and the GPU benchmarks, and renews records/gpu."""

import argparse
import re
import subprocess
import sys
import time
from collections import Counter
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from tests.gpu_proof.jobs import NOT_RUN, PASSED, PYTEST, ROOT, Journal, run_command, run_tests
from tests.operators.public_models import MODELS, PRECISIONS

PART_S = 540  # so that a part, with the start of this command, ends within ten minutes
HANG_S = 420  # one job; the longest runs the whole library


@dataclass
class Part:
    tests: list[str] = field(default_factory=list)
    commands: dict[str, list[str]] = field(default_factory=dict)  # by job

    @property
    def jobs(self):
        return [*self.tests, *self.commands]


def module(*words):
    return [sys.executable, "-m", *map(str, words)]


def parts_of_tests():
    collect = [*PYTEST, "--collect-only", "-m", "gpu"]
    listed = subprocess.run(collect, cwd=ROOT, capture_output=True, text=True)
    parts = {}
    for test in re.findall(r"^tests/\S+\.py::.*", listed.stdout, re.MULTILINE):
        parts.setdefault(test.partition("::")[0], Part()).tests.append(test)
    if not parts:
        sys.exit(f"{listed.stdout[-3000:]}{listed.stderr[-3000:]}\nCannot list the tests. Install `.[dev]`.")
    # A file that cannot be imported may hold GPU tests, so it counts as failed. It does not stop the others.
    for file in re.findall(r"^ERROR (tests/\S+\.py)", listed.stdout, re.MULTILINE):
        parts.setdefault("tests/unreadable", Part()).commands[file] = [*collect, file]
    return parts


def other_parts(device, journal):
    parts = {}
    on_cpu = device == "cpu"
    for model in MODELS:
        audit = parts[f"audit/{model}"] = Part()
        for precision in (name for name in PRECISIONS if not (on_cpu and name == "tf32")):
            options = "--device", device, "--batch-size", 1 if on_cpu else 8
            words = module("tests.operators.public_models", model, precision, *options)
            audit.commands[f"audit of {model} in {precision}"] = words
    for area, sections in {"oq": ("library",), "pq": ("offline", "agreement")}.items():
        commands = {f"benchmark {area} {name}": module(f"benchmarks.{area}", name) for name in sections}
        parts[f"benchmarks/{area}"] = Part(commands=commands)
    package, place = journal.folder / "records.zip", journal.folder / "records" if on_cpu else "records/gpu"
    parts["records"] = Part(
        commands={
            "records made": module("tests.gpu_proof.example_records", "make", package, device),
            "records unpacked": module("tests.gpu_proof.example_records", "unpack", package, place),
        }
    )
    return parts


def run_part(part, journal):
    deadline = time.monotonic() + PART_S
    run_tests(part.tests, journal, deadline, HANG_S)
    for job in filter(journal.lacks, part.commands):
        run_command(job, part.commands[job], journal, deadline, HANG_S)


def has_gpu():
    probe = "import sys, torch; sys.exit(not torch.cuda.is_available())"
    return subprocess.run([sys.executable, "-c", probe]).returncode == 0


def main():
    parser = argparse.ArgumentParser(prog="make gpu-proof", description=__doc__)
    parser.add_argument("folder", help="For the results. Jobs that have one there are not run again.")
    parser.add_argument("--part", default="*", help="A part's name, or a pattern. By default, all.")
    parser.add_argument("--device", default="cuda:0", choices=["cuda:0", "cpu"], help="cpu rehearses.")
    asked = parser.parse_args()
    if asked.device != "cpu" and not has_gpu():
        parser.error("torch sees no GPU. Run this on a host that has one, or rehearse with DEVICE=cpu.")
    journal = Journal(asked.folder)
    parts = other_parts(asked.device, journal)
    if not asked.part.startswith(("audit", "benchmarks", "records")):  # listing the tests takes a while
        parts = parts_of_tests() | parts
    chosen = {name: part for name, part in parts.items() if fnmatchcase(name, asked.part)}
    if not chosen:
        parser.error(f"there is no part {asked.part}. Name one of: {', '.join(parts)}.")
    outcomes = {}
    for name, part in chosen.items():
        run_part(part, journal)
        own = {job: journal.outcomes()[job] for job in part.jobs}
        print(f"{name}: {', '.join(f'{n} {what}' for what, n in Counter(own.values()).items())}", flush=True)
        outcomes |= own
    print(f"The results are in {journal.results}.")
    if NOT_RUN in outcomes.values():
        print(f"To go on with what was not run, give OUT={journal.folder} again.")
    return set(outcomes.values()) != {PASSED}


if __name__ == "__main__":
    sys.exit(main())
