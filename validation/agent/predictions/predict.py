"""A classifier's or a regressor's answers. Without `export`, no sample's ID or cluster is named."""

from __future__ import annotations

import contextlib
import hashlib
from typing import Any

import numpy as np

from ..context import Context, NotMeasuredError
from ..kernels.flags import precision_flags
from ..models import modes, sources
from ..models.data import USUAL, load_samples
from ..models.running import outputs_of
from ..workload import array_names, load_arrays
from .factors import proved, recorded
from .packing import coded, pack

Data = dict[str, Any]


def _column(context: Context, file: str, name: str, count: int) -> Any:
    [array] = load_arrays(context, file, name)
    if array.size != count or array.dtype.kind not in "biufUS":
        raise NotMeasuredError(f"'{name}' in {file} has shape {array.shape}. Save one value a sample.")
    return array.reshape(-1)


def _named(indices: Any, names: list[str]) -> Data:
    """A class is its number, or the protocol's name at that position. NaN is no class."""
    found = coded(indices.astype(np.float64) if indices.dtype.kind == "b" else indices)
    if indices.dtype.kind in "biuf":
        known = {float(at): name for at, name in enumerate(names)}
        found["values"] = [known.get(float(v), v.removesuffix(".0")) for v in found["values"]]
    return found


def _classes(output: Any, threshold: float | None) -> Any:
    if output.shape[1] > 1:
        if threshold is not None:
            raise NotMeasuredError(f"The model gives {output.shape[1]} scores a sample. Remove `threshold`.")
        # A class may be masked with minus infinity; the best score must be a number.
        return np.where(np.isfinite(output.max(1)), output.argmax(1), np.nan)
    finite = np.isfinite(output[:, 0])
    if threshold is None and (output[finite, 0] % 1 != 0).any():
        raise NotMeasuredError("The model gives one score a sample. Add `threshold`, or `tolerance`.")
    return np.where(finite, output[:, 0] if threshold is None else output[:, 0] >= threshold, np.nan)


def _scores(output: Any, index: int) -> Any:
    if index >= max(output.shape[1], 2):
        raise NotMeasuredError(f"The model gives no score for class {index}. Correct `classes`.")
    if output.shape[1] == 1:
        return output[:, 0] * (1 if index else -1)
    with np.errstate(all="ignore"):
        if (output >= 0).all() and np.allclose(output.sum(1), 1, atol=0.02):
            return output[:, index]
        # Log-odds order the samples as the softmax does, and do not round to 0 or 1.
        return output[:, index] - np.logaddexp.reduce(np.delete(output, index, 1), 1)


def _digests(arrays: list[Any], labels: Any) -> list[str]:
    """What each class's samples are, so that two runs can tell whether they are paired."""
    codes = np.unique(labels, return_inverse=True)[1]
    return [
        hashlib.sha256(b"".join(array[codes == code].tobytes() for array in arrays)).hexdigest()[:32]
        for code in range(codes.max() + 1)
    ]


def _run(
    context: Context, model: Data, file: str, samples: Any, precision: str, size: int
) -> tuple[Any, Data]:
    loaded = sources.load(context, model)
    facts, first = recorded(context, model, file, precision, size), samples.batch(0, size)
    with precision_flags(precision) if precision in ("fp32", "tf32") else contextlib.nullcontext():
        evidence = modes.apply(loaded, "fp32" if precision == "tf32" else precision)
        output = outputs_of(loaded, samples, size)
        if not evidence(first)["applied"]:
            raise NotMeasuredError(f"{precision} took no effect on this model. Use another precision.")
        proof = loaded.proof(first)["ran_on"]
    if precision == "tf32" and context.device == "cpu":
        raise NotMeasuredError("A CPU has no tf32. Use another precision.")
    return output.reshape(len(output), -1).astype(np.float64), proved(facts, proof)


def measure(
    context: Context,
    model: Data,
    data: str,
    precision: str,
    batch_size: int,
    plan: Data,
    export: bool = False,
) -> Data:
    samples = load_samples(context, {"file": data, "inputs": plan["inputs"]})
    count, present = len(samples), array_names(context, data)
    usual = next((name for name in (*USUAL["labels"], "label") if name in present), "labels")
    labels = _column(context, data, plan["label"] or usual, count)
    conditions = {name: coded(_column(context, data, name, count)) for name in plan["by"]}
    clusters = coded(_column(context, data, plan["cluster"], count)) if plan["cluster"] else None
    ids = _column(context, data, plan["id"], count) if plan["id"] else None
    if ids is not None and len(np.unique(ids)) < count:
        raise NotMeasuredError(f"'{plan['id']}' in {data} has duplicate IDs. Give each sample its own.")
    output, found = _run(context, model, data, samples, precision, batch_size)
    identity = list(samples.inputs.values()) if ids is None else [ids]
    if plan["numeric"]:
        if output.shape[1] != 1 or labels.dtype.kind not in "iuf":
            raise NotMeasuredError("`tolerance` needs one output and one numeric label a sample.")
        found |= {"truth": pack(labels * 1.0), "output": pack(output[:, 0])}
        found["digests"] = _digests([*identity, labels], np.zeros(count))
    else:
        found["label"] = _named(labels, plan["names"])
        found["prediction"] = _named(_classes(output, plan["threshold"]), plan["names"])
        found["scores"] = {
            name: pack(_scores(output, at).astype("f4")) for name, at in plan["scores"].items()
        }
        found["digests"] = _digests(identity, labels)
    if export:
        found["id"] = coded(np.arange(count) if ids is None else ids)
    elif clusters:
        clusters["values"] = [str(number) for number in range(len(clusters["values"]))]
    return {**found, "conditions": conditions, "cluster": clusters}
