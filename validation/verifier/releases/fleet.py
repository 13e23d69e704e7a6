"""A fleet as a whole: each node's standing, its configurations, and its odd ones out.

It reads one node at a time and keeps only counts and figures, so a thousand nodes fit in memory.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from validation.ledger.documents.fleet_report import Roster, latest_runs
from validation.ledger.records import Records
from validation.ledger.state import Document, Run
from validation.schema.base import digest_of
from validation.schema.coverage import trace
from validation.schema.facts import Facts, configuration, value_of
from validation.schema.protocol import FrozenProtocol
from validation.schema.results import Result, Results, Verdict, conclude
from validation.schema.system import Requirement, Requirements
from validation.verifier.releases.node import NodeJudge, NodeStanding, why_missing
from validation.verifier.releases.outliers import FigureSpreads
from validation.verifier.releases.release import RecordedRun, is_documentary, newest
from validation.verifier.releases.summary import facts_of

MOST_KEPT = 60  # results that did not pass


@dataclass
class SharedConfiguration:
    facts: Facts  # of its first node
    targets: list[str] = field(default_factory=list)


@dataclass
class FleetSurvey:
    standings: list[NodeStanding] = field(default_factory=list)
    specifications: dict[str, FrozenProtocol] = field(default_factory=dict)
    alike: dict[str, SharedConfiguration] = field(default_factory=dict)
    machines: dict[str, list[str]] = field(default_factory=dict)  # nodes, by the host name that they report
    spreads: FigureSpreads = field(default_factory=FigureSpreads)
    across: dict[Run, Results] = field(default_factory=dict)
    tallies: dict[tuple[str, str], Counter[str]] = field(default_factory=dict)  # by protocol and test
    met: Counter[str] = field(default_factory=Counter)  # nodes, by requirement
    unpassed: list[tuple[str, Result]] = field(default_factory=list)
    comparisons: list[Result] = field(default_factory=list)  # of outputs, on every node
    of_operators: dict[str, Result] = field(default_factory=dict)  # audits and excused faults, each once

    @property
    def released(self) -> list[NodeStanding]:
        return [standing for standing in self.standings if standing.word == "released"]

    @property
    def deviations(self) -> list[Document]:
        return list(dict.fromkeys(d for standing in self.released for d in standing.deviations))

    @property
    def asks_decision(self) -> bool:
        """Whether a node that it releases had changed while in use."""
        return any(not is_documentary(c.fact) for standing in self.released for c in standing.changes)

    @property
    def verdict(self) -> Verdict:
        verdicts = [Verdict.FAIL] if any(spread.outliers for spread in self.spreads.values()) else []
        for standing in self.standings:
            if standing.usable:
                verdicts += [Verdict(run.endings[-1].event.outcome) for run in standing.runs]
            elif standing.word != "retired":
                verdicts.append(Verdict.FAIL if standing.word == "failed" else Verdict.INCONCLUSIVE)
        return conclude(verdicts)

    @property
    def outcome(self) -> Verdict | None:
        """For the report, which passes only as a release."""
        return None if self.verdict == Verdict.PASS and not self.released else self.verdict

    def _count(self, target: str, protocol: str, results: Results) -> None:
        for result in results.results:
            word = "known limitation" if result.limitation else result.verdict.value
            self.tallies.setdefault((protocol, result.test), Counter())[word] += 1
        for case in results.not_applicable:
            self.tallies.setdefault((protocol, case.test), Counter())["not applicable"] += 1
        self.comparisons += results.comparisons
        for result in (own for own in results.results if own.operators or own.outside_use):
            open_points = result.operators.not_audited if result.operators else ()
            self.of_operators.setdefault(f"{protocol} {result.case} {open_points}", result)
        self.unpassed += [(target, r) for r in results.unpassed[:3]][: MOST_KEPT - len(self.unpassed)]

    def read(self, records: Records, target: str, run: Run) -> Results:
        if run in self.across:
            return self.across[run]
        name, results = run.protocol.event.id, RecordedRun(records, run).results
        self._count(run.event.target, name, results)
        if run.event.nodes:
            self.across[run] = results
        elif any(result.figure for result in results.results):
            self.spreads.add(target, self.specifications[name], facts_of(records, run), results)
        return results


def survey(records: Records, nodes: Sequence[str], requirements: Sequence[Requirement]) -> FleetSurvey:
    view, surveyed, judge = records.view, FleetSurvey(), NodeJudge(records, requirements)
    protocols = view.protocols(nodes[0]) if nodes else []
    surveyed.specifications = {
        d.event.id: records.parsed(d.entry, "specification", FrozenProtocol) for d in protocols
    }
    for target in nodes:
        if retirement := view.retired(target):
            surveyed.standings.append(
                NodeStanding(target, "retired", f"Retired by {view.label(retirement)}.")
            )
            continue
        latest = latest_runs(view, target, protocols)
        results = {run: surveyed.read(records, target, run) for run in latest if run}
        if results and not newest([*results]).event.nodes:
            facts = facts_of(records, newest([*results]))
            shared = configuration({name: fact for name, fact in facts.items() if not fact.identifying})
            surveyed.alike.setdefault(digest_of(shared), SharedConfiguration(facts)).targets.append(target)
            surveyed.machines.setdefault(str(value_of(facts, "host.name") or target), []).append(target)
        traced = trace(requirements, {run.entry.hash: own for run, own in results.items()})
        surveyed.met.update(each.requirement.id for each in traced if each.verdict == Verdict.PASS)
        if all(latest) and latest:
            surveyed.standings.append(judge.standing(target, results))
        else:
            lacking = (
                why_missing(view, target, p) for p, run in zip(protocols, latest, strict=True) if not run
            )
            surveyed.standings.append(
                NodeStanding(target, "missing", next(lacking, "No protocol is approved."), [*results])
            )
    by_target = {standing.target: standing for standing in surveyed.standings}
    for spread in surveyed.spreads.values():
        for point in spread.outliers:
            if (standing := by_target[point.target]).usable:
                standing.word, standing.why = "outlier", f"{spread.protocol}: {spread.case}."
    return surveyed


def check_report(records: Records, report: Document) -> Iterator[str]:
    event, requirements = (
        report.event,
        records.parsed(report.entry, "requirements", Requirements).requirements,
    )
    nodes = records.parsed(report.entry, "roster", Roster).nodes
    surveyed = survey(replace(records, seen=report.entry.past), nodes, requirements)
    if wrong := set(event.targets) - {standing.target for standing in surveyed.released}:
        yield f"It releases {min(wrong)}, which its runs and the approved outlier rule do not allow."
    # Releasing no node, though all passed, claims nothing.
    if event.outcome != surveyed.outcome and (event.outcome, surveyed.outcome) != (None, Verdict.PASS):
        yield f"It says {event.outcome}, but its nodes' results give {surveyed.outcome}."
    if surveyed.asks_decision and not event.window:
        yield "It releases a node that changed, and asks for no decision on the work done meanwhile."
