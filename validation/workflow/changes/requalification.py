"""From a detected change to documents that await signature. It goes as far as it can, and resumes there."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from validation.ledger.documents.change import PRE_APPROVED, holds_up_tests
from validation.ledger.documents.deviation import first_retest
from validation.ledger.documents.releases import lacks_conclusion
from validation.ledger.state import Document, Run, View, summary_id
from validation.ledger.transaction import Actor
from validation.schema.facts import Change, Facts
from validation.schema.requalification import AuthorsRemarks
from validation.schema.results import Verdict, conclude
from validation.schema.system import Target, applies_to
from validation.verifier.releases import gate
from validation.verifier.releases.release import Release, changes_in, unassessed
from validation.verifier.releases.scope import assessment_in, scope_of
from validation.verifier.releases.summary import rejection_reason
from validation.workflow.changes.impact_assessment import ChangeJustification, record_assessment, used_late
from validation.workflow.changes.pins import only_moves_pins, revise_pins, shared_pins
from validation.workflow.protocols.drafts import Draft, difference, protocol_drafts
from validation.workflow.release.deviation_reports import report_on
from validation.workflow.release.requalification_record import (
    conclusion_of,
    draft_record,
    is_current,
    remarks_for,
)
from validation.workflow.release.summary_report import completed_run, gather_evidence, summarise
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
    record: str | None = None  # the requalification record, once there is one
    outcome: Verdict | None = None  # that record's

    @property
    def verdict(self) -> Verdict:
        if self.stage == "unchanged":
            return Verdict.PASS
        return conclude(
            [Verdict.INCONCLUSIVE, self.outcome or Verdict.PASS, *(run.results.verdict for run in self.runs)]
        )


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
    changes, change = differences(workspace, release, present), release.records.view.open_change(name)
    if not changes and not change:
        for blocker in (each for each in gate.release_blockers(release) if each.state != "unseen"):
            if blocker.state == "changed":  # only the records differ, and the files are as tested
                return RequalificationStep(
                    "approval", f"{blocker.why} Have its file approved: `qualify sign --pending`."
                )
            return RequalificationStep(
                "unqualified", f"Nothing has changed, but {release.label} does not stand. {blocker}"
            )
        return RequalificationStep("unchanged", f"Nothing has changed since {release.label}.")
    revised: list[str] = []
    if not change or _outdated(release, change, changes, stated, present.inventory.facts):
        actor()  # before any file is edited
        revised = revise_pins(workspace, release, changes, present.inventory.facts)
        revised += draft_missing(workspace, name, target)
        revised += revise_reads(workspace, name, target, changes, present.spots)
        if revised:
            contents = present.contents | contents_of(workspace, release, {})
            changes = differences(workspace, release, present := replace(present, contents=contents))
        facts, view = present.inventory.facts, release.records.view
        drafts = [draft for draft in protocol_drafts(workspace) if _is_for(draft, name)]
        one_step = (
            view.policy.record_replaces("change")
            and all(only_moves_pins(workspace, release, draft, facts) for draft in drafts)
            and not _submitted(view, name, drafts)
            and not shared_pins(workspace, release, changes, facts)
        )
        if not one_step and _is_automation(view, actor()):
            message = "This change needs approval before its tests. An engineer goes on: qualify requalify"
            return RequalificationStep("approval", message, changes=changes, revised=revised)
        workspace.progress.stage("Writing the impact assessment")
        record_assessment(workspace, actor(), release, present, changes, stated, drafts, one_step=one_step)
    remarks = AuthorsRemarks(reason=stated.reason, reference=stated.reference, untested=tuple(untested))
    stop = _go_on(workspace, name, target, actor, conclusion, remarks)
    return replace(stop, changes=changes, revised=revised)


def _is_automation(view: View, actor: Actor) -> bool:
    person = view.person(actor.name)
    return bool(person and "automation" in person.roles)


def _outdated(
    release: Release, change: Document, changes: Sequence[Change], stated: ChangeJustification, facts: Facts
) -> bool:
    view = release.records.view
    if unassessed(
        release.records, release.target, change, list(view.releases(release.target)), lambda: facts
    ):
        return True
    if changes_in(release.records, change.entry) != list(changes):
        return True
    if used_late(release, change) & set(assessment_in(release.records, change).impact.unused):
        return True
    if view.rejected(change):
        return bool(stated.reason)
    if change.is_part:
        return holds_up_tests(view, change)  # the policy has changed
    return stated.emergency and change.event.path not in PRE_APPROVED and not view.approval(change)


def awaiting(view: View, documents: Sequence[Document]) -> list[str]:
    return [f"{view.label(document)}: {signers(view, document)}" for document in documents]


def _go_on(
    workspace: Workspace,
    name: str,
    target: Target,
    actor: Callable[[], Actor],
    conclusion: Callable[[Sequence[formal_run.RunResult]], str],
    remarks: AuthorsRemarks,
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
        return stop("approval", advice_before_tests(workspace, view, name), awaiting=before)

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
        run_plan = formal_run.prepare(workspace, due, name, target.python, ",".join(target.device))
        runs = formal_run.run(workspace, actor(), replace(run_plan, change=change.entry.hash))
    records = workspace.records()
    view = records.view
    if view.awaits_record(name):
        step = _with_record(workspace, name, actor, conclusion(runs), remarks, runs)
        return replace(step, change=view.label(change), runs=runs)
    if unwritten := [run for run in view.open_deviations(name) if not report_on(records, run)]:
        return stop("deviation", _to_write_up(view, unwritten, runs), runs=runs)
    summary = view.document(summary_id(name))
    current = summary and change.entry.hash in summary.event.cites and can_be_signed(records, summary)
    if runs or not current:
        if not (text := conclusion(runs)):
            message = "An engineer must conclude, in their own words: qualify requalify --conclusion TEXT"
            return stop("conclusion", message, runs=runs, awaiting=awaiting(view, _open(view, name)))
        workspace.progress.stage("Writing the requalification report")
        summarise(workspace, actor(), text, name, remarks.untested)
        view = workspace.records().view
    message = "Read the documents (`qualify pending`), then sign them (`qualify sign --pending`)."
    return stop("signature", message, runs=runs, awaiting=awaiting(view, _open(view, name)))


def _to_write_up(view: View, deviations: Sequence[Run], runs: Sequence[formal_run.RunResult]) -> str:
    names, first = ", ".join(map(view.deviation_label, deviations)), deviations[0]
    retest = "monitor --production FILE" if first.event.production else f"run {first.protocol.event.id}"
    retested = first_retest(view, first)
    steps = "Its retest has passed:" if retested else f"Find the cause, retest (`qualify {retest}`), and"
    message = f"{names} must be written up by an engineer. {steps} see `qualify deviation --help`."
    return f"{message}\n{formal_run.about_changed_outputs(runs)}".strip()


def _with_record(
    workspace: Workspace,
    name: str,
    actor: Callable[[], Actor],
    conclusion: str,
    remarks: AuthorsRemarks,
    runs: Sequence[formal_run.RunResult],
) -> RequalificationStep:
    """Drafts the one record, unless its last version still says all that there is to say."""
    records = workspace.records()
    view, evidence = records.view, gather_evidence(workspace, records, name)
    assert evidence.change
    record, conclusion = view.record_of(evidence.change), conclusion if evidence.released else ""
    if record and not is_current(view, record, evidence):
        record = None
    if record and view.rejected(record):
        if not (conclusion or remarks.reason):
            rejection = view.signatures(record)[-1]
            message = (
                f"{rejection.by} rejected {view.label(record)}: {rejection.event.comment}\n"
                "Undo the change, or submit it again with --reason."
            )
            return RequalificationStep(
                "rejected", message, record=view.label(record), outcome=evidence.outcome
            )
        record = None
    if record and (
        conclusion not in ("", conclusion_of(records, record))
        or remarks_for(records, evidence.change, remarks)
        != records.parsed(record.entry, "remarks", AuthorsRemarks)
        or not (view.approval(record) or can_be_signed(records, record))
    ):
        record = None
    if record is None:
        workspace.progress.stage("Writing the requalification record")
        record = draft_record(workspace, actor(), name, conclusion, remarks)
        records = workspace.records()
        view = records.view
    stop = functools.partial(
        RequalificationStep,
        awaiting=awaiting(view, _open(view, name)),
        record=view.label(record),
        outcome=evidence.outcome,
    )
    if unwritten := [run for run in view.open_deviations(name) if not report_on(records, run)]:
        return stop("deviation", _to_write_up(view, unwritten, runs))
    if not evidence.released:
        return stop(
            "unqualified", f"{view.label(record)} is no release: a requirement or a case has no result."
        )
    sign = "qualify sign --pending" + (" --conclusion TEXT" if lacks_conclusion(view, record) else "")
    return stop("signature", f"Read {view.label(record)} (`qualify pending`), then sign it: {sign}")


def _open(view: View, target: str) -> list[Document]:
    documents = (item for item in open_items(view) if isinstance(item, Document))
    return [document for document in documents if target in (document.event.targets or [target])]


def _to_approve(workspace: Workspace, view: View, change: Document) -> list[str]:
    """Who must sign before anything runs."""
    protocols = protocols_to_approve(workspace, view, change.event.targets[0])
    with_protocols = protocols and not change.is_part and not view.approval(change)
    return protocols + awaiting(view, [change] if with_protocols or holds_up_tests(view, change) else [])


def _is_for(draft: Draft, target: str) -> bool:
    return bool(draft.specification and applies_to(draft.specification.targets, target))


def _submitted(view: View, target: str, drafts: Sequence[Draft]) -> list[Document]:
    """The protocols that await a signature, and that no draft replaces."""
    revised = {draft.id for draft in drafts}
    return [d for d in _open(view, target) if d.event.kind == "protocol" and d.event.id not in revised]


def _rejected_and_kept(workspace: Workspace, view: View, target: str) -> Iterator[Document]:
    """Revisions that their files still hold. The target would differ from any release at once."""
    for in_force in view.protocols(target):
        latest, protocol = view.document(in_force.event.id), workspace.protocols.get(in_force.event.id)
        if not (latest and protocol and view.rejected(latest)) or latest.tests_as(in_force):
            continue
        if not difference(workspace, protocol, workspace.records().specification(latest)):
            yield latest


def protocols_to_approve(workspace: Workspace, view: View, target: str) -> list[str]:
    drafts = [draft for draft in protocol_drafts(workspace) if _is_for(draft, target)]
    needs = ", then ".join(map(str, view.policy.needs("protocol")))
    return [
        *(f"{draft.id}, revised ({draft.reason}): {needs}" for draft in drafts),
        *awaiting(view, _submitted(view, target, drafts)),
        *(
            f"{view.label(rejected)} was rejected, and its file still has that revision"
            for rejected in _rejected_and_kept(workspace, view, target)
        ),
    ]


def advice_before_tests(workspace: Workspace, view: View, target: str) -> str:
    if rejected := next(_rejected_and_kept(workspace, view, target), None):  # `--pending` leaves it out
        return f"Undo the rejected revision, or submit it again: qualify sign {rejected.event.id}"
    return "The tests wait for signatures (`qualify sign --pending`). Then run this again."
