"""Commands that reach the target."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from validation.cli import fleet, results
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
    workspace,
    workspace_if_any,
)
from validation.cli.signer import As, PassphraseFile, done, identify, stated
from validation.schema.errors import InputError


def check(
    protocol: Annotated[str, typer.Argument(help="A file, a workspace's protocol id, or iq, oq or pq.")],
    only: Annotated[
        list[str] | None, typer.Option(metavar="CASE", help="A test, a case or a pattern.")
    ] = None,
    python: Python = None,
    device: Device = None,
    target: TargetName = None,
    nodes: fleet.Nodes = None,
    launcher: Launcher = None,
    as_json: AsJson = False,
) -> None:
    """Try a protocol as a dry run, which is never evidence. Needs no workspace."""
    from validation.schema import encoding
    from validation.suite.protocol_file import Protocol, locate
    from validation.workflow.runs.dry_run import dry_run, note_result

    if not (current := workspace_if_any()):
        encoding.command.folder = Path(protocol).parent  # its data may lie outside its workspace
    stated_here = current and (target or nodes or not (python or launcher))
    if current and stated_here and (members := fleet.members_of(current, target, nodes, python, device)):
        fleet.check(current, members, current.protocol_or_library(protocol), only or (), as_json)
    if nodes:
        raise InputError("--nodes names nodes of a workspace's fleet. Name the workspace with -C DIR.")
    chosen, detect = resolve_target(python, device, target, launcher)
    loaded = current.protocol_or_library(protocol) if current else Protocol(locate(protocol))
    ran = dry_run(loaded, chosen, invocation.progress, detect=detect, only=only or (), workspace=current)
    if (
        current
        and stated_here
        and loaded is current.protocols.get(loaded.id)
        and chosen == current.target(target)[1]
    ):
        note_result(current, current.target(target)[0], ran, whole=not only)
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
    nodes: fleet.Nodes = None,
    detach: Annotated[
        bool, typer.Option("--detach", help="Leave a fleet's run, to collect it later.")
    ] = False,
    name: As = None,
    passphrase_file: PassphraseFile = None,
    as_json: AsJson = False,
) -> None:
    """Execute approved protocols, record the results and draft the reports.

    On a fleet, it runs what the nodes lack, unless --nodes names some.
    """
    from validation.schema.results import conclude
    from validation.workflow.runs import formal_run
    from validation.workflow.study import studies_on

    place = workspace()
    if members := fleet.members_of(place, target, nodes, python, device):
        fleet.run(
            place,
            members,
            protocols or (),
            lambda: identify(place, name, passphrase_file).unlock(),
            detach,
            as_json,
        )
    if detach:
        raise InputError("--detach is for a target with `hosts` or `slurm`. Leave it out.")
    run_plan = formal_run.prepare(place, protocols or (), target, python, device)
    completed = formal_run.run(place, identify(place, name, passphrase_file).unlock(), run_plan)
    verdict = conclude(run.results.verdict for run in completed)
    if as_json:
        emit({"verdict": verdict, **results.runs_as_data(completed)})
    else:
        results.show_runs(completed, target)
        view = place.records().view
        if opened := [view.deviation_label(run) for run in view.open_deviations(run_plan.target_name)]:
            say(f"Open: {', '.join(opened)}. See `qualify deviation --help`.")
        if advice := formal_run.about_changed_outputs(completed):
            say(advice)
        word = "requalify" if view.open_change(run_plan.target_name) else "summarise"
        studies = studies_on(place.records(), {each.document.event.id for each in run_plan.protocols})
        following = f"study award {studies[0]}" if studies else f"{word} --conclusion TEXT"
        if view.awaits_record(run_plan.target_name):
            say("To draft the requalification record: qualify requalify")
        else:
            say(f"Read the reports with `qualify pending`, then conclude: qualify {following}")
    finish(verdict)


class RunOutput(StrEnum):
    PASS = "pass"
    FAIL = "fail"


def perform(
    step: Annotated[str | None, typer.Argument(help="Such as PQ-05/1. Without one, list them.")] = None,
    observed: Annotated[str, typer.Option(help="What you saw.")] = "",
    result: Annotated[RunOutput | None, typer.Option(help="Whether that is the expected result.")] = None,
    attach: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="A screenshot or print-out.")
    ] = None,
    target: TargetName = None,
    name: As = None,
    passphrase_file: PassphraseFile = None,
    as_json: AsJson = False,
) -> None:
    """Sign what you observed in a manual step. The next run of its protocol takes it up."""
    from validation.workflow.runs import manual_steps

    place = workspace()
    target = place.target(target)[0]
    if step is None:
        steps = manual_steps.manual_steps(place, target)
        told = "\n".join(f"{s.name} ({s.state})\n{s.case.expected}\n" for s in steps)
        listed = [{"id": s.name, "expected": s.case.expected, "done": s.done} for s in steps]
        done(place, as_json, told or "No approved protocol has a manual step.", steps=listed)
        return
    manual_step, observed = (
        manual_steps.find_step(place, target, step, attach or ()),
        stated(observed, "--observed"),
    )
    if result is None:
        raise InputError("Say whether that is the expected result: --result pass or --result fail.")
    say(
        f"{manual_step.name}\n{manual_step.case.expected}\n"
        f"You are about to sign this step as executed: {result}.",
        aside=True,
    )
    actor = identify(place, name, passphrase_file).unlock()
    manual_steps.perform(place, actor, target, manual_step, observed, result == RunOutput.PASS, attach or ())
    done(
        place,
        as_json,
        f"Recorded {manual_step.name}. Once all steps are done: qualify run {manual_step.protocol.event.id}",
    )
