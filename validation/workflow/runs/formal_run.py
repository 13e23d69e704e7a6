"""A formal run: approved protocols only, recorded as started before anything is measured."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from validation.iq.probes import merged
from validation.judging.runs import baselines_of, observed_in
from validation.ledger.events import RunStarted
from validation.ledger.state import Document, Run, View
from validation.ledger.transaction import Actor, Transaction
from validation.schema.assessment import ScopeDecision
from validation.schema.errors import InputError, QualifyError, RefusedError, WaitingError
from validation.schema.facts import Inventory, changes
from validation.schema.protocol import FrozenProtocol
from validation.schema.results import Observations, Results, Verdict
from validation.schema.system import Target
from validation.storage.git import GitError
from validation.target.session import Session
from validation.verifier.releases import gate
from validation.verifier.releases.release import RecordedRun, Release
from validation.verifier.releases.scope import scope_of
from validation.verifier.releases.summary import changed_since_assessment, may_carry
from validation.workflow.protocols.drafts import difference
from validation.workflow.records.abandoned_runs import abort_lost
from validation.workflow.records.run_end import RunEvidence, end_run
from validation.workflow.records.run_reports import write_report
from validation.workflow.records.spool import Spool, SpoolLine
from validation.workflow.records.transaction import record_check, signed_transaction
from validation.workflow.runs.execution import Execution
from validation.workflow.runs.manual_steps import steps_in
from validation.workflow.signing.rejections import rejection_of
from validation.workflow.targets.observe import observe_inventory
from validation.workflow.targets.options import overridden
from validation.workflow.workspace import Workspace
from validation.workflow.workspace.pseudonyms import Pseudonymiser


@dataclass(frozen=True)
class ApprovedProtocol:
    document: Document
    specification: FrozenProtocol
    paths: dict[str, Path]
    folder: Path


@dataclass(frozen=True)
class RunPlan:
    """What is about to be run. Making one checks all that can be checked without a key."""

    target_name: str
    target: Target
    protocols: list[ApprovedProtocol]
    in_force: list[FrozenProtocol]  # all share one inventory, so that every run of a target is comparable
    change: str | None = None  # the assessment whose scope applies


@dataclass(frozen=True)
class RunResult:
    label: str
    protocol: str
    results: Results
    observed: Observations
    printed: str


def about_changed_outputs(runs: Sequence[RunResult]) -> str:
    """The ways on, if any changed."""
    if not any(result.verdict == Verdict.FAIL for run in runs for result in run.results.comparisons):
        return ""
    return (
        "Outputs changed. Undo the change or, if the new outputs are wanted, propose them for approval: "
        "qualify reference --reason TEXT"
    )


def prepare(
    workspace: Workspace,
    names: Sequence[str] = (),
    target_name: str | None = None,
    python: str | None = None,
    device: str | None = None,
) -> RunPlan:
    target_name, stated = workspace.target(target_name, fleet=True)
    target = overridden(stated, python, device)
    if set(target.device) != set(stated.device):
        raise RefusedError(
            f"system.yaml qualifies {target_name} on {', '.join(stated.device)}. "
            "Change it there, or try another device with `qualify check`."
        )
    records = workspace.records()
    documents = {document.event.id: document for document in records.view.protocols(target_name)}
    wanted = [_id_of(workspace, name) for name in names] or list(documents)
    applicable = [p.id for p in workspace.protocols.values() if not p.targets or target_name in p.targets]
    if other := [
        name for name in wanted if name in workspace.protocols and name not in (*applicable, *documents)
    ]:
        raise InputError(f"{other[0]} is not for the target {target_name}. Name another with --target.")
    unapproved = [name for name in (wanted if names else applicable) if name not in documents]
    rejected = "\n".join(filter(None, (_rejection(records.view, name) for name in unapproved)))
    if not wanted or (names and unapproved):
        remedy = rejected or "Its author and then QA must sign it first: `qualify sign --pending`."
        raise WaitingError(f"Not approved: {', '.join(unapproved) or 'there is no protocol'}. {remedy}")
    if not stated.is_fleet and (
        across := [name for name in wanted if name in documents and documents[name].event.across]
    ):
        raise InputError(
            f"{across[0]} runs across nodes, and {target_name} is one host. Revise its `targets`."
        )
    if unapproved:
        workspace.progress.warn(f"Not approved, so not run: {', '.join(unapproved)}. {rejected}".strip())
    in_force = {name: records.specification(d) for name, d in documents.items()}
    merged([specification.probes for specification in in_force.values()])  # refuses those that conflict
    chosen = [_approved(workspace, documents[name], in_force[name]) for name in documents if name in wanted]
    for approved in chosen:
        workspace.protocols[approved.specification.id].check_target(target_name, stated)
        # An absent store must stop the run now, not after it has measured.
        observed_in(records, baselines_of(records.view, approved.specification.id, target_name))
    return RunPlan(target_name, target, chosen, list(in_force.values()))


def _rejection(view: View, protocol: str) -> str:
    latest = view.document(protocol)
    return str(rejection_of(view, latest) or "") if latest else ""


def _id_of(workspace: Workspace, name: str) -> str:
    if protocol := workspace.protocol(name):
        return protocol.id
    raise InputError(f"There is no protocol {name} in protocols/. It has: {', '.join(workspace.protocols)}.")


def _approved(workspace: Workspace, document: Document, specification: FrozenProtocol) -> ApprovedProtocol:
    label, protocol = workspace.records().view.label(document), workspace.protocols.get(specification.id)
    if protocol is None:
        raise InputError(f"{label} is approved, but its file is gone. Restore it, or see `qualify withdraw`.")
    if what := difference(workspace, protocol, specification):
        remedy = f"Undo that, or have the revision signed: `qualify sign {protocol.id}`."
        if rejected := _rejection(workspace.records().view, protocol.id):
            remedy = f"Undo that, or answer the rejection. {rejected}"
        raise WaitingError(f"{what} since {label} was approved. {remedy}")
    return ApprovedProtocol(
        document, specification, protocol.paths(specification.inputs), protocol.path.parent
    )


def run(workspace: Workspace, actor: Actor, run_plan: RunPlan) -> list[RunResult]:
    pseudonymiser = Pseudonymiser.of(workspace)
    with workspace.locked():
        spool = Spool.create(workspace)
    try:
        completed = _execute(workspace, actor, run_plan, spool, pseudonymiser)
    except BaseException:
        spool.lock.release()
        # Record the abort now if that is possible. If not, whoever signs next does.
        with suppress(QualifyError, OSError), signed_transaction(workspace, actor):
            pass
        raise
    spool.lock.release()
    shutil.rmtree(spool.folder, ignore_errors=True)
    return completed


def _execute(
    workspace: Workspace, actor: Actor, run_plan: RunPlan, spool: Spool, pseudonymiser: Pseudonymiser
) -> list[RunResult]:
    progress = workspace.progress
    starts = _start(workspace, actor, run_plan, spool)
    published = publish(workspace, starts[-1])
    spool.add(SpoolLine(published=published))
    first = Session(
        run_plan.target
    )  # taking the inventory pins its target to the container image that was seen
    inventory, connection_error = observe_inventory(first, run_plan.in_force, pseudonymiser, progress)
    spool.add(SpoolLine(inventory=inventory))
    release = Release.of(workspace.records(), run_plan.target_name)
    scope = (
        () if connection_error or not release else _compare(workspace, actor, run_plan, release, inventory)
    )
    execution, completed = (
        Execution(first, run_plan.in_force, inventory, spool, pseudonymiser, progress),
        list[RunResult](),
    )
    for approved, start in zip(run_plan.protocols, starts, strict=True):
        began = spool.begin(start.entry.hash) if completed else None  # the first began with the inventory
        specification, records = approved.specification, workspace.records()
        session = Session(first.target, specification.inputs, approved.paths, approved.folder, first.printed)
        observed, carried = Observations(steps={}, lost=connection_error), tuple[str, ...]()
        if not connection_error:
            carriable = _carriable(RecordedRun(records, start), release, scope) if release and scope else {}
            baselines = observed_in(records, start.event.baselines) if carriable else {}
            observed, carried = execution.measure(
                start.entry.hash, session, specification, carriable, baselines
            )
        progress.stage(f"Recording {specification.id}")
        source = release.tested[specification.id] if release and carried else None
        printed = pseudonymiser.text(session.printed)
        measured = RunEvidence(
            inventory,
            observed,
            published,
            printed,
            pseudonymiser.usage(session.used),
            carried,
            source,
            began=began,
        )
        with signed_transaction(workspace, actor) as transaction:
            results = end_run(transaction, actor, transaction.view.state.runs[start.entry.hash], measured)
            label = transaction.view.label(start)
        workspace.keep_output(label, printed)
        completed.append(RunResult(label, specification.id, results, observed, printed))
    if workspace.records().view.awaits_record(run_plan.target_name):
        return completed
    # Apart from the results, so that a broken template cannot cost a measurement.
    progress.stage("Writing the reports")
    with signed_transaction(workspace, actor) as transaction:
        for start in starts:
            write_report(workspace, transaction, actor, transaction.view.state.runs[start.entry.hash])
    return completed


def _carriable(
    tested: RecordedRun, release: Release, scope: Sequence[ScopeDecision]
) -> dict[str, ScopeDecision]:
    carriable, name = may_carry(tested, release, scope), tested.specification.id
    if carriable and gate.overturned(tested.records, release.tested[name].run):
        return {}
    owed = {test for protocol, test, _ in gate.widened(tested.records, release.target) if protocol == name}
    return {test: decision for test, decision in carriable.items() if test not in owed}


def _compare(
    workspace: Workspace, actor: Actor, run_plan: RunPlan, release: Release, inventory: Inventory
) -> tuple[ScopeDecision, ...]:
    """Under a change, its scope. Any other run records a difference; it sees too little to record a match."""
    records = release.records
    change = records.view.open_change(run_plan.target_name)
    if run_plan.change and change:
        if moved := changed_since_assessment(records, change, inventory.facts):
            raise WaitingError(
                f"{moved[0].fact} changed again since the assessment. Run `qualify requalify` again."
            )
        return scope_of(records, change, records.view.approval(change))
    if differences := changes(release.facts, inventory.facts):
        record_check(workspace, actor, release, "differed", differences)
    return ()


def _start(workspace: Workspace, actor: Actor, run_plan: RunPlan, spool: Spool) -> list[Run]:
    with signed_transaction(workspace, actor) as transaction:
        starts = [
            begin(
                transaction, actor, run_plan, approved, run_plan.target_name, number, spool=spool.folder.name
            )
            for number, approved in enumerate(run_plan.protocols, next_number(transaction.view))
        ]
        abort_lost(workspace, transaction, actor, starts)
        return starts


def next_number(view: View) -> int:
    return 1 + max((run.event.number for run in view.state.runs.values()), default=0)


def begin(
    transaction: Transaction,
    actor: Actor,
    run_plan: RunPlan,
    approved: ApprovedProtocol,
    target: str,
    number: int,
    **fields: Any,
) -> Run:
    _check_manual_steps(transaction, run_plan, approved, target)
    event = RunStarted(
        number=number,
        protocol=approved.document.entry.hash,
        target=target,
        devices=run_plan.target.device,
        baselines=baselines_of(transaction.view, approved.specification.id, target),
        change=run_plan.change,
        **fields,
    )
    entry = transaction.append(actor, event)
    return transaction.view.state.runs[entry.hash]


def _check_manual_steps(
    transaction: Transaction, run_plan: RunPlan, approved: ApprovedProtocol, target: str
) -> None:
    """Rather stop now than record a run that cannot pass."""
    view = transaction.view
    steps = steps_in(view, approved.document, approved.specification, target)
    undone = [step for step in steps if not step.done and not step.case.when]
    if undone and run_plan.change and (change := view.open_change(run_plan.target_name)):
        scope = scope_of(transaction.records, change, view.approval(change))
        omitted = {t.id for t in scope if t.protocol == approved.specification.id and t.action == "omit"}
        undone = [step for step in undone if step.case.test not in omitted]
    if undone:
        raise WaitingError(
            f"A person must first carry out {undone[0].name} on {target}. See `qualify perform`."
        )


def publish(workspace: Workspace, start: Run) -> bool | None:
    """Once the remote has the start, the run cannot be made to vanish."""
    remote = workspace.git.remote() if workspace.git.exists else None
    if remote is None:
        return None
    try:
        workspace.git.publish(remote, start.entry.path)
    except GitError as cause:
        workspace.progress.warn(
            f"The start could not be published to {remote} ({cause}). The report will say so."
        )
        return False
    return True
