"""A protocol's limits: absolute, around a reference, and against the baselines."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Annotated, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from validation.pq.metrics import METRICS, QUALITY, percent
from validation.schema.base import Model
from validation.stats.limits import exactly

QUALITY_TOLERANCE = 0.01
BASELINES = ("previous", "launch")
Scope = Literal["gpu", "cpu", "system"]
Share = Annotated[float, Field(gt=0, lt=1)]


class Limit(Model):
    at_least: float | None = None
    at_most: float | None = None
    reference: Annotated[float, Field(gt=0)] | None = None
    lower: Annotated[float, Field(gt=-1, le=0)] | None = None  # -0.05: 5% below the reference
    upper: Annotated[float, Field(ge=0)] | None = None
    previous: Share | None = None  # by how much it may be worse than that baseline
    launch: Share | None = None

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if self.reference is None and (self.lower, self.upper) != (None, None):
            raise ValueError("`lower` and `upper` are shares of a `reference`. Add it.")
        if self.reference is not None and (self.at_least, self.at_most) != (None, None):
            raise ValueError("give `reference`, or `at_least` and `at_most`, and not both.")
        if self.at_least is not None and self.at_most is not None and self.at_least > self.at_most:
            raise ValueError("`at_least` is above `at_most`. Swap them.")
        return self

    def _around(self, share: float | None) -> float | None:
        return None if share is None else float(Decimal(repr(self.reference)) * (1 + Decimal(repr(share))))

    @property
    def low(self) -> float | None:
        return self.at_least if self.reference is None else self._around(self.lower)

    @property
    def high(self) -> float | None:
        return self.at_most if self.reference is None else self._around(self.upper)

    @property
    def baselines(self) -> dict[str, float]:
        return self.model_dump(include=set(BASELINES), exclude_none=True)

    def words(self, unit: str) -> str:
        sides = (("at least", self.low), ("at most", self.high))
        said = " and ".join(f"{side} {exactly(bound)}" for side, bound in sides if bound is not None) + unit
        if self.reference is not None:
            shares = (("less", self.lower), ("plus", self.upper))
            around = " or ".join(
                f"{side} {percent(abs(share))}" for side, share in shares if share is not None
            )
            said += f" (the reference of {exactly(self.reference)}, {around})"
        for name, share in self.baselines.items():
            said += f", at most {percent(share)} worse than any {name} baseline"
        return said


def _checked(metric: str, limit: Limit) -> Limit:
    known = METRICS[metric]
    if metric in QUALITY and metric != "score" and limit.reference is not None and limit.lower is None:
        limit = limit.model_copy(update={"lower": -QUALITY_TOLERANCE} if known.higher_is_better else {})
    good, bad = (limit.low, "at_least") if known.higher_is_better else (limit.high, "at_most")
    if metric == "score":  # a loss is better when lower
        good = limit.high if limit.low is None else limit.low
    if good is None:
        side = "lower" if known.higher_is_better else "upper"
        why = " A first run has no baseline to be compared with." if limit.baselines else ""
        raise ValueError(f"this limit needs `{bad}`, or `reference` and `{side}`.{why} Add it.")
    if metric != "score" and (good < 0 or (good == 0 and known.higher_is_better)):
        raise ValueError(f"`{bad}: {exactly(good)}` tests nothing. Write a number above 0.")
    counted = metric == "accuracy" and limit.reference is None
    if known.share and (good > 1 or (good == 1 and (counted or not known.higher_is_better))):
        raise ValueError("no run can test this limit. Write a share, such as 0.95.")
    return limit


class PerformanceLimits(Model):
    accuracy: Limit | None = None
    agreement: Limit | None = None
    output_error: Limit | None = None
    rouge_l: Limit | None = None
    score: Limit | None = None
    latency_ms: dict[str, Limit] = Field(default_factory=dict)  # by percentile: p50, p99, p99.9
    first_token_ms: dict[str, Limit] = Field(default_factory=dict)
    per_token_ms: dict[str, Limit] = Field(default_factory=dict)
    step_ms: dict[str, Limit] = Field(default_factory=dict)
    throughput_per_s: Limit | None = None
    tokens_per_s: Limit | None = None
    max_rate_per_s: Limit | None = None
    time_to_quality_s: Limit | None = None
    error_rate: Limit | None = None
    sustained: Limit | None = None
    host_memory_mib: Limit | None = None
    device_memory_mib: Limit | None = None
    other_processes: Limit | None = None
    accelerator_share: Limit | None = None
    energy_j_per_sample: dict[Scope, Limit] = Field(default_factory=dict)
    energy_j_per_token: dict[Scope, Limit] = Field(default_factory=dict)
    power_w: dict[Scope, Limit] = Field(default_factory=dict)
    cost_per_run: Limit | None = None
    cost_per_million_samples: Limit | None = None
    cost_per_million_tokens: Limit | None = None

    @field_validator("*", mode="before")
    @classmethod
    def _keyed(cls, given: object, info: ValidationInfo) -> object:
        keys = METRICS[str(info.field_name)].keys
        for key in given if keys and isinstance(given, dict) else ():
            if keys == "percentile" and not re.fullmatch(r"p[1-9]\d?(\.\d{1,4})?", key):
                raise ValueError(f"'{key}' is not a percentile. Write p50, p99 or p99.9, and its limit.")
            if keys == "scope" and key not in ("gpu", "cpu", "system"):
                raise ValueError(
                    f"'{key}' is not what a meter covers. Write gpu, cpu or system, and its limit."
                )
        return given

    @field_validator("*")
    @classmethod
    def _sensible(cls, given: object, info: ValidationInfo) -> object:
        metric = str(info.field_name)
        if isinstance(given, dict):
            return {key: _checked(metric, limit) for key, limit in given.items()}
        return _checked(metric, given) if isinstance(given, Limit) else given

    def each(self) -> Iterator[tuple[str, str | None, Limit]]:
        """Metric, percentile or meter, and limit. Quality comes first."""
        for metric in METRICS:
            given = getattr(self, metric)
            keyed = given if isinstance(given, dict) else {None: given}
            yield from ((metric, key, limit) for key, limit in keyed.items() if limit)
