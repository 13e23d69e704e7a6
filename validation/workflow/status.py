"""Is a target, right now, what was qualified? Needs no key and records nothing."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from validation.agent.context import path_digest
from validation.model.facts import Change, Inventory, changes
from validation.model.protocol import Specification
from validation.model.system import Target
from validation.records.rules.work import summary_id
from validation.records.state import Document, View
from validation.target.session import Session
from validation.workflow.observing import look
from validation.workflow.pending import open_items
from validation.workflow.privacy import Mask
from validation.workflow.workspace import Workspace

State = Literal["qualified", "awaiting_signature", "not_qualified", "unreachable", "blocked", "changed"]


@dataclass(frozen=True)
class Status:
    target: str
    state: State
    message: str
    changes: list[Change] = field(default_factory=list)
    summary: str | None = None  # the approved summary that it is compared with


def status(workspace: Workspace, name: str, target: Target) -> Status:
    records = workspace.records()
    view = records.view
    summaries = reversed(view.state.documents.get(summary_id(name), ()))
    release = next((s for s in summaries if s.event.outcome == "pass" and view.approval(s)), None)
    if release is None:
        newest = view.document(summary_id(name))
        if newest and newest.event.outcome == "pass" and newest in open_items(view):
            return Status(
                name, "awaiting_signature", f"{view.label(newest)} is not approved yet: `qualify pending`."
            )
        return Status(name, "not_qualified", "No summary with a pass has been approved.")
    label, runs = view.label(release), [view.run_of(report) for report in view.basis(release)]
    specifications = [records.parsed(run.protocol.node, "specification", Specification) for run in runs]
    before = records.parsed(runs[0].endings[-1].node, "inventory", Inventory)
    now, lost = look(Session(target), specifications, Mask.of(workspace), workspace.progress)
    if lost:
        return Status(name, "unreachable", lost.message, summary=label)
    found = changes(before.facts, now.facts) + _changed_inputs(workspace, specifications)
    if set(runs[0].event.devices) != set(target.device):
        found.append(
            Change(fact="target.device", before=list(runs[0].event.devices), after=list(target.device))
        )
    if found:
        return Status(name, "changed", f"It differs from what {label} qualified.", found, label)
    if why := _blocked(view, release, name):
        return Status(name, "blocked", why, summary=label)
    line = view.signatures(release)
    caveats = [" It was not independently approved."] * any(not s.event.independent for s in line)
    caveats += [" These records are a demonstration."] * bool(
        view.state.founding and view.state.founding.demonstration
    )
    return Status(name, "qualified", f"It is what {label} qualified.{''.join(caveats)}", summary=label)


def _changed_inputs(workspace: Workspace, specifications: list[Specification]) -> list[Change]:
    """Models, data and code that the workspace sends to the target."""
    found = {}
    for item in (
        item for specification in specifications for item in specification.inputs if not item.on_target
    ):
        try:
            digest = path_digest(workspace.root / "protocols" / Path(item.name).expanduser())
        except OSError:
            digest = None
        if digest != item.sha256:
            note: Literal["changed", "now unreadable"] = "changed" if digest else "now unreadable"
            found[item.name] = Change(fact=f"input.{item.name}", before=item.sha256, after=digest, note=note)
    return list(found.values())


def _blocked(view: View, release: Document, target: str) -> str | None:
    """A failure since the summary stands until another summary, whatever passed afterwards."""
    for (_, name), attempts in view.state.attempts.items():
        later = [run for run in attempts if name == target and not run.node.within(release.node.past)]
        for run in later:
            outcome = run.endings[-1].event.outcome if run.endings else None
            if outcome == "fail":
                return (
                    f"{view.label(run)} failed since {view.label(release)}. A new summary must be approved."
                )
            if run is later[-1] and outcome != "pass":
                return f"{view.label(run)} is {outcome or 'unfinished'}. Repeat it: `qualify run`."
    newer = view.approved(release.event.id)
    if newer and newer is not release:
        return f"{view.label(newer)} is approved with the outcome {newer.event.outcome}."
    return None
