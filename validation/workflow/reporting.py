"""A run's report, drawn from the records."""

from dataclasses import replace

from validation.documents import inputs
from validation.documents.change_records import moved
from validation.model.facts import Inventory
from validation.model.results import Results
from validation.records.events import Noticed
from validation.records.reading import Records
from validation.records.rejudging import observed_in
from validation.records.state import Document, Run, View, report_id
from validation.records.writing import Actor, Transaction
from validation.suite.exhibiting import exhibits
from validation.suite.judging import Observations
from validation.workflow.blocks import signed_by
from validation.workflow.rendering import Rendered, control_of, record_version
from validation.workflow.workspace import Workspace


def _attempt(view: View, run: Run) -> inputs.Attempt:
    ended = [ending.event for ending in run.endings if ending.node.within(view.seen)]
    outcome = ended[-1].outcome if ended else "aborted"
    return inputs.Attempt(view.label(run), view.version(run.protocol), run.began, run.node.actor, outcome)


def dry_runs(records: Records, protocol: str) -> int:
    seen = records.view.seen
    noticed = (n.event for n in records.ledger.nodes if isinstance(n.event, Noticed) and n.within(seen))
    return len({event.id for event in noticed if event.what == "dry_run" and event.about == protocol})


def described(records: Records, run: Run) -> inputs.Run:
    view, name, ending = records.view, run.protocol.event.id, run.endings[-1]
    approval = run.approval
    return inputs.Run(
        label=view.label(run),
        entry=ending.node.hash,
        specification=records.specification(run.protocol),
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
        started=run.began,
        ended=ending.node.time,
        published=ending.event.published,
        notices=tuple(dict.fromkeys(filter(None, (*ending.event.notices, ending.event.concern)))),
        inventory=records.parsed(ending.node, "inventory", Inventory),
        results=records.parsed(ending.node, "results", Results),
        attempts=[_attempt(view, attempt) for attempt in view.attempts(name, run.event.target)],
        dry_runs=dry_runs(records, name),
    )


def _figures(records: Records, run: Run, shown: inputs.Run) -> list[inputs.Section]:
    observed = records.parsed(run.endings[-1].node, "observations", Observations)
    baselines, facts = observed_in(records, run.event.baselines), shown.inventory.facts
    carried = {result.test for result in shown.results.results if result.carried}
    return [
        inputs.Section(f"{test} on {device}" if device else test, exhibits=found)
        for test, device, found in exhibits(
            shown.specification, run.event.devices, facts, observed, baselines
        )
        if test not in carried
    ]


def _beside_release(records: Records, run: Run, shown: inputs.Run) -> list[inputs.Section]:
    if not (previous := run.event.baselines.get("previous")):
        return []
    state = records.ledger.state
    before = records.parsed(state.graph.by_hash[previous], "results", Results)
    text = f"Before is {records.view.label(state.runs[previous])}, on which the target was last released."
    return [
        inputs.Section("Before and after", [text], moved([(run.protocol.event.id, before, shown.results)]))
    ]


def for_report(records: Records, run: Run) -> inputs.Run:
    shown = described(records, run)
    return replace(
        shown, figures=_figures(records, run, shown), sections=_beside_release(records, run, shown)
    )


def write_report(workspace: Workspace, transaction: Transaction, actor: Actor, run: Run) -> Document:
    from validation.documents.render import report_document

    shown = for_report(transaction.records, run)
    name = report_id(run.protocol.event.id, run.event.target)
    control = control_of(workspace, transaction.view, name, actor.name, f"Results of {shown.label}")
    return record_version(
        transaction,
        actor,
        control,
        Rendered(report_document(control, shown, workspace.templates)),
        {},
        kind="report",
        targets=(run.event.target,),
        basis=(shown.entry,),
        outcome=shown.results.verdict,
    )
