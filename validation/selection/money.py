"""Amounts as a study states them, and the prices that a cost of ownership rests on."""

import math
import re
from datetime import date
from decimal import Decimal
from fractions import Fraction
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from validation.schema.base import Model, Text

Item = Literal["hardware", "support", "integration", "validation", "revalidation", "licences", "staff"]


def _share(given: Any) -> Any:
    match = re.fullmatch(r"(\d+(\.\d+)?) ?%", given) if isinstance(given, str) else None
    return Decimal(match[1]) / 100 if match else given


def _code(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z]{3}", text):
        raise ValueError(f"'{text}' is not a currency's code. Write one such as EUR or USD.")
    return text.upper()


def _day(given: Any) -> Any:
    if isinstance(given, str) and not re.fullmatch(r"2\d{3}-\d\d-\d\d", given):
        raise ValueError(f"'{given}' is not a date, or can be read in two ways. Write it like 2027-03-31.")
    return given


Share = Annotated[Decimal, Field(ge=0, le=1), BeforeValidator(_share)]
Currency = Annotated[str, AfterValidator(_code)]


class Money(Model):
    amount: Annotated[Decimal, Field(ge=0, lt=10**12)]
    currency: Currency | None = None  # None: the study's

    @model_validator(mode="before")
    @classmethod
    def _as_written(cls, given: Any) -> Any:
        if isinstance(given, dict):
            return given
        match = re.fullmatch(
            r"([A-Za-z]{3})?(\d+(?:\.\d+)?)([A-Za-z]{3})?", re.sub(r"[\s'’]", "", str(given))
        )
        if not match or (match[1] and match[3]):
            raise ValueError(f"'{given or ''}' is not an amount. Write it like 12500.50, or 12500.50 EUR.")
        return {"amount": match[2], "currency": match[1] or match[3]}

    @property
    def exact(self) -> Fraction:
        return Fraction(self.amount)


def _in_cents(money: Money) -> Money:
    if len(f"{money.amount:f}".partition(".")[2]) > 2:
        raise ValueError(
            f"{money.amount} can be read in two ways. Write it like 12500.50, with no thousands mark."
        )
    return money


WholeCents = Annotated[Money, AfterValidator(_in_cents)]


class CloudOffer(Model):
    """The price of renting what does the same work in an hour."""

    name: Text
    per_hour: Money
    reserved: bool = False  # paid for every hour, used or not
    upfront: WholeCents = Money(amount=Decimal(0))


class CandidatePrices(Model):
    """One candidate's."""

    once: dict[Item, WholeCents] = Field(default_factory=dict)
    per_year: dict[Item, WholeCents] = Field(default_factory=dict)
    cloud: tuple[CloudOffer, ...] = ()


class Electricity(Model):
    per_kwh: Money
    pue: Annotated[Decimal, Field(ge=1, le=10)]  # the site's power over the equipment's: 1.4 adds 40% cooling


class CostTerms(Model):
    """What holds for every candidate."""

    currency: Currency
    start: Annotated[date, BeforeValidator(_day)]
    years: Annotated[int, Field(ge=1, le=50)]
    hours_per_day: Annotated[Decimal, Field(gt=0, le=24)]
    discount_rate: Share = Decimal(0)
    electricity: Electricity | None = None
    cap: WholeCents | None = None  # on the total cost of ownership


def rounded(value: Fraction, places: int = 2) -> Decimal:
    """Half up, as finance and spreadsheets round."""
    return Decimal(f"{math.floor(value * 10**places + Fraction(1, 2))}E-{places}")
