"""Commands that analyse tables of predictions, without a protocol."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from validation.cli.common import AsJson, emit, finish, say
from validation.cli.regression.options import (
    By,
    Cluster,
    Confidence,
    Exact,
    Files,
    Id,
    Interval,
    Joint,
    Label,
    Method,
    Out,
    Prediction,
    SheetName,
    Tolerance,
    confidence_of,
    destinations,
    here,
    names,
    option,
    reading_of,
    share,
    shares,
    show,
)
from validation.schema.errors import InputError

if TYPE_CHECKING:
    from validation.regression.analyses.standalone import TableAnalysis


def _report(title: str, analysis: TableAnalysis, paths: Sequence[Path], as_json: bool) -> None:
    for path in paths:
        from validation.workflow.reports.run_tables import write

        write(path, title, analysis.printed(), analysis.sheets(title))
    if as_json:
        emit(analysis.data)
    else:
        show(analysis.exhibits)
    for note in (*(f"Note: {note}" for note in analysis.notes), *(f"Wrote {path}." for path in paths)):
        say(note, aside=True)
    if verdict := analysis.data.get("verdict"):
        if not as_json:
            say(verdict.upper())
        finish(verdict)


def error_rates(
    files: Files,
    by: By = None,
    cluster: Cluster = None,
    interval: Interval = Method.AGRESTI_COULL,
    confidence: Confidence = 0.95,
    joint: Joint = False,
    prevalence: Annotated[
        list[str] | None, option("CLASS=SHARE", "Reweight to each class's share in use.")
    ] = None,
    metrics: Annotated[
        bool, typer.Option("--metrics", help="Sensitivity, specificity and precision.")
    ] = False,
    auroc: Annotated[
        list[str] | None, option("CLASS,…", "From the column `score`, or `score_CLASS`.")
    ] = None,
    tolerance: Tolerance = None,
    label: Label = "label",
    prediction: Prediction = "prediction",
    ids: Id = "id",
    exact_labels: Exact = False,
    sheet: SheetName = None,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Error rates, with intervals, from a table of labels and predictions. Needs no workspace."""
    from validation.regression.analyses import standalone

    own = {
        "prevalence": tuple(shares("--prevalence", prevalence).items()),
        "metrics": metrics,
        "scores": names(auroc),
    }
    if tolerance is not None and any(own.values()):
        raise InputError("Numeric outputs have no classes. Leave out --prevalence, --metrics and --auroc.")
    reading = reading_of(
        label,
        prediction,
        ids,
        by,
        cluster=cluster,
        tolerance=tolerance,
        exact_labels=exact_labels,
        sheet=sheet,
        **own,
    )
    rules = standalone.rules_of(
        reading, confidence=confidence_of(confidence), interval=interval.value, joint=joint
    )
    paths = destinations(out)
    _report("Error rates", standalone.error_rates(list(map(here, files)), reading, rules), paths, as_json)


def compare(
    before: Annotated[Path, typer.Argument(help="A table with `id`, `label` and `prediction`.")],
    after: Annotated[Path, typer.Argument(help="The same samples after the change.")],
    margin: Annotated[
        str, option("M", "The tolerated loss of accuracy in a class: 0.02 is two points.", "--margin")
    ],
    class_margin: Annotated[list[str] | None, option("CLASS=M", "A class's own margin.")] = None,
    new_class: Annotated[list[str] | None, option("CLASS=RATE", "A new class's highest error rate.")] = None,
    cluster: Cluster = None,
    unpaired: Annotated[bool, typer.Option("--unpaired", help="The samples differ.")] = False,
    max_missing: Annotated[
        int, typer.Option(min=0, metavar="N", help="Empty labels and predictions allowed.")
    ] = 0,
    confidence: Confidence = 0.95,
    joint: Joint = False,
    tolerance: Tolerance = None,
    label: Label = "label",
    prediction: Prediction = "prediction",
    ids: Id = "id",
    exact_labels: Exact = False,
    sheet: SheetName = None,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Is any class worse after a change, beyond a margin? Needs no workspace."""
    from validation.regression.analyses import standalone

    own: dict[str, Any] = {
        "cluster": cluster,
        "tolerance": tolerance,
        "exact_labels": exact_labels,
        "sheet": sheet,
    }
    reading = reading_of(label, prediction, ids, joined=not unpaired, **own)
    rules = standalone.rules_of(
        reading,
        confidence=confidence_of(confidence),
        joint=joint,
        max_missing=max_missing,
        margin={"limit": share("--margin", margin, zero=True), "for": shares("--class-margin", class_margin)},
        new_classes=shares("--new-class", new_class),
    )
    paths = destinations(out)
    _report("Comparison", standalone.compare(here(before), here(after), reading, rules), paths, as_json)


def fleet(
    files: Files,
    by: Annotated[list[str], option("A,B", "Such as unit,camera. The class is added.")],
    installed: Annotated[Path | None, option("FILE", "A table of the combinations that exist.")] = None,
    classes: Annotated[list[str] | None, option("A,B", "Classes that every unit should have seen.")] = None,
    limit: Annotated[str | None, option("RATE", "Judge each row against this error rate.")] = None,
    date: Annotated[
        str | None, option("COLUMN", "The dates, if not `date` or `timestamp`.", "--date")
    ] = None,
    protocol_version: Annotated[str | None, option("TEXT", "For files without such a column.")] = None,
    cluster: Cluster = None,
    interval: Interval = Method.AGRESTI_COULL,
    confidence: Confidence = 0.95,
    joint: Joint = False,
    tolerance: Tolerance = None,
    label: Label = "label",
    prediction: Prediction = "prediction",
    ids: Id = "id",
    exact_labels: Exact = False,
    sheet: SheetName = None,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Error rates by unit, camera and class, with hashes and dates. Needs no workspace."""
    from validation.regression.analyses import standalone

    own: dict[str, Any] = {
        "cluster": cluster,
        "tolerance": tolerance,
        "exact_labels": exact_labels,
        "sheet": sheet,
    }
    columns = [name for name in names(by) if name.casefold() != label.casefold()]
    reading = reading_of(label, prediction, ids, columns, traced=True, **own)
    rules = standalone.rules_of(
        reading,
        confidence=confidence_of(confidence),
        interval=interval.value,
        joint=joint,
        classes=names(classes),
        protocol_version=protocol_version,
        limits={"error_rate": {"limit": share("--limit", limit), "for": {}}} if limit else {},
    )
    paths = destinations(out)
    analysis = standalone.fleet_report(
        list(map(here, files)), reading, rules, date, installed and here(installed)
    )
    _report("Fleet report", analysis, paths, as_json)
