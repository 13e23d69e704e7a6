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
from validation.selection.study import Candidate, Pin, Study
from validation.stats.intervals import Interval

TooEarly = Callable[[Run], str | None]  # why a run is not shown to follow the study's approval
_BORDERLINE = (None, Reason.WITHIN_NOISE, Reason.TOO_FEW_SAMPLES)


class _VoidError(Exception):
    """Why a run does not count."""


def _power(data: Data, scope: str) -> MetricEstimate:
    windows = [repeat["windows"][-1] for repeat in data["each"]]
    used = [(energy(window, scope), queries_of(window).seconds) for window in windows]
    each = tuple(one.joules.estimate / seconds for one, seconds in used)
    low, high = min(e.joules.low / s for e, s in used), max(e.joules.high / s for e, s in used)
    source = f"{used[0][0].source} ({used[0][0].covers})"
    return MetricEstimate(Interval(statistics.median(each), low, high), source=source, each=each)


def _figures(study: Study, data: Data, rules: Data) -> Iterator[tuple[str, MetricEstimate]]:
    offered = {asked["metric"]: asked for asked in available(data, rules)}
    for name in study.readings:
        metric, key = split(name)
        if name != POWER and metric not in offered:
            continue
        try:
            found = (
                _power(data, study.meter)
                if name == POWER
                else figure(data, offered[metric] | {"key": key}, rules)
            )
        except UnmeasuredError:
            continue
        if all(map(math.isfinite, (found.interval.estimate, found.interval.low, *found.each))):
            yield name, found


def _facts(records: Records, run: Run) -> Facts:
    return records.parsed(run.endings[-1].entry, "inventory", Inventory).facts


def _check(records: Records, run: Run, candidate: Candidate, pin: Pin, too_early: TooEarly) -> None:
    view = records.view
    if run.event.target != candidate.target:
        raise _VoidError(f"it ran on the target {run.event.target}")
    if why := too_early(run):
        raise _VoidError(why)
    if not view.completion(run):
        raise _VoidError("it was aborted or overruled, or has not ended")
    ran = pin_of(records.specification(run.protocol), pin.test)
    if not ran or ran.digest != pin.digest:
        raise _VoidError(f"the test in {view.label(run.protocol)} is not the registered one")
    closure = view.deviation(run)
    if closure and closure.event.retests and view.approval(closure):
        raise _VoidError(f"{view.label(closure)}, which is approved, replaced it by a retest")
    facts = _facts(records, run)
    holds, why = applies(candidate.facts, {**facts, **(device_facts(str(candidate.device), facts) or {})})
    if not holds:
        raise _VoidError(f"it ran on another stack than the registered one: {why}")


def _measured(records: Records, run: Run, study: Study, candidate: Candidate, test: str) -> dict[str, Any]:
    node, facts, devices = run.endings[-1].entry, _facts(records, run), (None, candidate.device)
    results = [
        r for r in records.parsed(node, "results", Results).results if r.test == test and r.device in devices
    ]
    if not results:
        raise _VoidError(f"it did not measure {test} on {candidate.device}")
    if results[0].carried:
        raise _VoidError(f"it carried its results forward from {results[0].carried}")
    verdict = conclude(result.verdict for result in results)
    worst = next(result for result in results if result.verdict == verdict)
    why = "" if verdict == Verdict.PASS else f"{worst.id}: {worst.detail or worst.actual}"
    named = value_of(device_facts(worst.device, facts) or {}, "device.name") if worst.device else None
    versions = [f"{n} {v}" for n in ("package.torch", "nvidia.driver") if (v := value_of(facts, n))]
    stack = ", ".join(filter(None, (str(named or ""), *versions))).replace("package.", "")
    found = {"verdict": verdict, "why": why, "stack": stack, "origin": worst.origin}
    unmeasured = [result for result in results if result.reason not in _BORDERLINE]
    if unmeasured and verdict != Verdict.FAIL:
        raise _VoidError(f"{unmeasured[0].id}: {unmeasured[0].detail or unmeasured[0].actual}")
    specification = records.specification(run.protocol)
    planned = next(p for p in plan(specification, facts, run.event.devices) if p.id == worst.id)
    data = records.parsed(node, "observations", Observations).steps[str(planned.step)].data or {}
    rules = planned.case.criterion["rules"]
    # A run on the wrong device says nothing of the candidate, so it must not put a rival out either.
    flaw, ran_on = discounted(data, rules), data.get("ran_on") or ()
    if flaw == "another device" or (worst.device and ran_elsewhere(worst.device, ran_on, facts)):
        raise _VoidError("it ran on another device than the registered one")
    if verdict == Verdict.FAIL:
        return found
    if flaw == "invalid timing":
        raise _VoidError("its timing is invalid")
    if flaw:
        return found | {"verdict": Verdict.FAIL, "why": flaw}
    figures = dict(_figures(study, data, rules))
    return found | {
        "readings": {
            name: MetricReading.of(
                f.interval.estimate, min(f.interval.low, *f.each), max(f.interval.high, *f.each)
            )
            for name, f in figures.items()
        },
        "repeats": {name: f.each for name, f in figures.items()},
        "sources": {name: f.source for name, f in figures.items() if f.source},
    }


def runs_of(records: Records, candidate: Candidate, protocol: str) -> list[Run]:
    """From another workspace, those on any target: nothing that it tried may stay unseen."""
    view = records.view
    targets = view.targets() if candidate.root else [str(candidate.target)]
    return sorted(
        {run for t in targets for run in view.attempts(protocol, t)}, key=lambda run: run.entry.index
    )


def attempts_of(
    records: Records, study: Study, candidate: Candidate, workload: str, pin: Pin, too_early: TooEarly
) -> Sequence[Attempt]:
    """Those on the newest stack count together. A changed stack is scored afresh."""
    found: list[Attempt] = []
    newest: Facts = {}
    for run in reversed(runs_of(records, candidate, pin.protocol)):
        try:
            _check(records, run, candidate, pin, too_early)
            # Also by a run that measured nothing: the stack that no longer works must not win on its past.
            newest = newest or _facts(records, run)
            seen = _measured(records, run, study, candidate, pin.test)
            if moved := changes(_facts(records, run), newest):
                seen |= {
                    "verdict": None,
                    "why": f"it was a {seen['verdict']}, before {moved[0].fact} changed",
                }
        except _VoidError as cause:
            seen = {"why": str(cause)}
        about = {"run": run.entry.hash, "started": run.began, "by": run.entry.actor}
        found.append(
            Attempt(candidate=candidate.id, workload=workload, label=records.view.label(run), **about, **seen)
        )
    return found[::-1]
