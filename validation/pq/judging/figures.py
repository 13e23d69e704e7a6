"""Each metric's value and interval, from the raw log and readings of every repeat."""

import math
import statistics
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from validation.portable.query_log import TIMED_OUT, rank
from validation.pq.judging import windows
from validation.pq.judging.energy import energy
from validation.pq.judging.windows import Data, UnmeasuredError, queries_of, readings
from validation.pq.metrics import METRICS, QUALITY, quantile_of
from validation.stats import intervals
from validation.stats.intervals import Interval
from validation.stats.limits import shown

MIB = 1 << 20


@dataclass(frozen=True)
class MetricEstimate:
    interval: Interval
    basis: str = ""  # what it was counted on, or what it covers
    source: str = ""  # figures from different sources are never compared
    each: tuple[float, ...] = ()  # the repeats' own values


def _exactly(value: float, basis: str = "", source: str = "") -> MetricEstimate:
    return MetricEstimate(Interval(value, value, value), basis, source)


def _scaled(interval: Interval, factor: float) -> Interval:
    return Interval(interval.estimate * factor, interval.low * factor, interval.high * factor)


def window_for(repeat: Data, metric: str) -> Data:
    """Where a test has two, percentiles come from the first, and the rest from the second."""
    window: Data = repeat["windows"][0 if METRICS[metric].keys == "percentile" else -1]
    return window


def _quality(repeat: Data, asked: Data, rules: Data) -> MetricEstimate:
    metric, quality = asked["metric"], repeat["quality"]
    if "curve" in repeat:
        if not repeat["curve"]:
            raise UnmeasuredError("training ended before its first evaluation")
        step, _, value = repeat["curve"][-1]
        return _exactly(float(value), f"on {quality['samples']:,} held-out samples, after {step:,} steps")
    if metric not in quality:
        raise UnmeasuredError("the test does not score it")
    value, sent = float(quality[metric]), quality["samples"]
    if not quality["answered"]:
        raise UnmeasuredError("no sample was answered")
    part = f"; the run used {sent:,} of the {quality['of']:,}" if sent < quality["of"] else ""
    if repeated := quality.get("repeated"):
        part += f"; {repeated:,} rows repeat others, and count once"
    if metric == "output_error":
        return _exactly(value, f"at sample {quality['worst_sample']} of {quality['answered']:,}{part}")
    if metric == "rouge_l":
        return _exactly(value / sent, f"over {sent:,} answers{part}")
    basis = f"{int(value):,} of {sent:,} samples{part}"
    if asked["exact"]:
        return _exactly(value / sent, basis)
    return MetricEstimate(intervals.agresti_coull(int(value), sent, rules["confidence"]), basis)


def _tail(repeat: Data, asked: Data, rules: Data) -> MetricEstimate:
    queries, metric = queries_of(repeat["windows"][0]), asked["metric"]
    estimate = windows.percentile(queries, metric, quantile_of(asked["key"]), rules["tail_confidence"])
    return MetricEstimate(estimate)


def _throughput(repeat: Data, asked: Data, rules: Data) -> MetricEstimate:
    return MetricEstimate(
        windows.rate(queries_of(repeat["windows"][-1]), rules["confidence"], "token" in asked["metric"])
    )


def _max_rate(repeat: Data, asked: Data, rules: Data) -> MetricEstimate:
    """From the rate that was confirmed, up to the lowest that was seen not to hold."""
    window = repeat["windows"][-1]
    if "trials" not in window:
        raise UnmeasuredError("the test does not search")
    if not window["trials"][-1]["held"]:
        raise UnmeasuredError("no rate was confirmed")
    queries, nominal = queries_of(window), window["rate_per_s"]
    offered = min(nominal, len(queries) / float(queries.due[-1]) * 1e3)
    broke = [t["rate_per_s"] for t in window["trials"] if not (t["held"] or t["behind"])]
    above = min([rate for rate in broke if rate > nominal] + [window["capacity_per_s"]])
    return MetricEstimate(Interval(offered, offered, above))


def _time_to_quality(repeat: Data, asked: Data, rules: Data) -> MetricEstimate:
    if not repeat.get("curve"):
        raise UnmeasuredError("nothing was trained")
    (target,), (_, seconds, value) = rules["targets"], repeat["curve"][-1]
    low, high = target["low"], target["high"]
    if not ((low is None or float(value) >= low) and (high is None or float(value) <= high)):
        raise UnmeasuredError("the target was not reached")
    return _exactly(seconds)


def _errors(repeat: Data, asked: Data, rules: Data) -> MetricEstimate:
    """Of the worst window."""
    window = max(repeat["windows"], key=lambda w: queries_of(w).errors / len(queries_of(w)))
    queries, causes = queries_of(window), dict(window["log"]["causes"])
    causes["timed out"] = int((queries.status == TIMED_OUT).sum())
    named = ", ".join(cause for cause, count in causes.items() if count)
    basis = f"{queries.errors:,} of {len(queries):,} queries" + (f" ({named})" if named else "")
    if asked["exact"]:
        return _exactly(queries.errors / len(queries), basis)
    return MetricEstimate(intervals.agresti_coull(queries.errors, len(queries), rules["confidence"]), basis)


def _sustained(repeat: Data, asked: Data, rules: Data) -> MetricEstimate:
    queries = queries_of(repeat["windows"][-1])
    if queries.open:
        raise UnmeasuredError("the arrivals set the throughput")
    spans = windows.ends_of(queries, rules)
    first, last = (windows.rate(queries, rules["confidence"], span=span) for span in spans)
    basis = f"first and last {shown(spans[0][1], 0, 2)} s"
    if not first.estimate:
        raise UnmeasuredError("nothing was answered at first")
    ratio = last.estimate / first.estimate
    if not (ratio and first.low and last.low) or math.isinf(first.high + last.high):
        return MetricEstimate(
            Interval(ratio, last.low / first.high, last.high / first.low if first.low else math.inf), basis
        )
    down = math.hypot(math.log(last.estimate / last.low), math.log(first.high / first.estimate))
    up = math.hypot(math.log(last.high / last.estimate), math.log(first.estimate / first.low))
    return MetricEstimate(Interval(ratio, ratio * math.exp(-down), ratio * math.exp(up)), basis)


def _host_memory(repeat: Data, asked: Data, rules: Data) -> MetricEstimate:
    if not repeat.get("host_memory_bytes"):
        raise UnmeasuredError("the workload's process cannot be seen")
    return _exactly(
        repeat["host_memory_bytes"] / MIB, "of the process, with its data and without its children"
    )


def _device_memory(repeat: Data, asked: Data, rules: Data) -> MetricEstimate:
    if reported := repeat.get("reported_memory_bytes"):
        return _exactly(reported / MIB, "as the device reports it", "device")
    sampled = [value for window in repeat["windows"] for value in readings(window, "gpu.memory")]
    reserved = repeat.get("torch_memory_bytes", 0)
    if sampled:
        return _exactly(
            max(reserved, *sampled) / MIB, "the driver's readings, or torch's peak if higher", "driver"
        )
    if reserved:
        return _exactly(reserved / MIB, "of torch's allocator alone, without the driver's context", "torch")
    raise UnmeasuredError(
        windows.why_missing(repeat["windows"][-1], "gpu.memory", "no device gives a reading")
    )


def _others(repeat: Data, asked: Data, rules: Data) -> MetricEstimate:
    counts = [count for window in repeat["windows"] for count in readings(window, "gpu.others")]
    if not counts:
        raise UnmeasuredError(windows.why_missing(repeat["windows"][-1], "gpu.others", "no GPU was watched"))
    return _exactly(
        max(counts), "the most at one time" + (", the service's own included" if "twice_ns" in repeat else "")
    )


def _split(repeat: Data, asked: Data, rules: Data) -> MetricEstimate:
    split = repeat.get("compute_split", {})
    if not (total := sum(split.values())):
        raise UnmeasuredError("the device reports no compute split")
    on_cpu = sum(count for unit, count in split.items() if "cpu" in unit)
    return _exactly((total - on_cpu) / total, ", ".join(f"{unit} {count:,}" for unit, count in split.items()))


def _work(window: Data, tokens: bool) -> int:
    if not (work := int(windows.work_of(queries_of(window), tokens).sum())):
        raise UnmeasuredError("nothing was answered")
    return work


def _energy(repeat: Data, asked: Data, rules: Data) -> MetricEstimate:
    window, metric = repeat["windows"][-1], asked["metric"]
    used = energy(window, asked["key"])
    basis = "; ".join(filter(None, (f"covers {used.covers}, from {used.source}", used.remark)))
    over = queries_of(window).seconds if metric == "power_w" else _work(window, "token" in metric)
    each = _scaled(used.joules, 1 / over)
    return MetricEstimate(each, basis, f"{used.source} ({used.covers})")


def _cost(repeat: Data, asked: Data, rules: Data) -> MetricEstimate:
    prices, window, metric = rules["prices"], repeat["windows"][-1], asked["metric"]
    if not prices:
        raise UnmeasuredError("the protocol has no prices")
    tokens = "token" in metric
    work, rate = _work(window, tokens), windows.rate(queries_of(window), rules["confidence"], tokens)
    seconds = (1 / rate.estimate, 1 / rate.high, 1 / rate.low if rate.low else math.inf)
    each = np.array(seconds) * prices["per_hour"] / 3600 if prices["per_hour"] else np.zeros(3)
    paid, source = ["time"] if prices["per_hour"] else [], ""
    if prices["per_kwh"]:
        used = energy(window, prices["energy"])
        joules, source = used.joules, used.source
        each += np.array([joules.estimate, joules.low, joules.high]) / work * prices["per_kwh"] / 3.6e6
        paid.append(f"the energy of {used.covers}")
    basis, amount = f"pays for {' and '.join(paid)}", 1e6
    if metric == "cost_per_run":
        amount = prices["samples_per_run"] or work
        if "curve" in repeat and not prices["samples_per_run"]:
            amount = rate.estimate * _time_to_quality(repeat, asked, rules).interval.estimate
            basis += ", until the quality target"
        else:
            basis += f", for {amount:,} samples"
    return MetricEstimate(Interval(*map(float, each * amount)), basis, source)


_READERS: dict[str, Callable[[Data, Data, Data], MetricEstimate]] = {
    **dict.fromkeys(QUALITY, _quality),
    **{name: _tail for name, metric in METRICS.items() if metric.keys == "percentile"},
    **{name: _energy for name, metric in METRICS.items() if metric.keys == "scope"},
    **{name: _cost for name in METRICS if name.startswith("cost")},
    "throughput_per_s": _throughput,
    "tokens_per_s": _throughput,
    "max_rate_per_s": _max_rate,
    "time_to_quality_s": _time_to_quality,
    "error_rate": _errors,
    "sustained": _sustained,
    "host_memory_mib": _host_memory,
    "device_memory_mib": _device_memory,
    "other_processes": _others,
    "accelerator_share": _split,
}


def higher_is_better(metric: str, rules: Data) -> bool:
    """A user's own score may be a loss."""
    return rules["targets"][0]["low"] is not None if metric == "score" else METRICS[metric].higher_is_better


def figure(data: Data, asked: Data, rules: Data) -> MetricEstimate:
    """`asked` has `metric`, `key` and `exact`. Raises UnmeasuredError unless every repeat has the figure."""
    metric = asked["metric"]
    estimates = [_READERS[metric](repeat, asked, rules) for repeat in data["each"]]
    each = tuple(one.interval.estimate for one in estimates)
    if len({one.source for one in estimates}) > 1:
        raise UnmeasuredError("the repeats were read from different sources")
    if asked["exact"] or metric in (*QUALITY, "error_rate"):
        sign = -1 if higher_is_better(metric, rules) else 1
        worst = max(
            estimates, key=lambda one: (math.isnan(one.interval.estimate), sign * one.interval.estimate)
        )
        return replace(worst, each=each)
    low, high = min(one.interval.low for one in estimates), max(one.interval.high for one in estimates)
    middle, basis = statistics.median(each), max((one.basis for one in estimates), key=len)
    if METRICS[metric].keys == "percentile":  # which are never averaged
        times = np.concatenate([windows.times_of(queries_of(r["windows"][0]), metric) for r in data["each"]])
        counted = {"latency_ms": "queries", "step_ms": "steps"}.get(metric, "answers")
        middle, basis = rank(times, quantile_of(asked["key"])), f"{len(times):,} {counted}"
    return MetricEstimate(Interval(middle, low, high), basis, estimates[0].source, each)


def available(data: Data, rules: Data) -> list[Data]:
    """What to ask of an observation, whether or not the protocol limits it."""
    repeat = data["each"][0]
    queries, trained = queries_of(repeat["windows"][0]), "curve" in repeat
    keys = sorted({"p50", "p90", "p99", *(tail["key"] for tail in rules["tails"])}, key=quantile_of)
    timed = () if repeat["windows"][0]["scenario"] == "offline" else ["step_ms"] if trained else queries.times
    wanted = {
        "max_rate_per_s": "trials" in repeat["windows"][0],
        "time_to_quality_s": trained,
        "power_w": False,  # it follows from the energy and the throughput
        "sustained": not queries.open,
        "host_memory_mib": "host_memory_bytes" in repeat,
        "accelerator_share": "compute_split" in repeat,
        "other_processes": "gpu.others" in repeat["windows"][0]["telemetry"],
        "device_memory_mib": "identity" in repeat or "gpu.energy" in repeat["windows"][0]["telemetry"],
    }
    metrics = list(rules["targets"])
    for name, metric in METRICS.items():
        if name in QUALITY or not wanted.get(name, True) or (name.startswith("cost") and not rules["prices"]):
            continue
        if (metric.keys == "percentile" and name not in timed) or (
            "token" in name and queries.tokens is None
        ):
            continue
        scopes = [s for s in ("gpu", "cpu") if f"{s}.energy" in repeat["windows"][-1]["telemetry"]] + [
            "system"
        ]
        exact = metric.exact or (name == "error_rate" and not rules["error_rate"])
        listed = {"percentile": keys, "scope": scopes}.get(metric.keys or "") or [None]
        metrics += [{"metric": name, "key": key, "exact": exact} for key in listed]
    return metrics
