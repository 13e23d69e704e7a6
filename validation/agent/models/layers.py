"""Each layer's output, to find where a model first leaves its reference."""

from __future__ import annotations

import functools
from collections import Counter
from typing import Any

import numpy as np
import torch

from ...portable.output_errors import errors, scales
from .data import Batch, size_of
from .outputs import first_part, on_host
from .source_base import PythonModel

MASKED = 1e30  # attention masks hold a format's lowest number, which differs between formats


def capture(model: Any, batch: Batch, row: int | None = None) -> dict[str, Any]:
    """Outputs in the order in which they were finished: all samples, or one row of the batch."""
    if not isinstance(model, PythonModel) or not isinstance(model.model, torch.nn.Module):
        return {}
    count = size_of(batch)
    kept: list[tuple[str, Any]] = []

    def keep(name: str, module: Any, given: Any, result: Any) -> None:
        output = first_part(result)
        if isinstance(output, torch.Tensor) and output.is_floating_point() and output.ndim and output.numel():
            part = output[row : row + 1] if row is not None and len(output) == count else output
            kept.append((name, part.clone()))  # a later layer may overwrite it

    if isinstance(model.model, torch.fx.GraphModule) and model.call is model.model:
        _interpret(model, batch, keep)
    else:
        modules = [
            (n, m) for n, m in model.model.named_modules() if n and not isinstance(m, torch.jit.ScriptModule)
        ]
        hooks = [module.register_forward_hook(functools.partial(keep, name)) for name, module in modules]
        try:
            model.forward(batch)
        finally:
            for hook in hooks:
                hook.remove()
    calls: Counter[str] = Counter()
    by_layer = {}
    for name, output in kept:
        calls[name] += 1
        by_layer[name if calls[name] == 1 else f"{name} (call {calls[name]})"] = on_host(output)
    return by_layer


def _interpret(model: PythonModel, batch: Batch, keep: Any) -> None:
    """An exported program has nodes in place of modules."""

    def run_node(node: Any) -> Any:
        result = torch.fx.Interpreter.run_node(interpreter, node)
        if node.op == "call_function":
            keep(node.name, None, None, result)
        return result

    interpreter = torch.fx.Interpreter(model.model)
    interpreter.run_node = run_node
    names = [node.target for node in model.model.graph.nodes if node.op == "placeholder"]
    model.call = lambda *args, **kwargs: interpreter.run(*args, *(kwargs[n] for n in names if n in kwargs))
    try:
        model.forward(batch)
    finally:
        model.call = model.model


def compare(outputs: dict[str, Any], reference: dict[str, Any]) -> list[tuple[str, float]]:
    """The largest relative error of each layer that both have, in the same shape."""
    compared = []
    for name, output in outputs.items():
        if name in reference and reference[name].shape == output.shape:
            real = np.abs(reference[name]) < MASKED
            exact = np.where(real, reference[name], 0)
            compared.append((name, float(errors(np.where(real, output, 0), exact, scales(exact)).max())))
    return compared
