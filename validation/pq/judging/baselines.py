"""Judges a figure against the runs that the target was first and last qualified on."""

from collections.abc import Callable, Container

from validation.pq.judging.figures import figure
from validation.pq.judging.verdicts import unit, within
from validation.pq.judging.windows import Data, UnmeasuredError
from validation.pq.metrics import METRICS, percent
from validation.schema.results import Judgement, Reason, Verdict, conclude
from validation.stats.intervals import Interval
from validation.stats.limits import shown

Compared = tuple[Verdict, str, float | None]  # with its words, and the share of the limit left unused


def change(now: float, then: float) -> str:
    return f"{now / then - 1:+.1%}" if then else "from 0"


def beside(ours: Interval, theirs: Interval, name: str, share: float, higher: bool, unit: str) -> Compared:
    """A pass must be near enough to the baseline's value, and a fail too far from all of its interval."""
    if higher:
        limit = theirs.estimate * (1 - share)
        strict, lenient = within(ours, limit, None), within(ours, theirs.low * (1 - share), None)
        unused = ours.low - limit
    else:
        limit = theirs.estimate * (1 + share)
        strict, lenient = within(ours, None, limit), within(ours, None, theirs.high * (1 + share))
        unused = limit - ours.high
    return (
        strict if strict == Verdict.PASS or lenient == Verdict.FAIL else Verdict.INCONCLUSIVE,
        f"{change(ours.estimate, theirs.estimate)} on {name} ({shown(theirs.estimate, 0)}{unit})",
        unused / limit if limit else None,
    )


def compare(criterion: Data, data: Data, baselines: dict[str, Data], passed: Judgement) -> Judgement:
    rules, metric = criterion["rules"], criterion["metric"]

    def against(name: str, share: float) -> Compared:
        now = figure(data, criterion, rules)
        try:
            then = figure(baselines[name], criterion, rules)
        except UnmeasuredError as cause:
            raise UnmeasuredError(f"The {name} baseline has no such figure: {cause}.") from cause
        if then.source != now.source:
            raise UnmeasuredError(
                f"The {name} baseline was read from {then.source}, and this run from {now.source}."
            )
        higher = METRICS[metric].higher_is_better
        return beside(now.interval, then.interval, name, share, higher, unit(metric, rules))

    return against_baselines(criterion["baselines"], baselines, against, passed)


def against_baselines(
    shares: dict[str, float],
    known: Container[str],
    against: Callable[[str, float], Compared],
    passed: Judgement,
) -> Judgement:
    verdicts, said, details, margins = [Verdict.PASS], [passed.actual], [], [passed.margin]
    reason = Reason.WITHIN_NOISE
    for name, share in shares.items():
        if name not in known:
            said.append(f"no {name} baseline of this measurement, so not compared")
            continue
        try:
            verdict, words, margin = against(name, share)
        except UnmeasuredError as cause:
            verdicts.append(Verdict.INCONCLUSIVE)
            details.append(str(cause))
            reason = Reason.NOT_MEASURED
            continue
        verdicts.append(verdict)
        said.append(words)
        margins.append(margin)
        if verdict != Verdict.PASS:
            how = "It is" if verdict == Verdict.FAIL else "Within the runs' spread, it may be"
            details.append(f"{how} more than {percent(share)} worse than the {name} baseline.")
    verdict = conclude(verdicts)
    return Judgement(
        verdict=verdict,
        actual="; ".join(said),
        reason=reason if verdict == Verdict.INCONCLUSIVE else None,
        detail=" ".join(details),
        margin=min((m for m in margins if m is not None), default=None) if verdict == Verdict.PASS else None,
        figure=passed.figure,
    )
