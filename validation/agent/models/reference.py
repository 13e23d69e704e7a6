"""Records a workload's reference outputs, and compares every later pass with them."""

from __future__ import annotations

import base64
import math
import sys
import tempfile
import time
from typing import Any

import numpy as np

from ..context import Context, FaultError, NotMeasuredError
from ..entry import is_own, own_modules
from ..performance.telemetry import peak_memory
from ..probes import libraries
from . import classes, sources
from .command import Command
from .comparing import Yardstick, compare
from .data import Files, Listed, Samples, load_samples
from .passes import decided, one_pass, tell_names
from .recording import Recording, read_recording
from .remarks import Heard
from .running import Source

Data = dict[str, Any]
FEW = 8  # samples that run alone
FIRST_CALL_S = 120  # of a command, on those few
FRACTION_BITS = {"bfloat16": 7, "float16": 10, "tf32": 10, "float32": 23, "float64": 52}
# These compute in single precision whatever they are given, and need not show it.
_SINGLE = ("onnxruntime", "tensorflow", "jax", "xgboost", "lightgbm", "catboost", "cv2", "openvino")


def _finite(context: Context, samples: Samples, recording: Recording) -> Recording:
    if len(rows := recording.not_finite()):
        tell_names(context, samples, rows.tolist(), "NaN or infinity")
        raise FaultError(
            f"{len(rows):,} of {len(samples):,} outputs are missing, NaN or infinite: {samples.place(rows)}."
        )
    recording.samples, recording.numbers_of_rows = samples.digests, samples.numbers(np.arange(len(samples)))
    return recording


def _labels(samples: Samples, data: Data) -> Any:
    return samples.label_column(data.get("labels")) if data.get("labels") or samples.usual("labels") else None


def _numbered(found: Data, samples: Samples) -> Data:
    return {
        key: samples.numbers(value).tolist() if key.endswith("rows") else value
        for key, value in found.items()
    }


def measure(
    context: Context, model: Data, data: Data, batch_size: int, reference: Data, first: str | None
) -> Data:
    samples, heard = load_samples(context, data, stored=True), Heard()
    distinct = len(np.unique(samples.digests))
    approved = read_recording(context.file(reference["file"]), reference["file"])
    with heard.listening():
        source = sources.load(context, model, samples)
        context.tell({"done": 0, "then": 1, "after_s": approved.about["seconds"]})
        now = one_pass(context, source, samples, batch_size, heard=heard)
    started = time.monotonic()
    _finite(context, samples, now)
    labels = _labels(samples, data) if approved.labels is not None else None
    decided(now, source, labels, approved.about["rule"])
    allowance = reference["tolerance"], reference["rounding"]
    found = compare(now, approved, *allowance)
    comparing_s = time.monotonic() - started
    if found["rows"]:
        tell_names(context, samples, found.get("flipped_rows") or found["rows"], "Outputs changed")
    earlier = compare(now, read_recording(context.file(first), first), *allowance) if first else None
    return {
        "reference": _numbered(found, samples),
        "first": earlier and _numbered(earlier, samples),
        "distinct": distinct,
        "unit": samples.unit,
        "warnings": list(heard.warnings),
        "seconds": now.seconds + comparing_s,
        **peak_memory(),
        **source.proof(samples.batch(0, batch_size)),
    }


def _are_classes(labels: Any, recording: Recording, source: Source) -> bool:
    """Labels may also be quantities, or answers in free text."""
    names = classes.coded_labels(labels)[1]
    if len(names) > classes.MAX_CLASSES or source.embeds or source.generates:
        return False
    if labels.dtype.kind == "f" and (labels[np.isfinite(labels)] % 1 != 0).any():
        return False
    return recording.lead > 1 or 2 * len(names) <= max(len(labels), 4)


def _classified(recording: Recording, source: Source, samples: Samples, labels: Any) -> Data:
    """Decides what the outputs are. Returns what the draft needs to know of the labels."""
    if labels is None or not _are_classes(labels, recording, source):
        decided(recording, source)
        return {"labelled": labels is not None}
    codes, names = classes.coded_labels(labels)
    if (codes == classes.NONE).any():
        place = samples.place(np.flatnonzero(codes == classes.NONE).tolist())
        raise NotMeasuredError(f"{samples.name} has no label at {place}. Label or remove those samples.")
    found: Data = {"labelled": True}
    numbered = all(map(classes.is_number, names)) and names != list(map(str, range(len(names))))
    if numbered and len(names) == recording.lead > 1 and not source.classes and not recording.stated.any():
        found["assumed"] = source.classes = names  # such as three scores for the labels 1, 2 and 3
    decided(recording, source, labels)
    if recording.decisions is None and len(names) == 2 and recording.lead == 1 and recording.width:
        scores = classes.leading(recording)
        found["threshold"] = source.threshold = 0.5 if ((scores >= 0) & (scores <= 1)).all() else 0.0
        decided(recording, source, labels)
    if recording.decisions is None:
        return found
    rows = samples.distinct(codes)
    wrong = (recording.decisions != recording.labels)[rows]
    counts = zip(names, np.bincount(codes[rows]).tolist(), np.bincount(codes[rows], wrong).tolist())
    found["classes"] = [[name, count, int(errors)] for name, count, errors in counts]
    rule, own = recording.about["rule"], {classes.class_key(name) for name in source.own_classes}
    by_name = rule["by"] == "text" or source.classes or own & set(map(classes.class_key, rule["classes"]))
    if not by_name and rule["classes"] == names != list(map(str, rule.get("numbers", range(len(names))))):
        found["assumed"] = names
    return found


def _precision(recording: Recording, source: Source, samples: Samples, narrow: bool) -> str:
    """The coarsest arithmetic that shows. Double precision is believed only if nothing speaks against it."""
    first = samples.batch(0, 1)
    seen = source.precisions(first) & FRACTION_BITS.keys()
    singles = not isinstance(samples, Listed) and any(
        a.dtype.itemsize < 8 for a in first.values() if a.dtype.kind == "f"
    )
    doubtful = singles or isinstance(samples, Files) or not source.in_process
    seen |= {"float32" if narrow or doubtful or any(name in sys.modules for name in _SINGLE) else "float64"}
    return min(seen, key=FRACTION_BITS.__getitem__)


def _rounding(recording: Recording) -> float:
    """The last digit's worth, if outputs were rounded to between three and eight decimals."""
    some = recording.numbers(next(recording.chunks()))
    some = np.unique(some[np.abs(some) < 1e15])
    for decimals in range(9):
        rounded = np.round(some, decimals)
        if (
            (rounded == some)
            | ((rounded.astype(np.float32) == some) & (np.abs(some) < 10.0 ** (6 - decimals)))
        ).all():
            # A few values, or a forest's votes, can be round by chance.
            finer = (np.abs(np.round(some, decimals - 1) - some) > 0.5 * 10.0**-decimals).sum()
            return float(f"1e-{decimals}") if decimals >= 3 and finer >= 10 else 0
    return 0


def _send(context: Context, recording: Recording, narrow: bool) -> None:
    with tempfile.TemporaryFile() as file:
        recording.save(file, narrow)
        file.seek(0)
        while chunk := file.read(1 << 22):
            context.tell({"chunk": base64.b64encode(chunk).decode()})


def _loads(context: Context, source: Source, samples: Samples) -> Data:
    from ..probes.loaded import owners_of

    at_start = context.modules_at_start  # what a .pth file loaded is no workload's
    if isinstance(source, Command):
        files = source.modules(samples.batch(0, FEW))
        own = [file for file in files if is_own(file, context.code_folders) and "/lib/python3" not in file]
        modules = {file: "" for file in files if file not in at_start}
        owners = owners_of(modules)
        foreign = [
            file
            for file in modules
            if "-packages/" in file and not file.startswith(tuple(filter(None, sys.path)))
        ]
        return {"packages": owners, "own": list(map(context.origin, own)), "foreign": foreign[-1:]}
    modules = {file: name for file, name in libraries.modules().items() if file not in at_start}
    owners = owners_of(modules, libraries.mapped()) if source.in_process else []
    return {"packages": owners, "own": list(map(context.origin, own_modules(context))), "foreign": []}


def _with_type(name: str, column: Any) -> str:
    """One odd cell makes a column of numbers text, which its user should hear."""
    return f"{name} as text" if isinstance(column, list) and isinstance(column[0], str) else name


def _usual_size(source: Source, samples: Samples) -> int:
    if isinstance(source, Command):  # whose start is costly
        return min(len(samples), 2000 if isinstance(samples, Files) else 1_000_000)
    return source.fixed_size or (1 if source.generates else 32)


def record(context: Context, model: Data, data: Data, batch_size: int | None, survey: bool) -> Data:
    """Sends the recording ahead of its result. With `survey`, it also finds what a draft needs to know."""
    samples, heard = load_samples(context, data, stored=True), Heard()
    with heard.listening():
        source = sources.load(context, model, samples)
        if isinstance(source, Command) and not source.timeout_s:
            # A command that hangs on a few samples must not be waited for as if it had them all.
            source.timeout_s = FIRST_CALL_S
            few = one_pass(context, source, samples, FEW, min(FEW, len(samples)), share=0)
            source.timeout_s = max(FIRST_CALL_S, 4 * few.seconds * (batch_size or len(samples)) / FEW)
        size = batch_size or _usual_size(source, samples)
        recording = _finite(context, samples, one_pass(context, source, samples, size, heard=heard))
    found = _classified(recording, source, samples, _labels(samples, data))
    with np.errstate(over="ignore"):
        narrow = all((v.astype(np.float32) == v).all() for v in map(recording.numbers, recording.chunks()))
    found |= {"batch_size": size, "call_s": recording.longest_s, "seconds": recording.seconds}
    recording.about["seconds"] = round(recording.seconds, 1)
    if survey:
        found |= _loads(context, source, samples)
        found |= source.proof(samples.batch(0, size))
        found["precision"] = _precision(recording, source, samples, narrow)
        found |= {"rounding": _rounding(recording), "warnings": list(heard.warnings), "unit": samples.unit}
        found |= {
            "inputs": [_with_type(*named) for named in samples.inputs.items()],
            "named": bool(source.own_classes),
        }
        recording.about["fraction_bits"] = FRACTION_BITS[found["precision"]]
        found |= _alone(context, source, samples, recording)
    context.code_folders.clear()  # what it imports is reported, and then frozen
    _send(context, recording, narrow)
    return found | {"narrow": narrow}


def _alone(context: Context, source: Source, samples: Samples, recording: Recording) -> Data:
    """How long one sample takes, and how far its output is from that in a batch."""
    rows, started = np.arange(min(FEW if source.in_process else 2, len(samples))), time.monotonic()
    alone = one_pass(context, source, samples, 1, len(rows), share=0)
    seconds = (time.monotonic() - started) / len(rows)
    found = Yardstick(recording, np.inf, _rounding(recording)).differences(alone, rows, rows)
    return {"single_s": seconds, "alone": math.inf if found.changed.any() else float(found.relative.max())}
