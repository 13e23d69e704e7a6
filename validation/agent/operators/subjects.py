"""What is watched: a model on batches of its samples, or the first steps of a training."""

from __future__ import annotations

import contextlib
import gc
import hashlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..context import Context
from ..entry import bound_entry
from ..models import modes, sources
from ..models.comparison import ReferenceComparer
from ..models.data import Batch, Samples, load_samples
from ..models.passes import one_pass
from ..models.source_base import Source, uses_gpu
from ..models.split import DeviceSplit
from ..performance.training import Trainer, training_samples

Data = dict[str, Any]
Around = Callable[[], Any]  # gives the context in which the workload's own code runs
STEPS = 2  # an optimiser's first step only sets up its state


class OutputDifference(NamedTuple):
    identical: bool
    relative: float  # infinite for another text or class


class Inference:
    def __init__(self, context: Context, source: Source, samples: Samples, size: int) -> None:
        self.context, self.source, self.samples, self.size = context, source, samples, size
        self._own_loader: Callable[[], Source] | None = None  # if loading runs the user's code

    @classmethod
    def load(cls, context: Context, model: Data, data: Data, size: int, mode: str) -> Inference:
        samples = load_samples(context, data, stored=True)

        def loaded() -> Source:
            source = sources.load(context, modes.source_in(model, mode), samples)
            modes.apply(source, mode)
            source.timeout_s = None  # checking takes longer than computing
            return source

        subject = cls(context, loaded(), samples, size)
        subject._own_loader = loaded if model.keys() & {"entry", "mlflow"} else None
        return subject

    def set_up_again(self, around: Around) -> None:
        """What a model computes once, as it is loaded or first called, goes into every answer."""
        if self._own_loader:
            del self.source  # two need not fit in memory
            gc.collect()
            with around():
                self.source = self._own_loader()
            self.run(self.batches[0], around)

    @property
    def batches(self) -> list[Sequence[int]]:
        """The first, one sample alone as a service may get it, the last, and then the others."""
        rows = range(len(self.samples))
        first, *others = (rows[start : start + self.size] for start in rows[:: self.size])
        return [first, *([rows[:1]] if len(first) > 1 else []), *others[-1:], *others[:-1]]

    def run(self, rows: Sequence[int], around: Around = contextlib.nullcontext) -> Any:
        source: Any = self.source
        result = source.result

        def within(batch: Batch) -> Any:
            with around():
                return result(batch)

        source.result = within  # what becomes of the outputs afterwards is none of the workload's doing
        try:
            return one_pass(self.context, source, self.samples, len(rows), rows, share=0)
        finally:
            del source.result

    def difference(self, plain: Any, watched: Any) -> OutputDifference:
        rows = np.arange(len(plain))
        apart = ReferenceComparer(plain, np.inf, 0).differences(watched, rows, rows)
        return OutputDifference(
            bool(apart.identical.all()), np.inf if apart.changed.any() else apart.relative.max()
        )

    def proof(self) -> Data:
        return self.source.proof(self.samples.batch(0, self.size))


class Training:
    def __init__(self, context: Context, trainer: Data, data: Data, size: int) -> None:
        self.context, self.size = context, size
        self.samples = training_samples(context, data, classes=False)
        if self.samples.labels.dtype.kind in "iu":  # classes, which torch's losses take in 64 bits
            self.samples.labels = self.samples.labels.astype(np.int64)
        self.entry = bound_entry(context, trainer)
        self.batches: list[Sequence[int]] = [range(min(STEPS * size, len(self.samples)))]

    def _trainer(self) -> Trainer:
        return Trainer(self.context, self.entry, self.samples, 0)

    def set_up_again(self, around: Around) -> None:
        with around():
            self._trainer()

    def run(self, rows: Sequence[int], around: Around = contextlib.nullcontext) -> Any:
        """The losses of a new model's first steps, and a digest of its parameters after them."""
        trainer, digest = self._trainer(), hashlib.sha256()
        with around():
            losses = [trainer.step(0, self.size) for _ in range(STEPS)]
            trainer.module.eval()
            trainer.model.result(self.samples.batch(0, self.size))  # as its quality is measured
        for parameter in trainer.module.parameters():
            digest.update(parameter.detach().cpu().double().numpy().tobytes())
        return np.array(losses), digest.digest()

    def difference(self, plain: Any, watched: Any) -> OutputDifference:
        relative = np.abs(watched[0] - plain[0]).max() / max(np.abs(plain[0]).max(), np.finfo(float).tiny)
        return OutputDifference(plain[1] == watched[1] and not relative, relative)

    def proof(self) -> Data:
        if not uses_gpu():
            return {"ran_on": [{"device": "cpu"}]}
        split, trainer = DeviceSplit(), self._trainer()
        split.watch(lambda: trainer.step(0, self.size))
        return {"ran_on": split.ran_on()}
