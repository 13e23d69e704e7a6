"""From a requirement to its tests, their latest results and the raw evidence."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from validation.judging.carry_forward import by_test
from validation.judging.runs import manual_steps
from validation.ledger.records import Records
from validation.ledger.state import Document, Run, View
from validation.regression.data.spelling import natural
from validation.schema.base import digest_of
from validation.schema.errors import DamagedError
from validation.schema.facts import Facts, Inventory
from validation.schema.results import Observation, Observations, Result, Results, Verdict, conclude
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
    unreadable: str = ""  # why the run's results cannot be shown

    @property
    def verdict(self) -> str:
        if self.run is None:
            return "not run"
        if self.unreadable:
            return "unknown"
        return Results(results=tuple(self.results)).verdict if self.results else "not applicable"


@dataclass(frozen=True)
class TracedRequirement:
    requirement: Requirement
    tests: list[TracedTest] = field(default_factory=list)

    @property
    def verdict(self) -> str:
        if not any(test.run for test in self.tests):
            return "not run" if self.tests else "no test"
        if any(test.unreadable for test in self.tests):
            return "unknown"
        results = [result for test in self.tests for result in test.results if not result.limitation]
        unrun = [Verdict.INCONCLUSIVE for test in self.tests if test.run is None]
        return conclude([*(result.verdict for result in results), *unrun])


def traced(records: Records, target: str, stated: Iterable[Requirement] = ()) -> dict[str, TracedRequirement]:
    """By the protocols in force, in the words that they froze. `stated` adds those that nothing tests."""
    view, requirements = records.view, dict[str, TracedRequirement]()
    for protocol in view.protocols(target):
        specification = records.specification(protocol)
        run, results, unreadable = completed_run(view, protocol, target), dict[str, list[Result]](), ""
        try:
            for result in RecordedRun(records, run).results.results if run else ():
                results.setdefault(result.test, []).append(result)
        except DamagedError as cause:  # the other protocols' results can still be read
            unreadable = str(cause)
        for requirement in specification.requirements:
            requirements.setdefault(requirement.id, TracedRequirement(requirement))
        for test, cases in by_test(specification).items():
            title = cases[0].title if len(cases) == 1 else f"{len(cases):,} cases"
            traced_test = TracedTest(protocol, test, title, run, results.get(test, []), unreadable)
            for name in requirements.keys() & cases[0].verifies:
                requirements[name].tests.append(traced_test)
    for requirement in stated:
        requirements.setdefault(requirement.id, TracedRequirement(requirement))
    return {name: requirements[name] for name in sorted(requirements, key=natural)}


def measured_in(view: View, run: Run, result: Result) -> Run:
    """The run that measured a result, which later runs may have carried forward."""
    while source := run.endings[-1].event.carried_from:
        if result.test not in run.endings[-1].event.carried:
            break
        run = view.state.runs[source]
    return run


class RawEvidence:
    """What a run's results were judged from. Its files are read once, however many results ask."""

    def __init__(self, records: Records, run: Run) -> None:
        self._records, self._run, self._entry = records, run, run.endings[-1].entry
        self._specification = RecordedRun(records, run).specification

    @functools.cached_property
    def _observations(self) -> dict[str, Observation]:
        observed = self._records.parsed(self._entry, "observations", Observations)
        by_hand = manual_steps(self._run, self._specification).values()
        return {digest_of(each): each for each in (observed.lost, *by_hand, *observed.steps.values()) if each}

    def of(self, result: Result) -> Observation | Facts:
        """By its hash: an observation, or the facts of the inventory that the case names."""
        if result.evidence == self._entry.evidence("inventory"):
            facts = self._records.parsed(self._entry, "inventory", Inventory).facts
            cases = (case for case in self._specification.cases if case.id == result.case)
            pattern = str(next((case.criterion.get("fact") for case in cases), ""))
            return {name: fact for name, fact in facts.items() if fnmatchcase(name, pattern)}
        if result.evidence not in self._observations:
            raise DamagedError(f"The run holds no observation with the hash {result.evidence[:16]}.")
        return self._observations[result.evidence]
