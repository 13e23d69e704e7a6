"""Commands for performance."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from validation.cli import common
from validation.cli.common import say, say_table

if TYPE_CHECKING:
    from validation.workflow.reports.performance import MetricHistory


def _write(path: Path, content: bytes) -> None:
    from validation.schema.errors import InputError

    if (common.workspace().root / "records").resolve() in path.resolve().parents:
        raise InputError(f"{path} lies in the records, where nothing may be added. Name another place.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as cause:
        raise InputError(f"Cannot write {path}: {cause.strerror}. Name another place.") from cause


def _flags(found: MetricHistory) -> list[str]:
    from validation.stats.limits import shown

    said = []
    for flag in found.flags:
        what = (
            "SLOW DECLINE"
            if flag["kind"] == "decline"
            else "STEP, worse,"
            if flag["worse"]
            else "Step, better,"
        )
        cause = f", with a new {' and '.join(flag['changed'])}" if flag["changed"] else ""
        levels = f"{shown(flag['before'], 0)} to {shown(flag['after'], 0)} {found.unit}".rstrip()
        said.append(f"{what} from {flag['run']}: {levels}{cause}")
    return said


def _show_all(found: list[MetricHistory]) -> None:
    from validation.stats.limits import shown

    for name in dict.fromkeys(each.name for each in found):
        say(name)
        rows: list[tuple[str, ...]] = [("  metric", "runs", "first", "last", "unit", "")]
        for each in (each for each in found if each.name == name):
            ends = (shown(each.points[at].value, 0) for at in (0, -1))
            rows.append(
                (f"  {each.metric}", str(len(each.points)), *ends, each.unit, "; ".join(_flags(each)))
            )
        say_table(rows)
    say("See one with `qualify history METRIC`, and draw it with --plot DIR.")


def _show(found: MetricHistory) -> None:
    from validation.pq.judging.trends import MIN_RUNS
    from validation.stats.limits import shown

    say(f"{found.name}: {found.title}" + (f", in {found.unit}" if found.unit else ""))
    rows = [("  run", "time", "value", "interval", "model", "stack", "test", "")]
    for p in found.points:
        span = (
            "" if p.low == p.high else f"{shown(p.low, 0)} to {'∞' if p.high is None else shown(p.high, 0)}"
        )
        remark = f"does not count: {p.discounted}" if p.discounted else ""
        rows.append((f"  {p.run}", p.time, shown(p.value, 0), span, p.model, p.stack, p.verdict, remark))
    say_table(rows)
    few = sum(not point.discounted for point in found.points) < MIN_RUNS
    quiet = f"Flags need {MIN_RUNS} runs that count." if few else "No step or slow decline stands out."
    say("\n".join(f"  {line}" for line in _flags(found) or [quiet]))


def history(
    metric: Annotated[
        str | None, typer.Argument(help="Such as throughput, latency-p99 or 'energy-*'. By default, all.")
    ] = None,
    test: Annotated[str | None, typer.Option(metavar="ID", help="Only this test or protocol.")] = None,
    target: common.TargetName = None,
    threshold: Annotated[
        float, typer.Option(min=0, max=1, help="The smallest change to flag, as a share.")
    ] = 0.05,
    plot: Annotated[Path | None, typer.Option(metavar="DIR", help="Draw each history here, as PNG.")] = None,
    as_json: common.AsJson = False,
) -> None:
    """Show a performance metric over the formal runs, and flag a step or a slow decline."""
    from validation.workflow.reports import performance

    found = performance.histories(common.workspace(), metric, test, target, threshold)
    pictures = []
    for each in found if plot else ():
        from validation.documents.render.charts import png

        parts = (each.protocol, each.test, each.target, each.device, each.metric)
        pictures.append(Path(str(plot), "_".join(filter(None, parts)).replace(":", "") + ".png"))
        _write(pictures[-1], png(performance.chart(each)))
    if as_json:
        common.emit({"histories": found, "plots": pictures})
        return
    for each in found if metric else ():
        _show(each)
    if not metric:
        _show_all(found)
    for picture in pictures:
        say(f"Wrote {picture}")


def queries(
    run: Annotated[str, typer.Argument(help="A formal run, such as RUN-0003.")],
    test: Annotated[str, typer.Argument(help="The id of one of its timed tests.")],
    output: Annotated[Path, typer.Argument(metavar="FILE", help="The CSV file to write.")],
    as_json: common.AsJson = False,
) -> None:
    """Write a timed test's raw log, one query a row."""
    from validation.readers.spreadsheets import csv_bytes
    from validation.schema.errors import InputError
    from validation.workflow.reports import performance

    if output.suffix.lower() != ".csv":
        raise InputError(f"The log is written as CSV. End {output} in .csv.")
    content = csv_bytes(performance.QUERY_COLUMNS, performance.queries(common.workspace(), run, test))
    _write(output, content)
    count = content.count(b"\n") - 1
    if as_json:
        common.emit({"path": output, "queries": count})
    else:
        say(f"Wrote {count:,} queries to {output}")
