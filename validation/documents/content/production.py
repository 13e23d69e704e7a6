"""What a periodic review says about the checks of production."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from validation.documents.content.wording import Wording
from validation.ooxml.text import moment
from validation.schema.content import Section
from validation.schema.exhibits import Chart, Series
from validation.schema.results import Results, Verdict

MOST_LISTED = 30
WORDS = Wording("production")


@dataclass(frozen=True)
class ReviewedCheck:
    label: str
    time: str
    results: Results
    alarm_beyond: float
    notices: Sequence[str]
    deviation: str  # its label and what became of it, if it opened one

    @property
    def finding(self) -> str:
        return str(WORDS.entry("findings")[self.results.verdict.value])


def _row(check: ReviewedCheck) -> tuple[str, ...]:
    parts = ", ".join(result.case.rpartition("/")[2] for result in check.results.results)
    drifts = [f"{r.actual.rstrip('.')}." for r in check.results.results if r.verdict == Verdict.FAIL]
    finding = " ".join([f"{check.finding.capitalize()}.", *drifts, *check.notices])
    return check.label, moment(check.time), parts, finding, check.deviation


def trend(checks: Sequence[ReviewedCheck]) -> Chart:
    top = max(3.0, 4 * checks[-1].alarm_beyond)  # a constant that moved has an effect without bound
    effects = {
        check.label: min(max(figures), top)
        for check in checks
        if (figures := [result.figure.value for result in check.results.results if result.figure])
    }
    drifted = [check.label for check in checks if check.deviation and check.label in effects]
    series = [Series(WORDS.text("trend.every"), list(effects), list(effects.values()))]
    if drifted:
        series.append(
            Series(WORDS.text("trend.drifted"), drifted, [effects[n] for n in drifted], style="points")
        )
    return Chart(
        WORDS.text("trend.caption", top=top if any(top in own.y for own in series) else None),
        WORDS.text("trend.description", finding=checks[-1].finding),
        WORDS.text("trend.x_label"),
        WORDS.text("trend.y_label"),
        series,
        y_limits={WORDS.text("trend.limit"): checks[-1].alarm_beyond},
    )


def section(checks: Sequence[ReviewedCheck]) -> Section:
    findings = [f"{count:,} {what}" for what, count in Counter(check.finding for check in checks).items()]
    shown = [*(check for check in checks[:-MOST_LISTED] if check.deviation), *checks[-MOST_LISTED:]]
    table = WORDS.table(
        "checks", list(map(_row, shown)), shortened=len(shown) < len(checks), most=MOST_LISTED
    )
    return WORDS.section(
        "section", [trend(checks), table] if checks else [], checks=len(checks), findings=findings
    )
