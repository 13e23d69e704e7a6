"""The measuring of one protocol in a formal run."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from validation.judging.carry_forward import by_test, only
from validation.judging.verdicts import judge
from validation.schema.assessment import ScopeDecision
from validation.schema.facts import Change, Inventory, changes
from validation.schema.progress import Progress
from validation.schema.protocol import FrozenProtocol
from validation.schema.results import Observation, Observations
from validation.target.session import Session
from validation.workflow.records.spool import Spool, SpoolLine
from validation.workflow.targets.observe import observe, observe_inventory
from validation.workflow.workspace.pseudonyms import Pseudonymiser

INVENTORY = "the inventory"  # moved, if it could not be read again


@dataclass(frozen=True)
class Execution:
    first: Session  # the one that took the inventory
    in_force: list[FrozenProtocol]
    inventory: Inventory
    spool: Spool
    pseudonymiser: Pseudonymiser
    progress: Progress

    def measure(
        self,
        run: str,
        session: Session,
        specification: FrozenProtocol,
        carriable: Mapping[str, ScopeDecision],
        baselines: Mapping[str, Observations],
    ) -> tuple[Observations, tuple[str, ...]]:
        """What was seen, and the tests that are carried forward instead."""
        devices = session.target.device

        def keep(step: str, observation: Observation) -> None:
            self.spool.add(SpoolLine(run=run, step=step, observation=observation))

        def steps(tests: Collection[str]) -> dict[str, Observation]:
            part = only(specification, tests)
            return observe(
                session, part, self.inventory, devices, self.pseudonymiser, self.progress, keep
            ).steps

        certain = by_test(specification).keys() - carriable.keys()
        seen, carried = steps(certain), dict(carriable)
        if probed := [test for test in carriable.values() if test.action == "probe"]:
            so_far = judge(
                only(specification, certain), devices, self.inventory, Observations(steps=seen), baselines
            )
            due = [test.id for test in probed if not all(probe.suffices(so_far) for probe in test.probes)]
            # A step that a probe shares keeps its first observation: the second must not hide it.
            seen = steps(due) | seen
            carried = {name: test for name, test in carried.items() if name not in due}
        moved = self._moved() if session.used else ()
        return Observations(steps=seen, moved=moved), () if moved else tuple(carried)

    def _moved(self) -> tuple[Change, ...]:
        after, connection_error = observe_inventory(
            self.first, self.in_force, self.pseudonymiser, self.progress
        )
        if connection_error:
            return (Change(fact=INVENTORY, before="readable", after=None, note="now unreadable"),)
        return tuple(changes(self.inventory.facts, after.facts))
