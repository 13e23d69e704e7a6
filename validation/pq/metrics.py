"""Every metric that a protocol can limit, and how it is worded."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

FULL_WINDOW_S = 60
SCOPES = {"gpu": "GPU", "cpu": "CPU", "system": "whole-system"}


@dataclass(frozen=True)
class Metric:
    case: str  # the end of its case's id
    title: str  # {} stands for the percentile or the meter
    unit: str
    higher_is_better: bool
    keys: Literal["percentile", "scope"] | None = None
    share: bool = False  # lies between 0 and 1
    exact: bool = False  # a count or a peak, which has no interval


QUALITY = {
    "accuracy": Metric("accuracy", "accuracy", "", True, share=True),
    "agreement": Metric("agreement", "agreement with the reference", "", True, share=True, exact=True),
    "output_error": Metric("output-error", "largest relative output error", "", False, exact=True),
    "rouge_l": Metric("rouge-l", "mean ROUGE-L", "", True, share=True, exact=True),
    "score": Metric("score", "held-out score", "", True, exact=True),
}
METRICS = QUALITY | {
    "latency_ms": Metric("latency", "{} latency", "ms", False, "percentile"),
    "first_token_ms": Metric("first-token", "{} time to first token", "ms", False, "percentile"),
    "per_token_ms": Metric("per-token", "{} time per further token", "ms", False, "percentile"),
    "step_ms": Metric("step", "{} step time", "ms", False, "percentile"),
    "throughput_per_s": Metric("throughput", "throughput", "samples/s", True),
    "tokens_per_s": Metric("tokens", "token throughput", "tokens/s", True),
    "max_rate_per_s": Metric("max-rate", "highest confirmed arrival rate", "queries/s", True),
    "time_to_quality_s": Metric("time-to-quality", "time to quality", "s", False),
    "error_rate": Metric("errors", "share of errors and time-outs", "", False, share=True),
    "sustained": Metric("sustained", "last window's throughput over the first's", "", True),
    "host_memory_mib": Metric("host-memory", "peak host memory", "MiB", False, exact=True),
    "device_memory_mib": Metric("device-memory", "peak device memory", "MiB", False, exact=True),
    "other_processes": Metric("other-processes", "other processes on the GPU", "", False, exact=True),
    "accelerator_share": Metric(
        "compute-split", "share of operators off the CPU", "", True, share=True, exact=True
    ),
    "energy_j_per_sample": Metric("energy", "{} energy per sample", "J", False, "scope"),
    "energy_j_per_token": Metric("token-energy", "{} energy per token", "J", False, "scope"),
    "power_w": Metric("power", "mean {} power", "W", False, "scope"),
    "cost_per_run": Metric("run-cost", "cost per run", "{}", False),
    "cost_per_million_samples": Metric("cost", "cost per million samples", "{}", False),
    "cost_per_million_tokens": Metric("token-cost", "cost per million tokens", "{}", False),
}
TOKEN_METRICS = frozenset(name for name in METRICS if "token" in name)
# What any workload that runs in the agent's own process can be limited in, beside its quality and times.
RESOURCES = frozenset(
    ("throughput_per_s", "sustained", "host_memory_mib", "device_memory_mib", "other_processes")
) | {"energy_j_per_sample", "power_w", "cost_per_run", "cost_per_million_samples"}
SERVING = RESOURCES | {"latency_ms", "max_rate_per_s", "error_rate"}


def percent(share: float) -> str:
    return f"{(Decimal(repr(share)) * 100).normalize():f}%"


def quantile_of(percentile: str) -> float:
    return float(Decimal(percentile[1:]) / 100)


def case_name(metric: str, key: str | None) -> str:
    return "-".join(filter(None, (METRICS[metric].case, key)))


def title_of(metric: str, key: str | None) -> str:
    return METRICS[metric].title.format(SCOPES.get(key or "", key))


def sentence(text: str) -> str:
    """With a capital, unless it begins with a percentile."""
    return text if text[1:2].isdigit() else text[:1].upper() + text[1:]


def unit_of(metric: str, currency: str | None) -> str:
    """With the space that goes before it."""
    return f" {METRICS[metric].unit.format(currency)}".rstrip()
