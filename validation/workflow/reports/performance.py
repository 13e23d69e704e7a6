"""Performance as the records hold it: each metric over time, and a run's raw log."""

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

from validation.judging.planning import PlannedCase, plan
from validation.judging.test_types import TIMED, type_of
from validation.ledger.clock import moment
from validation.ledger.records import Records
from validation.ledger.state import Run
from validation.portable.query_log import ANSWERED, FAILED, TIMED_OUT
from validation.pq.judging import trends
from validation.pq.judging.figures import available, figure, higher_is_better
from validation.pq.judging.verdicts import discounted, unit
from validation.pq.judging.windows import Data, UnmeasuredError, queries_of
from validation.pq.metrics import QUALITY, case_name, sentence, title_of
from validation.schema.base import digest_of
from validation.schema.errors import InputError
from validation.schema.exhibits import Chart, Series
from validation.schema.facts import Facts, Inventory, changes, value_of
from validation.schema.results import Observations, Results, conclude
from validation.workflow.records.history import find_run
from validation.workflow.workspace import Workspace

STATUS = {ANSWERED: "answered", FAILED: "failed", TIMED_OUT: "timed out"}
_SPANS = {"Days": 86_400, "Hours": 3600, "Minutes": 60}
_NAMED_FACTS = {"torch": "package.torch", "driver": "nvidia.driver"}


@dataclass(frozen=True)
class MetricPoint:
    run: str
    time: str
    value: float
    low: float
    high: float | None  # None: unbounded
    model: str  # the start of a hash of the test's code, model and data
    stack: str
    verdict: str  # of the test, in that run
    discounted: str | None  # why it is left out of the search for changes
    source: str


@dataclass
class MetricHistory:
    protocol: str
    test: str
    target: str
    device: str | None
    metric: str
    title: str
    unit: str
    higher_is_better: bool
    points: list[MetricPoint] = field(default_factory=list)
    flags: list[Data] = field(default_factory=list)

    @property
    def name(self) -> str:
        return f"{self.protocol} {self.test} on {self.target}" + (f" ({self.device})" if self.device else "")


@dataclass(frozen=True)
class _Measured:
    planned: PlannedCase  # the test's first case
    data: Data
    model: str
    verdict: str
    carried: bool
    facts: Facts

    @functools.cached_property
    def discounted(self) -> str | None:
        return discounted(self.data, self.planned.case.criterion["rules"])


def _measured(records: Records, run: Run) -> Iterator[_Measured]:
    node = run.endings[-1].entry
    specification = records.specification(run.protocol)
    if not any(type_of(judge) in TIMED for judge in specification.methods):
        return
    facts = records.parsed(node, "inventory", Inventory).facts
    tests = [
        planned
        for planned in plan(specification, facts, run.event.devices)
        if type_of(planned.case.judge) in TIMED and planned.case.criterion.get("exhibits")
    ]
    steps = records.parsed(node, "observations", Observations).steps
    results = records.parsed(node, "results", Results).results
    for planned in tests:
        seen, request = steps.get(planned.step or ""), planned.case.request
        if seen and seen.data and request:
            own = [r for r in results if (r.test, r.device) == (planned.case.test, planned.device)]
            files = sorted(item.sha256 for item in specification.inputs if item.name in request.inputs)
            model = request.args.get("model", {}).get("builtin") or digest_of(files)[:8]
            verdict = conclude(result.verdict for result in own)
            yield _Measured(planned, seen.data, model, verdict, any(r.carried for r in own), facts)


def _stack(facts: Facts, known: list[Facts]) -> str:
    """Numbered as they first appear, since two stacks can differ in any fact."""
    number = next((at for at, other in enumerate(known) if not changes(other, facts)), len(known))
    known[number : number + 1] = [facts]
    named = [f"{name} {value}" for name, fact in _NAMED_FACTS.items() if (value := value_of(facts, fact))]
    return f"{number + 1}" + (f" ({', '.join(named)})" if named else "")


def _flag(history: MetricHistory, threshold: float) -> None:
    # A different meter gives a different number, and that is no change in the target.
    points = [p for p in history.points if not p.discounted and p.source == history.points[-1].source]
    for flag in trends.flags([point.value for point in points], history.higher_is_better, threshold):
        first, before = points[flag.at], points[max(0, flag.at - 1)]
        moved = [key for key in ("model", "stack") if getattr(first, key) != getattr(before, key)]
        found = {"kind": flag.kind, "run": first.run, "before": flag.before, "after": flag.after}
        history.flags.append(found | {"worse": flag.worse, "changed": moved if flag.kind == "step" else []})


def _timed(records: Records, target: str | None) -> Iterator[tuple[Run, str, _Measured]]:
    """Each test that a completed formal run measured itself, with that run's stack."""
    stacks: dict[str, list[Facts]] = {}
    for (_, where), runs in records.view.state.attempts.items():
        for run in runs if target in (None, where) else ():
            if records.view.completion(run):
                for one in _measured(records, run):
                    if not one.carried:
                        yield run, _stack(one.facts, stacks.setdefault(where, [])), one


def _point(label: str, time: str, stack: str, one: _Measured, asked: Data) -> MetricPoint | None:
    rules = one.planned.case.criterion["rules"]
    try:
        seen = figure(one.data, asked, rules)
    except UnmeasuredError:
        return None
    value, low, high = seen.interval.estimate, seen.interval.low, seen.interval.high
    if not math.isfinite(value):
        return None
    why = None if asked["metric"] in (*QUALITY, "error_rate") else one.discounted
    bound = high if math.isfinite(high) else None
    return MetricPoint(label, time, value, low, bound, one.model, stack, one.verdict, why, seen.source)


def histories(
    workspace: Workspace, metric: str | None, test: str | None, target: str | None, threshold: float
) -> list[MetricHistory]:
    """`metric` may be a pattern, and `test` is a test's or a protocol's id."""
    records = workspace.records()
    found: dict[tuple[Any, ...], MetricHistory] = {}
    for run, stack, one in _timed(records, target):
        case, protocol, rules = one.planned.case, run.protocol.event.id, one.planned.case.criterion["rules"]
        for asked in available(one.data, rules) if test in (None, case.test, protocol) else ():
            name, kind = case_name(asked["metric"], asked["key"]), asked["metric"]
            key = (protocol, case.test, run.event.target, one.planned.device, name)
            words = title_of(kind, asked["key"]), unit(kind, rules).strip()
            history = found.setdefault(key, MetricHistory(*key, *words, higher_is_better(kind, rules)))
            if fnmatchcase(name, metric or "*"):
                point = _point(records.view.label(run), run.began, stack, one, asked)
                history.points += [point] if point else []
    chosen = [history for history in found.values() if history.points]
    if not chosen:
        raise InputError(_nothing(metric, {history.metric for history in found.values()}, test or target))
    for history in chosen:
        _flag(history, threshold)
    return chosen


def _nothing(metric: str | None, known: set[str], narrowed: str | None) -> str:
    if known:
        return f"No run has measured {metric}. Name one of: {', '.join(sorted(known - {metric}))}."
    if narrowed:
        return f"No formal run has measured the performance of {narrowed}. See `qualify history`."
    return "No formal run has measured performance yet. Make one with `qualify run`."


def chart(history: MetricHistory) -> Chart:
    """One series for each model and stack."""
    first = moment(history.points[0].time)
    seconds = {point.run: (moment(point.time) - first).total_seconds() for point in history.points}
    unit_name, length = next(
        (named for named in _SPANS.items() if max(seconds.values()) >= 3 * named[1]), ("Seconds", 1)
    )
    grouped: dict[str, list[MetricPoint]] = {}
    for point in history.points:
        name = "Does not count" if point.discounted else f"Model {point.model}, stack {point.stack}"
        grouped.setdefault(name, []).append(point)
    series = [
        Series(
            name,
            [seconds[p.run] / length for p in points],
            [p.value for p in points],
            [p.low for p in points],
            [p.value if p.high is None else p.high for p in points],
            "points",
        )
        for name, points in grouped.items()
    ]
    lines = {f"{sentence(f['kind'])} from {f['run']}": seconds[f["run"]] / length for f in history.flags}
    title = sentence(history.title) + (f" ({history.unit})" if history.unit else "")
    axis = f"{unit_name} since {history.points[0].time}: {history.name}"
    return Chart(f"{title}: {history.name}", f"{len(history.flags)} flags.", axis, title, series, lines)


QUERY_COLUMNS = (
    *("device", "repeat", "scenario", "first_sample", "samples", "batch", "status"),
    *("due_ms", "sent_ms", "ended_ms", "latency_ms", "tokens"),
)


def queries(workspace: Workspace, label: str, test: str) -> Iterator[tuple[Any, ...]]:
    """A row for each timed query of a formal run's test."""
    measured = list(_measured(workspace.records(), find_run(workspace, label)))
    if not (chosen := [one for one in measured if one.planned.case.test == test]):
        known = ", ".join(dict.fromkeys(one.planned.case.test for one in measured))
        raise InputError(
            f"{label} timed no test {test}. " + (f"Name one of: {known}." if known else "Name another run.")
        )
    return (
        (one.planned.device or "", number, window["scenario"], *row)
        for one in chosen
        for number, repeat in enumerate(one.data["each"], 1)
        for window in repeat["windows"]
        for row in _rows(window, repeat["quality"]["of"])
    )


def _rows(window: Data, total: int) -> Iterator[tuple[Any, ...]]:
    log = queries_of(window)
    first = ((window["log"]["position"] + log.samples.cumsum() - log.samples) % total).tolist()
    blank = [""] * len(log)
    times = (column.round(6).tolist() for column in (log.due, log.start, log.end, log.end - log.due))
    return zip(
        blank if window["scenario"] == "training" else first,  # whose batches are shuffled
        log.samples.tolist(),
        log.batch.tolist(),
        map(STATUS.get, log.status.tolist()),
        *times,
        blank if log.tokens is None else log.tokens.tolist(),
        strict=True,
    )
