"""Requirements, runs, results, their raw evidence and their trends."""

import json
from collections import Counter
from functools import partial
from typing import Any

from flask import Blueprint, request
from werkzeug.exceptions import NotFound

from validation.documents.render.charts import png
from validation.ledger.documents.deviation import is_retest, reviewer_of
from validation.ledger.state import Run, View
from validation.schema.base import canonical
from validation.schema.errors import InputError
from validation.schema.results import Results
from validation.schema.system import fleet_of
from validation.verifier.releases.release import RecordedRun
from validation.web import showing
from validation.web.desk import VerifiedRecords
from validation.web.pages import open_deviations, traced
from validation.web.showing import page, paged, render
from validation.workflow.reports import figure_trends, page_state, traceability

routes = Blueprint("results", __name__)
MOST_RAW = 20_000  # characters


@routes.get("/requirements/<requirement>/<path:name>")
@page()
def requirement(reading: VerifiedRecords, requirement: str, name: str) -> str:
    showing.known_target(reading, name)
    found = traced(reading, name).get(requirement)
    return render(reading, "requirement.html", name=name, id=requirement, traced=found)


@routes.get("/runs")
@page()
def runs(reading: VerifiedRecords) -> str:
    def words(run: Run) -> showing.Words:
        view = reading.view
        return (
            view.label(run),
            view.label(run.protocol),
            run.event.target,
            run.began,
            outcome_of(view, run),
        )

    listed = reading.once("runs", lambda: reading.view.state.all_runs()[::-1])
    return render(reading, "runs.html", runs=paged(showing.searched(reading, "runs", listed, words), 20))


def outcome_of(view: View, run: Run) -> str:
    ending = view.ending(run)
    return str(ending.event.outcome) if ending else "overruled" if run.endings else "unfinished"


routes.add_app_template_global(outcome_of)


def _results(reading: VerifiedRecords, run: Run) -> Results:
    return RecordedRun(reading.records, run).results if run.endings else Results(results=())


@routes.get("/runs/<name>")
@page()
def run(reading: VerifiedRecords, name: str) -> str:
    found = showing.run_named(reading.view, name)
    results = _results(reading, found)
    verdict, needed, test = (request.args.get(key) for key in ("verdict", "requirement", "test"))
    rows = [
        (number, result)
        for number, result in enumerate(results.results)
        if test in (None, result.test) and (needed is None or needed in result.verifies)
    ]
    excluded = [case for case in results.not_applicable if test in (None, case.test) and needed is None]
    counts = Counter(result.verdict.value for _, result in rows)
    rows = [row for row in rows if verdict in (None, row[1].verdict)]
    return render(
        reading,
        "run.html",
        run=found,
        counts=counts,
        compared=results.comparisons,
        excluded=excluded,
        rows=paged(excluded) if verdict == "not applicable" else paged(rows),
        deviated=found in reading.view.state.deviating.get(found.event.target, ()),
    )


@routes.get("/runs/<name>/<int:number>")
@page()
def result(reading: VerifiedRecords, name: str, number: int) -> str:
    records, found = reading.records, showing.run_named(reading.view, name)
    if number >= len(results := _results(reading, found).results):
        raise NotFound("The run has no such result.")
    origin, raw, absent = traceability.measured_in(reading.view, found, results[number]), "", ""
    try:
        seen = traceability.raw_evidence(records, origin, results[number])
        raw = json.dumps(json.loads(canonical(seen)), indent=2, ensure_ascii=False)
    except InputError as cause:
        absent = str(cause)
    return render(
        reading,
        "result.html",
        run=found,
        result=results[number],
        origin=origin,
        raw=raw[:MOST_RAW],
        cut=len(raw) > MOST_RAW,
        absent=absent,
    )


@routes.get("/deviations/<name>")
@page()
def deviation(reading: VerifiedRecords, name: str) -> str:
    view, found = reading.view, showing.run_named(reading.view, name)
    target = found.event.target
    if found not in view.deviating(target):
        raise NotFound(f"{view.label(found)} opened no deviation.")
    still_open = open_deviations(reading)
    family = fleet_of(target) or target
    return render(
        reading,
        "deviation.html",
        run=found,
        results=_results(reading, found),
        is_open=found in still_open,
        retest=next(
            (r for r in view.attempts(found.protocol.event.id, target) if is_retest(view, r, found)), None
        ),
        reviewer=reviewer_of(found),
        others=[
            r for r in still_open if r is not found and (fleet_of(r.event.target) or r.event.target) == family
        ],
        shown=page_state.of_target(view, target),
    )


@routes.get("/trends/<path:name>")
@page()
def trends(reading: VerifiedRecords, name: str) -> str:
    def drawn(trend: figure_trends.Trend) -> tuple[Any, str]:
        if not trend.plotted:
            return None, ""
        chart = figure_trends.chart(trend)
        return chart, showing.picture(png(chart))

    showing.known_target(reading, name)
    found = paged(reading.once(("trends", name), lambda: figure_trends.trends(reading.records, name)), 6)
    charts = [
        (
            trend,
            *reading.once(("chart", name, trend.protocol, trend.points[0].result.id), partial(drawn, trend)),
        )
        for trend in found.rows
    ]
    return render(reading, "trends.html", name=name, found=found, charts=charts)
