"""Records a fleet's runs as started, and hands them to a collector."""

import os
import pickle
import subprocess
import sys
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from validation.model.errors import InputError, WaitingError
from validation.model.shipped import PACKAGE
from validation.records.rules.fleet import latest_runs
from validation.records.state import Run, View
from validation.records.writing import Actor, Transaction
from validation.target.fleet import Fleet
from validation.workflow import running
from validation.workflow.acting import acting
from validation.workflow.fleet.batch import Batch, new_key
from validation.workflow.fleet.collecting import unended
from validation.workflow.fleet.collector import Task, Unit, Work
from validation.workflow.fleet.members import Members
from validation.workflow.running import Approved, Order
from validation.workflow.spool import abort_lost
from validation.workflow.workspace import Workspace

# This very copy of the tool, whatever the current folder holds.
_COLLECT = (
    "import sys; sys.path.insert(0, sys.argv[1]); "
    "from validation.workflow.fleet.collector import main; del sys.path[0]; main()"
)


@dataclass(frozen=True)
class Plan:
    members: Members
    order: Order
    nodes: dict[str, list[Approved]]
    across: list[Approved]
    taking_part: list[str]

    def __bool__(self) -> bool:
        return bool(self.nodes or self.across)


def _lacks(view: View, name: str, approved: Approved) -> bool:
    return latest_runs(view, name, [approved.document]) == [None]


def plan(
    workspace: Workspace,
    members: Members,
    protocols: Sequence[str] = (),
    python: str | None = None,
    device: str | None = None,
    again: Mapping[str, Collection[str] | None] | None = None,
) -> Plan:
    """The runs that the nodes lack, and those to be made `again`: by node, some protocols or all (None).

    By default, nodes that the user named run everything again.
    """
    order, view = (
        running.prepare(workspace, protocols, members.fleet, python, device),
        workspace.records().view,
    )
    for batch in Batch.all(workspace):
        if any(run.event.target.partition("/")[0] == members.fleet for run in unended(view, batch)):
            raise WaitingError(f"A run of {members.fleet} is still to be collected: `qualify collect`.")
    again = dict.fromkeys(members.chosen or ()) if again is None else again
    names = [name for name in members.names if not view.retired(name)]

    def is_due(name: str, approved: Approved) -> bool:
        asked = name in again and ((some := again[name]) is None or approved.specification.id in some)
        return asked or _lacks(view, name, approved)

    own = [each for each in order.protocols if not each.specification.across_nodes]
    nodes = {name: due for name in names if (due := [each for each in own if is_due(name, each)])}
    across, taking_part = [each for each in order.protocols if each.specification.across_nodes], []
    if across:
        states = Fleet(order.target).states()
        # A node is tested with all the others, unless the user named the nodes for this test alone.
        offered = names if not own else [name for name in members.hosts if not view.retired(name)]
        taking_part = [n for n in offered if (s := states.get(members.hosts[n])) and not s.unavailable]
        across = [each for each in across if any(is_due(n, each) for n in {*names} & {*taking_part})]
        if across and len(taking_part) < 2:
            if not nodes:
                raise InputError(f"{across[0].specification.id} needs two nodes that are up. Name more.")
            workspace.progress.warn(f"Not run, for lack of a second node: {across[0].specification.id}.")
            across = []
    return Plan(members, order, nodes, across, taking_part)


def record_starts(
    transaction: Transaction, actor: Actor, planned: Plan, batch: Batch, public: str
) -> tuple[list[Unit], Unit | None, Run]:
    hosts, starts = planned.members.hosts, list[Run]()
    number = running.next_number(transaction.view)

    def unit(place: int, target: str, protocols: Sequence[Approved], nodes: Sequence[str] = ()) -> Unit:
        tasks = []
        for approved in protocols:
            fields = {"spool": batch.unit(place), "collector": public, "nodes": tuple(nodes)}
            order = planned.order
            starts.append(
                running.begin(transaction, actor, order, approved, target, number + len(starts), **fields)
            )
            tasks.append(Task(starts[-1].node.hash, approved.specification, approved.paths, approved.folder))
        return Unit(batch.unit(place), {name: hosts[name] for name in nodes or [target]}, tasks)

    units = [unit(place, *each) for place, each in enumerate(planned.nodes.items(), 1)]
    across = unit(0, planned.members.fleet, planned.across, planned.taking_part) if planned.across else None
    return units, across, starts[-1]


def start(workspace: Workspace, actor: Actor, planned: Plan) -> Batch:
    mask, (key, public), order = planned.members.mask(workspace), new_key(), planned.order
    with workspace.locked():
        batch, lock = Batch.create(workspace)
    try:
        workspace.progress.stage("Recording the start")
        with acting(workspace, actor) as transaction:
            units, across, last = record_starts(transaction, actor, planned, batch, public)
            abort_lost(workspace, transaction, actor, unended(transaction.view, batch))
        work = Work(
            batch, key, order.target, order.in_force, mask, running.publish(workspace, last), units, across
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
