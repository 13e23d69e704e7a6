"""Figures as a report prints them."""

import math
from collections.abc import Iterable
from decimal import Decimal

from validation.stats.intervals import Interval
from validation.stats.limits import exactly, shown

METHODS = {"agresti-coull": "Agresti-Coull", "wilson": "Wilson", "clopper-pearson": "Clopper-Pearson"}
FLIPS = "A sample's flip rate is the share of runs that differ from its most common prediction."
LOSS = (
    "The loss of accuracy in each class is judged against its margin: on the same samples with Tango's score "
    "interval, with McNemar's exact test beside it, and on different samples with Newcombe's interval."
)
UNKNOWN = "unknown"
PERCENT, POINTS, PLAIN = "%", " points", ""


def listed(items: Iterable[object], most: int = 10, between: str = ", ") -> str:
    names = [str(item) for item in items]
    return between.join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('s') else 's'}"


def _scaled(text: str, unit: str) -> str:
    return f"{(Decimal(text.replace(',', '')) * 100).normalize():,f}" if unit else text


def number(value: float, unit: str = PLAIN, limit: float | None = None) -> str:
    """Without its unit, and never rounded across the limit."""
    if not math.isfinite(value):
        return "−∞" if value < 0 else "∞"
    if abs(value) < 1e-13:
        value = 0.0
    edge = math.copysign(1, value) if limit is None or (unit and abs(value) > 0.9995 > limit) else limit
    return _scaled(shown(value + 0.0, edge), unit).replace("-", "−")


def limit(value: float, unit: str = PERCENT) -> str:
    return _scaled(exactly(value), unit) + unit


def span(interval: Interval, unit: str = PERCENT, against: float | None = None) -> str:
    return f"{number(interval.low, unit, against)} to {number(interval.high, unit, against)}{unit}"


def figure(interval: Interval, unit: str = PERCENT, against: float | None = None) -> str:
    """Such as '2.5% (1.1 to 5.3)'."""
    bounds = span(interval, unit, against).removesuffix(unit)
    return f"{number(interval.estimate, unit, against)}{unit} ({bounds})"


def p_value(value: float | None) -> str:
    return "undefined" if value is None else "< 0.0001" if value < 1e-4 else shown(value, 0.05, 2)
