"""Masks with structure. Whole blocks of a kernel's work are then kept or left out, as no random mask does."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from .formats import Array

# What is kept, given a row's place on the diagonal, a column, and the number of columns.
PATTERNS: dict[str, Callable[[Array, Array, int], Array]] = {
    "everything": lambda diagonal, column, columns: column >= 0,
    "nothing": lambda diagonal, column, columns: column < 0,
    "the start": lambda diagonal, column, columns: column < columns // 16 + 1,
    "the end": lambda diagonal, column, columns: column >= columns - columns // 16 - 1,
    "a triangle": lambda diagonal, column, columns: column <= diagonal,
    "a sliding window": lambda diagonal, column, columns: (column <= diagonal) & (column > diagonal - 11),
    "diagonal blocks": lambda diagonal, column, columns: column * 3 // columns == diagonal * 3 // columns,
}


def patterned(pattern: str, shape: Sequence[int]) -> Array:
    """Over the last two axes, and the same in every other."""
    rows, columns = (1, 1, *shape)[-2:]
    diagonal = (np.arange(1, rows + 1)[:, None] * columns - 1) // rows
    kept = np.broadcast_to(PATTERNS[pattern](diagonal, np.arange(columns), columns), (rows, columns))
    return np.broadcast_to(kept.reshape(shape[-2:]), shape).copy()


def with_one_per_row(mask: Array) -> Array:
    """A row that keeps nothing keeps its last element, since softmax has no value over none."""
    return mask | (~mask.any(-1, keepdims=True) & (np.arange(mask.shape[-1]) == mask.shape[-1] - 1))
