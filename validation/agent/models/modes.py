"""The ways to run a model, each with evidence that it really applied."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any

import torch

from ..context import NotMeasuredError
from .quantised import Quantised
from .running import Batch, TorchModel

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
Evidence = Callable[[Batch], dict[str, Any]]  # holds `applied`: how often the mode took effect


def cast(model: TorchModel, dtype: Any) -> None:
    model.model.to(dtype)
    model.dtype = dtype


def apply(model: Any, mode: str) -> Evidence:
    if mode == "as-loaded":
        return lambda batch: {"applied": 1}
    if mode == "compile":
        return _compile(model)
    if mode.startswith("autocast-"):
        dtype = model.autocast = DTYPES[mode.partition("-")[2]]
        # Where autocast lacks a precision it warns, and runs in fp32.
        return lambda batch: {"applied": int(dtype in model.watched(batch).precisions)}
    if not isinstance(model.model, torch.nn.Module):
        raise NotMeasuredError(f"Mode {mode} needs an entry point that returns a torch.nn.Module.")
    if mode in DTYPES:
        cast(model, DTYPES[mode])
        return lambda batch: {"applied": sum(p.dtype == DTYPES[mode] for p in model.model.parameters())}
    quantised = Quantised(model.model, mode)
    return lambda batch: quantised.report()


def _compile(model: TorchModel) -> Evidence:
    """A setting or a suppressed error can make torch.compile do nothing, so compiled calls are counted."""
    inductor = importlib.import_module("torch._dynamo.backends.registry").lookup_backend("inductor")
    calls = {"applied": 0}

    def backend(graph: Any, examples: Any) -> Any:
        compiled = inductor(graph, examples)

        def counted(*args: Any) -> Any:
            calls["applied"] += 1
            return compiled(*args)

        return counted

    # Through a function, since torch does not compile its own modules when handed one directly.
    model.call = torch.compile(lambda *args, **kwargs: model.model(*args, **kwargs), backend=backend)

    def evidence(batch: Batch) -> dict[str, Any]:
        model.call = model.model  # the device is proved on the uncompiled model
        return calls

    return evidence
