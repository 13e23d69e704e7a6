"""A timed test's charts, drawn from its raw log and readings."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from validation.portable.query_log import rank
from validation.pq.judging import windows
from validation.pq.judging.windows import Data, queries_of, readings
from validation.pq.metrics import SCOPES, sentence, title_of
from validation.schema.exhibits import Chart, Series
from validation.stats.limits import exactly, shown

MAX_SERIES = 6
POINTS = 60


def _series(name: str, x: Any, y: Any, style: Any = "line") -> Series:
    x, y = np.asarray(x, float), np.asarray(y, float)
    drawn = np.isfinite(x) & np.isfinite(y)
    return Series(name, x[drawn].tolist(), y[drawn].tolist(), style=style)


def _repeats(data: Data, at: int) -> Iterator[tuple[str, Data]]:
    return ((f"Repeat {n}", repeat["windows"][at]) for n, repeat in enumerate(data["each"][:MAX_SERIES], 1))


def _limits(rules: Data, metric: str) -> dict[str, float]:
    tails = (tail for tail in rules["tails"] if tail["metric"] == metric)
    return {f"{tail['key']} limit, {exactly(tail['high'])} ms": tail["high"] for tail in tails}


def _distribution(data: Data, rules: Data, metric: str) -> Chart:
    """The share of queries that took longer, on a scale that shows the tail."""
    series, every = [], []
    for name, window in _repeats(data, 0):
        times = np.sort(windows.times_of(queries_of(window), metric))
        slower = np.unique(
            np.concatenate([np.geomspace(1, len(times), 150), np.linspace(1, len(times), 50)]).round()
        )
        series.append(_series(name, times[-slower.astype(int)], 100 * slower / len(times)))
        every.append(times)
    what, pooled = title_of(metric, "").strip(), np.concatenate(every)
    median, tail = (shown(rank(pooled, quantile), 0) for quantile in (0.5, 0.99))
    return Chart(
        f"Distribution of {what} ({data['each'][0]['windows'][0]['scenario']})",
        f"Half took at most {median} ms, and 99% at most {tail} ms.",
        sentence(f"{what} (ms)"),
        "Share at least this slow (%)",
        series,
        x_limits=_limits(rules, metric),
        log_x=True,
        log_y=True,
    )


def _search(data: Data, rules: Data) -> Chart:
    tail = rules["tails"][0]
    trials = [trial for _, window in _repeats(data, 0) for trial in window["trials"]]

    def points(name: str, key: str, confirming: bool) -> Series:
        chosen = [trial for trial in trials if trial["confirming"] == confirming]
        return _series(name, [t["rate_per_s"] for t in chosen], [float(t[key]) for t in chosen], "points")

    return Chart(
        "Latency against load, in the search and its confirming runs",
        f"{sum(trial['held'] for trial in trials)} of the {len(trials)} runs held the bounds.",
        "Arrival rate (queries/s)",
        sentence(f"{title_of(tail['metric'], '').strip()} (ms)"),
        [
            points(f"{tail['key']}, trials", "tail_ms", False),
            points(f"{tail['key']}, confirming", "tail_ms", True),
            points("Median, trials", "median_ms", False),
        ],
        y_limits=_limits(rules, tail["metric"]),
        log_y=True,
    )


def _by_load(data: Data, rules: Data) -> Chart:
    rates, medians, longest = [], [], []
    for _, window in _repeats(data, 0):
        queries = queries_of(window)
        count = max(1, min(POINTS, len(queries) // 10))
        edges = np.linspace(0, queries.due[-1], count + 1)
        for times in np.split(queries.times["latency_ms"], np.searchsorted(queries.due, edges[1:-1])):
            if len(times):
                rates.append(len(times) / edges[1] * 1e3)
                medians.append(rank(times, 0.5))
                longest.append(times.max())
    return Chart(
        "Latency against load, in equal parts of the window",
        f"The load ranged from {shown(min(rates), 0)} to {shown(max(rates), 0)} queries a second.",
        "Arrival rate (queries/s)",
        "Latency (ms)",
        [_series("Longest", rates, longest, "points"), _series("Median", rates, medians, "points")],
        y_limits=_limits(rules, "latency_ms"),
        log_y=True,
    )


def _throughput(data: Data) -> Chart:
    series, tokens = [], False
    for name, window in _repeats(data, -1):
        queries = queries_of(window)
        tokens = queries.tokens is not None
        count = max(2, min(POINTS, len(queries) // (20 if queries.open or window.get("connections") else 1)))
        work, seconds, ends = windows.groups(queries, count, tokens).T
        series.append(_series(name, ends - seconds / 2, work / seconds))
    rates, unit = [rate for one in series for rate in one.y], "tokens/s" if tokens else "samples/s"
    return Chart(
        f"Throughput over time ({data['each'][0]['windows'][-1]['scenario']})",
        f"Throughput ranged from {shown(min(rates), 0)} to {shown(max(rates), 0)} {unit}.",
        "Time (s)",
        f"Throughput ({unit})",
        series,
    )


def _power(data: Data) -> Iterator[Chart]:
    window, series = data["each"][0]["windows"][-1], []
    for scope, owner in SCOPES.items():
        if watts := readings(window, f"{scope}.power"):
            series.append(_series(sentence(owner), window["telemetry"][f"{scope}.power"]["t"], watts))
        elif len(joules := readings(window, f"{scope}.energy")) > 2:
            times = np.array(window["telemetry"][f"{scope}.energy"]["t"])
            steps = np.where(np.diff(times) > 0.01, np.diff(times), math.nan)
            series.append(_series(sentence(owner), times[1:], np.diff(joules) / steps))
    if series := [one for one in series if one.y]:
        peaks = "; ".join(f"{one.name} up to {shown(max(one.y), 0)} W" for one in series)
        caption = f"Power over time ({', '.join(one.name for one in series)}; first repeat)"
        yield Chart(caption, f"{peaks}.", "Time (s)", "Power (W)", series)


def _curve(data: Data, rules: Data) -> Chart:
    (target,) = rules["targets"]
    curves = [np.array(repeat["curve"], float).reshape(-1, 3) for repeat in data["each"][:MAX_SERIES]]
    goal = target["high"] if target["low"] is None else target["low"]
    return Chart(
        "Held-out quality during training",
        f"Each repeat is evaluated until it first reaches {exactly(goal)}.",
        "Time (s)",
        sentence(title_of(target["metric"], None)),
        [_series(f"Repeat {n}", curve[:, 1], curve[:, 2]) for n, curve in enumerate(curves, 1)],
        y_limits={"Target": goal},
    )


def charts(data: Data, rules: Data) -> Iterator[Chart]:
    first = data["each"][0]
    window, trained = first["windows"][0], "curve" in first
    queries = queries_of(window)
    if window["scenario"] != "offline":
        for metric in ["step_ms"] if trained else queries.times:
            if metric != "per_token_ms" or all(
                len(queries_of(w).times[metric]) for _, w in _repeats(data, 0)
            ):
                yield _distribution(data, rules, metric)
    if queries.open:
        yield (_search if "trials" in window else _by_load)(data, rules)
    if trained:
        yield _curve(data, rules)
    yield _throughput(data)
    yield from _power(data)
