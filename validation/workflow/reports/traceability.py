"""From a requirement to its tests, their latest results and the raw evidence."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Any

from validation.judging.carry_forward import by_test
from validation.judging.runs import manual_steps
from validation.ledger.records import Records
from validation.ledger.state import Document, Run, View
from validation.schema.base import digest_of
from validation.schema.errors import DamagedError
from validation.schema.facts import Inventory
from validation.schema.results import Observations, Result, Results, Verdict, conclude
from validation.schema.system import Requirement
from validation.verifier.releases.release import RecordedRun
from validation.workflow.release.summary_report import completed_run


@dataclass(frozen=True)
class TracedTest:
    protocol: Document
    id: str
    title: str
    run: Run | None  # None: the protocol's last run is missing, unfinished or of another version
    results: list[Result]  # none in a run: no case applied

    @property
    def verdict(self) -> str:
        if self.run is None:
            return "not run"
        return Results(results=tuple(self.results)).verdict if self.results else "not applicable"


@dataclass(frozen=True)
class TracedRequirement:
    requirement: Requirement
    tests: list[TracedTest] = field(default_factory=list)

    @property
    def verdict(self) -> str:
        if not any(test.run for test in self.tests):
            return "not run" if self.tests else "no test"
        results = [result for test in self.tests for result in test.results if not result.limitation]
        unrun = [Verdict.INCONCLUSIVE for test in self.tests if test.run is None]
        return conclude([*(result.verdict for result in results), *unrun])


def traced(records: Records, target: str, stated: Iterable[Requirement] = ()) -> dict[str, TracedRequirement]:
    """By the protocols in force, in the words that they froze. `stated` adds those that nothing tests."""
    view, found = records.view, dict[str, TracedRequirement]()
    for protocol in view.protocols(target):
        specification = records.specification(protocol)
        run, results = completed_run(view, protocol, target), dict[str, list[Result]]()
        for result in RecordedRun(records, run).results.results if run else ():
            results.setdefault(result.test, []).append(result)
        for requirement in specification.requirements:
            found.setdefault(requirement.id, TracedRequirement(requirement))
        for test, cases in by_test(specification).items():
            title = cases[0].title if len(cases) == 1 else f"{len(cases):,} cases"
            for name in found.keys() & cases[0].verifies:
                found[name].tests.append(TracedTest(protocol, test, title, run, results.get(test, [])))
    for requirement in stated:
        found.setdefault(requirement.id, TracedRequirement(requirement))
    return dict(sorted(found.items()))


def measured_in(view: View, run: Run, result: Result) -> Run:
    """The run that measured a result, which later runs may have carried forward."""
    while source := run.endings[-1].event.carried_from:
        if result.test not in run.endings[-1].event.carried:
            break
        run = view.state.runs[source]
    return run


def raw_evidence(records: Records, run: Run, result: Result) -> Any:
    """What `result` was judged from, found by its hash: an observation, or facts of the inventory."""
    entry, specification = run.endings[-1].entry, RecordedRun(records, run).specification
    if result.evidence == entry.evidence("inventory"):
        facts = records.parsed(entry, "inventory", Inventory).facts
        named = (case.criterion.get("fact") for case in specification.cases if case.id == result.case)
        pattern = str(next(named, ""))
        return {name: fact for name, fact in facts.items() if fnmatchcase(name, pattern)}
    observed = records.parsed(entry, "observations", Observations)
    for each in (observed.lost, *manual_steps(run, specification).values(), *observed.steps.values()):
        if each and digest_of(each) == result.evidence:
            return each
    raise DamagedError(
        f"The run holds no observation with the hash {result.evidence[:16]}. Run `qualify verify`."
    )
