"""A user's whole pipeline, from raw data to the answer that is served."""

from __future__ import annotations

import copy
import sys
from collections.abc import Callable
from typing import Any

from ..context import Context, NotMeasuredError
from ..workload import call_entry
from . import drivers, harness
from .answers import Answers, as_json, read_requests

Data = dict[str, Any]


class Pipeline(harness.System):
    def __init__(
        self, stages: Data, inputs: list[Any], quality: Answers, synchronise: Callable[[], None]
    ) -> None:
        self.stages, self.inputs, self.samples = list(stages.values()), inputs, len(inputs)
        self.quality, self.synchronise = quality, synchronise
        self.spent = [0] * len(stages)

    def serve(self, position: int, count: int) -> Any:
        value = [self.inputs[at % self.samples] for at in range(position, position + count)]
        # A stage may change what it is given.
        value = [copy.deepcopy(item) if isinstance(item, (list, dict)) else item for item in value]
        times = [drivers.clock()]
        for stage in self.stages:
            value = stage(value)
            self.synchronise()
            times.append(drivers.clock())
        return as_json(value), times

    def keep(self, position: int, count: int, output: Any) -> None:
        answers, times = output
        self.quality.add(position, count, answers)
        for at in range(len(self.spent)):
            self.spent[at] += times[at + 1] - times[at]


def _proof(context: Context, system: Pipeline, allow_on_cpu: list[str]) -> Data:
    torch = sys.modules.get("torch")
    if torch is None or not torch.cuda.is_initialized():
        if context.device != "cpu":
            raise NotMeasuredError(
                f"The pipeline never used {context.device} through torch, so its device is unproven. "
                "Use `device` in the entry point, or test another runtime as `type: device`."
            )
        return {"ran_on": [{"device": "cpu"}]}
    from ..models.split import Split

    split = Split()
    split.watch(lambda: system.serve(0, 1))
    return {**split.report(), "ran_on": split.ran_on(allow_on_cpu)}


def measure(
    context: Context,
    pipeline: Data,
    requests: str,
    folder: str | None,
    allow_on_cpu: list[str],
    plan: Data,
    repeat: int = 1,
) -> Data:
    inputs, expected = read_requests(context, requests, folder)
    built = call_entry(context, pipeline)
    stages = built if isinstance(built, dict) else {"pipeline": built}
    if not stages or not all(map(callable, stages.values())):
        raise NotMeasuredError(f"{pipeline['function']}() must return a function, or a dict of named stages.")

    def synchronise() -> None:
        if context.device != "cpu" and (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
            torch.cuda.synchronize(context.device)

    system = Pipeline(stages, inputs, Answers(expected, plan["quality"]), synchronise)
    found = harness.measure(context, system, plan, repeat)
    spent = [[str(name), ns] for name, ns in zip(stages, system.spent)]
    return {**found, "stages_ns": spent, **_proof(context, system, allow_on_cpu)}
