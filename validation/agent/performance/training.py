"""Training from the start: the time of each step, and the time until held-out data reaches a target."""

from __future__ import annotations

import math
import random
from typing import Any

import numpy as np
import torch

from ...portable.errors import NotMeasuredError
from ..context import Context
from ..devices import peak_memory, synchronise
from ..entry import bound_entry
from ..models.data import Samples, load_samples, numbered
from ..models.source_base import PythonModel, outputs_of, uses_gpu
from ..models.split import DeviceSplit
from . import drivers, harness
from .inference import conditions
from .quality import predictions
from .telemetry import Monitor

Data = dict[str, Any]


class Trainer:
    def __init__(self, context: Context, entry: Any, samples: Samples, seed: int) -> None:
        random.seed(seed)
        np.random.seed(seed)
        torch.manual_seed(seed)
        parts = entry()
        if not (
            isinstance(parts, (tuple, list))
            and len(parts) in (2, 3)
            and isinstance(parts[0], torch.nn.Module)
            and all(map(callable, parts))
        ):
            raise NotMeasuredError("The entry point must return (model, step), or (model, step, score).")
        self.module, self._step = parts[:2]
        self.score: Any = parts[2] if len(parts) == 3 else None
        self.module.to(context.device).train()
        self.model, self.samples = PythonModel(self.module, context.device), samples
        self._shuffler, self._order = np.random.RandomState(seed), np.zeros(0, np.int64)

    def step(self, position: int, count: int) -> float:
        while len(self._order) < count:
            self._order = np.concatenate([self._order, self._shuffler.permutation(len(self.samples))])
        rows, self._order = self._order[:count], self._order[count:]
        inputs = {name: self.model.tensor(values[rows]) for name, values in self.samples.inputs.items()}
        given = inputs if len(inputs) > 1 else next(iter(inputs.values()))
        loss = self._step(given, self.model.tensor(self.samples.labels[rows]))
        synchronise(self.model.device)
        if loss is None:
            raise NotMeasuredError("The step returned nothing. Return its loss.")
        return float(loss.detach() if isinstance(loss, torch.Tensor) else loss)

    def evaluate(self, held_out: Samples, size: int, metric: str) -> float:
        if metric == "score" and not self.score:
            raise NotMeasuredError("The limit is on `score`. Return (model, step, score).")
        self.module.eval()
        outputs = outputs_of(self.model, held_out, size)
        self.module.train()
        if not np.isfinite(outputs).all():
            return math.nan
        if metric == "score":
            return float(self.score(outputs, held_out.labels))
        return float((predictions(outputs, len(outputs)) == held_out.labels).mean())


class Curve:
    """Held-out quality as training goes on, until it first reaches the target."""

    def __init__(self, trainer: Trainer, held_out: Samples, size: int, goal: Data) -> None:
        self.trainer, self.held_out, self.size, self.goal = trainer, held_out, size, goal
        self.points: list[list[Any]] = []  # step, clock, quality
        self.asked, self.not_finite, self.reached = 0, 0, False

    def meets(self) -> tuple[float, bool]:
        value, low, high = (
            self.trainer.evaluate(self.held_out, self.size, self.goal["metric"]),
            self.goal["low"],
            self.goal["high"],
        )
        return value, (low is None or value >= low) and (high is None or value <= high)

    def step(self, position: int, count: int) -> float:
        self.asked += 1
        return self.trainer.step(position, count)

    def keep(self, position: int, count: int, loss: float) -> None:
        self.not_finite += not math.isfinite(loss)
        last = self.goal["max_steps"]
        due = self.asked == last or (self.asked < last and self.asked % self.goal["every"] == 0)
        if due and not self.reached:
            value, self.reached = self.meets()
            self.not_finite += not math.isfinite(value)
            self.points.append([self.asked, drivers.clock(), value])

    def unfinished(self) -> bool:
        return not (self.reached or self.not_finite) and self.asked < self.goal["max_steps"]


def training_samples(context: Context, data: Data, classes: bool) -> Samples:
    if classes:
        return numbered(load_samples(context, data), data)
    # Read as a reference, labels may have any shape: pixels, tokens or real numbers.
    name = data["labels"] or "labels"
    samples = load_samples(context, {"file": data["file"], "inputs": data["inputs"], "reference": name})
    return Samples(samples.inputs, samples.reference)


def measure(
    context: Context,
    trainer: Data,
    data: Data,
    held_out: Data,
    goal: Data,
    allow_on_cpu: list[str],
    plan: Data,
    repeat: int = 1,
) -> Data:
    samples, held = (
        training_samples(context, part, goal["metric"] == "accuracy") for part in (data, held_out)
    )
    entry, size = bound_entry(context, trainer), plan["scenarios"][0]["size"]
    harness.expect(context, plan, 0, plan["warmup_s"] + plan["window_s"])
    # On a model of its own, so that warm-up does none of the timed training.
    harness.warm_up(Trainer(context, entry, samples, 0).step, size, plan["warmup_s"])
    curve = Curve(Trainer(context, entry, samples, repeat), held, size, goal)
    if curve.meets()[1]:
        raise NotMeasuredError("The model meets the target before any training. Set a harder target.")
    if plan.get("rehearsal"):
        return {}
    calls = max(harness.MIN_CALLS, plan["min_queries"])
    log, telemetry = Monitor.of(context, plan).watch(
        lambda: drivers.closed_loop(
            curve.step, curve.keep, 0, size, plan["window_s"], calls, curve.unfinished
        )
    )
    log.tell(context)
    measured = {
        "windows": [{"scenario": "training", "size": size, "log": log.stored(), "telemetry": telemetry}],
        "quality": {"samples": len(held), "of": len(held), "not_finite": curve.not_finite},
        "curve": [[step, (at - log.origin) / 1e9, value] for step, at, value in curve.points],
        **peak_memory(),
        **conditions(),
    }
    if not uses_gpu():
        return {**measured, "ran_on": [{"device": "cpu"}]}
    split = DeviceSplit()
    split.watch(lambda: curve.trainer.step(0, size))
    return {**measured, **split.report(), "ran_on": split.ran_on(allow_on_cpu)}
