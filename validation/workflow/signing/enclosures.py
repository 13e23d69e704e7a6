"""The evidence that travels with a signing request: all that is open or in force, and what that rests on."""

from collections.abc import Iterable, Iterator, Mapping

from validation.ledger.files import Files, evidence_path
from validation.ledger.graph import LedgerEntry
from validation.ledger.records import Finding, Records, read
from validation.ledger.state import Document, Run, View
from validation.schema.errors import InputError
from validation.verifier import file_checks
from validation.verifier.claims import undermined
from validation.verifier.findings import loose_ends
from validation.verifier.result import VerificationResult
from validation.verifier.verify import recomputed
from validation.workflow.signing.pending import open_items


class RequestRecords(Records):
    """A request's records, in which older evidence is absent and not lost."""

    is_request = True

    def evidence(self, entry: LedgerEntry, role: str) -> bytes:
        try:
            self.files.read(evidence_path(str(entry.evidence(role))))
        except FileNotFoundError:
            raise InputError(f"The request does not enclose this {role}. Read it in the workspace.") from None
        return super().evidence(entry, role)


def _documents(view: View) -> set[Document]:
    in_force = filter(None, map(view.approved, view.state.documents))
    documents = {document for document in in_force if document.event.kind not in ("change", "deviation")}
    documents |= {item for item in open_items(view) if isinstance(item, Document)}
    for target in view.targets():
        documents |= {*filter(None, (view.release(target), view.open_change(target)))}
    # A summary cites a change, which departs from a release, which rests on reports.
    for further in (view.cited, view.basis, view.basis):
        documents |= {other for document in documents for other in further(document)}
    return documents


def _runs(view: View, documents: Iterable[Document]) -> set[Run]:
    state = view.state
    names = [name for document in documents for name in (*document.event.basis, *document.event.retests)]
    runs = {state.runs[name] for name in names if name in state.runs}
    runs |= {attempts[-1] for attempts in state.attempts.values()}
    runs |= {run for target in state.deviating for run in view.open_deviations(target)}
    earlier = [name for run in runs for name in run.event.baselines.values()]
    earlier += [ending.event.carried_from or "" for run in runs for ending in run.endings]
    return runs | {state.runs[name] for name in earlier if name in state.runs}


def _subjects(view: View) -> Iterator[tuple[str, str]]:
    documents = _documents(view)
    runs = _runs(view, documents)
    entries = [entry for run in runs for entry in (*run.performed, *(ending.entry for ending in run.endings))]
    for document in documents | {run.protocol for run in runs}:
        entries += [document.entry, *document.issues, *(signature.entry for signature in document.signatures)]
    for entry in entries:
        yield from entry.subjects.items()
    # A target's state and its trends need these small files from all of its history.
    timed = [run for run in view.state.all_runs() if run.protocol.event.family == "pq"]
    small = [(entry, "changes") for entry in view.state.graph.entries]
    small += [(run.protocol.entry, "specification") for run in timed]
    small += [(ending.entry, "results") for run in timed for ending in run.endings]
    for entry, role in small:
        if digest := entry.subjects.get(f"evidence/{role}"):
            yield f"evidence/{role}", digest


def enclosures(view: View) -> dict[str, str]:
    """Each file's name and hash. What is held outside Git stays there."""
    return {
        name if name.startswith("documents/") else evidence_path(digest): digest
        for name, digest in _subjects(view)
        if name.startswith(("documents/", "evidence/")) and name != "evidence/template"
    }


def _altered(files: Files, wanted: Mapping[str, str], remedy: str) -> list[Finding]:
    names = (name for name, digest in sorted(wanted.items()) if file_checks.compare(files, name, digest))
    return [Finding("altered", name, f"The file is missing or altered. {remedy}") for name in names]


def verify_reply(records: Records, request: Files) -> list[Finding]:
    """The files of the entries that were signed on top of a request."""
    sent, named = set(request.names("entries")), file_checks.NamedFiles()
    named.add(entry for entry in records.ledger.entries if entry.path not in sent)
    return _altered(records.files, named.kept, "Remove the reply, and sign again.")


def verify_request(files: Files) -> VerificationResult:
    """The entries say what must be enclosed, so leaving out awkward evidence shows."""
    records, result = RequestRecords(**vars(read(files))), VerificationResult()
    view, wanted = records.view, enclosures(records.view)
    result.add(records.problems)
    result.add(_altered(files, wanted, "Ask for the request again."))
    rejudging = recomputed(records)
    result.add(
        [*rejudging.problems, *file_checks.check_issues(view)], [*rejudging.findings, *undermined(records)]
    )
    limits = (
        "A request holds the records as they were when it was written, without older evidence or "
        "what is held outside Git. Verdicts that rest on those were not recomputed."
    )
    result.add([], [*loose_ends(view), Finding("request", "", limits)])
    result.checked = {"entries": len(records.ledger.entries), "verdicts": rejudging.recomputed}
    return result
