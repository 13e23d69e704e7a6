"""What a report shows of a timed test: all its figures, its conditions, and its first and last window."""

import statistics
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from validation.portable.query_log import rank
from validation.pq.judging import windows
from validation.pq.judging.baselines import change
from validation.pq.judging.figures import MetricEstimate, available, figure
from validation.pq.judging.verdicts import described, discounted, unit
from validation.pq.judging.windows import Data, UnmeasuredError, queries_of, readings
from validation.pq.limits import BASELINES
from validation.pq.metrics import FULL_WINDOW_S, SCOPES, sentence, title_of
from validation.pq.report import charts
from validation.schema.exhibits import Exhibit, Table
from validation.stats.limits import exactly, shown

NOT_READ = "not read"


def _number(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else shown(value, 0)


def _range(values: list[float]) -> str:
    return " to ".join(dict.fromkeys(map(_number, (min(values), max(values)))))


def _earlier(estimate: MetricEstimate, data: Data, asked: Data, rules: Data) -> str:
    with suppress(UnmeasuredError):
        then = figure(data, asked, rules)
        if then.source == estimate.source:
            now, was = estimate.interval.estimate, then.interval.estimate
            return _number(was) + (f" ({change(now, was)})" if was else "")
    return "none"


def _figures(data: Data, rules: Data, baselines: dict[str, Data]) -> Table:
    repeated, earlier = len(data["each"]) > 1, [name for name in BASELINES if name in baselines]
    rows, missing = [], []
    for asked in available(data, rules):
        title = sentence(title_of(asked["metric"], asked["key"]))
        try:
            estimate = figure(data, asked, rules)
        except UnmeasuredError as cause:
            missing.append(f"{title}: not measured ({cause}).")
            continue
        value, interval = described(estimate, asked, rules)
        spread = [_range(list(estimate.each))] if repeated else []
        against = [_earlier(estimate, baselines[name], asked, rules) for name in earlier]
        rows.append([title, value, *spread, *against, "; ".join(filter(None, (interval, estimate.basis)))])
    header = [
        "Figure",
        "Value",
        *(["Repeats"] if repeated else []),
        *map(str.capitalize, earlier),
        "Interval and basis",
    ]
    if why := discounted(data, rules):
        missing.insert(0, f"The figures of speed, energy and cost do not count: {why}.")
    origin = ["Reported by the device, and not measured by the tool."] if "identity" in rules else []
    return Table("Figures, with or without a limit", header, rows, " ".join([*origin, *missing]))


def _window_words(repeats: list[Data], rules: Data) -> str:
    logs, window = [queries_of(window) for window in repeats], repeats[0]
    said = f"{_range([len(q) for q in logs])} queries in {_range([q.seconds for q in logs])} s"
    if logs[0].open:
        if rates := [w["rate_per_s"] for w in repeats if w.get("rate_per_s")]:
            said += f", Poisson arrivals at {_range(rates)} a second"
        if not window["connections"]:
            batches = [len(q) / float((1 / q.batch).sum()) for q in logs]
            said += f"; mean batch {_range(batches)}, of at most {window['size']}"
        lag = max(q.lag_ms() for q in logs)
        return f"{said}; generator {_number(lag)} ms late at p99 ({exactly(rules['max_lag_ms'])} ms allowed)"
    pooled = window.get("connections") and window["scenario"] == "offline"
    return said + (f", over {window['connections']} connections" if pooled else f", of size {window['size']}")


def _conditions(data: Data, rules: Data) -> Table:
    repeats, first = data["each"], data["each"][0]
    rows = [[key.replace("sdk", "SDK"), value] for key, value in first.get("identity", {}).items()]
    for at, window in enumerate(first["windows"]):
        rows.append([window["scenario"], _window_words([r["windows"][at] for r in repeats], rules)])
    rows.append(
        ["repeats", f"{len(repeats)}, each in a fresh process" if repeats[1:] else "1, so no spread is known"]
    )
    if rules["window_s"] < FULL_WINDOW_S:
        stated = (
            f"The protocol asks for {exactly(rules['window_s'])} s, in place of the usual {FULL_WINDOW_S} s."
        )
        rows.append(["short window", f"{stated} This is no evidence of sustained performance."])
    if stages := first.get("stages_ns"):
        whole = sum(ns for _, ns in stages) or 1
        rows.append(["time by stage", ", ".join(f"{name} {ns / whole:.1%}" for name, ns in stages)])
    loads = [(w["telemetry"].get("cpu.others", {}), w) for r in repeats for w in r["windows"]]
    if cores := [np.ptp(s["values"]) / np.ptp(s["t"]) for s, _ in loads if np.ptp(s.get("t", [0])) > 0]:
        rows.append(["other work on the host", f"up to {max(cores):.1f} processor cores"])
    if "threads" in first:
        flags = "".join(
            f"; {name} {value}" for name, value in first["flags"].items() if _device(first) != "cpu"
        )
        rows.append(["torch", f"threads {first['threads']}{flags}"])
    for provider, options in first.get("providers", {}).items():
        rows.append(["ONNX Runtime", "; ".join([provider, *map(" ".join, options.items())])])
    if names := first.get("not_greedy"):
        rows.append(["decoding", f"Like its reference, with the model's own {', '.join(names)}"])
    if prices := rules["prices"]:
        priced = (("per_hour", "an hour"), ("per_kwh", "a kWh"))
        listed = [f"{exactly(prices[key])} {prices['currency']} {per}" for key, per in priced if prices[key]]
        rows.append(["prices", " and ".join(listed)])
    size = sum(len(text) for r in repeats for w in r["windows"] for text in w["log"]["columns"].values())
    rows.append(["raw log", f"Every timed query, in {_number(size / 1e3)} kB of the run's observations"])
    return Table("Conditions", (), [[sentence(name), text] for name, text in rows])


def _device(repeat: Data) -> str:
    return str(repeat["ran_on"][0]["device"])


def _sensor_rows(window: Data, spans: tuple[tuple[float, float], ...]) -> Iterator[list[str]]:
    quantities = {"power": "W", "clock": "MHz", "temperature": "°C", "throttle": ""}
    for scope, owner in SCOPES.items():
        for quantity, unit_name in quantities.items():
            seen = [readings(window, f"{scope}.{quantity}", span) for span in spans]
            if not any(seen):
                continue
            if unit_name:
                cells = [f"{_number(statistics.fmean(v))} {unit_name}" if v else NOT_READ for v in seen]
            else:
                reasons = [sorted({reason for reading in values for reason in reading}) for values in seen]
                cells = [
                    ", ".join(r) or ("none" if v else NOT_READ) for r, v in zip(reasons, seen, strict=True)
                ]
            yield [sentence(f"{owner} {quantity.replace('throttle', 'throttle reasons')}"), *cells]


def _sustained(data: Data, rules: Data) -> Table:
    """Of the repeat that slowed the most."""

    def rates(window: Data) -> list[float]:
        queries = queries_of(window)
        return [windows.rate(queries, 0.5, span=span).estimate for span in windows.ends_of(queries, rules)]

    def kept(repeat: int) -> float:
        first, last = rates(data["each"][repeat]["windows"][-1])
        return last / first if first else 0

    repeat = min(range(len(data["each"])), key=kept)
    window = data["each"][repeat]["windows"][-1]
    queries = queries_of(window)
    spans = (*windows.ends_of(queries, rules), (0, queries.seconds))
    whole = windows.rate(queries, 0.5).estimate
    times = [
        queries.times["latency_ms"][(queries.end > a * 1e3) & (queries.end <= b * 1e3 + 1e-6)]
        for a, b in spans
    ]
    rows = [
        [
            "Throughput",
            *(_number(rate) + unit("throughput_per_s", rules) for rate in (*rates(window), whole)),
        ],
        ["Median time a query", *(f"{_number(rank(t, 0.5))} ms" if len(t) else NOT_READ for t in times)],
        *_sensor_rows(window, spans),
    ]
    length = _number(spans[0][1])
    note = f"Repeat {repeat + 1}, which slowed the most. " if len(data["each"]) > 1 else ""
    note += (
        "Readings are means." if len(rows) > 2 else "No clock, temperature or throttle reason could be read."
    )
    header = ["", f"First {length} s", f"Last {length} s", "Whole window"]
    return Table(f"First against last window ({window['scenario']})", header, rows, note)


def exhibits(criterion: Data, data: Data, baselines: dict[str, Data]) -> Iterator[Exhibit]:
    if not criterion["exhibits"]:  # a test's cases share one observation
        return
    rules = criterion["rules"]
    yield _figures(data, rules, baselines)
    yield _conditions(data, rules)
    with suppress(UnmeasuredError):
        yield _sustained(data, rules)
    yield from (chart for chart in charts.charts(data, rules) if any(len(s.x) for s in chart.series))
