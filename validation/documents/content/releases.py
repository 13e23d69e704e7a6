"""What a summary says about its release, and the content of a deviation report."""

from collections.abc import Mapping, Sequence

from validation.documents.content import workloads
from validation.documents.content.change_control import PATHS, outcome
from validation.documents.content.inputs import ReportedRun
from validation.documents.content.wording import Wording
from validation.ledger import state
from validation.ledger.documents.deviation import Investigation
from validation.ledger.documents.releases import undecided
from validation.ledger.state import Document, View, name_key
from validation.schema.content import DocumentContent, Section
from validation.schema.exhibits import Exhibit
from validation.schema.facts import value_of
from validation.schema.results import Result, Verdict
from validation.schema.system import System

WORDS = Wording("releases")
Deviations = Mapping[state.Run, Document | None]
_MOST_CASES = 200


def summary_title(*, after_change: bool) -> str:
    return WORDS.text("summary_title", after_change=after_change)


def disposition(view: View, document: Document | None, *, precedes: bool = True) -> str:
    """A release can be approved only after the reports that it cites, which therefore `precede` it."""
    if document is None:
        return WORDS.text("not_written_up")
    retests = [view.label(view.state.runs[name]) for name in document.event.retests]
    return WORDS.text(
        "disposition",
        retests=retests,
        closed=view.approval(document),
        precedes=precedes,
        report=view.label(document),
    )


def points(
    view: View, change: Document | None, deviations: Deviations, last: Document | None, released: bool
) -> list[str]:
    said = [] if released else [WORDS.text("no_release")]
    if change and change.event.path:
        said.append(WORDS.text("change_assessed", path=PATHS[change.event.path], change=view.label(change)))
        if released and undecided(view, change):
            said.append(WORDS.text("decision_due"))
    said += [
        f"{view.deviation_label(run)}: {disposition(view, d)}." for run, d in list(deviations.items())[-5:]
    ]
    if last and released:
        said.append(WORDS.text("supersedes", release=view.label(last)))
    return said


def untested_configurations(
    view: View, runs: Sequence[ReportedRun], newest: ReportedRun, system: System
) -> list[Sequence[str]]:
    rows: list[Sequence[str]] = [
        WORDS.texts("untested.target", name=name)
        for name in system.targets
        if name != newest.target and not view.release(name)
    ]
    gpus = value_of(newest.inventory.facts, "gpu.count")
    if isinstance(gpus, int) and (left := gpus - sum(device != "cpu" for device in newest.devices)) > 0:
        rows.append(WORDS.texts("untested.gpus", left=left, gpus=gpus))
    for run in runs:
        groups: dict[str, list[str]] = {}
        for case in run.results.not_applicable:
            groups.setdefault(case.reason, []).append(case.test)
        rows += [
            (WORDS.text("untested.cases", protocol=run.specification.id, tests=tests), reason)
            for reason, tests in groups.items()
        ]
    return rows


def independence(runs: Sequence[ReportedRun], system: System) -> str:
    testers = list(dict.fromkeys(run.executor for run in runs))
    builders = {name_key(name) for name in system.built_by}
    both = [name for name in testers if name_key(name) in builders]
    return WORDS.text("independence", testers=testers, builders=system.built_by, both=both)


def _deviations(view: View, deviations: Deviations) -> Section:
    rows = [
        (
            view.label(document) if document else view.deviation_label(run),
            WORDS.text(
                "deviating_run",
                run=view.label(run),
                protocol=view.label(run.protocol),
                outcome=run.endings[0].event.outcome,
            ),
            disposition(view, document),
            document.event.reference if document else "",
        )
        for run, document in deviations.items()
    ]
    return WORDS.table_section("deviations", rows)


def sections(
    view: View,
    deviations: Deviations,
    runs: Sequence[ReportedRun],
    newest: ReportedRun,
    system: System,
    untested: Sequence[str],
    released: bool,
) -> list[Section]:
    written = [_deviations(view, deviations)] if deviations else []
    if released:
        stated = [(text, WORDS.text("untested.stated")) for text in untested]
        gaps = [*stated, *untested_configurations(view, runs, newest, system)]
        written.append(
            WORDS.table_section("release", gaps, run=newest, independence=independence(runs, system))
        )
    return written


def deviation(
    investigation: Investigation,
    runs: Sequence[ReportedRun],
    retests: Sequence[ReportedRun],
    facts: Sequence[tuple[str, str]],
    reviewer: str | None,
) -> DocumentContent:
    later = {(run.specification.id, result.id): result for run in retests for result in run.results.results}
    tables, points = list[Exhibit](), list[str]()
    for run in runs:
        unpassed = sorted(run.results.unpassed, key=lambda result: result.verdict != Verdict.FAIL)
        again = {result.id: later.get((run.specification.id, result.id)) for result in unpassed}
        rows = []
        for result in unpassed[:_MOST_CASES]:
            row = [f"{result.id}\n{result.title}", result.expected]
            row.append(f"{outcome(result)}\n{result.detail}".strip())
            if retests:
                row.append(_retested(result, again[result.id]))
            rows.append(row)
        more = len(unpassed) - _MOST_CASES
        tables.append(WORDS.table("not_passed", rows, run=run, retested=bool(retests), more=more))
        other_limits = [r.id for r in unpassed if getattr(again[r.id], "expected", None) != r.expected]
        if retests and other_limits:
            points.append(WORDS.text("other_limits", cases=other_limits, run=run.label))
        points += workloads.sentences(unpassed)[:2]
        tables += workloads.changed_classes([r.outputs for r in unpassed if r.outputs])
        tables += (exhibit for figure in run.figures for exhibit in figure.exhibits)
    written = [
        WORDS.section("what_happened", tables),
        WORDS.section("cause", text=investigation.cause),
        WORDS.section("impact", text=investigation.impact),
        WORDS.section("action", text=investigation.action),
        WORDS.section("accepted", text=investigation.accepted)
        if investigation.accepted
        else _retests(retests),
    ]
    return WORDS.document(
        "deviation",
        written,
        alarming=not retests,
        facts=facts,
        points=points,
        runs=runs,
        cases=sum(len(run.results.unpassed) for run in runs),
        retested=bool(retests),
        reviewer=reviewer,
    )


def _retests(runs: Sequence[ReportedRun]) -> Section:
    rows = [
        (run.label, WORDS.text("protocol_version", run=run), run.executor, run.results.verdict.upper())
        for run in runs
    ]
    return WORDS.table_section("retest", rows)


def _retested(failed: Result, again: Result | None) -> str:
    if again and again.expected != failed.expected:
        return WORDS.text("expected_then", outcome=outcome(again), expected=again.expected)
    return outcome(again)
