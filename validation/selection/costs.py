"""Cost of ownership and break-even, in exact fractions until a line is rounded to the cent."""

import math
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Literal

from validation.selection.award import BreakEven, CostOfOwnership, MetricReading
from validation.selection.money import CandidatePrices, CloudOffer, CostTerms, rounded

DAYS = 365


def _discount_factors(terms: CostTerms) -> list[Fraction]:
    """What 1 paid in each year is worth at the start."""
    return [1 / (1 + Fraction(terms.discount_rate)) ** year for year in range(1, terms.years + 1)]


def hours_per_year(terms: CostTerms) -> Fraction:
    return Fraction(terms.hours_per_day) * DAYS


def _per_hour(terms: CostTerms, watts: float) -> dict[str, Fraction]:
    if not terms.electricity:
        return {}
    power = Fraction(repr(watts)) / 1000 * terms.electricity.per_kwh.exact
    return {"power": power, "cooling": power * (Fraction(terms.electricity.pue) - 1)}


def _lines(terms: CostTerms, prices: CandidatePrices, watts: float | None) -> dict[str, Decimal]:
    annuity = sum(_discount_factors(terms))
    worth: dict[str, Fraction] = {item: money.exact for item, money in sorted(prices.once.items())}
    for item, money in sorted(prices.per_year.items()):
        worth[item] = worth.get(item, 0) + money.exact * annuity
    if watts is not None:
        for name, price in _per_hour(terms, watts).items():
            worth[name] = price * hours_per_year(terms) * annuity
    return {name: rounded(value) for name, value in worth.items()}


def ownership(terms: CostTerms, prices: CandidatePrices, power: MetricReading | None) -> CostOfOwnership:
    def total(watts: float | None) -> Decimal:
        return sum(_lines(terms, prices, watts).values(), Decimal(0))

    if terms.electricity and power is None:
        return CostOfOwnership(lines=_lines(terms, prices, None), total=None, low=total(None), high=None)
    if power is None or not terms.electricity:
        power = MetricReading.of(0, 0, 0)
    running = sum(_per_hour(terms, power.value).values(), Fraction(0))
    return CostOfOwnership(
        lines=_lines(terms, prices, power.value),
        total=total(power.value),
        low=total(power.low),
        high=None if power.high is None else total(power.high),
        cloud=tuple(_break_even(terms, prices, running, offer) for offer in prices.cloud),
    )


def _break_even(terms: CostTerms, prices: CandidatePrices, running: Fraction, offer: CloudOffer) -> BreakEven:
    """`running` is what an hour of use costs the owner."""
    annuity, hours = sum(_discount_factors(terms)), Fraction(terms.hours_per_day)
    rent_per_day = offer.per_hour.exact * 24 if offer.reserved else 0
    rent_per_hour = 0 if offer.reserved else offer.per_hour.exact
    # What owning costs more than renting: at the start, each year, and each year for an hour a day.
    outlay = sum(money.exact for money in prices.once.values()) - offer.upfront.exact
    yearly = sum((money.exact for money in prices.per_year.values()), Fraction(0)) - rent_per_day * DAYS
    hourly = (running - rent_per_hour) * DAYS
    # Over the life, that is a straight line in the hours of use a day.
    unused, slope = outlay + yearly * annuity, hourly * annuity
    level = None
    wins: Literal["above", "below", "always", "never"]
    if slope and 0 < -unused / slope < 24:
        level, wins = rounded(-unused / slope), "above" if slope < 0 else "below"
    else:  # it keeps its sign from 0 to 24 hours
        wins = "always" if unused + slope * 12 <= 0 else "never"
    pays_back = unused + slope * hours <= 0
    return BreakEven(
        name=offer.name,
        total=rounded(offer.upfront.exact + (rent_per_day + rent_per_hour * hours) * DAYS * annuity),
        day=_paid_back(terms, outlay, -yearly - hourly * hours) if pays_back else None,
        hours_per_day=level,
        owning_wins=wins,
    )


def _paid_back(terms: CostTerms, outlay: Fraction, saving: Fraction) -> date:
    """A year's saving accrues evenly over its days."""
    years = Fraction(0)
    for factor in _discount_factors(terms):
        if outlay > 0:
            years += min(outlay / (saving * factor), Fraction(1))
            outlay -= saving * factor
    return terms.start + timedelta(days=math.ceil(years * DAYS))
