"""A run's tables and charts outside its report: as a spreadsheet, or as an unsigned Word file."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from validation.judging.planning import plan
from validation.judging.runs import observed_in
from validation.readers.spreadsheets import Sheet, spreadsheet_bytes, xml_text
from validation.schema.errors import InputError, UnreachableError
from validation.schema.exhibits import Chart, Exhibit, Table
from validation.schema.facts import Facts, Inventory
from validation.schema.protocol import FrozenProtocol
from validation.schema.results import Observations
from validation.storage.disk import replace_file
from validation.suite.exhibits import exhibits
from validation.workflow.records.history import find_run
from validation.workflow.runs.dry_run import DryRun
from validation.workflow.workspace import Workspace
from validation.workflow.workspace.output_files import check_outside_records

UNSIGNED = "This file is not signed and is no record. The report of a formal run is."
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
    for test, device, found in exhibits(specification, devices, facts, observed, baselines):
        for exhibit in found:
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
        records.specification(run.protocol),
        run.event.devices,
        records.parsed(ending, "inventory", Inventory).facts,
        records.parsed(ending, "observations", Observations),
        observed_in(records, run.event.baselines),
    )


def of_dry_run(ran: DryRun) -> Gathered:
    if ran.observed.lost:
        raise UnreachableError(ran.observed.lost.message)
    return gathered(ran.specification, ran.devices, ran.inventory.facts, ran.observed, {})


def _word(title: str, shown: Sequence[Exhibit]) -> bytes:
    import docx
    from docx.enum.section import WD_ORIENT
    from docx.oxml import OxmlElement
    from docx.shared import Cm, Pt

    from validation.documents.render import charts

    document = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    page, normal = document.sections[0], document.styles["Normal"]
    page.orientation, page.page_width, page.page_height = WD_ORIENT.LANDSCAPE, Cm(29.7), Cm(21)
    page.left_margin = page.right_margin = Cm(2)
    page.footer.paragraphs[0].text = UNSIGNED
    normal.font.name, normal.font.size = "Calibri", Pt(9)
    document.add_heading(xml_text(title), 1)
    for exhibit in shown:
        if exhibit.caption:
            document.add_heading(xml_text(exhibit.caption), 2)
        if isinstance(exhibit, Chart):
            picture = document.add_picture(io.BytesIO(charts.png(exhibit)))
            picture._inline.docPr.set("descr", xml_text(exhibit.description))
            continue
        if rows := [*filter(None, [exhibit.header]), *exhibit.rows]:
            table = document.add_table(0, len(rows[0]), "Light Grid Accent 1")
            table.autofit = False
            widths = [4 + min(max(map(len, column)), 36) for column in zip(*rows, strict=True)]
            for column, width in zip(table.columns, widths, strict=True):
                column.width = Cm(25.7 * width / sum(widths))
            for row in rows:
                for cell, text in zip(table.add_row().cells, row, strict=True):
                    cell.text = xml_text(text)
            table.rows[0]._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))
        document.add_paragraph(xml_text(exhibit.note))
    document.save(file := io.BytesIO())
    return file.getvalue()


def check_new(path: Path, *suffixes: str) -> None:
    """Before the work, so that none is wasted."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"Cannot tell the format of {path}. End the name in {' or '.join(suffixes)}.")
    if path.exists():
        raise InputError(f"{path} exists. Choose another name, or remove it.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent}. Create it.")
    if workspace := Workspace.around(path.parent.resolve()):
        check_outside_records(workspace, path)


def write(path: Path, title: str, shown: Sequence[Exhibit], sheets: Sequence[Sheet]) -> None:
    replace_file(
        path, _word(title, shown) if path.suffix.lower() == ".docx" else spreadsheet_bytes(path, sheets)
    )
