"""Verdicts, as a pure function of an approved specification and what was recorded."""

from collections.abc import Mapping, Sequence
from typing import Any

from validation.judging.intended_use import with_excuses
from validation.judging.planning import PlannedCase, device_facts, plan
from validation.judging.test_types import type_of
from validation.portable.errors import FAULT
from validation.schema.base import digest_of
from validation.schema.facts import Facts, Inventory, value_of
from validation.schema.protocol import FrozenProtocol
from validation.schema.results import (
    Judgement,
    NotApplicable,
    Observation,
    Observations,
    Reason,
    Result,
    Results,
    Verdict,
    inconclusive,
)

VERSION = 1  # of planning and of the rules in this file; see `Kind.version`
MALFORMED = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


def judges(specification: FrozenProtocol) -> tuple[str, ...]:
    """The versions of the judgement that this release applies to a specification."""
    kinds = {kind.label for judge in specification.methods if (kind := type_of(judge))}
    return (f"suite/{VERSION}", *sorted(kinds))


def judge(
    specification: FrozenProtocol,
    devices: Sequence[str],
    inventory: Inventory,
    observed: Observations,
    baselines: Mapping[str, Observations] | None = None,
    inventory_digest: str | None = None,  # known already of one that is stored
) -> Results:
    facts = inventory.facts
    inventory_digest = inventory_digest or digest_of(inventory)
    accepted = _accepted(specification, facts)
    judged, excluded = [], []
    for planned in plan(specification, facts, devices):
        case = planned.case
        if planned.excluded and not observed.lost:
            excluded.append(
                NotApplicable(id=planned.id, test=case.test, title=case.title, reason=planned.excluded)
            )
            continue
        observation = observed.lost or observed.steps.get(planned.step or "")
        judgement = _judge(planned, observation, facts, baselines or {})
        if observed.moved and judgement.verdict == Verdict.PASS:
            moved = ", ".join(change.fact for change in observed.moved[:3])
            judgement = inconclusive(Reason.STACK_CHANGED, f"The stack changed during the run: {moved}.")
        result = Result(
            **dict(judgement),
            id=planned.id,
            case=case.id,
            test=case.test,
            title=case.title,
            verifies=case.verifies,
            expected=case.expected,
            device=planned.device,
            evidence=digest_of(observation) if observation else inventory_digest,
            origin=_origin(planned),
            limitation=accepted.get(case.id) if judgement.is_fault else None,
        )
        judged.append((planned, result))
    return Results(results=tuple(with_excuses(judged, observed.steps)), not_applicable=tuple(excluded))


def earlier_data(baselines: Mapping[str, Observations], planned: PlannedCase) -> dict[str, dict[str, Any]]:
    earlier = {name: run.steps.get(planned.step or "") for name, run in baselines.items()}
    return {
        name: seen.data
        for name, seen in earlier.items()
        if seen and seen.data is not None and FAULT not in seen.data
    }


def _origin(planned: PlannedCase) -> str:
    kind = type_of(planned.case.judge)
    return planned.case.origin or (kind.origin if kind else "measured")


def _accepted(specification: FrozenProtocol, facts: Facts) -> dict[str, str]:
    return {
        case: limitation.reason
        for limitation in specification.limitations
        if all(str(value_of(facts, name)) == version for name, version in limitation.versions.items())
        for case in limitation.cases
    }


def _judge(
    planned: PlannedCase, observation: Observation | None, facts: Facts, baselines: Mapping[str, Observations]
) -> Judgement:
    if observation and observation.failure:
        return inconclusive(observation.failure, observation.message)
    if planned.obstacle:
        return inconclusive(Reason.NOT_MEASURED, planned.obstacle)
    data = observation.data if observation else None
    if planned.step and data is None:
        return inconclusive(Reason.NOT_MEASURED, "The run ended before this case was measured.")
    if data and FAULT in data:
        return Judgement(verdict=Verdict.FAIL, actual=str(data[FAULT]))
    kind = type_of(planned.case.judge)
    if kind is None:
        return inconclusive(Reason.NOT_MEASURED, f"This release cannot judge {planned.case.judge}.")
    try:
        judgement = kind.judge(planned.case.criterion, data or {}, facts)
        if kind.compare and judgement.verdict == Verdict.PASS:
            known = earlier_data(baselines, planned)
            judgement = kind.compare(planned.case.criterion, data or {}, known, judgement)
        if planned.device and judgement.verdict != Verdict.FAIL:
            return _misplaced(planned.device, (data or {}).get("ran_on"), facts, judgement) or judgement
    except MALFORMED as cause:
        return inconclusive(
            Reason.NOT_MEASURED, "The observation is incomplete or malformed.", repr(cause)[:300]
        )
    return judgement


def _misplaced(
    device: str, ran_on: Sequence[Mapping[str, Any]] | None, facts: Facts, judgement: Judgement
) -> Judgement | None:
    if not ran_on:
        unproven = inconclusive(Reason.NOT_MEASURED, "The observation does not prove its device.")
        return unproven if judgement.verdict == Verdict.PASS else None
    elsewhere = ran_elsewhere(device, ran_on, facts)
    return Judgement(verdict=Verdict.FAIL, actual=elsewhere) if elsewhere else None


def ran_elsewhere(device: str, ran_on: Sequence[Mapping[str, Any]], facts: Facts) -> str | None:
    """Where it ran, if any proof names another device."""
    uuid = value_of(device_facts(device, facts) or {}, "device.uuid")
    for proof in ran_on:
        if proof["device"] != device:
            return f"Ran on {proof['device']}, not on {device}."
        if uuid and proof.get("uuid") and proof["uuid"] != uuid:
            return f"Ran on {proof['uuid']}, not on {device} ({uuid})."
    return None
