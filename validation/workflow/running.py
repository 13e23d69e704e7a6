"""A formal run: approved protocols only, recorded as started before anything is measured."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from validation.model.errors import InputError, QualifyError, RefusedError, WaitingError
from validation.model.protocol import Specification
from validation.model.results import Observation, Results
from validation.model.system import Target
from validation.records.events import RunStarted
from validation.records.git import GitError
from validation.records.rejudging import baselines_of, observed_in
from validation.records.state import Document, Run
from validation.records.writing import Actor
from validation.suite.judging import Observations
from validation.target.session import Session
from validation.workflow.acting import acting
from validation.workflow.authoring import difference
from validation.workflow.ending import Measured, end_run
from validation.workflow.observing import look, observe
from validation.workflow.privacy import Mask
from validation.workflow.reporting import write_report
from validation.workflow.spool import Spool, Spooled
from validation.workflow.targets import overridden
from validation.workflow.workspace import Workspace


@dataclass(frozen=True)
class Approved:
    document: Document
    specification: Specification
    paths: dict[str, Path]
    folder: Path


@dataclass(frozen=True)
class Order:
    """What is about to be run. Making one checks all that can be checked without a key."""

    target_name: str
    target: Target
    protocols: list[Approved]
    in_force: list[Specification]  # all share one inventory, so that every run of a target is comparable


@dataclass(frozen=True)
class Completed:
    label: str
    protocol: str
    results: Results
    observed: Observations
    printed: str


def prepare(
    workspace: Workspace,
    names: Sequence[str] = (),
    target_name: str | None = None,
    python: str | None = None,
    device: str | None = None,
) -> Order:
    target_name, stated = workspace.target(target_name)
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
    if not wanted or (names and unapproved):
        raise WaitingError(
            f"Not approved: {', '.join(unapproved) or 'there is no protocol'}. "
            "Its author and then QA must sign it first: `qualify sign --pending`."
        )
    if unapproved:
        workspace.progress.warn(f"Not approved, so not run: {', '.join(unapproved)}.")
    in_force = {name: records.parsed(d.node, "specification", Specification) for name, d in documents.items()}
    chosen = [_approved(workspace, documents[name], in_force[name]) for name in documents if name in wanted]
    for approved in chosen:  # an absent store must stop the run now, not after it has measured
        observed_in(records, baselines_of(records.view, approved.specification.id, target_name))
    return Order(target_name, target, chosen, list(in_force.values()))


def _id_of(workspace: Workspace, name: str) -> str:
    if protocol := workspace.protocol(name):
        return protocol.id
    raise InputError(f"There is no protocol {name} in protocols/. It has: {', '.join(workspace.protocols)}.")


def _approved(workspace: Workspace, document: Document, specification: Specification) -> Approved:
    label, protocol = workspace.records().view.label(document), workspace.protocols.get(specification.id)
    if protocol is None:
        raise InputError(f"{label} is approved, but its file is gone. Restore it, or see `qualify withdraw`.")
    if what := difference(workspace, protocol, specification):
        raise WaitingError(
            f"{what} since {label} was approved. Undo that, or have the revision signed: "
            f"`qualify sign {protocol.id}`."
        )
    return Approved(document, specification, protocol.paths(specification.inputs), protocol.path.parent)


def run(workspace: Workspace, actor: Actor, order: Order) -> list[Completed]:
    mask = Mask.of(workspace)
    with workspace.locked():
        spool = Spool.create(workspace)
    try:
        completed = _execute(workspace, actor, order, spool, mask)
    except BaseException:
        spool.lock.release()
        # Record the abort now if that is possible. If not, whoever signs next does.
        with suppress(QualifyError, OSError), acting(workspace, actor):
            pass
        raise
    spool.lock.release()
    shutil.rmtree(spool.folder, ignore_errors=True)
    return completed


def _execute(workspace: Workspace, actor: Actor, order: Order, spool: Spool, mask: Mask) -> list[Completed]:
    progress, target = workspace.progress, order.target
    starts = _start(workspace, actor, order, spool)
    published = _publish(workspace, starts[-1])
    spool.add(Spooled(published=published))
    first = Session(target)  # taking the inventory pins its target to the container image that was seen
    inventory, lost = look(first, order.in_force, mask, progress)
    spool.add(Spooled(inventory=inventory))
    completed = []
    for approved, start in zip(order.protocols, starts, strict=True):
        specification = approved.specification
        session = Session(
            first.target, specification.inputs, approved.paths, approved.folder, printed=first.printed
        )

        def keep(step: str, observation: Observation, run: str = start.node.hash) -> None:
            spool.add(Spooled(run=run, step=step, observation=observation))

        if lost:
            observed = Observations(steps={}, lost=lost)
        else:
            observed = observe(session, specification, inventory, target.device, mask, progress, keep)
        progress.stage(f"Recording {specification.id}")
        measured = Measured(inventory, observed, published, mask.text(session.printed))
        with acting(workspace, actor) as transaction:
            results = end_run(transaction, actor, transaction.view.state.runs[start.node.hash], measured)
            label = transaction.view.label(start)
        completed.append(Completed(label, specification.id, results, observed, measured.printed))
    # Apart from the results, so that a broken template cannot cost a measurement.
    progress.stage("Writing the reports")
    with acting(workspace, actor) as transaction:
        for start in starts:
            write_report(workspace, transaction, actor, transaction.view.state.runs[start.node.hash])
    return completed


def _start(workspace: Workspace, actor: Actor, order: Order, spool: Spool) -> list[Run]:
    with acting(workspace, actor) as transaction:
        state, starts = transaction.view.state, []
        for approved in order.protocols:
            event = RunStarted(
                number=1 + max((run.event.number for run in state.runs.values()), default=0),
                protocol=approved.document.node.hash,
                target=order.target_name,
                devices=order.target.device,
                baselines=baselines_of(transaction.view, approved.specification.id, order.target_name),
                spool=spool.folder.name,
            )
            starts.append(state.runs[transaction.append(actor, event).hash])
    return starts


def _publish(workspace: Workspace, start: Run) -> bool | None:
    """Once the remote has the start, the run cannot be made to vanish."""
    remote = workspace.git.remote() if workspace.git.exists else None
    if remote is None:
        return None
    try:
        workspace.git.publish(remote, start.node.path)
    except GitError as cause:
        workspace.progress.warn(
            f"The start could not be published to {remote} ({cause}). The report will say so."
        )
        return False
    return True
