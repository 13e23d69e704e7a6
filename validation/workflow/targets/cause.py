"""Traces a workload when its reference is recorded, and again when its outputs have changed.

Each trace has a process of its own, which is neither timed nor watched. Whatever happens to it, the
verdict stays what the comparison of the outputs made it.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from validation.agent.models.comparison import ReferenceComparer
from validation.agent.models.recording import Recording, read_recording, read_trace
from validation.judging.verdicts import MALFORMED
from validation.oq.cause.finding import FindingWriter, not_known
from validation.oq.cause.origins import OriginSearch
from validation.oq.cause.traces import Setting, StoredTrace, WorkloadTrace, short_reads
from validation.portable.errors import FAULT, NotMeasuredError
from validation.portable.fact_names import path_in, unnamed
from validation.portable.trace_format import FORMAT
from validation.schema.progress import Progress
from validation.schema.protocol import Request
from validation.schema.results import Observation
from validation.target.session import Session, Step
from validation.workflow.workspace.pseudonyms import Pseudonymiser

Data = dict[str, Any]
SILENCE_S = 600
MOST_BLOCKS = 3  # that are searched
_UNREADABLE = (*MALFORMED, NotMeasuredError, OSError)


class UntraceableError(Exception):
    """Its text says why, and follows "cannot be told:"."""


def _is_python_script(words: Sequence[str]) -> bool:
    """Of the target's own interpreter, which a plain `python` in a command is."""
    return words[0] in ("python", "python3") and words[1].endswith(".py")


@dataclass(frozen=True)
class TracedPass:
    trace: WorkloadTrace
    outputs: Recording  # of the traced rows, block after block

    @property
    def rows(self) -> Any:
        return np.concatenate([np.arange(start, stop) for start, stop in self.trace.blocks])


@dataclass(frozen=True)
class TraceRunner:
    session: Session
    step: Step  # that ran the workload
    reads: Mapping[str, Any]  # the states of what it read then
    batch_size: int
    tolerance: float

    def run(self, blocks: list[list[int]] | None = None, suspect_blocks: Sequence[int] = ()) -> TracedPass:
        ran = self.step.request.args
        model, data = ran["model"], ran["data"]
        if "endpoint" in model:
            raise UntraceableError("the work is done in a service")
        if "command" in model and not _is_python_script(model["command"]):
            raise UntraceableError("the command is not of the form `python script.py`")
        references = (ran.get("reference", {}).get("file"), ran.get("first"))
        inputs = tuple(name for name in self.step.request.inputs if name not in references)
        args = {"model": model, "data": data, "files": [name for name in inputs if name not in data.values()]}
        args |= {"batch_size": self.batch_size, "tolerance": self.tolerance}
        args |= {"blocks": blocks, "suspect_blocks": list(suspect_blocks)}
        timeout_s = SILENCE_S + model.get("call_timeout_s", 0)
        request = Request(op="cause.trace:trace", args=args, inputs=inputs, timeout_s=timeout_s, fresh=True)
        with TemporaryDirectory() as scratch:
            with (file := Path(scratch, "outputs.npz")).open("wb") as sink:
                session = replace(self.session, sink=sink, progress=Progress())
                [seen] = session.run([Step(request, self.step.device)])
            if not (seen.data and seen.sound):
                said = str(seen.data[FAULT] if seen.data else seen.message).rstrip(".")
                raise UntraceableError(f"it did not run while it was traced ({said})")
            return TracedPass(
                WorkloadTrace.of(seen.data, self.reads), read_recording(file, "the traced outputs")
            )


def trace_for_reference(runner: TraceRunner, yardstick: ReferenceComparer) -> str:
    """What a reference keeps, as JSON: a trace, or why it has none."""
    try:
        traced = runner.run()
        if yardstick.differences(traced.outputs, np.arange(len(traced.rows)), traced.rows).changed.any():
            raise UntraceableError("it gave other outputs while it was traced for its reference")
        return json.dumps(traced.trace.stored(runner.batch_size, runner.tolerance))
    except UntraceableError as cause:
        reason = str(cause)
    except _UNREADABLE as error:
        reason = f"the trace for its reference could not be read ({type(error).__name__})"
    return json.dumps({"format": FORMAT, "untraced": reason})


def _stored_trace(path: Path) -> StoredTrace:
    stored = json.loads(read_trace(path) or "{}")
    if stored.get("format") != FORMAT:
        raise UntraceableError("the reference holds no trace of them, as the next that is recorded will")
    if "untraced" in stored:
        raise UntraceableError(stored["untraced"])
    return StoredTrace.of(stored)


def _changed_reads(before: Setting, reads: Mapping[str, Any], pseudonymiser: Pseudonymiser) -> list[str]:
    now = short_reads(reads)
    changed = (fact for fact in reads if now.get(unnamed(fact)) != before.reads.get(unnamed(fact)))
    return [path_in(pseudonymiser.fact(fact)) for fact in changed]


def _worst_blocks(traced: TracedPass, yardstick: ReferenceComparer) -> list[int]:
    """Of those in which outputs changed."""
    rows, sizes = traced.rows, [stop - start for start, stop in traced.trace.blocks]
    if not np.array_equal(traced.outputs.samples, yardstick.reference.samples[rows]):
        raise UntraceableError("the samples are in another order than when the reference was recorded")
    differences = yardstick.differences(traced.outputs, np.arange(len(rows)), rows)
    moved = np.where(differences.changed, np.where(differences.relative > 0, differences.relative, 1), 0)
    totals = np.add.reduceat(np.minimum(moved, 1), np.cumsum(sizes) - sizes)
    return [block for block in np.argsort(-totals, kind="stable")[:MOST_BLOCKS].tolist() if totals[block]]


def _why_not_repeated(stored: StoredTrace, samples: int, batch_size: int) -> str:
    if batch_size != stored.batch_size:
        return f"no output changes in batches of {stored.batch_size}, as the reference had them"
    if (traced := sum(stop - start for start, stop in stored.blocks)) < samples:
        return f"there was time to trace {traced:,} of the {samples:,} samples, and none of those changed"
    return "no output changed when the samples were traced, as if by chance, or by compiled code"


def _finding(session: Session, step: Step, data: Data, pseudonymiser: Pseudonymiser) -> str:
    args, reads = step.request.args, data["reads"]["own"]
    name, tolerance, rounding = (args["reference"][key] for key in ("file", "tolerance", "rounding"))
    path = session.stand_ins.get(name, session.paths[name])
    stored, reference = _stored_trace(path), read_recording(path, name)
    session.progress.stage("Finding where the values first differ")
    runner = TraceRunner(session, step, reads, stored.batch_size, stored.tolerance)
    now = runner.run(stored.blocks)
    writer = FindingWriter(
        stored.setting, now.trace.setting, _changed_reads(stored.setting, reads, pseudonymiser)
    )
    blocks = _worst_blocks(now, ReferenceComparer(reference, tolerance, rounding))
    if not blocks:
        return writer.with_changes(not_known(_why_not_repeated(stored, len(reference), args["batch_size"])))
    again = runner.run(stored.blocks[: max(blocks) + 1], blocks)
    repeated = np.arange(len(again.outputs))
    if (
        ReferenceComparer(now.outputs, tolerance, rounding)
        .differences(again.outputs, repeated, repeated)
        .changed.any()
    ):
        return writer.with_changes(not_known("the outputs now differ from run to run"))
    searches = [OriginSearch(stored, again.trace, now.trace, block).run() for block in blocks]
    return writer.of(next((search for search in searches if search.origins), searches[0]))


def with_cause(
    session: Session, step: Step, observation: Observation, pseudonymiser: Pseudonymiser
) -> Observation:
    """`observation` is of outputs that changed, as the agent reported it."""
    data = observation.data or {}
    try:
        cause = _finding(session, step, data, pseudonymiser)
    except UntraceableError as reason:
        cause = not_known(str(reason))
    except _UNREADABLE as error:
        cause = not_known(f"the traces could not be compared ({type(error).__name__})")
    return observation.model_copy(update={"data": data | {"cause": pseudonymiser.text(cause)}})
