"""Is a target what was qualified, right now or at an earlier time? Needs no key and records nothing."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from validation.change import timeline
from validation.change.release import Release, changes_in, rules_in
from validation.model.errors import UnreachableError
from validation.model.facts import Change
from validation.model.results import Verdict
from validation.model.system import Target
from validation.records.state import View, summary_id
from validation.workflow.detecting import differences, observe_present
from validation.workflow.pending import open_items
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


def worst(states: list[State]) -> State:
    return max(states, key=get_args(State).index)


def verdict_of(state: State) -> Verdict:
    if state in ("changed", "blocked", "overdue", "retired"):
        return Verdict.FAIL
    return Verdict.PASS if state == "qualified" else Verdict.INCONCLUSIVE


@dataclass(frozen=True)
class Status:
    target: str
    state: State
    message: str
    changes: list[Change] = field(default_factory=list)
    summary: str | None = None  # the release that it is compared with
    periods: list[timeline.Period] = field(default_factory=list)


def status(workspace: Workspace, name: str, target: Target) -> Status:
    records = workspace.records()
    view, release = records.view, Release.of(records, name)
    if retirement := view.retired(name):
        return Status(name, "retired", f"{view.label(retirement)} retired it.")
    if release is None:
        newest = view.document(summary_id(name))
        if newest and newest.event.released and newest in open_items(view):
            return Status(
                name, "awaiting_signature", f"{view.label(newest)} is not approved yet: `qualify pending`."
            )
        return Status(name, "not_qualified", "No release has been approved.")
    label, change = release.label, view.open_change(name)
    try:
        found = differences(workspace, release, observe_present(workspace, release, target))
    except UnreachableError as cause:
        return Status(name, "unreachable", str(cause), summary=label)
    assessed = change and changes_in(records, change.node) == found
    if (found or change) and not assessed:
        return Status(name, "changed", f"It differs from {label}. See `qualify impact`.", found, label)
    if why := _blocked(view, release):
        return Status(name, "blocked", why, found, label)
    if change:
        message = f"{view.label(change)} is open. To go on: qualify requalify"
        return Status(name, "in_requalification", message, found, label)
    if lapsed := timeline.overdue(release, rules_in(records).schedule):
        return Status(
            name, "overdue", " ".join([f"It is what {label} qualified.", *lapsed.values()]), summary=label
        )
    caveats = [" It was accepted with a deviation."] * (release.summary.event.outcome != "pass")
    caveats += [" It was not independently approved."] * any(
        not signature.event.independent for signature in view.signatures(release.summary)
    )
    caveats += [" These records are a demonstration."] * bool(
        view.state.founding and view.state.founding.demonstration
    )
    return Status(name, "qualified", f"It is what {label} qualified.{''.join(caveats)}", summary=label)


def _blocked(view: View, release: Release) -> str | None:
    target, summary = release.target, release.summary
    if runs := view.open_deviations(target):
        return f"Open: {', '.join(map(view.deviation_label, runs))}. See `qualify deviation`."
    if view.open_change(target):
        return None
    for run in view.deviating(target):
        deviation = view.deviation(run)
        if deviation and not deviation.event.retests and not run.node.within(summary.node.past):
            return (
                f"{view.label(deviation)} accepts a result that {release.label} did not. A new summary must."
            )
    for name in release.tested:
        last = view.last_run(name, target)
        if last and not last.endings:
            return f"{view.label(last)} is unfinished. Wait for it, or repeat it: `qualify run`."
    newer = view.approved(summary.event.id)
    if newer and newer is not summary:
        return f"{view.label(newer)} is approved with the outcome {newer.event.outcome}."
    return None


def status_at(workspace: Workspace, name: str, target: Target, start: str, end: str) -> Status:
    """The worst state from `start` to `end`. For the time since the last check, the target is asked."""
    records = workspace.records()

    def within(matches_now: bool) -> list[timeline.Period]:
        periods = timeline.periods(records, name, matches_now=matches_now)
        return [period for period in periods if period.start < end and start < period.end]

    found = within(False)
    if found[-1].state == "unknown" and found[-1].end == timeline.FOR_EVER:
        now = status(workspace, name, target)
        found = within(now.state in ("qualified", "overdue"))
    state = worst([period.state for period in found])
    if len(found) > 1 and state == "retired":
        state = "unknown"
    why = next((period.why for period in found if period.state == state), found[0].why)
    return Status(name, state, why + " The state changed within that time." * (len(found) > 1), periods=found)
