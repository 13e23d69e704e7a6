"""What a summary says about its release, and the content of a deviation report."""

from collections.abc import Mapping, Sequence

from validation.documents.content import workloads
from validation.documents.content.change_control import PATHS, outcome
from validation.documents.content.inputs import ReportedRun
from validation.ledger import state
from validation.ledger.documents.deviation import Investigation
from validation.ledger.documents.releases import undecided
from validation.ledger.state import Document, View, name_key
from validation.schema.content import DocumentContent, Section
from validation.schema.exhibits import Table
from validation.schema.facts import value_of
from validation.schema.results import Result, Verdict
from validation.schema.system import System

Deviations = Mapping[state.Run, Document | None]
_MOST_CASES = 200


def disposition(view: View, document: Document | None) -> str:
    if document is None:
        return "Open: not yet written up"
    retests = ", ".join(view.label(view.state.runs[name]) for name in document.event.retests)
    closed = "closed" if view.approval(document) else "not yet closed at the time of writing"
    return f"{f'Retested in {retests}' if retests else 'Accepted without a retest'}; {closed}"


def points(
    view: View, change: Document | None, deviations: Deviations, last: Document | None, released: bool
) -> list[str]:
    found = [] if released else ["This summary does not release the target."]
    if change and change.event.path:
        found.append(f"{PATHS[change.event.path]}, assessed in {view.label(change)}. See What changed.")
        if released and undecided(view, change):
            found.append("QA must decide on the work done before the release.")
    found += [
        f"{view.deviation_label(run)}: {disposition(view, d)}." for run, d in list(deviations.items())[-5:]
    ]
    if last and released:
        found.append(f"Once approved, it supersedes {view.label(last)}.")
    return found


def _untested(
    view: View, runs: Sequence[ReportedRun], newest: ReportedRun, system: System
) -> list[tuple[str, str]]:
    found = [
        (f"Target {name}", "It has no release of its own.")
        for name in system.targets
        if name != newest.target and not view.release(name)
    ]
    gpus = value_of(newest.inventory.facts, "gpu.count")
    if isinstance(gpus, int) and (left := gpus - sum(device != "cpu" for device in newest.devices)) > 0:
        found.append((f"{left} of the host's {gpus} GPUs", "They are not among the target's devices."))
    for run in runs:
        groups: dict[str, list[str]] = {}
        for case in run.results.not_applicable:
            groups.setdefault(case.reason, []).append(case.test)
        found += [
            (
                f"{run.specification.id}: {len(tests):,} of the cases in {', '.join(dict.fromkeys(tests))}",
                reason,
            )
            for reason, tests in groups.items()
        ]
    return found


def _independence(runs: Sequence[ReportedRun], system: System) -> str:
    testers = list(dict.fromkeys(run.executor for run in runs))
    lead = f"The tests were executed by {', '.join(testers)}."
    if not system.built_by:
        return (
            f"{lead} Who built the system is not stated, so the testers' independence of them is not shown."
        )
    both = [name for name in testers if name_key(name) in map(name_key, system.built_by)]
    verdict = f"{', '.join(both)} did both, so the testing was not" if both else "So the testing was"
    return (
        f"{lead} The system was built by {', '.join(system.built_by)}. {verdict} independent of the building."
    )


def sections(
    view: View,
    deviations: Deviations,
    runs: Sequence[ReportedRun],
    newest: ReportedRun,
    system: System,
    untested: Sequence[str],
    released: bool,
) -> list[Section]:
    found = []
    if deviations:
        rows = [
            (
                view.label(document) if document else view.deviation_label(run),
                f"{view.label(run)} of {view.label(run.protocol)}: {run.endings[0].event.outcome}",
                disposition(view, document),
                document.event.reference if document else "",
            )
            for run, document in deviations.items()
        ]
        found.append(
            Section(
                "Deviations", exhibits=[Table("", ("Deviation", "Run", "Disposition", "Site's number"), rows)]
            )
        )
    if released:
        gaps = [
            *((text, "Stated by the author.") for text in untested),
            *_untested(view, runs, newest, system),
        ]
        text = [
            (
                f"Approving this document releases the target {newest.target} for its intended use, as "
                f"configured in {newest.label}."
            ),
            _independence(runs, system),
        ]
        table = Table("Untested configurations that this release accepts", ("What", "Why"), gaps)
        found.append(Section("Release", text, [table]))
    return found


def deviation(
    found: Investigation,
    runs: Sequence[ReportedRun],
    retests: Sequence[ReportedRun],
    facts: Sequence[tuple[str, str]],
    reviewer: str | None,
) -> DocumentContent:
    later = {(run.specification.id, result.id): result for run in retests for result in run.results.results}
    tables, points, cases = [], list[str](), 0
    for run in runs:
        unpassed = sorted(run.results.unpassed, key=lambda result: result.verdict != Verdict.FAIL)
        again = {result.id: later.get((run.specification.id, result.id)) for result in unpassed}
        rows = [
            (
                f"{r.id}\n{r.title}",
                r.expected,
                f"{outcome(r)}\n{r.detail}".strip(),
                _retested(r, again[r.id]),
            )[: 3 + bool(retests)]
            for r in unpassed[:_MOST_CASES]
        ]
        if looser := [
            r.id for r in unpassed if retests and getattr(again[r.id], "expected", None) != r.expected
        ]:
            points.append(
                f"The retest did not hold {', '.join(looser[:3])}{' and others' * (len(looser) > 3)} "
                f"to the same expected result as {run.label}."
            )
        caption = (
            f"{run.label} of {run.specification.id} version {run.approval.version}, by {run.executor} on "
            f"{run.node}"
        )
        more = f"{len(unpassed) - _MOST_CASES:,} more are in the run's report." * (
            len(unpassed) > _MOST_CASES
        )
        tables.append(
            Table(caption, ("Case", "Expected", "Actual", "In the retest")[: 3 + bool(retests)], rows, more)
        )
        cases += len(unpassed)
        points += workloads.sentences(unpassed)[:2]
        tables += workloads.changed_classes([r.outputs for r in unpassed if r.outputs])
    points += [f"Inconclusive results are for {reviewer} to review."] * bool(reviewer)
    points += ["There is no retest. A release that rests on these results says that it accepts them."] * (
        not retests
    )
    rows = [
        (
            run.label,
            f"{run.specification.id} version {run.approval.version}",
            run.executor,
            run.results.verdict.upper(),
        )
        for run in retests
    ]
    return DocumentContent(
        title="Deviation report",
        lead=(
            "This document records results that did not pass, why, and what was done. Its approval "
            "closes the deviation."
        ),
        headline="Passed on retest" if retests else "Accepted without a retest",
        detail=f"Results that did not pass: {cases:,}, in {', '.join(run.label for run in runs)}.",
        alarming=not retests,
        facts=facts,
        points=points,
        sections=[
            Section("What happened", exhibits=tables),
            Section("Cause", [found.cause]),
            Section("Impact", [found.impact]),
            Section("Action", [found.action]),
            Section("Why the results are accepted", [found.accepted])
            if found.accepted
            else Section("Retest", exhibits=[Table("", ("Run", "Protocol", "Executed by", "Outcome"), rows)]),
        ],
    )


def _retested(failed: Result, again: Result | None) -> str:
    return outcome(again) + (
        f"\nExpected then: {again.expected}" if again and again.expected != failed.expected else ""
    )
