"""Moves a model's linear layers onto torch's own INT8 and INT4 kernels."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from torch.nn.functional import pad

from ...portable.output_errors import errors, scales
from .outputs import on_host

GROUP = 32  # INT4 weights that share a scale
TILE = 128  # sizes are padded with zeros to what every kernel takes
CHECKED_ROWS = 32


def _padded(matrix: Any, rows: int, columns: int) -> Any:
    return pad(matrix, (0, -matrix.shape[1] % columns, 0, -matrix.shape[0] % rows))


def _symmetric(matrix: Any) -> tuple[Any, Any]:
    step = matrix.abs().amax(1, keepdim=True).clamp_min(1e-30) / 127
    return (matrix / step).round().to(torch.int8), step


class Int8Weights:
    """Weights scaled by output channel, activations by row, and an exact integer product."""

    def __init__(self, weight: Any) -> None:
        self.levels, self.step = _symmetric(_padded(weight, 32, 32))

    def __call__(self, x: Any) -> Any:
        levels, step = _symmetric(_padded(x, 32, 32))
        return torch._int_mm(levels, self.levels.t()).float() * step * self.step.t()

    def operands(self, x: Any) -> tuple[Any, Any]:
        levels, step = _symmetric(_padded(x, 1, 32))
        return levels * step, self.levels * self.step


class Int4Weights:
    """Weights in groups with a scale and an offset, and bf16 activations."""

    def __init__(self, weight: Any) -> None:
        groups = _padded(weight, 32, TILE).unflatten(1, (-1, GROUP))
        low, high = groups.amin(2, keepdim=True), groups.amax(2, keepdim=True)
        self.step = ((high - low) / 15).clamp_min(1e-30).bfloat16()
        self.middle = (low + 8 * self.step.float()).bfloat16()
        self.levels = (((groups - self.middle) / self.step).round() + 8).clamp(0, 15).to(torch.uint8)
        self.scales = torch.cat([self.step, self.middle], 2).transpose(0, 1).contiguous()
        flat = self.levels.flatten(1)
        if weight.device.type == "cpu":
            self.packed = torch._convert_weight_to_int4pack_for_cpu(flat.int(), 2)
            self.product = torch._weight_int4pack_mm_for_cpu
        else:
            self.packed = torch._convert_weight_to_int4pack((flat[:, ::2] << 4) | flat[:, 1::2], 2)
            self.product = torch._weight_int4pack_mm

    def __call__(self, x: Any) -> Any:
        return self.product(_padded(x, 1, TILE).bfloat16().contiguous(), self.packed, GROUP, self.scales)

    def operands(self, x: Any) -> tuple[Any, Any]:
        return _padded(x, 1, TILE).bfloat16(), ((self.levels.float() - 8) * self.step + self.middle).flatten(
            1
        )


class QuantisedLayers:
    """Rounding the weights hides small faults, so each kernel's first result is checked apart."""

    def __init__(self, model: Any, mode: str) -> None:
        self.errors: dict[str, float] = {}  # for each layer that ran
        for name, module in model.named_modules():
            transposed = type(module).__name__ == "Conv1D" and hasattr(module, "nf")  # GPT-2's linear layer
            if transposed or type(module) is torch.nn.Linear:
                weight = module.weight.detach().float()
                weight = weight.t().contiguous() if transposed else weight
                kernel = Int8Weights(weight) if mode == "int8" else Int4Weights(weight)
                module.forward = self._forward(name, kernel, len(weight), module.bias)

    def _forward(self, name: str, kernel: Any, width: int, bias: Any) -> Any:
        def forward(input: Any) -> Any:
            x = input.reshape(-1, input.shape[-1]).float()
            y = kernel(x)[: len(x), :width].to(input.dtype)
            if name not in self.errors and len(x):
                # Rows from first to last, since kernels go wrong in their last tile.
                chosen = np.unique(np.linspace(0, len(x) - 1, CHECKED_ROWS).astype(int)).tolist()
                left, right = (on_host(part).astype(np.float64) for part in kernel.operands(x[chosen]))
                exact = np.einsum("ik,jk->ij", left, right[:width])
                # A sum's rounding goes with the size of its terms, however far they cancel.
                terms = np.sqrt(np.einsum("ik,jk->ij", left**2, right[:width] ** 2))
                scale = np.maximum(scales(exact), scales(terms))
                self.errors[name] = float(errors(on_host(y[chosen]), exact, scale).max())
            y = y.reshape(*input.shape[:-1], width)
            return y if bias is None else y + bias

        return forward

    def report(self) -> dict[str, Any]:
        worst = max(self.errors, key=self.errors.__getitem__, default=None)
        return {
            "applied": len(self.errors),
            "kernel_layer": worst,
            "kernel_error": self.errors.get(worst or ""),
        }
