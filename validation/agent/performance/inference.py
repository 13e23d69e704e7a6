"""A model that answers arrays, timed from host memory to host memory."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..context import Context
from ..models.data import Samples, load_samples
from . import harness
from .quality import Quality

Data = dict[str, Any]


class Model(harness.System):
    def __init__(self, model: Any, samples: Samples, metrics: list[str]) -> None:
        self.model, self.inputs, self.samples = model, samples.inputs, len(samples)
        self.quality = Quality(samples, metrics)
        self.keep = self.quality.add  # type: ignore[method-assign]

    def batch(self, position: int, count: int) -> Data:
        first = position % self.samples
        rows: Any = slice(first, first + count)
        if first + count > self.samples:
            rows = np.arange(first, first + count) % self.samples
        return {name: values[rows] for name, values in self.inputs.items()}

    def serve(self, position: int, count: int) -> Any:
        return self.model(self.batch(position, count))


def conditions() -> Data:
    import torch

    from ..models import flags

    return {"flags": flags.current(), "threads": torch.get_num_threads()}


def measure(context: Context, model: Data, data: Data, plan: Data, repeat: int = 1) -> Data:
    from ..models import sources

    samples = load_samples(context, data)
    system = Model(sources.load(context, model), samples, plan["quality"])
    found = harness.measure(context, system, plan, repeat)
    # After the timed run, so that watching costs it nothing and a fall back during it still shows.
    sizes = {scenario["size"] for scenario in plan["scenarios"]}
    if plan["scenarios"][0]["name"] in ("server", "replay"):
        sizes.add(1)
    return {**found, **system.model.proof(*(system.batch(0, size) for size in sorted(sizes))), **conditions()}
