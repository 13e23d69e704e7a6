"""Commands that reach the target."""

from typing import Annotated

import typer

from validation.cli import results
from validation.cli.common import (
    AsJson,
    Device,
    Launcher,
    Python,
    TargetName,
    emit,
    finish,
    invocation,
    resolve_target,
    say,
    say_table,
    workspace,
    workspace_if_any,
)
from validation.cli.signer import As, PassphraseFile, identify


def check(
    protocol: Annotated[str, typer.Argument(help="A file, a workspace's protocol id, or iq, oq or pq.")],
    only: Annotated[
        list[str] | None, typer.Option(metavar="CASE", help="A test, a case or a pattern.")
    ] = None,
    python: Python = None,
    device: Device = None,
    target: TargetName = None,
    launcher: Launcher = None,
    as_json: AsJson = False,
) -> None:
    """Try a protocol as a dry run, which is never evidence. Needs no workspace."""
    from validation.suite.loading import Protocol, in_library, locate
    from validation.workflow.dry_run import dry_run

    found = workspace_if_any()
    own = found.protocol(protocol) if found and not in_library(protocol) else None
    chosen, detect = resolve_target(python, device, target, launcher)
    loaded = own or Protocol(locate(protocol))
    ran = dry_run(loaded, chosen, invocation.progress, detect=detect, only=only or (), workspace=found)
    if as_json:
        emit(
            {"verdict": ran.results.verdict, "notices": results.notices(ran.printed)}
            | results.as_data(ran.results)
        )
    else:
        options = {"--python": python, "--target": target, "--launcher": launcher}
        again = [
            *invocation.command,
            "check",
            protocol,
            *(w for o, v in options.items() if v for w in (o, v)),
        ]
        results.show(f"{loaded.id} (dry run)", ran.results, ran.observed, ran.printed, again)
    finish(ran.results.verdict)


def run(
    protocols: Annotated[
        list[str] | None, typer.Argument(metavar="[PROTOCOL]...", help="By default, all.")
    ] = None,
    python: Python = None,
    device: Device = None,
    target: TargetName = None,
    name: As = None,
    passphrase_file: PassphraseFile = None,
    as_json: AsJson = False,
) -> None:
    """Execute approved protocols, record the results and draft the reports."""
    from validation.model.results import conclude
    from validation.workflow import running

    place = workspace()
    order = running.prepare(place, protocols or (), target, python, device)
    completed = running.run(place, identify(place, name, passphrase_file).unlock(), order)
    verdict = conclude(run.results.verdict for run in completed)
    if as_json:
        each = [results.as_data(run.results, protocol=run.protocol, run=run.label) for run in completed]
        emit(
            {
                "verdict": verdict,
                "runs": [
                    {"run": r.label, "protocol": r.protocol, "verdict": r.results.verdict} for r in completed
                ],
                "notices": [notice for run in completed for notice in results.notices(run.printed)],
            }
            | {key: [case for found in each for case in found[key]] for key in ("tests", "not_applicable")}
        )
    else:
        for done in completed:
            again = [*invocation.command, "check", done.protocol, *(["--target", target] if target else [])]
            results.show(f"{done.protocol} ({done.label})", done.results, done.observed, done.printed, again)
        say("Read the reports with `qualify pending`, then conclude: qualify summarise --conclusion TEXT")
    finish(verdict)


def status(
    python: Python = None, device: Device = None, target: TargetName = None, as_json: AsJson = False
) -> None:
    """Is the target, right now, what was qualified? Exits 0 only if so."""
    from typing import get_args

    from validation.workflow import status
    from validation.workflow.targets import overridden

    place = workspace()
    targets = (
        [place.target(target)] if target or python or device else map(place.target, place.system.targets)
    )
    found = [status.status(place, name, overridden(stated, python, device)) for name, stated in targets]
    state = max((each.state for each in found), key=get_args(status.State).index)
    if as_json:
        changes = [change.model_dump() | {"target": each.target} for each in found for change in each.changes]
        emit({"state": state, "changes": changes, "targets": found})
    else:
        for each in found:
            say(f"{each.target}: {each.state.replace('_', ' ').upper()}. {each.message}")
            say_table(
                [(f"  {c.fact}", f"{_value(c.before)} → {_value(c.after)} ({c.note})") for c in each.changes]
            )
    finish({"qualified": "pass", "changed": "fail", "blocked": "fail"}.get(state, "inconclusive"))


def _value(value: object) -> str:
    return "nothing" if value in (None, []) else ", ".join(value) if isinstance(value, list) else str(value)
