"""Prints results, changes and states."""

from __future__ import annotations

import shlex
import textwrap
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from validation.cli.common import invocation, say, say_table

if TYPE_CHECKING:
    from validation.schema.exhibits import Table
    from validation.schema.facts import Change
    from validation.schema.results import Observations, Result, Results
    from validation.workflow.operation.status import TargetStatus
    from validation.workflow.runs.formal_run import RunResult

MAX_SHOWN = 25
LISTS = ("tests", "not_applicable", "outputs")  # of a run, in JSON


def as_data(results: Results, **each: str) -> dict[str, list[dict[str, Any]]]:
    data = results.model_dump(mode="json")
    return {
        "tests": [result | each for result in data["results"]],
        "not_applicable": [case | each for case in data["not_applicable"]],
        "outputs": [r["outputs"] | {"device": r["device"]} | each for r in data["results"] if "outputs" in r],
    }


def notices(printed: str) -> list[dict[str, str]]:
    return [{"kind": "printed_to_stdout", "text": printed}] if printed else []


def show_result(result: Result, where: str = "") -> None:
    reason = f" ({result.reason})" if result.reason else ""
    say(f"{result.verdict.upper()}{reason}  {where}{result.id}  {result.title}")
    say(f"  expected: {result.expected}\n  actual:   {result.actual}")
    if result.detail:
        say(textwrap.indent(result.detail, "  "))
    if result.limitation:
        say(f"  known limitation: {result.limitation}")


def show_table(table: Table) -> None:
    say(f"{table.caption}:")
    say_table([("", *row) for row in (table.header, *table.rows[:MAX_SHOWN]) if row])
    say(f"  {table.note}")


def show_comparison(result: Result, where: str = "") -> None:
    assert result.outputs
    comparison = result.outputs
    say(f"{where}{comparison.sentence}" + (f" On {result.device}." if result.id != result.case else ""))
    if pairs := [
        ("", before, "→", after or "none", f"{count:,}") for before, after, count in comparison.classes
    ]:
        say_table([("", "Class before", "", "after", "Outputs"), *pairs[:MAX_SHOWN]])
    for line in (*(f"  It raised {text}" for text in comparison.warnings), *filter(None, [comparison.first])):
        say(line)


def show_operators(results: Results) -> None:
    """What was audited, and the faults that no workload can reach."""
    for audit in filter(None, (result.operators for result in results.results)):
        say(f"{audit.workload}: audited {audit.sentence}.")
        for part in audit.not_audited[:MAX_SHOWN]:
            say(f"  Not audited: {part}.")
    if excused := {result.test: result.title for result in results.results if result.outside_use}:
        say("Faults outside the intended use, which do not block:")
        say_table([("", test, title) for test, title in list(excused.items())[:MAX_SHOWN]])


def _outcome(result: Result) -> str:
    if result.outside_use:
        return "outside the intended use"
    return "known limitation" if result.limitation else result.verdict.value


def show(label: str, results: Results, observed: Observations, printed: str, again: Sequence[str]) -> None:
    """`again` is the command that repeats the protocol as a dry run."""
    exceptions = sorted(
        (r for r in results.results if r.verdict != "pass" and not r.outside_use),
        key=lambda r: r.verdict != "fail",
    )
    for result in exceptions[:MAX_SHOWN]:
        show_result(result)
        if result.device:
            say(f"  repeat:   {shlex.join([*again, '--only', result.case, '--device', result.device])}")
    if len(exceptions) > MAX_SHOWN:
        say(f"… and {len(exceptions) - MAX_SHOWN} more; --json lists them all.")
    traces = [seen.trace for seen in (observed.lost, *observed.steps.values()) if seen and seen.trace]
    if traces:
        say("The target's first error ended with:\n  " + "\n  ".join(traces[0].splitlines()[-4:]))
    if printed:
        say(f"The target printed to standard output: {printed.strip()[:200]}")
    for result in results.comparisons:
        show_comparison(result)
    show_operators(results)
    counts = Counter(map(_outcome, results.results))
    counts["of them carried forward"] = sum(bool(result.carried) for result in results.results)
    counts["not applicable"] = len(results.not_applicable)
    devices = ", ".join(dict.fromkeys(result.device for result in results.results if result.device))
    tally = ", ".join(f"{number} {name}" for name, number in counts.items() if number)
    say(f"{label}: {results.verdict.upper()} ({tally}){f' on {devices}' if devices else ''}")


def runs_as_data(runs: Sequence[RunResult]) -> dict[str, Any]:
    each = [as_data(run.results, protocol=run.protocol, run=run.label) for run in runs]
    return {
        "runs": [{"run": r.label, "protocol": r.protocol, "verdict": r.results.verdict} for r in runs],
        "notices": [notice for run in runs for notice in notices(run.printed)],
    } | {key: [case for run_data in each for case in run_data[key]] for key in LISTS}


def show_runs(runs: Sequence[RunResult], target: str | None) -> None:
    for run in runs:
        again = [*invocation.command, "check", run.protocol, *(["--target", target] if target else [])]
        show(f"{run.protocol} ({run.label})", run.results, run.observed, run.printed, again)


def show_changes(changes: Sequence[Change]) -> None:
    from validation.schema.facts import sides

    say_table([(f"  {change.fact}", f"{' → '.join(sides(change))} ({change.note})") for change in changes])


def show_status(status: TargetStatus) -> None:
    say(f"{status.target}: {status.state.replace('_', ' ').upper()}. {status.message}")
    if status.checked:
        say(f"  That is as recorded at {status.checked}. The target was not asked.")
    show_changes(status.changes)
    if len(status.periods) > 1:
        say_table(
            [(f"  from {p.start}" if p.start > "2" else "  at first", p.state, p.why) for p in status.periods]
        )
