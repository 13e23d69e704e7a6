"""Reports and the summary, drawn from the records."""

from dataclasses import replace

from validation.documents import inputs
from validation.model.base import canonical
from validation.model.coverage import overall
from validation.model.errors import InputError, WaitingError
from validation.model.facts import Inventory, changes
from validation.model.protocol import Specification
from validation.model.results import Results
from validation.model.system import Requirements
from validation.records.events import Noticed
from validation.records.reading import Records
from validation.records.rejudging import observed_in
from validation.records.rules.work import report_id, summary_id
from validation.records.state import Document, Run, View
from validation.records.writing import Actor, Transaction
from validation.suite.exhibiting import exhibits
from validation.suite.judging import Observations
from validation.workflow.acting import acting
from validation.workflow.blocks import signed_by
from validation.workflow.history import find_run
from validation.workflow.rendering import control_of, record_version
from validation.workflow.workspace import Workspace


def _attempt(view: View, run: Run) -> inputs.Attempt:
    outcome = run.endings[-1].event.outcome if run.endings else "aborted"
    return inputs.Attempt(view.label(run), view.version(run.protocol), run.node.time, run.node.actor, outcome)


def _described(records: Records, run: Run) -> inputs.Run:
    view, name, ending = records.view, run.protocol.event.id, run.endings[-1]
    noticed = (node.event for node in records.ledger.nodes if isinstance(node.event, Noticed))
    approval = run.approval
    return inputs.Run(
        label=view.label(run),
        entry=ending.node.hash,
        specification=records.parsed(run.protocol.node, "specification", Specification),
        approval=inputs.Approval(
            view.version(run.protocol),
            approval.node.hash,
            signed_by(approval),
            approval.node.time,
            approval.event.independent,
        ),
        target=run.event.target,
        node=ending.event.node,
        devices=ending.event.devices,
        executor=run.node.actor,
        started=run.node.time,
        ended=ending.node.time,
        published=ending.event.published,
        notices=ending.event.notices,
        inventory=records.parsed(ending.node, "inventory", Inventory),
        results=records.parsed(ending.node, "results", Results),
        attempts=[_attempt(view, attempt) for attempt in view.attempts(name, run.event.target)],
        dry_runs=len({event.id for event in noticed if event.what == "dry_run" and event.about == name}),
    )


def _figures(records: Records, run: Run, described: inputs.Run) -> list[inputs.Section]:
    observed = records.parsed(run.endings[-1].node, "observations", Observations)
    baselines, facts = observed_in(records, run.event.baselines), described.inventory.facts
    carried = {result.test for result in described.results.results if result.carried}
    return [
        inputs.Section(f"{test} on {device}" if device else test, exhibits=found)
        for test, device, found in exhibits(
            described.specification, run.event.devices, facts, observed, baselines
        )
        if test not in carried
    ]


def write_report(
    workspace: Workspace, transaction: Transaction, actor: Actor, run: Run, reason: str = ""
) -> Document:
    from validation.documents.render import report_document

    described = _described(transaction.records, run)
    described = replace(described, figures=_figures(transaction.records, run, described))
    name = report_id(run.protocol.event.id, run.event.target)
    control = control_of(
        workspace, transaction.view, name, actor.name, reason or f"Results of {described.label}"
    )
    return record_version(
        transaction,
        actor,
        control,
        report_document(control, described, workspace.root / "templates"),
        {},
        kind="report",
        targets=(run.event.target,),
        basis=(described.entry,),
        outcome=described.results.verdict,
    )


def rewrite_report(workspace: Workspace, actor: Actor, label: str, reason: str) -> Document:
    start = find_run(workspace, label).node.hash
    with acting(workspace, actor) as transaction:
        view = transaction.view
        run = view.state.runs[start]
        last = view.last_run(run.protocol.event.id, run.event.target)
        if run is not last or run.endings[-1].event.outcome == "aborted":
            raise InputError(
                f"{label} was aborted or repeated. A report covers the last run, and lists the others."
            )
        return write_report(workspace, transaction, actor, run, reason)


def latest_runs(view: View, target: str) -> list[Run]:
    """The last run of each protocol in force, which must be complete and of that version."""
    runs = []
    for protocol in view.protocols(target):
        run = view.last_run(protocol.event.id, target)
        ending = view.ending(run) if run else None
        if not run or run.protocol is not protocol or not ending or ending.event.outcome == "aborted":
            raise WaitingError(
                f"The last run of {view.label(protocol)} on {target} is missing, aborted or overruled. "
                f"Run it: `qualify run {protocol.event.id}`."
            )
        runs.append(run)
    if not runs:
        raise WaitingError("No protocol is approved yet. Have them signed: `qualify sign --pending`.")
    return runs


def _report_of(workspace: Workspace, transaction: Transaction, actor: Actor, run: Run) -> Document:
    """The run's report, written now if it has none that can still be approved."""
    view = transaction.view
    report = view.document(report_id(run.protocol.event.id, run.event.target))
    if report and view.run_of(report) is run and not view.rejected(report):
        return report
    return write_report(workspace, transaction, actor, run)


def summarise(
    workspace: Workspace, actor: Actor, conclusion: str, target_name: str | None = None
) -> Document:
    from validation.documents.render import summary_document

    if not conclusion.strip():
        raise InputError("The summary needs your conclusion, in your own words. Give it with --conclusion.")
    target = workspace.target(target_name)[0]
    requirements = workspace.requirements
    with acting(
        workspace, actor, workspace.root / "system.yaml", workspace.root / "requirements.yaml"
    ) as transaction:
        runs = latest_runs(transaction.view, target)
        described = [_described(transaction.records, run) for run in runs]
        _check_belong_together(workspace, described)
        reports = [_report_of(workspace, transaction, actor, run) for run in runs]
        view = transaction.view
        cited = [(report.event.id, view.version(report)) for report in reports]
        reason = f"Results of {', '.join(run.label for run in described)}"
        control = control_of(workspace, view, summary_id(target), actor.name, reason)
        summary = inputs.Summary(target, requirements, described, cited, conclusion.strip(), actor.name)
        return record_version(
            transaction,
            actor,
            control,
            summary_document(control, summary, workspace.root / "templates"),
            {
                "evidence/requirements": canonical(Requirements(requirements=requirements)),
                "evidence/conclusion": summary.conclusion.encode(errors="replace"),
            },
            kind="summary",
            targets=(target,),
            basis=tuple(report.node.hash for report in reports),
            outcome=overall(requirements, {run.specification.id: run.results for run in described}),
        )


def _check_belong_together(workspace: Workspace, runs: list[inputs.Run]) -> None:
    first = runs[0]
    for run in runs:
        if stale := [
            item.id for item in run.specification.requirements if item not in workspace.requirements
        ]:
            raise WaitingError(
                f"{stale[0]} changed since {run.specification.id} was approved. "
                "Undo that, or have the protocol signed and run again."
            )
        moved = [change.fact for change in changes(first.inventory.facts, run.inventory.facts)]
        if moved := moved or ["the device"] * (first.devices != run.devices):
            raise WaitingError(
                f"{first.label} and {run.label} were made on different configurations ({moved[0]} differs). "
                "Run all protocols on one: `qualify run`."
            )
