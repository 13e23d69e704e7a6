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
    MetricReading,
    Ownership,
    Ranking,
    Shift,
    Threshold,
)
from validation.selection.metrics import ALL, EFFICIENCY, POWER, TOTAL_COST, UNIT_COST, meaning
from validation.selection.study import Candidate, Study
from validation.stats.limits import at_least, at_most

Readings = dict[str, dict[str, MetricReading]]
SAME = 1e-9  # scores this close differ only by rounding


def _pooled(attempts: Sequence[Attempt]) -> dict[str, MetricReading]:
    """Every run that counts has its say, so that running again cannot bury a poor one."""
    found: dict[str, list[MetricReading]] = {}
    for attempt in attempts:
        for metric, reading in attempt.readings.items():
            found.setdefault(metric, []).append(reading)
    return {
        metric: MetricReading.of(
            statistics.median(r.value for r in each), min(r.low for r in each), max(r.top for r in each)
        )
        for metric, each in found.items()
    }


def _weighted(
    weights: Mapping[str, float], readings: Mapping[str, MetricReading | None]
) -> MetricReading | None:
    terms = [(weight, reading) for name, weight in weights.items() if (reading := readings.get(name))]
    if len(terms) < len(weights):
        return None
    return MetricReading.of(
        math.fsum(w * r.value for w, r in terms),
        math.fsum(w * r.low for w, r in terms),
        math.fsum(w * r.top for w, r in terms),
    )


def _over(
    above: MetricReading | None, below: MetricReading | None, factor: float = 1
) -> MetricReading | None:
    if not above or not below or below.value <= 0:
        return None
    high = above.top / below.low if below.low > 0 else math.inf
    return MetricReading.of(factor * above.value / below.value, factor * above.low / below.top, factor * high)


def _of_mix(
    study: Study, candidate: Candidate, readings: Readings
) -> tuple[dict[str, MetricReading], Ownership | None]:
    work, power = (
        _weighted(study.shares(), {name: own.get(metric) for name, own in readings.items()})
        for metric in (study.work, POWER)
    )
    found, cost = {study.work: work, POWER: power, EFFICIENCY: _over(work, power)}, None
    if study.costs and candidate.costs:
        cost = costs.ownership(study.costs, candidate.costs, power)
        if cost.total is not None:
            total = MetricReading.of(float(cost.total), float(cost.low), float(cost.high or math.inf))
            seconds = float(3600 * costs.hours_per_year(study.costs) * study.costs.years)
            found |= {TOTAL_COST: total, UNIT_COST: _over(total, work, 1e6 / seconds)}
    return {metric: reading for metric, reading in found.items() if reading}, cost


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


def _part(study: Study, metric: str, readings: Readings) -> MetricReading | None:
    references = study.spread(metric, study.metrics[metric].reference)
    ratios = {w: _normalised(study, metric, readings[w].get(metric), r) for w, r in references.items()}
    return _weighted(study.shares(references), ratios)


def _thresholds(study: Study, readings: Readings, cost: Ownership | None) -> Iterator[Threshold]:
    for metric, criterion in study.metrics.items():
        for side, limits in ((at_least, criterion.at_least), (at_most, criterion.at_most)):
            for workload, limit in study.spread(metric, limits).items():
                reading = readings[workload].get(metric)
                verdict = side(reading.interval, limit) if reading else Verdict.INCONCLUSIVE
                yield Threshold(metric=metric, workload=workload, limit=limit, verdict=verdict)
    if cost and study.costs and study.costs.cap:
        cap = study.costs.cap.amount
        within = Verdict.PASS if cost.high is not None and cost.high <= cap else Verdict.INCONCLUSIVE
        verdict = Verdict.FAIL if cost.low > cap else within
        yield Threshold(metric=TOTAL_COST, workload=ALL, limit=float(cap), verdict=verdict)


def _beyond_peak(
    candidate: Candidate, workload: str, readings: dict[str, MetricReading]
) -> Iterator[Threshold]:
    """A figure that the hardware cannot reach shows a fault in the measurement, so it is dropped."""
    for claim in candidate.claims:
        reading = readings.get(claim.metric)
        if reading and claim.kind == "peak" and claim.workload in (None, workload):
            higher = meaning(claim.metric).higher_is_better or claim.metric == POWER
            if reading.value > claim.value if higher else reading.value < claim.value:
                del readings[claim.metric]
                why = f"{reading.value:.4g} is beyond the vendor's peak, and does not count"
                yield Threshold(metric=claim.metric, workload=workload, verdict=Verdict.INCONCLUSIVE, why=why)


def _standing(study: Study, candidate: Candidate, attempts: Sequence[Attempt]) -> CandidateScore:
    readings: Readings = {}
    thresholds: list[Threshold] = []
    for workload in study.workloads:
        own = [a for a in attempts if (a.candidate, a.workload) == (candidate.id, workload.id) and a.verdict]
        verdict = conclude(attempt.verdict for attempt in own if attempt.verdict)
        why = next((f"{a.label}: {a.why}" for a in own if a.verdict == verdict and a.why), "")
        thresholds.append(
            Threshold(metric=None, workload=workload.id, verdict=verdict, why=why if own else "no run counts")
        )
        readings[workload.id] = _pooled(own)
        thresholds += _beyond_peak(candidate, workload.id, readings[workload.id])
    readings[ALL], cost = _of_mix(study, candidate, readings)
    thresholds += _thresholds(study, readings, cost)
    verdict = conclude(threshold.verdict for threshold in thresholds)
    parts = {metric: part for metric in study.weights if (part := _part(study, metric, readings))}
    return CandidateScore(
        candidate=candidate.id,
        verdict=verdict,
        thresholds=tuple(thresholds),
        readings=readings,
        parts=parts,
        score=None if verdict == Verdict.FAIL else _weighted(study.weights, parts),
        cost=cost,
    )


def _beats(one: CandidateScore, other: CandidateScore) -> bool:
    return bool(one.score and other.score and one.score.low > other.score.top * (1 + SAME))


def _shifts(study: Study, ranked: Sequence[CandidateScore]) -> Iterator[Shift]:
    """One weight moves, and the others keep their proportions."""
    for metric, weight in study.weights.items():
        levels = []
        for rival in ranked[1:] if weight < 1 else ():
            lead = {name: ranked[0].parts[name].value - rival.parts[name].value for name in study.weights}
            rest = sum(study.weights[name] * lead[name] for name in lead if name != metric) / (1 - weight)
            if rest != lead[metric] and 0 <= (level := rest / (rest - lead[metric])) <= 1:
                levels.append(Shift(metric=metric, weight=level, rival=rival.candidate))
        if levels:
            yield min(levels, key=lambda shift: abs(shift.weight - weight))


def _cheapest(left: Sequence[CandidateScore]) -> tuple[str, ...]:
    priced = [(standing, standing.cost) for standing in left if standing.cost]
    sure = [cost.high for s, cost in priced if s.verdict == Verdict.PASS and cost.high is not None]
    return tuple(s.candidate for s, cost in priced if cost.low <= min(sure, default=Decimal("Infinity")))


def rank(study: Study, attempts: Sequence[Attempt], entry: str, label: str) -> Ranking:
    """There is a winner only if it clears every threshold, and every rival is out or clearly behind."""
    standings = [_standing(study, candidate, attempts) for candidate in study.measured]
    left = [standing for standing in standings if standing.verdict != Verdict.FAIL]
    ranked = [standing for standing in left if standing.verdict == Verdict.PASS and standing.score]
    ranked.sort(key=lambda standing: -standing.score.value if standing.score else 0)
    others = [standing for standing in standings if standing not in ranked]
    contenders = [s for s in (*ranked, *others) if s in left and not any(_beats(r, s) for r in ranked)]
    winner = ranked[0].candidate if ranked and contenders == ranked[:1] else None
    placed = [
        one.model_copy(
            update={
                "rank": 1 + sum(_beats(other, one) for other in ranked),
                "tied_with": tuple(
                    o.candidate for o in ranked if o is not one and not (_beats(o, one) or _beats(one, o))
                ),
            }
        )
        for one in ranked
    ]
    return Ranking(
        study=entry,
        label=label,
        outcome=Verdict.PASS if winner else Verdict.INCONCLUSIVE if left else Verdict.FAIL,
        winner=winner,
        contenders=tuple(standing.candidate for standing in contenders),
        cheapest=_cheapest(left),
        standings=(*placed, *others),
        shifts=tuple(_shifts(study, ranked)),
        attempts=tuple(attempts),
    )
