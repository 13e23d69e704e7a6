"""Reductions, scans and sorting."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .. import functions as f
from ..bounded import Value
from ..formats import FORMATS, Array
from .kernel import Kernel, named, one, usual


def _axes(dim: Any) -> Any:
    return tuple(dim) if isinstance(dim, list) else dim


def _dropped(x: Value, dim: Any, keepdim: bool) -> Value:
    return x if keepdim else x.reshape(*x.v.squeeze(_axes(dim)).shape)


def _sum(x: Value, *, dim: Any = None, keepdim: bool = False) -> Value:
    return f.total(x, _axes(dim), keepdim)


def _mean(x: Value, *, dim: Any = None, keepdim: bool = False) -> Value:
    y = _sum(x, dim=dim, keepdim=keepdim)
    return y.stored() / (x.v.size // y.v.size)


def _var(x: Value, *, dim: Any = None, correction: int = 1, keepdim: bool = False) -> Value:
    centred = x - x.mean(_axes(dim), keepdims=True)
    squares = (centred * centred).sum(_axes(dim), keepdim)
    return squares / (x.v.size // squares.v.size - correction)


def _norm(x: Value, *, ord: float = 2, dim: Any = None) -> Value:
    if ord == 1:
        return f.total(f.absolute(x), _axes(dim))
    return f.power(f.power(f.absolute(x), ord).sum(_axes(dim)), 1 / ord)


def _along(x: Value, indices: Array, dim: int) -> Value:
    return x.take(np.take_along_axis(x.places, indices, dim))


def _extreme(find: Any) -> Any:
    def reference(x: Value, *, dim: int | None = None) -> Any:
        if dim is None:
            return x.take(np.asarray(find(x.v)))
        indices = np.expand_dims(find(x.v, dim), dim)
        return _dropped(_along(x, indices, dim), dim, False), indices.squeeze(dim)

    return reference


def _near_one(d: Any, s: Any, a: Any) -> list[Any]:
    return [d.between(0.75, 1.25, *s) * np.where(d.mask(*s), 1, -1)]


def _cumprod(x: Value, *, dim: int) -> Value:
    v = np.cumprod(x.v, dim)
    steps = np.cumsum(np.ones(x.shape), dim)
    y = x.result(v, [np.abs(v) * np.sqrt(steps) * x.rules.step])
    return Value(x.rules, v, y.e, (x, lambda g: f.flip(f.cumsum(f.flip(g * y, dim), dim), dim) / x))


def _logcumsumexp(x: Value, *, dim: int) -> Value:
    v = np.logaddexp.accumulate(x.v, dim)
    steps = np.cumsum(np.ones(x.shape), dim)
    return x.result(v, [(np.abs(v) + 1) * np.sqrt(steps) * x.rules.step])


def _order(x: Value, dim: int, descending: bool) -> Array:
    """Stable, with NaN as the largest value."""
    if not descending:
        return np.argsort(x.v, dim, kind="stable")
    return x.shape[dim] - 1 - np.flip(np.argsort(np.flip(x.v, dim), dim, kind="stable"), dim)


def _sort(x: Value, *, dim: int = -1, descending: bool = False) -> tuple[Value, Array]:
    order = _order(x, dim, descending)
    return _along(x, order, dim), order


def _chosen(x: Any, dim: int, values: Any, indices: Any) -> tuple[Any, ...]:
    """Among equal values any index is right, so long as it holds the value and is used once."""
    ranked = indices.cpu().numpy().copy()
    ranked.sort(dim)
    return values, x.gather(dim, indices), indices.new_tensor(int((np.diff(ranked, axis=dim) == 0).sum()))


def _topk(x: Value, *, k: int, dim: int = -1, largest: bool = True) -> tuple[Any, ...]:
    values = _along(x, np.take(_order(x, dim, largest), np.arange(k), dim), dim)
    return values, values, np.int64(0)


def _any_order(x: Value, *, dim: int = -1, descending: bool = False) -> tuple[Any, ...]:
    return _topk(x, k=x.shape[dim], dim=dim, largest=descending)


def _indexed(name: str, call: Any) -> dict[str, Any]:
    return {name: lambda t, x, **a: _chosen(x, a.get("dim", -1), *call(t, x, **a))}


def _median(x: Value, *, dim: int) -> Value:
    middle = np.take(np.sort(x.v, dim), (x.shape[dim] - 1) // 2, dim)
    return x.lift(np.where(np.isnan(x.v).any(dim), np.nan, middle))


def _unique(x: Value) -> tuple[Any, ...]:
    values, inverse, counts = np.unique(x.v, return_inverse=True, return_counts=True)
    return x.lift(values), inverse.reshape(x.shape), counts


def _widened(precision: str, arguments: Any) -> str:
    return "int64" if FORMATS[precision].integer else precision


def _exact(reference: Any, entries: Any, operands: Any = one) -> Kernel:
    return Kernel("any", operands, reference, entries, exact="always", differentiable=0)


def _sorted_and_probes(d: Any, s: Any, a: Any) -> list[Any]:
    return [np.sort(d.main(math.prod(s))), d.main(*s)]


KERNELS = {
    "sum": Kernel("any", one, _sum, usual("sum"), exact="integers", result=_widened),
    "nansum": Kernel(
        "any",
        one,
        lambda x, *, dim=None: _sum(f.where(np.isnan(x.v), 0, x), dim=dim),
        usual("nansum"),
        exact="integers",
    ),
    "mean": Kernel("any", one, _mean, usual("mean")),
    "var": Kernel("any", one, _var, usual("var")),
    "std": Kernel(
        "any",
        one,
        lambda x, *, dim=None, correction=1: f.sqrt(_var(x, dim=dim, correction=correction)),
        usual("std"),
    ),
    "norm": Kernel(
        "any",
        one,
        _norm,
        {
            **named("torch.linalg.vector_norm"),
            "torch.norm": lambda t, x, ord=2, dim=None: t.norm(x, ord, dim),
            "Tensor.norm": lambda t, x, ord=2, dim=None: x.norm(ord, dim),
        },
    ),
    "logsumexp": Kernel(
        "any",
        one,
        lambda x, *, dim: _dropped(f.logsumexp(x, _axes(dim)), dim, False),
        usual("logsumexp"),
        fused="never",
    ),
    "prod": Kernel(
        "any",
        _near_one,
        lambda x, *, dim: _cumprod(x, dim=dim)[(slice(None),) * (dim % x.v.ndim) + (-1,)],
        usual("prod"),
        fused="never",
    ),
    "cumsum": Kernel(
        "any",
        one,
        lambda x, *, dim: f.cumsum(x, dim),
        usual("cumsum"),
        exact="integers",
        fused="never",
        result=_widened,
    ),
    "cumprod": Kernel("any", _near_one, _cumprod, usual("cumprod"), fused="never"),
    "cummax": _exact(
        lambda x, *, dim: x.lift(np.maximum.accumulate(x.v, dim)),
        {"torch.cummax": lambda t, x, dim: t.cummax(x, dim).values},
    ),
    "cummin": _exact(
        lambda x, *, dim: x.lift(np.minimum.accumulate(x.v, dim)),
        {"torch.cummin": lambda t, x, dim: t.cummin(x, dim).values},
    ),
    "logcumsumexp": Kernel("any", one, _logcumsumexp, usual("logcumsumexp"), fused="never", differentiable=0),
    "var_mean": Kernel(
        "any",
        one,
        lambda x, *, dim: (_var(x, dim=dim), _mean(x, dim=dim)),
        named("torch.var_mean"),
        differentiable=0,
    ),
    "max": Kernel("any", one, _extreme(np.argmax), usual("max"), exact="always"),
    "min": Kernel("any", one, _extreme(np.argmin), usual("min"), exact="always"),
    "amax": _exact(lambda x, *, dim=None: x.lift(x.v.max(_axes(dim))), usual("amax")),
    "amin": _exact(lambda x, *, dim=None: x.lift(x.v.min(_axes(dim))), usual("amin")),
    "argmax": _exact(lambda x, *, dim=None: x.v.argmax(dim), usual("argmax")),
    "argmin": _exact(lambda x, *, dim=None: x.v.argmin(dim), usual("argmin")),
    "count_nonzero": _exact(lambda x, *, dim=None: np.count_nonzero(x.v, dim), usual("count_nonzero")),
    "any": _exact(lambda x, *, dim: x.v.any(dim), usual("any")),
    "all": _exact(lambda x, *, dim: x.v.all(dim), usual("all")),
    "stable_sort": Kernel(
        "any",
        one,
        _sort,
        {
            "torch.sort": lambda t, x, **a: t.sort(x, stable=True, **a),
            "Tensor.sort": lambda t, x, **a: x.sort(stable=True, **a),
        },
        exact="always",
    ),
    "argsort": _exact(
        lambda x, *, dim=-1, descending=False: _order(x, dim, descending),
        {
            "torch.argsort": lambda t, x, **a: t.argsort(x, stable=True, **a),
            "Tensor.argsort": lambda t, x, **a: x.argsort(stable=True, **a),
        },
    ),
    "sort": _exact(
        _any_order,
        {
            **_indexed("torch.sort", lambda t, x, **a: t.sort(x, **a)),
            **_indexed("Tensor.sort", lambda t, x, **a: x.sort(**a)),
        },
    ),
    "topk": _exact(
        _topk,
        {
            **_indexed("torch.topk", lambda t, x, **a: t.topk(x, **a)),
            **_indexed("Tensor.topk", lambda t, x, **a: x.topk(**a)),
        },
    ),
    "median": _exact(_median, {"torch.median": lambda t, x, dim: t.median(x, dim).values}),
    "kthvalue": _exact(
        lambda x, *, k, dim: x.lift(np.take(np.sort(x.v, dim), k - 1, dim)),
        {"torch.kthvalue": lambda t, x, k, dim: t.kthvalue(x, k, dim).values},
    ),
    "unique": _exact(
        _unique, {"torch.unique": lambda t, x: t.unique(x, return_inverse=True, return_counts=True)}
    ),
    "searchsorted": _exact(
        lambda edges, x, *, right=False: np.searchsorted(edges.v, x.v, "right" if right else "left"),
        {
            **named("torch.searchsorted"),
            "torch.bucketize": lambda t, edges, x, **a: t.bucketize(x, edges, **a),
        },
        _sorted_and_probes,
    ),
}
