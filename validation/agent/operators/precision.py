"""The precision that torch's flags allow a call, at the moment when it is made."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import torch

from ..kernels.bounded import STORED_PARTS
from ..kernels.flags import read_flag
from ..kernels.formats import FORMATS
from ..kernels.problem import TF32_PRODUCT
from .operands import PRECISIONS

_PRODUCT = re.compile(r"mm(_|$)|mv$|dot$|attention")
_PARTS = {"complex128": "float64", "complex64": "float32", "complex32": "float16"}
_FACTORS = {"tf32": TF32_PRODUCT, "bf16": 2 * FORMATS["bf16"].unit}


@dataclass(frozen=True)
class Precision:
    name: str  # the coarsest that the call may compute in
    note: str = ""  # the flag that relaxes it, in words
    factor: float = 0  # the rounding of a product's factors
    stored_parts: int = 1
    accumulator: float = 0  # its unit roundoff, if that is coarser than fp32's


def _on_cuda(convolves: bool) -> str:
    """From torch 2.9 the older flags cannot always be read."""
    matmul, cudnn = torch.backends.cuda.matmul, torch.backends.cudnn
    if hasattr(cudnn, "conv"):
        tf32 = matmul.fp32_precision == "tf32" or (convolves and cudnn.conv.fp32_precision == "tf32")
    else:
        tf32 = matmul.allow_tf32 or (convolves and cudnn.allow_tf32)
    return "tf32" if tf32 else ""


def _on_cpu(convolves: bool) -> str:
    onednn: Any = torch.backends.mkldnn
    if hasattr(onednn, "matmul"):
        stated = {onednn.matmul.fp32_precision, onednn.conv.fp32_precision if convolves else ""}
        return next((name for name in ("bf16", "tf32") if name in stated), "")
    return "bf16" if torch.get_float32_matmul_precision() == "medium" else ""


def precision_of(operator: str, dtypes: Collection[str], device: str) -> Precision:
    dtypes = {_PARTS.get(dtype, dtype) for dtype in dtypes}
    name = next((PRECISIONS[dtype] for dtype in reversed(PRECISIONS) if dtype in dtypes), "")
    convolves = "convolution" in operator
    if not name:
        return Precision("integer" if dtypes else "torch's default")
    if not (convolves or _PRODUCT.search(operator)):
        return Precision(name)
    if name == "fp32" and (factors := (_on_cuda if device == "cuda" else _on_cpu)(convolves)):
        return Precision(factors, "fp32 with narrowed factors", _FACTORS[factors])
    matmul = torch.backends.cuda.matmul
    if device == "cuda" and name == "fp16" and read_flag(matmul, "allow_fp16_accumulation"):
        return Precision(name, "summed in 16 bits", accumulator=FORMATS[name].unit)
    if device == "cuda" and read_flag(matmul, f"allow_{name}_reduced_precision_reduction"):
        return Precision(name, "partial sums in 16 bits", stored_parts=STORED_PARTS)
    return Precision(name)
