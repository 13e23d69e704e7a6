"""An award in words, for the terminal and the report alike."""

from collections.abc import Sequence
from decimal import Decimal

from validation.schema.results import Verdict
from validation.selection.award import CandidateScore, MetricReading, Ranking, ThresholdResult
from validation.selection.metrics import ALL, TOTAL_COST, meaning
from validation.selection.study import Study
from validation.stats.limits import exactly, shown

MISSING = "not measured"


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


def share(value: Decimal | float) -> str:
    return f"{float(value) * 100:.4g}%"


def title(study: Study, metric: str) -> str:
    known = meaning(metric)
    unit = known.unit.format(study.costs.currency if study.costs else "")
    return known.title + (f" ({unit})" if unit else "")


def spread(reading: MetricReading | None, limit: float = 0) -> str:
    if reading is None:
        return MISSING
    value, low, high = (shown(number, limit, 4) for number in (reading.value, reading.low, reading.top))
    return value if low == high else f"{value} ({low} to {high})"


def required(study: Study, threshold: ThresholdResult) -> str:
    where = "" if threshold.workload == ALL else f" for {threshold.workload}"
    if threshold.metric is None:
        return f"The protocol's limits{where}"
    side = "at least" if meaning(threshold.metric).higher_is_better else "at most"
    bound = "within the vendor's peak" if threshold.limit is None else f"{side} {exactly(threshold.limit)}"
    return f"{title(study, threshold.metric)}{where} {bound}"


def actual(standing: CandidateScore, threshold: ThresholdResult) -> str:
    if threshold.metric is None or threshold.limit is None:
        return threshold.why or "met in every run that counts"
    if threshold.metric == TOTAL_COST and (cost := standing.cost):
        if cost.total is None:
            return f"{cost.low:,.2f} without electricity, which was {MISSING}"
        if cost.low == cost.high:
            return f"{cost.total:,.2f}"
        high = "∞" if cost.high is None else f"{cost.high:,.2f}"
        return f"{cost.total:,.2f} ({cost.low:,.2f} to {high})"
    return spread(standing.readings[threshold.workload].get(threshold.metric), threshold.limit)


def remark(study: Study, standing: CandidateScore) -> str:
    if standing.verdict != Verdict.PASS:
        first = next(threshold for threshold in standing.thresholds if threshold.verdict == standing.verdict)
        state = "Out" if standing.verdict == Verdict.FAIL else "Undecided"
        return f"{state}. {required(study, first)}: {actual(standing, first)}"
    if lacking := [name for name in study.weights if name not in standing.parts]:
        return f"No score. {title(study, lacking[0])}: {MISSING}"
    return f"Tied with {listed(standing.tied_with)}" if standing.tied_with else "Clears every threshold"


def _rank(standing: CandidateScore) -> str:
    if not standing.rank:
        return "–"
    return f"{standing.rank}=" if standing.tied_with else str(standing.rank)


def rows(study: Study, ranking: Ranking) -> Sequence[tuple[str, ...]]:
    return [("Rank", "Candidate", "Score (spread)", "Standing")] + [
        (
            _rank(standing),
            standing.candidate,
            spread(standing.score) if standing.score else "none",
            remark(study, standing),
        )
        for standing in ranking.standings
    ]


def conclusion(ranking: Ranking) -> tuple[str, str]:
    """A headline, and what it rests on."""
    if ranking.winner:
        return (
            f"Winner: {ranking.winner}",
            "It clears every threshold. Each other candidate is out, or behind by more than the spread.",
        )
    if not ranking.contenders:
        return "No winner", "No candidate clears every threshold."
    if unranked := [name for name in ranking.contenders if not ranking.standing(name).rank]:
        return "No winner", f"The measurements of {listed(unranked)} are missing or undecided."
    return "No winner: a tie", f"{listed(ranking.contenders)} lie within the measured spread of the leader."


def cheapest(study: Study, ranking: Ranking) -> str:
    if not study.costs:
        return ""
    cap, currency = study.costs.cap, study.costs.currency
    clears = "clears every threshold" + (f" within the cap of {cap.amount:,.2f} {currency}" if cap else "")
    if not ranking.cheapest:
        return f"No candidate {clears}."
    first, *others = map(ranking.standing, ranking.cheapest)
    if not others and first.verdict == Verdict.PASS and first.cost and first.cost.total is not None:
        price = f"{first.cost.total:,.2f} {currency}"
        return f"The cheapest candidate that {clears} is {first.candidate}, at {price}."
    return (
        f"The cheapest candidate that {clears} is not settled: it could be {' or '.join(ranking.cheapest)}."
    )
