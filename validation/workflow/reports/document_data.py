"""The cases, results and inventory that a document carries as data, as tables for a spreadsheet."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from validation.documents.content.fact_views import condition
from validation.iq.values import show
from validation.ledger.records import Records
from validation.ledger.state import Document, View
from validation.ooxml.sealing import embedded_data
from validation.readers.spreadsheets import Sheet, csv_bytes
from validation.schema.errors import InputError
from validation.schema.facts import Inventory
from validation.schema.protocol import FrozenProtocol
from validation.schema.results import Results
from validation.storage.disk import replace_file
from validation.workflow.workspace import Workspace
from validation.workflow.workspace.output_files import check_destination


def _cases(protocol: FrozenProtocol) -> Sheet:
    rows = [
        (
            case.id,
            case.title,
            ", ".join(case.verifies),
            case.judge,
            case.expected,
            condition(case.when),
            json.dumps(case.request.args if case.request else {}, ensure_ascii=False),
            json.dumps(case.criterion, ensure_ascii=False),
        )
        for case in protocol.cases
    ]
    header = ("case", "title", "verifies", "method", "expected", "applies when", "parameters", "criterion")
    return Sheet("cases", header, rows)


def _result_rows(run: dict[str, Any]) -> Iterator[tuple[str, ...]]:
    results, origin = Results.model_validate(run["results"]), (run["protocol"], run["run"])
    for result in results.results:
        yield (
            *origin,
            result.id,
            result.title,
            ", ".join(result.verifies),
            result.expected,
            result.actual,
            result.verdict,
            result.detail,
            result.device or "",
            result.evidence,
            result.origin,
            result.carried or "",
            result.limitation or "",
        )
    for case in results.not_applicable:
        yield *origin, case.id, case.title, "", "", "", "not applicable", case.reason, "", "", "", "", ""


def _results(runs: list[dict[str, Any]]) -> Sheet:
    header = (
        *("protocol", "run", "case", "title", "verifies", "expected", "actual", "verdict", "detail"),
        *("device", "evidence", "origin", "carried from", "known limitation"),
    )
    return Sheet("results", header, [row for run in runs for row in _result_rows(run)])


def _inventory(inventory: Inventory) -> Sheet:
    rows = [(name, show(fact), fact.role, fact.source) for name, fact in sorted(inventory.facts.items())]
    return Sheet("inventory", ("fact", "value", "role", "source"), rows)


def table_names(view: View, document: Document) -> list[str]:
    """What it carries."""
    if document.event.kind == "protocol":
        return ["cases"]
    if document.event.kind == "report" and view.run_of(document).protocol.event.family == "iq":
        return ["results", "inventory"]
    return ["results"] if document.event.kind in ("report", "summary") else []


def csv_file(records: Records, document: Document, table: str) -> tuple[str, bytes]:
    """Its name and content. It is read from the Word file itself, so it is what the signatures cover."""
    data = embedded_data(records.evidence(document.entry, "rendered"))
    if table == "cases":
        sheet = _cases(FrozenProtocol.model_validate(data["specification"]))
    elif table == "inventory":
        sheet = _inventory(Inventory.model_validate(data["inventory"]))
    else:
        sheet = _results([data] if document.event.kind == "report" else data["runs"])
    name = f"{document.event.id}-v{records.view.version(document)}-{sheet.name}.csv"
    return name, csv_bytes(sheet.header, sheet.rows)


def write_tables(workspace: Workspace, document: Document, folder: Path) -> list[Path]:
    records, paths = workspace.records(), []
    for table in table_names(records.view, document):
        name, content = csv_file(records, document, table)
        check_destination(workspace, folder / name)
        replace_file(folder / name, content)
        paths.append(folder / name)
    if not paths:
        label = records.view.label(document)
        raise InputError(f"{label} carries no cases, results or inventory. Leave out --data.")
    return paths
