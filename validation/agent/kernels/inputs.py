"""Inputs drawn from SHAKE-128 by exact arithmetic alone, so that every machine draws the same bits."""

from __future__ import annotations

import functools
import hashlib
import math

import numpy as np

from .formats import Array, Format
from .masks import patterned, with_one_per_row

POOL = 524_287  # a prime, so that no row or tile of a larger input repeats another
MAX_ELEMENTS = 1 << 26
EDGE = 32
VALUES = (
    *("plain", "positive", "negative", "wide", "large", "tiny", "offset", "extreme", "subnormal"),
    *("vast", "minute", "ties", "halves", "sparse", "ones", "nan", "infinity", "masked"),
)


@functools.cache
def _pool() -> Array:
    words = np.frombuffer(hashlib.shake_128(b"qualify kernels").digest(8 * POOL), "<u8")
    return (words >> np.uint64(11)).astype(np.float64) * 2.0**-53


class Draw:
    """The operands of one case. `spread` asks for whole numbers up to it, or below 1 for that share of ±1."""

    def __init__(
        self, label: str, form: Format, values: str, spread: float, broadcast: bool, pattern: str = ""
    ) -> None:
        self.form, self.values, self.spread, self.broadcast = form, values, spread, broadcast
        self.pattern = pattern  # of every mask; none: at random
        self._place = int.from_bytes(hashlib.shake_128(label.encode()).digest(8), "little") % POOL

    def uniform(self, *shape: int) -> Array:
        """In [0, 1)."""
        count = math.prod(shape)
        if count > MAX_ELEMENTS:
            raise ValueError(f"an operand has more than {MAX_ELEMENTS:,} elements. Use `type: huge_tensor`")
        start, pool = self._place, _pool()
        self._place = (start + count + 7919) % POOL
        if start + count <= POOL:
            return pool[start : start + count].reshape(shape)
        rounds, rest = divmod(start + count - POOL, POOL)
        return np.concatenate([pool[start:], *[pool] * rounds, pool[:rest]]).reshape(shape)

    def index(self, limit: int, *shape: int) -> Array:
        return np.asarray(self.uniform(*shape) * limit).astype(np.int64)

    def mask(self, *shape: int) -> Array:
        if self.pattern:
            return patterned(self.pattern, shape)
        return np.asarray(self.uniform(*shape) < 0.7)

    def between(self, low: float, high: float, *shape: int) -> Array:
        return self.form.round(low + (high - low) * self.uniform(*shape))

    def other(self, *shape: int) -> Array:
        """An operand of ordinary size, whatever the case's values."""
        if self.spread:
            whole = self._whole(shape)
            return np.abs(whole) if self.values in ("positive", "ones") else whole
        if self.form.integer:
            return self.between(-11, 11, *shape)
        return self.between(0 if self.values == "positive" else -1, 1, *shape)

    def main(self, *shape: int) -> Array:
        """The operand that takes the case's values."""
        if self.broadcast and shape:
            axis = next((axis for axis, size in enumerate(shape) if size > 1), 0)
            return np.broadcast_to(self._valued((*shape[:axis], 1, *shape[axis + 1 :])), shape)
        return self._valued(shape)

    def _whole(self, shape: tuple[int, ...]) -> Array:
        if self.values == "ones":
            return np.ones(shape)
        uniform = self.uniform(*shape)
        if self.spread >= 1:
            whole = np.floor(uniform * (2 * self.spread)) - self.spread
            return np.asarray(whole + (whole >= 0))  # no zero, so that every term counts
        thinned = np.asarray((uniform < self.spread / 2) * 1.0 - (uniform >= 1 - self.spread / 2))
        # Tails are where kernels go wrong, so they are never thinned.
        thinned.reshape(-1)[-EDGE:] = np.where(uniform.reshape(-1)[-EDGE:] < 0.5, 1.0, -1.0)
        return thinned

    def _valued(self, shape: tuple[int, ...]) -> Array:
        if self.values in ("nan", "infinity", "masked"):
            return self._special(shape)
        if self.spread:
            return self.other(*shape)
        signed = 2 * self.uniform(*shape) - 1
        if self.form.integer and self.values in ("plain", "large"):
            return np.trunc(signed * (11 if self.values == "plain" else min(self.form.largest, 2**40)))
        return self.form.round(self._scaled(signed, shape))

    def _scaled(self, signed: Array, shape: tuple[int, ...]) -> Array:
        form, values = self.form, self.values
        if values in ("wide", "extreme"):
            low, high = (-12, 6)
            if values == "extreme":
                low, high = math.frexp(form.smallest)[1], math.frexp(form.largest)[1] - 1
            exponents = (low + self.index(high - low, *shape)).astype(np.int32)
            return np.ldexp(signed + np.where(signed < 0, -1, 1), exponents)
        if values in ("positive", "negative"):
            return (signed + 1.0625) * (1 if values == "positive" else -1)
        if values == "offset":
            return signed + 2.0 ** min(form.bits // 2, 20) * (0.25 if form.bits == 24 else 1)
        if values in ("ties", "halves"):
            return np.rint(signed * 4) if values == "ties" else np.rint(signed * 16) / 2
        if values == "sparse":
            return signed * (self.uniform(*shape) < 0.25)
        if values == "ones":
            return np.ones(shape)
        if values in ("vast", "minute"):  # so far out that squares only just fit; fp16 has no room for that
            exponent = 15 if form.largest < 2.0**17 else math.frexp(form.largest)[1] * 5 // 16
            return signed * 2.0 ** (exponent if values == "vast" else -exponent)
        return signed * {"plain": 3, "large": 1000, "tiny": 2.0**-10, "subnormal": form.smallest}[values]

    def _special(self, shape: tuple[int, ...]) -> Array:
        """A few special values, one of them last; most rows stay clean, and must stay so."""
        drawn = np.array(self.other(*shape))
        flat = drawn.reshape(-1)
        if self.values == "masked" and self.pattern:
            drawn[~with_one_per_row(self.mask(*shape))] = -np.inf
        elif self.values == "masked":
            flat[1:][self.uniform(flat.size - 1) < 0.3] = -np.inf
        else:
            flat[self.index(flat.size, 2)] = np.nan if self.values == "nan" else -np.inf
            flat[-1] = np.nan if self.values == "nan" else np.inf
        return drawn
