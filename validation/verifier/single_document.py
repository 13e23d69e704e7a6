"""Verifies one Word file by the entries that it carries, and by its workspace if that is at hand."""

from pathlib import Path

from validation.ledger.admission import Ledger
from validation.ledger.files import Folder
from validation.ledger.records import Finding, Records, read
from validation.ledger.state import Document, View
from validation.ledger.trail import ended_by
from validation.storage.workspace_folder import WorkspaceFolder
from validation.verifier.anchors import check_root
from validation.verifier.clocks import Clocks
from validation.verifier.findings import loose_ends
from validation.verifier.result import VerificationResult
from validation.verifier.word_files import check_alone, read_document


def verify_document(
    path: Path, trusted: set[str] | None, workspace: WorkspaceFolder | Records | None
) -> VerificationResult:
    ledger, document = check_alone(read_document(path))
    view, label = ledger.view, ledger.view.label(document)
    result = VerificationResult(
        checked={"entries": len(ledger.entries), "documents": 1}, heads=[ledger.entries[-1].hash]
    )
    if not view.approval(document):
        state = "was rejected" if view.rejected(document) else "is not fully signed"
        message = f"This copy is genuine, but it {state}, so it is not an issued document."
        result.add([Finding("unsigned", label, message)])
    result.add(findings=(f for f in loose_ends(view) if f.kind in ("not_independent", "recovery_key")))
    clocks = Clocks()
    clocks.add(Records(Folder(path), ledger), ledger.entries)
    result.add(findings=clocks.findings(view))
    records = read(workspace.folder) if isinstance(workspace, WorkspaceFolder) else workspace
    if records and records.view.state.founding and records.ledger.entries[0].hash == ledger.entries[0].hash:
        _check_in_workspace(records.view, ledger, document, result)
    else:
        message = "A document cannot know what came later, such as a new version. Its workspace can: use -C."
        result.add(findings=[Finding("end_unknown", label, message)])
    check_root(ledger, trusted, result)
    return result


def _check_in_workspace(view: View, carried: Ledger, document: Document, result: VerificationResult) -> None:
    label, signature = carried.view.label(document), view.state.signatures.get(carried.entries[-1].hash)
    if signature is None:
        message = "The workspace lacks its signature: it is behind, or cut short."
        result.add(findings=[Finding("end_unknown", label, message)])
    elif not view.counts(signature.entry):
        message = "A parallel rejection or revocation overruled its signature."
        result.add([Finding("overruled", label, message)])
    elif signature.completes and (end := ended_by(view, view.state.items[document.entry.hash])):
        message = "It was withdrawn." if end.withdrawn else ""
        if current := view.approved(document.event.id):
            message += f" It is superseded by {view.label(current)}."
        message = message.strip() or "It was superseded, and its successor was withdrawn."
        result.add(findings=[Finding("superseded", label, message)])
