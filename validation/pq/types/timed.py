"""What every timed test says, and how that becomes one measurement with a case for each limit."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

from pydantic import Field

from validation.pq.limits import QUALITY_TOLERANCE, Limit, PerformanceLimits
from validation.pq.metrics import (
    FULL_WINDOW_S,
    METRICS,
    QUALITY,
    case_name,
    percent,
    quantile_of,
    sentence,
    title_of,
    unit_of,
)
from validation.pq.types.site import Meter, Prices
from validation.schema.base import Text
from validation.schema.inputs import Freeze
from validation.schema.protocol import CaseDraft, Request, Test, TestType
from validation.schema.workload import STACK_FACTS, Positive
from validation.stats.intervals import samples_to_bound
from validation.stats.limits import exactly

Data = dict[str, Any]
Count = Annotated[int, Field(ge=1, le=100_000_000)]
LOADING_S = 3600  # what a test may take beyond its windows


@dataclass(frozen=True)
class Measurement:
    op: str
    args: Data
    inputs: tuple[str, ...]
    per_device: bool = True


class TimedTest(Test):
    METRICS: ClassVar[frozenset[str]]
    DEFAULT_QUALITY: ClassVar[str | None] = None

    warmup_s: Annotated[float, Field(ge=0)] = 5
    window_s: Positive = FULL_WINDOW_S
    repeats: Annotated[int, Field(ge=1, le=100)] = 3
    min_queries: Count | None = None  # by default, as many as the limits' percentiles need
    confidence: Annotated[float, Field(ge=0.8, lt=1)] = 0.95
    sustained_window_s: Positive | None = None  # by default a sixth of the window
    timeout_s: Positive | None = None
    meter: Meter | None = None
    powercap: Text | None = None  # where a container sees the host's RAPL counters
    prices: Prices | None = None
    limits: PerformanceLimits

    def measurement(self, freeze: Freeze) -> Measurement:
        raise NotImplementedError

    def load(self, freeze: Freeze) -> tuple[Data, tuple[str, ...]]:
        """The plan's `scenarios` and `query_timeout_s`, and the inputs that they read."""
        raise NotImplementedError

    def load_words(self, metric: str) -> str:
        raise NotImplementedError

    def rules(self) -> Data:
        """What every case's judge needs to know of the test."""
        allowed = self.limits.error_rate
        return {
            **self.model_dump(include={"confidence", "window_s", "repeats", "sustained_window_s", "prices"}),
            "tail_confidence": self.confidence,
            "error_rate": allowed.high if allowed else 0,
            "targets": [self._criterion(*stated) for stated in self.stated() if stated[0] in QUALITY],
            "tails": [self._criterion(*stated) for stated in self.tails()],
        }

    def default_quality(self) -> str | None:
        return self.DEFAULT_QUALITY

    def stated(self) -> list[tuple[str, str | None, Limit]]:
        """The limits, with the default for quality where they have none."""
        stated = list(self.limits.each())
        if any(metric in QUALITY for metric, _, _ in stated):
            return stated
        if (usual := self.default_quality()) is None:
            known = " or ".join(f"`{name}`" for name in QUALITY if name in self.METRICS)
            raise ValueError(f"speed is no evidence without quality. Add {known} to `limits`.")
        higher = METRICS[usual].higher_is_better
        default = Limit(at_least=1 - QUALITY_TOLERANCE) if higher else Limit(at_most=QUALITY_TOLERANCE)
        return [(usual, None, default), *stated]

    def method_details(self) -> list[str]:
        metrics = {metric for metric, _, _ in self.stated()}
        applies = {
            _PERCENTILE: bool(self.tails()),
            _THROUGHPUT: any(m.endswith("_per_s") or m.startswith(("cost_", "sustained")) for m in metrics),
            _ACCURACY: "accuracy" in metrics,
            _ENERGY: bool(self.meter or self.powercap) or any(METRICS[m].keys == "scope" for m in metrics),
            _SHORT: self.window_s < FULL_WINDOW_S,
        }
        return [text for text, used in applies.items() if used]

    def quality(self) -> list[str]:
        return [metric for metric, _, _ in self.stated() if metric in QUALITY]

    def tails(self) -> list[tuple[str, str, Limit]]:
        """The limits on percentiles, highest first."""
        percentiles = [
            (m, str(key), limit) for m, key, limit in self.stated() if METRICS[m].keys == "percentile"
        ]
        return sorted(percentiles, key=lambda tail: -quantile_of(tail[1]))

    def _criterion(self, metric: str, key: str | None, limit: Limit) -> Data:
        # A reference's accuracy was counted on these same samples, so the two counts are compared.
        exact = METRICS[metric].exact or (metric == "accuracy" and limit.reference is not None)
        exact |= metric == "error_rate" and limit.high == 0
        return {"metric": metric, "key": key, "low": limit.low, "high": limit.high, "exact": exact}

    def _refuse_senseless(self) -> None:
        for metric, key, _ in self.stated():
            if metric not in self.METRICS:
                known = ", ".join(name for name in METRICS if name in self.METRICS)
                raise ValueError(f"this test does not measure `{metric}`. It can limit: {known}.")
            if metric.startswith("cost") and not self.prices:
                raise ValueError(f"`{metric}` needs the protocol's prices. Add `prices`.")
            if key == "system" and not self.meter:
                raise ValueError("only a whole-system meter can meet a `system` limit. Add `meter`.")
        if self.prices and self.prices.per_kwh and self.prices.energy == "system" and not self.meter:
            raise ValueError("`per_kwh` needs a `meter`. Add one, or pay for `energy: gpu` or `cpu` alone.")
        if self.sustained_window_s and self.sustained_window_s > self.window_s / 2:
            raise ValueError("the first and the last window would overlap. Shorten `sustained_window_s`.")

    def seconds(self) -> float:
        """That one process spends in warm-up and windows, at most."""
        return self.warmup_s + self.window_s

    def time_limit_s(self) -> float:
        return self.timeout_s or LOADING_S + 2 * self.seconds()

    def _request(self, freeze: Freeze, rules: Data) -> Request:
        workload, (load, traces) = self.measurement(freeze), self.load(freeze)
        meter, certificates = self.meter.frozen(freeze) if self.meter else (None, ())
        needed = (samples_to_bound(quantile_of(key), rules["tail_confidence"]) for _, key, _ in self.tails())
        plan = {
            **self.model_dump(include={"warmup_s", "window_s", "powercap"}),
            **load,
            "min_queries": self.min_queries or max(needed, default=1),
            "quality": self.quality(),
            "meter": meter,
        }
        return Request(
            op=workload.op,
            args=workload.args | {"plan": plan},
            inputs=(*workload.inputs, *traces, *certificates),
            timeout_s=self.time_limit_s(),
            per_device=workload.per_device,
            fresh=True,
            each=tuple({"repeat": number + 1} for number in range(self.repeats)),
        )

    def expected(self, criterion: Data, limit: Limit) -> str:
        metric = criterion["metric"]
        unit = unit_of(metric, self.prices.currency if self.prices else None)
        said = sentence(f"{title_of(metric, criterion['key'])} {limit.words(unit)}")
        if not (criterion["exact"] or metric == "time_to_quality_s" or METRICS[metric].keys == "scope"):
            said += f", with {percent(self.confidence)} confidence"
        if metric in QUALITY:
            return f"{said}, in the outputs of the timed run"
        window = f"{'short ' if self.window_s < FULL_WINDOW_S else ''}{exactly(self.window_s)} s window"
        repeats = f", in each of {self.repeats} repeats" if self.repeats > 1 else ""
        return f"{said}; {self.load_words(metric)}; {window}{repeats}"

    def checks(self, freeze: Freeze) -> Iterator[CaseDraft]:
        self._refuse_senseless()
        rules = self.rules()
        request = self._request(freeze, rules)
        for number, (metric, key, limit) in enumerate(self.stated()):
            criterion, title = self._criterion(metric, key, limit), title_of(metric, key)
            yield CaseDraft(
                criterion | {"baselines": limit.baselines, "rules": rules, "exhibits": number == 0},
                self.expected(criterion, limit),
                request,
                case_name(metric, key),
                f"{self.title}: {title}" if self.title else sentence(title),
            )


METHOD = (
    "Each repeat is a fresh process, and its warm-up is discarded. Every timed output is scored against what "
    "the protocol froze; a sample counts once, by its worst answer. No other case passes unless the quality "
    "targets are met, and errors and time-outs are within their limit (by default none). The interval of a "
    "case spans those of all its repeats, and the case passes or fails only if all of it does."
)
_PERCENTILE = (
    "A percentile is bounded on each side by an order statistic of the raw log, in which a failed query is "
    "infinitely late."
)
_THROUGHPUT = "Throughput is over the whole window, with a t interval over up to 20 consecutive groups."
_ACCURACY = (
    "Accuracy has an Agresti-Coull interval for independent samples; against a reference's accuracy, the "
    "counts are compared."
)
_ENERGY = "Energy is read from a meter and never estimated."
_SHORT = f"A window under {FULL_WINDOW_S} s is called short, and is no evidence of sustained performance."


def timed_type(name: str, schema: type[TimedTest], method: str, origin: str = "measured") -> TestType:
    # Every command loads the kinds, and judging needs NumPy.
    def judge(*arguments: Any) -> Any:
        from validation.pq.judging.verdicts import judge

        return judge(*arguments)

    def compare(*arguments: Any) -> Any:
        from validation.pq.judging.baselines import compare

        return compare(*arguments)

    def exhibits(*arguments: Any) -> Any:
        from validation.pq.report.tables import exhibits

        return exhibits(*arguments)

    return TestType(
        name, schema, judge, f"{method} {METHOD}", STACK_FACTS, compare, exhibits=exhibits, origin=origin
    )
