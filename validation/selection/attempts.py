"""Every run of a candidate's test, whether it counts, and what it measured."""

import math
import statistics
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from validation.iq.evaluation import applies
from validation.judging.planning import device_facts, plan
from validation.judging.verdicts import ran_elsewhere
from validation.ledger.records import Records
from validation.ledger.state import Run
from validation.pq.judging.energy import energy
from validation.pq.judging.figures import MetricEstimate, available, figure
from validation.pq.judging.verdicts import discounted
from validation.pq.judging.windows import Data, UnmeasuredError, queries_of
from validation.schema.facts import Facts, Inventory, changes, value_of
from validation.schema.results import Observations, Reason, Results, Verdict, conclude
from validation.selection.award import Attempt, MetricReading
from validation.selection.metrics import POWER, split
from validation.selection.pins import pin_of
from validation.selection.study import Candidate, PinnedTest, Study
from validation.stats.intervals import Interval

TooEarly = Callable[[Run], str | None]  # why a run is not shown to follow the study's approval
_BORDERLINE = (None, Reason.WITHIN_NOISE, Reason.TOO_FEW_SAMPLES)


class _NotCountedError(Exception):
    """Why a run does not count."""


def _power(data: Data, scope: str) -> MetricEstimate:
    meters, watts = [], []
    for repeat in data["each"]:
        window = repeat["windows"][-1]
        meters.append(energy(window, scope))
        joules, seconds = meters[-1].joules, queries_of(window).seconds
        watts.append(Interval(joules.estimate / seconds, joules.low / seconds, joules.high / seconds))
    estimates = tuple(each.estimate for each in watts)
    low, high = min(each.low for each in watts), max(each.high for each in watts)
    source = f"{meters[0].source} ({meters[0].covers})"
    return MetricEstimate(Interval(statistics.median(estimates), low, high), source=source, each=estimates)


def _figures(study: Study, data: Data, rules: Data) -> Iterator[tuple[str, MetricEstimate]]:
    """Those of the study's metrics that the run measured."""
    offered = {asked["metric"]: asked for asked in available(data, rules)}
    for name in study.readings:
        metric, key = split(name)
        try:
            if name == POWER:
                estimate = _power(data, study.meter)
            elif metric in offered:
                estimate = figure(data, offered[metric] | {"key": key}, rules)
            else:
                continue
        except UnmeasuredError:
            continue
        if all(map(math.isfinite, (estimate.interval.estimate, estimate.interval.low, *estimate.each))):
            yield name, estimate


def _facts(records: Records, run: Run) -> Facts:
    return records.parsed(run.endings[-1].entry, "inventory", Inventory).facts


def _check_registered(
    records: Records, run: Run, candidate: Candidate, pin: PinnedTest, too_early: TooEarly
) -> None:
    view = records.view
    if run.event.target != candidate.target:
        raise _NotCountedError(f"it ran on the target {run.event.target}")
    if why := too_early(run):
        raise _NotCountedError(why)
    if not view.completion(run):
        raise _NotCountedError("it was aborted or overruled, or has not ended")
    ran = pin_of(records.specification(run.protocol), pin.test)
    if not ran or ran.digest != pin.digest:
        raise _NotCountedError(f"the test in {view.label(run.protocol)} is not the registered one")
    closure = view.deviation(run)
    if closure and closure.event.retests and view.approval(closure):
        raise _NotCountedError(f"{view.label(closure)}, which is approved, replaced it by a retest")
    facts = _facts(records, run)
    holds, why = applies(candidate.facts, {**facts, **(device_facts(str(candidate.device), facts) or {})})
    if not holds:
        raise _NotCountedError(f"it ran on another stack than the registered one: {why}")


def _stack(device: str | None, facts: Facts) -> str:
    """Such as 'NVIDIA H200, torch 2.5.1, nvidia.driver 550.54'."""
    name = value_of(device_facts(device, facts) or {}, "device.name") if device else None
    parts = [str(name)] if name else []
    for fact in ("package.torch", "nvidia.driver"):
        if version := value_of(facts, fact):
            parts.append(f"{fact.removeprefix('package.')} {version}")
    return ", ".join(parts)


def _measured(records: Records, run: Run, study: Study, candidate: Candidate, test: str) -> dict[str, Any]:
    """The fields of an `Attempt` that come from the run's results."""
    ending, facts = run.endings[-1].entry, _facts(records, run)
    results = [
        result
        for result in records.parsed(ending, "results", Results).results
        if result.test == test and result.device in (None, candidate.device)
    ]
    if not results:
        raise _NotCountedError(f"it did not measure {test} on {candidate.device}")
    if results[0].carried:
        raise _NotCountedError(f"it carried its results forward from {results[0].carried}")
    verdict = conclude(result.verdict for result in results)
    unmeasured = [result for result in results if result.reason not in _BORDERLINE]
    if unmeasured and verdict != Verdict.FAIL:
        raise _NotCountedError(f"{unmeasured[0].id}: {unmeasured[0].detail or unmeasured[0].actual}")
    worst = next(result for result in results if result.verdict == verdict)
    why = "" if verdict == Verdict.PASS else f"{worst.id}: {worst.detail or worst.actual}"
    fields = {"verdict": verdict, "why": why, "stack": _stack(worst.device, facts), "origin": worst.origin}

    cases = plan(records.specification(run.protocol), facts, run.event.devices)
    planned = next(case for case in cases if case.id == worst.id)
    data = records.parsed(ending, "observations", Observations).steps[str(planned.step)].data or {}
    rules = planned.case.criterion["rules"]
    # A run on the wrong device says nothing of the candidate, so it must not put a rival out either.
    flaw, ran_on = discounted(data, rules), data.get("ran_on") or ()
    if flaw == "another device" or (worst.device and ran_elsewhere(worst.device, ran_on, facts)):
        raise _NotCountedError("it ran on another device than the registered one")
    if verdict == Verdict.FAIL:
        return fields
    if flaw == "invalid timing":
        raise _NotCountedError("its timing is invalid")
    if flaw:
        return fields | {"verdict": Verdict.FAIL, "why": flaw}
    figures = dict(_figures(study, data, rules))
    return fields | {
        "readings": {name: _reading(estimate) for name, estimate in figures.items()},
        "repeats": {name: estimate.each for name, estimate in figures.items()},
        "sources": {name: estimate.source for name, estimate in figures.items() if estimate.source},
    }


def _reading(estimate: MetricEstimate) -> MetricReading:
    """Its spread takes in every repeat."""
    interval, repeats = estimate.interval, estimate.each
    return MetricReading.of(interval.estimate, min(interval.low, *repeats), max(interval.high, *repeats))


def runs_of(records: Records, candidate: Candidate, protocol: str) -> list[Run]:
    """From another workspace, those on any target: nothing that it tried may stay unseen."""
    view = records.view
    targets = view.targets() if candidate.root else [str(candidate.target)]
    runs = {run for target in targets for run in view.attempts(protocol, target)}
    return sorted(runs, key=lambda run: run.entry.index)


def attempts_of(
    records: Records, study: Study, candidate: Candidate, workload: str, pin: PinnedTest, too_early: TooEarly
) -> Sequence[Attempt]:
    """Those on the newest stack count together. A changed stack is scored afresh."""
    attempts: list[Attempt] = []
    newest: Facts = {}
    for run in reversed(runs_of(records, candidate, pin.protocol)):
        try:
            _check_registered(records, run, candidate, pin, too_early)
            # Also by a run that measured nothing: the stack that no longer works must not win on its past.
            newest = newest or _facts(records, run)
            fields = _measured(records, run, study, candidate, pin.test)
            if changed_facts := changes(_facts(records, run), newest):
                why = f"it was a {fields['verdict']}, before {changed_facts[0].fact} changed"
                fields |= {"verdict": None, "why": why}
        except _NotCountedError as cause:
            fields = {"why": str(cause)}
        about = {"run": run.entry.hash, "started": run.began, "by": run.entry.actor}
        attempts.append(
            Attempt(
                candidate=candidate.id, workload=workload, label=records.view.label(run), **about, **fields
            )
        )
    return attempts[::-1]
