"""Cost of ownership and break-even, in exact fractions until a line is rounded to the cent."""

import math
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Literal

from validation.selection.award import BreakEven, MetricReading, Ownership
from validation.selection.money import CandidatePrices, Cloud, Terms, rounded

DAYS = 365


def factors(terms: Terms) -> list[Fraction]:
    """What 1 paid in each year is worth at the start."""
    return [1 / (1 + Fraction(terms.discount_rate)) ** year for year in range(1, terms.years + 1)]


def hours_per_year(terms: Terms) -> Fraction:
    return Fraction(terms.hours_per_day) * DAYS


def _per_hour(terms: Terms, watts: float) -> dict[str, Fraction]:
    if not terms.electricity:
        return {}
    power = Fraction(repr(watts)) / 1000 * terms.electricity.per_kwh.exact
    return {"power": power, "cooling": power * (Fraction(terms.electricity.pue) - 1)}


def _lines(terms: Terms, prices: CandidatePrices, watts: float | None) -> dict[str, Decimal]:
    annuity = sum(factors(terms))
    worth: dict[str, Fraction] = {item: money.exact for item, money in sorted(prices.once.items())}
    for item, money in sorted(prices.per_year.items()):
        worth[item] = worth.get(item, 0) + money.exact * annuity
    for name, price in _per_hour(terms, watts).items() if watts is not None else ():
        worth[name] = price * hours_per_year(terms) * annuity
    return {name: rounded(value) for name, value in worth.items()}


def ownership(terms: Terms, prices: CandidatePrices, power: MetricReading | None) -> Ownership:
    def total(watts: float | None) -> Decimal:
        return sum(_lines(terms, prices, watts).values(), Decimal(0))

    if terms.electricity and power is None:
        return Ownership(lines=_lines(terms, prices, None), total=None, low=total(None), high=None)
    power = power if power and terms.electricity else MetricReading.of(0, 0, 0)
    running = sum(_per_hour(terms, power.value).values(), Fraction(0))
    return Ownership(
        lines=_lines(terms, prices, power.value),
        total=total(power.value),
        low=total(power.low),
        high=None if power.high is None else total(power.high),
        cloud=tuple(_break_even(terms, prices, running, offer) for offer in prices.cloud),
    )


def _break_even(terms: Terms, prices: CandidatePrices, running: Fraction, offer: Cloud) -> BreakEven:
    annuity, hours = sum(factors(terms)), Fraction(terms.hours_per_day)
    standing, metered = (offer.per_hour.exact * 24, 0) if offer.reserved else (0, offer.per_hour.exact)
    # What owning costs more than renting: at the start, each year, and each year for an hour a day.
    outlay = sum(money.exact for money in prices.once.values()) - offer.upfront.exact
    yearly = sum((money.exact for money in prices.per_year.values()), Fraction(0)) - standing * DAYS
    hourly = (running - metered) * DAYS
    idle, slope = outlay + yearly * annuity, hourly * annuity
    level = -idle / slope if slope and 0 < -idle / slope < 24 else None
    wins: Literal["above", "below", "always", "never"] = "always" if idle + slope * 12 <= 0 else "never"
    if level is not None:
        wins = "above" if slope < 0 else "below"
    return BreakEven(
        name=offer.name,
        total=rounded(offer.upfront.exact + (standing + metered * hours) * DAYS * annuity),
        day=_paid_back(terms, outlay, -yearly - hourly * hours) if idle + slope * hours <= 0 else None,
        hours_per_day=None if level is None else rounded(level),
        owning_wins=wins,
    )


def _paid_back(terms: Terms, outlay: Fraction, saving: Fraction) -> date:
    """A year's saving accrues evenly over its days."""
    years = Fraction(0)
    for factor in factors(terms):
        if outlay > 0:
            years += min(outlay / (saving * factor), Fraction(1))
            outlay -= saving * factor
    return terms.start + timedelta(days=math.ceil(years * DAYS))
