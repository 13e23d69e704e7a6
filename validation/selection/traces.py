"""Sums a torch profiler trace (`export_chrome_trace`) by operator and shape."""

import gzip
import json
import math
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from validation.readers.userfile import decoded
from validation.schema.errors import InputError
from validation.selection.usage import LoggedUse, OperatorCall, UsageLog

Event = dict[str, Any]
_ON_DEVICE = ("kernel", "gpu_memcpy", "gpu_memset")
_REMEDY = "Write it with torch.profiler.profile(record_shapes=True) and export_chrome_trace."


@dataclass(slots=True)
class _TracedOperator:
    event: Event
    end: float
    own: float  # its time, less that of the operators that it calls
    owner: "_TracedOperator | None" = None  # the outermost ATen operator around it: what the model asked for


def read_trace(path: Path) -> UsageLog:
    try:
        raw = path.read_bytes()
        text = decoded(gzip.decompress(raw) if raw.startswith(b"\x1f\x8b") else raw, path)
        events = json.loads(text)["traceEvents"]
        return _summed(path, [event for event in events if event.get("ph") == "X"])
    except json.JSONDecodeError as cause:
        raise InputError(
            f"{path}, line {cause.lineno}: the trace is cut off or damaged. {_REMEDY}"
        ) from cause
    except (OSError, EOFError, zlib.error, ValueError, LookupError, TypeError, AttributeError) as cause:
        raise InputError(f"{path} is not a whole profiler trace ({cause!r:.80}). {_REMEDY}") from cause


def _duration(event: Event) -> float:
    if not 0 <= (microseconds := float(event["dur"])) < math.inf:
        raise ValueError(f"{event['name']} lasts {microseconds}")
    return microseconds


def _nested(events: list[Event]) -> Iterator[_TracedOperator]:
    threads: dict[tuple[Any, Any], list[_TracedOperator]] = {}
    for event in sorted(events, key=lambda event: (event["ts"], -event["dur"])):
        stack = threads.setdefault((event["pid"], event["tid"]), [])
        op = _TracedOperator(event, event["ts"] + event["dur"], _duration(event))
        # By its middle, since times are rounded and neighbours can seem to overlap.
        while stack and stack[-1].end <= event["ts"] + event["dur"] / 2:
            stack.pop()
        if stack:
            stack[-1].own -= op.own
            op.owner = stack[-1].owner or (
                stack[-1] if stack[-1].event["name"].startswith("aten::") else None
            )
        stack.append(op)
        yield op


def _named(event: Event) -> tuple[str, OperatorCall]:
    args = event.get("args", {})
    shapes, types, values = (
        tuple(args.get(key, ())) for key in ("Input Dims", "Input type", "Concrete Inputs")
    )
    call = OperatorCall(event["name"].removeprefix("aten::"), shapes, types, values)
    tensors = ["x".join(map(str, shape)) for shape in shapes if shape]
    kinds = dict.fromkeys(
        kind.removeprefix("c10::") for kind, shape in zip(types, shapes, strict=False) if shape
    )
    given = [value.replace(" ", "") for value in values if value]
    return " ".join((call.op, *tensors, *kinds, *given)), call


def _summed(path: Path, events: list[Event]) -> UsageLog:
    ops = list(
        _nested([event for event in events if str(event.get("cat")).lower() in ("cpu_op", "operator")])
    )
    if not any("Input Dims" in op.event.get("args", {}) for op in ops):
        raise InputError(f"{path} has no operators with shapes. {_REMEDY}")
    spent = [((op.owner or op).event, max(op.own, 0)) for op in ops]
    # On a GPU the host only queues the work, so the kernels' own times count.
    if kernels := [event for event in events if str(event.get("cat")).lower() in _ON_DEVICE]:
        launched = {op.event.get("args", {}).get("External id"): (op.owner or op).event for op in ops}
        launched.pop(None, None)
        spent = [(launched.get(k.get("args", {}).get("External id"), k), _duration(k)) for k in kernels]
    owners = {id(event): _named(event) for event in {id(event): event for event, _ in spent}.values()}
    amounts: dict[str, float] = {}
    for event, microseconds in spent:
        name = owners[id(event)][0]
        amounts[name] = amounts.get(name, 0) + microseconds / 1e6
    counts, calls = Counter(name for name, _ in owners.values()), dict(owners.values())
    used = [LoggedUse(name, seconds, counts[name], calls[name]) for name, seconds in amounts.items()]
    return UsageLog(path, "device time" if kernels else "operator time", used)
