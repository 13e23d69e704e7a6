"""Chooses what a timed run's outputs are scored against, and scores them against labels or a reference."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...portable.errors import NotMeasuredError
from ..context import Context
from ..models import classes
from ..models.comparison import ReferenceComparer, paired
from ..models.data import Samples, numbered, together
from ..models.outputs import Outputs, outputs_from
from ..models.recording import read_recording, recording_of
from ..models.source_base import Source
from .answers import Answers
from .quality import Counted, Quality

Data = dict[str, Any]
MAX_WAITING, MAX_WAITING_NUMBERS = 512, 1 << 19


def scorer(context: Context, source: Source, samples: Samples, data: Data, metrics: list[str]) -> Any:
    if "requests" in data:
        return Answers(samples.reference, metrics, samples.digests)
    if "reference" in data:
        return Quality(numbered(samples, data), metrics)
    return Decisions(context, source, samples, data, metrics)


class Decisions:
    """A sample counts once, by its worst answer. Outputs wait, since together they cost less to score."""

    def __init__(
        self, context: Context, source: Source, samples: Samples, data: Data, metrics: list[str]
    ) -> None:
        self.source, self.samples, total = source, samples, len(samples)
        self.seen, self.not_finite = np.zeros(total, bool), np.zeros(total, bool)
        self.wrong = {name: np.zeros(total, bool) for name in metrics}
        self.labels = (
            classes.coded_labels(samples.label_column(data["labels"])) if "accuracy" in metrics else None
        )
        self.yardstick: ReferenceComparer | None = None
        if recorded := data.get("recorded"):
            reference = read_recording(context.file(recorded["file"]), recorded["file"])
            self.yardstick = ReferenceComparer(reference, recorded["tolerance"], recorded["rounding"])
            self.partners = paired(samples.digests, reference.samples)[1]
            if len(self.partners) != total:
                raise NotMeasuredError(
                    "The reference is of other samples. Propose a new one: `qualify reference`."
                )
        self._waiting: list[Outputs] = []
        self._positions: list[int] = []
        self._numbers = 0

    def taken(self, result: Any, count: int) -> Outputs:
        return outputs_from(result, count, self.source.ignore)

    def add(self, position: int, count: int, outputs: Outputs) -> None:
        self._waiting.append(outputs)
        self._positions.append(position)
        self._numbers += outputs.values.size
        if len(self._waiting) >= MAX_WAITING or self._numbers > MAX_WAITING_NUMBERS:
            self._score()

    def settle(self) -> None:
        if len(self._waiting) > MAX_WAITING // 8:
            self._score()

    def _score(self) -> None:
        if not self._waiting:
            return
        counts, now = np.array([outputs.count for outputs in self._waiting]), recording_of(self._waiting)
        rows = np.repeat(np.array(self._positions) - np.cumsum(counts) + counts, counts) + np.arange(len(now))
        rows %= len(self.seen)
        self._waiting, self._positions, self._numbers = [], [], 0
        self.seen[rows] = True
        self.not_finite[rows[now.not_finite()]] = True
        if self.labels:
            codes, names = self.labels
            rule = classes.rule_for(now, self.source, names)
            if rule["by"] == "none":
                raise NotMeasuredError(
                    "The model returns one score a sample, or no class. Return a class or a score a class, "
                    "or give its `threshold`."
                )
            wanted = classes.label_places(codes[rows], names, rule)
            self.wrong["accuracy"][rows[(classes.decisions(now, rule) != wanted) | (wanted < 0)]] = True
        if self.yardstick:
            differences = self.yardstick.differences(now, np.arange(len(now)), self.partners[rows])
            self.wrong["agreement"][rows[differences.changed]] = True

    def report(self, sent: int) -> Data:
        self._score()
        labels = [self.labels[0].astype(np.uint64)] if self.labels else []
        counted = Counted(together([self.samples.digests, *labels]), sent, self.seen)
        right = {name: counted.right(wrong | self.not_finite) for name, wrong in self.wrong.items()}
        return {**counted.report(self.not_finite), **right}
