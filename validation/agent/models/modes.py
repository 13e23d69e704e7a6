"""The ways to run a model, each with evidence that it really applied."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any

from ...portable.errors import NotMeasuredError
from ..entry import needs
from .data import Batch
from .source_base import PythonModel, is_module

DTYPES = {"fp32": "float32", "bf16": "bfloat16", "fp16": "float16"}
Evidence = Callable[[Batch], dict[str, Any]]  # holds `applied`: how often the mode took effect


def dtype_of(mode: str) -> Any:
    return getattr(needs("torch"), DTYPES[mode])


def source_in(source: dict[str, Any], mode: str) -> dict[str, Any]:
    """A Hugging Face folder is loaded in its precision: transformers knows what must stay in 32 bits."""
    return {**source, "precision": DTYPES[mode]} if "huggingface" in source and mode in DTYPES else source


def cast(module: Any, dtype: Any) -> None:
    """Less the frequencies of rotary embeddings, which transformers keeps in 32 bits in any precision."""
    kept = [
        (own, name, buffer)
        for own in module.modules()
        if type(own).__module__.startswith("transformers")
        for name, buffer in own.named_buffers(recurse=False)
        if name.endswith("inv_freq")
    ]
    module.to(dtype)
    for own, name, buffer in kept:
        setattr(own, name, buffer)


def apply(model: Any, mode: str) -> Evidence:
    if mode == "as-loaded":
        return lambda batch: {"applied": 1}
    if not isinstance(model, PythonModel):
        raise NotMeasuredError(f"This model cannot be set to {mode}. Load it so instead.")
    if mode == "compile":
        return _compile(model)
    if mode.startswith("autocast-"):
        dtype = model.autocast = dtype_of(mode.partition("-")[2])
        # Where autocast lacks a precision it warns, and runs in fp32.
        return lambda batch: {"applied": int(dtype in model.watched(batch).precisions)}
    if not is_module(model.model):
        raise NotMeasuredError(
            f"Mode {mode} needs an entry point that returns a torch.nn.Module. "
            "Return the module, or use the mode as-loaded."
        )
    if mode in DTYPES:
        model.dtype = dtype_of(mode)
        if not model.loaded_as_asked:
            cast(model.model, model.dtype)
        return lambda batch: {"applied": sum(p.dtype == model.dtype for p in model.model.parameters())}
    from .quantised import QuantisedLayers

    quantised = QuantisedLayers(model.model, mode)
    return lambda batch: quantised.report()


def _compile(model: PythonModel) -> Evidence:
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
    model.call = needs("torch").compile(lambda *args, **kwargs: model.model(*args, **kwargs), backend=backend)

    def evidence(batch: Batch) -> dict[str, Any]:
        model.call = model.model  # the device is proved on the uncompiled model
        return calls

    return evidence
