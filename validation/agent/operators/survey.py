"""Which kernels a workload calls, and in which ways. Nothing is checked."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .calls import Call, kernel_of, tensors_in
from .layers import in_backward
from .operands import dtype_of, is_plain
from .precision import precision_of


def _layout(tensor: Any) -> str:
    if not is_plain(tensor):
        return "strided"
    if not tensor.numel():
        return "empty"
    if tensor.is_contiguous():
        # With one channel, or one pixel, it may pass for channels-last all the same.
        return "strided" if tensor.ndim > 2 and tensor.stride(1) == 1 < tensor.stride(-1) else "contiguous"
    repeats = any(size > 1 and not stride for size, stride in zip(tensor.shape, tensor.stride()))
    return "broadcast" if repeats else "strided"


def _of_convolution(kernel: str, call: Call) -> str:
    """Its groups and the width of its filter are the model's own, whatever the samples."""
    arguments = {parameter.name: value for parameter, value in call.arguments}
    if arguments.get("groups", 1) == 1:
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
        result = run()
        tensors = [*given, *tensors_in(result)]
        dtypes = set(map(dtype_of, tensors))
        name = _of_convolution(kernel, call) if kernel.startswith("convolution") else kernel
        self.ways.update((name, dtype, layout) for dtype in dtypes for layout in layouts)
        device = next((tensor.device.type for tensor in tensors if tensor.device.type != "cpu"), "cpu")
        self.precisions.add(precision_of(kernel, dtypes, device).name)
        self.gradients = self.gradients or in_backward()
        return result
