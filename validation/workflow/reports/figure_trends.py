"""Each judged figure over a target's runs, beside the limits that were approved for each run.

It reads only results and protocols, so it needs none of the evidence that is held outside Git.
"""

import re
from dataclasses import dataclass, field
from typing import Any

from validation.judging.test_types import TIMED, type_of
from validation.ledger.clock import moment
from validation.ledger.records import Records
from validation.ledger.state import Run
from validation.pq.judging.verdicts import unit as unit_of
from validation.pq.metrics import METRICS
from validation.schema.exhibits import Chart, Series
from validation.schema.protocol import Case
from validation.schema.results import Figure, Reason, Result, Verdict, figure_of
from validation.verifier.releases.release import RecordedRun


@dataclass(frozen=True)
class TrendPoint:
    run: Run
    result: Result
    limits: dict[str, float]
    figure: Figure | None


@dataclass(frozen=True)
class Trend:
    protocol: str
    points: list[TrendPoint] = field(default_factory=list)  # oldest first

    @property
    def plotted(self) -> list[tuple[TrendPoint, Figure]]:
        """Those in the newest unit."""
        known = [(point, point.figure) for point in self.points if point.figure]
        return [pair for pair in known if pair[1].unit == known[-1][1].unit]

    @property
    def listed(self) -> list[TrendPoint]:
        """Newest first: the last three, and each that the plot cannot show."""
        plotted = {point.run for point, _ in self.plotted}
        return [p for at, p in enumerate(reversed(self.points)) if at < 3 or p.run not in plotted]


def _figure(case: Case, result: Result) -> Figure | None:
    """A result that failed on a condition, or is from an early release, has its figure only in print."""
    asked = case.criterion
    if result.figure or type_of(case.judge) not in TIMED or asked["metric"] not in METRICS:
        return result.figure
    unit, metric = unit_of(asked["metric"], asked["rules"]), METRICS[asked["metric"]]
    printed = re.match(rf"(-?[0-9][0-9,.]*(e[-+]?[0-9]+)?){re.escape(unit)}(;|$)", result.actual)
    if not printed or result.reason == Reason.NOT_MEASURED:
        return None
    return figure_of(float(printed[1].replace(",", "")), unit.strip(), metric.higher_is_better)


def trends(records: Records, target: str) -> list[Trend]:
    view, found = records.view, dict[tuple[str, str], Trend]()
    for (protocol, where), runs in view.state.attempts.items():
        for run in runs if where == target and runs[0].protocol.event.family == "pq" else ():
            if not (ending := view.ending(run)):
                continue
            tested = RecordedRun(records, run)
            cases = {case.id: case for case in tested.specification.cases}
            for result in (result for result in tested.results.results if not result.carried):
                if ending.event.outcome == "aborted" and result.verdict != Verdict.FAIL:
                    continue
                asked = cases[result.case].criterion
                sides = {"Lower limit": asked.get("low"), "Upper limit": asked.get("high")}
                limits = {name: limit for name, limit in sides.items() if isinstance(limit, int | float)}
                trend = found.setdefault((protocol, result.id), Trend(protocol))
                trend.points.append(TrendPoint(run, result, limits, _figure(cases[result.case], result)))
    return [trend for trend in found.values() if any(point.figure or point.limits for point in trend.points)]


def chart(trend: Trend) -> Chart:
    """A verdict rests on an interval, so a point inside its limit need not be a pass: each is marked."""
    shown, unit = [(point, own.value) for point, own in trend.plotted], trend.plotted[-1][1].unit
    start = shown[0][0].run.entry.time
    days = {p.run: (moment(p.run.entry.time) - moment(start)).total_seconds() / 86_400 for p, _ in shown}
    span, scale = ("Days", 1) if max(days.values()) >= 2 else ("Hours", 24)
    series = []
    # One run has no time axis.
    places: dict[Run, Any] = {run: day * scale if len(days) > 1 else start[:10] for run, day in days.items()}
    for verdict in Verdict:
        if own := [(places[p.run], value) for p, value in shown if p.result.verdict == verdict]:
            series.append(Series(verdict.title(), [x for x, _ in own], [y for _, y in own], style="points"))
    lines = {}
    for name in ("Lower limit", "Upper limit"):
        limited = [(places[p.run], p.limits[name]) for p, _ in shown if name in p.limits]
        if len(limited) == len(shown) and len({limit for _, limit in limited}) == 1:
            lines[f"{name}: {limited[0][1]:g}"] = limited[0][1]
        elif limited:
            series.append(Series(name, [x for x, _ in limited], [y for _, y in limited], style="steps"))
    last = trend.points[-1].result
    said = f"{len(shown)} runs. The last: {last.verdict}, {last.actual}. Expected: {last.expected}"
    axis = f"{span} since {start}" if len(days) > 1 else ""
    return Chart(f"{last.id} {last.title}", said, axis, unit, series, y_limits=lines)
