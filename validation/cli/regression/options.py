"""The options that these commands share, and how they print tables."""

from __future__ import annotations

from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from validation.cli import common
from validation.cli.common import say, say_table
from validation.schema.errors import InputError

if TYPE_CHECKING:
    from validation.regression.data.columns import PredictionColumns
    from validation.schema.exhibits import Exhibit


class Method(StrEnum):
    AGRESTI_COULL = "agresti-coull"
    WILSON = "wilson"
    CLOPPER_PEARSON = "clopper-pearson"


def option(metavar: str, text: str, *flags: str) -> Any:
    return typer.Option(*flags, metavar=metavar, help=text, show_default=False)


Files = Annotated[list[Path], typer.Argument(metavar="FILE...", help="CSV, Excel, JSON Lines or Parquet.")]
By = Annotated[list[str] | None, option("A,B", "The columns to group by.")]
Cluster = Annotated[str | None, option("COLUMN", "Samples that share its value are not independent.")]
Label = Annotated[str, option("COLUMN", "The true labels, if not `label`.", "--label")]
Prediction = Annotated[str, option("COLUMN", "The predictions, if not `prediction`.")]
Id = Annotated[str, option("A,B", "The columns that identify a sample, if not `id`.", "--id")]
SheetName = Annotated[str | None, option("NAME", "The sheet of an Excel file.")]
Tolerance = Annotated[float | None, option("X", "Outputs are numbers, and wrong if off by more.")]
Exact = Annotated[bool, typer.Option("--exact-labels", help="Keep A apart from a, and 1 from 1.0.")]
Interval = Annotated[Method, typer.Option(case_sensitive=False, help="The interval for a rate.")]
Confidence = Annotated[float, option("C", "Two-sided; 0.95 by default.")]
Joint = Annotated[bool, typer.Option("--joint", help="Make the intervals hold together.")]
Out = Annotated[list[Path] | None, option("FILE", "Also write .xlsx, .csv or an unsigned .docx.")]


def here(path: Path) -> Path:
    return (common.invocation.folder or Path()) / path.expanduser()


def share(name: str, text: str | float, *, zero: bool = False) -> float:
    try:
        value = float(str(text).replace(",", ".").removesuffix("%")) / (100 if "%" in str(text) else 1)
    except ValueError:
        value = -1
    if not (0 < value < 1 or (zero and value == 0)):
        raise InputError(
            f"{name}: '{text}' is not a share between 0 and 1. Write 0.02 for 2%, or for two points."
        )
    return value


def confidence_of(value: float) -> float:
    if not 0.5 <= value <= 0.999999:
        raise InputError(f"--confidence: {value:g} is out of range. Write a share such as 0.95.")
    return value


def names(lists: Sequence[str] | None) -> tuple[str, ...]:
    return tuple(
        dict.fromkeys(name.strip() for own in lists or () for name in own.split(",") if name.strip())
    )


def shares(name: str, pairs: Sequence[str] | None) -> dict[str, float]:
    by_class = {}
    for pair in pairs or ():
        label, equals, value = pair.rpartition("=")
        if not equals:
            raise InputError(f"{name}: '{pair}' names no class. Write CLASS=0.02.")
        by_class[label] = share(name, value)
    return by_class


def reading_of(
    label: str, prediction: str, ids: str, by: Sequence[str] | None = None, **own: Any
) -> PredictionColumns:
    from validation.regression.data.columns import PredictionColumns

    if own.get("tolerance") is not None and not 0 <= own["tolerance"] < float("inf"):
        raise InputError("--tolerance is a distance. Write a number from 0 up.")
    return PredictionColumns(
        label=label, prediction=prediction, id=names([ids]) or ("id",), by=names(by), **own
    )


def destinations(out: Sequence[Path] | None) -> list[Path]:
    paths = list(map(here, out or ()))
    for path in paths:
        from validation.workflow.reports.run_tables import check_new

        check_new(path, ".xlsx", ".csv", ".docx")
    return paths


def show(exhibits: Sequence[Exhibit]) -> None:
    import textwrap

    from validation.schema.exhibits import Table

    for table in exhibits:
        if isinstance(table, Table):
            rows = [
                [cell.replace("\n", "; ") for cell in row]
                for row in filter(None, [table.header, *table.rows])
            ]
            if table.caption:
                say(table.caption)
            say_table(rows)
            say("".join(f"{line}\n" for line in textwrap.wrap(table.note, 110)))
