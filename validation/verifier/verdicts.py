"""Recomputes each recorded verdict from the approved criteria and the recorded observations."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence

from validation.judging.carry_forward import by_test, only
from validation.judging.runs import baselines_of, count_unpassed, manual_steps, results_of
from validation.judging.verdicts import MALFORMED, judge, judges
from validation.ledger.documents.note import NotedRun
from validation.ledger.events import RunEnded
from validation.ledger.graph import LedgerEntry
from validation.ledger.records import Finding, Records
from validation.ledger.state import Document, Run, RunEnd, View
from validation.schema.errors import DamagedError, InputError
from validation.schema.facts import Inventory
from validation.schema.protocol import FrozenProtocol
from validation.schema.results import Observations, Results
from validation.schema.system import fleet_of

Verdicts = dict[str, tuple[str, bool]]  # by case: its verdict, and whether it is a known limitation


def _verdicts(results: Results) -> Verdicts:
    by_case = {
        r.id: (r.verdict.value + (" and carried" if r.carried else ""), r.limitation is not None)
        for r in results.results
    }
    return by_case | {case.id: ("not applicable", False) for case in results.not_applicable}


def _other_figure(recorded: Results, results: Results, excused: Collection[str]) -> str | None:
    """A fleet's outliers are found from these."""
    figures = {result.id: result.figure for result in results.results}
    for result in (result for result in recorded.results if result.id not in excused):
        was, now = result.figure, figures[result.id]
        if was and now and math.isclose(was.value, now.value, rel_tol=1e-6):
            was = was.model_copy(update={"value": now.value})
        if was != now:
            return result.id
    return None


class Recomputation:
    def __init__(self, records: Records) -> None:
        self.records, self.view = records, records.view
        self.problems: list[Finding] = []
        self.findings: list[Finding] = []
        self.overturned: list[Finding] = []  # the findings in which a pass is one no longer
        self.unseen: list[Finding] = []  # whose evidence is held elsewhere, or is not in a request
        self.recomputed = 0

    @property
    def is_clean(self) -> bool:
        return not (self.problems or self.overturned or self.unseen)

    def remember_if_clean(self, entry: LedgerEntry) -> None:
        if self.is_clean:
            self.records.sound.add(entry.hash)

    def check(self, entries: Iterable[LedgerEntry] | None = None) -> None:
        """The runs and notes that end with these entries; by default, all."""
        state = self.view.state
        for entry in state.graph.entries if entries is None else entries:
            run, item = state.runs.get(entry.hash), state.items.get(entry.hash)
            if run and isinstance(entry.event, RunEnded):
                self.guarded(self.view.label(run), self._check_run(run, RunEnd(entry, entry.event)))
            elif isinstance(item, Document) and item.event.kind == "note":
                self.guarded(self.view.label(item), self._check_note(item))

    def _check_note(self, note: Document) -> Iterator[str]:
        records, node = self.records, note.entry
        specification, noted = (
            records.parsed(node, "specification", FrozenProtocol),
            records.parsed(node, "note", NotedRun),
        )
        recorded = records.parsed(node, "results", Results)
        if note.event.outcome != recorded.verdict:
            yield f"It is recorded as {note.event.outcome}, but its results add up to {recorded.verdict}."
        inventory, observed = (
            records.parsed(node, "inventory", Inventory),
            records.parsed(node, "observations", Observations),
        )
        results = judge(specification, noted.devices, inventory, observed)
        yield from self._compare(self.view.label(note), recorded, results, noted.judges, specification)

    def guarded(self, label: str, messages: Iterator[str]) -> None:
        """What was found before a check had to stop still counts."""
        try:
            for message in messages:
                self.problems.append(Finding("verdict", label, message))
        except DamagedError as cause:
            self.problems.append(Finding("damaged", label, f"Its verdicts cannot be recomputed. {cause}"))
        except MALFORMED as cause:  # anyone can sign a malformed protocol under a root of their own
            self.problems.append(Finding("damaged", label, f"Its evidence is malformed: {cause!s:.200}"))
        except InputError as cause:
            self.unseen.append(Finding("held_elsewhere", label, str(cause)))

    def _check_run(self, run: Run, ending: RunEnd) -> Iterator[str]:
        records, event = self.records, ending.event
        recorded = records.parsed(ending.entry, "results", Results)
        if event.outcome not in ("aborted", recorded.verdict):
            yield f"It is recorded as {event.outcome}, but its results add up to {recorded.verdict}."
        if (event.failed, event.inconclusive) != count_unpassed(recorded, aborted=event.outcome == "aborted"):
            yield "It miscounts the results that did not pass."
        start = View(self.view.state, run.entry.past)
        if run.event.baselines != baselines_of(start, run.protocol.event.id, run.event.target):
            yield "It names other baselines than the runs that the target was qualified on."
            return
        specification = records.executed(run)
        inventory = records.parsed(ending.entry, "inventory", Inventory)
        try:
            observed = records.parsed(ending.entry, "observations", Observations)
            stored = ending.entry.evidence("inventory")
            results = results_of(
                records, run, specification, inventory, observed, event.carried, event.carried_from, stored
            )
        except InputError:
            yield from _false_without_observations(run, event, specification, inventory, recorded)
            raise
        label, of_node = self.view.label(run), bool(fleet_of(run.event.target))
        yield from self._compare(label, recorded, results, event.judges, specification, figures=of_node)

    def _compare(
        self,
        label: str,
        recorded: Results,
        results: Results,
        judged_by: tuple[str, ...],
        specification: FrozenProtocol,
        figures: bool = False,
    ) -> Iterator[str]:
        self.recomputed += len(results.results)
        was, now = _verdicts(recorded), _verdicts(results)
        if len(was) != len(recorded.results) + len(recorded.not_applicable):
            yield "A case is recorded twice."
        tests = _corrected(judged_by, specification)
        excused = {
            case.id
            for own in (recorded, results)
            for cases in (own.results, own.not_applicable)
            for case in cases
            if case.test in tests
        }
        differing = [name for name in was | now if was.get(name) != now.get(name)]
        if false := [name for name in differing if name not in excused]:
            yield _difference(false, was, now)
        elif figures and (moved := _other_figure(recorded, results, excused)):
            yield f"{moved} is recorded with another figure than its observation gives."
        if corrected := [name for name in differing if name in excused]:
            message = f"{_difference(corrected, was, now)} The judgement was corrected since."
            self.findings.append(Finding("corrected", label, message))
            if {result.id for result in results.unpassed} - {result.id for result in recorded.unpassed}:
                self.overturned.append(self.findings[-1])


def _difference(names: Sequence[str], was: Verdicts, now: Verdicts) -> str:
    first, absent = names[0], ("absent", False)
    more = f", and {len(names) - 1} more cases differ" if len(names) > 1 else ""
    return (
        f"{first} is recorded as {was.get(first, absent)[0]}, but its "
        f"observation gives {now.get(first, absent)[0]}{more}."
    )


def _false_without_observations(
    run: Run, event: RunEnded, specification: FrozenProtocol, inventory: Inventory, recorded: Results
) -> Iterator[str]:
    """The inventory and the manual steps are always at hand, so their failures can still be found."""
    measured = {case.test for case in specification.cases if case.request and case.request.op != "manual"}
    left_out = measured | set(event.carried) | _corrected(event.judges, specification)
    own = only(specification, by_test(specification).keys() - left_out)
    results = judge(own, run.event.devices, inventory, Observations(steps=manual_steps(run, own)))
    was, now = _verdicts(recorded), _verdicts(results)
    unpassed = {result.id for result in recorded.unpassed}
    if false := [result.id for result in results.unpassed if result.id not in unpassed]:
        yield _difference(false, was, now)


def _corrected(recorded: Sequence[str], specification: FrozenProtocol) -> set[str]:
    """The tests whose own judgement has been corrected. An invented version excuses nothing."""
    then = {name: version for name, _, version in (label.partition("/") for label in recorded)}
    now = {
        name: int(version) for name, _, version in (label.partition("/") for label in judges(specification))
    }
    if then.keys() != now.keys() or any(then[name] not in map(str, range(1, now[name] + 1)) for name in now):
        return set()
    kinds = {name for name in now if then[name] != str(now[name])}
    return {case.test for case in specification.cases if kinds & {"suite", case.judge.partition("/")[0]}}
