"""Operators that move elements, or add them up by index."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ...kernels import functions as f
from ...kernels.bounded import Value
from ...kernels.formats import Array
from ..formulas import Formula, Part, PartlyDefined, Reference, letters, whole_result
from ..operands import NotAuditedError, Operand


def _joined(results: list[Operand], operands: list[Operand], dim: int) -> list[Formula]:
    axes = letters(results[0].ndim, dim)

    def compute(part: Part) -> Array:
        return np.concatenate([part.array(own, axes) for own in operands if own.size], dim)

    return [Formula([(results[0], axes)], compute)]


def _stacked(results: list[Operand], operands: list[Operand], dim: int) -> list[Formula]:
    shape = list(results[0].shape)
    shape[dim] = 1
    return _joined(results, [own.reshape(*shape) for own in operands], dim)


def _index_select(results: list[Operand], x: Operand, dim: int, index: Operand) -> list[Formula]:
    axes = letters(x.ndim)

    def compute(part: Part) -> Array:
        return part.array(x, axes, **{axes[dim]: part.array(index.reshape(-1), axes[dim])})

    return [Formula([(results[0], axes)], compute)]


def _embedding(results: list[Operand], table: Operand, index: Operand, *_: Any) -> list[Formula]:
    return _index_select([results[0].reshape(index.size, table.shape[1])], table, 0, index)


def _embedding_backward(results: list[Operand], gradient: Operand, index: Operand, *args: Any) -> Any:
    count, padding, by_frequency = args
    if by_frequency:
        raise NotAuditedError("its gradient is scaled by frequency")
    rows, gradient = index.whole().reshape(-1, 1), gradient.reshape(index.size, -1)

    def compute(part: Part) -> Any:
        own = part(gradient, ".c")
        width = own.shape[1]
        return own.scatter(np.where(rows == padding, -1, rows * width + np.arange(width)), (count, width))

    return [Formula([(results[0], ".c")], compute, fused=False, reads=index.size)]


def _gather(results: list[Operand], x: Operand, dim: int, index: Operand, sparse_grad: bool) -> Any:
    axes = letters(x.ndim, dim)

    def compute(part: Part) -> Array:
        return np.take_along_axis(part.array(x, axes), part.array(index, axes), dim)

    return [Formula([(results[0], axes)], compute, reads=x.shape[dim] if x.ndim else 1)]


def _moved(move: Callable[..., Array]) -> Reference:
    """`move` takes whole arrays in place of the operands."""

    def reference(results: list[Operand], *args: Any, **settings: Any) -> list[Formula]:
        def whole(value: Any) -> Any:
            if isinstance(value, list):
                return [whole(item) for item in value]
            return value.whole() if isinstance(value, Operand) else value

        reads = max(own.size for own in args if isinstance(own, Operand))
        return whole_result(results[0], lambda part: move(*map(whole, args), **settings), reads)

    return reference


def _key(indices: list[Any]) -> tuple[Any, ...]:
    """torch also takes bytes as a mask."""
    return tuple(
        slice(None) if own is None else own != 0 if own.dtype == np.uint8 else own for own in indices
    )


def _put(x: Value, places: Array, source: Value, accumulate: bool) -> Any:
    """Where several elements are written to one place, which of them stays is not defined."""
    places, source = places.reshape(-1), source.expand(places.shape).reshape(-1)
    if accumulate:
        terms = f.joined([x.reshape(-1), source], 0)
        return terms.scatter(np.concatenate([x.places.reshape(-1), places]), x.shape)
    y = x.v.reshape(-1).copy()
    y[places] = source.v
    return PartlyDefined(y, np.bincount(places, minlength=y.size) > 1)


def _whole(part: Part, operand: Any) -> Value:
    return part.value(operand.whole() if isinstance(operand, Operand) else operand)


def _index_put(results: list[Operand], x: Operand, indices: list[Any], source: Operand, *args: Any) -> Any:
    def compute(part: Part) -> Any:
        own, values = _whole(part, x), _whole(part, source)
        places = own.places[_key([each and each.whole() for each in indices])]
        return _put(own, np.asarray(places), values.reshape(*values.shape[-np.ndim(places) :]), args[0])

    return whole_result(results[0], compute)


def _scatter(accumulate: bool) -> Reference:
    def reference(results: list[Operand], x: Operand, dim: int, index: Operand, source: Any) -> Any:
        def compute(part: Part) -> Any:
            own, values = _whole(part, x), _whole(part, source)
            key = list(np.indices(index.shape, sparse=True))
            values = values[tuple(key)] if values.shape else values
            key[dim] = index.whole()
            return _put(own, own.places[tuple(key)], values, accumulate)

        return whole_result(results[0], compute)

    return reference


def _by_rows(accumulate: bool) -> Reference:
    def reference(
        results: list[Operand], x: Operand, dim: int, index: Any, source: Any, alpha: Any = 1
    ) -> Any:
        axes = letters(x.ndim, dim)

        def compute(part: Part) -> Any:
            own, values = part(x, axes), part(source, axes)
            places = np.take(own.places, index.whole().reshape(-1), dim)
            return _put(own, places, values if alpha == 1 else values * float(alpha), accumulate)

        return [Formula([(results[0], axes)], compute, fused=False)]

    return reference


def _along(move: Callable[..., Array], dims: Callable[..., Any]) -> Reference:
    """`dims` gives, from the other arguments, the axes along which `move` moves elements."""

    def reference(results: list[Operand], x: Operand, *args: Any) -> list[Formula]:
        axes = letters(x.ndim, *(dims(*args) or range(x.ndim)))
        return [Formula([(results[0], axes)], lambda part: move(part.array(x, axes), *args))]

    return reference


def _padded(mode: Any) -> Reference:
    def pad(x: Array, ends: list[int], *value: float) -> Array:
        widths = [(0, 0)] * (x.ndim - len(ends) // 2) + list(zip(ends[::2], ends[1::2]))[::-1]
        settings: dict[str, Any] = {"constant_values": value[0]} if value else {}
        y = np.pad(x, np.maximum(widths, 0), mode, **settings)
        return y[tuple(slice(max(-start, 0), end if end < 0 else None) for start, end in widths)]

    return _along(pad, lambda ends, *_: range(-(len(ends) // 2), 0))


def _slice_backward(results: list[Operand], gradient: Operand, sizes: list[int], dim: int, *span: int) -> Any:
    axes = letters(len(sizes), dim)

    def compute(part: Part) -> Array:
        own = part.array(gradient, axes).swapaxes(0, dim)
        y = np.zeros((sizes[dim], *own.shape[1:]))
        y[slice(*span)] = own
        return y.swapaxes(0, dim)

    return [Formula([(results[0], axes)], compute)]


def _select_backward(
    results: list[Operand], gradient: Operand, sizes: list[int], dim: int, index: int
) -> Any:
    shape, start = list(sizes), index % sizes[dim]
    shape[dim] = 1
    return _slice_backward(results, gradient.reshape(*shape), sizes, dim, start, start + 1)


def _masked_scatter(x: Array, mask: Array, source: Array) -> Array:
    y, mask = x.copy(), np.broadcast_to(mask, x.shape)
    y[mask] = source.reshape(-1)[: mask.sum()]
    return y


def _masked_select(x: Array, mask: Array) -> Array:
    x, mask = np.broadcast_arrays(x, mask)
    return x[mask]


def _masked_scatter_backward(gradient: Array, mask: Array, sizes: list[int]) -> Array:
    chosen = _masked_select(gradient, mask)
    return np.pad(chosen, (0, int(np.prod(sizes)) - len(chosen)))


REFERENCES: dict[str, Reference] = {
    "cat": _joined,
    "stack": _stacked,
    "index_select": _index_select,
    "embedding": _embedding,
    "embedding_dense_backward": _embedding_backward,
    "gather": _gather,
    **dict.fromkeys(("index", "unsafe_index"), _moved(lambda x, indices: x[_key(indices)])),
    **dict.fromkeys(("index_put", "index_put_impl", "unsafe_index_put"), _index_put),
    "scatter": _scatter(accumulate=False),
    "scatter_add": _scatter(accumulate=True),
    **dict.fromkeys(("index_copy", "index_fill"), _by_rows(accumulate=False)),
    "index_add": _by_rows(accumulate=True),
    "masked_select": _moved(_masked_select),
    "masked_scatter": _moved(_masked_scatter),
    "masked_scatter_backward": _moved(_masked_scatter_backward),
    "nonzero": _moved(np.argwhere),
    "isin": _moved(lambda x, among, assume_unique, invert: np.isin(x, among, invert=invert)),
    "repeat": _moved(np.tile),
    "repeat_interleave": _moved(lambda counts, output_size=None: np.repeat(np.arange(len(counts)), counts)),
    "flip": _along(lambda x, dims: np.flip(x, tuple(dims)), lambda dims: dims),
    "roll": _along(lambda x, shifts, dims: np.roll(x, shifts, dims or None), lambda shifts, dims: dims),
    "constant_pad_nd": _padded("constant"),
    **{f"reflection_pad{rank}d": _padded("reflect") for rank in (1, 2, 3)},
    **{f"replication_pad{rank}d": _padded("edge") for rank in (1, 2, 3)},
    "slice_backward": _slice_backward,
    "select_backward": _select_backward,
}
