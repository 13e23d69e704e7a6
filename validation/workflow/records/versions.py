"""Records one new version of a document, with all that is needed to render it again."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from validation.documents.content.inputs import DocumentHeader, HistoryEntry, SummaryContent
from validation.ledger import certificates, clock, events
from validation.ledger.documents.base import DocumentType, Fields
from validation.ledger.policy import DocumentKind
from validation.ledger.state import Document, View
from validation.ledger.tool import this_tool
from validation.ledger.transaction import Actor, Transaction
from validation.ooxml.sealing import content_digest
from validation.readers import defaults
from validation.schema.base import canonical
from validation.schema.content import DocumentContent
from validation.schema.system import SystemDescription
from validation.workflow.workspace import Workspace

if TYPE_CHECKING:
    from validation.documents.render import word

OWN_EVIDENCE = tuple(f"evidence/{role}" for role in ("rendered", "template", "control", "logo", "content"))


@dataclass(frozen=True)
class RenderedDocument:
    file: "word.WordFile"
    content: bytes | None = None  # what it says beyond the evidence of runs and protocols


def with_content(file: "word.WordFile", content: DocumentContent | SummaryContent) -> RenderedDocument:
    return RenderedDocument(
        file, canonical(replace(content, runs=()) if isinstance(content, SummaryContent) else content)
    )


def next_id(view: View, stem: str) -> str:
    numbers = (name.removeprefix(stem) for name in view.state.documents if name.startswith(stem))
    return f"{stem}{1 + max((int(number) for number in numbers if number.isdigit()), default=0):03}"


def _number(workspace: Workspace, view: View, name: str) -> str:
    """A document keeps the number that it first got."""
    numbers = {key: versions[-1].event.number for key, versions in view.state.documents.items()}
    scheme = workspace.system.documents.numbering
    if numbers.get(name) or not scheme:
        return numbers.get(name, "")
    kind = name.partition("-")[0] + ("R" if "-R-" in name else "")
    return scheme.format(id=name, type=kind, year=clock.now()[:4], n=1 + sum(map(bool, numbers.values())))


def next_header(workspace: Workspace, view: View, name: str, author: str, reason: str) -> DocumentHeader:
    """For the next version of the document `name`."""
    from validation.documents.render.logo import read_logo

    versions, founding = view.state.documents.get(name, []), view.state.founding
    history = [HistoryEntry(view.version(d), d.entry.time, d.entry.actor, d.event.reason) for d in versions]
    number = 1 + max((document.event.version for document in versions), default=0)
    system, look = workspace.system, workspace.system.documents
    return DocumentHeader(
        id=name,
        history=[*history, HistoryEntry(str(number), clock.now(), author, reason)],
        system=SystemDescription(**{key: getattr(system, key) for key in SystemDescription.model_fields}),
        demonstration=bool(founding and founding.demonstration),
        root=certificates.fingerprint(founding.root) if founding else "",
        tool=str(this_tool()),
        paper=look.paper,
        company=look.company,
        number=_number(workspace, view, name),
        logo=read_logo(workspace.root / look.logo) if look.logo else None,
        unedited=defaults.unedited_description(workspace.root / "protocols", system),
    )


def record_version(
    transaction: Transaction,
    actor: Actor,
    header: DocumentHeader,
    rendered: RenderedDocument,
    document: DocumentType,
) -> Document:
    return append_version(
        transaction, actor, header, rendered, document.kind, document.fields(), document.evidence()
    )


def append_version(
    transaction: Transaction,
    actor: Actor,
    header: DocumentHeader,
    rendered: RenderedDocument,
    kind: DocumentKind,
    fields: Fields,
    evidence: Mapping[str, bytes],
) -> Document:
    revision, file = header.history[-1], rendered.file
    event = events.DocumentWritten(
        kind=kind,
        id=header.id,
        version=int(revision.version),
        title=file.title,
        content=content_digest(file.docx),
        reason=revision.reason,
        number=header.number,
        **fields,
    )
    own = (file.docx, file.template, canonical(replace(header, logo=None)), header.logo, rendered.content)
    files = {name: data for name, data in zip(OWN_EVIDENCE, own, strict=True) if data}
    transaction.append(actor, event, files | dict(evidence))
    return transaction.view.state.documents[header.id][-1]


def render_record(workspace: Workspace, control: DocumentHeader, record: DocumentContent) -> RenderedDocument:
    from validation.documents.render.word import record_document

    return with_content(record_document(control, record, workspace.templates), record)


def write_record(
    workspace: Workspace,
    transaction: Transaction,
    actor: Actor,
    name: str,
    content: DocumentContent,
    reason: str,
    document: DocumentType,
) -> Document:
    header = next_header(workspace, transaction.view, name, actor.name, reason)
    return record_version(transaction, actor, header, render_record(workspace, header, content), document)
