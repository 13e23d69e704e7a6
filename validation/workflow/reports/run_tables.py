"""A run's tables and charts outside its report: as a spreadsheet, or as an unsigned Word file."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from validation.judging.planning import plan
from validation.judging.runs import observed_in
from validation.readers.spreadsheets import Sheet, spreadsheet_bytes
from validation.schema.errors import InputError, UnreachableError
from validation.schema.exhibits import Exhibit, Table
from validation.schema.facts import Facts, Inventory
from validation.schema.protocol import FrozenProtocol
from validation.schema.results import Observations
from validation.storage.disk import replace_file
from validation.suite.exhibits import exhibits
from validation.workflow.records.history import find_run
from validation.workflow.runs.dry_run import DryRun
from validation.workflow.workspace import Workspace
from validation.workflow.workspace.output_files import check_destination

Gathered = tuple[list[Exhibit], list[Sheet]]


def gathered(
    specification: FrozenProtocol,
    devices: Sequence[str],
    facts: Facts,
    observed: Observations,
    baselines: Mapping[str, Observations],
) -> Gathered:
    """The exhibits, and a sheet for each table. A fleet's rows come first, and in full."""
    from validation.regression.analyses import fleet, standalone

    shown, sheets, notes = list[Exhibit](), list[Sheet](), list[tuple[int, str, str]]()
    for planned in plan(specification, facts, devices):
        seen = observed.steps.get(planned.step or "")
        if planned.case.judge.startswith("fleet/") and seen and seen.data:
            rows = fleet.records(planned.case.criterion, seen.data["counts"])
            sheets.append(standalone.sheet_of(f"{planned.case.test} rows", rows))
    for test, device, figures in exhibits(specification, devices, facts, observed, baselines):
        for exhibit in figures:
            caption = f"{test}{f' on {device}' if device else ''}: {exhibit.caption}"
            shown.append(replace(exhibit, caption=caption))
            if isinstance(exhibit, Table):
                sheets.append(Sheet(f"{len(notes) + 1} {exhibit.caption}", exhibit.header, exhibit.rows))
                notes.append((len(notes) + 1, caption, exhibit.note))
    if not shown:
        said = next((seen.message for seen in observed.steps.values() if seen.message), "")
        raise InputError(f"{specification.id} gave no tables. {said or '`qualify check` shows its results.'}")
    return shown, [*sheets, Sheet("Notes", ("Sheet", "Table", "Note"), notes)]


def of_run(workspace: Workspace, label: str) -> Gathered:
    records, run = workspace.records(), find_run(workspace, label)
    ending = run.endings[-1].entry
    return gathered(
        records.executed(run),
        run.event.devices,
        records.parsed(ending, "inventory", Inventory).facts,
        records.parsed(ending, "observations", Observations),
        observed_in(records, run.event.baselines),
    )


def of_dry_run(ran: DryRun) -> Gathered:
    if ran.observed.lost:
        raise UnreachableError(ran.observed.lost.message)
    return gathered(ran.specification, ran.devices, ran.inventory.facts, ran.observed, {})


def check_new(path: Path, *suffixes: str) -> None:
    """Before the work, so that none is wasted."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"Cannot tell the format of {path}. End the name in {' or '.join(suffixes)}.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent}. Create it.")
    check_destination(Workspace.around(path.parent.resolve()), path)


def write(path: Path, title: str, shown: Sequence[Exhibit], sheets: Sequence[Sheet]) -> None:
    if path.suffix.lower() == ".docx":
        from validation.documents.render.unsigned import unsigned_document

        replace_file(path, unsigned_document(title, shown))
    else:
        replace_file(path, spreadsheet_bytes(path, sheets))
