"""Documents and requests: the list, each one to read and sign, and the files to download."""

import re
from io import BytesIO
from pathlib import PurePath
from typing import Any

from flask import Blueprint, Response, get_template_attribute, send_file
from werkzeug.exceptions import NotFound

from validation.documents.content.change_control import PATHS
from validation.ledger.documents.releases import undecided
from validation.ledger.rules import signatures
from validation.ledger.state import Document, SignableItem, View
from validation.ledger.trail import ended_by, line_of
from validation.ooxml.sealing import content_digest
from validation.schema.errors import DamagedError, InputError
from validation.verifier.releases.release import RecordedRun
from validation.verifier.signature_blocks import block_of
from validation.web import page_support, word
from validation.web.page_support import page, paged, render
from validation.web.pages import awaiting
from validation.web.server_state import Snapshot
from validation.web.sources import RequestSource
from validation.workflow.changes import change_progress
from validation.workflow.reports import page_state, reading_copies
from validation.workflow.signing.pending import SigningTask
from validation.workflow.signing.refusals import lapsed
from validation.workflow.signing.sign_items import needs_decision

routes = Blueprint("documents", __name__)


def state_of(view: View, item: SignableItem) -> str:
    if view.rejected(item):
        return "rejected"
    if not view.approval(item):
        return "lapsed" if lapsed(view, item) else "awaiting signature"
    if not isinstance(item, Document):
        return "approved"
    if end := ended_by(view, item):
        return "withdrawn" if end.withdrawn else "superseded"
    return block_of(view, item).status.lower()


routes.add_app_template_global(state_of)
routes.add_app_template_global(ended_by)


@routes.get("/documents")
@page()
def documents(snapshot: Snapshot) -> str:
    view = snapshot.view

    def listed() -> list[Document]:
        return [item for item in reversed(view.state.items.values()) if isinstance(item, Document)]

    def words(one: Document) -> page_support.Words:
        return view.label(one), one.event.title, one.event.kind, one.event.number, state_of(view, one)

    found = page_support.searched(snapshot, "documents", snapshot.once("documents", listed), words)
    return render(snapshot, "documents.html", documents=paged(found, 20))


def _reading_copy(snapshot: Snapshot, document: Document) -> bytes:
    docx = reading_copies.reading_copy(snapshot.records, document)
    if content_digest(docx) != document.event.content:
        raise DamagedError(f"The stored {snapshot.view.label(document)} is not what its entry names.")
    return docx


def _about_document(snapshot: Snapshot, document: Document) -> dict[str, Any]:
    records, view, event = snapshot.records, snapshot.view, document.event
    runs = [view.state.runs[name] for name in (*event.basis, *event.retests) if name in view.state.runs]
    found: dict[str, Any] = {"runs": runs, "related": [*view.basis(document), *view.cited(document)]}
    found["compared"] = []
    try:
        if event.kind in ("report", "summary", "deviation"):
            own = (
                map(view.run_of, view.basis(document))
                if event.kind == "summary"
                else runs[: len(event.basis)]
            )
            found["compared"] = [
                result for run in own for result in RecordedRun(records, run).results.comparisons
            ]
        found["text"] = get_template_attribute("parts.html", "word")(
            word.blocks(_reading_copy(snapshot, document))
        )
        if event.kind == "change":
            found |= {"change": change_progress.follow(records, document), "path": PATHS[str(event.path)]}
        if event.kind == "deviation":
            deviated = runs[: len(event.basis)]
            found["unpassed"] = [(run, RecordedRun(records, run).results) for run in deviated]
    except InputError as absent:
        found["absent"] = str(absent)
    return found


def _form(view: View, item: SignableItem) -> dict[str, Any]:
    needs = signatures.outstanding(view, item)
    last, task = len(needs) == 1, SigningTask("", "", needs[0].meaning, item.entry.hash)
    is_change = isinstance(item, Document) and item.event.kind == "change"
    required = last and needs_decision(view, [task])
    offered = last and isinstance(item, Document) and is_change and undecided(view, item)
    return {
        "meaning": task.meaning,
        "shown": page_state.of_item(view, item),
        "first": signatures.unapproved_basis(view, item) if last else [],
        "decision": "required" if required else "optional" if offered else None,
        "widens": last and is_change,
        "alone": task.meaning in ("reviewed", "approved")
        and any(signatures.works_alone(view, item, person) for person in view.people()),
    }


@routes.get("/items/<name>")
@page()
def item(snapshot: Snapshot, name: str) -> str:
    view, found = snapshot.view, page_support.item_named(snapshot.view, name)
    why = lapsed(view, found)
    if isinstance(found, Document):
        about = snapshot.once(found, lambda: _about_document(snapshot, found))
    else:
        about = {"line": line_of(view, found.entry)}
    return render(
        snapshot,
        "item.html",
        item=found,
        is_document=isinstance(found, Document),
        closed=why,
        form=None if why else snapshot.once(("form", found), lambda: _form(view, found)),
        following=next((other for other in awaiting(snapshot)[0] if other is not found), None),
        **about,
    )


def _download(data: bytes, name: str) -> Response:
    """Never shown in the page's origin, whatever it holds."""
    plain = re.sub(r"[^\w.\xa0-\U0010ffff-]+", "_", name)
    return send_file(BytesIO(data), "application/octet-stream", as_attachment=True, download_name=plain)


@routes.get("/items/<name>/file")
@page()
def file(snapshot: Snapshot, name: str) -> Response:
    document = page_support.item_named(snapshot.view, name)
    if not isinstance(document, Document):
        raise NotFound("A request has no document.")
    if not snapshot.view.approval(document):
        plain = f"{document.event.id}-v{snapshot.view.version(document)}-reading-copy.docx"
        return _download(_reading_copy(snapshot, document), plain)
    try:
        plain, docx = reading_copies.issued_file(snapshot.records, document)
    except FileNotFoundError:
        raise NotFound("The signed file is not among these records. Ask for it from the workspace.") from None
    return _download(docx, plain)


@routes.app_template_global()
def plain_suffix(role: str) -> str:
    """For an export, where a browser opens the file itself: anything that could hold a script is text."""
    suffix = ".docx" if role == "rendered" else PurePath(role).suffix.lower()
    return suffix if suffix in (".docx", ".pdf", ".png", ".jpg", ".jpeg", ".csv") else ".txt"


@routes.get("/entries/<name>/<int:number>")
@page()
def evidence(snapshot: Snapshot, name: str, number: int) -> Response:
    """By its place among an entry's subjects, so that no part of an address is ever a file's path."""
    entry = snapshot.view.state.graph.by_hash.get(name)
    subject = next(iter([*entry.subjects][number:]), "") if entry else ""
    if entry is None or not subject.startswith(("evidence/", "elsewhere/")):
        raise NotFound("The entry names no such evidence.")
    role = subject.partition("/")[2]
    data = snapshot.records.evidence(entry, role)
    suffix = "" if "." in role else ".json" if data.startswith(b"{") else ".docx" * data.startswith(b"PK")
    return _download(data, f"{entry.subjects[subject][:12]}-{role}{suffix}")


@routes.get("/reply")
def reply() -> Response:
    source = page_support.server_state().source
    if not isinstance(source, RequestSource) or not source.opened.reply.exists():
        raise NotFound("There is no reply yet. Sign something first.")
    return _download(source.opened.reply.read_bytes(), source.opened.reply.name)
