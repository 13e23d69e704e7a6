"""The lightest record: one run and one document, signed by its author alone."""

from validation.documents.content import extracts
from validation.judging.verdicts import judges
from validation.ledger.documents.note import BenchmarkNote, NotedRun
from validation.ledger.state import Document
from validation.ledger.transaction import Actor
from validation.schema.content import Section
from validation.schema.system import Target
from validation.suite.exhibits import exhibits
from validation.suite.protocol_file import Protocol
from validation.workflow.records.transaction import signed_transaction
from validation.workflow.records.versions import next_id, write_record
from validation.workflow.runs.dry_run import DryRun, dry_run
from validation.workflow.workspace import Workspace


def note(
    workspace: Workspace, actor: Actor, protocol: Protocol, name: str, target: Target, conclusion: str
) -> tuple[Document, DryRun]:
    ran = dry_run(protocol, target, workspace.progress, workspace=workspace)
    facts = ran.inventory.facts
    shown = exhibits(ran.specification, ran.devices, facts, ran.observed, {})
    figures = [
        Section(f"{test} on {device or name}", exhibits=test_figures) for test, device, test_figures in shown
    ]
    document = BenchmarkNote(
        target=name,
        outcome=ran.results.verdict,
        protocol=ran.specification,
        run=NotedRun(devices=tuple(ran.devices), judges=judges(ran.specification)),
        inventory=ran.inventory,
        observations=ran.observed,
        results=ran.results,
        held=bool(workspace.store),
    )
    record = extracts.note(ran.specification, ran.results, facts, figures, conclusion)
    with signed_transaction(workspace, actor) as transaction:
        number, reason = next_id(transaction.view, "NOTE-"), f"A run of {protocol.id}"
        return write_record(workspace, transaction, actor, number, record, reason, document), ran
