"""Matrix products."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .. import functions as f
from ..bounded import Value
from .kernel import Kernel, named, one, usual


def _factors(draw: Any, sizes: Any, arguments: Any) -> list[Any]:
    *batch, m, k, n = sizes
    return [draw.main(*batch, m, k), draw.other(*batch, k, n)]


def _with_addend(draw: Any, sizes: Any, arguments: Any) -> list[Any]:
    return [draw.other(*sizes[:-2], sizes[-1]), *_factors(draw, sizes, arguments)]


def _matmul(a: Value, b: Value) -> Value:
    """With nothing to sum, a product may be taken elementwise."""
    return a * b if a.shape[-1] == 1 else a @ b


def onto(start: Value, sums: Value, length: int) -> Value:
    """An addend comes after the sums are stored, or is what their accumulators start from."""
    return (sums.stored() + start).widened(sums.rules.work * math.sqrt(length) * np.abs(start.v))


def _fused(c: Value, a: Value, b: Value, *, beta: float = 1, alpha: float = 1) -> Value:
    # With a beta of 0 the addend is not read, so its NaN must not show.
    addend = c * beta if beta else f.where(np.zeros(c.shape, bool), c, 0)
    return onto(addend, (a @ b) * alpha, a.shape[-1])


def _linear(x: Value, weight: Value, bias: Value | None) -> Value:
    y = x.reshape(math.prod(x.shape[:-1]), x.shape[-1]) @ weight.swap()
    return (y if bias is None else onto(bias, y, x.shape[-1])).reshape(*x.shape[:-1], weight.shape[0])


def _linear_operands(draw: Any, sizes: Any, arguments: Any) -> list[Any]:
    return [
        draw.main(*sizes[:-1]),
        draw.other(sizes[-1], sizes[-2]),
        draw.other(sizes[-1]) if arguments.get("bias", True) else None,
    ]


def with_parameters(module: Any, **tensors: Any) -> Any:
    """A module that computes with the case's own tensors, so that their gradients can be read."""
    for name, tensor in tensors.items():
        delattr(module, name)
        setattr(module, name, tensor)
    return module


def _scaled_mm(torch: Any, a: Any, b: Any, *, scale_a: float = 1, scale_b: float = 1) -> Any:
    scales = [torch.tensor(float(scale), device=a.device) for scale in (scale_a, scale_b)]
    return torch._scaled_mm(a, b, *scales, out_dtype=torch.float32)


def _scaled(a: Value, b: Value, *, scale_a: float = 1, scale_b: float = 1) -> Value:
    return (a @ b) * scale_a * scale_b


def _int8_factors(draw: Any, sizes: Any, arguments: Any) -> list[Any]:
    limit = 2 ** (arguments.get("bits", 8) - 1)
    return [draw.index(2 * limit, *shape) - float(limit) for shape in (sizes[:2], sizes[1:])]


def _complex_product(torch: Any, a: Any, b: Any, i: Any, j: Any) -> Any:
    return torch.view_as_real(torch.matmul(torch.complex(a, i), torch.complex(b, j))).unbind(-1)


_MATMUL = usual("matmul", "operator.matmul")

KERNELS = {
    "matmul": Kernel(
        "MxKxN",
        _factors,
        _matmul,
        {
            **_MATMUL,
            **usual("mm", "torch.mm(out=)"),
            "torch.einsum": lambda torch, a, b: torch.einsum("ik,kj->ij", a, b),
        },
        exact="integers",
    ),
    "bmm": Kernel(
        "BxMxKxN",
        _factors,
        _matmul,
        {**usual("bmm"), **_MATMUL, "torch.einsum": lambda torch, a, b: torch.einsum("bik,bkj->bij", a, b)},
        exact="integers",
    ),
    "matmul_broadcast": Kernel(
        "AxBxMxKxN",
        lambda draw, sizes, arguments: [draw.main(*sizes[:4]), draw.other(sizes[1], sizes[3], sizes[4])],
        lambda a, b: a @ b,
        _MATMUL,
        exact="integers",
    ),
    "gram": Kernel(
        "MxK",
        one,
        lambda a: a @ a.swap(),
        {
            "x @ x.T": lambda torch, a: a @ a.T,
            "F.linear(x, x)": lambda torch, a: torch.nn.functional.linear(a, a),
        },
        differentiable=0,
    ),
    "complex_matmul": Kernel(
        "MxKxN",
        lambda draw, sizes, arguments: [*_factors(draw, sizes, arguments), *_factors(draw, sizes, arguments)],
        lambda a, b, i, j: (a @ b - i @ j, a @ j + i @ b),
        {"torch.matmul": _complex_product},
        exact="integers",
        differentiable=0,
    ),
    "addmv": Kernel(
        "MxK",
        lambda draw, sizes, arguments: [draw.other(sizes[0]), draw.main(*sizes), draw.other(sizes[1])],
        lambda c, a, b, *, beta=1, alpha=1: _fused(
            c.reshape(-1, 1), a, b.reshape(-1, 1), beta=beta, alpha=alpha
        ).reshape(-1),
        usual("addmv", "Tensor.addmv_"),
        narrow=(0,),
        exact="integers",
        fused="never",
    ),
    "mv": Kernel(
        "MxK",
        lambda draw, sizes, arguments: [draw.main(*sizes), draw.other(sizes[1])],
        lambda a, b: (a @ b.reshape(-1, 1)).reshape(-1),
        {**usual("mv"), **_MATMUL},
        exact="integers",
    ),
    "dot": Kernel(
        "K",
        lambda draw, sizes, arguments: [draw.main(*sizes), draw.other(*sizes)],
        lambda a, b: (a.reshape(1, -1) @ b.reshape(-1, 1)).reshape(),
        {**usual("dot", "torch.inner"), **_MATMUL},
        exact="integers",
    ),
    "outer": Kernel(
        "MxN",
        lambda draw, sizes, arguments: [draw.main(sizes[0]), draw.other(sizes[1])],
        lambda a, b: a.reshape(-1, 1) * b,
        usual("outer"),
        exact="integers",
        fused="never",
    ),
    "tensordot": Kernel(
        "MxKxLxN",
        lambda draw, sizes, arguments: [draw.main(*sizes[:3]), draw.other(*sizes[1:])],
        lambda a, b: (
            a.reshape(a.shape[0], math.prod(a.shape[1:])) @ b.reshape(math.prod(a.shape[1:]), b.shape[-1])
        ),
        {**named("torch.tensordot"), "torch.einsum": lambda torch, a, b: torch.einsum("ikl,klj->ij", a, b)},
        exact="integers",
    ),
    "addmm": Kernel(
        "MxKxN",
        _with_addend,
        _fused,
        usual("addmm", "Tensor.addmm_"),
        exact="integers",
        fused="never",
        narrow=(0,),
    ),
    "baddbmm": Kernel(
        "BxMxKxN",
        _with_addend,
        _fused,
        usual("baddbmm", "Tensor.baddbmm_"),
        exact="integers",
        fused="never",
        narrow=(0,),
    ),
    "linear": Kernel(
        "...xKxN",
        _linear_operands,
        _linear,
        {
            **named("F.linear"),
            "nn.Linear": lambda torch, x, w, b: with_parameters(torch.nn.Linear(1, 1), weight=w, bias=b)(x),
        },
        exact="integers",
        options=("bias",),
    ),
    "int8_matmul": Kernel(
        "MxKxN",
        _int8_factors,
        lambda a, b: a @ b,
        named("torch._int_mm"),
        exact="always",
        differentiable=0,
        options=("bits",),
        result=lambda precision, arguments: "int32",
    ),
    "fp8_matmul": Kernel(
        "MxKxN",
        _factors,
        _scaled,
        {"torch._scaled_mm": _scaled_mm},
        exact="integers",
        differentiable=0,
        result=lambda precision, arguments: "fp32",
    ),
}
