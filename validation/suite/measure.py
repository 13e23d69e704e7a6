"""Measures the cases that apply: in the agent, or by reading a file of results made elsewhere."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from validation.agent.main import plain
from validation.judging.planning import plan
from validation.judging.test_types import TEST_TYPES
from validation.portable.errors import FAULT
from validation.schema.errors import InputError
from validation.schema.facts import Facts
from validation.schema.protocol import FrozenProtocol, Request
from validation.schema.results import Observation, Reason
from validation.suite.parallel import run_shares, shares_of
from validation.suite.rehearsal import rehearse, services_in, untimed
from validation.target.ranks import is_spread
from validation.target.session import Session, Step


def steps_of(
    specification: FrozenProtocol, facts: Facts, devices: Sequence[str], *, watched: bool = False
) -> dict[str, Step]:
    return {
        planned.step: Step(planned.case.request, planned.device, planned.step * watched)
        for planned in plan(specification, facts, devices)
        if planned.step and planned.case.request
    }


def measure(
    session: Session, steps: dict[str, Step], facts: Facts | None = None
) -> Iterator[tuple[str, Observation]]:
    """The target's `facts` tell how many agents it has room for."""
    # A launcher may send each further agent to another machine, or to a queue.
    shares = [] if session.target.is_indirect else shares_of(steps, facts or {})
    yield from run_shares(session, shares)
    steps = {name: step for name, step in steps.items() if not any(name in share for share in shares)}
    single = [name for name, step in steps.items() if not (step.request.local or step.request.each)]
    # Steps that can share a process go first, together: each new process pays for importing torch.
    single.sort(key=lambda name: steps[name].request.fresh)
    yield from zip(single, session.run([steps[name] for name in single]), strict=True)
    for name, step in steps.items():
        if step.request.local:
            yield name, _read(session, step.request)
        elif step.request.each:
            yield name, _repeated(session, step)
            _rehearse_timed(session, step)


def _rehearse_timed(session: Session, step: Step) -> None:
    """Afterwards, so that the timed processes start as cold as they would have."""
    request = step.request
    if step.name and request.is_timed and not is_spread(request) and not services_in(request):
        session.used[step.name] += [rehearse(session, own, step.device) for own in untimed(request)]


def _repeated(session: Session, step: Step) -> Observation:
    request, seen = step.request, []
    for number, own in enumerate(request.each, 1):
        one = request.model_copy(update={"args": request.args | own, "each": (), "fresh": True})
        session.progress.process(number - 1, len(request.each))
        [observation] = session.run([Step(one, step.device, step.name)])
        if observation.data is None:
            message = (
                f"Process {number} of {len(request.each)}: " if len(request.each) > 1 else ""
            ) + observation.message
            return observation.model_copy(update={"message": message})
        if FAULT in observation.data:
            return observation
        seen.append(observation.data)
    proofs = [data.get("ran_on") for data in seen]
    # One process without proof of its device leaves the whole without.
    ran_on = [proof for some in proofs if some for proof in some] if all(proofs) else []
    return Observation(data={"each": seen, "ran_on": ran_on})


def _read(session: Session, request: Request) -> Observation:
    read = TEST_TYPES[request.op].read
    assert read is not None
    try:
        return Observation(data=plain(read(request.args, _locator(session))))
    except (InputError, OSError) as cause:
        return Observation(failure=Reason.NOT_MEASURED, message=str(cause))


def _locator(session: Session) -> Callable[[str], Path]:
    frozen = {item.name: item for item in session.inputs}

    def locate(name: str) -> Path:
        path = session.folder / Path(name).expanduser()
        if name in frozen and frozen[name].digest_at(path) != frozen[name].sha256:
            raise InputError(f"{name} is not the file that was approved. Restore it.")
        return path

    return locate
