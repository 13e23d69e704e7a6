"""Recomputes each recorded verdict from the approved criteria and the recorded observations."""

from collections.abc import Iterator

from validation.model.coverage import overall
from validation.model.errors import DamagedError, InputError
from validation.model.facts import Inventory, changes
from validation.model.protocol import Specification
from validation.model.results import Results
from validation.model.system import Requirements
from validation.records.reading import Records, Remark
from validation.records.rules.work import summary_id
from validation.records.state import Document, Ending, Run, View
from validation.suite.judging import Observations, judge, judges


def baselines_of(view: View, protocol: str, target: str) -> dict[str, str]:
    """The first and the last run of a protocol that the target was qualified on."""
    releases = [s for s in view.state.documents.get(summary_id(target), ()) if s.event.outcome == "pass"]

    def first(summaries: Iterator[Document]) -> str | None:
        reports = (
            report for summary in summaries if view.approval(summary) for report in view.basis(summary)
        )
        return next((r.event.basis[0] for r in reports if view.run_of(r).protocol.event.id == protocol), None)

    found = {"launch": first(iter(releases)), "previous": first(reversed(releases))}
    return {name: entry for name, entry in found.items() if entry}


def observed_in(records: Records, baselines: dict[str, str]) -> dict[str, Observations]:
    nodes = records.ledger.state.graph.by_hash
    read = {
        entry: records.parsed(nodes[entry], "observations", Observations) for entry in set(baselines.values())
    }
    return {name: read[entry] for name, entry in baselines.items()}


def _verdicts(results: Results) -> dict[str, tuple[str, bool]]:
    found = {result.id: (result.verdict.value, result.limitation is not None) for result in results.results}
    return found | {case.id: ("not applicable", False) for case in results.not_applicable}


class Rejudging:
    def __init__(self, records: Records) -> None:
        self.records, self.view = records, records.view
        self.problems: list[Remark] = []
        self.findings: list[Remark] = []
        self.recomputed = 0
        self._specifications: dict[str, tuple[Document, Specification]] = {}

    def check(self) -> None:
        state = self.view.state
        for attempts in state.attempts.values():
            for run in attempts:
                for ending in run.endings:
                    self._guarded(self.view.label(run), self._check_run(run, ending))
        for versions in state.documents.values():
            for document in versions:
                if document.event.kind == "summary":
                    self._guarded(self.view.label(document), self._check_summary(document))

    def _guarded(self, label: str, messages: Iterator[str]) -> None:
        try:
            self.problems += [Remark("verdict", label, message) for message in messages]
        except DamagedError as cause:
            self.problems.append(Remark("damaged", label, f"Its verdicts cannot be recomputed. {cause}"))
        except InputError:
            pass  # held elsewhere, which the check of the files reports

    def _specification(self, protocol: Document) -> Specification:
        known = self._specifications.get(protocol.event.id)
        if known is None or known[0] is not protocol:
            known = protocol, self.records.parsed(protocol.node, "specification", Specification)
            self._specifications[protocol.event.id] = known
        return known[1]

    def _check_run(self, run: Run, ending: Ending) -> Iterator[str]:
        records, event = self.records, ending.event
        recorded = records.parsed(ending.node, "results", Results)
        if event.outcome not in ("aborted", recorded.verdict):
            yield f"It is recorded as {event.outcome}, but its results add up to {recorded.verdict}."
        start = View(self.view.state, run.node.past)
        if run.event.baselines != baselines_of(start, run.protocol.event.id, run.event.target):
            yield "It names other baselines than the runs that the target was qualified on."
            return
        specification = self._specification(run.protocol)
        inventory = records.parsed(ending.node, "inventory", Inventory)
        observed = records.parsed(ending.node, "observations", Observations)
        results = judge(
            specification, run.event.devices, inventory, observed, observed_in(records, run.event.baselines)
        )
        self.recomputed += len(results.results)
        was, now = _verdicts(recorded), _verdicts(results)
        if len(was) != len(recorded.results) + len(recorded.not_applicable):
            yield "A case is recorded twice."
        differing = [name for name in was | now if was.get(name) != now.get(name)]
        if not differing:
            return
        first, absent = differing[0], ("absent", False)
        more = f", and {len(differing) - 1} more cases differ" if len(differing) > 1 else ""
        message = (
            f"{first} is recorded as {was.get(first, absent)[0]}, but its "
            f"observation gives {now.get(first, absent)[0]}{more}."
        )
        if _was_corrected(event.judges, judges(specification)):
            self.findings.append(
                Remark("corrected", self.view.label(run), f"{message} The judgement was corrected since.")
            )
        else:
            yield message

    def _check_summary(self, summary: Document) -> Iterator[str]:
        records, view = self.records, self.view
        nodes = [view.state.graph.by_hash[report.event.basis[0]] for report in view.basis(summary)]
        requirements = records.parsed(summary.node, "requirements", Requirements).requirements
        outcome = overall(
            requirements, {node.hash: records.parsed(node, "results", Results) for node in nodes}
        )
        if outcome != summary.event.outcome:
            yield f"It says {summary.event.outcome}, but its requirements and results give {outcome}."
        distinct = {node.evidence("inventory"): node for node in nodes}.values()
        if summary.event.outcome == "pass" and len(distinct) > 1:
            first, *others = (records.parsed(node, "inventory", Inventory).facts for node in distinct)
            if any(changes(first, other) for other in others):
                yield "It says pass, but its runs were made on different configurations."


def _was_corrected(recorded: tuple[str, ...], current: tuple[str, ...]) -> bool:
    """Only a real, earlier version excuses a difference: an invented one must not."""
    then = {name: version for name, _, version in (label.partition("/") for label in recorded)}
    now = {name: int(version) for name, _, version in (label.partition("/") for label in current)}
    known = then.keys() == now.keys() and all(then[n] in map(str, range(1, now[n] + 1)) for n in now)
    return known and any(then[name] != str(now[name]) for name in now)
