"""Which limits and descriptions are still as the tool drafted them. A protocol's first page says so."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from validation.schema.workload import Workload

FILE = ".drafted.json"  # beside the protocols
_DESCRIBED = {"name": "name", "intended_use": "intended use"}


def _numbers(words: str, value: Any) -> Iterator[tuple[str, float]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _numbers(f"{words} {key.replace('_', ' ')}", inner)
    else:
        with suppress(TypeError, ValueError):
            yield words, float(value)


def limits_in(protocol: Mapping[str, Any], workloads: Mapping[str, Workload]) -> dict[str, float]:
    """By their words, such as 'PQ-01 accuracy at least'."""
    limits: dict[str, float] = {}
    for test in protocol["tests"]:
        limits |= _numbers(test["id"], test.get("limits"))
        limits |= _numbers(f"{test['id']} max error", test.get("max_error"))
        if test.get("type") == "outputs" and test.get("workload") in workloads:
            limits[f"{test['id']} tolerance"] = workloads[test["workload"]].tolerance
    return limits


def read(folder: Path) -> dict[str, Any]:
    """By protocol, and under `system`. A workspace may have no such file."""
    with suppress(OSError, ValueError):
        return {name: dict(own) for name, own in dict(json.loads((folder / FILE).read_bytes())).items()}
    return {}


def add(folder: Path, drafted: Mapping[str, Mapping[str, object]]) -> Path:
    (folder / FILE).write_text(json.dumps(read(folder) | dict(drafted), indent=1) + "\n", "utf-8")
    return folder / FILE


def unedited_limits(
    path: Path, protocol: Mapping[str, Any], workloads: Mapping[str, Workload]
) -> tuple[str, ...]:
    drafted = read(path.parent).get(protocol["id"])
    if not drafted:
        return ()
    now = limits_in(protocol, workloads).items()
    return tuple(f"{words} {value:g}" for words, value in now if drafted.get(words) == value)


def unedited_description(folder: Path, system: object) -> tuple[str, ...]:
    drafted = read(folder).get("system", {})
    return tuple(words for key, words in _DESCRIBED.items() if drafted.get(key) == getattr(system, key))
