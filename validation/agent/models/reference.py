"""Records a workload's reference outputs, and compares every later pass with them."""

from __future__ import annotations

import base64
import contextlib
import math
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ...portable.errors import FaultError, NotMeasuredError
from ...portable.fact_names import READ, path_in
from .. import usage
from ..context import Context
from ..devices import peak_memory
from ..entry import is_own, own_modules
from ..probes.loaded import owners_among
from ..remarks import HeardWarnings
from ..watching import sorted_reads
from ..watching.hooks import in_site
from ..watching.states import PathNames
from . import classes, sources
from .command import CommandSource
from .comparison import ReferenceComparer, compare
from .data import FileSamples, ListedSamples, Samples, load_samples
from .passes import decided, one_pass, tell_names
from .recording import Recording, read_recording
from .source_base import Source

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


def _numbered(counts: Data, samples: Samples) -> Data:
    return {
        key: samples.numbers(value).tolist() if key.endswith("rows") else value
        for key, value in counts.items()
    }


def measure(
    context: Context, model: Data, data: Data, batch_size: int, reference: Data, first: str | None
) -> Data:
    samples, heard = load_samples(context, data, stored=True), HeardWarnings(context)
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
    counts = compare(now, approved, *allowance)
    comparing_s = time.monotonic() - started
    if counts["rows"]:
        tell_names(context, samples, counts.get("flipped_rows") or counts["rows"], "Outputs changed")
    earlier = compare(now, read_recording(context.file(first), first), *allowance) if first else None
    return {
        "reference": _numbered(counts, samples),
        "first": earlier and _numbered(earlier, samples),
        "distinct": distinct,
        "unit": samples.unit,
        "seconds": now.seconds + comparing_s,
        **peak_memory(),
        "reads": usage.reads(context),
        "warnings": heard.warnings,  # afterwards, since wording them reads files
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


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, Path):
        yield from value.parts[-2:]
        with contextlib.suppress(OSError), value.open("rb") as file:
            if b"\0" not in (start := file.read(1 << 16)):
                yield start.decode(errors="replace")
    elif isinstance(value, (list, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)
    elif isinstance(value, str):
        yield value
    elif getattr(getattr(value, "dtype", None), "kind", "") == "U":
        yield from value.reshape(-1).tolist()


def _extracts(recording: Recording, samples: Samples) -> bool:
    """Whether its answers quote the samples. They are then no classes, whose names would be recorded."""
    rows = np.flatnonzero(recording.stated)[:200].tolist()
    answers = ((row, recording.answers.get(int(recording.stated[row]), "\0").casefold()) for row in rows)
    quoted = (
        any(answer in text.casefold() for text in _texts_in(samples.take([row]))) for row, answer in answers
    )
    return 2 * sum(quoted) > len(rows)


def _classified(recording: Recording, source: Source, samples: Samples, labels: Any) -> Data:
    """Decides what the outputs are. Returns what the draft needs to know of the labels."""
    if labels is None or not _are_classes(labels, recording, source):
        decided(recording, source)
        return {"labelled": labels is not None}
    codes, names = classes.coded_labels(labels)
    if (codes == classes.NONE).any():
        place = samples.place(np.flatnonzero(codes == classes.NONE).tolist())
        raise NotMeasuredError(f"{samples.name} has no label at {place}. Label or remove those samples.")
    facts: Data = {"labelled": True}
    numbered = all(map(classes.is_number, names)) and names != list(map(str, range(len(names))))
    if numbered and len(names) == recording.lead > 1 and not source.classes and not recording.stated.any():
        facts["assumed"] = source.classes = names  # such as three scores for the labels 1, 2 and 3
    decided(recording, source, labels)
    if recording.decisions is None and len(names) == 2 and recording.lead == 1 and recording.width:
        scores = classes.leading(recording)
        facts["threshold"] = source.threshold = 0.5 if ((scores >= 0) & (scores <= 1)).all() else 0.0
        decided(recording, source, labels)
    if recording.decisions is None:
        return facts
    rows = samples.distinct(codes)
    wrong = (recording.decisions != recording.labels)[rows]
    counts = zip(names, np.bincount(codes[rows]).tolist(), np.bincount(codes[rows], wrong).tolist())
    facts["classes"] = [[name, count, int(errors)] for name, count, errors in counts]
    rule, own = recording.about["rule"], {classes.class_key(name) for name in source.own_classes}
    by_name = rule["by"] == "text" or source.classes or own & set(map(classes.class_key, rule["classes"]))
    if not by_name and rule["classes"] == names != list(map(str, rule.get("numbers", range(len(names))))):
        facts["assumed"] = names
    return facts


def _precision(recording: Recording, source: Source, samples: Samples, narrow: bool) -> str:
    """The coarsest arithmetic that shows. Double precision is believed only if nothing speaks against it."""
    first = samples.batch(0, 1)
    seen = source.precisions(first) & FRACTION_BITS.keys()
    singles = not isinstance(samples, ListedSamples) and any(
        a.dtype.itemsize < 8 for a in first.values() if a.dtype.kind == "f"
    )
    doubtful = singles or isinstance(samples, FileSamples) or not source.in_process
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


def send_recording(context: Context, recording: Recording, narrow: bool) -> None:
    with tempfile.TemporaryFile() as file:
        recording.save(file, narrow)
        file.seek(0)
        while chunk := file.read(1 << 22):
            context.tell({"chunk": base64.b64encode(chunk).decode()})


def _loads(context: Context) -> Data:
    """The modules of the user's that it imports, and what else the draft needs to know of its reads."""
    reads, places = sorted_reads.sort(context), PathNames(context.root)
    files = [places.path(path_in(fact)) for fact in sorted(reads.own) if fact.startswith(READ)]
    code = [file for file in files if file.endswith(".py") and "/lib/python3" not in file]
    at_start, _ = owners_among(
        dict.fromkeys([*map(str, context.modules_at_start), *sorted_reads.start_up_code()], ""), ()
    )
    used = (name.removeprefix("package.") for name in reads.packages if name.startswith("package."))
    return {
        "packages": sorted(set(used) - set(at_start.values())),  # a .pth file is no workload's,
        "own": sorted(
            {
                *map(context.origin, own_modules(context)),
                *(f for f in code if is_own(f, context.code_folders)),
            }
        ),
        "foreign": [file for file in files if in_site(file) and not file.startswith(sys.prefix)][-1:],
    }


def _with_type(name: str, column: Any) -> str:
    """One odd cell makes a column of numbers text, which its user should hear."""
    return f"{name} as text" if isinstance(column, list) and isinstance(column[0], str) else name


def _usual_size(source: Source, samples: Samples) -> int:
    if isinstance(source, CommandSource):  # whose start is costly
        return min(len(samples), 2000 if isinstance(samples, FileSamples) else 1_000_000)
    return source.fixed_size or (1 if source.generates else 32)


def record(
    context: Context,
    model: Data,
    data: Data,
    batch_size: int | None,
    survey: bool,
    also: Callable[[Source, Samples, int], Data] | None = None,
) -> Data:
    """Sends the recording ahead of its result. With `survey`, it also finds what a draft needs to know."""
    samples, heard = load_samples(context, data, stored=True), HeardWarnings(context)
    with heard.listening():
        source = sources.load(context, model, samples)
        if isinstance(source, CommandSource) and not source.timeout_s:
            # A command that hangs on a few samples must not be waited for as if it had them all.
            source.timeout_s = FIRST_CALL_S
            few = one_pass(context, source, samples, FEW, range(min(FEW, len(samples))), share=0)
            source.timeout_s = max(FIRST_CALL_S, 4 * few.seconds * (batch_size or len(samples)) / FEW)
        size = batch_size or _usual_size(source, samples)
        recording = _finite(context, samples, one_pass(context, source, samples, size, heard=heard))
    if recording.left_out:
        raise NotMeasuredError(
            f"The part '{recording.left_out[0]}' of its output has no row for each sample, and so cannot be "
            "compared. Return an entry for each sample, or list that part under `ignore`."
        )
    labels = _labels(samples, data)
    source.generates = source.generates or (labels is None and _extracts(recording, samples))
    observed = _classified(recording, source, samples, labels)
    with np.errstate(over="ignore"):
        narrow = all((v.astype(np.float32) == v).all() for v in map(recording.numbers, recording.chunks()))
    observed |= {"batch_size": size, "call_s": recording.longest_s, "seconds": recording.seconds}
    recording.about["seconds"] = round(recording.seconds, 1)
    observed |= {"reads": usage.reads(context), "written": sorted(sorted_reads.sort(context).written)}
    observed["rewritten"] = sorted(sorted_reads.sort(context).rewritten)
    if survey:
        observed |= _loads(context)
        observed |= source.proof(samples.batch(0, size))
        observed["precision"] = _precision(recording, source, samples, narrow)
        observed |= {"rounding": _rounding(recording), "warnings": heard.warnings, "unit": samples.unit}
        observed |= {
            "inputs": [_with_type(*named) for named in samples.inputs.items()],
            "skipped": samples.skipped() if isinstance(samples, FileSamples) else {},
            "named": bool(source.own_classes),
        }
        recording.about["fraction_bits"] = FRACTION_BITS[observed["precision"]]
        observed |= _alone(context, source, samples, recording)
        observed |= also(source, samples, size) if also else {}
    context.code_folders.clear()  # what it imports is reported, and then frozen
    send_recording(context, recording, narrow)
    return observed | {"narrow": narrow}


def _alone(context: Context, source: Source, samples: Samples, recording: Recording) -> Data:
    """How long one sample takes, and how far its output is from that in a batch."""
    rows, started = np.arange(min(FEW if source.in_process else 2, len(samples))), time.monotonic()
    alone = one_pass(context, source, samples, 1, range(len(rows)), share=0)
    seconds = (time.monotonic() - started) / len(rows)
    differences = ReferenceComparer(recording, np.inf, _rounding(recording)).differences(alone, rows, rows)
    return {
        "single_s": seconds,
        "alone": math.inf if differences.changed.any() else float(differences.relative.max()),
    }
