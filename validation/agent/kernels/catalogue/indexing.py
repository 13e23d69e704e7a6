"""Indexing, scatter, rearrangement, casts and copies. A shape RxCxI is a table and a number of indices."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import functions as f
from ..bounded import Value
from ..formats import FORMATS, Array
from .kernel import Kernel, named, one, two, usual

_SHORT = {
    "fp64": "double",
    "fp32": "float",
    "fp16": "half",
    "bf16": "bfloat16",
    "int32": "int",
    "int64": "long",
}


def _indices(draw: Any, limit: int, *shape: int) -> Array:
    indices = draw.index(limit, *shape)
    if indices.size and not limit:
        raise ValueError("an empty table has no index")
    if indices.size:
        indices.reshape(-1)[[0, -1]] = 0, limit - 1
    return indices


def _rows(draw: Any, sizes: Any, arguments: Any) -> list[Any]:
    return [draw.main(*sizes[:2]), _indices(draw, sizes[0], sizes[2])]


def _elements(draw: Any, sizes: Any, arguments: Any) -> list[Any]:
    return [draw.main(*sizes[:2]), _indices(draw, sizes[0], sizes[2], sizes[1])]


def _with_source(operands: Any) -> Any:
    return lambda draw, sizes, arguments: [*operands(draw, sizes, arguments), draw.other(sizes[2], sizes[1])]


def _distinct_rows(draw: Any, sizes: Any, arguments: Any) -> list[Any]:
    rows = np.argsort(draw.uniform(sizes[0]), kind="stable")[: sizes[2]]
    return [draw.main(*sizes[:2]), rows, draw.other(len(rows), sizes[1])]


def _places(x: Value, index: Array) -> Array:
    """One index for each row, or one for each element of the first columns."""
    if index.ndim == 1:
        return index[:, None] * x.shape[1] + np.arange(x.shape[1])
    return index * x.shape[1] + np.arange(index.shape[1])


def _gather(x: Value, index: Array) -> Value:
    if index.ndim != 2:
        raise ValueError("the index has as many axes as the table")
    return x.take(_places(x, index))


def _scatter_add(x: Value, index: Array, source: Value) -> Value:
    """The index may be smaller than the table and the source."""
    rows, columns = index.shape
    places = np.full(source.shape, -1)
    places[:rows, :columns] = _places(x, index)
    return f.joined([x, source], 0).scatter(np.concatenate([x.places, places]), x.shape)


def _added(x: Value, index: Array, source: Value) -> Value:
    return f.joined([x, source], 0).scatter(np.concatenate([x.places, _places(x, index)]), x.shape)


def _replaced(x: Value, index: Array, source: Value) -> Value:
    rows = np.arange(x.shape[0])
    rows[index] = x.shape[0] + np.arange(len(index))
    return f.joined([x, source], 0)[rows]


def _columns(x: Any, index: Any) -> Any:
    """Those that `gather` reads, for a function that would broadcast the index over all."""
    return x if x.shape[1] == index.shape[1] else x[:, : index.shape[1]]


def _assigned(torch: Any, x: Any, index: Any, source: Any) -> Any:
    x = x.clone()
    x[index] = source
    return x


def _scatter_max(x: Value, index: Array, source: Value) -> Value:
    v, (rows, columns) = x.v.copy().ravel(), index.shape
    np.maximum.at(v, _places(x, index).ravel(), source.v[:rows, :columns].ravel())
    return x.lift(v.reshape(x.shape))


def _embedding(table: Value, index: Array, *, padding_idx: int | None = None) -> Value:
    return f.where((index == padding_idx)[:, None], table.detached()[index], table[index])


def _bags(table: Value, index: Array, *, mode: str) -> Value:
    bags = np.arange(len(index))[:, None] // 4
    places = bags * table.shape[1] + np.arange(table.shape[1])
    sums = table[index].scatter(places, (len(index) // 4, table.shape[1]))
    return sums if mode == "sum" else sums / 4


def _masked(draw: Any, sizes: Any, arguments: Any) -> list[Any]:
    return [draw.main(*sizes), draw.mask(*sizes)]


def _rearranged(move: Any, entries: Any) -> Kernel:
    def reference(x: Value) -> Value:
        return x.take(move(x.places + 1) - 1)

    return Kernel("any", one, reference, entries, exact="always")


def _triangle(name: str) -> Kernel:
    def reference(x: Value, *, diagonal: int = 0) -> Value:
        return x.take(getattr(np, name)(x.places + 1, diagonal) - 1)

    return Kernel("any", one, reference, usual(name, f"Tensor.{name}_"), exact="always")


def _cast_operands(draw: Any, sizes: Any, arguments: Any) -> list[Any]:
    x, to = draw.main(*sizes), FORMATS[arguments["to"]]
    if arguments.get(
        "midpoints"
    ):  # exactly between two numbers of the narrower format, where ties go to even
        x = to.round(x) + to.half_step(to.round(x))
    # What a cast makes of a number beyond an integer or fp8 format is not defined.
    return [draw.form.round(np.clip(x, -to.largest / 2, to.largest / 2) if to.integer or to.bits < 7 else x)]


def _dtype(torch: Any, name: str) -> Any:
    return getattr(torch, FORMATS[name].dtype)


def _through_host(torch: Any, x: Any) -> Any:
    host = torch.empty(x.shape, dtype=x.dtype, device="cpu", pin_memory=x.is_cuda).copy_(x)
    return host.to(x.device, non_blocking=True)


def _table(operands: Any, reference: Any, entries: Any, exact: str = "always", **more: Any) -> Kernel:
    return Kernel("RxCxI", operands, reference, entries, exact=exact, fused="never", **more)


def _on_rows(name: str, *more: str, **fixed: Any) -> dict[str, Any]:
    """Entry points that take the dimension before the index."""
    calls = named(" ".join([f"torch.{name}", f"Tensor.{name}", *more]))
    return {
        key: lambda torch, x, *rest, call=call: call(torch, x, 0, *rest, **fixed)
        for key, call in calls.items()
    }


KERNELS = {
    "index_select": _table(
        _rows,
        lambda x, index: x[index],
        {
            **_on_rows("index_select"),
            "x[index]": lambda torch, x, index: x[index],
            "x[negative]": lambda torch, x, index: x[index - len(x)],
            "torch.index_select(dim=1)": lambda torch, x, index: torch.index_select(x.T, 1, index).T,
        },
    ),
    "gather": _table(
        _elements,
        _gather,
        {
            **_on_rows("gather"),
            "torch.gather(dim=1)": lambda torch, x, index: torch.gather(x.T, 1, index.T).T,
            "torch.take_along_dim": lambda torch, x, index: torch.take_along_dim(
                _columns(x, index), index, 0
            ),
        },
        narrow=(1,),
    ),
    "embedding": _table(
        _rows,
        _embedding,
        {
            "F.embedding": lambda torch, table, index, **arguments: torch.nn.functional.embedding(
                index, table, **arguments
            )
        },
    ),
    "embedding_bag": Kernel(
        "RxCxI",
        lambda draw, sizes, arguments: _rows(draw, [*sizes[:2], sizes[2] * 4], arguments),
        _bags,
        {
            "F.embedding_bag": lambda torch, x, index, mode: torch.nn.functional.embedding_bag(
                index.reshape(-1, 4), x, mode=mode
            )
        },
        fused="never",
    ),
    "index_add": _table(
        _with_source(_rows),
        _added,
        {
            **_on_rows("index_add", "Tensor.index_add_"),
            "Tensor.index_put": lambda torch, x, index, source: x.index_put(
                (index,), source, accumulate=True
            ),
            "Tensor.index_put_": lambda torch, x, index, source: x.index_put_(
                (index,), source, accumulate=True
            ),
        },
        "integers",
    ),
    "scatter_add": _table(
        _with_source(_elements),
        _scatter_add,
        {
            **_on_rows("scatter_add", "Tensor.scatter_add_"),
            "torch.scatter_add(dim=1)": lambda torch, x, index, source: (
                torch.scatter_add(x.T, 1, index.T, source.T).T
            ),
            **_on_rows("scatter_reduce", reduce="sum"),
        },
        "integers",
        narrow=(1,),
    ),
    "scatter_max": _table(
        _with_source(_elements),
        _scatter_max,
        _on_rows("scatter_reduce", reduce="amax"),
        differentiable=0,
        narrow=(1,),
    ),
    "scatter": _table(
        _distinct_rows,
        _replaced,
        {
            "torch.scatter": lambda torch, x, index, source: torch.scatter(
                x, 0, index[:, None].expand_as(source), source
            ),
            "Tensor.scatter_": lambda torch, x, index, source: x.scatter_(
                0, index[:, None].expand_as(source), source
            ),
            **_on_rows("index_copy"),
            "x[index] = source": _assigned,
        },
        structured=(1,),
    ),
    "index_fill": _table(
        _rows,
        lambda x, index: f.where(np.isin(np.arange(x.shape[0]), index)[:, None], -2, x),
        _on_rows("index_fill", "Tensor.index_fill_", value=-2),
    ),
    "bincount": Kernel(
        "BinsxI",
        lambda draw, sizes, arguments: [_indices(draw, *sizes)],
        lambda index: np.bincount(index),
        usual("bincount"),
        exact="always",
        differentiable=0,
    ),
    "one_hot": Kernel(
        "BinsxI",
        lambda draw, sizes, arguments: [_indices(draw, *sizes)],
        lambda index: (index[:, None] == np.arange(index.max() + 1)).astype(np.int64),
        named("F.one_hot"),
        exact="always",
        differentiable=0,
    ),
    "where": Kernel(
        "any",
        lambda draw, sizes, arguments: [*two(draw, sizes, arguments), draw.mask(*sizes)],
        lambda a, b, mask: f.where(mask, a, b),
        {
            "torch.where": lambda torch, a, b, mask: torch.where(mask, a, b),
            "Tensor.where": lambda torch, a, b, mask: a.where(mask, b),
        },
        narrow=(0, 1, 2),
        exact="always",
    ),
    "masked_fill": Kernel(
        "any",
        _masked,
        lambda x, mask, *, value=-2: f.where(mask, value, x),
        {
            name: lambda torch, x, mask, value=-2, call=call: call(torch, x, mask, value)
            for name, call in usual("masked_fill", "Tensor.masked_fill_").items()
        },
        narrow=(1,),
        exact="always",
    ),
    "masked_select": Kernel(
        "any", _masked, lambda x, mask: x[mask], usual("masked_select", "operator.getitem"), exact="always"
    ),
    "nonzero": Kernel(
        "any", one, lambda x: np.argwhere(x.v), usual("nonzero"), exact="always", differentiable=0
    ),
    "cat": Kernel(
        "any",
        two,
        lambda a, b, *, dim=0: f.joined([a, b, a], dim),
        {"torch.cat": lambda torch, a, b, dim=0: torch.cat([a, b, a], dim)},
        exact="always",
    ),
    "stack": Kernel(
        "any",
        two,
        lambda a, b, *, dim=0: f.joined([x.take(np.expand_dims(x.places, dim)) for x in (a, b)], dim),
        {"torch.stack": lambda torch, a, b, dim=0: torch.stack([a, b], dim)},
        exact="always",
    ),
    "flip": _rearranged(
        lambda x: x[..., ::-1],
        {"torch.flip": lambda torch, x: torch.flip(x, [-1]), "Tensor.flip": lambda torch, x: x.flip(-1)},
    ),
    "roll": _rearranged(lambda x: np.roll(x, 3, -1), {"torch.roll": lambda torch, x: torch.roll(x, 3, -1)}),
    "repeat": _rearranged(
        lambda x: np.tile(x, 2), {"Tensor.repeat": lambda torch, x: x.repeat(*[1] * (x.ndim - 1), 2)}
    ),
    "repeat_interleave": _rearranged(
        lambda x: x[np.arange(2 * len(x)) // 2],
        {"torch.repeat_interleave": lambda torch, x: torch.repeat_interleave(x, 2, 0)},
    ),
    "tril": _triangle("tril"),
    "triu": _triangle("triu"),
    "copy": Kernel(
        "any",
        one,
        lambda x: x.reshape(*x.shape),
        {
            **usual("clone", "Tensor.contiguous"),
            "Tensor.reshape": lambda torch, x: x.reshape(-1).view(x.shape),
            "Tensor.copy_(x)": lambda torch, x: x.new_empty(x.shape).copy_(x),
            "to the host and back": _through_host,
        },
        exact="always",
    ),
    "cast": Kernel(
        "any",
        _cast_operands,
        lambda x, *, to: x,
        {
            "Tensor.to": lambda torch, x, to: x.to(_dtype(torch, to)),
            "Tensor.type": lambda torch, x, to: x.type(_dtype(torch, to)),
            "Tensor.copy_(x)": lambda torch, x, to: x.new_empty(x.shape, dtype=_dtype(torch, to)).copy_(x),
            "Tensor.half and its like": lambda torch, x, to: (
                getattr(x, _SHORT[to])() if to in _SHORT else x.to(dtype=_dtype(torch, to))
            ),
        },
        exact="always",
        differentiable=0,
        options=("midpoints",),
        result=lambda precision, arguments: str(arguments["to"]),
    ),
}
