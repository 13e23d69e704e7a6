"""From a detected change to documents that await signature. It goes as far as it can, and resumes there."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from validation.ledger.documents.change import PRE_APPROVED
from validation.ledger.state import Document, View, summary_id
from validation.ledger.transaction import Actor
from validation.schema.facts import Change, Facts
from validation.schema.results import Verdict, conclude
from validation.schema.system import Target
from validation.verifier.releases import gate
from validation.verifier.releases.release import Release, changes_in, unassessed
from validation.verifier.releases.scope import assessment_in, scope_of
from validation.verifier.releases.summary import rejection_reason
from validation.workflow.changes.impact_assessment import ChangeJustification, record_assessment, used_late
from validation.workflow.changes.pins import revise_pins
from validation.workflow.protocols.drafts import protocol_drafts
from validation.workflow.release.deviation_reports import report_on
from validation.workflow.release.summary_report import completed_run, summarise
from validation.workflow.runs import formal_run
from validation.workflow.setup.new_reference import draft_missing, revise_reads
from validation.workflow.signing.pending import can_be_signed, open_items, signers
from validation.workflow.targets.current_configuration import (
    contents_of,
    differences,
    observe_configuration,
    released,
)
from validation.workflow.workspace import Workspace

Stage = Literal["unchanged", "unqualified", "approval", "rejected", "deviation", "conclusion", "signature"]


@dataclass(frozen=True)
class RequalificationStep:
    stage: Stage
    message: str  # who must do what
    change: str | None = None
    changes: Sequence[Change] = ()
    revised: Sequence[str] = ()  # what was drafted anew, such as pins
    runs: Sequence[formal_run.RunResult] = ()
    awaiting: Sequence[str] = field(default_factory=list)

    @property
    def verdict(self) -> Verdict:
        if self.stage == "unchanged":
            return Verdict.PASS
        return conclude([Verdict.INCONCLUSIVE, *(run.results.verdict for run in self.runs)])


def requalify(
    workspace: Workspace,
    name: str,
    target: Target,
    unlock: Callable[[], Actor],
    stated: ChangeJustification,
    conclusion: Callable[[Sequence[formal_run.RunResult]], str],
    untested: Sequence[str] = (),
) -> RequalificationStep:
    """`unlock` and `conclusion` are called only if they are needed."""
    actor, release = functools.cache(unlock), released(workspace, name)
    present = observe_configuration(workspace, release, target, thorough=True)
    found, change = differences(workspace, release, present), release.records.view.open_change(name)
    if not found and not change:
        for objection in (each for each in gate.release_blockers(release) if each.state != "unseen"):
            if objection.state == "changed":  # only the records differ, and the files are as tested
                return RequalificationStep(
                    "approval", f"{objection.why} Have its file approved: `qualify sign --pending`."
                )
            return RequalificationStep(
                "unqualified", f"Nothing has changed, but {release.label} does not stand. {objection}"
            )
        return RequalificationStep("unchanged", f"Nothing has changed since {release.label}.")
    revised: list[str] = []
    if not change or _outdated(release, change, found, stated, present.inventory.facts):
        actor()  # before any file is edited
        revised = revise_pins(workspace, release, found, present.inventory.facts)
        revised += draft_missing(workspace, name, target)
        revised += revise_reads(workspace, name, target, found, present.spots)
        if revised:
            contents = present.contents | contents_of(workspace, release, {})
            found = differences(workspace, release, present := replace(present, contents=contents))
        workspace.progress.stage("Writing the impact assessment")
        record_assessment(workspace, actor(), release, present, found, stated)
    stop = _go_on(workspace, name, target, actor, conclusion, untested)
    return replace(stop, changes=found, revised=revised)


def _outdated(
    release: Release, change: Document, found: Sequence[Change], stated: ChangeJustification, facts: Facts
) -> bool:
    view = release.records.view
    if unassessed(
        release.records, release.target, change, list(view.releases(release.target)), lambda: facts
    ):
        return True
    if changes_in(release.records, change.entry) != list(found):
        return True
    if used_late(release, change) & set(assessment_in(release.records, change).impact.unused):
        return True
    if view.rejected(change):
        return bool(stated.reason)
    return stated.emergency and change.event.path not in PRE_APPROVED and not view.approval(change)


def awaiting(view: View, documents: Sequence[Document]) -> list[str]:
    return [f"{view.label(document)}: {signers(view, document)}" for document in documents]


def _go_on(
    workspace: Workspace,
    name: str,
    target: Target,
    actor: Callable[[], Actor],
    conclusion: Callable[[Sequence[formal_run.RunResult]], str],
    untested: Sequence[str],
) -> RequalificationStep:
    release = released(workspace, name)
    view = release.records.view
    change = view.open_change(name)
    assert change is not None
    stop = functools.partial(RequalificationStep, change=view.label(change))
    if view.rejected(change):
        why = view.signatures(change)[-1].event.comment
        return stop(
            "rejected",
            f"{view.label(change)} was rejected: {why}\nUndo the change, or submit it again with --reason.",
        )
    if before := _to_approve(workspace, view, change):
        return stop(
            "approval",
            "The tests wait for signatures (`qualify sign --pending`). Then run this again.",
            awaiting=before,
        )

    scope, runs = scope_of(release.records, change, view.approval(change)), list[formal_run.RunResult]()
    owed = dict(gate.runs_owed(release.records, name))
    due = [
        protocol.event.id
        for protocol in view.protocols(name)
        if protocol.event.id in owed
        or not (run := completed_run(view, protocol, name))
        or rejection_reason(run, release, change, scope)
        or gate.overturned(release.records, run)
    ]
    if due:
        order = formal_run.prepare(workspace, due, name, target.python, ",".join(target.device))
        runs = formal_run.run(workspace, actor(), replace(order, change=change.entry.hash))
    records = workspace.records()
    view = records.view
    if unwritten := [run for run in view.open_deviations(name) if not report_on(records, run)]:
        message = (
            f"{', '.join(map(view.deviation_label, unwritten))} must be written up by an engineer. "
            "Find the cause, "
            f"retest (`qualify run {unwritten[0].protocol.event.id}`), and see `qualify deviation --help`."
        )
        return stop("deviation", f"{message}\n{formal_run.about_changed_outputs(runs)}".strip(), runs=runs)
    summary = view.document(summary_id(name))
    current = summary and change.entry.hash in summary.event.cites and can_be_signed(records, summary)
    if runs or not current:
        if not (text := conclusion(runs)):
            message = "An engineer must conclude, in their own words: qualify requalify --conclusion TEXT"
            return stop("conclusion", message, runs=runs, awaiting=awaiting(view, _open(view, name)))
        workspace.progress.stage("Writing the requalification report")
        summarise(workspace, actor(), text, name, untested)
        view = workspace.records().view
    message = "Read the documents (`qualify pending`), then sign them (`qualify sign --pending`)."
    return stop("signature", message, runs=runs, awaiting=awaiting(view, _open(view, name)))


def _open(view: View, target: str) -> list[Document]:
    documents = (item for item in open_items(view) if isinstance(item, Document))
    return [document for document in documents if target in (document.event.targets or [target])]


def _to_approve(workspace: Workspace, view: View, change: Document) -> list[str]:
    """Who must sign before anything runs."""
    protocols = protocols_to_approve(workspace, view, change.event.targets[0])
    waits = not view.approval(change) and (protocols or change.event.path not in PRE_APPROVED)
    return protocols + awaiting(view, [change] * bool(waits))


def protocols_to_approve(workspace: Workspace, view: View, target: str) -> list[str]:
    drafts = [
        d
        for d in protocol_drafts(workspace)
        if d.specification and target in (d.specification.targets or [target])
    ]
    documents = [
        d
        for d in _open(view, target)
        if d.event.kind == "protocol" and d.event.id not in {e.id for e in drafts}
    ]
    needs = ", then ".join(map(str, view.policy.needs("protocol")))
    return [
        *(f"{draft.id}, revised ({draft.reason}): {needs}" for draft in drafts),
        *awaiting(view, documents),
    ]
