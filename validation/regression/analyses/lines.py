"""A case as lines, each an interval against a limit, and the judgement that they add up to."""

import functools
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from validation.regression import wording
from validation.regression.data import spelling
from validation.regression.wording import PERCENT, UNKNOWN, counted, listed
from validation.schema.exhibits import Chart, Series, Table
from validation.schema.results import Judgement, Reason, Verdict, conclude, inconclusive
from validation.stats.claims import IntervalClaim, decide
from validation.stats.intervals import Interval
from validation.stats.rates import jointly
from validation.stats.tally import Tally

Data = dict[str, Any]
Estimator = Callable[[float, float], Interval]
NOTHING = Tally(0, 0)
LONE = "one cluster says nothing about other clusters"
MAX_CHARTED = 30


@dataclass(frozen=True)
class LimitLine:
    subject: str  # a class, or a group
    quantity: str
    claim: IntervalClaim | None  # None: nothing was measured, and `obstacle` says why
    unit: str = PERCENT
    obstacle: str = ""  # what keeps it from passing, whatever its interval


@dataclass(frozen=True)
class SettledLine:
    line: LimitLine
    verdict: Verdict
    interval: Interval | None
    levels: tuple[float, float]  # the confidence for a pass, and the strictest for a failure
    clustered: bool

    @functools.cached_property
    def more(self) -> int | None:
        """Further samples that would decide."""
        claim = self.line.claim
        if claim is None or self.verdict != Verdict.INCONCLUSIVE or LONE in self.line.obstacle:
            return None
        return None if claim.verdict(self.levels[0]) == Verdict.PASS else claim.more(*self.levels)

    @property
    def figure(self) -> str:
        claim = self.line.claim
        return (
            wording.figure(self.interval, self.line.unit, claim.limit) if claim and self.interval else UNKNOWN
        )

    @property
    def limit(self) -> str:
        claim = self.line.claim
        return f"{'≥' if claim.floor else '≤'} {wording.limit(claim.limit, self.line.unit)}" if claim else ""

    def why(self, noun: str = "sample") -> str:
        """What an inconclusive line lacks."""
        if self.verdict != Verdict.INCONCLUSIVE:
            return ""
        reasons = [self.line.obstacle] if self.line.obstacle else []
        if self.more:
            where = ", in new clusters," if self.clustered and noun == "sample" else ""
            reasons.append(f"about {counted(self.more, f'more {noun}')} like these{where} would decide")
        return "; ".join(reasons) or f"so near the limit that no number of {noun}s would decide"

    def outcome(self, noun: str = "sample") -> str:
        return ": ".join(filter(None, (self.verdict.value, self.why(noun))))


def settle(lines: Sequence[LimitLine], rules: Data) -> list[SettledLine]:
    confidence, joint = rules["confidence"], rules["joint"]
    claims = [line.claim for line in lines if line.claim]
    strictest = jointly(confidence, len(claims))
    levels, verdicts = (
        (strictest if joint else confidence, strictest),
        iter(decide(claims, confidence, joint)),
    )
    settled = []
    for line in lines:
        verdict = next(verdicts) if line.claim else Verdict.INCONCLUSIVE
        if verdict == Verdict.PASS and line.obstacle:
            verdict = Verdict.INCONCLUSIVE
        interval = line.claim.interval(levels[0], 1) if line.claim else None
        settled.append(SettledLine(line, verdict, interval, levels, bool(rules["reading"]["cluster"])))
    return settled


def shortfall(seen: Tally, rules: Data) -> str:
    """How a class's samples fall short of the plan."""
    if seen.lone:
        return LONE
    if seen.n < rules["samples_per_class"]:
        return f"{seen.n:,} of the {rules['samples_per_class']:,} planned samples"
    if seen.clusters is not None and seen.clusters < (rules["clusters_per_class"] or 0):
        return f"{seen.clusters:,} of the {rules['clusters_per_class']:,} planned clusters"
    return ""


def key_of(rules: Data) -> Callable[[str], str]:
    return lambda name: spelling.key(name, rules["reading"].get("exact_labels", False))


def limit_for(bound: Data | None, name: str, rules: Data) -> float | None:
    """A class's own limit, or else the general one."""
    if bound is None:
        return None
    key = key_of(rules)
    own: dict[str, float] = {key(label): value for label, value in bound["for"].items()}
    return own.get(key(name), bound["limit"])


def with_planned(rows: Sequence[Data], planned: Iterable[str], rules: Data) -> list[Data]:
    """Rows by class, and a bare one for each planned class that has no samples."""
    key = key_of(rules)
    seen = {key(row["label"]) for row in rows}
    return [*rows, *({"label": name} for name in planned if key(name) not in seen)]


def tally_of(stored: Mapping[str, Any] | None) -> Tally:
    return Tally(**stored) if stored else NOTHING


def notes_of(runs: Sequence[Data]) -> list[str]:
    """Each note once, with the runs that it is about unless it is about all."""
    about: dict[str, list[str]] = {}
    for run in runs:
        for note in run["notes"]:
            about.setdefault(note, []).append(run["name"])
    return [
        note if len(names) == len(runs) else f"{listed(names, 3)}: {note}" for note, names in about.items()
    ]


def gap_in(runs: Sequence[Data], rules: Data) -> str:
    """What keeps a whole case from passing."""
    missing = max((run["missing"] for run in runs), default=0)
    if missing > rules["max_missing"]:
        return (
            f"{counted(missing, 'sample')} without a label or a prediction; {rules['max_missing']:,} allowed."
        )
    if not all(run["right"] for run in runs):
        return "No prediction is right in a run: labels and predictions may not use the same names."
    return ""


def verdict_of(settled: Sequence[SettledLine], gap: str) -> Verdict:
    return conclude([*(line.verdict for line in settled), *([Verdict.INCONCLUSIVE] if gap else [])])


def nearness(line: SettledLine) -> float:
    """How far the bad end of an interval reaches past its limit."""
    claim, interval = line.line.claim, line.interval
    if claim is None or interval is None:
        return float("inf")
    return claim.limit - interval.low if claim.floor else interval.high - claim.limit


def judgement(
    settled: Sequence[SettledLine], runs: Sequence[Data], rules: Data, noun: str = "sample"
) -> Judgement:
    def said(line: SettledLine) -> str:
        return f"{line.line.subject}: {line.line.quantity} {line.figure}"

    gap = gap_in(runs, rules)
    verdict, counts = verdict_of(settled, gap), Counter(line.verdict for line in settled)
    worst = sorted(
        settled, key=lambda s: (s.verdict != Verdict.FAIL, s.verdict == Verdict.PASS, -nearness(s))
    )
    tally = ", ".join(f"{counts[each]:,} {each}" for each in Verdict if counts[each])
    actual = f"Of {counted(len(settled), 'limit')}: {tally}. Worst is {said(worst[0])}"
    if verdict == Verdict.PASS:
        unused = min(-nearness(s) / c.limit for s in settled if (c := s.line.claim))
        return Judgement(verdict=verdict, actual=actual, margin=round(unused, 4))
    open_ = [line for line in worst if line.verdict != Verdict.PASS]
    details = [
        f"{said(line)}{f', limit {line.limit}' if line.limit else ''}: {line.why(noun) or 'fails'}."
        for line in open_[:10]
    ]
    if len(open_) > 10:
        details.append(f"And {len(open_) - 10:,} more.")
    detail = " ".join(filter(None, [*details, gap, *notes_of(runs)[:5]]))
    if verdict == Verdict.FAIL:
        return Judgement(verdict=verdict, actual=actual, detail=detail)
    if gap or any(line.line.claim is None for line in open_):
        return inconclusive(Reason.NOT_MEASURED, actual, detail)
    short = any(line.line.obstacle for line in open_)
    return inconclusive(Reason.TOO_FEW_SAMPLES if short else Reason.WITHIN_NOISE, actual, detail)


def interval_note(rules: Data, method: str) -> str:
    level = f"{wording.limit(rules['confidence'])} intervals ({method})"
    clusters = (
        f", widened for clusters of '{rules['reading']['cluster']}'"
        if rules["reading"].get("cluster")
        else ""
    )
    together = "They hold together." if rules["joint"] else "Each holds on its own, not all together."
    return f"{level}{clusters}. {together}"


def verdict_table(caption: str, settled: Sequence[SettledLine], note: str) -> Table:
    rows = [
        (
            s.line.subject,
            s.line.quantity,
            f"{s.line.claim.n:,}" if s.line.claim else "0",
            s.figure,
            s.limit,
            s.outcome(),
        )
        for s in settled
    ]
    return Table(caption, ("Of", "Quantity", "Samples", "Result (interval)", "Limit", "Verdict"), rows, note)


def chart(
    caption: str, y_label: str, series: Mapping[str, Mapping[str, Interval]], limit: float | None
) -> Chart:
    """Intervals by class, in percent. Of many classes, those that reach highest."""
    highest: dict[str, float] = {}
    for points in series.values():
        for name, intervals in points.items():
            highest[name] = max(intervals.high, highest.get(name, -1))
    ranked = sorted(highest, key=lambda name: -highest[name])
    drawn = []
    for title, points in series.items():
        names = [name for name in points if name in ranked[:MAX_CHARTED]]
        y, low, high = (
            [100 * max(-1, min(1, getattr(points[n], end))) for n in names]
            for end in ("estimate", "low", "high")
        )
        drawn.append(Series(title, names, y, low, high, "points"))
    if len(ranked) > MAX_CHARTED:
        caption += f": the {MAX_CHARTED} highest of {len(ranked):,}"
    described = f"{caption}, each with its interval. The one that reaches highest is {listed(ranked[:1])}."
    return Chart(
        caption, described, "", y_label, drawn, y_limits={} if limit is None else {"Limit": 100 * limit}
    )


def sources_table(runs: Sequence[Data]) -> Table:
    rows = [
        (
            run["name"],
            f"{run['n']:,}",
            "\n".join(f"{name}, SHA-256 {digest}" for name, digest in run["files"].items()),
        )
        for run in runs
    ]
    if any(run["files"] for run in runs):
        note = "Imported: this tool did not make these predictions, and takes the files at their word."
    else:
        rows = [
            (*row[:2], f"Model {run['facts']['model']}\nData {run['facts']['data']}")
            for row, run in zip(rows, runs, strict=True)
        ]
        note = "Each run was measured in a process of its own."
    return Table(
        "Where the predictions came from",
        ("Run", "Samples", "Source"),
        rows,
        " ".join([note, *notes_of(runs)]),
    )
