"""The commands' work on a target of several nodes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

from validation.cli import results
from validation.cli.common import AsJson, emit, finish, invocation, say, say_table, workspace
from validation.cli.signer import As, PassphraseFile, identify
from validation.schema.errors import InputError

if TYPE_CHECKING:
    from validation.ledger.transaction import Actor
    from validation.schema.results import Verdict
    from validation.suite.protocol_file import Protocol
    from validation.workflow.fleet.collection import NodeRunEnd
    from validation.workflow.operation.status import TargetStatus
    from validation.workflow.workspace import Workspace
    from validation.workflow.workspace.nodes import FleetNodes

Nodes = Annotated[str | None, typer.Option(metavar="LIST", help="Of a fleet: gpu[01-04], or all.")]
MOST_ROWS = 40


def members_of(
    place: Workspace,
    name: str | None,
    nodes: str | None = None,
    python: str | None = None,
    device: str | None = None,
) -> FleetNodes | None:
    from validation.workflow.targets.options import overridden
    from validation.workflow.workspace.nodes import members

    fleet_nodes = members(place, name, nodes)
    return fleet_nodes and replace(fleet_nodes, target=overridden(fleet_nodes.target, python, device))


def _grouped(members: FleetNodes, rows: Sequence[tuple[str, str, str]]) -> None:
    """Nodes with the same word and reason share a line."""
    groups: dict[tuple[str, str], list[str]] = {}
    for name, word, why in rows:
        groups.setdefault((word, why), []).append(name)
    lines = [(members.shown(n), word.replace("_", " ").upper(), why) for (word, why), n in groups.items()]
    say_table(lines[:MOST_ROWS])
    if len(lines) > MOST_ROWS:
        say(f"… and {len(lines) - MOST_ROWS} more; --json lists them all.")


@dataclass
class Gathered:
    """Keeps every case only for --json: a large fleet has millions."""

    as_json: bool
    runs: dict[str, dict[str, Any]] = field(default_factory=dict)
    cases: dict[str, dict[str, list[dict[str, Any]]]] = field(default_factory=dict)
    shown: int = 0
    compared: int = 0

    def __call__(self, ended: NodeRunEnd) -> None:
        verdict = "aborted" if ended.lost else ended.results.verdict
        about = {"run": ended.label, "protocol": ended.protocol, "target": ended.target}
        self.runs[ended.label] = about | {"verdict": verdict, "job": ended.job, "lost": ended.lost}
        if self.as_json:
            self.cases[ended.label] = results.as_data(ended.results, **about)
            return
        for result in [r for r in ended.results.unpassed if not ended.lost or r.verdict == "fail"][:3]:
            self.shown += 1
            if self.shown <= results.MAX_SHOWN:
                results.show_result(result, f"{ended.target}  ")
        for result in ended.results.comparisons:
            self.compared += 1
            if self.compared <= results.MAX_SHOWN:
                results.show_comparison(result, f"{ended.target}  ")

    @property
    def verdict(self) -> Verdict:
        from validation.schema.results import Verdict, conclude

        return conclude(Verdict("inconclusive" if r["lost"] else r["verdict"]) for r in self.runs.values())

    def data(self) -> dict[str, Any]:
        every = {key: [c for each in self.cases.values() for c in each[key]] for key in results.LISTS}
        return {"runs": list(self.runs.values()), **every}


def _conclude(place: Workspace, fleets: Sequence[FleetNodes], gathered: Gathered) -> NoReturn:
    from validation.schema.results import Verdict, conclude
    from validation.verifier.releases.fleet import survey

    verdicts, nodes, ran = [gathered.verdict], [], {run["target"] for run in gathered.runs.values()}
    for members in fleets:
        surveyed = survey(place.records(), list(members.hosts), place.requirements)
        odd = [(point, spread) for spread in surveyed.spreads.values() for point in spread.outliers]
        verdicts += [Verdict.FAIL for point, _ in odd if point.target in ran]
        if members.chosen is None:  # asked for the whole fleet, so a node that lacks a run counts
            verdicts += [
                Verdict.INCONCLUSIVE for s in surveyed.standings if s.word == "missing" and s.target in ran
            ]
        rows = [(s.target, "passed" if s.word == "released" else s.word, s.why) for s in surveyed.standings]
        nodes += [dict(zip(("target", "standing", "why"), row, strict=True)) for row in rows]
        if gathered.as_json:
            continue
        for point, spread in odd[: results.MAX_SHOWN]:
            where = f"{members.shown([point.target])} {point.device or ''}".strip()
            say(
                f"OUTLIER  {where}  {spread.case}: {point.value:.4g} {spread.unit}, beyond {spread.limit:.4g}"
            )
        _grouped(members, rows)
        if any(standing.word == "missing" for standing in surveyed.standings):
            say("To run only what is missing: qualify run")
        if any(standing.word in ("failed", "inconclusive", "blocked") for standing in surveyed.standings):
            say("Find the cause, retest with --nodes, and write it up: see `qualify deviation`.")
        say("To draft the fleet report: qualify summarise --conclusion TEXT")
    if gathered.as_json:
        emit({"verdict": conclude(verdicts), "nodes": nodes, **gathered.data()})
    finish(conclude(verdicts))


def run(
    place: Workspace,
    members: FleetNodes,
    protocols: Sequence[str],
    unlock: Callable[[], Actor],
    detach: bool,
    as_json: bool,
) -> NoReturn:
    from validation.workflow.fleet import collection, formal_run

    planned = formal_run.plan(
        place, members, protocols, members.target.python, ",".join(members.target.device)
    )
    if not planned:
        raise InputError("No node lacks a run. To repeat some, name them: --nodes LIST, or --nodes all.")
    actor = unlock()
    batch = formal_run.start(place, actor, planned)
    if detach:
        message = (
            f"Started on {members.shown([*planned.nodes] or planned.taking_part)}. Later: qualify collect"
        )
        emit({"verdict": "inconclusive", "message": message, "tests": []}) if as_json else say(message)
        finish("inconclusive")
    collection.follow(place, actor, batch, gathered := Gathered(as_json))
    _conclude(place, [members], gathered)


def collect(
    cancel: Annotated[bool, typer.Option("--cancel", help="End the jobs, and record what there is.")] = False,
    name: As = None,
    passphrase_file: PassphraseFile = None,
    as_json: AsJson = False,
) -> None:
    """Wait for a fleet's run that was left, and record it. Ctrl-C leaves it running."""
    from validation.workflow.fleet import collection
    from validation.workflow.fleet.batch import Batch

    place, gathered = workspace(), Gathered(as_json)
    batches = [batch for batch in Batch.all(place) if collection.unended(place.records().view, batch)]
    if not batches:
        raise InputError("No run waits to be collected in this clone. Start one: qualify run --detach")
    who = identify(place, name, passphrase_file)
    for batch in () if cancel else batches:
        collection.check_collector(place, who.person.name, batch)
    actor = who.unlock()
    for batch in batches:
        (collection.cancel if cancel else collection.collect)(place, actor, batch, gathered)
    fleets = {run["target"].partition("/")[0] for run in gathered.runs.values()} & place.system.targets.keys()
    _conclude(
        place,
        [fleet_nodes for fleet in sorted(fleets) if (fleet_nodes := members_of(place, fleet))],
        gathered,
    )


def check(
    place: Workspace, members: FleetNodes, protocol: Protocol, only: Sequence[str], as_json: bool
) -> NoReturn:
    from validation.schema.results import Results
    from validation.target.fleet import Lost
    from validation.workflow.fleet.collection import NodeRunEnd
    from validation.workflow.fleet.dry_run import dry_runs
    from validation.workflow.runs.dry_run import note_result

    gathered = Gathered(as_json)
    for target, ran in dry_runs(place, members, protocol, only):
        results, lost = (Results(results=()), ran.why) if isinstance(ran, Lost) else (ran.results, "")
        if not isinstance(ran, Lost) and protocol is place.protocols.get(protocol.id):
            note_result(place, target, ran, whole=not only)
        gathered(NodeRunEnd(f"dry run on {target}", protocol.id, target, "", results, lost))
        if not as_json and target == members.fleet:
            for result in (
                result for result in results.results if result.figure and result.verdict == "pass"
            ):
                say(f"PASS  {result.id}  {result.actual}")
    if as_json:
        emit({"verdict": gathered.verdict, **gathered.data()})
    else:
        _grouped(members, [(r["target"], r["verdict"], r["lost"]) for r in gathered.runs.values()])
        say(f"{protocol.id} (dry run): {gathered.verdict.upper()}")
    finish(gathered.verdict)


def show_statuses(members: FleetNodes, statuses: Sequence[TargetStatus]) -> None:
    qualified = sum(status.state == "qualified" for status in statuses)
    say(f"{members.fleet}: {qualified} of {len(statuses)} nodes are qualified.")
    _grouped(members, [(status.target, status.state, status.message) for status in statuses])
    alike: dict[str, list[TargetStatus]] = {}
    for status in (status for status in statuses if status.changes):
        alike.setdefault(repr(status.changes), []).append(status)
    for group in list(alike.values())[:10]:
        say(f"Changed on {members.shown([status.target for status in group])}:")
        results.show_changes(group[0].changes)


def monitor(place: Workspace, actor: Actor, members: FleetNodes, gathered: Gathered) -> list[TargetStatus]:
    from validation.workflow.fleet import collection, formal_run, operation

    statuses = operation.statuses(place, members)
    operation.record_checks(place, actor, statuses)
    if due := operation.lapsed_runs(place, statuses):
        planned = formal_run.plan(place, replace(members, chosen=list(due)), again=due)
        collection.follow(place, actor, formal_run.start(place, actor, planned), gathered)
    invocation.end_progress()
    return (
        operation.statuses(place, members) if due or any(s.state == "overdue" for s in statuses) else statuses
    )
