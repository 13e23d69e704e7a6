"""Two recordings, output by output. Only counts and row numbers come out. The controller borrows this."""

from __future__ import annotations

import functools
import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from .classes import NONE, name_of
from .data import together
from .outputs import are_probabilities
from .recording import Recording

FEW = 8  # numbers in a sample, up to which each may be a quantity of its own
MAX_ROWS, MAX_PAIRS = 200, 100


@dataclass
class Differences:
    """Each has an entry for every pair of outputs."""

    identical: Any
    changed: Any
    relative: Any  # the largest difference of its numbers, beyond any rounding


class ReferenceComparer:
    """A reference, and how far an output may be from it."""

    def __init__(self, reference: Recording, tolerance: float, rounding: float) -> None:
        self.reference, self.tolerance, self.rounding = reference, tolerance, rounding

    @functools.cached_property
    def _columns(self) -> tuple[Any, Any]:
        """Each position's typical size, and whether it holds only whole numbers: counts and classes."""
        reference, width = self.reference, self.reference.width or 1
        squares, whole, shares = np.zeros(width), np.ones(width, bool), True
        # A narrow format holds only whole numbers from some size on.
        exact_below = 2.0 ** (reference.about.get("fraction_bits", 52) - 1)
        for rows in reference.chunks():
            table = np.nan_to_num(reference.numbers(rows).reshape(-1, width), neginf=0)
            squares += np.square(table).sum(0)
            whole &= ((table % 1 == 0) & (np.abs(table) < exact_below)).all(0)
            shares = shares and bool(are_probabilities(table).all())
        typical = np.sqrt(squares * width / max(1, reference.starts[-1]))
        # A dead dimension or an unlikely class holds the rounding errors of the rest of its array or series.
        names = reference.about.get("names", ()) if not shares else ()
        series = np.array([re.sub(r"\d+", "", name) for name in names] or [""] * width)
        for own in (series == name for name in np.unique(series)):
            if typical[own].any() and (own.sum() > FEW or shares):
                typical[own] = np.maximum(typical[own], np.median(typical[own & (typical > 0)]))
        stated = reference.about.get("whole", False)
        whole |= np.array(stated) if np.size(stated) in (1, width) else all(stated)
        whole[0] |= reference.about.get("rule", {}).get("by") == "number"
        return typical, whole

    def _scale(self, before: Any) -> Any:
        typical = self._columns[0]
        return np.maximum(np.maximum(np.abs(before.reshape(-1, len(typical))), typical), np.finfo(float).tiny)

    def _relative(self, before: Any, after: Any, rounding: float) -> Any:
        typical, whole = self._columns
        before, after = (values.reshape(-1, len(typical)) for values in (before, after))
        with np.errstate(all="ignore"):
            relative = np.maximum(np.abs(after - before) - rounding * (1 + 1e-6), 0) / self._scale(before)
            relative = np.where(whole & (after % 1 == 0), np.maximum(relative, 1), relative)
        return np.where(before == after, 0, np.where(np.isnan(relative), np.inf, relative))

    def _rounding(self, before: Any, after: Any) -> float:
        """A difference within the tolerance tips few last digits. If more moved, rounding is not why."""
        if not self.rounding:
            return 0
        tipped = (self._relative(before, after, 0) > self.tolerance).sum()
        chances = np.minimum(1, self.tolerance * self._scale(before) / self.rounding)
        return self.rounding if tipped <= 3 + 2 * chances.sum() else 0

    def _tied(self, row: int, after: Any, skipped: int) -> bool:
        """Whether probabilities show that a stated class could as well have been the next."""
        before = self.reference.numbers(np.array([row]))
        if (
            len(before) <= skipped
            or (self._relative(before, after, self.rounding).reshape(-1)[skipped:] > self.tolerance).any()
        ):
            return False
        shares = before[skipped:] if len(before) > skipped + 1 else np.array([before[-1], 1 - before[-1]])
        second, best = np.sort(shares)[-2:]
        return bool(
            are_probabilities(shares[None])[0] and best - second <= 2 * (self.tolerance + self.rounding)
        )

    def differences(self, now: Recording, ours: Any, theirs: Any) -> Differences:
        """Of the rows `ours` of `now`, against the rows `theirs` of the reference."""
        reference = self.reference
        alike = now.sizes[ours] == reference.sizes[theirs]
        equal, relative = alike.copy(), np.zeros(len(ours))
        for pairs in now.chunks(len(ours)):
            pairs = pairs[alike[pairs] & (now.sizes[ours[pairs]] > 0)]
            before, after = reference.numbers(theirs[pairs]), now.numbers(ours[pairs])
            if not np.array_equal(before, after):
                starts = np.cumsum(sizes := now.sizes[ours[pairs]]) - sizes
                equal[pairs] = np.logical_and.reduceat(before == after, starts)
                each = self._relative(before, after, self._rounding(before, after))
                relative[pairs] = np.maximum.reduceat(each.reshape(-1), starts)
        same_shape = alike & (now.rest[ours] == reference.rest[theirs])
        same_text = now.stated[ours] == reference.stated[theirs]
        changed = ~same_shape | ~same_text | (relative > self.tolerance)
        by = reference.about.get("rule", {}).get("by")
        skipped = int(by == "number")  # the class itself
        if by in ("text", "number") and reference.width and reference.width > skipped:
            for pair in np.flatnonzero(changed & same_shape).tolist():
                after = now.numbers(ours[pair : pair + 1])
                stated = (
                    after[0] != reference.numbers(theirs[pair : pair + 1])[0]
                    if skipped
                    else not same_text[pair]
                )
                answer = after[0] if skipped else now.answers.get(int(now.stated[ours[pair]]))
                known = answer in reference.about["rule"]["numbers" if skipped else "classes"]
                known = known or (not skipped and now.stated[ours[pair]] in reference.stated)
                if stated and known and self._tied(theirs[pair], after, skipped):
                    changed[pair], relative[pair] = False, 0
        return Differences(equal & same_shape & same_text, changed, relative)


def paired(now: Any, before: Any) -> tuple[Any, Any]:
    """The rows of each that hold the same samples, by their digests. A repeat pairs with a repeat."""
    if np.array_equal(now, before):
        return np.arange(len(now)), np.arange(len(now))

    def numbered(digests: Any) -> Any:
        order = np.argsort(digests, kind="stable")
        repeat = np.empty(len(order), np.uint64)
        repeat[order] = np.arange(len(order)) - np.searchsorted(digests[order], digests[order])
        return together([digests, repeat])

    _, ours, theirs = np.intersect1d(numbered(now), numbered(before), return_indices=True)
    order = np.argsort(ours)
    return ours[order], theirs[order]


def _names(codes: Any, recording: Recording) -> Any:
    rule = recording.about["rule"]
    return np.array([name_of(code, rule) for code in range(-2, len(rule["classes"]))], object)[codes + 2]


def _by_class(labels: Any, before: Any, after: Any) -> list[list[Any]]:
    """For each label: its samples, its errors before, and how many were lost and gained."""
    counts = Counter(zip(labels.tolist(), (before == labels).tolist(), (after == labels).tolist()))
    table = []
    for name in sorted({label for label, _, _ in counts}):
        kept, lost, gained, missed = (
            counts[name, was, now] for was in (True, False) for now in (True, False)
        )
        table.append([name, kept + lost + gained + missed, gained + missed, lost, gained])
    return table


def compare(now: Recording, reference: Recording, tolerance: float, rounding: float) -> dict[str, Any]:
    """`rows` count from 0. Both recordings have their samples' digests, and their rule."""
    ours, theirs = paired(now.samples, reference.samples)
    differences = ReferenceComparer(reference, tolerance, rounding).differences(now, ours, theirs)
    result = {
        "samples": len(ours),
        "unmatched": max(len(now), len(reference)) - len(ours),
        "identical": int(differences.identical.sum()),
        "changed": int(differences.changed.sum()),
        "largest": float(differences.relative.max(initial=0)),
        "rows": ours[differences.changed][:MAX_ROWS].tolist(),
    }
    if now.decisions is None or reference.decisions is None:
        return result
    before, after = _names(reference.decisions[theirs], reference), _names(now.decisions[ours], now)
    moved = before != after
    flipped = moved & differences.changed
    pairs = Counter(zip(before[differences.changed].tolist(), after[differences.changed].tolist()))
    ranked = sorted(pairs.items(), key=lambda pair: (pair[0][0] == pair[0][1], -pair[1], pair[0]))
    result |= {
        "decisions_changed": int(flipped.sum()),
        "flipped_rows": ours[flipped][:MAX_ROWS].tolist(),
        "ties": int((moved & ~differences.changed).sum()),
        "pairs": [[*names, count] for names, count in ranked[:MAX_PAIRS]],
    }
    if now.labels is not None and not differences.identical.all():
        labels = now.labels[ours]
        once = np.unique(together([now.samples[ours], labels.astype(np.uint64)]), return_index=True)[1]
        once = once[labels[once] != NONE]
        result["by_class"] = _by_class(_names(labels[once], now), before[once], after[once])
    return result
