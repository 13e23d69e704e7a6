"""Reductions, scans and sorting."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .. import functions as f
from ..bounded import Value, terms_of
from ..formats import FORMATS, Array
from .kernel import Kernel, named, one, usual


def _axes(dim: Any) -> Any:
    return tuple(dim) if isinstance(dim, list) else dim


def _dropped(x: Value, dim: Any, keepdim: bool) -> Value:
    return x if keepdim else x.reshape(*x.v.squeeze(_axes(dim)).shape)


def _kept(reduced: Array, dim: Any, keepdim: bool) -> Array:
    return np.expand_dims(reduced, dim) if keepdim else reduced


def _sum(x: Value, *, dim: Any = None, keepdim: bool = False) -> Value:
    return f.total(x, _axes(dim), keepdim)


def _mean(x: Value, *, dim: Any = None, keepdim: bool = False) -> Value:
    y = _sum(x, dim=dim, keepdim=keepdim)
    return y.stored() / terms_of(x, y)


def _var(x: Value, *, dim: Any = None, correction: int = 1, keepdim: bool = False) -> Value:
    centred = x - x.mean(_axes(dim), keepdims=True)
    squares = (centred * centred).sum(_axes(dim), keepdim)
    return squares / max(terms_of(x, squares) - correction, 0)


def _norm(x: Value, *, ord: float = 2, dim: Any = None) -> Value:
    if ord == 1:
        return f.total(f.absolute(x), _axes(dim))
    return f.power(f.power(f.absolute(x), ord).sum(_axes(dim)), 1 / ord)


def _along(x: Value, indices: Array, dim: int) -> Value:
    return x.take(np.take_along_axis(x.places, indices, dim))


def _extreme(place_of: Any) -> Any:
    def reference(x: Value, *, dim: int | None = None, keepdim: bool = False) -> Any:
        if dim is None:
            return x.take(np.asarray(place_of(x.v)))
        indices = np.expand_dims(place_of(x.v, dim), dim)
        return _dropped(_along(x, indices, dim), dim, keepdim), indices if keepdim else indices.squeeze(dim)

    return reference


def _near_one(draw: Any, sizes: Any, arguments: Any) -> list[Any]:
    return [draw.between(0.75, 1.25, *sizes) * np.where(draw.mask(*sizes), 1, -1)]


def _cumprod(x: Value, *, dim: int) -> Value:
    v = np.cumprod(x.v, dim).reshape(x.shape)
    steps = np.cumsum(np.ones(x.shape), dim).reshape(x.shape)
    y = x.result(v, [np.abs(v) * np.sqrt(steps) * x.rules.step])
    return Value(x.rules, v, y.e, (x, lambda g: f.flip(f.cumsum(f.flip(g * y, dim), dim), dim) / x))


def _logcumsumexp(x: Value, *, dim: int) -> Value:
    v = np.logaddexp.accumulate(x.v, dim)
    steps = np.cumsum(np.ones(x.shape), dim)
    return x.result(v, [(np.abs(v) + 1) * np.sqrt(steps) * x.rules.step])


def _order(x: Value, dim: int, descending: bool) -> Array:
    """Stable, with NaN as the largest value."""
    if not descending:
        return np.argsort(x.v, dim, kind="stable").reshape(x.shape)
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
    return {
        name: lambda torch, x, **arguments: _chosen(x, arguments.get("dim", -1), *call(torch, x, **arguments))
    }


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


def _sorted_and_probes(draw: Any, sizes: Any, arguments: Any) -> list[Any]:
    return [np.sort(draw.main(math.prod(sizes))), draw.main(*sizes)]


KERNELS = {
    "sum": Kernel("any", one, _sum, usual("sum"), exact="integers", result=_widened),
    "nansum": Kernel(
        "any",
        one,
        lambda x, *, dim=None, keepdim=False: _sum(f.where(np.isnan(x.v), 0, x), dim=dim, keepdim=keepdim),
        usual("nansum"),
        exact="integers",
    ),
    "mean": Kernel("any", one, _mean, usual("mean")),
    "var": Kernel("any", one, _var, usual("var")),
    "std": Kernel(
        "any",
        one,
        lambda x, *, dim=None, correction=1, keepdim=False: f.sqrt(
            _var(x, dim=dim, correction=correction, keepdim=keepdim)
        ),
        usual("std"),
    ),
    "norm": Kernel(
        "any",
        one,
        _norm,
        {
            **named("torch.linalg.vector_norm"),
            "torch.norm": lambda torch, x, ord=2, dim=None: torch.norm(x, ord, dim),
            "Tensor.norm": lambda torch, x, ord=2, dim=None: x.norm(ord, dim),
        },
    ),
    "logsumexp": Kernel(
        "any",
        one,
        lambda x, *, dim, keepdim=False: _dropped(f.logsumexp(x, _axes(dim)), dim, keepdim),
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
        {"torch.cummax": lambda torch, x, dim: torch.cummax(x, dim).values},
    ),
    "cummin": _exact(
        lambda x, *, dim: x.lift(np.minimum.accumulate(x.v, dim)),
        {"torch.cummin": lambda torch, x, dim: torch.cummin(x, dim).values},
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
    "amax": _exact(
        lambda x, *, dim=None, keepdim=False: x.lift(x.v.max(_axes(dim), keepdims=keepdim)), usual("amax")
    ),
    "amin": _exact(
        lambda x, *, dim=None, keepdim=False: x.lift(x.v.min(_axes(dim), keepdims=keepdim)), usual("amin")
    ),
    "argmax": _exact(
        lambda x, *, dim=None, keepdim=False: _kept(x.v.argmax(dim), dim, keepdim), usual("argmax")
    ),
    "argmin": _exact(
        lambda x, *, dim=None, keepdim=False: _kept(x.v.argmin(dim), dim, keepdim), usual("argmin")
    ),
    "count_nonzero": _exact(lambda x, *, dim=None: np.count_nonzero(x.v, dim), usual("count_nonzero")),
    "any": _exact(lambda x, *, dim, keepdim=False: x.v.any(dim, keepdims=keepdim), usual("any")),
    "all": _exact(lambda x, *, dim, keepdim=False: x.v.all(dim, keepdims=keepdim), usual("all")),
    "stable_sort": Kernel(
        "any",
        one,
        _sort,
        {
            "torch.sort": lambda torch, x, **arguments: torch.sort(x, stable=True, **arguments),
            "Tensor.sort": lambda torch, x, **arguments: x.sort(stable=True, **arguments),
        },
        exact="always",
    ),
    "argsort": _exact(
        lambda x, *, dim=-1, descending=False: _order(x, dim, descending),
        {
            "torch.argsort": lambda torch, x, **arguments: torch.argsort(x, stable=True, **arguments),
            "Tensor.argsort": lambda torch, x, **arguments: x.argsort(stable=True, **arguments),
        },
    ),
    "sort": _exact(
        _any_order,
        {
            **_indexed("torch.sort", lambda torch, x, **arguments: torch.sort(x, **arguments)),
            **_indexed("Tensor.sort", lambda torch, x, **arguments: x.sort(**arguments)),
        },
    ),
    "topk": _exact(
        _topk,
        {
            **_indexed("torch.topk", lambda torch, x, **arguments: torch.topk(x, **arguments)),
            **_indexed("Tensor.topk", lambda torch, x, **arguments: x.topk(**arguments)),
        },
    ),
    "median": _exact(_median, {"torch.median": lambda torch, x, dim: torch.median(x, dim).values}),
    "kthvalue": _exact(
        lambda x, *, k, dim: x.lift(np.take(np.sort(x.v, dim), k - 1, dim)),
        {"torch.kthvalue": lambda torch, x, k, dim: torch.kthvalue(x, k, dim).values},
    ),
    "unique": _exact(
        _unique, {"torch.unique": lambda torch, x: torch.unique(x, return_inverse=True, return_counts=True)}
    ),
    "searchsorted": _exact(
        lambda edges, x, *, right=False: np.searchsorted(edges.v, x.v, "right" if right else "left"),
        {
            **named("torch.searchsorted"),
            "torch.bucketize": lambda torch, edges, x, **arguments: torch.bucketize(x, edges, **arguments),
        },
        _sorted_and_probes,
    ),
}
