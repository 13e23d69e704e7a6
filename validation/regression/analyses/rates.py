"""Error rates by class and condition, and the metrics beside them."""

import functools
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from validation.regression import wording
from validation.regression.analyses.lines import (
    LONE,
    Data,
    Estimator,
    LimitLine,
    chart,
    interval_note,
    key_of,
    limit_for,
    settle,
    shortfall,
    tally_of,
    verdict_table,
    with_planned,
)
from validation.regression.analyses.pairing import kept
from validation.regression.data import spelling
from validation.regression.data.columns import ALL, PredictionColumns
from validation.regression.data.samples import CodedColumn, Predictions
from validation.regression.wording import METHODS, PERCENT, PLAIN, UNKNOWN, listed
from validation.schema.errors import InputError
from validation.schema.exhibits import Exhibit, Table
from validation.stats import rates
from validation.stats.claims import IntervalClaim, smallest
from validation.stats.intervals import Interval
from validation.stats.ranks import auroc, separation
from validation.stats.tally import Array, Tally, crossed, tallies, tally

MAX_ROWS = 200_000
METRICS = {
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "precision": "Precision",
    "auroc": "AUROC",
}
NUMERIC = {
    "mae": ("mean absolute error", rates.positive_mean),
    "rmse": ("root mean squared error", rates.root_mean),
    "bias": ("size of the mean error", rates.size_of_mean),
}


def weights_of(samples: Predictions, reading: PredictionColumns) -> Array:
    """What makes each class weigh as it does in production."""
    if not reading.prevalence:
        return None
    shares = {spelling.key(name, reading.exact_labels): share for name, share in reading.prevalence}
    counts = np.bincount(samples.label.codes, minlength=len(samples.label.keys))
    if odd := sorted(shares.keys() ^ {samples.label.keys[code] for code in samples.classes()}):
        raise InputError(f"Reweighting needs samples and a prevalence for every class. Check: {listed(odd)}.")
    return (np.array([shares.get(key, 0) for key in samples.label.keys]) / np.maximum(counts, 1))[
        samples.label.codes
    ]


def grouped(
    samples: Predictions, factors: Sequence[CodedColumn], weights: Array = None
) -> tuple[Array, list[Data]]:
    """Each sample's row, and a row for each combination that occurs."""
    codes, levels = (
        crossed(*(factor.codes for factor in factors)) if factors else (np.zeros(len(samples), np.intp), [])
    )
    count = len(levels[0]) if levels else 1
    if count > MAX_ROWS:
        raise InputError(f"That makes {count:,} groups. Group by columns with fewer values.")
    counted = tallies(samples.wrong, codes, count, samples.cluster, weights)
    rows: list[Data] = [
        {
            "values": [f.names[level[at]] for f, level in zip(factors, levels, strict=True)],
            "errors": seen._asdict(),
        }
        for at, seen in enumerate(counted)
    ]
    if samples.error is not None:
        finite = np.isfinite(samples.error)
        error, clusters = samples.error[finite], None if samples.cluster is None else samples.cluster[finite]
        for name, values in (("mae", np.abs(error)), ("rmse", error**2), ("bias", error)):
            for row, seen in zip(rows, tallies(values, codes[finite], count, clusters), strict=True):
                row[name] = seen._asdict()
    return codes, rows


def by_class(samples: Predictions, reading: PredictionColumns) -> list[Data]:
    """The metrics count mistakes, as the error rate does: false alarms, and wrong calls of the class."""
    rows, label, clusters = grouped(samples, [samples.label])[1], samples.label, samples.cluster
    weights = weights_of(samples, reading)
    scores = {spelling.key(name, reading.exact_labels): values for name, values in samples.scores.items()}
    called = (
        tallies(samples.wrong, samples.prediction, len(label.keys), clusters, weights)
        if reading.metrics
        else ()
    )
    for code, row in zip(samples.classes(), rows, strict=True):
        [row["label"]] = row.pop("values")
        if called:
            alarms = tallies(samples.prediction == code, (label.codes == code) * 1, 2, clusters, weights)[0]
            row |= {"precision": called[code]._asdict(), "specificity": alarms._asdict()}
        if (score := scores.get(label.keys[code])) is not None and len(rows) > 1:
            if len(empty := np.flatnonzero(np.isnan(score))):
                raise InputError(
                    f"The score for {row['label']} is empty at {samples.where(empty)}. Fill it in."
                )
            row["auroc"] = [side._asdict() for side in separation(score, label.codes == code, clusters)]
    return rows


def reduce(runs: Sequence[Predictions], reading: PredictionColumns, shape: Data) -> Data:
    [samples] = runs
    conditions = [samples.conditions[name] for name in reading.by]
    return {
        "overall": tally(samples.wrong, samples.cluster, weights_of(samples, reading))._asdict(),
        "classes": by_class(samples, reading),
        "cells": grouped(samples, [*conditions, samples.label])[1] if conditions else [],
        "kept": kept(samples) if shape["keep"] else None,
    } | ({"subgroups": subgroups(samples, reading)} if shape.get("subgroups") else {})


def subgroups(samples: Predictions, reading: PredictionColumns) -> Data:
    """Each column on its own: crossing them would ask for cameras at sites that have none."""
    weights = weights_of(samples, reading)
    return {name: grouped(samples, [samples.conditions[name]], weights)[1] for name in reading.by}


def subgroup_lines(rules: Data, counts: Data) -> Iterator[LimitLine]:
    limit = rules["limits"]["subgroup_error_rate"]["limit"]
    for name in rules["reading"]["by"]:
        rows = counts["subgroups"][name]
        seen = {spelling.key(row["values"][0], versions=True) for row in rows}
        absent = [v for v in rules["expected"].get(name, ()) if spelling.key(v, versions=True) not in seen]
        for row in (*rows, *({"values": [value]} for value in absent)):
            subject = f"{name} {row['values'][0] or '(empty)'}"
            yield line(subject, row, "error_rate", limit, rules, _too_small(row, limit, rules))


def _too_small(row: Data, limit: float, rules: Data) -> str:
    """How many samples a subgroup needs, if even none wrong could not pass."""

    def enough(n: int) -> bool:
        return rates.proportion(0, n, rules["confidence"], rules["interval"]).high <= limit

    n = tally_of(row.get("errors")).n
    return (
        ""
        if enough(n)
        else f"too small, with {n:,} of the {smallest(enough):,} samples that it needs at least"
    )


def error_rate(seen: Tally, rules: Data) -> Estimator:
    return functools.partial(rates.rate, seen, rules["interval"])


def estimator(row: Data, metric: str, rules: Data) -> tuple[Estimator, Tally]:
    """A metric's intervals, and the samples that they rest on."""
    if metric == "auroc":
        positives, negatives = map(tally_of, row.get("auroc") or (None, None))
        return functools.partial(auroc, positives, negatives), positives
    seen = tally_of(row.get("errors" if metric in ("error_rate", "sensitivity") else metric))
    if metric in NUMERIC:
        return functools.partial(NUMERIC[metric][1], seen), seen

    def complement(confidence: float, scale: float) -> Interval:
        interval = error_rate(seen, rules)(confidence, scale)
        return Interval(1 - interval.estimate, 1 - interval.high, 1 - interval.low)

    return (complement if metric in METRICS else error_rate(seen, rules)), seen


def line(subject: str, row: Data, metric: str, limit: float, rules: Data, obstacle: str = "") -> LimitLine:
    interval, seen = estimator(row, metric, rules)
    quantity = NUMERIC[metric][0] if metric in NUMERIC else metric.replace("_", " ").replace("auroc", "AUROC")
    if not seen.n:
        return LimitLine(subject, quantity, None, obstacle="no samples")
    unit = PLAIN if metric in (*NUMERIC, "auroc") else PERCENT
    return LimitLine(
        subject,
        quantity,
        IntervalClaim(interval, seen.n, limit, metric in METRICS),
        unit,
        LONE if seen.lone else obstacle,
    )


def completed(cells: Sequence[Data], rules: Data, combinations: Sequence[Sequence[str]] = ()) -> list[Data]:
    """With a bare row for each untested combination of conditions and class. The class comes last."""

    def keyed(values: Sequence[str]) -> tuple[str, ...]:
        return (*(spelling.key(value, versions=True) for value in values[:-1]), key_of(rules)(values[-1]))

    def named(at: int, planned: Sequence[str]) -> list[str]:
        names = [*planned, *(cell["values"][at] for cell in cells)]
        return list({spelling.key(name, versions=True): name for name in reversed(names) if name}.values())

    levels = [named(at, rules["expected"].get(name, ())) for at, name in enumerate(rules["reading"]["by"])]
    classes = list(
        {key_of(rules)(n): n for n in [*rules["classes"], *(c["values"][-1] for c in cells)]}.values()
    )
    if (size := (len(combinations) or math.prod(map(len, levels))) * len(classes)) > MAX_ROWS:
        raise InputError(f"That makes {size:,} combinations. List those that exist, or use fewer columns.")
    wanted = ([*values, name] for values in combinations or itertools.product(*levels) for name in classes)
    rows: dict[tuple[str, ...], Data] = {keyed(values): {"values": values} for values in wanted}
    rows |= {keyed(cell["values"]): cell for cell in cells}
    return [rows[key] for key in sorted(rows, key=lambda key: list(map(spelling.natural, key)))]


def subject_of(values: Sequence[str]) -> str:
    return ", ".join(value or "(empty)" for value in values if value != ALL) or ALL


def lines(rules: Data, counts: Data) -> list[LimitLine]:
    limits: Mapping[str, Data] = rules["limits"]
    limit_lines, rows = [], with_planned(counts["classes"], rules["classes"], rules)
    for row in rows:
        short = shortfall(tally_of(row.get("errors")), rules)
        own = [
            line(row["label"], row, metric, limit, rules, short)
            for metric in ("error_rate", *METRICS, *NUMERIC)
            if (limit := limit_for(limits.get(metric), row["label"], rules)) is not None
        ]
        limit_lines += own or ([LimitLine(row["label"], "error rate", None, obstacle=short)] if short else [])
    if bound := limits.get("overall_error_rate"):
        subject = "all classes, reweighted" if rules["reading"].get("prevalence") else "all classes"
        limit_lines.append(line(subject, {"errors": counts["overall"]}, "error_rate", bound["limit"], rules))
    if limits.get("subgroup_error_rate"):
        limit_lines += subgroup_lines(rules, counts)
    if bound := limits.get("condition_error_rate"):
        for cell in completed(counts["cells"], rules):
            if (limit := limit_for(bound, cell["values"][-1], rules)) is not None:
                limit_lines.append(line(subject_of(cell["values"]), cell, "error_rate", limit, rules))
    return limit_lines


def rate_cells(row: Data, rules: Data, confidence: float) -> list[str]:
    """Samples, errors, rate and interval."""
    seen = tally_of(row.get("errors"))
    if not seen.n:
        return ["0", UNKNOWN, UNKNOWN, UNKNOWN]
    interval = error_rate(seen, rules)(confidence, 1)
    span = "unknown: one cluster" if seen.lone else wording.span(interval)
    return [f"{seen.n:,}", f"{seen.events:,}", f"{wording.number(interval.estimate, PERCENT)}%", span]


RATE_HEADER = ("Samples", "Errors", "Error rate", "Interval")


def metric_cells(row: Data, metrics: Sequence[str], rules: Data, confidence: float) -> list[str]:
    cells = []
    for metric in metrics:
        interval, seen = estimator(row, metric, rules)
        unit = PLAIN if metric in (*NUMERIC, "auroc") else PERCENT
        cells.append(wording.figure(interval(confidence, 1), unit) if seen.n else UNKNOWN)
    return cells


def metrics_in(rows: Sequence[Data]) -> list[str]:
    present = {name for row in rows for name in row}
    return [
        m for m in (*METRICS, *NUMERIC) if m in present or (m == "sensitivity" and "precision" in present)
    ]


def level(rules: Data, rows: int) -> float:
    return rates.jointly(rules["confidence"], rows if rules["joint"] else 1)


def metrics_table(rows: Sequence[Data], rules: Data) -> Table:
    metrics = metrics_in(rows)
    header = [METRICS.get(metric) or NUMERIC[metric][0].capitalize() for metric in metrics]
    each = level(rules, len(rows) * len(metrics))
    body = [(row["label"], *metric_cells(row, metrics, rules, each)) for row in rows]
    mix = "production's" if rules["reading"]["prevalence"] else "this test set's"
    about = f"Each class against all others. Precision and specificity hold for {mix} mix of classes."
    return Table("Other metrics, with intervals", ("Class", *header), body, about * (metrics[0] in METRICS))


def exhibits(rules: Data, counts: Data) -> Iterator[Exhibit]:
    note = interval_note(rules, METHODS[rules["interval"]])
    yield verdict_table("Limits and verdicts", settle(lines(rules, counts), rules), note)
    rows, weighted = (
        with_planned(counts["classes"], rules["classes"], rules),
        rules["reading"].get("prevalence"),
    )
    whole = {"label": "all classes, reweighted" if weighted else "all classes", "errors": counts["overall"]}
    shown = [*rows, *([whole] if len(rows) > 1 else [])]
    confidence = level(rules, len(shown))
    body = [(row["label"], *rate_cells(row, rules, confidence)) for row in shown]
    yield Table("Error rate by class", ("Class", *RATE_HEADER), body, note)
    if len(rows) > 1:
        points = {
            row["label"]: error_rate(tally_of(row["errors"]), rules)(confidence, 1)
            for row in counts["classes"]
        }
        bound = rules["limits"].get("error_rate")
        yield chart("Error rate by class", "Error rate (%)", {"Error rate": points}, bound and bound["limit"])
    if metrics_in(rows):
        yield metrics_table(rows, rules)
    if counts["cells"]:
        cells = completed(counts["cells"], rules)
        each = level(rules, len(cells))
        body = [(*(v or "(empty)" for v in cell["values"]), *rate_cells(cell, rules, each)) for cell in cells]
        yield Table(
            "Error rate by condition and class", (*rules["reading"]["by"], "Class", *RATE_HEADER), body, note
        )
