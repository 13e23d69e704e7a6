"""A call as lines of Python, with drawn values in place of its operands."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import torch

from .calls import Call, Parameter, is_seed, variable
from .operands import dtype_of, span_of

ALIGNMENT = 64  # elements; an offset matters to a kernel only within this
SCALE = "{scale}"  # stands for what is done to the values of the first operand of floats


def _draw(tensor: Any, size: str, scaled: bool) -> str:
    """Of the real values it tells only whether any is negative, and a power of two below the indices."""
    if is_seed(tensor):
        return f"torch.zeros({size})"
    if tensor.dtype == torch.bool:
        return f"torch.rand({size}).lt(0.7)"
    if tensor.is_complex():
        return f"torch.randn({size}, dtype={tensor.dtype})"
    if not tensor.is_floating_point():
        largest = max(0, int(tensor.max())) if tensor.numel() else 0
        return f"torch.randint({1 << (largest + 1).bit_length() - 1}, {size})"
    draw = f"torch.randn({size})" if bool((tensor < 0).any()) else f"torch.rand({size}).add(0.5)"
    return draw + SCALE * scaled


def _tensor(tensor: Any, scaled: bool) -> str:
    shape, strides = list(tensor.shape), list(tensor.stride())
    offset = tensor.storage_offset() and (tensor.storage_offset() % ALIGNMENT or ALIGNMENT)
    usual = not offset and tensor.stride() == torch.empty(shape, device="meta").stride()
    line = _draw(tensor, str(shape if usual else [offset + span_of(tensor)]), scaled)
    if tensor.device.type != "cpu":
        line += f'.to("{tensor.device}", {tensor.dtype})'
    elif dtype_of(tensor) not in ("float32", "int64", "bool"):
        line += f".to({tensor.dtype})"
    return line if usual else f"{line}.as_strided({shape}, {strides}, {offset})"


def _described(tensor: Any) -> str:
    strides = "" if tensor.is_contiguous() else f" with strides {list(tensor.stride())}"
    return f"{dtype_of(tensor)}{list(tensor.shape)}{strides}"


@dataclass(frozen=True)
class DrawnCall:
    operator: str
    operands: list[str]  # their types, shapes and strides
    draws: list[str]
    call: str

    @classmethod
    def like(cls, call: Call) -> DrawnCall:
        operands: list[str] = []
        draws: list[str] = []

        def written(parameter: Parameter, value: Any, number: int | None = None) -> str:
            if isinstance(value, (list, tuple)):
                return f"[{', '.join(written(parameter, item, place) for place, item in enumerate(value))}]"
            if isinstance(value, torch.Tensor):
                name = variable(parameter, number)
                operands.append(_described(value))
                draws.append(f"{name} = {_tensor(value, not any(SCALE in line for line in draws))}")
                return name
            if parameter.holds_data and isinstance(value, (int, float)) and value not in (0, 1):
                return "3" if isinstance(value, int) else "0.3"
            if isinstance(value, float) and value - value != 0:
                return f'float("{value}")'
            return f'"{value}"' if isinstance(value, torch.device) else repr(value)

        words = [
            (f"{parameter.name}=" if parameter.keyword else "") + written(parameter, value)
            for parameter, value in call.arguments
            if not parameter.keyword or isinstance(value, torch.Tensor) or value != parameter.default
        ]
        operator = str(call.operator)
        return cls(operator, operands, draws, f"y = torch.ops.{operator}({', '.join(words)})")

    def set_up(self, scale: str) -> list[str]:
        return ["import torch", "torch.manual_seed(0)", *(line.replace(SCALE, scale) for line in self.draws)]
