"""How an operand lies in memory."""

from __future__ import annotations

from collections.abc import Sequence

LAYOUTS = (
    *("contiguous", "transposed", "first_transposed", "second_transposed", "channels_last", "heads_last"),
    *("sliced", "padded", "offset", "broadcast"),
)
# As an image's `permute(2, 0, 1)[None]` leaves it: an axis of one has the stride of the axes after it.
UNSQUEEZED = "unsqueezed_channels_last"


def layout_of(owner: str, layout: str) -> str:
    """A layout such as "sliced operand 2" or "sliced gradient" leaves every other tensor contiguous."""
    name, _, only = layout.partition(" ")
    return name if only in ("", owner) else "contiguous"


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
    elif layout in ("channels_last", UNSQUEEZED) and rank >= 3:
        order.append(order.pop(1))
    elif layout == "heads_last" and rank >= 3:
        order[-3:-1] = order[-2], order[-3]
    strides, stride = [0] * rank, 2 if layout == "sliced" else 1
    for axis in reversed(order):
        strides[axis] = stride
        stride *= max(shape[axis], 1) + (8 if layout == "padded" and axis == rank - 1 else 0)
    if layout == UNSQUEEZED:
        for axis in reversed([axis for axis in range(rank) if shape[axis] == 1]):
            strides[axis] = shape[axis + 1] * strides[axis + 1] if axis + 1 < rank else 1
    return strides, 1 if layout == "offset" else 0
