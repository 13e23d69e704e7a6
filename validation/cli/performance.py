"""Commands for performance."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from validation.cli import common
from validation.cli.common import say, say_table

if TYPE_CHECKING:
    from validation.workflow.reports.trends import MetricHistory


def _write(path: Path, content: bytes) -> None:
    from validation.schema.errors import InputError

    if (common.workspace().root / "records").resolve() in path.resolve().parents:
        raise InputError(f"{path} lies in the records, where nothing may be added. Name another place.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as cause:
        raise InputError(f"Cannot write {path}: {cause.strerror}. Name another place.") from cause


def _show_all(histories: list[MetricHistory]) -> None:
    from validation.stats.limits import shown

    for name in dict.fromkeys(each.name for each in histories):
        say(name)
        rows: list[tuple[str, ...]] = [("  metric", "runs", "first", "last", "unit", "")]
        for each in (each for each in histories if each.name == name):
            first, last = shown(each.points[0].value, 0), shown(each.points[-1].value, 0)
            flags = "; ".join(each.flags_in_words())
            rows.append((f"  {each.metric}", str(len(each.points)), first, last, each.unit, flags))
        say_table(rows)
    say("See one with `qualify history METRIC`, and draw it with --plot DIR.")


def _show(history: MetricHistory) -> None:
    from validation.pq.judging.trends import MIN_RUNS
    from validation.stats.limits import shown
    from validation.workflow.reports.trends import FROM_RESULT

    say(f"{history.name}: {history.title}" + (f", in {history.unit}" if history.unit else ""))
    rows = [("  run", "time", "value", "interval", "model", "stack", "test", "")]
    for p in history.points:
        high = "∞" if p.high is None else shown(p.high, 0)
        span = "" if p.low == p.high else f"{shown(p.low, 0)} to {high}"
        remark = "as its result states" if p.source == FROM_RESULT else ""
        if p.discounted:
            remark = f"does not count: {p.discounted}"
        rows.append((f"  {p.run}", p.time, shown(p.value, 0), span, p.model, p.stack, p.verdict, remark))
    say_table(rows)
    for judged in history.unplotted:
        say(f"  {judged.run} is not listed above ({judged.verdict}): {judged.actual}")
    few = sum(not point.discounted for point in history.points) < MIN_RUNS
    quiet = f"Flags need {MIN_RUNS} runs that count." if few else "No step or slow decline stands out."
    say("\n".join(f"  {line}" for line in history.flags_in_words() or [quiet]))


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
    from validation.documents.render.trend_chart import png
    from validation.workflow.reports import trends

    histories = trends.matching(common.workspace().records(), metric, test, target, threshold)
    pictures = []
    if plot:
        for each in histories:
            parts = (each.protocol, each.test, each.target, each.device, each.metric)
            name = "_".join(filter(None, parts)).replace(":", "").replace("/", ".")
            pictures.append(plot / f"{name}.png")
            _write(pictures[-1], png(trends.plot(each)))
    if as_json:
        common.emit({"histories": histories, "plots": pictures})
        return
    if metric:
        for each in histories:
            _show(each)
    else:
        _show_all(histories)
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
    from validation.workflow.reports import raw_logs

    if output.suffix.lower() != ".csv":
        raise InputError(f"The log is written as CSV. End {output} in .csv.")
    content = csv_bytes(raw_logs.QUERY_COLUMNS, raw_logs.queries(common.workspace(), run, test))
    _write(output, content)
    count = content.count(b"\n") - 1
    if as_json:
        common.emit({"path": output, "queries": count})
    else:
        say(f"Wrote {count:,} queries to {output}")
