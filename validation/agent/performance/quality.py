"""Scores every output of a timed run against arrays. A sample counts once, by its worst answer."""

from __future__ import annotations

import math
from array import array
from typing import Any

import numpy as np

from ...portable.errors import NotMeasuredError
from ...portable.output_errors import as_rows, errors, scales
from ..models.data import Samples, together
from ..models.outputs import first_array

# Outputs wait until there are this many, or this many bytes: together they cost far less to score.
MAX_WAITING, MAX_WAITING_BYTES = 256, 1 << 20
LARGE_BYTES, CHUNK_BYTES = 1 << 15, 1 << 22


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


class Counted:
    """Rows that repeat a sample count as one, which is right only if all of those that were sent are."""

    def __init__(self, digests: Any, sent: int, seen: Any) -> None:
        distinct, self.samples = np.unique(digests, return_inverse=True)
        self.total, self.sent, seen = len(distinct), np.unique(self.samples[:sent]), np.asarray(seen)
        self.answered = np.setdiff1d(self.samples[seen], self.samples[:sent][~seen[:sent]])

    def right(self, wrong: Any) -> int:
        """`wrong` picks rows."""
        return len(np.setdiff1d(self.answered, self.samples[wrong]))

    def sum_of_least(self, scores: dict[int, float]) -> float:
        least = np.ones(self.total)
        np.minimum.at(least, self.samples[list(scores)], list(scores.values()))
        return math.fsum(least[self.answered])

    def report(self, not_finite: Any) -> dict[str, Any]:
        return {
            "samples": len(self.sent),
            "of": self.total,
            "repeated": len(self.samples) - self.total,
            "answered": len(self.answered),
            "not_finite": len(np.unique(self.samples[not_finite])),
        }


class Quality:
    """Holds each sample's latest output, and scores it when a different one comes or the run has ended."""

    def __init__(self, samples: Samples, metrics: list[str]) -> None:
        self.samples, self.metrics, total = samples, metrics, len(samples)
        self.seen, self.not_finite = np.zeros(total, bool), np.zeros(total, bool)
        self.wrong = {name: np.zeros(total, bool) for name in ("accuracy", "agreement") if name in metrics}
        self.expected = {"accuracy": samples.labels}
        if "agreement" in metrics:
            self.expected["agreement"] = predictions(samples.reference, total)
        self.error = np.zeros(total)
        self.scale: Any = scales(samples.reference) if "output_error" in metrics else None
        self._held: Any = None
        self._waiting: list[Any] = []
        self._positions, self._counts, self._bytes = array("q"), array("q"), 0

    taken = staticmethod(first_array)

    def add(self, position: int, count: int, output: Any) -> None:
        if output.nbytes >= LARGE_BYTES and self._held_at_once(position % len(self.seen), count, output):
            return
        self._waiting.append(output)
        self._positions.append(position)
        self._counts.append(count)
        self._bytes += output.nbytes
        if self._bytes > MAX_WAITING_BYTES or len(self._waiting) >= MAX_WAITING:
            self.settle()

    def _held_at_once(self, first: int, count: int, output: Any) -> bool:
        """A large output is compared where it lies, since gathering it with others would cost more."""
        if self._held is None:
            return False
        held, seen = self._held[first : first + count], self.seen[first : first + count]
        if len(held) != count or (held.shape, held.dtype) != (output.shape, output.dtype):
            return False
        if not seen.any():
            held[:], seen[:] = output, True
            return True
        return bool(seen.all() and (held == output).all())

    def settle(self) -> None:
        if not self._waiting:
            return
        counts, positions = np.array(self._counts), np.array(self._positions)
        outputs = self._stacked()
        rows = (np.repeat(positions - np.cumsum(counts) + counts, counts) + np.arange(len(outputs))) % len(
            self.seen
        )
        self._waiting, self._positions, self._counts, self._bytes = [], array("q"), array("q"), 0
        if self._held is None:
            self._held = np.zeros((len(self.seen), *outputs.shape[1:]), outputs.dtype)
        if outputs.dtype != self._held.dtype or outputs[0].size != self._held[0].size:
            raise NotMeasuredError("The model's outputs differ in type or size. Return the same for each.")
        outputs = outputs.reshape(len(outputs), *self._held.shape[1:])
        if (new := ~self.seen[rows]).any():
            self._held[rows[new]] = outputs[new]
            self.seen[rows] = True
        if (differs := self._differs(rows, outputs)).any():
            # Another batch size gives other last digits, and those are the ones that will come again.
            rows, outputs = rows[differs], outputs[differs]
            replaced = np.unique(rows)
            self._score(replaced, self._held[replaced])
            self._held[rows] = outputs
            if len(replaced) < len(rows) and (differs := self._differs(rows, outputs)).any():
                self._score(rows[differs], outputs[differs])

    def _differs(self, rows: Any, outputs: Any) -> Any:
        return (self._held[rows] != outputs).reshape(len(rows), -1).any(1)

    def _stacked(self) -> Any:
        waiting = self._waiting
        try:
            if array("q", map(len, waiting)) == self._counts:
                return np.concatenate(waiting)
        except (TypeError, ValueError):
            pass
        # A model may squeeze a batch of one.
        rows = [as_rows(output, count) for output, count in zip(waiting, self._counts)]
        if len({row[0].size for row in rows}) > 1:
            raise NotMeasuredError("The model's outputs differ in size. Return one row a sample.")
        return np.concatenate([row.reshape(len(row), *rows[0].shape[1:]) for row in rows])

    def _score(self, rows: Any, outputs: Any) -> None:
        self.not_finite[rows[~np.isfinite(outputs).reshape(len(rows), -1).all(1)]] = True
        for name, wrong in self.wrong.items():
            wrong[rows[predictions(outputs, len(rows)) != self.expected[name][rows]]] = True
        if self.scale is not None:
            np.maximum.at(self.error, rows, errors(outputs, self.samples.reference[rows], self.scale[rows]))

    def report(self, sent: int) -> dict[str, Any]:
        """A sample that was sent and never answered counts as wrong."""
        self.settle()
        seen = np.flatnonzero(self.seen)
        step = max(1, CHUNK_BYTES // self._held[0].nbytes) if len(seen) else 1
        for start in range(0, len(seen), step):
            self._score(seen[start : start + step], self._held[seen[start : start + step]])
        labels = [] if self.samples.labels is None else [self.samples.labels.astype(np.uint64)]
        counted = Counted(together([self.samples.digests, *labels]), sent, self.seen)
        scores = counted.report(self.not_finite)
        for name, wrong in self.wrong.items():
            scores[name] = counted.right(wrong | self.not_finite)
        if self.scale is not None:
            scores |= {"output_error": float(self.error.max()), "worst_sample": int(self.error.argmax())}
        return scores
