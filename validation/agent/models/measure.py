"""OQ measurements of a whole model: parity, batch-size invariance and the compute split."""

from __future__ import annotations

import contextlib
import copy
import functools
from typing import Any

import numpy as np
import torch

from ..context import Context, NotMeasuredError
from ..kernels.flags import precision_flags
from . import flags, layers, modes, recipes, sources
from .data import Samples, errors, load_samples, scales
from .onnx_model import CPU, OnnxModel
from .running import TorchModel, outputs_of

Data = dict[str, Any]


def _precision(model: Data, mode: str = "") -> Any:
    """A user's model runs as its entry point leaves the flags, unless the mode is fp32 by name."""
    return precision_flags("fp32") if "builtin" in model or mode == "fp32" else contextlib.nullcontext()


def _load(context: Context, source: Data) -> Any:
    if "builtin" not in source:
        torch.manual_seed(0)  # the model is loaded more than once, and must come out the same
    return sources.load(context, source)


def _worst(output: Any, reference: Any) -> Data:
    found = errors(output, reference, scales(reference))
    return {
        "samples": len(found),
        "worst_error": float(found.max()),
        "worst_sample": int(found.argmax()),
        "not_finite": int((~np.isfinite(output)).reshape(len(output), -1).any(1).sum()),
    }


def _usable(reference: Any) -> Any:
    if not np.any(reference):
        raise NotMeasuredError("The reference outputs are all zero, and so show nothing. Use other samples.")
    return reference


@functools.cache
def _exact(name: str, samples: int) -> Data:
    return recipes.forward(name, recipes.inputs(name, samples))


def _full_precision(context: Context, source: Data) -> Any:
    if "onnx" in source:
        return OnnxModel(context, source["onnx"], [CPU], optimised=False)
    model = _load(context, source)
    if model.dtype in (torch.bfloat16, torch.float16):
        model = TorchModel(copy.deepcopy(model.model).float(), context.device)
    return model


def _reference(context: Context, source: Data, samples: Samples, size: int) -> Any:
    if samples.reference is not None:
        return samples.reference
    model = _full_precision(context, source)
    with precision_flags("fp32"):
        return outputs_of(model, samples, size)


def _locate(context: Context, model: Data, source: Data, mode: str, batch: Data, row: int) -> Any:
    """From a run of its own: watching layers stops the fusions that the verdict must cover."""
    reference = _full_precision(context, source)
    with precision_flags("fp32"):
        expected = layers.capture(reference, batch, row)
    del reference
    loaded = _load(context, model)
    with _precision(model, mode):
        modes.apply(loaded, mode)
        return layers.compare(layers.capture(loaded, batch, row), expected)


def parity(
    context: Context,
    model: Data,
    data: Data,
    mode: str,
    batch_size: int,
    reference_model: Data | None,
    locate_above: float,
) -> Data:
    samples = load_samples(context, data)
    source = reference_model or model
    exact = _exact(model["builtin"], len(samples)) if "builtin" in model else None
    reference = exact["head"] if exact else _usable(_reference(context, source, samples, batch_size))
    loaded = _load(context, model)
    first = samples.batch(0, batch_size)
    with _precision(model, mode):
        evidence = modes.apply(loaded, mode)
        found = _worst(outputs_of(loaded, samples, batch_size), reference)
        found |= {**evidence(first), **loaded.proof(first), "flags": flags.current(), "layers": []}
        if exact and mode != "compile":
            found["layers"] = layers.compare(layers.capture(loaded, samples.inputs), exact)
    del loaded, evidence
    found["reference_not_finite"] = not np.isfinite(reference).all()
    if found["worst_error"] > locate_above and not found["layers"]:
        row = found["worst_sample"] % batch_size
        batch = samples.batch(found["worst_sample"] - row, batch_size)
        try:
            found["layers"] = _locate(context, model, source, mode, batch, row)
        except Exception as cause:  # the failure stands, whether or not it can be located
            found["not_located"] = f"{type(cause).__name__}: {cause}".splitlines()[0][:200]
    return found


def invariance(context: Context, model: Data, data: Data, batch_sizes: list[int]) -> Data:
    samples = load_samples(context, data)
    if len(samples) < max(batch_sizes):
        raise NotMeasuredError(f"{len(samples)} samples cannot fill a batch of {max(batch_sizes)}. Add more.")
    loaded = _load(context, model)
    with _precision(model):
        alone = _usable(outputs_of(loaded, samples, 1))
        sizes = {str(size): _worst(outputs_of(loaded, samples, size), alone) for size in batch_sizes}
        proof = loaded.proof(*(samples.batch(0, size) for size in (1, max(batch_sizes))))
        return {"sizes": sizes, **proof, "flags": flags.current()}


def compute_split(context: Context, model: Data, data: Data, batch_size: int) -> Data:
    samples = load_samples(context, data)
    loaded = _load(context, model)
    batch = samples.batch(0, batch_size)
    loaded(batch)  # what a model sets up on its first call is no part of its split
    return dict(loaded.split(batch))
