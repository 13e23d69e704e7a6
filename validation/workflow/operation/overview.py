"""Where each target stands and what awaits a signature, from the records alone."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from validation.change import timeline
from validation.ledger.records import Records
from validation.ledger.state import Document, Person, SignableItem
from validation.schema.errors import QualifyError
from validation.schema.system import applies_to, fleet_of
from validation.verifier.releases.release import Release, rules_in
from validation.workflow.operation.next_step import next_action
from validation.workflow.operation.status import State, TargetStatus, recorded_status, worst
from validation.workflow.signing.pending import open_items, pending_for
from validation.workflow.signing.rejections import NextAction, unanswered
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


def target_overview(records: Records, target: str) -> TargetOverview:
    try:
        status, release = recorded_status(records, target), Release.of(records, target)
        lapsed = {}
        if release and status.state != "retired":
            lapsed = timeline.overdue(release, rules_in(records).schedule)
    except QualifyError as cause:  # one target's missing evidence must not hide the others
        return TargetOverview(TargetStatus(target, "unknown", str(cause)), [])
    return TargetOverview(status, list(lapsed.values()))


def next_actions(records: Records, targets: Sequence[TargetOverview]) -> dict[str, NextAction]:
    """By target. One that waits for the answer to a rejection has that for its next action."""
    view, actions = records.view, {}
    rejected = [each.item for each in unanswered(view) if not each.next.optional]
    for status in (each.status for each in targets if each.status.state not in ("qualified", "retired")):
        if any(isinstance(d, Document) and applies_to(d.event.targets, status.target) for d in rejected):
            continue
        with suppress(QualifyError):  # its state says what is wrong
            if action := next_action(records, status.target, name_it=len(targets) > 1):
                actions[status.target] = action
    return actions


def _unverified(target: str) -> TargetOverview:
    return TargetOverview(
        TargetStatus(target, "unknown", "The records do not verify, so they establish no state."), []
    )


def overview(
    records: Records, names: Iterable[str], *, verified: bool
) -> tuple[list[TargetOverview], list[FleetOverview]]:
    grouped: dict[str | None, dict[State, list[TargetOverview]]] = {}
    single = []
    for name in names:
        target = target_overview(records, name) if verified else _unverified(name)
        if fleet := fleet_of(name):
            grouped.setdefault(fleet, {}).setdefault(target.status.state, []).append(target)
        else:
            single.append(target)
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
