"""Inventories outside a run: taken now, saved to a file, or read back from a file or the records."""

import json
import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from validation.iq import catalogue
from validation.iq.evaluation import is_masked, look_up
from validation.iq.probes import Probes
from validation.readers.yamlfile import read_text, read_yaml
from validation.schema.errors import InputError, UnreachableError
from validation.schema.facts import Change, Facts, Inventory, changes
from validation.schema.results import Observation
from validation.schema.system import Target
from validation.target.inventory import take_inventory
from validation.target.session import Session

if TYPE_CHECKING:
    from validation.workflow.workspace import Workspace


def take(target: Target, protocols: Sequence[Path] = (), *, hashing: bool = True) -> Inventory:
    """The target's facts, with those that the protocols' `probes` add."""
    files = [read_yaml(path) for path in protocols]
    probes = [
        file.parse(Probes, "probes").model_dump(mode="json")
        for file in files
        if isinstance(file.data, dict) and "probes" in file.data
    ]
    inventory = take_inventory(Session(target), probes, hashing=hashing)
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
        from validation.workflow.records.history import inventory_of_run

        return inventory_of_run(workspace(), source.upper())
    try:
        saved = json.loads(read_text(path))
        facts = {name: saved["details"][name] | {"value": value} for name, value in saved["facts"].items()}
        return Inventory.model_validate({"facts": facts})
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError, ValidationError) as cause:
        raise InputError(
            f"{path} is not a saved inventory. Write one with `qualify inventory --save FILE`."
        ) from cause


def masked(inventory: Inventory, workspace: "Workspace | None") -> Facts:
    """With the workspace's pseudonyms, as its records have them, unless it has some already."""
    if workspace is None or any(map(is_masked, inventory.facts.values())):
        return inventory.facts
    from validation.workflow.workspace.pseudonyms import Pseudonymiser

    return Pseudonymiser.of(workspace).inventory(inventory).facts


def differences(before: Facts, after: Facts) -> tuple[list[Change], dict[str, str]]:
    """What differs; and what cannot be compared, with the reason."""
    changed, apart = [], {}
    for change in changes(before, after):
        name = change.fact
        sides = [look_up(name, facts) for facts in (before, after)]
        reasons = [fact.reason for fact in sides if fact and fact.reason and fact.value is None]
        if unasked := [reason for reason in reasons if reason.startswith("Not read:")]:
            apart[name] = unasked[0]
        elif change.note == "changed" and is_masked(sides[0]) != is_masked(sides[1]):
            apart[name] = "Only one side is a pseudonym. Compare them in the workspace that made it."
        else:
            changed.append(change)
    return changed, apart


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
