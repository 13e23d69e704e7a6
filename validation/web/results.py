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
from validation.web import page_support
from validation.web.page_support import page, paged, render
from validation.web.pages import open_deviations, traced
from validation.web.server_state import Snapshot
from validation.workflow.reports import figure_trends, page_state, traceability

routes = Blueprint("results", __name__)
MOST_RAW = 20_000  # characters


@routes.get("/requirements/<requirement>/<path:name>")
@page()
def requirement(snapshot: Snapshot, requirement: str, name: str) -> str:
    page_support.known_target(snapshot, name)
    found = traced(snapshot, name).get(requirement)
    return render(snapshot, "requirement.html", name=name, id=requirement, traced=found)


@routes.get("/runs")
@page()
def runs(snapshot: Snapshot) -> str:
    def words(run: Run) -> page_support.Words:
        view = snapshot.view
        return (
            view.label(run),
            view.label(run.protocol),
            run.event.target,
            run.began,
            outcome_of(view, run),
        )

    listed = snapshot.once("runs", lambda: snapshot.view.state.all_runs()[::-1])
    return render(
        snapshot, "runs.html", runs=paged(page_support.searched(snapshot, "runs", listed, words), 20)
    )


def outcome_of(view: View, run: Run) -> str:
    ending = view.ending(run)
    return str(ending.event.outcome) if ending else "overruled" if run.endings else "unfinished"


routes.add_app_template_global(outcome_of)


def _results(snapshot: Snapshot, run: Run) -> Results:
    return RecordedRun(snapshot.records, run).results if run.endings else Results(results=())


@routes.get("/runs/<name>")
@page()
def run(snapshot: Snapshot, name: str) -> str:
    found = page_support.run_named(snapshot.view, name)
    results = _results(snapshot, found)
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
        snapshot,
        "run.html",
        run=found,
        counts=counts,
        compared=results.comparisons,
        excluded=excluded,
        rows=paged(excluded) if verdict == "not applicable" else paged(rows),
        deviated=found in snapshot.view.state.deviating.get(found.event.target, ()),
    )


@routes.get("/runs/<name>/<int:number>")
@page()
def result(snapshot: Snapshot, name: str, number: int) -> str:
    records, found = snapshot.records, page_support.run_named(snapshot.view, name)
    if number >= len(results := _results(snapshot, found).results):
        raise NotFound("The run has no such result.")
    origin, raw, absent = traceability.measured_in(snapshot.view, found, results[number]), "", ""
    try:
        seen = traceability.raw_evidence(records, origin, results[number])
        raw = json.dumps(json.loads(canonical(seen)), indent=2, ensure_ascii=False)
    except InputError as cause:
        absent = str(cause)
    return render(
        snapshot,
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
def deviation(snapshot: Snapshot, name: str) -> str:
    view, found = snapshot.view, page_support.run_named(snapshot.view, name)
    target = found.event.target
    if found not in view.deviating(target):
        raise NotFound(f"{view.label(found)} opened no deviation.")
    still_open = open_deviations(snapshot)
    family = fleet_of(target) or target
    return render(
        snapshot,
        "deviation.html",
        run=found,
        results=_results(snapshot, found),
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
def trends(snapshot: Snapshot, name: str) -> str:
    def drawn(trend: figure_trends.Trend) -> tuple[Any, str]:
        if not trend.plotted:
            return None, ""
        chart = figure_trends.chart(trend)
        return chart, page_support.picture(png(chart))

    page_support.known_target(snapshot, name)
    found = paged(snapshot.once(("trends", name), lambda: figure_trends.trends(snapshot.records, name)), 6)
    charts = [
        (
            trend,
            *snapshot.once(("chart", name, trend.protocol, trend.points[0].result.id), partial(drawn, trend)),
        )
        for trend in found.rows
    ]
    return render(snapshot, "trends.html", name=name, found=found, charts=charts)
