"""Signing on a machine with no Git, torch or target: a request file goes out, and a reply comes back.

A request holds every entry, so the same rules apply on the signer's machine, and the evidence
of what is open or in force. A reply holds only new files, and joins the records as a parallel branch does.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from validation.ledger.events import Issued, KeyRequested, Performed, Signed
from validation.ledger.files import Archive, Overlay, evidence_path
from validation.ledger.graph import LedgerEntry
from validation.ledger.policy import Meaning
from validation.ledger.records import ENTRY, HEAD, RECORD, Records, read
from validation.ledger.state import Document, SignableItem, Signature, View
from validation.ledger.transaction import UNFOUNDED, Transaction
from validation.schema.base import sha256
from validation.schema.errors import DamagedError, InputError, QualifyError
from validation.schema.progress import Progress
from validation.storage.home import home
from validation.verifier import file_checks
from validation.verifier.releases import gate
from validation.verifier.releases.release import Release
from validation.verifier.word_files import check_issued
from validation.workflow.signing.enclosures import RequestRecords, enclosures
from validation.workflow.signing.pending import open_items
from validation.workflow.signing.refusals import unsound
from validation.workflow.workspace import Workspace
from validation.workflow.workspace.nodes import declared_targets
from validation.workflow.workspace.output_files import check_destination, write_archive
from validation.workflow.workspace.record_store import RecordStore

REQUEST, REPLY = "request/", "reply/"
HAS_STORE = "has-store"  # an empty file in a request, if attachments must stay out of Git
TARGETS = "targets"  # their names, one on each line: no entry has them before the first run


def write_request(workspace: Workspace, path: Path) -> list[SignableItem]:
    check_destination(workspace, path)
    with workspace.locked():
        records = workspace.records()
        if not records.ledger.entries:
            raise InputError(UNFOUNDED)
        items = open_items(records.view)
        names = {name for name in records.files.names() if ENTRY.fullmatch(name) or HEAD.fullmatch(name)}
        names |= enclosures(records.view).keys()
        files = ((REQUEST + name, records.files.read(name)) for name in sorted(names))
        beside = {REQUEST + TARGETS: "\n".join(declared_targets(workspace.system)).encode()}
        if workspace.store:
            beside[REQUEST + HAS_STORE] = b""
        write_archive(path, chain(files, beside.items()))
    return items


def _reply_files(path: Path) -> dict[str, bytes]:
    archive = Archive(path, REPLY)
    if not archive.names():
        raise InputError(f"{path} is not a reply. Give the file that signing a request wrote beside it.")
    return {name: archive.read(name) for name in archive.names() if RECORD.fullmatch(name)}


def kept_requests() -> Path:
    """Where the review page keeps the requests that were opened on it, each in a folder of its own."""
    return home() / "requests"


def _replies_near(request: Path) -> list[Path]:
    if request.parent.parent == kept_requests().absolute():
        return sorted(request.parent.parent.glob("*/*-reply-*.zip"))
    return sorted(request.parent.glob("*-reply-*.zip"))


@dataclass(frozen=True)
class EarlierReply:
    """It answers another request of the same workspace, and this request lacks what was signed in it."""

    path: Path
    signed: list[str]

    def __str__(self) -> str:
        return f"This request lacks what was signed in an earlier reply: {'; '.join(self.signed)}."


class RequestFile(RecordStore):
    def __init__(self, path: Path, progress: Progress | None = None) -> None:
        self.progress = progress or Progress()
        self.request = Archive(path, REQUEST)
        if not self.request.names("entries"):
            raise InputError(f"{path} is not a signing request. Ask for one: `qualify request FILE`.")
        # The hash keeps an old reply from being mixed into a new request of the same name.
        heads = sha256("".join(sorted(self.request.names("heads"))).encode())[:8]
        self._replies = _replies_near(path)
        # The same request may have been saved twice, under two names. It still has one reply.
        begun = [each for each in self._replies if each.name.endswith(f"-reply-{heads}.zip")]
        self.reply = path.with_name(f"{path.stem}-reply-{heads}.zip")
        if begun and self.reply not in begun:
            self.reply = begun[0]
        self.drafts = path.with_name(f"{path.stem}-documents")
        self.has_store = HAS_STORE in self.request.names()
        self._signed = _reply_files(self.reply) if self.reply.exists() else {}
        self._records: Records | None = None
        self.notices = home() / "notices" / self.records().ledger.entries[0].hash

    def records(self) -> Records:
        self._records = self._records or RequestRecords(**vars(read(Overlay(self._signed, self.request))))
        if self._records.problems:
            raise DamagedError(f"The request does not verify. {self._records.problems[0]} Ask for it again.")
        return self._records

    def targets(self) -> list[str]:
        if TARGETS not in self.request.names():
            return []
        return self.request.read(TARGETS).decode(errors="replace").splitlines()

    def earlier_replies(self) -> list[EarlierReply]:
        replies = []
        for path in (each for each in self._replies if each != self.reply):
            with suppress(QualifyError):  # a file that only has a reply's name
                if signed := self._unknown_in(Archive(path, REPLY)):
                    replies.append(EarlierReply(path, signed))
        return replies

    def _unknown_in(self, reply: Archive) -> list[str]:
        """Each act in words, as the reply claims it. Only importing checks it."""
        view, acts = self.records().view, []
        for _, envelope in Records(reply).parse(reply.names("entries")):
            said = envelope.statement.predicate
            if (
                said.workspace != view.state.graph.entries[0].hash
                or envelope.hash in view.state.graph.by_hash
            ):
                continue
            if isinstance(said.event, Signed):
                item = view.state.items.get(said.event.item)
                acts.append(f"{view.label(item) if item else 'an item'} {said.event.meaning} by {said.actor}")
            elif isinstance(said.event, KeyRequested):
                acts.append(f"a new key of {said.actor}")
            elif isinstance(said.event, Performed):
                acts.append(f"the step {said.event.case} carried out by {said.actor}")
            elif said.event.type not in ("issued", "noticed", "time_stamped"):
                acts.append(f"an entry by {said.actor}")
        return acts

    @contextmanager
    def writing(self, *also: Path) -> Iterator[Transaction]:
        transaction, self._records = Transaction(self.records()), None
        yield transaction
        if transaction.entries:
            signed = self._signed | transaction.finished()
            write_archive(self.reply, ((REPLY + name, data) for name, data in signed.items()))
            self._signed = signed


def import_reply(workspace: Workspace, path: Path) -> list[LedgerEntry]:
    """Adds the reply's entries if every one is valid. Needs no key; importing twice adds nothing."""
    files = _reply_files(path)
    with workspace.writing() as transaction:
        ledger = transaction.records.ledger
        reply = Records(Overlay(files, workspace.folder), ledger)
        entries = reply.parse(name for name in files if ENTRY.fullmatch(name))
        known = len(ledger.entries)
        reply.add((name, entry) for name, entry in entries if entry.hash not in ledger.state.graph.by_hash)
        if reply.problems:
            raise DamagedError(f"{path} was not imported. {reply.problems[0]}")
        for entry in ledger.entries[known:]:
            transaction.files |= _checked(reply, entry, files)
            transaction.entries.append(entry)
        if lacking := next(file_checks.check_issues(ledger.view), None):
            raise DamagedError(f"{path} was not imported. {lacking}")
        for signature in _signatures(ledger.view, transaction.entries):
            if signature.event.meaning == "rejected":
                continue
            item = ledger.state.items[signature.event.item]
            for blocker in unsound(transaction.records, item):
                message = f"{path} was not imported, as it signs {ledger.view.label(item)}. {blocker}"
                if blocker.state == "unseen":
                    raise InputError(message)
                if blocker.cause == "damage":
                    raise DamagedError(message)
    workspace.reread()
    return transaction.entries


@dataclass(frozen=True)
class ImportedSignature:
    label: str
    meaning: Meaning
    by: str
    void: str  # why it does not count


def _signatures(view: View, entries: Iterable[LedgerEntry]) -> list[Signature]:
    return [view.state.signatures[entry.hash] for entry in entries if entry.hash in view.state.signatures]


def signatures_in(records: Records, entries: Iterable[LedgerEntry]) -> list[ImportedSignature]:
    """The records may have moved on since the request was written."""
    view = records.view
    return [
        ImportedSignature(
            view.label(view.state.items[each.event.item]), each.event.meaning, each.by, _void(records, each)
        )
        for each in _signatures(view, entries)
    ]


def _void(records: Records, signature: Signature) -> str:
    view = records.view
    item = view.state.items[signature.event.item]
    if not view.counts(signature.entry):
        return "A rejection or revocation overruled it, or what it rests on."
    if not isinstance(item, Document) or signature.event.meaning == "rejected":
        return ""
    if signature.completes and item.event.released:
        releases = (Release(records, item, target) for target in item.event.targets)
        return next((str(blocker) for release in releases for blocker in gate.at_approval(release)), "")
    if signature.completes and item.event.kind == "deviation":
        closers = {view.deviation(view.state.runs[name]) for name in item.event.basis} - {item}
        return next((f"{view.label(other)} had closed the deviation." for other in closers if other), "")
    latest = view.document(item.event.id)
    in_force = item.event.kind != "change" and view.approved(item.event.id) is item
    return f"{view.label(latest)} has replaced it." if latest and latest is not item and not in_force else ""


def _checked(reply: Records, entry: LedgerEntry, files: dict[str, bytes]) -> dict[str, bytes]:
    """The entry's file and those that it names."""
    checked = {entry.path: files[entry.path]}
    for name, digest in entry.subjects.items():
        if name == "root":
            continue
        place = name if name.startswith("documents/") else evidence_path(digest)
        if sha256(files.get(place, b"")) != digest:
            raise DamagedError(
                f"The reply was not imported: {place} is missing or altered. Ask for it again."
            )
        if isinstance(entry.event, Issued):
            check_issued(files[place], reply.view, reply.ledger.state.signatures[entry.event.signature])
        checked[place] = files[place]
    return checked
