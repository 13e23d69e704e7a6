"""What dry and formal runs share: asking the target, with progress and pseudonyms."""

from collections.abc import Callable, Iterable, Sequence

from validation.oq.models.outputs import outputs_changed
from validation.schema.facts import Inventory
from validation.schema.progress import Progress
from validation.schema.protocol import FrozenProtocol
from validation.schema.results import Observation, Observations
from validation.suite.measure import measure, steps_of
from validation.target.inventory import take_inventory
from validation.target.session import Session
from validation.workflow.workspace.pseudonyms import Pseudonymiser


def observe_inventory(
    session: Session,
    specifications: Iterable[FrozenProtocol],
    pseudonymiser: Pseudonymiser,
    progress: Progress,
) -> tuple[Inventory, Observation | None]:
    """The inventory, or an empty one and the reason."""
    progress.stage("Taking the inventory")
    taken = take_inventory(session, [specification.probes for specification in specifications])
    return (
        (Inventory(facts={}), taken)
        if isinstance(taken, Observation)
        else (pseudonymiser.inventory(taken), None)
    )


def observe(
    session: Session,
    specification: FrozenProtocol,
    inventory: Inventory,
    devices: Sequence[str],
    pseudonymiser: Pseudonymiser,
    progress: Progress,
    keep: Callable[[str, Observation], None] | None = None,
) -> Observations:
    """A formal run gives `keep`, and learns from the session what each step used."""
    steps = steps_of(specification, inventory.facts, devices, watched=keep is not None)
    changed: dict[str, Observation] = {}
    if steps:
        progress.stage(f"Measuring {specification.id}", len(steps))
    seen, session.progress = {}, progress
    for name, observation in measure(session, steps, inventory.facts):
        seen[name] = pseudonymiser.observation(observation)
        if keep:
            keep(name, seen[name])
        if outputs_changed(steps[name].request, observation):
            changed[name] = observation
        progress.advance()
    # Afterwards, so that no test runs beside a trace, and an interrupted one loses no failure.
    for name, observation in changed.items():
        from validation.workflow.targets.cause import with_cause  # which imports NumPy

        seen[name] = pseudonymiser.observation(with_cause(session, steps[name], observation, pseudonymiser))
        if keep:
            keep(name, seen[name])
    return Observations(steps=seen)
