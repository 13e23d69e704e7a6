"""Is a target what was qualified, right now or at an earlier time? Needs no key and records nothing."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

from validation.change import timeline
from validation.ledger.events import Noticed
from validation.ledger.records import Records
from validation.ledger.rules.signatures import closed
from validation.ledger.state import View, summary_id
from validation.schema.errors import UnreachableError
from validation.schema.facts import Change
from validation.schema.results import Verdict
from validation.schema.system import Target, fleet_of
from validation.verifier.releases import gate
from validation.verifier.releases.release import Release, changes_in, rules_in
from validation.workflow.runs.dry_run import failed_dry_runs
from validation.workflow.signing.pending import refusal
from validation.workflow.targets.current_configuration import (
    differences,
    observe_configuration,
    spot_check_is_off,
    unrecorded_names,
)
from validation.workflow.targets.spot_check import SpotCheck
from validation.workflow.workspace import Workspace

# From best to worst.
State = Literal[
    "qualified",
    "retired",
    "overdue",
    "unknown",
    "awaiting_signature",
    "not_qualified",
    "unreachable",
    "in_requalification",
    "blocked",
    "changed",
]
PRODUCTION_FINDINGS: dict[str, str] = {
    Verdict.PASS: "no drift",
    Verdict.FAIL: "it had drifted",
    Verdict.INCONCLUSIVE: "too few samples to rule a drift out",
}


def worst(states: list[State]) -> State:
    return max(states, key=get_args(State).index)


def verdict_of(state: State) -> Verdict:
    if state in ("changed", "blocked", "overdue", "retired"):
        return Verdict.FAIL
    return Verdict.PASS if state == "qualified" else Verdict.INCONCLUSIVE


@dataclass(frozen=True)
class TargetStatus:
    target: str
    state: State
    message: str
    changes: list[Change] = field(default_factory=list)
    summary: str | None = None  # the release that it is compared with
    periods: list[timeline.Period] = field(default_factory=list)
    checked: str | None = None  # for a state from the records alone: when the target was last seen
    busy: bool = False  # a node that is unreachable only because its job did not start in time


def status(workspace: Workspace, name: str, target: Target) -> TargetStatus:
    spots: list[SpotCheck] = []

    def look(release: Release) -> list[Change]:
        present = observe_configuration(workspace, release, target)
        changes = differences(workspace, release, present)
        for line in unrecorded_names(workspace, release, present, changes):
            workspace.progress.aside(line)
        spots.extend(spot for spot in present.spots if spot.failure or not changes)
        return changes

    changes = status_by(workspace.records(), name, look, workspace.unsealed().values())
    return replace(changes, message=" ".join([changes.message, *(spot.sentence for spot in spots)]))


def recorded_status(records: Records, name: str) -> TargetStatus:
    """As of the last check that was recorded. The target is not asked."""
    release = Release.of(records, name)
    checks = release.checks("matched", "unreachable") if release else []
    seen = [*checks, *release.overlooked, *release.departures()] if release else []
    last = max(seen, key=lambda entry: entry.index, default=None)

    def look(release: Release) -> list[Change]:
        if last and last in release.checks("unreachable"):
            raise UnreachableError(f"It gave no answer at {last.time}.")
        changes = release.overlooked.get(last) or changes_in(records, last) if last else []
        in_force = {f"protocol.{d.event.id}": d.event.source for d in records.view.protocols(name)}
        tested = {f"protocol.{key}": each.run.protocol.event.source for key, each in release.tested.items()}
        return changes or [
            Change(fact=fact, before=tested.get(fact), after=in_force.get(fact))
            for fact in sorted(tested | in_force)
            if tested.get(fact) != in_force.get(fact)
        ]

    checked = last.time if last else release.last_run.time if release else None
    return replace(status_by(records, name, look), checked=checked)


def caveats(release: Release, unsealed: Iterable[Noticed] = ()) -> list[str]:
    """What every answer about a released target must say."""
    notes = (
        ["The spot check is switched off for it, so no output was compared."]
        if spot_check_is_off(release)
        else []
    )
    if unseen := sorted({why for each in release.tested.values() for why in each.usage.unseen}):
        notes.append(f"Not all that its tests read was seen, since {' and '.join(unseen)}.")
    view = release.records.view
    for check in view.production_checks(release.target)[-1:]:
        if ending := view.ending(check):
            outcome = f"{PRODUCTION_FINDINGS.get(ending.event.outcome, 'no finding')} ({view.label(check)})"
            notes.append(f"Production was last checked at {ending.entry.time}: {outcome}.")
            notes += ending.event.notices
    for name, notice in failed_dry_runs(release, unsealed).items():
        notes.append(f"A dry run of {name} failed at {notice.time} ({notice.detail}): `qualify run {name}`.")
    return notes


def status_by(
    records: Records, name: str, look: Callable[[Release], list[Change]], unsealed: Iterable[Noticed] = ()
) -> TargetStatus:
    """`look` says how the target differs from its release, or raises UnreachableError."""
    current, release = _status_by(records, name, look), Release.of(records, name)
    said = caveats(release, unsealed) if release and current.state != "retired" else []
    separator = " " if current.message.endswith(".") else "\n"  # it may end in a command to copy
    return replace(
        current, message=f"{current.message}{separator}{' '.join(said)}" if said else current.message
    )


def _status_by(records: Records, name: str, look: Callable[[Release], list[Change]]) -> TargetStatus:
    view, release = records.view, Release.of(records, name)
    if retirement := view.retired(name):
        return TargetStatus(name, "retired", f"{view.label(retirement)} retired it.")
    if release is None:
        newest = view.latest(view.state.fleets.get(name, ())) or view.document(summary_id(name))
        if newest and newest.event.released and not closed(view, newest):
            if not fleet_of(name) and (why := refusal(records, newest)):
                return TargetStatus(name, "not_qualified", f"{view.label(newest)} cannot be approved. {why}")
            return TargetStatus(
                name, "awaiting_signature", f"{view.label(newest)} is not approved yet: `qualify pending`."
            )
        return TargetStatus(name, "not_qualified", f"No release has been approved.{_last_loss(view, name)}")
    label, change = release.label, view.open_change(name)
    try:
        changes = look(release)
    except UnreachableError as cause:
        return TargetStatus(name, "unreachable", str(cause), summary=label)
    assessed = change and changes_in(records, change.entry) == changes
    if (changes or change) and not assessed:
        return TargetStatus(
            name,
            "changed",
            f"It differs from {label}. See `qualify {'requalify' if fleet_of(name) else 'impact'}`.",
            changes,
            label,
        )
    objections = gate.release_blockers(release)
    if blocker := next((each for each in objections if each.state != "unseen"), None):
        assert blocker.state != "unseen"
        return TargetStatus(name, blocker.state, str(blocker), changes, label)
    if lapsed := timeline.overdue(release, rules_in(records).schedule):
        return TargetStatus(
            name, "overdue", " ".join([f"It is what {label} qualified.", *lapsed.values()]), summary=label
        )
    remarks = (
        [" It was accepted with a deviation."]
        if (any(run.endings[-1].event.outcome != "pass" for run in release.runs))
        else []
    )
    if objections:
        remarks.append(" Its verdicts were not all recomputed, since evidence is held elsewhere.")
    if any(not signature.event.independent for signature in view.signatures(release.summary)):
        remarks.append(" It was not independently approved.")
    if view.state.founding and view.state.founding.demonstration:
        remarks.append(" These records are a demonstration.")
    return TargetStatus(name, "qualified", f"It is what {label} qualified.{''.join(remarks)}", summary=label)


def _last_loss(view: View, target: str) -> str:
    for protocol in view.protocols(target):
        run = view.last_run(protocol.event.id, target)
        if run and (ending := view.ending(run)) and ending.event.outcome != "pass":
            return f" {view.label(run)}: {ending.event.outcome}. {' '.join(ending.event.notices)}".rstrip()
    return ""


def status_at(
    records: Records, name: str, start: str, end: str, ask: Callable[[str], TargetStatus]
) -> TargetStatus:
    """The worst state from `start` to `end`. For the time since the last check, the target is asked."""

    def within(matches_now: bool) -> list[timeline.Period]:
        periods = timeline.periods(records, name, matches_now=matches_now, asked=(start, end))
        return [period for period in periods if period.start < end and start < period.end]

    spans = within(False)
    if spans[-1].state == "unknown" and spans[-1].end == timeline.FOR_EVER:
        spans = within(ask(name).state in ("qualified", "overdue"))
    state = worst([period.state for period in spans])
    if len(spans) > 1 and state == "retired":
        state = "unknown"
    why = next((period.why for period in spans if period.state == state), spans[0].why)
    if len(spans) > 1:
        why += " The state changed within that time."
    release = Release.of(records, name)
    if release and spot_check_is_off(release):
        why += " The spot check is now switched off for it."
    return TargetStatus(name, state, why, periods=spans)
