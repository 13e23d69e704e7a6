"""The process that measures a fleet. It outlives the command that started it, and can sign nothing."""

import os
import pickle
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from validation.schema.encoding import stated, stating
from validation.schema.errors import QualifyError
from validation.schema.facts import Change
from validation.schema.progress import Asides, Progress
from validation.schema.protocol import FrozenProtocol
from validation.schema.results import Observations, Reason
from validation.schema.system import Target
from validation.target import launch
from validation.target.fleet import Fleet, Group, Lost, Queue
from validation.target.nodes import OnNode
from validation.target.session import Session
from validation.workflow.fleet.batch import Batch
from validation.workflow.fleet.visit import Peers, answering
from validation.workflow.records.spool import Spool, SpooledEnd, SpoolLine
from validation.workflow.runs.execution import INVENTORY, Execution
from validation.workflow.targets.observe import observe_inventory
from validation.workflow.workspace.pseudonyms import Pseudonymiser


@dataclass(frozen=True)
class CollectorTask:
    run: str
    specification: FrozenProtocol
    paths: dict[str, Path]
    folder: Path


@dataclass(frozen=True)
class CollectorUnit:
    name: str
    hosts: dict[str, str]  # by target
    tasks: list[CollectorTask]


@dataclass(frozen=True)
class CollectorWork:
    batch: Batch
    key: bytes
    target: Target
    in_force: list[FrozenProtocol]
    pseudonymiser: Pseudonymiser
    published: bool | None
    nodes: list[CollectorUnit]
    across: CollectorUnit | None
    encoding: str | None = field(default_factory=stated)


class _Collector:
    def __init__(self, work: CollectorWork) -> None:
        self.work, self.fleet, self.told = work, Fleet(work.target), ""

    def collect(self) -> None:
        work = self.work
        with self.fleet.tidy():
            self._round({tuple(unit.hosts.values()): unit for unit in work.nodes}, "")
            if work.across:
                states = self.fleet.states()
                hosts = [h for h in work.across.hosts.values() if h in states and not states[h].unavailable]
                self._round({tuple(hosts or work.across.hosts.values()): work.across}, "Across the nodes: ")

    def _round(self, units: dict[Group, CollectorUnit], lead: str) -> None:
        work, slurm = self.work, self.work.target.slurm

        def report(queue: Queue) -> None:
            if work.batch.noted("cancel"):
                raise KeyboardInterrupt
            if self.told != (text := f"{lead}{queue}"):
                work.batch.note("queue", text)
                self.told = text

        def measure(targets: list[OnNode]) -> Lost | None:
            return self._measure(units[tuple(target.host for target in targets)], targets)

        for group, lost in self.fleet.each([*units], measure, report, slurm.wait_s if slurm else None):
            unit = units[group]
            if lost:
                line = SpoolLine(
                    published=work.published, job=lost.job, lost=work.pseudonymiser.text(lost.why)
                )
                work.batch.spool(unit.name).add(line)
            work.batch.seal(unit.name, work.key)

    def _measure(self, unit: CollectorUnit, targets: Sequence[OnNode]) -> Lost | None:
        work, job, pseudonymiser, spool = (
            self.work,
            targets[0].job,
            self.work.pseudonymiser.anew(),
            self.work.batch.spool(unit.name),
        )
        spool.add(SpoolLine(published=work.published, job=job))
        spool.begin(unit.tasks[0].run)  # with the inventory
        first, peers = Session(targets[0]), None
        if unit is work.across:
            names = {host: name for name, host in unit.hosts.items()}
            peers = answering(
                {names[target.host]: target for target in targets}, work.in_force, pseudonymiser
            )
            if len(peers.targets) < 2:
                return Lost(self.fleet.ended(job) or "Fewer than two nodes answered.", job)
            first = Session(next(iter(peers.targets.values())))
            spool.add(SpoolLine(members=peers.configurations))
        inventory, lost = observe_inventory(first, work.in_force, pseudonymiser, Progress())
        if lost:
            return Lost(self.fleet.ended(job) or lost.message, job)
        spool.add(SpoolLine(inventory=inventory))
        execution = Execution(first, work.in_force, inventory, spool, pseudonymiser, Progress())
        for task in unit.tasks:
            if task is not unit.tasks[0]:
                spool.begin(task.run)
            if why := self._run(task, execution, spool, peers, job):
                return Lost(why, job)
        return None

    def _run(
        self, task: CollectorTask, execution: Execution, spool: Spool, peers: Peers | None, job: str
    ) -> str | None:
        first, specification = execution.first, task.specification
        session = Session(first.target, specification.inputs, task.paths, task.folder, first.printed)
        session.peers = peers.by_node if peers else {}
        execution = replace(
            execution, progress=Asides(lambda text: session.note(f"{text}\n"))
        )  # no terminal here
        observed, _ = execution.measure(task.run, session, specification, {}, {})
        moved = [*observed.moved]
        if peers:
            after = answering(peers.targets, self.work.in_force, execution.pseudonymiser).configurations
            if gone := [name for name in peers.targets if name not in after]:
                return self.fleet.ended(job) or f"{gone[0]} was lost."
            moved += [
                Change(fact=n, before=d, after=after[n])
                for n, d in peers.configurations.items()
                if d != after[n]
            ]
        if why := self._loss(observed, job):
            return why
        finished = SpooledEnd(
            moved=tuple(moved),
            used=execution.pseudonymiser.usage(session.used),
            printed=execution.pseudonymiser.text(session.printed),
        )
        spool.add(SpoolLine(run=task.run, finished=finished))
        return None

    def _loss(self, observed: Observations, job: str) -> str | None:
        """Whether the node went away, as against a test that crashed on it."""
        failed = [seen for seen in observed.steps.values() if seen.failure]
        if (failed or observed.moved) and (why := self.fleet.ended(job)):
            return why
        if gone := [seen.message for seen in failed if seen.failure == Reason.UNREACHABLE]:
            return f"The node was lost. {gone[0]}"
        return (
            "The node was lost before the run's end."
            if any(c.fact == INVENTORY for c in observed.moved)
            else None
        )


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    work: CollectorWork = pickle.load(sys.stdin.buffer)  # from the command that started this, over a pipe
    launch.payload()  # now, before the tool can be upgraded under it
    try:
        with suppress(KeyboardInterrupt), stating(work.encoding, None):
            _Collector(work).collect()
    except (QualifyError, OSError) as cause:
        work.batch.note("error", work.pseudonymiser.text(str(cause)))
    os._exit(0)  # closes the agents' pipes, which ends them
