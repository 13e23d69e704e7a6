"""The lightest record: one run and one document, signed by its author alone."""

from validation.documents import extracts
from validation.documents.inputs import Section
from validation.model.base import canonical
from validation.model.system import Target
from validation.records.rejudging import Note
from validation.records.state import Document
from validation.records.writing import Actor
from validation.suite.exhibiting import exhibits
from validation.suite.judging import judges
from validation.suite.loading import Protocol
from validation.workflow.acting import acting
from validation.workflow.dry_run import DryRun, dry_run
from validation.workflow.rendering import next_id, write_record
from validation.workflow.workspace import Workspace


def note(
    workspace: Workspace, actor: Actor, protocol: Protocol, name: str, target: Target, conclusion: str
) -> tuple[Document, DryRun]:
    ran = dry_run(protocol, target, workspace.progress, workspace=workspace)
    facts = ran.inventory.facts
    shown = exhibits(ran.specification, ran.devices, facts, ran.observed, {})
    figures = [Section(f"{test} on {device or name}", exhibits=found) for test, device, found in shown]
    attached = {
        "evidence/specification": canonical(ran.specification),
        "evidence/inventory": canonical(ran.inventory),
        "evidence/results": canonical(ran.results),
        "evidence/note": canonical(Note(devices=tuple(ran.devices), judges=judges(ran.specification))),
        f"{'elsewhere' if workspace.store else 'evidence'}/observations": canonical(ran.observed),
    }
    record = extracts.note(ran.specification, ran.results, facts, figures, conclusion)
    with acting(workspace, actor) as transaction:
        fields = {"kind": "note", "targets": (name,), "outcome": ran.results.verdict}
        number = next_id(transaction.view, "NOTE-")
        return write_record(
            workspace, transaction, actor, number, record, f"A run of {protocol.id}", attached, **fields
        ), ran
