"""The measuring of one protocol in a formal run."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from validation.change.assessment import Decision
from validation.model.facts import Change, Inventory, changes
from validation.model.progress import Progress
from validation.model.protocol import Specification
from validation.model.results import Observation
from validation.suite.carrying import by_test, only
from validation.suite.judging import Observations, judge
from validation.target.session import Session
from validation.workflow.observing import look, observe
from validation.workflow.privacy import Mask
from validation.workflow.spool import Spool, Spooled

INVENTORY = "the inventory"  # moved, if it could not be read again


@dataclass(frozen=True)
class Execution:
    first: Session  # the one that took the inventory
    in_force: list[Specification]
    inventory: Inventory
    spool: Spool
    mask: Mask
    progress: Progress

    def measure(
        self,
        run: str,
        session: Session,
        specification: Specification,
        carriable: Mapping[str, Decision],
        baselines: Mapping[str, Observations],
    ) -> tuple[Observations, tuple[str, ...]]:
        """What was seen, and the tests that are carried forward instead."""
        devices = session.target.device

        def keep(step: str, observation: Observation) -> None:
            self.spool.add(Spooled(run=run, step=step, observation=observation))

        def steps(tests: Collection[str]) -> dict[str, Observation]:
            part = only(specification, tests)
            return observe(session, part, self.inventory, devices, self.mask, self.progress, keep).steps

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
        after, lost = look(self.first, self.in_force, self.mask, self.progress)
        if lost:
            return (Change(fact=INVENTORY, before="readable", after=None, note="now unreadable"),)
        return tuple(changes(self.inventory.facts, after.facts))
