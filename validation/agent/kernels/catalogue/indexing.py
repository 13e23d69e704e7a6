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


def _indices(d: Any, limit: int, *shape: int) -> Array:
    indices = d.index(limit, *shape)
    indices.reshape(-1)[[0, -1]] = 0, limit - 1
    return indices


def _rows(d: Any, s: Any, a: Any) -> list[Any]:
    return [d.main(*s[:2]), _indices(d, s[0], s[2])]


def _elements(d: Any, s: Any, a: Any) -> list[Any]:
    return [d.main(*s[:2]), _indices(d, s[0], s[2], s[1])]


def _with_source(operands: Any) -> Any:
    return lambda d, s, a: [*operands(d, s, a), d.other(s[2], s[1])]


def _distinct_rows(d: Any, s: Any, a: Any) -> list[Any]:
    rows = np.argsort(d.uniform(s[0]), kind="stable")[: s[2]]
    return [d.main(*s[:2]), rows, d.other(len(rows), s[1])]


def _places(x: Value, index: Array) -> Array:
    return index.reshape(len(index), -1) * x.shape[1] + np.arange(x.shape[1])


def _added(x: Value, index: Array, source: Value) -> Value:
    return f.joined([x, source], 0).scatter(np.concatenate([x.places, _places(x, index)]), x.shape)


def _replaced(x: Value, index: Array, source: Value) -> Value:
    rows = np.arange(x.shape[0])
    rows[index] = x.shape[0] + np.arange(len(index))
    return f.joined([x, source], 0)[rows]


def _assigned(t: Any, x: Any, index: Any, source: Any) -> Any:
    x = x.clone()
    x[index] = source
    return x


def _scatter_max(x: Value, index: Array, source: Value) -> Value:
    v = x.v.copy().ravel()
    np.maximum.at(v, _places(x, index).ravel(), source.v.ravel())
    return x.lift(v.reshape(x.shape))


def _embedding(table: Value, index: Array, *, padding_idx: int | None = None) -> Value:
    return f.where((index == padding_idx)[:, None], table.detached()[index], table[index])


def _bags(table: Value, index: Array, *, mode: str) -> Value:
    bags = np.arange(len(index))[:, None] // 4
    places = bags * table.shape[1] + np.arange(table.shape[1])
    sums = table[index].scatter(places, (len(index) // 4, table.shape[1]))
    return sums if mode == "sum" else sums / 4


def _masked(d: Any, s: Any, a: Any) -> list[Any]:
    return [d.main(*s), d.mask(*s)]


def _rearranged(move: Any, entries: Any) -> Kernel:
    def reference(x: Value) -> Value:
        return x.take(move(x.places + 1) - 1)

    return Kernel("any", one, reference, entries, exact="always")


def _cast_operands(d: Any, s: Any, a: Any) -> list[Any]:
    x, to = d.main(*s), FORMATS[a["to"]]
    if a.get("midpoints"):  # exactly between two numbers of the narrower format, where ties go to even
        x = to.round(x) + to.half_step(to.round(x))
    # What a cast makes of a number beyond an integer or fp8 format is not defined.
    return [d.form.round(np.clip(x, -to.largest / 2, to.largest / 2) if to.integer or to.bits < 7 else x)]


def _dtype(t: Any, name: str) -> Any:
    return getattr(t, FORMATS[name].dtype)


def _through_host(t: Any, x: Any) -> Any:
    host = t.empty(x.shape, dtype=x.dtype, device="cpu", pin_memory=x.is_cuda).copy_(x)
    return host.to(x.device, non_blocking=True)


def _table(operands: Any, reference: Any, entries: Any, exact: str = "always", **more: Any) -> Kernel:
    return Kernel("RxCxI", operands, reference, entries, exact=exact, fused="never", **more)


def _on_rows(name: str, *more: str, **fixed: Any) -> dict[str, Any]:
    """Entry points that take the dimension before the index."""
    calls = named(" ".join([f"torch.{name}", f"Tensor.{name}", *more]))
    return {key: lambda t, x, *rest, call=call: call(t, x, 0, *rest, **fixed) for key, call in calls.items()}


KERNELS = {
    "index_select": _table(
        _rows,
        lambda x, index: x[index],
        {
            **_on_rows("index_select"),
            "x[index]": lambda t, x, index: x[index],
            "x[negative]": lambda t, x, index: x[index - len(x)],
            "torch.index_select(dim=1)": lambda t, x, index: t.index_select(x.T, 1, index).T,
        },
    ),
    "gather": _table(
        _elements,
        lambda x, index: x.take(_places(x, index)),
        {
            **_on_rows("gather"),
            "torch.gather(dim=1)": lambda t, x, index: t.gather(x.T, 1, index.T).T,
            "torch.take_along_dim": lambda t, x, index: t.take_along_dim(x, index, 0),
        },
    ),
    "embedding": _table(
        _rows,
        _embedding,
        {"F.embedding": lambda t, table, index, **a: t.nn.functional.embedding(index, table, **a)},
    ),
    "embedding_bag": Kernel(
        "RxCxI",
        lambda d, s, a: _rows(d, [*s[:2], s[2] * 4], a),
        _bags,
        {
            "F.embedding_bag": lambda t, x, index, mode: t.nn.functional.embedding_bag(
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
            "Tensor.index_put": lambda t, x, index, source: x.index_put((index,), source, accumulate=True),
            "Tensor.index_put_": lambda t, x, index, source: x.index_put_((index,), source, accumulate=True),
        },
        "integers",
    ),
    "scatter_add": _table(
        _with_source(_elements),
        _added,
        {
            **_on_rows("scatter_add", "Tensor.scatter_add_"),
            "torch.scatter_add(dim=1)": lambda t, x, index, source: (
                t.scatter_add(x.T, 1, index.T, source.T).T
            ),
            **_on_rows("scatter_reduce", reduce="sum"),
        },
        "integers",
    ),
    "scatter_max": _table(
        _with_source(_elements), _scatter_max, _on_rows("scatter_reduce", reduce="amax"), differentiable=0
    ),
    "scatter": _table(
        _distinct_rows,
        _replaced,
        {
            "torch.scatter": lambda t, x, index, source: t.scatter(
                x, 0, index[:, None].expand_as(source), source
            ),
            "Tensor.scatter_": lambda t, x, index, source: x.scatter_(
                0, index[:, None].expand_as(source), source
            ),
            **_on_rows("index_copy"),
            "x[index] = source": _assigned,
        },
    ),
    "index_fill": _table(
        _rows,
        lambda x, index: f.where(np.isin(np.arange(x.shape[0]), index)[:, None], -2, x),
        _on_rows("index_fill", "Tensor.index_fill_", value=-2),
    ),
    "bincount": Kernel(
        "BinsxI",
        lambda d, s, a: [_indices(d, *s)],
        lambda index: np.bincount(index),
        usual("bincount"),
        exact="always",
        differentiable=0,
    ),
    "one_hot": Kernel(
        "BinsxI",
        lambda d, s, a: [_indices(d, *s)],
        lambda index: (index[:, None] == np.arange(index.max() + 1)).astype(np.int64),
        named("F.one_hot"),
        exact="always",
        differentiable=0,
    ),
    "where": Kernel(
        "any",
        lambda d, s, a: [*two(d, s, a), d.mask(*s)],
        lambda a, b, mask: f.where(mask, a, b),
        {
            "torch.where": lambda t, a, b, mask: t.where(mask, a, b),
            "Tensor.where": lambda t, a, b, mask: a.where(mask, b),
        },
        exact="always",
    ),
    "masked_fill": Kernel(
        "any",
        _masked,
        lambda x, mask, *, value=-2: f.where(mask, value, x),
        {
            name: lambda t, x, mask, value=-2, call=call: call(t, x, mask, value)
            for name, call in usual("masked_fill", "Tensor.masked_fill_").items()
        },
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
        {"torch.cat": lambda t, a, b, dim=0: t.cat([a, b, a], dim)},
        exact="always",
    ),
    "stack": Kernel(
        "any",
        two,
        lambda a, b, *, dim=0: f.joined([x.take(np.expand_dims(x.places, dim)) for x in (a, b)], dim),
        {"torch.stack": lambda t, a, b, dim=0: t.stack([a, b], dim)},
        exact="always",
    ),
    "flip": _rearranged(
        lambda x: x[..., ::-1],
        {"torch.flip": lambda t, x: t.flip(x, [-1]), "Tensor.flip": lambda t, x: x.flip(-1)},
    ),
    "roll": _rearranged(lambda x: np.roll(x, 3, -1), {"torch.roll": lambda t, x: t.roll(x, 3, -1)}),
    "repeat": _rearranged(
        lambda x: np.tile(x, 2), {"Tensor.repeat": lambda t, x: x.repeat(*[1] * (x.ndim - 1), 2)}
    ),
    "repeat_interleave": _rearranged(
        lambda x: np.repeat(x, 2, 0), {"torch.repeat_interleave": lambda t, x: t.repeat_interleave(x, 2, 0)}
    ),
    "tril": _rearranged(np.tril, usual("tril", "Tensor.tril_")),
    "triu": _rearranged(np.triu, usual("triu", "Tensor.triu_")),
    "copy": Kernel(
        "any",
        one,
        lambda x: x.reshape(*x.shape),
        {
            **usual("clone", "Tensor.contiguous"),
            "Tensor.reshape": lambda t, x: x.reshape(-1).view(x.shape),
            "Tensor.copy_(x)": lambda t, x: x.new_empty(x.shape).copy_(x),
            "to the host and back": _through_host,
        },
        exact="always",
    ),
    "cast": Kernel(
        "any",
        _cast_operands,
        lambda x, *, to: x,
        {
            "Tensor.to": lambda t, x, to: x.to(_dtype(t, to)),
            "Tensor.type": lambda t, x, to: x.type(_dtype(t, to)),
            "Tensor.copy_(x)": lambda t, x, to: x.new_empty(x.shape, dtype=_dtype(t, to)).copy_(x),
            "Tensor.half and its like": lambda t, x, to: (
                getattr(x, _SHORT[to])() if to in _SHORT else x.to(dtype=_dtype(t, to))
            ),
        },
        exact="always",
        differentiable=0,
        options=("midpoints",),
        result=lambda precision, arguments: str(arguments["to"]),
    ),
}
