"""Each figure over the formal runs, beside the limits that were approved for each run.

`qualify history` and the review page both show this. A timed test's figures come from its raw log, with
their intervals and whether or not they have a limit. Where that log is not at hand, and for other tests,
they come from the results.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase

from validation.documents.render.trend_chart import Mark, PlottedRun, TrendPlot
from validation.judging.test_types import REGRESSION, TIMED, type_of
from validation.ledger.clock import moment
from validation.ledger.records import Records
from validation.ledger.state import Run
from validation.pq.judging import trends
from validation.pq.judging.figures import available, figure, higher_is_better
from validation.pq.judging.verdicts import unit
from validation.pq.judging.windows import Data, UnmeasuredError
from validation.pq.metrics import METRICS, QUALITY, case_name, sentence, title_of
from validation.schema.errors import InputError
from validation.schema.facts import Facts, Inventory, changes, value_of
from validation.schema.protocol import Case
from validation.schema.results import Figure, Reason, Result, Verdict, conclude, figure_of
from validation.stats.limits import shown
from validation.verifier.releases.release import RecordedRun
from validation.workflow.reports.raw_logs import RawLog, raw_logs

THRESHOLD = 0.05  # the smallest change that is flagged, as a share
FROM_RESULT = "result"  # the source of a figure whose raw log was not read
ROOM = "% of the limit unused"
_NAMED_FACTS = {"torch": "package.torch", "driver": "nvidia.driver"}
_LEADING_NUMBER = r"(-?[0-9][0-9,.]*(e[-+]?[0-9]+)?)"


@dataclass(frozen=True)
class JudgedFigure:
    """What one run's report says of a figure."""

    run: str
    entry: str  # the hash of the run's start
    time: str
    expected: str
    actual: str
    detail: str
    verdict: Verdict
    lower_limit: float | None
    upper_limit: float | None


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
    unit: str = ""
    higher_is_better: bool = True
    points: list[MetricPoint] = field(default_factory=list)
    flags: list[Data] = field(default_factory=list)
    judged: list[JudgedFigure] = field(default_factory=list)  # also by the runs that gave no number

    @property
    def name(self) -> str:
        return f"{self.protocol} {self.test} on {self.target}" + (f" ({self.device})" if self.device else "")

    @property
    def unplotted(self) -> list[JudgedFigure]:
        plotted = {point.run for point in self.points}
        return [each for each in self.judged if each.run not in plotted]

    def add(self, point: MetricPoint, measured: Figure) -> None:
        if measured.unit != self.unit:  # as after a change of currency: only the newest unit is plotted
            self.points.clear()
        self.unit, self.higher_is_better = measured.unit, measured.higher_is_better
        self.points.append(point)

    def flags_in_words(self) -> list[str]:
        sentences = []
        for flag in self.flags:
            what = "STEP, worse," if flag["worse"] else "Step, better,"
            if flag["kind"] == "decline":
                what = "SLOW DECLINE"
            cause = f", with a new {' and '.join(flag['changed'])}" if flag["changed"] else ""
            levels = f"{shown(flag['before'], 0)} to {shown(flag['after'], 0)} {self.unit}".rstrip()
            sentences.append(f"{what} from {flag['run']}: {levels}{cause}")
        return sentences


def _stack(facts: Facts, known: list[Facts]) -> str:
    """Numbered as they first appear, since two stacks can differ in any fact."""
    number = next((at for at, other in enumerate(known) if not changes(other, facts)), len(known))
    if number == len(known):
        known.append(facts)
    named = [f"{name} {value}" for name, fact in _NAMED_FACTS.items() if (value := value_of(facts, fact))]
    return f"{number + 1}" + (f" ({', '.join(named)})" if named else "")


def _limit(case: Case, side: str) -> float | None:
    limit = case.criterion.get(side)
    return limit if isinstance(limit, int | float) else None


def _printed_figure(case: Case, result: Result) -> Figure | None:
    """A timed result that failed on a condition, or is from the first release, has it only in print."""
    metric, rules = case.criterion["metric"], case.criterion["rules"]
    if metric not in METRICS or result.reason == Reason.NOT_MEASURED:
        return None
    printed = re.match(rf"{_LEADING_NUMBER}{re.escape(unit(metric, rules))}(;|$)", result.actual)
    if not printed:
        return None
    value = float(printed[1].replace(",", ""))
    return figure_of(value, unit(metric, rules).strip(), higher_is_better(metric, rules))


def _figure_in(case: Case, result: Result) -> Figure | None:
    if type_of(case.judge) in TIMED:
        return result.figure or _printed_figure(case, result)
    if result.figure or result.margin is None:
        return result.figure
    # A test with many limits, such as error rates by class, keeps only its room to the nearest.
    return figure_of(100 * result.margin, ROOM, higher_is_better=True)


class _RunReader:
    """Adds one run to the histories."""

    def __init__(self, records: Records, run: Run, stacks: list[Facts]) -> None:
        self._run, self._label = run, records.view.label(run)
        self._recorded = RecordedRun(records, run)
        self._aborted = not records.view.completion(run)
        self._results = [result for result in self._recorded.results.results if not result.carried]
        self._verdicts: dict[tuple[str, str | None], list[Verdict]] = {}
        for result in self._results:
            self._verdicts.setdefault((result.test, result.device), []).append(result.verdict)
        self._stack, self._logs = "", list[RawLog]()
        try:
            self._stack = _stack(records.parsed(run.endings[-1].entry, "inventory", Inventory).facts, stacks)
            self._logs = [] if self._aborted else list(raw_logs(records, run))
        except InputError:
            pass  # held outside Git, or not enclosed in a request: the results still have the judged figures

    def add_to(self, histories: dict[tuple[str | None, ...], MetricHistory]) -> None:
        def history_of(test: str, device: str | None, metric: str, title: str) -> MetricHistory:
            key = self._run.protocol.event.id, test, self._run.event.target, device, metric
            return histories.setdefault(key, MetricHistory(*key, title))

        for log in self._logs:
            test, device = log.planned.case.test, log.planned.device
            if (test, device) not in self._verdicts:
                continue  # carried forward
            for asked in available(log.data, log.rules):
                named = asked["metric"], asked["key"]
                self._add_measured(history_of(test, device, case_name(*named), title_of(*named)), log, asked)
        cases = {case.id: case for case in self._recorded.specification.cases}
        for result in self._results:
            if self._aborted and result.verdict != Verdict.FAIL:
                continue
            case = cases[result.case]
            metric = case.id.removeprefix(f"{case.test}/")
            self._add_judged(history_of(case.test, result.device, metric, result.title), case, result)

    def _point(self, history: MetricHistory, value: float) -> MetricPoint:
        verdict = conclude(self._verdicts[history.test, history.device])
        began = self._run.began
        return MetricPoint(
            self._label, began, value, value, value, "", self._stack, verdict, None, FROM_RESULT
        )

    def _add_measured(self, history: MetricHistory, log: RawLog, asked: Data) -> None:
        try:
            estimate = figure(log.data, asked, log.rules)
        except UnmeasuredError:
            return
        metric, interval = asked["metric"], estimate.interval
        measured = figure_of(
            interval.estimate, unit(metric, log.rules).strip(), higher_is_better(metric, log.rules)
        )
        if measured:
            point = replace(
                self._point(history, measured.value),
                low=interval.low,
                high=interval.high if math.isfinite(interval.high) else None,
                model=log.model,
                discounted=None if metric in (*QUALITY, "error_rate") else log.discounted,
                source=estimate.source,
            )
            history.add(point, measured)

    def _add_judged(self, history: MetricHistory, case: Case, result: Result) -> None:
        measured, lower, upper = _figure_in(case, result), _limit(case, "low"), _limit(case, "high")
        if measured and measured.unit == ROOM:
            lower, upper = 0, None
        has_limits = lower is not None or upper is not None or type_of(case.judge) in REGRESSION
        if not (measured or has_limits or history.judged):
            return
        history.judged.append(
            JudgedFigure(
                run=self._label,
                entry=self._run.entry.hash,
                time=self._run.began,
                expected=result.expected,
                actual=result.actual,
                detail=result.detail,
                verdict=result.verdict,
                lower_limit=lower,
                upper_limit=upper,
            )
        )
        if measured and all(point.run != self._label for point in history.points[-1:]):
            point = self._point(history, measured.value)
            if self._aborted:
                point = replace(point, discounted="the run was aborted")
            elif result.detail.partition(":")[0].endswith("this figure does not count"):
                point = replace(point, discounted="a condition was missed")
            history.add(point, measured)


def _runs_with_figures(records: Records, target: str | None) -> Iterator[Run]:
    """An IQ has none, and a kernel's error is no trend: it is the same until the stack changes."""
    view = records.view
    for (_, where), runs in view.state.attempts.items():
        if target not in (None, where):
            continue
        for run in filter(view.ending, runs):
            family = run.protocol.event.family
            methods = records.specification(run.protocol).methods if family == "oq" else ()
            if family == "pq" or any(type_of(judge) in (*TIMED, *REGRESSION) for judge in methods):
                yield run


def _flag(history: MetricHistory, threshold: float) -> None:
    # A different meter gives a different number, and that is no change in the target.
    points = [p for p in history.points if not p.discounted and p.source == history.points[-1].source]
    for flag in trends.flags([point.value for point in points], history.higher_is_better, threshold):
        changed = _changed(points[flag.at - 1], points[flag.at]) if flag.kind == "step" else []
        history.flags.append(
            {
                "kind": flag.kind,
                "run": points[flag.at].run,
                "before": flag.before,
                "after": flag.after,
                "worse": flag.worse,
                "changed": changed,
            }
        )


def _changed(before: MetricPoint, after: MetricPoint) -> list[str]:
    pairs = {"model": (before.model, after.model), "stack": (before.stack, after.stack)}
    return [name for name, (old, new) in pairs.items() if old and new and old != new]


def histories(records: Records, target: str | None, threshold: float = THRESHOLD) -> list[MetricHistory]:
    by_metric: dict[tuple[str | None, ...], MetricHistory] = {}
    stacks: dict[str, list[Facts]] = {}
    for run in _runs_with_figures(records, target):
        _RunReader(records, run, stacks.setdefault(run.event.target, [])).add_to(by_metric)
    for history in by_metric.values():
        _flag(history, threshold)
    return [history for history in by_metric.values() if history.points or history.judged]


def matching(
    records: Records, metric: str | None, test: str | None, target: str | None, threshold: float
) -> list[MetricHistory]:
    """Those with a number. `metric` may be a pattern, and `test` is a test's or a protocol's id."""
    measured = [
        history
        for history in histories(records, target, threshold)
        if history.points and test in (None, history.test, history.protocol)
    ]
    if chosen := [history for history in measured if fnmatchcase(history.metric, metric or "*")]:
        return chosen
    if measured:
        known = ", ".join(sorted({history.metric for history in measured}))
        raise InputError(f"No run has measured {metric}. Name one of: {known}.")
    if narrowed := test or target:
        raise InputError(f"No formal run has measured the performance of {narrowed}. See `qualify history`.")
    raise InputError("No formal run has measured performance yet. Make one with `qualify run`.")


def _mark(point: MetricPoint, judged: JudgedFigure | None) -> Mark:
    if judged and judged.verdict == Verdict.FAIL:
        return "Fail"
    if point.discounted:
        return "Does not count"
    if judged is None:
        return "No limit"
    return "Pass" if judged.verdict == Verdict.PASS else "Inconclusive"


def plot(history: MetricHistory) -> TrendPlot:
    """A verdict rests on an interval and on any baseline, so each point is marked with its own."""
    by_run, runs = {each.run: each for each in history.judged}, []
    for number, point in enumerate(history.points):
        judged = by_run.get(point.run)
        changed = _changed(history.points[number - 1], point) if number else []
        runs.append(
            PlottedRun(
                time=moment(point.time),
                value=point.value,
                low=point.low,
                high=point.value if point.high is None else point.high,
                mark=_mark(point, judged),
                lower_limit=judged.lower_limit if judged else None,
                upper_limit=judged.upper_limit if judged else None,
                after_change=bool(changed),
            )
        )
    return TrendPlot(f"{sentence(history.title)}: {history.name}", history.unit, runs)
