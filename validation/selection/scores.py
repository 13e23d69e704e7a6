"""The award matrix: thresholds, then the weighted sum. A score depends on no other candidate."""

import math
import statistics
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal

from validation.schema.results import Verdict, conclude
from validation.selection import costs
from validation.selection.award import (
    Attempt,
    CandidateScore,
    CostOfOwnership,
    MetricReading,
    Ranking,
    ThresholdResult,
    WeightShift,
)
from validation.selection.metrics import ALL, EFFICIENCY, POWER, TOTAL_COST, UNIT_COST, meaning
from validation.selection.study import Candidate, Study
from validation.stats.limits import at_least, at_most

Readings = dict[str, dict[str, MetricReading]]
SAME = 1e-9  # scores this close differ only by rounding


def _pooled(attempts: Sequence[Attempt]) -> dict[str, MetricReading]:
    """Every run that counts has its say, so that running again cannot bury a poor one."""
    by_metric: dict[str, list[MetricReading]] = {}
    for attempt in attempts:
        for metric, reading in attempt.readings.items():
            by_metric.setdefault(metric, []).append(reading)
    return {
        metric: MetricReading.of(
            statistics.median(reading.value for reading in readings),
            min(reading.low for reading in readings),
            max(reading.top for reading in readings),
        )
        for metric, readings in by_metric.items()
    }


def _weighted_sum(
    weights: Mapping[str, float], readings: Mapping[str, MetricReading | None]
) -> MetricReading | None:
    """None if any reading is missing."""
    terms = [(weight, reading) for name, weight in weights.items() if (reading := readings.get(name))]
    if len(terms) < len(weights):
        return None
    return MetricReading.of(
        math.fsum(weight * reading.value for weight, reading in terms),
        math.fsum(weight * reading.low for weight, reading in terms),
        math.fsum(weight * reading.top for weight, reading in terms),
    )


def _ratio(
    above: MetricReading | None, below: MetricReading | None, factor: float = 1
) -> MetricReading | None:
    if not above or not below or below.value <= 0:
        return None
    high = above.top / below.low if below.low > 0 else math.inf
    return MetricReading.of(factor * above.value / below.value, factor * above.low / below.top, factor * high)


def _overall_readings(
    study: Study, candidate: Candidate, readings: Readings
) -> tuple[dict[str, MetricReading], CostOfOwnership | None]:
    """Of all workloads together, each weighted by its share."""

    def summed(metric: str) -> MetricReading | None:
        return _weighted_sum(study.shares(), {name: each.get(metric) for name, each in readings.items()})

    work, power = summed(study.work), summed(POWER)
    overall = {study.work: work, POWER: power, EFFICIENCY: _ratio(work, power)}
    cost = None
    if study.costs and candidate.costs:
        cost = costs.ownership(study.costs, candidate.costs, power)
        if cost.total is not None:
            total = MetricReading.of(float(cost.total), float(cost.low), float(cost.high or math.inf))
            seconds = float(3600 * costs.hours_per_year(study.costs) * study.costs.years)
            overall |= {TOTAL_COST: total, UNIT_COST: _ratio(total, work, 1e6 / seconds)}
    return {metric: reading for metric, reading in overall.items() if reading}, cost


def _normalised(
    study: Study, metric: str, reading: MetricReading | None, reference: float
) -> MetricReading | None:
    if reading is None:
        return None
    ends = [reading.value, reading.low, reading.top]
    if meaning(metric).higher_is_better:
        ratios = [end / reference for end in ends]
    else:
        ratios = [reference / end if end > 0 else math.inf for end in ends]
    if study.normalisation == "capped":
        ratios = [min(ratio, 1) for ratio in ratios]
    return MetricReading.of(ratios[0], min(ratios), max(ratios)) if math.isfinite(ratios[0]) else None


def _metric_score(study: Study, metric: str, readings: Readings) -> MetricReading | None:
    references = study.by_workload(metric, study.metrics[metric].reference)
    ratios = {
        workload: _normalised(study, metric, readings[workload].get(metric), reference)
        for workload, reference in references.items()
    }
    return _weighted_sum(study.shares(references), ratios)


def _thresholds(study: Study, readings: Readings, cost: CostOfOwnership | None) -> Iterator[ThresholdResult]:
    for metric, criterion in study.metrics.items():
        for side, limits in ((at_least, criterion.at_least), (at_most, criterion.at_most)):
            for workload, limit in study.by_workload(metric, limits).items():
                reading = readings[workload].get(metric)
                verdict = side(reading.interval, limit) if reading else Verdict.INCONCLUSIVE
                yield ThresholdResult(metric=metric, workload=workload, limit=limit, verdict=verdict)
    if cost and study.costs and study.costs.cap:
        cap = study.costs.cap.amount
        if cost.low > cap:
            verdict = Verdict.FAIL
        elif cost.high is not None and cost.high <= cap:
            verdict = Verdict.PASS
        else:
            verdict = Verdict.INCONCLUSIVE
        yield ThresholdResult(metric=TOTAL_COST, workload=ALL, limit=float(cap), verdict=verdict)


def _drop_beyond_peak(
    candidate: Candidate, workload: str, readings: dict[str, MetricReading]
) -> Iterator[ThresholdResult]:
    """A figure that the hardware cannot reach shows a fault in the measurement."""
    for claim in candidate.claims:
        reading = readings.get(claim.metric)
        if not reading or claim.kind != "peak" or claim.workload not in (None, workload):
            continue
        peak_is_highest = meaning(claim.metric).higher_is_better or claim.metric == POWER
        beyond = reading.value > claim.value if peak_is_highest else reading.value < claim.value
        if beyond:
            del readings[claim.metric]
            why = f"{reading.value:.4g} is beyond the vendor's peak, and does not count"
            yield ThresholdResult(
                metric=claim.metric, workload=workload, verdict=Verdict.INCONCLUSIVE, why=why
            )


def _protocol_limits(workload: str, counted: Sequence[Attempt]) -> ThresholdResult:
    verdict = conclude(attempt.verdict for attempt in counted if attempt.verdict)
    reasons = (f"{each.label}: {each.why}" for each in counted if each.verdict == verdict and each.why)
    why = next(reasons, "") if counted else "no run counts"
    return ThresholdResult(metric=None, workload=workload, verdict=verdict, why=why)


def _score(study: Study, candidate: Candidate, attempts: Sequence[Attempt]) -> CandidateScore:
    readings: Readings = {}
    thresholds: list[ThresholdResult] = []
    for workload in study.workloads:
        counted = [
            attempt
            for attempt in attempts
            if attempt.verdict and attempt.candidate == candidate.id and attempt.workload == workload.id
        ]
        thresholds.append(_protocol_limits(workload.id, counted))
        readings[workload.id] = _pooled(counted)
        thresholds += _drop_beyond_peak(candidate, workload.id, readings[workload.id])
    readings[ALL], cost = _overall_readings(study, candidate, readings)
    thresholds += _thresholds(study, readings, cost)
    verdict = conclude(threshold.verdict for threshold in thresholds)
    parts = {metric: part for metric in study.weights if (part := _metric_score(study, metric, readings))}
    return CandidateScore(
        candidate=candidate.id,
        verdict=verdict,
        thresholds=tuple(thresholds),
        readings=readings,
        parts=parts,
        score=None if verdict == Verdict.FAIL else _weighted_sum(study.weights, parts),
        cost=cost,
    )


def _beats(one: CandidateScore, other: CandidateScore) -> bool:
    return bool(one.score and other.score and one.score.low > other.score.top * (1 + SAME))


def _level_at(study: Study, metric: str, leader: CandidateScore, rival: CandidateScore) -> float | None:
    """The metric's weight at which the two scores are equal, if the other weights keep their proportions."""
    weights = study.weights
    if weights[metric] >= 1:
        return None
    lead = {name: leader.parts[name].value - rival.parts[name].value for name in weights}
    other_lead = sum(weights[name] * lead[name] for name in weights if name != metric) / (1 - weights[metric])
    if other_lead == lead[metric]:
        return None
    level = other_lead / (other_lead - lead[metric])
    return level if 0 <= level <= 1 else None


def _shifts(study: Study, ranked: Sequence[CandidateScore]) -> Iterator[WeightShift]:
    for metric, weight in study.weights.items():
        shifts = [
            WeightShift(metric=metric, weight=level, rival=rival.candidate)
            for rival in ranked[1:]
            if (level := _level_at(study, metric, ranked[0], rival)) is not None
        ]
        if shifts:
            yield min(shifts, key=lambda shift: abs(shift.weight - weight))


def _cheapest(remaining: Sequence[CandidateScore]) -> tuple[str, ...]:
    """All that could cost no more than a candidate that is known to clear every threshold."""
    priced = [(standing, standing.cost) for standing in remaining if standing.cost]
    highs = [cost.high for each, cost in priced if each.verdict == Verdict.PASS and cost.high is not None]
    to_beat = min(highs, default=Decimal("Infinity"))
    return tuple(standing.candidate for standing, cost in priced if cost.low <= to_beat)


def _with_rank(standing: CandidateScore, ranked: Sequence[CandidateScore]) -> CandidateScore:
    rivals = [rival for rival in ranked if rival is not standing]
    ahead = [rival for rival in rivals if _beats(rival, standing)]
    tied = [
        rival.candidate for rival in rivals if not _beats(rival, standing) and not _beats(standing, rival)
    ]
    return standing.model_copy(update={"rank": 1 + len(ahead), "tied_with": tuple(tied)})


def rank(study: Study, attempts: Sequence[Attempt], entry: str, label: str) -> Ranking:
    """There is a winner only if it clears every threshold, and every rival is out or clearly behind."""
    standings = [_score(study, candidate, attempts) for candidate in study.measured]
    remaining = [standing for standing in standings if standing.verdict != Verdict.FAIL]
    ranked = [standing for standing in remaining if standing.verdict == Verdict.PASS and standing.score]
    ranked.sort(key=lambda standing: -standing.score.value if standing.score else 0)
    unranked = [standing for standing in standings if standing not in ranked]
    contenders = [
        standing
        for standing in (*ranked, *unranked)
        if standing in remaining and not any(_beats(rival, standing) for rival in ranked)
    ]
    if ranked and contenders == [ranked[0]]:
        outcome, winner = Verdict.PASS, ranked[0].candidate
    else:
        outcome, winner = Verdict.INCONCLUSIVE if remaining else Verdict.FAIL, None
    return Ranking(
        study=entry,
        label=label,
        outcome=outcome,
        winner=winner,
        contenders=tuple(standing.candidate for standing in contenders),
        cheapest=_cheapest(remaining),
        standings=(*(_with_rank(standing, ranked) for standing in ranked), *unranked),
        shifts=tuple(_shifts(study, ranked)),
        attempts=tuple(attempts),
    )
