"""What a study can weigh or limit: PQ's metrics for each workload, and a few of the whole mix."""

import re
from dataclasses import dataclass

from validation.pq.metrics import METRICS, SCOPES, sentence, title_of
from validation.schema.errors import suggest

ALL = "*"  # in place of a workload: every one, or the whole mix
POWER, EFFICIENCY, TOTAL_COST, UNIT_COST = "power_w", "work_per_joule", "total_cost", "unit_cost"
CAN_BE_ZERO = ("output_error", "error_rate", "other_processes")


@dataclass(frozen=True)
class MetricDescription:
    title: str
    unit: str  # {} stands for the currency
    higher_is_better: bool


OVERALL = {
    EFFICIENCY: MetricDescription("Summed performance over summed power", "per J", True),
    TOTAL_COST: MetricDescription("Cost of ownership", "{}", False),
    UNIT_COST: MetricDescription("Cost per million units of work", "{}", False),
}
_OF_STUDIES = OVERALL | {POWER: MetricDescription("Mean power", "W", False)}
# A user's own score has no fixed direction, and PQ's costs have each protocol's own prices and currency.
_OF_PQ = {name: each for name, each in METRICS.items() if name not in ("score", POWER) and "cost" not in name}


def split(name: str) -> tuple[str, str | None]:
    """`latency_ms.p99.9` is the metric latency_ms at p99.9."""
    metric, _, key = name.partition(".")
    return metric, key or None


def meaning(name: str) -> MetricDescription:
    """Raises ValueError, with a remedy, for an unknown name."""
    if name in _OF_STUDIES:
        return _OF_STUDIES[name]
    metric, key = split(name)
    if metric not in _OF_PQ:
        known = [*_OF_PQ, *_OF_STUDIES]
        remedy = suggest(name, known) or f"Use one of: {', '.join(known)}."
        raise ValueError(f"'{name}' is no metric. {remedy}")
    defined = _OF_PQ[metric]
    pattern, example = {
        "percentile": (r"p[1-9]\d?(\.\d{1,4})?", ".p99"),
        "scope": ("|".join(SCOPES), ".gpu"),
        None: ("", ""),
    }[defined.keys]
    if not re.fullmatch(pattern, key or ""):
        raise ValueError(f"'{name}' is no metric. Write it like {metric}{example}.")
    return MetricDescription(sentence(title_of(metric, key)), defined.unit, defined.higher_is_better)
