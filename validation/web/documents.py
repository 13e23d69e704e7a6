"""Documents and requests: the list, each one to read and sign, and the files to download."""

import re
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import PurePath
from typing import Literal

from flask import Blueprint, Response, get_template_attribute, send_file
from markupsafe import Markup
from werkzeug.exceptions import NotFound

from validation.documents.content.change_control import PATHS
from validation.ledger.documents.releases import lacks_conclusion, takes_conclusion, undecided
from validation.ledger.policy import INDEPENDENT, Meaning
from validation.ledger.rules import signatures
from validation.ledger.state import RELEASES, Document, Run, SignableItem, Signature, View, name_key
from validation.ledger.trail import describe, ended_by, line_of
from validation.ooxml.sealing import content_digest
from validation.ooxml.text import moment
from validation.schema.assessment import ScopeDecision
from validation.schema.errors import DamagedError, InputError
from validation.schema.results import Result, Results
from validation.verifier.releases.release import RecordedRun
from validation.verifier.releases.scope import not_repeated
from validation.verifier.signature_blocks import block_of
from validation.web import differences, page_support, word
from validation.web.differences import ShownDifferences
from validation.web.page_support import page, paged, render
from validation.web.pages import awaiting
from validation.web.server_state import Snapshot
from validation.web.sources import RequestSource
from validation.workflow.changes import change_progress
from validation.workflow.reports import document_data, page_state, reading_copies
from validation.workflow.signing.pending import SigningTask, needs_recovery_key
from validation.workflow.signing.refusals import lapsed, summary_of_matrix
from validation.workflow.signing.rejections import rejection_of
from validation.workflow.signing.sign_items import needs_decision

routes = Blueprint("documents", __name__)
PLAIN_SUFFIXES = (
    *(".docx", ".odt", ".pptx", ".pdf", ".xlsx", ".xls", ".ods", ".csv", ".tsv", ".json", ".zip"),
    *(".png", ".jpg", ".jpeg", ".gif", ".bmp", ".tif", ".tiff", ".webp", ".mp4"),
)


@routes.app_template_global()
def state_of(view: View, item: SignableItem) -> str:
    if view.rejected(item):
        return "sent back" if view.signatures(item)[-1].event.repeat else "rejected"
    if not view.approval(item):
        if isinstance(item, Document) and item.is_part:
            return "part of a record" if view.document(item.event.id) is item else "replaced"
        return "lapsed" if lapsed(view, item) else "awaiting signature"
    if not isinstance(item, Document):
        return "approved"
    if _is_void(view, item):
        return "void"
    if end := ended_by(view, item):
        return "withdrawn" if end.withdrawn else "superseded"
    return "approved" if item.is_part else block_of(view, item).status.lower()


def _is_void(view: View, document: Document) -> bool:
    """A traceability matrix that was approved before its summary was rejected."""
    summary = summary_of_matrix(view, document)
    return bool(summary and view.rejected(summary))


@dataclass(frozen=True)
class TimeInForce:
    start: str
    end: str | None

    def includes(self, day: str) -> bool:
        """Any part of it, in UTC."""
        return self.start[:10] <= day and (self.end is None or day <= self.end[:10])


@routes.app_template_global()
def time_in_force(view: View, document: Document) -> TimeInForce | None:
    approval = view.approval(document)
    if approval is None or _is_void(view, document):
        return None
    end = ended_by(view, document)
    return TimeInForce(approval.entry.time, end.approval.entry.time if end else None)


routes.add_app_template_global(ended_by)
routes.add_app_template_global(rejection_of)
routes.add_app_template_global(summary_of_matrix)


@routes.get("/documents")
@page()
def documents(snapshot: Snapshot) -> str:
    view = snapshot.view

    def newest_first() -> list[Document]:
        return [item for item in reversed(view.state.items.values()) if isinstance(item, Document)]

    def words(document: Document) -> page_support.Words:
        event, period = document.event, time_in_force(view, document)
        times = [document.entry.time, period.start, period.end or ""] if period else [document.entry.time]
        names = view.label(document), describe(view, document), event.kind, event.number, event.reference
        return *names, document.entry.actor, state_of(view, document), *map(moment, times)

    rows = page_support.searched(snapshot, "documents", snapshot.once("documents", newest_first), words)
    if day := page_support.date_asked("on"):
        rows = [each for each in rows if (period := time_in_force(view, each)) and period.includes(day)]
    return render(snapshot, "documents.html", documents=paged(rows, 20), day=day)


def _reading_copy(snapshot: Snapshot, document: Document) -> bytes:
    docx = reading_copies.reading_copy(snapshot.records, document)
    if content_digest(docx) != document.event.content:
        raise DamagedError(
            f"The stored {snapshot.view.label(document)} is not what its entry names. "
            "Do not rely on it, and tell an engineer."
        )
    return docx


@dataclass
class DocumentDetails:
    """What a document's page shows beside its signatures."""

    runs: list[Run]
    related: list[Document]
    text: Markup | None = None
    tables: list[str] = field(default_factory=list)  # that its Word file carries as data
    comparisons: list[Result] = field(default_factory=list)
    unpassed: list[tuple[Run, Results]] = field(default_factory=list)  # for a deviation
    change: change_progress.ChangeProgress | None = None
    not_repeated: list[ScopeDecision] = field(default_factory=list)  # what QA can add to the scope
    differences: ShownDifferences = field(default_factory=ShownDifferences)
    absent: str = ""  # why some of it cannot be shown, and so cannot be signed here


def _details(snapshot: Snapshot, document: Document) -> DocumentDetails:
    records, view, event = snapshot.records, snapshot.view, document.event
    runs = [view.state.runs[name] for name in (*event.basis, *event.retests) if name in view.state.runs]
    details = DocumentDetails(runs, [*view.basis(document), *view.cited(document)])
    try:
        blocks = word.folded(word.blocks(_reading_copy(snapshot, document)))
        details.text = get_template_attribute("parts.html", "word")(blocks)
        details.tables = document_data.table_names(view, document)
    except InputError as absent:
        details.absent = str(absent)
        return details
    try:
        if event.kind == "change":
            details.change = change_progress.follow(records, document)
            details.not_repeated = [test for test in details.change.tests if test.action != "repeat"]
        elif event.kind in ("report", "summary", "deviation"):
            own = runs[: len(event.basis)]
            if event.kind == "summary":
                own = view.released_on(document, event.targets[0])
            results = [(run, RecordedRun(records, run).results) for run in own]
            details.comparisons = [result for _, each in results for result in each.comparisons]
            details.unpassed = results if event.kind == "deviation" else []
            details.not_repeated = not_repeated(records, document) if document.is_record else []
    except (InputError, DamagedError) as absent:
        details.absent = str(absent)
    relied_on = view.released_on(document, event.targets[0]) if event.kind == "summary" else runs
    if event.kind == "deviation":
        relied_on = runs[len(event.basis) :] or runs  # its retests, or the results that it accepts
    printed = "\n".join(block.text for block in blocks if isinstance(block, word.Paragraph))
    details.differences = differences.of_document(records, document, relied_on, printed)
    return details


def _earlier_decisions(view: View, item: SignableItem) -> list[Signature]:
    """On the work done, given with any version of the change that a release cites."""
    cited = view.cited(item) if isinstance(item, Document) and item.event.kind in RELEASES else []
    changes = (version for each in cited for version in view.state.documents[each.event.id])
    rulings = (ruling for change in changes for ruling in view.rulings(change))
    return [each for each in rulings if each.event.decision and each.event.item != item.entry.hash]


Asked = Literal["required", "optional"] | None


@dataclass(frozen=True)
class SigningForm:
    meaning: Meaning
    shown: str  # a digest of what the signature is bound to
    first: list[Document]  # must be approved before it
    conclusion: Asked
    decision: Asked
    widens: bool  # by approving an assessment
    sends_back: bool  # a record, for more tests
    alone: bool
    with_recovery_key: bool


def _form(view: View, item: SignableItem) -> SigningForm:
    needs = signatures.outstanding(view, item)
    is_last, meaning = len(needs) == 1, needs[0].meaning
    approves_change = is_last and isinstance(item, Document) and item.event.kind == "change"
    conclusion: Asked = None
    if takes_conclusion(view, item):
        conclusion = "required" if lacks_conclusion(view, item) else "optional"
    decision: Asked = None
    if is_last and needs_decision(view, [SigningTask("", "", meaning, item.entry.hash)]):
        decision = "required"
    elif approves_change and isinstance(item, Document) and undecided(view, item):
        decision = "optional"
    return SigningForm(
        meaning=meaning,
        shown=page_state.of_item(view, item),
        first=signatures.unapproved_basis(view, item) if is_last else [],
        conclusion=conclusion,
        decision=decision,
        widens=approves_change,
        sends_back=isinstance(item, Document) and item.is_record and meaning in INDEPENDENT,
        alone=meaning in INDEPENDENT and any(signatures.works_alone(view, item, p) for p in view.people()),
        with_recovery_key=needs_recovery_key(view, item),
    )


@routes.get("/items/<name>")
@page()
def item(snapshot: Snapshot, name: str) -> str:
    view = snapshot.view
    shown = page_support.item_named(view, name)
    closed = lapsed(view, shown)
    details = snapshot.once(shown, lambda: _details(snapshot, shown)) if isinstance(shown, Document) else None
    return render(
        snapshot,
        "item.html",
        item=shown,
        details=details,
        line=None if details else line_of(view, shown.entry),
        paths=PATHS,
        closed=closed,
        record=view.record_of(shown) if isinstance(shown, Document) and shown.is_part else None,
        decisions=_earlier_decisions(view, shown),
        form=None if closed else snapshot.once(("form", shown), lambda: _form(view, shown)),
        is_own_request=not details and name_key(page_support.remembered_name()) in shown.makers,
        following=next((other for other in awaiting(snapshot)[0] if other is not shown), None),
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
        raise NotFound("A request has no document. Its page shows all that is signed.")
    if document.is_part or not snapshot.view.approval(document):
        plain = f"{document.event.id}-v{snapshot.view.version(document)}-reading-copy.docx"
        return _download(_reading_copy(snapshot, document), plain)
    try:
        plain, docx = reading_copies.issued_file(snapshot.records, document)
    except FileNotFoundError:
        raise NotFound("The signed file is not among these records. Ask for it from the workspace.") from None
    return _download(docx, plain)


@routes.get("/items/<name>/data/<table>")
@page()
def data(snapshot: Snapshot, name: str, table: str) -> Response:
    document = page_support.item_named(snapshot.view, name)
    if not isinstance(document, Document) or table not in document_data.table_names(snapshot.view, document):
        raise NotFound("The document carries no such table.")
    plain, content = document_data.csv_file(snapshot.records, document, table)
    return _download(content, plain)


@routes.app_template_global()
def plain_suffix(role: str) -> str:
    """For an export, where a browser opens the file itself: anything that could hold a script is text."""
    suffix = ".docx" if role == "rendered" else PurePath(role).suffix.lower()
    return suffix if suffix in PLAIN_SUFFIXES else ".txt"


@routes.get("/entries/<name>/<int:number>")
@page()
def evidence(snapshot: Snapshot, name: str, number: int) -> Response:
    """By its place among an entry's subjects, so that no part of an address is ever a file's path."""
    entry = snapshot.view.state.graph.by_hash.get(name)
    subject = next(iter([*entry.subjects][number:]), "") if entry else ""
    if entry is None or not subject.startswith(("evidence/", "elsewhere/")):
        raise NotFound("The entry names no such evidence. Its page lists what it has.")
    role = subject.partition("/")[2]
    data = snapshot.records.evidence(entry, role)
    suffix = "" if "." in role else {b'{"': ".json", b"PK": ".docx"}.get(data[:2], "")
    return _download(data, f"{entry.subjects[subject][:12]}-{role}{suffix}")


@routes.get("/reply")
def reply() -> Response:
    source = page_support.server_state().source
    if not isinstance(source, RequestSource) or not source.opened.reply.exists():
        raise NotFound("There is no reply yet. Sign something first.")
    return _download(source.opened.reply.read_bytes(), source.opened.reply.name)


@routes.get("/reply/<int:number>")
def earlier_reply(number: int) -> Response:
    source = page_support.server_state().source
    if not isinstance(source, RequestSource) or number >= len(source.earlier_replies):
        raise NotFound("There is no such earlier reply. Home lists them.")
    path = source.earlier_replies[number].path
    return _download(path.read_bytes(), path.name)
