"""The library's oq: its size, its time, and the harness's own cost per case."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.common import IMPORT_TORCH, QUALIFY, command, compare, medians, seconds
from benchmarks.oq_operators import audits

LEAST_CASES, GPU_SECONDS = 1000, 180
SHAPES, FEW, MANY = 10, 10, 5010
# The smallest real case.
PROTOCOL = """\
id: B-1
kind: oq
title: Tiny cases
tests:
  - {{id: T, kernel: clamp, entry_points: torch.clamp, shape: [{shapes}], arguments: [{arguments}]}}
"""
# The case's own work, which is no cost of the harness: its inputs, its kernel and its reference.
BODY = """
import timeit
from validation.agent.kernels.calls import Caller
from validation.agent.kernels.measure import deviations
from validation.agent.kernels.problem import Problem
def body():
    problem = Problem("clamp", "fp32", [5], arguments={"min": -1}, only=["torch.clamp"])
    deviations(problem, Caller(problem, "cpu").distinct(["contiguous"]))
print(min(timeit.repeat(body, number=1000, repeat=3)))
"""


def library() -> bool:
    answers = []

    def check() -> None:
        done = subprocess.run([*QUALIFY, "check", "oq", "--json"], capture_output=True, text=True)
        answers.append(json.loads(done.stdout))

    floor = medians(command(IMPORT_TORCH))[0]
    ours = seconds(check)
    floor = (floor + medians(command(IMPORT_TORCH))[0]) / 2
    verdict, tests = answers[0]["verdict"], answers[0]["tests"]
    enough = len(tests) >= LEAST_CASES and verdict == "pass"
    print(
        f"Cases: {len(tests):,}, {verdict}; target at least {LEAST_CASES:,}: {'met' if enough else 'MISSED'}"
    )
    gpus = {test["device"] for test in tests} - {"cpu", None}
    if gpus:
        return compare("The library's oq", ours / len(gpus), "allowed on an H100", GPU_SECONDS, 1) and enough
    return compare("The library's oq", ours, "import torch", floor, 25) and enough


def harness() -> bool:
    with tempfile.TemporaryDirectory() as folder:
        return _harness(Path(folder))


def _harness(folder: Path) -> bool:
    works = []
    for count in (FEW, MANY):
        protocol, module = folder / f"{count}.yaml", folder / f"test_{count}.py"
        shapes = ", ".join(str(size + 1) for size in range(SHAPES))
        arguments = ", ".join(f"{{min: {-n}}}" for n in range(count // SHAPES))
        protocol.write_text(PROTOCOL.format(shapes=shapes, arguments=arguments))
        module.write_text("".join(f"def test_{n}():\n    pass\n" for n in range(count)))
        works.append(command([*QUALIFY, "check", protocol, "--device", "cpu"]))
        works.append(command([sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", module]))
    few, few_pytest, many, many_pytest = medians(*works)
    ours, theirs = (1000 * extra / (MANY - FEW) for extra in (many - few, many_pytest - few_pytest))
    body = float(subprocess.check_output([sys.executable, "-c", BODY]))
    print(f"Each further case takes {ours:.3f} ms, of which its own arithmetic takes {body:.3f} ms")
    return compare("The harness, per case", ours - body, "pytest's empty test", theirs, 1, "ms")


if __name__ == "__main__":
    sections = {"library": library, "harness": harness, "operators": audits}
    sys.exit(not all([sections[name]() for name in sys.argv[1:] or sections]))  # noqa: C419
