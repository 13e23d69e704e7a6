"""The `inference` kind: a model's quality, latency and throughput, from one timed run."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Annotated, Any

from pydantic import Field, field_validator, model_validator

from validation.model.base import Model, Text
from validation.model.protocol import Check, Freeze, Kind, Request
from validation.model.workload import STACK_FACTS, AtLeast, AtMost, ModelTest, Positive
from validation.pq.judging import FULL_WINDOW_S, judge, percent
from validation.stats.limits import exactly

BUILTIN_SAMPLES = 128


class Limits(Model):
    accuracy: AtLeast | None = None
    output_error: AtMost | None = None
    latency_ms: dict[str, AtMost] = Field(default_factory=dict)  # by percentile: p50, p99, p99.9
    throughput_per_s: AtLeast | None = None

    @field_validator("accuracy")
    @classmethod
    def _a_share(cls, limit: AtLeast | None) -> AtLeast | None:
        if limit and limit.at_least >= 1:
            raise ValueError("no sample can show an accuracy of 1 or more. Write a share, such as 0.95.")
        return limit

    @field_validator("latency_ms")
    @classmethod
    def _percentiles(cls, limits: dict[str, AtMost]) -> dict[str, AtMost]:
        for name in limits:
            if not re.fullmatch(r"p[1-9]\d?(\.\d{1,4})?", name):
                raise ValueError(f"'{name}' is not a percentile. Write p50, p99 or p99.9.")
        return limits

    @model_validator(mode="after")
    def _tied_to_quality(self) -> "Limits":
        if not self.accuracy and not self.output_error:
            raise ValueError("speed is no evidence without quality. Add `accuracy` or `output_error`.")
        return self


class Inference(ModelTest):
    labels: Text | None = None
    reference: Text | None = None
    batch_size: Annotated[int, Field(ge=1)] = 32
    warmup_s: Annotated[float, Field(ge=0)] = 5
    window_s: Positive = FULL_WINDOW_S
    min_queries: Annotated[int, Field(ge=1)] = 1  # the latency window goes on until it has this many
    confidence: Annotated[float, Field(ge=0.8, lt=1)] = 0.95
    limits: Limits

    def _request(self, freeze: Freeze) -> Request:
        roles = {"labels": self.labels} if self.limits.accuracy else {}
        roles |= {"reference": self.reference} if self.limits.output_error else {}
        args, inputs = self.workload(freeze, BUILTIN_SAMPLES, **roles)
        if self.model.builtin:
            args["data"]["reference"] = _reference(self.model.builtin)
        args |= self.model_dump(include={"batch_size", "warmup_s", "window_s"})
        args["min_queries"] = self.min_queries if self.limits.latency_ms else None
        timeout_s = self.timeout_s or 600 + 2 * (self.warmup_s + self.window_s)
        return Request(
            op="performance.inference:measure", args=args, inputs=inputs, timeout_s=timeout_s, fresh=True
        )

    def checks(self, freeze: Freeze) -> Iterator[Check]:
        request, limits = self._request(freeze), self.limits
        sure = f"with {percent(self.confidence)} confidence"
        window = f"{exactly(self.window_s)} s window"
        if self.window_s < FULL_WINDOW_S:
            window = f"short {window}"

        def check(name: str, title: str, expected: str, **criterion: Any) -> Check:
            shared = {"metric": name, "confidence": self.confidence, "window_s": self.window_s}
            title = f"{self.title}: {title}" if self.title else title.capitalize()
            return Check(shared | criterion, expected, request, name, title)

        if limits.accuracy:
            limit = limits.accuracy.at_least
            yield check("accuracy", "accuracy", f"Accuracy at least {exactly(limit)}, {sure}", limit=limit)
        if limits.output_error:
            limit = limits.output_error.at_most
            expected = f"Every output within a relative error of {exactly(limit)} of the reference"
            yield check("output-error", "output error", expected, limit=limit)
        for name, bound in limits.latency_ms.items():
            yield check(
                f"latency-{name}",
                f"{name} latency",
                f"{name} latency at most {exactly(bound.at_most)} ms, {sure}; {window}",
                metric="latency",
                quantile=float(Decimal(name[1:]) / 100),
                limit=bound.at_most,
            )
        if limits.throughput_per_s:
            limit = limits.throughput_per_s.at_least
            expected = (
                f"At least {exactly(limit)} samples/s in batches of {self.batch_size}, {sure}; {window}"
            )
            yield check("throughput", "throughput", expected, limit=limit)


def _reference(model: str) -> str:
    """Computed here, when the protocol is frozen, and never by the stack under test."""
    from validation.agent.models import data, recipes

    return data.pack(recipes.forward(model, recipes.inputs(model, BUILTIN_SAMPLES))["head"])


def draft_test(entry: str, data: str) -> dict[str, Any]:
    """A test of a user's classifier, with limits for the user to edit."""
    return {
        "title": "The production model",
        "model": {"entry": entry},
        "data": data,
        "batch_size": 32,
        "warmup_s": 5,
        "window_s": FULL_WINDOW_S,
        "min_queries": 299,
        "limits": {
            "accuracy": {"at_least": 0.9},
            "latency_ms": {"p50": {"at_most": 100}, "p99": {"at_most": 500}},
            "throughput_per_s": {"at_least": 10},
        },
    }


KIND = Kind(
    name="inference",
    schema=Inference,
    judge=judge,
    method=(
        "A fresh process loads the model and warms it up; warm-up is discarded. Latency is timed one sample "
        "at a time and throughput in batches, each call from host memory to host memory with the device "
        "synchronised. Every timed output is scored, between calls and off the clock; a sample counts once, "
        "by its worst answer, and an output that is not finite fails. Accuracy has an Agresti-Coull interval "
        "and assumes independent samples. A percentile is bounded on each side by an order statistic. "
        "Throughput has a t interval over up to 20 groups of consecutive batches. Timing intervals describe "
        "this one run, not the spread between runs. A case passes or fails only if its whole interval does. "
        f"A window under {FULL_WINDOW_S} s is called short, and is no evidence of sustained performance."
    ),
    depends_on=STACK_FACTS,
)
