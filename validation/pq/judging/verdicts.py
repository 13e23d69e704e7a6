"""Verdicts on a timed run, recomputed from its raw log, its readings and its quality counts."""

import math

from validation.pq.judging.figures import MetricEstimate, figure, window_for
from validation.pq.judging.windows import Data, UnmeasuredError, queries_of, readings
from validation.pq.metrics import (
    FULL_WINDOW_S,
    METRICS,
    QUALITY,
    percent,
    quantile_of,
    sentence,
    title_of,
    unit_of,
)
from validation.schema.facts import Facts
from validation.schema.results import Judgement, Reason, Verdict, conclude, figure_of, inconclusive
from validation.stats.intervals import Interval, agresti_coull, samples_to_bound
from validation.stats.limits import at_least, at_most, exactly, shown

CACHED = 0.7  # of its first time, within which a repeated request was not computed again
MIN_CACHE_PAIRS = 6


def within(interval: Interval, low: float | None, high: float | None) -> Verdict:
    if math.isnan(interval.estimate):
        return Verdict.FAIL
    sides = ((at_least, low), (at_most, high))
    return conclude(side(interval, limit) for side, limit in sides if limit is not None)


def unit(metric: str, rules: Data) -> str:
    return unit_of(metric, (rules["prices"] or {}).get("currency"))


def described(estimate: MetricEstimate, asked: Data, rules: Data) -> tuple[str, str]:
    """The value with its unit, and its interval if it has one."""
    limits = [limit for limit in (asked.get("low"), asked.get("high")) if limit is not None]
    metric, interval = asked["metric"], estimate.interval

    def number(value: float) -> str:
        return shown(value, min(limits, key=lambda limit: abs(limit - value), default=0))

    value, span = (
        number(interval.estimate) + unit(metric, rules),
        f"{number(interval.low)} to {number(interval.high)}",
    )
    if interval.low == interval.high:
        return value, ""
    if METRICS[metric].keys == "percentile":
        return value, f"{percent(rules['tail_confidence'])} bounds {span}"
    if METRICS[metric].keys == "scope" or metric in ("max_rate_per_s", "time_to_quality_s"):
        return value, f"from {span}"
    return value, f"{percent(rules['confidence'])} interval {span}"


def _context(asked: Data, data: Data) -> str:
    if asked["metric"] in QUALITY:
        return ""
    repeats = data["each"]
    seconds = min(queries_of(window_for(repeat, asked["metric"])).seconds for repeat in repeats)
    said = f"{'short ' if seconds < FULL_WINDOW_S else ''}{shown(seconds, FULL_WINDOW_S, 2)} s window"
    if len(repeats) > 1:
        said += f", {len(repeats)} repeats"
    others = [
        n for r in repeats if "twice_ns" not in r for w in r["windows"] for n in readings(w, "gpu.others")
    ]
    return said + ("; the GPU was shared" if any(others) else "")


def _undecided(estimate: MetricEstimate, asked: Data, data: Data, rules: Data) -> tuple[Reason, str]:
    metric, interval, low, high = asked["metric"], estimate.interval, asked["low"], asked["high"]
    if METRICS[metric].keys == "percentile" and math.isinf(interval.high):
        needed = samples_to_bound(quantile_of(asked["key"]), rules["tail_confidence"])
        remedy = "Raise `min_queries`, or lengthen `window_s`."
        return Reason.TOO_FEW_SAMPLES, f"An upper bound needs {needed:,} answers in each repeat. {remedy}"
    total = data["each"][0]["quality"]["samples"]
    if metric == "accuracy" and agresti_coull(total, total, rules["confidence"]).low < low:
        return Reason.TOO_FEW_SAMPLES, f"Even {total:,} right answers could not show this. Add samples."
    if len({within(Interval(value, value, value), low, high) for value in estimate.each}) > 1:
        return Reason.WITHIN_NOISE, f"The repeats disagree: {', '.join(shown(v, 0) for v in estimate.each)}."
    remedy = "More samples" if metric == "accuracy" else "A longer window"
    return Reason.WITHIN_NOISE, f"The interval includes the limit. {remedy} would narrow it."


def _against_limit(asked: Data, data: Data, rules: Data) -> Judgement:
    try:
        estimate = figure(data, asked, rules)
    except UnmeasuredError as cause:
        return inconclusive(cause.reason, f"Not measured: {cause}.")
    interval, low, high = estimate.interval, asked["low"], asked["high"]
    actual = "; ".join(
        filter(None, (*described(estimate, asked, rules), estimate.basis, _context(asked, data)))
    )
    metric = asked["metric"]
    kept = figure_of(interval.estimate, unit(metric, rules).strip(), METRICS[metric].higher_is_better)
    verdict = within(interval, low, high)
    if verdict == Verdict.INCONCLUSIVE:
        reason, detail = _undecided(estimate, asked, data, rules)
        return Judgement(verdict=verdict, reason=reason, actual=actual, detail=detail, figure=kept)
    if verdict == Verdict.FAIL:
        limit = low if low is not None and (high is None or interval.high < low) else high
        detail = f"Misses the limit of {exactly(limit)} by {shown(abs(interval.estimate - limit), 0)}."
        return Judgement(verdict=verdict, actual=actual, detail=detail, figure=kept)
    unused = [(interval.low - low) / abs(low)] if low else []
    unused += [(high - interval.high) / abs(high)] if high else []
    return Judgement(verdict=verdict, actual=actual, margin=min(unused, default=None), figure=kept)


def _identity(data: Data, rules: Data) -> Judgement:
    wanted = rules["identity"] | {"execution": "silicon"}
    for repeat in data["each"]:
        seen = repeat["identity"]
        actual = "{chipset} with SDK {sdk} and firmware {firmware}, on {execution}".format_map(seen)
        if other := [key for key in wanted if seen[key] != wanted[key]]:
            detail = f"The device reports {other[0]} '{seen[other[0]]}', not '{wanted[other[0]]}'."
            return Judgement(verdict=Verdict.FAIL, actual=actual, detail=detail)
    return Judgement(verdict=Verdict.PASS, actual=actual)


def _invalid(data: Data, rules: Data) -> str | None:
    """Why the run's times are evidence of nothing, good or bad."""
    for repeat in data["each"]:
        pairs = repeat.get("twice_ns") or []
        sooner = sum(second < CACHED * first for first, second in pairs)
        if len(pairs) >= MIN_CACHE_PAIRS and sooner >= len(pairs) - 1 and not rules["allow_cache"]:
            return (
                f"{sooner} of {len(pairs)} requests were answered much sooner the second time, as by a "
                'cache. Put "{unique}" in `body`, turn the cache off, or state `allow_cache: true`.'
            )
        for window in repeat["windows"]:
            queries = queries_of(window)
            if queries.seconds < rules["window_s"]:
                return f"The window was cut short, at {shown(queries.seconds, rules['window_s'])} s."
            if queries.open and (lag := queries.lag_ms()) > rules["max_lag_ms"]:
                remedy = "Raise `connections`, or free" if window["connections"] else "Free"
                return (
                    f"The load generator fell behind, by {shown(lag, rules['max_lag_ms'])} ms at p99 where "
                    f"{exactly(rules['max_lag_ms'])} ms is allowed. {remedy} the processors that it runs on."
                )
    return None


def _growing(data: Data, rules: Data) -> bool:
    opened = [queries_of(window) for repeat in data["each"] for window in repeat["windows"]]
    return any(queries.open and queries.backlog_grows(rules["backlog_ms"]) for queries in opened)


def _resting_on(own: Judgement, conditions: list[Data], data: Data, rules: Data) -> Judgement | None:
    """The case's result if a condition that it rests on does not pass: the worst such decides."""
    judged = [(asked, _against_limit(asked, data, rules)) for asked in conditions]
    for verdict, words in ((Verdict.FAIL, "misses its limit"), (Verdict.INCONCLUSIVE, "is not shown")):
        for asked, result in judged:
            if result.verdict == verdict:
                detail = sentence(
                    f"{title_of(asked['metric'], asked['key'])} {words}, so this figure does not count"
                )
                return result.model_copy(
                    update={"actual": own.actual, "figure": None, "detail": f"{detail}: {result.actual}"}
                )
    return None


def _error_limit(rules: Data) -> Data:
    allowed = rules["error_rate"]
    return {"metric": "error_rate", "key": None, "low": None, "high": allowed, "exact": not allowed}


def discounted(data: Data, rules: Data) -> str | None:
    """In a few words, why a run's speed is no measure of the target."""
    if "identity" in rules and _identity(data, rules).verdict != Verdict.PASS:
        return "another device"
    missed = (_against_limit(target, data, rules).verdict == Verdict.FAIL for target in rules["targets"])
    if any(repeat["quality"]["not_finite"] for repeat in data["each"]) or any(missed):
        return "wrong outputs"
    if _against_limit(_error_limit(rules), data, rules).verdict == Verdict.FAIL:
        return "errors"
    return "invalid timing" if _invalid(data, rules) else None


def judge(criterion: Data, data: Data, facts: Facts) -> Judgement:
    metric, rules = criterion["metric"], criterion["rules"]
    if len(data["each"]) != rules["repeats"]:
        raise ValueError("a repeat is missing")
    if "identity" in rules:
        identity = _identity(data, rules)
        if metric == "identity":
            return identity
        if identity.verdict != Verdict.PASS:
            return inconclusive(Reason.NOT_MEASURED, f"Measured on {identity.actual}", identity.detail)
    worst = max((repeat["quality"] for repeat in data["each"]), key=lambda quality: quality["not_finite"])
    if worst["not_finite"]:
        where = f"the outputs of {worst['not_finite']:,} of {worst['samples']:,} samples"
        where = "the loss or the outputs" if "curve" in data["each"][0] else where
        return Judgement(verdict=Verdict.FAIL, actual=f"NaN or infinity in {where}")
    own = _against_limit(criterion, data, rules)
    if metric in QUALITY:
        return own
    blocked = _resting_on(
        own, ([_error_limit(rules)] if metric != "error_rate" else []) + rules["targets"], data, rules
    )
    if blocked and blocked.verdict == Verdict.FAIL:
        return blocked
    if metric == "error_rate" and own.verdict == Verdict.FAIL:
        return own
    if why := _invalid(data, rules):
        return inconclusive(Reason.NOT_MEASURED, own.actual, why)
    # Under open load, a rate, an energy or a cost holds only at a latency that is acceptable.
    if "max_lag_ms" in rules and METRICS[metric].keys != "percentile" and metric != "error_rate":
        late = _resting_on(own, rules["tails"], data, rules)
        blocked = late if late and (late.verdict == Verdict.FAIL or not blocked) else blocked
    if own.verdict == Verdict.FAIL:
        return own
    if blocked:
        return blocked
    if own.verdict == Verdict.PASS and _growing(data, rules):
        detail = "The queue was still growing when the window ended. Lengthen `window_s`, or lower the rate."
        return inconclusive(Reason.TOO_FEW_SAMPLES, own.actual, detail)
    return own
