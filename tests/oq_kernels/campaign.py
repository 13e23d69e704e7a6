"""Tries many faults against the library's oq in one process, with the real measurements and judges.

    python -m tests.oq_kernels.campaign written [NAME...]
    python -m tests.oq_kernels.campaign drawn SEED COUNT

Each fault meets only the cases that can reach it, until one fails. A line of JSON tells which did.
"""

import functools
import json
import os
import random
import sys
import tempfile
from pathlib import Path

from tests.oq_kernels import drawn_faults, faults
from validation.agent.context import Context
from validation.agent.main import measure
from validation.judging.planning import plan
from validation.judging.test_types import type_of
from validation.schema.system import Target
from validation.suite.protocol_file import Protocol, locate
from validation.target.inventory import take_inventory
from validation.target.session import Session

DEVICE = os.environ.get("CAMPAIGN_DEVICE", "cpu")
ORDER = {"kernel": 0, "variations": 2}  # the other types come between them


@functools.cache
def cases():
    facts = take_inventory(Session(Target(device=DEVICE)), hashing=False).facts
    applying = [x.case for x in plan(Protocol(locate("oq")).freeze(), facts, [DEVICE]) if x.step]
    random.Random(0).shuffle(applying)  # neighbours are alike, so a failure comes sooner this way
    return sorted(applying, key=lambda case: ORDER.get(case.judge.partition("/")[0], 1))


def reaches(case, fault):
    args = case.request.args
    return {args.get("kernel"), args.get("distribution"), case.judge.partition("/")[0]} & set(fault.kernels)


def judged(case, context):
    step = {"op": case.request.op, "args": case.request.args, "device": DEVICE, "private": False}
    seen = measure(step, context)
    return type_of(case.judge).judge(case.criterion, seen["data"], {}) if "data" in seen else seen["message"]


def attempt(fault, context):
    """A fault that only raises does not count as caught, nor does a case that fails without it."""
    raised = None
    reached = [case for case in cases() if reaches(case, fault)]
    for case in sorted(reached, key=lambda case: case.test != fault.likely_test):
        with faults.installed(fault):
            judgement = judged(case, context)
        if isinstance(judgement, str):
            raised = f"{case.id}: {judgement}"
        elif judgement.verdict == "fail" and judged(case, context).verdict == "pass":
            return {"caught_by": case.id, "actual": judgement.actual, "detail": judgement.detail}
    return {"caught_by": None, "raised": raised}


def main(source, *words):
    if source == "drawn":
        chosen = drawn_faults.draw(*map(int, words))
    else:
        chosen = {name: faults.FAULTS[name] for name in words or faults.FAULTS}
    with tempfile.TemporaryDirectory() as scratch:
        for name, fault in chosen.items():
            print(json.dumps({"fault": name, **attempt(fault, Context(Path(scratch), {}))}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
