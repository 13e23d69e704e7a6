"""Which kernels a workload calls, and in which ways. Nothing is checked."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from typing import Any

import torch

from .calls import Call, kernel_of, tensors_in
from .layers import in_backward
from .operands import dtype_of, is_plain
from .precision import precision_of

_BROADCASTS = re.compile(
    r"add\w*m[mv]|addr|attention|masked_|copy|index_put|where|_loss$"
)  # besides the pointwise


def _layout(tensor: Any) -> str:
    if not is_plain(tensor):
        return "strided"
    if not tensor.numel():
        return "empty"
    # Not `is_contiguous`: that overlooks the stride of an axis of one, from which kernels guess the order.
    if all(stride == math.prod(tensor.shape[axis + 1 :]) for axis, stride in enumerate(tensor.stride())):
        return "contiguous"
    repeats = any(size > 1 and not stride for size, stride in zip(tensor.shape, tensor.stride()))
    return "broadcast" if repeats else "strided"


def _broadcasts(kernel: str, call: Call) -> bool:
    """Whether torch itself expands an operand, as it does the bias in `x + bias`."""
    if not (_BROADCASTS.search(kernel) or getattr(torch.Tag, "pointwise", None) in call.operator.tags):
        return False
    shapes = {tuple(tensor.shape) for tensor in call.tensors if is_plain(tensor)}
    numbers = (own for own, value in call.arguments if isinstance(value, (int, float)) and not own.keyword)
    return len(shapes) > 1 or any(own.holds_data for own in numbers)


def _of_convolution(kernel: str, call: Call) -> str:
    """Its groups and the width of its filter are the model's own, whatever the samples."""
    arguments = {parameter.name: value for parameter, value in call.arguments}
    if arguments.get("groups", 1) == 1 or "weight" not in arguments:
        return kernel
    return f"grouped_narrow_{kernel}" if arguments["weight"].shape[-1] == 1 else f"grouped_{kernel}"


class Survey:
    def __init__(self) -> None:
        self.ways: set[tuple[str, str, str]] = set()  # kernel, dtype, and the layout of an operand
        self.precisions: set[str] = set()
        self.gradients = False

    def __call__(self, call: Call, run: Callable[[], Any]) -> Any:
        kernel, given = kernel_of(call.operator), call.tensors
        layouts = set(map(_layout, given)) or {"contiguous"}
        if _broadcasts(kernel, call):
            layouts.add("broadcast")
        result = run()
        tensors = [*given, *tensors_in(result)]
        dtypes = set(map(dtype_of, tensors))
        device = next((tensor.device.type for tensor in tensors if tensor.device.type != "cpu"), "cpu")
        precision = precision_of(kernel, dtypes, device).name
        self.precisions.add(precision)
        if precision == "bf16":  # also fp32 with narrowed factors
            dtypes.add("bfloat16")
        name = _of_convolution(kernel, call) if "convolution" in kernel else kernel
        self.ways.update((name, dtype, layout) for dtype in dtypes for layout in layouts)
        self.gradients = self.gradients or in_backward()
        return result
