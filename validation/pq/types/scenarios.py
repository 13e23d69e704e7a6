"""How load is offered to a system that serves queries."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from validation.pq.metrics import METRICS, quantile_of
from validation.pq.types.timed import Data, TimedTest
from validation.schema.base import Model, Text
from validation.schema.inputs import FileRef, Freeze
from validation.schema.workload import Positive
from validation.stats.limits import exactly

CONFIRMATIONS = 4  # that a search may try, as in the agent
TRIALS = 12  # that it may need, at most
QUERY_TIMEOUT_S = 60
OPEN = ("server", "replay")
_ONLY_WITH = {
    "rate_per_s": ("server",),
    "trial_s": ("server",),
    "trace": ("replay",),
    "max_wait_ms": OPEN,
    "max_lag_ms": OPEN,
    "batch_size": (None, "multistream", "offline", *OPEN),
}
_SCHEDULED = (
    "Arrivals keep their schedule whatever the system does, and latency counts from the scheduled arrival. A "
    "generator that fell behind, or a queue that was still growing, makes the run inconclusive."
)
_METHODS = {
    "single-stream": ["Single stream sends each query when the last has ended."],
    "multistream": ["Multistream sends each query of several samples when the last has ended."],
    "offline": ["Offline keeps the system busy."],
    "server": ["Server sends queries at random (Poisson) times.", _SCHEDULED],
    "replay": ["Replay sends queries at the times of the trace.", _SCHEDULED],
}
_SEARCH = (
    "A search bisects the rate in short trials, and only a separate, full confirming run is judged; since it "
    f"may try {CONFIRMATIONS}, each at a lower rate, they share the risk of a false pass."
)


def _file_alone(given: Any) -> Any:
    return given if isinstance(given, dict) and "on_target" not in given else {"file": given}


class Trace(Model):
    file: FileRef
    time: Text = "time"  # its column
    speed: Positive = 1


class ServingTest(TimedTest):
    # None: single stream for the percentiles, then offline for the rest.
    scenario: Literal["single-stream", "multistream", "offline", "server", "replay"] | None = None
    batch_size: Annotated[int, Field(ge=1, le=1_000_000)] | None = None
    rate_per_s: Positive | None = None  # None: search for the highest
    trial_s: Positive | None = None
    trace: Annotated[Trace, BeforeValidator(_file_alone)] | None = None
    max_wait_ms: Annotated[float, Field(ge=0)] | None = None  # for a batch to fill
    max_lag_ms: Positive | None = None
    query_timeout_s: Positive | None = None

    @property
    def searches(self) -> bool:
        return self.scenario == "server" and self.rate_per_s is None

    @property
    def scenario_names(self) -> list[str]:
        return [self.scenario] if self.scenario else ["single-stream", "offline"]

    def method_details(self) -> list[str]:
        details = [sentence for name in self.scenario_names for sentence in _METHODS[name]]
        if self.searches:
            details.append(_SEARCH)
        return details + super().method_details()

    def size(self, scenario: str) -> int:
        if scenario == "single-stream":
            return 1
        return self.batch_size or {"multistream": 8, "offline": 32}.get(scenario, 1)

    def _refuse_senseless(self) -> None:
        super()._refuse_senseless()
        for key, scenarios in _ONLY_WITH.items():
            if getattr(self, key) is not None and self.scenario not in scenarios:
                named = " or ".join(filter(None, scenarios))
                raise ValueError(f"`{key}` goes with `scenario: {named}`. Remove it, or name that scenario.")
        if self.scenario == "replay" and not self.trace:
            raise ValueError("there is nothing to replay. Add `trace: FILE.csv`.")
        if self.scenario in OPEN and not self.tails():
            raise ValueError("a rate means nothing without a latency bound. Limit a percentile, such as p99.")
        if self.scenario == "offline" and self.tails():
            raise ValueError("offline has no latency to limit. Remove `scenario`, or name another.")
        if self.scenario in OPEN and self.limits.sustained:
            raise ValueError("here the arrivals set the throughput. Limit `sustained` in an offline test.")
        if not self.searches and (self.limits.max_rate_per_s or self.trial_s):
            raise ValueError("only a search finds a rate. Write `scenario: server`, without `rate_per_s`.")

    def rules(self) -> Data:
        rules = super().rules()
        if self.scenario not in OPEN:
            return rules
        # Queueing delays the whole answer and its first token, and not the tokens after it.
        queued = [tail for tail in rules["tails"] if tail["metric"] != "per_token_ms"] or rules["tails"]
        bound = min(tail["high"] for tail in queued)
        rules |= {"max_lag_ms": self.max_lag_ms or bound / 10, "backlog_ms": max(t["high"] for t in queued)}
        if self.searches:
            rules["tail_confidence"] = round(1 - (1 - self.confidence) / CONFIRMATIONS, 12)
        return rules

    def _trial_s(self) -> float:
        return self.trial_s or self.window_s / 6

    def seconds(self) -> float:
        if self.searches:
            return self.warmup_s + (1 + TRIALS) * self._trial_s() + CONFIRMATIONS * self.window_s
        return super().seconds() * (1 if self.scenario else 2)

    def load(self, freeze: Freeze) -> tuple[Data, tuple[str, ...]]:
        scenarios: list[Data] = [{"name": name, "size": self.size(name)} for name in self.scenario_names]
        scenario, inputs, timeout_s = scenarios[0], [], self.query_timeout_s
        if self.scenario in OPEN:
            timeout_s = timeout_s or QUERY_TIMEOUT_S
            scenario |= {"max_wait_ms": self.max_wait_ms or 0, "rate_per_s": self.rate_per_s}
        if self.trace:
            inputs.append(freeze(self.trace.file))
            scenario["trace"] = self.trace.model_dump() | {
                "file": inputs[0],
                "timeout_s": self.time_limit_s(),
            }
        if self.searches:
            rules = self.rules()
            scenario["search"] = {
                **{key: rules[key] for key in ("error_rate", "max_lag_ms", "backlog_ms")},
                "confidence": rules["tail_confidence"],
                "bounds": [[t["metric"], quantile_of(t["key"]), t["high"]] for t in rules["tails"]],
                "trial_s": self._trial_s(),
            }
        return {"scenarios": scenarios, "query_timeout_s": timeout_s}, tuple(inputs)

    def batching(self, scenario: str) -> str:
        size = self.size(scenario)
        if scenario == "offline":
            return f" in batches of {size}"
        wait = f", waiting up to {exactly(self.max_wait_ms)} ms" if self.max_wait_ms else ""
        return f", in batches of up to {size}{wait}" if size > 1 else ""

    def load_words(self, metric: str) -> str:
        scenario = self.scenario or ("single-stream" if METRICS[metric].keys == "percentile" else "offline")
        if scenario == "single-stream":
            return "single stream"
        if scenario == "multistream":
            return f"multistream, {self.size(scenario)} samples a query"
        pace = ""
        if self.trace:
            pace = " of the trace" + (
                f" at {exactly(self.trace.speed)}× speed" if self.trace.speed != 1 else ""
            )
        elif scenario == "server":
            pace = f" at {exactly(self.rate_per_s)} queries/s" if self.rate_per_s else " at the rate found"
        return scenario + pace + self.batching(scenario)
