"""Two configurations, each run several times: how often is a run before better than a run after?"""

import functools
import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from validation.regression import wording
from validation.regression.analyses.lines import Data, LimitLine, interval_note, settle, with_planned
from validation.regression.data import spelling
from validation.regression.data.columns import ALL, PredictionColumns
from validation.regression.data.samples import Predictions
from validation.regression.wording import PLAIN, UNKNOWN
from validation.schema.exhibits import Chart, Exhibit, Series, Table
from validation.schema.results import Verdict
from validation.stats import ranks
from validation.stats.claims import IntervalClaim
from validation.stats.intervals import Interval

SIDES = ("before", "after")


@dataclass(frozen=True)
class NotWorse(IntervalClaim):
    """Fails on a difference that is both significant and as large as the bar."""

    p_value: Callable[[], float] = lambda: 1.0

    def verdict(self, confidence: float, scale: float = 1) -> Verdict:
        interval = self.interval(confidence, scale)
        if interval.estimate < self.limit:
            return Verdict.PASS if interval.high <= self.limit else Verdict.INCONCLUSIVE
        significant = self.p_value() <= 1 - confidence if scale == 1 else interval.low > 0.5
        return Verdict.FAIL if significant else Verdict.INCONCLUSIVE


def reduce(runs: Sequence[Predictions], reading: PredictionColumns, shape: Data) -> Data:
    rows: dict[str | None, Data] = {}
    for at, run in enumerate(runs):
        sizes, errors = np.bincount(run.label.codes), np.bincount(run.label.codes, run.wrong)
        tallied: list[tuple[str | None, str, int, int]] = [(None, ALL, len(run), run.wrong.sum())]
        if reading.tolerance is None:
            tallied += [(run.label.keys[c], run.label.names[c], sizes[c], errors[c]) for c in run.classes()]
        for key, name, n, wrong in tallied:
            row = rows.setdefault(key, {"label": name, "before": [], "after": [], "fewest": int(n)})
            row[SIDES[2 * at // len(runs)]].append(float(1 - wrong / n))
            row["fewest"] = min(row["fewest"], int(n))
    return {"scores": list(rows.values())}


def read_scores(name: str, path: Path, reading: PredictionColumns) -> Data:
    """A table with one row a run, such as trainings on several splits, or one row a run and class."""
    from validation.readers.table_reader import read_table

    table = read_table(path, ["configuration", "score"], reading.sheet)
    labels = table.texts("label") if "label" in table else [""] * len(table)
    runs = table.texts("run") if "run" in table else map(str, range(len(table)))
    rows: dict[str, Data] = {}
    seen = set()
    columns = zip(table.texts("configuration"), table.numbers("score").tolist(), labels, runs, strict=True)
    for at, (side, score, label, run) in enumerate(columns):
        side, key = side.lower(), spelling.key(label, reading.exact_labels)
        if side not in SIDES or not np.isfinite(score):
            raise table.error(
                at, "write `before` or `after` under 'configuration', and a number under 'score'."
            )
        if (side, key, run) in seen:
            raise table.error(at, "this run is listed twice. Keep one row.")
        seen.add((side, key, run))
        rows.setdefault(key, {"label": label or ALL, "before": [], "after": []})[side].append(score)
    run_of = {"name": "scores", "n": len(table), "right": len(table), "missing": 0, "notes": [], "facts": {}}
    return {"scores": list(rows.values()), "runs": [run_of | {"files": {name: table.sha256}}]}


def _rows(rules: Data, counts: Data) -> list[Data]:
    if rules["per_class"]:
        return with_planned(counts["scores"], rules["classes"], rules)
    return with_planned([row for row in counts["scores"] if row["label"] == ALL], [ALL], rules)


def _line(row: Data, rules: Data) -> LimitLine:
    sign, quantity = 1 if rules["higher_is_better"] else -1, "P(before is better)"
    before = [round(sign * score, 12) for score in row.get("before", ())]
    after = [round(sign * score + rules["margin"], 12) for score in row.get("after", ())]
    runs = min(len(before), len(after))
    obstacle = f"{runs} of the {rules['runs']} planned runs" if runs < rules["runs"] else ""
    if row.get("fewest", rules["samples_per_class"]) < rules["samples_per_class"]:
        obstacle = f"a run with {row['fewest']:,} of the {rules['samples_per_class']:,} planned samples"
    if runs < 2:
        return LimitLine(row["label"], quantity, None, obstacle=obstacle)
    share = ranks.exceeds(before, after)

    def interval(confidence: float, scale: float) -> Interval:
        return ranks.superiority(share, len(before) * scale, len(after) * scale, confidence)

    p_value = functools.cache(functools.partial(ranks.mann_whitney, before, after))
    return LimitLine(
        row["label"], quantity, NotWorse(interval, runs, rules["bar"], p_value=p_value), PLAIN, obstacle
    )


def lines(rules: Data, counts: Data) -> list[LimitLine]:
    return [_line(row, rules) for row in _rows(rules, counts)]


def exhibits(rules: Data, counts: Data) -> Iterator[Exhibit]:
    rows, body = _rows(rules, counts), []
    for row, settled in zip(rows, settle(lines(rules, counts), rules), strict=True):
        claim, cells = settled.line.claim, [UNKNOWN] * 5
        if isinstance(claim, NotWorse):
            sides = [row[side] for side in SIDES]
            d = ranks.cohens_d(*sides)
            cells = [f"{statistics.fmean(s):.4g} ± {statistics.stdev(s):.2g} ({len(s)})" for s in sides]
            beyond = f" ({wording.p_value(claim.p_value())} at the margin)" if rules["margin"] else ""
            cells.append(wording.p_value(ranks.mann_whitney(*sides)) + beyond)
            cells.append(wording.p_value(ranks.levene(*sides)))
            cells.append("undefined" if d is None else wording.number(d))
        body.append((row["label"], *cells, settled.figure, settled.outcome("run")))
    header = (
        "Of",
        "Before",
        "After",
        "Mann-Whitney p",
        "Levene p",
        "Cohen's d",
        "P(before is better)",
        "Verdict",
    )
    note = (
        f"Mean ± standard deviation (runs). {interval_note(rules, 'Newcombe')} P counts only "
        f"a lead of more than {wording.limit(rules['margin'], PLAIN)}. Repeats on one test set show the "
        "spread between runs, not that between test sets."
    )
    yield Table("Repeated runs", header, body, note)
    first = rows[0]
    series = [
        Series(s, list(range(1, len(first[s]) + 1)), first[s], style="points") for s in SIDES if first.get(s)
    ]
    yield Chart(
        f"Each run's score: {first['label']}",
        "The score of each run, before and after.",
        "Run",
        "Score",
        series,
    )
