"""How far outputs are from a reference, by each sample's norm. Free of torch."""

from __future__ import annotations

from typing import Any

import numpy as np

from .errors import FaultError, NotMeasuredError


def as_rows(output: Any, count: int) -> Any:
    """The output with one row a sample, also where the model squeezed a batch of one."""
    if output.size and output.ndim and len(output) == count:
        return output
    if output.size and count == 1:
        return output[None]
    raise FaultError(f"For {count} samples the output has shape {output.shape}. Return one row a sample.")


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
        relative = row_norms(output.reshape(reference.shape).astype(np.float64) - reference) / scale
    return np.where(np.isfinite(relative), relative, np.inf)
