"""What makes a release follow from its evidence. The same code refuses a summary, and later judges it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from validation.judging.carry_forward import by_test, unchanged
from validation.judging.intended_use import judged_together, unlisted_use
from validation.judging.test_types import compares_outputs
from validation.ledger.events import Performed
from validation.ledger.records import Records
from validation.ledger.state import Document, Run, View
from validation.portable.fact_names import UNSTEADY, path_in
from validation.schema.assessment import ScopeDecision
from validation.schema.coverage import overall, trace
from validation.schema.facts import Change, Facts, Inventory, changes
from validation.schema.results import Reason, Results
from validation.schema.system import Requirement, Requirements
from validation.schema.usage import SEEN
from validation.verifier.releases.record import check_record
from validation.verifier.releases.release import RecordedRun, Release, changes_in, is_documentary
from validation.verifier.releases.scope import assessment_in, scope_of

_NO_EVIDENCE = (Reason.NOT_MEASURED, Reason.TIMED_OUT, Reason.UNREACHABLE, Reason.STACK_CHANGED)


def facts_of(records: Records, run: Run) -> Facts:
    return records.parsed(run.endings[-1].entry, "inventory", Inventory).facts


def changed_since_assessment(records: Records, change: Document, facts: Facts) -> list[Change]:
    """How `facts` differ from the configuration that was assessed."""
    return changes(records.parsed(change.entry, "inventory", Inventory).facts, facts)


def acceptable(requirements: Sequence[Requirement], runs: Sequence[Results]) -> bool:
    """A deviation can accept a result, but never the lack of one."""
    covered = all(each.results for each in trace(requirements, {str(n): run for n, run in enumerate(runs)}))
    results = [result for run in runs for result in run.results]
    return covered and all(run.results for run in runs) and all(r.reason not in _NO_EVIDENCE for r in results)


def may_carry(
    tested: RecordedRun, release: Release, scope: Sequence[ScopeDecision]
) -> dict[str, ScopeDecision]:
    """The tests that a run of this protocol may take from the release, given the scope."""
    name = tested.specification.id
    if not (before := release.tested.get(name)):
        return {}
    same = unchanged(before.specification, tested.specification)
    same -= {result.test for result in before.results.unpassed}
    same -= judged_together(before.specification, before.results)
    same -= {n.event.case.partition("/")[0] for n in tested.run.performed if isinstance(n.event, Performed)}
    return {
        test.id: test
        for test in scope
        if test.protocol == name and test.action != "repeat" and test.id in same
    }


def rejection_reason(
    run: Run, release: Release, change: Document, scope: Sequence[ScopeDecision]
) -> str | None:
    """Why a completed run cannot be part of the release that ends a change."""
    records, view = release.records, release.records.view
    tested, label = RecordedRun(records, run), view.label(run)
    if change.entry.within(run.entry.past):
        if moved := changed_since_assessment(records, change, facts_of(records, run)):
            return f"{label} was made on another configuration than was assessed ({moved[0].fact} differs)."
        allowed = may_carry(tested, release, scope)
        for test in run.endings[-1].event.carried:
            probes = allowed[test].probes if test in allowed and allowed[test].action == "probe" else ()
            if test not in allowed or not all(probe.suffices(tested.results) for probe in probes):
                return f"{label} carries {test} forward, which {view.label(change)} does not allow."
        return None
    name = run.protocol.event.id
    before = release.tested.get(name)
    omitted = {test.id for test in scope if test.protocol == name and test.action == "omit"}
    if (
        not before
        or not before.run.protocol.tests_as(run.protocol)
        or omitted != by_test(tested.specification).keys()
    ):
        return f"{label} is older than {view.label(change)}, which repeats tests of {name}."
    if run is not before.run and changes(release.facts, facts_of(records, run)):
        return f"{label} was made on a configuration that was neither released nor assessed."
    return None


def unforeseen(records: Records, change: Document, runs: Iterable[Run]) -> set[str]:
    """What the assessment took to be unused, and a workload then used on one of its samples."""
    unused, used_after_all = set(assessment_in(records, change).impact.unused), set[str]()
    for tested in (
        RecordedRun(records, run) for run in runs if unused and change.entry.within(run.entry.past)
    ):
        for case in filter(compares_outputs, tested.specification.cases):
            used_after_all |= unused & tested.usage.of(case.test)
    return used_after_all


def unlisted_workload(records: Records, runs: Iterable[Run]) -> str | None:
    """Why a fault that was taken to lie outside the intended use may not."""
    tested = [RecordedRun(records, run) for run in runs]
    if not any(result.outside_use for own in tested for result in own.results.results):
        return None
    return unlisted_use([(own.specification, own.results) for own in tested])


def release_mismatches(
    view: View, records: Records, runs: Sequence[Run], facts: Facts, others: Facts
) -> Iterator[str]:
    """Why these runs make no release as `view` stands. `facts` and `others` are what would be released."""
    target = runs[0].event.target
    summary, change = view.release(target), view.open_change(target)
    release = Release(records, summary, target) if summary else None
    if unlisted := unlisted_workload(records, runs):
        yield unlisted
    if unsteady := [name for name, fact in others.items() if fact.value == UNSTEADY]:
        yield (
            f"{path_in(unsteady[0])} changed while the tests ran. If it does so by itself, "
            "list it as `unwatched`."
        )
    if release and change:
        assessed = {each.fact for each in changes_in(records, change.entry)}
        for name in (name for name in others if name.startswith(SEEN) and name not in assessed):
            if release.surroundings.get(name, others[name]) != others[name]:
                yield f"{path_in(name)} changed again since {view.label(change)}."
        if late := unforeseen(records, change, runs):
            yield f"A workload used {min(late)}, which {view.label(change)} took to be unused."
        scope = scope_of(records, change, view.approval(change))
        yield from filter(None, (rejection_reason(run, release, change, scope) for run in runs))
        if moved := changed_since_assessment(records, change, facts):
            yield f"It is of another configuration than was assessed ({moved[0].fact} differs)."
        return
    newest = max(runs, key=lambda run: run.entry.index)
    # The release's own runs may be older than its configuration, if a change omitted their tests.
    for run in (run for run in runs if not (release and run in release.runs)):
        moved_facts = [change.fact for change in changes(facts, facts_of(records, run))]
        if moved_facts := moved_facts or (
            ["the device"] if run.event.devices != newest.event.devices else []
        ):
            yield (
                f"{view.label(run)} and {view.label(newest)} were made on different configurations "
                f"({moved_facts[0]} differs)."
            )
    if release:
        shared = {name: fact for name, fact in others.items() if name in release.surroundings}
        moved = changes(release.facts, facts) + changes({k: release.surroundings[k] for k in shared}, shared)
        moved += release.changes_seen()  # even if they were undone
        if changed := [change.fact for change in moved if not is_documentary(change.fact)]:
            yield f"{changed[0]} has changed since {release.label}, and no impact assessment covers that."


def check_summary(records: Records, summary: Document) -> Iterator[str]:
    records = replace(records, seen=summary.entry.past)
    view = records.view
    runs = view.released_on(summary, summary.event.targets[0])
    requirements = records.parsed(summary.entry, "requirements", Requirements).requirements
    results = {run.entry.hash: RecordedRun(records, run).results for run in runs}
    if (outcome := overall(requirements, results)) != summary.event.outcome:
        yield f"It says {summary.event.outcome}, but its requirements and results give {outcome}."
    if summary.event.released:
        if not acceptable(requirements, list(results.values())):
            yield "It is a release, but a requirement or a case has no result."
        own = Release(records, summary, summary.event.targets[0])
        yield from release_mismatches(view, records, runs, own.facts, own.surroundings)
    if summary.is_record:
        yield from check_record(records, summary)
