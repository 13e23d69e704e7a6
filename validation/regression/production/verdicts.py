"""Judges the measures of a production check, and words them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from validation.regression import wording
from validation.regression.wording import PERCENT, PLAIN, UNKNOWN, counted
from validation.schema.exhibits import Chart, Exhibit, Series, Table
from validation.schema.results import Judgement, Reason, Verdict, conclude, figure_of, inconclusive
from validation.stats.effects import Moments, mean_shift, share_shift, without_sign
from validation.stats.intervals import Interval
from validation.stats.limits import at_most
from validation.stats.rates import MIN_FOR_MEAN, jointly, proportion

Data = dict[str, Any]
MOST_CHARTED, MOST_LISTED = 12, 20
FALSE_ALARMS = 0.005  # of steady checks. Half of what is promised, since the intervals are approximate
UNIT = "standard deviations"
_WORDS = {
    Verdict.PASS: "within limits",
    Verdict.FAIL: "drifted",
    Verdict.INCONCLUSIVE: "too few samples to tell",
}


@dataclass(frozen=True)
class JudgedMeasure:
    part: str
    measure: Data
    effect: Interval | None  # None: a side has too few values
    verdict: Verdict

    @property
    def name(self) -> str:
        return f"{self.measure['subject']}: {self.measure['quantity']}"

    @property
    def counts(self) -> bool:
        return self.verdict == Verdict.FAIL or not self.measure["alarm_only"]

    def value(self, side: str) -> str:
        seen = Moments(*self.measure[side])
        if self.measure["kind"] == "share":
            return f"{wording.number(seen.mean, PERCENT)}%" if seen.n else UNKNOWN
        return f"{seen.mean:,.4g}" if seen.n >= MIN_FOR_MEAN else UNKNOWN

    def figure(self, limit: float) -> str:
        return wording.figure(self.effect, PLAIN, limit) if self.effect else UNKNOWN


def _effect(measure: Data, confidence: float) -> Interval:
    before, after = Moments(*measure["before"]), Moments(*measure["after"])
    if measure["kind"] == "mean":
        shift = mean_shift(before, after, confidence, measure["least_deviation"])
    else:
        shift = share_shift(before, after, confidence)
    if measure["rise_only"]:
        return Interval(*(max(end, 0.0) for end in (shift.estimate, shift.low, shift.high)))
    return without_sign(shift)


def _has_enough(measure: Data) -> bool:
    fewer = min(measure["before"][0], measure["after"][0])
    return bool(fewer >= MIN_FOR_MEAN if measure["kind"] == "mean" else fewer > 0)


def judged(criterion: Data, data: Data) -> list[JudgedMeasure]:
    """The worst first. A drift must be large enough to matter, and no chance among so many measures."""
    every = [(part, measure) for part, own in data["measures"].items() for measure in own]
    together, measures = jointly(1 - FALSE_ALARMS, len(every)), []
    for part, measure in every:
        effect, verdict = None, Verdict.INCONCLUSIVE
        if _has_enough(measure):
            effect = _effect(measure, criterion["confidence"])
            if effect.low > criterion["alarm_beyond"] and _effect(measure, together).low > 0:
                verdict = Verdict.FAIL
            elif effect.high <= criterion["pass_within"]:
                verdict = Verdict.PASS
        measures.append(JudgedMeasure(part, measure, effect, verdict))
    return sorted(
        measures,
        key=lambda m: (
            m.verdict != Verdict.FAIL,
            not m.counts,
            m.verdict == Verdict.PASS,
            -(m.effect.estimate if m.effect else 0),
        ),
    )


def _against_limit(criterion: Data, measure: Data) -> tuple[Verdict, str]:
    """The reviewed samples' error rate, against its own limit."""
    seen, limit = Moments(*measure["after"]), criterion["error_rate"]
    rate = proportion(seen.mean, seen.n, criterion["confidence"])
    said = f"Of {counted(round(seen.n), 'reviewed sample')}, {wording.figure(rate, PERCENT, limit)} are wrong"
    return at_most(rate, limit), f"{said}; the limit is {wording.limit(limit)}."


def judge(criterion: Data, data: Data) -> Judgement:
    part, limit = criterion["part"], criterion["alarm_beyond"]
    own = [measure for measure in judged(criterion, data) if measure.part == part and measure.counts]
    if not own:
        return inconclusive(Reason.NOT_MEASURED, f"The log has no {part} that can be judged.")

    def said(measure: JudgedMeasure) -> str:
        change = f"from {measure.value('before')} to {measure.value('after')}"
        return f"{measure.name} went {change}, an effect of {measure.figure(limit)}"

    verdicts, unsettled = [m.verdict for m in own], [m for m in own if m.verdict != Verdict.PASS]
    details = [f"{said(measure)}: {_WORDS[measure.verdict]}." for measure in unsettled[1:8]]
    if len(unsettled) > 8:
        details.append(f"And {len(unsettled) - 8:,} more.")
    tally = ", ".join(f"{verdicts.count(each):,} {_WORDS[each]}" for each in Verdict if each in verdicts)
    actual = (
        f"In {counted(data['rows'], 'sample')}, of {counted(len(own), 'measure')}: {tally}. {said(own[0])}"
    )
    if part == "errors" and criterion["error_rate"]:
        verdict, sentence = _against_limit(criterion, data["measures"][part][0])
        verdicts, actual = [*verdicts, verdict], f"{actual}. {sentence}"
    largest = max((measure.effect.estimate for measure in own if measure.effect), default=float("nan"))
    verdict = conclude(verdicts)
    if verdict == Verdict.INCONCLUSIVE:
        details.append("Judge a longer log, or qualify on more samples.")
    return Judgement(
        verdict=verdict,
        actual=actual,
        reason=Reason.TOO_FEW_SAMPLES if verdict == Verdict.INCONCLUSIVE else None,
        detail=" ".join(details),
        figure=figure_of(largest, UNIT, higher_is_better=False),
    )


def exhibits(criterion: Data, data: Data) -> Iterator[Exhibit]:
    """Of the whole check, whichever of its parts is asked."""
    measures, limit = judged(criterion, data), criterion["alarm_beyond"]
    rows = [
        (
            m.measure["subject"],
            m.measure["quantity"],
            m.value("before"),
            m.value("after"),
            m.figure(limit),
            _WORDS[m.verdict],
        )
        for m in measures[:MOST_LISTED]
    ]
    yield Table(
        "Production against the qualified data",
        ("Of", "Measure", "Qualified", "Production", "Effect (interval)", "Finding"),
        rows,
        f"The worst {len(rows)} of {counted(len(measures), 'measure')}, with "
        f"{wording.limit(criterion['confidence'])} intervals. Effects are in {UNIT}. Spread is the mean "
        f"distance from the qualified median. The log had {counted(data['rows'], 'sample')}, and SHA-256 "
        f"{data['sha256']}.",
    )
    if points := {m.name: m.effect for m in measures[:MOST_CHARTED] if m.effect}:
        top = max(3.0, 2 * criterion["pass_within"])  # a constant that moved has an effect without bound
        y, low, high = (
            [min(getattr(own, end), top) for own in points.values()] for end in ("estimate", "low", "high")
        )
        yield Chart(
            "The largest effects" + (f", cut off at {top:g}" if top in high else ""),
            f"The largest effects, each with its interval. The worst is {next(iter(points))}.",
            "",
            f"Effect ({UNIT})",
            [Series("Effect", list(points), y, low, high, "points")],
            y_limits={"Alarm beyond": limit, "Pass within": criterion["pass_within"]},
        )
