"""OQ measurements of a whole model: parity, batch-size invariance and the compute split."""

from __future__ import annotations

import contextlib
import copy
import functools
import importlib.util
from typing import Any

import numpy as np

from ...portable import recipes
from ...portable.errors import NotMeasuredError
from ...portable.output_errors import errors, scales
from .. import remarks
from ..context import Context
from . import flags, modes, sources
from .comparison import ReferenceComparer
from .data import Samples, load_samples
from .onnx_model import CPU, OnnxModel
from .passes import decided, one_pass
from .recording import Recording
from .source_base import PythonModel, outputs_of

Data = dict[str, Any]


def _in_fp32() -> Any:
    if not importlib.util.find_spec("torch"):
        return contextlib.nullcontext()
    from ..kernels.flags import precision_flags

    return precision_flags("fp32")


def _precision(model: Data, mode: str = "") -> Any:
    """A user's model runs as its entry point leaves the flags, unless the mode is fp32 by name."""
    return _in_fp32() if "builtin" in model or mode == "fp32" else contextlib.nullcontext()


def _flags(model: Data) -> Data:
    """ONNX Runtime follows its providers' options, which are in its proof."""
    return {} if "onnx" in model else flags.current()


def _load(context: Context, source: Data, samples: Samples) -> Any:
    if "entry" in source and importlib.util.find_spec("torch"):
        # The model is loaded more than once, and must come out the same.
        importlib.import_module("torch").manual_seed(0)
    return sources.load(context, source, samples)


def _worst(output: Any, reference: Any) -> Data:
    relative = errors(output, reference, scales(reference))
    return {
        "samples": len(relative),
        "worst_error": float(relative.max()),
        "worst_sample": int(relative.argmax()),
        "not_finite": int((~np.isfinite(output)).reshape(len(output), -1).any(1).sum()),
    }


def _usable(reference: Any) -> Any:
    if not np.any(reference):
        raise NotMeasuredError("The reference outputs are all zero, and so show nothing. Use other samples.")
    return reference


@functools.cache
def _exact(name: str, samples: int) -> Data:
    return recipes.forward(name, recipes.inputs(name, samples))


def _full_precision(context: Context, source: Data, samples: Samples) -> Any:
    if "onnx" in source:
        return OnnxModel(context, source["onnx"], [CPU], optimised=False)
    model = _load(context, source, samples)
    if isinstance(model, PythonModel) and str(model.dtype) in ("torch.bfloat16", "torch.float16"):
        model = copy.copy(model)
        model.model = model.call = copy.deepcopy(model.model).float()
        model.dtype = importlib.import_module("torch").float32
    return model


def _reference(context: Context, source: Data, samples: Samples, size: int) -> Any:
    if samples.reference is not None:
        return samples.reference
    model = _full_precision(context, source, samples)
    with _in_fp32():
        return outputs_of(model, samples, size)


def _locate(
    context: Context, model: Data, source: Data, mode: str, samples: Samples, batch: Any, row: int
) -> Any:
    """From a run of its own: watching layers stops the fusions that the verdict must cover."""
    from . import layers

    reference = _full_precision(context, source, samples)
    with _in_fp32():
        expected = layers.capture(reference, batch, row)
    del reference
    loaded = _load(context, modes.source_in(model, mode), samples)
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
    loaded = _load(context, modes.source_in(model, mode), samples)
    first = samples.batch(0, batch_size)
    with _precision(model, mode):
        evidence = modes.apply(loaded, mode)
        observed = _worst(outputs_of(loaded, samples, batch_size), reference)
        observed |= {**evidence(first), **loaded.proof(first), "flags": _flags(model), "layers": []}
        if exact and mode != "compile":
            from . import layers

            observed["layers"] = layers.compare(layers.capture(loaded, samples.inputs), exact)
    del loaded, evidence
    observed["reference_not_finite"] = not np.isfinite(reference).all()
    if observed["worst_error"] > locate_above and not observed["layers"]:
        row = observed["worst_sample"] % batch_size
        batch = samples.batch(observed["worst_sample"] - row, batch_size)
        try:
            observed["layers"] = _locate(context, model, source, mode, samples, batch, row)
        except Exception as cause:  # the failure stands, whether or not it can be located
            observed["not_located"] = remarks.raised(cause)
            context.tell({"aside": f"Looking for the layer raised {remarks.in_full(cause)}"})
    return observed


def _first_numbers(recording: Recording) -> Any:
    return np.concatenate([table[:, : recording.lead] for table in recording.tables()])


def _apart(batched: Recording, alone: Recording, allowance: Data | None) -> Data:
    """By a workload's own `allowance`, or else by each sample's norm. Text must be the same either way."""
    rows = np.arange(len(alone))
    limits = allowance or {"tolerance": np.inf, "rounding": 0}
    differences = ReferenceComparer(alone, **limits).differences(batched, rows, rows)
    other = np.flatnonzero(differences.changed & (differences.relative <= limits["tolerance"]))
    if allowance is None and alone.lead and alone.width and alone.width == batched.width:
        worst = _worst(_first_numbers(batched), _usable(_first_numbers(alone)))
    else:
        worst = {
            "worst_error": float(differences.relative.max()),
            "worst_sample": int(differences.relative.argmax()),
        }
        worst |= {"samples": len(rows), "not_finite": len(batched.not_finite())}
    return {**worst, "other_answers": other[:100].tolist()}


def invariance(
    context: Context,
    model: Data,
    data: Data,
    batch_sizes: list[int],
    most: int | None = None,
    allowance: Data | None = None,
) -> Data:
    samples = load_samples(context, data, stored=True)
    if (count := min(len(samples), most or len(samples))) < max(batch_sizes):
        raise NotMeasuredError(f"{count} samples cannot fill a batch of {max(batch_sizes)}. Add more.")
    loaded = _load(context, model, samples)
    with _precision(model):
        alone = one_pass(context, loaded, samples, 1, range(count))
        if allowance:
            decided(alone, loaded)
        sizes = {
            str(size): _apart(
                one_pass(context, loaded, samples, size, range(count), share=0), alone, allowance
            )
            for size in batch_sizes
        }
        proof = loaded.proof(*(samples.batch(0, size) for size in (1, max(batch_sizes))))
        return {"sizes": sizes, **proof, "flags": _flags(model)}


def compute_split(context: Context, model: Data, data: Data, batch_size: int) -> Data:
    samples = load_samples(context, data)
    loaded = _load(context, model, samples)
    batch = samples.batch(0, batch_size)
    loaded.result(batch)  # what a model sets up on its first call is no part of its split
    return dict(loaded.split(batch))
