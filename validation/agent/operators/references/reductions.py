"""Reductions, scans and sorting."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ...kernels import functions as f
from ...kernels.bounded import Value
from ...kernels.catalogue import KERNELS
from ..formulas import Formula, Part, Reference, index_of, letters
from ..operands import NotAuditedError, Operand


def _dims(x: Operand, dim: Any) -> list[int]:
    """None, or an empty list, is all of them."""
    listed = [dim] if isinstance(dim, int) else dim
    return [axis % x.ndim for axis in listed] if listed and x.ndim else list(range(x.ndim))


def _reduced(
    results: list[Operand], x: Operand, dim: Any, formula: Callable[..., Any], fused: bool = True
) -> list[Formula]:
    """`formula` takes the operand's part and the axes to reduce."""
    dims = _dims(x, dim)
    axes = letters(x.ndim, *dims)
    left = axes if results[0].ndim == x.ndim else axes.replace(".", "")
    # A narrower `dtype` casts the operand first.
    cast = results[0].is_float and results[0].dtype != x.dtype and x.dtype not in ("float16", "bfloat16")

    def compute(part: Part) -> Any:
        own = part(x, axes)
        return formula(own.stored() if cast else own, dims)

    reads = math.prod(x.shape[axis] for axis in dims)
    return [Formula([(result, left) for result in results], compute, fused, reads)]


def _reduction(formula: Callable[..., Any], fused: bool = True) -> Reference:
    return lambda results, x, dim=None, keepdim=False: _reduced(results, x, dim, formula, fused)


def _catalogue(name: str, **settings: Any) -> Callable[..., Any]:
    return lambda x, dims: KERNELS[name].reference(x, dim=dims, **settings)


def _exact(function: Callable[..., Any]) -> Reference:
    return _reduction(lambda x, dims: function(x.v, tuple(dims)))


def _spread(name: str, with_mean: bool = False) -> Reference:
    def reference(results: list[Operand], x: Operand, dim: Any, correction: Any, keepdim: bool) -> Any:
        spread = _catalogue(name, correction=1 if correction is None else correction)

        def both(own: Value, dims: list[int]) -> Any:
            return spread(own, dims), _catalogue("mean")(own, dims)

        return _reduced(results, x, dim, both if with_mean else spread)

    return reference


def _norm(results: list[Operand], x: Operand, order: float = 2, dim: Any = None, *_: Any) -> list[Formula]:
    def exact(own: Value, dims: list[int]) -> Any:
        function = np.count_nonzero if order == 0 else np.max if order > 0 else np.min
        return function(np.abs(own.v), tuple(dims))

    bounded = order and math.isfinite(order)
    return _reduced(results, x, dim, _catalogue("norm", ord=order) if bounded else exact)


def _chosen(x: Operand, dim: int, values: Any, indices: Operand, choose: Callable[[Any], Any]) -> Any:
    """`choose` gives the indices along `dim`, keeping that axis."""
    axes = letters(x.ndim, dim)
    left = axes if indices.ndim == x.ndim else axes.replace(".", "")

    def compute(part: Part) -> Any:
        own = part.array(x, axes).astype(np.float64, copy=False)
        expected = choose(own)
        return np.take_along_axis(own, expected, dim), index_of(own, part.array(indices, left), expected, dim)

    return [Formula([(values, left), (indices, left)], compute, reads=x.shape[dim])]


def _arg_extreme(find: Callable[..., Any]) -> Reference:
    def reference(results: list[Operand], x: Operand, dim: int | None, keepdim: bool) -> Any:
        indices = results[-1]
        if dim is None or not x.ndim:
            x, indices, dim = x.reshape(-1), indices.reshape(), 0
        values = results[0] if len(results) > 1 else None
        return _chosen(x, dim, values, indices, lambda own: np.expand_dims(find(own, dim), dim))

    return reference


def _extreme(function: Callable[..., Any], find: Callable[..., Any]) -> Reference:
    return lambda results, *args: (_arg_extreme(find) if len(args) > 1 else _exact(function))(results, *args)


def _first(
    results: list[Operand], x: Operand, count: int, dim: int, largest: bool, ordered: bool = True
) -> Any:
    """NaN counts as the largest value."""
    if not ordered:
        raise NotAuditedError("its results may come in any order")

    def choose(own: Any) -> Any:
        order = np.argsort(own, dim, kind="stable")
        return np.take(np.flip(order, dim) if largest else order, np.arange(count), dim)

    return _chosen(x, dim, results[0], results[1], choose)


def _scan(formula: Callable[[Value, int], Any]) -> Reference:
    def reference(results: list[Operand], x: Operand, dim: int) -> list[Formula]:
        axes = letters(x.ndim, dim)
        return [Formula([(results[0], axes)], lambda part: formula(part(x, axes), dim), fused=False)]

    return reference


def _product(x: Value, dims: list[int]) -> Value:
    y = x.v.prod(tuple(dims))
    return x.result(y, [np.abs(y) * math.sqrt(x.v.size / max(np.size(y), 1)) * x.rules.step])


REFERENCES: dict[str, Reference] = {
    **{name: _reduction(_catalogue(name)) for name in ("sum", "nansum", "mean")},
    "logsumexp": _reduction(_catalogue("logsumexp"), fused=False),
    "prod": _reduction(_product, fused=False),
    **{name: _spread(name) for name in ("var", "std")},
    **{f"{name}_mean": _spread(name, with_mean=True) for name in ("var", "std")},
    **dict.fromkeys(("linalg_vector_norm", "norm"), _norm),
    "amax": _exact(np.max),
    "amin": _exact(np.min),
    "any": _exact(np.any),
    "all": _exact(np.all),
    "count_nonzero": _exact(np.count_nonzero),
    "max": _extreme(np.max, np.argmax),
    "min": _extreme(np.min, np.argmin),
    "argmax": _arg_extreme(np.argmax),
    "argmin": _arg_extreme(np.argmin),
    "topk": _first,
    "sort": lambda results, x, dim=-1, descending=False, stable=None: _first(
        results, x, x.shape[dim], dim, descending
    ),
    "cumsum": _scan(f.cumsum),
    "cumprod": _scan(lambda x, dim: KERNELS["cumprod"].reference(x, dim=dim)),
}
