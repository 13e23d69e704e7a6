"""A device without Python, through a command that keeps the contract in docs/pq-devices.md."""

from __future__ import annotations

import json
import math
import subprocess
import tempfile
from array import array
from pathlib import Path
from typing import Any

import numpy as np

from ...portable import textfile
from ...portable.errors import NotMeasuredError, QueryError
from ..context import Context
from ..models.data import Samples, load_samples, numbered
from . import drivers, harness
from .log import CallLog
from .quality import Quality

Data = dict[str, Any]
CONTRACT = "qualify-device/1"
IDENTITY = ("chipset", "sdk", "firmware", "execution")
DTYPES = ("float16", "float32", "float64", "int8", "uint8", "int16", "int32", "int64")
MAX_TEXT = 200


def _broken(problem: str) -> NotMeasuredError:
    return NotMeasuredError(f"The device's report.json {problem}. Make the command keep {CONTRACT}.")


def _is_amount(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value < 1e18


def _write_job(context: Context, folder: Path, samples: Samples, files: Data, plan: Data) -> int:
    inputs = []
    for number, (name, values) in enumerate(samples.inputs.items()):
        file = f"input-{number}.bin"
        values.astype(values.dtype.newbyteorder("<")).tofile(folder / file)
        inputs.append({"name": name, "file": file, "dtype": values.dtype.name, "shape": values.shape})
    queries = max(len(samples), plan["min_queries"], harness.MIN_CALLS)
    job = {
        "contract": CONTRACT,
        "samples": len(samples),
        "inputs": inputs,
        "files": {key: str(context.file(name).absolute()) for key, name in files.items()},
        "warmup_s": plan["warmup_s"],
        "window_s": plan["window_s"],
        "min_queries": queries,
    }
    (folder / "job.json").write_text(json.dumps(job, indent=1), "utf-8")
    return int(queries)


def _run(context: Context, command: list[str], folder: Path) -> Data:
    try:
        done = subprocess.run(
            [*command, "run", str(folder)],
            cwd=folder,
            env=context.environ | context.for_children,
            stdout=subprocess.DEVNULL,
        )
    except OSError as cause:
        raise NotMeasuredError(f"Cannot start {command[0]}: {cause.strerror}. Check `command`.") from cause
    if done.returncode:
        raise NotMeasuredError(f"The command ended with status {done.returncode}. Run it by hand to see why.")
    try:
        report = json.loads(
            textfile.decode((folder / "report.json").read_bytes(), "report.json", textfile.stated)
        )
    except (OSError, ValueError) as cause:
        raise _broken("is missing, or is not JSON") from cause
    if not isinstance(report, dict) or report.get("contract") != CONTRACT:
        raise _broken("names no `contract`, or another one")
    return report


def _described(report: Data) -> Data:
    for key in IDENTITY:
        if not isinstance(report.get(key), str) or not 0 < len(report[key].strip()) <= MAX_TEXT:
            raise _broken(f"has no short text for `{key}`")
    if report["execution"] not in ("silicon", "emulator"):
        raise _broken("has an `execution` other than silicon or emulator")
    memory, split = report.get("peak_memory_bytes"), report.get("compute_split", {})
    if memory is not None and not (_is_amount(memory) and memory > 0):
        raise _broken("has a `peak_memory_bytes` that is no positive number")
    if not isinstance(split, dict) or len(split) > 20 or not all(map(_is_amount, split.values())):
        raise _broken("has a `compute_split` that does not count operators by unit")
    return {
        "identity": {key: report[key].strip() for key in IDENTITY},
        "compute_split": {unit[:MAX_TEXT].lower(): count for unit, count in split.items()},
        "reported_memory_bytes": memory,
    }


def _log(report: Data, queries: int, ran_s: float) -> CallLog:
    times, window = report.get("latency_ms"), report.get("window_s")
    if not isinstance(times, list) or not all(t is None or (_is_amount(t) and t > 0) for t in times):
        raise _broken("has a `latency_ms` that is no list of positive numbers and nulls")
    if len(times) < queries:
        raise _broken(f"has {len(times):,} latencies, where the job asked for {queries:,}")
    took = np.ceil(np.array([time or 0 for time in times], float) * 1e6)
    # The one thing that can be checked from outside. Clocks of a board and its host differ a little.
    if not isinstance(window, (int, float)) or not took.sum() / 1.01e9 <= window <= ran_s * 1.01:
        raise _broken(
            f"needs a `window_s` between the sum of its latencies ({took.sum() / 1e9:.3g} s) "
            f"and the time that the command ran ({ran_s:.3g} s)"
        )
    # The report has no starting times, so the pauses between queries are spread evenly.
    pause = max(0, math.ceil((window * 1e9 - took.sum()) / len(took)))
    log, ends = CallLog(0), np.cumsum(took + pause).astype(np.int64)
    log.start, log.end = array("q", (ends - took.astype(np.int64)).tobytes()), array("q", ends.tobytes())
    log.size = array("q", [1]) * len(times)
    for call, time in enumerate(times):
        if time is None:
            log.fail(call, QueryError("reported by the device"))
    return log


def _outputs(report: Data, folder: Path, samples: int) -> Any:
    stated = report.get("outputs")
    try:
        if isinstance(stated, dict):
            if stated["dtype"] not in DTYPES or Path(stated["file"]).name != stated["file"]:
                raise ValueError
            values = np.fromfile(folder / stated["file"], np.dtype(stated["dtype"]).newbyteorder("<"))
            outputs = values.reshape([int(size) for size in stated["shape"]])
        else:
            outputs = np.array(stated, float)
    except (OSError, KeyError, TypeError, ValueError) as cause:
        raise _broken("has `outputs` that are neither rows of numbers nor a file of their shape") from cause
    if outputs.ndim == 0 or not outputs.size or not samples <= len(outputs) <= len(report["latency_ms"]):
        raise _broken(f"needs `outputs` with a row for each timed query, or for the first {samples:,}")
    return outputs


def measure(
    context: Context, command: list[str], files: Data, data: Data, plan: Data, repeat: int = 1
) -> Data:
    samples, folder = numbered(load_samples(context, data), data), Path(tempfile.mkdtemp(dir=context.scratch))
    queries = _write_job(context, folder, samples, files, plan)
    harness.expect(context, plan, 0, plan["warmup_s"] + plan["window_s"])
    begun = drivers.clock()
    report = _run(context, command, folder)
    ran_s = (drivers.clock() - begun) / 1e9
    described, log = _described(report), _log(report, queries, ran_s)
    outputs, quality = _outputs(report, folder, len(samples)), Quality(samples, plan["quality"])
    for call, time in enumerate(report["latency_ms"][: len(outputs)]):
        if time is not None:
            quality.add(call, 1, outputs[call : call + 1])
    stored = log.stored(plan["query_timeout_s"])
    return {
        "windows": [{"scenario": "single-stream", "size": 1, "log": stored, "telemetry": {}}],
        "quality": quality.report(len(samples)),
        **described,
    }
