"""Linear systems and factorisations. A shape BxNxK is B matrices of order N, with K right-hand sides."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..bounded import Value
from ..formats import Array
from .kernel import Kernel, named


def _general(draw: Any, sizes: Any, arguments: Any) -> list[Any]:
    """Well conditioned, with the large entries off the diagonal so that pivoting matters."""
    batch, order, sides = sizes
    heavy = np.roll(np.eye(order), 1, 0) * math.ceil(2 * math.sqrt(order))
    light = draw.other(batch, order, order) * (1 - np.eye(order) * (order > 1))
    return [draw.form.round(light + heavy), draw.main(batch, order, sides)]


def _definite(draw: Any, sizes: Any, arguments: Any) -> list[Any]:
    batch, order, sides = sizes
    half = draw.other(batch, order, order)
    matrix = half + half.swapaxes(1, 2) + np.eye(order) * math.ceil(3 * math.sqrt(order))
    return [draw.form.round(matrix), draw.main(batch, order, sides)]


def _tall(draw: Any, sizes: Any, arguments: Any) -> list[Any]:
    return [draw.other(sizes[0], 3 * sizes[1], sizes[1]), draw.main(sizes[0], 3 * sizes[1], sizes[2])]


def _only_matrix(operands: Any) -> Any:
    return lambda draw, sizes, arguments: operands(draw, sizes, arguments)[:1]


def _stable(a: Value, v: Array, scale: Array, *parents: Any) -> Value:
    """A backward-stable method: the answer for a matrix that is off by √n roundoffs of its norm."""
    return a.result(v, [2 * math.sqrt(a.shape[-2]) * a.rules.work * scale], *parents)


def _conditioned(a: Value, v: Array, power: int = 1) -> Array:
    return np.linalg.cond(a.v)[:, None, None] ** power * np.abs(v).max((1, 2), keepdims=True)


def _solve(a: Value, b: Value) -> Value:
    v = np.linalg.solve(a.v, b.v)
    x = _stable(a, v, _conditioned(a, v))
    if b.e is not None:
        x = x.widened(np.abs(np.linalg.inv(a.v)) @ b.e)
    parents = (b, lambda g: _solve(a.swap(), g)), (a, lambda g: -(_solve(a.swap(), g) @ x.swap()))
    return Value(a.rules, v, x.e, *parents)


def _triangular(a: Value, b: Value, *, upper: bool) -> Value:
    return _solve(a.take((np.triu if upper else np.tril)(a.places + 1) - 1), b)


def _cholesky(a: Value, *, upper: bool = False) -> Value:
    v = np.linalg.cholesky(a.v)
    return _stable(a, v.swapaxes(1, 2) if upper else v, _conditioned(a, v))


def _least_squares(a: Value, b: Value) -> Value:
    v = np.linalg.pinv(a.v) @ b.v
    residual = np.linalg.norm(b.v, axis=1, keepdims=True) / _norm(a)[:, None]
    return _stable(a, v, _conditioned(a, np.abs(v) + residual, 2))


def _slogdet(a: Value) -> tuple[Value, Value]:
    sign, size = np.linalg.slogdet(a.v)
    return _stable(a, size, np.linalg.cond(a.v) * math.sqrt(a.shape[1]) + np.abs(size)), a.lift(sign)


def _norm(a: Value) -> Array:
    if 0 in a.shape[1:]:  # as NumPy's releases differ
        raise ValueError("an empty matrix has no norm")
    return np.linalg.norm(a.v, 2, axis=(1, 2))[:, None]


def _spectrum(a: Value, values: Array) -> tuple[Value, ...]:
    """The values, the matrix rebuilt from its factors, and their Gram matrix: vectors have no fixed sign.

    Iterative methods apply some n rotations to each element, so their error grows with n, not √n.
    """
    sweeps, identity = (
        math.sqrt(a.shape[1]),
        np.broadcast_to(np.eye(a.shape[2]), (len(a.v), a.shape[2], a.shape[2])),
    )
    scale = sweeps * _norm(a)
    return _stable(a, values, scale), _stable(a, a.v, scale[:, None]), _stable(a, identity, sweeps)


def _call_svd(torch: Any, a: Any) -> Any:
    u, s, vh = torch.linalg.svd(a, full_matrices=False)
    return s, (u * s[:, None]) @ vh, u.mT @ u


def _call_eigh(torch: Any, a: Any) -> Any:
    w, q = torch.linalg.eigh(a)
    return w, (q * w[:, None]) @ q.mT, q.mT @ q


def _call_qr(torch: Any, a: Any) -> Any:
    q, r = torch.linalg.qr(a)
    return r.diagonal(dim1=1, dim2=2).abs(), q @ r.triu(), q.mT @ q


def _qr_diagonal(a: Value) -> Array:
    return np.abs([np.linalg.qr(matrix)[1].diagonal() for matrix in a.v]).reshape(len(a.v), a.shape[2])


def _kernel(operands: Any, reference: Any, entries: Any, differentiable: int | None = 0) -> Kernel:
    return Kernel("BxNxK", operands, reference, entries, differentiable=differentiable, structured=(0,))


KERNELS = {
    "solve": _kernel(
        _general,
        _solve,
        {
            **named("torch.linalg.solve"),
            "torch.linalg.lu_solve": lambda torch, a, b: torch.linalg.lu_solve(*torch.linalg.lu_factor(a), b),
        },
        None,
    ),
    "inv": _kernel(
        _only_matrix(_general),
        lambda a: _solve(a, a.lift(np.broadcast_to(np.eye(a.shape[1]), a.shape))),
        named("torch.linalg.inv torch.inverse Tensor.inverse"),
        None,
    ),
    "solve_triangular": _kernel(_definite, _triangular, named("torch.linalg.solve_triangular"), None),
    "cholesky": _kernel(_only_matrix(_definite), _cholesky, named("torch.linalg.cholesky")),
    "cholesky_solve": _kernel(
        _definite,
        _solve,
        {"torch.cholesky_solve": lambda torch, a, b: torch.cholesky_solve(b, torch.linalg.cholesky(a))},
    ),
    "lstsq": _kernel(
        _tall,
        _least_squares,
        {
            "torch.linalg.lstsq": lambda torch, a, b: torch.linalg.lstsq(a, b).solution,
            "torch.linalg.pinv": lambda torch, a, b: torch.linalg.pinv(a) @ b,
        },
    ),
    "slogdet": _kernel(
        _only_matrix(_general),
        _slogdet,
        {
            "torch.linalg.slogdet": lambda torch, a: tuple(torch.linalg.slogdet(a))[::-1],
        },
    ),
    "det": _kernel(
        _only_matrix(_general),
        lambda a: _stable(
            a, np.linalg.det(a.v), np.abs(np.linalg.det(a.v)) * np.linalg.cond(a.v) * math.sqrt(a.shape[1])
        ),
        named("torch.linalg.det torch.det"),
    ),
    "svd": _kernel(
        _only_matrix(_tall),
        lambda a: _spectrum(a, np.linalg.svd(a.v, compute_uv=False)),
        {"torch.linalg.svd": _call_svd},
    ),
    "svdvals": _kernel(
        _only_matrix(_tall),
        lambda a: _spectrum(a, np.linalg.svd(a.v, compute_uv=False))[0],
        named("torch.linalg.svdvals"),
    ),
    "eigh": _kernel(
        _only_matrix(_definite),
        lambda a: _spectrum(a, np.linalg.eigvalsh(a.v)),
        {"torch.linalg.eigh": _call_eigh},
    ),
    "eigvalsh": _kernel(
        _only_matrix(_definite),
        lambda a: _spectrum(a, np.linalg.eigvalsh(a.v))[0],
        named("torch.linalg.eigvalsh"),
    ),
    "qr": _kernel(
        _only_matrix(_tall), lambda a: _spectrum(a, _qr_diagonal(a)), {"torch.linalg.qr": _call_qr}
    ),
}
