"""A run's report, drawn from the records."""

from dataclasses import replace

from validation.documents.content import inputs, model_evidence, revisions
from validation.documents.content.change_control import before_and_after
from validation.judging.runs import observed_in
from validation.ledger.documents.report import RunReport
from validation.ledger.events import Noticed
from validation.ledger.records import Records
from validation.ledger.state import Document, Run, View, report_id
from validation.ledger.transaction import Actor, Transaction
from validation.schema.content import Section
from validation.schema.facts import Inventory
from validation.schema.results import Observations, Results
from validation.suite.exhibits import exhibits
from validation.verifier.signature_blocks import signed_by
from validation.workflow.records.data_history import history_of
from validation.workflow.records.versions import RenderedDocument, next_header, record_version
from validation.workflow.workspace import Workspace


def _attempt(view: View, run: Run) -> inputs.ReportedAttempt:
    ended = [ending.event for ending in run.endings if ending.entry.within(view.seen)]
    outcome = ended[-1].outcome if ended else "aborted"
    return inputs.ReportedAttempt(
        view.label(run), view.version(run.protocol), run.began, run.entry.actor, outcome
    )


def dry_runs(records: Records, protocol: str) -> int:
    seen = records.view.seen
    noticed = (n.event for n in records.ledger.entries if isinstance(n.event, Noticed) and n.within(seen))
    return len({event.id for event in noticed if event.what == "dry_run" and event.about == protocol})


def described(records: Records, run: Run) -> inputs.ReportedRun:
    view, name, ending = records.view, run.protocol.event.id, run.endings[-1]
    approval, by = run.approval, signed_by(run.approval)
    if run.protocol.is_part:
        by += f" (as version {view.version(view.as_signed(run.protocol))}; only version pins moved since)"
    return inputs.ReportedRun(
        label=view.label(run),
        entry=ending.entry.hash,
        specification=records.executed(run),
        approval=inputs.ProtocolApproval(
            view.version(run.protocol),
            approval.entry.hash,
            by,
            approval.entry.time,
            approval.event.independent,
        ),
        target=run.event.target,
        node=ending.event.node,
        devices=ending.event.devices,
        executor=run.entry.actor,
        started=run.began,
        ended=ending.entry.time,
        published=ending.event.published,
        notices=tuple(dict.fromkeys(filter(None, (*ending.event.notices, ending.event.concern)))),
        inventory=records.parsed(ending.entry, "inventory", Inventory),
        results=records.parsed(ending.entry, "results", Results),
        attempts=[_attempt(view, attempt) for attempt in view.attempts(name, run.event.target)],
        dry_runs=dry_runs(records, name),
    )


def _figures(records: Records, run: Run, shown: inputs.ReportedRun) -> list[Section]:
    observed = records.parsed(run.endings[-1].entry, "observations", Observations)
    baselines, facts = observed_in(records, run.event.baselines), shown.inventory.facts
    carried = {result.test for result in shown.results.results if result.carried}
    return [
        Section(f"{test} on {device}" if device else test, exhibits=figures)
        for test, device, figures in exhibits(
            shown.specification, run.event.devices, facts, observed, baselines
        )
        if test not in carried
    ]


def _beside_release(records: Records, run: Run, shown: inputs.ReportedRun) -> list[Section]:
    if not (previous := run.event.baselines.get("previous")):
        return []
    state = records.ledger.state
    before = records.parsed(state.graph.by_hash[previous], "results", Results)
    released_run = records.view.label(state.runs[previous])
    return [before_and_after(run.protocol.event.id, released_run, before, shown.results)]


def about_models(records: Records, shown: inputs.ReportedRun) -> list[Section]:
    hashes = {item.name: item.sha256 for item in shown.specification.inputs}
    data_sets = model_evidence.judged_data_sets(shown.specification)
    histories = {name: history_of(records, hashes[name]) for name in data_sets}
    return model_evidence.sections(shown.specification, shown.results, histories)


def for_deviation(records: Records, run: Run) -> inputs.ReportedRun:
    """A check of production has no report, so its deviation shows its table and chart."""
    shown = described(records, run)
    return replace(shown, figures=_figures(records, run, shown)) if run.event.production else shown


def for_report(records: Records, run: Run) -> inputs.ReportedRun:
    shown = described(records, run)
    sections = [*about_models(records, shown), *_beside_release(records, run, shown)]
    points = [*revisions.first_page(records, [run]), *shown.points]
    return replace(shown, figures=_figures(records, run, shown), sections=sections, points=points)


def write_report(workspace: Workspace, transaction: Transaction, actor: Actor, run: Run) -> Document:
    from validation.documents.render.word import report_document

    shown = for_report(transaction.records, run)
    name = report_id(run.protocol.event.id, run.event.target)
    control = next_header(workspace, transaction.view, name, actor.name, f"Results of {shown.label}")
    return record_version(
        transaction,
        actor,
        control,
        RenderedDocument(report_document(control, shown, workspace.templates)),
        RunReport(run=run, outcome=shown.results.verdict),
    )
