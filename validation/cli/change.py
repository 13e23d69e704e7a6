"""Commands of change control."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from validation.cli import fleet, results
from validation.cli.common import (
    AsJson,
    Device,
    Python,
    TargetName,
    emit,
    finish,
    invocation,
    say,
    say_table,
    stated_target,
    workspace,
)
from validation.cli.sign import Untested
from validation.cli.signer import As, PassphraseFile, Reason, done, drafted, identify, stated
from validation.schema.errors import InputError

if TYPE_CHECKING:
    from validation.ledger.transaction import Actor
    from validation.workflow.runs.formal_run import RunResult

Values = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="FACT=VALUE", help="Describe a change. The value may be * or absent."),
]
Staging = Annotated[str | None, typer.Option(metavar="TARGET", help="A target that has the change already.")]
Reference = Annotated[str, typer.Option(metavar="NUMBER", help="The site's own number for it.")]


def _values(given: list[str] | None) -> dict[str, str]:
    pairs = [text.partition("=") for text in given or ()]
    if malformed := [name for name, _, value in pairs if not name.strip() or not value.strip()]:
        raise InputError(f"--set: '{malformed[0]}' has no value. Write it as package.numpy=2.3.0.")
    return {name.strip(): stated(value.lstrip("="), "--set") for name, _, value in pairs}


def impact(
    values: Values = None,
    staging: Staging = None,
    python: Python = None,
    device: Device = None,
    target: TargetName = None,
    as_json: AsJson = False,
) -> None:
    """Say which tests the present changes repeat, and why the others need not. Records nothing."""
    from validation.workflow.changes.impact_assessment import foreseen, impact_of
    from validation.workflow.targets.current_configuration import differences, observe_configuration, released

    place = workspace()
    name, chosen = stated_target(place, target, python, device)
    release = released(place, name)
    present = None if values or staging else observe_configuration(place, release, chosen)
    changes = (
        differences(place, release, present)
        if present
        else foreseen(place, release, _values(values), staging)
    )
    assessed = impact_of(place, release, changes, present)
    lists = {
        "repeat": [t for t in assessed.tests if t.action != "omit"],
        "omit": [t for t in assessed.tests if t.action == "omit"],
    }
    if as_json:
        emit({"target": name, "changes": changes, "standing": assessed.standing, **lists})
        return
    if not changes:
        say(f"Nothing has changed since {release.label}.")
        return
    say(f"Changed since {release.label}:")
    results.show_changes(changes)
    for heading, tests in lists.items():
        groups: dict[tuple[str, str], list[str]] = {}
        for test in tests:
            groups.setdefault((test.protocol, test.reason), []).append(test.id)
        say(f"{heading.capitalize()} {len(tests)} tests")
        say_table(
            [
                (f"  {p}", ids[0] + (f" and {len(ids) - 1} more" if len(ids) > 1 else ""), why)
                for (p, why), ids in groups.items()
            ]
        )
    say(
        "To have it approved beforehand: qualify change"
        if values or staging
        else "To go on: qualify requalify"
    )


def change(
    reason: Reason,
    values: Values = None,
    staging: Staging = None,
    reference: Reference = "",
    target: TargetName = None,
    name: As = None,
    passphrase_file: PassphraseFile = None,
    as_json: AsJson = False,
) -> None:
    """Ask for a change before it is made: a request with its impact assessment."""
    from validation.workflow.changes.impact_assessment import ChangeJustification, foreseen, request_change
    from validation.workflow.targets.current_configuration import released

    place, said = (
        workspace(),
        ChangeJustification(stated(reason, "--reason"), reference and stated(reference, "--reference")),
    )
    release = released(place, place.target(target)[0])
    who, changes = identify(place, name, passphrase_file), foreseen(place, release, _values(values), staging)
    drafted(place, request_change(place, who.unlock(), release, changes, said), as_json)


def requalify(
    conclusion: Annotated[
        str, typer.Option(help="Yours, if you do not give it when signing. Used only for a release.")
    ] = "",
    reason: Annotated[str, typer.Option(help="Why the change was made.")] = "",
    reference: Reference = "",
    emergency: Annotated[bool, typer.Option("--emergency", help="Test now, and approve afterwards.")] = False,
    untested: Untested = None,
    python: Python = None,
    device: Device = None,
    target: TargetName = None,
    name: As = None,
    passphrase_file: PassphraseFile = None,
    as_json: AsJson = False,
) -> None:
    """Repeat the tests that a change reaches, and draft one record for signature.

    It stops where a person must act, and says who. Run it again to go on.
    """
    from validation.workflow.changes import requalification
    from validation.workflow.changes.impact_assessment import ChangeJustification

    said = ChangeJustification(
        stated(reason, "--reason") if reason or emergency else "",
        reference and stated(reference, "--reference"),
        emergency,
    )
    shown: list[RunResult] = []

    def show(runs: Sequence[RunResult]) -> None:
        if not as_json:
            results.show_runs([run for run in runs if run not in shown], target)
        shown.extend(runs)

    def concluded(runs: Sequence[RunResult]) -> str:
        show(runs)
        with_signature = not members and place.records().view.policy.record_replaces("report")
        if conclusion or with_signature or not sys.stdin.isatty():
            return conclusion and stated(conclusion, "--conclusion")
        invocation.end_progress()
        return stated(typer.prompt("Your conclusion", err=True), "The conclusion")

    def unlock() -> Actor:
        return identify(place, name, passphrase_file).unlock()

    place, gathered = workspace(), fleet.Gathered(as_json)
    gaps = [stated(text, "--untested") for text in untested or ()]
    if members := fleet.members_of(place, target, None, python, device):
        from validation.workflow.fleet.requalification import requalify

        if said != ChangeJustification():
            raise InputError(
                "A fleet's report is its assessment. Give the reason and number in --conclusion."
            )
        stop = requalify(place, members, unlock, gathered, lambda: concluded(()), gaps)
    else:
        chosen = stated_target(place, target, python, device)
        stop = requalification.requalify(place, *chosen, unlock, said, concluded, gaps)
    verdict = "fail" if gathered.verdict == "fail" else stop.verdict
    if as_json:
        ran = gathered.data() if members else results.runs_as_data(stop.runs)
        emit(vars(stop) | ran | {"verdict": verdict})
    else:
        show(stop.runs)
        if stop.record or stop.change:
            say(f"{stop.record or stop.change}:")
        results.show_changes(stop.changes)
        for line in (
            *(f"Drafted for approval, in {pin}" for pin in stop.revised),
            *(f"Awaiting: {a}" for a in stop.awaiting),
        ):
            say(line)
        say(stop.message)
    finish(verdict)


def deviation(
    items: Annotated[
        list[str] | None, typer.Argument(metavar="[DEVIATION]...", help="Without one, list them.")
    ] = None,
    cause: Annotated[str, typer.Option(help="Why it happened.")] = "",
    impact: Annotated[str, typer.Option(help="What it affects.")] = "",
    action: Annotated[str, typer.Option(help="What was done about it.")] = "",
    accept: Annotated[
        str | None, typer.Option(metavar="WHY", help="Let the results stand, with no retest.")
    ] = None,
    reference: Reference = "",
    name: As = None,
    passphrase_file: PassphraseFile = None,
    as_json: AsJson = False,
) -> None:
    """List deviations, or write one up. It is linked to the first later run that passed."""
    from validation.ledger.documents.deviation import Investigation
    from validation.workflow.release import deviation_reports

    place = workspace()
    if not items:
        listed = deviation_reports.deviations(place.records())
        rows = [
            (d.id, d.protocol, d.target, d.outcome, d.state, d.next and f"next: {d.next}") for d in listed
        ]
        if not as_json:
            say_table(rows)
        done(place, as_json, f"{sum(d.state == 'open' for d in listed)} open.", deviations=listed)
        return
    investigation = Investigation(
        cause=stated(cause, "--cause"),
        impact=stated(impact, "--impact"),
        action=stated(action, "--action"),
        accepted=None if accept is None else stated(accept, "--accept"),
    )
    actor, number = (
        identify(place, name, passphrase_file).unlock(),
        reference and stated(reference, "--reference"),
    )
    drafted(place, deviation_reports.write_up(place, actor, items, investigation, number), as_json)
