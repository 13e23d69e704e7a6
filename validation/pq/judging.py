"""Verdicts on a timed run, recomputed from its counts and its histogram."""

import math
from decimal import Decimal
from typing import Any

from validation.model.facts import Facts
from validation.model.results import Judgement, Reason, Verdict, inconclusive
from validation.stats import intervals
from validation.stats.intervals import Interval
from validation.stats.limits import at_least, at_most, exactly, shown

FULL_WINDOW_S = 60
Data = dict[str, Any]


def percent(share: float) -> str:
    return f"{(Decimal(repr(share)) * 100).normalize():f}%"


def judge(criterion: Data, data: Data, facts: Facts) -> Judgement:
    quality = data["quality"]
    if quality["not_finite"]:
        actual = (
            f"NaN or infinity in the outputs of {quality['not_finite']:,} of {quality['samples']:,} samples"
        )
        return Judgement(verdict=Verdict.FAIL, actual=actual)
    metrics = {"accuracy": _accuracy, "output-error": _error, "latency": _latency, "throughput": _throughput}
    return metrics[criterion["metric"]](criterion, data)


def _span(interval: Interval, limit: float) -> str:
    return f"{shown(interval.low, limit)} to {shown(interval.high, limit)}"


def _window(criterion: Data, timed: Data) -> str:
    if not timed["window_s"] >= criterion["window_s"]:
        raise ValueError("the window was shorter than the protocol's")
    short = "short " if criterion["window_s"] < FULL_WINDOW_S else ""
    return f"{short}{shown(timed['window_s'], FULL_WINDOW_S, 2)} s window"


def _concluded(verdict: Verdict, actual: str, interval: Interval, limit: float, remedy: str) -> Judgement:
    if verdict == Verdict.INCONCLUSIVE:
        return inconclusive(Reason.WITHIN_NOISE, actual, f"The interval includes the limit. {remedy}")
    miss = f"Misses the limit of {exactly(limit)} by {shown(abs(interval.estimate - limit), 0)}."
    return Judgement(verdict=verdict, actual=actual, detail=miss if verdict == Verdict.FAIL else "")


def _accuracy(criterion: Data, data: Data) -> Judgement:
    limit, confidence = criterion["limit"], criterion["confidence"]
    correct, total = data["quality"]["correct"], data["quality"]["samples"]
    found = intervals.agresti_coull(correct, total, confidence)
    actual = (
        f"{shown(found.estimate, limit)} ({correct:,} of {total:,}); "
        f"{percent(confidence)} interval {_span(found, limit)}"
    )
    verdict = at_least(found, limit)
    if verdict == Verdict.INCONCLUSIVE and intervals.agresti_coull(total, total, confidence).low < limit:
        detail = f"Even {total:,} right answers could not show this accuracy. Add samples."
        return inconclusive(Reason.TOO_FEW_SAMPLES, actual, detail)
    return _concluded(verdict, actual, found, limit, "More samples would narrow it.")


def _error(criterion: Data, data: Data) -> Judgement:
    quality, limit = data["quality"], criterion["limit"]
    worst = float(quality["worst_error"])
    if quality["samples"] < 1:
        raise ValueError("no sample was scored")
    actual = f"Largest relative error {shown(worst, limit)} in {quality['samples']:,} samples"
    if worst <= limit:
        return Judgement(verdict=Verdict.PASS, actual=actual)
    detail = f"Sample {quality['worst_sample']} (counted from 0) is over by {shown(worst - limit, 0)}."
    return Judgement(verdict=Verdict.FAIL, actual=actual, detail=detail)


def _bin_ms(up_to_ns: int) -> tuple[float, float]:
    """The agent rounds each time up to three significant digits."""
    width = 10 ** max(0, len(str(up_to_ns - 1)) - 3)
    return (up_to_ns - width) / 1e6, up_to_ns / 1e6


def _latency(criterion: Data, data: Data) -> Judgement:
    timed, limit = data["latency"], criterion["limit"]
    quantile, confidence = criterion["quantile"], criterion["confidence"]
    bins = [(*_bin_ms(edge), n) for edge, n in sorted(zip(timed["up_to_ns"], timed["counts"], strict=True))]
    found = intervals.percentile(bins, quantile, confidence)
    actual = (
        f"{shown(found.estimate, limit)} ms; {percent(confidence)} bounds {_span(found, limit)}; "
        f"{sum(timed['counts']):,} queries, {_window(criterion, timed)}"
    )
    verdict = at_most(found, limit)
    if verdict == Verdict.INCONCLUSIVE and math.isinf(found.high):
        needed = intervals.samples_to_bound(quantile, confidence)
        detail = f"An upper bound needs {needed:,} queries. Set `min_queries`, or lengthen `window_s`."
        return inconclusive(Reason.TOO_FEW_SAMPLES, actual, detail)
    return _concluded(verdict, actual, found, limit, "A longer window would narrow it.")


def _throughput(criterion: Data, data: Data) -> Judgement:
    timed, limit, confidence = data["throughput"], criterion["limit"], criterion["confidence"]
    groups = [(count, ns / 1e9) for count, ns in zip(timed["samples"], timed["ns"], strict=True)]
    found = intervals.throughput(groups, confidence)
    actual = (
        f"{shown(found.estimate, limit)} samples/s in batches of {timed['batch_size']}; "
        f"{percent(confidence)} interval {_span(found, limit)}; {_window(criterion, timed)}"
    )
    return _concluded(at_least(found, limit), actual, found, limit, "A longer window would narrow it.")
