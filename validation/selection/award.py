"""What scoring a study gives. This is a stored format; `why` and `label` are wording, the rest is checked."""

import math
from datetime import date
from decimal import Decimal
from typing import Literal

from pydantic import Field

from validation.schema.base import Digest, Model
from validation.schema.results import Verdict
from validation.stats.intervals import Interval


class MetricReading(Model):
    value: float
    low: float
    high: float | None  # None: unbounded

    @classmethod
    def of(cls, value: float, low: float, high: float) -> "MetricReading":
        return cls(value=value, low=min(low, value), high=max(high, value) if math.isfinite(high) else None)

    @property
    def top(self) -> float:
        return math.inf if self.high is None else self.high

    @property
    def interval(self) -> Interval:
        return Interval(self.value, self.low, self.top)


class Attempt(Model):
    """One formal run of a candidate's test, whatever became of it."""

    candidate: str
    workload: str
    run: Digest
    label: str
    started: str
    by: str
    verdict: Verdict | None = None  # on the protocol's own limits. None: the run does not count
    why: str = ""
    stack: str = ""
    origin: str = "measured"
    readings: dict[str, MetricReading] = Field(default_factory=dict)
    repeats: dict[str, tuple[float, ...]] = Field(default_factory=dict)
    sources: dict[str, str] = Field(default_factory=dict)  # the sensor behind a metric


class ThresholdResult(Model):
    metric: str | None  # None: the protocol's own limits
    workload: str
    limit: float | None = None
    verdict: Verdict
    why: str = ""


class BreakEven(Model):
    name: str
    total: Decimal  # of renting, over the same life and hours
    day: date | None  # None: not within the life
    hours_per_day: Decimal | None  # at which both cost the same. None: at no use from 0 to 24
    owning_wins: Literal["above", "below", "always", "never"]


class CostOfOwnership(Model):
    lines: dict[str, Decimal]  # present values
    total: Decimal | None  # None: electricity is priced, and power was not measured
    low: Decimal
    high: Decimal | None
    cloud: tuple[BreakEven, ...] = ()


class CandidateScore(Model):
    candidate: str
    verdict: Verdict  # on all its thresholds
    thresholds: tuple[ThresholdResult, ...]
    readings: dict[str, dict[str, MetricReading]]  # by workload, and under "*" those of the whole mix
    parts: dict[str, MetricReading]  # each weighted metric's normalised score
    score: MetricReading | None  # None: it is out, or a weighted measurement is missing
    cost: CostOfOwnership | None
    rank: int | None = None  # among those that clear every threshold
    tied_with: tuple[str, ...] = ()


class WeightShift(Model):
    """The nearest weight at which another candidate draws level with the leader."""

    metric: str
    weight: float
    rival: str


class Ranking(Model):
    """Under one approved version of the study."""

    study: Digest
    label: str
    outcome: Verdict  # pass: a winner. fail: no candidate clears the thresholds
    winner: str | None
    contenders: tuple[str, ...]  # those that the measurements do not exclude as the winner
    cheapest: tuple[str, ...]  # likewise, as the cheapest that clears every threshold
    standings: tuple[CandidateScore, ...]
    shifts: tuple[WeightShift, ...]
    attempts: tuple[Attempt, ...]

    def standing(self, name: str) -> CandidateScore:
        return next(standing for standing in self.standings if standing.candidate == name)


class Award(Model):
    method: Literal[1] = 1
    rankings: tuple[Ranking, ...]  # oldest first; the last decides
