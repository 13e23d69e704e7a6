"""How an operand lies in memory."""

from __future__ import annotations

from collections.abc import Sequence

LAYOUTS = (
    *("contiguous", "transposed", "first_transposed", "second_transposed", "channels_last", "heads_last"),
    *("sliced", "padded", "offset", "broadcast"),
)


def arrange(layout: str, number: int, shape: Sequence[int]) -> tuple[list[int], int]:
    """The strides and the storage offset of operand `number`, in elements."""
    rank = len(shape)
    order = list(range(rank))  # from the slowest axis to the fastest
    swapped = layout == "transposed" or (layout, number) in (
        ("first_transposed", 0),
        ("second_transposed", 1),
    )
    if swapped and rank >= 2:
        order[-2:] = order[-1], order[-2]
    elif layout == "channels_last" and rank >= 3:
        order.append(order.pop(1))
    elif layout == "heads_last" and rank >= 3:
        order[-3:-1] = order[-2], order[-3]
    strides, stride = [0] * rank, 2 if layout == "sliced" else 1
    for axis in reversed(order):
        strides[axis] = stride
        stride *= shape[axis] + (8 if layout == "padded" and axis == rank - 1 else 0)
    return strides, 1 if layout == "offset" else 0
