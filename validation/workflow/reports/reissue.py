"""Renders a recorded document again: to show that it follows from the records, or with a new template."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

from pydantic import TypeAdapter

from validation.documents.content import revisions
from validation.documents.content.inputs import DocumentHeader, SummaryContent
from validation.documents.render import word
from validation.ledger.documents.base import RECORDS_AN_EVENT, Fields, hashes
from validation.ledger.documents.registry import document_type
from validation.ledger.records import Records
from validation.ledger.state import Document
from validation.ledger.transaction import Actor
from validation.ooxml.sealing import content_digest
from validation.schema.content import DocumentContent
from validation.schema.errors import InputError
from validation.schema.requalification import RequalificationClaims
from validation.workflow.protocols.drafts import render_protocol
from validation.workflow.records.run_reports import described, for_report
from validation.workflow.records.transaction import signed_transaction
from validation.workflow.records.versions import (
    OWN_EVIDENCE,
    RenderedDocument,
    append_version,
    next_header,
    with_content,
)
from validation.workflow.workspace import Workspace


def _render(
    records: Records, document: Document, control: DocumentHeader, templates: Path, *, anew: bool
) -> RenderedDocument:
    """As the records stood when the document was written."""
    then, kind = replace(records, seen=document.entry.past), document.event.kind
    view = then.view
    if kind == "protocol":
        specification = records.specification(document)
        return render_protocol(then, control, specification, templates)
    if kind == "report":
        return RenderedDocument(
            word.report_document(control, for_report(then, view.run_of(document)), templates)
        )
    content = records.evidence(document.entry, "content")
    if document.is_record:
        record = TypeAdapter(DocumentContent).validate_json(content)
        claims = records.parsed(document.entry, "claims", RequalificationClaims)
        runs = [described(then, run) for run in view.released_on(document, document.event.targets[0])]
        return with_content(word.requalification_document(control, record, claims, runs, templates), record)
    if kind != "summary":
        record = TypeAdapter(DocumentContent).validate_json(content)
        return with_content(word.record_document(control, record, templates), record)
    summary = TypeAdapter(SummaryContent).validate_json(content)
    if anew:
        points = summary.points
        if records.view.approval(document):  # what it said of other documents may no longer hold
            target = document.event.targets[0]
            weakened = revisions.first_page(then, view.released_on(document, target), target)
            points = weakened if document.event.released else points[: len(weakened) + 1]
        summary = replace(summary, points=[*points, f"It is {view.label(document)}, issued again."])
    runs = [described(then, view.run_of(report)) for report in view.basis(document)]
    return with_content(word.summary_document(control, replace(summary, runs=runs), templates), summary)


def regenerates(workspace: Workspace, document: Document) -> bool:
    """Whether the records and the recorded template give the content that was signed."""
    records, entry = workspace.records(), document.entry
    control = TypeAdapter(DocumentHeader).validate_json(records.evidence(entry, "control"))
    control = replace(control, logo=records.evidence(entry, "logo") if entry.evidence("logo") else None)
    template, kind = records.evidence(entry, "template"), document.event.kind
    with TemporaryDirectory() as folder:
        name = "record" if document.is_record else document_type(kind).template
        name += ".docx" if template.startswith(b"PK") else ".xml"
        Path(folder, name).write_bytes(template)
        docx = _render(records, document, control, Path(folder), anew=False).file.docx
    return content_digest(docx) == document.event.content and docx == records.evidence(entry, "rendered")


def reissue(workspace: Workspace, actor: Actor, name: str, reason: str) -> Document:
    """The next version of a document, with the same content and no new tests."""
    with signed_transaction(workspace, actor) as transaction:
        records, view = transaction.records, transaction.view
        document = view.document(name)
        if document is None:
            raise InputError(f"There is no document {name}. `qualify log --type rendered` lists them.")
        if (
            why := RECORDS_AN_EVENT
            if document.is_record
            else document_type(document.event.kind).why_not_reissued
        ):
            raise InputError(f"{name} cannot be issued again: {why}.")
        control = next_header(workspace, view, name, actor.name, reason)
        rendered = _render(records, document, control, workspace.templates, anew=True)
        kept = [subject for subject in document.entry.subjects if subject not in ("root", *OWN_EVIDENCE)]
        attached = {subject: records.evidence(document.entry, subject.partition("/")[2]) for subject in kept}
        fields = cast(Fields, document.event.model_dump(include=set(Fields.__annotations__)))
        # The change is closed, and its decision stands on the release that closed it.
        if view.approval(document):
            fields["cites"] = hashes(d for d in view.cited(document) if d.event.kind != "change")
        if document.is_part:  # it is now to be signed on its own
            fields |= Fields(one_step=False, basis=(), cites=())
        return append_version(transaction, actor, control, rendered, document.event.kind, fields, attached)
