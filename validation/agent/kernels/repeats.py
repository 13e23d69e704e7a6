"""The same call again and again: repeatability, the noise floor, and the soak."""

from __future__ import annotations

import contextlib
import math
import time
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from ..context import Context
from .calls import Answer, Caller
from .deviation import rounded_up
from .flags import precision_flags
from .measure import deviations, difference, whole
from .problem import Problem, digest
from .tensors import Bits

SAMPLE = 32


@contextlib.contextmanager
def _determinism(everywhere: bool) -> Iterator[None]:
    cudnn, was = torch.backends.cudnn.deterministic, torch.are_deterministic_algorithms_enabled()
    torch.backends.cudnn.deterministic = True
    if everywhere and not was:
        torch.use_deterministic_algorithms(True)
    try:
        yield
    finally:
        torch.backends.cudnn.deterministic = cudnn
        if everywhere and not was:
            torch.use_deterministic_algorithms(False)


def _flat(arrays: list[Bits]) -> Any:
    return np.concatenate([bits.values.ravel() for bits in arrays])


@np.errstate(all="ignore")
def repeatability(context: Context, repeats: int, deterministic: bool, **case: Any) -> dict[str, Any]:
    problem = Problem(**case)
    caller, entry = Caller(problem, context.device), problem.entries[0]
    runs: dict[Any, list[Answer]] = {}
    with precision_flags(problem.precision) as flags, _determinism(deterministic):
        for repeat in range(repeats):
            parts = list(caller.call(entry, "contiguous", problem.gradients))
            key = tuple(bits.key for _, arrays in parts for bits in arrays)
            if key not in runs:
                runs[key] = [
                    Answer.kept(part, arrays, f"{entry}, call {repeat + 1}") for part, arrays in parts
                ]
    results = [[bits for answer in run for bits in answer.arrays] for run in runs.values()]
    first = _flat(results[0])
    size = math.sqrt(np.square(first).mean())
    noise = max(math.sqrt(np.square(_flat(other) - first).mean()) for other in results)
    return {
        "flags": flags,
        "ran_on": caller.ran_on,
        "results": repeats,
        "distinct": len(runs),
        "second": list(runs.values())[1][0].call if len(runs) > 1 else None,
        "noise": rounded_up(noise / (size * problem.form.unit)) if noise else 0,
        "sha256": digest((bits.dtype, bits.values) for bits in results[0]),
        "sample": first[np.linspace(0, first.size - 1, SAMPLE).astype(int)],
        **deviations(problem, [answer for run in runs.values() for answer in run]),
    }


@np.errstate(all="ignore")
def soak(context: Context, repeats: int, seconds: float, hint: dict[str, str], **case: Any) -> dict[str, Any]:
    """Every result is brought to the host and compared there, so a faulty device does not check itself."""
    problem = Problem(**case)
    caller, entries = Caller(problem, context.device), problem.entries
    counts: Counter[str] = Counter()
    data: dict[str, Any] = {}
    right: Any = None
    started, rounds = time.monotonic(), 0
    with precision_flags(problem.precision) as flags:
        while rounds < repeats or time.monotonic() - started < seconds:
            rounds += 1
            for entry in entries:
                ((_, arrays),) = caller.call(entry, "contiguous", False)
                key = [bits.key for bits in arrays]
                if right is not None and key == right[0]:
                    counts[right[1]] += 1
                    continue
                values = whole(problem, Answer("output", arrays, entry))
                sha256 = digest(values)
                if sha256.startswith(hint["output"]):
                    right = key, sha256
                elif "where" not in data:
                    place = difference(values, problem.exact()[0]["output"])
                    data["where"] = {"call": f"{entry}, call {rounds}", "part": "output", **place}
                elif len(counts) > 8:
                    sha256 = "others"  # a broken device could give a new digest each time
                counts[sha256] += 1
    elapsed = math.floor((time.monotonic() - started) * 1000) / 1000
    return {"flags": flags, "ran_on": caller.ran_on, "output": counts, "seconds": elapsed, **data}
