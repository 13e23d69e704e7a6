"""Where each target stands and what awaits a signature, from the records alone."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from validation.change import timeline
from validation.ledger.records import Records
from validation.ledger.state import Person, SignableItem, View
from validation.schema.errors import QualifyError
from validation.schema.system import System, fleet_of
from validation.target.nodes import node_name
from validation.verifier.releases.release import Release, rules_in
from validation.workflow.operation.status import State, TargetStatus, recorded_status, worst
from validation.workflow.signing.pending import open_items, pending_for
from validation.workflow.workspace.record_store import ReadOnlyStore


@dataclass(frozen=True)
class TargetOverview:
    status: TargetStatus
    overdue: list[str]


@dataclass(frozen=True)
class FleetOverview:
    name: str
    nodes: list[TargetOverview]  # the worst first

    @property
    def states(self) -> dict[State, int]:
        return Counter(node.status.state for node in self.nodes)

    @property
    def oldest_check(self) -> str | None:
        return min(filter(None, (node.status.checked for node in self.nodes)), default=None)


def standing(records: Records, target: str) -> TargetOverview:
    try:
        status, release = recorded_status(records, target), Release.of(records, target)
        lapsed = {}
        if release and status.state != "retired":
            lapsed = timeline.overdue(release, rules_in(records).schedule)
    except QualifyError as cause:  # one target's missing evidence must not hide the others
        return TargetOverview(TargetStatus(target, "unknown", str(cause)), [])
    return TargetOverview(status, list(lapsed.values()))


def target_names(view: View, system: System | None) -> list[str]:
    """Those that have run, and those that `system.yaml` only names."""
    names = view.targets()
    for name, target in system.targets.items() if system else ():
        hosts = target.hosts or (target.slurm.nodes if target.slurm else ())
        if not target.is_fleet:
            names.append(name)
        elif not (system and system.privacy and system.privacy.pseudonyms):
            names += [f"{name}/{node_name(host)}" for host in hosts]
    return sorted(set(names))


def _unverified(records: Records, target: str) -> TargetOverview:
    return TargetOverview(
        TargetStatus(target, "unknown", "The records do not verify, so they establish no state."), []
    )


def overview(
    records: Records, names: Iterable[str], *, verified: bool
) -> tuple[list[TargetOverview], list[FleetOverview]]:
    grouped: dict[str | None, dict[State, list[TargetOverview]]] = {}
    single = []
    for found in ((standing if verified else _unverified)(records, name) for name in names):
        if fleet := fleet_of(found.status.target):
            grouped.setdefault(fleet, {}).setdefault(found.status.state, []).append(found)
        else:
            single.append(found)
    fleets = []
    for fleet, states in grouped.items():
        nodes: list[TargetOverview] = []
        while states:
            nodes += states.pop(worst(list(states)))
        fleets.append(FleetOverview(str(fleet), nodes))
    return single, fleets


def awaiting_of(records: Records, person: Person | None) -> tuple[list[SignableItem], list[SignableItem]]:
    """What this person can sign now, in the order of signing, and what else is open."""
    view = records.view
    tasks = pending_for(ReadOnlyStore(records), person, alone=True) if person else []
    own = [view.state.items[task.subject] for task in tasks if isinstance(task.subject, str)]
    return own, [item for item in open_items(view) if item not in own]
