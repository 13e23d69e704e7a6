"""Records one new version of a document."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from validation.documents.inputs import Control, Record, Revision
from validation.documents.sealing import content_digest
from validation.records import certificates, clock
from validation.records.events import Rendered
from validation.records.state import Document, View
from validation.records.tool import this_tool
from validation.records.writing import Actor, Transaction
from validation.workflow.workspace import Workspace

if TYPE_CHECKING:
    from validation.documents import render


def control_of(workspace: Workspace, view: View, name: str, author: str, reason: str) -> Control:
    """For the next version of the document `name`."""
    versions, founding = view.state.documents.get(name, []), view.state.founding
    history = [Revision(view.version(d), d.node.time, d.node.actor, d.event.reason) for d in versions]
    number = 1 + max((document.event.version for document in versions), default=0)
    return Control(
        id=name,
        history=[*history, Revision(str(number), clock.now(), author, reason)],
        system=workspace.system,
        demonstration=bool(founding and founding.demonstration),
        root=certificates.fingerprint(founding.root) if founding else "",
        tool=str(this_tool()),
    )


def record_version(
    transaction: Transaction,
    actor: Actor,
    control: Control,
    rendered: "render.Rendered",
    attached: Mapping[str, bytes],
    **fields: Any,
) -> Document:
    revision = control.history[-1]
    event = Rendered(
        id=control.id,
        version=int(revision.version),
        title=rendered.title,
        content=content_digest(rendered.docx),
        reason=revision.reason,
        **fields,
    )
    files = {"evidence/rendered": rendered.docx, "evidence/template": rendered.template, **attached}
    transaction.append(actor, event, files)
    return transaction.view.state.documents[control.id][-1]


def write_record(
    workspace: Workspace,
    transaction: Transaction,
    actor: Actor,
    name: str,
    record: Record,
    reason: str,
    attached: Mapping[str, bytes],
    **fields: Any,
) -> Document:
    from validation.documents.render import record_document

    control = control_of(workspace, transaction.view, name, actor.name, reason)
    rendered = record_document(control, record, workspace.templates)
    return record_version(transaction, actor, control, rendered, attached, **fields)
