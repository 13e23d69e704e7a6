"""How far an answer lies from its reference, and where."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .formats import Array
from .problem import ALLOWANCE, Expected

TYPICAL_FROM = 64  # elements; the mean of fewer says little
_LEAST = 5e-324


class Bound:
    def __init__(self, expected: Expected) -> None:
        self.expected = expected
        form, self.estimate = expected.form, np.atleast_1d(expected.estimate) + _LEAST
        self.v = np.atleast_1d(expected.v)
        allowed = ALLOWANCE * self.estimate
        self.rounding = form.half_step(np.abs(self.v) + allowed) if form and not form.integer else 0.0
        self.limit = allowed + self.rounding

    def shares(self, values: Array) -> tuple[Array, float]:
        """Each error as a share of its bound, and the root mean square beyond rounding, in estimates."""
        values, form = np.atleast_1d(values), self.expected.form
        error = np.abs(values - self.v)
        shares = error / self.limit
        if not math.isfinite(shares.max(initial=0)):
            agreed = (values == self.v) | (np.isnan(values) & np.isnan(self.v))
            if form:
                overflows = np.abs(self.v) + self.limit >= form.largest
                agreed |= overflows & (values == self.v * np.inf)
            shares = np.where(agreed, 0, np.where(np.isnan(shares), np.inf, shares))
            error = np.where(agreed, 0, error)
        if error.size < TYPICAL_FROM:
            return shares, 0.0
        beyond = np.fmax(error - self.rounding, 0) / self.estimate
        return shares, math.sqrt(np.square(beyond).mean())


def mismatch(arrays: list[tuple[str, Array]], expected: list[Expected]) -> str | None:
    actual = [f"{dtype}{list(values.shape)}" for dtype, values in arrays]
    wanted = [f"{x.dtype}{list(np.shape(x.v))}" for x in expected]
    return None if actual == wanted else f"{' '.join(actual)} in place of {' '.join(wanted)}"


def locate(shares: Array, values: Array, expected: Expected) -> dict[str, Any]:
    place = int(np.argmax(shares))
    return {
        "at": [int(index) for index in np.unravel_index(place, values.shape)] if values.ndim else [],
        "found": float(values.flat[place]),
        "reference": float(np.asarray(expected.v).flat[place]),
        "wrong": int(np.count_nonzero(shares > 1)),
        "of": values.size,
    }


def rounded_up(share: float) -> float:
    """Three digits keep an observation short, and never turn an excess into a pass."""
    if not math.isfinite(share) or share < 1e-3:
        return 1e-3 if 0 < share < 1e-3 else share
    scale = 10.0 ** (2 - math.floor(math.log10(share)))
    return float(f"{math.ceil(share * scale) / scale:.3g}")
