"""A workspace that lives as long as one self-test, with keys that are never stored."""

from pathlib import Path

from validation.ledger.transaction import Actor
from validation.schema.base import canonical
from validation.schema.system import System, Target
from validation.storage import keys
from validation.workflow.signing import people
from validation.workflow.workspace import Workspace


def actor(name: str) -> Actor:
    return Actor(name, keys.in_memory(keys.generate()))


def founded(folder: Path, founder: Actor, target: Target) -> Workspace:
    """Without Git, which the records do not need."""
    system = System(
        name="gxp-validation",
        description="The installed copy of the tool.",
        intended_use="Qualifying an AI compute stack.",
        risk="high",
        targets={"main": target},
    )
    (folder / "protocols").mkdir(parents=True)
    (folder / "system.yaml").write_bytes(canonical(system.model_dump(mode="json", exclude_defaults=True)))
    workspace = Workspace(folder)
    people.found(workspace, founder, actor("Root").key, demonstration=True)
    return workspace
