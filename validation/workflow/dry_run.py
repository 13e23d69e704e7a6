"""A dry run: measures and judges, and is never evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from validation import iq
from validation.model.errors import InputError
from validation.model.facts import Inventory
from validation.model.protocol import Specification
from validation.model.results import Observation, Results
from validation.model.system import Target
from validation.suite.judging import Observations, judge
from validation.suite.loading import Protocol
from validation.suite.measuring import measure, steps_of
from validation.suite.planning import default_device
from validation.target.session import Session
from validation.workflow.progress import Progress


@dataclass(frozen=True)
class DryRun:
    specification: Specification
    results: Results
    observed: Observations
    printed: str


def dry_run(
    protocol: Protocol, target: Target, progress: Progress, *, detect: bool = False, only: Sequence[str] = ()
) -> DryRun:
    """With `detect`, the target's GPUs are used if it has any, in place of its stated device."""
    progress.stage(f"Preparing {protocol.id}")
    specification = _selected(protocol.freeze(), only)
    session = Session(target, specification.inputs, protocol.paths(specification.inputs))
    progress.stage("Taking the inventory")
    inventory = iq.take_inventory(session, [specification.probes])
    if isinstance(inventory, Observation):
        inventory, observed, devices = (
            Inventory(facts={}),
            Observations(steps={}, lost=inventory),
            target.device,
        )
    else:
        devices = (default_device(inventory.facts),) if detect else target.device
        steps = steps_of(specification, inventory.facts, devices)
        progress.stage(f"Measuring {protocol.id}", len(steps))
        seen = {}
        for name, observation in measure(session, steps):
            seen[name] = observation
            progress.advance()
        observed = Observations(steps=seen)
    return DryRun(
        specification, judge(specification, devices, inventory, observed), observed, session.printed
    )


def _selected(specification: Specification, only: Sequence[str]) -> Specification:
    if not only:
        return specification
    patterns = [pattern.partition("@")[0] for pattern in only]
    cases = tuple(
        case
        for case in specification.cases
        if any(pattern in (case.id, case.test) or fnmatchcase(case.id, pattern) for pattern in patterns)
    )
    if not cases:
        raise InputError(
            f"{specification.id} has no case {', '.join(only)}. Give a test id, a case id or a pattern."
        )
    return specification.model_copy(update={"cases": cases})
