"""Finds steps and a slow decline in a metric's history. A flag asks for a look, and is no verdict."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal

import numpy as np

MIN_RUNS = 4
MAX_STEPS = 4
RISK = 0.01  # of a false flag in a steady history, for steps and for a decline each


@dataclass(frozen=True)
class Flag:
    kind: Literal["step", "decline"]
    at: int  # the first run after a step, or the first of a decline
    before: float
    after: float
    worse: bool


def _parts(values: Any, cuts: Sequence[int]) -> list[Any]:
    return np.split(values, sorted(cuts))


def _scatter(values: Any, cuts: Sequence[int]) -> float:
    return float(sum(np.square(part - part.mean()).sum() for part in _parts(values, cuts)))


def _significant(effect: float, error: float, freedom: int, risk: float) -> bool:
    from scipy.special import stdtrit

    return freedom >= 2 and effect > error * float(stdtrit(freedom, 1 - risk))


def _steps(values: Any, smallest: float) -> list[int]:
    """The most cuts, taken best first, of which every one is both large and significant."""
    total, cuts, steps = len(values), list[int](), list[int]()
    for _ in range(min(MAX_STEPS, total - 3)):
        cuts.append(min(set(range(1, total)) - set(cuts), key=lambda at: _scatter(values, [*cuts, at])))
        freedom = total - len(cuts) - 1
        spread = math.sqrt(_scatter(values, cuts) / freedom)
        # The cuts were chosen among all that there are, so the risk is divided among those.
        risk = RISK / 2 / math.comb(total - 1, len(cuts))
        jumps = [
            (abs(b.mean() - a.mean()), spread * math.sqrt(1 / len(a) + 1 / len(b)))
            for a, b in pairwise(_parts(values, cuts))
        ]
        if all(jump >= smallest and _significant(jump, error, freedom, risk) for jump, error in jumps):
            steps = sorted(cuts)
    return steps


def _line(values: Any) -> tuple[Any, float]:
    """The fitted values, and the standard error of the change from the first to the last."""
    runs = np.arange(len(values))
    fitted = np.polyval(np.polyfit(runs, values, 1), runs)
    spread = math.sqrt(np.square(values - fitted).sum() / (len(values) - 2))
    return fitted, spread * runs[-1] / math.sqrt(np.square(runs - runs.mean()).sum())


def flags(history: Sequence[float], higher_is_better: bool, threshold: float) -> list[Flag]:
    """Changes of at least `threshold`, as a share, that the scatter between runs does not explain."""
    if len(history) < MIN_RUNS or max(history) == min(history):
        return []
    positive = min(history) > 0
    values = np.log(history) if positive else np.array(history, float)
    smallest = math.log1p(threshold) if positive else threshold * float(np.abs(values).mean())
    level, sign = math.exp if positive else float, -1 if higher_is_better else 1

    def decline(start: int) -> Flag | None:
        if len(values) - start < MIN_RUNS:
            return None
        fitted, error = _line(values[start:])
        loss = sign * (fitted[-1] - fitted[0])
        if loss >= smallest and _significant(loss, error, len(fitted) - 2, RISK):
            return Flag("decline", start, level(fitted[0]), level(fitted[-1]), True)
        return None

    cuts = _steps(values, smallest)
    # A slope can be cut into steps too. The better fit decides, each cut paying for its two parameters.
    sloped = np.square(values - _line(values)[0]).sum()
    if cuts and sloped <= _scatter(values, cuts) * len(values) ** ((2 * len(cuts) - 1) / len(values)):
        cuts = []
    flagged = [
        Flag("step", at, level(a.mean()), level(b.mean()), bool(sign * (b.mean() - a.mean()) > 0))
        for at, (a, b) in zip(cuts, pairwise(_parts(values, cuts)), strict=True)
    ]
    return [*flagged, *filter(None, [decline(cuts[-1] if cuts else 0)])]
