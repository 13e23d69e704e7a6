"""Which parts of a result are computed: a sample with its edges, and the blocks that make up the whole."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from .formulas import Formula
from .operands import Index

BLOCK = 1 << 16  # elements; a few float64 arrays of them stay in the processor's cache
PRODUCT_BLOCK, FACTOR_BLOCK = 1 << 19, 1 << 21
TERMS_PER_ELEMENT = 128  # the terms of a product that cost as much as one element of any other result


def sample(formula: Formula, budget: int, generator: Any, also: Mapping[str, int]) -> dict[str, Index]:
    """The first and last place along each letter, those of `also`, and drawn ones: `budget` elements."""
    room = budget / max(formula.cost, math.isqrt(formula.depth))
    sizes = sorted(formula.sizes.items(), key=lambda pair: pair[1])
    index: dict[str, Index] = {}
    for number, (letter, size) in enumerate(sizes):
        share = min(room ** (1 / (len(sizes) - number)), budget / formula.depth)
        count = min(size, max(3, round(share)))
        room /= count
        if count == size:
            index[letter] = slice(0, size)
        else:
            drawn = generator.integers(1, size - 1, count - 2).tolist()
            index[letter] = np.array(sorted({0, size - 1, also.get(letter, 0), *drawn}))
    return index


def is_whole(index: Mapping[str, Index]) -> bool:
    return all(isinstance(places, slice) for places in index.values())


def _steps(formula: Formula) -> dict[str, int]:
    sizes, steps = formula.sizes, {}
    room = BLOCK // formula.cost
    if formula.shared:
        length = max(1, FACTOR_BLOCK // formula.depth)
        steps[formula.shared] = min(sizes[formula.shared], length)
        room = min(PRODUCT_BLOCK // steps[formula.shared], length)
    for letter in reversed([letter for letter in sizes if letter != formula.shared]):
        steps[letter] = min(sizes[letter], max(1, room))
        room //= steps[letter]
    return steps


def work(formula: Formula, places: int) -> int:
    """The cost of that many places, in elements."""
    return places * (formula.cost + formula.depth // TERMS_PER_ELEMENT)


def blocks(formula: Formula, budget: int, generator: Any) -> list[dict[str, Index]]:
    """All of them or, where they exceed the budget, drawn ones."""
    sizes, steps = formula.sizes, _steps(formula)
    spans = [
        [slice(start, min(start + steps[letter], size)) for start in range(0, size, steps[letter])]
        for letter, size in sizes.items()
    ]
    every: list[dict[str, Index]] = [dict(zip(sizes, block)) for block in itertools.product(*spans)]
    count = max(1, len(every) * budget // work(formula, math.prod(sizes.values())))
    if count >= len(every):
        return every
    return [every[number] for number in sorted(generator.choice(len(every), count, replace=False))]
