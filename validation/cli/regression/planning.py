"""Commands for the plan that comes before a test."""

from pathlib import Path
from typing import Annotated

import typer

from validation.cli.common import AsJson, emit, say
from validation.cli.regression.options import (
    Cluster,
    Confidence,
    Id,
    Interval,
    Label,
    Method,
    SheetName,
    confidence_of,
    here,
    option,
    reading_of,
    share,
)
from validation.schema.errors import InputError

QUESTIONS = """Ask one of:
  qualify plan --rate 0.1 --width 0.05       samples for an interval of that width
  qualify plan --rate 0.01 --limit 0.03      samples to show an error rate within its limit
  qualify plan --margin 0.02 --flips 0.01    samples to show a loss within its margin
  qualify plan --miss-cost 500 --false-reject-cost 2 --prevalence 0.01 --budget 0.1      margins"""


def _count(text: str) -> object:
    return typer.Option(min=1, max=10**9, metavar="N", help=text, show_default=False)


def plan(
    rate: Annotated[str | None, option("R", "The error rate that you expect.")] = None,
    width: Annotated[str | None, option("W", "The width wanted of its interval.")] = None,
    limit: Annotated[str | None, option("L", "The limit on the error rate.")] = None,
    margin: Annotated[str | None, option("M", "The tolerated loss of accuracy.")] = None,
    flips: Annotated[
        str | None, option("F", "The share of samples that you expect to be lost or gained.")
    ] = None,
    loss: Annotated[str, option("D", "The true loss that should still pass; 0 by default.")] = "0",
    power: Annotated[str, option("P", "The chance that a sound stack passes; 0.8 by default.")] = "0.8",
    classes: Annotated[int, _count("How many classes must all pass.")] = 1,
    available: Annotated[int | None, _count("The samples of a class that you have.")] = None,
    cluster_size: Annotated[int | None, _count("Samples of a class in one cluster.")] = None,
    correlation: Annotated[str, option("R", "Between errors in a cluster; 0.1 by default.")] = "0.1",
    miss_cost: Annotated[float | None, option("COST", "Of one defect that is missed.")] = None,
    false_reject_cost: Annotated[float | None, option("COST", "Of one good item that is rejected.")] = None,
    prevalence: Annotated[str | None, option("P", "The share of items with the defect.")] = None,
    budget: Annotated[float | None, option("COST", "The added cost an item that you would tolerate.")] = None,
    interval: Interval = Method.AGRESTI_COULL,
    confidence: Confidence = 0.95,
    as_json: AsJson = False,
) -> None:
    """Sample sizes for a width or a power, and margins from costs. Needs no workspace."""
    from validation.regression.analyses import planner

    related = share("--correlation", correlation, zero=True)
    design = planner.Design(
        confidence_of(confidence),
        interval.value,
        share("--power", power),
        classes,
        available,
        cluster_size,
        related,
    )
    costs = (miss_cost, false_reject_cost, budget)
    if any(cost is not None and not 0 < cost < float("inf") for cost in costs):
        raise InputError("A cost is not above 0. Write each cost and the budget in one currency.")
    if sum(map(bool, (width, limit, margin, any(costs)))) != 1:
        raise InputError(QUESTIONS)
    if rate and width:
        data, said = planner.width(design, share("--rate", rate, zero=True), share("--width", width))
    elif rate and limit:
        data, said = planner.error_rate(design, share("--rate", rate, zero=True), share("--limit", limit))
    elif margin and flips:
        shares = share("--flips", flips, zero=True), share("--loss", loss, zero=True)
        data, said = planner.margin(design, share("--margin", margin), *shares)
    elif miss_cost and false_reject_cost and prevalence and budget:
        data, said = planner.costs(miss_cost, false_reject_cost, share("--prevalence", prevalence), budget)
    else:
        raise InputError(QUESTIONS)
    if as_json:
        emit(data)
    else:
        say("\n".join(said))


def splits(
    file: Annotated[Path, typer.Argument(help="A table with `id` and `label`.")],
    count: Annotated[int, typer.Option(min=2, max=100, metavar="N", help="How many splits.")],
    out: Annotated[Path, option("FILE", "A new .csv or .xlsx file; splits.csv by default.")] = Path(
        "splits.csv"
    ),
    test_share: Annotated[str, option("S", "The share that is held out; 0.2 by default.")] = "0.2",
    seed: Annotated[int, typer.Option(help="The same seed gives the same splits.")] = 0,
    cluster: Cluster = None,
    label: Label = "label",
    ids: Id = "id",
    sheet: SheetName = None,
    as_json: AsJson = False,
) -> None:
    """Draw several random splits into training and test samples. Needs no workspace."""
    from validation.regression.data.splits import split
    from validation.workflow.reports.run_tables import check_new, write

    check_new(path := here(out), ".csv", ".xlsx")
    reading = reading_of(label, label, ids, cluster=cluster, sheet=sheet, joined=True)
    drawn, notes = split(here(file), reading, count, share("--test-share", test_share), seed)
    write(path, "", [], [drawn])
    for note in notes:
        say(f"Note: {note}", aside=True)
    if as_json:
        emit({"path": path, "splits": count, "samples": len(drawn.rows), "notes": notes})
    else:
        say(f"Wrote {count} splits of {len(drawn.rows):,} samples to {path}.")
