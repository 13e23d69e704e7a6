"""Commands that lead up to a signature, or make one."""

from __future__ import annotations

import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from validation.cli.common import AsJson, TargetName, emit, finish, say, say_table, workspace
from validation.cli.signer import (
    As,
    PassphraseFile,
    RecoveryKey,
    Request,
    ask,
    done,
    drafted,
    identify,
    place_of,
    stated,
)
from validation.schema.errors import InputError

if TYPE_CHECKING:
    from validation.workflow.signing.sign_items import NewSignature
    from validation.workflow.workspace.record_store import RecordStore


Decision = Annotated[str, typer.Option(metavar="TEXT", help="QA's, on the work done before a release.")]
Untested = Annotated[
    list[str] | None, typer.Option(metavar="TEXT", help="An untested configuration that the release accepts.")
]


def pending(request: Request = None, as_json: AsJson = False) -> None:
    """List what awaits signature, and write each document out for reading."""
    from validation.workflow.reports.reading_copies import awaiting
    from validation.workflow.signing.rejections import unanswered

    place = place_of(request)
    copies, rejections = awaiting(place), unanswered(place.records().view)
    if as_json:
        rejected = [
            {"item": each.label, "by": each.signature.by, "reason": each.reason, "next": str(each.next)}
            for each in rejections
        ]
        emit({"pending": copies, "rejected": rejected})
        return
    for rejection in rejections:
        say(str(rejection).replace("\n", "\n  "))
    for each in copies:
        needs = f"cannot be signed. {each.refusal}" if each.refusal else f"to be {', then '.join(each.needs)}"
        say(f"{each.item}: {each.title}\n  {needs}")
        if each.file:
            say(f"  read {each.file}")
    if not copies:
        say("Nothing awaits signature.")
    _say_next(place, drafts=any(not each.refusal for each in copies))


def _say_next(place: RecordStore, *, drafts: bool = False) -> None:
    from validation.workflow.operation.next_step import next_step
    from validation.workflow.workspace import Workspace

    if isinstance(place, Workspace):
        say(f"Next: {next_step(place, drafts=drafts)}")


def sign(
    items: Annotated[
        list[str] | None,
        typer.Argument(metavar="[ITEM]...", help="A document ID, a request, or a person's name."),
    ] = None,
    all_pending: Annotated[bool, typer.Option("--pending", help="All that awaits your signature.")] = False,
    comment: Annotated[str, typer.Option(help="Printed with the signature; a revision's reason.")] = "",
    reject: Annotated[str | None, typer.Option(metavar="REASON", help="Sign as rejected.")] = None,
    alone: Annotated[bool, typer.Option("--alone", help="Approve your own work, marked as such.")] = False,
    conclusion: Annotated[
        str, typer.Option(metavar="TEXT", help="The engineer's, on a requalification record.")
    ] = "",
    decision: Decision = "",
    repeat: Annotated[list[str] | None, typer.Option(metavar="TEST", help="Widen a change's scope.")] = None,
    omit: Annotated[
        list[str] | None, typer.Option(metavar="TEST", help="Narrow it; justify with --comment.")
    ] = None,
    name: As = None,
    passphrase_file: PassphraseFile = None,
    recovery_key: RecoveryKey = None,
    request: Request = None,
    as_json: AsJson = False,
) -> None:
    """Sign items, each with the meaning that it needs next."""
    from validation.ledger.documents.releases import lacks_conclusion
    from validation.workflow.signing import sign_items
    from validation.workflow.signing.pending import named_for, pending_for
    from validation.workflow.workspace.signers import attempt

    if bool(items) == all_pending or (reject is not None and all_pending):
        raise InputError("Name the items to sign or reject, or give --pending to sign all that await you.")
    words = [stated(reject, "--reject")] if reject is not None else []
    comment = " ".join(words + ([stated(comment, "--comment")] if comment else []))
    place = place_of(request)
    who = identify(place, name, passphrase_file, recovery_key)
    with attempt(place, who.person.name):
        tasks = (
            named_for(place, who.person, items, alone=alone)
            if items
            else pending_for(place, who.person, alone=alone)
        )
    view, passed_over = place.records().view, list[str]()
    signed = {task.label: view.state.items[task.subject] for task in tasks if isinstance(task.subject, str)}
    unconcluded = [label for label, item in signed.items() if lacks_conclusion(view, item)]
    if unconcluded and not (conclusion or words):
        if sys.stdin.isatty():
            conclusion = ask(f"Your conclusion on {', '.join(unconcluded)}")
        elif all_pending:
            tasks = [task for task in tasks if task.label not in unconcluded]
            passed_over = [
                f"{label} is not signed: it needs your --conclusion TEXT." for label in unconcluded
            ]
    if not tasks:
        nothing = f"Nothing awaits the signature of {who.person.name}. See `qualify pending`."
        _signed(place, as_json, "\n".join(passed_over) or nothing, [])
        return
    sent_back = [
        label
        for label, item in signed.items()
        if view.signatures(item) and sign_items.sends_back(item, repeat or ())
    ]
    say(f"{who.person.name} is about to sign:", aside=True)
    meanings = [
        "rejected, to repeat more tests"
        if task.label in sent_back
        else "rejected"
        if words
        else task.meaning + ("" if task.independent else ", not independently")
        for task in tasks
    ]
    say_table(
        [(f"  {t.label}", f"as {m}", t.title) for t, m in zip(tasks, meanings, strict=True)], aside=True
    )
    if not (decision or words or sent_back) and sys.stdin.isatty() and sign_items.needs_decision(view, tasks):
        decision = ask("Your decision on the work done before this release")
    rulings = sign_items.ApprovalDecisions(
        decision=decision and stated(decision, "--decision"),
        repeat=tuple(stated(test, "A test's name") for test in repeat or ()),
        omit=tuple(stated(test, "A test's name") for test in omit or ()),
        conclusion=conclusion and stated(conclusion, "--conclusion"),
    )
    made = sign_items.sign(place, who.unlock(), tasks, comment=comment, reject=bool(words), rulings=rulings)
    _signed(place, as_json, "\n".join([*map(_told, made), *passed_over]), made, all_pending=all_pending)


def _signed(
    place: RecordStore, as_json: bool, message: str, made: list[NewSignature], *, all_pending: bool = True
) -> None:
    """Also says what `--pending` had to pass over."""
    from validation.workflow.signing.pending import refused

    blocked = refused(place.records()) if all_pending else {}
    lines = [f"{label} cannot be signed. {blocker}" for label, blocker in blocked.items()]
    reasons = {label: str(blocker) for label, blocker in blocked.items()}
    done(place, as_json, "\n".join([message, *lines]), signed=made, refused=reasons)
    if not as_json and (made or blocked):
        _say_next(place)
    if any(blocker.cause == "damage" for blocker in blocked.values()):
        finish("fail")
    if blocked and not made:
        finish("inconclusive")


def _told(made: NewSignature) -> str:
    following = f" Next it must be {made.outstanding[0]}." if made.outstanding else ""
    return f"{made.label}: {made.meaning}.{following}" + (
        f" Issued as records/{made.file}" if made.file else ""
    )


def record_approval(
    item: Annotated[str, typer.Argument(help="A document ID.")],
    approver: Annotated[str, typer.Option(help="Who approved it.")],
    date: Annotated[datetime, typer.Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help="When.")],
    system: Annotated[str, typer.Option(help="Where: the quality system's name, or 'paper'.")],
    reference: Annotated[str, typer.Option(help="Its number there.")],
    signed_copy: Annotated[Path, typer.Option(metavar="FILE", help="The scan or export that shows it.")],
    reject: Annotated[str | None, typer.Option(metavar="REASON", help="It was rejected.")] = None,
    decision: Decision = "",
    name: As = None,
    passphrase_file: PassphraseFile = None,
    request: Request = None,
    as_json: AsJson = False,
) -> None:
    """Record a review or approval that was given in ink or in another system."""
    from validation.ledger.events import ExternalApproval
    from validation.workflow.signing.sign_items import record_external

    external = ExternalApproval(
        approver=stated(approver, "--approver"),
        date=date.date(),
        system=stated(system, "--system"),
        reference=stated(reference, "--reference"),
    )
    place, reason = place_of(request), "" if reject is None else stated(reject, "--reject")
    actor = identify(place, name, passphrase_file).unlock()
    made = record_external(
        place,
        actor,
        item,
        external,
        signed_copy,
        "rejected" if reason else None,
        reason,
        decision and stated(decision, "--decision"),
    )
    done(place, as_json, f"Recorded as given externally by {external.approver}. {_told(made)}", signed=[made])


def summarise(
    conclusion: Annotated[str, typer.Option(help="Whether the stack is fit for use, in your own words.")],
    untested: Untested = None,
    target: TargetName = None,
    name: As = None,
    passphrase_file: PassphraseFile = None,
    as_json: AsJson = False,
) -> None:
    """Draft the summary and traceability matrix from the latest runs."""
    from validation.workflow.fleet.summary import summarise as draft

    place, conclusion = workspace(), stated(conclusion, "--conclusion")
    summary = draft(
        place,
        identify(place, name, passphrase_file).unlock(),
        conclusion,
        target,
        [stated(text, "--untested") for text in untested or ()],
    )
    drafted(place, summary, as_json)


def request(
    file: Annotated[Path, typer.Argument(help="The request to write, such as request.zip.")],
    as_json: AsJson = False,
) -> None:
    """Write a file with which someone can enrol, read and sign on another machine."""
    from validation.workflow.signing.request_file import write_request

    place = workspace()
    items = [place.records().view.label(item) for item in write_request(place, file)]
    message = (
        f"Wrote {file}, with {', '.join(items) or 'nothing that awaits signature'}.\n"
        f"On the other machine, add --request {file.name} to `qualify pending`, `sign` or `people enrol`."
    )
    done(place, as_json, message, request=file, items=items)


def import_reply(
    file: Annotated[Path, typer.Argument(help="The reply to a request.")], as_json: AsJson = False
) -> None:
    """Add the signatures that a request brought back."""
    from validation.workflow.signing import request_file

    place = workspace()
    entries = request_file.import_reply(place, file)
    signed = request_file.signatures_in(place.records(), entries)
    signers = ", ".join(dict.fromkeys(entry.actor for entry in entries))
    lines = [
        f"Added {len(entries)} entries by {signers}."
        if entries
        else "The records already hold all of this reply."
    ]
    for each in signed:
        void = f" This does not count. {each.void}" if each.void else ""
        lines.append(f"{each.label}: {each.meaning} by {each.by}.{void}")
    done(place, as_json, "\n".join(lines), entries=[entry.hash for entry in entries], signed=signed)
    if not as_json:
        _say_next(place)
    if any(each.void for each in signed):
        finish("fail")
