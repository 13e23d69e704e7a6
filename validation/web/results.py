"""Requirements, runs, results, their raw evidence and their trends."""

import json
from collections import Counter
from dataclasses import dataclass

from flask import Blueprint, request
from werkzeug.exceptions import NotFound

from validation.documents.content import production
from validation.documents.render import charts, trend_chart
from validation.ledger.documents.deviation import Investigation, first_retest, reviewer_of
from validation.ledger.state import Run, View
from validation.ooxml.text import moment
from validation.schema.base import canonical
from validation.schema.content import Section
from validation.schema.errors import DamagedError, InputError
from validation.schema.exhibits import Chart
from validation.schema.results import Result, Results, Verdict
from validation.schema.system import fleet_of
from validation.verifier.releases.release import RecordedRun
from validation.web import differences, page_support
from validation.web.page_support import page, paged, render
from validation.web.pages import open_deviations, traced
from validation.web.server_state import Snapshot
from validation.workflow.operation.production_history import reviewed_checks
from validation.workflow.reports import page_state, traceability, trends

routes = Blueprint("results", __name__)
MOST_RAW = 20_000  # characters


@routes.get("/requirements/<requirement>/<path:name>")
@page()
def requirement(snapshot: Snapshot, requirement: str, name: str) -> str:
    page_support.known_target(snapshot, name)
    traced_one = traced(snapshot, name).get(requirement)
    return render(snapshot, "requirement.html", name=name, id=requirement, traced=traced_one)


@routes.get("/runs")
@page()
def runs(snapshot: Snapshot) -> str:
    view = snapshot.view

    def words(run: Run) -> page_support.Words:
        names = view.label(run), view.label(run.protocol), run.event.target, run.entry.actor
        return *names, run.began, moment(run.began), outcome_of(view, run)

    newest_first = snapshot.once("runs", lambda: view.state.all_runs()[::-1])
    matches = page_support.searched(snapshot, "runs", newest_first, words)
    return render(snapshot, "runs.html", runs=paged(matches, 20))


@routes.app_template_global()
def outcome_of(view: View, run: Run) -> str:
    if ending := view.ending(run):
        return str(ending.event.outcome)
    return "overruled" if run.endings else "unfinished"


def _results(snapshot: Snapshot, run: Run) -> Results:
    if not run.endings:
        return Results(results=())
    return RecordedRun(snapshot.records, run).results


@routes.get("/runs/<name>")
@page()
def run(snapshot: Snapshot, name: str) -> str:
    shown = page_support.run_named(snapshot.view, name)
    results = _results(snapshot, shown)
    verdict, needed, test = (request.args.get(key) for key in ("verdict", "requirement", "test"))
    rows = [
        (number, result)
        for number, result in enumerate(results.results)
        if test in (None, result.test) and (needed is None or needed in result.verifies)
    ]
    excluded = [case for case in results.not_applicable if test in (None, case.test) and needed is None]
    counts = Counter(result.verdict.value for _, result in rows)
    rows = [(number, result) for number, result in rows if verdict in (None, result.verdict)]
    rows.sort(key=lambda row: row[1].verdict == Verdict.PASS)  # what did not pass is never pages away
    return render(
        snapshot,
        "run.html",
        run=shown,
        counts=counts,
        differences=snapshot.once(
            ("differences", shown), lambda: differences.of_run(snapshot.records, shown)
        ),
        compared=results.comparisons,
        excluded=excluded,
        rows=paged(excluded) if verdict == "not applicable" else paged(rows),
        deviated=shown in snapshot.view.state.deviating.get(shown.event.target, ()),
    )


@dataclass(frozen=True)
class ShownEvidence:
    text: str = ""
    is_cut: bool = False
    absent: str = ""  # why there is no text


def _evidence(snapshot: Snapshot, origin: Run, result: Result) -> ShownEvidence:
    # Only the last run's is kept, since a run's observations can take many megabytes.
    kept = snapshot.once("raw evidence", dict[Run, traceability.RawEvidence])
    if origin not in kept:
        kept.clear()
        kept[origin] = traceability.RawEvidence(snapshot.records, origin)
    try:
        text = json.dumps(json.loads(canonical(kept[origin].of(result))), indent=2, ensure_ascii=False)
    except (InputError, DamagedError) as cause:
        return ShownEvidence(absent=str(cause))
    return ShownEvidence(text[:MOST_RAW], len(text) > MOST_RAW)


def _results_page(snapshot: Snapshot, run: Run, results: list[tuple[int, Result]]) -> str:
    """Of one test. Results that were judged from the same evidence are shown above one copy of it."""
    origin = traceability.measured_in(snapshot.view, run, results[0][1])
    inventory, groups = origin.endings[-1].entry.evidence("inventory"), dict[str, list[tuple[int, Result]]]()
    for number, result in results:
        key = result.id if result.evidence == inventory else result.evidence
        groups.setdefault(key, []).append((number, result))
    shown = [(group, _evidence(snapshot, origin, group[0][1])) for group in groups.values()]
    return render(snapshot, "result.html", run=run, origin=origin, results=results, groups=shown)


@routes.get("/runs/<name>/<int:number>")
@page()
def result(snapshot: Snapshot, name: str, number: int) -> str:
    shown = page_support.run_named(snapshot.view, name)
    if number >= len(results := _results(snapshot, shown).results):
        raise NotFound("The run has no such result. Its page lists them.")
    return _results_page(snapshot, shown, [(number, results[number])])


@routes.get("/runs/<name>/tests/<path:test>")
@page()
def results_of_test(snapshot: Snapshot, name: str, test: str) -> str:
    """An export has this page for each test, where one for each result would make thousands of files."""
    shown = page_support.run_named(snapshot.view, name)
    results = [row for row in enumerate(_results(snapshot, shown).results) if row[1].test == test]
    if not results:
        raise NotFound("The run has no such test. Its page lists them.")
    return _results_page(snapshot, shown, results)


@routes.get("/deviations/<name>")
@page()
def deviation(snapshot: Snapshot, name: str) -> str:
    view, deviated = snapshot.view, page_support.run_named(snapshot.view, name)
    target = deviated.event.target
    if deviated not in view.deviating(target):
        raise NotFound(f"{view.label(deviated)} opened no deviation. Deviations lists them.")
    still_open, family = open_deviations(snapshot), fleet_of(target) or target
    written = list(view.counted(view.state.about.get(deviated.endings[0].entry.hash, ())))
    report = view.deviation(deviated) or (written[-1] if written else None)
    results, investigation, absent = Results(results=()), None, ""
    try:
        if report and report.entry.evidence("investigation"):
            investigation = snapshot.records.parsed(report.entry, "investigation", Investigation)
        results = _results(snapshot, deviated)
    except (InputError, DamagedError) as cause:
        absent = str(cause)
    return render(
        snapshot,
        "deviation.html",
        run=deviated,
        results=results,
        report=report,
        investigation=investigation,
        absent=absent,
        is_open=deviated in still_open,
        retest=first_retest(view, deviated),
        reviewer=reviewer_of(deviated),
        others=[
            other
            for other in still_open
            if other is not deviated and (fleet_of(other.event.target) or other.event.target) == family
        ],
        shown=page_state.of_target(view, target),
    )


def _production(snapshot: Snapshot, target: str) -> Section | None:
    try:
        checks = reviewed_checks(snapshot.records, target)
    except InputError as absent:
        return Section("Production", [str(absent)])
    return None if checks is None else production.section(checks)


@routes.app_template_filter()
def picture_of_chart(chart: Chart) -> str:
    return page_support.picture(charts.png(chart))


@routes.get("/trends/<path:name>")
@page()
def trends_of_target(snapshot: Snapshot, name: str) -> str:
    def picture_of(history: trends.MetricHistory) -> str:
        key = "chart", history.name, history.metric
        return snapshot.once(key, lambda: page_support.picture(trend_chart.png(trends.plot(history))))

    page_support.known_target(snapshot, name)
    histories = snapshot.once(("trends", name), lambda: trends.histories(snapshot.records, name))
    judged = [history for history in histories if history.judged]
    others = [history for history in histories if not history.judged]
    chosen = others if request.args.get("figures") == "unlimited" else judged
    return render(
        snapshot,
        "trends.html",
        name=name,
        histories=paged(sorted(chosen, key=lambda history: not history.flags), 6),
        counts={"judged": len(judged), "unlimited": len(others)},
        picture_of=picture_of,
        production=snapshot.once(("production", name), lambda: _production(snapshot, name)),
    )
