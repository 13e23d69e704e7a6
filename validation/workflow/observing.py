"""What dry and formal runs share: asking the target, with progress and pseudonyms."""

from collections.abc import Callable, Iterable, Sequence

from validation import iq
from validation.model.facts import Inventory
from validation.model.progress import Progress
from validation.model.protocol import Specification
from validation.model.results import Observation
from validation.suite.judging import Observations
from validation.suite.measuring import measure, steps_of
from validation.target.session import Session
from validation.workflow.privacy import Mask


def look(
    session: Session, specifications: Iterable[Specification], mask: Mask, progress: Progress
) -> tuple[Inventory, Observation | None]:
    """The inventory, or an empty one and the reason."""
    progress.stage("Taking the inventory")
    found = iq.take_inventory(session, [specification.probes for specification in specifications])
    return (Inventory(facts={}), found) if isinstance(found, Observation) else (mask.inventory(found), None)


def observe(
    session: Session,
    specification: Specification,
    inventory: Inventory,
    devices: Sequence[str],
    mask: Mask,
    progress: Progress,
    keep: Callable[[str, Observation], None] | None = None,
) -> Observations:
    """A formal run gives `keep`, and learns from the session what each step used."""
    steps = steps_of(specification, inventory.facts, devices, watched=keep is not None)
    if steps:
        progress.stage(f"Measuring {specification.id}", len(steps))
    seen, session.progress = {}, progress
    for name, observation in measure(session, steps):
        seen[name] = mask.observation(observation)
        if keep:
            keep(name, seen[name])
        progress.advance()
    return Observations(steps=seen)
