"""Requirements as sites keep them: YAML, CSV, Excel, or a table in a Word file."""

import io
import itertools
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from validation.portable.cells import name_key
from validation.readers.userfile import MAX_OFFICE_FILE, checked_archive, read_bytes
from validation.readers.yamlfile import read_yaml
from validation.schema.errors import InputError
from validation.schema.system import Requirement, Requirements, Risk

SUFFIXES = (".yaml", ".yml", ".csv", ".xlsx", ".docx")
ASIL: dict[str, Risk] = {"QM": "low", "ASIL A": "low", "ASIL B": "medium", "ASIL C": "high", "ASIL D": "high"}
_COLUMNS = {
    "id": ("id", "requirement_id", "req_id", "urs_id", "no.", "no", "number"),
    "text": ("text", "requirement", "requirement_text", "description"),
    "risk": ("risk", "gxp_risk", "risk_level", "criticality", "asil"),
    "hazard": ("hazard", "failure", "what_could_go_wrong"),
}
Row = tuple[str, dict[str, str]]  # its place, and its cells by `name_key`


def find(folder: Path) -> Path:
    files = sorted(path for path in folder.glob("[Rr]equirements.*") if path.suffix.lower() in SUFFIXES)
    if len(files) > 1:
        raise InputError(f"{files[0]} and {files[1].name} both hold requirements. Keep one.")
    return files[0] if files else folder / "requirements.yaml"


def _rated(fields: Any, scheme: Mapping[str, Risk]) -> Any:
    """A rating in the site's scheme is kept for printing, beside the risk that it stands for."""
    written = name_key(str(fields.get("risk"))) if isinstance(fields, dict) else ""
    for rating, risk in (*scheme.items(), *ASIL.items()):
        if written == name_key(rating):
            return fields | {"risk": risk, "rating": rating}
    return fields


def read(path: Path, scheme: Mapping[str, Risk]) -> tuple[Requirement, ...]:
    if path.suffix.lower() in (".yaml", ".yml"):
        file = read_yaml(path)
        if isinstance(file.data, dict) and isinstance(listed := file.data.get("requirements"), list):
            listed[:] = [_rated(fields, scheme) for fields in listed]
        return file.parse(Requirements).requirements
    by_id: dict[str, Requirement] = {}
    for place, cells in _word(path) if path.suffix.lower() == ".docx" else _spreadsheet(path):
        fields = {key: cells[name] for key in _COLUMNS if (name := _column(cells, key)) and cells[name]}
        if "id" not in fields and "text" not in fields:
            continue
        if _column(cells, "risk") == "asil" and fields.get("risk", "").upper() in tuple("ABCD"):
            fields["risk"] = f"ASIL {fields['risk']}"
        try:
            requirement = Requirement.model_validate(_rated(fields, scheme))
        except ValidationError as cause:
            key = str(cause.errors()[0]["loc"][0])
            remedy = {
                "id": "Write letters, digits, '-' and '.', such as URS-01.",
                "risk": "Write high, medium or low, or map it under `risk_scheme` in system.yaml.",
            }.get(key, "Fill it in.")
            raise InputError(f"{path}, {place}: the {key} is '{fields.get(key, '')}'. {remedy}") from cause
        if requirement.id in by_id:
            raise InputError(f"{path}, {place}: {requirement.id} is used twice. Give each its own id.")
        by_id[requirement.id] = requirement
    if not by_id:
        raise InputError(f"{path} has no table of requirements. It needs the columns ID and Requirement.")
    return tuple(by_id.values())


def _column(names: Any, key: str) -> str | None:
    return next((name for name in _COLUMNS[key] if name in names), None)


def _spreadsheet(path: Path) -> Iterator[Row]:
    from validation.readers.table_reader import NoColumnError, read_table

    refusals = []
    for needs in itertools.product(_COLUMNS["id"], _COLUMNS["text"]):
        try:
            table = read_table(path, needs)
        except NoColumnError as refusal:
            refusals.append(refusal)
            continue
        return ((table.place(number), cells) for number, cells in enumerate(table.records()))
    raise refusals[0]


def _word_tables(path: Path) -> list[list[list[str]]]:
    import docx
    from docx.table import Table

    try:
        checked_archive(raw := read_bytes(path, MAX_OFFICE_FILE), MAX_OFFICE_FILE)
    except ValueError as cause:
        raise InputError(f"{path} is not a Word document, or {cause}. Save it again in Word.") from cause
    try:
        document = docx.Document(io.BytesIO(raw))
        body = document.element
        if body.xpath("|".join(f"//w:tbl//w:{tag}" for tag in ("ins", "del", "moveFrom", "moveTo"))):
            raise InputError(f"{path} has tracked changes. Accept or reject them.")
        if body.xpath("//w:gridSpan[not(@w:val <= 63)]"):  # Word's most columns
            raise ValueError("a cell spans too many columns")
        for prompt in body.xpath("//w:sdt[w:sdtPr/w:showingPlcHdr]/w:sdtContent//w:t"):
            prompt.text = ""
        # python-docx passes over the rows, cells and words that stand within these.
        wrappers = ("sdt", "sdtContent", "customXml", "smartTag", "fldSimple")
        for wrapper in body.xpath("|".join(f"//w:{tag}" for tag in wrappers)):
            for child in list(wrapper):
                wrapper.addprevious(child)
            wrapper.getparent().remove(wrapper)
        tables = [Table(element, document) for element in body.xpath("//w:tbl")]
        return [[[cell.text.strip() for cell in row.cells] for row in table.rows] for table in tables]
    except (InputError, MemoryError):
        raise
    except Exception as cause:  # python-docx lets its parsers' errors through
        raise InputError(f"{path} is not a Word document, or is damaged. Save it again in Word.") from cause


def _word(path: Path) -> Iterator[Row]:
    """Every table that has the columns. A row that is merged into one cell is a heading."""
    for number, table in enumerate(_word_tables(path), 1):
        header: list[str] = []
        for line, texts in enumerate(table, 1):
            keys = list(map(name_key, texts))
            if _column(keys, "id") and _column(keys, "text"):
                header = keys
            elif header and len(set(texts)) > 1:
                yield f"table {number}, row {line}", dict(zip(header, texts, strict=False))
