"""What a person does on the page. Each form is posted to the address that showed it."""

import functools
import hmac
import re
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

from flask import Blueprint, g, redirect, request, url_for
from werkzeug.datastructures import FileStorage
from werkzeug.exceptions import Conflict, RequestEntityTooLarge, TooManyRequests

from validation.ledger.documents.deviation import Investigation
from validation.ledger.policy import Role
from validation.ledger.rules.people import check_name
from validation.ledger.state import RECOVERY, View
from validation.ledger.trail import headline
from validation.ledger.transaction import UNFOUNDED, Actor
from validation.schema.base import sha256
from validation.schema.errors import DamagedError, InputError, QualifyError, RefusedError
from validation.schema.progress import Progress
from validation.schema.system import fleet_of
from validation.storage import keys
from validation.storage.disk import replace_file
from validation.verifier.verify import verify_as_part
from validation.web import page_support, pages
from validation.web.guard import MAX_UPLOAD
from validation.web.page_support import server_state
from validation.web.sources import RequestSource
from validation.workflow.fleet.summary import summarise
from validation.workflow.release import deviation_reports
from validation.workflow.reports import page_state
from validation.workflow.runs import manual_steps
from validation.workflow.signing import people, sign_items
from validation.workflow.signing.pending import named_for
from validation.workflow.signing.request_file import kept_requests
from validation.workflow.workspace import Workspace, signers
from validation.workflow.workspace.record_store import ReadOnlyStore, RecordStore

routes = Blueprint("forms", __name__)
WRONG_S, VERIFY_S = 1, 600
SENT_BACK = "sent back"  # a choice on the form, which is signed as a rejection that names tests
ROLES = ("qa", "reviewer", "engineer")
_SECRET = secrets.token_bytes()


class _Warnings(Progress):
    def __init__(self) -> None:
        self.said: list[str] = []

    def warn(self, text: str) -> None:
        self.said.append(text)


def _typed(field: str, remedy: str = "") -> str:
    """With a `remedy`, the field is required."""
    text = request.form.get(field, "").replace("\r\n", "\n").strip()
    if remedy and not text:
        raise InputError(remedy)
    return text


def _uploads(field: str) -> list[tuple[str, FileStorage]]:
    """Each with its own name, less any folders."""
    files = (file for file in request.files.getlist(field) if file.filename)
    return [(re.split(r"[/\\]", str(file.filename))[-1], file) for file in files]


@contextmanager
def _uploaded(field: str) -> Iterator[list[Path]]:
    with TemporaryDirectory() as folder:
        paths = []
        for number, (name, file) in enumerate(_uploads(field)):
            # Each has a folder of its own, and a name that any disk takes, with room for a reply's.
            plain = Path(re.sub(r'[\x00-\x1f<>:"|?*]', "_", name).strip(". ") or "file")
            stem = plain.stem.encode()[:160].decode(errors="ignore")
            paths.append(Path(folder, str(number), stem + plain.suffix[:10]))
            paths[-1].parent.mkdir()
            file.save(paths[-1])
        if sum(path.stat().st_size for path in paths) > MAX_UPLOAD:
            raise RequestEntityTooLarge(
                f"The upload is larger than {MAX_UPLOAD >> 20} MiB. Choose less, or use the command."
            )
        yield paths


def _unlocked(place: RecordStore) -> Actor:
    with _uploaded("recovery_key") as files:
        recovery_key = files[0] if files else None
        person = signers.enrolled(place, RECOVERY if recovery_key else _typed("name", "Choose your name."))
        if wait := signers.wait_s(place, person):
            raise TooManyRequests(f"There were too many wrong passphrases. Try again in {wait} seconds.")
        if not (passphrase := request.form.get("passphrase")):
            raise InputError("Enter your passphrase.")
        try:
            return signers.unlock(place, person, passphrase, recovery_key)
        except keys.WrongPassphraseError as cause:
            time.sleep(WRONG_S)
            message = f"{cause} The attempt is logged in the audit trail. Nothing was signed."
            raise InputError(message) from cause
        except InputError as cause:
            if recovery_key is None:
                raise
            raise InputError(f"{recovery_key.name} is no key. Choose the file recovery-….key.") from cause


def _submission() -> bytes:
    """Names one showing of a form, and all that was sent with it. The passphrase cannot be told from it."""
    files = []
    for field, file in request.files.items(multi=True):
        files.append((field, file.filename, sha256(file.stream.read())))
        file.stream.seek(0)
    sent = request.path, [*request.form.items(multi=True)], files
    return hmac.digest(_SECRET, ascii(sent).encode(), "sha256")


def _submitted_once(view: Callable[..., str]) -> Callable[..., Any]:
    """`view` records something, and returns the address to show next."""

    @functools.wraps(view)
    def once(**arguments: Any) -> Any:
        address = server_state().submissions.once(_submission(), functools.partial(view, **arguments))
        response, name = redirect(address, 303), " ".join(_typed("name").split())
        return pages.with_name_remembered(response, name) if name else response

    return once


def _record(work: Callable[[RecordStore], tuple[str, str]]) -> str:
    """Between a fetch and a publication. `work` returns its entry, and the address to show next."""
    with server_state().acting:
        synced, progress = server_state().sync(), _Warnings()
        with server_state().snapshot(VERIFY_S) as snapshot:
            if not snapshot.verified.valid:
                raise DamagedError(
                    "The records do not verify, so nothing was signed. See Verify, and tell an engineer."
                )
        entry, address = work(server_state().source.place(progress))
        server_state().warnings = entry, progress.said
        if synced and not synced.failure:
            server_state().sync()
    return f"{address}?done={entry}"


def _signed_if_unchanged(
    shown: Callable[[View], str], work: Callable[[RecordStore, Actor], tuple[str, str]]
) -> str:
    def bound(place: RecordStore) -> tuple[str, str]:
        actor = _unlocked(place)
        # One lock spans the comparison and the signature, so that nothing can come between them.
        with place.locked() if isinstance(place, Workspace) else nullcontext():
            if shown(place.records().view) != request.form.get("shown"):
                raise Conflict(
                    "What this page showed has changed since you opened it, so nothing was signed. "
                    f"{_last_act(place.records().view)} It now shows the present state. Read it again."
                )
            return work(place, actor)

    return _record(bound)


def _last_act(view: View) -> str:
    acts = (entry for entry in reversed(view.state.graph.entries) if entry.event.type != "issued")
    last = next(acts)
    return f"The newest entry is by {last.actor}: {headline(view, [last])}."


def _workspace(place: RecordStore) -> Workspace:
    if not isinstance(place, Workspace):
        raise RefusedError(
            "A document is written in the workspace, which has the templates. Ask an engineer."
        )
    return place


def _address_of(item: str) -> str:
    return url_for("documents.item", name=item)


def _decisions(meaning: str) -> sign_items.ApprovalDecisions:
    decisions = sign_items.ApprovalDecisions(
        decision=_typed("decision"),
        repeat=tuple(request.form.getlist("repeat")),
        conclusion=_typed("conclusion"),
    )
    if meaning == "rejected" and decisions != sign_items.ApprovalDecisions():
        raise InputError(
            "A rejection takes no decision, conclusion or wider scope. Say it in the comment instead."
        )
    if meaning == SENT_BACK and not decisions.repeat:
        raise InputError("Tick the tests that you want repeated.")
    return decisions


@routes.post("/items/<name>")
@_submitted_once
def sign(name: str) -> str:
    meaning = _typed("meaning", "Choose what your signature means.")
    decisions = _decisions(meaning)
    reject = meaning in ("rejected", SENT_BACK)
    needs_reason = "A rejection needs its reason. Write it as the comment." if meaning == "rejected" else ""
    comment = _typed("comment", needs_reason)

    def work(place: RecordStore, actor: Actor) -> tuple[str, str]:
        records = place.records()
        label = records.view.label(records.view.state.items[name])
        person = signers.enrolled(place, actor.name)
        with signers.attempt(place, actor.name):
            # On a snapshot, since an edited file must not take the place of the version that was shown.
            [task] = named_for(ReadOnlyStore(records), person, [label], alone="alone" in request.form)
        if task.subject != name or not (reject or meaning == task.meaning):
            raise Conflict(f"{task.label} must next be signed as {task.meaning}. Nothing was signed.")
        # Whoever chose to approve must not find that they signed a rejection, nor the reverse.
        if sign_items.sends_back(records.view.state.items[name], decisions.repeat) != (meaning == SENT_BACK):
            raise InputError(
                "Either send it back for the tests that you ticked, or untick them and approve it."
            )
        [made] = sign_items.sign(place, actor, [task], comment=comment, reject=reject, rulings=decisions)
        return made.entry, _address_of(name)

    return _signed_if_unchanged(
        lambda view: page_state.of_item(view, page_support.item_named(view, name)), work
    )


@routes.post("/deviations/<name>")
@_submitted_once
def write_up(name: str) -> str:
    accept = _typed("disposition", "Say whether the run was retested, or its results stand.") == "accept"
    investigation = Investigation(
        cause=_typed("cause", "Say what the cause was."),
        impact=_typed("impact", "Say what the impact was."),
        action=_typed("action", "Say what was done about it."),
        accepted=_typed("accepted", "Say why the results can stand." if accept else "") or None,
    )
    if investigation.accepted and not accept:
        raise InputError("You gave a reason to accept the results. Choose to accept them, or remove it.")

    def work(place: RecordStore, actor: Actor) -> tuple[str, str]:
        view = place.records().view
        runs = (page_support.run_named(view, each) for each in (name, *request.form.getlist("also")))
        written = deviation_reports.write_up(
            _workspace(place), actor, [*map(view.label, runs)], investigation, _typed("reference")
        )
        return written.entry.hash, _address_of(written.entry.hash)

    return _signed_if_unchanged(
        lambda view: page_state.of_target(view, page_support.run_named(view, name).event.target), work
    )


@routes.post("/conclusion/<path:name>")
@_submitted_once
def conclude(name: str) -> str:
    conclusion = _typed("conclusion", "The summary needs your conclusion, in your own words.")
    name = fleet_of(name) or name
    untested = [line.strip() for line in _typed("untested").splitlines() if line.strip()]

    def work(place: RecordStore, actor: Actor) -> tuple[str, str]:
        replaced = pages.partly_signed_summary(place.records().view, name)
        if replaced and "replace" not in request.form:
            raise InputError(
                f"{place.records().view.label(replaced)} has signatures already. Tick the box to replace it."
            )
        summary = summarise(_workspace(place), actor, conclusion, name, untested)
        return summary.entry.hash, _address_of(summary.entry.hash)

    return _signed_if_unchanged(lambda view: page_state.of_target(view, name), work)


@routes.post("/steps/<path:name>")
@_submitted_once
def perform(name: str) -> str:
    with server_state().snapshot(VERIFY_S) as snapshot:
        page_support.known_target(snapshot, name)
    chosen, observed = _typed("step", "Choose the step."), _typed("observed", "Say what you observed.")
    if (result := _typed("result")) not in ("pass", "fail"):
        raise InputError("Say whether that is the expected result.")
    if _typed("meaning") != "executed":
        raise InputError("Confirm that your signature means that you executed the step.")
    with _uploaded("attachments") as files:

        def work(place: RecordStore, actor: Actor) -> tuple[str, str]:
            step = manual_steps.find_step(place, name, chosen, files)
            names = [own for own, _ in _uploads("attachments")]
            entry = manual_steps.perform(place, actor, name, step, observed, result == "pass", files, names)
            return entry.hash, url_for("pages.steps", name=name)

        return _signed_if_unchanged(lambda view: page_state.of_target(view, name), work)


@routes.post("/people")
@_submitted_once
def enrol() -> str:
    name, passphrase = " ".join(_typed("name").split()), request.form.get("passphrase", "")
    check_name(name)
    if (role := _typed("role")) not in ROLES:
        raise InputError("Choose the role that you need.")
    if passphrase != request.form.get("passphrase_again"):
        raise InputError("The two passphrases differ. Type them again.")

    def work(place: RecordStore) -> tuple[str, str]:
        view = place.records().view
        if not view.state.founding:
            raise InputError(UNFOUNDED)
        known = view.person(name)  # who replaces a lost key keeps their other roles
        roles = {cast(Role, role), *(known.roles if known else ())}
        item = people.request_key(
            place, Actor(name, people.new_key(place, passphrase)), [*roles], _typed("reason")
        )
        return item.entry.hash, url_for("pages.people")  # others sign the request, so its form is of no use

    return _record(work)


@routes.post("/")
def sync() -> Any:
    server_state().sync()
    return redirect(url_for("pages.home"), 303)


@routes.post("/verify")
def verify() -> Any:
    with _uploaded("document") as files:
        if len(files) != 1 or files[0].suffix.lower() != ".docx":
            raise InputError("Choose one signed Word file (.docx).")
        with page_support.verified_snapshot() as snapshot:
            result, missing = verify_as_part(files[0], snapshot.records)
            g.uploaded = files[0].name, result
            return pages.verified_page(snapshot, missing)


@routes.post("/request")
def open_request() -> Any:
    pages.request_file()  # refuses in a workspace
    with _uploaded("request") as files:
        if len(files) != 1:
            raise InputError("Choose the request file that you were sent.")
        try:
            RequestSource(files[0])
        except QualifyError as cause:
            raise InputError(str(cause).replace(str(files[0]), files[0].name)) from cause
        # Kept, with its reply beside it, so that opening it again finds what was signed.
        data = files[0].read_bytes()
        kept = kept_requests() / sha256(data)[:16] / files[0].name
        replace_file(kept, data)
    server_state().open(RequestSource(kept))
    return redirect(url_for("pages.home"), 303)
