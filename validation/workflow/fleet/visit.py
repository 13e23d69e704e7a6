"""What formal and dry runs share on a fleet: finding the nodes that answer, and what each is like."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from validation.schema.base import digest_of
from validation.schema.facts import configuration
from validation.schema.progress import Progress
from validation.schema.protocol import FrozenProtocol
from validation.schema.system import Target
from validation.target.session import Session
from validation.workflow.targets.observe import observe_inventory
from validation.workflow.workspace.pseudonyms import Pseudonymiser


@dataclass(frozen=True)
class Peers:
    targets: dict[str, Target]  # each pinned to the container image that was seen
    configurations: dict[str, str]

    @property
    def by_node(self) -> dict[str, Target]:
        return {name.rpartition("/")[2]: target for name, target in self.targets.items()}


def answering(
    targets: Mapping[str, Target], in_force: Sequence[FrozenProtocol], pseudonymiser: Pseudonymiser
) -> Peers:
    def ask(target: Target) -> tuple[Target, str | None]:
        session = Session(target)
        inventory, connection_error = observe_inventory(session, in_force, pseudonymiser.anew(), Progress())
        return session.target, None if connection_error else digest_of(configuration(inventory.facts))

    with ThreadPoolExecutor(next(iter(targets.values())).parallel) as pool:
        answers = dict(zip(targets, pool.map(ask, targets.values()), strict=True))
    return Peers(
        {name: target for name, (target, digest) in answers.items() if digest},
        {name: digest for name, (_, digest) in answers.items() if digest},
    )
