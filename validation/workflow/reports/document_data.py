"""The cases, results and inventory that a document carries as data, as tables for a spreadsheet."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from validation.documents.content.fact_views import condition
from validation.iq.values import show
from validation.ledger.records import Records
from validation.ledger.state import Document
from validation.ooxml import package
from validation.ooxml.sealing import DATA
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


def tables(records: Records, document: Document) -> list[Sheet]:
    """Read from the Word file itself, so that they are what its signatures cover."""
    parts = package.read(records.evidence(document.entry, "rendered"))
    data = json.loads(package.parse(parts[DATA], DATA).text or "{}")
    sheets = []
    if data["kind"] == "protocol":
        sheets.append(_cases(FrozenProtocol.model_validate(data["specification"])))
    if runs := [data] if data["kind"] == "report" else data.get("runs"):
        sheets.append(_results(runs))
    if "inventory" in data:
        sheets.append(_inventory(Inventory.model_validate(data["inventory"])))
    return sheets


def write_tables(workspace: Workspace, document: Document, folder: Path) -> list[Path]:
    records = workspace.records()
    sheets, label = tables(records, document), records.view.label(document)
    if not sheets:
        raise InputError(f"{label} carries no cases, results or inventory. Leave out --data.")
    paths = [folder / f"{label.replace(' ', '-')}-{sheet.name}.csv" for sheet in sheets]
    for path, sheet in zip(paths, sheets, strict=True):
        check_destination(workspace, path)
        replace_file(path, csv_bytes(sheet.header, sheet.rows))
    return paths
