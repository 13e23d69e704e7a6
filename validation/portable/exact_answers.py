"""Inputs for which every partial sum is exact, and what each collective must make of them. Free of torch."""

from __future__ import annotations

import functools
import hashlib
from typing import Any

import numpy as np

OPERATIONS = ("all_reduce", "all_gather", "reduce_scatter", "all_to_all", "broadcast")
PERIOD = 1021  # a prime, so that no chunk that a library misplaces lands on equal values
COUNTS = (1, 7, 1021, 65539)  # elements; the odd ones leave a tail in every vector width
BITS = {"float32": 24, "float64": 53, "int32": 30, "float16": 11, "bfloat16": 8}
UNWRITTEN = -1


def trials(operation: str, library: str, size: int) -> list[tuple[str, str, int]]:
    """Type, reduction and count. MPI has no 16-bit floats, and only NCCL averages."""
    types = list(BITS)[: 3 if library == "mpi" else 5]
    wanted = [(dtype, "sum", count) for dtype in types for count in COUNTS]
    if operation in ("all_reduce", "reduce_scatter"):
        exact = library == "nccl" and size & (size - 1) == 0
        wanted += [
            ("float32", how, count) for how in ("max", *(["avg"] if exact else [])) for count in COUNTS
        ]
    return wanted


def lengths(operation: str, count: int, size: int) -> tuple[int, int]:
    """Of what a rank sends and receives."""
    whole = count * size
    return {"all_gather": (count, whole), "reduce_scatter": (whole, count), "all_to_all": (whole, whole)}.get(
        operation, (count, count)
    )


def count_for(operation: str, message: int, size: int) -> int:
    """The fp32 elements that make the larger buffer `message` bytes long, as nccl-tests counts a size."""
    return max(message // 4 // max(lengths(operation, 1, size)), 1)


@functools.lru_cache(maxsize=8)
def _blocks(size: int, dtype: str) -> Any:
    room = 2 ** BITS[dtype]
    drawn = b"".join(hashlib.shake_128(b"rank %d" % rank).digest(2 * PERIOD) for rank in range(size))
    blocks = np.frombuffer(drawn, "<u2").reshape(size, PERIOD).astype(np.int64) % max(room // size + 1, 2)
    # With more ranks than the type can count, they take turns.
    turns = np.add.outer(np.arange(size), np.arange(PERIOD)) % -(-size // room)
    return np.where(turns == 0, blocks, 0)


def _tiled(block: Any, start: int, count: int) -> Any:
    return np.resize(np.roll(block, -(start % PERIOD)), count)


def sent(operation: str, dtype: str, count: int, rank: int, size: int) -> Any:
    return _tiled(_blocks(size, dtype)[rank], 0, lengths(operation, count, size)[0])


def expected(operation: str, dtype: str, reduction: str, count: int, rank: int, size: int) -> Any:
    blocks = _blocks(size, dtype)
    if operation == "broadcast":
        return _tiled(blocks[size - 1], 0, count)
    start = rank * count if operation in ("reduce_scatter", "all_to_all") else 0
    if operation in ("all_gather", "all_to_all"):
        return np.concatenate([_tiled(block, start, count) for block in blocks])
    return _tiled(getattr(blocks, reduction.replace("avg", "mean"))(axis=0), start, count)


def partner(rank: int, size: int, turn: int) -> int | None:
    """A round robin, in which each pair meets once in `turns(size)`. With an odd size one rank rests."""
    last = size - 1 + size % 2
    other = turn if rank == last else last if rank == turn else (2 * turn - rank) % last
    return other if other < size else None


def turns(size: int) -> int:
    return size - 1 + size % 2
