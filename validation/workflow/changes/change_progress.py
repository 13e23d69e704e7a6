"""A change as it stands now: its assessment, the scope that approval left, and the runs made under it."""

from dataclasses import dataclass

from validation.documents.content.change_control import moved, what_changed
from validation.ledger.records import Records
from validation.ledger.state import Document, Run, View
from validation.schema.assessment import ImpactAssessment, ScopeDecision
from validation.schema.exhibits import Exhibit
from validation.schema.system import Requirement
from validation.verifier.releases.release import RecordedRun, Release
from validation.verifier.releases.scope import assessment_in, scope_of


@dataclass(frozen=True)
class ChangeProgress:
    assessment: ImpactAssessment
    release: Document
    facts: Exhibit
    tests: tuple[ScopeDecision, ...]
    requirements: list[tuple[str, Requirement | None, int, int]]  # with the tests repeated, and all its tests
    runs: list[Run]
    moved: list[Exhibit]
    documents: list[Document]


def runs_under(view: View, change: Document) -> list[Run]:
    """Every run on the target from the change's first version until the next release, oldest first."""
    if change.event.path == "proposed":
        return []
    target, first = change.event.targets[0], view.state.documents[change.event.id][0].entry
    later = [view.approval(release) for release in view.releases(target) if first.within(release.entry.past)]
    end = later[-1] if later else None
    return [
        run
        for run in view.state.all_runs()
        if run.event.target == target and first.within(run.entry.past) and not run.event.production
        if not (end and end.entry.within(run.entry.past))
    ]


def _documents(view: View, change: Document, runs: list[Run]) -> list[Document]:
    """The reports, deviations and summaries that came of it, each in its last such version."""
    names = {change.entry.hash, *(ending.entry.hash for run in runs for ending in run.endings)}
    about = (
        item
        for item in view.state.items.values()
        if isinstance(item, Document) and not names.isdisjoint((*item.event.basis, *item.event.cites))
    )
    return sorted({document.event.id: document for document in about}.values(), key=lambda d: d.entry.index)


def follow(records: Records, change: Document) -> ChangeProgress:
    view, assessment = records.view, assessment_in(records, change)
    [summary] = view.basis(change)
    before = Release(records, summary, change.event.targets[0]).tested
    tests, runs = scope_of(records, change, view.approval(change)), runs_under(view, change)
    after = {run.protocol.event.id: RecordedRun(records, run) for run in runs if view.completion(run)}
    known = {r.id: r for each in (*before.values(), *after.values()) for r in each.specification.requirements}
    requirements = []
    for name in sorted({name for test in tests for name in test.verifies}):
        actions = [test.action for test in tests if name in test.verifies]
        requirements.append((name, known.get(name), len(actions) - actions.count("omit"), len(actions)))
    pairs = [(name, before[name].results, each.results) for name, each in after.items() if name in before]
    return ChangeProgress(
        assessment,
        summary,
        what_changed(assessment.impact).exhibits[0],
        tests,
        requirements,
        runs,
        list(moved(pairs)),
        _documents(view, change, runs),
    )
