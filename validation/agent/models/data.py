"""A model's samples, with their labels and reference outputs. Free of torch."""

from __future__ import annotations

import base64
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..context import Context, NotMeasuredError
from ..workload import array_names, load_arrays
from . import recipes

USUAL = {"inputs": ("inputs", "x", "X"), "labels": ("labels", "y", "Y"), "reference": ("reference",)}


@dataclass
class Samples:
    inputs: dict[str, Any]
    labels: Any = None
    reference: Any = None

    def __len__(self) -> int:
        return len(next(iter(self.inputs.values())))

    def batch(self, start: int, size: int) -> dict[str, Any]:
        return {name: array[start : start + size] for name, array in self.inputs.items()}


def pack(array: Any) -> str:
    return base64.b64encode(np.asarray(array, "<f4").tobytes()).decode()


def load_samples(context: Context, data: dict[str, Any]) -> Samples:
    """`data` names a file and its arrays, or a built-in model's inputs and the controller's reference."""
    if "builtin" in data:
        samples = Samples({"inputs": recipes.inputs(data["builtin"], data["samples"])})
        if "reference" in data:
            samples.reference = np.frombuffer(base64.b64decode(data["reference"]), "<f4").reshape(
                len(samples), -1
            )
            samples.labels = samples.reference.argmax(1)
        return samples
    file = data["file"]
    present = array_names(context, file)
    roles = {
        role: data[role] or _usual(file, role, present) for role in ("labels", "reference") if role in data
    }
    names = data["inputs"] or _input_names(file, present, list(roles.values()))
    wanted = [*names, *roles.values()]
    arrays = {name: _checked(file, name, a) for name, a in zip(wanted, load_arrays(context, file, *wanted))}
    if len({len(array) for array in arrays.values()}) > 1:
        sizes = ", ".join(f"{name} {len(array)}" for name, array in arrays.items())
        raise NotMeasuredError(f"The arrays of {file} differ in length: {sizes}. Give each one row a sample.")
    samples = Samples(
        {name: arrays[name] for name in names}, **{role: arrays[n] for role, n in roles.items()}
    )
    if samples.labels is not None:
        samples.labels = _classes(file, samples.labels)
    if samples.reference is not None and not np.isfinite(samples.reference).all():
        raise NotMeasuredError(f"The reference in {file} holds NaN or infinity. Compute it again.")
    return samples


def _usual(file: str, role: str, present: list[str]) -> str:
    for name in USUAL[role]:
        if name in present:
            return name
    raise NotMeasuredError(
        f"{file} has no array '{role}'; it has {', '.join(present)}. Name one in `{role}`."
    )


def _input_names(file: str, present: list[str], taken: list[str]) -> list[str]:
    others = [name for name in present if name not in (*taken, *USUAL["labels"], *USUAL["reference"])]
    return others if len(others) == 1 else [_usual(file, "inputs", present)]


def _checked(file: str, name: str, array: Any) -> Any:
    if array.dtype.kind not in "biuf" or array.ndim == 0 or array.size == 0:
        raise NotMeasuredError(f"'{name}' in {file} holds no rows of numbers. Save one row a sample.")
    return np.ascontiguousarray(array, array.dtype.newbyteorder("="))


def _classes(file: str, labels: Any) -> Any:
    if labels.size != len(labels) or not np.isfinite(labels).all() or (labels % 1 != 0).any():
        raise NotMeasuredError(f"The labels in {file} are not classes. Save one whole number a sample.")
    return labels.reshape(-1).astype(np.int64)


def as_rows(output: Any, count: int) -> Any:
    """The output with one row a sample, also where the model squeezed a batch of one."""
    if output.size and output.ndim and len(output) == count:
        return output
    if output.size and count == 1:
        return output[None]
    raise NotMeasuredError(
        f"For {count} samples the output has shape {output.shape}. Return one row a sample."
    )


def row_norms(array: Any) -> Any:
    return np.sqrt(np.square(array.reshape(len(array), -1), dtype=np.float64).sum(1))


def scales(reference: Any) -> Any:
    """What a sample's error is relative to: its reference's norm, or the median norm if that is larger."""
    norms = row_norms(reference)
    return np.maximum(norms, max(float(np.median(norms)), 1e-38))


def errors(output: Any, reference: Any, scale: Any) -> Any:
    """Each sample's relative error; infinite where the output is not finite."""
    if [size for size in output.shape if size != 1] != [size for size in reference.shape if size != 1]:
        raise NotMeasuredError(f"The output has shape {output.shape}, its reference {reference.shape}.")
    with np.errstate(all="ignore"):
        found = row_norms(output.reshape(reference.shape).astype(np.float64) - reference) / scale
    return np.where(np.isfinite(found), found, np.inf)
