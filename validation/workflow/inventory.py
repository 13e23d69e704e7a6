"""Inventories outside a run: taken now, saved to a file, or read back from a file or the records."""

import json
import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from validation import iq
from validation.iq import catalogue
from validation.model.errors import InputError, UnreachableError
from validation.model.facts import Facts, Inventory
from validation.model.results import Observation
from validation.model.system import Target
from validation.model.yamlfile import read_text, read_yaml
from validation.target.session import Session

if TYPE_CHECKING:
    from validation.workflow.workspace import Workspace


def take(target: Target, protocols: Sequence[Path] = (), *, hashing: bool = True) -> Inventory:
    """The target's facts, with those that the protocols' `probes` add."""
    files = [read_yaml(path) for path in protocols]
    probes = [
        file.parse(iq.Probes, "probes").model_dump(mode="json")
        for file in files
        if isinstance(file.data, dict) and "probes" in file.data
    ]
    inventory = iq.take_inventory(Session(target), probes, hashing=hashing)
    if isinstance(inventory, Observation):
        raise UnreachableError(f"The target gave no inventory. {inventory.message}")
    return inventory


def document(facts: Facts) -> dict[str, Any]:
    """What `--json` prints and `--save` writes."""
    return {
        "facts": {name: fact.value for name, fact in facts.items()},
        "details": {name: fact.model_dump(exclude={"value"}) for name, fact in facts.items()},
    }


def stored(source: str, folder: Path, workspace: Callable[[], "Workspace"]) -> Inventory:
    """A saved inventory, or that of a run in the workspace."""
    path = folder / source
    if not path.exists() and re.fullmatch(r"RUN-[\w.-]+", source, re.IGNORECASE):
        from validation.workflow.history import inventory_of_run

        return inventory_of_run(workspace(), source.upper())
    try:
        saved = json.loads(read_text(path))
        facts = {name: saved["details"][name] | {"value": value} for name, value in saved["facts"].items()}
        return Inventory.model_validate({"facts": facts})
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError, ValidationError) as cause:
        raise InputError(
            f"{path} is not a saved inventory. Write one with `qualify inventory --save FILE`."
        ) from cause


def selected(facts: Facts, patterns: Sequence[str]) -> Facts:
    """`gpu` and `gpu.*` both mean every fact about GPUs."""
    if not patterns:
        return facts
    wanted = [catalogue.normalised(pattern) for pattern in patterns]
    return {
        name: fact
        for name, fact in facts.items()
        if any(fnmatchcase(name, pattern) or fnmatchcase(name, f"{pattern}.*") for pattern in wanted)
    }


def write(path: Path, data: dict[str, Any]) -> None:
    try:
        path.write_text(json.dumps(data, indent=2) + "\n", "utf-8")
    except OSError as cause:
        raise InputError(f"Cannot write {path}: {cause.strerror}. Name another file.") from cause
