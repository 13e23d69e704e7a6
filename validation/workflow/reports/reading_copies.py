"""Copies for reading: a preview of a protocol that is not signed yet, and signed PDF/A."""

from dataclasses import dataclass
from pathlib import Path

from validation.ledger import clock
from validation.ledger.policy import default_policy
from validation.ledger.records import Records
from validation.ledger.rules.signatures import outstanding
from validation.ledger.state import Document, Person, SignableItem
from validation.ledger.trail import describe
from validation.ledger.transaction import Actor
from validation.ooxml.sealing import seal
from validation.schema.base import sha256
from validation.schema.errors import DamagedError, InputError, WaitingError
from validation.storage.disk import replace_file
from validation.verifier.signature_blocks import block_of
from validation.workflow.protocols.drafts import Draft
from validation.workflow.records.versions import next_header
from validation.workflow.signing.pending import (
    draft_path,
    draft_task,
    drafts_in,
    find_item,
    open_items,
    refusal,
)
from validation.workflow.workspace import Workspace
from validation.workflow.workspace.output_files import check_destination
from validation.workflow.workspace.record_store import RecordStore
from validation.workflow.workspace.signers import signer_of


@dataclass(frozen=True)
class AwaitingCopy:
    item: str
    title: str
    needs: list[str]
    file: Path | None
    refusal: str | None = None  # why it can only be rejected


def awaiting(place: RecordStore) -> list[AwaitingCopy]:
    records, copies = place.records(), {}
    view = records.view
    for item in open_items(view):
        file = (
            _reading_copy(place, item, draft_path(place, view, item)) if isinstance(item, Document) else None
        )
        needs = list(map(str, outstanding(view, item)))
        key = item.event.id if isinstance(item, Document) else item.entry.hash
        copies[key] = AwaitingCopy(
            view.label(item), describe(view, item), needs, file, refusal(records, item)
        )
    if isinstance(place, Workspace):
        policy = view.policy if view.state.founding else default_policy()
        for draft in drafts_in(place):
            task, needs = draft_task(view, draft), list(map(str, policy.needs(draft.document.kind)))
            copies[draft.id] = AwaitingCopy(task.label, task.title, needs, _preview(place, draft))
    return list(copies.values())


def reading_copy(records: Records, document: Document) -> bytes:
    """Made afresh from the records, so that what is read is what will be signed."""
    return seal(
        records.evidence(document.entry, "rendered"),
        block_of(records.view, document),
        b"{}",
        None,
        clock.now(),
        "",
    )


def _reading_copy(place: RecordStore, document: Document, path: Path) -> Path:
    replace_file(path, reading_copy(place.records(), document))
    return path


def _preview(workspace: Workspace, draft: Draft) -> Path:
    name = draft.id
    control = next_header(workspace, workspace.records().view, name, "not yet signed", draft.reason)
    path = workspace.drafts / f"{name}-v{control.history[-1].version}.docx"
    replace_file(path, draft.render(control).file.docx)
    return path


def issued(workspace: Workspace, name: str) -> tuple[str, bytes]:
    """The file name and content of a fully signed document."""
    records = workspace.records()
    return issued_file(records, records.view.approved(name) or find_item(records.view, name))


def issued_file(records: Records, document: SignableItem) -> tuple[str, bytes]:
    if isinstance(document, Document) and document.is_part:
        raise InputError(
            f"{records.view.label(document)} has no signed file of its own. "
            f"{block_of(records.view, document).status}: ask for that."
        )
    issues = (
        [node for node in document.issues if records.view.counts(node)]
        if isinstance(document, Document)
        else []
    )
    if not issues:
        raise WaitingError(
            f"{records.view.label(document)} is not an issued document. See `qualify pending`."
        )
    file, digest = next(pair for pair in issues[-1].subjects.items() if pair[0].startswith("documents/"))
    if sha256(docx := records.files.read(file)) != digest:
        raise DamagedError(f"records/{file} was altered. Restore it from Git or a backup.")
    return Path(file).name, docx


def retrieve(workspace: Workspace, name: str, folder: Path) -> tuple[Document, Path]:
    view = workspace.records().view
    document = view.approved(name) or find_item(view, name)
    if not isinstance(document, Document):
        raise InputError(f"{name} is a request, and has no document. See `qualify log --item {name}`.")
    if document.is_part or not view.approval(document):
        check_destination(workspace, path := folder / draft_path(workspace, view, document).name)
        return document, _reading_copy(workspace, document, path)
    file, docx = issued(workspace, view.label(document))
    check_destination(workspace, folder / file)
    replace_file(folder / file, docx)
    return document, folder / file


def pdf_copy(workspace: Workspace, person: Person, actor: Actor, name: str, docx: bytes) -> bytes:
    """Its signature attests the copy. The approvals are those that the document prints."""
    from validation.documents.render.pdf import signed_pdf

    authority = workspace.records().view.policy.time_authority
    reason = f"True copy of {name}, SHA-256 {sha256(docx)}"
    return signed_pdf(docx, signer_of(person, actor), reason, authority.url if authority else None)
