"""Records a fleet's runs as started, and hands them to a collector."""

import os
import pickle
import subprocess
import sys
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from validation.ledger.documents.fleet_report import latest_runs
from validation.ledger.state import Run, View
from validation.ledger.transaction import Actor, Transaction
from validation.schema.errors import InputError, WaitingError
from validation.schema.shipped import PACKAGE
from validation.target.fleet import Fleet
from validation.workflow.fleet.batch import Batch, new_key
from validation.workflow.fleet.collection import unended
from validation.workflow.fleet.collector import CollectorTask, CollectorUnit, CollectorWork
from validation.workflow.records.abandoned_runs import abort_lost
from validation.workflow.records.transaction import signed_transaction
from validation.workflow.runs import formal_run
from validation.workflow.runs.formal_run import ApprovedProtocol, RunPlan
from validation.workflow.workspace import Workspace
from validation.workflow.workspace.nodes import FleetNodes

# This very copy of the tool, whatever the current folder holds.
_COLLECT = (
    "import sys; sys.path.insert(0, sys.argv[1]); "
    "from validation.workflow.fleet.collector import main; del sys.path[0]; main()"
)


@dataclass(frozen=True)
class FleetRunPlan:
    members: FleetNodes
    run_plan: RunPlan
    nodes: dict[str, list[ApprovedProtocol]]
    across: list[ApprovedProtocol]
    taking_part: list[str]

    def __bool__(self) -> bool:
        return bool(self.nodes or self.across)


def _lacks(view: View, name: str, approved: ApprovedProtocol) -> bool:
    return latest_runs(view, name, [approved.document]) == [None]


def plan(
    workspace: Workspace,
    members: FleetNodes,
    protocols: Sequence[str] = (),
    python: str | None = None,
    device: str | None = None,
    again: Mapping[str, Collection[str] | None] | None = None,
) -> FleetRunPlan:
    """The runs that the nodes lack, and those to be made `again`: by node, some protocols or all (None).

    By default, nodes that the user named run everything again.
    """
    run_plan, view = (
        formal_run.prepare(workspace, protocols, members.fleet, python, device),
        workspace.records().view,
    )
    for batch in Batch.all(workspace):
        if any(run.event.target.partition("/")[0] == members.fleet for run in unended(view, batch)):
            raise WaitingError(f"A run of {members.fleet} is still to be collected: `qualify collect`.")
    again = dict.fromkeys(members.chosen or ()) if again is None else again
    names = [name for name in members.names if not view.retired(name)]

    def is_due(name: str, approved: ApprovedProtocol) -> bool:
        asked = name in again and ((some := again[name]) is None or approved.specification.id in some)
        return asked or _lacks(view, name, approved)

    own = [each for each in run_plan.protocols if not each.specification.across_nodes]
    nodes = {name: due for name in names if (due := [each for each in own if is_due(name, each)])}
    across, taking_part = [each for each in run_plan.protocols if each.specification.across_nodes], []
    if across:
        states = Fleet(run_plan.target).states()
        # A node is tested with all the others, unless the user named the nodes for this test alone.
        offered = names if not own else [name for name in members.hosts if not view.retired(name)]
        taking_part = [n for n in offered if (s := states.get(members.hosts[n])) and not s.unavailable]
        across = [each for each in across if any(is_due(n, each) for n in {*names} & {*taking_part})]
        if across and len(taking_part) < 2:
            if not nodes:
                raise InputError(f"{across[0].specification.id} needs two nodes that are up. Name more.")
            workspace.progress.warn(f"Not run, for lack of a second node: {across[0].specification.id}.")
            across = []
    return FleetRunPlan(members, run_plan, nodes, across, taking_part)


def record_starts(
    transaction: Transaction, actor: Actor, planned: FleetRunPlan, batch: Batch, public: str
) -> tuple[list[CollectorUnit], CollectorUnit | None, Run]:
    hosts, starts = planned.members.hosts, list[Run]()
    number = formal_run.next_number(transaction.view)

    def unit(
        place: int, target: str, protocols: Sequence[ApprovedProtocol], nodes: Sequence[str] = ()
    ) -> CollectorUnit:
        tasks = []
        for approved in protocols:
            fields = {"spool": batch.unit(place), "collector": public, "nodes": tuple(nodes)}
            run_plan = planned.run_plan
            starts.append(
                formal_run.begin(
                    transaction, actor, run_plan, approved, target, number + len(starts), **fields
                )
            )
            tasks.append(
                CollectorTask(starts[-1].entry.hash, approved.specification, approved.paths, approved.folder)
            )
        return CollectorUnit(batch.unit(place), {name: hosts[name] for name in nodes or [target]}, tasks)

    units = [unit(place, *each) for place, each in enumerate(planned.nodes.items(), 1)]
    across = unit(0, planned.members.fleet, planned.across, planned.taking_part) if planned.across else None
    return units, across, starts[-1]


def start(workspace: Workspace, actor: Actor, planned: FleetRunPlan) -> Batch:
    pseudonymiser, (key, public), run_plan = (
        planned.members.pseudonymiser(workspace),
        new_key(),
        planned.run_plan,
    )
    with workspace.locked():
        batch, lock = Batch.create(workspace)
    try:
        workspace.progress.stage("Recording the start")
        with signed_transaction(workspace, actor) as transaction:
            units, across, last = record_starts(transaction, actor, planned, batch, public)
            abort_lost(workspace, transaction, actor, unended(transaction.view, batch))
        work = CollectorWork(
            batch,
            key,
            run_plan.target,
            run_plan.in_force,
            pseudonymiser,
            formal_run.publish(workspace, last),
            units,
            across,
        )
        with (batch.folder / "log").open("wb") as log:
            collector = subprocess.Popen(
                [sys.executable, "-P", "-c", _COLLECT, str(PACKAGE.parent)],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                pass_fds=[lock],
                start_new_session=True,
            )
        assert collector.stdin
        with suppress(BrokenPipeError), collector.stdin:  # collecting says what became of it
            pickle.dump(work, collector.stdin)
    finally:
        os.close(lock)
    return batch
