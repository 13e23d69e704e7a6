"""A protocol and the start of a study, drafted from a reduced log."""

import math
from collections.abc import Sequence
from typing import Any

from validation.portable.files import path_digest
from validation.readers.yamlfile import dumped
from validation.schema.errors import InputError
from validation.selection import kernels
from validation.selection.usage import LoggedUse, ReducedLog, SweepComparison, sweep_words

MAX_TESTS, LISTED = 200, 20
PROTOCOL, STUDY = "protocols/shapes.yaml", "studies/shapes.yaml"
_PROTOCOL_NOTE = "Give each test its `verifies`, and set its limits, before signing."
_STUDY_NOTE = "Fill in what is empty, and add the other candidates, before signing."


def _share(reduction: ReducedLog, *used: LoggedUse) -> float:
    """Rounded down, so that the shares never add up to more than 1."""
    return math.floor(reduction.share(*used) * 1e9) / 1e9


def left_out(reduction: ReducedLog) -> list[dict[str, Any]]:
    """The largest by name, and the rest together."""
    named, rest = reduction.left_out[:LISTED], reduction.left_out[LISTED:]
    rows = [{"name": each.name, "share": _share(reduction, each)} for each in named]
    if rest:
        rows.append({"name": f"{len(rest):,} smaller ones", "share": _share(reduction, *rest)})
    return rows


def summary(reduction: ReducedLog, errors: Sequence[SweepComparison]) -> str:
    count, log = len(reduction.chosen), reduction.log
    said = (
        f"{count:,} of {count + len(reduction.left_out):,} entries cover "
        f"{reduction.share(*reduction.chosen):.1%} of the {log.measure} in {log.path.name}."
    )
    return f"{said} {sweep_words(errors) if errors else 'No full sweep was given, so its error is unknown.'}"


def draft(reduction: ReducedLog, errors: Sequence[SweepComparison]) -> tuple[dict[str, bytes], list[str]]:
    """The files by their paths in a workspace, and the tests whose model and data the user must supply."""
    if len(reduction.chosen) > MAX_TESTS:
        raise InputError(f"{len(reduction.chosen):,} tests are too many. Lower --cover, or group with --by.")
    files: dict[str, bytes] = {}
    tests, unfinished = [], []
    workloads: list[dict[str, Any]] = []
    for number, used in enumerate(reduction.chosen, 1):
        name = f"W-{number:02}"
        test: dict[str, Any] = {"model": {"entry": f"../workloads/{name}.py:load"}}
        if used.call and (made := kernels.workload(used.call)):
            files |= {"workloads/kernels.py": kernels.SOURCE.encode(), f"workloads/{name}.npz": made[1]}
            model = {"entry": "../workloads/kernels.py:load", "options": made[0]}
            test = {"model": model, "scenario": "single-stream"}
        else:
            unfinished.append(name)
        limits = {"output_error": {"at_most": 0.01}, "throughput_per_s": {"at_least": 0.01}}
        tests.append(
            {"id": name, "title": used.name, **test, "data": f"../workloads/{name}.npz", "limits": limits}
        )
        workloads.append({"id": name, "title": used.name, "share": max(_share(reduction, used), 1e-12)})
    protocol = {"id": "PQ-SHAPES", "kind": "pq", "title": "What production runs most", "tests": tests}
    study = {
        "id": "STUDY-SHAPES",
        **dict.fromkeys(("title", "scope"), ""),
        "disclosure": dict.fromkeys(("run_by", "relationships"), ""),
        "candidates": [{"id": "first", "protocol": protocol["id"], "target": "main"}],
        "metrics": {"throughput_per_s": {"weight": 1, "reference": {w["id"]: "" for w in workloads}}},
        "workloads": workloads,
        "basis": f"{summary(reduction, errors)} The log's SHA-256 is {path_digest(reduction.log.path)}.",
        "left_out": left_out(reduction),
    }
    files[PROTOCOL] = dumped(protocol, _PROTOCOL_NOTE).encode()
    files[STUDY] = dumped(study, _STUDY_NOTE).encode()
    return files, unfinished
