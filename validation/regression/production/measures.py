"""Reduces a column of the qualified data, and the same of production, to means and shares.

These are all that the records keep: no row, and no value that production alone has.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from validation.stats.effects import Moments, moments
from validation.stats.rates import MIN_FOR_MEAN
from validation.stats.tally import Array

MAX_CATEGORIES = 30  # of one input, each with a share of its own; the rest are pooled
MAX_CODES = 10  # a column of so few whole numbers may hold codes, and is judged as categories too
RANGE_SLACK = 0.2  # standard deviations beyond the tested range that still count as within
SINGLE_PRECISION = 1e-5  # of a value: a smaller difference may come from how it was saved
MISSING, NEW = -1, -2  # codes that name no category of the qualified data


@dataclass(frozen=True)
class Measure:
    subject: str
    quantity: str
    kind: Literal["mean", "share"]
    before: Moments
    after: Moments
    least_deviation: float = 0
    rise_only: bool = False
    alarm_only: bool = False  # it can show a drift, and need not rule one out


@dataclass(frozen=True)
class Comparer:
    """`weights` make the qualified samples' classes as common as they are in production."""

    weights: Array = None

    def _moments(self, values: Array, rows: Array = slice(None)) -> Moments:
        return moments(values[rows], None if self.weights is None else self.weights[rows])

    def share(self, subject: str, quantity: str, before: Array, after: Array) -> Measure:
        return Measure(subject, quantity, "share", self._moments(before), _share_of(after))

    def mean(self, subject: str, quantity: str, before: Array, after: Array, least: float = 0) -> Measure:
        """`before` has NaN where a value is missing, and `after` has only values."""
        present = np.isfinite(before)
        old, new = self._moments(before, present), moments(after)
        least = max(least, SINGLE_PRECISION * max(abs(old.mean), abs(new.mean)))
        # The mean of a few rows would tell too much of each, and too little of the column.
        old, new = (own if own.n >= MIN_FOR_MEAN else Moments(own.n) for own in (old, new))
        return Measure(subject, quantity, "mean", old, new, least, alarm_only=bool(present.mean() < 0.5))

    def numbers(self, subject: str, before: Array, after: Array, what: str = "") -> Iterator[Measure]:
        """`what` names a feature of the subject, such as its length."""
        present, given = np.isfinite(before), np.isfinite(after)
        before, after = np.where(present, before, np.nan), after if given.all() else after[given]
        yield self.mean(subject, what or "mean", before, after)
        if not present.any():
            return
        of, values = f" of {what}" if what else "", before[present]
        centre, deviation = float(np.median(values)), float(values.std())
        least = max(
            deviation / 4, SINGLE_PRECISION * abs(centre)
        )  # two values lie equally far from their middle
        yield self.mean(subject, f"spread{of}", np.abs(before - centre), np.abs(after - centre), least)
        slack = RANGE_SLACK * deviation + SINGLE_PRECISION * abs(centre)
        outside = (after < values.min() - slack) | (after > values.max() + slack)
        inside = Moments(self._moments(before, present).n)
        quantity = f"{what} outside the tested range".strip()
        yield Measure(
            subject, quantity, "share", inside, _share_of(outside), alarm_only=bool(present.mean() < 0.5)
        )

    def number_column(self, subject: str, before: Array, after: Array) -> Iterator[Measure]:
        yield self.share(subject, "missing", ~np.isfinite(before), ~np.isfinite(after))
        yield from self.numbers(subject, before, after)
        codes = np.unique(before[np.isfinite(before)])
        if 1 < len(codes) <= MAX_CODES and (codes % 1 == 0).all():
            ranked = sorted(codes.tolist(), key=lambda code: -np.count_nonzero(before == code))
            nearest = np.rint(after)  # 2.0001 is no other code than 2
            for rank, code in enumerate(ranked, 1):
                yield self.share(subject, f"value ranked {rank}", before == code, nearest == code)

    def categories(
        self, subject: str, before: Array, after: Array, names: Sequence[str] | None = None
    ) -> Iterator[Measure]:
        """The codes count from the most common category. Without `names`, the records give only that rank."""
        count = len(names) if names else int(before.max(initial=-1)) + 1
        everything = self._moments(before).n
        old = np.bincount(before - NEW, self.weights, count - NEW)
        new = np.bincount(after - NEW, minlength=count - NEW)

        def measure(quantity: str, was: float, now: float) -> Measure:
            sides = Moments(everything, float(was / old.sum())), Moments(len(after), float(now / len(after)))
            return Measure(subject, quantity, "share", *sides)

        yield measure("missing", old[MISSING - NEW], new[MISSING - NEW])
        for code in range(count if names else min(count, MAX_CATEGORIES)):
            quantity = f"share of {names[code]}" if names else f"category ranked {code + 1}"
            yield measure(quantity, old[code - NEW], new[code - NEW])
        # As many samples are new, in steady production, as had a category to themselves (Good and Turing).
        alone = np.bincount(before - NEW, minlength=count - NEW) == 1
        expected = old[0] + old[-NEW:][alone[-NEW:]].sum()
        yield replace(measure("categories that were not tested", expected, new[0]), rise_only=True)


def _share_of(flags: Array) -> Moments:
    return Moments(len(flags), np.count_nonzero(flags) / max(len(flags), 1))


def coded_as(keys: Sequence[str], codes: Array, known: Mapping[str, int]) -> Array:
    """`keys` has one for each of a column's own codes, and is empty for a missing value."""
    return np.array([known.get(key, NEW) if key else MISSING for key in keys], np.intp)[codes]
