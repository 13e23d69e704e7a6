"""Runs a workload in several fresh processes, which gives its reference outputs and their noise."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from validation.agent.models.comparison import ReferenceComparer, compare
from validation.agent.models.recording import Recording, read_recording
from validation.judging.planning import resolve
from validation.judging.verdicts import ran_elsewhere
from validation.ledger import clock
from validation.portable.errors import FAULT
from validation.portable.files import path_digest
from validation.readers.inputs import frozen_input
from validation.schema.errors import InputError, UnreachableError
from validation.schema.facts import Facts, value_of
from validation.schema.inputs import DataSet, FileRef, Input
from validation.schema.progress import Progress
from validation.schema.protocol import Request
from validation.schema.results import Reason
from validation.schema.system import Target
from validation.schema.workload import Workload
from validation.target.session import Session, Step
from validation.workflow.setup.reads_list import with_caches
from validation.workflow.setup.workload_options import imports_in, paths_of, with_uses
from validation.workflow.targets.cause import TraceRunner, trace_for_reference

Data = dict[str, Any]
PROCESSES = 3
# By the coarsest arithmetic in use. docs/workload.md has the measurements behind them.
TOLERANCES = {"float64": 1e-9, "float32": 1e-4, "tf32": 0.005, "float16": 0.005, "bfloat16": 0.05}
NOISE_FACTOR, MAX_NOISE = 4, 0.01
SILENCE_S, COMMAND_S = 600, 24 * 3600  # a command keeps its own time
_MAIN = (
    *("torch", "transformers", "tokenizers", "onnxruntime", "onnxruntime-gpu", "mlflow", "mlflow-skinny"),
    *("tensorflow", "jax", "xgboost", "lightgbm", "scikit-learn", "opencv-python", "opencv-python-headless"),
    *("pillow", "pandas", "numpy"),
)


@dataclass(frozen=True)
class ReferenceRun:
    workload: Workload  # with absolute paths, and with what the passes showed
    recording: Recording
    seen: Data  # what the first pass found
    tolerance: float  # that its precision and noise call for
    passes: Sequence[Data]  # what each read and wrote


def rounded_up(value: float) -> float:
    """To 1, 2 or 5 times a power of ten."""
    power = math.floor(math.log10(value))
    return next(step for digit in (1, 2, 5, 10) if (step := float(f"{digit}e{power}")) >= value)


def _step(session: Session, workload: Workload, device: str, *, first: bool) -> Step:
    """Also gives the session the step's inputs."""
    inputs: dict[str, Input] = {}

    def freeze(ref: FileRef | DataSet) -> str:
        frozen = frozen_input(ref, Path)
        inputs[frozen.name] = frozen
        return frozen.name

    try:
        args, names = workload.frozen(freeze)
    except ValueError as cause:
        raise InputError(str(cause)) from cause
    size = workload.batch_size if "batch_size" in workload.model_fields_set else None
    request = Request(
        op="operators.first_pass:record" if first else "models.reference:record",
        args=args | {"batch_size": size, "survey": first},
        inputs=names,
        timeout_s=COMMAND_S if workload.model.command else SILENCE_S + (workload.model.call_timeout_s or 0),
        fresh=True,
    )
    session.inputs, session.paths = [*inputs.values()], {name: Path(name) for name in inputs}
    return Step(request, device)


def _pass(session: Session, workload: Workload, device: str, file: Path, *, first: bool) -> Data:
    step = _step(session, workload, device, first=first)
    with file.open("wb") as session.sink:
        [seen] = session.run([step])
    if seen.data and seen.sound:
        return seen.data
    if seen.trace:
        session.progress.aside("\n".join(seen.trace.splitlines()[-6:]))
    said = seen.data[FAULT] if seen.data else seen.message
    if seen.failure == Reason.UNREACHABLE:
        raise UnreachableError(f"No reference can be recorded without the target. {said}")
    remedies = {
        Reason.RAISED: " Correct the model, or name the interpreter that it runs in.",
        Reason.TIMED_OUT: " If a batch does take longer, state `call_timeout_s`.",
    }
    remedy = remedies.get(seen.failure or Reason.NOT_MEASURED, "")
    if device != "cpu":
        remedy += " If it does not run on a GPU, use the device cpu."
    raise InputError(f"The workload cannot run. {said.rstrip('.')}.{remedy}")


def _completed(workload: Workload, seen: Data, before: dict[FileRef, str]) -> Workload:
    """With what the first pass showed. A file that a command names and also writes is no input."""
    model = workload.model
    unwritten = tuple(
        ref for ref in model.uses if ref not in before or before[ref] == path_digest(Path(str(ref)))
    )
    completed: Data = {"uses": unwritten, "threshold": seen.get("threshold", model.threshold)}
    # A processor without the model's number format can be a hundred times slower, and still be sound.
    patience = (200 if model.in_process else 20) * seen["call_s"]
    completed["call_timeout_s"] = model.call_timeout_s or (rounded_up(patience) if patience > 60 else 60.0)
    if seen.get("assumed"):
        completed["classes"] = tuple(seen["assumed"])
    workload = workload.model_copy(
        update={"model": model.model_copy(update=completed), "batch_size": seen["batch_size"]}
    )
    return with_uses(workload, (file for file in seen["own"] if Path(file).is_file()))


def _libraries(workload: Workload, packages: Sequence[str], facts: Facts) -> dict[str, str]:
    code = (Path(path) for path in paths_of(workload) if path.endswith(".py"))
    imported = {name.partition(".")[0].lower() for file in code for _, name in imports_in(file)}
    main = [name for name in _MAIN if name in packages]
    main += [name for name in packages if name.replace("-", "_") in imported]
    return {name: str(value_of(facts, f"package.{name}")) for name in main}


def _device(workload: Workload, target: Target, facts: Facts) -> str:
    return resolve(target.device, facts)[0] if workload.model.in_process else "cpu"


def record(
    workload: Workload,
    target: Target,
    facts: Facts,
    root: Path,
    scratch: Path,
    progress: Progress,
    processes: int = PROCESSES,
) -> ReferenceRun:
    """`workload` has absolute paths, and `root` is its workspace. Raises InputError if it cannot run."""
    device, files = _device(workload, target, facts), [scratch / f"{at}.npz" for at in range(processes)]
    session = Session(target, folder=root / "protocols", progress=progress)
    named = (ref for ref in workload.model.uses if workload.model.command and isinstance(ref, str))
    before: dict[FileRef, str] = {ref: path_digest(Path(ref)) for ref in named}
    progress.stage("Recording the reference outputs and their noise", processes + 1)
    seen = _pass(session, workload, device, files[0], first=True)
    if elsewhere := ran_elsewhere(device, seen.get("ran_on", ()), facts):
        raise InputError(
            f"The workload cannot be qualified on {device}. {elsewhere} Name the device that it uses."
        )
    workload = _completed(workload, seen, before)
    recording, usual, noise = read_recording(files[0], "the recording"), TOLERANCES[seen["precision"]], 0.0
    passes = [seen]
    progress.advance()
    for file in files[1:]:
        passes.append(_pass(session, workload, device, file, first=False))
        comparison = compare(
            read_recording(file, "the recording"), recording, max(usual, MAX_NOISE), seen["rounding"]
        )
        if comparison["changed"]:
            raise InputError(
                f"{comparison['changed']:,} of {comparison['samples']:,} outputs differ between two runs "
                "with nothing changed, so no reference can be fixed. "
                "Seed the workload's random numbers or stop its sampling; "
                "list a part that differs by design, such as a time, under `ignore`."
            )
        noise = max(noise, comparison["largest"])
        progress.advance()
    recording.about |= {
        "samples": len(recording),
        "recorded": clock.now()[:10],
        "libraries": _libraries(workload, seen["packages"], facts),
        "noise": noise,
        "processes": processes,
        "reason": "",
        "replaces": None,
        **{key: seen[key] for key in ("precision", "unit")},
    }
    tolerance = max(usual, rounded_up(NOISE_FACTOR * noise) if noise else 0)
    step, reads = _step(session, workload, device, first=False), passes[-1]["reads"]["own"]
    runner = TraceRunner(session, step, reads, workload.batch_size, tolerance)
    recording.trace = trace_for_reference(runner, ReferenceComparer(recording, tolerance, seen["rounding"]))
    progress.advance()
    return ReferenceRun(with_caches(workload, passes, root), recording, seen, tolerance, passes)


def watch(workload: Workload, target: Target, facts: Facts, root: Path, progress: Progress) -> list[Data]:
    """What it reads. A second pass tells whether it reads again what the first wrote."""
    progress.stage("Watching what the workload reads")
    session, device = (
        Session(target, folder=root / "protocols", progress=progress),
        _device(workload, target, facts),
    )
    passes = [_pass(session, workload, device, Path(os.devnull), first=False)]
    if passes[0]["written"]:
        passes.append(_pass(session, workload, device, Path(os.devnull), first=False))
    return passes


def relative_to(root: Path, path: str) -> str:
    """Within the workspace, so that a clone finds it; otherwise as it is."""
    for base in (Path(os.path.normpath(root.absolute())), root.resolve()):
        if Path(path).is_relative_to(base):
            return Path(path).relative_to(base).as_posix()
    return path
