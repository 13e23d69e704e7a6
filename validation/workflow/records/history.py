"""Looks things up in the records."""

from collections.abc import Sequence
from dataclasses import astuple, fields
from datetime import date
from pathlib import Path
from typing import get_args

from validation.change.audit_trail import trail
from validation.ledger.events import Event
from validation.ledger.state import Run, name_key
from validation.ledger.trail import TrailLine
from validation.readers.spreadsheets import csv_bytes
from validation.schema.errors import InputError
from validation.schema.facts import Inventory
from validation.storage.disk import replace_file
from validation.workflow.records.abandoned_runs import abandoned
from validation.workflow.workspace import Workspace
from validation.workflow.workspace.output_files import check_destination
from validation.workflow.workspace.record_store import RecordStore


def find_run(workspace: Workspace, label: str) -> Run:
    view = workspace.records().view
    for run in view.state.runs.values():
        if view.label(run).lower() == label.lower() and run.endings:
            return run
    raise InputError(f"There is no ended run {label}. See `qualify log --type run_ended`.")


def inventory_of_run(workspace: Workspace, label: str) -> Inventory:
    return workspace.records().parsed(find_run(workspace, label).endings[-1].entry, "inventory", Inventory)


def noticed(place: RecordStore) -> list[TrailLine]:
    lines = []
    for notice in place.unsealed().values():
        what = notice.what.replace("_", " ")
        lines.append(
            TrailLine(
                None, notice.time, "", "noticed", notice.about, what, "", notice.detail, "", None, False
            )
        )
    return lines


def unrecorded(workspace: Workspace) -> list[TrailLine]:
    """What this clone knows and no entry holds yet. Whoever signs next records it."""
    view, lines = workspace.records().view, noticed(workspace)
    for spool, runs in abandoned(workspace, view).items():
        for run in runs:
            measured = (
                f"aborted after {sum(line.run == run.entry.hash for line in spool.lines())} measurements"
            )
            label = view.label(run)
            lines.append(
                TrailLine(
                    None,
                    run.entry.time,
                    run.entry.actor,
                    "run_ended",
                    label,
                    "aborted",
                    "started",
                    measured,
                    "",
                    None,
                    False,
                )
            )
    return lines


def selected(
    lines: Sequence[TrailLine],
    *,
    who: str | None = None,
    types: Sequence[str] = (),
    item: str | None = None,
    since: date | None = None,
    until: date | None = None,
    search: str = "",
) -> list[TrailLine]:
    known = [event.model_fields["type"].default for event in get_args(get_args(Event)[0])]
    if unknown := [name for name in types if name not in known]:
        raise InputError(f"--type: there is no type {unknown[0]}. Use one of: {', '.join(known)}.")
    return [
        line
        for line in lines
        if (who is None or name_key(line.who) == name_key(who))
        and (not types or line.type in types)
        and (item is None or name_key(item) in (name_key(line.item), name_key(line.item.rpartition(" v")[0])))
        and (since is None or line.time[:10] >= since.isoformat())
        and (until is None or line.time[:10] <= until.isoformat())
        and name_key(search)
        in name_key(" ".join((line.who, line.item, line.what, line.old, line.new, line.why)))
    ]


def audit_trail(workspace: Workspace) -> list[TrailLine]:
    return [*trail(workspace.records()), *unrecorded(workspace)]


def export(workspace: Workspace, lines: Sequence[TrailLine], path: Path) -> None:
    check_destination(workspace, path)
    replace_file(path, csv_bytes([column.name for column in fields(TrailLine)], map(astuple, lines)))


def find_entry(workspace: Workspace, start: str) -> str:
    matches = [
        entry.hash for entry in workspace.records().ledger.entries if entry.hash.startswith(start.lower())
    ]
    if len(matches) != 1:
        raise InputError(f"{start} names {len(matches)} entries. Copy the hash that `qualify verify` prints.")
    return matches[0]
