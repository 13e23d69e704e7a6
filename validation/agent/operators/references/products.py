"""Matrix products."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ...kernels.bounded import Value
from ...kernels.catalogue import KERNELS
from ..formulas import Formula, Part, Reference
from ..operands import Operand


def _product(
    result: Operand,
    a: Operand,
    b: Operand,
    addend: Operand | None = None,
    beta: float = 1,
    alpha: float = 1,
    activation: Callable[[Value], Any] | None = None,
) -> list[Formula]:
    def compute(part: Part) -> Any:
        factors = part(a, "bm."), part(b, "b.n")
        if addend is None:
            return KERNELS["matmul"].reference(*factors)
        start = part(addend, "bmn") if beta else part(0)  # which then may hold anything, even NaN
        y = KERNELS["addmm"].reference(start, *factors, beta=float(beta), alpha=float(alpha))
        return activation(y) if activation else y

    depth, axes = max(1, a.shape[-1]), "bmn"[-result.ndim :]
    return [Formula([(result, axes)], compute, fused=addend is None, depth=depth, shared="n")]


def _column(vector: Operand) -> Operand:
    return vector.reshape(-1, 1)


def _with_activation(results: list[Operand], c: Operand, a: Operand, b: Operand, **settings: Any) -> Any:
    """cuBLAS has only the tanh form of GELU, and torch follows it on that device."""
    form = "tanh" if a.device == "cuda" else "none"

    def gelu(y: Value) -> Any:
        return KERNELS["gelu"].reference(y, approximate=form)

    activation = gelu if settings.pop("use_gelu") else KERNELS["relu"].reference
    return _product(results[0], a, b, c, activation=activation, **settings)


REFERENCES: dict[str, Reference] = {
    **dict.fromkeys(("mm", "bmm", "int_mm"), lambda results, a, b: _product(results[0], a, b)),
    **dict.fromkeys(("addmm", "baddbmm"), lambda results, c, a, b, **k: _product(results[0], a, b, c, **k)),
    "addmm_activation": _with_activation,
    "mv": lambda results, a, b: _product(_column(results[0]), a, _column(b)),
    "addmv": lambda results, c, a, b, **k: _product(_column(results[0]), a, _column(b), _column(c), **k),
    "dot": lambda results, a, b: _product(_column(results[0]), a.reshape(1, -1), _column(b)),
}
