"""Commands for a target that is in use."""

import functools
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from validation.cli import fleet, production, results, unattended
from validation.cli.common import (
    AsJson,
    Device,
    Launcher,
    Python,
    TargetName,
    emit,
    finish,
    say,
    say_table,
    stated_target,
    workspace,
)
from validation.cli.signer import As, PassphraseFile, Reason, drafted, identify, stated
from validation.schema.errors import InputError

if TYPE_CHECKING:
    from validation.workflow.operation.status import TargetStatus
    from validation.workflow.runs.formal_run import RunResult
    from validation.workflow.workspace.nodes import FleetNodes


def _interval(text: str) -> tuple[str, str]:
    """A day in UTC, or one second."""
    from validation.ledger import clock

    try:
        whole_day = len(text.strip()) <= 10
        start = (
            datetime.combine(date.fromisoformat(text.strip()), time())
            if whole_day
            else datetime.fromisoformat(text.strip())
        )
        start = start if start.tzinfo else start.replace(tzinfo=UTC)
        end = start + (timedelta(days=1) if whole_day else timedelta(seconds=1))
        now = clock.moment(clock.now())
        if not clock.moment("2000-01-01T00:00:00Z") <= start <= now:
            raise InputError(f"--at: {text} is in the future, or too long ago. Times without a zone are UTC.")
        return clock.written(start), clock.written(min(end, now + timedelta(seconds=1)))
    except (ValueError, OverflowError) as cause:
        raise InputError(
            f"--at: '{text}' is no date. Write 2026-01-31, or 2026-01-31T09:30+01:00."
        ) from cause


def _show(statuses: "Sequence[tuple[FleetNodes | None, Sequence[TargetStatus]]]") -> None:
    for members, own in statuses:
        fleet.show_statuses(members, own) if members else results.show_status(own[0])


def status(
    at: Annotated[str | None, typer.Option(metavar="DATE", help="Ask about an earlier day or time.")] = None,
    recorded: Annotated[
        bool, typer.Option("--recorded", help="As of the last recorded check. The target is not asked.")
    ] = False,
    hostlist: Annotated[
        bool, typer.Option("--hostlist", help="Print only the qualified nodes, as a Slurm host list.")
    ] = False,
    python: Python = None,
    device: Device = None,
    target: TargetName = None,
    nodes: fleet.Nodes = None,
    as_json: AsJson = False,
) -> None:
    """Is the target, right now, what was qualified? Exits 0 only if so."""
    from validation.workflow.operation import status

    if recorded and at is not None:
        raise InputError("--recorded is about the last check, and --at about a time. Give one.")
    place, period = workspace(), None if at is None else _interval(at)
    names = [target] if target or python or device or nodes else list(place.system.targets)
    fleets = [fleet.members_of(place, name, nodes, python, device) for name in names]
    if hostlist and not any(fleets):
        raise InputError("--hostlist is for a target with `hosts` or `slurm`. Leave it out.")

    def ask(name: str | None, members: "FleetNodes | None") -> "list[TargetStatus]":
        if members:
            from validation.workflow.fleet import operation

            now = functools.cache(lambda: {each.target: each for each in operation.statuses(place, members)})
            own = members.names
        else:
            stated = stated_target(place, name, python, device)
            now, own = functools.cache(lambda: {stated[0]: status.status(place, *stated)}), [stated[0]]
        records = place.records()
        if period:
            return [status.status_at(records, each, *period, lambda key: now()[key]) for each in own]
        return [status.recorded_status(records, each) for each in own] if recorded else [*now().values()]

    statuses = [(m, ask(name, m)) for name, m in zip(names, fleets, strict=True) if m or not hostlist]
    every = [each for _, own in statuses for each in own]
    # A retired target is no fault of those that are still in use.
    state = status.worst([each.state for each in every if each.state != "retired"] or ["retired"])
    usable = (m.shown([each.target for each in own if each.state == "qualified"]) for m, own in statuses if m)
    listed = ",".join(filter(None, usable))
    if as_json:
        changes = [change.model_dump() | {"target": each.target} for each in every for change in each.changes]
        emit(
            {"state": state, "changes": changes, "targets": every}
            | ({"hostlist": listed} if any(fleets) else {})
        )
    elif hostlist:
        # sbatch takes an empty list for any node, so none is never printed.
        say(listed or "no-qualified-node")
    else:
        _show(statuses)
    finish(status.verdict_of(state))


def monitor(
    log: production.Log = None,
    workload: production.WorkloadName = None,
    requalify: unattended.Requalify = False,
    notify: unattended.Notify = None,
    target: TargetName = None,
    name: As = None,
    passphrase_file: PassphraseFile = None,
    as_json: AsJson = False,
) -> None:
    """Record a check of each target, and repeat the protocols that the schedule says are due."""
    from validation.workflow.fleet import requalification
    from validation.workflow.operation import monitoring, status

    place, gathered = workspace(), fleet.Gathered(as_json)
    night = unattended.Unattended(place, notify, target)
    with night.telling_of_errors():
        actor, view = identify(place, name, passphrase_file).unlock(), place.records().view
        in_use = [each for each in place.system.targets if view.release(each) and not view.retired(each)]
        # First, so that the state shows a drift. A log that cannot be judged costs the target no check.
        checked = production.check(place, actor, [target] if target else in_use, log, workload)
        by_target: list[tuple[FleetNodes | None, Sequence[TargetStatus]]] = []
        runs: list[RunResult] = []
        for each in [target] if target else in_use or list(place.system.targets):
            if members := fleet.members_of(place, each):
                statuses = fleet.monitor(place, actor, members, gathered)
                if requalify and any(node.state == "changed" for node in statuses):
                    night.steps[each] = requalification.requalify(
                        place, members, lambda: actor, gathered, lambda: ""
                    )
                by_target.append((members, statuses))
                continue
            monitored = monitoring.monitor(place, actor, *place.target(each), requalifies=requalify)
            if monitored.step:
                night.steps[each] = monitored.step
            by_target.append((None, [monitored.status]))
            runs += monitored.runs
            if not as_json:
                results.show_runs(monitored.runs, each)
    every = [each for _, own in by_target for each in own]
    state = status.worst([each.state for each in every if each.state != "retired"] or ["retired"])
    night.tell(every, checked.trouble)
    if as_json:
        own, of_fleets = results.runs_as_data(runs), gathered.data()
        of_runs = {key: own[key] + of_fleets.get(key, []) for key in own}
        emit({"state": state, "targets": every} | of_runs | checked.as_data() | night.as_data())
    else:
        checked.show()
        _show(by_target)
        night.show()
    checked.finish(status.verdict_of(state))


def gate(
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="For junit.xml, summary.md and evidence.zip.")
    ] = Path("gate"),
    candidate: Annotated[
        bool, typer.Option("--candidate", help="For a pull request: try the changes.")
    ] = False,
    python: Python = None,
    device: Device = None,
    target: TargetName = None,
    name: As = None,
    passphrase_file: PassphraseFile = None,
    as_json: AsJson = False,
) -> None:
    """Pass or stop a deployment or a pull request. With --as, it also signs an evidence bundle."""
    from validation.schema.errors import DamagedError
    from validation.workflow.operation.deployment_gate import gate

    place = workspace()
    try:
        actor = identify(place, name, passphrase_file).unlock() if name else None
    except DamagedError:
        actor = None  # the gate says what is wrong
    result = gate(place, *stated_target(place, target, python, device), out, actor, candidate=candidate)
    if as_json:
        emit(
            {"verdict": result.verdict, "state": result.status and result.status.state, "files": result.files}
        )
    else:
        say(result.files["summary"].read_text("utf-8"))
        say(
            f"Wrote {', '.join(map(str, result.files.values()))}."
            + (" No bundle was signed." if "bundle" not in result.files else "")
        )
    finish(result.verdict)


def replay(
    run: Annotated[str, typer.Argument(help="Such as RUN-0002.")],
    inputs: Annotated[
        list[Path] | None, typer.Option(metavar="DIR", help="Holds the run's models and data.")
    ] = None,
    python: Python = None,
    device: Device = None,
    target: TargetName = None,
    launcher: Launcher = None,
    as_json: AsJson = False,
) -> None:
    """Repeat a recorded run from its frozen inputs, here or elsewhere. Exits 0 if the verdicts agree."""
    from validation.workflow.records.history import find_run
    from validation.workflow.runs.replay import replay
    from validation.workflow.targets.options import ad_hoc

    place = workspace()
    recorded = find_run(place, run)
    if (python or launcher) and not target:
        chosen = ad_hoc(python, device or ",".join(recorded.event.devices), launcher)
    else:
        chosen = stated_target(place, target or recorded.event.target, python, device)[1]
    replayed = replay(place, recorded, chosen, inputs or ())
    if as_json:
        emit({"verdict": replayed.verdict, **vars(replayed)})
    else:
        say(f"The stack differs from the recorded one in {len(replayed.changes)} facts.")
        results.show_changes(replayed.changes)
        differing = [test for test in replayed.tests if test.verdict != "pass"]
        say_table(
            [(t.id, f"{t.recorded} → {t.replayed}", t.after[:100]) for t in differing[: results.MAX_SHOWN]]
        )
        if replayed.left_out:
            say(f"Not repeated, being manual or imported: {', '.join(replayed.left_out)}")
        identical = sum(test.identical for test in replayed.tests)
        say(
            f"{len(replayed.tests) - len(differing)} of {len(replayed.tests)} verdicts agree; {identical} "
            "observations are identical."
        )
    finish(replayed.verdict)


def review(
    conclusion: Annotated[str, typer.Option(help="Whether it is still fit for use, in your own words.")],
    target: TargetName = None,
    name: As = None,
    passphrase_file: PassphraseFile = None,
    as_json: AsJson = False,
) -> None:
    """Draft the periodic review: changes, deviations, trends and people since the last one."""
    from validation.workflow.operation.periodic_review import review

    place, conclusion = workspace(), stated(conclusion, "--conclusion")
    actor = identify(place, name, passphrase_file).unlock()
    if (members := fleet.members_of(place, target)) and not members.chosen:
        from validation.workflow.fleet.operation import write_overview

        return drafted(
            place, write_overview(place, actor, members, "review", {"Conclusion": conclusion}), as_json
        )
    return drafted(place, review(place, actor, *place.target(target), conclusion), as_json)


def retire(
    reason: Reason,
    retention: Annotated[str, typer.Option(help="Where its records and data are kept, and for how long.")],
    target: TargetName = None,
    name: As = None,
    passphrase_file: PassphraseFile = None,
    as_json: AsJson = False,
) -> None:
    """Draft the document that ends a target's use."""
    from validation.workflow.operation.periodic_review import retire

    place, texts = workspace(), (stated(reason, "--reason"), stated(retention, "--retention"))
    actor = identify(place, name, passphrase_file).unlock()
    if (members := fleet.members_of(place, target)) and not members.chosen:
        from validation.workflow.fleet.operation import write_overview

        own = dict(zip(("Reason", "Retention"), texts, strict=True))
        return drafted(place, write_overview(place, actor, members, "retirement", own), as_json)
    return drafted(place, retire(place, actor, place.target(target)[0], *texts), as_json)
