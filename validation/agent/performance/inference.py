"""Any workload, timed from host memory to host memory."""

from __future__ import annotations

import sys
from typing import Any

from ..context import Context
from ..models import flags, sources
from ..models.data import Samples, load_samples
from ..models.source_base import Source, StagedPipeline
from . import harness
from .scoring import scorer

Data = dict[str, Any]


class TimedModel(harness.SystemUnderTest):
    def __init__(self, model: Source, samples: Samples, quality: Any) -> None:
        self.model, self.batch, self.samples = model, samples.going_round, len(samples)
        self.quality = quality
        self.keep = quality.add  # type: ignore[method-assign]
        function = getattr(model, "model", None)
        self.spent = function.spent if isinstance(function, StagedPipeline) else {}

    def serve(self, position: int, count: int) -> Any:
        return self.quality.taken(self.model.result(self.batch(position, count)), count)

    def warm(self, position: int, count: int) -> Any:
        before = dict(self.spent)
        output = self.serve(position, count)
        self.spent.update(before)
        return output


def conditions() -> Data:
    torch = sys.modules.get("torch")
    return {"flags": flags.current(), "threads": torch.get_num_threads()} if torch else {}


def measure(context: Context, model: Data, data: Data, plan: Data, repeat: int = 1) -> Data:
    samples = load_samples(context, data)
    source = sources.load(context, model, samples)
    system = TimedModel(source, samples, scorer(context, source, samples, data, plan["quality"]))
    measured = harness.measure(context, system, plan, repeat)
    if "command" in model:
        del measured["host_memory_bytes"]  # the agent's, which says nothing about the command
    if system.spent:
        measured["stages_ns"] = [[str(name), ns] for name, ns in system.spent.items()]
    # After the timed run, so that watching costs it nothing and a fall back during it still shows.
    sizes = {scenario["size"] for scenario in plan["scenarios"]}
    if plan["scenarios"][0]["name"] in ("server", "replay"):
        sizes.add(1)
    measured |= source.proof(*(system.batch(0, size) for size in sorted(sizes)))
    return (
        measured if "onnx" in model else measured | conditions()
    )  # torch's settings do not reach ONNX Runtime
