"""Scores every output of a timed run. A sample counts once, by its worst answer."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..context import NotMeasuredError
from ..models.data import Samples, as_rows, errors, scales


def predictions(output: Any, count: int) -> Any:
    if output.size == count:
        if np.isfinite(output).all() and (output % 1 != 0).any():
            raise NotMeasuredError(
                "The model returns one score a sample. Return a class, or a score a class."
            )
        return output.reshape(count)
    if output.size != count * output.shape[-1]:
        raise NotMeasuredError(
            f"For {count} samples the output has shape {output.shape}. Return a class, or a score a class."
        )
    return output.reshape(count, -1).argmax(1)


class Quality:
    def __init__(self, samples: Samples) -> None:
        self.samples = samples
        self.seen = np.zeros(len(samples), bool)
        self.wrong = np.zeros(len(samples), bool)
        self.not_finite = np.zeros(len(samples), bool)
        self.error = np.zeros(len(samples))
        self.scale: Any = None if samples.reference is None else scales(samples.reference)

    def add(self, start: int, count: int, output: Any) -> None:
        rows = slice(start, start + count)
        output = as_rows(output, count)
        self.seen[rows] = True
        self.not_finite[rows] |= ~np.isfinite(output).reshape(count, -1).all(1)
        if self.samples.labels is not None:
            self.wrong[rows] |= predictions(output, count) != self.samples.labels[rows]
        if self.scale is not None:
            found = errors(output, self.samples.reference[rows], self.scale[rows])
            self.error[rows] = np.maximum(self.error[rows], found)

    def report(self) -> dict[str, Any]:
        found: dict[str, Any] = {"samples": int(self.seen.sum()), "not_finite": int(self.not_finite.sum())}
        if self.samples.labels is not None:
            found["correct"] = int((self.seen & ~self.wrong & ~self.not_finite).sum())
        if self.scale is not None:
            found |= {"worst_error": float(self.error.max()), "worst_sample": int(self.error.argmax())}
        return found
