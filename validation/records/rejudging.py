"""Recomputes each recorded verdict from the approved criteria and the recorded observations."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence

from validation.model.base import Model
from validation.model.errors import DamagedError, InputError
from validation.model.facts import Inventory
from validation.model.protocol import Specification
from validation.model.results import Observation, Results, Verdict
from validation.model.system import fleet_of
from validation.records.events import Performed, RunEnded
from validation.records.graph import Node
from validation.records.reading import Records, Remark
from validation.records.state import Document, Ending, Run, View
from validation.suite.carrying import by_test, joined, only
from validation.suite.judging import MALFORMED, Observations, judge, judges
from validation.suite.planning import step_name

Verdicts = dict[str, tuple[str, bool]]  # by case: its verdict, and whether it is a known limitation


class Note(Model):
    """What a run's entries would say, for a benchmark note."""

    devices: tuple[str, ...]
    judges: tuple[str, ...]


def baselines_of(view: View, protocol: str, target: str) -> dict[str, str]:
    """The first and the last run of a protocol that the target was qualified on."""
    releases = list(view.releases(target))

    def first(summaries: Iterator[Document]) -> str | None:
        for summary in summaries:
            for run in view.released_on(summary, target):
                if run.protocol.event.id == protocol and (ending := view.ending(run)):
                    return ending.node.hash
        return None

    found = {"launch": first(reversed(releases)), "previous": first(iter(releases))}
    return {name: entry for name, entry in found.items() if entry}


def observed_in(records: Records, baselines: dict[str, str]) -> dict[str, Observations]:
    nodes = records.ledger.state.graph.by_hash
    read = {
        entry: records.parsed(nodes[entry], "observations", Observations) for entry in set(baselines.values())
    }
    return {name: read[entry] for name, entry in baselines.items()}


def manual_steps(run: Run, specification: Specification) -> dict[str, Observation]:
    """What people signed for each manual case, as that case's observation."""
    steps = {}
    for case in (case for case in specification.cases if case.request and case.request.op == "manual"):
        tries = [
            {
                "by": node.actor,
                "time": node.time,
                "entry": node.hash,
                "observed": node.event.observed,
                "as_expected": node.event.as_expected,
                "attachments": {n.split("/", 1)[1]: d for n, d in node.subjects.items() if n != "root"},
            }
            for node in run.performed
            if isinstance(node.event, Performed) and node.event.case == case.id
        ]
        steps[step_name(case, None)] = Observation(data={"performed": tries})
    return steps


def results_of(
    records: Records,
    run: Run,
    specification: Specification,
    inventory: Inventory,
    observed: Observations,
    carried: Sequence[str] = (),
    carried_from: str | None = None,
    inventory_digest: str | None = None,
) -> Results:
    """Judges what the run measured. Results that it carried stay as their own run judged them."""
    own = only(specification, by_test(specification).keys() - set(carried))
    observed = observed.model_copy(update={"steps": observed.steps | manual_steps(run, own)})
    baselines = observed_in(records, run.event.baselines)
    results = judge(own, run.event.devices, inventory, observed, baselines, inventory_digest)
    if not carried or not carried_from:
        return results
    state = records.ledger.state
    earlier = records.parsed(state.graph.by_hash[carried_from], "results", Results)
    return joined(specification, results, earlier, carried, records.view.label(state.runs[carried_from]))


def counted(results: Results, *, aborted: bool) -> tuple[int, int]:
    """The failed and the inconclusive results. What an aborted run never reached is neither."""
    verdicts = [result.verdict for result in results.results if result.limitation is None]
    return verdicts.count(Verdict.FAIL), 0 if aborted else verdicts.count(Verdict.INCONCLUSIVE)


def _verdicts(results: Results) -> Verdicts:
    found = {
        r.id: (r.verdict.value + " and carried" * bool(r.carried), r.limitation is not None)
        for r in results.results
    }
    return found | {case.id: ("not applicable", False) for case in results.not_applicable}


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


class Rejudging:
    def __init__(self, records: Records) -> None:
        self.records, self.view = records, records.view
        self.problems: list[Remark] = []
        self.findings: list[Remark] = []
        self.overturned: list[Remark] = []  # the findings in which a pass is one no longer
        self.unseen: list[Remark] = []  # whose evidence is held elsewhere, or is not in a request
        self.recomputed = 0

    def check(self, nodes: Iterable[Node] | None = None) -> None:
        """The runs and notes that end with these entries; by default, all."""
        state = self.view.state
        for node in state.graph.nodes if nodes is None else nodes:
            run, item = state.runs.get(node.hash), state.items.get(node.hash)
            if run and isinstance(node.event, RunEnded):
                self.guarded(self.view.label(run), self._check_run(run, Ending(node, node.event)))
            elif isinstance(item, Document) and item.event.kind == "note":
                self.guarded(self.view.label(item), self._check_note(item))

    def _check_note(self, note: Document) -> Iterator[str]:
        records, node = self.records, note.node
        specification, noted = (
            records.parsed(node, "specification", Specification),
            records.parsed(node, "note", Note),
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
                self.problems.append(Remark("verdict", label, message))
        except DamagedError as cause:
            self.problems.append(Remark("damaged", label, f"Its verdicts cannot be recomputed. {cause}"))
        except MALFORMED as cause:  # anyone can sign a malformed protocol under a root of their own
            self.problems.append(Remark("damaged", label, f"Its evidence is malformed: {cause!s:.200}"))
        except InputError as cause:
            self.unseen.append(Remark("held_elsewhere", label, str(cause)))

    def _check_run(self, run: Run, ending: Ending) -> Iterator[str]:
        records, event = self.records, ending.event
        recorded = records.parsed(ending.node, "results", Results)
        if event.outcome not in ("aborted", recorded.verdict):
            yield f"It is recorded as {event.outcome}, but its results add up to {recorded.verdict}."
        if (event.failed, event.inconclusive) != counted(recorded, aborted=event.outcome == "aborted"):
            yield "It miscounts the results that did not pass."
        start = View(self.view.state, run.node.past)
        if run.event.baselines != baselines_of(start, run.protocol.event.id, run.event.target):
            yield "It names other baselines than the runs that the target was qualified on."
            return
        specification = records.specification(run.protocol)
        inventory = records.parsed(ending.node, "inventory", Inventory)
        try:
            observed = records.parsed(ending.node, "observations", Observations)
            stored = ending.node.evidence("inventory")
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
        specification: Specification,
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
            self.findings.append(Remark("corrected", label, message))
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
    run: Run, event: RunEnded, specification: Specification, inventory: Inventory, recorded: Results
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


def _corrected(recorded: Sequence[str], specification: Specification) -> set[str]:
    """The tests whose own judgement has been corrected. An invented version excuses nothing."""
    then = {name: version for name, _, version in (label.partition("/") for label in recorded)}
    now = {
        name: int(version) for name, _, version in (label.partition("/") for label in judges(specification))
    }
    if then.keys() != now.keys() or any(then[name] not in map(str, range(1, now[name] + 1)) for name in now):
        return set()
    kinds = {name for name in now if then[name] != str(now[name])}
    return {case.test for case in specification.cases if kinds & {"suite", case.judge.partition("/")[0]}}
