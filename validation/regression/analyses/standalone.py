"""The analyses of tables that need no protocol. Each gives data for programs and tables for people."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from validation.readers.spreadsheets import Sheet
from validation.regression.analyses import before_after, fleet, rates
from validation.regression.analyses.lines import (
    LONE,
    Data,
    SettledLine,
    gap_in,
    interval_note,
    key_of,
    notes_of,
    settle,
    sources_table,
    tally_of,
    verdict_of,
)
from validation.regression.analyses.steps import reduced
from validation.regression.data.columns import PredictionColumns
from validation.regression.data.samples import Predictions
from validation.regression.data.tables import read_combinations, read_predictions
from validation.regression.wording import METHODS
from validation.schema.errors import InputError
from validation.schema.exhibits import Exhibit, Table
from validation.stats.differences import flips, mcnemar
from validation.stats.intervals import Interval


@dataclass(frozen=True)
class TableAnalysis:
    data: Data
    rows: Sequence[Data]  # the main table, for a spreadsheet
    exhibits: Sequence[Exhibit]
    notes: Sequence[str] = ()
    more_sheets: Sequence[Sheet] = ()

    def _closing(self) -> list[tuple[str]]:
        verdict = [f"Verdict: {self.data['verdict']}."] if "verdict" in self.data else []
        return [(text,) for text in (*verdict, *self.notes)]

    def printed(self) -> list[Exhibit]:
        return [*self.exhibits, *([Table("", ("Notes",), self._closing())] if self._closing() else [])]

    def sheets(self, title: str) -> list[Sheet]:
        notes = Sheet("Notes", ("Notes",), [(self.data["method"],), *self._closing()])
        return [sheet_of(title, self.rows), *self.more_sheets, notes]


def rules_of(reading: PredictionColumns, **own: object) -> Data:
    """What a protocol would fix, where there is none."""
    plan = {
        "classes": [],
        "samples_per_class": 1,
        "clusters_per_class": None,
        "max_missing": 0,
        "expected": {},
    }
    statistics = {"confidence": 0.95, "interval": "agresti-coull", "joint": False, "limits": {}}
    return plan | statistics | {"reading": reading.model_dump(mode="json")} | own


def _read(paths: Sequence[Path], reading: PredictionColumns) -> Predictions:
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("A file is named twice, and would be counted twice. Name each once.")
    return read_predictions({str(path): path for path in paths}, reading)


def _bounds(interval: Interval, name: str = "estimate") -> Data:
    ends = {name: interval.estimate, "low": interval.low, "high": interval.high}
    return {end: value if abs(value) < float("inf") else None for end, value in ends.items()}


def _metrics(row: Data, metrics: Sequence[str], rules: Data, confidence: float) -> Data:
    estimators = {metric: rates.estimator(row, metric, rules) for metric in metrics}
    return {
        name: _bounds(interval(confidence, 1)) if seen.n else None
        for name, (interval, seen) in estimators.items()
    }


def _rate(row: Data, rules: Data, confidence: float) -> Data:
    seen = tally_of(row["errors"])
    figures = {"n": seen.n, "errors": seen.events} | _bounds(
        rates.error_rate(seen, rules)(confidence, 1), "rate"
    )
    if seen.clusters is not None:
        figures |= {
            "clusters": seen.clusters,
            "effective_n": seen.effective(confidence),
            "note": LONE * seen.lone,
        }
    return figures | _metrics(row, rates.metrics_in([row]), rules, confidence)


def error_rates(paths: Sequence[Path], reading: PredictionColumns, rules: Data) -> TableAnalysis:
    samples = _read(paths, reading)
    factors = [samples.conditions.get(name, samples.label) for name in reading.by]
    weights = rates.weights_of(samples, reading)
    cells = rates.grouped(samples, factors, weights)[1]
    whole = rates.grouped(samples, [], weights)[1] if factors else cells
    shown = [*cells, *whole] if factors else cells
    confidence, numeric = rates.level(rules, len(cells)), rates.metrics_in(cells)
    rows = [
        {"group": dict(zip(reading.by, cell["values"], strict=True))} | _rate(cell, rules, confidence)
        for cell in cells
    ]
    method = interval_note(rules, METHODS[rules["interval"]]) + (
        " Rates are reweighted." if weights is not None else ""
    )
    data = {
        "rows": rows,
        "overall": _rate(whole[0], rules, confidence),
        "method": method,
        "notes": samples.notes,
    }
    body = [
        (
            *([value or "(empty)" for value in cell["values"]] or ["(all)"] * len(factors)),
            *rates.rate_cells(cell, rules, confidence),
            *rates.metric_cells(cell, numeric, rules, confidence),
        )
        for cell in shown
    ]
    exhibits = [Table("", (*reading.by, *rates.RATE_HEADER, *map(str.upper, numeric)), body, method)]
    sheets = []
    if reading.metrics or reading.scores:
        classes = rates.by_class(samples, reading)
        metrics = [metric for metric in rates.metrics_in(classes) if metric in rates.METRICS]
        each = rates.level(rules, len(classes) * len(metrics))
        own = [{"label": row["label"]} | _metrics(row, metrics, rules, each) for row in classes]
        if reading.scores and "auroc" not in metrics:
            raise InputError(
                "AUROC needs samples of the class that is scored, and of another. Check its name."
            )
        data["classes"] = own
        exhibits.append(rates.metrics_table(classes, rules))
        sheets.append(sheet_of("Metrics", own))
    return TableAnalysis(data, rows, exhibits, samples.notes, sheets)


def _blocking(gap: str) -> list[str]:
    return [f"This cannot pass. {gap}"] if gap else []


def _compared(row: Data, settled: SettledLine) -> Data:
    claim, (before, after) = settled.line.claim, before_after.accuracies(row)
    figures = {"label": row["label"], "verdict": settled.verdict.value, "n": claim.n if claim else 0}
    figures |= {"accuracy_before": before, "accuracy_after": after, "unmatched": row.get("unmatched", 0)}
    if "change" in row:
        change = tally_of(row["change"])
        figures |= dict(zip(("lost", "gained"), flips(change), strict=True)) | {"mcnemar_p": mcnemar(change)}
    if claim and settled.interval:
        figures |= _bounds(settled.interval, settled.line.quantity.replace(" ", "_")) | {"limit": claim.limit}
    return figures | {"more_samples": settled.more, "reason": settled.why()}


def compare(before: Path, after: Path, reading: PredictionColumns, rules: Data) -> TableAnalysis:
    names = [str(before), str(after)]
    with ThreadPoolExecutor(2) as pool:
        runs = list(pool.map(lambda path: _read([path], reading), (before, after)))
    counts = reduced("before-after", runs, reading, {"names": names})
    comparison, key = counts["comparison"], key_of(rules)
    if odd := [
        n for n in rules["margin"]["for"] if key(n) not in {key(r["label"]) for r in comparison["classes"]}
    ]:
        raise InputError(f"There is a margin for '{odd[0]}', and no such class. Correct its name.")
    by_title = before_after.settled_together(
        {"": before_after.rows_and_lines(comparison, rules["margin"], rules)}, rules
    )[""]
    gap = gap_in(counts["runs"], rules)
    verdict = verdict_of([settled for _, settled in by_title], gap)
    rows = [_compared(*pair) for pair in by_title]
    classes = [row for row, (own, _) in zip(rows, by_title, strict=True) if own.get("whole") is None]
    notes = [*notes_of(counts["runs"]), *comparison["notes"], *_blocking(gap)]
    data = {
        "verdict": verdict.value,
        "classes": classes,
        "overall": rows[-1] if len(rows) > len(classes) else None,
    }
    return TableAnalysis(
        data | {"method": interval_note(rules, before_after.METHOD), "notes": notes},
        rows,
        list(before_after.shown("", by_title, rules["margin"], rules)),
        notes,
    )


def fleet_report(
    paths: Sequence[Path], reading: PredictionColumns, rules: Data, date: str | None, installed: Path | None
) -> TableAnalysis:
    shape = {
        "names": ["fleet"],
        "date": date,
        "combinations": installed and read_combinations(installed, reading.by),
    }
    counts = reduced("fleet", [_read(paths, reading)], reading, shape)
    rows, notes = fleet.records(rules, counts), notes_of(counts["runs"])
    limits = fleet.limits_of(rules, fleet.rows_of(rules, counts))
    data: Data = {
        "rows": rows,
        "method": interval_note(rules, METHODS[rules["interval"]]),
        "limits": limits,
        "notes": notes,
    }
    if rules["limits"]:
        gap = gap_in(counts["runs"], rules)
        data["verdict"] = verdict_of(settle(fleet.lines(rules, counts), rules), gap).value
        notes += _blocking(gap)
    stated = Sheet("Limits", ["Limits of this report"], [[text] for text in limits])
    return TableAnalysis(
        data, rows, [*fleet.exhibits(rules, counts), sources_table(counts["runs"])], notes, [stated]
    )


def sheet_of(name: str, rows: Sequence[Data]) -> Sheet:
    """A column for each key, and for each key of a mapping within."""

    def flat(row: Data) -> Mapping[tuple[str, str], object]:
        return {
            (key, inner): cell
            for key, value in row.items()
            for inner, cell in (value.items() if isinstance(value, dict) else [("", value)])
        }

    flattened = list(map(flat, rows))
    keys = list(dict.fromkeys(key for row in flattened for key in row))
    header = [inner if key == "group" else f"{key} {inner}".strip() for key, inner in keys]
    return Sheet(name, header, [[row.get(key) for key in keys] for row in flattened])
