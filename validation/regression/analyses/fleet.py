"""The fleet report: a row for each unit, camera and class, with what it ran and when."""

import datetime
from collections.abc import Iterator, Sequence

from validation.regression.analyses import rates
from validation.regression.analyses.lines import (
    Data,
    LimitLine,
    chart,
    interval_note,
    limit_for,
    settle,
    shortfall,
    tally_of,
)
from validation.regression.data import spelling
from validation.regression.data.columns import PredictionColumns
from validation.regression.data.samples import Predictions
from validation.regression.data.tables import column_for
from validation.regression.wording import METHODS, UNKNOWN, counted, listed
from validation.schema.exhibits import Exhibit, Table
from validation.stats.tally import Array, crossed

STACK = {
    "model": "Model",
    "engine": "Engine",
    "driver": "Driver",
    "container": "Container",
    "protocol": "Protocol version",
}
DATES = ("date", "timestamp", "datetime", "time")
LIMITS = (
    "The predictions were imported. Labels, hashes and dates are as the files state them; none was checked "
    "on a device.",
    "A row holds only for its own samples, stack and dates. It says nothing about another unit, a later "
    "stack, or conditions that the samples lack.",
    "A row that reads 'unknown' was not tested. That is no evidence that it works.",
    "Errors in the labels, and samples that were chosen rather than drawn at random, bias a rate in ways "
    "that its interval does not show.",
)


def _values(cells: Array, codes: Array) -> Iterator[tuple[int, int]]:
    return zip(*(level.tolist() for level in crossed(cells, codes)[1]), strict=True)


def reduce(runs: Sequence[Predictions], reading: PredictionColumns, shape: Data) -> Data:
    [samples] = runs
    table = samples.table
    cells, rows = rates.grouped(samples, [*(samples.conditions[name] for name in reading.by), samples.label])
    for fact in STACK:
        if column := column_for(table, fact):
            codes, texts = table.coded(column)
            for cell, code in _values(cells, codes):
                value = spelling.tidy(texts[code]) if spelling.key(texts[code]) else UNKNOWN
                rows[cell][fact] = sorted({*rows[cell].get(fact, ()), value})
    if column := shape["date"] or next((name for name in DATES if name in table), None):
        for cell, day in _values(cells, table.days(column)):  # ascending
            if day:
                date = datetime.date.fromordinal(day).isoformat()
                rows[cell]["dates"] = [rows[cell].get("dates", [date])[0], date]
            else:
                rows[cell]["undated"] = True
    return {"cells": rows, "installed": shape.get("combinations") or []}


def rows_of(rules: Data, counts: Data) -> list[Data]:
    return rates.completed(counts["cells"], rules, counts["installed"])


def mixed(row: Data) -> list[str]:
    return [fact for fact in STACK if fact != "protocol" and len(row.get(fact, ())) > 1]


def lines(rules: Data, counts: Data) -> list[LimitLine]:
    limit_lines = []
    for row in rows_of(rules, counts):
        limit = limit_for(rules["limits"]["error_rate"], row["values"][-1], rules)
        assert limit is not None
        # An old model's good results must not carry a new one.
        pooled = f"mixes several of: {', '.join(mixed(row))}" if mixed(row) else ""
        obstacle = pooled or shortfall(tally_of(row.get("errors")), rules)
        limit_lines.append(
            rates.line(rates.subject_of(row["values"]), row, "error_rate", limit, rules, obstacle)
        )
    return limit_lines


def stack_of(row: Data, rules: Data) -> list[str]:
    stated = (
        {"protocol": [rules["protocol_version"]]} if rules["protocol_version"] and "errors" in row else {}
    )
    return [listed((stated | row).get(fact, [UNKNOWN]), 5, "; ") for fact in STACK]


def dates_of(row: Data) -> str:
    dates = " to ".join(dict.fromkeys(row.get("dates", [UNKNOWN])))
    return f"{dates}, and undated" if row.get("undated") and "dates" in row else dates


def limits_of(rules: Data, rows: Sequence[Data]) -> list[str]:
    """What the report cannot tell."""
    stated = [*LIMITS, interval_note(rules, METHODS[rules["interval"]])]
    if not rules["reading"].get("cluster"):
        stated.append(
            "Samples are taken as independent. If they come in bursts or batches, the intervals are too "
            "narrow."
        )
    if untested := sum("errors" not in row for row in rows):
        stated.append(f"{untested:,} of {counted(len(rows), 'combination')} were not tested.")
    if pooled := [rates.subject_of(row["values"]) for row in rows if mixed(row)]:
        stated.append(
            f"These rows pool several stacks, and hold for none of them alone: {listed(pooled, 5, '; ')}."
        )
    return stated


def exhibits(rules: Data, counts: Data) -> Iterator[Exhibit]:
    rows = rows_of(rules, counts)
    confidence, judged = rates.level(rules, len(rows)), bool(rules["limits"])
    outcomes = (
        [[line.outcome()] for line in settle(lines(rules, counts), rules)] if judged else [[]] * len(rows)
    )
    stacks: dict[tuple[str, ...], str] = {}
    body, points = [], {}
    for row, outcome in zip(rows, outcomes, strict=True):
        stack = UNKNOWN
        if "errors" in row:
            stack = stacks.setdefault(tuple(stack_of(row, rules)), f"S{len(stacks) + 1}")
            points[rates.subject_of(row["values"])] = rates.error_rate(tally_of(row["errors"]), rules)(
                confidence, 1
            )
        cells = rates.rate_cells(row, rules, confidence)
        body.append(
            [*(value or "(empty)" for value in row["values"]), *cells, stack, dates_of(row), *outcome]
        )
    header = [
        *rules["reading"]["by"],
        "Class",
        *rates.RATE_HEADER,
        "Stack",
        "Dates",
        *(["Verdict"] if judged else []),
    ]
    yield Table("Fleet", header, body, "The next table gives each stack's hashes and protocol version.")
    parts = [
        (name, *part) for stack, name in stacks.items() for part in zip(STACK.values(), stack, strict=True)
    ]
    yield Table("Stacks", ("Stack", "Part", "Hash or version"), parts)
    bound = rules["limits"].get("error_rate")
    yield chart(
        "Error rates in the fleet", "Error rate (%)", {"Error rate": points}, bound and bound["limit"]
    )
    yield Table(
        "Limits of this report", ("What to bear in mind",), [(text,) for text in limits_of(rules, rows)]
    )


def records(rules: Data, counts: Data) -> list[Data]:
    """The rows in full, with numbers as numbers: for a spreadsheet or a program."""
    rows, entries = rows_of(rules, counts), []
    confidence = rates.level(rules, len(rows))
    verdicts = [line.verdict.value for line in settle(lines(rules, counts), rules)] if rules["limits"] else []
    for at, row in enumerate(rows):
        seen = tally_of(row.get("errors"))
        interval = rates.error_rate(seen, rules)(confidence, 1)
        figures = {
            "errors": seen.events,
            "rate": interval.estimate,
            "low": interval.low,
            "high": interval.high,
        }
        entries.append(
            {"group": dict(zip((*rules["reading"]["by"], "label"), row["values"], strict=True)), "n": seen.n}
            | (figures if seen.n else dict.fromkeys(figures, UNKNOWN))
            | dict(zip((*list(STACK)[:-1], "protocol_version"), stack_of(row, rules), strict=True))
            | dict(zip(("first_date", "last_date"), row.get("dates", [UNKNOWN] * 2), strict=True))
            | ({"verdict": verdicts[at]} if verdicts else {})
        )
    return entries
