"""Has the agent measure the cases that apply."""

from collections.abc import Iterator, Sequence

from validation.model.facts import Facts
from validation.model.protocol import Specification
from validation.model.results import Observation
from validation.suite.planning import plan
from validation.target.session import Session, Step


def steps_of(specification: Specification, facts: Facts, devices: Sequence[str]) -> dict[str, Step]:
    return {
        planned.step: Step(planned.case.request, planned.device)
        for planned in plan(specification, facts, devices)
        if planned.step and planned.case.request
    }


def measure(session: Session, steps: dict[str, Step]) -> Iterator[tuple[str, Observation]]:
    # Steps that can share a process go first, together: each new process pays for importing torch.
    names = sorted(steps, key=lambda name: steps[name].request.fresh)
    yield from zip(names, session.run([steps[name] for name in names]), strict=True)
