"""Records one new version of a document, with all that is needed to render it again."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from validation.documents.inputs import Control, Record, Revision, Summary
from validation.documents.sealing import content_digest
from validation.model import defaults
from validation.model.base import canonical
from validation.model.system import Described
from validation.records import certificates, clock, events
from validation.records.state import Document, View
from validation.records.tool import this_tool
from validation.records.writing import Actor, Transaction
from validation.workflow.workspace import Workspace

if TYPE_CHECKING:
    from validation.documents import render

OWN_EVIDENCE = tuple(f"evidence/{role}" for role in ("rendered", "template", "control", "logo", "content"))


@dataclass(frozen=True)
class Rendered:
    file: "render.Rendered"
    content: bytes | None = None  # what it says beyond the evidence of runs and protocols


def with_content(file: "render.Rendered", content: Record | Summary) -> Rendered:
    return Rendered(file, canonical(replace(content, runs=()) if isinstance(content, Summary) else content))


def next_id(view: View, stem: str) -> str:
    numbers = (name.removeprefix(stem) for name in view.state.documents if name.startswith(stem))
    return f"{stem}{1 + max((int(number) for number in numbers if number.isdigit()), default=0):03}"


def _number(workspace: Workspace, view: View, name: str) -> str:
    """A document keeps the number that it first got."""
    numbers = {key: versions[-1].event.number for key, versions in view.state.documents.items()}
    scheme = workspace.system.documents.numbering
    if numbers.get(name) or not scheme:
        return numbers.get(name, "")
    kind = name.partition("-")[0] + "R" * ("-R-" in name)
    return scheme.format(id=name, type=kind, year=clock.now()[:4], n=1 + sum(map(bool, numbers.values())))


def control_of(workspace: Workspace, view: View, name: str, author: str, reason: str) -> Control:
    """For the next version of the document `name`."""
    from validation.documents.logo import read_logo

    versions, founding = view.state.documents.get(name, []), view.state.founding
    history = [Revision(view.version(d), d.node.time, d.node.actor, d.event.reason) for d in versions]
    number = 1 + max((document.event.version for document in versions), default=0)
    system, look = workspace.system, workspace.system.documents
    return Control(
        id=name,
        history=[*history, Revision(str(number), clock.now(), author, reason)],
        system=Described(**{key: getattr(system, key) for key in Described.model_fields}),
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
    control: Control,
    rendered: Rendered,
    attached: Mapping[str, bytes],
    **fields: Any,
) -> Document:
    revision, file = control.history[-1], rendered.file
    event = events.Rendered(
        id=control.id,
        version=int(revision.version),
        title=file.title,
        content=content_digest(file.docx),
        reason=revision.reason,
        number=control.number,
        **fields,
    )
    own = (file.docx, file.template, canonical(replace(control, logo=None)), control.logo, rendered.content)
    files = {name: data for name, data in zip(OWN_EVIDENCE, own, strict=True) if data}
    transaction.append(actor, event, files | dict(attached))
    return transaction.view.state.documents[control.id][-1]


def render_record(workspace: Workspace, control: Control, record: Record) -> Rendered:
    from validation.documents.render import record_document

    return with_content(record_document(control, record, workspace.templates), record)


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
    control = control_of(workspace, transaction.view, name, actor.name, reason)
    return record_version(
        transaction, actor, control, render_record(workspace, control, record), attached, **fields
    )
