"""What a study can weigh or limit: PQ's metrics for each workload, and a few of the whole mix."""

import re
from dataclasses import dataclass

from validation.pq.metrics import METRICS, SCOPES, sentence, title_of
from validation.schema.errors import suggest

ALL = "*"  # in place of a workload: every one, or the whole mix
POWER, EFFICIENCY, TOTAL_COST, UNIT_COST = "power_w", "work_per_joule", "total_cost", "unit_cost"
CAN_BE_ZERO = ("output_error", "error_rate", "other_processes")


@dataclass(frozen=True)
class Meaning:
    title: str
    unit: str  # {} stands for the currency
    higher_is_better: bool


OVERALL = {
    EFFICIENCY: Meaning("Summed performance over summed power", "per J", True),
    TOTAL_COST: Meaning("Cost of ownership", "{}", False),
    UNIT_COST: Meaning("Cost per million units of work", "{}", False),
}
_OWN = OVERALL | {POWER: Meaning("Mean power", "W", False)}
# A user's own score has no fixed direction, and PQ's costs have each protocol's own prices and currency.
_OF_PQ = {n: metric for n, metric in METRICS.items() if n not in ("score", POWER) and "cost" not in n}


def split(name: str) -> tuple[str, str | None]:
    """`latency_ms.p99.9` is the metric latency_ms at p99.9."""
    metric, _, key = name.partition(".")
    return metric, key or None


def meaning(name: str) -> Meaning:
    """Raises ValueError, with a remedy, for an unknown name."""
    if name in _OWN:
        return _OWN[name]
    metric, key = split(name)
    if metric not in _OF_PQ:
        known = [*_OF_PQ, *_OWN]
        raise ValueError(f"'{name}' is no metric. {suggest(name, known) or 'Use: ' + ', '.join(known) + '.'}")
    found = _OF_PQ[metric]
    pattern, example = {
        "percentile": (r"p[1-9]\d?(\.\d{1,4})?", ".p99"),
        "scope": ("|".join(SCOPES), ".gpu"),
        None: ("", ""),
    }[found.keys]
    if not re.fullmatch(pattern, key or ""):
        raise ValueError(f"'{name}' is no metric. Write it like {metric}{example}.")
    return Meaning(sentence(title_of(metric, key)), found.unit, found.higher_is_better)
